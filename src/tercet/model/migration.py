"""Descriptions in earlier formats of the model file, rewritten in the current one."""

from pathlib import PurePosixPath
from typing import Any

import numpy as np

from tercet.model.packing import Members, read_array

_SCALED_PARTS = {"bpnn": "Network", "svm": "KernelMachine"}


def from_format_1(old: dict[str, Any], members: Members) -> dict[str, Any]:
    """Format 1 held classes only, and its learner's name implied what was fitted."""

    def part(kind: str, folder: str) -> dict[str, Any]:
        names = [name for name in members if name.startswith(f"{folder}/")]
        arrays = {PurePosixPath(name).stem: {"array": name} for name in names}
        return {"part": kind, **old[folder], **arrays}

    if old["learner"] in _SCALED_PARTS:
        inner = part(_SCALED_PARTS[old["learner"]], "fitted")
        scaling = part("Scaling", "scaling") | {"n_columns": len(old["columns"])}
        predictor = {"part": "Scaled", "scaling": scaling, "inner": inner}
    else:
        predictor = part("Tree", "fitted")
    labels = np.array(old["classes"], object if old["class_type"] == "text" else old["class_type"])
    decision = {"part": "Decision", "positive": _rarer(members) if len(labels) == 2 else None}
    columns = [{"part": "Column", **column} for column in old["columns"]]
    return {
        "learner": old["learner"],
        "schema": {"part": "Schema", "columns": columns, "named": old["named"]},
        "target_type": {"part": "Classes", "labels": labels, "decision": decision},
        "predictor": predictor,
        "settings": {"record": old["settings"]},
        "target": old["target"],
    }


def _rarer(members: Members) -> int:
    """Of two classes. Only a tree recorded their sizes, at its root; otherwise it is the second."""
    if (name := "fitted/class_weights.npy") not in members:
        return 1
    first, second = read_array(members[name], name)[:2]
    return int(second <= first)
