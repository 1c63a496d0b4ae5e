"""What a column's heading says, and roles to propose where it says nothing."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote, unquote

from forgetlab_engine.patterns.coding import CODINGS, WHOLE
from forgetlab_engine.readers.spelling import tidy
from forgetlab_engine.readers.table import LAYERS, SINGLE_COLUMNS, Column, Role

_PREFIXES = {
    Role.INPUT: re.compile(r"inputs?[_ ]?|in(?:[_ .]|(?=\d)|$)", re.IGNORECASE),
    Role.TARGET: re.compile(r"(?:output|target)s?[_ ]?|out(?:[_ .]|(?=\d)|$)", re.IGNORECASE),
}
_DECLARED = re.compile(
    rf"(.*?)(?:\{{([^{{}}]*)\}})?(?:<({'|'.join(CODINGS)})>)?(?:<(\d{{1,6}})x(\d{{1,6}})>)?",
    re.DOTALL | re.IGNORECASE,
)
_RESERVED = re.compile(r"[%|{};\t]")
_LIKELY = {"item": Role.NAME, "id": Role.NAME, "list": Role.SET, "task": Role.SET}


class Heading(NamedTuple):
    """`in_vowel{a|e}` declares a column's words, `in_word<letters>` their coding, and `in_1<5x5>`
    its layer's shape.
    """

    name: str
    vocabulary: tuple[str, ...] | None = None
    shape: tuple[int, int] | None = None
    coding: str = WHOLE

    @classmethod
    def parse(cls, cell: str) -> "Heading":
        match = _DECLARED.fullmatch(tidy(cell))
        assert match
        name, words, coding, rows, columns = match.groups()
        words = words or ("" if coding else words)
        return cls(
            name.strip(),
            None if words is None else tuple(unquote(w.strip()) for w in words.split("|") if w),
            (int(rows), int(columns)) if rows else None,
            (coding or WHOLE).lower(),
        )

    def __str__(self) -> str:
        text = self.name
        if self.vocabulary or (self.vocabulary is not None and self.coding == WHOLE):
            words = (_RESERVED.sub(lambda m: quote(m[0]), word) for word in self.vocabulary)
            text += f"{{{'|'.join(words)}}}"
        text += f"<{self.coding}>" * (self.coding != WHOLE)
        return f"{text}<{self.shape[0]}x{self.shape[1]}>" if self.shape else text


def stated_role(name: str) -> Role:
    if name.lower() in SINGLE_COLUMNS:
        return Role(name.lower())
    return next((role for role, start in _PREFIXES.items() if start.match(name)), Role.IGNORE)


def bare_name(name: str) -> str:
    """'onset' for 'in_onset'."""
    prefix = _PREFIXES.get(stated_role(name))
    return (prefix.sub("", name, count=1) if prefix else name) or name


def propose_roles(columns: Sequence[Column]) -> tuple[Column, ...]:
    """For a table with no inputs headed as such: a likely split of its other columns."""
    roles = [column.role for column in columns]
    for n, column in enumerate(columns):
        likely = _LIKELY.get(column.name.lower())
        if likely and likely not in roles and len(columns) > 2:
            roles[n] = likely
    free = [n for n, role in enumerate(roles) if role == Role.IGNORE]
    numeric = [n for n in free if columns[n].numbers is not None]
    leads = free and columns[free[0]].numbers is None
    if leads and len(numeric) > 1 and Role.NAME not in roles:
        roles[free.pop(0)] = Role.NAME
    if Role.TARGET in roles or len(free) == 1:
        inputs = len(free)
    elif numeric and free[-1] not in numeric:
        inputs = len(free) - 1  # Features and then a category.
    else:
        inputs = (len(free) + 1) // 2
    for place, n in enumerate(free):
        roles[n] = LAYERS[place >= inputs]
    return tuple(replace(one, role=role) for one, role in zip(columns, roles, strict=True))
