"""The tables that come with Tercet."""

from collections.abc import Callable
from importlib.resources import files
from itertools import product

import polars as pl


def _iris() -> pl.DataFrame:
    """Fisher's irises. `data/README.md` has the credit."""
    return pl.read_csv((files("tercet.tables") / "data" / "iris.csv").read_bytes())


def _lenses() -> pl.DataFrame:
    """Cendrowska's contact lenses (1987): every kind of patient, and what suits each."""
    factors = {
        "age": ("young", "pre", "presbyopic"),
        "prescript": ("myope", "hyper"),
        "astigmatic": ("no", "yes"),
        "tearRate": ("reduced", "normal"),
    }
    rows = [(*patient, _lens_for(*patient)) for patient in product(*factors.values())]
    return pl.DataFrame(rows, schema=[*factors, "class"], orient="row")


def _lens_for(age: str, prescript: str, astigmatic: str, tear_rate: str) -> str:
    if tear_rate == "reduced":
        return "no lenses"
    if astigmatic == "no":
        return "no lenses" if (age, prescript) == ("presbyopic", "myope") else "soft"
    return "hard" if prescript == "myope" or age == "young" else "no lenses"


def _fish() -> pl.DataFrame:
    """Five sea animals, the usual first example of ID3."""
    answer = pl.Enum(["0", "1"])
    return pl.DataFrame(
        {
            "no surfacing": pl.Series(["1", "1", "1", "0", "0"], dtype=answer),
            "flippers": pl.Series(["1", "1", "0", "1", "1"], dtype=answer),
            "fish": ["yes", "yes", "no", "no", "no"],
        }
    )


BUILT_IN: dict[str, Callable[[], pl.DataFrame]] = {"iris": _iris, "lenses": _lenses, "fish": _fish}
