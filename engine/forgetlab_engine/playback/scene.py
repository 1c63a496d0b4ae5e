"""What views are drawn from: a playback, and what the viewer has chosen."""

from dataclasses import dataclass, field
from typing import Any

from forgetlab_engine.playback.playback import Playback
from forgetlab_engine.playback.spread import Spread
from forgetlab_engine.playback.watched_run import Lane
from forgetlab_engine.simulation import START, Moment
from forgetlab_engine.study import Study


@dataclass
class Scene:
    """A chart must share no array that the run will change, as another thread draws it.

    `kept` holds what a view carries from one frame to the next, under its own name.
    """

    playback: Playback
    selected: int | None = None
    mark: Moment | None = None
    other_runs: Study | None = None
    spreads: dict[str, Spread] = field(default_factory=dict)
    kept: dict[str, Any] = field(default_factory=dict)

    def item_in_focus(self, lane: Lane) -> int:
        """The selected item, or else the one presented last, or else one of those being taught."""
        if self.selected is not None:
            return self.selected
        if (last := lane.run.last_item()) is not None and last >= 0:
            return last
        begun = [phase for phase in lane.run.phases if phase.name in lane.run.state.progress]
        phase = begun[-1] if begun else lane.run.phases[0]
        return int(lane.run.memory.seen[-1] if begun and phase.one_at_a_time else phase.items[0])

    def reference(self) -> tuple[Moment, str]:
        """The moment that changes are measured from, and its name."""
        if self.mark is not None:
            return self.mark, "the mark"
        axis = self.playback.axis
        slot = axis.slot_shown_at(self.playback.moment)
        if slot is None or slot.phase is None:
            return START, "the start"
        first = next(
            n for n, one in enumerate(axis.slots) if one.phase and one.phase.name == slot.phase.name
        )
        return Moment(first), "this phase began"
