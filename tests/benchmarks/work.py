"""The work that every contender is given, and what a contender must offer."""

from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Protocol

import numpy as np

from forgetlab_engine.experiment.files import load_experiment

REAL = ("past-tense", "word-list", "pixels")


@dataclass(frozen=True)
class Work:
    """Epochs of per-pattern updates with momentum, in one fixed order, in single precision."""

    sizes: tuple[int, ...]
    inputs: np.ndarray
    targets: np.ndarray
    weights: list[np.ndarray]
    """Each layer's first weights as [from, to], with the biases as a last row."""
    epochs: int
    rate: float = 0.2
    momentum: float = 0.9

    @property
    def updates(self):
        return self.epochs * len(self.inputs)


class Trainer(Protocol):
    """A contender, made ready from one Work for each network. Only `train` is timed."""

    def train(self) -> None: ...

    def weights(self) -> list[list[np.ndarray]]:
        """Of each network."""


class OneByOne:
    """A Trainer for a contender that knows of only one network at a time."""

    def __init__(self, single, works):
        self._singles = [single(work) for work in works]

    def train(self):
        for single in self._singles:
            single.train()

    def weights(self):
        return [single.weights() for single in self._singles]


def stacked(works, axis):
    """The layers, inputs and targets of all the works, with the networks along `axis`."""
    layers = zip(*(work.weights for work in works), strict=True)
    return (
        [np.stack(layer, axis) for layer in layers],
        np.stack([work.inputs for work in works], axis),
        np.stack([work.targets for work in works], axis),
    )


def unstacked(layers, axis):
    return list(zip(*(np.moveaxis(np.asarray(layer), axis, 0) for layer in layers), strict=True))


def random_work(sizes, patterns, epochs, seed=0):
    """Half of the inputs are on, so that no peer's momentum decays into slow subnormal numbers."""
    random = np.random.default_rng(seed)
    inputs = random.choice(np.float32([0, 1]), (patterns, sizes[0]))
    targets = random.choice(np.float32([0.1, 0.9]), (patterns, sizes[-1]))
    weights = [
        random.uniform(-0.5, 0.5, (senders + 1, units)).astype(np.float32)
        for senders, units in pairwise(sizes)
    ]
    return Work(sizes, inputs, targets, weights, epochs)


def real_work(name):
    """A sample of 250 patterns whose inputs are mostly silent, for 100 hidden units."""
    random = np.random.default_rng(0)
    if name == "past-tense":
        verbs = load_experiment(name).base.sample
        inputs, targets = verbs.inputs, verbs.targets
    elif name == "word-list":
        inputs, targets = np.eye(900), random.permutation(np.eye(900))
    else:
        inputs = random.random((900, 784)) * (random.random((900, 784)) < 0.2)
        targets = random.choice(np.eye(10), 900)
    rows = random.permutation(len(inputs))[:250]
    work = random_work((inputs.shape[1], 100, targets.shape[1]), 1, epochs=4)
    inputs, targets = np.float32(inputs[rows]), np.float32(0.1 + 0.8 * targets[rows])
    weights = [layer / 5 for layer in work.weights]
    return replace(work, inputs=inputs, targets=targets, weights=weights, rate=0.03)


def active_inputs(work):
    """Each pattern's active inputs and their values, filled up to one length with silent ones."""
    # With a single row, XLA copies the whole layer.
    most = max(2, np.count_nonzero(work.inputs, axis=1).max())
    rows = np.sort(np.argsort(work.inputs == 0, axis=1, kind="stable")[:, :most])
    return rows, np.take_along_axis(work.inputs, rows, axis=1)


def rms_error(work, weights):
    """One judge for all contenders' weights."""
    activations = work.inputs.astype(float)
    for layer in weights:
        activations = 1 / (1 + np.exp(-(activations @ layer[:-1] + layer[-1])))
    return float(np.sqrt(np.mean((activations - work.targets) ** 2)))


def weight_gap(first, second):
    """The largest difference between two trainers' weights, over all networks and layers."""
    layers = zip(chain(*first), chain(*second), strict=True)
    return float(np.max([np.abs(a - b).max() for a, b in layers]))
