"""The support vector machine: arrays in, a `KernelMachine` or a `RegressionMachine` out.

training       an amount is one `dual` problem, and classes are one for each of their `pairs`
smo            compiled: solves a working set, which may be the whole of a small problem
decomposition  solves a large problem by rounds, with `selection`, `blocks` and `linear`
calibration    probabilities from the decisions on held-out rows
machine        the fitted machines, on their shared `support`
evaluation     decisions at new rows; compiled `decisions`, and `voting` from them
kernels        compiled: kernel values, from `products` of the `rows` that `gram` holds
trace          records the solver's first steps
"""

from tercet.svm.machine import KernelMachine, RegressionMachine
from tercet.svm.support import SupportVectorModel

__all__ = ["KernelMachine", "RegressionMachine", "SupportVectorModel"]
