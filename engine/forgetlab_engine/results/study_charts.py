"""Charts of studies, finished or not. They stay cheap to build, however many runs there are.

Where several studies are overlaid, `entries_of(studies)[points.variant]` finds a picked run's
study and its variant's place in it.
"""

from typing import Any

from forgetlab_engine.charts.chart import Chart, empty_chart
from forgetlab_engine.experiment.figure_choice import FigureChoice
from forgetlab_engine.measures.transfer import AVERAGE_ACCURACY
from forgetlab_engine.results.curve_charts import curves_chart
from forgetlab_engine.results.declared_charts import declared_charts, draw, undrawn_charts
from forgetlab_engine.results.heat_maps import spans_two_settings
from forgetlab_engine.results.matrix_chart import matrix_chart
from forgetlab_engine.study import Study
from forgetlab_engine.study.entries import LabelledStudy as LabelledStudy
from forgetlab_engine.study.entries import (
    Studies,
    baseline_pairs,
    entries_of,
    find_measure,
    labelled,
    leading_measures,
)


def standard_charts(study: Study, *, curves: bool = True) -> list[Chart]:
    """The charts that stand for a study, led by the figures that its experiment declares.

    Those that cannot be drawn come last, with no panels and the cause as their caption.
    """
    leading = leading_measures(study)
    names = [measure.name for measure in leading]
    charts = [measure_chart(study, name) for name in names]
    charts += [survival_chart(study, one.name) for one in leading if one.is_capped_count]
    if names:
        charts.append(difference_chart(study, names[0]))
    if len(names) > 1:
        charts.append(scatter_chart(study, names[1], names[0]))
    if AVERAGE_ACCURACY.name in names:
        charts.append(matrix_chart(entries_of(study)))
    charts += [curves_chart(study, kind) for kind in ("accuracy", "error") if curves]
    declared = declared_charts(study)
    taken = {chart.name for chart in declared}
    usual = [chart for chart in charts if chart.panels and chart.name not in taken]
    taken |= {chart.name for chart in usual}
    return [*declared, *usual, *(one for one in undrawn_charts(study) if one.name not in taken)]


def measure_chart(studies: Studies, measure: str) -> Chart:
    """By condition; as lines if one setting is swept, and as heat maps if two are."""
    return _drawn(studies, measure, [measure], **_layout(studies))


def difference_chart(study: Study, measure: str, baseline: str | None = None) -> Chart:
    """Each condition minus the baseline (by default the first), paired run for run."""
    name, pairs = f"difference-{measure}", baseline_pairs(study, baseline)
    if not pairs:
        return empty_chart(name, why="A difference needs two conditions, or a sweep.")
    known, first = find_measure(study, measure), study.experiment.variants[pairs[0][1]]
    against = first.label if len(study.experiment.condition_names) > 1 else first.title
    return _drawn(
        study,
        name,
        [measure],
        **_layout(study),
        title=f"{known.label}: paired differences" if known else "",
        y_label=f"Difference from {against}",
        differences=True,
        minus=baseline or "",
        reference=0.0,
        reference_label="No difference",
    )


def scatter_chart(studies: Studies, across: str, up: str) -> Chart:
    """One measure against another, with a point for each run."""
    return _drawn(studies, f"scatter-{up}-against-{across}", [across, up], kind="scatter")


def survival_chart(studies: Studies, measure: str) -> Chart:
    """The share of runs that are still training, as a capped count goes up."""
    return _drawn(studies, f"survival-{measure}", [measure], kind="survival")


def _layout(studies: Studies) -> dict[str, str]:
    """Studies that sweep different settings are compared variant by variant."""
    sweeps = {tuple(study.experiment.swept_keys) for _, study in labelled(studies)}
    keys = sweeps.pop() if len(sweeps) == 1 else ()
    if len(keys) == 1:
        return {"kind": "lines", "across": keys[0]}
    return {"kind": "heatmap" if keys and spans_two_settings(entries_of(studies)) else "grouped"}


def _drawn(studies: Studies, name: str, measures: list[str], **keys: Any) -> Chart:
    if not all(find_measure(studies, measure) for measure in measures):
        return empty_chart(name)
    # Not validated, as a measure that is named after a user's list may have any letters.
    return draw(studies, FigureChoice.model_construct(name=name, measures=tuple(measures), **keys))
