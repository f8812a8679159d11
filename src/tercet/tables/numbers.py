"""Numbers as people write them."""

import polars as pl

from tercet.tables.cells import Parsed, strays_among


def parse_numbers(cells: pl.Series, notation: str | None = None) -> Parsed:
    values = cells.str.strip_chars().cast(pl.Float64, strict=False).fill_nan(None)
    return Parsed(values, ".", strays_among(cells, values))
