"""The one form that patterns take, whether generated or read from a file."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, Mask
from forgetlab_engine.patterns.coding import Slot, Symbols, phrases, read_symbols
from forgetlab_engine.patterns.regular_rule import rule_symbols

HELD_OUT = -1
UNGROUPED = -1
_UNSPELT: Mapping[str, str] = {}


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
    frequencies: Floats | None = None
    # Where tasks have outputs of their own: which, as [task, output], and each item's task.
    heads: Mask | None = None
    tasks: Indices | None = None
    # The items that are scored, where scoring all would take longer than the training.
    tested: Indices | None = None
    # Where targets are sounds: for each item, how its likely answers are written.
    spellings: Sequence[Mapping[str, str]] = ()
    # What each list is called on screen.
    list_noun: str = "list"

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

    def answers(self, outputs: Floats, items: Indices | None = None) -> list[str]:
        """The outputs of these items, or all, in words. Empty for no answer, or no target slots."""
        if not self.target_slots:
            return [""] * len(outputs)
        rows, answers = np.flatnonzero(~np.isnan(outputs[:, 0])), np.full(len(outputs), "", object)
        symbols = read_symbols(self.target_slots, outputs[rows])
        answers[rows] = self._spelt(symbols, rows if items is None else items[rows])
        return list(answers)

    @cached_property
    def rule_answers(self) -> dict[int, str]:
        """What each exception would be by the rule, where the regular items show one."""
        exceptions = np.flatnonzero(self.exceptions)
        regular = np.flatnonzero(self.groups == self.regular_group)
        if not (len(exceptions) and len(regular) and self.target_slots):
            return {}
        layers, slots = (self.inputs, self.targets), (self.input_slots, self.target_slots)
        symbols = rule_symbols(layers, slots, regular, exceptions)
        return dict(zip(exceptions.tolist(), self._spelt(symbols, exceptions), strict=False))

    def _spelt(self, symbols: list[Symbols], items: Indices) -> list[str]:
        said = phrases(self.target_slots, symbols)
        if not self.spellings:
            return said
        known = [self.spellings[item] if item < len(self.spellings) else _UNSPELT for item in items]
        return [one.get(text, f"/{text}/") for one, text in zip(known, said, strict=False)]

    def _tasks_of(self, targets: Floats) -> Indices:
        assert self.heads is not None
        return np.asarray(self.heads[:, targets.argmax(axis=1)].argmax(axis=0))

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
            tasks=None if self.tasks is None else np.append(self.tasks, self._tasks_of(targets)),
            tested=None
            if self.tested is None
            else np.r_[self.tested, len(self) : len(self) + len(names)],
            frequencies=None
            if self.frequencies is None
            else np.pad(self.frequencies, (0, len(names)), "maximum"),
        )


HELD_OUT_NAMES = re.compile(r"unseen|test(ing)?|h[eo]ld[ _-]?out", re.IGNORECASE)
