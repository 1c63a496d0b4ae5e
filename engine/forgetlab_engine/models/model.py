"""What every memory system offers to protocols, measures and views."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, State, copy_state
from forgetlab_engine.errors import DivergenceError
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.patterns.scaling import Scaling, scaling_for
from forgetlab_engine.randomness import Streams
from forgetlab_engine.settings import Part, When, setting

# Views ask for the codes of a thousand items a frame, so a wider layer shows a sample of its units.
MOST_CODE_UNITS = 2048
# Unlike other live settings, an act may change this one beside models that lack it.
LESIONED_UNITS = "model.lesioned_units"


class Shortcut(NamedTuple):
    """A change of live settings that deserves a button of its own in Watch."""

    label: str
    help: str
    change: dict[str, Any]


class ModelSettings(Part):
    live_settings: ClassVar[tuple[str, ...]] = ()
    """The settings that can change in mid-run, through `Model.adopt`."""
    shortcuts: ClassVar[tuple[Shortcut, ...]] = ()

    scale_inputs: bool = setting(
        True,
        "Scale the inputs",
        "Bring inputs of another range, such as 0 to 255, to between 0 and 1. A network takes -1 "
        "to 1 as it is, and its signed inputs keep their zero.",
        main=True,
        applies_when=When(
            "your inputs have a range that the model is not made for",
            lambda setup: setup.patterns.from_user and setup.model.scaling(setup.sample),
        ),
    )

    @property
    def reads_bits(self) -> bool:
        """Whether the model takes an input above 0.5 as on, and one below as off."""
        return False

    def scaling(self, patterns: PatternSet) -> Scaling | None:
        return scaling_for(patterns, as_bits=self.reads_bits)

    def scaled(self, inputs: Floats, patterns: PatternSet) -> Floats:
        """Inputs coded like those of `patterns`, as the model is given them."""
        scaling = self.scale_inputs and self.scaling(patterns)
        return scaling(inputs) if scaling else inputs

    @property
    def takes_lesions(self) -> bool:
        return LESIONED_UNITS.removeprefix("model.") in self.live_settings

    def notes(self, setup: Any) -> list[str]:
        tried = any(LESIONED_UNITS in act.change for act in setup.interventions)
        spared = tried and not self.takes_lesions
        return [*self._scaling_notes(setup), *["The lesion left this model whole."] * spared]

    def _scaling_notes(self, setup: Any) -> list[str]:
        scaling = self.scale_inputs and setup.patterns.from_user and self.scaling(setup.sample)
        if not scaling:
            return []
        ends = np.array(setup.sample.input_range)
        given, now = (
            f"{one.min():g} to {one.max():g}"
            for one in (ends[:, scaling.units], scaling(ends)[:, scaling.units])
        )
        return [f"Inputs that ran from {given} were scaled to run from {now}."]

    @abstractmethod
    def build(self, patterns: PatternSet, streams: Streams) -> "Model":
        """An untrained model, which must depend on nothing but the arguments."""

    def check(self, shape: Shape) -> None:
        """Raise a SettingError if the settings do not fit each other or these patterns."""

    @property
    def checks_run(self) -> bool:
        """Whether `check_run` has anything to check, which costs building one run's patterns."""
        return False

    def check_run(self, patterns: PatternSet, tasks: int) -> None:
        """Raise a SettingError if the settings make no sense for these patterns and tasks."""

    def bytes_needed(self, shape: Shape) -> int:
        """About how much memory one model takes, so that too large a one is refused unbuilt."""
        return 0


class Model(ABC):
    """A learner. All that it has learned is in `state`, as arrays, so that it can be rewound.

    Inputs and targets arrive as C-ordered rows of `dtype`.
    """

    state: State
    dtype: type = np.float32
    updates_per_call = 200
    """About 10 ms of work: a run can be stopped only between calls of `train`."""
    activation_note = ""
    """For captions: how `codes` and `activations` were brought to between 0 and 1, if they were."""
    code_units = "hidden"
    """For labels: the units whose activations `codes` gives."""

    lesioned: tuple[int, ...] = ()
    """The hidden units that are silent now, numbered from 1 on through the layers."""

    is_slow = False
    """Whether calls can take seconds, while snapshots cost next to nothing. It then calls `poll`
    between short pieces of work. If that raises, the last snapshot is restored."""
    poll: Callable[[], None] | None = None

    inside: ClassVar[str] = "layers"
    """Which drawing of the view 'Inside the model' suits it."""

    @abstractmethod
    def learn(self, inputs: Floats, target: Floats) -> None:
        """Learn from one pattern."""

    @abstractmethod
    def respond(self, inputs: Floats) -> Floats:
        """A row of outputs for each row of inputs, NaN for no answer. Changes no state."""

    @abstractmethod
    def codes(self, inputs: Floats) -> Floats:
        """The internal representation of each row of inputs, from 0 to 1. Changes no state."""

    def train(
        self, inputs: Floats, targets: Floats, orders: Indices, tested: int, tolerance: float
    ) -> tuple[int, bool]:
        """Learn the rows that each epoch of `orders` names, in that order.

        Stops after the first epoch at which the first `tested` rows, if any, are all within
        `tolerance`. Returns the epochs trained and whether it so stopped.
        """
        for epoch, order in enumerate(orders):
            self.learn_rows(inputs, targets, order)
            if tested and self.knows(inputs[:tested], targets[:tested], tolerance):
                return epoch + 1, True
        return len(orders), False

    def learn_rows(self, inputs: Floats, targets: Floats, order: Indices) -> None:
        for row in order:
            self.learn(inputs[row], targets[row])

    def knows(self, inputs: Floats, targets: Floats, tolerance: float) -> bool:
        return float(np.abs(self.respond(inputs) - targets).max()) <= tolerance

    def desired_outputs(self, targets: Floats) -> Floats:
        """The outputs that the model is trained toward, for targets from 0 to 1."""
        return targets

    def begin_task(self) -> None:  # noqa: B027
        """Called when a phase brings a new task."""

    def end_task(self, inputs: Floats, poll: Callable[[], None]) -> None:  # noqa: B027
        """Called once as each task ends, with the inputs of its items.

        Long work calls `poll` often. That may raise, and the state must then be unchanged.
        """

    def rest(self) -> None:  # noqa: B027
        """Called after each of the protocol's bouts of training, as a night follows a day."""

    def adopt(self, settings: ModelSettings) -> None:  # noqa: B027
        """Take on settings that differ from the model's own only in `live_settings`."""

    def weights(self) -> list[Floats]:
        """Each layer's weights as [from, to] with the biases as a last row, if it has layers."""
        return []

    def entering(self) -> list[Indices]:
        """For each layer of `weights`, the input units that are its last senders."""
        layers = enumerate(self.weights())
        return [np.arange(0 if number else len(layer) - 1) for number, layer in layers]

    def stored(self) -> State:
        """What it has learned, for export: its layers as [from, to] and their biases, if any."""
        arrays: State = {}
        for number, layer in enumerate(self.weights(), 1):
            arrays |= {f"weights_{number}": layer[:-1], f"biases_{number}": layer[-1]}
        return arrays or dict(self.state)

    def activations(self, inputs: Floats) -> list[Floats]:
        """Of each layer after the inputs, from 0 to 1, with a row for each input."""
        return [self.codes(inputs), self.respond(inputs)]

    def leanings(self, inputs: Floats) -> Floats:
        """Like `respond`, but graded about 0.5 by how sure it is, if its answers are not."""
        return self.respond(inputs)

    def reliance(self, inputs: Floats, target: Floats) -> list[Floats]:
        """Laid out like `weights`: how much each helps one pattern toward its target, if known."""
        return []

    def sharpened_units(self, inputs: Floats) -> list[Indices]:
        """For the first row of inputs, the units of each hidden layer that are pushed toward 1."""
        return []

    def readings(self) -> dict[Measure, float]:
        """Measures of the model itself, which are taken as a run ends."""
        return {}

    def predicted_bit_error(self, stored: int) -> float | None:
        """By its theory, if it has one, for one read after this many random, independent pairs."""
        return None

    def check_health(self) -> None:
        if not all(np.isfinite(array).all() for array in self.state.values()):
            raise DivergenceError("The model's weights grew without bound. Lower its rates.")

    def check_alive(self, inputs: Floats, targets: Floats, every: Floats) -> None:  # noqa: B027
        """Raise a DivergenceError if the task just taught has left the model unable to learn.

        `every` holds the inputs of all tasks.
        """

    def snapshot(self) -> State:
        return copy_state(self.state)

    def restore(self, snapshot: State) -> None:
        """In place, as a model may well keep its own references to the arrays of `state`."""
        for name in self.state.keys() - snapshot.keys():
            del self.state[name]
        for name, saved in snapshot.items():
            held = self.state.get(name)
            if held is not None and (held.shape, held.dtype) == (saved.shape, saved.dtype):
                held[...] = saved
            else:
                self.state[name] = saved.copy()


def checked_rows(patterns: Floats, units: int, dtype: type) -> Floats:
    """Kernels read raw memory, so they must never be handed rows of another width."""
    if patterns.ndim != 2 or patterns.shape[1] != units:
        raise ValueError(f"Expected rows of {units} values, not shape {patterns.shape}.")
    return np.ascontiguousarray(patterns, dtype)


def check_order(order: Indices, inputs: Floats, targets: Floats, tested: int = 0) -> None:
    """Nor must they be sent to a row that is not there."""
    # As unsigned numbers, those below 0 are huge, so one pass finds both faults.
    last = order.view(np.uint64).max(initial=0) if order.dtype == np.int64 else len(inputs)
    if not (len(inputs) == len(targets) > last and 0 <= tested <= len(inputs)):
        raise ValueError(
            f"Training names rows beyond {len(inputs)} inputs and {len(targets)} targets."
        )
