"""Which columns to learn from, and how to divide the rows, for a score that new rows will get."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from tercet.arrays import Array
from tercet.datasets import chronology, entities
from tercet.datasets.copies import copy_groups, count_copies
from tercet.datasets.entities import Entity
from tercet.datasets.giveaways import find_giveaways
from tercet.datasets.likeness import CodedLabels
from tercet.datasets.personal import why_personal
from tercet.datasets.relevance import why_identifier, why_useless
from tercet.features.typed import TypedColumn
from tercet.phrases import Message, message

NEWCOMERS = 0.3  # the share of late rows in new groups that it takes to split by group and time


@dataclass(frozen=True)
class Wishes:
    """What the user has said."""

    left_out: Collection[str]
    kept: Collection[str]
    declared: Collection[str]  # as numbers or categories, and so no names of things
    group: str | None
    time: str | None
    finds_group: bool
    finds_time: bool


@dataclass
class Screening:
    set_aside: dict[str, str] = field(default_factory=dict)  # a phrase under [reason], by column
    group: str | None = None
    time: str | None = None
    groups: Array | None = None  # rows that share a number stay on one side of a split
    times: Array | None = None  # a number a row, in time's order
    notes: list[Message] = field(default_factory=list)


def screen(
    columns: Mapping[str, TypedColumn],
    target: pl.Series,
    are_amounts: bool,
    wishes: Wishes,
    index: Collection[str],
    n_rows: int,
) -> Screening:
    """`index` names the columns of a pandas index. `n_rows` counts unlabelled rows too."""
    labels = CodedLabels.of(target, are_amounts)
    useless = {name: why for name, column in columns.items() if (why := why_useless(column))}
    usable = {name: column.values for name, column in columns.items() if name not in useless}
    found = Screening(group=wishes.group, time=wishes.time)

    def features() -> pl.DataFrame:
        gone = {*wishes.left_out, *found.set_aside}
        return pl.DataFrame([c.values for name, c in columns.items() if name not in gone])

    def put_aside(reasons: Mapping[str, str], unless_all: bool = False) -> None:
        free = [n for n in columns if n not in wishes.left_out and n not in found.set_aside]
        new = {n: reasons[n] for n in free if n in reasons}
        new = {n: why for n, why in new.items() if n not in wishes.kept or why == "nested"}
        if not (unless_all and len(new) == len(free)):
            found.set_aside |= new

    undeclared = [name for name in usable if name not in wishes.declared]
    identifiers = {
        name: why
        for name in undeclared
        if (why := why_personal(usable[name], labels) or why_identifier(columns[name], n_rows))
    }
    put_aside(useless | dict.fromkeys(index, "index"))
    # With nothing else to learn from, 1, 2, 3, ... is the measurement that was meant.
    put_aside(
        {n: why for n, why in identifiers.items() if columns[n].n_categories or why == "phone"}
    )
    put_aside(identifiers, unless_all=True)
    named = [
        entity
        for name in undeclared
        if not 0 < columns[name].n_categories < entities.A_SCORE
        and (entity := entities.as_entity(usable[name], labels, name in identifiers))
    ]
    put_aside({entity.name: "entity" for entity in named}, unless_all=True)
    giveaways = find_giveaways(features(), labels, target)
    put_aside(giveaways.certain)
    if suspects := giveaways.suspects:
        facts = {"count": len(suspects), "columns": suspects, "target": target.name}
        found.notes.append(message("datasets.leak", **facts))

    if wishes.group is not None:
        found.groups = entities.groups_of(columns[wishes.group].values)
    if wishes.time is not None:
        found.times = chronology.times_of(columns[wishes.time].values)
    elif (table := features()).width:
        clocks = [values for name, values in usable.items() if name not in giveaways.certain]
        if clock := _divide(found, table, clocks, named, labels, wishes):
            put_aside({clock: "time"}, unless_all=True)
        if found.group in table.columns and entities.are_serial_numbers(table[found.group]):
            put_aside({found.group: "entity"}, unless_all=True)
    found.set_aside = {name: found.set_aside[name] for name in columns if name in found.set_aside}
    return found


def _divide(
    found: Screening,
    features: pl.DataFrame,
    columns: list[pl.Series],
    named: list[Entity],
    labels: CodedLabels,
    wishes: Wishes,
) -> str | None:
    """Fill in the groups and times that the table calls for. Gives the time's own column."""
    copies = copy_groups(features, labels) if wishes.finds_group or wishes.group else None
    entity = None
    if wishes.finds_group:
        rows = np.arange(len(features))
        originals = rows if copies is None else np.flatnonzero(copies == rows)
        entity = entities.main_entity(named)
        if entity is None or not entity.likeness:
            numbers = features.drop(wishes.declared, strict=False)
            entity = entities.main_entity(
                [*named, *entities.fingerprints(numbers, labels, originals)]
            )
    groups = found.groups if entity is None else entity.groups
    if copies is not None:
        groups = copies if groups is None else entities.joined(groups, copies)

    clock = None
    if wishes.finds_time and (timed := chronology.find_clock(columns, features, labels, groups)):
        clock, likeness = timed
        if groups is not None and not _has_newcomers(groups, clock.times):
            # No split can honour both, so the one that would flatter more is honoured.
            if wishes.group or labels.likeness_within(groups) >= likeness:
                clock = None
            else:
                entity = copies = groups = None
    found.groups = groups
    if entity is not None:
        found.group = entity.name
        found.notes.append(message("datasets.grouped", column=entity.name, count=entity.n_groups))
    if copies is not None:
        found.notes.append(message("datasets.copies", count=count_copies(copies)))
    if clock is None:
        return None
    found.time, found.times = clock.name, clock.times
    key = "datasets.forwards" if clock.name else "datasets.forwards_by_row"
    found.notes.append(message(key, column=clock.name))
    return clock.name if clock.is_whole else None


def _has_newcomers(groups: Array, times: Array) -> bool:
    is_late = times >= np.quantile(times, 0.8)
    return bool(np.mean(~np.isin(groups[is_late], groups[~is_late])) >= NEWCOMERS)
