"""A fast store that teaches a slow network (after McClelland, McNaughton & O'Reilly 1995).

The store is that of `winners`, and the network that of `network`. This file joins them:

    by day    the store is written with what its echo lacks, 2 target - 1 - echo, and the item's
              input is kept as a cue
    by night  weights = (1 - fading) weights + noise; cues are drawn in proportion to the strength
              of their echoes, and the network learns what the store recalls from them
    recall    echo / familiarity
    answer    (echo + say (2 network - 1)) / (familiarity + say), where say = 1 - strength

Familiarity is the echo of one more output, which every item turns on. Strength is how clear an
echo is at its least clear bit or slot, and 1 for a fresh trace. Recall and answer run from -1 to 1,
and are then cleaned up into words and bits. Writing the whole target, as the plain store does,
would let an item's neighbours drown it on the very day that it came.
"""

from itertools import compress
from typing import Any, Literal

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.arrays import Floats, Indices, State, spread_sample
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.models import sizing
from forgetlab_engine.models.hebbian import pair_mark
from forgetlab_engine.models.model import MOST_CODE_UNITS, Model, ModelSettings, Shortcut
from forgetlab_engine.models.network.network import Backprop
from forgetlab_engine.models.winners import WinnersTakeAll
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.patterns.pattern_set import HELD_OUT
from forgetlab_engine.randomness import Purpose, Streams
from forgetlab_engine.settings import setting

STORED_CUES = Measure(
    "stored_cues",
    "Inputs kept to cue replay",
    "The most inputs that the two-memory model held at once, without their targets.",
    "count",
    main=True,
)
REPLAYS = Measure(
    "replays", "Replays", "The updates of the slow network, each on one recalled item.", "count"
)
_FAINTEST_ECHO = 0.05
_ITEMS_SAMPLED = 200
_LESION_NOTES = {
    "none": "",
    "tests": "The model learned with its store and was tested without it, so each point of a curve "
    "shows what a lesion at that moment would leave.",
    "complete": "The store was removed before the run began, so the network was taught nothing.",
}


class TwoMemories(ModelSettings):
    """A store takes each item at once and fades. At night it replays to a slow network.

    Replay is cued by kept inputs, and the network learns what the store recalls, errors included.
    A reconstruction of the idea of McClelland, McNaughton & O'Reilly (1995), not their simulation.
    """

    kind = "two-memories"
    label = "Two memories (a reconstruction)"
    live_settings = ("lesion", "learning_rate", "replays", "fading")
    shortcuts = (
        Shortcut(
            "Remove the store",
            "Make a complete lesion now. The network is left to answer alone, and learns no more",
            {"lesion": "complete"},
        ),
    )

    lesion: Literal["none", "tests", "complete"] = setting(
        "none",
        "Lesion",
        "At each test: the model learns with its store and is tested without it, which shows what "
        "a lesion at that moment would leave. Complete: the store neither answers, learns nor "
        "replays, so make this one by hand in mid-run.",
        main=True,
        choices={"none": "None", "tests": "At each test", "complete": "Complete"},
    )
    fading: float = setting(
        0.07, "Fading", "The share of each trace that a night takes away.", main=True, ge=0, lt=1
    )
    replays: int = setting(
        30,
        "Replays per new item",
        "A night has this many replays for each item stored that day. They are shared among all "
        "kept cues, in proportion to the strength of their echoes.",
        main=True,
        ge=0,
        le=10_000,
    )
    noise: float = setting(
        0.03,
        "Noise in the store",
        "The standard deviation of what each night adds to an echo. A fresh trace's echo is 1.",
        ge=0,
        le=10,
    )
    units: int = setting(
        1000, "Units in the store", "Units in the competing layer.", ge=1, le=MOST_CODE_UNITS
    )
    winners: int = setting(
        20,
        "Winners (k)",
        "How many of the store's units fire for each input. The fewer, the less codes overlap.",
        ge=1,
        le=MOST_CODE_UNITS,
    )
    hidden_units: int = setting(
        50, "Hidden units", "The tanh units of the slow network.", ge=1, le=limits.MAX_UNITS
    )
    learning_rate: float = setting(
        0.005,
        "Learning rate",
        "How far each replay moves the network's weights. Left out, it is lowered for long inputs.",
        ge=0,
        le=1e6,
    )

    def defaults_for(self, setup: Any) -> dict[str, Any]:
        patterns = setup.sample
        inputs = patterns.inputs[spread_sample(len(patterns), _ITEMS_SAMPLED)]
        rate = sizing.learning_rate_for(
            self.scaled(inputs, patterns), logistic=False, squared_error=False
        )
        return {"learning_rate": min(self.learning_rate, rate)}

    def notes(self, setup: Any) -> list[str]:
        return [*super().notes(setup), *filter(None, [_LESION_NOTES[self.lesion]])]

    def fast_store(self) -> WinnersTakeAll:
        # With a share of a few inputs, most units would be tied, and codes alike.
        return WinnersTakeAll(units=self.units, winners=self.winners, fan_in=1)

    def check(self, shape: Shape) -> None:
        self.fast_store().check(shape)

    def slow_network(self, *, softmax: bool = False) -> Backprop:
        return Backprop(
            hidden_units=self.hidden_units,
            learning_rate=self.learning_rate,
            activation="tanh",
            loss="softmax" if softmax else "cross-entropy",
        )

    def bytes_needed(self, shape: Shape) -> int:
        # The cues with their copies in snapshots, and a night's recalls and order.
        per_item = 8 * (4 * shape.inputs + 4 * shape.outputs + 2 * self.replays)
        parts = self.fast_store().bytes_needed(shape) + self.slow_network().bytes_needed(shape)
        return parts + per_item * shape.items

    def build(self, patterns: PatternSet, streams: Streams) -> "StoreAndNetwork":
        return StoreAndNetwork(self, patterns, streams)


class StoreAndNetwork(Model):
    """Its codes, activations and layers of weights are the network's."""

    dtype = np.float64
    inside = "memories"

    def __init__(self, settings: TwoMemories, patterns: PatternSet, streams: Streams) -> None:
        self._width, targets = patterns.inputs.shape[1], patterns.targets
        outputs = targets.shape[1]
        self.store = settings.fast_store().store(self._width, outputs + 1, streams)
        # What all inputs share would otherwise make their codes overlap.
        self.store.centre_on(patterns.inputs[patterns.lists != HELD_OUT].mean(axis=0, dtype=float))
        self.settings, self._streams = settings, streams
        # Only the form of the answers is taken from the targets: which units are bits or words.
        self._bits = ((targets == 0) | (targets == 1)).all(axis=0)
        slots = [slot.units for slot in patterns.target_slots] or [slice(0, outputs)]
        self._choices = [
            at
            for at in slots
            if at.stop - at.start > 1
            and self._bits[at].all()
            and (targets[:, at].sum(1) == 1).all()
        ]
        self._softmax = self._choices == [slice(0, outputs)]
        self.network = settings.slow_network(softmax=self._softmax).build(patterns, streams)
        self.activation_note = self.network.activation_note
        self.is_slow = len(patterns) * settings.replays > 10 * self.network.updates_per_call
        self.state = {f"network_{name}": array for name, array in self.network.state.items()}
        self.state["store"] = self.store.state["weights"]
        for count in "nights", "replays", "most_cues":
            self.state[count] = np.zeros(1, np.int64)
        # By the mark of each pair, oldest first.
        self._cues: dict[int, Floats] = {}
        self._today: set[int] = set()
        self._replayed: dict[int, int] = {}

    def adopt(self, settings: ModelSettings) -> None:
        assert isinstance(settings, TwoMemories)
        self.settings = settings
        self.network.adopt(settings.slow_network(softmax=self._softmax))

    def learn(self, inputs: Floats, target: Floats) -> None:
        if self.settings.lesion == "complete":
            return
        self.store.write(inputs, np.append(2 * target - 1, 1) - self.store.echo(inputs[None])[0])
        mark = pair_mark(inputs, target)
        self._cues[mark] = inputs.copy()
        self._today.add(mark)
        self.state["most_cues"][0] = max(self.state["most_cues"][0], len(self._cues))

    def rest(self) -> None:
        settings, weights = self.settings, self.state["store"]
        random = self._streams.generator(Purpose.REHEARSAL, int(self.state["nights"][0]))
        self.state["nights"] += 1
        weights *= 1 - settings.fading
        # Noise in the weights, and not in each read, so that a test draws no random number.
        weights[:, :-1] += random.normal(0, settings.noise, weights[:, :-1].shape)
        strengths = self._strength(self.store.echo(self._cue_rows()))
        # Replaying an echo that is mostly noise would undo what the network has learned.
        clear = strengths >= _FAINTEST_ECHO
        self._cues = dict(compress(self._cues.items(), clear))
        replays, self._today, self._replayed = settings.replays * len(self._today), set(), {}
        if replays and self._cues and settings.lesion != "complete":
            chances = strengths[clear] / strengths[clear].sum()
            self._replay(random.choice(len(chances), replays, p=chances))

    def _replay(self, order: Indices) -> None:
        cues, network = self._cue_rows(), self.network
        inputs: Floats = cues.astype(network.dtype)
        recalled: Floats = self.recall(cues).astype(network.dtype)
        for start in range(0, len(order), step := network.updates_per_call):
            if self.poll:
                self.poll()
            network.train(inputs, recalled, order[None, start : start + step], 0, 0.0)
        counts = np.bincount(order, minlength=len(cues)).tolist()
        self._replayed = dict(zip(self._cues, counts, strict=True))
        self.state["replays"] += len(order)

    def recall(self, inputs: Floats) -> Floats:
        """What the store alone answers; NaN for an input that is not familiar at all."""
        echo = self.store.echo(inputs)
        return self._cleaned(echo[:, :-1] / np.where(echo[:, -1:] > 0, echo[:, -1:], np.nan))

    def network_answer(self, inputs: Floats) -> Floats:
        return self._cleaned(self._network_votes(inputs))

    def joint_answer(self, inputs: Floats) -> Floats:
        echo = self.store.echo(inputs)
        familiarity = np.maximum(echo[:, -1:], 0)
        say = 1 - self._strength(echo)[:, None]
        votes = echo[:, :-1] + say * self._network_votes(inputs)
        return self._cleaned(votes / (familiarity + say))

    def respond(self, inputs: Floats) -> Floats:
        intact = self.settings.lesion == "none"
        return self.joint_answer(inputs) if intact else self.network_answer(inputs)

    def knows(self, inputs: Floats, targets: Floats, tolerance: float) -> bool:
        # A lesion at test must not change how long training lasts.
        answer = self.respond if self.settings.lesion == "complete" else self.joint_answer
        return float(np.abs(answer(inputs) - targets).max()) <= tolerance

    def _strength(self, echo: Floats) -> Floats:
        """From 0 to 1: the least of the familiarity, each bit's size and each best word's lead."""
        sizes = np.where(self._bits, np.abs(echo[:, :-1]), 1.0)
        for at in self._choices:
            best = np.sort(echo[:, at], axis=1)[:, -2:]
            sizes[:, at] = (best[:, 1:] - best[:, :1]) / 2
        return np.asarray(np.clip(np.minimum(sizes.min(axis=1), echo[:, -1]), 0, 1))

    def _network_votes(self, inputs: Floats) -> Floats:
        return 2 * self.network.respond(inputs).astype(float) - 1

    def _cleaned(self, votes: Floats) -> Floats:
        """The strongest word of each slot, the nearer value of each bit, and the rest as it is."""
        answers = np.where(self._bits, votes > 0, np.clip(0.5 + 0.5 * votes, 0, 1))
        for at in self._choices:
            answers[:, at] = np.arange(at.stop - at.start) == votes[:, at].argmax(axis=1)[:, None]
        return np.where(np.isnan(votes), np.nan, answers)

    def replays_of(self, inputs: Floats, targets: Floats) -> Indices:
        """How often each of these items was replayed last night."""
        marks = map(pair_mark, inputs, targets)
        return np.array([self._replayed.get(mark, 0) for mark in marks], np.int64)

    def codes(self, inputs: Floats) -> Floats:
        return self.network.codes(inputs)

    def activations(self, inputs: Floats) -> list[Floats]:
        return self.network.activations(inputs)

    def weights(self) -> list[Floats]:
        return self.network.weights()

    def reliance(self, inputs: Floats, target: Floats) -> list[Floats]:
        return self.network.reliance(inputs, target)

    def stored(self) -> State:
        return super().stored() | {"store": self.state["store"], "cues": self._cue_rows()}

    def readings(self) -> dict[Measure, float]:
        return {STORED_CUES: self.state["most_cues"][0], REPLAYS: self.state["replays"][0]}

    def check_health(self) -> None:
        self.network.check_health()

    def snapshot(self) -> State:
        return super().snapshot() | {
            "marks": np.array(list(self._cues), np.int64),
            "today": np.array(sorted(self._today), np.int64),
            "cues": self._cue_rows(),
            "replayed": np.array(list(self._replayed.items()), np.int64).reshape(-1, 2),
        }

    def restore(self, snapshot: State) -> None:
        super().restore(snapshot)
        marks = self.state.pop("marks").tolist()
        self._today = set(self.state.pop("today").tolist())
        self._cues = dict(zip(marks, self.state.pop("cues"), strict=True))
        self._replayed = dict(self.state.pop("replayed").tolist())

    def _cue_rows(self) -> Floats:
        return np.array(list(self._cues.values()), float).reshape(-1, self._width)
