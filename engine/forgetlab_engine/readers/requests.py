"""Files read as options ask, for the command line, experiment files and Python."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from forgetlab_engine.patterns.coding import WHOLE
from forgetlab_engine.patterns.pattern_set import PatternSet
from forgetlab_engine.readers import checks
from forgetlab_engine.readers.assembly import Assembled, assemble
from forgetlab_engine.readers.bounds import PatternFileError, Reading, Spell, quoted
from forgetlab_engine.readers.choosing import choose, is_count, names_headings, with_coding
from forgetlab_engine.readers.opening import read_file
from forgetlab_engine.readers.pairing import paired, partners
from forgetlab_engine.readers.proposal import class_column, has_classes, options_for
from forgetlab_engine.readers.table import Choice, Column, Role, SourceTable
from forgetlab_engine.readers.tasks import suits_tasks


class Request(NamedTuple):
    """A file, with the keys of its table in an experiment file."""

    path: Path
    inputs: str | None = None
    targets: str | None = None
    coding: str | None = None
    sheet: str | None = None
    header: bool | None = None
    encoding: str | None = None
    list: str | None = None
    holds: str | None = None
    legacy: bool = False


def read_requests(
    requests: Sequence[Request],
    spell: Spell,
    *,
    rescale: bool = False,
    no_target: float | None = None,
    tasks: int | None = None,
    known: dict[Any, SourceTable] | None = None,
) -> Assembled:
    """`spell` writes the options that notes advise. `known` keeps tables for another call."""
    known, choices, counted = {} if known is None else known, [], []
    for request, partner in _pairs(requests):
        table = _table(request, known)
        if partner:
            table = paired(table, _table(partner, known))
        choice = with_coding(choose(table, request.inputs, request.targets), request.coding)
        choices.append(replace(choice, lists=(request.list or "").strip() or choice.lists))
        specs = request.inputs, request.targets
        if not (table.settled or table.legacy) and any(map(is_count, specs)):
            counted.append((table, choice))
    patterns, notes = assemble(choices, rescale=rescale, no_target=no_target, tasks=tasks)
    advice = [one for pair in counted for one in _doubts(*pair, patterns)]
    if problem := checks.describe_target_range(patterns):
        advice.append(_reaching(problem, choices[0].columns(Role.TARGET)))
    if suits_tasks(patterns):
        advice.append(PatternFileError("The classes can be dealt into tasks.", {"tasks": 2}))
    spelt = [one.spelt(spell) for one in advice]
    return Assembled(patterns, (*notes, *spelt, *checks.describe_conflicts(patterns)))


def _pairs(requests: Sequence[Request]) -> list[tuple[Request, Request | None]]:
    """Each file of patterns, and any that holds its targets."""
    free = {one.path: one for one in requests if not (one.holds or one.legacy)}
    by_name = partners(list(free))
    pairs: list[tuple[Request, Request | None]] = []
    for request in requests:
        if request.holds == "targets":
            if not pairs or pairs[-1][1]:
                raise Reading(request.path.name).error("put it after the file of its inputs.")
            pairs[-1] = pairs[-1][0], request
        elif request.path not in by_name.values():
            pairs.append(
                (request, free[by_name[request.path]] if request.path in by_name else None)
            )
    return pairs


def _table(request: Request, known: dict[Any, SourceTable]) -> SourceTable:
    path, inputs, targets, _, sheet, header, encoding, *_, legacy = request
    if header is None and not legacy and (names_headings(inputs) or names_headings(targets)):
        header = True
    if (key := (path, sheet, header, encoding, legacy)) not in known:
        known[key] = read_file(path, sheet=sheet, header=header, encoding=encoding, legacy=legacy)
    return known[key]


def _doubts(table: SourceTable, choice: Choice, patterns: PatternSet) -> Iterator[PatternFileError]:
    """Counts take columns from the left, where many data sets keep the class."""
    if Role.TARGET not in choice.roles:
        return
    reading, found = Reading(table.source), class_column(table)
    is_input = found is not None and choice.roles[found] == Role.INPUT
    hint = f"{quoted(table.columns[found or 0].name)} looks like the class, but is an input."
    if checks.has_one_target(patterns):
        problem = "read so, no target varies, and there is nothing to learn."
        advice = hint if is_input else "Name the columns, or give their ranges."
        raise reading.error(f"{problem} {advice}", **options_for(table) if is_input else {})
    if is_input:
        doubt = reading.error(hint, **options_for(table))
        if checks.describe_target_range(patterns) and len(choice.columns(Role.TARGET)) == 1:
            raise doubt
        yield doubt


def _reaching(problem: str, targets: list[Column]) -> PatternFileError:
    if not has_classes(targets):
        return PatternFileError(f"{problem} They can be rescaled to fit.", {"rescale": True})
    advice = "If they are classes, give each a unit; if they are amounts, rescale them."
    coding = {"coding": f"{targets[0].name}:{WHOLE}"}
    return PatternFileError(f"{problem} {advice}", coding, {"rescale": True})
