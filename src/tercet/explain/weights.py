"""A small network's weights, with the names of the units that they join."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tercet.arrays import Array
from tercet.explain.sections import PlainTable, Section
from tercet.explain.wording import Wording, decimals_for, figure
from tercet.features import Scaling
from tercet.features.scaling import BLANK
from tercet.network import Network

MOST_UNITS, MOST_LAYERS = 24, 5  # of a network whose weights are shown; inputs count as a layer


class WeightMatrix(NamedTuple):
    sources: list[str]  # the inputs or the units before, and then the bias
    units: list[str]
    values: Array  # (sources, units)

    @property
    def table(self) -> PlainTable:
        decimals = decimals_for(max(np.abs(self.values).max(), 1))
        rows = [
            [source, *(figure(value, decimals) for value in values)]
            for source, values in zip(self.sources, self.values.tolist(), strict=True)
        ]
        return PlainTable(["", *self.units], rows)


def is_small(network: Network) -> bool:
    return len(network.sizes) <= MOST_LAYERS and int(network.sizes.max()) <= MOST_UNITS


def weight_matrices(network: Network, scaling: Scaling, words: Wording) -> list[WeightMatrix]:
    """One for each layer of units. Hidden units are h1, h2 and so on, through all the layers."""
    indicators = zip(
        scaling.indicator_column.tolist(), scaling.indicator_code.tolist(), strict=True
    )
    inputs = [words.name(column) for column in scaling.numeric.tolist()]
    inputs += [words.cell(column, np.nan if code == BLANK else code) for column, code in indicators]
    bounds = np.cumulative_sum(network.sizes[1:-1], include_initial=True)
    hidden = [[f"h{unit + 1}" for unit in range(*pair)] for pair in pairwise(bounds)]
    names = pairwise([inputs, *hidden, words.labels or [words.target]])
    return [
        WeightMatrix([*sources, words.say("network.bias")], units, np.vstack(layer))
        for (sources, units), layer in zip(names, network.layers, strict=True)
    ]


def weights_note(scaling: Scaling, words: Wording) -> str:
    is_scaled = scaling.center.any() or (scaling.factor != 1).any()
    return words.say("network.scaled_weights" if is_scaled else "network.weights")


def weight_sections(network: Network, scaling: Scaling, words: Wording) -> list[Section]:
    if not is_small(network):
        return []
    matrices = weight_matrices(network, scaling, words)
    return [weights_note(scaling, words), *(matrix.table for matrix in matrices)]
