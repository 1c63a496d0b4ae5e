"""What is happening, in plain sentences."""

from typing import NamedTuple

import numpy as np

from forgetlab_engine.playback.conclusions import Conclusion, conclude
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.spread import run_by_run
from forgetlab_engine.protocols import Phase, Track
from forgetlab_engine.simulation import Simulation
from forgetlab_engine.wording import counted, uncapitalised


class Narration(NamedTuple):
    """`reports` has a condition's label and a sentence about it."""

    when: str
    story: str
    reports: tuple[tuple[str, str], ...]


def narrate(scene: Scene) -> Narration:
    playback = scene.playback
    slot, lanes = playback.axis.slot_shown_at(playback.moment), playback.lanes
    if slot is None or slot.phase is None:
        story = playback.experiment.description or "Press Run to start teaching."
        return Narration(
            "Ready", story, tuple((lane.label, "has learned nothing yet.") for lane in lanes)
        )
    phase = slot.phase
    if playback.finished and not phase.by_hand:
        ends = [(lane.label, conclude(lane.run.setup.protocol, lane.run)) for lane in lanes]
        return Narration(
            "Finished",
            _verdict(scene, [end for _, end in ends]),
            tuple(
                (label, end.sentence + _unlearned(lane.run))
                for lane, (label, end) in zip(lanes, ends, strict=True)
            ),
        )
    step, tick = max(lane.run.position_in(phase) for lane in lanes)
    step += tick > 0
    out_of = f" of {phase.most_steps:,}" if phase.one_at_a_time else ""
    when = f"{phase.title}: {phase.unit.removeprefix('new ')} {step:,}{out_of}"
    return Narration(
        when, phase.story, tuple((lane.label, _report(lane.run, phase.name)) for lane in lanes)
    )


def _unlearned(run: Simulation) -> str:
    """What the conclusion took for granted and this run did not do, if anything."""
    readings = run.state.readings.items()
    missed = [measure.label for measure, raised in readings if measure.premise and raised]
    more = f", nor {counted(len(missed) - 1, 'more list')}" * (len(missed) > 1)
    return f" But it {uncapitalised(missed[0])} to the criterion{more}." if missed else ""


def _report(run: Simulation, phase_name: str) -> str:
    phase = next((phase for phase in run.phases if phase.name == phase_name), None)
    if phase is None:
        return "skips this phase."
    tracks = {track.name: track for track in run.plan.tracks}
    at_stake = tracks.get(phase.at_stake) or (run.plan.tracks[0] if phase.by_hand else None)
    tally = f" {_tally(run, at_stake)}" if at_stake and len(at_stake.items) else ""
    return f"{_effort(run, phase)}.{tally}"


def _effort(run: Simulation, phase: Phase) -> str:
    progress, (steps, _) = run.state.progress.get(phase.name), run.position_in(phase)
    spent = counted(steps, phase.unit)
    if phase.one_at_a_time:
        return f"has {phase.goal or 'had'} {spent}"
    if phase.criterion is None:
        return f"trained for {spent}" if progress and progress.done else "is still training"
    if not (progress and progress.done):
        largest = run.scores().error[phase.items].max()
        return f"is still learning, and its largest error is {largest:.2f}"
    if progress.capped:
        return f"had not quite {phase.goal} after {spent}"
    done = f"{phase.goal} in {spent}" if steps else "needed no training"
    if not phase.by_hand or np.isnan(saved := run.reading(f"{phase.name}_savings")):
        return done
    saving = f"a saving of {saved:.0%} on" if saved > 0 else "no faster than"
    return f"{done}, {saving} learning it afresh"


def _tally(run: Simulation, track: Track) -> str:
    correct = int(run.scores().correct[track.items].sum())
    return f"{track.label}: {correct:,} of {len(track.items):,} correct."


def _verdict(scene: Scene, ends: list[Conclusion]) -> str:
    """Which condition did best in this one run, and how often it does."""
    lanes, (_, claim, measure, sign) = scene.playback.lanes, ends[0]
    merits = sign * np.array([lane.run.reading(measure) for lane in lanes])
    if len(lanes) < 2 or len({end.claim for end in ends}) > 1 or np.isnan(merits).any():
        return "Drag the timeline to look back, or change a setting to see what it does."
    best = [lane for lane, merit in zip(lanes, merits, strict=True) if merit == merits.max()]
    if len(best) == len(lanes):
        return "In this run the conditions did equally well."
    verdict = f"In this run, {' and '.join(f'“{lane.label}”' for lane in best)} {claim}"
    if len(best) > 1 or scene.other_runs is None:
        return f"{verdict}."
    others = sign * run_by_run(scene.other_runs, measure)
    own = scene.other_runs.experiment.condition_names.index(best[0].condition)
    wins = (others[own] > np.delete(others, own, axis=0).max(axis=0)).sum()
    return f"{verdict}, as it did in {wins} of the first {others.shape[1]} runs."
