"""The back-propagation network: arrays in, a `Network` out.

fitted      the fitted network; `layers` holds its weights
settings    what a fit is asked to do, and what "auto" stands for
training    epochs and L-BFGS, watched by `monitor`; `trace` records the first updates instead
descent     one network being trained: its buffers, and the steps that it is to take
steps       compiled: batch gradients and weight updates, shared between threads
prediction  compiled: classes, probabilities and amounts
passes      compiled: the forward and the backward pass, with `outputs` and `products`
layout      how the compiled code keeps weights and values in memory
"""

from tercet.network.fitted import Network

__all__ = ["Network"]
