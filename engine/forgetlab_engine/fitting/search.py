"""Least squares over the mean of many runs, all on the same seeds."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.experiment import MAX_SEED
from forgetlab_engine.experiment.reference_points import ReferencePoint
from forgetlab_engine.fitting.data import answers_to, data_in, with_data
from forgetlab_engine.fitting.ranges import Free, free_settings
from forgetlab_engine.simulation import Stopped
from forgetlab_engine.study import Study, run_study
from forgetlab_engine.study.executors import LocalExecutor
from forgetlab_engine.study.runner import warm_up, workers_for
from forgetlab_engine.study.statistics import t_critical
from forgetlab_engine.tables.summary import describe_failures

_TRIALS_PER_SETTING = 8
_MOST_STARTS = 4
_MOST_STEPS = 12
# Means of a few runs are rough, so slopes are taken over this share of a range on either side.
_SLOPE_STEP = 0.04
_AT_BOUND, _UNTOLD = 0.01, 0.8
_SECONDS_WORTH_PROCESSES = 3.0


class Fitted(NamedTuple):
    """With its 95% interval, which spans any valley that fits as well, and ends at the range."""

    free: Free
    value: float
    low: float
    high: float
    is_at_bound: bool
    is_untold: bool


class Fit(NamedTuple):
    """`fresh` is the study at the fitted values on other seeds. Errors are summed squares."""

    settings: list[Fitted]
    experiment: Experiment
    fresh: Study
    error: float
    fresh_error: float
    trials: int


class FitProgress(NamedTuple):
    trials: int
    expected: int
    best: str

    @property
    def share(self) -> float:
        return min(self.trials / self.expected, 0.98)

    @property
    def seconds_left(self) -> float:
        return np.inf

    def describe(self) -> str:
        return f"Trial {self.trials + 1}. {self.best}".strip()


def fit(
    experiment: Experiment,
    points: Sequence[ReferencePoint] = (),
    ranges: Mapping[str, Any] | None = None,
    quantity: str = "accuracy",
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    processes: bool = False,
    on_progress: Callable[[FitProgress], None] = lambda progress: None,
    should_stop: Callable[[], bool] = lambda: False,
) -> Fit | None:
    """None if it was stopped. Points and ranges that are left out are the experiment's own."""
    if not points:
        points, quantity = data_in(experiment)
    experiment = _narrowed(with_data(experiment, points, quantity))
    free = free_settings(experiment, ranges or experiment.fit)
    if len(points) <= len(free):
        raise ForgetlabError(f"A fit needs more points than free settings, and has {len(points)}.")
    experiment = experiment.changed({"fit": {one.key: [one.low, one.high] for one in free}})
    began = time.monotonic()
    with workers_for(experiment, workers, scheduler) as (pool, workers):

        def run(trial: Experiment) -> Study:
            is_long = time.monotonic() - began > _SECONDS_WORTH_PROCESSES
            if processes and is_long and isinstance(pool, LocalExecutor):
                pool.start_processes(warm_up)
            study = run_study(
                Study(trial),
                executor=pool,
                workers=workers,
                on_progress=lambda _: on_progress(search.progress()),
                should_stop=should_stop,
            )
            if should_stop():
                raise Stopped
            if study.to_retry:
                raise ForgetlabError(describe_failures(study))
            return study

        search = _Search(experiment, free, run)
        try:
            return search.best()
        except Stopped:
            return None


def _narrowed(experiment: Experiment) -> Experiment:
    """To the conditions that the data are about."""
    if experiment.swept_keys:
        raise ForgetlabError("A fit needs an experiment with no sweep. Remove it.")
    named, names = (
        {one.condition for one in experiment.figures[0].points},
        experiment.condition_names,
    )
    if "" in named and len(names) > 1:
        raise ForgetlabError(
            f"The data must say which condition they belong to: {', '.join(names)}. Keep only one, "
            "or give the table a column named condition."
        )
    return experiment if "" in named else experiment.only(named)


class _Search:
    """Places are on each setting's scale from 0 to 1."""

    def __init__(
        self, experiment: Experiment, free: list[Free], run: Callable[[Experiment], Study]
    ) -> None:
        self._experiment, self._free, self._run = experiment, free, run
        self._figure, self._failures = experiment.figures[0], ""
        self._data = np.array([point.y for point in self._figure.points])
        self._tried: dict[tuple[float, ...], Floats] = {}

    def progress(self) -> FitProgress:
        count, best = len(self._free), ""
        if self._tried and np.isfinite(self._error(values := self._best_values())):
            named = ", ".join(
                f"{one.key} = {at:.3g}" for one, at in zip(self._free, values, strict=True)
            )
            best = f"The least error so far is {self._error(values):.3g}, at {named}."
        return FitProgress(
            len(self._tried), _TRIALS_PER_SETTING * count + 6 * (2 * count + 1), best
        )

    def best(self) -> Fit:
        # A Latin hypercube finds the valleys, and trust-region steps go down each.
        count, random = len(self._free), np.random.default_rng(self._experiment.seed)
        strata = (np.arange(_TRIALS_PER_SETTING * count) + 0.5) / (_TRIALS_PER_SETTING * count)
        starts = sorted(random.permuted(np.tile(strata, (count, 1)), axis=1).T, key=self._cost)
        if not np.isfinite(self._error(self._best_values())):
            raise ForgetlabError(f"No trial gave a value for every point. {self._failures}".strip())
        floors: list[Floats] = []
        for start in starts[:_MOST_STARTS]:
            # Too high a rate can look like too low a one, with a ridge between them.
            if all(self._cost((start + floor) / 2) > self._cost(start) for floor in floors):
                floors.append(self._descend(start))
        values, places = self._best_values(), self._best_places()
        noise = np.nansum(np.nanvar(self._answers(places), axis=0)) / self._experiment.runs
        rivals = [one for one in floors if self._cost(one) <= 2 * (self._cost(places) + noise)]
        ends = [
            np.clip(one + side * self._reaches(one), 0, 1)
            for one in (places, *rivals)
            for side in (-1, 1)
        ]
        fitted = self._at(values)
        fresh = self._run(fitted.changed({"seed": (fitted.seed + 1) % MAX_SEED}))
        settings = []
        for one, value, place, reached in zip(
            self._free, values, places, np.transpose(ends), strict=True
        ):
            low, high = float(reached.min()), float(reached.max())
            is_at_bound = bool(min(place, 1 - place) < _AT_BOUND)
            settings.append(
                Fitted(one, value, one.at(low), one.at(high), is_at_bound, high - low > _UNTOLD)
            )
        fresh_error = float(((_means(answers_to(fresh, self._figure)) - self._data) ** 2).sum())
        return Fit(settings, fitted, fresh, self._error(values), fresh_error, len(self._tried))

    def _descend(self, start: Floats) -> Floats:
        from scipy.optimize import least_squares

        found = least_squares(
            self._residuals, start, self._slopes, (0, 1), xtol=2e-3, ftol=1e-3, max_nfev=_MOST_STEPS
        )
        return np.asarray(found.x)

    def _cost(self, places: Floats) -> float:
        return float((self._residuals(places) ** 2).sum())

    def _at(self, values: Sequence[float]) -> Experiment:
        return self._experiment.changed(
            {one.key: at for one, at in zip(self._free, values, strict=True)}
        )

    def _answers(self, places: Floats) -> Floats:
        values = tuple(one.at(float(at)) for one, at in zip(self._free, places, strict=True))
        if values not in self._tried:
            study = self._run(self._at(values).changed({"curve_points": 2}))
            self._failures = describe_failures(study) if study.failures else self._failures
            self._tried[values] = answers_to(study, self._figure)
        return self._tried[values]

    def _residuals(self, places: Floats) -> Floats:
        """A point that no run answers counts as far off."""
        return np.nan_to_num(
            _means(self._answers(places)) - self._data, nan=10 * (1 + self._data.max())
        )

    def _error(self, values: tuple[float, ...]) -> float:
        return float(
            np.nan_to_num(((_means(self._tried[values]) - self._data) ** 2).sum(), nan=np.inf)
        )

    def _best_values(self) -> tuple[float, ...]:
        return min(self._tried, key=self._error)

    def _best_places(self) -> Floats:
        pairs = zip(self._free, self._best_values(), strict=True)
        return np.clip([one.place_of(value) for one, value in pairs], 0, 1)

    def _slopes(self, places: Floats) -> Floats:
        columns = []
        for number, one in enumerate(self._free):
            ends = one.around(places[number], _SLOPE_STEP)
            below, above = (
                self._residuals(np.r_[places[:number], at, places[number + 1 :]]) for at in ends
            )
            columns.append((above - below) / (ends[1] - ends[0]))
        return np.array(columns).T

    def _reaches(self, places: Floats) -> Floats:
        """Half of each interval. With J the slopes and S the noise of data and runs together:

            covariance = P S P', where P = (J'J)^-1 J'

        Points on a curve rise and fall together, so S has the shape of the covariance between runs.
        Its size is what the residuals show, and no less than the runs and any error bars give.
        """
        slopes, residuals, runs = (
            self._slopes(places),
            self._residuals(places),
            self._answers(places),
        )
        spread = np.nan_to_num(runs - _means(runs))
        shape = spread.T @ spread / max(len(runs) - 1, 1)
        shape += np.eye(len(shape)) * (0.01 * shape.diagonal().mean() + 1e-12)
        pull = np.linalg.solve(slopes.T @ slopes + 1e-12 * np.eye(len(places)), slopes.T)
        left = np.eye(len(shape)) - slopes @ pull
        unexplained = left @ shape @ left
        freedom = np.trace(unexplained) ** 2 / np.trace(unexplained @ unexplained)
        seen = shape * (residuals @ left @ residuals) / np.trace(unexplained)
        bars = np.array([point.error for point in self._figure.points]) / np.sqrt(shape.diagonal())
        known = shape / len(runs) + shape * np.outer(bars, bars)
        reaches = [
            t_critical(degrees) * np.sqrt((pull @ noise @ pull.T).diagonal())
            for noise, degrees in ((seen, max(round(freedom), 1)), (known, max(len(runs) - 1, 1)))
        ]
        return np.where(abs(slopes).max(axis=0) > 0, np.maximum(*reaches), np.inf)


def _means(answers: Floats) -> Floats:
    present = (~np.isnan(answers)).sum(axis=0)
    return np.asarray(np.nansum(answers, axis=0) / np.where(present, present, np.nan))
