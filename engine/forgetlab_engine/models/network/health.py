"""Telling a network that has died from one that has only forgotten."""

import numpy as np

from forgetlab_engine.arrays import Floats, spread_sample
from forgetlab_engine.errors import DivergenceError
from forgetlab_engine.models.model import Model
from forgetlab_engine.models.network.settings import NetworkSettings

_ITEMS_SAMPLED = 200
# A unit this near to either end of its range has next to no slope.
_SATURATED = 1e-3


def check_alive(
    network: Model, settings: NetworkSettings, inputs: Floats, targets: Floats, every: Floats
) -> None:
    """See `Model.check_alive`."""

    def flat_layers(rows: Floats) -> dict[int, str]:
        *hidden, outputs = network.activations(rows)
        is_relu = settings.activation == "relu"
        found = {n: "silent" for n, layer in enumerate(hidden) if is_relu and not layer.any()}
        for number, layer in [*enumerate([] if is_relu else hidden), (len(hidden), outputs)]:
            if not (np.minimum(layer, 1 - layer) > _SATURATED).any():
                found[number] = "saturated"
        return found

    # Sharpening and lesions do this on purpose. One item settles it for nearly every healthy one.
    if settings.steers_codes or network.lesioned or not flat_layers(inputs[:1]):
        return
    inputs, targets, every = (
        rows[spread_sample(len(rows), _ITEMS_SAMPLED)] for rows in (inputs, targets, every)
    )
    hidden = network.activations(every)[:-1]
    # Hardly better than the best answer that ignores the input.
    at_chance = np.square(network.respond(inputs) - targets).mean() > 0.9 * _spread(targets) > 0
    for layer, how in flat_layers(inputs).items():
        is_hidden = layer < len(hidden)
        is_deaf = is_hidden and _range(hidden[layer]) < _SATURATED < _range(every)
        if is_deaf or at_chance:
            raise DivergenceError(
                f"The network died: a whole layer of {'hidden' if is_hidden else 'output'} units "
                f"is {how}, and can learn no more. Lower the learning rate (now "
                f"{settings.learning_rate:g}), or the size of the inputs or the initial weights."
            )


def _spread(rows: Floats) -> float:
    return float(rows.var(axis=0).mean())


def _range(rows: Floats) -> float:
    return float(np.ptp(rows, axis=0).max())
