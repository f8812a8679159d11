"""What a model gives away of its training rows to whoever gets its file or an export."""

import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tercet.errors import TercetWarning
from tercet.model.predictor import Blend, Predictor, Rescaled, Scaled
from tercet.phrases import message

if TYPE_CHECKING:
    from tercet.svm import SupportVectorModel


def warn_of_training_rows(predictor: Predictor, *, exported: bool = False) -> None:
    """Say so if there is an SVM. A linear one is exported as weights alone, but saved whole."""
    machines = [x for x in _machines_in(predictor) if not (exported and x.kernel == "linear")]
    if count := max((int(machine.group_sizes.sum()) for machine in machines), default=0):
        key = "export.rows_in_export" if exported else "export.rows_in_file"
        warnings.warn(message(key, count=count), TercetWarning, stacklevel=3)


def _machines_in(predictor: Predictor) -> Iterator[SupportVectorModel]:
    match predictor:
        case Blend(members):
            for member in members:
                yield from _machines_in(member)
        case Rescaled(inner):
            yield from _machines_in(inner)
        case Scaled(_, scaled):
            from tercet.svm import SupportVectorModel  # saving a tree need not load it

            if isinstance(scaled, SupportVectorModel):
                yield scaled
