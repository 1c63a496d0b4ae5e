"""A backpropagation network. Its learning rule is stated in `backprop_kernel.py`."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from forgetlab_engine.arrays import NO_ITEMS, Floats, Indices, State
from forgetlab_engine.errors import DivergenceError
from forgetlab_engine.models.model import Model, ModelSettings, check_order, checked_rows
from forgetlab_engine.models.network import backprop_kernel as kernel
from forgetlab_engine.models.network import fisher_kernel, health, penalties, sharpening_kernel
from forgetlab_engine.models.network.architecture import Architecture
from forgetlab_engine.models.network.fast import layers_kernel as layers
from forgetlab_engine.models.network.fast.backward_kernel import MOMENTUM, RATE, SQUARED_ERROR
from forgetlab_engine.models.network.settings import NetworkSettings
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.randomness import Purpose, Streams

# Healthy networks stay far below this; past it, logistic and tanh units are stuck for good, and
# ReLU units are on their way to overflow.
_LARGEST_HEALTHY_WEIGHT = 1000.0
_WEIGHT_UPDATES_PER_CALL = 40_000_000
_HIDDEN_KINDS = {"logistic": layers.LOGISTIC, "tanh": layers.TANH, "relu": layers.RELU}
_SLOPES: dict[str, Callable[[Floats], Floats]] = {
    "logistic": lambda activation: activation * (1 - activation),
    "tanh": lambda activation: 1 - activation**2,
    "relu": np.sign,
}
_NO_HIDDEN_LAYER = "With no hidden layer, an item's code is its input, cut off at 0 and 1."
_ACTIVATION_NOTES = {
    "tanh": "A tanh unit's activation a is shown as (1 + a) / 2.",
    "relu": "A ReLU unit's activation a is shown as a / (1 + a).",
}


class Backprop(NetworkSettings):
    """A feedforward network that learns after every pattern, with momentum."""

    kind = "backprop"
    label = "Backpropagation network"

    def bytes_needed(self, shape: Shape) -> int:
        sizes = shape.inputs, *self.widths, shape.outputs
        _, weights, _ = layers.lay_out(Architecture(sizes))
        if self.in_effect().late_inputs:
            # Their number is not known without the patterns, so this is the most it could add.
            weights += shape.inputs * max(0, sizes[self.join_layer] - sizes[1])
        per_weight = len(penalties.PLANES[self.penalty])
        # The planes, the two snapshots that a probe holds, and EWC's sums in double precision.
        planes = 1 + 3 * per_weight + (2 if self.penalty == "ewc" else 0)
        return planes * weights * (4 if self.precision == "single" else 8)

    def build(self, patterns: PatternSet, streams: Streams) -> "Network":
        network = Network(self, self.architecture(patterns))
        random = streams.generator(Purpose.WEIGHTS)
        for number, layer in enumerate(network.weights()):
            if network.settings.activation == "logistic":
                layer[:] = random.uniform(-self.weight_range, self.weight_range, layer.shape)
            else:
                # He's scale into ReLU units and Glorot's into the rest, with biases of 0.
                senders, units = layer[:-1].shape
                into_relu = self.activation == "relu" and number < len(self.widths)
                reach = (6 / (senders if into_relu else senders + units)) ** 0.5
                layer[:-1] = random.uniform(-reach, reach, (senders, units))
        penalties.drop_anchors(network.planes)
        return network


class Network(Model):
    """`planes` are as the kernel lays them out, and `state` has the same numbers by layer."""

    def __init__(self, settings: Backprop, architecture: Architecture) -> None:
        settings, self.architecture = settings.in_effect(), architecture
        order = np.concatenate(architecture.entering())
        # The kernel takes the late inputs last.
        self._input_order = order if (np.diff(order) < 0).any() else slice(None)
        self.dtype = np.float32 if settings.precision == "single" else np.float64
        output = layers.SOFTMAX if settings.loss == "softmax" else layers.LOGISTIC
        hidden, planes = _HIDDEN_KINDS[settings.activation], penalties.PLANES[settings.penalty]
        self._layers, weight_count, unit_count = layers.lay_out(architecture, hidden, output)
        self._layout = np.array(self._layers, np.int64)
        self._planes, self._units = layers.allocate(
            max(planes.values()), weight_count, unit_count, self.dtype
        )
        self.planes = {name: self._planes[plane] for name, plane in planes.items()}
        self.state = {
            f"{name}_{number}": layer
            for name, plane in self.planes.items()
            for number, layer in enumerate(self.by_layer(plane), 1)
        }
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
        assert isinstance(settings, Backprop)
        self.settings = settings = settings.in_effect()
        rule = {
            RATE: settings.learning_rate,
            MOMENTUM: settings.momentum,
            SQUARED_ERROR: settings.loss == "squared",
            **sharpening_kernel.entries(settings),
        }
        self._rule: Floats = np.array([rule[entry] for entry in sorted(rule)], self.dtype)
        self._penalty = penalties.penalty_of(settings)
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
        network = self._layout, self._planes, self._units
        return kernel.train(
            *network, self._rule, self._penalty, rows, desired, orders, tested, tolerance
        )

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
            slopes = _SLOPES[self.settings.activation](below)
            if number:
                first = self._layers[number - 1].first_unit
                slopes = slopes * (1 - self._units[layers.LESIONED, first : first + len(below)])
            deltas = weights[number][: len(below)] @ deltas * slopes
        return shares[::-1]

    def desired_outputs(self, targets: Floats) -> Floats:
        margin = self.settings.target_margin
        return margin + (1 - 2 * margin) * targets if margin else targets

    def begin_task(self) -> None:
        self.planes["changes"][:] = 0

    def end_task(self, inputs: Floats, poll: Callable[[], None]) -> None:
        information = partial(self._fisher_information, self._rows(inputs), poll)
        penalties.end_task(self.settings.penalty, self.planes, information)

    def weights(self) -> list[Floats]:
        return self.by_layer(self.planes["weights"])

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
            strength = f", the penalty strength (now {self.settings.penalty_strength:g})"
            raise DivergenceError(
                f"The network diverged: a weight grew past {_LARGEST_HEALTHY_WEIGHT:,.0f}. Lower "
                f"the learning rate (now {self.settings.learning_rate:g})"
                f"{strength if self._penalty else ''} or the momentum (now "
                f"{self.settings.momentum:g})."
            )

    def check_alive(self, inputs: Floats, targets: Floats, every: Floats) -> None:
        health.check_alive(self, self.settings, inputs, targets, every)

    def _fisher_information(self, rows: Floats, poll: Callable[[], None]) -> Floats:
        """Of each weight, as a mean over the rows."""
        network, outputs = (self._layout, self._planes, self._units), self._layers[-1].units
        squares, sums = np.zeros(self._units.shape[1]), np.zeros(self._planes.shape[1])
        # Each output of each row costs a backward pass, so a wide layer is cut up as well.
        width = min(outputs, self.updates_per_call)
        height = self.updates_per_call // width
        for row, first in product(range(0, len(rows), height), range(0, outputs, width)):
            poll()
            piece = rows[row : row + height], first, min(first + width, outputs)
            fisher_kernel.add_information(*network, *piece, squares, sums)
        sums /= max(len(rows), 1)
        return sums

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
        layers.activate(self._layout, self._planes, self._units, rows, layer, out)
        return out

    def _rows(self, inputs: Floats) -> Floats:
        rows = checked_rows(inputs, self.architecture.sizes[0], self.dtype)
        return np.ascontiguousarray(rows[:, self._input_order])
