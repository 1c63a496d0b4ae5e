"""What can be shown of studies. It is built off the window's thread, and has no Qt in it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from forgetlab_engine.charts.chart import Chart, empty_chart
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.measures.scoring import CURVE_LABELS
from forgetlab_engine.results.curve_charts import curves_chart
from forgetlab_engine.results.declared_charts import declared_chart
from forgetlab_engine.results.study_charts import (
    difference_chart,
    measure_chart,
    scatter_chart,
    standard_charts,
)
from forgetlab_engine.study import Study
from forgetlab_engine.study.entries import Entry, LabelledStudy, entries_of, leading_measures
from forgetlab_engine.tables import summary
from forgetlab_engine.tables.study_tables import stacked, summary_table

MEASURE, DIFFERENCE, SCATTER, TABLE = "measure", "difference", "scatter", "table"
VIEWS = {
    MEASURE: "Any measure",
    DIFFERENCE: "Paired differences",
    SCATTER: "One measure against another",
    **{kind: f"Curves: {label.lower()}" for kind, label in CURVE_LABELS.items()},
    TABLE: "Summary table",
}
OVERLAID = (MEASURE, SCATTER, *CURVE_LABELS, TABLE)
FIGURE = "figure:"
_MOST_ROWS = 5000


class ViewChoice(NamedTuple):
    """Whatever is empty, or is not to be had, gives way to the first on offer."""

    view: str = ""
    measure: str = ""
    across: str = ""
    baseline: str = ""


class Row(NamedTuple):
    measure: Measure
    cells: tuple[str, ...]


class Shown(NamedTuple):
    """`entries` are what the chart's points belong to."""

    choice: ViewChoice
    views: dict[str, str]
    measures: dict[str, Measure]
    baselines: dict[str, str]
    chart: Chart
    rows: list[Row]
    entries: list[Entry]
    has_unlearned: bool


def build(study: Study, studies: Sequence[LabelledStudy], wanted: ViewChoice) -> Shown:
    """`study` is the chosen one among `studies`, which are overlaid where the view allows."""
    figures = {FIGURE + chart.name: chart for chart in standard_charts(study, curves=False)}
    for one in study.experiment.figures:
        # One that is being edited stays in view, though it cannot be drawn as it stands.
        if wanted.view == FIGURE + one.name and wanted.view not in figures:
            figures[wanted.view] = replace(declared_chart(study, one), title=one.title or one.name)
    views = {key: one.title for key, one in figures.items()} | VIEWS
    leading, offered = leading_measures(study), list(views)
    measures = {one.name: one for one in leading}
    for _, other in studies:
        measures |= other.measures()
    baselines = {one.condition: one.label for one in study.experiment.variants}
    measure = _pick(wanted.measure, list(measures))
    choice = ViewChoice(
        _pick(wanted.view, OVERLAID if len(studies) > 1 and not wanted.view else offered),
        measure,
        _pick(wanted.across, sorted(measures, key=lambda name: name == measure)),
        _pick(wanted.baseline, list(baselines)),
    )
    drawn = studies if choice.view in OVERLAID else [LabelledStudy("", study)]
    entries = entries_of(drawn)
    chart = figures.get(choice.view) or _chart(drawn, choice)
    rows = _rows(entries, measures) if choice.view == TABLE else []
    return Shown(
        choice,
        views,
        measures,
        baselines,
        chart,
        rows,
        entries,
        any(one.has_unlearned for _, one in drawn),
    )


def _pick(wanted: str, offered: Sequence[str]) -> str:
    return wanted if wanted in offered else next(iter(offered), "")


def _chart(studies: Sequence[LabelledStudy], choice: ViewChoice) -> Chart:
    if not choice.measure:
        return empty_chart("study")
    if choice.view == MEASURE:
        return measure_chart(studies, choice.measure)
    if choice.view == DIFFERENCE:
        if choice.measure not in studies[0].study.measures():
            return empty_chart("difference", why="The chosen study lacks this measure.")
        return difference_chart(studies[0].study, choice.measure, choice.baseline)
    if choice.view == SCATTER:
        return scatter_chart(studies, choice.across, choice.measure)
    if choice.view == TABLE:
        return Chart("summary", "Summary", "", (), lambda: stacked(studies, summary_table))
    return curves_chart(studies, choice.view)


COLUMNS = ("Measure", "Condition", *summary.COLUMNS)


def _rows(entries: Sequence[Entry], measures: dict[str, Measure]) -> list[Row]:
    rows, published = [], [entry.study.published(entry.place) for entry in entries]
    for name, measure in list(measures.items())[: max(1, _MOST_ROWS // len(entries))]:
        for entry, paper in zip(entries, published, strict=True):
            if entry.study.measure(entry.place, name):
                cells = summary.summary_cells(entry.study, entry.place, measure, paper)
                rows.append(Row(measure, (measure.label, entry.title, *cells)))
    return rows
