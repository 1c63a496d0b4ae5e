"""The items at stake in every condition, on one plot."""

import numpy as np

from forgetlab_engine.charts.chart import Chart, Layer, Panel, Rule
from forgetlab_engine.measures.scoring import CURVE_KINDS
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.views.curves import AXES, AXIS_NOTE, curve_table, so_far
from forgetlab_engine.views.lines import (
    Curve,
    duration,
    named_lines,
    reference_points,
    room_for_names,
    widened,
)
from forgetlab_engine.views.parts import phase_spans, setting_changes, time_axis


def race(scene: Scene) -> Chart:
    playback, runs = scene.playback, scene.playback.runs
    plan = runs[0].run.plan
    last = plan.phases[-1]
    track = next((one for one in plan.tracks if one.name == last.at_stake), plan.tracks[0])
    # One item can only be right or wrong, so its error says more.
    kind = "error" if len(track.items) == 1 else "accuracy"
    is_a_race = last.criterion is not None and np.isin(track.items, last.items).all()
    curves, series = [], {}
    for watched in runs:
        names = [one.name for one in watched.run.plan.tracks]
        column = names.index(track.name) if track.name in names else 0
        x, means = so_far(playback, watched.history["means"], watched.run.track_means())
        y = series[watched.condition, f"{names[column]}_{kind}"] = means[
            :, CURVE_KINDS.index(kind), column
        ]
        took = duration(watched, last) * bool(is_a_race)
        curves.append(Curve(watched, x, y, watched.role, watched.label + f": {took}" * bool(took)))
    layers: list[Layer] = [*phase_spans(playback), *setting_changes(playback)]
    if kind == "error" and last.criterion:
        layers.append(Rule(last.criterion, "muted", "Learned below this line", style="dotted"))
    room = room_for_names([one.label + ": 1,000 cycles" * bool(is_a_race) for one in runs], 1)
    layers += named_lines(playback, curves, in_legend=not room)
    layers += reference_points(playback, kind, [track.name])
    panel = Panel(track.label, widened(time_axis(playback), room), AXES[kind], layers)
    caption = f"The same items in each condition. {AXIS_NOTE}"
    table = curve_table(playback, series)
    return Chart("race", f"{track.label}, by condition", caption, [panel], table)
