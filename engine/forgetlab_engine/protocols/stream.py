"""A first batch, then one new item at a time (Gray & Wiles 1996; Robins 1995)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.arrays import Mask
from forgetlab_engine.errors import SettingError
from forgetlab_engine.measures.measure import Measure, mean_or_missing, slugs
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.patterns.coding import are_neighbours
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
from forgetlab_engine.protocols.readings import (
    code_overlap,
    regularisation,
    storage_costs,
    training_effort,
    unseen_accuracy,
)
from forgetlab_engine.protocols.tracks import pattern_tracks
from forgetlab_engine.randomness import Purpose, Streams
from forgetlab_engine.rehearsal import Rehearsal
from forgetlab_engine.settings import When, setting
from forgetlab_engine.wording import counted

GENERALISATION = Measure(
    "generalisation",
    "Generalisation from the first batch",
    "The share of the items not yet taught that are correct once the first batch is learned.",
    "proportion",
)
DOMAIN_AT_FIRST = Measure(
    "domain_at_first",
    "Domain correct after the first batch",
    "The share of all items, taught or not, that are correct once the first batch is learned.",
    "proportion",
)
GOODNESS = Measure(
    "goodness",
    "Goodness of the first batch",
    "The mean of (2 target - 1)(2 output - 1) over the first batch at the end (Robins 1995). "
    "1 is perfect and 0 is chance.",
    "signed",
    capped_by="arrivals_capped",
)
ARRIVALS_CAPPED = Measure(
    "arrivals_capped",
    "New items cut off before all was learned",
    "The share of new items after which training stopped short of the criterion.",
    "proportion",
)
FIRST_ITEMS = Measure(
    "first_items",
    "Items in the first batch",
    "The items that were taught together before any arrived singly.",
    "count",
)
_USUAL_FIRST_BATCH = 50
_DAMAGE = {
    "neighbours": Measure(
        "damage_to_neighbours",
        "Damage to an exception's neighbours",
        "The mean rise in error, while an arriving exception is learned, of regular items outside "
        "the batch that differ from it in one slot (for syllables, that share two letters). Of "
        "your own groups, the largest counts as regular.",
        "signed",
    ),
    "others": Measure(
        "damage_to_others",
        "Damage to other regular items",
        "The mean rise in error, while an arriving exception is learned, of regular items outside "
        "the batch that differ from it in more than one slot.",
        "signed",
    ),
}


class Stream(TrainingProtocol):
    """A first batch is learned. The other items then arrive one at a time, in random order.

    With each, the rehearsal scheme chooses which old items are trained too.
    """

    kind = "stream"
    label = "One item at a time"

    epochs_per_item: int = setting(
        46,
        "Most epochs per new item",
        "After a new item enters, training lasts at least one epoch and at most this many.",
        main=True,
        ge=1,
        le=limits.MAX_EPOCHS,
    )
    first_items: int = setting(
        0,
        "Items in the first batch",
        f"0 takes the first list or, if there is only one, {_USUAL_FIRST_BATCH} items or half of "
        "them, whichever is fewer. So every rehearsal scheme starts from the same knowledge.",
        ge=0,
        le=limits.MAX_PATTERNS,
    )
    tie_first_batch: bool = setting(
        False,
        "First batch fills the buffer",
        "Start with as many items as the rehearsal scheme holds, as Gray & Wiles do. Conditions of "
        "different sizes then also differ in what they know at the start.",
        applies_when=When(
            "the rehearsal scheme has a size, and the first batch is given none",
            lambda setup: setup.rehearsal.capacity() and not setup.protocol.first_items,
        ),
    )

    def _tied_count(self, rehearsal: Rehearsal) -> int:
        return (self.tie_first_batch and not self.first_items and rehearsal.capacity()) or 0

    def _first_count(self, lists: Sequence[int], rehearsal: Rehearsal) -> int:
        usual = lists[0] if len(lists) > 1 else max(1, min(_USUAL_FIRST_BATCH, lists[0] // 2))
        return self.first_items or self._tied_count(rehearsal) or usual

    def notes(self, setup: Any) -> list[str]:
        count = self._first_count(setup.patterns.shape().lists, setup.rehearsal)
        return [f"The first batch had {counted(count, 'item')}."]

    def check(self, shape: Shape, rehearsal: Rehearsal) -> None:
        first, taught = self._first_count(shape.lists, rehearsal), sum(shape.lists)
        if first >= taught:
            advice = f"Make it between 1 and {taught - 1:,}, or add" if taught > 1 else "Add"
            raise SettingError(
                "rehearsal.size" if self._tied_count(rehearsal) else "protocol.first_items",
                f"a first batch of {first:,} leaves none of the {counted(taught, 'item')} to "
                f"arrive later. {advice} items.",
            )

    def plan(self, patterns: PatternSet, rehearsal: Rehearsal, streams: Streams) -> Plan:
        random = streams.generator(Purpose.ARRIVALS)
        lists = [patterns.in_list(number) for number in range(len(patterns.list_names))]
        arrivals = np.concatenate([random.permutation(items) for items in lists])
        first, later = np.split(arrivals, [self._first_count(list(map(len, lists)), rehearsal)])
        by_group = [
            Track(
                f"first_batch_{slug}",
                f"First batch, {group}",
                first[patterns.in_group(group)[first]],
                f"group{number}",
                f"{group} item",
            )
            # The regular group is the bulk, whose curve would only repeat the first batch's.
            for number, (group, slug) in enumerate(_exception_groups(patterns).items(), 1)
        ]
        tracks = [
            Track("first_batch", "First batch", first, "old"),
            Track("later", "Later items", later, "new"),
            Track("domain", "All items", arrivals, "all"),
            *by_group,
            *pattern_tracks(patterns),
        ]
        phases = (
            Phase(
                "first_batch",
                "Learn the first batch",
                "A first batch of items is taught together.",
                first,
                self.max_epochs,
                self.stop_at,
                goal="learned it",
                at_stake="domain",
            ),
            Arrivals(
                "stream",
                "New items, one at a time",
                "New items arrive one by one, each trained with what the rehearsal scheme chooses.",
                later,
                self.epochs_per_item,
                self.stop_at,
                goal="been taught",
                at_stake=next(one.name for one in (*by_group, *tracks) if len(one.items)),
                unit="item",
                new_task=False,
            ),
        )
        return Plan(phases, tuple(tracks), np.append(arrivals, patterns.in_list(HELD_OUT)))

    def measure(self, run: Run, phase: Phase, outcome: Outcome) -> Readings:
        scores, (first, later) = run.scores(), run.plan.phases
        if phase is first:
            taught = np.append(first.items, later.items)
            return {
                **training_effort("first_batch", "the first batch", phase, outcome),
                **code_overlap(run, first.items, main=False),
                GENERALISATION: mean_or_missing(scores.correct[later.items]),
                DOMAIN_AT_FIRST: mean_or_missing(scores.correct[taught]),
            }
        readings = {
            **_final_accuracy(run),
            GOODNESS: mean_or_missing(scores.goodness[first.items]),
            ARRIVALS_CAPPED: outcome.capped / outcome.steps,
            FIRST_ITEMS: len(first.items),
            **storage_costs(run),
            **regularisation(run),
            **unseen_accuracy(run, "final_generalisation", "at the end"),
        }
        if _has_exceptions(run.patterns):
            for name, measure in _DAMAGE.items():
                readings[measure] = mean_or_missing(run.notes.get(name, np.empty(0)))
        return readings

    def conclude(self, run: Run) -> Conclusion:
        last, tracks = run.plan.phases[-1], {track.name: track for track in run.plan.tracks}
        at_stake, domain = (
            track.score(run.correct_after(last, track))
            for track in (tracks[last.at_stake], tracks["domain"])
        )
        sentence = f"now knows {at_stake} from its first batch, and {domain} in all."
        return Conclusion(sentence, "ended up knowing the most", "domain")

    def before_arrival(self, run: Run, item: int) -> None:
        if run.patterns.exceptions[item]:
            run.notes["error_before"] = run.scores().error

    def after_arrival(self, run: Run, item: int) -> None:
        if "error_before" not in run.notes:
            return
        patterns = run.patterns
        rise = run.scores().error - run.notes.pop("error_before")
        exposed = (patterns.groups == patterns.regular_group) & ~patterns.mask(run.memory.batch)
        units = np.r_[tuple(slot.units for slot in patterns.input_slots)]
        words = patterns.inputs[:, units]
        near = are_neighbours(words, words[item : item + 1])
        for name, items in ("neighbours", exposed & near), ("others", exposed & ~near):
            if items.any():
                run.notes[name] = np.append(run.notes.get(name, []), rise[items].mean())


def _has_exceptions(patterns: PatternSet) -> bool:
    return bool(patterns.input_slots) and len(patterns.group_names) > 1


def _exception_groups(patterns: PatternSet) -> dict[str, str]:
    named = enumerate(slugs(patterns.group_names).items())
    return {group: slug for number, (group, slug) in named if number != patterns.regular_group}


def _final_accuracy(run: Run) -> Readings:
    patterns, correct = run.patterns, run.scores().correct
    taught, in_batch = patterns.mask(run.memory.seen), patterns.mask(run.memory.batch)
    readings: dict[Measure, float] = {}
    slug = slugs(patterns.group_names)

    def add(name: str, label: str, what: str, items: Mask) -> None:
        for group in ("", *patterns.group_names):
            members = items & patterns.in_group(group) if group else items
            described = f"{group} {what}".strip()
            measure = Measure(
                f"{name}_{slug[group]}" if group else name,
                f"{label}, {group}" if group else label,
                f"The share of the {described} that are correct at the end.",
                "proportion",
                main=True,
                capped_by=ARRIVALS_CAPPED.name,
                named_by_user=bool(group),
            )
            readings[measure] = mean_or_missing(correct[members])

    add("domain", "Whole domain", "items taught", taught)
    first_batch = patterns.mask(run.plan.phases[0].items)
    add("first_batch", "First batch", "items of the first batch", first_batch)
    add("dropped", "Left the batch", "items no longer in the batch", taught & ~in_batch)
    for group in patterns.group_names:
        measure = Measure(
            f"{slug[group]}_in_batch",
            f"{group.capitalize()} items in the final batch",
            f"The share of the {group} items that are still in the batch at the end.",
            "proportion",
            named_by_user=True,
        )
        readings[measure] = mean_or_missing(in_batch[taught & patterns.in_group(group)] * 1.0)
    return readings
