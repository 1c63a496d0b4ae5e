"""What a model is taught: input and target patterns, in lists and groups."""

from forgetlab_engine.patterns.arithmetic import Arithmetic
from forgetlab_engine.patterns.coding import Slot
from forgetlab_engine.patterns.digits import Digits
from forgetlab_engine.patterns.paired_lists import PairedLists
from forgetlab_engine.patterns.pattern_set import PatternSet
from forgetlab_engine.patterns.plane import Plane
from forgetlab_engine.patterns.prototypes import Prototypes
from forgetlab_engine.patterns.random_associations import RandomAssociations
from forgetlab_engine.patterns.six_types import SixTypes
from forgetlab_engine.patterns.source import PatternSource, Shape
from forgetlab_engine.patterns.syllables import Syllables
from forgetlab_engine.settings import Registry

PATTERN_SOURCES: Registry[PatternSource] = Registry(
    "patterns",
    RandomAssociations,
    Syllables,
    PairedLists,
    Arithmetic,
    SixTypes,
    Prototypes,
    Digits,
    Plane,
)
