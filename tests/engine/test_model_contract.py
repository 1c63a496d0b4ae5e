"""What every registered model owes to protocols, views and saved results."""

import numpy as np
import pytest
from numpy.testing import assert_equal

from forgetlab_engine.experiment import Experiment
from forgetlab_engine.models import MODELS
from forgetlab_engine.models.model import MOST_CODE_UNITS
from forgetlab_engine.protocols import PROTOCOLS
from forgetlab_engine.rehearsal import REHEARSALS
from forgetlab_engine.simulation import Moment
from forgetlab_engine.storage.archive import SavedResult, load_result, save_result
from forgetlab_engine.views import VIEWS
from forgetlab_engine.views.watcher import Watcher
from oracles.small import GENERAL_VIEWS, finished, readings_of, simulation_of

SHORT = {
    "max_epochs": 6,
    "overtraining": 2,
    "new_overtraining": 2,
    "max_relearning": 4,
    "epochs_per_item": 3,
    "blocks": 2,
    "first_items": 6,
}
PATTERNS = {
    "kind": "prototypes",
    "categories": 2,
    "examples": 2,
    "unseen": 1,
    "inputs": 16,
    "outputs": 6,
    "flipped": 3,
}
every_protocol = pytest.mark.parametrize("protocol", [kind.kind for kind in PROTOCOLS])


@pytest.fixture(params=[kind.kind for kind in MODELS])
def experiment_with(request):
    def make(protocol="sequence", **sections):
        fields = PROTOCOLS[protocol].model_fields
        short = {key: value for key, value in SHORT.items() if key in fields}
        model = {"kind": request.param}
        return Experiment.parse(
            {"patterns": PATTERNS, "model": model, "protocol": {"kind": protocol, **short}}
            | sections
        )

    return make


def outcome(run):
    inputs = run.learner.inputs
    return readings_of(run), run.state.curves, run.model.respond(inputs), run.model.codes(inputs)


def advance(watcher, share):
    watcher.seek(share * watcher.playback.axis.length)
    while watcher.frame([]).busy:
        pass


@every_protocol
def test_a_run_is_the_same_however_it_is_split(experiment_with, protocol):
    experiment = experiment_with(protocol)
    whole, split = finished(experiment), simulation_of(experiment)
    while not split.finished:
        segment, step, tick = split.moment
        split.run_until(Moment(segment, step, tick + 1))
    assert whole.state.updates == split.state.updates > 0
    assert_equal(outcome(split), outcome(whole))


@pytest.mark.parametrize("scheme", [kind.kind for kind in REHEARSALS])
def test_it_runs_under_each_rehearsal_scheme(experiment_with, scheme):
    slotted = {"kind": "syllables", "onsets": 2, "vowels": 4, "codas": 2}
    run = finished(experiment_with("stream", rehearsal={"kind": scheme}, patterns=slotted))
    assert 0 <= readings_of(run)["domain"] <= 1


def test_learning_lowers_the_error(experiment_with):
    run = simulation_of(experiment_with())
    first, before = run.patterns.in_list(0), run.scores().squared_error
    run.run_until(Moment(1))
    assert run.scores().squared_error[first].mean() < before[first].mean()


def test_a_snapshot_can_be_returned_to_again_and_by_another_model(experiment_with):
    run, other = simulation_of(experiment_with()), simulation_of(experiment_with())
    run.run_until(Moment(0, 0, 3))
    snapshot, then = run.snapshot(), outcome(run)[2:]
    for one in run, run, other:
        one.restore(snapshot)
        assert_equal(outcome(one)[2:], then)
        one.run_until()
        assert_equal(outcome(one), outcome(finished(experiment_with())))


def test_looking_changes_nothing(experiment_with):
    run = finished(experiment_with())
    model, inputs = run.model, run.learner.inputs
    before, given = model.snapshot(), inputs.copy()
    answers, codes = model.respond(inputs), model.codes(inputs)
    assert_equal((model.snapshot(), inputs), (before, given))
    assert answers.shape == run.patterns.targets.shape
    assert len(codes) == len(inputs)
    assert codes.shape[1] <= MOST_CODE_UNITS
    assert 0 <= codes.min() < codes.max() <= 1
    singly = np.vstack([model.respond(row[None]) for row in inputs])
    np.testing.assert_allclose(singly, answers, atol=1e-6)


@every_protocol
def test_every_view_builds(experiment_with, protocol):
    watcher = Watcher()
    watcher.load(experiment_with(protocol))
    for share in 0, 1:
        advance(watcher, share)
        charts = watcher.frame(VIEWS, selected=1).charts
        has_layers = bool(watcher.playback.runs[0].run.model.weights())
        empty = [name for name in GENERAL_VIEWS if not charts[name].panels]
        assert empty == ([] if has_layers else ["changes", "reliance"])
        assert all(charts[name].panels for name in ("curves", "codes", "inside", "item"))


@every_protocol
def test_a_paused_run_is_saved_and_goes_on(experiment_with, protocol, tmp_path):
    experiment, first, second = experiment_with(protocol), Watcher(), Watcher()
    first.load(experiment)
    advance(first, 0.55)
    path = tmp_path / "paused.forgetlab"
    save_result(SavedResult(experiment, watch=first.playback.paused()), path)
    saved = load_result(path)
    second.load(saved.experiment, paused=saved.watch)
    assert second.playback.moment == first.playback.moment
    advance(second, 1)
    assert_equal(outcome(second.playback.runs[0].run), outcome(finished(experiment)))
