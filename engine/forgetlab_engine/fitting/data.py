"""Points as something that an experiment's runs can be compared with."""

from collections.abc import Sequence

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.errors import ForgetlabError, suggest
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.figure_choice import FigureChoice
from forgetlab_engine.experiment.reference_points import ReferencePoint
from forgetlab_engine.measures.scoring import CURVE_KINDS
from forgetlab_engine.protocols.protocol import Plan
from forgetlab_engine.study import Study

DATA_FIGURE = "data"


def with_data(
    experiment: Experiment, points: Sequence[ReferencePoint], quantity: str
) -> Experiment:
    """With a figure of these points, in place of an earlier one. Each names its phase and track."""
    firsts = {name: first for name, (first, *_) in experiment.by_condition().items()}
    labels = {name: first.label for name, first in firsts.items()}
    plans = {name: first.setup.sample_plan() for name, first in firsts.items()}
    placed = [_placed(point, labels, plans) for point in points]
    on_curves = [point for point in placed if not point.measure]
    figure = {
        "name": DATA_FIGURE,
        "kind": "curves",
        "title": "The model beside the data",
        "quantity": quantity,
        "points": placed,
        "phases": list(dict.fromkeys(point.phase for point in on_curves)),
        "tracks": list(dict.fromkeys(point.track for point in on_curves)),
        "exact_steps": True,
    }
    shown = {(point.x, point.y) for point in points}
    others = [
        one
        for one in experiment.figures
        if one.name != DATA_FIGURE and {(point.x, point.y) for point in one.points} != shown
    ]
    return experiment.changed({"figures": [FigureChoice.parse(figure, "data"), *others]})


def data_in(experiment: Experiment) -> tuple[list[ReferencePoint], str]:
    """The points of its first figure that has any, and their quantity."""
    for figure in (one for one in experiment.figures if one.points):
        return [
            *figure.curve_points,
            *(one for one in figure.points if one.measure),
        ], figure.quantity
    raise ForgetlabError("There are no data to fit. Give a table of points.")


def _placed(
    point: ReferencePoint, labels: dict[str, str], plans: dict[str, Plan]
) -> ReferencePoint:
    condition = point.condition and _named(point.condition, labels, "condition")
    if point.measure:
        return point.model_copy(update={"condition": condition})
    plan = plans[condition or next(iter(labels))]
    phases = {phase.name: phase for phase in plan.phases}
    titles = {name: phase.title for name, phase in phases.items()}
    phase = phases[_named(point.phase, titles, "phase")] if point.phase else plan.phases[-1]
    if not point.x.is_integer() or point.x > phase.most_steps:
        raise ForgetlabError(
            f"The data have a point at step {point.x:g}, but the phase “{phase.title}” has only "
            f"the whole {phase.unit}s from 0 to {phase.most_steps:,}."
        )
    tracks = {track.name: track.label for track in plan.tracks}
    track = _named(point.track or phase.at_stake or plan.tracks[0].name, tracks, "track")
    return point.model_copy(update={"condition": condition, "phase": phase.name, "track": track})


def _named(typed: str, labels: dict[str, str], what: str) -> str:
    for name, label in labels.items():
        if typed.casefold() in (name.casefold(), label.casefold()):
            return name
    raise ForgetlabError(
        f"The data name the {what} '{typed}', and there is none. {suggest(typed, labels)}"
    )


def answers_to(study: Study, figure: FigureChoice) -> Floats:
    """[run, point]: what each run gives where the figure has a point. NaN for a failed run."""
    names, found = study.experiment.condition_names, []
    for point in figure.points:
        values = np.full(study.experiment.runs, np.nan)
        found.append(values)
        if (records := study.records(names.index(point.condition or names[0]))) is None:
            continue
        layout = records.layout
        if point.measure:
            known = {one.name: one.label for one in layout.measures}
            column = layout.columns[_named(point.measure, known, "measure")]
            low, high = layout.measures[column].bounds
            if not low <= point.y <= high:
                problem = f"The measure '{point.measure}' runs from {low:g} to {high:g}"
                raise ForgetlabError(f"{problem}, but the data give it as {point.y:g}.")
            values[records.runs - 1] = records.values[:, column]
            continue
        phase = [one.name for one in layout.phases].index(point.phase)
        steps = layout.phases[phase].steps
        # A free setting can shorten a phase, which then holds its last value.
        at = layout.points_of(phase).start + steps.index(min(int(point.x), steps[-1]))
        track = [one.name for one in layout.tracks].index(point.track)
        values[records.runs - 1] = records.curves[:, at, CURVE_KINDS.index(figure.quantity), track]
    return np.array(found).T
