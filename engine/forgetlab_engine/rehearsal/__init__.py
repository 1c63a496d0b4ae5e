"""What is trained along with new items. Each scheme is registered here."""

from forgetlab_engine.rehearsal.consolidation import Consolidation
from forgetlab_engine.rehearsal.drawn import RandomRehearsal, SweepRehearsal
from forgetlab_engine.rehearsal.error import ErrorRehearsal
from forgetlab_engine.rehearsal.pseudo import RandomPseudorehearsal, SweepPseudorehearsal
from forgetlab_engine.rehearsal.recency import RecencyRehearsal
from forgetlab_engine.rehearsal.replay import JointTraining, ReservoirReplay
from forgetlab_engine.rehearsal.scheme import Bout, Learner, Memory, NoRehearsal, Rehearsal
from forgetlab_engine.settings import Registry

REHEARSALS: Registry[Rehearsal] = Registry(
    "rehearsal",
    NoRehearsal,
    RecencyRehearsal,
    ErrorRehearsal,
    RandomRehearsal,
    SweepRehearsal,
    RandomPseudorehearsal,
    SweepPseudorehearsal,
    Consolidation,
    JointTraining,
    ReservoirReplay,
)
