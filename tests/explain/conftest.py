import datetime

import numpy as np
import polars as pl
import pytest

import tercet

AWKWARD = ["New York, NY", 'a"b', "x and y", "<b>&", "北京", "blank", "\\N$x$", "plain"]


@pytest.fixture(params=["ID3Classifier", "C45Classifier", "CARTClassifier"])
def tree_learner(request):
    return getattr(tercet, request.param)


@pytest.fixture
def fit():
    """Fits an estimator to a table, or a built-in's name, whose last column is the label."""

    def fit(estimator, table):
        table = table if isinstance(table, pl.DataFrame) else tercet.read_table(table)
        return estimator.fit(table[:, :-1], table[:, -1]).model_

    return fit


@pytest.fixture
def mixed_table():
    """Makes rows of numbers, dates and awkward categories, with a noisy label."""

    def mixed_table(seed, n_rows, blanks=0.0, step=0.1):
        random = np.random.default_rng(seed)
        size, days = random.integers(-20, 20, n_rows), random.integers(0, 30, n_rows)
        place = random.integers(len(AWKWARD), size=n_rows)
        start = datetime.date(2024, 2, 15)
        columns = {
            "size, then weight": (size * step).round(2).tolist(),
            "since": [start + datetime.timedelta(int(day)) for day in days],
            "place": [AWKWARD[code] for code in place],
            "kind": random.choice(["p", "q", "r"], n_rows).tolist(),
        }
        for cells in columns.values():
            for row in np.flatnonzero(random.random(n_rows) < blanks):
                cells[row] = None
        score = (size > 3) + (days > 14) * 1 + place % 3 + (random.random(n_rows) < 0.2)
        return pl.DataFrame(columns | {"label": np.array(["no", "yes, if", "是"])[score % 3]})

    return mixed_table
