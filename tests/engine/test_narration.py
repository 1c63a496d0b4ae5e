"""What Watch says in the middle of each protocol, and at its end."""

import pytest

from forgetlab_engine.experiment import Experiment
from forgetlab_engine.playback.narration import narrate
from forgetlab_engine.playback.playback import Playback
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.simulation import END, Moment

SYLLABLES = {"kind": "syllables", "onsets": 2, "codas": 2, "exception_share": 0}
# A look-up table knows just what it was taught, so each sentence follows from the settings.
CASES = {
    "categories": (
        {"patterns": {"kind": "six-types"}, "protocol": {"kind": "categories", "blocks": 2}},
        Moment(0, 20),
        "trial 20 of 32 | has had 20 trials. All items taught: 8 of 8 correct.",
        "had a mean error of 0.25 over all trials, and 0.00 in the last block.",
    ),
    "storage": (
        {"patterns": {"lists": [20]}, "protocol": {"kind": "storage"}},
        Moment(0, 1),
        "item 1 of 20 | has stored 1 item. First tenth stored: 1 of 2 correct.",
        "recalls 20 of 20 items, among them 2 of the first 2 stored.",
    ),
    "a stream with no exceptions": (
        {"patterns": SYLLABLES, "protocol": {"kind": "stream", "first_items": 1}},
        Moment(1, 3),
        "item 3 of 23 | has been taught 3 items. First batch: 1 of 1 correct.",
        "now knows 1 of 1 item from its first batch, and 24 of 24 items in all.",
    ),
    "one list": (
        {"patterns": SYLLABLES | {"lists": [4]}},
        Moment(0, 0, 1),
        "epoch 1 | is still learning. List A: 1 of 4 correct.",
        "ended with 4 of 4 items correct, and 0 of 20 items that it was never taught.",
    ),
    "named lists": (
        {"patterns": {"kind": "arithmetic"}},
        Moment(1),
        "epoch 1 | learned the ones list in 1 epoch. The ones list: 17 of 17 correct.",
        "knew 17 of 17 items after learning the first list, and 17 of them at the end.",
    ),
    "relearning": (
        {"protocol": {"kind": "relearning", "overtraining": 3, "new_overtraining": 0}},
        Moment(1, 2),
        "epoch 2 | is still training. Old items: 11 of 11 correct.",
        "still knew the probed one, having kept 11 old items.",
    ),
}


@pytest.mark.parametrize(("table", "moment", "midway", "at_the_end"), CASES.values(), ids=CASES)
def test_the_report_fits_the_protocol(table, moment, midway, at_the_end):
    scene = Scene(Playback(Experiment.parse(table | {"model": {"kind": "lookup"}}), 1))
    scene.playback.go_to(moment)
    when, _, ((_, report),) = narrate(scene)
    assert f"{when.partition(': ')[2]} | {report}" == midway
    scene.playback.go_to(END)
    assert narrate(scene).reports[0][1] == at_the_end
