"""The keys that a saved file has for each kind of thing, and the attribute that each one holds.

The keys belong to the format. When an attribute is renamed, its key stays and is mapped here.
"""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.patterns import PatternSet, Slot
from forgetlab_engine.rehearsal import Bout, Memory
from forgetlab_engine.simulation.state import Progress, RunState
from forgetlab_engine.study import Failure, Records
from forgetlab_engine.study.provenance import Versions
from forgetlab_engine.study.records import PhaseLayout, TrackLayout

T = TypeVar("T")


class Fields(Generic[T]):
    """`keys` are named like their attributes, and `renamed` gives the attribute for any other."""

    def __init__(self, kind: Callable[..., T], keys: str, **renamed: str) -> None:
        self._kind, self.attributes = kind, {key: key for key in keys.split()} | renamed

    def entry(self, value: T) -> dict[str, Any]:
        return {key: getattr(value, name) for key, name in self.attributes.items()}

    def read(self, entry: Mapping[str, Any], **given: Any) -> T:
        """A key that an earlier version lacked gets its default, and a later one's is ignored."""
        found = {name: entry[key] for key, name in self.attributes.items() if key in entry}
        return self._kind(**found | given)


MEASURE = Fields(
    Measure, "name label definition scale main cap phase premise capped_by predicts named_by_user"
)
PHASE = Fields(PhaseLayout, "name title unit steps", one_at_a_time="even_steps")
TRACK = Fields(TrackLayout, "name label role")
RECORD_ARRAYS = Fields(Records, "runs values ends curves errors correct answers lists groups")
FAILURE = Fields(Failure, "variant run message")
VERSIONS = Fields(Versions, "forgetlab numpy numba")
SLOT = Fields(Slot, "name start words coding")
PATTERN_ARRAYS = Fields(PatternSet, "inputs targets lists groups frequencies")
PATTERN_LABELS = Fields(
    PatternSet,
    "names list_names group_names input_shape target_shape rule_group unshared_group spellings "
    "list_noun",
)
BOUT = Fields(Bout, "items pool pseudo_inputs pseudo_targets draws tests_all")
MEMORY = Fields(Memory, "batch seen left scores pseudo_items stored_inputs remembered")
PROGRESS = Fields(Progress, "tick bouts epochs capped done recorded task_ended")
RUN_STATE = Fields(RunState, "segment entered updates notes curves items answers model")
