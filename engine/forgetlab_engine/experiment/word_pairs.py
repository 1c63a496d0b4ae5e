"""Lists of word pairs, as people type them or copy them from a page or a spreadsheet."""

import re
from collections.abc import Mapping

from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.readers import Choice, Column, Role, SourceTable
from forgetlab_engine.readers.bounds import quoted
from forgetlab_engine.readers.spelling import tidy

# The surest first, so that "New York, Albany" and "to go<tab>aller, partir" are each one pair.
_SEPARATORS = r"\t+", r"->|=>|[=→]", r"\s[-–—]\s", ";", "[,，]", ":", r"\s+", "[-–—]"
_NUMBERING = re.compile(r"^\s*(\d+[.)]|[-•*])\s+")


def pairs_table(lists: Mapping[str, str]) -> Choice:
    """`lists` holds each list's text by its name, with a cue and its answer on each line."""
    rows: list[tuple[str, str, str]] = []
    for name, text in lists.items():
        if not text.strip():
            raise ForgetlabError(f"{name} is empty. Give it a cue and an answer on each line.")
        for number, line in enumerate(text.splitlines(), 1):
            if line.strip():
                rows.append((name, *_pair(line, f"{name}, line {number}")))
    roles = {"list": Role.SET, "cue": Role.INPUT, "answer": Role.TARGET}
    columns = tuple(
        Column(heading, role, texts=texts)
        for (heading, role), texts in zip(roles.items(), zip(*rows, strict=True), strict=True)
    )
    table = SourceTable("Word pairs", columns, range(1, len(rows) + 1), settled=True)
    return Choice(table, table.roles)


def _pair(line: str, where: str) -> tuple[str, str]:
    bare = _NUMBERING.sub("", line).strip()
    splits = (re.split(separator, bare) for separator in _SEPARATORS)
    words = [tidy(word) for word in next((one for one in splits if len(one) > 1), [])]
    if len(words) != 2 or not all(words):
        raise ForgetlabError(
            f"{where}: {quoted(line.strip())} is not one cue and one answer. Put a comma or a tab "
            "between the two."
        )
    return words[0], words[1]
