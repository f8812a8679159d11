"""Accuracy with no options on the 14 public tables, beside scikit-learn's recorded figures.

Each table is cut to 4,000 rows and scored by 3-fold cross-validation. `compare` sees only a
fold's training rows, and the model that it picks is scored on the rest.
"""

import json
import statistics
import time
import warnings

from sklearn.model_selection import StratifiedKFold

import tercet
from benchmarks.harness import print_heading, print_row, real_table, shared_folder

PEERS = ["forest", "boosting", "grid"]


def run(wanted):
    warnings.simplefilter("ignore")
    peers = json.loads((shared_folder() / "reference" / "peer-accuracy.json").read_text())
    print_heading("Accuracy, %", "table", "compare", *PEERS, "picked", "seconds")
    rows = []
    for name in filter(wanted, peers):
        features, labels = real_table(name)
        table = features.assign(label=labels).sample(min(len(labels), 4000), random_state=0)
        scores, picks, seconds = [], [], 0.0
        for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(
            table, table.label
        ):
            train, test = table.iloc[train], table.iloc[test]
            start = time.perf_counter()
            best = tercet.compare(train).best
            seconds += time.perf_counter() - start
            scores.append((best.predict(test) == test.label).mean())
            picks.append(best.learner)
        rows.append([statistics.mean(scores), *map(peers[name].get, PEERS)])
        print_row(
            name, *(f"{100 * x:.2f}" for x in rows[-1]), " ".join(picks), f"{seconds / 3:.1f}"
        )
    means = map(statistics.mean, zip(*rows, strict=True))
    print_row("**mean**", *(f"**{100 * x:.2f}**" for x in means), "", "")
