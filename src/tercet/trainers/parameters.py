"""Checks on a learner's parameters, whose messages say what would be right."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from tercet.errors import ParameterError
from tercet.phrases import message


def check_choice(name: str, value: Any, *choices: Any) -> None:
    if not ((value is None or np.isscalar(value)) and value in choices):
        listed = ", ".join(map(repr, choices))
        raise ParameterError(
            message("parameters.not_a_choice", name=name, choices=listed, given=repr(value))
        )


def check_number(
    name: str,
    value: Any,
    *,
    least: float | None = None,
    above: float | None = None,
    most: float | None = None,
    below: float | None = None,
    whole: bool = False,
    also: tuple[str | None, ...] = (),
) -> None:
    """`value` must be a finite number within the given bounds, or one of the words in `also`."""
    if isinstance(value, str | None) and value in also:
        return
    if (
        isinstance(value, Integral if whole else Real)
        and not isinstance(value, bool)
        and math.isfinite(number := float(value))
        and (least is None or number >= least)
        and (above is None or number > above)
        and (most is None or number <= most)
        and (below is None or number < below)
    ):
        return
    bounds = {
        "parameters.at_least": least,
        "parameters.above": above,
        "parameters.at_most": most,
        "parameters.below": below,
    }
    wanted = [
        message("parameters.whole_number" if whole else "parameters.number"),
        *(message(key, bound=bound) for key, bound in bounds.items() if bound is not None),
        *(message("parameters.or_word", word=repr(word)) for word in also),
    ]
    raise ParameterError(
        message("parameters.out_of_bounds", name=name, wanted=wanted, given=repr(value))
    )


def random_generator(random_state: Any, stream: int = 0) -> np.random.Generator:
    """`random_state` as scikit-learn takes it: a seed, a generator or None."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        random_state = int.from_bytes(random_state.bytes(8))
    check_number("random_state", random_state, least=0, whole=True, also=(None,))
    return np.random.default_rng(None if random_state is None else [random_state, stream])
