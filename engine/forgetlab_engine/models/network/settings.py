"""A network's settings, their defaults and their checks."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator

from forgetlab_engine import limits
from forgetlab_engine.arrays import spread_sample
from forgetlab_engine.errors import SettingError
from forgetlab_engine.models import sizing
from forgetlab_engine.models.model import ModelSettings
from forgetlab_engine.models.network.architecture import Architecture, late_units
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.settings import When, setting

# Shares typed to two decimals, such as three of 0.33, still count as summing to 1.
_SUM_TOLERANCE = 0.02
_ITEMS_SAMPLED = 200
_MOST_HIDDEN_LAYERS = 3
_OF_HIDDEN_LAYERS = (
    "sharpened_nodes",
    "context_bias",
    "code_layer",
    "activation",
    "late_inputs",
    "lesioned_units",
)

_HIDDEN = When("there is a hidden layer", lambda setup: setup.model.widths)
_STEERING = When(
    "there is sharpening or context biasing", lambda setup: setup.model.in_effect().steers_codes
)


class NetworkSettings(ModelSettings):
    live_settings = (
        "learning_rate",
        "momentum",
        "sharpened_nodes",
        "sharpening_factor",
        "lesioned_units",
    )
    suited_once = ("loss", "hidden_units")

    hidden_units: int = setting(
        8,
        "Hidden units",
        "Units in each hidden layer. Left out, it is sized to large patterns and to your own.",
        main=True,
        applies_when=When(
            "there are hidden layers, and they have no separate widths",
            lambda setup: setup.model.hidden_layers and not setup.model.layer_widths,
        ),
        ge=1,
        le=limits.MAX_UNITS,
    )
    learning_rate: float = setting(
        0.2,
        "Learning rate",
        "How far each pattern moves the weights. Left out, it is suited to large patterns, to "
        "your own, and to tanh and ReLU units.",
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
        applies_when=_HIDDEN,
        ge=0,
        le=limits.MAX_UNITS,
    )
    sharpening_factor: float = setting(
        0.2,
        "Sharpening factor",
        "The share of the way to 1 or 0 that sharpening aims to move each hidden unit.",
        applies_when=When(
            "nodes are sharpened", lambda setup: setup.model.in_effect().sharpened_nodes
        ),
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
        applies_when=_HIDDEN,
        ge=0,
        le=1,
    )
    hidden_layers: int = setting(
        1,
        "Hidden layers",
        "Layers between the inputs and the outputs. With 0, the network learns by the delta rule.",
        applies_when=When(
            "the layers have no separate widths", lambda setup: not setup.model.layer_widths
        ),
        ge=0,
        le=_MOST_HIDDEN_LAYERS,
    )
    layer_widths: tuple[Annotated[int, Field(ge=1, le=limits.MAX_UNITS)], ...] = setting(
        (),
        "Separate layer widths",
        "The units in each hidden layer, from the inputs up, such as 8, 15. This takes the place "
        "of the numbers of hidden units and hidden layers.",
        max_length=_MOST_HIDDEN_LAYERS,
    )
    late_inputs: str = setting(
        "",
        "Late inputs",
        "Inputs that pass the first hidden layer by and join at a later layer, as the relation "
        "does in Rumelhart's semantic network. Name their columns of words, or give a number to "
        "take that many of the last input units.",
        applies_when=_HIDDEN,
    )
    join_layer: int = setting(
        2,
        "Layer that they join",
        "The layer that the late inputs feed. The first hidden layer is 1, and the outputs come "
        "after the last.",
        applies_when=When(
            "there are late inputs", lambda setup: setup.model.in_effect().late_inputs
        ),
        ge=2,
        le=_MOST_HIDDEN_LAYERS + 1,
    )
    code_layer: int = setting(
        1,
        "Code layer",
        "The hidden layer, counted from the inputs, that is sharpened and whose codes are "
        "measured and shown.",
        applies_when=When(
            "there are several hidden layers", lambda setup: len(setup.model.widths) > 1
        ),
        ge=1,
        le=_MOST_HIDDEN_LAYERS,
    )
    lesioned_units: tuple[Annotated[int, Field(ge=1)], ...] = setting(
        (),
        "Lesioned units",
        "Hidden units that send nothing and learn nothing, such as 3, 5. They are numbered from 1, "
        "and on through any further hidden layers. To lesion one in mid-run, click it in the view "
        "'Network'.",
        applies_when=_HIDDEN,
    )
    activation: Literal["logistic", "tanh", "relu"] = setting(
        "logistic",
        "Kind of hidden unit",
        "Logistic units run from 0 to 1, tanh units from -1 to 1, and ReLU units from 0 up. Tanh "
        "and ReLU networks start with weights scaled to the size of each layer, and need a lower "
        "learning rate.",
        choices={"logistic": "Logistic", "tanh": "Tanh", "relu": "ReLU"},
        applies_when=_HIDDEN,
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
            "there are no tanh or ReLU units",
            lambda setup: setup.model.in_effect().activation == "logistic",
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

    @field_validator("late_inputs", mode="before")
    @classmethod
    def _count_as_text(cls, given: Any) -> Any:
        text = str(given).strip() if type(given) in (int, str) else given
        return "" if text in ("0", "none") else text

    @property
    def widths(self) -> tuple[int, ...]:
        """Of the hidden layers."""
        return self.layer_widths or (self.hidden_units,) * self.hidden_layers

    def in_effect(self) -> Self:
        """With no hidden layer, the settings that need one are back at their defaults."""
        if self.widths:
            return self
        declared = type(self).model_fields
        return self.model_copy(update={key: declared[key].default for key in _OF_HIDDEN_LAYERS})

    def architecture(self, patterns: PatternSet) -> Architecture:
        sizes = patterns.inputs.shape[1], *self.widths, patterns.targets.shape[1]
        late = late_units(self.in_effect().late_inputs, patterns)
        return Architecture(sizes, late, self.join_layer)

    @property
    def steers_codes(self) -> bool:
        return bool(self.sharpened_nodes or self.context_bias)

    def defaults_for(self, setup: Any) -> dict[str, Any]:
        defaults: dict[str, Any] = {}
        given, logistic = self.model_fields_set, self.in_effect().activation == "logistic"
        if setup.patterns.needs_sizing:
            wanted = sizing.hidden_units_for(setup.patterns.shape())
            defaults["hidden_units"] = max(self.hidden_units, wanted)
        # A rate that the user gives is meant for the declared loss.
        if "learning_rate" not in given and (setup.patterns.needs_sizing or not logistic):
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

    def notes(self, setup: Any) -> list[str]:
        notes = super().notes(setup)
        if not self.widths:
            notes.append("The network had no hidden layer, and so learned by the delta rule.")
        elif self.late_inputs:
            sizes, late, layer = self.architecture(setup.sample)
            joined = "the outputs" if layer > len(self.widths) else f"hidden layer {layer}"
            notes.append(
                f"Of the {sizes[0]:,} input units, {len(late):,} passed the first hidden layer by "
                f"and fed {joined} directly."
            )
        return notes

    def check(self, shape: Shape) -> None:
        if self.widths:
            self._check_hidden_layers()
        if self.loss == "softmax" and self.target_margin:
            raise SettingError(
                "model.target_margin",
                "a softmax's outputs sum to 1, and targets with a margin do not. Set this to 0, "
                "or model.loss to 'cross-entropy'.",
            )

    def _check_hidden_layers(self) -> None:
        depth = len(self.widths)
        if self.late_inputs and self.join_layer > depth + 1:
            raise SettingError(
                "model.join_layer",
                f"there is no layer {self.join_layer}, as the outputs are layer {depth + 1}. "
                "Choose a lower one, or add hidden layers.",
            )
        if (last := max(self.lesioned_units, default=0)) > sum(self.widths):
            raise SettingError(
                "model.lesioned_units",
                f"hidden unit {last:,} cannot be lesioned in a network that has "
                f"{sum(self.widths):,}. Take that lesion back, or add hidden units.",
            )
        if self.code_layer > depth:
            raise SettingError(
                "model.code_layer",
                f"there is no hidden layer {self.code_layer}, as the network has "
                f"{depth}. Choose a lower one, or add hidden layers.",
            )
        if self.sharpened_nodes > (units := self.widths[self.code_layer - 1]):
            raise SettingError(
                "model.sharpened_nodes",
                f"{self.sharpened_nodes} nodes cannot be sharpened among {units} hidden units. "
                "Sharpen fewer, or add hidden units.",
            )
        for key, method in ("sharpened_nodes", "sharpening"), ("context_bias", "context biasing"):
            if getattr(self, key) and self.activation != "logistic":
                raise SettingError(
                    f"model.{key}",
                    f"{method} pushes hidden units toward 0 and 1, the two ends of a logistic "
                    f"unit, and these are {self.activation} units. Set this to 0, or "
                    "model.activation to 'logistic'.",
                )

    @property
    def checks_run(self) -> bool:
        return self.loss == "softmax" or self.penalty != "none" or bool(self.late_inputs)

    def check_run(self, patterns: PatternSet, tasks: int) -> None:
        self.architecture(patterns)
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
