"""What a user does by hand in mid-run, kept in the experiment so that it replays."""

from typing import Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from forgetlab_engine import limits
from forgetlab_engine.errors import SettingError, suggest
from forgetlab_engine.measures.measure import Measure, savings
from forgetlab_engine.models import MODELS, ModelSettings
from forgetlab_engine.models.model import LESIONED_UNITS
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.protocols.phases import Phase
from forgetlab_engine.protocols.protocol import Outcome, Readings, Run
from forgetlab_engine.protocols.readings import SAVINGS, SAVINGS_CAPPED, training_effort
from forgetlab_engine.settings import Settings, flatten

DRAWN_LIST = "by hand"
_MOST_NAMES_SEARCHED = 20


class Intervention(Settings):
    """One act, `tick` patterns after `step` steps of `phase`, or at its end with no `step`.

    It either teaches the item named `teach` for `cycles` (or until learned, if that is sooner and
    `until_learned`), or makes the `change` of model settings. With `inputs` and `targets`, the
    item is a new one.
    """

    phase: str
    step: int | None = Field(None, ge=0, le=limits.MAX_EPOCHS)
    tick: int = Field(0, ge=0, le=10**15)
    teach: str | None = None
    inputs: tuple[float, ...] = ()
    targets: tuple[float, ...] = ()
    cycles: int = Field(100, ge=1, le=limits.MAX_EPOCHS)
    until_learned: bool = False
    change: dict[str, Any] = Field(default_factory=dict)

    @field_validator("change")
    @classmethod
    def _dotted(cls, change: dict[str, Any]) -> dict[str, Any]:
        return flatten(change)

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if (self.teach is None) == (not self.change):
            raise SettingError("", "needs either 'teach' or 'change'.")
        return self

    def describe(self) -> str:
        if self.change.keys() == {LESIONED_UNITS}:
            units = ", ".join(map(str, np.ravel(self.change[LESIONED_UNITS])))
            return f"Lesion hidden units: {units}" if units else "Restore every hidden unit"
        if self.change:
            changes = (f"{key.removeprefix('model.')} to {to}" for key, to in self.change.items())
            return f"Set {', '.join(changes).replace('_', ' ')}"
        if self.until_learned:
            return f"Relearn {self.teach}"
        return f"Teach {self.teach} for {self.cycles:,} cycles"

    def check(self, shape: Shape) -> None:
        if not (self.inputs or self.targets):
            return
        for key, units in ("inputs", shape.inputs), ("targets", shape.outputs):
            if len(getattr(self, key)) != units:
                raise SettingError(
                    f"interventions.{key}",
                    f"the drawn item '{self.teach}' has {len(getattr(self, key))} values where "
                    f"the patterns have {units}. Remove that act, or draw the item again.",
                )
        if not all(0 <= target <= 1 for target in self.targets):
            raise SettingError("interventions.targets", "must lie between 0 and 1.")

    def applied_to(self, model: ModelSettings) -> ModelSettings:
        live = [f"model.{name}" for name in model.live_settings]
        wanted = {
            k: v for k, v in self.change.items() if k != LESIONED_UNITS or model.takes_lesions
        }
        for key in wanted.keys() - live:
            advice = f"These can: {', '.join(live)}." if live else "Remove that act."
            problem = f"'{key}' cannot change in mid-run with this model. {advice}"
            raise SettingError("interventions.change", problem)
        changes = {key.removeprefix("model."): value for key, value in wanted.items()}
        try:
            return MODELS.changed(model, changes)
        except SettingError as error:
            raise error.at("interventions.change") from None

    def as_phase(self, number: int, patterns: PatternSet, criterion: float) -> Phase:
        if self.teach not in patterns.names:
            advice = suggest(str(self.teach), patterns.names[:_MOST_NAMES_SEARCHED])
            raise SettingError("interventions.teach", f"there is no item '{self.teach}'. {advice}")
        return Phase(
            f"hand{number}",
            f"{'Relearn' if self.until_learned else 'Teach'} {self.teach}",
            f"{self.teach} is being taught alone, by hand.",
            np.array([patterns.names.index(self.teach)]),
            self.cycles,
            criterion if self.until_learned else None,
            goal=f"learned {self.teach}",
            unit="cycle",
            batch="alone",
            by_hand=True,
        )


def with_drawn_items(patterns: PatternSet, acts: tuple[Intervention, ...]) -> PatternSet:
    drawn = [act for act in acts if act.inputs]
    if not drawn:
        return patterns
    names = [str(act.teach) for act in drawn]
    for number, name in enumerate(names):
        if name in patterns.names or name in names[:number]:
            problem = f"an item named '{name}' exists already. Give the drawn one another name."
            raise SettingError("interventions.teach", problem)
    inputs, targets = [act.inputs for act in drawn], [act.targets for act in drawn]
    name = DRAWN_LIST
    while name in patterns.list_names:
        name = f"{name}, drawn"
    return patterns.with_list(name, names, np.array(inputs), np.array(targets))


def measure_by_hand(run: Run, phase: Phase, outcome: Outcome) -> Readings:
    if phase.criterion is None:
        return {}
    what = f"{run.patterns.names[phase.items[0]]} by hand"
    first = run.try_phase(phase, untrained=True)

    def of_act(measure: Measure) -> Measure:
        return measure._replace(
            name=f"{phase.name}_{measure.name}",
            label=f"{measure.label}, {what}",
            capped_by=measure.capped_by and f"{phase.name}_{measure.capped_by}",
        )

    return {
        **training_effort(phase.name, what, phase, outcome),
        of_act(SAVINGS): savings(outcome.epochs, first.epochs),
        of_act(SAVINGS_CAPPED): bool(outcome.capped or first.capped),
    }
