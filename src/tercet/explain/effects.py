"""How a model's answer moves across each column's values: its partial dependence."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from tercet.arrays import Array, Floats, Longs, Sparse
from tercet.errors import DataError
from tercet.explain.what_if import affordable_rows, answers_of
from tercet.explain.wording import Wording
from tercet.features.sources import dense
from tercet.model import Model
from tercet.phrases import message

N_RANGES = 10  # of a number, with about equally many rows
MOST_VALUES, MOST_CATEGORIES = 12, 20  # that are each listed
FEWEST_ROWS, MOST_ROWS = 50, 1_000  # that the answer is averaged over
FLAT = 0.05  # a move of less than this, in standard deviations of the answers, is none
WOBBLE = 0.3  # a move against the trend counts once it is this share of the whole move
CLEAR_TREND = 0.8  # a line that wobbles still rises or falls if it has this correlation
RARE = 0.01  # a sentence names no value with a smaller share of the rows than this

type Direction = Literal["rises", "falls", "peaks", "dips", "varies", "flat"]


class Effect(NamedTuple):
    """One column's values: numbers ascending, or the commonest category first; blanks last."""

    column: str
    values: list[str]
    n_ordered: int  # the first so many values are numbers, dates or times, which a line may join
    predictions: Floats  # the average answer when every row is given the value
    observed: Floats  # the class's share, or the mean amount, in the value's rows; NaN if unknown
    rows: Longs  # that have the value, or one in the range that it stands for
    output: int  # the position of the class whose probability is followed; 0 for an amount
    direction: Direction
    sentence: str
    named: list[int]  # the positions of the two values that the sentence names


class _Level(NamedTuple):
    """A value, a range of numbers, or the rare categories together."""

    text: str
    members: Array  # its rows
    stand_ins: Floats  # coded values, which the averaged rows take in turn


def column_effects(
    model: Model,
    matrix: Floats | Sparse,
    labels: Array | None = None,
    columns: Sequence[str] | None = None,
    lang: str = "en",
    seed: int = 0,
) -> list[Effect]:
    """The effect of each of `columns` (by default all), from coded rows and coded labels.

    It follows the positive class. If there is none, each column follows the class that it moves
    most.
    """
    n_rows = matrix.shape[0]
    if n_rows == 0:
        raise DataError(message("explain.error.no_rows"))
    names = model.schema.names
    places = range(len(names)) if columns is None else [names.index(name) for name in columns]
    size = np.clip(affordable_rows(model) // (N_RANGES * len(places) or 1), FEWEST_ROWS, MOST_ROWS)
    sample = dense(matrix[np.random.default_rng(seed).permutation(n_rows)[:size]])
    spreads = answers_of(model, sample).std(axis=0)
    words = Wording.for_rows(model, sample, lang)
    effects = []
    for place in places:
        levels, n_ordered = _levels(dense(matrix[:, [place]])[:, 0], place, words)
        rows = np.array([len(level.members) for level in levels])
        averages = _average_answers(model, sample, place, levels)
        output = words.positive
        if output is None:
            output = int((rows @ (averages - rows @ averages / n_rows) ** 2).argmax())
        predictions, observed = averages[:, output], np.full(len(levels), np.nan)
        if labels is not None:
            outcomes = _outcomes(labels, output)
            observed[:] = [_known_mean(outcomes[level.members]) for level in levels]
        is_common = rows >= min(RARE * n_rows, rows.max())
        direction, *ends = _direction(predictions, n_ordered, is_common, FLAT * spreads[output])
        values = [level.text for level in levels]
        first, second = (words.outcome(predictions[end], np.ptp(predictions)) for end in ends)
        sentence = words.say(
            f"effect.{direction}",
            subject=words.subject(output),
            column=words.name(place),
            first=first,
            second=second,
            first_value=values[ends[0]],
            second_value=values[ends[1]],
        )
        figures = predictions, observed, rows, output
        effects.append(Effect(names[place], values, n_ordered, *figures, direction, sentence, ends))
    return effects


def _levels(cells: Floats, column: int, words: Wording) -> tuple[list[_Level], int]:
    """A column's levels, and how many of them are in order."""
    is_blank = np.isnan(cells)
    distinct, counts = np.unique(cells[~is_blank], return_counts=True)

    def single(value: float) -> _Level:
        return _Level(words.value(column, value), np.flatnonzero(cells == value), np.array([value]))

    if words.columns[column].kind == "categorical":
        commonest = distinct[np.argsort(-counts, kind="stable")][:MOST_CATEGORIES]
        levels, n_ordered = list(map(single, commonest)), 0
        if len(rare := np.flatnonzero(~is_blank & ~np.isin(cells, commonest))):
            text = words.say("tree.others", count=len(distinct) - len(commonest))
            levels.append(_Level(text, rare, cells[rare]))
    elif len(distinct) <= MOST_VALUES:
        levels, n_ordered = list(map(single, distinct)), len(distinct)
    else:
        shares = np.arange(1, N_RANGES) / N_RANGES
        edges = np.unique(np.quantile(cells[~is_blank], shares, method="lower"))
        # A value that fills several tenths of the rows stands apart from its neighbours.
        crowded = distinct[counts > counts.sum() / N_RANGES]
        ranges = edges.searchsorted(cells) + crowded.searchsorted(cells, "right")
        levels = []
        for each in np.unique(ranges[~is_blank]):
            members = np.flatnonzero((ranges == each) & ~is_blank)
            middle = _roundest(*np.quantile(cells[members], [0.4, 0.6], method="nearest"))
            levels.append(_Level(words.value(column, middle), members, np.array([middle])))
        n_ordered = len(levels)
    if is_blank.any():
        levels.append(_Level(words.say("value.blank"), np.flatnonzero(is_blank), np.r_[np.nan]))
    return levels, n_ordered


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` to `high`."""
    rounded = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 17))
    return next((value for value in rounded if low <= value <= high), low)


def _average_answers(model: Model, sample: Floats, column: int, levels: list[_Level]) -> Floats:
    """(levels, outputs)."""
    changed = np.tile(sample, (len(levels), 1))
    changed[:, column] = np.concat([np.resize(level.stand_ins, len(sample)) for level in levels])
    return np.asarray(answers_of(model, changed).reshape(len(levels), len(sample), -1).mean(axis=1))


def _outcomes(labels: Array, output: int) -> Floats:
    """What the followed output estimates, in each row: an amount, or 1 for a row of the class."""
    return labels if labels.dtype.kind == "f" else np.where(labels < 0, np.nan, labels == output)


def _known_mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def _direction(
    predictions: Floats, n_ordered: int, is_common: Array, least_move: float
) -> tuple[Direction, int, int]:
    """The shape of the effect, and the two values that its sentence names."""
    common = np.flatnonzero(is_common)
    lowest, highest = common[predictions[common].argmin()], common[predictions[common].argmax()]
    move = predictions[highest] - predictions[lowest]
    if move <= least_move + 1e-12 * abs(predictions[highest]):
        return "flat", highest, lowest
    ordered = common[common < n_ordered]
    line = predictions[ordered]
    if len(line) < 2 or np.ptp(line) < WOBBLE * move:  # categories, or only the blanks differ
        return "varies", highest, lowest
    first, last, top, bottom = ordered[[0, -1, int(line.argmax()), int(line.argmin())]]
    wobble = WOBBLE * np.ptp(line)
    if (np.maximum.accumulate(line) - line).max() < wobble:
        return "rises", first, last
    if (line - np.minimum.accumulate(line)).max() < wobble:
        return "falls", first, last
    peaks = line.max() - max(line[0], line[-1]) >= wobble
    dips = min(line[0], line[-1]) - line.min() >= wobble
    if peaks != dips:
        return ("peaks", top, bottom) if peaks else ("dips", bottom, top)
    trend = np.corrcoef(ordered, line)[0, 1]
    if abs(trend) > CLEAR_TREND:
        return "rises" if trend > 0 else "falls", first, last
    return "varies", top, bottom
