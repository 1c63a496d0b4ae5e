"""What the Matrix model and the k-winners-take-all store share: a sum of outer products.

    weights += outer(cue, 2 target - 1)
    echo     = cue @ weights

A cue has length 1, so an item's own trace comes back at full strength, and every other trace in
proportion to the cosine between the two cues.
"""

from abc import abstractmethod
from hashlib import blake2b

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, State
from forgetlab_engine.models.hebbian_kernel import product
from forgetlab_engine.models.model import Model
from forgetlab_engine.patterns import Shape

_CUE_VALUES_AT_ONCE = 1_000_000
_WEIGHTS_WRITTEN_PER_CALL = 3_000_000


def store_bytes(cue_units: int, shape: Shape) -> int:
    """The weights, their copies in a write and two snapshots, and a block of cues."""
    block = min(_CUE_VALUES_AT_ONCE, cue_units * shape.items)
    return 8 * (4 * cue_units * shape.outputs + 4 * block) + 100 * shape.items


def pair_mark(inputs: Floats, target: Floats) -> int:
    """Tells a pair that comes again from a new one, without keeping it."""
    pair = blake2b(inputs.tobytes() + target.tobytes(), digest_size=8)
    return int.from_bytes(pair.digest(), signed=True)


class HebbianStore(Model):
    """Each pair is written once. Further epochs would only let a longer phase drown the others."""

    dtype = np.float64

    def __init__(self, cue_units: int, outputs: int) -> None:
        self.state = {"weights": np.zeros((cue_units, outputs))}
        self.updates_per_call = max(1, _WEIGHTS_WRITTEN_PER_CALL // (cue_units * outputs + 10_000))
        self._written: set[int] = set()

    @abstractmethod
    def cues(self, inputs: Floats) -> Floats:
        """A row of length 1, or of zeros, for each row of inputs."""

    def learn(self, inputs: Floats, target: Floats) -> None:
        if (mark := pair_mark(inputs, target)) not in self._written:
            self._written.add(mark)
            self.write(inputs, 2 * target - 1)

    def write(self, inputs: Floats, values: Floats) -> None:
        """Add `values` to the echo of these inputs."""
        (cue,) = self.cues(inputs[None])
        on = np.flatnonzero(cue)
        self.state["weights"][on] += np.outer(cue[on], values)

    def train(
        self, inputs: Floats, targets: Floats, orders: Indices, tested: int, tolerance: float
    ) -> tuple[int, bool]:
        # An epoch that brings no new row changes nothing, so it need not be trained or tested.
        _, firsts = np.unique(orders, return_index=True)
        useful = firsts.max() // orders.shape[1] + 1
        epochs, learned = super().train(inputs, targets, orders[:useful], tested, tolerance)
        return epochs if learned else len(orders), learned

    def echo(self, inputs: Floats) -> Floats:
        """The blend of stored targets that each input calls up, with 0 and 1 stored as -1 and 1."""
        weights = self.state["weights"]
        step = max(1, _CUE_VALUES_AT_ONCE // len(weights))
        blocks = np.split(inputs, range(step, len(inputs), step))
        return np.concatenate([product(self.cues(block), weights) for block in blocks])

    def respond(self, inputs: Floats) -> Floats:
        # Traces that cancel should give exactly 0.5, whichever way the sum was rounded.
        return np.clip(0.5 + 0.5 * self.echo(inputs).round(12), 0, 1)

    def snapshot(self) -> State:
        return super().snapshot() | {"written": np.array(sorted(self._written), np.int64)}

    def restore(self, snapshot: State) -> None:
        super().restore(snapshot)
        self._written = set(self.state.pop("written").tolist())
