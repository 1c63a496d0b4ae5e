"""Backpropagation networks, with sharpening and weight penalties. The rule is in the kernel."""

from collections.abc import Callable
from itertools import product
from typing import Any, Literal

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.arrays import NO_ITEMS, Floats, Indices, spread_sample
from forgetlab_engine.errors import DivergenceError, SettingError
from forgetlab_engine.models import sizing
from forgetlab_engine.models.model import Model, ModelSettings, check_order, checked_rows
from forgetlab_engine.models.network import fisher_kernel
from forgetlab_engine.models.network.fast import layers_kernel as layers
from forgetlab_engine.models.network.fast import training_kernel as kernel
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.randomness import Purpose, Streams
from forgetlab_engine.settings import When, setting

# Healthy networks stay far below this; past it, logistic and tanh units are stuck for good, and
# ReLU units are on their way to overflow.
_LARGEST_HEALTHY_WEIGHT = 1000.0
_WEIGHT_UPDATES_PER_CALL = 40_000_000
# Keeps the importance of a weight that ends a task where it began finite (Zenke et al. 2017).
_SI_DAMPING = 0.1
# Shares typed to two decimals, such as three of 0.33, still count as summing to 1.
_SUM_TOLERANCE = 0.02
_ITEMS_SAMPLED = 200
# A unit this near to either end of its range has next to no slope.
_SATURATED = 1e-3
_STEERING = When("there is sharpening or context biasing", lambda setup: setup.model.steers_codes)
_HIDDEN_KINDS = {"logistic": layers.LOGISTIC, "tanh": layers.TANH, "relu": layers.RELU}
_ACTIVATION_NOTES = {
    "tanh": "A tanh unit's activation a is shown as (1 + a) / 2.",
    "relu": "A ReLU unit's activation a is shown as a / (1 + a).",
}
# The planes of weights that are part of the state.
_KEPT = {"weights": layers.WEIGHTS, "changes": layers.CHANGES}
_KEPT_FOR_EWC = _KEPT | {"importance": layers.IMPORTANCE, "anchors": layers.ANCHORS}
_KEPT_BY_PENALTY = {
    "none": _KEPT,
    "ewc": _KEPT_FOR_EWC,
    "si": _KEPT_FOR_EWC | {"path": layers.PATH},
}


class Backprop(ModelSettings):
    """A feedforward network that learns after every pattern, with momentum."""

    kind = "backprop"
    label = "Backpropagation network"
    live_settings = ("learning_rate", "momentum", "sharpened_nodes", "sharpening_factor")

    hidden_units: int = setting(
        8,
        "Hidden units",
        "Units in each hidden layer. Left out, it is sized to your own patterns.",
        main=True,
        ge=1,
        le=limits.MAX_UNITS,
    )
    learning_rate: float = setting(
        0.2,
        "Learning rate",
        "How far each pattern moves the weights. Left out, it is suited to your own patterns, "
        "and to tanh and ReLU units.",
        main=True,
        ge=0,
        le=1e6,
    )
    momentum: float = setting(
        0.9, "Momentum", "The share of each weight's last change that is repeated.", ge=0, lt=1
    )
    sharpened_nodes: int = setting(
        0,
        "Nodes sharpened",
        "Before each pattern is learned, this many of the most active hidden units are pushed "
        "toward 1 and the others toward 0. 0 is plain backpropagation.",
        main=True,
        ge=0,
        le=limits.MAX_UNITS,
    )
    sharpening_factor: float = setting(
        0.2,
        "Sharpening factor",
        "The share of the way to 1 or 0 that sharpening aims to move each hidden unit.",
        applies_when=When("nodes are sharpened", lambda setup: setup.model.sharpened_nodes),
        ge=0,
        le=1,
    )
    sharpening_uses_slope: bool = setting(
        True,
        "Sharpen through slope",
        "Multiply the sharpening error by the logistic slope, like any other error.",
        applies_when=_STEERING,
    )
    sharpening_uses_rate: bool = setting(
        True,
        "Sharpen at learning rate",
        "Multiply the sharpening step by the learning rate.",
        applies_when=_STEERING,
    )
    sharpening_uses_momentum: bool = setting(
        True,
        "Sharpen with momentum",
        "Let the sharpening step share the momentum of ordinary learning. Switched off, it "
        "neither takes nor leaves any.",
        applies_when=_STEERING,
    )
    context_bias: float = setting(
        0.0,
        "Context biasing",
        "After each pattern, push its hidden code away from the previous pattern's, the more so "
        "the more their targets differ. 0 is off, and 0.5 is usual. The step follows the three "
        "sharpening switches. A reconstruction of French (1994), made without the paper at hand.",
        ge=0,
        le=1,
    )
    hidden_layers: int = setting(
        1, "Hidden layers", "Layers between the inputs and the outputs.", ge=1, le=3
    )
    code_layer: int = setting(
        1,
        "Code layer",
        "The hidden layer, counted from the inputs, that is sharpened and whose codes are "
        "measured and shown.",
        applies_when=When(
            "there are several hidden layers", lambda setup: setup.model.hidden_layers > 1
        ),
        ge=1,
        le=3,
    )
    activation: Literal["logistic", "tanh", "relu"] = setting(
        "logistic",
        "Kind of hidden unit",
        "Logistic units run from 0 to 1, tanh units from -1 to 1, and ReLU units from 0 up. Tanh "
        "and ReLU networks start with weights scaled to the size of each layer, and need a lower "
        "learning rate.",
        choices={"logistic": "Logistic", "tanh": "Tanh", "relu": "ReLU"},
    )
    loss: Literal["squared", "cross-entropy", "softmax"] = setting(
        "squared",
        "Loss",
        "What learning reduces: the squared error or the cross-entropy of logistic outputs, or the "
        "cross-entropy of outputs that sum to 1, for items that each belong to one class. Where "
        "the learning rate is chosen for you and targets have no margin, it is cross-entropy.",
        choices={
            "squared": "Squared error",
            "cross-entropy": "Cross-entropy",
            "softmax": "Softmax",
        },
    )
    penalty: Literal["none", "ewc", "si"] = setting(
        "none",
        "Weight penalty",
        "Hold the weights that mattered to earlier tasks near their values. Elastic weight "
        "consolidation (EWC), here in its online form, judges that by Fisher information, and "
        "synaptic intelligence (SI) by how much each weight lowered the loss.",
        choices={"none": "None", "ewc": "Online EWC", "si": "Synaptic intelligence"},
    )
    penalty_strength: float = setting(
        1.0,
        "Penalty strength",
        "EWC's lambda, or SI's c. Too strong a penalty stops new learning. The best value depends "
        "on the task, so sweep it in powers of ten, from 0.001 up.",
        applies_when=When("there is a weight penalty", lambda setup: setup.model.penalty != "none"),
        ge=0,
        le=1e9,
    )
    weight_range: float = setting(
        0.5,
        "Initial weights, ±",
        "Weights and biases start at uniformly random values within this distance of 0.",
        applies_when=When(
            "the hidden units are logistic", lambda setup: setup.model.activation == "logistic"
        ),
        ge=0,
        le=100,
    )
    target_margin: float = setting(
        0.0,
        "Target margin",
        "How far short of 0 and 1 the network aims. 0.1 gives targets of 0.1 and 0.9.",
        ge=0,
        lt=0.5,
    )
    precision: Literal["single", "double"] = setting(
        "single",
        "Precision",
        "Single precision is faster. Double serves for checks against other programs.",
        choices={"single": "Single", "double": "Double"},
    )

    @property
    def steers_codes(self) -> bool:
        return bool(self.sharpened_nodes or self.context_bias)

    def defaults_for(self, setup: Any) -> dict[str, Any]:
        defaults: dict[str, Any] = {}
        given, logistic = self.model_fields_set, self.activation == "logistic"
        if setup.patterns.from_user:
            wanted = sizing.hidden_units_for(setup.patterns.shape())
            defaults["hidden_units"] = max(self.hidden_units, wanted)
        # A rate that the user gives is meant for the declared loss.
        if "learning_rate" not in given and (setup.patterns.from_user or not logistic):
            if "loss" not in given and self.loss == "squared" and not self.target_margin:
                # Outputs that one list drove to the wrong end have no slope left under the squared
                # error, and the next list would never be learned.
                defaults["loss"] = "cross-entropy"
            patterns = setup.sample
            rate = sizing.learning_rate_for(
                self.scaled(
                    patterns.inputs[spread_sample(len(patterns), _ITEMS_SAMPLED)], patterns
                ),
                logistic=logistic,
                squared_error=defaults.get("loss", self.loss) == "squared",
            )
            defaults["learning_rate"] = min(self.learning_rate, rate)
        return defaults

    def sizes(self, inputs: int, outputs: int) -> tuple[int, ...]:
        return inputs, *[self.hidden_units] * self.hidden_layers, outputs

    def check(self, shape: Shape) -> None:
        if self.sharpened_nodes > self.hidden_units:
            raise SettingError(
                "model.sharpened_nodes",
                f"{self.sharpened_nodes} nodes cannot be sharpened among {self.hidden_units} "
                "hidden units. Sharpen fewer, or add hidden units.",
            )
        if self.code_layer > self.hidden_layers:
            raise SettingError(
                "model.code_layer",
                f"there is no hidden layer {self.code_layer}, as the network has "
                f"{self.hidden_layers}. Choose a lower one, or add hidden layers.",
            )
        for key, method in ("sharpened_nodes", "sharpening"), ("context_bias", "context biasing"):
            if getattr(self, key) and self.activation != "logistic":
                raise SettingError(
                    f"model.{key}",
                    f"{method} pushes hidden units toward 0 and 1, the two ends of a logistic "
                    f"unit, and these are {self.activation} units. Set this to 0, or "
                    "model.activation to 'logistic'.",
                )
        if self.loss == "softmax" and self.target_margin:
            raise SettingError(
                "model.target_margin",
                "a softmax's outputs sum to 1, and targets with a margin do not. Set this to 0, "
                "or model.loss to 'cross-entropy'.",
            )

    @property
    def checks_run(self) -> bool:
        return self.loss == "softmax" or self.penalty != "none"

    def check_run(self, patterns: PatternSet, tasks: int) -> None:
        if self.penalty != "none" and tasks < 2:
            raise SettingError(
                "model.penalty",
                "a penalty protects earlier tasks during later ones, and this protocol teaches "
                "these patterns as a single task. Set this to 'none', or teach two lists or more "
                "in sequence.",
            )
        if self.loss == "softmax":
            sums = patterns.targets.sum(axis=1)
            if len(odd := np.flatnonzero(abs(sums - 1) > _SUM_TOLERANCE)):
                raise SettingError(
                    "model.loss",
                    f"a softmax's outputs sum to 1, but the targets of {patterns.names[odd[0]]} "
                    f"sum to {sums[odd[0]]:g}. Choose 'cross-entropy', or patterns with one "
                    "target unit on in each item.",
                )

    def bytes_needed(self, shape: Shape) -> int:
        _, weights, _ = layers.lay_out(self.sizes(shape.inputs, shape.outputs))
        kept = len(_KEPT_BY_PENALTY[self.penalty])
        # The planes, the two snapshots that a probe holds, and EWC's sums in double precision.
        planes = 1 + 3 * kept + (2 if self.penalty == "ewc" else 0)
        return planes * weights * (4 if self.precision == "single" else 8)

    def build(self, patterns: PatternSet, streams: Streams) -> "Network":
        network = Network(self, self.sizes(patterns.inputs.shape[1], patterns.targets.shape[1]))
        random = streams.generator(Purpose.WEIGHTS)
        for number, layer in enumerate(network.weights()):
            if self.activation == "logistic":
                layer[:] = random.uniform(-self.weight_range, self.weight_range, layer.shape)
            else:
                # He's scale into ReLU units and Glorot's into the rest, with biases of 0.
                senders, units = layer[:-1].shape
                into_relu = self.activation == "relu" and number < self.hidden_layers
                reach = (6 / (senders if into_relu else senders + units)) ** 0.5
                layer[:-1] = random.uniform(-reach, reach, (senders, units))
        network.drop_anchors()
        return network


class Network(Model):
    def __init__(self, settings: Backprop, sizes: tuple[int, ...]) -> None:
        self.dtype = np.float32 if settings.precision == "single" else np.float64
        output = layers.SOFTMAX if settings.loss == "softmax" else layers.LOGISTIC
        hidden, kept = _HIDDEN_KINDS[settings.activation], _KEPT_BY_PENALTY[settings.penalty]
        self._layers, weight_count, unit_count = layers.lay_out(sizes, hidden, output)
        self._layout = np.array(self._layers, np.int64)
        self._planes = layers.aligned_zeros(len(kept) + 1, weight_count, self.dtype)
        self._units = layers.aligned_zeros(layers.UNIT_PLANES, unit_count, self.dtype)
        self.state = {name: self._planes[plane] for name, plane in kept.items()}
        if settings.context_bias:
            self.state["previous"] = self._units[layers.PREVIOUS :]
        self.updates_per_call = max(1, _WEIGHT_UPDATES_PER_CALL // weight_count)
        self.activation_note = _ACTIVATION_NOTES.get(settings.activation, "")
        self.adopt(settings)

    def adopt(self, settings: ModelSettings) -> None:
        assert isinstance(settings, Backprop)
        self.settings = settings
        rate = settings.learning_rate
        hidden_rate = rate if settings.sharpening_uses_rate else 1
        rule = {
            kernel.RATE: rate,
            kernel.MOMENTUM: settings.momentum,
            kernel.SHARP_NODES: settings.sharpened_nodes,
            kernel.SHARP_LAYER: settings.code_layer - 1,
            kernel.SHARP_GAIN: settings.sharpening_factor * hidden_rate,
            kernel.SHARP_SLOPE: settings.sharpening_uses_slope,
            kernel.SHARP_MOMENTUM: settings.sharpening_uses_momentum,
            kernel.BIAS_ON: settings.context_bias > 0,
            kernel.BIAS_GAIN: settings.context_bias * hidden_rate,
            kernel.SQUARED_ERROR: settings.loss == "squared",
        }
        self._rule: Floats = np.array([rule[entry] for entry in sorted(rule)], self.dtype)
        # EWC's penalty is written with a factor of one half, and SI's without.
        is_si = settings.penalty == "si"
        pull = float(rate * settings.penalty_strength * (2 if is_si else 1))
        self._penalty = None if settings.penalty == "none" else kernel.Penalty(pull, is_si)

    def learn(self, inputs: Floats, target: Floats) -> None:
        self.train(inputs[None], target[None], np.zeros((1, 1), np.int64), 0, 0.0)

    def train(
        self, inputs: Floats, targets: Floats, orders: Indices, tested: int, tolerance: float
    ) -> tuple[int, bool]:
        rows = self._rows(inputs)
        aims = checked_rows(targets, self._layers[-1].units, self.dtype)
        check_order(orders, rows, aims, tested)
        network = self._layout, self._planes, self._units
        return kernel.train(
            *network, self._rule, self._penalty, rows, aims, orders, tested, tolerance
        )

    def respond(self, inputs: Floats) -> Floats:
        return self._activate(inputs, len(self._layers) - 1)

    def codes(self, inputs: Floats) -> Floats:
        return self._shown(inputs, self.settings.code_layer - 1)

    def activations(self, inputs: Floats) -> list[Floats]:
        return [self._shown(inputs, layer) for layer in range(len(self._layers))]

    def sharpened_units(self, inputs: Floats) -> list[Indices]:
        most_active = np.argsort(-self.codes(inputs)[0], kind="stable")
        units = [NO_ITEMS] * (len(self._layers) - 1)
        units[self.settings.code_layer - 1] = most_active[: self.settings.sharpened_nodes]
        return units

    def aim(self, targets: Floats) -> Floats:
        margin = self.settings.target_margin
        return margin + (1 - 2 * margin) * targets if margin else targets

    def begin_task(self) -> None:
        self.state["changes"][:] = 0

    def end_task(self, inputs: Floats, poll: Callable[[], None]) -> None:
        state = self.state
        if self.settings.penalty == "ewc":
            state["importance"] += self._fisher_information(self._rows(inputs), poll)
        elif self.settings.penalty == "si":
            moved = state["weights"] - state["anchors"]
            state["importance"] += state["path"] / (moved**2 + _SI_DAMPING)
            state["path"][:] = 0
        self.drop_anchors()

    def drop_anchors(self) -> None:
        """Make the present weights the ones that a penalty pulls toward."""
        if "anchors" in self.state:
            self.state["anchors"][:] = self.state["weights"]

    def weights(self) -> list[Floats]:
        return self.by_layer(self.state["weights"])

    def by_layer(self, plane: Floats) -> list[Floats]:
        """Writable views of a plane's layers, without their padding."""
        return [
            plane[first : first + (senders + 1) * stride].reshape(-1, stride)[:, :units]
            for senders, units, stride, first, *_ in self._layers
        ]

    def check_health(self) -> None:
        if not np.abs(self.state["weights"]).max() <= _LARGEST_HEALTHY_WEIGHT:
            strength = f", the penalty strength (now {self.settings.penalty_strength:g})"
            raise DivergenceError(
                f"The network diverged: a weight grew past {_LARGEST_HEALTHY_WEIGHT:,.0f}. Lower "
                f"the learning rate (now {self.settings.learning_rate:g})"
                f"{strength if self._penalty else ''} or the momentum (now "
                f"{self.settings.momentum:g})."
            )

    def check_alive(self, inputs: Floats, targets: Floats, every: Floats) -> None:
        # Sharpening saturates units on purpose, and what comes of that is its result.
        if self.settings.steers_codes:
            return
        is_relu = self.settings.activation == "relu"
        for layer in range(len(self._layers)):
            # Outputs are never ReLU units. One item settles it for nearly every healthy layer.
            rectified = is_relu and layer < len(self._layers) - 1
            if not self._has_no_slope(inputs[:1], layer, rectified):
                continue
            chosen = spread_sample(len(inputs), _ITEMS_SAMPLED)
            if self._has_no_slope(inputs[chosen], layer, rectified) and (
                self._is_deaf(every, layer) or self._is_at_chance(inputs[chosen], targets[chosen])
            ):
                units = "output" if layer == len(self._layers) - 1 else "hidden"
                raise DivergenceError(
                    f"The network died: a whole layer of {units} units is "
                    f"{'silent' if rectified else 'saturated'}, and can learn no more. Lower the "
                    f"learning rate (now {self.settings.learning_rate:g}), or the size of the "
                    "inputs or the initial weights."
                )

    def _has_no_slope(self, inputs: Floats, layer: int, rectified: bool) -> bool:
        shown = self._shown(inputs, layer)
        return not (shown.any() if rectified else (np.minimum(shown, 1 - shown) > _SATURATED).any())

    def _is_deaf(self, inputs: Floats, layer: int) -> bool:
        """Whether a hidden layer has one code for all these different inputs."""
        sample = inputs[spread_sample(len(inputs), _ITEMS_SAMPLED)]
        spread = np.ptp(self._shown(sample, layer), axis=0).max()
        return bool(
            layer < len(self._layers) - 1 and spread < _SATURATED < np.ptp(sample, axis=0).max()
        )

    def _is_at_chance(self, inputs: Floats, targets: Floats) -> bool:
        """Whether the answers are hardly better than the best one that ignores the input."""
        errors = np.square(self.respond(inputs) - targets).mean()
        return bool(errors > 0.9 * targets.var(axis=0).mean() > 0)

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
        own = self._activate(inputs, layer)
        if layer == len(self._layers) - 1:
            return own
        if self.settings.activation == "tanh":
            return (1 + own) / 2
        return 1 - 1 / (1 + own) if self.settings.activation == "relu" else own

    def _activate(self, inputs: Floats, layer: int) -> Floats:
        rows = self._rows(inputs)
        out: Floats = np.empty((len(rows), self._layers[layer].units), self.dtype)
        layers.activate(self._layout, self._planes, self._units, rows, layer, out)
        return out

    def _rows(self, inputs: Floats) -> Floats:
        return checked_rows(inputs, self._layers[0].senders, self.dtype)
