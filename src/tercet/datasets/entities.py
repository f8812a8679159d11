"""Columns that name people or things with several rows each.

A model that has met a customer can recite that customer's label. New rows will be about others,
so a customer's rows must all be on one side of a split.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from tercet.arrays import Array, Bools, Longs
from tercet.datasets.likeness import CodedLabels, codes_of, some_rows
from tercet.datasets.relevance import ID_NAME, is_birthday, is_whole, words_of

HUNDREDS, DOZENS, A_SCORE = 100, 40, 20  # of different values
FEW_ROWS = 12  # to a value. With more, a value is a category that new rows will have too
SOME_ROWS, FIXED = 24, 0.998  # so many still name a thing, if their labels are as alike as this
REPEATED = 0.05  # the least share of the rows that are not their entity's first
PLACEHOLDER = 0.1  # a value with this share of the rows, such as "guest", names nobody
UNCHANGING = 0.9  # the likeness of a label that is the thing's own, and not the row's
TELLING = 0.6  # how much more alike the labels of a fingerprint's rows are
SAMPLE_ROWS, SAMPLE_CELLS, GLANCE = 10_000, 300_000, 300

_PERSON = re.compile(
    r"(?:\b(?:customer|cust|client|patient|subject|subj|participant|person|user|member|student"
    r"|employee|respondent|household|account|applicant|borrower|speaker|animal)"
    r"|客户|顾客|用户|患者|病人|会员|学生|员工|被试|^学|^工|^账)"
    r" ?(?:id|no|nr|num|number|code|key|ref|name|编?号|编码|名称?)?$"
)
_KEY = re.compile(
    r"\b(?:id|uuid|guid|serial)\b|[\u4e00-\u9fff]id$|编号$"
    r"|^(?:machine|device|sensor|vehicle|session|trip|invoice|recording|video|image|file)$"
)
_NUMBER = re.compile(r". (?:no|nr|number|ref)$")
_GOODS = re.compile(r"\b(?:product|item|sku|store|shop)\b|产品|商品|门店")  # met again and again
_CATEGORY = re.compile(
    r"\b(?:zip|zipcode|postcode|postal|city|town|county|country|district|region|neighbou?rhood"
    r"|suburb|category|type|brand|make|model|occupation|title|industry|diagnosis)\b"
    r"|邮编|城市|地区|区县|类别|类型|品牌|型号|职业|行业"
)


class Entity(NamedTuple):
    name: str  # of the column
    groups: Longs  # a number a row
    n_groups: int
    likeness: float  # of the labels of one's rows


def groups_of(column: pl.Series) -> Longs:
    """A number a row, the same within a group. A row with no group is a group of its own."""
    return _apart(codes_of(column))


def _apart(codes: Longs) -> Longs:
    return np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes)


def as_entity(column: pl.Series, labels: CodedLabels, is_identifier: bool) -> Entity | None:
    """What the column names, if anything. `is_identifier` says that it is known to name things."""
    is_text = column.dtype in (pl.String, pl.Categorical, pl.Enum)
    if not (is_text or is_identifier or column.dtype.is_numeric()):
        return None
    words = words_of(column.name)
    is_person, is_key = bool(_PERSON.search(words)), bool(_KEY.search(words))
    is_key |= bool(ID_NAME.search(column.name)) and words.endswith("id")
    if not is_identifier:
        may_name = is_person or is_key or is_text or _NUMBER.search(words)
        if not may_name or _CATEGORY.search(words) or not (is_text or is_whole(column)):
            return None
    count = column.n_unique() - column.has_nulls()
    if not A_SCORE <= count <= (1 - REPEATED) * column.count():
        return None
    codes = codes_of(column)
    sizes = np.bincount(codes[codes >= 0])
    has_few_rows = sizes[sizes <= FEW_ROWS].sum() >= 0.75 * sizes.sum()
    are_many = count >= HUNDREDS and np.median(sizes) <= SOME_ROWS and not _GOODS.search(words)
    if not (has_few_rows or are_many or is_person or is_key or is_identifier):
        return None
    is_placeholder = sizes > PLACEHOLDER * len(codes)
    groups = _apart(np.where(is_placeholder[codes], -1, codes))
    likeness = labels.likeness_within(groups)
    if is_person or is_identifier:
        is_entity = count >= HUNDREDS or likeness >= 0.3
    elif has_few_rows and (is_text or is_key):
        is_entity = count >= HUNDREDS or (count >= DOZENS and likeness >= 0.5)
    else:
        is_entity = count >= DOZENS and likeness >= (UNCHANGING if is_key else FIXED)
    return Entity(column.name, groups, count, likeness) if is_entity else None


def fingerprints(features: pl.DataFrame, labels: CodedLabels, rows: Array) -> Iterator[Entity]:
    """Numbers that give an entity away without naming it, as an income or a birthday does.

    Among `rows`, equal values have like labels, though neighbouring values do not.
    """
    numbers = [
        column.to_physical()
        for column in features
        if column.dtype.is_numeric() or (column.dtype == pl.Date and is_birthday(column.name))
    ]
    numbers = [column for column in numbers if not _CATEGORY.search(words_of(column.name))]
    if not numbers or len(rows) < HUNDREDS:
        return
    most = int(np.clip(SAMPLE_CELLS // len(numbers), 1000, SAMPLE_ROWS))
    sample = rows[some_rows(len(rows), most)]
    share = len(sample) / len(rows)
    cells = pl.DataFrame(numbers)[sample].to_numpy().T
    for position in np.flatnonzero(_may_tell(cells[:, :GLANCE], labels.values[sample[:GLANCE]])):
        column, values = numbers[position], cells[position]
        in_order = np.sort(values)[: np.count_nonzero(values == values)]  # blanks come last
        is_tie = in_order[1:] == in_order[:-1]
        n_values = np.count_nonzero(~is_tie) + 1
        fewest = max(HUNDREDS, len(in_order) / (1 + SOME_ROWS * share))
        if not fewest <= n_values <= len(in_order) * (1 - REPEATED * share):
            continue
        order = sample[np.argsort(values)[: len(in_order)]]
        ones, others = order[1:], order[:-1]
        run_of = np.cumsum(~is_tie)
        is_few = is_tie & (np.bincount(run_of)[run_of] <= SOME_ROWS)  # not a common value, as 0
        if np.count_nonzero(is_few) < np.count_nonzero(is_tie) / 2:
            continue
        of_equals = labels.likeness(ones[is_few], others[is_few])
        has_few_rows = n_values >= len(in_order) / (1 + FEW_ROWS * share)
        if of_equals < (TELLING if has_few_rows else FIXED):
            continue
        is_telling = of_equals - labels.agreement(ones[~is_tie], others[~is_tie]) >= TELLING
        if is_telling and (entity := as_entity(column, labels, is_identifier=True)):
            yield entity


def _may_tell(cells: Array, labels: Array) -> Bools:
    """For each row of `cells`: False if its equal values plainly have unrelated labels."""
    order = np.argsort(cells, axis=1)
    is_tie = np.diff(np.take_along_axis(cells, order, axis=1), axis=1) == 0
    differences = np.abs(np.diff(labels[order], axis=1))
    by_chance = np.abs(np.diff(labels)).mean() * is_tie.sum(axis=1)
    are_few = is_tie.sum(axis=1) < DOZENS
    is_common = (is_tie[:, 1:] & is_tie[:, :-1]).mean(axis=1) > 0.25  # a value such as 0
    return np.asarray(are_few | is_common | ((differences * is_tie).sum(axis=1) < 0.8 * by_chance))


def are_serial_numbers(column: pl.Series) -> bool:
    """Whether a fingerprint's numbers were dealt out in even steps, and so measure nothing."""
    if not column.dtype.is_integer():
        return False
    steps = np.diff(column.drop_nulls().unique().sort().to_numpy())
    return bool(np.mean(steps == steps.min()) >= 0.9)


def main_entity(entities: list[Entity]) -> Entity | None:
    """Of those whose rows are about the most alike, the widest: a customer before an order."""
    most = max((entity.likeness for entity in entities), default=0)
    alike = [entity for entity in entities if entity.likeness >= 0.8 * most]
    return min(alike, key=lambda entity: entity.n_groups, default=None)


def joined(groups: Array, others: Array) -> Array:
    """Rows that either keeps together are kept together."""
    rows = np.arange(len(groups))
    firsts = [_first_with_key(groups), _first_with_key(others)]
    return first_linked(len(rows), np.tile(rows, 2), np.concatenate(firsts))


def first_linked(n_rows: int, ones: Array, others: Array) -> Array:
    """For each row, the first that it is linked with through any chain of these pairs."""
    from scipy.sparse import coo_array  # slow to load, and seldom needed
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(ones)), (ones, others)), (n_rows, n_rows))
    return _first_with_key(connected_components(links, directed=False)[1])


def _first_with_key(keys: Array) -> Array:
    _, first, key_of = np.unique(keys, return_index=True, return_inverse=True)
    return np.asarray(first[key_of])
