"""A study's numbers as long tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from forgetlab_engine.charts.chart import Table
from forgetlab_engine.experiment.variants import value_of
from forgetlab_engine.measures.scoring import CURVE_KINDS
from forgetlab_engine.study import Records, Study
from forgetlab_engine.study.entries import Studies, baseline_pairs, labelled
from forgetlab_engine.study.shortfalls import Counts, counts
from forgetlab_engine.tables.writing import BLOCK_ROWS, Block, BlockRows, Coded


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
    return _streamed(study, study.experiment.swept_keys, names, "curves", columns)


def items_table(study: Study) -> Table:
    """Every item that is tested, at the end of every phase."""

    def columns(records: Records) -> list[np.ndarray | Coded]:
        layout = records.layout
        run, phase, item = tested = np.nonzero(~np.isnan(records.errors))
        answers, said = np.unique(records.answers[tested], return_inverse=True)
        return [
            records.runs[run],
            Coded([one.name for one in layout.phases], phase),
            Coded(layout.item_names, item),
            # Items held out or in no group have the code -1, which picks the last label.
            Coded([*layout.list_names, "unseen"], records.lists[run, item]),
            Coded([*layout.group_names, None], records.groups[run, item]),
            records.errors[tested],
            records.correct[tested].astype(int),
            Coded([answer.decode(errors="replace") or None for answer in answers], said.ravel()),
        ]

    names = ("run", "phase", "item", "set", "group", "error", "correct", "answer")
    return _streamed(study, study.experiment.swept_keys, names, "errors", columns)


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


def stacked(studies: Studies, table_of: Callable[[Study], Table]) -> Table:
    """One table for all the studies, led by a `study` column if there are several."""
    tables = [(label, table_of(study)) for label, study in labelled(studies)]
    if len(tables) == 1:
        return tables[0][1]
    columns = list(dict.fromkeys(column for _, table in tables for column in table.columns))

    def aligned(table: Table, row: Sequence[Any]) -> Iterable[Any]:
        return map(dict(zip(table.columns, row, strict=True)).get, columns)

    rows = [(label, *aligned(table, row)) for label, table in tables for row in table.rows]
    return Table(("study", *columns), rows)
