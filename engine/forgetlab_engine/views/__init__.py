"""The views of a watched run. Each turns a Scene into a Chart."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from forgetlab_engine.charts.chart import Chart
from forgetlab_engine.errors import SettingError, suggest
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.views.answers import answer_cards
from forgetlab_engine.views.batch import rehearsal_batch
from forgetlab_engine.views.code_map import code_map
from forgetlab_engine.views.codes import hidden_codes
from forgetlab_engine.views.curves import curves, overlap_over_time
from forgetlab_engine.views.fields import receptive_fields
from forgetlab_engine.views.heat_map import heat_map
from forgetlab_engine.views.inside import inside_the_model
from forgetlab_engine.views.item import selected_item
from forgetlab_engine.views.network import network, reliance, weight_changes
from forgetlab_engine.views.overlap import activation_profiles, overlap_matrix
from forgetlab_engine.views.plane import plane
from forgetlab_engine.views.race import race
from forgetlab_engine.views.votes import cue_to_answer


class View(NamedTuple):
    label: str
    draw: Callable[[Scene], Chart]


VIEWS = {
    "answers": View("Answers", answer_cards),
    "race": View("Conditions together", race),
    "curves": View("Accuracy and error", partial(curves, kinds=("accuracy", "error"))),
    "accuracy": View("Accuracy", partial(curves, kinds=("accuracy",))),
    "error": View("Largest error", partial(curves, kinds=("error",))),
    "mean-error": View("Mean error", partial(curves, kinds=("mean-error",))),
    "items": View("Every item", heat_map),
    "codes": View("Hidden codes", hidden_codes),
    "network": View("Network", network),
    "changes": View("Weight changes", weight_changes),
    "reliance": View("Weights an item relies on", reliance),
    "plane": View("Plane", plane),
    "fields": View("Receptive fields", receptive_fields),
    "votes": View("Cue, votes and answer", cue_to_answer),
    "inside": View("Inside the model", inside_the_model),
    "matrix": View("Overlap matrix", overlap_matrix),
    "overlap": View("Overlap over time", overlap_over_time),
    "profiles": View("Activation profiles", activation_profiles),
    "map": View("Map of codes", code_map),
    "batch": View("Rehearsal batch", rehearsal_batch),
    "item": View("Selected item", selected_item),
}


def check_views(key: str, names: Iterable[str]) -> None:
    """`key` is the setting that gave the names."""
    for name in names:
        if name not in VIEWS:
            raise SettingError(key, f"there is no view '{name}'. {suggest(name, VIEWS)}")
