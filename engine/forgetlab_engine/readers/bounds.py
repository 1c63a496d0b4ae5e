"""What ends a reading early: a fault in the file, a limit or the user."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice, starmap
from typing import TypeAlias

from forgetlab_engine import limits
from forgetlab_engine.errors import ForgetlabError

MAX_FILE_BYTES = limits.MAX_PATTERN_FILE_BYTES
MAX_UNPACKED_BYTES = 2 * 10**9
MAX_SHEET_CELLS = 60_000_000
MAX_LINE_LENGTH = 4_000_000
MAX_COLUMNS = 2 * limits.MAX_UNITS + 100

# Few enough that no single call holds the interpreter for more than about 10 ms.
BLOCK_CELLS = 50_000


Spell: TypeAlias = Callable[[str, object], str]


def as_option(key: str, value: object) -> str:
    key = key.replace("_", "-")
    if isinstance(value, bool):
        return f"--{key}" if value else f"--no-{key}"
    return f'--{key} "{value}"' if " " in str(value) else f"--{key} {value}"


class PatternFileError(ForgetlabError):
    """`problem` names the file, the place in it and the mend.

    Each of `examples` holds options that would get past it. An interface spells them in its way.
    """

    def __init__(self, problem: str, *examples: Mapping[str, object]) -> None:
        super().__init__(problem, *examples)
        self.problem, self.examples = problem, examples

    def spelt(self, spell: Spell) -> str:
        options = ", or ".join(" ".join(starmap(spell, one.items())) for one in self.examples)
        return f"{self.problem} For example: {options}" if options else self.problem

    def __str__(self) -> str:
        return self.spelt(as_option)


class ReadingStopped(Exception):
    """The caller's `should_stop` became true."""


def never() -> bool:
    return False


@dataclass
class Reading:
    """One source being read: its name for messages, and what the user should be told of it.

    `legacy` keeps to the guesses of 0.1.0, wrong ones too, for the experiments that it saved.
    """

    source: str
    should_stop: Callable[[], bool] = never
    notes: list[str] = field(default_factory=list)
    legacy: bool = False

    def error(self, problem: str, place: str = "", **example: object) -> PatternFileError:
        return PatternFileError(f"{self.source}{', ' if place else ''}{place}: {problem}", example)

    def note(self, text: str) -> None:
        self.notes.append(f"{self.source}: {text}")

    def check_stop(self) -> None:
        if self.should_stop():
            raise ReadingStopped

    def check_limit(self, size: int, limit: int, what: str, place: str = "") -> None:
        if size > limit:
            problem = f"this makes at least {size:,} {what}, and the limit is {limit:,}."
            raise self.error(f"{problem} Use fewer.", place)

    def check_bytes(self, size: int, verb: str = "is") -> None:
        if size > MAX_FILE_BYTES:
            size_text, limit = map(limits.describe_bytes, (size, MAX_FILE_BYTES))
            raise self.error(f"it {verb} {size_text}, and the limit is {limit}. Split it.")

    def check_size(self, patterns: int, units: int) -> None:
        self.check_limit(patterns, limits.MAX_PATTERNS, "patterns")
        self.check_limit(patterns * units, limits.MAX_PATTERN_VALUES, "values")


def block_rows(width: int) -> int:
    return max(1, min(5_000, BLOCK_CELLS // max(1, width)))


def quoted(text: str) -> str:
    return f"'{text if len(text) <= 40 else text[:40] + '…'}'"


def listed(texts: Iterable[str], most: int = 6) -> str:
    first = list(islice(texts, most + 1))
    return ", ".join(map(quoted, first[:most])) + (" and more" if len(first) > most else "")
