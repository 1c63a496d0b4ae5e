"""Experiments and their results from Python. Only `open_window` needs Qt or a display."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from pathlib import Path
from typing import Any, Self

from numpy.typing import ArrayLike

import forgetlab_resources
from forgetlab import launch
from forgetlab_engine import reproduction
from forgetlab_engine.arrays import Floats
from forgetlab_engine.charts.chart import Chart
from forgetlab_engine.errors import ForgetlabError, SettingError, suggest
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import check_result_path, save_experiment
from forgetlab_engine.experiment.repairs import Repairs
from forgetlab_engine.experiment.variants import describe_value
from forgetlab_engine.patterns import OwnPatterns, readers
from forgetlab_engine.results import weights
from forgetlab_engine.results.archive import SavedResult, load_result, open_target, save_result
from forgetlab_engine.results.folder import write_folder
from forgetlab_engine.results.ownership import files_read, refuse_if_read
from forgetlab_engine.results.series import find_measure
from forgetlab_engine.results.study_charts import measure_chart
from forgetlab_engine.results.summary import describe_failures, describe_study
from forgetlab_engine.results.tables import STUDY_TABLES
from forgetlab_engine.study import Study, run_study
from forgetlab_engine.study.statistics import Estimate

Target = str | Path | Experiment
Swept = Mapping[str, Any] | None


def presets() -> list[str]:
    return list(forgetlab_resources.presets())


def load(
    target: Target,
    settings: Mapping[str, Any] | None = None,
    *,
    runs: int | None = None,
    seed: int | None = None,
    only: str | Iterable[str] = (),
) -> Experiment:
    """The experiment of a preset, an experiment file or a saved result, with any changes.

    `settings` maps dotted keys, such as "model.hidden_units", to values. `only` names the
    conditions to keep.
    """
    names = [only] if isinstance(only, str) else list(only)
    given = {key: value for key, value in (("runs", runs), ("seed", seed)) if value is not None}
    changes = {**(settings or {}), **given}
    if not isinstance(target, Experiment):
        target = open_target(target, Repairs(changes, names)).experiment
    # Picked before the changes, which need not suit the rest, and after, as they may add one.
    kept = [name for name in names if name in target.condition_names]
    experiment = target.only(kept) if kept else target
    if changes:
        experiment = experiment.changed(changes)
    return experiment.only(names) if names else experiment


def run(
    target: Target,
    settings: Mapping[str, Any] | None = None,
    *,
    runs: int | None = None,
    seed: int | None = None,
    only: str | Iterable[str] = (),
    workers: int | None = None,
    processes: bool = False,
    scheduler: str | None = None,
) -> "Results":
    """`load`, then every run of every condition."""
    experiment = load(target, settings, runs=runs, seed=seed, only=only)
    results = Results(experiment)
    results._reads = files_read(experiment, None if isinstance(target, Experiment) else target)
    return results.run(workers=workers, processes=processes, scheduler=scheduler)


def save(experiment: Experiment, path: str | Path) -> None:
    """As an experiment file. Own patterns that no file holds go into a table beside it."""
    refuse_if_read(Path(path), files_read(experiment))
    save_experiment(experiment, Path(path))


def read_patterns(files: Any, **options: Any) -> OwnPatterns:
    """Patterns for the setting "patterns". The arguments are the keys of a [patterns] table."""
    source = OwnPatterns.parse({"files": files, **options}, "patterns")
    _warn_of(source.content.notes)
    return source


def patterns_from_arrays(
    inputs: ArrayLike,
    targets: ArrayLike | None = None,
    *,
    names: Iterable[Any] | None = None,
    lists: Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
    rescale: bool = False,
) -> OwnPatterns:
    """Patterns for the setting "patterns". Each argument has an entry for each pattern."""
    table = readers.read_arrays(inputs, targets, names=names, lists=lists, groups=groups)
    patterns, notes = readers.assemble([readers.choose(table)], rescale=rescale)
    _warn_of(
        [*notes, *readers.describe_conflicts(patterns), readers.describe_target_range(patterns)]
    )
    return OwnPatterns.of(patterns, table.source)


def _warn_of(notes: Iterable[str]) -> None:
    for note in filter(None, notes):
        warnings.warn(note, stacklevel=3)


def open_results(path: str | Path) -> "Results":
    """The latest study in a `.forgetlab` file, as it was recorded. Saving keeps the rest too."""
    saved = load_result(Path(path))
    if saved.study is None:
        raise ForgetlabError(f"{path} holds no study. forgetlab.run() can run its experiment.")
    results = Results(saved.study)
    results._opened = Path(path).absolute(), saved
    return results


def open_window(target: str | Path | None = None) -> int:
    """Show a preset, experiment file or saved result, and return once the window is closed."""
    return launch.open_window(None if target is None else str(target))


def reproduce(
    folder: str | Path,
    *,
    runs: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    processes: bool = False,
) -> Path:
    """Test every published claim and write the HTML report into `folder`. Returns its path."""
    _check_workers(workers)
    path = reproduction.reproduce(
        Path(folder), runs=runs, seed=seed, workers=workers, processes=processes
    )
    assert path, "nothing here asks it to stop"
    return path


def _check_workers(workers: int | None) -> None:
    if workers is not None and workers < 1:
        raise SettingError("workers", f"must be at least 1, not {workers}.")


class Results:
    """The finished runs of an experiment.

    `condition` may be left out where there is only one. With a sweep, `at` gives the value of
    each swept setting, as in {"model.hidden_units": 16}.
    """

    def __init__(self, source: Experiment | Study) -> None:
        self.study = source if isinstance(source, Study) else Study(source)
        self._reads = files_read(self.experiment)
        self._opened: tuple[Path, SavedResult] | None = None

    def __repr__(self) -> str:
        return describe_study(self.study)

    @property
    def experiment(self) -> Experiment:
        return self.study.experiment

    @property
    def measures(self) -> dict[str, str]:
        """Each measure's definition, by its name."""
        return {name: measure.definition for name, measure in self.study.measures().items()}

    @property
    def failures(self) -> list[str]:
        return [self.study.describe_failure(failure) for failure in self.study.failures]

    def run(
        self,
        runs: int | None = None,
        *,
        workers: int | None = None,
        processes: bool = False,
        scheduler: str | None = None,
    ) -> Self:
        """Do the runs that are missing, up to `runs` if given. Ctrl+C keeps the finished ones.

        `processes` is faster for long studies, but a script that uses it must keep its work
        under `if __name__ == "__main__":`. `scheduler` is the address of a Dask cluster.
        """
        _check_workers(workers)
        self.study.extend_to(runs or 0)
        run_study(self.study, workers=workers, processes=processes, scheduler=scheduler)
        if self.study.failures and not self.study.finished:
            raise ForgetlabError(describe_failures(self.study))
        if self.study.failures:
            warnings.warn(describe_failures(self.study), stacklevel=2)
        return self

    def values(self, measure: str, condition: str | None = None, at: Swept = None) -> Floats:
        """One value for each finished run, in order; NaN where it is missing."""
        return self.study.values(self._variant(condition, at), self._measure(measure))

    def estimate(self, measure: str, condition: str | None = None, at: Swept = None) -> Estimate:
        """The mean, its 95% interval and the number of runs."""
        return self.study.estimate(self._variant(condition, at), self._measure(measure))

    def mean(self, measure: str, condition: str | None = None, at: Swept = None) -> float:
        return self.estimate(measure, condition, at).mean

    def median(self, measure: str, condition: str | None = None, at: Swept = None) -> float:
        return self.study.median(self._variant(condition, at), self._measure(measure))

    def only_learned(self) -> "Results":
        """The same runs, of which only those that learned every list enter means and figures."""
        twin = copy(self)
        twin.study = self.study.of_runs_that_learned()
        return twin

    def published(
        self, measure: str, condition: str | None = None, at: Swept = None
    ) -> float | None:
        """The paper's value, while the settings that it states are unchanged."""
        return self.study.published(self._variant(condition, at)).get(self._measure(measure))

    def difference(self, measure: str, condition: str, baseline: str, at: Swept = None) -> Estimate:
        """`condition` minus `baseline`, paired run for run."""
        variant, other = self._variant(condition, at), self._variant(baseline, at)
        return self.study.difference(variant, other, self._measure(measure))

    def table(self, name: str = "summary") -> dict[str, list[Any]]:
        """The columns of the CSV file of that name, ready for `pandas.DataFrame`."""
        if name not in STUDY_TABLES:
            raise ForgetlabError(f"There is no table '{name}'. {suggest(name, STUDY_TABLES)}")
        names, rows = STUDY_TABLES[name](self.study)
        columns: list[list[Any]] = [[] for _ in names]
        for row in rows:
            for column, cell in zip(columns, row, strict=True):
                column.append(cell)
        return dict(zip(names, columns, strict=True))

    def figure(self, chart: str | Chart, path: str | Path, **style: Any) -> None:
        """Draw a measure, or any chart, to a PNG, SVG or PDF. `style` holds FigureStyle's keys."""
        from forgetlab_engine.results.figures import FigureStyle, save_figure

        refuse_if_read(Path(path), self._reads)
        drawn = measure_chart(self.study, chart) if isinstance(chart, str) else chart
        save_figure(drawn, Path(path), FigureStyle.parse(style))

    def write(self, folder: str | Path, *, figures: bool = True, overwrite: bool = False) -> None:
        """The folder that `forgetlab run --out` writes."""
        reads = list(self._reads)
        if self._opened and (self._opened[1].earlier or self._opened[1].watch):
            # A folder's result holds one study, so it must not replace a file that holds more.
            reads.append(self._opened[0])
        write_folder(self.study, Path(folder), figures=figures, overwrite=overwrite, reads=reads)

    def save(self, path: str | Path) -> None:
        """With the other studies and the watched runs of the file that it was opened from."""
        refuse_if_read(Path(path), self._reads)
        whole = self._opened[1] if self._opened else SavedResult(self.experiment)
        if whole.experiment.changed({"runs": self.experiment.runs}) == self.experiment:
            whole = whole._replace(experiment=self.experiment)
        check_result_path(Path(path))
        save_result(whole._replace(study=self.study), Path(path))

    def export_weights(self, path: str | Path, run: int = 1) -> None:
        """Every condition's weights at the end of this run, which is done again; CSV or NPZ."""
        self._export(weights.export_weights, Path(path), run)

    def export_activations(self, path: str | Path, run: int = 1) -> None:
        """As `export_weights`, for each item's hidden and output activations."""
        self._export(weights.export_activations, Path(path), run)

    def _export(self, export: Callable[[Any, Path], None], path: Path, run: int) -> None:
        weights.check_destination(path, self._reads)
        replays = weights.replayed(self.experiment, run)
        export(replays, path)
        if mismatch := weights.describe_mismatch(self.study, replays):
            warnings.warn(mismatch, stacklevel=3)

    def _measure(self, name: str) -> str:
        if find_measure(self.study, name) is None:
            raise ForgetlabError(f"No finished run has the measure '{name}'.")
        return name

    def _variant(self, condition: str | None, at: Swept) -> int:
        names, sweep = self.experiment.condition_names, self.experiment.sweep
        if condition is None and len(names) > 1:
            raise ForgetlabError(f"Name a condition. Choose from: {', '.join(names)}.")
        if condition is not None and condition not in names:
            raise ForgetlabError(
                f"There is no condition '{condition}'. {suggest(condition, names)}"
            )
        wanted = {key: tuple(v) if isinstance(v, list) else v for key, v in (at or {}).items()}
        for number, variant in enumerate(self.experiment.variants):
            if condition in (None, variant.condition) and variant.swept == wanted:
                return number
        offered = [f"{key} ({', '.join(map(describe_value, sweep[key]))})" for key in sweep]
        raise ForgetlabError(
            f"`at` needs one value of {' and of '.join(offered)}."
            if sweep
            else "Nothing is swept, so leave out `at`."
        )
