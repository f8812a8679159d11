"""A model in a few facts: all that there is to read of a network or an SVM."""

from functools import singledispatch
from typing import Any

from tercet.model import Model
from tercet.network import Network
from tercet.phrases import Phrases
from tercet.runtime.terminal import printable
from tercet.svm import KernelMachine
from tercet.tree import Tree

ITEMS_NAMED = 12
KERNEL_PARAMETERS = {
    "linear": (),
    "rbf": ("gamma",),
    "poly": ("gamma", "degree", "coef0"),
    "sigmoid": ("gamma", "coef0"),
}


def facts(model: Model) -> dict[str, Any]:
    return {
        "learner": model.learner,
        **({"target": model.target} if model.target else {}),
        "classes": model.classes.tolist(),
        "columns": model.schema.names.copy(),
        **_shape_facts(model.fitted, model),
    }


def worded_facts(model: Model, lang: str) -> list[tuple[str, str]]:
    say = Phrases(lang, "explain")
    found = facts(model) | {"learner": say(f"learner.{model.learner}")}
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
def _shape_facts(fitted: object, model: Model) -> dict[str, Any]:
    raise NotImplementedError


@_shape_facts.register
def _(tree: Tree, model: Model) -> dict[str, Any]:
    return {"nodes": tree.n_nodes, "leaves": tree.n_leaves, "depth": tree.depth}


@_shape_facts.register
def _(network: Network, model: Model) -> dict[str, Any]:
    curve = network.loss_curve.tolist()
    return {
        "layers": network.sizes.tolist(),
        "activation": network.activation,
        "output": network.output,
        "weights": len(network.weights) + len(network.biases),
        "epochs": len(curve),
        **({"loss": curve[-1]} if curve else {}),
    }


@_shape_facts.register
def _(machine: KernelMachine, model: Model) -> dict[str, Any]:
    return {
        "kernel": machine.kernel,
        **({"C": model.settings["C"]} if "C" in model.settings else {}),
        **{name: getattr(machine, name) for name in KERNEL_PARAMETERS[machine.kernel]},
        "support_vectors": int(machine.n_support.sum()),
        "by_class": dict(zip(model.classes.tolist(), machine.n_support.tolist(), strict=True)),
        "probabilities": machine.has_probabilities,
    }
