"""ALCOVE (Kruschke 1992). The learning rule is in the kernel."""

from typing import Any, Literal

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, spread_sample
from forgetlab_engine.errors import DivergenceError, SettingError
from forgetlab_engine.models import alcove_kernel as kernel
from forgetlab_engine.models.model import (
    MOST_CODE_UNITS,
    Model,
    ModelSettings,
    check_order,
    checked_rows,
)
from forgetlab_engine.patterns import PatternSet, Shape, Slot
from forgetlab_engine.patterns.pattern_set import HELD_OUT
from forgetlab_engine.randomness import Purpose, Streams
from forgetlab_engine.settings import When, setting

MOST_NODES = 10_000
# Testing every item visits each node's inputs and outputs, and cannot be stopped midway.
_MOST_VISITS_PER_TEST = 2 * 10**9
_VISITS_PER_CALL = 5_000_000
_LARGEST_HEALTHY_VALUE = 1e6


class Alcove(ModelSettings):
    """Kruschke's category learner. Each hidden node answers only to inputs near its own place.

    It learns the weights from the nodes to the outputs, and how much to attend to each input.
    """

    kind = "alcove"
    label = "ALCOVE"
    live_settings = ("specificity", "learning_rate", "attention_rate", "decisiveness")

    specificity: float = setting(
        6.5,
        "Specificity (c)",
        "How fast a node's activation falls with distance. Lower values give wider receptive "
        "fields, which overlap more.",
        main=True,
        gt=0,
        le=1000,
    )
    learning_rate: float = setting(
        0.03, "Learning rate", "How far each pattern moves the weights.", main=True, ge=0, le=100
    )
    attention_rate: float = setting(
        0.0033,
        "Attention rate",
        "How far each pattern moves attention. At 0, every input keeps an equal share.",
        main=True,
        ge=0,
        le=100,
    )
    decisiveness: float = setting(
        2.0,
        "Decisiveness (φ)",
        "How strongly the largest output is preferred when outputs become choice probabilities.",
        gt=0,
        le=100,
    )
    placement: Literal["exemplars", "covering"] = setting(
        "exemplars",
        "Hidden nodes",
        "One node on each input that is ever taught, there from the start; or nodes scattered "
        "at random over the input space, as French describes.",
        choices={"exemplars": "On the exemplars", "covering": "Covering the space"},
    )
    nodes: int = setting(
        200,
        "Covering nodes",
        "How many nodes cover the space. Each coordinate of a node is a value that the input unit "
        "takes in a random taught item.",
        applies_when=When(
            "nodes cover the space", lambda setup: setup.model.placement == "covering"
        ),
        ge=1,
        le=MOST_NODES,
    )
    metric: Literal["city-block", "euclidean"] = setting(
        "city-block",
        "Distance (r)",
        "City-block distance is r = 1, and Euclidean distance r = 2.",
        choices={"city-block": "City block", "euclidean": "Euclidean"},
    )
    fall_off: Literal["exponential", "gaussian"] = setting(
        "exponential",
        "Fall-off (q)",
        "Activation falls exponentially with the distance (q = 1), or with its square (q = 2).",
        choices={"exponential": "Exponential", "gaussian": "Gaussian"},
    )

    def defaults_for(self, setup: Any) -> dict[str, Any]:
        # A specificity that the user gives is meant in the units of their own inputs.
        is_meant = "specificity" in self.model_fields_set and setup.patterns.from_user
        return {"scale_inputs": False} if is_meant and self.scaling(setup.sample) else {}

    def _most_nodes(self, shape: Shape) -> int:
        return self.nodes if self.placement == "covering" else sum(shape.lists)

    def check(self, shape: Shape) -> None:
        nodes = self._most_nodes(shape)
        per_node = shape.items * (shape.inputs + shape.outputs)
        most = min(MOST_NODES, _MOST_VISITS_PER_TEST // per_node)
        if nodes > most:
            raise SettingError(
                "model.nodes" if self.placement == "covering" else "model.placement",
                f"ALCOVE compares every item with every node, so these patterns allow {most:,} "
                f"nodes, not {nodes:,}. Cover the space with at most that many, or use fewer "
                "items.",
            )

    def bytes_needed(self, shape: Shape) -> int:
        return 8 * self._most_nodes(shape) * (2 * shape.inputs + 3 * shape.outputs)

    def build(self, patterns: PatternSet, streams: Streams) -> "AlcoveNetwork":
        taught = patterns.inputs[patterns.lists != HELD_OUT]
        if self.placement == "covering":
            size = self.nodes, taught.shape[1]
            donors = streams.generator(Purpose.WEIGHTS).integers(len(taught), size=size)
            places = np.take_along_axis(taught, donors, axis=0)
        else:
            places = np.array(list({row.tobytes(): row for row in taught}.values()))
        return AlcoveNetwork(self, places, patterns.targets.shape[1], patterns.target_slots)


class AlcoveNetwork(Model):
    """Answers are choice probabilities: a softmax in each slot, and yes or no for other outputs."""

    dtype = np.float64
    inside = "fields"

    def __init__(
        self, settings: Alcove, places: Floats, outputs: int, slots: tuple[Slot, ...] = ()
    ) -> None:
        nodes, inputs = places.shape
        self._places, self._slots = np.ascontiguousarray(places.T, self.dtype), slots
        self._coded = np.ascontiguousarray(self._places[:, spread_sample(nodes, MOST_CODE_UNITS)])
        self.state = {
            "attention": np.full(inputs, 1 / inputs),
            "weights": np.zeros((outputs, nodes)),
        }
        self.updates_per_call = max(1, _VISITS_PER_CALL // (nodes * (inputs + outputs) + 2000))
        self.adopt(settings)

    def adopt(self, settings: ModelSettings) -> None:
        assert isinstance(settings, Alcove)
        self.settings = settings
        rule = {
            kernel.SPECIFICITY: settings.specificity,
            kernel.METRIC: 1 if settings.metric == "city-block" else 2,
            kernel.FALL_OFF: 1 if settings.fall_off == "exponential" else 2,
            kernel.RATE: settings.learning_rate,
            kernel.ATTENTION_RATE: settings.attention_rate,
        }
        self._rule: Floats = np.array([rule[entry] for entry in sorted(rule)], self.dtype)

    def learn(self, inputs: Floats, target: Floats) -> None:
        self.learn_rows(inputs[None], target[None], np.zeros(1, np.int64))

    def learn_rows(self, inputs: Floats, targets: Floats, order: Indices) -> None:
        attention, weights = self.state["attention"], self.state["weights"]
        rows, desired = self._rows(inputs), checked_rows(targets, len(weights), self.dtype)
        check_order(order, rows, desired)
        kernel.learn(self._places, attention, weights, self._rule, rows, desired, order)

    def respond(self, inputs: Floats) -> Floats:
        attention, weights = self.state["attention"], self.state["weights"]
        outputs = kernel.outputs(self._places, attention, weights, self._rule, self._rows(inputs))
        outputs *= self.settings.decisiveness
        # The softmax of "yes" against a "no" unit, whose output would be the opposite.
        chances: Floats = 0.5 + 0.5 * np.tanh(outputs)
        for slot in (slot for slot in self._slots if slot.is_one_of):
            rivals = outputs[:, slot.units]
            strengths = np.exp(rivals - rivals.max(axis=1, keepdims=True))
            chances[:, slot.units] = strengths / strengths.sum(axis=1, keepdims=True)
        return chances

    def codes(self, inputs: Floats) -> Floats:
        return kernel.activate(self._coded, self.state["attention"], self._rule, self._rows(inputs))

    @property
    def places(self) -> Floats:
        """[node, input]"""
        return self._places.T

    @property
    def metric(self) -> float:
        """r"""
        return float(self._rule[kernel.METRIC])

    @property
    def field_radius(self) -> float:
        """The distance at which a node is half active."""
        rule = self._rule
        return float((np.log(2) / rule[kernel.SPECIFICITY]) ** (1 / rule[kernel.FALL_OFF]))

    def check_health(self) -> None:
        if not all(abs(array).max() <= _LARGEST_HEALTHY_VALUE for array in self.state.values()):
            raise DivergenceError(
                "ALCOVE diverged. Lower the learning rate (now "
                f"{self.settings.learning_rate:g}) or the attention rate (now "
                f"{self.settings.attention_rate:g}), or raise the specificity."
            )

    def _rows(self, inputs: Floats) -> Floats:
        return checked_rows(inputs, len(self._places), self.dtype)
