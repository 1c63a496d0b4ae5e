"""The weights that a network starts from: drawn at random, or those of an earlier run."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.errors import SettingError, suggest
from forgetlab_engine.models.network.settings import NetworkSettings

_KEY = "model.start_from"
# For an array's header, and its values in double precision.
_HEADER_BYTES, _VALUE_BYTES = 1000, 8


def draw_weights(
    layers: Sequence[Floats], settings: NetworkSettings, random: np.random.Generator
) -> None:
    for number, layer in enumerate(layers):
        if settings.activation == "logistic":
            layer[:] = random.uniform(-settings.weight_range, settings.weight_range, layer.shape)
        else:
            # He's scale into ReLU units and Glorot's into the rest, with biases of 0.
            senders, units = layer[:-1].shape
            into_relu = settings.activation == "relu" and number < len(settings.widths)
            reach = (6 / (senders if into_relu else senders + units)) ** 0.5
            layer[:-1] = random.uniform(-reach, reach, (senders, units))


def read_weights(layers: Sequence[Floats], path: Path, condition: str) -> None:
    """From exported weights, whose arrays are named as in `k2.weights_1`."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {
                unquote(one.filename.removesuffix(".npy")): one for one in archive.infolist()
            }
            known = [
                name.removesuffix(".weights_1") for name in members if name.endswith(".weights_1")
            ]
            if not known:
                raise SettingError(_KEY, f"{path} holds no network's weights. Export some as NPZ.")
            if (condition or known[0]) not in known or (len(known) > 1 and not condition):
                problem = (
                    f"must name one of the conditions in {path.name}. {suggest(condition, known)}"
                )
                raise SettingError("model.start_condition", problem)

            def array(name: str, most: int) -> Floats:
                member = members.get(f"{condition or known[0]}.{name}")
                if member is None or member.file_size > _HEADER_BYTES + _VALUE_BYTES * most:
                    return np.empty((0, 0))
                with archive.open(member) as file:
                    return np.atleast_2d(np.lib.format.read_array(file, allow_pickle=False))

            for number, layer in enumerate(layers, 1):
                parts = [
                    array(f"{name}_{number}", layer.size)
                    for name in ("weights", "late_weights", "biases")
                ]
                found = [row for part in parts for row in part]
                is_deeper = (
                    number == len(layers)
                    and f"{condition or known[0]}.weights_{number + 1}" in members
                )
                if is_deeper or [len(row) for row in found] != [layer.shape[1]] * len(layer):
                    raise SettingError(
                        _KEY,
                        f"the network in {path.name} differs from this one at layer {number}, "
                        f"which here has {len(layer) - 1:,} senders and {layer.shape[1]:,} units. "
                        "Give both the same layers, and patterns of the same size.",
                    )
                layer[:] = found
    except (OSError, zipfile.BadZipFile, ValueError, EOFError, MemoryError) as error:
        raise SettingError(
            _KEY, f"{path} cannot be read as an NPZ file of weights ({error})."
        ) from None
