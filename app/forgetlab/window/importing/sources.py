"""A file or pasted cells, and all that the user has said about it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from forgetlab_engine import readers
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment.import_proposal import Stop
from forgetlab_engine.readers import Choice, Role, SourceTable
from forgetlab_engine.readers.choosing import padded
from forgetlab_engine.readers.table import SINGLE_COLUMNS

PASTED = "Pasted cells"
_SPAN = re.compile(r"(\d{1,9})(?:[-–:](\d{0,9}))?")


class Options(NamedTuple):
    """How to read. None leaves it to the reader."""

    sheet: str | None = None
    header: bool | None = None
    encoding: str | None = None


class Read(NamedTuple):
    """`has_gaps` is whether the file may say 'no target' anywhere."""

    choice: Choice
    has_gaps: bool


@dataclass(eq=False)
class ImportSource:
    """`lists` holds the rows' lists once the user names any. `units` widens sparse layers.

    `partner` is a file that holds the targets.
    """

    given: Path | str
    partner: Path | None = None
    options: Options = field(default_factory=Options)
    table: SourceTable | None = None
    problem: str = ""
    has_gaps: bool = False
    sheets: tuple[str, ...] = ()
    roles: tuple[Role, ...] = ()
    lists: tuple[str, ...] | None = None
    units: dict[Role, int] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.given.name if isinstance(self.given, Path) else PASTED

    def read(self, should_stop: Stop) -> Read:
        sheet, header, encoding = self.options
        read = partial(readers.read_file, header=header, encoding=encoding, should_stop=should_stop)
        if isinstance(self.given, str):
            table = readers.read_text(self.given, PASTED, header=header, should_stop=should_stop)
        else:
            table = read(self.given, sheet=sheet)
        if self.partner:
            table = readers.paired(table, read(self.partner))
        targets = (one.numbers for one in table.columns if one.stated and one.role == Role.TARGET)
        says_none = any(one is not None and np.isnan(one).any() for one in targets)
        has_gaps = table.negative_may_be_gap or (says_none and "header" not in table.options)
        return Read(readers.proposed(table), has_gaps)

    def take(self, read: Read) -> None:
        choice, self.has_gaps = read
        self.table, self.roles, self.units = choice.table, tuple(choice.roles), {}
        self.sheets, self.lists = choice.table.sheets, tuple(choice.lists or ()) or None

    def list_of(self, row: int) -> str:
        return self.lists[row] if self.lists else self._own_lists([row])[0]

    def put_in_list(self, rows: Sequence[range], name: str) -> None:
        assert self.table is not None
        lists = list(self.lists or self._own_lists(range(len(self.table))))
        for span in rows:
            lists[span.start : span.stop] = [name] * len(span)
        self.lists = tuple(lists)

    def give_role(self, columns: Sequence[range], role: Role) -> None:
        """A name, list, group or frequency comes from one column, so an earlier one is left out."""
        is_label = role in SINGLE_COLUMNS
        roles = [Role.IGNORE if is_label and one == role else one for one in self.roles]
        for span in columns:
            roles[span.start : span.stop] = [role] * len(span)
        if role == Role.SET:
            self.lists = None
        self.roles = tuple(roles)

    def give_coding(self, columns: Sequence[range], coding: str) -> None:
        assert self.table is not None
        coded = tuple(
            one.coded(coding) if one.can_be_coded and any(at in span for span in columns) else one
            for at, one in enumerate(self.table.columns)
        )
        self.table = replace(self.table, columns=coded)

    def has_columns_of(self, other: "ImportSource") -> bool:
        ours, theirs = ([c.name for c in s.table.columns] if s.table else [] for s in (self, other))
        return ours == theirs

    def choice(self) -> Choice:
        if self.table is None:
            raise ForgetlabError(self.problem)
        columns = tuple(
            replace(one, numbers=padded(one, max(one.width, self.units[one.role])))
            if one.padding is not None and one.role in self.units
            else one
            for one in self.table.columns
        )
        return Choice(replace(self.table, columns=columns), self.roles, self.lists)

    def _own_lists(self, rows: Sequence[int]) -> list[str]:
        assert self.table is not None
        default = self.table.list_name
        if Role.SET not in self.roles:
            return [default] * len(rows)
        column = self.table.columns[self.roles.index(Role.SET)]
        return [column.cell(row) or default for row in rows]


def parse_spans(text: str, count: int) -> list[range]:
    """'1-3, 7, 10-' as ranges from 0, or nothing if it is not such a text or passes `count`."""
    if text.strip().lower() == "all":
        return [range(count)] if count else []
    spans = []
    for part in re.sub(r"\s*(?:[-–:]|to)\s*", "-", text).replace(",", " ").split():
        if not (match := _SPAN.fullmatch(part)):
            return []
        first = int(match[1])
        last = first if match[2] is None else int(match[2] or count)
        if not 1 <= first <= last <= count:
            return []
        spans.append(range(first - 1, last))
    return spans


def describe_spans(spans: Sequence[range], count: int) -> str:
    ordered = sorted(set(spans), key=lambda span: span.start)
    if range(count) in ordered:
        return "all"
    return ", ".join(f"{s.start + 1}-{s.stop}" if len(s) > 1 else str(s.stop) for s in ordered)
