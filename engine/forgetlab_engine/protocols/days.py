"""A few new items a day, and then a test of recall by age."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.arrays import Indices
from forgetlab_engine.errors import SettingError
from forgetlab_engine.measures.measure import Measure, mean_or_missing
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.patterns.pattern_set import HELD_OUT
from forgetlab_engine.protocols.phases import Arrivals, Phase
from forgetlab_engine.protocols.protocol import (
    Conclusion,
    Outcome,
    Plan,
    Readings,
    Run,
    Track,
    TrainingProtocol,
)
from forgetlab_engine.protocols.readings import unseen_accuracy
from forgetlab_engine.protocols.tracks import pattern_tracks
from forgetlab_engine.randomness import Purpose, Streams
from forgetlab_engine.rehearsal import Rehearsal
from forgetlab_engine.settings import setting
from forgetlab_engine.wording import counted

RECENT = Measure(
    "recent",
    "Recent items recalled",
    "The share of the items from the last eighth of the days that are correct at the end.",
    "proportion",
    main=True,
)
REMOTE = Measure(
    "remote",
    "Remote items recalled",
    "The share of the items from the first half of the days that are correct at the end.",
    "proportion",
    main=True,
)
_USUAL_DAYS = 32


@dataclass(frozen=True)
class Daily(Arrivals):
    """Each day's items get a bout of their own. A step is a day."""

    per_day: int = 1

    @property
    def most_steps(self) -> int:
        return self.bouts

    @property
    def bouts(self) -> int:
        return -(-len(self.items) // self.per_day)

    def new_items(self, bout: int) -> Indices:
        return self.items[bout * self.per_day : (bout + 1) * self.per_day]

    def arriving(self, bout: int) -> list[int]:
        return []


class Days(TrainingProtocol):
    """Each day brings a few new items, list by list in random order, and ends with a night.

    A model with two memories replays at night. After the last night, recall is measured by age.
    """

    kind = "days"
    label = "A few items a day"

    items_per_day: int = setting(
        2,
        "Items a day",
        f"Left out, it is the fewest that bring every item within {_USUAL_DAYS} days.",
        main=True,
        ge=1,
        le=limits.MAX_PATTERNS,
    )
    max_epochs: int = setting(
        50,
        "Most epochs a day",
        "A day's items are trained for at least one epoch and at most this many.",
        ge=1,
        le=limits.MAX_EPOCHS,
    )

    def defaults_for(self, setup: Any) -> dict[str, Any]:
        per_day = -(-sum(setup.patterns.shape().lists) // _USUAL_DAYS)
        return super().defaults_for(setup) | {"items_per_day": per_day}

    def check(self, shape: Shape, rehearsal: Rehearsal) -> None:
        if self.items_per_day >= (taught := sum(shape.lists)):
            raise SettingError(
                "protocol.items_per_day",
                f"{counted(taught, 'item')} at {self.items_per_day:,} a day would all be of one "
                "age. Teach fewer a day, or add items.",
            )

    def plan(self, patterns: PatternSet, rehearsal: Rehearsal, streams: Streams) -> Plan:
        random = streams.generator(Purpose.ARRIVALS)
        lists = map(patterns.in_list, range(len(patterns.list_names)))
        items = np.concatenate([random.permutation(members) for members in lists])
        phase = Daily(
            "days",
            "Days and nights",
            "Each day brings a few new items. A model with two memories replays them at night.",
            items,
            self.max_epochs,
            self.stop_at,
            goal="been through",
            at_stake=REMOTE.name,
            unit="day",
            per_day=self.items_per_day,
        )
        days = phase.bouts

        def track(name: str, first: int, last: int, role: str) -> Track:
            members = items[(first - 1) * self.items_per_day : last * self.items_per_day]
            when = f"day {last:,}" if first == last else f"days {first:,}–{last:,}"
            return Track(name, f"{name.capitalize()} items ({when})", members, role, f"{name} item")

        tracks = (
            track(REMOTE.name, 1, days // 2, "old"),
            track(RECENT.name, days - (days - 1) // 8, days, "new"),
            *pattern_tracks(patterns),
        )
        return Plan((phase,), tracks, np.append(items, patterns.in_list(HELD_OUT)))

    def measure(self, run: Run, phase: Phase, outcome: Outcome) -> Readings:
        correct, (remote, recent, *_) = run.scores().correct, run.plan.tracks
        readings = {
            RECENT: mean_or_missing(correct[recent.items]),
            REMOTE: mean_or_missing(correct[remote.items]),
        }
        ages = phase.bouts - np.arange(len(phase.items)) // self.items_per_day
        youngest, oldest = 1, 2
        while youngest <= phase.bouts:
            measure = Measure(
                f"age_{youngest}_{oldest}",
                f"{youngest:,}–{oldest:,} days old",
                f"Items correct at the end, {youngest:,} to {oldest:,} nights after they came.",
                "proportion",
            )
            members = phase.items[(youngest <= ages) & (ages <= oldest)]
            readings[measure] = mean_or_missing(correct[members])
            youngest, oldest = oldest + 1, 2 * oldest
        return {**readings, **unseen_accuracy(run, "generalisation", "at the end")}

    def conclude(self, run: Run) -> Conclusion:
        # From the present answers, as a lesion may have been made after the last night.
        correct = run.scores().correct
        remote, recent = (one.score(int(correct[one.items].sum())) for one in run.plan.tracks[:2])
        return Conclusion(
            f"recalls {remote} and {recent}.", "did best on the recent items", RECENT.name
        )
