"""The kernel walks a layer in different ways by its width. Each way must learn alike."""

import numpy as np
import pytest

from forgetlab_engine.models.network.architecture import Architecture
from forgetlab_engine.models.network.backprop import Backprop
from forgetlab_engine.models.network.network import Network
from oracles.network import PlainNetwork

SMALL_AND_JUST_NOT = [(1, 1, 1), (7, 3, 5), (8, 8, 8), (9, 8, 8), (8, 9, 8), (8, 8, 9), (8,) * 4]
TILES_THAT_PASS_THE_ROW = [(5, 24, 24), (5, 40, 17, 33), (3, 1, 56)]
SHORT_AND_LONG_ROWS = [(11, 48, 49), (11, 49, 48), (4, 100, 65, 3)]


@pytest.mark.parametrize("steering", [{}, {"sharpened_nodes": 1, "context_bias": 0.5}])
@pytest.mark.parametrize(
    "sizes", SMALL_AND_JUST_NOT + TILES_THAT_PASS_THE_ROW + SHORT_AND_LONG_ROWS, ids=str
)
def test_every_width_learns_like_numpy(sizes, steering):
    random, network = np.random.default_rng(0), Network(Backprop(**steering), Architecture(sizes))
    for layer in network.weights():
        layer[:] = random.uniform(-0.5, 0.5, layer.shape)
    inputs, targets = random.random((8, sizes[0])), random.random((8, sizes[-1]))
    oracle = PlainNetwork(network.weights(), network.settings)
    network.train(inputs, targets, np.arange(8)[None], 0, 0.0)
    for pattern in zip(inputs, targets, strict=True):
        oracle.present(*pattern)
    for found, expected in zip(network.weights(), oracle.layers, strict=True):
        np.testing.assert_allclose(found, expected, 0, 1e-4)
