"""Training on one bout's patterns, in pieces short enough to stop between."""

import numpy as np

from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.protocols import Phase
from forgetlab_engine.rehearsal import Bout, Learner
from forgetlab_engine.simulation.orders import order_for

PSEUDO_ITEM = -1
# Orders are drawn before it is known that they are needed, so few are drawn at first.
_FIRST_EPOCHS = 24


class Training:
    """A tick is one pattern presented. How ticks are split among calls changes no result."""

    def __init__(
        self, learner: Learner, phase: Phase, bout: Bout, key: np.uint64, number: int
    ) -> None:
        self.bout, self._model, self._phase = bout, learner.model, phase
        _check(bout, learner)
        self._items = bout.items if bout.pool is None else np.append(bout.items, bout.pool)
        self._inputs, self._desired = learner.rows(self._items)
        if bout.pseudo_inputs is not None and bout.pseudo_targets is not None:
            dtype = self._inputs.dtype
            self._inputs = np.concatenate([self._inputs, bout.pseudo_inputs], dtype=dtype)
            self._desired = np.concatenate([self._desired, bout.pseudo_targets], dtype=dtype)
        self._pool = len(self._inputs) - len(bout.items)
        if not (0 <= bout.draws <= self._pool and bout.epoch_length):
            raise _bad_bout(
                f"trains {len(bout.items)} items and draws {bout.draws} from {self._pool}"
            )
        tested = len(self._inputs) if bout.tests_all else len(bout.items)
        self._tested = 0 if phase.criterion is None else tested
        self.last_tick = phase.ticks_for(phase.limit, bout.epoch_length)
        # What is taught by hand, or alone, is presented whatever its frequency.
        frequencies = learner.frequencies if len(bout.items) > 1 else None
        order = order_for(bout, self._pool, phase.mix, frequencies, self.last_tick, (key, number))
        self._orders = order.epochs

    def is_learned(self) -> bool:
        tested, criterion = self._tested, self._phase.criterion or 0.0
        return bool(tested) and self._model.knows(
            self._inputs[:tested], self._desired[:tested], criterion
        )

    def train(self, tick: int, until: int) -> tuple[int, bool]:
        """Train from `tick` toward `until`. Returns the tick reached, and whether learned."""
        length, tested = self.bout.epoch_length, self._tested
        epoch, position = divmod(tick, length)
        ticks = min(until - tick, self.last_tick - tick, self._model.updates_per_call)
        if position or ticks < length:
            # A batch is learned as its last pattern is presented.
            ticks, size = min(ticks, length - position), self._model.batch_size
            start, stop = position - position % size, position + ticks
            if stop < length and tick + ticks < self.last_tick:
                stop -= stop % size
            if start == stop:
                return tick + ticks, False
            orders = self._orders(epoch, 1)[:, start:stop].copy()
            tested = tested if stop == length else 0
        else:
            likely = max(_FIRST_EPOCHS, epoch) if tested else ticks
            orders = self._orders(epoch, min(ticks // length, likely))
        epochs, learned = self._model.train(
            self._inputs, self._desired, orders, tested, self._phase.criterion or 0.0
        )
        return tick + min(ticks, epochs * length), learned

    def item_before(self, tick: int) -> int:
        """The item that was presented last."""
        epoch, position = divmod(tick - 1, self.bout.epoch_length)
        row = self._orders(epoch, 1)[0, position]
        return int(self._items[row]) if row < len(self._items) else PSEUDO_ITEM


def _check(bout: Bout, learner: Learner) -> None:
    """A scheme may be anyone's, and kernels read whatever memory they are sent to."""
    if bout.pseudo_inputs is None and bout.pseudo_targets is None:
        return
    shapes = [np.shape(rows) for rows in (bout.pseudo_inputs, bout.pseudo_targets)]  # type: ignore[arg-type]
    wanted = [(*shapes[0][:1], rows.shape[1]) for rows in (learner.inputs, learner.desired)]
    if shapes != wanted:
        raise _bad_bout(
            f"has pseudo-inputs of shape {shapes[0]} and pseudo-targets of shape {shapes[1]}, "
            f"where each needs a row of {wanted[0][-1]} inputs and one of {wanted[1][-1]} targets"
        )


def _bad_bout(problem: str) -> ForgetlabError:
    return ForgetlabError(f"The rehearsal scheme planned a bout that {problem}.")
