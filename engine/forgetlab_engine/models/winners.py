"""A sparse code by competition (after O'Reilly & McClelland 1994), stored as in `hebbian`."""

import math

import numpy as np

from forgetlab_engine.arrays import Floats, Mask
from forgetlab_engine.errors import SettingError
from forgetlab_engine.models.hebbian import HebbianStore, store_bytes
from forgetlab_engine.models.hebbian_kernel import product
from forgetlab_engine.models.model import MOST_CODE_UNITS, ModelSettings
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.randomness import Purpose, Streams
from forgetlab_engine.settings import setting

# Equal weights would leave many units tied. The thresholds settle a blank input.
_WEIGHT_SPREAD = 0.1
_THRESHOLD_SPREAD = 1e-6


class WinnersTakeAll(ModelSettings):
    """Inputs reach a large layer through fixed random links, and only its most excited units fire.

    Their weights to the outputs are written once for each pair. A reconstruction of O'Reilly &
    McClelland (1994), made without the source at hand.
    """

    kind = "kwta"
    label = "k-winners-take-all store"

    units: int = setting(
        500, "Units", "Units in the competing layer.", main=True, ge=1, le=MOST_CODE_UNITS
    )
    winners: int = setting(
        10,
        "Winners (k)",
        "How many units fire for each input. The fewer, the less codes overlap.",
        main=True,
        ge=1,
        le=MOST_CODE_UNITS,
    )
    fan_in: float = setting(
        0.25, "Share of inputs", "The share of the input units linked to each unit.", gt=0, le=1
    )

    def check(self, shape: Shape) -> None:
        if self.winners > self.units:
            raise SettingError(
                "model.winners",
                f"{self.winners:,} cannot win among {self.units:,} units. Let fewer win, or add "
                "units.",
            )

    def bytes_needed(self, shape: Shape) -> int:
        return store_bytes(self.units, shape) + 16 * shape.inputs * self.units

    def build(self, patterns: PatternSet, streams: Streams) -> "WinnersStore":
        return self.store(patterns.inputs.shape[1], patterns.targets.shape[1], streams)

    def store(self, inputs: int, outputs: int, streams: Streams) -> "WinnersStore":
        random = streams.generator(Purpose.WEIGHTS)
        links = np.zeros((inputs, self.units))
        linked = links[: max(1, round(self.fan_in * inputs))]
        linked[:] = random.uniform(1 - _WEIGHT_SPREAD, 1 + _WEIGHT_SPREAD, linked.shape)
        thresholds = random.uniform(0, _THRESHOLD_SPREAD, self.units)
        projection = random.permuted(links, axis=0)
        return WinnersStore(projection, thresholds, self.winners, outputs)


class WinnersStore(HebbianStore):
    def __init__(self, projection: Floats, thresholds: Floats, winners: int, outputs: int) -> None:
        super().__init__(len(thresholds), outputs)
        self._projection, self._thresholds, self._winners = projection, thresholds, winners

    def centre_on(self, usual: Floats) -> None:
        """Raise each threshold by what this input gives it, so that codes follow differences."""
        self._thresholds = self._thresholds + product(usual[None], self._projection)[0]

    def cues(self, inputs: Floats) -> Floats:
        return self._firing(inputs) / math.sqrt(self._winners)

    def codes(self, inputs: Floats) -> Floats:
        return self._firing(inputs).astype(np.float32)

    def _firing(self, inputs: Floats) -> Mask:
        excitation = product(inputs, self._projection) - self._thresholds
        least = np.partition(excitation, -self._winners, axis=1)[:, -self._winners, None]
        return np.asarray(excitation >= least)
