"""Putting a cue to every condition without teaching it, and making a new item of it."""

import csv
import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forgetlab_engine import readers
from forgetlab_engine.arrays import Floats
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.patterns.coding import CODINGS, columns_of, switch_on
from forgetlab_engine.playback.playback import Playback
from forgetlab_engine.readers.spelling import guarded, number_text

ADDED_LIST = "Added"
_MOST_NUMBERS_SHOWN = 10


class Cue(NamedTuple):
    """`item` is the known item whose input it is, if any."""

    inputs: Floats
    item: int | None = None


class Reply(NamedTuple):
    """`strength` is the output of the answer's weakest word, and NaN for numbers."""

    label: str
    answer: str
    strength: float


def has_typed_cues(patterns: PatternSet) -> bool:
    return sum(len(slot.words) for slot in patterns.input_slots) == patterns.inputs.shape[1]


def typed_cue(patterns: PatternSet, words: Sequence[str]) -> Cue:
    """From a word for each input column, or an item's name in place of the first."""
    names = [name.casefold() for name in patterns.names]
    if words[0].casefold() in names and not any(words[1:]):
        item = names.index(words[0].casefold())
        return Cue(patterns.inputs[item], item)
    inputs = np.zeros((1, patterns.inputs.shape[1]), np.float32)
    for column, word in zip(columns_of(patterns.input_slots), words, strict=True):
        word = next((one for one in column[0].words if one.casefold() == word.casefold()), word)
        symbols = CODINGS[column[0].coding].split(word)
        if column[0].is_one_of and len(symbols) > len(column):
            raise ForgetlabError(f"“{word}” is longer than any {column[0].name} so far.")
        for place, symbol in enumerate(symbols):
            if symbol not in column[place * column[0].is_one_of].words:
                missing = f"“{symbol}”" if symbol else f"an empty {column[0].name}"
                raise ForgetlabError(f"The network has no unit for {missing} yet.")
        switch_on(column, [word], inputs)
    return Cue(inputs[0])


def replies(playback: Playback, cue: Cue | None) -> list[Reply]:
    """From the conditions whose inputs have the cue's size."""
    found = []
    for watched in playback.runs:
        run, patterns = watched.run, watched.patterns
        if cue is None or len(cue.inputs) != patterns.inputs.shape[1]:
            continue
        inputs = run.setup.model.scaled(cue.inputs[None], run.given)
        outputs = run.model.respond(np.ascontiguousarray(inputs, run.model.dtype))
        item = len(patterns) if cue.item is None else cue.item
        answer = patterns.answers(outputs, np.array([item]))[0]
        if not patterns.target_slots and not np.isnan(outputs).any():
            answer = " ".join(f"{value:.1f}" for value in outputs[0, :_MOST_NUMBERS_SHOWN])
            answer += " …" * (outputs.shape[1] > _MOST_NUMBERS_SHOWN)
        strengths = [outputs[0, slot.units].max() for slot in patterns.target_slots]
        found.append(
            Reply(watched.label, answer or "no answer", float(min(strengths, default=np.nan)))
        )
    return found


def with_new_item(
    patterns: PatternSet, cue: Sequence[str] | Floats, answer: Sequence[str]
) -> PatternSet:
    """With one more item, last of all. A word that is new gets a unit of its own."""
    is_drawn = isinstance(cue, np.ndarray)
    inputs = list(map(number_text, cue)) if isinstance(cue, np.ndarray) else cue
    name = f"drawn {' '.join(answer)}" if is_drawn else " ".join(inputs)
    frequency = [] if patterns.frequencies is None else [number_text(patterns.frequencies.max())]
    row = io.StringIO()
    csv.writer(row).writerow(map(guarded, [name, ADDED_LIST, "", *frequency, *inputs, *answer]))
    text = "".join([*readers.exact_csv(patterns), row.getvalue()])
    table = readers.read_text(text, "The new item", header=True)
    return readers.assemble([readers.choose(table)]).patterns
