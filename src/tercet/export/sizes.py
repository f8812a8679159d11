"""How many numbers an export must write out, known before any of the work."""

from functools import singledispatch

from tercet.ensemble import BoostedTrees, Forest, Scorecard
from tercet.limits import MODEL, NUMBERS_AS_TEXT
from tercet.model.predictor import Blend, Predictor, Rescaled, Scaled
from tercet.network import Network
from tercet.svm import SupportVectorModel
from tercet.tree import TreeStructure


def require_room_as_text(predictor: Predictor) -> None:
    NUMBERS_AS_TEXT.check(n_numbers(predictor), MODEL)


@singledispatch
def n_numbers(predictor: object) -> int:
    raise NotImplementedError(type(predictor))


@n_numbers.register
def _in_tree(tree: TreeStructure) -> int:
    """Leaves with the same outputs share them, as most do unless they are smoothed."""
    return len(tree) * (tree.node_outputs.shape[1] if tree.smoothing else 1)


@n_numbers.register
def _in_ensemble(ensemble: BoostedTrees | Forest) -> int:
    """A split is five numbers, and half of the nodes are splits."""
    return 5 * len(ensemble.trees.feature) // 2 + len(ensemble.trees.values)


@n_numbers.register
def _in_scorecard(card: Scorecard) -> int:
    return sum(table.points.size for table in card.tables)


@n_numbers.register
def _in_network(network: Network) -> int:
    return network.weights.size


@n_numbers.register
def _in_machine(machine: SupportVectorModel) -> int:
    n_vectors = len(machine.intercept if machine.kernel == "linear" else machine.slots)
    return n_vectors * (machine.width + len(machine.dual_coef))


@n_numbers.register
def _in_wrapper(wrapper: Scaled | Rescaled) -> int:
    return n_numbers(wrapper.inner)


@n_numbers.register
def _in_blend(blend: Blend) -> int:
    return sum(map(n_numbers, blend.members))
