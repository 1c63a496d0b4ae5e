"""The variants of one or several studies, as charts and tables list and compare them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from forgetlab_engine.errors import ForgetlabError, suggest
from forgetlab_engine.experiment import Variant
from forgetlab_engine.experiment.published import paper_named
from forgetlab_engine.experiment.variants import value_of
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.measures.overlap import OVERLAP
from forgetlab_engine.study import Study


class LabelledStudy(NamedTuple):
    label: str
    study: Study


Studies: TypeAlias = Study | Sequence[LabelledStudy]


class Entry(NamedTuple):
    """One variant on show. `number` and `series` count variants and conditions over all studies.

    In a paired difference, `baseline` is the place of the variant that is taken from it.
    """

    study: Study
    study_label: str
    place: int
    number: int
    series: int
    baseline: int | None = None

    @property
    def variant(self) -> Variant:
        return self.study.experiment.variants[self.place]

    @property
    def swept(self) -> dict[str, Any]:
        """A difference also varies with whatever its baseline sweeps."""
        places = [place for place in (self.baseline, self.place) if place is not None]
        variants = self.study.experiment.variants
        return {key: value for place in places for key, value in variants[place].swept.items()}

    def value(self, key: str) -> Any:
        return self.swept.get(key, value_of(self.variant.setup, key))

    def is_flat(self, key: str) -> bool:
        """Whether only other conditions sweep this setting."""
        return key not in self.swept and key in self.study.experiment.swept_keys

    @property
    def label(self) -> str:
        return ": ".join(filter(None, [self.study_label, self.variant.label]))

    @property
    def title(self) -> str:
        variant = self.variant
        title = variant.title if self.baseline is None else replace(variant, swept=self.swept).title
        return ": ".join(filter(None, [self.study_label, title]))

    @property
    def color(self) -> str:
        return f"condition{self.series}"


def labelled(studies: Studies) -> Sequence[LabelledStudy]:
    return [LabelledStudy("", studies)] if isinstance(studies, Study) else studies


def entries_of(studies: Studies) -> list[Entry]:
    """`Points.variant` in a chart of these studies is a place in this list."""
    shown, entries = labelled(studies), list[Entry]()
    series: dict[tuple[int, str], int] = {}
    for place, (label, study) in enumerate(shown):
        for index, variant in enumerate(study.experiment.variants):
            place_of = series.setdefault((place, variant.condition), len(series))
            entries.append(
                Entry(study, label if len(shown) > 1 else "", index, len(entries), place_of)
            )
    return entries


def find_measure(studies: Studies, name: str) -> Measure | None:
    """None while a run that is yet to finish might still have this measure."""
    taken = (entry.study.measure(entry.place, name) for entry in entries_of(studies))
    if found := list(filter(None, taken)):
        return max(found, key=lambda measure: measure.bounds[1])
    every = [study.measures() for _, study in labelled(studies)]
    if any(every) and all(study.is_complete for _, study in labelled(studies)):
        known = dict.fromkeys(key for measures in every for key in measures)
        raise ForgetlabError(f"There is no measure '{name}'. {suggest(name, known)}")
    return None


def describe_runs(counts: Iterable[int]) -> str:
    sizes = sorted(set(counts) - {0}) or [0]
    spread = f"{sizes[0]:,}" if len(sizes) == 1 else f"{sizes[0]:,} to {sizes[-1]:,}"
    return f"{spread} run{'' if sizes == [1] else 's'}"


def baseline_pairs(study: Study, baseline: str | None = None) -> list[tuple[int, int]]:
    """Each variant with the baseline condition's at the same point of the sweep.

    The baseline is by default the first condition. If there is no other, its first swept values
    are the baseline for the rest. A condition that lacks a sweep meets all of its points.
    """
    names, count = study.experiment.condition_names, len(study.experiment.variants)
    if baseline is not None:
        study.experiment.check_condition("baseline", baseline)
    if len(names) == 1:
        return [(variant, 0) for variant in range(1, count)]
    variants, chosen = study.experiment.variants, baseline or names[0]
    bases = [n for n in range(count) if variants[n].condition == chosen]
    at_point: dict[tuple[str, ...], dict[tuple[Any, ...], list[int]]] = {}
    pairs = []
    for number, variant in enumerate(variants):
        keys = tuple(key for key in variant.swept if key in variants[bases[0]].swept)
        if keys not in at_point:
            at_point[keys] = {}
            for base in bases:
                point = tuple(map(variants[base].swept.get, keys))
                at_point[keys].setdefault(point, []).append(base)
        if variant.condition != chosen:
            met = at_point[keys].get(tuple(map(variant.swept.get, keys)), [])
            pairs += [(number, base) for base in met]
    return pairs


def leading_measures(study: Study) -> list[Measure]:
    """The main and the published measures, led by the first that picks a typical run."""
    measures, experiment = study.measures(), study.experiment
    published = [value.measure for value in paper_named(experiment.paper).values]
    main = [name for name, measure in measures.items() if measure.main]
    # Runs take overlap first, but it is a cause of forgetting, and the effect should lead.
    effects = [name for name in main if name != OVERLAP.name]
    lead = [name for name in (*experiment.watch.typical_by, *effects) if name in measures][:1]
    names = dict.fromkeys([*lead, *main, *published])
    return [measures[name] for name in names if name in measures]
