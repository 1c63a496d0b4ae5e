"""What is happening, in plain sentences."""

from typing import NamedTuple

import numpy as np

from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.spread import run_by_run
from forgetlab_engine.protocols import Phase, Track
from forgetlab_engine.protocols.protocol import Conclusion
from forgetlab_engine.simulation import Simulation
from forgetlab_engine.wording import counted, uncapitalised

_MOST_TALLIES = 4


class Narration(NamedTuple):
    """`reports` has a condition's label and a sentence about it."""

    when: str
    story: str
    reports: tuple[tuple[str, str], ...]


def narrate(scene: Scene) -> Narration:
    playback = scene.playback
    stretch, runs = playback.axis.stretch_shown_at(playback.moment), playback.runs
    if stretch is None or stretch.phase is None:
        story = playback.experiment.description or "Press Run to start teaching."
        return Narration(
            "Ready", story, tuple((watched.label, "has learned nothing yet.") for watched in runs)
        )
    phase = stretch.phase
    if playback.finished and not phase.by_hand:
        ends = [
            (watched.label, watched.run.setup.protocol.conclude(watched.run)) for watched in runs
        ]
        return Narration(
            "Finished",
            _verdict(scene, [end for _, end in ends]),
            tuple(
                (label, end.sentence + _unlearned(watched.run))
                for watched, (label, end) in zip(runs, ends, strict=True)
            ),
        )
    step, tick = max(watched.run.position_in(phase) for watched in runs)
    step += tick > 0
    out_of = f" of {phase.most_steps:,}" if phase.even_steps else ""
    when = phase.title + f": {phase.unit} {step:,}{out_of}" * phase.trains
    return Narration(
        when,
        phase.story,
        tuple((watched.label, _report(watched.run, phase.name)) for watched in runs),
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
    if not phase.trains:
        scored = [track for track in run.plan.tracks if len(track.items)][:_MOST_TALLIES]
        return " ".join(["was tested.", *(_tally(run, track) for track in scored)])
    tracks = {track.name: track for track in run.plan.tracks}
    at_stake = tracks.get(phase.at_stake) or (run.plan.tracks[0] if phase.by_hand else None)
    tally = f" {_tally(run, at_stake)}" if at_stake and len(at_stake.items) else ""
    return f"{_effort(run, phase)}.{tally}{_slip(run, phase, at_stake) if at_stake else ''}"


def _effort(run: Simulation, phase: Phase) -> str:
    progress, (steps, _) = run.state.progress.get(phase.name), run.position_in(phase)
    spent = counted(steps, phase.unit)
    if phase.even_steps:
        return f"has {phase.goal or 'had'} {spent}"
    if phase.criterion is None:
        return f"trained for {spent}" if progress and progress.done else "is still training"
    if not (progress and progress.done):
        return "is still learning"
    if progress.capped:
        return f"had not quite {phase.goal} after {spent}"
    done = f"{phase.goal} in {spent}" if steps else "needed no training"
    if not phase.by_hand or np.isnan(saved := run.reading(f"{phase.name}_savings")):
        return done
    saving = f"a saving of {saved:.0%} on" if saved > 0 else "no faster than"
    return f"{done}, {saving} learning it afresh"


def _slip(run: Simulation, phase: Phase, track: Track) -> str:
    """The first wrong answer among items that were taught before, and are not being taught now."""
    patterns = run.patterns
    old = np.setdiff1d(np.intersect1d(track.items, run.memory.seen), run.memory.batch)
    wrong = np.setdiff1d(old[run.scores().correct[old] == 0], phase.items)[:1].repeat(2)
    if not (len(wrong) and patterns.input_slots and patterns.target_slots):
        return ""
    outputs = np.array([run.outputs()[wrong[0]], patterns.targets[wrong[0]]])
    said, right = patterns.answers(outputs, wrong)
    return f" For {patterns.names[wrong[0]]} it says {said}, not {right}." * (
        said not in ("", right)
    )


def _tally(run: Simulation, track: Track) -> str:
    correct = int(run.scores().correct[track.items].sum())
    return f"{track.label}: {correct:,} of {len(track.items):,} correct."


def _verdict(scene: Scene, ends: list[Conclusion]) -> str:
    """Which condition did best in this one run, and how often it does."""
    runs, (_, claim, measure, sign) = scene.playback.runs, ends[0]
    merits = sign * np.array([watched.run.reading(measure) for watched in runs])
    # The measures were taken before a setting that was changed at the very end.
    outdated = scene.playback.axis.stretches[-1].phase is None
    if outdated or len(runs) < 2 or len({end.claim for end in ends}) > 1 or np.isnan(merits).any():
        return "Drag the timeline to look back, or change a setting to see what it does."
    best = [watched for watched, merit in zip(runs, merits, strict=True) if merit == merits.max()]
    if len(best) == len(runs):
        return "In this run the conditions did equally well."
    verdict = f"In this run, {' and '.join(f'“{watched.label}”' for watched in best)} {claim}"
    if len(best) > 1 or scene.other_runs is None:
        return f"{verdict}."
    others = sign * run_by_run(scene.other_runs, measure)
    winner = scene.other_runs.experiment.condition_names.index(best[0].condition)
    wins = (others[winner] > np.delete(others, winner, axis=0).max(axis=0)).sum()
    return f"{verdict}, as it did in {wins} of the first {others.shape[1]} runs."
