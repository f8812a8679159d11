"""Explanations: contributions beside LightGBM's own, and the time to explain `compare`'s pick.

For the first table, both libraries fit 200 trees of 31 leaves to the same rows, and give the exact
Shapley values of 5,000 rows on all cores. For the second, `compare` picks a model by the field
protocol, which then words the reasons for 50,000 rows drawn from the table with replacement.
"""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import lightgbm

import tercet
from benchmarks.field import field_names, field_split, field_table
from benchmarks.harness import Ratios, best_time, print_heading, print_row, readable_time

ROUNDS, LEAVES, RATE, LEAF_ROWS = 200, 31, 0.05, 20
COMPARED_ROWS, EXPLAINED_ROWS = 5_000, 50_000
COMPARED = ["classes/credit", "classes/loans", "classes/waveform", "amounts/diamonds"]
ESTIMATORS = {
    "classes": (tercet.BoostClassifier, lightgbm.LGBMClassifier),
    "amounts": (tercet.BoostRegressor, lightgbm.LGBMRegressor),
}


def drawn_rows(name, count):
    return field_table(name).iloc[:, :-1].sample(count, replace=True, random_state=0)


def time_contributions(names):
    ratios = Ratios(f"Contributions of {COMPARED_ROWS:,} rows", ["LightGBM"], "leaves")
    for name in names:
        training, _ = field_split(name)
        features, labels = training.iloc[:, :-1], training.iloc[:, -1]
        rows = drawn_rows(name, COMPARED_ROWS)
        kinds = dict.fromkeys(features.select_dtypes(exclude="number"), "category")
        own_type, peer_type = ESTIMATORS[name.partition("/")[0]]
        ours = own_type(
            max_iter=ROUNDS,
            max_leaf_nodes=LEAVES,
            learning_rate=RATE,
            min_samples_leaf=LEAF_ROWS,
            early_stopping=False,
        ).fit(features, labels)
        theirs = peer_type(
            n_estimators=ROUNDS,
            num_leaves=LEAVES,
            learning_rate=RATE,
            min_child_samples=LEAF_ROWS,
            verbose=-1,
        ).fit(features.astype(kinds), labels)
        ours.model_.contributions(rows[:10])  # compiles
        own_time, _ = best_time(partial(ours.model_.contributions, rows))
        peer_time, _ = best_time(partial(theirs.predict, rows.astype(kinds), pred_contrib=True))
        own_leaves = ours.model_.to_dict()["leaves"]
        peer_leaves = sum(tree["num_leaves"] for tree in theirs.booster_.dump_model()["tree_info"])
        ratios.add(
            name, (own_time, f"{own_leaves:,}"), {"LightGBM": (peer_time, f"{peer_leaves:,}")}
        )
    ratios.summarise("LightGBM")


def time_picks(names, folder):
    columns = ["table", "pick", f"reasons for {EXPLAINED_ROWS:,} rows", "report", "its size"]
    print_heading("Explaining the model that compare picks", *columns)
    page = Path(folder) / "report.html"
    for name in names:
        result, rows = tercet.compare(field_split(name)[0]), drawn_rows(name, EXPLAINED_ROWS)
        result.best.explain(rows[:10])  # compiles
        reasons_time, _ = best_time(partial(result.best.explain, rows), most=1)
        report_time, _ = best_time(partial(result.report, page), most=1)
        members = result.leader.settings if result.leader.name == "blend" else [result.leader.name]
        times = map(readable_time, (reasons_time, report_time))
        print_row(name, " + ".join(members), *times, f"{page.stat().st_size / 1e3:.0f} kB")


def run(wanted):
    warnings.simplefilter("ignore")
    if names := [name for name in COMPARED if wanted(f"contributions {name}")]:
        time_contributions(names)
    every_table = field_names("classes") + field_names("amounts")
    if names := [name for name in every_table if wanted(f"picks {name}")]:
        with tempfile.TemporaryDirectory() as folder:
            time_picks(names, folder)
