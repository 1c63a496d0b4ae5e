"""What is trained when, and what is measured. Each protocol is one module, registered here."""

from forgetlab_engine.protocols.category_learning import CategoryLearning
from forgetlab_engine.protocols.days import Days
from forgetlab_engine.protocols.phases import Phase
from forgetlab_engine.protocols.protocol import Plan, Track, TrainingProtocol
from forgetlab_engine.protocols.relearning import Relearning
from forgetlab_engine.protocols.schedule import Schedule
from forgetlab_engine.protocols.sequence import ListSequence
from forgetlab_engine.protocols.storage import Storage
from forgetlab_engine.protocols.stream import Stream
from forgetlab_engine.settings import Registry

PROTOCOLS: Registry[TrainingProtocol] = Registry(
    "protocol", ListSequence, Schedule, Relearning, Stream, Storage, CategoryLearning, Days
)
