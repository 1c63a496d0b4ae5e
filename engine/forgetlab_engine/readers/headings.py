"""What a column's heading says, and roles to propose where it says nothing."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote, unquote

import numpy as np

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
_PHRASE = re.compile(r"(?:in|out) \D", re.IGNORECASE)
_LIKELY = {"item": Role.NAME, "id": Role.NAME, "list": Role.SET, "task": Role.SET}
_USUAL = re.compile(
    r"(?:word|cue|stimul(?:us|i)|response|answer|question|item|label|class|categor(?:y|ie)|list|task"
    r"|prompt|term|definition|meaning|translation|front|back|source|verb|noun|stem|present|past"
    r"|singular|plural|spelling|sound|pronunciation|orthography|phonology|country|capital"
    r"|english|french|german|spanish|italian|dutch|[abxy])s?(?:[ _]?(?:\d+|[ab]|tense|form))?"
    r"|(?:v|col|column|var)[ _]?\d+|\w+_\w+",
    re.IGNORECASE,
)

INDEX = "row"
"""What the column of row names or numbers is called, which pandas and R leave with no heading."""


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


def stated_roles(names: Sequence[str], legacy: bool) -> list[Role]:
    """'In onset' is an input among its like, but 'in a cupboard' is one feature among others."""
    roles = list(map(stated_role, names))
    if legacy:
        return [Role.IGNORE if role == Role.FREQUENCY else role for role in roles]
    others = {name.lower() for name, role in zip(names, roles, strict=True) if role == Role.IGNORE}
    if others - {INDEX, *_LIKELY}:
        return [Role.IGNORE if _PHRASE.match(n) else r for n, r in zip(names, roles, strict=True)]
    return roles


def are_usual_headings(cells: Sequence[str]) -> bool:
    names = [tidy(cell) for cell in cells if cell.strip()]
    return 2 * sum(bool(_USUAL.fullmatch(name)) for name in names) > len(names) - (len(names) > 2)


def bare_name(name: str) -> str:
    """'onset' for 'in_onset'."""
    prefix = _PREFIXES.get(stated_role(name))
    return (prefix.sub("", name, count=1) if prefix else name) or name


def with_labels(columns: Sequence[Column]) -> list[Column]:
    """For a table that heads its inputs: the names and lists that its other columns give."""
    found = list(columns)
    for n, column in enumerate(columns):
        is_name = column.name == INDEX or column.name.lower() == "item"
        likely = _LIKELY.get(column.name.lower()) if not is_name else Role.NAME
        is_apt = likely == Role.SET or (is_name and column.numbers is None)
        if likely and is_apt and all(one.role != likely for one in found):
            found[n] = replace(column, role=likely, stated=False)
    return found


def counts_rows(column: Column) -> bool:
    """Whether it runs 0, 1, 2, ... or 1, 2, 3, ... down the table."""
    if column.numbers is None or column.width > 1 or len(column.numbers) < 4:
        return False
    return column.numbers[0, 0] in (0, 1) and bool((np.diff(column.numbers[:, 0]) == 1).all())


def propose_roles(columns: Sequence[Column], has_index: bool = False) -> tuple[Column, ...]:
    """For a table with no inputs headed as such: a split of its other columns by position."""
    roles = [column.role for column in columns]
    for n, column in enumerate(columns):
        likely = _LIKELY.get(column.name.lower())
        if likely and likely not in roles and len(columns) > 2:
            roles[n] = likely
    if has_index and columns[0].numbers is None and Role.NAME not in roles:
        roles[0] = Role.NAME
    free = [n for n, role in enumerate(roles) if role == Role.IGNORE and n >= has_index]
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
    pairs = zip(columns, roles, strict=True)
    return tuple(replace(one, role=role, stated=role == one.role) for one, role in pairs)
