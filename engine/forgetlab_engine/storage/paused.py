"""A paused playback as nested dicts and lists of numbers, text and arrays."""

from typing import Any

import numpy as np

from forgetlab_engine.playback.playback import Paused, PausedRun
from forgetlab_engine.rehearsal import Bout
from forgetlab_engine.simulation import Moment, RunState
from forgetlab_engine.storage.entries import patterns_entry, patterns_from
from forgetlab_engine.storage.fields import BOUT, MEASURE, MEMORY, PROGRESS, RUN_STATE

_HISTORY = {"errors": "errors", "means": "means", "alike": "overlap", "standing": "standing"}


def paused_entry(paused: Paused) -> dict[str, Any]:
    runs = [
        {
            "condition": one.condition,
            "patterns": one.patterns and patterns_entry(one.patterns, np.asarray),
            "state": state_entry(one.state),
            "history": {
                key: one.history[name] for key, name in _HISTORY.items() if name in one.history
            },
        }
        for one in paused.conditions
    ]
    moment = list(paused.moment)
    return {"run": paused.run, "moment": moment, "column_xs": paused.column_xs, "lanes": runs}


def paused_from(entry: dict[str, Any]) -> Paused:
    runs = [
        PausedRun(
            one["condition"],
            patterns_from(one["patterns"], np.asarray) if one.get("patterns") else None,
            state_from(one["state"]),
            {_HISTORY[key]: rows for key, rows in one["history"].items() if key in _HISTORY},
        )
        for one in entry["lanes"]
    ]
    return Paused(entry["run"], Moment(*entry["moment"]), entry["column_xs"], runs)


def state_entry(state: RunState) -> dict[str, Any]:
    return RUN_STATE.entry(state) | {
        "memory": MEMORY.entry(state.memory),
        "planned": state.planned and BOUT.entry(state.planned),
        "progress": {
            name: PROGRESS.entry(one) | {"bout": one.bout and BOUT.entry(one.bout)}
            for name, one in state.progress.items()
        },
        "readings": [
            {"measure": MEASURE.entry(key), "value": value} for key, value in state.readings.items()
        ],
    }


def state_from(entry: dict[str, Any]) -> RunState:
    def bout(saved: dict[str, Any] | None) -> Bout | None:
        return BOUT.read(saved) if saved else None

    progress = entry["progress"].items()
    return RUN_STATE.read(
        entry,
        memory=MEMORY.read(entry["memory"]),
        planned=bout(entry["planned"]),
        progress={name: PROGRESS.read(one, bout=bout(one["bout"])) for name, one in progress},
        readings={MEASURE.read(one["measure"]): one["value"] for one in entry["readings"]},
    )
