"""The domain of Gray & Wiles 1996: three-letter syllables and how to say them."""

import numpy as np
from pydantic import PositiveInt

from forgetlab_engine import limits
from forgetlab_engine.errors import SettingError
from forgetlab_engine.patterns.coding import encode, slots_for
from forgetlab_engine.patterns.pattern_set import HELD_OUT, PatternSet
from forgetlab_engine.patterns.source import DrawnPatterns, Shape, lettered
from forgetlab_engine.randomness import Streams
from forgetlab_engine.settings import setting

# The paper names only the first six onsets. The other letters are ours, chosen to be readable.
_ONSETS = (*"bcdghsfjklmnprtvwz", "ch", "sh", "th", "bl", "br", "cl", "dr", "fl", "gr", "st")
_VOWELS = (*"aeiouy", "oo", "ea", "ou", "ai", "ie", "oa")
_CODAS = (*"dmnptxbfgklsvz", "ck", "ft", "lk", "mp", "nd", "ng", "nk", "nt", "sh", "sk", "st")


class Syllables(DrawnPatterns):
    """Every syllable of onset, vowel and coda, to be read aloud.

    A regular syllable has a short vowel. The exceptions, drawn at random, have a long one.
    """

    kind = "syllables"
    label = "Syllables"

    exception_share: float = setting(
        12 / 216,
        "Share of exceptions",
        "The share of all syllables that are said with a long vowel. 0 makes a regular domain.",
        main=True,
        ge=0,
        le=1,
    )
    onsets: int = setting(6, "Onsets", "How many first letters there are.", ge=1, le=len(_ONSETS))
    vowels: int = setting(6, "Vowels", "How many vowels there are.", ge=1, le=len(_VOWELS))
    codas: int = setting(6, "Codas", "How many last letters there are.", ge=1, le=len(_CODAS))
    long_vowels: int = setting(
        4,
        "Vowels that can be long",
        "Each has a second output unit, and exceptions occur only among them.",
        ge=0,
        le=len(_VOWELS),
    )
    lists: tuple[PositiveInt, ...] = setting(
        (),
        "Items in each list",
        "Deals syllables at random into lists of these sizes, and keeps the rest unseen to test "
        "generalisation. Leave it empty for one list of all syllables.",
        max_length=limits.MAX_LISTS,
    )

    @property
    def _count(self) -> int:
        return self.onsets * self.vowels * self.codas

    @property
    def _exceptions(self) -> int:
        return round(self.exception_share * self._count)

    def shape(self) -> Shape:
        if self.long_vowels > self.vowels:
            problem = f"cannot be more than the {self.vowels} vowels."
            raise SettingError("patterns.long_vowels", problem)
        if self._exceptions > self.onsets * self.long_vowels * self.codas:
            raise SettingError(
                "patterns.exception_share",
                f"can be at most {self.long_vowels / self.vowels:.3f}, as only {self.long_vowels} "
                f"of the {self.vowels} vowels can be long.",
            )
        if sum(self.lists) > self._count:
            problem = f"these lists need {sum(self.lists):,} syllables, of {self._count:,}."
            raise SettingError("patterns.lists", f"{problem} Use shorter lists.")
        lists, letters = self.lists or (self._count,), self.onsets + self.vowels + self.codas
        outputs, held_out = letters + self.long_vowels, self._count - sum(lists)
        return Shape(
            lists, letters, outputs, held_out, has_target_slots=True, inputs_are_slots=True
        )

    def build(self, streams: Streams) -> PatternSet:
        random, sizes = self.generator(streams), self.shape().lists
        onsets, vowels, codas = _ONSETS[: self.onsets], _VOWELS[: self.vowels], _CODAS[: self.codas]
        sounds = [f"short {v}" for v in vowels] + [f"long {v}" for v in vowels[: self.long_vowels]]
        input_slots = slots_for({"onset": onsets, "vowel": vowels, "coda": codas})
        target_slots = slots_for({"onset": onsets, "vowel": tuple(sounds), "coda": codas})

        spelt = np.indices((self.onsets, self.vowels, self.codas)).reshape(3, -1).T
        candidates = random.permutation(np.flatnonzero(spelt[:, 1] < self.long_vowels))
        irregular = np.zeros(self._count, np.int64)
        irregular[candidates[: self._exceptions]] = 1
        said = spelt + np.outer(irregular, [0, self.vowels, 0])

        lists = np.full(self._count, HELD_OUT)
        dealt = random.permutation(self._count)[: sum(sizes)]
        lists[dealt] = np.repeat(np.arange(len(sizes)), sizes)
        return PatternSet(
            encode(input_slots, spelt),
            encode(target_slots, said),
            names=[onset + vowel + coda for onset in onsets for vowel in vowels for coda in codas],
            lists=lists,
            list_names=lettered(len(sizes)),
            groups=irregular,
            group_names=("regular", "irregular"),
            rule_group=0,
            input_slots=input_slots,
            target_slots=target_slots,
        )
