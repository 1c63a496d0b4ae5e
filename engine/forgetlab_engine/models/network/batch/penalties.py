"""Modifiers that add a penalty on the weights to the loss."""

from collections.abc import Callable

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.models.network.batch.network import Batch, BatchNetwork, Modifier

_DAMPING = 0.1
_ROWS_AT_ONCE = 512


class WeightDecay(Modifier):
    """penalty = (decay / 2) sum weight^2"""

    def modify(self, gradient: Floats, batch: Batch) -> None:
        gradient += self.network.settings.weight_decay * self.network.planes["weights"]


class _Anchored(Modifier):
    """Holds important weights near their anchors, which are their values as the last task ended."""

    def __init__(self, network: BatchNetwork) -> None:
        super().__init__(network)
        self.weights, self._spare = network.planes["weights"], network.spare_plane()
        self.importance, self.anchors = network.plane("importance"), network.plane("anchors")
        self.anchors[:] = self.weights

    def pull(self, gradient: Floats, stiffness: float) -> None:
        pull = np.subtract(self.weights, self.anchors, out=self._spare)
        pull *= self.importance
        pull *= stiffness
        gradient += pull


class ElasticWeights(_Anchored):
    """Online elastic weight consolidation (Kirkpatrick et al. 2017; Schwarz et al. 2018).

        penalty = (lambda / 2) sum importance (weight - anchor)^2
        as a task ends, importance += the diagonal Fisher information, as a mean over its items

    It has no decay, and the information is exact.
    With p the outputs, the output deltas of an answer drawn from the
    network's own distribution have the second moments of a sum of one term v for each output c:

        logistic outputs:  v = sqrt(p[c] (1 - p[c])) at c, and 0 elsewhere
        softmax:           v = sqrt(p[c]) (one at c - p)

    Each v is carried down once, and a weight's information is sent^2 * sum of delta^2.
    """

    def modify(self, gradient: Floats, batch: Batch) -> None:
        self.pull(gradient, self.network.settings.penalty_strength)

    def end_task(self, examples: Batch, poll: Callable[[], None]) -> None:
        network, layers = self.network, self.network.layers
        information = network.spare_plane()
        for start in range(0, len(examples.inputs), _ROWS_AT_ONCE):
            inputs, competing = network.split(examples.inputs[start : start + _ROWS_AT_ONCE])
            sent, net = layers.forward(inputs)
            chances = layers.outputs(net, competing)
            squares = [np.zeros((len(inputs), one.shape[1]), net.dtype) for one in layers.weights]
            for output in np.flatnonzero(chances.any(axis=0)):
                poll()
                own, at = chances[:, output, None], np.arange(net.shape[1]) == output
                term = own**0.5 * (
                    at - chances if layers.loss == "softmax" else (1 - own) ** 0.5 * at
                )
                for total, deltas in zip(squares, layers.deltas(sent, term), strict=True):
                    total += deltas**2
            for layer, rows, total in zip(
                network.by_layer(information), sent, squares, strict=True
            ):
                layer += np.vstack([(rows**2).T @ total, total.sum(axis=0)])
        self.importance += information / len(examples.inputs)
        self.anchors[:] = self.weights


class SynapticIntelligence(_Anchored):
    """Zenke, Poole & Ganguli (2017). The gradient in the path is that of the loss alone.

    penalty = c sum importance (weight - anchor)^2
    at each update, path += -gradient * change
    as a task ends, importance += path / ((weight - anchor)^2 + damping), and path = 0
    """

    def __init__(self, network: BatchNetwork) -> None:
        super().__init__(network)
        self.path = network.plane("path")
        self._gradient, self._before = network.spare_plane(), network.spare_plane()

    def modify(self, gradient: Floats, batch: Batch) -> None:
        self._gradient[:], self._before[:] = gradient, self.weights
        self.pull(gradient, 2 * self.network.settings.penalty_strength)

    def after_step(self) -> None:
        self._before -= self.weights
        self._before *= self._gradient
        self.path += self._before

    def end_task(self, examples: Batch, poll: Callable[[], None]) -> None:
        self.importance += self.path / ((self.weights - self.anchors) ** 2 + _DAMPING)
        self.path[:], self.anchors[:] = 0, self.weights


PENALTIES = {"ewc": ElasticWeights, "si": SynapticIntelligence}
