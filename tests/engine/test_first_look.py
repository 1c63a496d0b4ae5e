"""The first look, its cards and its time axis."""

import numpy as np

import forgetlab
from forgetlab_engine.charts.cards import Card, Cards, Section, grid_for
from forgetlab_engine.charts.chart import Band, Line
from forgetlab_engine.charts.figures import save_figure
from forgetlab_engine.playback import spread
from forgetlab_engine.views.watcher import Watcher
from science.studies import completed


def watching(preset, **changes):
    watcher = Watcher()
    watcher.load(forgetlab.load(preset, changes))
    return watcher


def after(watcher, phase, *views):
    watcher.go_to_end_of(phase)
    while (frame := watcher.frame(views)).busy:
        pass
    return frame


def test_one_network_forgets_and_the_other_does_not_on_nearly_every_seed():
    study = completed(forgetlab.load("first-look", runs=200, seed=77))
    plain, rehearsed = (study.values(number, "retention") for number in (0, 1))
    assert ((plain <= 0.4) & (rehearsed >= 0.85)).mean() >= 0.95
    assert (study.values(0, "savings") > 0.5).all()


def test_cards_are_grey_until_taught_and_red_once_lost(tmp_path):
    watcher = watching("first-look")
    europe, asia = after(watcher, "phase_1", "answers").charts["answers"].cards[0].sections
    assert [card.answer for card in europe.cards[:2]] == ["Paris", "Madrid"]
    assert {card.color for card in asia.cards} == {"muted"}
    frame = after(watcher, "phase_2", "answers")
    plain, rehearsed = (one.sections[0] for one in frame.charts["answers"].cards)
    lost = [card for card in plain.cards if card.is_lost]
    assert len(lost) >= 5
    assert all(card.color == "wrong" and card.note != f"not {card.answer}" for card in lost)
    assert rehearsed.heading == "Europe: 8 of 8 correct"
    assert (
        f"For {lost[0].cue} it says {lost[0].answer}, {lost[0].note}."
        in frame.narration.reports[0][1]
    )
    save_figure(frame.charts["answers"], tmp_path / "cards.svg")
    assert ">Kathmandu<" in (tmp_path / "cards.svg").read_text()


def test_among_many_items_the_latest_losses_lead_and_regularised_ones_first():
    watcher = watching("past-tense", **{"watch.conditions": ["recency"], "patterns.items": 150})
    losses = after(watcher, "end", "answers").charts["answers"].cards[0].sections[0].cards
    assert all(card.is_lost for card in losses)
    assert losses[0].answer == watcher.playback.runs[0].patterns.rule_answers[losses[0].item]


def test_cards_fill_their_room_or_else_stay_readable():
    def grid(count):
        return grid_for(
            Cards([Section("", "old", [Card(0, "", "", "", "old", True, False)] * count)]), 40, 20
        )

    assert grid(8).height > 5
    assert grid(8).columns == 4
    assert grid(800).height > 3


def test_a_phase_ends_where_the_slowest_condition_did_and_a_line_where_its_own_did():
    watcher = watching("first-look")
    chart = after(watcher, "end", "accuracy").charts["accuracy"]
    runs, stretch = watcher.playback.runs, watcher.playback.axis.stretches[1]
    epochs = [watched.run.reading("phase_2_epochs") for watched in runs]
    assert (stretch.scale.most, stretch.scale.even) == (max(epochs), True)
    line = next(one for one in chart.panels[np.argmin(epochs)].layers if isinstance(one, Line))
    inside = (line.x > stretch.left) & (line.x < stretch.right) & ~np.isnan(line.y)
    assert line.x[inside].max() == stretch.x_of(min(epochs))


def test_only_a_sudden_collapse_gets_a_log_scale():
    scales = [
        one.scale.even
        for one in watching(
            "mccloskey-cohen-abac", **{"watch.run": 1, "protocol.criterion": 0.05}
        ).playback.axis.stretches
    ]
    assert scales == [True, False]


def test_nothing_is_drawn_beyond_the_playhead_and_bands_can_be_hidden(monkeypatch):
    monkeypatch.setattr(spread, "RUNS", 3)
    for bands in True, False:
        frame = after(
            watching("mccloskey-cohen-abac", **{"watch.bands": bands}),
            "learn_ab",
            "accuracy",
            "race",
        )
        layers = [
            one for chart in frame.charts.values() for panel in chart.panels for one in panel.layers
        ]
        assert (
            max(one.x.max(initial=0) for one in layers if isinstance(one, Band | Line)) <= frame.x
        )
        assert any(isinstance(one, Band) for one in layers) == bands
