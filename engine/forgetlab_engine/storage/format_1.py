"""Brings what the first release saved up to the present format."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any, cast

import numpy as np

from forgetlab_engine.arrays import Floats, State, by_name
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.measures.measure import Measure, named_apart, slugs
from forgetlab_engine.measures.scoring import CURVE_KINDS
from forgetlab_engine.models.network.settings import NetworkSettings
from forgetlab_engine.randomness import Streams
from forgetlab_engine.simulation import Setup
from forgetlab_engine.storage.fields import MEASURE
from forgetlab_engine.study import Records

CURVES_KEPT = 2
# The flags that told of a probe's cap. Any other that ends in _capped told of a list not learned.
_PROBE_FLAG = re.compile(r"(relearn|savings|hand\d+(_savings)?)_capped")
_OF_A_STREAM = re.compile(r"(domain|first_batch|dropped)(_.+)?|goodness|updates")
# Our own measures whose names a user's list or group could take.
_CONTESTED = "Average accuracy", "Error on the first list", "Domain correct after the first batch"


def upgraded_records(records: Records) -> Records:
    layout = replace(records.layout, measures=_upgraded_measures(records.layout.measures))
    return replace(records, layout=layout, curves=_with_every_kind(records.curves))


def upgraded_watch(watch: dict[str, Any], experiment: Experiment) -> dict[str, Any]:
    for watched, variant in zip(watch["lanes"], experiment.watched(), strict=True):
        state, history = watched["state"], watched["history"]
        tracks = _tracks(variant.setup, Streams(experiment.seed, watch["run"]))
        history["means"] = by_name(_with_every_kind(history["means"]), *tracks)
        for phase, curves in state["curves"].items():
            state["curves"][phase] = by_name(_with_every_kind(curves), *tracks)
        if isinstance(variant.setup.model, NetworkSettings):
            state["model"] = _without_padding(state["model"], variant.setup)
        measures = _upgraded_measures([MEASURE.read(one["measure"]) for one in state["readings"]])
        for reading, measure in zip(state["readings"], measures, strict=True):
            reading["measure"] = MEASURE.entry(measure)
    return watch


def _without_padding(saved: State, setup: Setup) -> State:
    """A network's layers lay end to end, with each row padded to a multiple of 8."""
    architecture = cast(NetworkSettings, setup.model).architecture(setup.sample)
    previous, state = saved.pop("previous", None), {}
    weights = units = 0
    for number, (senders, size) in enumerate(architecture.shapes(), 1):
        stride = -(-size // 8) * 8
        for name, plane in saved.items():
            rows = plane[weights : weights + (senders + 1) * stride].reshape(senders + 1, stride)
            state[f"{name}_{number}"] = rows[:, :size]
        if previous is not None:
            state[f"previous_{number}"] = previous[0, units : units + size]
            state["has_previous"] = previous[1, :1]
        weights, units = weights + (senders + 1) * stride, units + stride
    return state


def _with_every_kind(curves: Floats) -> Floats:
    """The mean error was not recorded."""
    padding = [(0, 0)] * (curves.ndim - 2) + [(0, len(CURVE_KINDS) - CURVES_KEPT), (0, 0)]
    return np.pad(curves, padding, constant_values=np.nan)


def _upgraded_measures(measures: Sequence[Measure]) -> tuple[Measure, ...]:
    """Format 1 told what bears on what only by the measures' names and order."""
    names, found, premises = Counter(one.name for one in measures), [], 0
    for one, following in zip_longest(measures, measures[1:]):
        is_premise = one.scale == "flag" and not _PROBE_FLAG.fullmatch(one.name)
        is_flagged = one.cap is not None or one.name.endswith("savings")
        capped_by = following.name if is_flagged and following and following.scale == "flag" else ""
        if "arrivals_capped" in names and (one.main or one.scale != "proportion"):
            capped_by = capped_by or "arrivals_capped" * bool(_OF_A_STREAM.fullmatch(one.name))
        premises += is_premise
        found.append(
            one._replace(
                phase=max(0, premises - 1),
                premise=is_premise,
                capped_by=capped_by,
                predicts="bit_error" * (one.name == "bit_error_theory"),
                named_by_user=names[one.name] > 1 and one.label not in _CONTESTED,
            )
        )
    return tuple(named_apart(found))


def _tracks(setup: Setup, streams: Streams) -> tuple[list[str], list[str]]:
    """As they were and as they are. A stream once had one for every group but the first."""
    patterns = setup.patterns.build(streams)
    now = [track.name for track in setup.protocol.plan(patterns, setup.rehearsal, streams).tracks]
    if setup.protocol.kind == "stream":
        groups = [f"first_batch_{slug}" for slug in slugs(patterns.group_names).values()]
        return [*now[:3], *groups[1:], *now[2 + max(1, len(groups)) :]], now
    return now, now
