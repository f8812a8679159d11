"""A model in a few facts, and the tables that say more: points, weights, gains or members."""

from functools import singledispatch
from typing import Any

import numpy as np

from tercet.ensemble import BoostedTrees, FlatTrees, Forest, Scorecard
from tercet.explain.points import ScoreSheet
from tercet.explain.sections import PlainTable, Section
from tercet.explain.weights import weight_sections
from tercet.explain.wording import Wording, decimals_for, figure, percent
from tercet.model import Model
from tercet.model.predictor import Blend, Rescaled, Scaled
from tercet.network import Network
from tercet.phrases import Phrases
from tercet.runtime.terminal import printable
from tercet.svm import KernelMachine, RegressionMachine
from tercet.tree import TreeStructure

ITEMS_NAMED = 12
KERNEL_PARAMETERS = {
    "linear": (),
    "rbf": ("gamma",),
    "poly": ("gamma", "degree", "coef0"),
    "sigmoid": ("gamma", "coef0"),
}

type Facts = dict[str, Any]


def facts(model: Model) -> Facts:
    return {
        "learner": model.learner,
        **({"target": model.target} if model.target else {}),
        **({"classes": model.classes.tolist()} if model.target_type.n_outputs > 1 else {}),
        "columns": model.schema.names.copy(),
        **shape_facts(model.predictor, model),
    }


def worded_facts(model: Model, lang: str) -> list[tuple[str, str]]:
    words = Wording.of(model, lang)
    found = facts(model) | {"learner": words.say(f"learner.{model.learner}")}
    found.pop("members", None)  # `details` gives each its full name
    if decision := words.decision():
        found["decision"] = decision
    return _worded_facts(found, words.say)


def facts_table(model: Model, lang: str) -> PlainTable:
    first, *others = worded_facts(model, lang)
    return PlainTable(first, others, "<")


def _worded_facts(found: Facts, say: Phrases) -> list[tuple[str, str]]:
    return [(say(f"fact.{key}"), _worded(value, say)) for key, value in found.items()]


def _worded(value: Any, say: Phrases) -> str:
    if isinstance(value, dict):
        value = [f"{name}: {_worded(inner, say)}" for name, inner in value.items()]
    if isinstance(value, list):
        listed = ", ".join(map(printable, value[:ITEMS_NAMED]))
        more = len(value) - ITEMS_NAMED
        return say("fact.and_more", listed=listed, count=more) if more > 0 else listed
    if isinstance(value, bool):
        return say("fact.yes" if value else "fact.no")
    if isinstance(value, int | float):
        return format(value, "," if isinstance(value, int) else ".4g")
    return printable(value)


@singledispatch
def shape_facts(predictor: object, model: Model) -> Facts:
    raise NotImplementedError


@shape_facts.register
def _(tree: TreeStructure, model: Model) -> Facts:
    return {"nodes": tree.n_nodes, "leaves": tree.n_leaves, "depth": tree.depth}


@shape_facts.register
def _(boosted: BoostedTrees, model: Model) -> Facts:
    return {"rounds": boosted.n_rounds, **_tree_counts(boosted.trees)}


@shape_facts.register
def _(forest: Forest, model: Model) -> Facts:
    return _tree_counts(forest.trees)


def _tree_counts(trees: FlatTrees) -> Facts:
    return {"trees": len(trees), "leaves": int(np.count_nonzero(trees.feature < 0))}


@shape_facts.register
def _(card: Scorecard, model: Model) -> Facts:
    return {"tables": len(card.tables), "lines": sum(len(table.points) for table in card.tables)}


@shape_facts.register
def _(wrapper: Scaled | Rescaled, model: Model) -> Facts:
    return shape_facts(wrapper.inner, model)


@shape_facts.register
def _(network: Network, model: Model) -> Facts:
    curve = network.loss_curve.tolist()
    return {
        "layers": network.sizes.tolist(),
        "activation": network.activation,
        "output": network.output,
        "weights": len(network.weights) + len(network.biases),
        "epochs": len(curve),
        **({"loss": curve[-1]} if curve else {}),
    }


@shape_facts.register
def _(machine: KernelMachine, model: Model) -> Facts:
    return _kernel_facts(machine, model) | {
        "by_class": dict(zip(model.classes.tolist(), machine.n_support.tolist(), strict=True)),
        "probabilities": machine.has_probabilities,
    }


@shape_facts.register(RegressionMachine)
def _kernel_facts(machine: KernelMachine | RegressionMachine, model: Model) -> Facts:
    parameters = {"gamma": machine.gamma, "degree": machine.degree, "coef0": machine.coef0}
    return {
        "kernel": machine.kernel,
        **{name: model.settings[name] for name in ("C", "epsilon") if name in model.settings},
        **{name: parameters[name] for name in KERNEL_PARAMETERS[machine.kernel]},
        "support_vectors": len(machine.slots),
    }


@shape_facts.register
def _(blend: Blend, model: Model) -> Facts:
    return {"members": list(blend.names)}


def gain_shares(ensemble: BoostedTrees | Forest, words: Wording) -> list[tuple[str, float]]:
    """The leading columns, and how much of the fall in the training loss is due to each."""
    shares = ensemble.gains.clip(0) / (ensemble.gains.clip(0).sum() or 1)
    order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
    found = [(words.name(column), shares.item(column)) for column in order[:ITEMS_NAMED].tolist()]
    if len(rest := order[ITEMS_NAMED:]):
        found.append((words.say("gains.others", count=len(rest)), float(shares[rest].sum())))
    return found


def member_shares(blend: Blend, words: Wording) -> list[tuple[str, float]]:
    kinds = zip(blend.names, blend.members, strict=True)
    names = [words.say(f"learner.{'linear' if _is_linear(one) else name}") for name, one in kinds]
    return list(zip(names, blend.weights.tolist(), strict=True))


def _is_linear(predictor: object) -> bool:
    """Whether it is a network with no hidden layer."""
    while isinstance(predictor, Scaled | Rescaled):
        predictor = predictor.inner
    return isinstance(predictor, Network) and len(predictor.sizes) == 2


@singledispatch
def details(predictor: object, model: Model, words: Wording) -> list[Section]:
    """What there is to read after the facts."""
    return []


@details.register
def _(ensemble: BoostedTrees | Forest, model: Model, words: Wording) -> list[Section]:
    rows = [[name, percent(share)] for name, share in gain_shares(ensemble, words)]
    return [PlainTable([words.say("gains.column"), words.say("gains.share")], rows)] if rows else []


@details.register
def _(card: Scorecard, model: Model, words: Wording) -> list[Section]:
    return ScoreSheet(card, words).sections()


@details.register
def _(scaled: Scaled, model: Model, words: Wording) -> list[Section]:
    inner = scaled.inner
    return weight_sections(inner, scaled.scaling, words) if isinstance(inner, Network) else []


@details.register
def _(rescaled: Rescaled, model: Model, words: Wording) -> list[Section]:
    inner = details(rescaled.inner, model, words)
    return inner and [*inner, rescaling_note(rescaled, words)]


def rescaling_note(rescaled: Rescaled, words: Wording) -> str:
    decimals = decimals_for(rescaled.spread / 10)
    center, spread = (figure(x, decimals) for x in (rescaled.center, rescaled.spread))
    return words.say("network.rescaled", target=words.target, center=center, spread=spread)


@details.register
def _(blend: Blend, model: Model, words: Wording) -> list[Section]:
    tables = [
        PlainTable(
            [name, words.say("blend.weight", share=percent(share))],
            _worded_facts(shape_facts(member, model), words.say),
            "<",
        )
        for (name, share), member in zip(member_shares(blend, words), blend.members, strict=True)
    ]
    return [words.say("blend.mean"), *tables]
