"""What views are drawn from: a playback, and what the viewer has chosen."""

from dataclasses import dataclass, field
from typing import Any

from forgetlab_engine.playback.playback import Playback
from forgetlab_engine.playback.spread import Spread
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.simulation import START, Moment
from forgetlab_engine.study import Study


@dataclass
class Scene:
    """A chart must share no array that the run will change, as another thread draws it.

    `cache` holds what a view carries from one frame to the next, under its own name.
    """

    playback: Playback
    selected: int | None = None
    mark: Moment | None = None
    other_runs: Study | None = None
    spreads: dict[str, Spread] = field(default_factory=dict)
    cache: dict[str, Any] = field(default_factory=dict)

    def item_in_focus(self, watched: WatchedRun) -> int:
        """The selected item, or else the one presented last, or else one of those being taught."""
        if self.selected is not None:
            return self.selected
        if (last := watched.run.last_item()) is not None and last >= 0:
            return last
        begun = [phase for phase in watched.run.phases if phase.name in watched.run.state.progress]
        phase = begun[-1] if begun else watched.run.phases[0]
        return int(watched.run.memory.seen[-1] if begun and phase.bouts > 1 else phase.items[0])

    def reference(self) -> tuple[Moment, str]:
        """The moment that changes are measured from, and its name."""
        if self.mark is not None:
            return self.mark, "the mark"
        axis = self.playback.axis
        stretch = axis.stretch_shown_at(self.playback.moment)
        if stretch is None or stretch.phase is None:
            return START, "the start"
        first = next(
            n
            for n, one in enumerate(axis.stretches)
            if one.phase and one.phase.name == stretch.phase.name
        )
        return Moment(first), "this phase began"
