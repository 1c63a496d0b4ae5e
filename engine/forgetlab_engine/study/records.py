"""The numbers that finished runs leave behind, as arrays with a row for each run."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from forgetlab_engine.arrays import Floats, Indices, Mask, by_name
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.measures.scoring import CURVE_KINDS
from forgetlab_engine.protocols.stream import ARRIVALS_CAPPED
from forgetlab_engine.simulation import Setup, Simulation
from forgetlab_engine.simulation.segments import curve_steps

UPDATES = Measure(
    "updates",
    "Updates",
    "The number of patterns trained in the run.",
    "count",
    capped_by=ARRIVALS_CAPPED.name,
)


class PhaseLayout(NamedTuple):
    """`steps` are those at which curves were recorded, and count in `unit`s."""

    name: str
    title: str
    unit: str
    steps: tuple[int, ...]
    even_steps: bool


class TrackLayout(NamedTuple):
    name: str
    label: str
    role: str


@dataclass(frozen=True)
class Layout:
    """What the columns of Records mean. It is the same for all runs of one variant."""

    measures: tuple[Measure, ...]
    phases: tuple[PhaseLayout, ...]
    tracks: tuple[TrackLayout, ...]
    item_names: Sequence[str]
    list_names: tuple[str, ...]
    group_names: tuple[str, ...]

    @cached_property
    def columns(self) -> dict[str, int]:
        """Each measure's place along the second axis of `Records.values`."""
        return {measure.name: column for column, measure in enumerate(self.measures)}

    @cached_property
    def premises(self) -> tuple[Measure, ...]:
        return tuple(measure for measure in self.measures if measure.premise)

    def measure(self, name: str) -> Measure | None:
        return self.measures[self.columns[name]] if name in self.columns else None

    def joined(self, other: "Layout") -> "Layout | None":
        """With the measures and tracks of both, or None if they have the same."""
        if (self.measures, self.tracks) == (other.measures, other.tracks):
            return None
        measures = {one.name: one for one in (*self.measures, *other.measures)}
        tracks = {one.name: one for one in (*self.tracks, *other.tracks)}
        return replace(self, measures=tuple(measures.values()), tracks=tuple(tracks.values()))

    def points_of(self, phase: int) -> slice:
        """Where a phase lies along the second axis of `Records.curves`."""
        start = sum(len(earlier.steps) for earlier in self.phases[:phase])
        return slice(start, start + len(self.phases[phase].steps))


@dataclass(frozen=True, eq=False)
class Records:
    """A phase's curve holds its last value from the step in `ends` on."""

    layout: Layout
    runs: Indices  # [run]
    values: Floats  # [run, measure]
    ends: Indices  # [run, phase]
    curves: Floats  # [run, point, kind in CURVE_KINDS, track]
    errors: Floats  # [run, phase, item]
    correct: Mask  # [run, phase, item]
    answers: NDArray[np.bytes_]  # [run, phase, item], in UTF-8
    lists: Indices  # [run, item]
    groups: Indices  # [run, item]

    def __len__(self) -> int:
        return len(self.runs)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    def select(self, rows: Indices | Mask) -> "Records":
        return replace(self, **{name: array[rows] for name, array in self.arrays().items()})  # type: ignore[arg-type]

    def unlearned(self, premises: Sequence[Measure]) -> Mask:
        """The runs in which any of these premises failed."""
        columns = [self.layout.columns[premise.name] for premise in premises]
        return np.asarray((self.values[:, columns] > 0).any(axis=1))

    def laid_out_as(self, layout: Layout) -> "Records":
        """With that layout's measures and tracks. Those that were not recorded are missing."""
        tracks = [[track.name for track in one.tracks] for one in (self.layout, layout)]
        return replace(
            self,
            layout=layout,
            values=by_name(self.values, list(self.layout.columns), list(layout.columns)),
            curves=by_name(self.curves, *tracks),
        )

    @classmethod
    def of(cls, run: Simulation) -> "Records":
        """The record of one finished run."""
        state, patterns, phases = run.state, run.patterns, run.phases
        readings = {**state.readings, UPDATES._replace(phase=len(phases)): state.updates}
        points = run.setup.curve_points
        layout = Layout(
            tuple(readings),
            tuple(
                PhaseLayout(p.name, p.title, p.unit, curve_steps(p, points), p.even_steps)
                for p in phases
            ),
            tuple(TrackLayout(track.name, track.label, track.role) for track in run.plan.tracks),
            patterns.names,
            patterns.list_names,
            patterns.group_names,
        )
        items = np.array([[state.items[phase.name] for phase in phases]])
        unsaid = np.zeros(len(patterns), "S1")
        return cls(
            layout,
            runs=np.array([run.streams.run]),
            values=np.array([list(readings.values())], float),
            ends=np.array([[run.position_in(phase)[0] for phase in phases]]),
            curves=np.concatenate([state.curves[p.name] for p in phases], dtype=np.float32)[None],
            errors=items[:, :, 0].copy(),
            correct=items[:, :, 1] > 0,
            answers=np.array([[state.answers.get(one.name, unsaid) for one in phases]]),
            lists=patterns.lists[None].astype(np.int16),
            groups=patterns.groups[None].astype(np.int32),
        )

    @classmethod
    def joined(cls, parts: Sequence["Records"]) -> "Records":
        """All the parts' runs, in order of their numbers."""
        if len(parts) == 1:
            return parts[0]
        order = np.concatenate([part.runs for part in parts]).argsort()
        arrays = {
            name: np.concatenate([getattr(part, name) for part in parts])[order]
            for name in parts[0].arrays()
        }
        return cls(parts[0].layout, **arrays)


def bytes_per_run(setup: Setup) -> int:
    """A generous estimate, made without running anything."""
    shape = setup.patterns.shape()
    phases = setup.protocol.most_phases(shape) + len(setup.interventions)
    curves = phases * setup.curve_points * len(CURVE_KINDS) * (len(shape.lists) + 3)
    return 400 + 4 * curves + shape.items * ((6 + 20 * shape.has_target_slots) * phases + 6)
