"""Each column's part in each row's answer: its Shapley value.

handlers   one for each kind of predictor; those of nested predictors call the others
scales     log odds and probabilities, converted so that the parts still add up
trees/     exact values for trees and their ensembles
sampling   the estimate for networks and SVMs
gradients  a quicker one, for a large SVM
"""

import numpy as np

from tercet.arrays import Floats, Ints, Sparse
from tercet.explain.contributions.handlers import Context, explainer
from tercet.explain.contributions.scales import Contributions, Scale
from tercet.explain.what_if import row_blocks
from tercet.explain.wording import positive_output
from tercet.features.sources import dense
from tercet.model import Model
from tercet.phrases import message
from tercet.runtime.progress import task
from tercet.runtime.threads import run_all, single_threaded_blas, thread_count

__all__ = ["Contributions", "contributions", "followed_outputs"]

BATCH_ROWS = 256  # that a thread takes at a go


def followed_outputs(model: Model, matrix: Floats | Sparse) -> Ints:
    """What is explained in each row: the positive of two classes, the predicted one, or 0."""
    if model.target_type.n_outputs > 2:
        return model.predict_coded(matrix)
    return np.full(matrix.shape[0], positive_output(model.target_type), np.int32)


def contributions(model: Model, matrix: Floats | Sparse, seed: int = 0) -> Contributions:
    """Of each coded row's followed output. A row's do not depend on the other rows."""
    n_rows, n_columns = matrix.shape
    explain = explainer(model.predictor, Context(model, seed))
    followed = followed_outputs(model, matrix)
    baseline, parts = np.empty(n_rows), np.empty((n_rows, n_columns))

    def fill(rows: slice) -> Scale:
        cells = np.asarray(dense(matrix[rows]), np.float64)
        baseline[rows], parts[rows], scale = explain(cells, followed[rows])
        progress.update(min(rows.stop, n_rows))
        return scale

    with task(message("explain.progress"), n_rows) as progress, single_threaded_blas():
        scales = run_all(fill, list(row_blocks(n_rows, n_columns, BATCH_ROWS)), thread_count(None))
    return Contributions(baseline, parts, *scales[:1])
