"""Points of two tasks on a plane, each to be called purple or green."""

from typing import Any, Literal

import numpy as np

from forgetlab_engine.errors import SettingError
from forgetlab_engine.patterns.coding import encode, slots_for
from forgetlab_engine.patterns.pattern_set import UNGROUPED, PatternSet
from forgetlab_engine.patterns.source import PatternSource, Shape
from forgetlab_engine.randomness import Streams
from forgetlab_engine.settings import Settings, setting

_TASKS, _COLOURS = ("A", "B"), ("purple", "green")
_MOST_POINTS = 500


class Point(Settings):
    task: Literal["A", "B"] = setting("A", "Task", "Task A is taught first.", main=True)
    colour: Literal["purple", "green"] = setting(
        "purple", "Colour", "The right answer for this point.", main=True
    )
    x: float = setting(0.0, "Across", "The first input.", main=True, ge=-1, le=1)
    y: float = setting(0.0, "Up", "The second input.", main=True, ge=-1, le=1)

    def __str__(self) -> str:
        return f"task {self.task} {self.colour} at ({self.x:g}, {self.y:g})"


# Each cluster's task, colour and centre. Its points lie round that at these offsets.
_CLUSTERS = (
    ("A", "purple", -0.55, 0.45),
    ("A", "green", -0.55, -0.45),
    ("B", "purple", 0.65, -0.35),
    ("B", "green", 0.28, 0.45),
)
_OFFSETS = ((-0.24, 0.08), (0.0, 0.25), (0.23, 0.1), (0.14, -0.2), (-0.12, -0.17))
_USUAL_POINTS = tuple(
    Point.parse({"task": task, "colour": colour, "x": round(x + dx, 2), "y": round(y + dy, 2)})
    for task, colour, x, y in _CLUSTERS
    for dx, dy in _OFFSETS
)


class Plane(PatternSource):
    """Points of two tasks. The inputs are a point's place, and the answer is its colour."""

    kind = "plane"
    label = "Points on a plane"
    extent = (-1.0, 1.0)

    points: tuple[Point, ...] = setting(
        _USUAL_POINTS,
        "Points",
        "Each has a task, a colour and a place from -1 to 1. In the view 'Plane', drag a point, "
        "click an empty place to add one, or right-click one to change or remove it.",
        main=True,
        max_length=_MOST_POINTS,
    )

    def shape(self) -> Shape:
        counts = tuple(sum(point.task == task for point in self.points) for task in _TASKS)
        if 0 in counts:
            task = _TASKS[counts.index(0)]
            raise SettingError("patterns.points", f"task {task} needs at least one point.")
        return Shape(counts, 2, len(_COLOURS), has_target_slots=True)

    def build(self, streams: Streams) -> PatternSet:
        slots = slots_for({"colour": _COLOURS})
        lists = np.array([_TASKS.index(point.task) for point in self.points])
        return PatternSet(
            np.array([(point.x, point.y) for point in self.points], np.float32),
            encode(slots, np.array([[_COLOURS.index(point.colour)] for point in self.points])),
            names=[f"{_TASKS[n]}{np.sum(lists[: at + 1] == n)}" for at, n in enumerate(lists)],
            lists=lists,
            list_names=_TASKS,
            groups=np.full(len(lists), UNGROUPED),
            target_slots=slots,
            list_noun="task",
        )

    def moved(self, item: int, x: float, y: float) -> dict[str, Any]:
        return self._with(item, _place(x, y))

    def edits_at(self, item: int | None, x: float, y: float) -> dict[str, dict[str, Any]]:
        if item is None:
            return {
                f"Add a {colour} point to task {task}": self._with(
                    len(self.points), {"task": task, "colour": colour, **_place(x, y)}
                )
                for task in _TASKS
                for colour in _COLOURS
            }
        point = self.points[item]
        colour, task = _COLOURS[point.colour == _COLOURS[0]], _TASKS[point.task == _TASKS[0]]
        return {
            f"Make the point {colour}": self._with(item, {"colour": colour}),
            f"Give the point to task {task}": self._with(item, {"task": task}),
            "Remove the point": self._with(item, None),
        }

    def _with(self, item: int, change: dict[str, Any] | None) -> dict[str, Any]:
        """One point changed, added after the last, or with None removed."""
        points: list[Any] = list(self.points)
        was = points[item].model_dump() if item < len(points) else {}
        points[item : item + 1] = [] if change is None else [was | change]
        return {"points": points}


def _place(x: float, y: float) -> dict[str, Any]:
    return {name: round(min(max(float(at), -1.0), 1.0), 3) for name, at in (("x", x), ("y", y))}
