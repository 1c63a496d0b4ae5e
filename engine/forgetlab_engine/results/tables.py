"""A study's numbers as long tables, and any table as a CSV file."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from forgetlab_engine.arrays import Indices
from forgetlab_engine.charts.chart import Table
from forgetlab_engine.disk import replacing
from forgetlab_engine.experiment.variants import describe_value, value_of
from forgetlab_engine.measures.scoring import CURVE_KINDS
from forgetlab_engine.patterns.readers.spelling import guarded
from forgetlab_engine.study import Records, Study
from forgetlab_engine.study.shortfalls import Counts, counts

BLOCK_ROWS = 50_000
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


class Coded(NamedTuple):
    """A column that holds `labels[code]` for each code."""

    labels: Sequence[Any]
    codes: Indices


class Block(NamedTuple):
    """Rows that all start with the cells in `lead`."""

    lead: Sequence[Any]
    columns: Sequence[np.ndarray | Coded]


@dataclass(frozen=True)
class BlockRows:
    """Rows made a block at a time, so that a writer can work on whole columns."""

    blocks: Callable[[], Iterator[Block]]

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        for lead, columns in self.blocks():
            cells = [
                [one.labels[code] for code in one.codes] if isinstance(one, Coded) else one.tolist()
                for one in columns
            ]
            yield from zip(*map(repeat, lead), *cells, strict=False)


def write_csv(table: Table, path: Path) -> None:
    """UTF-8 with commas. None and NaN are empty cells.

    Text that a spreadsheet would take for a formula gets an apostrophe in front.
    """
    rows = table.rows
    chunks = map(_block_text, rows.blocks()) if isinstance(rows, BlockRows) else map(_line, rows)
    with replacing(path) as file:
        file.write(_line(table.columns).encode())
        file.writelines(chunk.encode() for chunk in chunks)


def _cell(value: Any) -> str:
    if value is None or (isinstance(value, float | np.floating) and math.isnan(value)):
        return ""
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float | np.number):
        return str(value)
    text = guarded(describe_value(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _line(cells: Sequence[Any]) -> str:
    # A lone empty cell is quoted, or readers would skip its row as a blank line.
    return (",".join(map(_cell, cells)) or '""' * len(cells)) + "\n"


def _block_text(block: Block) -> str:
    """Turning numbers into text is the slow part, so each distinct value is done once."""
    columns = []
    for column in block.columns:
        if isinstance(column, Coded):
            used, places = np.unique(column.codes, return_inverse=True)
            texts = np.array([_cell(column.labels[code]) for code in used], object)
        else:
            used, places = np.unique(column, return_inverse=True)
            texts = np.array(list(map(str, used)), object)
            texts[np.isnan(used)] = ""
        columns.append(texts[places].tolist())
    lead = "".join(f"{_cell(cell)}," for cell in block.lead)
    body = f"\n{lead}".join(map(",".join, zip(*columns, strict=True)))
    return f"{lead}{body}\n" if columns[0] else ""


def lead_cells(study: Study, variant: int, keys: Iterable[str]) -> list[Any]:
    """The condition, then the value of each of these settings."""
    one = study.experiment.variants[variant]
    return [one.condition, *(value_of(one.setup, key) for key in keys)]


def summary_table(study: Study, measures: Sequence[str] | None = None) -> Table:
    keys = study.experiment.varied_keys
    rows = []
    for variant in range(len(study.experiment.variants)):
        lead, published = lead_cells(study, variant, keys), study.published(variant)
        rows += [
            (
                *(*lead, name, *study.estimate(variant, name), published.get(name)),
                study.median(variant, name) if measure.is_capped_count else None,
                *counts(study, variant, measure),
            )
            for name, measure in study.measures([variant]).items()
            if measures is None or name in measures
        ]
    columns = ("measure", "mean", "ci_low", "ci_high", "n", "published", "median", *Counts._fields)
    return Table(("condition", *keys, *columns), rows)


def baseline_pairs(study: Study, baseline: str | None = None) -> list[tuple[int, int]]:
    """Each variant with the baseline condition's at the same point of the sweep.

    The baseline is by default the first condition. If there is no other, its first swept values
    are the baseline for the rest.
    """
    names, count = study.experiment.condition_names, len(study.experiment.variants)
    if baseline is not None:
        study.experiment.check_condition("baseline", baseline)
    if len(names) == 1:
        return [(variant, 0) for variant in range(1, count)]
    points, chosen = count // len(names), names.index(baseline or names[0])
    return [(n, chosen * points + n % points) for n in range(count) if n // points != chosen]


def differences_table(
    study: Study, baseline: str | None = None, measures: Sequence[str] | None = None
) -> Table:
    """Each variant minus its baseline, paired run for run."""
    keys, variants = study.experiment.varied_keys, study.experiment.variants
    rows = []
    for variant, other in baseline_pairs(study, baseline):
        lead, base = lead_cells(study, variant, keys), variants[other]
        shared = study.measures([other])
        rows += [
            (
                *(*lead, base.name, name, *study.difference(variant, other, name)),
                *(*counts(study, variant, measure), *counts(study, other, shared[name])),
            )
            for name, measure in study.measures([variant]).items()
            if name in shared and (measures is None or name in measures)
        ]
    columns = ("baseline", "measure", "difference", "ci_low", "ci_high", "n", *Counts._fields)
    of_baseline = (f"baseline_{name}" for name in Counts._fields)
    return Table(("condition", *keys, *columns, *of_baseline), rows)


def failures_table(study: Study) -> Table:
    keys, seed = study.experiment.varied_keys, study.experiment.seed
    rows = [
        (*lead_cells(study, variant, keys), run, seed, message)
        for variant, run, message in study.failures
    ]
    return Table(("condition", *keys, "run", "seed", "message"), rows)


def runs_table(study: Study) -> Table:
    def columns(records: Records) -> list[np.ndarray | Coded]:
        run, measure = np.indices(records.values.shape).reshape(2, -1)
        names = [known.name for known in records.layout.measures]
        return [records.runs[run], Coded(names, measure), records.values.ravel()]

    keys = study.experiment.varied_keys
    return _streamed(study, keys, ("run", "measure", "value"), "values", columns)


def curves_table(study: Study) -> Table:
    """A run's rows for a phase stop at the step where that phase ended."""

    def columns(records: Records) -> list[np.ndarray | Coded]:
        phases, tracks = records.layout.phases, records.layout.tracks
        phase_of = np.repeat(range(len(phases)), [len(phase.steps) for phase in phases])
        steps = np.concatenate([phase.steps for phase in phases])
        before = np.concatenate([(-1, *phase.steps[:-1]) for phase in phases])
        ends = records.ends[:, phase_of]
        names = [f"{track.name}_{kind}" for kind in CURVE_KINDS for track in tracks]
        values = records.curves.reshape(*ends.shape, len(names))
        run, point, measure = np.broadcast_to((before < ends)[..., None], values.shape).nonzero()
        return [
            records.runs[run],
            Coded([phase.name for phase in phases], phase_of[point]),
            np.minimum(steps, ends)[run, point],
            Coded(names, measure),
            values[run, point, measure],
        ]

    names = ("run", "phase", "step", "measure", "value")
    return _streamed(study, list(study.experiment.sweep), names, "curves", columns)


def items_table(study: Study) -> Table:
    """Every item at the end of every phase."""

    def columns(records: Records) -> list[np.ndarray | Coded]:
        layout = records.layout
        run, phase, item = np.indices(records.errors.shape).reshape(3, -1)
        return [
            records.runs[run],
            Coded([one.name for one in layout.phases], phase),
            Coded(layout.item_names, item),
            # Items held out or in no group have the code -1, which picks the last label.
            Coded([*layout.list_names, "unseen"], records.lists[run, item]),
            Coded([*layout.group_names, None], records.groups[run, item]),
            records.errors.ravel(),
            records.correct.ravel().astype(int),
        ]

    names = ("run", "phase", "item", "set", "group", "error", "correct")
    return _streamed(study, list(study.experiment.sweep), names, "errors", columns)


def _streamed(
    study: Study,
    keys: Sequence[str],
    names: Sequence[str],
    array: str,
    columns: Callable[[Records], Sequence[np.ndarray | Coded]],
) -> Table:
    """A table with up to one row for each value in the records' `array`."""

    def blocks() -> Iterator[Block]:
        for variant in range(len(study.experiment.variants)):
            if records := study.records(variant):
                size = max(1, BLOCK_ROWS // records.arrays()[array][0].size)
                for start in range(0, len(records), size):
                    part = records.select(np.arange(start, min(start + size, len(records))))
                    yield Block(lead_cells(study, variant, keys), columns(part))

    return Table(("condition", *keys, *names), BlockRows(blocks))


STUDY_TABLES: dict[str, Callable[[Study], Table]] = {
    "summary": summary_table,
    "differences": differences_table,
    "runs": runs_table,
    "curves": curves_table,
    "items": items_table,
    "failures": failures_table,
}
