"""What a finished run comes to, in the terms of its protocol."""

from functools import singledispatch
from typing import NamedTuple

from forgetlab_engine.measures.transfer import AVERAGE_ACCURACY
from forgetlab_engine.protocols import (
    CategoryLearning,
    ListSequence,
    Relearning,
    Storage,
    Stream,
    Track,
    TrainingProtocol,
)
from forgetlab_engine.simulation import Simulation
from forgetlab_engine.wording import counted


class Conclusion(NamedTuple):
    """`sentence` follows a condition's name, and `claim` that of the one that did best.

    That is the one with the highest `measure`, times `sign`.
    """

    sentence: str
    claim: str
    measure: str
    sign: int = 1


def _correct(run: Simulation, track: Track, phase: int) -> int:
    return int(run.state.items[run.plan.phases[phase].name][1, track.items].sum())


def _score(run: Simulation, track: Track, phase: int, noun: str = "item") -> str:
    return f"{_correct(run, track, phase):,} of {counted(len(track.items), noun)}"


@singledispatch
def conclude(protocol: TrainingProtocol, run: Simulation) -> Conclusion:
    """For lists in sequence, and any protocol with no conclusion of its own."""
    first, tasks = run.plan.tracks[0], len(run.plan.phases)
    if tasks > 2 and isinstance(protocol, ListSequence):
        average = run.reading(AVERAGE_ACCURACY.name)
        then, now = (_correct(run, first, phase) / len(first.items) for phase in (0, -1))
        change = f"stayed at {now:.0%}" if then == now else f"went from {then:.0%} to {now:.0%}"
        return Conclusion(
            f"ended with {average:.0%} correct over all {tasks} tasks. The first {change}.",
            "ended up knowing the most",
            AVERAGE_ACCURACY.name,
        )
    if tasks > 1:
        return Conclusion(
            f"knew {_score(run, first, 0)} after learning the first list, and "
            f"{_correct(run, first, -1):,} of them at the end.",
            "forgot the least",
            "retention",
        )
    unseen = next((track for track in run.plan.tracks if track.name == "unseen"), None)
    beyond = f", and {_score(run, unseen, 0)} that it was never taught" if unseen else ""
    sentence = f"ended with {_score(run, first, 0)} correct{beyond}."
    return Conclusion(sentence, "generalised best", "generalisation")


@conclude.register
def _after_relearning(protocol: Relearning, run: Simulation) -> Conclusion:
    old, progress = run.plan.tracks[0], run.state.progress[run.plan.phases[-1].name]
    taught = next(n for n, phase in enumerate(run.plan.phases) if phase.name == "interfere") - 1
    before, after = _correct(run, old, taught), _correct(run, old, -2)
    what = "the list" if protocol.probe == "list" else "the probed one"
    cycles = counted(progress.epochs, "cycle")
    if progress.capped:
        relearning = f"had not relearned {what} after {cycles}"
    else:
        relearning = f"relearned {what} in {cycles}" if progress.epochs else f"still knew {what}"
    known = counted(before, "old item")
    change = (
        f"kept {known} correct" if before == after else f"went from {known} correct to {after:,}"
    )
    return Conclusion(f"{change}, and {relearning}.", "relearned fastest", "relearn_cycles", -1)


@conclude.register
def _after_stream(protocol: Stream, run: Simulation) -> Conclusion:
    tracks = {track.name: track for track in run.plan.tracks}
    domain, at_stake = tracks["domain"], tracks[run.plan.phases[-1].at_stake]
    noun = f"{at_stake.label.partition(', ')[2]} item".strip()
    return Conclusion(
        f"now knows {_score(run, at_stake, -1, noun)} from its first batch, and "
        f"{_score(run, domain, -1)} in all.",
        "ended up knowing the most",
        "domain",
    )


@conclude.register
def _after_categories(protocol: CategoryLearning, run: Simulation) -> Conclusion:
    return Conclusion(
        f"had a mean error of {run.reading('mean_error'):.2f} over all trials, and "
        f"{run.reading(f'block_{protocol.blocks}'):.2f} in the last block.",
        "made the fewest errors",
        "mean_error",
        -1,
    )


@conclude.register
def _after_storage(protocol: Storage, run: Simulation) -> Conclusion:
    first, stored = run.plan.tracks[:2]
    return Conclusion(
        f"recalls {_score(run, stored, -1)}, among them {_correct(run, first, -1):,} of the "
        f"first {len(first.items):,} stored.",
        "recalled the most",
        "recall",
    )
