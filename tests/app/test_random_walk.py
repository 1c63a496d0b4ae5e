"""Random use of the window, which must raise nothing and end up showing its experiment.

FORGETLAB_WALKS sets the number of seeds.
"""

import os
import random
from contextlib import suppress
from itertools import count

import pytest
from PySide6.QtWidgets import QMessageBox

from forgetlab.window.exporting import menu
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.jobs import Writing
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.playback.playback import Playback
from forgetlab_engine.storage.weights import export_activations, export_weights
from forgetlab_engine.views import VIEWS
from window_driving import choose_view, follow_link, settle

Button = QMessageBox.StandardButton
STEPS = 80
UNLOADABLE = 13
PRESETS = ["french-1991", "mccloskey-cohen-abac", "gray-wiles-small-batch", "alcove-six-types"]
EDITS = [
    *({"model.hidden_units": units} for units in (3, 12)),
    *({"model.learning_rate": rate} for rate in (0.3, 100_000)),
    *({"watch.run": run} for run in (2, "typical")),
    *({"protocol.kind": kind} for kind in ("sequence", "relearning")),
    {"patterns.lists": [3, 1]},
    {"rehearsal.kind": "recency"},
    {"interventions": []},
    *({"seed": seed} for seed in (1, UNLOADABLE, UNLOADABLE)),
]
LINKS = [
    *("load=french-1991&show=k0&to=overtrain&select=A2", "load=french-1991&play=phase"),
    *("to=end", "to=start&play=run", "select=A1", "select=nobody", "point=teach"),
]


def playback(experiment, *more, **keys):
    if experiment.seed == UNLOADABLE:
        raise ForgetlabError("This cannot be loaded.")
    return Playback(experiment, *more, **keys)


def moves(window, choose, folder):
    controls, hand, history = window.controls, window.by_hand, window.document.history

    def edit():
        with suppress(ForgetlabError):
            window.edit(window.document.experiment.changed(choose(EDITS)), "Edit")

    def set_by_hand():
        hand.value.setText(choose(["0.1", "0", "x"]))
        hand.apply.click()

    def click():
        follow_link(window, choose(LINKS), folder)

    actions = [controls.run, controls.replay, controls.mark, controls.typical, *controls.steps]
    return [
        *(edit, edit, edit, click, click, set_by_hand, history.undo, history.redo),
        *(action.trigger for action in actions),
        *(window.modes.watch_action.trigger, window.modes.study_action.trigger),
        *(hand.teach.click, hand.teach.click, hand.relearn.click, hand.remove.click),
        *(window.files.save_experiment, window.files.save_result, window.recovery.copy_now),
        window.exports.export_everything,
        lambda: window.exports.export_arrays("a", choose([export_weights, export_activations])),
        lambda: hand.acts.itemDoubleClicked.emit(hand.acts.item(0)) if hand.acts.count() else None,
        lambda: window.files.open(choose(PRESETS)),
        lambda: window.player.select(choose([None, 0, 3, 11])),
        lambda: window.player.seek(choose([0, 0.4, 1.5, 9])),
        lambda: choose_view(choose(window.watch.panes), choose(list(VIEWS))),
    ]


@pytest.mark.parametrize("seed", range(int(os.environ.get("FORGETLAB_WALKS", 2))))
def test_a_random_walk(qtbot, open_window, monkeypatch, tmp_path, seed):
    dice, names = random.Random(seed), (tmp_path / str(number) for number in count())
    monkeypatch.setattr(QMessageBox, "exec", lambda _: dice.choice([Button.Discard, Button.Save]))
    monkeypatch.setattr(dialogs, "ask_new_folder", lambda *_: next(names))
    monkeypatch.setattr(
        dialogs, "ask_file_to_save", lambda *given: next(names).with_suffix([*given[3]][-1])
    )
    # Drawing every view takes seconds, and has tests of its own.
    monkeypatch.setattr(menu, "write_views", lambda *_: None)
    monkeypatch.setattr("forgetlab_engine.views.watcher.Playback", playback)
    window = open_window(watch__run=1)
    possible = moves(window, dice.choice, tmp_path)
    for _ in range(STEPS):
        dice.choice(possible)()
        if pause := dice.choice([0, 0, 1, 40]):
            qtbot.wait(pause)
        for box in window.findChildren(QMessageBox):
            box.close()
    qtbot.waitUntil(lambda: window.player.pause() or window.player.is_idle, timeout=60_000)
    settle(qtbot, window)
    qtbot.waitUntil(lambda: not window.findChildren(Writing))
    if frame := window.player.frame:
        shown, wanted = frame.experiment, window.document.experiment
        # A choice of views does not reload the run.
        shown = shown.changed({"watch.views": wanted.watch.views})
        assert (shown.seed, shown.base, shown.watch) == (wanted.seed, wanted.base, wanted.watch)
