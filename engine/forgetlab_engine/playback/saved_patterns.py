"""A watched run's generated patterns, kept with it, as another version may draw other ones."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import InstanceOf

from forgetlab_engine.experiment.own_patterns import OwnPatterns, labels_of
from forgetlab_engine.patterns import PatternSet, PatternSource, Shape, Slot
from forgetlab_engine.randomness import Streams
from forgetlab_engine.simulation import Setup, Simulation

_ARRAYS = ("inputs", "targets", "lists", "groups")


class _SavedPatterns(PatternSource):
    source: InstanceOf[PatternSource]
    patterns: InstanceOf[PatternSet]

    def shape(self) -> Shape:
        return self.source.shape()

    def build(self, streams: Streams) -> PatternSet:
        return self.patterns


def plain_patterns(run: Simulation) -> dict[str, Any] | None:
    """Without items drawn by hand, and None for own patterns: the experiment holds both."""
    if isinstance(run.setup.patterns, OwnPatterns):
        return None
    patterns = run.setup.patterns.build(run.streams)
    arrays = {name: getattr(patterns, name) for name in _ARRAYS}
    return {"names": tuple(patterns.names), **labels_of(patterns), **arrays}


def with_saved_patterns(run: Simulation, plain: dict[str, Any] | None) -> Setup:
    """The run's own setup, unless that draws other patterns than were saved."""
    if plain is None:
        return run.setup
    drawn = run.setup.patterns.build(run.streams)
    if all(np.array_equal(getattr(drawn, name), plain[name]) for name in _ARRAYS):
        return run.setup
    slots: dict[str, Any] = {
        name: tuple(Slot(*slot) for slot in plain[name]) for name in ("input_slots", "target_slots")
    }
    saved = _SavedPatterns(source=run.setup.patterns, patterns=replace(drawn, **plain | slots))
    return replace(run.setup, patterns=saved)
