"""What a declared figure names and a study does not have."""

from collections.abc import Collection, Iterable

from forgetlab_engine.errors import suggest
from forgetlab_engine.experiment.figure_choice import FigureChoice
from forgetlab_engine.study import Study


def figure_faults(study: Study, figure: FigureChoice) -> list[str]:
    """A sentence or two for each unknown name. Until all runs are in, a measure may yet come."""
    faults = _unknown(
        "condition", [*figure.conditions, figure.minus], study.experiment.condition_names
    )
    records = map(study.records, range(len(study.experiment.variants)))
    layouts = [one.layout for one in records if one]
    if not (layouts and study.is_complete):
        return faults
    tracks = dict.fromkeys(track.name for layout in layouts for track in layout.tracks)
    phases = dict.fromkeys(phase.name for layout in layouts for phase in layout.phases)
    ends = {one.name: one.steps[-1] for layout in layouts for one in layout.phases}
    beyond = [
        one for one in figure.curve_points if one.x > ends.get(one.phase or [*ends][-1], one.x)
    ]
    return [
        *faults,
        *(f"A point at step {one.x:g} lies past the end of its phase." for one in beyond[:1]),
        *_unknown("measure", figure.measures, study.measures()),
        *_unknown("track", [*figure.tracks, *(point.track for point in figure.points)], tracks),
        *_unknown("phase", [*figure.phases, *(point.phase for point in figure.points)], phases),
    ]


def _unknown(what: str, named: Iterable[str], known: Collection[str]) -> list[str]:
    return [
        f"There is no {what} '{name}'. {suggest(name, known)}"
        for name in dict.fromkeys(named)
        if name and name not in known
    ]
