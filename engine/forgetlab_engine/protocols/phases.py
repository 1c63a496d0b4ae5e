"""The kinds of phase, each with its own way of counting steps."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple

from forgetlab_engine.arrays import Indices


class Mix(NamedTuple):
    """How a phase's items are presented. They consist of `parts`, with these `shares` of trials.

    Without shares, the items' frequencies decide. With `blocks`, the parts take turns that often.
    """

    parts: tuple[Indices, ...] = ()
    shares: tuple[float, ...] = ()
    blocks: int = 0
    shuffled: bool = True


@dataclass(frozen=True)
class Phase:
    """A named stretch of a run.

    It trains `items` for `limit` epochs, or until all are within `criterion`. A step is an epoch.
    `batch` says what is trained with them: what the rehearsal scheme plans, the same as in the
    phase before, or nothing. A `new_task` starts without momentum.

    `story` tells a viewer what is going on, and `at_stake` names the track to report on. `goal`
    completes "Plain ... in 12 cycles" or, with `even_steps`, "Plain has ... 12 items".
    """

    name: str
    title: str
    story: str
    items: Indices
    limit: int
    criterion: float | None
    goal: str = ""
    at_stake: str = ""
    unit: str = "epoch"
    batch: Literal["planned", "same", "alone"] = "planned"
    new_task: bool = True
    by_hand: bool = False
    mix: Mix = field(default_factory=Mix)
    tests: tuple[int, ...] = ()
    """Steps at which curves are recorded, beside the usual ones."""

    even_steps: ClassVar[bool] = False
    """Whether all steps are taken and matter alike. If not, the first are given more room."""
    least_epochs: ClassVar[int] = 0
    trains: ClassVar[bool] = True

    @property
    def most_steps(self) -> int:
        return self.limit

    @property
    def bouts(self) -> int:
        return 1

    @property
    def ends_task(self) -> bool:
        """Whether the task before it is over."""
        return self.new_task

    def ticks_in_step(self, length: int) -> int:
        """Of the steps that `limit` counts, in a bout whose epochs have this length."""
        return length

    def new_items(self, bout: int) -> Indices:
        return self.items

    def arriving(self, bout: int) -> list[int]:
        """The items of which the protocol hears before and after this bout."""
        return []

    def position(self, bouts: int, epochs: int, tick: int, length: int) -> tuple[int, int]:
        """Whole steps and the patterns since, `tick` into a bout whose epochs have this length."""
        return epochs + tick // length, tick % length

    def tick_at(self, step: int, tick: int, bouts: int, length: int) -> int:
        """The inverse of `position`, within the bout under way."""
        return step * length + min(tick, length)

    def next_epoch(self, step: int, tick: int, length: int) -> tuple[int, int]:
        return step + 1, 0

    def steps_at(self, step: int, tick: int) -> float:
        """A position as a number, for an axis."""
        return step + min(tick / len(self.items), 0.999)

    def position_at(self, steps: float) -> tuple[int, int]:
        return divmod(int(steps * len(self.items) + 1e-6), len(self.items))


class Epochs(Phase):
    """So many epochs, all of which are trained."""

    even_steps = True


class Test(Phase):
    """Every item is tested, and nothing is trained."""

    trains = False


class Trials(Phase):
    """A step is one pattern presented, and `limit` counts those."""

    even_steps = True

    def ticks_in_step(self, length: int) -> int:
        return 1

    def position(self, bouts: int, epochs: int, tick: int, length: int) -> tuple[int, int]:
        return epochs + tick, 0

    def tick_at(self, step: int, tick: int, bouts: int, length: int) -> int:
        return step + tick

    def next_epoch(self, step: int, tick: int, length: int) -> tuple[int, int]:
        return (step // length + 1) * length, 0

    def steps_at(self, step: int, tick: int) -> float:
        return step

    def position_at(self, steps: float) -> tuple[int, int]:
        return int(steps + 1e-9), 0


class Arrivals(Phase):
    """Each item gets a bout of its own, of one epoch to `limit`. A step is an item."""

    even_steps = True
    least_epochs = 1

    @property
    def most_steps(self) -> int:
        return len(self.items)

    @property
    def bouts(self) -> int:
        return len(self.items)

    @property
    def ends_task(self) -> bool:
        return True

    def new_items(self, bout: int) -> Indices:
        return self.items[bout : bout + 1]

    def arriving(self, bout: int) -> list[int]:
        return [int(self.items[bout])]

    def position(self, bouts: int, epochs: int, tick: int, length: int) -> tuple[int, int]:
        return bouts, tick

    def tick_at(self, step: int, tick: int, bouts: int, length: int) -> int:
        return tick if step == bouts else self.limit * length

    def next_epoch(self, step: int, tick: int, length: int) -> tuple[int, int]:
        return step, (tick // length + 1) * length

    def steps_at(self, step: int, tick: int) -> float:
        # How many ticks an item will take is not known ahead.
        return step + tick / (tick + 500)

    def position_at(self, steps: float) -> tuple[int, int]:
        return int(steps + 1e-9), 0
