"""Inputs in one file, and their targets in another."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from forgetlab_engine.readers.bounds import Reading, quoted
from forgetlab_engine.readers.proposal import with_classes
from forgetlab_engine.readers.table import LAYERS, Column, Role, SourceTable

# A lone x or y may as well name a list, unless it is an array.
_WORD = (
    r"(?<![a-z])(?:{}|{letter}(?=[_.-](?:train|test|val|npy))|(?<=[_.-]){letter}(?=\.npy))(?![a-z])"
)
_INPUTS = re.compile(_WORD.format("images?|inputs?|features", letter="x"), re.IGNORECASE)
_TARGETS = re.compile(_WORD.format("labels?|targets?|outputs?", letter="y"), re.IGNORECASE)
_ENDING = re.compile(r"[.-]idx\d.*|(?:\.\w+)?(?:\.gz)?$", re.IGNORECASE)


def partners(paths: Sequence[Path]) -> dict[Path, Path]:
    """For files of inputs, those among `paths` that are named as their targets."""
    targets = {
        (path.parent, _rest(path.name, _TARGETS).lower()): path
        for path in paths
        if _TARGETS.search(path.name) and not _INPUTS.search(path.name)
    }
    keys = {path: (path.parent, _rest(path.name, _INPUTS).lower()) for path in paths}
    return {
        path: targets[key]
        for path, key in keys.items()
        if _INPUTS.search(path.name) and key in targets
    }


def file_of_targets(spec: object) -> Path | None:
    """Where `targets` names a file and no column: it has a suffix or is IDX, and is there."""
    is_like = isinstance(spec, str) and re.search(r"\.[a-z]{2,4}$|-ubyte$", spec, re.IGNORECASE)
    if isinstance(spec, Path) or (is_like and os.path.isfile(str(spec))):  # noqa: PTH113
        return Path(str(spec))
    return None


def _rest(name: str, word: re.Pattern[str]) -> str:
    """'train' for train-images-idx3-ubyte.gz."""
    return _ENDING.sub("", word.sub("", name)).strip("_-. ")


def paired(inputs: SourceTable, targets: SourceTable) -> SourceTable:
    """Row by row. Names, lists and groups may stand in either."""
    reading = Reading(f"{inputs.source} + {targets.source}", notes=[*inputs.notes, *targets.notes])
    if len(inputs) != len(targets):
        raise reading.error(
            f"there are {len(inputs):,} inputs but {len(targets):,} targets. Give one for each "
            "pattern, with headings in both files or in neither."
        )
    labels = {one.role: one for one in inputs.columns if one.role not in (*LAYERS, Role.IGNORE)}
    columns = [_as(one, Role.INPUT) for one in inputs.columns]
    for column in targets.columns:
        if column.role not in labels:
            name = re.sub(r"^(?:column|input)\b", "target", column.name)
            columns.append(replace(_as(column, Role.TARGET), name=name))
            continue
        for row in range(len(inputs)):
            if (ours := labels[column.role].cell(row)) != (theirs := column.cell(row)):
                problem = f"the {column.role} is {quoted(ours)} in one and {quoted(theirs)} in the"
                raise reading.error(f"{problem} other. Sort them alike.", f"pattern {row + 1}")
    rest = _rest(inputs.source, _INPUTS) if _INPUTS.search(inputs.source) else inputs.list_name
    table = replace(
        inputs,
        source=reading.source,
        columns=tuple(columns),
        settled=True,
        doubtful_row=inputs.doubtful_row if targets.doubtful_row else "",
        # MNIST's test set is called t10k.
        list_name="test" if rest == "t10k" else rest or "A",
    )
    return replace(with_classes(table, reading), notes=tuple(reading.notes))


def _as(column: Column, role: Role) -> Column:
    return replace(column, role=role, stated=True) if column.role in LAYERS else column
