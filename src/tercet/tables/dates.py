"""Dates as people write them."""

import polars as pl

from tercet.tables.cells import Parsed, strays_among


def parse_dates(cells: pl.Series, notation: str | None = None) -> Parsed:
    values = cells.str.strip_chars().str.to_date("%Y-%m-%d", strict=False)
    return Parsed(values, notation, strays_among(cells, values))
