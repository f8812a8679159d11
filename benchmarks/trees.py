"""Full-depth trees: CART beside scikit-learn and oneDAL; C4.5 beside Weka's J48.

Every learner gets the table in memory, in the form that suits it, and all the cores it can use.
Time is for the whole table. Quality is accuracy or R² on a held-out fifth after a second fit, or on
further rows of a synthetic table.
"""

import re
import statistics
import subprocess
import tempfile
import tracemalloc
import warnings
from copy import copy
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, r2_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.field import field_names, field_table
from benchmarks.harness import (
    Ratios,
    best_time,
    print_heading,
    print_row,
    readable_time,
    real_table,
    synthetic_amounts,
    synthetic_table,
)
from tercet import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier, TercetWarning, train

WEKA = Path("/usr/share/java/weka.jar")
SAME_INPUT, READY_NUMBERS = "scikit-learn, same input", "scikit-learn, one-hot beforehand"


@dataclass
class Case:
    """`X` is a pandas frame if it has text, else an array. `numbers` is for peers without text."""

    X: object
    numbers: np.ndarray
    y: np.ndarray
    further: Case | None = None

    def __getitem__(self, rows):
        X = self.X.iloc[rows] if isinstance(self.X, pd.DataFrame) else self.X[rows]
        return Case(X, self.numbers[rows], self.y[rows])


def frame_case(frame, y, one_hot=False):
    """Text is one-hot for the peers that need numbers, and with `one_hot` for everyone."""
    numbers = np.ascontiguousarray(pd.get_dummies(frame).to_numpy(np.float64))
    text = frame.select_dtypes(exclude="number").columns
    native = len(text) and not one_hot
    return Case(frame.astype(dict.fromkeys(text, "category")) if native else numbers, numbers, y)


def real_case(name, one_hot=False):
    frame, labels = real_table(name)
    return frame_case(frame, np.unique(labels, return_inverse=True)[1], one_hot)


def field_case(name):
    table = field_table(name)
    return frame_case(table.iloc[:, :-1], table.iloc[:, -1].to_numpy(np.float64))


def synthetic_case(make, rows, *shape):
    X, y = make(rows + 10_000, *shape)
    X = np.ascontiguousarray(X)
    return Case(X[:rows], X[:rows], y[:rows], Case(X[rows:], X[rows:], y[rows:]))


def indicator_table(rows, columns, classes):
    """Columns of 0 and 1, of which a tenth are 1, as in a table of words or of purchases."""
    random = np.random.default_rng(0)
    X = (random.random((rows, columns)) < 0.1).astype(np.float64)
    weights = random.normal(size=(columns, classes)) / np.arange(1, columns + 1)[:, None]
    return X, (X @ weights).argmax(axis=1)


CART_CASES = {
    **{
        name: partial(real_case, name)
        for name in ("letter", "optdigits", "segment", "shuttle", "spambase", "adult", "mushroom")
    },
    "adult, one-hot": partial(real_case, "adult", one_hot=True),
    "3,000 x 20, 5 classes": partial(synthetic_case, synthetic_table, 3000, 20, 5),
    "20,000 x 30, 100 classes": partial(synthetic_case, synthetic_table, 20_000, 30, 100),
    "10,000 x 500 of 0 and 1": partial(synthetic_case, indicator_table, 10_000, 500, 10),
    "200,000 x 30": partial(synthetic_case, synthetic_table, 200_000, 30),
}
J48_CASES = ["adult", "letter", "mushroom", "optdigits", "shuttle"]


def estimator_fitter(make, view):
    def fitter(case):
        X = getattr(case, view)

        def fit():
            estimator = make().fit(X, case.y)
            return lambda rows: estimator.predict(getattr(rows, view))

        return fit

    return fitter


def onedal_tree():
    from sklearnex.ensemble import RandomForestClassifier

    return RandomForestClassifier(1, bootstrap=False, max_features=None, random_state=0, n_jobs=-1)


FITTERS = {
    "Tercet": estimator_fitter(CARTClassifier, "X"),
    "entropy": estimator_fitter(partial(CARTClassifier, criterion="entropy"), "X"),
    "scikit-learn": estimator_fitter(partial(DecisionTreeClassifier, random_state=0), "numbers"),
    "oneDAL": estimator_fitter(onedal_tree, "numbers"),
}
AMOUNT_FITTERS = {
    "Tercet": estimator_fitter(CARTRegressor, "X"),
    "scikit-learn": estimator_fitter(partial(DecisionTreeRegressor, random_state=0), "numbers"),
}


def measure(fitter, case, score=accuracy_score):
    """`(seconds, score)` of fitting, and the fitted predictor."""
    order = np.random.default_rng(0).permutation(len(case.y))
    held_out, rest = np.split(order, [len(order) // 5])
    fitter(case[rest[:3000]])()(case[:10])  # compile and load
    seconds, predict = best_time(fitter(case), budget=0.5, most=15)
    if case.further:
        quality = score(case.further.y, predict(case.further))
    else:
        quality = score(case.y[held_out], fitter(case[rest])()(case[held_out]))
    return (seconds, f"{quality:.3f}"), predict


def extra_memory(case):
    """The most that a fit allocates, over the table's size in float64. A frame is first copied."""
    tracemalloc.start()
    CARTClassifier().fit(case.X, case.y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / (8 * np.prod(case.X.shape))


def prediction_times(case, ours, theirs):
    """scikit-learn's tree alone, and from the same input: a frame must first be made one-hot."""
    own, alone = (best_time(partial(predict, case), most=15)[0] for predict in (ours, theirs))
    encoding = 0
    if isinstance(case.X, pd.DataFrame):
        encoding = best_time(lambda: pd.get_dummies(case.X).to_numpy(np.float32))[0]
    return (own, ""), {SAME_INPUT: (alone + encoding, ""), READY_NUMBERS: (alone, "")}


def run_cart(names):
    peers = ["scikit-learn", "oneDAL"]
    fitting, predictions, others = Ratios("CART fit", peers, "accuracy"), [], []
    for name in names:
        case = CART_CASES[name]()
        fits, predictors = {}, {}
        for learner, fitter in FITTERS.items():
            fits[learner], predictors[learner] = measure(fitter, case)
        fitting.add(name, fits["Tercet"], {peer: fits[peer] for peer in peers})
        times = prediction_times(case, predictors["Tercet"], predictors["scikit-learn"])
        predictions.append((name, *times))
        (entropy, accuracy), (gini, _) = fits["entropy"], fits["Tercet"]
        others.append((name, entropy, entropy / gini, accuracy, extra_memory(case)))
    fitting.summarise("scikit-learn")
    fitting.summarise("oneDAL")

    columns = ["entropy fit", "over Gini", "accuracy", "Gini's extra memory, over the table"]
    print_heading("Entropy, and memory", "case", *columns)
    for name, seconds, ratio, accuracy, memory in others:
        print_row(name, readable_time(seconds), f"{ratio:.2f}x", accuracy, f"{memory:.2f}x")
    mean = statistics.geometric_mean(row[2] for row in others)
    print(f"\nEntropy over Gini: geometric mean **{mean:.2f}x**.")

    predicting = Ratios("Tree prediction, whole table", [SAME_INPUT, READY_NUMBERS])
    for row in predictions:
        predicting.add(*row)
    predicting.summarise(SAME_INPUT)
    predicting.summarise(READY_NUMBERS)


def run_amounts(cases):
    table = Ratios("CART fit, amounts", ["scikit-learn"], "R²")
    for name, make in cases.items():
        case = make()
        fits = {who: measure(fitter, case, r2_score)[0] for who, fitter in AMOUNT_FITTERS.items()}
        table.add(name, fits.pop("Tercet"), fits)
    table.summarise("scikit-learn")


def j48_build(case, folder):
    """The build time that J48 reports, the least of three runs, and its number of nodes."""
    frame = pd.DataFrame(case.X).assign(label=pd.Categorical(case.y))
    lines, cells = ["@relation case"], {}
    for place, (_, column) in enumerate(frame.items()):
        kind, cells[place] = "numeric", column
        if column.dtype == "category":
            kind = "{" + ",".join(map(str, range(len(column.cat.categories)))) + "}"
            cells[place] = column.cat.codes.astype("Int32").where(column.notna())
        lines.append(f"@attribute x{place} {kind}")
    lines += ["@data", pd.DataFrame(cells).to_csv(header=False, index=False, na_rep="?")]
    path = Path(folder) / "case.arff"
    path.write_text("\n".join(lines), "utf-8")
    command = ["java", "-Xmx4g", "-cp", WEKA, "weka.classifiers.trees.J48", "-no-cv", "-t", path]
    reports = [subprocess.check_output(command, text=True) for _ in range(3)]
    seconds = min(float(re.search(r"build model: ([\d.]+)", text)[1]) for text in reports)
    return seconds, re.search(r"Size of the tree :\s+(\d+)", reports[0])[1]


def run_c45(names):
    if not WEKA.exists():
        print("\nC4.5 is left out: install Debian's weka package.")
        return
    table = Ratios("C4.5 fit, with pruning", ["J48"], "nodes")
    for name in names:
        case = real_case(name)
        C45Classifier().fit(case.X, case.y)
        seconds, tree = best_time(partial(C45Classifier().fit, case.X, case.y), most=15)
        with tempfile.TemporaryDirectory() as folder:
            table.add(name, (seconds, str(tree.n_nodes_)), {"J48": j48_build(case, folder)})
    table.summarise("J48")


def run_extremes():
    print_heading("Extreme tables, 100,000 x 10", "case", "ID3", "C4.5", "CART")
    random = np.random.default_rng(0)
    X, y = synthetic_table(100_000, 10)
    codes = random.integers(10_000, size=len(y))
    regions = np.digitize(X[:, :3], np.quantile(X[:, :3], np.linspace(0.1, 0.9, 9)))
    cases = {
        "10,000 categories": (np.column_stack([codes, X[:, 1:]]), y ^ (codes % 7 == 0), [0]),
        "1,000 classes": (X, regions @ [1, 10, 100], None),
        "a tenth of the cells blank": (np.where(random.random(X.shape) < 0.1, np.nan, X), y, None),
    }
    for name, (table, labels, categorical) in cases.items():
        cells = []
        for learner in (ID3Classifier, C45Classifier, CARTClassifier):
            estimator = learner(categorical_features=categorical)
            estimator.fit(table[:3000], labels[:3000])
            seconds, _ = best_time(partial(estimator.fit, table, labels))
            cells.append(f"{readable_time(seconds)}, {estimator.n_nodes_:,} nodes")
        print_row(name, *cells)


def growth_times(rows):
    """Seconds of the jobs whose cost could outgrow their table."""
    X, y = synthetic_table(2 * rows, 10)
    blanked = np.where(np.random.default_rng(0).random(X.shape) < 0.4, np.nan, X)
    grown = CARTClassifier().fit(X[:rows], y[:rows])
    jobs = {
        "CART fit": partial(CARTClassifier().fit, X[:rows], y[:rows]),
        "CART prune_on": lambda: copy(grown).prune_on(X[rows:], y[rows:]),
        "ID3 fit, 40% blanks": partial(ID3Classifier().fit, blanked[:rows], y[:rows]),
        "ID3 tuned, 40% blanks": partial(
            train, pd.DataFrame(blanked[:rows]).assign(label=y[:rows]), "id3", tune=True
        ),
    }
    return {name: best_time(job, budget=0.3, most=15)[0] for name, job in jobs.items()}


def run_growth():
    sizes = (200, 10_000, 100_000)
    print_heading("Growth, 10 columns", "job", *(f"{rows:,} rows" for rows in sizes), "last step")
    growth_times(sizes[0])  # compile and load
    times = [growth_times(rows) for rows in sizes]
    for job in times[0]:
        cells = (readable_time(each[job]) for each in times)
        print_row(job, *cells, f"{times[-1][job] / times[-2][job]:.1f}x")


def run(wanted):
    warnings.simplefilter("ignore", TercetWarning)
    if names := [name for name in CART_CASES if wanted(f"CART {name}")]:
        run_cart(names)
    amounts = {name: partial(field_case, name) for name in field_names("amounts")}
    amounts["amounts/1,000,000 x 30"] = partial(synthetic_case, synthetic_amounts, 1_000_000, 30)
    if cases := {name: make for name, make in amounts.items() if wanted(name)}:
        run_amounts(cases)
    if names := [name for name in J48_CASES if wanted(f"C4.5 {name}")]:
        run_c45(names)
    if wanted("extremes"):
        run_extremes()
    if wanted("growth"):
        run_growth()
