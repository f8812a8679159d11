"""The back-propagation network: arrays in, a `Network` out.

layers      the fitted network, as plain data
settings    what a fit is asked to do, and what "auto" stands for
training    epochs, stopping and L-BFGS; `trace` records the first updates instead
descent     one network being trained: its buffers, and the steps that it is to take
steps       compiled: batch gradients and weight updates, shared between threads
prediction  compiled: classes and probabilities
passes      compiled: the forward and the backward pass, with `outputs` and `products`
layout      how the compiled code keeps weights and values in memory
"""

from tercet.network.layers import Network

__all__ = ["Network"]
