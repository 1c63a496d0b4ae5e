"""A network's answers and gradients for a batch of patterns, by matrix products.

net input = sent @ weights + biases
delta (output) = output - target, times output * (1 - output) for the squared error
delta (hidden) = (delta above @ weights') * slope of the unit
gradient = sent' @ delta, as a mean over the batch
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, Mask

# Past this, an output is as good as 0 or 1. Further out lie subnormal numbers, which are slow.
_SATURATION = 40.0


def logistic(net: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-net.clip(-_SATURATION, _SATURATION))))


def softmax(net: Floats, competing: Mask | None = None) -> Floats:
    net = net if competing is None else np.where(competing, net, -np.inf)
    powers = np.exp(np.maximum(net - net.max(axis=1, keepdims=True), -_SATURATION))
    powers = powers if competing is None else powers * competing
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


class Unit(NamedTuple):
    """`slope` is in terms of the activation."""

    activate: Callable[[Floats], Floats]
    slope: Callable[[Floats], np.ndarray]


UNITS = {
    "logistic": Unit(logistic, lambda activation: activation * (1 - activation)),
    "tanh": Unit(np.tanh, lambda activation: 1 - activation**2),
    "relu": Unit(lambda net: np.maximum(net, 0, out=net), lambda activation: activation > 0),
}


class Pass(NamedTuple):
    """What each layer was `sent`, and the `net` inputs of the outputs."""

    sent: list[Floats]
    net: Floats


class Layers(NamedTuple):
    """`weights` are [from, to] with the biases as a last row, and `entering` the inputs that feed
    each layer directly. `silent` lists each hidden layer's lesioned units.
    """

    weights: Sequence[Floats]
    entering: Sequence[Indices]
    silent: Sequence[Indices]
    unit: Unit
    loss: str

    def forward(self, inputs: Floats) -> Pass:
        sent = [inputs if len(self.entering[0]) == inputs.shape[1] else inputs[:, self.entering[0]]]
        for layer, late, silent in zip(self.weights, self.entering[1:], self.silent, strict=False):
            hidden = self.unit.activate(_net_inputs(sent[-1], layer))
            hidden[:, silent] = 0
            sent.append(np.hstack([hidden, inputs[:, late]]) if len(late) else hidden)
        return Pass(sent, _net_inputs(sent[-1], self.weights[-1]))

    def outputs(self, net: Floats, competing: Mask | None = None) -> Floats:
        """Those that are not `competing` are 0."""
        if self.loss == "softmax":
            return softmax(net, competing)
        return logistic(net) if competing is None else logistic(net) * competing

    def output_deltas(self, outputs: Floats, targets: Floats) -> Floats:
        if self.loss == "squared":
            return (outputs - targets) * outputs * (1 - outputs)
        # A softmax's targets sum to 1, except perhaps those of an item drawn by hand.
        mass = targets.sum(axis=1, keepdims=True) if self.loss == "softmax" else 1
        return mass * outputs - targets

    def deltas(self, sent: Sequence[Floats], top: Floats) -> list[Floats]:
        """Of every layer, from those of the outputs."""
        deltas = [top]
        for number in reversed(range(1, len(self.weights))):
            units = self.weights[number - 1].shape[1]
            below = deltas[0] @ self.weights[number][:units].T
            below *= self.unit.slope(sent[number][:, :units])
            below[:, self.silent[number - 1]] = 0
            deltas.insert(0, below)
        return deltas

    def gradient(self, sent: Sequence[Floats], top: Floats, out: Sequence[Floats]) -> None:
        """Fill `out`, which is shaped like the weights."""
        for rows, deltas, layer in zip(sent, self.deltas(sent, top / len(top)), out, strict=True):
            np.matmul(rows.T, deltas, out=layer[:-1])
            deltas.sum(axis=0, out=layer[-1])


def _net_inputs(sent: Floats, layer: Floats) -> Floats:
    net = sent @ layer[:-1]
    net += layer[-1]
    return net
