"""The finished runs of an experiment, from Python."""

import warnings
from collections.abc import Callable, Mapping
from copy import copy
from pathlib import Path
from typing import Any, Self

from forgetlab_engine.arrays import Floats
from forgetlab_engine.charts.chart import Chart
from forgetlab_engine.errors import ForgetlabError, SettingError, suggest
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import check_result_path
from forgetlab_engine.experiment.variants import describe_value
from forgetlab_engine.results.study_charts import measure_chart
from forgetlab_engine.storage import weights
from forgetlab_engine.storage.archive import SavedResult, save_result
from forgetlab_engine.storage.folder import write_folder
from forgetlab_engine.storage.ownership import files_read, refuse_if_read
from forgetlab_engine.study import Study, run_study
from forgetlab_engine.study.entries import find_measure
from forgetlab_engine.study.statistics import Estimate
from forgetlab_engine.tables.study_tables import STUDY_TABLES
from forgetlab_engine.tables.summary import describe_failures, describe_study

Swept = Mapping[str, Any] | None


def check_workers(workers: int | None) -> None:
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
        check_workers(workers)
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
        from forgetlab_engine.charts.figures import FigureStyle, save_figure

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
        names = self.experiment.condition_names
        if condition is None and len(names) > 1:
            raise ForgetlabError(f"Name a condition. Choose from: {', '.join(names)}.")
        if condition is not None and condition not in names:
            raise ForgetlabError(
                f"There is no condition '{condition}'. {suggest(condition, names)}"
            )
        wanted = {key: tuple(v) if isinstance(v, list) else v for key, v in (at or {}).items()}
        sweep = self.experiment.sweep_of(condition or names[0])
        is_known = wanted.keys() <= set(self.experiment.swept_keys)
        for number, variant in enumerate(self.experiment.variants):
            if condition in (None, variant.condition) and is_known and variant.is_at(wanted):
                return number
        offered = [f"{key} ({', '.join(map(describe_value, sweep[key]))})" for key in sweep]
        raise ForgetlabError(
            f"`at` needs one value of {' and of '.join(offered)}."
            if sweep
            else "Nothing is swept, so leave out `at`."
        )
