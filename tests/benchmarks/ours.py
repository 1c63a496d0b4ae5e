"""Forgetlab's kernel, through the call that simulations make."""

import numpy as np

from forgetlab_engine.models.network.architecture import Architecture
from forgetlab_engine.models.network.backprop import Backprop
from forgetlab_engine.models.network.fast.silent_kernel import are_mostly_silent
from forgetlab_engine.models.network.network import Network


class Forgetlab:
    def __init__(self, work):
        settings = Backprop(learning_rate=work.rate, momentum=work.momentum)
        self._work = work
        self._network = Network(
            settings, Architecture(work.sizes), skips_silent=are_mostly_silent(work.inputs)
        )
        for layer, first in zip(self._network.weights(), work.weights, strict=True):
            layer[:] = first
        self._orders = np.tile(np.arange(len(work.inputs)), (work.epochs, 1))

    def train(self):
        self._network.train(self._work.inputs, self._work.targets, self._orders, 0, 0.0)

    def weights(self):
        return self._network.weights()
