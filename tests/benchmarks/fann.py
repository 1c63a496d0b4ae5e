"""FANN's single-precision C library, set to the same rule, with the whole loop running in C.

One difference cannot be switched off: FANN takes the logistic slope at an activation clipped to
0.01..0.99. Its weights therefore equal ours only until a unit saturates.
"""

import ctypes
import ctypes.util
import tempfile
import weakref
from ctypes import c_char_p, c_float, c_int, c_uint, c_void_p
from functools import cache, partial
from pathlib import Path

import numpy as np

from .work import OneByOne

_TRAIN_INCREMENTAL, _ERRORFUNC_LINEAR, _SIGMOID = 0, 0, 3
# FANN's sigmoid is 1 / (1 + exp(-2 * steepness * x)).
_LOGISTIC_STEEPNESS = 0.5
_UNREACHABLE_ERROR = -1.0
_CONNECTION = np.dtype([("sender", np.uintc), ("receiver", np.uintc), ("weight", np.float32)])


@cache
def _library():
    return ctypes.CDLL(ctypes.util.find_library("floatfann"))


def _call(name, *arguments, returns=None):
    function = getattr(_library(), f"fann_{name}")
    function.restype = returns
    return function(*arguments)


class Fann:
    def __init__(self, work):
        self._work = work
        with tempfile.TemporaryDirectory() as folder:
            self._net = self._load_network(Path(folder, "network.net"))
            self._data = self._load_patterns(Path(folder, "patterns.data"))
        for name, value in {
            "training_algorithm": c_int(_TRAIN_INCREMENTAL),
            "train_error_function": c_int(_ERRORFUNC_LINEAR),
            "activation_function_hidden": c_int(_SIGMOID),
            "activation_function_output": c_int(_SIGMOID),
            "activation_steepness_hidden": c_float(_LOGISTIC_STEEPNESS),
            "activation_steepness_output": c_float(_LOGISTIC_STEEPNESS),
            "learning_rate": c_float(work.rate),
            "learning_momentum": c_float(work.momentum),
        }.items():
            _call(f"set_{name}", self._net, value)

    def train(self):
        epochs, no_reports = c_uint(self._work.epochs), c_uint(0)
        goal = c_float(_UNREACHABLE_ERROR)
        _call("train_on_data", self._net, self._data, epochs, no_reports, goal)

    def weights(self):
        firsts = self._work.weights
        parts = np.split(
            self._connections(self._net)["weight"], np.cumsum([w.size for w in firsts])[:-1]
        )
        return [part.reshape(first.T.shape).T for part, first in zip(parts, firsts, strict=True)]

    def _connections(self, net):
        """Listed receiver by receiver, each with its bias last."""
        count = _call("get_total_connections", net, returns=c_uint)
        connections = np.zeros(count, _CONNECTION)
        _call("get_connection_array", net, connections.ctypes)
        return connections

    def _load_network(self, file):
        """Through a file, as FANN's setter searches all the weights for each one."""
        sizes = (c_uint * len(self._work.sizes))(*self._work.sizes)
        blank = self._own("destroy", "create_standard_array", c_uint(len(sizes)), sizes)
        _call("save", blank, c_char_p(bytes(file)))
        senders = self._connections(blank)["sender"].tolist()
        weights = np.concatenate([layer.T.ravel() for layer in self._work.weights]).tolist()
        # The connections follow the file's last equals sign.
        heading = file.read_text().rpartition("=")[0]
        pairs = " ".join(map(str, zip(senders, weights, strict=True)))
        file.write_text(f"{heading}={pairs} \n")
        return self._own("destroy", "create_from_file", c_char_p(bytes(file)))

    def _load_patterns(self, file):
        work = self._work
        header = f"{len(work.inputs)} {work.sizes[0]} {work.sizes[-1]}"
        np.savetxt(file, np.hstack([work.inputs, work.targets]), "%.9g", header=header, comments="")
        return self._own("destroy_train", "read_train_from_file", c_char_p(bytes(file)))

    def _own(self, destructor, constructor, *arguments):
        handle = c_void_p(_call(constructor, *arguments, returns=c_void_p))
        if not handle:
            raise RuntimeError(f"fann_{constructor} failed.")
        weakref.finalize(self, _call, destructor, handle)
        return handle


def forms(networks, sparse):
    if ctypes.util.find_library("floatfann") is None:
        raise ModuleNotFoundError("libfloatfann")
    return {"incremental": partial(OneByOne, Fann)}
