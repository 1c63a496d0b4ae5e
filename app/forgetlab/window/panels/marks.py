"""What the form says about a setting beyond its value: who chose it, and who may change it."""

from pydantic.fields import FieldInfo

from forgetlab.window.panels.row import Mark, Varied
from forgetlab.window.panels.values import name_value
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.published import paper_named, same_value
from forgetlab_engine.experiment.variants import applies, value_of

_MOST_VALUES = 5
_LETTERS_IN_A_LINE = 18
STATED, CHANGED, OURS = "●", "≠", "○"
# No-break spaces keep each sign with its words when the legend wraps.
LEGEND = "   ".join(
    entry.replace(" ", "\N{NO-BREAK SPACE}")
    for entry in (f"{STATED} In the paper", f"{CHANGED} Changed", f"{OURS} Our choice")
)


def mark_for(experiment: Experiment, key: str, declared: FieldInfo) -> Mark:
    paper = paper_named(experiment.paper)
    if not paper.short:
        return Mark()
    if not paper.states(key):
        return Mark(OURS, f"Our choice: {paper.short} does not state this.")
    ours = [value_of(variant.setup, key) for variant in experiment.variants]
    if key in paper.stated:
        stated = name_value(paper.stated[key], declared)
        if all(same_value(value, paper.stated[key]) for value in ours):
            return Mark(STATED, f"As stated in {paper.short}.")
        return Mark(CHANGED, f"Changed: {paper.short} states {stated}.", "alert")
    reported = [result.when[key] for result in paper.values if key in result.when]
    listed = ", ".join(dict.fromkeys(name_value(value, declared) for value in reported))
    if any(same_value(value, theirs) for value in ours for theirs in reported):
        return Mark(STATED, f"{paper.short} gives figures for: {listed}.")
    return Mark(CHANGED, f"Changed: {paper.short} gives figures for: {listed}.", "alert")


def varied_for(experiment: Experiment, key: str, declared: FieldInfo) -> Varied | None:
    if key in experiment.sweep:
        reason = "The study's sweep sets this. Change it there."
    elif experiment.overriding(key):
        reason = "The conditions set this. Click to change it there."
    else:
        return None
    values = [value_of(one.setup, key) for one in experiment.variants if applies(one.setup, key)]
    names = list(dict.fromkeys(name_value(value, declared) for value in values))
    if len(names) > _MOST_VALUES:
        names[_MOST_VALUES - 2 : -1] = ["…"]
    is_short = sum(map(len, names)) <= _LETTERS_IN_A_LINE
    return Varied((" · " if is_short else "\n").join(names), reason, key in experiment.sweep)
