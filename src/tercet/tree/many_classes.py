"""The sweep at a node with more than two classes.

It keeps the sums of the classes' terms (see `criteria.impurity`) on both sides of the cut. A value
with few entries updates them entry by entry. A value with many is moved whole, and the sums are
taken afresh: its entries come class by class, so noting the weight *reached* at each class's last
entry gives every class's weight, with no branch to guess.
"""

import numpy as np

from tercet.arrays import Floats, Ints, Longs
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined, subroutine
from tercet.tree.criteria import GrowthRule, impurity, term
from tercet.tree.entries import case_of, rank_of
from tercet.tree.kernel_types import Record, as_int64
from tercet.tree.levels import TreeLevel, weight_of
from tercet.tree.search import SearchScratch
from tercet.tree.sweeps import BLOCK, CutCases, Sweep, ends_value, entry_at, offer_cut, place_of


@subroutine
def _note_reached(
    entries: Longs, place: int, step: int, case_group: Ints, case_weight: Floats, reached: Floats
) -> int:
    """Pass over the entries that share a value with the one at `place`, and count them."""
    compile_as_written()
    rank, start, weight = rank_of(entries[np.uint32(place)]), place, 0.0
    if len(case_weight) == 0:  # see `kernel_types` for why by fours
        while 0 <= place + 3 * step < len(entries):
            last = entries[np.uint32(place + 3 * step)]
            if rank_of(last) != rank:
                break
            a = np.uint32(case_group[case_of(entries[np.uint32(place)])])
            b = np.uint32(case_group[case_of(entries[np.uint32(place + step)])])
            c = np.uint32(case_group[case_of(entries[np.uint32(place + 2 * step)])])
            d = np.uint32(case_group[case_of(last)])
            reached[a], reached[b] = weight + 1, weight + 2
            reached[c], reached[d] = weight + 3, weight + 4
            place, weight = place + 4 * step, weight + 4
    while 0 <= place < len(entries) and rank_of(entries[np.uint32(place)]) == rank:
        case = case_of(entries[np.uint32(place)])
        weight += weight_of(case_weight, case)
        reached[np.uint32(case_group[case])] = weight
        place += step
    return abs(place - start)


@inlined
def _move_reached(
    step: int, cases: CutCases, rule: GrowthRule, scratch: SearchScratch
) -> tuple[float, float, float]:
    """Returns the weight moved, and the sums of the terms on the near and the far side."""
    compile_as_written()
    n_classes, moved, near_terms, far_terms = len(cases.class_weights), 0.0, 0.0, 0.0
    first = 0 if step == 1 else n_classes - 1
    for place in range(n_classes):
        label = np.uint32(first + step * place)
        reached, scratch.reached[label] = max(scratch.reached[label], moved), 0.0
        scratch.near[label] = near = scratch.near[label] + (reached - moved)
        near_terms += term(rule, near)
        far_terms += term(rule, cases.class_weights[label] - near)
        moved = reached
    return moved, near_terms, far_terms


@inlined
def _move_entry(
    entry: int, level: TreeLevel, class_weights: Floats, near_weights: Floats
) -> tuple[float, float, float]:
    """Returns its weight, and what its class weighed before on the near and the far side."""
    moved = weight_of(level.case_weight, case_of(entry))
    group = np.uint32(level.case_group[case_of(entry)])
    near = near_weights[group]
    near_weights[group] = near + moved
    return moved, near, class_weights[group] - near


@inlined
def sweep_many_classes(
    sweep: Sweep,
    cases: CutCases,
    level: TreeLevel,
    rule: GrowthRule,
    scratch: SearchScratch,
    useful: float,
    best: Record,
) -> float:
    """Offer each cut that gains at least `useful`, and return what is useful after them."""
    n_classes, n_entries = len(cases.class_weights), len(sweep.entries)
    near_weight, near_terms, far_terms = 0.0, 0.0, cases.terms
    for label in range(n_classes):
        scratch.near[label] = 0.0
    if sweep.n_blanks_near:
        for label in range(n_classes):
            near_weight += scratch.blank[label]
            scratch.reached[label] = near_weight
        _, near_terms, far_terms = _move_reached(as_int64(1), cases, rule, scratch)

    n_moved, many = as_int64(0), n_classes // 2 + 2
    while n_moved < sweep.n_moves:
        entry = entry_at(sweep, n_moved)
        if n_moved + many < n_entries and rank_of(entry) == rank_of(
            entry_at(sweep, n_moved + many)
        ):
            place = place_of(sweep, n_moved)
            n_moved += _note_reached(
                sweep.entries,
                place,
                sweep.step,
                level.case_group,
                level.case_weight,
                scratch.reached,
            )
            moved, near_terms, far_terms = _move_reached(sweep.step, cases, rule, scratch)
            near_weight += moved
        elif rule.entropy:
            moved, near, far = _move_entry(entry, level, cases.class_weights, scratch.near)
            near_terms += term(rule, near + moved) - term(rule, near)
            far_terms += term(rule, far - moved) - term(rule, far)
            n_moved, near_weight = n_moved + 1, near_weight + moved
        else:  # Gini: without dividing, pass the cuts whose sides' `terms / weight` miss the bar
            bar, stop = useful + cases.weight - cases.impurity, min(n_moved + BLOCK, sweep.n_moves)
            while n_moved < stop:
                entry = entry_at(sweep, n_moved)
                moved, near, far = _move_entry(entry, level, cases.class_weights, scratch.near)
                near_terms += moved * (2 * near + moved)
                far_terms -= moved * (2 * far - moved)
                n_moved, near_weight = n_moved + 1, near_weight + moved
                far_weight = cases.weight - near_weight
                if near_terms * far_weight + far_terms * near_weight >= (
                    bar * near_weight * far_weight
                ):
                    break
        gain = cases.impurity - impurity(rule, near_weight, near_terms)
        gain -= impurity(rule, cases.weight - near_weight, far_terms)
        if gain >= useful and ends_value(sweep, n_moved, entry):
            useful = max(useful, offer_cut(sweep, n_moved, near_weight, gain, cases, rule, best))
    return useful
