"""Lens example files, with one event to an example. Tcl code in them is skipped, never run."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.arrays import Floats
from forgetlab_engine.readers.bounds import PatternFileError, Reading, listed, quoted
from forgetlab_engine.readers.spelling import LARGEST, NUMBER, tidy
from forgetlab_engine.readers.table import Column, Role, SourceTable

_GAP = re.compile(r"(?:\s+|#[^\n]*)*+")
_END = r"(?![^\s;(){}\[\]#])"
_VALUE = re.compile(rf"(?:{NUMBER}|-){_END}")
_VALUES = re.compile(rf"{_VALUE.pattern}(?:\s+{_VALUE.pattern}){{0,2000}}")
_UNITS = re.compile(rf"(?:\*|(\d{{1,30}})(?:-(\d{{1,30}}))?){_END}")
_KEY = re.compile(r"(name|freq|proc|max|min|grace|defI|actI|defT|actT|[ITBitb])\s*:")
_GROUP = r"\s*(?:([^\W\d][^\s(){};]*)\s*)?"
_MOVE = re.compile(rf"\({_GROUP}(\d{{0,30}})\s*\)")
_ACTIVE = re.compile(rf"\{{{_GROUP}({NUMBER}|-)?\s*\}}")
_SIZES = re.compile(rf"\d+\s+\d+{_END}")
_EVENT = re.compile(r"\[(?:\s*(?:0|\*)(?![\d.-]))?")
_WORD = re.compile(r"[^\s;]+")
_CLOSERS = {"{": "}", "[": "]", "(": ")", '"': '"'}
_SETTINGS = ("proc", "max", "min", "grace", "defI", "actI", "defT", "actT")
_SEVERAL_EVENTS = (
    "this example has several timed events, and Forgetlab's networks take one input and one "
    "target. Write each event as an example."
)


@dataclass
class _Layer:
    """Runs of units as (start, stop, values). Other units take `rest`, or else the default."""

    runs: list[tuple[int, int, Floats | float]] = field(default_factory=list)
    rest: float | None = None


@dataclass
class _Example:
    line: int
    settings: dict[str, float]
    name: str = ""
    # By side, I or T, and then by the name of the group of units, if it has one.
    layers: dict[str, dict[str, _Layer]] = field(default_factory=dict)


class _Parser:
    def __init__(self, text: str, reading: Reading) -> None:
        self._text, self._reading = text, reading
        self._at, self._line, self._counted = 0, 1, 0
        self.widths: dict[tuple[str, str], int] = {}
        self.skipped_code = False

    def examples(self) -> list[_Example]:
        settings = {"defI": 0.0, "actI": 1.0, "defT": 0.0, "actT": 1.0}
        self._take(_SIZES)  # Lens skips them too.
        while (key := _KEY.match(self._text, self._skip())) and key[1] in _SETTINGS:
            self._at = key.end()
            self._setting(key[1], settings)
        self._take_mark(";")
        examples: list[_Example] = []
        while self._skip() < len(self._text):
            examples.append(self._example(dict(settings)))
            self._reading.check_size(len(examples), sum(self.widths.values()))
        return examples

    def _skip(self) -> int:
        gap = _GAP.match(self._text, self._at)
        self._at = gap.end() if gap else self._at
        return self._at

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._text, self._skip()):
            self._at = match.end()
        return match

    def _take_mark(self, mark: str) -> bool:
        found = self._text.startswith(mark, self._skip())
        self._at += found
        return found

    def _line_now(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _error(self, problem: str) -> PatternFileError:
        return self._reading.error(problem, f"line {self._line_now()}")

    def _unexpected(self, wanted: str) -> PatternFileError:
        word = self._take(_WORD)
        found = quoted(word[0]) if word else "';'" if self._take_mark(";") else "the file's end"
        return self._error(f"found {found}. Put {wanted} here.")

    def _number(self, text: str) -> float:
        if text == "-":
            return math.nan
        if abs(value := float(text)) > LARGEST:
            raise self._error(f"{quoted(text)} is too large. Use a smaller number.")
        return value

    def _setting(self, key: str, settings: dict[str, float]) -> None:
        if key == "proc":
            self._string()
        elif value := self._take(_VALUE):
            settings[key] = self._number(value[0])
        else:
            raise self._unexpected(f"a number for {key}:")
        self.skipped_code |= key == "proc"

    def _string(self) -> str:
        start = self._skip()
        opener = self._text[start : start + 1]
        if opener not in _CLOSERS:
            if word := self._take(_WORD):
                return word[0]
            raise self._unexpected("a word, or text in braces,")
        closer, depth = _CLOSERS[opener], 1
        marks = re.compile(rf"\\.|[{re.escape(opener + closer)}]")
        for mark in marks.finditer(self._text, start + 1):
            depth += -1 if mark[0] == closer else mark[0] == opener
            if not depth:
                self._at = mark.end()
                return self._text[start + 1 : mark.start()]
        raise self._error(f"this {opener} is never closed. Add the {closer}.")

    def _example(self, settings: dict[str, float]) -> _Example:
        example = _Example(self._line_now(), settings)
        while not self._take_mark(";"):
            self._reading.check_stop()
            if key := self._take(_KEY):
                self._field(key[1], example)
            elif self._take(_EVENT):
                while (key := self._take(_KEY)) and key[1] in _SETTINGS:
                    self._setting(key[1], settings)
                if not self._take_mark("]"):
                    raise self._error(_SEVERAL_EVENTS)
            elif not example.layers and (events := self._take(_UNITS)):
                if events[0] != "1":
                    raise self._error(f"{_SEVERAL_EVENTS} If these are values, put I: first.")
            else:
                raise self._unexpected("a value, a field such as I: or T:, or the closing ';'")
        return example

    def _field(self, key: str, example: _Example) -> None:
        if key == "name":
            example.name = tidy(self._string())
        elif len(key) > 1:
            self._setting(key, example.settings)
        else:
            start, legacy = self._at, self._reading.legacy
            for side in "IT" if key in "Bb" else key.upper():
                if side in example.layers:
                    raise self._error(f"{_SEVERAL_EVENTS} Or is a ';' missing before this?")
                self._at = start
                # b: gives both sides the same values.
                active = example.settings["actI" if key in "Bb" and not legacy else f"act{side}"]
                example.layers[side] = self._groups(side, key.isupper(), active)

    def _groups(self, side: str, is_dense: bool, usual: float) -> dict[str, _Layer]:
        groups: defaultdict[str, _Layer] = defaultdict(_Layer)
        name, unit, active = "", 0, usual
        while True:
            self._reading.check_stop()
            if is_dense and (run := self._take(_VALUES)):
                values = np.array([self._number(one) for one in run[0].split()], np.float32)
                groups[name].runs.append(
                    (unit, self._reach(side, name, unit + len(values)), values)
                )
                unit += len(values)
            elif not is_dense and (units := self._take(_UNITS)):
                if units[0] == "*":
                    groups[name] = _Layer(rest=active)
                    self._reach(side, name, 0)
                    continue
                first, last = int(units[1]), int(units[2] or units[1])
                if last < first:
                    raise self._error(f"the range {units[0]} runs backwards. Swap its ends.")
                groups[name].runs.append((first, self._reach(side, name, last + 1), active))
            elif move := self._take(_MOVE):
                is_dense, name, unit = True, move[1] or "", int(move[2] or 0)
            elif value := self._take(_ACTIVE):
                is_dense, name = False, value[1] or ""
                active = self._number(value[2]) if value[2] else usual
            else:
                return groups

    def _reach(self, side: str, group: str, units: int) -> int:
        if units > self.widths.get((side, group), -1):
            place = f"line {self._line_now()}"
            self._reading.check_limit(units, limits.MAX_UNITS, "units in a layer", place)
            self.widths[side, group] = units
            self._reading.check_limit(len(self.widths), limits.MAX_LISTS, "groups", place)
        return units


def read_lens(text: str, reading: Reading) -> SourceTable:
    parser = _Parser(text, reading)
    examples = parser.examples()
    if not any("I" in example.layers for example in examples):
        raise reading.error("no example has inputs. Write one as in: I: 0 1 T: 1;")
    if parser.skipped_code:
        reading.note("every proc: is ignored.")
    columns = [Column("name", Role.NAME, texts=[example.name for example in examples])]
    if any("freq" in example.settings for example in examples) and not reading.legacy:
        frequencies = np.array([[one.settings.get("freq", 1)] for one in examples], np.float32)
        columns.append(Column("freq", Role.FREQUENCY, frequencies))
    for side, role in [("I", Role.INPUT), ("T", Role.TARGET)]:
        if not any(side in example.layers for example in examples):
            continue
        widths = {name: size for (of, name), size in parser.widths.items() if of == side} or {"": 0}
        groups = [_column(examples, side, *group, role, reading) for group in widths.items()]
        if len(groups) > 1:
            if "" in widths:
                raise reading.error(
                    f"some {role}s are in named groups and some not. Name them all."
                )
            reading.note(f"the {role} groups are joined in the order {listed(widths)}.")
            groups = [replace(group, padding=None) for group in groups]
        columns += groups
    return SourceTable(reading.source, tuple(columns), [one.line for one in examples], True)


def _column(
    examples: list[_Example], side: str, group: str, width: int, role: Role, reading: Reading
) -> Column:
    """No target stays NaN here, for whoever assembles the patterns to settle."""
    values = np.empty((len(examples), width), np.float32)
    padding = np.empty(len(examples), np.float32)
    is_spelt_out = True
    for row, example in enumerate(examples):
        reading.check_stop()
        layer = example.layers.get(side, {}).get(group, _Layer())
        rest = example.settings[f"def{side}"] if layer.rest is None else layer.rest
        values[row] = padding[row] = rest
        for start, stop, given in layer.runs:
            values[row, start:stop] = given
        is_spelt_out &= sum(np.size(given) for _, _, given in layer.runs) >= max(width, 1)
    if not is_spelt_out:
        reading.note(
            f"units that an example leaves out take the default. The file does not give the "
            f"number of {role}s{f' in {quoted(group)}' * bool(group)}, which is at least {width:,}."
        )
    return Column(group or role.title(), role, values, padding=padding)
