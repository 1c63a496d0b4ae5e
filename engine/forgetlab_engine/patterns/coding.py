"""How a column of words becomes units, and how units become an answer again."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, groupby, zip_longest
from typing import NamedTuple, TypeAlias

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, Mask

# What each slot of a column holds. A slot past the end of a short word holds "".
Symbols: TypeAlias = tuple[str, ...]

NOTHING = "-"
"""A word that fills its slot, and is left out of an answer that has others."""

_VOWELS = "aeiouàáâãäåæèéêëìíîïòóôõöøùúûüœɐɑɒɔəɚɛɜɝɪʊʌ"
_LETTER = re.compile(r".[\u0300-\u036f]*", re.DOTALL)
_SPELT_SYLLABLE = re.compile(rf"(.*?)((?:[{_VOWELS}]|(?<=.)y)+)(.*)", re.IGNORECASE | re.DOTALL)
_SPACED_SYLLABLE = re.compile(rf"(.*?)((?<!\S)[{_VOWELS}]\S*)(.*)", re.IGNORECASE | re.DOTALL)


def _syllable(word: str) -> Symbols:
    match = (_SPACED_SYLLABLE if " " in word else _SPELT_SYLLABLE).fullmatch(word)
    return match.groups() if match else (word, "", "")


def _features(cell: str) -> Symbols:
    return tuple(filter(None, map(str.strip, re.split("[,;]", cell))))


class Coding(NamedTuple):
    """`joint` stands between the symbols of an answer. With an `alphabet`, a column's slots are
    places in a row, which all offer the same symbols.
    """

    label: str
    split: Callable[[str], Sequence[str]]
    joint: str = ""
    alphabet: bool = False


WHOLE, FEATURES = "whole", "features"
CODINGS = {
    WHOLE: Coding("Whole words", lambda word: (word,)),
    "letters": Coding("Letters", _LETTER.findall, alphabet=True),
    "sounds": Coding("Sounds, between spaces", str.split, " ", alphabet=True),
    "syllable": Coding("Onset, vowel and rest", _syllable),
    FEATURES: Coding("Features, between commas", _features, ", "),
}


class Slot(NamedTuple):
    """Neighbouring units that each stand for a word. One is on, or of features any number.

    Unless its words are whole, a column has several slots, all with its name.
    """

    name: str
    start: int
    words: tuple[str, ...]
    coding: str = WHOLE

    @property
    def units(self) -> slice:
        return slice(self.start, self.start + len(self.words))

    @property
    def is_one_of(self) -> bool:
        return self.coding != FEATURES

    def choices(self, layer: Floats) -> Indices:
        """For each row, the strongest unit as a list of one, or whether each feature is on."""
        values = layer[:, self.units]
        return values.argmax(axis=1)[:, None] if self.is_one_of else (values > 0.5).astype(np.int64)

    def clean(self, layer: Floats) -> Floats:
        """The slot's units, at the 0 or 1 that its choices come to."""
        chosen = self.choices(layer)
        on = chosen == np.arange(len(self.words)) if self.is_one_of else chosen
        return np.asarray(on, layer.dtype)

    def read(self, layer: Floats) -> list[str]:
        words, chosen = np.array(self.words, object), self.choices(layer)
        if self.is_one_of:
            return list(words[chosen[:, 0]])
        return [CODINGS[FEATURES].joint.join(words[on > 0]) for on in chosen]


def slots_for(words_by_slot: dict[str, tuple[str, ...]]) -> tuple[Slot, ...]:
    """Slots laid end to end."""
    slots, start = [], 0
    for name, words in words_by_slot.items():
        slots.append(Slot(name, start, words))
        start += len(words)
    return tuple(slots)


def vocabularies(coding: str, cells: Iterable[str], declared: Sequence[str]) -> list[Symbols]:
    """The words of each slot that a column needs: those declared, then others as they appear."""
    split = list(map(CODINGS[coding].split, dict.fromkeys(cells)))
    symbols = tuple(dict.fromkeys(chain(declared, *split)))
    if CODINGS[coding].alphabet:
        return [("", *symbols)] * max(map(len, split))
    if coding in (WHOLE, FEATURES):
        return [symbols]
    return [tuple(dict.fromkeys(place)) for place in zip(*split, strict=True)]


def switch_on(column: Sequence[Slot], cells: Sequence[str], layer: Floats) -> None:
    """Code a cell in each row of `layer`. The column's slots must hold all their symbols."""
    places = [{word: slot.start + n for n, word in enumerate(slot.words)} for slot in column]
    split, units = CODINGS[column[0].coding].split, {}
    for cell in set(cells):
        if column[0].is_one_of:
            symbols = zip_longest(range(len(column)), split(cell), fillvalue="")
            units[cell] = [places[int(place)][symbol] for place, symbol in symbols]
        else:
            units[cell] = [places[0][feature] for feature in split(cell)]
    rows = np.repeat(np.arange(len(cells)), [len(units[cell]) for cell in cells])
    layer[rows, np.fromiter(chain.from_iterable(map(units.__getitem__, cells)), int)] = 1


def encode(slots: Sequence[Slot], choices: Indices) -> Floats:
    """Patterns with one unit on in each slot. `choices` is [item, slot]."""
    patterns = np.zeros((len(choices), slots[-1].units.stop), np.float32)
    starts = np.array([slot.start for slot in slots], np.int64)
    patterns[np.arange(len(choices))[:, None], choices + starts] = 1
    return patterns


def are_neighbours(inputs: Floats, others: Floats) -> Mask:
    """Whether each row's nearest among `others` differs in one slot, or in one or two features."""
    lengths = [rows.sum(axis=1) for rows in (inputs, others)]
    apart = lengths[0] + (lengths[1] - 2 * inputs @ others.T).min(axis=1)
    return np.asarray((apart > 0) & (apart <= 2))


def columns_of(slots: Sequence[Slot]) -> list[tuple[Slot, ...]]:
    """The slots that each column of words was coded in."""
    runs = groupby(
        slots, lambda slot: slot.start if slot.coding == WHOLE else (slot.name, slot.coding)
    )
    return [tuple(run) for _, run in runs]


def read_symbols(slots: Sequence[Slot], layer: Floats) -> list[Symbols]:
    return list(zip(*(slot.read(layer) for slot in slots), strict=True))


def spell(coding: str, symbols: Symbols) -> str:
    """One column's symbols as a word. A gap in the middle of it is shown as _."""
    if CODINGS[coding].alphabet:
        end = max((place for place, symbol in enumerate(symbols, 1) if symbol), default=0)
        symbols = tuple(symbol or "_" for symbol in symbols[:end])
    return CODINGS[coding].joint.join(symbols)


def phrases(slots: Sequence[Slot], rows: Sequence[Symbols]) -> list[str]:
    """The words of all columns, for each row of a symbol for each slot."""
    columns, start = [], 0
    for column in columns_of(slots):
        cells = [row[start : start + len(column)] for row in rows]
        words = {cell: spell(column[0].coding, cell) for cell in set(cells)}
        columns.append([words[cell] if words[cell] != NOTHING else "" for cell in cells])
        start += len(column)
    return [" ".join(filter(None, words)) or NOTHING for words in zip(*columns, strict=True)]
