"""The network beside scikit-learn's MLP and JAX.

All get the same standardised float32 table, layers, starting distribution, batch size and epochs,
with ReLU, softmax, no penalty, and Adam at a constant 0.001. The loss shown is the trained
network's cross-entropy on the whole table. Tercet's time is the estimator's whole `fit`. It and JAX
are timed after a first fit, which compiles; each of JAX's epochs is one scan. Every library may use
all the cores.

For amounts, Tercet and scikit-learn get the same one-hot table and a standardised target.
"""

import time
import warnings
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler, scale

from benchmarks.field import field_names, field_table
from benchmarks.harness import (
    Ratios,
    best_time,
    real_table,
    scikit_learn_pipeline,
    synthetic_amounts,
    synthetic_table,
)
from tercet import BPNNClassifier, BPNNRegressor, TercetWarning

RATE = 0.001
SETTLE_SECONDS = 0.3  # a library's idle threads spin for a while, and would slow the next one


@dataclass
class Case:
    table: str
    hidden: tuple[int, ...]
    batch: int
    epochs: int
    # Peers always get one-hot columns. Tercet gets the categories themselves, or the same columns.
    one_hot: bool = False

    @property
    def name(self):
        table = f"{self.table}, one-hot" if self.one_hot else self.table
        return f"{table}, {'-'.join(map(str, self.hidden))} hidden, batch {self.batch}"

    @property
    def parameters(self):
        return {
            "hidden_layer_sizes": self.hidden,
            "batch_size": self.batch,
            "max_iter": self.epochs,
            "learning_rate_init": RATE,
            "alpha": 0,
            "tol": 0,
            "random_state": 0,
        }


CASES = [
    Case("letter", (100,), 200, 10),
    Case("adult", (100,), 200, 10),
    Case("adult", (100,), 200, 10, one_hot=True),
    Case("optdigits", (512,), 200, 10),
    Case("shuttle", (32,), 32, 10),
    Case("spambase", (128, 64), 128, 20),
    Case("synthetic 1,000,000 x 30", (64,), 256, 3),
]


def load(case):
    """Tercet's table, the peers' matrix, and the labels."""
    if case.table.startswith("synthetic"):
        table, y = synthetic_table(1_000_000, 30)
        table = pd.DataFrame(table)
    else:
        table, y = real_table(case.table)
    numbers = table.select_dtypes("number")
    categories = table.drop(columns=numbers.columns).astype("category")
    X = StandardScaler().fit_transform(numbers).astype(np.float32, order="C")
    labels = np.unique(y, return_inverse=True)[1]
    if categories.empty:
        return X, X, labels
    ours = pd.concat([pd.DataFrame(X, columns=numbers.columns), categories], axis=1)
    X = np.hstack([X, pd.get_dummies(categories, dtype=np.float32)]).copy(order="C")
    return X if case.one_hot else ours, X, labels


def starting_layers(case, X, y):
    random = np.random.default_rng(0)
    return [
        (
            (random.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape))).astype(np.float32),
            np.zeros(shape[1], np.float32),
        )
        for shape in pairwise([X.shape[1], *case.hidden, y.max() + 1])
    ]


# Each of these returns a function that fits, which in turn returns one that gives probabilities.


def with_tercet(case, X, y):
    BPNNClassifier(max_iter=1).fit(X, y).predict_proba(X[:9])  # warms up, as JAX does
    return lambda: BPNNClassifier(**case.parameters, scale=False).fit(X, y).predict_proba


def with_scikit_learn(case, X, y):
    parameters = case.parameters | {"n_iter_no_change": case.epochs}
    return lambda: MLPClassifier(**parameters).fit(X, y).predict_proba


def with_jax(case, X, y):
    import jax
    import jax.numpy as jnp

    def scores(layers, rows):
        for weights, biases in layers[:-1]:
            rows = jax.nn.relu(rows @ weights + biases)
        return rows @ layers[-1][0] + layers[-1][1]

    def loss(layers, rows, labels):
        logs = jax.nn.log_softmax(scores(layers, rows))
        return -(logs * jax.nn.one_hot(labels, logs.shape[1])).sum(axis=1).mean()

    def adam(state, batch):
        layers, means, squares, t = state
        slopes = jax.grad(loss)(layers, *batch)
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, slopes)
        squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, squares, slopes)
        rate = RATE * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
        layers = jax.tree.map(
            lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), layers, means, squares
        )
        return (layers, means, squares, t + 1), None

    @jax.jit
    def epoch(state, rows, labels, batches):
        return jax.lax.scan(lambda state, b: adam(state, (rows[b], labels[b])), state, batches)[0]

    def fit(epochs=case.epochs):
        layers, random = starting_layers(case, X, y), np.random.default_rng(0)
        zeros = jax.tree.map(np.zeros_like, layers)
        state = jax.device_put((layers, zeros, zeros, np.float32(1)))
        rows, labels = jnp.asarray(X), jnp.asarray(y)
        for _ in range(epochs):  # a scan needs equal batches, so JAX is spared the short last one
            order = random.permutation(len(y))[: len(y) // case.batch * case.batch]
            state = epoch(state, rows, labels, order.astype(np.int32).reshape(-1, case.batch))
        layers = jax.device_get(state[0])
        return lambda X: softmax(np.asarray(scores(layers, X)), axis=1)

    fit(epochs=2)  # compiles
    return fit


PEERS = {"scikit-learn": with_scikit_learn, "JAX": with_jax}


def timed(work):
    time.sleep(SETTLE_SECONDS)
    return best_time(work, budget=0.8)


def measure(library, case, X, y):
    """`(seconds, loss)` of the fit, and the function that gives probabilities."""
    seconds, predict_proba = timed(library(case, X, y))
    loss = -np.log(predict_proba(X)[np.arange(len(y)), y].clip(1e-30)).mean()
    return (seconds, f"{loss:.3f}"), predict_proba


def compare_on_classes(cases):
    fits, predictions = Ratios("Network for classes: fit", list(PEERS), "final loss"), {}
    for case in cases:
        table, X, y = load(case)
        ours, our_proba = measure(with_tercet, case, table, y)
        theirs = {peer: measure(library, case, X, y) for peer, library in PEERS.items()}
        fits.add(case.name, ours, {peer: fit for peer, (fit, _) in theirs.items()})
        predictions[case.name] = [
            time_prediction(our_proba, table, y),
            time_prediction(theirs["scikit-learn"][1], X, y),
        ]
    fits.summarise("scikit-learn")
    fits.summarise("JAX")

    batch = Ratios("Network: probabilities for the whole table", ["scikit-learn"], "accuracy")
    for name, (ours, theirs) in predictions.items():
        batch.add(name, ours, {"scikit-learn": theirs})
    batch.summarise("scikit-learn")


def time_prediction(predict_proba, X, y):
    seconds, probabilities = timed(lambda: predict_proba(X))
    return seconds, f"{(probabilities.argmax(axis=1) == y).mean():.1%}"


def amount_cases():
    cases = [Case(name, (100,), 200, 20) for name in field_names("amounts")]
    return [*cases, Case("amounts/synthetic 1,000,000 x 30", (100,), 200, 2)]


def load_amounts(case):
    if "synthetic" in case.table:
        X, y = synthetic_amounts(1_000_000, 30)
    else:
        table = field_table(case.table)
        X, y = scikit_learn_pipeline(None)[0].fit_transform(table.iloc[:, :-1]), table.iloc[:, -1]
    return X.astype(np.float32, order="C"), scale(y).astype(np.float32)


def time_amounts(model, X, y):
    seconds, _ = timed(lambda: model.fit(X, y))
    return seconds, f"{model.score(X, y):.3f}"


def compare_on_amounts(cases):
    fits = Ratios("Network for amounts: fit", ["scikit-learn"], "R²")
    for case in cases:
        X, y = load_amounts(case)
        BPNNRegressor(max_iter=1).fit(X[:2000], y[:2000])  # compiles
        ours = BPNNRegressor(**case.parameters, scale=False)
        theirs = MLPRegressor(**case.parameters, n_iter_no_change=case.epochs)
        fits.add(case.table, time_amounts(ours, X, y), {"scikit-learn": time_amounts(theirs, X, y)})
    fits.summarise("scikit-learn")


def run(wanted):
    warnings.simplefilter("ignore", ConvergenceWarning)
    warnings.simplefilter("ignore", TercetWarning)
    for compare, cases in ((compare_on_classes, CASES), (compare_on_amounts, amount_cases())):
        if chosen := [case for case in cases if wanted(case.name)]:
            compare(chosen)
