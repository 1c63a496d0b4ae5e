"""What stands behind a mean: the runs that never learned, hit a cap or failed."""

from typing import NamedTuple

import numpy as np

from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.study.study import Study

FINISHED = "Runs in the mean, as the others failed"
_MOST_PREMISES_NAMED = 2


class Shortfall(NamedTuple):
    """`count` runs out of `of`. With no `of`, it is the mean share of a run's items."""

    label: str
    count: float  # type: ignore[assignment]
    of: int = 0

    @property
    def is_met(self) -> bool:
        return self.count == (self.of if self.label == FINISHED else 0)

    @property
    def brief(self) -> str:
        return f"{self.count:,.0f}" if self.of else f"{self.count:.0%}"

    def __str__(self) -> str:
        return f"{self.brief} of {self.of:,}" if self.of else self.brief


class Counts(NamedTuple):
    """For a table. `capped` counts runs or, in a stream, is the share of the new items."""

    not_learned: int | None
    capped: float | None
    failed: int


def shortfalls(study: Study, variant: int, name: str) -> list[Shortfall]:
    """All that bear on one measure, met or not."""
    records, failed = study.records(variant), study.failed(variant)
    runs = len(records) if records else 0
    found = [Shortfall(FINISHED, runs, runs + failed)] if runs + failed else []
    if records is None or (measure := records.layout.measure(name)) is None:
        return found
    premises = _premises(study, variant, measure)
    groups = {premise.label: [premise] for premise in premises}
    if len(premises) > _MOST_PREMISES_NAMED:
        groups = {"Never learned some list": premises}
    unlearned = [
        Shortfall(label, int(records.unlearned(group).sum()), runs)
        for label, group in groups.items()
    ]
    return [*unlearned, *_capped(study, variant, measure), *found]


def counts(study: Study, variant: int, measure: Measure) -> Counts:
    records, premises = study.records(variant), _premises(study, variant, measure)
    unlearned = int(records.unlearned(premises).sum()) if records and premises else None
    capped = next((one.count for one in _capped(study, variant, measure)), None)
    return Counts(unlearned, capped, study.failed(variant))


def _premises(study: Study, variant: int, measure: Measure) -> list[Measure]:
    """With only the runs that learned, every premise has had a say in which runs those are."""
    records = study.records(variant)
    return [
        premise
        for premise in (records.layout.premises if records else ())
        if study.only_learned or premise.phase <= measure.phase
    ]


def _capped(study: Study, variant: int, measure: Measure) -> list[Shortfall]:
    cap = study.measure(variant, measure.capped_by)
    if cap is None or cap.premise:
        return []
    values = study.values(variant, cap.name)
    values = values[~np.isnan(values)]
    if not len(values):
        return []
    if cap.scale == "flag":
        return [Shortfall(cap.label, int(values.sum()), len(values))]
    return [Shortfall(cap.label, float(values.mean()))]
