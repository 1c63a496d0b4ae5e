"""A network that learns after every pattern, by the rule in `backprop_kernel.py`."""

import numpy as np

from forgetlab_engine.arrays import NO_ITEMS, Floats, Indices, State
from forgetlab_engine.errors import DivergenceError
from forgetlab_engine.models.model import Model, ModelSettings, check_order, checked_rows
from forgetlab_engine.models.network import backprop_kernel as kernel
from forgetlab_engine.models.network import health, sharpening_kernel
from forgetlab_engine.models.network.architecture import Architecture
from forgetlab_engine.models.network.fast import layers_kernel as layers
from forgetlab_engine.models.network.fast.backward_kernel import MOMENTUM, RATE, SQUARED_ERROR
from forgetlab_engine.models.network.fast.silent_kernel import ACTIVE, DRIFT, empty_backlog
from forgetlab_engine.models.network.gradient import UNITS
from forgetlab_engine.models.network.settings import NetworkSettings

# Healthy networks stay far below this; past it, logistic and tanh units are stuck for good, and
# ReLU units are on their way to overflow.
_LARGEST_HEALTHY_WEIGHT = 1000.0
_WEIGHT_UPDATES_PER_CALL = 40_000_000
_HIDDEN_KINDS = {"logistic": layers.LOGISTIC, "tanh": layers.TANH, "relu": layers.RELU}
_NO_HIDDEN_LAYER = "With no hidden layer, an item's code is its input, cut off at 0 and 1."
_ACTIVATION_NOTES = {
    "tanh": "A tanh unit's activation a is shown as (1 + a) / 2.",
    "relu": "A ReLU unit's activation a is shown as a / (1 + a).",
}


class Network(Model):
    """`planes` are as the kernel lays them out, and `state` has the same numbers by layer.

    If it `skips_silent` inputs, the first layer's lag behind by a backlog: see `silent_kernel`.
    """

    _also_lower = ""

    def __init__(
        self, settings: NetworkSettings, architecture: Architecture, *, skips_silent: bool = False
    ) -> None:
        settings, self.architecture = settings.in_effect(), architecture
        order = np.concatenate(architecture.entering())
        # The kernel takes the late inputs last.
        self._input_order = order if (np.diff(order) < 0).any() else None
        self.dtype = np.float32 if settings.precision == "single" else np.float64
        output = layers.SOFTMAX if settings.loss == "softmax" else layers.LOGISTIC
        hidden = _HIDDEN_KINDS[settings.activation]
        self._layers, weight_count, unit_count = layers.lay_out(architecture, hidden, output)
        self._layout = np.array(self._layers, np.int64)
        self._planes, self._units = layers.allocate(weight_count, unit_count, self.dtype)
        self.planes: State = {}
        self.state = {}
        self._keep("weights", self._planes[layers.WEIGHTS])
        self._keep("changes", self._planes[layers.CHANGES])
        self._backlog = None
        if skips_silent:
            self._backlog = empty_backlog(self._layers[0].senders, self.dtype)
            self.state["backlog"] = self._backlog[:ACTIVE, : self._layers[0].senders]
        self._network = self._layout, self._planes, self._units, self._backlog
        if settings.context_bias:
            self.state["has_previous"] = self._units[layers.HAS_PREVIOUS, :1]
            for number, layer in enumerate(self._layers, 1):
                previous = self._units[layers.PREVIOUS, layer.first_unit :]
                self.state[f"previous_{number}"] = previous[: layer.units]
        self.updates_per_call = max(1, _WEIGHT_UPDATES_PER_CALL // weight_count)
        self.activation_note = _ACTIVATION_NOTES.get(settings.activation, "")
        if not settings.widths:
            self.code_units, self.activation_note = "input", _NO_HIDDEN_LAYER
        self.adopt(settings)

    def adopt(self, settings: ModelSettings) -> None:
        assert isinstance(settings, NetworkSettings)
        self.settings = settings = settings.in_effect()
        rule = {
            RATE: settings.learning_rate,
            MOMENTUM: settings.momentum,
            SQUARED_ERROR: settings.loss == "squared",
            **sharpening_kernel.entries(settings),
        }
        self._rule: Floats = np.array([rule[entry] for entry in sorted(rule)], self.dtype)
        self.lesioned, before = tuple(sorted(set(settings.lesioned_units))), 0
        for layer, entry in zip(self._layers[:-1], self._layout, strict=False):
            cut = [n - before - 1 for n in self.lesioned if before < n <= before + layer.units]
            marks = self._units[layers.LESIONED, layer.first_unit :][: layer.units]
            marks[:], marks[cut], entry[:] = 0, 1, layer._replace(lesions=len(cut))
            before += layer.units

    def learn(self, inputs: Floats, target: Floats) -> None:
        self.train(inputs[None], target[None], np.zeros((1, 1), np.int64), 0, 0.0)

    def train(
        self, inputs: Floats, targets: Floats, orders: Indices, tested: int, tolerance: float
    ) -> tuple[int, bool]:
        rows = self._rows(inputs)
        desired = checked_rows(targets, self._layers[-1].units, self.dtype)
        check_order(orders, rows, desired, tested)
        return kernel.train(*self._network, self._rule, rows, desired, orders, tested, tolerance)

    def respond(self, inputs: Floats) -> Floats:
        return self._activate(inputs, len(self._layers) - 1)

    def codes(self, inputs: Floats) -> Floats:
        if not self.settings.widths:
            return self._rows(inputs).clip(0, 1)
        return self._shown(inputs, self.settings.code_layer - 1)

    def activations(self, inputs: Floats) -> list[Floats]:
        return [self._shown(inputs, layer) for layer in range(len(self._layers))]

    def sharpened_units(self, inputs: Floats) -> list[Indices]:
        if not self.settings.widths:
            return []
        most_active = np.argsort(-self.codes(inputs)[0], kind="stable")
        units = [NO_ITEMS] * (len(self._layers) - 1)
        units[self.settings.code_layer - 1] = most_active[: self.settings.sharpened_nodes]
        return units

    def reliance(self, inputs: Floats, target: Floats) -> list[Floats]:
        """Weight times gradient, which is what cutting the weight would cost, to first order.

        lead = mean net input of the outputs that should be on - that of those that should be off
        reliance = weight * d lead / d weight = weight * sender's activation * receiver's delta
        """
        weights, entering = self.weights(), self.entering()
        hidden = [self._activate(inputs[None], layer)[0] for layer in range(len(weights) - 1)]
        on, shares = target > 0.5, list[Floats]()
        deltas = on / max(on.sum(), 1) - ~on / max((~on).sum(), 1)
        for number in reversed(range(len(weights))):
            below = hidden[number - 1] if number else inputs[:0]
            sent = np.r_[below, inputs[entering[number]], 1]
            shares.append(weights[number] * np.outer(sent, deltas))
            slopes = UNITS[self.settings.activation].slope(below)
            if number:
                first = self._layers[number - 1].first_unit
                slopes = slopes * (1 - self._units[layers.LESIONED, first : first + len(below)])
            deltas = weights[number][: len(below)] @ deltas * slopes
        return shares[::-1]

    def desired_outputs(self, targets: Floats) -> Floats:
        margin = self.settings.target_margin
        return margin + (1 - 2 * margin) * targets if margin else targets

    def begin_task(self) -> None:
        self.state["weights_1"][:] = self.weights()[0]
        self.planes["changes"][:] = 0

    def weights(self) -> list[Floats]:
        """They can be written to, until training begins."""
        weights = self.by_layer(self.planes["weights"])
        if self._backlog is not None and (drift := self.state["backlog"][DRIFT]).any():
            weights[0] = weights[0].copy()
            weights[0][:-1] += drift[:, None] * self.state["changes_1"][:-1]
        return weights

    def restore(self, snapshot: State) -> None:
        # A run that was saved without a backlog has every row up to date.
        if self._backlog is not None and "backlog" not in snapshot:
            empty = empty_backlog(inputs := self._layers[0].senders, self.dtype)
            snapshot = snapshot | {"backlog": empty[:ACTIVE, :inputs]}
        super().restore(snapshot)

    def entering(self) -> list[Indices]:
        return self.architecture.entering()

    def stored(self) -> State:
        arrays, late = super().stored(), np.array(self.architecture.late)
        if len(late):
            name = f"weights_{self.architecture.join_layer}"
            arrays[name], arrays[f"late_{name}"] = np.split(arrays[name], [-len(late)])
            arrays["late_inputs"] = late + 1
        return arrays

    def by_layer(self, plane: Floats) -> list[Floats]:
        """Writable views of a plane's layers, without their padding."""
        return [
            plane[first : first + (senders + 1) * stride].reshape(-1, stride)[:, :units]
            for senders, units, stride, first, *_ in self._layers
        ]

    def check_health(self) -> None:
        if not np.abs(self.planes["weights"]).max() <= _LARGEST_HEALTHY_WEIGHT:
            raise DivergenceError(
                f"The network diverged: a weight grew past {_LARGEST_HEALTHY_WEIGHT:,.0f}. Lower "
                f"the learning rate (now {self.settings.learning_rate:g})"
                f"{self._also_lower} or the momentum (now "
                f"{self.settings.momentum:g})."
            )

    def check_alive(self, inputs: Floats, targets: Floats, every: Floats) -> None:
        health.check_alive(self, self.settings, inputs, targets, every)

    def _keep(self, name: str, plane: Floats) -> None:
        self.planes[name] = plane
        self.state |= {f"{name}_{n}": layer for n, layer in enumerate(self.by_layer(plane), 1)}

    def _shown(self, inputs: Floats, layer: int) -> Floats:
        """A layer's activations, brought to between 0 and 1."""
        activations = self._activate(inputs, layer)
        if layer == len(self._layers) - 1:
            return activations
        if self.settings.activation == "tanh":
            return (1 + activations) / 2
        return 1 - 1 / (1 + activations) if self.settings.activation == "relu" else activations

    def _activate(self, inputs: Floats, layer: int) -> Floats:
        rows = self._rows(inputs)
        out: Floats = np.empty((len(rows), self._layers[layer].units), self.dtype)
        layers.activate(*self._network, rows, layer, out)
        return out

    def _rows(self, inputs: Floats) -> Floats:
        rows = checked_rows(inputs, self.architecture.sizes[0], self.dtype)
        return rows if self._input_order is None else rows.take(self._input_order, axis=1)
