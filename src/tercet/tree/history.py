"""What the grower keeps of each level, and the tree that it amounts to.

Each thread writes on pages of its own, so a node's *id* is its page's number and its place there.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array, Floats
from tercet.numerics.hints import compile_as_written
from tercet.numerics.jit import inlined
from tercet.tree.drafts import offsets_of
from tercet.tree.levels import GROUP, TreeLevel
from tercet.tree.routing import STEP, Router
from tercet.tree.thresholds import midpoint

_PLACE_BITS = 32  # of an id

LISTED = np.dtype([("code", np.int32), ("branch", np.int32)])  # a category of a test
_SUMMARY = np.dtype(
    [
        ("parent", np.int64),
        ("n_groups", np.int64),
        ("weight", np.float64),
        ("mean", np.float64),
        ("variance", np.float64),
    ]
)
_USED = np.dtype([(name, np.int64) for name in ("first_id", "nodes", "groups", "listed")])


class HistoryPage(NamedTuple):
    steps: Array  # STEP, without the links to children and categories
    summaries: Array  # _SUMMARY
    groups: Array  # GROUP
    listed: Array  # LISTED
    used: Array  # one _USED

    @classmethod
    def empty(cls, number: int, n_nodes: int, n_groups: int, n_listed: int) -> HistoryPage:
        used = np.array([(number << _PLACE_BITS, 0, 0, 0)], _USED)
        steps, summaries = np.empty(n_nodes, STEP), np.empty(n_nodes, _SUMMARY)
        return cls(steps, summaries, np.empty(n_groups, GROUP), np.empty(n_listed, LISTED), used)


@inlined
def record_level(level: TreeLevel, n_nodes: int, page: HistoryPage, amounts: Floats | None) -> int:
    """Write down nodes whose tests are chosen, and return the id of the first."""
    compile_as_written()
    used = page.used[0]
    first_id: int = used["first_id"] + used["nodes"]
    for place in range(n_nodes):
        node = level.nodes[place]
        step, summary = page.steps[used["nodes"] + place], page.summaries[used["nodes"] + place]
        below, above = node["value_below"], node["value_above"]
        step["column"] = node["column"]
        step["threshold"] = midpoint(below, above) if below == below else 0.0
        step["n_children"], step["n_categories"] = node["n_branches"], node["n_categories"]
        step["blank_branch"], summary["parent"] = node["blank_branch"], node["parent"]
        summary["n_groups"], summary["weight"] = node["n_groups"], node["weight"]
        if amounts is not None:
            summary["mean"] = node["mean"]
            summary["variance"] = node["impurity"] / node["weight"] * node["unit"]
            continue
        for group in range(node["n_groups"]):
            page.groups[used["groups"] + group] = level.groups[node["first_group"] + group]
        used["groups"] += node["n_groups"]
    used["nodes"] += n_nodes
    return first_id


def join_pages(pages: Sequence[HistoryPage]) -> tuple[Router, Array, Array]:
    """Every node's test and summary, and all their groups. The pages come in order of number."""
    _, n_nodes, n_groups, n_listed = zip(*(page.used.item() for page in pages), strict=True)
    steps, summaries, groups, listed, _ = zip(*pages, strict=True)
    all_steps, all_summaries = _joined(steps, n_nodes), _joined(summaries, n_nodes)
    all_listed = _joined(listed, n_listed)

    parents = all_summaries["parent"]
    first_children = (parents[1:] != parents[:-1]).nonzero()[0] + 1
    tests = parents[first_children]
    if len(pages) > 1:
        page, place = np.divmod(tests, 1 << _PLACE_BITS)
        tests = offsets_of(np.array(n_nodes))[page] + place
    all_steps["first_child"][tests] = first_children
    all_steps["first_category"] = offsets_of(all_steps["n_categories"])[:-1]
    router = Router(all_steps, all_listed["code"], all_listed["branch"])
    return router, all_summaries, _joined(groups, n_groups)


def _joined(parts: Sequence[Array], lengths: Sequence[int]) -> Array:
    """As bytes, since `np.concatenate` is slow to compare and to copy records."""
    if len(parts) == 1:
        return parts[0][: lengths[0]]
    used = [part[:length].view(np.uint8) for part, length in zip(parts, lengths, strict=True)]
    return np.concatenate(used).view(parts[0].dtype)
