"""What `compare` picks with no options, by the field protocol, and how long it takes.

Errors are shares of default CatBoost's recorded error. CatBoost's time is taken here, side by side.
"""

import statistics
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from catboost import CatBoostClassifier

import tercet
from benchmarks.field import KEPT_OUT, field_error, field_names, field_split, recorded_errors
from benchmarks.harness import (
    best_time,
    print_heading,
    print_row,
    readable_time,
    run_process,
    synthetic_table,
)

COST = 10  # of missing a row of the rarer class


def fit_catboost(train):
    features, labels = train.iloc[:, :-1], train.iloc[:, -1]
    text = list(features.select_dtypes(exclude="number"))
    features = features.astype(dict.fromkeys(text, object)).fillna(dict.fromkeys(text, "blank"))
    peer = CatBoostClassifier(cat_features=text, verbose=False, allow_writing_files=False)
    return peer.fit(features, labels)


def over_hindsight(chances, is_rare, called):
    """The cost of the answers `called`, over that of the best threshold for these very rows."""
    changes = np.where(is_rare[np.argsort(-chances)], -COST, 1)
    least = COST * is_rare.sum() + min(0, changes.cumsum().min())
    return (COST * (is_rare & ~called).sum() + (~is_rare & called).sum()) / least


def cost_ratios(train, test):
    """The saved rule's, and what luck alone gives: the mean if its probabilities were true."""
    labels = test.iloc[:, -1]
    if labels.nunique() > 2:
        return ()
    rare = train.iloc[:, -1].value_counts().idxmin()
    model = tercet.compare(train, cost={rare: COST}).best
    chances = model.predict_proba(test)[:, model.classes.tolist().index(rare)]
    called = model.predict(test) == rare
    drawn = np.random.default_rng(0).random((200, len(chances))) < chances
    luck = statistics.mean(over_hindsight(chances, is_rare, called) for is_rare in drawn)
    return over_hindsight(chances, (labels == rare).to_numpy(), called), luck


def coverage(model, test):
    low, high = model.predict_interval(test, 0.9).T
    return ((low <= test.iloc[:, -1]) & (test.iloc[:, -1] <= high)).mean()


class Picks:
    """A table of the pick's error beside the peers', with their geometric means."""

    def __init__(self, title, peers, *more):
        self.peers, self.shares = peers, {}
        print_heading(title, "table", "pick", "Tercet", *peers, *more)

    def add(self, name, model, test, *more):
        recorded, short = recorded_errors()[name], name.partition("/")[2]
        errors = [field_error(name, model, test), *(recorded[peer.lower()] for peer in self.peers)]
        self.shares[short] = [error / recorded["catboost"] for error in errors]
        figures = (f"{share:.3f}" for share in self.shares[short])
        print_row(short + " (kept out)" * (short in KEPT_OUT), model.learner, *figures, *more)

    def summarise(self, *more):
        for title, names, rest in [
            ("**all**", self.shares, more),
            ("kept out", KEPT_OUT & self.shares.keys(), [""] * len(more)),
        ]:
            columns = zip(*map(self.shares.get, names), strict=True)
            print_row(title, "", *(f"{statistics.geometric_mean(c):.3f}" for c in columns), *rest)


def compare_classes(names):
    more = ("`compare`", "one CatBoost fit", "cost over hindsight", "by luck")
    picks, seconds, costs = Picks("Classes", ["LightGBM", "XGBoost", "AutoGluon"], *more), [], []
    for name in names:
        train, test = field_split(name)
        ours, result = best_time(partial(tercet.compare, train), most=1)
        seconds.append((ours, best_time(partial(fit_catboost, train), most=1)[0]))
        costs.append(cost_ratios(train, test))
        times = map(readable_time, seconds[-1])
        picks.add(name, result.best, test, *times, *([f"{c:.3f}" for c in costs[-1]] or ["", ""]))
    means = [f"{statistics.mean(column):.3f}" for column in zip(*filter(None, costs), strict=True)]
    picks.summarise(*map(readable_time, np.sum(seconds, axis=0)), *(means or ["", ""]))


def compare_amounts(names):
    picks = Picks("Amounts", ["LightGBM", "XGBoost"], "`compare`", "90% interval covers")
    for name in names:
        train, test = field_split(name)
        seconds, result = best_time(partial(tercet.compare, train), most=1)
        picks.add(
            name, result.best, test, readable_time(seconds), f"{coverage(result.best, test):.1%}"
        )
    picks.summarise("", "")


def many_classes(rows, columns, classes):
    random = np.random.default_rng(0)
    labels = np.arange(rows) % classes
    centres = 3 * random.normal(size=(classes, columns))
    return centres[labels] + random.normal(size=(rows, columns)), [f"c{n}" for n in labels]


LARGE = {
    "1,000,000 x 30": (lambda: synthetic_table(1_000_000, 30), "normal"),
    "10,000 x 8 in 1,000 classes": (lambda: many_classes(10_000, 8, 1000), "quick"),
}


def compare_large(cases):
    print_heading("Large files, from CSV", "table", "effort", "time", "peak memory")
    for case in cases:
        make, effort = LARGE[case]
        with tempfile.TemporaryDirectory() as folder:
            (features, labels), path = make(), Path(folder) / "large.csv"
            table = pl.DataFrame(features).with_columns(label=pl.Series(labels))
            table.write_csv(path, float_precision=6)
            command = (sys.executable, "-m", "tercet", "compare", path, "--effort", effort)
            seconds, peak = run_process(*command)
        print_row(case, effort, readable_time(seconds), f"{peak / 1e9:.2f} GB")


def run(wanted):
    warnings.simplefilter("ignore")
    for task, target in [("classification", "plan"), ("regression", "size")]:  # to compile
        table = {"age": np.arange(200) * 37 % 59, "kind": [*"abcde"] * 40, "plan": [*"xy"] * 100}
        tercet.compare(pl.DataFrame(table | {"size": np.sin(np.arange(200))}), target, task=task)
    tercet.compare("iris")
    for suite, cases in [
        (compare_classes, field_names("classes")),
        (compare_amounts, field_names("amounts")),
        (compare_large, LARGE),
    ]:
        if chosen := list(filter(wanted, cases)):
            suite(chosen)
