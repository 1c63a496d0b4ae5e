"""Countries and their capitals: facts that follow no rule, and that a viewer can check."""

import numpy as np

from forgetlab_engine.patterns.pattern_set import UNGROUPED, PatternSet, slots_for
from forgetlab_engine.patterns.source import PatternSource, Shape
from forgetlab_engine.randomness import Streams
from forgetlab_resources import FOLDER

_COUNT = 64


class Capitals(PatternSource):
    """One list of 64 countries and their capitals, with one unit for each word."""

    kind = "capitals"
    label = "Countries and capitals"

    def shape(self) -> Shape:
        return Shape((_COUNT,), _COUNT, _COUNT, has_target_slots=True, inputs_are_slots=True)

    def build(self, streams: Streams) -> PatternSet:
        lines = (FOLDER / "data" / "capitals.csv").read_text("utf-8").splitlines()
        countries, capitals = zip(*(line.split(",") for line in lines), strict=True)
        return PatternSet(
            np.eye(_COUNT, dtype=np.float32),
            np.eye(_COUNT, dtype=np.float32),
            names=countries,
            lists=np.zeros(_COUNT, np.int64),
            list_names=("capitals",),
            groups=np.full(_COUNT, UNGROUPED),
            input_slots=slots_for({"country": countries}),
            target_slots=slots_for({"capital": capitals}),
        )
