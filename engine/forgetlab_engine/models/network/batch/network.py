"""The same network, learning in mini-batches."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from forgetlab_engine.arrays import Floats, Indices, Mask
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.models.model import ModelSettings, check_order, checked_rows
from forgetlab_engine.models.network.architecture import Architecture
from forgetlab_engine.models.network.batch import optimiser_kernel
from forgetlab_engine.models.network.batch.settings import BatchSettings
from forgetlab_engine.models.network.gradient import UNITS, Layers
from forgetlab_engine.models.network.network import Network
from forgetlab_engine.models.network.sharpening_kernel import steer_codes

# About 10 ms of work: either this many weights times patterns, or this many batches.
_PRODUCTS_PER_CALL, _BATCHES_PER_CALL = 200_000_000, 100
_ROWS_AT_ONCE = 1024


class Batch(NamedTuple):
    """Where tasks have outputs of their own, a last column of `inputs` holds each row's task."""

    inputs: Floats
    targets: Floats


class Modifier:
    """A step between the gradient and the optimiser.

    All that it remembers must be in `network.state`, or in a `network.plane`, to be rewound.
    """

    kind: ClassVar[str]
    label: ClassVar[str]
    stores_examples: ClassVar[bool] = False

    def __init__(self, network: "BatchNetwork") -> None:
        self.network = network

    def modify(self, gradient: Floats, batch: Batch) -> None:
        """Change the gradient in place. It is laid out like `network.planes["weights"]`."""

    def after_step(self) -> None:
        """Called once the optimiser has moved the weights."""

    def end_task(self, examples: Batch, poll: Callable[[], None]) -> None:
        """Long work calls `poll` often. That may raise, and the state must then be unchanged."""

    def readings(self) -> dict[Measure, float]:
        return {}


class BatchNetwork(Network):
    """`heads` is [task, output], and says which outputs compete in each task, if not all do."""

    settings: BatchSettings

    def __init__(
        self,
        settings: BatchSettings,
        architecture: Architecture,
        heads: Mask | None = None,
        key: int = 0,
    ) -> None:
        super().__init__(settings, architecture)
        self.heads, self._key, self.batch_size = heads, key, settings.batch_size
        batches = _PRODUCTS_PER_CALL // (self.batch_size * len(self.planes["weights"]))
        self.updates_per_call = self.batch_size * max(1, min(batches, _BATCHES_PER_CALL))
        self._modifiers: list[Modifier] = []
        self._gradient = self.spare_plane()
        if settings.optimiser == "adam":
            self._moments = self.plane("means"), self.plane("squares")
        if settings.optimiser == "adam" or settings.method != "none":
            self.state["steps"] = np.zeros(1, np.int64)

    def use(self, modifiers: Sequence[type[Modifier]]) -> None:
        """Called once the initial weights are set, as some modifiers start from them."""
        self._modifiers = [modifier(self) for modifier in modifiers]

    def adopt(self, settings: ModelSettings) -> None:
        super().adopt(settings)
        before = np.cumsum([0, *self.settings.widths])
        cut = np.array(self.lesioned, np.int64) - 1
        silent = [cut[(low <= cut) & (cut < high)] - low for low, high in pairwise(before)]
        unit = UNITS[self.settings.activation]
        self.layers = Layers(self.weights(), self.entering(), silent, unit, self.settings.loss)
        if self.settings.penalty != "none":
            self._also_lower = f", the penalty strength (now {self.settings.penalty_strength:g})"

    def plane(self, name: str) -> Floats:
        """A new number for each weight, at first 0, which is saved and rewound with them."""
        self._keep(name, self.spare_plane())
        return self.planes[name]

    def spare_plane(self) -> Floats:
        return np.zeros_like(self.planes["weights"])

    def random(self) -> np.random.Generator:
        """The same numbers whenever this step of the run is taken."""
        return np.random.default_rng([self._key, int(self.state["steps"][0])])

    def split(self, inputs: Floats) -> tuple[Floats, Mask | None]:
        """The inputs proper, and for each row the outputs that compete, if not all do."""
        width = self.architecture.sizes[0]
        if self.heads is None or inputs.shape[1] == width:
            return checked_rows(inputs, width, self.dtype), None
        return checked_rows(inputs, width + 1, self.dtype)[:, :-1], self.heads[
            inputs[:, -1].astype(int)
        ]

    def gradient_of(self, batch: Batch, out: Floats) -> Floats:
        """Of the mean loss, in `out`."""
        inputs, competing = self.split(batch.inputs)
        sent, net = self.layers.forward(inputs)
        deltas = self.layers.output_deltas(self.layers.outputs(net, competing), batch.targets)
        self.layers.gradient(
            sent, deltas if competing is None else deltas * competing, self.by_layer(out)
        )
        return out

    def train(
        self, inputs: Floats, targets: Floats, orders: Indices, tested: int, tolerance: float
    ) -> tuple[int, bool]:
        check_order(
            orders, inputs, checked_rows(targets, self.architecture.sizes[-1], self.dtype), tested
        )
        with _one_core():
            for epoch, order in enumerate(orders, 1):
                for start in range(0, len(order), self.batch_size):
                    rows = order[start : start + self.batch_size]
                    self._step(Batch(inputs.take(rows, axis=0), targets.take(rows, axis=0)))
                if tested and self.knows(inputs[:tested], targets[:tested], tolerance):
                    return epoch, True
        return len(orders), False

    def _step(self, batch: Batch) -> None:
        settings, weights = self.settings, self.planes["weights"]
        if "steps" in self.state:
            self.state["steps"] += 1
        if settings.sharpened_nodes:
            self._steer(batch, biasing=False)
        gradient = self.gradient_of(batch, self._gradient)
        for modifier in self._modifiers:
            modifier.modify(gradient, batch)
        if settings.optimiser == "adam":
            step = int(self.state["steps"][0])
            optimiser_kernel.adam(weights, gradient, *self._moments, settings.learning_rate, step)
        else:
            changes = self.planes["changes"]
            optimiser_kernel.descend(
                weights, gradient, changes, settings.learning_rate, settings.momentum
            )
        for modifier in self._modifiers:
            modifier.after_step()
        if settings.context_bias:
            self._steer(batch, biasing=True)

    def _steer(self, batch: Batch, *, biasing: bool) -> None:
        rows = self._rows(batch.inputs)
        steer_codes(*self._network, self._rule, rows, batch.targets, np.bool_(biasing))

    def end_task(self, inputs: Floats, targets: Floats, poll: Callable[[], None]) -> None:
        with _one_core():
            # Last first, as only a penalty's work can be stopped.
            for modifier in reversed(self._modifiers):
                modifier.end_task(Batch(inputs, targets), poll)

    def readings(self) -> dict[Measure, float]:
        return {key: value for one in self._modifiers for key, value in one.readings().items()}

    def _activate(self, inputs: Floats, layer: int) -> Floats:
        units = self.architecture.sizes[layer + 1]
        out: Floats = np.empty((len(inputs), units), self.dtype)
        with _one_core():
            for start in range(0, len(inputs), _ROWS_AT_ONCE):
                rows, competing = self.split(inputs[start : start + _ROWS_AT_ONCE])
                sent, net = self.layers.forward(rows)
                is_hidden = layer + 1 < len(sent)
                found = (
                    sent[layer + 1][:, :units] if is_hidden else self.layers.outputs(net, competing)
                )
                out[start : start + _ROWS_AT_ONCE] = found
        return out

    def _rows(self, inputs: Floats) -> Floats:
        return super()._rows(self.split(inputs)[0])


_LIMIT_LOCK = threading.Lock()
_limits: list[Any] = []
_controller = cache(ThreadpoolController)


@contextmanager
def _one_core() -> Iterator[None]:
    """A product that is split among cores can round differently. Overflow is reported later.

    The limit holds for the whole process, so the last thread to leave lifts it.
    """
    with _LIMIT_LOCK:
        _limits.append(_limits[0] if _limits else _controller().limit(limits=1, user_api="blas"))
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            yield
    finally:
        with _LIMIT_LOCK:
            limit = _limits.pop()
            if not _limits:
                limit.restore_original_limits()
