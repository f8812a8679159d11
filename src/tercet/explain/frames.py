"""Contributions and effects as the Polars frames that `Model` returns."""

from typing import TYPE_CHECKING

import numpy as np

from tercet.arrays import Floats, Sparse
from tercet.explain.contributions import contributions
from tercet.explain.effects import column_effects
from tercet.model import Model

if TYPE_CHECKING:
    import polars as pl


def contribution_frame(model: Model, matrix: Floats | Sparse, seed: int = 0) -> pl.DataFrame:
    import polars as pl

    found, names = contributions(model, matrix, seed), model.schema.names
    spare = "baseline_"  # for a column of the user's that is itself called baseline
    while spare in names:
        spare += "_"
    headings = ["baseline", *(spare if name == "baseline" else name for name in names)]
    return pl.DataFrame(dict(zip(headings, [found.baseline, *found.parts.T], strict=True)))


def effect_frame(
    model: Model, matrix: Floats | Sparse, lang: str = "en", seed: int = 0
) -> pl.DataFrame:
    import polars as pl

    effects = column_effects(model, matrix, lang=lang, seed=seed)
    cells = {
        "column": [effect.column for effect in effects for _ in effect.values],
        "value": [value for effect in effects for value in effect.values],
        "prediction": np.concat([effect.predictions for effect in effects]),
        "rows": np.concat([effect.rows for effect in effects]),
    }
    if model.target_type.n_outputs > 2:
        followed = [effect.output for effect in effects for _ in effect.values]
        cells["class"] = model.classes[followed].tolist()
    return pl.DataFrame(cells)
