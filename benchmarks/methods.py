"""The public methods, from each kind of table, beside what scikit-learn and pandas would need.

The peer of a tree is scikit-learn's with the same depth limit, of the network its MLP with the
same layers and epochs, and of the SVM its SVC; each stands behind an imputer, scaler and one-hot
encoder only where the table needs them. Memory is the peak that NumPy and Python allocate.
"""

import tempfile
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import joblib
import polars as pl
from sklearn.inspection import permutation_importance
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, export_graphviz, export_text

import tercet
from benchmarks.harness import best_time, print_heading, print_row, scikit_learn_pipeline, versus
from benchmarks.shapes import SHAPES, SIZES, make_table

DEPTH = {"max_depth": 12}
NETWORK = {
    "hidden_layer_sizes": (64,),
    "max_iter": 3,
    "batch_size": 200,
    "learning_rate_init": 1e-3,
}
ENTROPY_TREE = partial(DecisionTreeClassifier, criterion="entropy", **DEPTH)
LEARNERS = {
    "CART": (partial(tercet.CARTClassifier, **DEPTH), partial(DecisionTreeClassifier, **DEPTH)),
    "C4.5": (partial(tercet.C45Classifier, **DEPTH), ENTROPY_TREE),
    "ID3": (partial(tercet.ID3Classifier, **DEPTH), ENTROPY_TREE),
    "network": (partial(tercet.BPNNClassifier, **NETWORK), partial(MLPClassifier, **NETWORK)),
    "SVM": (tercet.SVMClassifier, SVC),
}
FAMILIES = ["CART", "network", "SVM"]
SVM_SHARE = 20  # its time is quadratic, so it gets this fraction of the larger sizes


def peer_of(learner, shape):
    model = LEARNERS[learner][1]()
    if shape == "text":
        return scikit_learn_pipeline(model)
    return make_pipeline(StandardScaler(), model) if learner in ("network", "SVM") else model


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:,.0f} MB"


def quick_time(work):
    return best_time(work, budget=0.3)[0]


def fit_and_predict(shape, learner, tables):
    """A row of cells for the fit, and one for prediction. The peer sits out the largest size."""
    fits, predictions = [], []
    for size, (X, y) in tables.items():
        if learner == "SVM" and size > SIZES[0]:
            X, y = X[: size // SVM_SHARE], y[: size // SVM_SHARE]
        ours, theirs = LEARNERS[learner][0](), peer_of(learner, shape)
        if size < SIZES[-1]:
            ours.fit(X, y).predict(X)  # compiles
        for cells, own, other in (
            (fits, partial(ours.fit, X, y), partial(theirs.fit, X, y)),
            (predictions, partial(ours.predict, X), partial(theirs.predict, X)),
        ):
            cells.append(versus(quick_time(own), quick_time(other) if size < SIZES[-1] else None))
            if size > SIZES[0]:
                cells.append(peak_megabytes(own))
    return fits, predictions


def time_estimators(wanted):
    sizes = [f"{SIZES[0]} rows", f"{SIZES[1]:,}", "memory", f"{SIZES[2]:,}", "memory"]
    print_heading("Estimators, by shape and size", "table", "method", *sizes)
    for shape in filter(wanted, SHAPES):
        tables = {size: make_table(shape, size) for size in SIZES}
        if shape != "text":
            tables = {size: (X.to_numpy().copy("C"), y) for size, (X, y) in tables.items()}
        for learner in LEARNERS:
            fits, predictions = fit_and_predict(shape, learner, tables)
            print_row(shape, f"{learner} fit", *fits)
            print_row(shape, f"{learner} predict", *predictions)


def time_containers():
    columns = ["fit", "predict", "predict_proba", "one row"]
    print_heading(f"Estimators, by container ({SIZES[1]:,} rows)", "table", "learner", *columns)
    for shape, containers in (("tall", "NumPy pandas Polars"), ("text", "pandas Polars")):
        frame, labels = make_table(shape, SIZES[1])
        for container in containers.split():
            for learner in FAMILIES:
                rows = SIZES[1] // SVM_SHARE if learner == "SVM" else SIZES[1]
                # scikit-learn's column selector takes only pandas, so there it is spared Polars.
                X = frame[:rows].to_numpy().copy("C") if container == "NumPy" else frame[:rows]
                own = pl.from_pandas(X) if container == "Polars" else X
                other, y = X if shape == "text" else own, labels[:rows]
                ours, theirs = LEARNERS[learner][0](), peer_of(learner, shape)
                calls = [("fit", (own, y), (other, y)), ("predict", (own,), (other,))]
                calls += [
                    ("predict_proba", (own,), (other,)),
                    ("predict", (own[:1],), (other[:1],)),
                ]
                cells = [
                    versus(
                        best_time(partial(getattr(ours, name), *mine), 0.3, most=200)[0],
                        best_time(partial(getattr(theirs, name), *given), 0.3, most=200)[0],
                    )
                    if hasattr(ours, name)
                    else "-"
                    for name, mine, given in calls
                ]
                print_row(f"{shape}, {container}", learner, *cells)


def further_methods(size):
    X, y = make_table("tall", size)
    X, fitted = X.to_numpy().copy("C"), {}
    for name, learner, takes_labels in (
        ("score", "CART", True),
        ("predict_log_proba", "CART", False),
        ("apply", "CART", False),
        ("decision_path", "CART", False),
        ("cost_complexity_pruning_path", "CART", True),
        ("prune_on", "CART", True),
        ("partial_fit", "network", True),
        ("decision_function", "SVM", False),
        ("predict_proba", "SVM", False),
    ):
        rows = slice(size // SVM_SHARE if learner == "SVM" and size > SIZES[0] else None)
        if learner not in fitted:
            settings = {"probability": True} if learner == "SVM" else {}
            fitted[learner] = [make(**settings).fit(X[rows], y[rows]) for make in LEARNERS[learner]]
        given = (X[rows], y[rows]) if takes_labels else (X[rows],)
        calls = (getattr(estimator, name, None) for estimator in fitted[learner])
        yield f"{learner} {name}", [call and partial(call, *given) for call in calls]


def model_methods(size, folder):
    X, y = make_table("tall", size)
    model = LEARNERS["CART"][0]().fit(X, y).model_
    peer = peer_of("CART", "tall").fit(X, y)
    ours, theirs, some = Path(folder) / "ours", Path(folder) / "theirs", slice(5000)
    return {
        "save": (partial(model.save, ours), partial(joblib.dump, peer, theirs)),
        "load": (partial(tercet.load, ours), partial(joblib.load, theirs)),
        "to_text": (model.to_text, partial(export_text, peer, **DEPTH)),
        "to_dot": (partial(model.to_dot, max_leaves=None), partial(export_graphviz, peer)),
        "importances, 5,000 rows at most": (
            partial(model.importances, X[some], y[some]),
            partial(permutation_importance, peer, X[some], y[some]),
        ),
        "explain, 5,000 rows at most": (partial(model.explain, X[some]), None),
        **{name: (getattr(model, name), None) for name in ("to_dict", "rules", "to_svg", "to_png")},
        **{f"export {to}": (partial(model.export, to), None) for to in ("sql", "onnx", "python")},
    }.items()


def time_by_size(title, methods_at):
    """`methods_at(size)` gives each method's name, and our call and the peer's, if there is one."""
    print_heading(title, "method", *(f"{n:,} rows" for n in SIZES), "memory")
    rows = {}
    for size in SIZES:
        for name, (ours, theirs) in methods_at(size):
            if size == SIZES[0]:
                ours()  # imports and compiles
            cells = rows.setdefault(name, [])
            cells.append(versus(quick_time(ours), theirs and quick_time(theirs)))
            if size == SIZES[-1]:
                cells.append(peak_megabytes(ours))
    for name, cells in rows.items():
        print_row(name, *cells)


def run(wanted):
    warnings.simplefilter("ignore")
    if any(map(wanted, SHAPES)):
        time_estimators(wanted)
    if wanted("containers"):
        time_containers()
    if wanted("further"):
        time_by_size("Estimators' other methods, on the tall table", further_methods)
    if wanted("model"):
        with tempfile.TemporaryDirectory() as folder:
            time_by_size("Model, a CART tree of depth 12", partial(model_methods, folder=folder))
