"""An experiment with the runs of it that have finished."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from forgetlab_engine import __version__, limits
from forgetlab_engine.arrays import NO_ITEMS, Floats, Indices
from forgetlab_engine.errors import ForgetlabError, SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.published import paper_named
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.study.provenance import Credit, Versions
from forgetlab_engine.study.records import Records, bytes_per_run
from forgetlab_engine.study.statistics import Estimate, estimate, paired_difference


class Failure(NamedTuple):
    variant: int
    run: int
    message: str


class Study:
    """Variants are known by their place in `experiment.variants`. One thread uses a study.

    `version` began it, and made any run that `credits` leaves out. `to_retry` holds the variant and
    run of each failure whose cause, such as a lack of memory, lay outside the run's setup. With
    `only_learned`, a run that never learned some list has no values, though it keeps its record.
    """

    def __init__(self, experiment: Experiment, version: str = __version__) -> None:
        self.experiment, self.version = experiment, version
        self.failures: list[Failure] = []
        self.to_retry: set[tuple[int, int]] = set()
        self.credits: list[Credit] = []
        self.only_learned = False
        self._parts: list[list[Records]] = [[] for _ in experiment.variants]
        self._check_size(experiment.runs)

    @property
    def total(self) -> int:
        return self.experiment.runs * len(self._parts)

    @property
    def finished(self) -> int:
        """Runs that ended well."""
        return sum(len(part) for parts in self._parts for part in parts)

    @property
    def is_complete(self) -> bool:
        return self.finished + len(self.failures) >= self.total

    @property
    def can_go_on(self) -> bool:
        return not self.is_complete or bool(self.to_retry)

    @property
    def has_unlearned(self) -> bool:
        """Whether some run never learned a list."""
        every = (part for parts in self._parts for part in parts)
        return any(part.unlearned(part.layout.premises).any() for part in every)

    def copy(self, experiment: Experiment | None = None) -> "Study":
        """Cheap, as records are never changed and so can be shared.

        An `experiment` of the same identity gives the copy its wording, figures and number of runs.
        """
        twin = Study(experiment or self.experiment, self.version)
        runs = twin.experiment.runs
        twin.failures = [failure for failure in self.failures if failure.run <= runs]
        twin.to_retry = {failed for failed in self.to_retry if failed[1] <= runs}
        twin.credits, twin.only_learned = list(self.credits), self.only_learned
        twin._parts = [list(parts) for parts in self._parts]
        return twin

    def of_runs_that_learned(self) -> "Study":
        twin = self.copy()
        twin.only_learned = True
        return twin

    def extend_to(self, runs: int) -> None:
        """Ask for at least this many runs of each variant."""
        if runs > self.experiment.runs:
            longer = self.experiment.changed({"runs": runs})
            self._check_size(runs)
            self.experiment = longer

    def add(self, variant: int, records: Records) -> None:
        parts = self._parts[variant]
        if parts and (layout := parts[0].layout.joined(records.layout)):
            # The earlier runs were saved by a version that took other measures or curves.
            if layout != parts[0].layout:
                parts[:] = [part.laid_out_as(layout) for part in parts]
            records = records.laid_out_as(layout)
        if parts and any(
            ours.shape[1:] != theirs.shape[1:]
            for ours, theirs in zip(
                records.arrays().values(), parts[0].arrays().values(), strict=True
            )
        ):
            raise ForgetlabError(
                f"Forgetlab {self.version} recorded this study's curves differently, so runs "
                "cannot be added to it. Start a new study."
            )
        # One layout serves all parts, as it holds every item's name.
        parts.append(Records(parts[0].layout, **records.arrays()) if parts else records)

    def made_by(self) -> list[Credit]:
        """Each finished run once, with one credit for each variant and set of versions."""
        claimed: list[dict[Versions, list[Indices]]] = [{} for _ in self._parts]
        for versions, variant, runs in self.credits:
            claimed[variant].setdefault(versions, []).append(runs)
        found = []
        for variant, claims in enumerate(claimed):
            rest, credited = self.runs(variant), []
            for versions, parts in reversed(claims.items()):
                is_theirs = np.isin(rest, np.concatenate(parts))
                credited.append(Credit(versions, variant, rest[is_theirs]))
                rest = rest[~is_theirs]
            found += [Credit(Versions(self.version), variant, rest), *credited[::-1]]
        return [credit for credit in found if len(credit.runs)]

    def reopen_failures(self) -> None:
        """Count as missing the failed runs that may succeed at another try."""
        self.failures = [one for one in self.failures if one[:2] not in self.to_retry]
        self.to_retry = set()

    def missing(self, variant: int) -> Indices:
        failed = [failure.run for failure in self.failures if failure.variant == variant]
        wanted = np.arange(1, self.experiment.runs + 1)
        return np.setdiff1d(wanted, np.append(self.runs(variant), failed).astype(int))

    def records(self, variant: int) -> Records | None:
        if self._parts[variant]:
            self._parts[variant] = [Records.joined(self._parts[variant])]
        return next(iter(self._parts[variant]), None)

    def counted(self, variant: int) -> Records | None:
        """The records of the runs that enter the means."""
        records = self.records(variant)
        if records and self.only_learned:
            return records.select(~records.unlearned(records.layout.premises))
        return records

    def failed(self, variant: int) -> int:
        return sum(failure.variant == variant for failure in self.failures)

    def runs(self, variant: int) -> Indices:
        return np.sort(np.concatenate([NO_ITEMS, *(part.runs for part in self._parts[variant])]))

    def measures(self, variants: Iterable[int] | None = None) -> dict[str, Measure]:
        """By name, in the order in which runs take them."""
        chosen = self._parts if variants is None else [self._parts[number] for number in variants]
        found: dict[str, Measure] = {}
        for measure in (m for parts in chosen if parts for m in parts[0].layout.measures):
            known = found.setdefault(measure.name, measure)
            if measure.bounds[1] > known.bounds[1]:
                found[measure.name] = measure
        return found

    def measure(self, variant: int, name: str) -> Measure | None:
        return parts[0].layout.measure(name) if (parts := self._parts[variant]) else None

    def values(self, variant: int, measure: str) -> Floats:
        """One value for each of `runs(variant)`; NaN where it is missing."""
        parts, known = self._parts[variant], self.measure(variant, measure)
        if known is None:
            return np.full(len(self.runs(variant)), np.nan)
        layout, order = parts[0].layout, np.concatenate([part.runs for part in parts]).argsort()
        values = np.concatenate([part.values[:, layout.columns[measure]] for part in parts])
        if self.only_learned and not known.premise:
            values[np.concatenate([part.unlearned(layout.premises) for part in parts])] = np.nan
        return values[order]

    def median(self, variant: int, measure: str) -> float:
        values = self.values(variant, measure)
        return math.nan if np.isnan(values).all() else float(np.nanmedian(values))

    def estimate(self, variant: int, measure: str) -> Estimate:
        known = self.measure(variant, measure)
        if known is None:
            return Estimate(np.nan, np.nan, np.nan, 0)
        return estimate(self.values(variant, measure), known)

    def difference(self, variant: int, other: int, measure: str) -> Estimate:
        """`variant` minus `other`, paired run for run."""
        known = self.measure(variant, measure) or self.measure(other, measure)
        if known is None:
            return Estimate(np.nan, np.nan, np.nan, 0)
        return paired_difference(*self.paired(variant, other, measure)[1:], known)

    def paired(self, variant: int, other: int, measure: str) -> tuple[Indices, Floats, Floats]:
        """The runs that both have finished, and the values of each in those."""
        runs, ours, theirs = np.intersect1d(
            self.runs(variant), self.runs(other), assume_unique=True, return_indices=True
        )
        return runs, self.values(variant, measure)[ours], self.values(other, measure)[theirs]

    def published(self, variant: int) -> dict[str, float]:
        setup = self.experiment.variants[variant].setup
        return paper_named(self.experiment.paper).values_for(setup)

    def describe_failure(self, failure: Failure) -> str:
        where = self.experiment.variants[failure.variant].name
        return f"Run {failure.run} of {where} (seed {self.experiment.seed}): {failure.message}"

    def _check_size(self, runs: int) -> None:
        variants = self.experiment.variants
        size = runs * sum(bytes_per_run(variant.setup) for variant in variants)
        if size > limits.MAX_STUDY_BYTES:
            raise SettingError(
                "runs",
                f"{runs:,} runs of {len(variants):,} combinations ({runs * len(variants):,} in "
                f"all) would record about {limits.describe_bytes(size)}, and the limit is "
                f"{limits.describe_bytes(limits.MAX_STUDY_BYTES)}. Use fewer runs or values.",
            )
