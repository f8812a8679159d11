"""Generated tables of four shapes, which no default or kernel was tuned to."""

import numpy as np
import pandas as pd

SIZES = [150, 50_000, 500_000]
SHAPES = {"tall": (12, 3), "wide": (120, 2), "text": (4, 2), "classes": (12, 100)}
LEVELS = [2, 3, 5, 8, 12, 20, 30, 50]  # of the text table's eight further columns


def make_table(shape, rows):
    """A pandas frame and its labels: clusters of rows, each with its class, and some noise."""
    random = np.random.default_rng(7)
    n_columns, n_classes = SHAPES[shape]
    n_clusters = max(n_classes, 24)
    centres = random.normal(size=(n_clusters, n_columns)) * 4 / n_columns**0.5
    cluster = random.integers(n_clusters, size=rows)
    numbers = (centres[cluster] + random.normal(size=(rows, n_columns))).round(4)
    frame = pd.DataFrame(numbers).add_prefix("measure_")
    if shape == "text":
        frame["measure_0"] = frame["measure_0"].mask(random.random(rows) < 0.05)
        for levels in LEVELS:
            words = np.array([f"kind {level} of {levels}" for level in range(levels)], dtype=object)
            codes = np.where(random.random(rows) < 0.3, cluster, random.integers(600, size=rows))
            frame[f"text_{levels}"] = pd.array(words[codes % levels], dtype="str")
    return frame, cluster % n_classes
