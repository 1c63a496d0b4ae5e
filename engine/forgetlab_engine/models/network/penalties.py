"""Penalties that hold the weights which mattered to earlier tasks near their anchors.

Online elastic weight consolidation (Kirkpatrick et al. 2017; Schwarz et al. 2018), with no decay:

    penalty = (lambda / 2) sum importance (weight - anchor)^2
    as a task ends, importance += the diagonal Fisher information over its items

Synaptic intelligence (Zenke, Poole & Ganguli 2017):

    penalty = c sum importance (weight - anchor)^2
    at each update, path += -gradient * change
    as a task ends, importance += path / ((weight - anchor)^2 + damping), and path = 0

Under both, the anchors are then set to the weights.
"""

from collections.abc import Callable

from forgetlab_engine.arrays import Floats, State
from forgetlab_engine.models.network.fast.backward_kernel import Penalty
from forgetlab_engine.models.network.fast.layers_kernel import (
    ANCHORS,
    CHANGES,
    IMPORTANCE,
    PATH,
    WEIGHTS,
)
from forgetlab_engine.models.network.settings import NetworkSettings

_DAMPING = 0.1

_PLAIN = {"weights": WEIGHTS, "changes": CHANGES}
_ANCHORED = _PLAIN | {"importance": IMPORTANCE, "anchors": ANCHORS}
# By penalty, the numbers that each weight has, and the kernel's plane for each.
PLANES = {"none": _PLAIN, "ewc": _ANCHORED, "si": _ANCHORED | {"path": PATH}}


def penalty_of(settings: NetworkSettings) -> Penalty | None:
    is_si = settings.penalty == "si"
    stiffness = settings.penalty_strength * (2 if is_si else 1)
    pull = float(settings.learning_rate * stiffness)
    return None if settings.penalty == "none" else Penalty(pull, keeps_path=is_si)


def end_task(penalty: str, planes: State, fisher_information: Callable[[], Floats]) -> None:
    if penalty == "ewc":
        planes["importance"] += fisher_information()
    elif penalty == "si":
        moved = planes["weights"] - planes["anchors"]
        planes["importance"] += planes["path"] / (moved**2 + _DAMPING)
        planes["path"][:] = 0
    drop_anchors(planes)


def drop_anchors(planes: State) -> None:
    if "anchors" in planes:
        planes["anchors"][:] = planes["weights"]
