"""The tables of real words and facts that come with Forgetlab. They are read as a user's are."""

import csv
import io
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from forgetlab_engine import limits
from forgetlab_engine.errors import SettingError, suggest
from forgetlab_engine.experiment.own_patterns import checked_shape
from forgetlab_engine.patterns import PatternSet, PatternSource, Shape
from forgetlab_engine.randomness import Streams
from forgetlab_engine.settings import setting
from forgetlab_resources import FOLDER

_TABLES = {
    "capitals": "Countries and capitals",
    "past-tense": "English past tenses",
    "reading": "English spellings and sounds",
    "penguin": "Plants, animals and the penguin",
}


class WordTable(PatternSource):
    """Real words or facts, which are the same in every run."""

    kind = "words"
    label = "Real words and facts"

    table: Literal["capitals", "past-tense", "reading", "penguin"] = setting(
        "capitals",
        "Table",
        "The English words have one syllable each, and come with their frequencies. They are "
        "coded by onset, vowel and what follows.",
        main=True,
        choices=_TABLES,
    )
    items: int = setting(
        0,
        "Items in a list",
        "How many to take from the top of each list, which for English words are the commonest. "
        "0 takes all.",
        main=True,
        ge=0,
        le=limits.MAX_PATTERNS,
    )
    lists: tuple[str, ...] = setting(
        (), "Lists", "Which of the table's lists to take, such as Europe, Asia. Empty takes all."
    )

    @property
    def needs_sizing(self) -> bool:
        return True

    def describe(self) -> str:
        return _TABLES[self.table]

    def shape(self) -> Shape:
        return _read(self.table, self.items, self.lists)[1]

    def build(self, streams: Streams) -> PatternSet:
        return _read(self.table, self.items, self.lists)[0]


@lru_cache(maxsize=8)
def _read(table: str, items: int, lists: tuple[str, ...]) -> tuple[PatternSet, Shape]:
    # Imported here, as most experiments need neither the readers nor their libraries.
    from forgetlab_engine import readers

    with (FOLDER / "data" / f"{table}.csv").open(encoding="utf-8", newline="") as file:
        rows = _chosen(list(csv.DictReader(file)), items, lists)
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    patterns, _ = readers.assemble([readers.choose(readers.read_text(text.getvalue(), table))])
    if "written" in rows[0]:
        said = patterns.answers(patterns.targets)
        spellings = [
            {patterns.rule_answers.get(item, ""): row["written by rule"], right: row["written"]}
            for item, (row, right) in enumerate(zip(rows, said, strict=True))
        ]
        patterns = replace(patterns, spellings=spellings)
    return patterns, checked_shape(patterns)


def _chosen(rows: list[dict[str, str]], items: int, lists: tuple[str, ...]) -> list[dict[str, str]]:
    known = {row["set"].casefold(): row["set"] for row in rows}
    chosen = []
    for name in dict.fromkeys(map(str.casefold, lists or known)):
        if name not in known:
            advice = suggest(name, known.values())
            raise SettingError("patterns.lists", f"this table has no list '{name}'. {advice}")
        chosen += [row for row in rows if row["set"] == known[name]][: items or None]
    return chosen
