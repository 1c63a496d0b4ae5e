"""Memory systems. Each is one module with its settings, registered here."""

from forgetlab_engine.models.alcove import Alcove
from forgetlab_engine.models.lookup import LookupTable
from forgetlab_engine.models.matrix import MatrixModel
from forgetlab_engine.models.model import Model, ModelSettings
from forgetlab_engine.models.network.backprop import Backprop
from forgetlab_engine.models.sdm import SparseDistributedMemory
from forgetlab_engine.models.two_memories import TwoMemories
from forgetlab_engine.models.winners import WinnersTakeAll
from forgetlab_engine.settings import Registry

MODELS: Registry[ModelSettings] = Registry(
    "model",
    Backprop,
    SparseDistributedMemory,
    Alcove,
    LookupTable,
    MatrixModel,
    WinnersTakeAll,
    TwoMemories,
)
