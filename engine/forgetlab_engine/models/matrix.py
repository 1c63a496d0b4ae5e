"""The Matrix model (after Humphreys, Bain & Pike 1989). The storage rule is in `hebbian`."""

from typing import Literal

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.arrays import Floats, spread_sample
from forgetlab_engine.errors import SettingError
from forgetlab_engine.models.hebbian import HebbianStore, store_bytes
from forgetlab_engine.models.model import MOST_CODE_UNITS, ModelSettings
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.randomness import Streams
from forgetlab_engine.settings import setting


class MatrixModel(ModelSettings):
    """Each pair is added once to a sum of outer products, and similar cues blend their targets.

    A reconstruction of Humphreys, Bain & Pike (1989), made without the source at hand.
    """

    kind = "matrix"
    label = "Matrix model"

    context_units: int = setting(
        0,
        "Context units",
        "The last this many input units are a context vector, which makes the store three-way: "
        "a trace comes back only as far as both its stimulus and its context match. 0 is two-way.",
        main=True,
        ge=0,
        le=limits.MAX_UNITS,
    )
    coding: Literal["signed", "plain"] = setting(
        "signed",
        "Inputs as",
        "With 0 and 1 taken as -1 and 1, random inputs are nearly orthogonal. Inputs with few "
        "units on are nearer to orthogonal as they are.",
        main=True,
        choices={"signed": "-1 and 1", "plain": "They are"},
    )

    @property
    def reads_bits(self) -> bool:
        return self.coding == "signed"

    def cue_units(self, inputs: int) -> int:
        return (inputs - self.context_units) * max(1, self.context_units)

    def check(self, shape: Shape) -> None:
        if self.context_units >= shape.inputs:
            raise SettingError(
                "model.context_units",
                f"a context of {self.context_units:,} leaves none of the {shape.inputs:,} input "
                f"units for the stimulus. Use at most {shape.inputs - 1:,}.",
            )

    def bytes_needed(self, shape: Shape) -> int:
        return store_bytes(self.cue_units(shape.inputs), shape)

    def build(self, patterns: PatternSet, streams: Streams) -> "Matrix":
        return Matrix(self, patterns.inputs.shape[1], patterns.targets.shape[1])


class Matrix(HebbianStore):
    """With a context, the cue is the outer product of stimulus and context, laid flat."""

    def __init__(self, settings: MatrixModel, inputs: int, outputs: int) -> None:
        super().__init__(settings.cue_units(inputs), outputs)
        self._signed, self._split = settings.coding == "signed", inputs - settings.context_units
        shown = spread_sample(settings.cue_units(inputs), MOST_CODE_UNITS)
        self._shown = np.divmod(shown, max(1, settings.context_units))

    def cues(self, inputs: Floats) -> Floats:
        stimulus, context = self._factors(inputs)
        cues = (stimulus[:, :, None] * context[:, None]).reshape(-1, len(self.state["weights"]))
        lengths = np.linalg.norm(cues, axis=1, keepdims=True)
        return np.asarray(cues / np.where(lengths, lengths, 1))

    def codes(self, inputs: Floats) -> Floats:
        """The cue before it is scaled to length 1, with -1 shown as 0."""
        (stimulus, context), (across, down) = self._factors(inputs), self._shown
        cues = stimulus[:, across] * context[:, down]
        return np.clip(0.5 + 0.5 * cues if self._signed else cues, 0, 1)

    def _factors(self, inputs: Floats) -> tuple[Floats, Floats]:
        stimulus, context = np.hsplit(2 * inputs - 1 if self._signed else inputs, [self._split])
        return stimulus, context if context.shape[1] else np.ones((len(inputs), 1))
