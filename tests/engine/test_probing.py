"""Lesions of hidden units, and what an item relies on."""

import numpy as np
import pytest

from forgetlab_engine.errors import SettingError
from forgetlab_engine.models.network.network import Backprop
from forgetlab_engine.patterns.random_associations import RandomAssociations
from forgetlab_engine.playback.playback import Playback
from forgetlab_engine.randomness import ANY_RUN
from forgetlab_engine.simulation import Moment, Simulation
from forgetlab_engine.storage.archive import SavedResult, load_result, open_target, save_result

PATTERNS = RandomAssociations().build(ANY_RUN)
KINDS = ["logistic", "tanh", "relu"]


def built(**settings):
    return Backprop(learning_rate=0.05, **settings).build(PATTERNS, ANY_RUN)


def train(network):
    orders = np.tile(np.arange(len(PATTERNS)), (5, 1))
    network.train(PATTERNS.inputs, PATTERNS.targets, orders, 0, 0.0)


@pytest.mark.parametrize(
    "settings",
    [
        *({"activation": kind} for kind in KINDS),
        {"sharpened_nodes": 2, "sharpening_uses_slope": False},
        {"context_bias": 0.5, "sharpening_uses_slope": False, "code_layer": 2},
    ],
)
def test_a_lesioned_network_learns_like_one_built_without_those_units(settings):
    lesioned = built(layer_widths=(5, 20), lesioned_units=(2, 24), **settings)
    smaller, before = built(layer_widths=(4, 19), **settings), lesioned.snapshot()

    def without(weights):
        first, second, third = weights
        second = np.delete(np.delete(second, 1, 0), 18, 1)
        return np.delete(first, 1, 1), second, np.delete(third, 18, 0)

    for layer, weights in zip(smaller.weights(), without(lesioned.weights()), strict=True):
        layer[:] = weights
    train(lesioned), train(smaller)
    for ours, theirs in zip(without(lesioned.weights()), smaller.weights(), strict=True):
        assert ours == pytest.approx(theirs, abs=1e-4)
    assert lesioned.weights()[0][:, 1] == pytest.approx(before["weights_1"][:, 1], abs=1e-20)
    assert (lesioned.weights()[2][18] == before["weights_3"][18]).all()


@pytest.mark.parametrize("kind", KINDS)
def test_reliance_is_the_slope_of_the_lead_as_a_weight_is_scaled(kind):
    network = built(layer_widths=(4, 3), activation=kind, late_inputs="2", lesioned_units=(2,))
    row, target = PATTERNS.inputs[0], PATTERNS.targets[0]

    def lead():
        outputs = network.respond(row[None])[0].astype(float)
        nets = np.log(outputs / (1 - outputs))
        return nets[target > 0.5].mean() - nets[target < 0.5].mean()

    for layer, shares in zip(network.weights(), network.reliance(row, target), strict=True):
        for at, weight in np.ndenumerate(layer.copy()):
            layer[at] = 0.99 * weight
            less = lead()
            layer[at] = 1.01 * weight
            assert shares[at] == pytest.approx((lead() - less) / 0.02, abs=2e-3)
            layer[at] = weight


def test_a_lesion_in_mid_run_rewinds_and_spares_other_models():
    act = {"phase": "learn_a", "change": {"model.lesioned_units": [1, 2, 3, 4, 5, 6, 7, 8]}}
    experiment = open_target("plane").experiment.changed({"interventions": [act]})
    plain, *_, sdm = (Simulation(variant.setup, 1, 1) for variant in experiment.variants)
    start = plain.snapshot()
    plain.run_until(), sdm.run_until()
    assert not plain.codes(np.arange(20)).any() and sdm.scores().correct.all()
    plain.restore(start)
    assert plain.codes(np.arange(20)).all()
    assert experiment.notes == ["ALCOVE; SDM: the lesion left this model whole."]


def test_a_lesioned_run_is_saved_and_goes_on_exactly(tmp_path):
    act = {"phase": "learn_a", "step": 9, "tick": 3, "change": {"model.lesioned_units": [2]}}
    experiment = open_target("plane").experiment.changed({"interventions": [act]})
    playback, path = Playback(experiment, 1), tmp_path / "lesion.forgetlab"
    playback.go_to(Moment(2, 20))
    save_result(SavedResult(experiment, watch=playback.paused()), path)
    saved = load_result(path)
    resumed = Playback.resumed(saved.experiment, saved.watch)
    for one in playback, resumed:
        assert one.runs[0].run.model.lesioned == (2,)
        one.go_to(one.axis.end)
    np.testing.assert_equal(resumed.runs[0].run.model.state, playback.runs[0].run.model.state)


def test_a_unit_that_is_not_there_cannot_be_lesioned():
    with pytest.raises(SettingError, match="hidden unit 9 cannot be lesioned"):
        open_target("plane").experiment.changed({"model.lesioned_units": 9})
