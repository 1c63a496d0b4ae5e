"""The one form that patterns take, whether generated or read from a file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, Mask

HELD_OUT = -1
UNGROUPED = -1


class Slot(NamedTuple):
    """Neighbouring units of which one is on, each standing for a word."""

    name: str
    start: int
    words: tuple[str, ...]

    @property
    def units(self) -> slice:
        return slice(self.start, self.start + len(self.words))


@dataclass(frozen=True, eq=False)
class PatternSet:
    """Items, one to a row. Targets run from 0 to 1; a model may aim short of the ends.

    `lists` and `groups` index `list_names` and `group_names`. An item in list HELD_OUT is scored
    but never taught. A group may be empty, so that its measures are missing and not absent.
    """

    inputs: Floats
    targets: Floats
    names: Sequence[str]
    lists: Indices
    list_names: tuple[str, ...]
    groups: Indices
    group_names: tuple[str, ...] = ()
    input_slots: tuple[Slot, ...] = ()
    target_slots: tuple[Slot, ...] = ()
    # Rows by columns, where a pattern can be drawn as a picture.
    input_shape: tuple[int, int] | None = None
    target_shape: tuple[int, int] | None = None
    # Groups with a part to play, where a generator knows them. No group has one by its name.
    rule_group: int | None = None
    unshared_group: int | None = None

    def __len__(self) -> int:
        return len(self.inputs)

    @cached_property
    def input_range(self) -> tuple[Floats, Floats]:
        """Each unit's lowest and highest value."""
        return self.inputs.min(axis=0), self.inputs.max(axis=0)

    @cached_property
    def target_range(self) -> tuple[float, float]:
        return float(self.targets.min()), float(self.targets.max())

    @cached_property
    def regular_group(self) -> int:
        """The group that follows the rule, to which the others are exceptions: the largest."""
        if self.rule_group is not None:
            return self.rule_group
        return int(np.bincount(self.groups[self.groups != UNGROUPED], minlength=1).argmax())

    @cached_property
    def exceptions(self) -> Mask:
        """Among items made of slots, those in any group but the regular one."""
        is_odd = (self.groups != UNGROUPED) & (self.groups != self.regular_group)
        return np.asarray(is_odd & bool(self.input_slots))

    def in_list(self, number: int) -> Indices:
        return np.flatnonzero(self.lists == number)

    def in_group(self, name: str) -> Mask:
        number = self.group_names.index(name) if name in self.group_names else len(self.group_names)
        return np.asarray(self.groups == number)

    def mask(self, items: Indices) -> Mask:
        chosen = np.zeros(len(self), bool)
        chosen[items] = True
        return chosen

    def list_of(self, item: int) -> str:
        return "unseen" if self.lists[item] == HELD_OUT else self.list_names[self.lists[item]]

    def group_of(self, item: int) -> str:
        return "" if self.groups[item] == UNGROUPED else self.group_names[self.groups[item]]

    def in_words(self, outputs: Floats) -> tuple[str, ...]:
        """The strongest word in each target slot; empty with no answer, or no words."""
        if np.isnan(outputs).all():
            return ()
        return tuple(slot.words[int(outputs[slot.units].argmax())] for slot in self.target_slots)

    def with_list(
        self, list_name: str, names: Sequence[str], inputs: Floats, targets: Floats
    ) -> "PatternSet":
        """These patterns and one more list after them."""
        return replace(
            self,
            inputs=np.concatenate([self.inputs, inputs.astype(self.inputs.dtype)]),
            targets=np.concatenate([self.targets, targets.astype(self.targets.dtype)]),
            names=(*self.names, *names),
            lists=np.append(self.lists, [len(self.list_names)] * len(names)),
            list_names=(*self.list_names, list_name),
            groups=np.append(self.groups, [UNGROUPED] * len(names)),
        )


def slots_for(words_by_slot: dict[str, tuple[str, ...]]) -> tuple[Slot, ...]:
    """Slots laid end to end."""
    slots, start = [], 0
    for name, words in words_by_slot.items():
        slots.append(Slot(name, start, words))
        start += len(words)
    return tuple(slots)


def encode(slots: Sequence[Slot], choices: Indices) -> Floats:
    """Patterns with one unit on in each slot. `choices` is [item, slot]."""
    patterns = np.zeros((len(choices), slots[-1].units.stop), np.float32)
    starts = np.array([slot.start for slot in slots], np.int64)
    patterns[np.arange(len(choices))[:, None], choices + starts] = 1
    return patterns


HELD_OUT_NAMES = re.compile(r"unseen|test(ing)?|h[eo]ld[ _-]?out", re.IGNORECASE)
