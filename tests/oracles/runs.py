"""Whole runs as straight-line loops.

They take the engine's patterns, initial weights and seeds, and nothing else.
"""

from itertools import combinations
from zlib import crc32

import numpy as np

from forgetlab_engine.randomness import Purpose
from oracles.network import PlainNetwork

_GOLDEN, _WORD = 0x9E3779B97F4A7C15, 2**64


def split_mix(bits):
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits = (bits % _WORD ^ bits % _WORD >> shift) * factor % _WORD
    return bits ^ bits >> 31


def shuffled(items, key, bout, epoch):
    """Fisher and Yates's shuffle, inside out."""
    counter, order = split_mix(split_mix(key + bout * _GOLDEN) + epoch * _GOLDEN), []
    for count, item in enumerate(items, 1):
        place = (split_mix(counter + count * _GOLDEN) >> 32) * count >> 32
        order.append(item)
        order[place], order[-1] = item, order[place]
    return order


class PlainRun:
    def __init__(self, unstarted):
        self.setup, self.patterns = unstarted.setup, unstarted.patterns
        self.key = int(unstarted.streams.key(Purpose.ORDER))
        self.arrivals = (
            unstarted.streams.generator(Purpose.ARRIVALS).permutation(len(self.patterns)).tolist()
        )
        self.initial = [layer.copy() for layer in unstarted.model.weights()]
        self.network = PlainNetwork(self.initial, self.setup.model)
        margin = self.setup.model.target_margin
        self.desired = np.where(self.patterns.targets > 0.5, 1 - margin, margin)
        self.updates = 0

    def gaps(self, items):
        return np.abs(self.network.respond(self.patterns.inputs[items]) - self.desired[items])

    def share_correct(self, items):
        return np.mean(self.gaps(items).max(axis=1) <= self.setup.scoring.tolerance)

    def train(self, phase, items, most, least=0, bout=0):
        """Returns the epochs trained."""
        for epoch in range(most):
            if epoch >= least and self.gaps(items).max() <= self.setup.protocol.criterion:
                return epoch
            for item in shuffled(items, self.key ^ crc32(phase.encode()), bout, epoch):
                self.network.present(self.patterns.inputs[item], self.desired[item])
                self.updates += 1
        return most

    def relearning(self):
        protocol, found = self.setup.protocol, {}
        old = list(range(self.setup.patterns.lists[0]))
        new = list(range(len(old), len(self.patterns)))
        found["old_epochs"] = self.train("learn", old, protocol.max_epochs)
        self.train("overtrain", old, protocol.overtraining, least=protocol.overtraining)
        codes = self.network.activations(self.patterns.inputs[old])[1]
        found["overlap"] = np.mean([np.minimum(a, b).mean() for a, b in combinations(codes, 2)])
        self.network.forget_momentum()
        found["new_cycles"] = self.train("interfere", new, protocol.max_epochs)
        self.train("overtrain_new", new, protocol.new_overtraining, least=protocol.new_overtraining)
        probed = old if self.setup.protocol.probe == "each" else old[:1]
        found["max_error"] = self.gaps(probed).max(axis=1).mean()
        found["mean_error"] = self.gaps(probed).mean()
        found["retention"] = self.share_correct(old)

        def cycles_from(layers):
            counts = []
            for item in probed:
                self.network = PlainNetwork(layers, self.setup.model)
                counts.append(self.train("relearn", [item], protocol.max_relearning))
            return np.mean(counts)

        found["relearn_cycles"] = cycles_from(self.network.layers)
        found["untrained_cycles"] = cycles_from(self.initial)
        found["savings"] = 1 - found["relearn_cycles"] / found["untrained_cycles"]
        return found

    def stream(self):
        """Returns the measures and the final batch."""
        protocol, rehearsal = self.setup.protocol, self.setup.rehearsal
        first, later = self.arrivals[: rehearsal.size], self.arrivals[rehearsal.size :]
        batch, scores = list(first), {}
        found = {"first_batch_epochs": self.train("first_batch", batch, protocol.max_epochs)}
        found["generalisation"] = self.share_correct(later)
        for number, item in enumerate(later):
            for held, error in zip(batch, (self.gaps(batch) ** 2).sum(axis=1), strict=True):
                scores[held] = 0.3 * error + 0.7 * scores.get(held, error)
            batch.remove(batch[0] if rehearsal.kind == "recency" else min(batch, key=scores.get))
            batch.append(item)
            self.train("stream", batch, protocol.epochs_per_item, least=1, bout=number)
        irregular = [item for item in self.arrivals if self.patterns.group_of(item) == "irregular"]
        dropped = [item for item in self.arrivals if item not in batch]
        for name, items in ("domain", self.arrivals), ("first_batch", first), ("dropped", dropped):
            for suffix, members in {
                "": items,
                "_regular": [item for item in items if item not in irregular],
                "_irregular": [item for item in items if item in irregular],
            }.items():
                found[name + suffix] = self.share_correct(members) if members else np.nan
        found["irregular_in_batch"] = np.mean([item in batch for item in irregular])
        return found, batch
