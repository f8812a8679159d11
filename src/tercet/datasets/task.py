"""Whether a target's numbers are amounts, or only the names of classes."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from tercet import limits
from tercet.arrays import Array, Floats
from tercet.datasets.relevance import words_of
from tercet.errors import DataError, ParameterError
from tercet.phrases import message
from tercet.tables.dates import looks_like_date
from tercet.tables.times import looks_like_time

CLASSIFICATION, REGRESSION = TASKS = ("classification", "regression")

FEW_WHOLE_NUMBERS, FEW_FRACTIONS = 10, 5  # up to here they are grades or codes
MANY_VALUES = 50  # with gaps between them, more than this are no list of codes
SAMPLE_ROWS, SAMPLE_COLUMNS = 20_000, 50
SMOOTH, ROUGH = 0.4, 0.6  # a roughness is near 0 along a curve, and near 1 in a random order

_AMOUNT_NAME = re.compile(
    r"(?i)(?<![a-z])(?:price|cost|amount|value|salary|income|wage|revenue|sales|total|count|qty"
    r"|quantity|age|score|percent|weight|height|duration|(?:minute|hour|day|year|point|unit)s)"
    r"(?![a-z])|价|额|量|龄|分数|得分|成绩|收入|工资|[天次人]数"
)
_CLASS_NAME = re.compile(
    r"(?i)(?<![a-z])(?:class|label|category|type|kind|code|id|group|cluster|zip|species)(?![a-z])"
    r"|类|码|号|标签|标记"
)


def check_task(task: str | None) -> None:
    if task not in (None, *TASKS):
        raise ParameterError(message("datasets.bad_task", given=task))


def task_of(target: pl.Series, features: Iterable[pl.Series], has_unit: bool) -> str:
    """The task that a target of numbers, with no blanks, suggests."""
    numbers = target.to_numpy()
    values, counts = np.unique(numbers, return_counts=True)
    values = values.astype(np.float64)
    n_values, span = len(values), values[-1] - values[0] + 1
    has_fractions = bool((values % 1).any())
    if n_values > max(2, len(numbers) / 2):  # too few rows to a value for classes
        is_tiny = n_values <= FEW_FRACTIONS and span <= FEW_WHOLE_NUMBERS and not has_fractions
        return CLASSIFICATION if is_tiny else REGRESSION
    if n_values <= (FEW_FRACTIONS if has_fractions else FEW_WHOLE_NUMBERS):
        return CLASSIFICATION
    if has_fractions or has_unit or values[0] < -1 or n_values > limits.CLASSES.most:
        return REGRESSION
    is_amount = _whole_numbers_are_amounts(target, values, counts, features)
    if is_amount is None:
        facts = {"count": n_values, "low": int(values[0]), "high": int(values[-1])}
        raise DataError(message("datasets.unclear_task", target=target.name, **facts))
    return REGRESSION if is_amount else CLASSIFICATION


def _whole_numbers_are_amounts(
    target: pl.Series, values: Floats, counts: Array, features: Iterable[pl.Series]
) -> bool | None:
    """Next to an amount lies a like one: about as common, and with like rows. Not so for a code."""
    by_name = named_as_amount(target.name)
    is_gapless = len(values) >= 0.9 * (values[-1] - values[0] + 1)
    if not is_gapless and len(values) > MANY_VALUES and by_name is not False:
        return True
    heights = np.sqrt(counts)  # chance alone gives these a variance of a quarter
    is_even = heights.var() <= max(0.5, 0.02 * counts.mean())
    if is_gapless and is_even and values[0] in (0, 1) and not by_name:
        return False
    roughness = _roughness_of_rows(target, features)
    if roughness is not None and roughness < SMOOTH:
        return True
    if by_name is not None:
        return by_name
    if roughness is not None and roughness > ROUGH:
        return False if is_gapless else None  # with gaps, it may be a list of prices
    if is_even:
        return None
    if np.mean(np.diff(heights) ** 2) / (2 * heights.var()) < SMOOTH:
        return True
    return False if is_gapless else None


def refuse_moments(labels: pl.Series) -> None:
    """Many different dates or times are no classes, and as amounts they need a unit."""
    if labels.n_unique() <= max(FEW_WHOLE_NUMBERS, len(labels) / 10):
        return
    texts = labels.head(MANY_VALUES) if labels.dtype == pl.String else ()
    n_moments = sum(looks_like_time(text) or looks_like_date(text) for text in texts)
    if labels.dtype.is_temporal() or n_moments > 0.8 * min(len(labels), MANY_VALUES):
        raise DataError(message("datasets.target_is_time", target=labels.name))


def named_as_amount(name: str) -> bool | None:
    words = words_of(name)
    return False if _CLASS_NAME.search(words) else True if _AMOUNT_NAME.search(words) else None


def _roughness_of_rows(target: pl.Series, features: Iterable[pl.Series]) -> float | None:
    """How far apart the rows of neighbouring values lie, as a share of that for any two values.

    None if no column tells the values apart at all.
    """
    step = len(target) // SAMPLE_ROWS + 1
    _, value_of, sizes = np.unique(
        target.gather_every(step).to_numpy(), return_inverse=True, return_counts=True
    )
    n_rows, n_values = len(value_of), len(sizes)
    if not 1 < n_values < n_rows:
        return None
    pair_noise = 1 / sizes[1:] + 1 / sizes[:-1]
    between_neighbours = between_any = 0.0
    for column, _ in zip(features, range(SAMPLE_COLUMNS), strict=False):
        ranks = column.gather_every(step).to_physical().rank().fill_null(0).to_numpy()
        ranks = (ranks - ranks.mean()) / (ranks.std() or 1)
        means = np.bincount(value_of, ranks) / sizes
        within = ((ranks - means[value_of]) ** 2).sum() / (n_rows - n_values)
        between = ranks.var() - within
        if between > 6 * np.sqrt(2 * n_values) / (n_rows - n_values):  # standard errors
            steps = np.diff(means) ** 2 - within * pair_noise
            between_neighbours += np.average(steps, weights=1 / pair_noise)
            between_any += 2 * between
    return between_neighbours / between_any if between_any else None
