"""The field protocol: tables like those that analysts bring, scored beside default CatBoost.

A table is shuffled. A model learns from its first two thirds, at most 6,000 rows, and is scored on
at most 10,000 of the rest. The error is 1 - AUC for two classes, log loss for more, and RMSE for
amounts. A table's name has its kind in front, as in "classes/credit".
"""

import json
from functools import cache

import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error

from benchmarks.harness import shared_folder

# No default was chosen on these.
KEPT_OUT = {"mortgages", "taxi-tips", "page-blocks", "computers", "saratoga"}


@cache
def recorded_errors():
    """By table and then by peer, each with its defaults."""
    peers = json.loads((shared_folder() / "reference" / "field-peers.json").read_text())
    return {
        name: {peer: run["error"] for peer, run in runs.items()} for name, runs in peers.items()
    }


def field_names(kind):
    """`kind` is "classes" or "amounts"."""
    return [name for name in recorded_errors() if name.startswith(kind)]


def field_table(name):
    path = shared_folder() / "data" / "field" / f"{name}.csv.gz"
    return pd.read_csv(path, keep_default_na=False, na_values=[""]).sample(frac=1, random_state=0)


def field_split(name):
    """The rows to learn from and those to score on, with the target in the last column."""
    table = field_table(name)
    size = min(2 * len(table) // 3, 6000)
    return table.iloc[:size], table.iloc[size : size + 10_000]


def field_error(name, model, test):
    """`model` has `predict` and, for classes, `predict_proba` with the classes in sorted order."""
    features, labels = test.iloc[:, :-1], test.iloc[:, -1]
    if name.startswith("amounts"):
        return root_mean_squared_error(labels, model.predict(features))
    probabilities = model.predict_proba(features)
    if probabilities.shape[1] == 2:
        return 1 - roc_auc_score(labels, probabilities[:, 1])
    return log_loss(labels, probabilities)
