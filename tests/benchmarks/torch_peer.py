"""The same rule in PyTorch, written out and in place, which spares it autograd's overhead."""

from functools import partial

import torch
from torch.nn.functional import pad

from .work import OneByOne, active_inputs, stacked, unstacked

torch.set_num_threads(1)
# Momentum on a silent input decays into subnormal numbers, which are slow.
torch.set_flush_denormal(True)
_FEW_NETWORKS = 20


class Torch:
    """All networks at once, as batches of matrices. Each activation is a matrix of one row."""

    def __init__(self, works):
        self._work = works[0]
        layers, inputs, targets = stacked(works, 0)
        self._layers = [torch.from_numpy(layer) for layer in layers]
        self._patterns = list(
            zip(*(torch.from_numpy(table).split(1, 1) for table in (inputs, targets)), strict=True)
        )

    @torch.inference_mode()
    def train(self):
        rate, momentum = self._work.rate, self._work.momentum
        layers, changes = self._layers, [torch.zeros_like(layer) for layer in self._layers]
        # Each layer's senders, and after them a 1 for the biases.
        rows = [torch.ones(len(layer), 1, layer.shape[1]) for layer in layers]
        senders, columns = [row[..., :-1] for row in rows], [row.mT for row in rows]
        backward = [layer[:, :-1].mT for layer in layers]
        through_slope = torch.ops.aten.sigmoid_backward.default
        for inputs, targets in self._patterns * self._work.epochs:
            sent = inputs
            for layer, row, own in zip(layers, rows, senders, strict=True):
                own.copy_(sent)
                sent = torch.bmm(row, layer).sigmoid_()
            delta = through_slope(targets - sent, sent)
            for number in reversed(range(len(layers))):
                changes[number].baddbmm_(columns[number], delta, beta=momentum, alpha=rate)
                if number:
                    delta = through_slope(torch.bmm(delta, backward[number]), senders[number])
                layers[number].add_(changes[number])

    def weights(self):
        return unstacked(self._layers, 0)


class _Single(Torch):
    def __init__(self, work):
        super().__init__([work])

    def weights(self):
        return super().weights()[0]


class Gathering:
    """One hidden layer. Only the rows of active inputs are rewritten, with a backlog like ours."""

    def __init__(self, work):
        self._work, self._layers = work, [torch.tensor(layer) for layer in work.weights]
        rows, values = map(torch.from_numpy, active_inputs(work))
        # The biases are the weights from one more input, which is always on.
        rows, values = pad(rows, (0, 1), value=work.sizes[0]), pad(values, (0, 1), value=1)
        self._patterns = list(zip(rows, values, torch.from_numpy(work.targets), strict=True))

    @torch.inference_mode()
    def train(self):
        rate, momentum, (low, high) = self._work.rate, self._work.momentum, self._layers
        low_changes, high_changes = torch.zeros_like(low), torch.zeros_like(high)
        drift, decay = torch.zeros(len(low), 1), torch.ones(len(low), 1)
        sent, through_slope = torch.ones(len(high)), torch.ops.aten.sigmoid_backward.default
        hidden, onward, back = sent[:-1], high.T, high[:-1]
        for rows, values, targets in self._patterns * self._work.epochs:
            change = low_changes.index_select(0, rows)
            weights = low.index_select(0, rows).addcmul_(drift.index_select(0, rows), change)
            torch.sigmoid(values @ weights, out=hidden)
            outputs = onward.mv(sent).sigmoid_()
            delta = through_slope(targets - outputs, outputs)
            below = through_slope(back.mv(delta), hidden)
            high.add_(high_changes.addr_(sent, delta, beta=momentum, alpha=rate))
            drift.add_(decay.mul_(momentum)).index_fill_(0, rows, 0)
            change.mul_(decay.index_select(0, rows)).addr_(values, below, alpha=rate)
            decay.index_fill_(0, rows, 1)
            low_changes.index_copy_(0, rows, change)
            low.index_copy_(0, rows, weights.add_(change))
        low.addcmul_(drift, low_changes)

    def weights(self):
        return [layer.numpy() for layer in self._layers]


def forms(networks, sparse):
    """In turn, a large network stays in the cache. Past a few networks, batches always win."""
    in_turn = {"in turn": partial(OneByOne, _Single)} if 1 < networks <= _FEW_NETWORKS else {}
    gathering = {"rows": partial(OneByOne, Gathering)} if sparse else {}
    return {"batched": Torch, **in_turn, **gathering}
