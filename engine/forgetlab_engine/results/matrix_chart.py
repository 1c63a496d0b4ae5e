"""The task-by-task accuracy matrix of a sequence, as a heat map for each variant."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.charts.chart import (
    Axis,
    Chart,
    Image,
    Layer,
    Panel,
    Table,
    Text,
    empty_chart,
    grid_columns,
)
from forgetlab_engine.measures.transfer import HOW_TASKS_ARE_SCORED, matrix_cell
from forgetlab_engine.study import Records
from forgetlab_engine.study.cells import cell_of, describe_shortfalls
from forgetlab_engine.study.entries import Entry, describe_runs
from forgetlab_engine.study.statistics import estimate

_NAME, _TITLE = "accuracy-matrix", "Accuracy on each task, after each task"
_MOST_PANELS = 9
_MOST_NUMBERS_ACROSS = 21


def matrix_chart(entries: Sequence[Entry]) -> Chart:
    found = [(entry, entry.study.counted(entry.place)) for entry in entries]
    shown = [(e, own) for e, own in found if own and matrix_cell(0, 0).name in own.layout.columns]
    if not shown:
        return empty_chart(_NAME, _TITLE, "No finished run taught several lists in sequence.")
    drawn = shown[:_MOST_PANELS]
    columns = grid_columns(len(drawn), 3)
    caption = (
        "A row is a moment in training and a column is a task, so forgetting shows below the "
        f"diagonal, and transfer to tasks still to come above it. {HOW_TASKS_ARE_SCORED} Each cell "
        f"is a mean of {describe_runs(len(records) for _, records in drawn)}."
    )
    if len(drawn) < len(shown):
        caption += f" The first {len(drawn)} of {len(shown):,} combinations are shown."
    caption = " ".join([caption, *describe_shortfalls([cell_of(entry) for entry in entries])])
    panels = [_panel(entry, records, columns) for entry, records in drawn]
    return Chart(_NAME, _TITLE, caption, panels, lambda: _table(shown), columns)


def _task_names(records: Records) -> list[str]:
    """The lists taught in turn. Items drawn by hand make one more, which is no task."""
    layout = records.layout
    return [
        name for n, name in enumerate(layout.list_names) if matrix_cell(n, n).name in layout.columns
    ]


def _matrices(records: Records) -> Floats:
    """[run, after, task]"""
    column, tasks = records.layout.columns, range(len(_task_names(records)))
    return records.values[:, [[column[matrix_cell(i, j).name] for j in tasks] for i in tasks]]


def _panel(entry: Entry, records: Records, columns: int) -> Panel:
    means, names = 100 * _matrices(records).mean(axis=0), _task_names(records)
    ends = -0.5, len(names) - 0.5
    layers: list[Layer] = [Image(means, ends, ends, "activation", (0, 100), "Correct (%)")]
    if len(names) * columns <= _MOST_NUMBERS_ACROSS:
        layers += [
            Text(task, after, f"{mean:.0f}", "paper" if mean > 50 else "ink")
            for (after, task), mean in np.ndenumerate(means)
        ]
    # Columns are narrow, so they take first words alone if those tell the tasks apart.
    firsts = [name.partition(" ")[0] for name in names]
    across = firsts if len(set(firsts)) == len(names) else names
    x = Axis("Task tested", ends, tuple(enumerate(across)))
    return Panel(
        entry.title, x, Axis("After learning", ends[::-1], tuple(enumerate(names))), layers
    )


def _table(shown: Sequence[tuple[Entry, Records]]) -> Table:
    keys = list(dict.fromkeys(key for entry, _ in shown for key in entry.variant.swept))

    def rows() -> Iterator[Sequence[Any]]:
        for entry, records in shown:
            lead = entry.variant.condition, *map(entry.variant.swept.get, keys)
            names, matrices = _task_names(records), _matrices(records)
            for after, task in np.ndindex(matrices.shape[1:]):
                cell = estimate(matrices[:, after, task], matrix_cell(after, task))
                yield *lead, names[after], names[task], *cell

    return Table(("condition", *keys, "after", "task", "mean", "ci_low", "ci_high", "n"), rows())
