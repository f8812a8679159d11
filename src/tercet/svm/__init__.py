"""The support vector machine: arrays in, a `KernelMachine` out.

`training` splits the classes into `pairs`. A small pair is one working set for `smo`; a large one
goes through `decomposition`, after a head start from `linear` if its kernel is linear. The fitted
`machine` predicts by `evaluation` and `voting`. All get kernel values from `kernels`, on data laid
out by `rows`.
"""

from tercet.svm.machine import KernelMachine, RegressionMachine
from tercet.svm.support import SupportVectorModel

__all__ = ["KernelMachine", "RegressionMachine", "SupportVectorModel"]
