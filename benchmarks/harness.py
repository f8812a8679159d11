"""What every suite shares: its tables, the clock, and the Markdown table of ratios."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import make_classification
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def shared_folder():
    folder = os.environ.get("TERCET_SHARED")
    if not folder:
        sys.exit("Set TERCET_SHARED to the folder that holds data/real.")
    return Path(folder)


def shared_file(name):
    return next((shared_folder() / "data" / "real").glob(f"{name}.csv*"))


def real_table(name):
    """A public table as a pandas frame and its labels."""
    frame = pd.read_csv(shared_file(name), keep_default_na=False, na_values=[""])
    return frame.iloc[:, :-1], frame.iloc[:, -1].to_numpy()


def synthetic_table(rows, columns, classes=2):
    informative = min(columns // 2, 20)
    return make_classification(
        rows, columns, n_informative=informative, n_classes=classes, random_state=0
    )


def synthetic_amounts(rows, columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    signal = X[:, :10] @ rng.normal(size=10) + 2 * np.sin(X[:, 0] * X[:, 1]) + X[:, 2] ** 2
    return X, signal + rng.normal(size=rows)


def scikit_learn_pipeline(model):
    """What scikit-learn needs around a model to take a pandas frame with text and blanks."""
    columns = make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return Pipeline([("columns", columns), ("model", model)])


def best_time(work, budget=1.5, most=7):
    """`(seconds, result)` of the fastest call. Quick work is repeated until `budget` is spent.

    Warm `work` up first if it compiles.
    """
    times = []
    while len(times) < most and sum(times) < budget:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def run_process(*command):
    """`(seconds, peak resident bytes)` of a command in a new process."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [str(word) for word in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.005)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak


def readable_time(seconds):
    if seconds < 1e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def versus(ours, theirs):
    """Tercet's time, and how many times faster that is than the peer's, if there is one."""
    return readable_time(ours) + (f" ({theirs / ours:.1f}x)" if theirs else "")


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(title, *columns):
    print(f"\n### {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


@dataclass
class Ratios:
    """A table of Tercet's time beside each peer's. A ratio above 1 means Tercet is faster."""

    title: str
    peers: list[str]
    quality: str | None = None
    ratios: list[dict[str, float]] = field(default_factory=list)

    def __post_init__(self):
        quality = [f"{self.quality}, in that order"] if self.quality else []
        print_heading(self.title, "case", "Tercet", *self.peers, *quality)

    def add(self, case, ours, theirs):
        """`ours` and each value of `theirs`, by peer, are `(seconds, quality as text)`."""
        self.ratios.append({peer: seconds / ours[0] for peer, (seconds, _) in theirs.items()})
        times = [
            f"{readable_time(theirs[peer][0])} ({self.ratios[-1][peer]:.1f}x)"
            if peer in theirs
            else "-"
            for peer in self.peers
        ]
        qualities = [ours[1], *(theirs[peer][1] for peer in self.peers if peer in theirs)]
        quality = [" / ".join(qualities)] if self.quality else []
        print_row(case, readable_time(ours[0]), *times, *quality)

    def summarise(self, *peers):
        """Print the geometric mean and worst ratio against the fastest of `peers` on each case."""
        ratios = [
            min(case[peer] for peer in peers if peer in case)
            for case in self.ratios
            if case.keys() & set(peers)
        ]
        if ratios:
            against = peers[0] if len(peers) == 1 else f"the faster of {' and '.join(peers)}"
            mean = statistics.geometric_mean(ratios)
            print(f"\nAgainst {against}: geometric mean **{mean:.1f}x**, worst {min(ratios):.1f}x.")
