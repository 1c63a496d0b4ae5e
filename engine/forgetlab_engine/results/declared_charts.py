"""The figures that an experiment declares in `[[figures]]`."""

from collections.abc import Sequence
from dataclasses import replace

from forgetlab_engine.charts.chart import Chart, Rule, Table, empty_chart
from forgetlab_engine.experiment.figure_choice import BY_CONDITION, FigureChoice
from forgetlab_engine.experiment.variants import describe_value, label_of
from forgetlab_engine.patterns.source import lettered
from forgetlab_engine.results.curve_charts import curves_chart
from forgetlab_engine.results.estimate_charts import estimates_chart, medians_table
from forgetlab_engine.results.estimate_panels import Group
from forgetlab_engine.results.heat_maps import spans_two_settings
from forgetlab_engine.results.matrix_chart import matrix_chart
from forgetlab_engine.results.run_charts import scatter, survival
from forgetlab_engine.study import Study
from forgetlab_engine.study.entries import Entry, Studies, baseline_pairs, entries_of, labelled
from forgetlab_engine.study.figure_faults import figure_faults
from forgetlab_engine.tables.study_tables import differences_table, stacked, summary_table

# The palette tells no more series than this apart.
_MOST_SERIES = 9
_KINDS_WITH_A_LEGEND = ("profile", "relation", "curves", "survival")


def declared_charts(study: Study) -> list[Chart]:
    """Those of the experiment's figures that its finished runs can fill."""
    charts = [declared_chart(study, figure) for figure in study.experiment.figures]
    return [chart for chart in charts if chart.panels]


def undrawn_charts(study: Study) -> list[Chart]:
    """A stand-in, whose caption gives the cause, for each figure lost to an unknown name."""
    faulty = [figure for figure in study.experiment.figures if figure_faults(study, figure)]
    return [chart for figure in faulty if not (chart := declared_chart(study, figure)).panels]


def declared_chart(study: Study, figure: FigureChoice) -> Chart:
    faults = " ".join(figure_faults(study, figure))
    if figure.minus not in ("", *study.experiment.condition_names):
        chart = empty_chart(figure.name)
    else:
        chart = draw(study.of_runs_that_learned() if figure.only_learned else study, figure)
        chart = replace(chart, basis="") if figure.title else chart
    if not faults:
        return chart
    if chart.panels:
        return replace(chart, caption=f"{chart.caption} Something is left out. {faults}")
    title = f"{figure.title or figure.name} (not drawn)"
    return empty_chart(figure.name, title, f"The figure '{figure.name}' is not drawn. {faults}")


def draw(studies: Studies, figure: FigureChoice) -> Chart:
    """Every chart of a study is made here, whether the experiment declares it or not."""
    every = entries_of(studies)
    pairs = baseline_pairs(every[0].study, figure.minus or None) if figure.differences else []
    baselines = {every[place]._replace(baseline=other): every[other] for place, other in pairs}
    entries = [
        entry
        for entry in (baselines if figure.differences else every)
        if (not figure.conditions or entry.variant.condition in figure.conditions)
        and (
            not figure.across
            or entry.is_flat(figure.across)
            or entry.value(figure.across) is not None
        )
    ]
    chart = _of_its_kind(studies, figure, entries, baselines)
    panels = list(chart.panels)
    if figure.letters:
        lettering = zip(lettered(len(panels)), panels, strict=True)
        panels = [replace(one, title=f"{letter}  {one.title}".strip()) for letter, one in lettering]
    if figure.reference is not None and figure.kind not in ("matrix", "heatmap"):
        rule = Rule(figure.reference, "muted", figure.reference_label)
        panels = [replace(panel, layers=[rule, *panel.layers]) for panel in panels]
    return replace(chart, name=figure.name, title=figure.title or chart.title, panels=panels)


def _of_its_kind(
    studies: Studies, figure: FigureChoice, entries: Sequence[Entry], baselines: dict[Entry, Entry]
) -> Chart:
    found = ([one.study.measure(one.place, name) for one in entries] for name in figure.measures)
    taken = (list(filter(None, measure_of)) for measure_of in found)
    measures = [
        max(measure_of, key=lambda measure: measure.bounds[1]) for measure_of in taken if measure_of
    ]
    parts: dict[str, list[Entry]] = {}
    for entry in entries:
        parts.setdefault(_panel_of(entry, figure.panels), []).append(entry)
    panels = {title: _groups(figure, part) for title, part in parts.items()}
    groups = max(panels.values(), key=len, default=[])
    has_legend = figure.kind in _KINDS_WITH_A_LEGEND or (figure.kind == "grouped" and measures[1:])
    if (
        len(measures) < figure.fewest_measures
        or (has_legend and len(groups) > _MOST_SERIES)
        or (figure.kind == "heatmap" and not spans_two_settings(entries))
        or (figure.across and all(entry.is_flat(figure.across) for entry in entries))
        or not any(len(entry.study.runs(entry.place)) for entry in entries)
    ):
        return empty_chart("", why="The finished runs do not fit this figure.")
    if figure.kind == "curves":
        shown = [entry.number for entry in entries]
        return curves_chart(
            studies, figure.quantity, shown, figure.tracks, figure.phases, figure.points
        )
    if figure.kind == "matrix":
        return matrix_chart(entries)
    if figure.kind == "scatter":
        return scatter(entries, *measures)
    if figure.kind == "survival":
        return survival([(*group[:2], group.entries[0]) for group in groups], measures[0])

    def table() -> Table:
        names = [measure.name for measure in measures]
        if figure.statistic == "median":
            return medians_table(entries, names, baselines)
        if baselines:
            return differences_table(labelled(studies)[0].study, figure.minus or None, names)
        return stacked(studies, lambda study: summary_table(study, names))

    return estimates_chart(figure, measures, panels, baselines, table)


def _groups(figure: FigureChoice, entries: Sequence[Entry]) -> list[Group]:
    """Variants that differ only in the setting on the x axis; without one, each by itself."""
    if not figure.across:
        is_swept = any(entry.swept for entry in entries)
        return [
            Group(e.title, f"condition{n}" if is_swept else e.color, [e])
            for n, e in enumerate(entries)
        ]
    if not figure.lines and {key for e in entries for key in e.swept} == {figure.across}:
        firsts = {entry.series: entry for entry in entries}.values()
        return [
            Group(e.label, e.color, [o for o in entries if o.series == e.series]) for e in firsts
        ]
    grouped: dict[str, list[Entry]] = {}
    has_flat = any(entry.is_flat(figure.across) for entry in entries)
    for by_condition in (has_flat, True):
        grouped = {}
        for entry in entries:
            grouped.setdefault(_group_label(figure, entry, by_condition), []).append(entry)
        places = [{e.value(figure.across) for e in members} for members in grouped.values()]
        if sum(map(len, places)) == len(entries):
            break
    return [
        Group(label or f"Our {figure.statistic} and 95% interval", f"condition{number}", members)
        for number, (label, members) in enumerate(grouped.items())
    ]


def _group_label(figure: FigureChoice, entry: Entry, by_condition: bool) -> str:
    keys = dict.fromkeys([figure.lines, *entry.swept])
    named = [_named(entry, key) for key in keys if key not in ("", figure.across, figure.panels)]
    return ", ".join([entry.label] * by_condition + named)


def _panel_of(entry: Entry, key: str) -> str:
    return entry.label if key == BY_CONDITION else key and _named(entry, key)


def _named(entry: Entry, key: str) -> str:
    setup = entry.variant.setup
    if key.endswith(".kind"):
        return str(getattr(setup, key.partition(".")[0]).label)
    return f"{label_of(setup, key)}: {describe_value(entry.value(key))}"
