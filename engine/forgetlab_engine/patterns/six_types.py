"""The six ways to split the corners of a cube in half (Shepard, Hovland & Jenkins 1961)."""

import numpy as np

from forgetlab_engine.patterns.coding import encode, slots_for
from forgetlab_engine.patterns.pattern_set import PatternSet
from forgetlab_engine.patterns.source import PatternSource, Shape
from forgetlab_engine.randomness import Streams
from forgetlab_engine.settings import setting

# The corners in category A, as three-bit numbers.
_CATEGORY_A = {
    1: (0b000, 0b001, 0b010, 0b011),
    2: (0b000, 0b001, 0b110, 0b111),
    3: (0b000, 0b001, 0b010, 0b101),
    4: (0b000, 0b001, 0b010, 0b100),
    5: (0b000, 0b001, 0b010, 0b111),
    6: (0b000, 0b011, 0b101, 0b110),
}


class SixTypes(PatternSource):
    """Eight stimuli with three two-valued features, sorted into two categories of four."""

    kind = "six-types"
    label = "Six category types"

    type: int = setting(
        1,
        "Type",
        "In type 1 one feature decides the category, and in type 2 two do. Types 3 to 5 are rules "
        "with exceptions. In type 6, changing any one feature changes the category.",
        main=True,
        ge=1,
        le=6,
    )

    def shape(self) -> Shape:
        return Shape((8,), 3, 2, has_target_slots=True)

    def build(self, streams: Streams) -> PatternSet:
        corners, slots = np.arange(8), slots_for({"category": ("A", "B")})
        categories = np.isin(corners, _CATEGORY_A[self.type], invert=True).astype(np.int64)
        return PatternSet(
            (corners[:, None] >> [2, 1, 0] & 1).astype(np.float32),
            encode(slots, categories[:, None]),
            names=[f"{corner:03b}" for corner in corners],
            lists=np.zeros(8, np.int64),
            list_names=("A",),
            groups=categories,
            group_names=("category A", "category B"),
            target_slots=slots,
        )
