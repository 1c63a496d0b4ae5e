"""Modifiers that bring in a second gradient, which speaks for the earlier tasks.

They follow the set-up of van de Ven & Tolias (2019). In task t, the new batch has weight 1 / t.
"""

from collections.abc import Callable

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.models.network.batch.network import Batch, BatchNetwork, Modifier
from forgetlab_engine.models.network.batch.settings import METHOD_LABELS

TEMPERATURE = 2.0
STORED_EXAMPLES = Measure(
    "stored_examples",
    "Examples stored by the method",
    "The examples that replay or A-GEM has drawn on, with their true targets.",
    "count",
)
METHODS: dict[str, type[Modifier]] = {}


def register_method(method: type[Modifier]) -> type[Modifier]:
    METHODS[method.kind], METHOD_LABELS[method.kind] = method, method.label
    return method


class _ForOldTasks(Modifier):
    def __init__(self, network: BatchNetwork) -> None:
        super().__init__(network)
        self._ended = network.state["tasks_ended"] = np.zeros(1, np.int64)
        self._old = network.spare_plane()

    def modify(self, gradient: Floats, batch: Batch) -> None:
        if self._ended[0]:
            self.combine(gradient, self.old_gradient(batch, self._old))

    def old_gradient(self, batch: Batch, out: Floats) -> Floats:
        raise NotImplementedError

    def combine(self, gradient: Floats, old: Floats) -> None:
        """gradient = new / t + (1 - 1 / t) old"""
        old *= int(self._ended[0])
        gradient += old
        gradient /= int(self._ended[0]) + 1

    def end_task(self, examples: Batch, poll: Callable[[], None]) -> None:
        self._ended += 1


@register_method
class Replay(_ForOldTasks):
    """The old gradient is that of a batch of stored examples."""

    kind = "replay"
    label = "Replay"
    stores_examples = True

    def old_gradient(self, batch: Batch, out: Floats) -> Floats:
        network, stored = self.network, self._stored()
        rows = network.random().integers(len(stored.inputs), size=network.batch_size)
        return network.gradient_of(Batch(stored.inputs[rows], stored.targets[rows]), out)

    def end_task(self, examples: Batch, poll: Callable[[], None]) -> None:
        network, classes = self.network, dict[bytes, list[int]]()
        for row in network.random().permutation(len(examples.targets)):
            classes.setdefault(examples.targets[row].tobytes(), []).append(row)
        rows = [row for one in classes.values() for row in one[: network.settings.stored_per_class]]
        network.state["stored_last"] = np.array([len(rows)])
        for name, new in zip(Batch._fields, examples, strict=True):
            held = network.state.get(f"stored_{name}", new[:0])
            network.state[f"stored_{name}"] = np.concatenate([held, new[rows]])
        super().end_task(examples, poll)

    def readings(self) -> dict[Measure, float]:
        """What was stored from the last task has not been used."""
        return {STORED_EXAMPLES: len(self._stored().inputs) - self.network.state["stored_last"][0]}

    def _stored(self) -> Batch:
        return Batch(self.network.state["stored_inputs"], self.network.state["stored_targets"])


@register_method
class AveragedGem(Replay):
    """A-GEM (Chaudhry et al. 2019). With r the gradient of a stored batch:

    gradient -= (gradient . r / r . r) r, where gradient . r < 0
    """

    kind = "agem"
    label = "A-GEM"

    def combine(self, gradient: Floats, old: Floats) -> None:
        if (agreement := gradient @ old) < 0 < (length := old @ old):
            old *= agreement / length
            gradient -= old


@register_method
class LearningWithoutForgetting(_ForOldTasks):
    """Li & Hoiem (2017). The teacher is the network as the last task ended. On the new inputs:

        old loss = T^2 cross-entropy(teacher's outputs, network's outputs), both of net inputs / T

    The teacher answers only with the outputs that it was taught. Where tasks have outputs of their
    own, the loss is a mean over the earlier tasks.
    """

    kind = "lwf"
    label = "Learning without forgetting"

    def __init__(self, network: BatchNetwork) -> None:
        super().__init__(network)
        self._teacher = network.plane("teacher")
        self._taught = network.state["taught_outputs"] = np.zeros(
            network.architecture.sizes[-1], bool
        )

    def old_gradient(self, batch: Batch, out: Floats) -> Floats:
        network, layers = self.network, self.network.layers
        inputs, _ = network.split(batch.inputs)
        sent, net = layers.forward(inputs)
        _, theirs = layers._replace(weights=network.by_layer(self._teacher)).forward(inputs)
        every = np.ones((1, len(self._taught)), bool)
        heads = [
            head
            for head in (every if network.heads is None else network.heads)
            if (head & self._taught).any()
        ]
        deltas = np.zeros_like(net)
        for head in heads:
            deltas += layers.outputs(net / TEMPERATURE, head)
            deltas -= layers.outputs(theirs / TEMPERATURE, head & self._taught)
        layers.gradient(sent, deltas * (TEMPERATURE / max(1, len(heads))), network.by_layer(out))
        return out

    def end_task(self, examples: Batch, poll: Callable[[], None]) -> None:
        self._teacher[:] = self.network.planes["weights"]
        self._taught |= (examples.targets > 0.5).any(axis=0)
        super().end_task(examples, poll)
