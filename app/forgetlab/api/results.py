"""The finished runs of an experiment, from Python."""

import warnings
from collections.abc import Callable, Mapping
from copy import copy
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from forgetlab_engine.arrays import Floats, State, copy_state
from forgetlab_engine.charts.chart import Chart, Table
from forgetlab_engine.errors import ForgetlabError, SettingError, suggest
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import check_result_path
from forgetlab_engine.experiment.variants import describe_value
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.results.declared_charts import declared_chart
from forgetlab_engine.results.study_charts import measure_chart, standard_charts
from forgetlab_engine.simulation import Moment, Simulation
from forgetlab_engine.storage import weights
from forgetlab_engine.storage.archive import SavedResult, save_result
from forgetlab_engine.storage.folder import write_folder
from forgetlab_engine.storage.ownership import files_read, refuse_if_read
from forgetlab_engine.study import Study, run_study
from forgetlab_engine.study.entries import find_measure
from forgetlab_engine.study.statistics import Estimate
from forgetlab_engine.tables.methods import methods_paragraph
from forgetlab_engine.tables.study_tables import STUDY_TABLES
from forgetlab_engine.tables.summary import describe_failures, describe_study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Swept = Mapping[str, Any] | None


def check_workers(workers: int | None) -> None:
    if workers is not None and workers < 1:
        raise SettingError("workers", f"must be at least 1, not {workers}.")


def columns_of(table: Table) -> dict[str, list[Any]]:
    columns: list[list[Any]] = [[] for _ in table.columns]
    for row in table.rows:
        for column, cell in zip(columns, row, strict=True):
            column.append(cell)
    return dict(zip(table.columns, columns, strict=True))


def drawn(
    chart: Chart, path: str | Path | None, style: Mapping[str, Any], reads: list[Path]
) -> "Figure | None":
    from forgetlab_engine.charts.figures import FigureStyle, editable_figure, save_figure

    if path is None:
        return editable_figure(chart, FigureStyle.parse(style))
    refuse_if_read(Path(path), reads)
    save_figure(chart, Path(path), FigureStyle.parse(style))
    return None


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

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"

    @property
    def studies(self) -> dict[str, "Results"]:
        """Each study of the file that this came from, by its label, the oldest first."""
        if not self._opened:
            return {self.experiment.name: self}
        (path, saved), found = self._opened, {}
        for label, study in saved.earlier:
            found[label] = Results(study)
            # Saved by itself, it would take the place of the others.
            found[label]._reads.append(path)
        return found | {saved.label or self.experiment.name: self}

    @property
    def figures(self) -> list[str]:
        """The names of the declared and the standard figures."""
        return [chart.name for chart in standard_charts(self.study) if chart.panels]

    @property
    def methods(self) -> str:
        return methods_paragraph(self.study)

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
        return columns_of(STUDY_TABLES[name](self.study))

    def figure(
        self, chart: str | Chart, path: str | Path | None = None, **style: Any
    ) -> "Figure | None":
        """Draw a named figure, a measure or any chart. `style` holds FigureStyle's keys.

        With no `path` of a PNG, SVG or PDF, it returns the matplotlib figure.
        """
        return drawn(
            self._chart(chart) if isinstance(chart, str) else chart, path, style, self._reads
        )

    def weights(
        self,
        condition: str | None = None,
        at: Swept = None,
        *,
        run: int = 1,
        phase: str | None = None,
    ) -> State:
        """Arrays by name, as `phase` ends or else the run. The run is done again."""
        return copy_state(self._replay(condition, at, run, phase).model.stored())

    def activations(
        self,
        condition: str | None = None,
        at: Swept = None,
        *,
        run: int = 1,
        phase: str | None = None,
    ) -> State:
        """As `weights`, with an array [item, unit] for each layer after the inputs."""
        return weights.activations_of(self._replay(condition, at, run, phase))

    def patterns(
        self, condition: str | None = None, at: Swept = None, *, run: int = 1
    ) -> PatternSet:
        """That run's items, in the order of the rows of `activations`."""
        return self._replay(condition, at, run, "start").patterns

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

    def _chart(self, name: str) -> Chart:
        declared = {figure.name: figure for figure in self.experiment.figures}
        if name in self.study.measures():
            return measure_chart(self.study, name)
        if name in declared:
            return declared_chart(self.study, declared[name])
        charts = {chart.name: chart for chart in standard_charts(self.study)}
        if name not in charts:
            advice = suggest(name, dict.fromkeys([*charts, *self.study.measures()]))
            raise ForgetlabError(f"There is no measure '{name}', nor such a figure. {advice}")
        return charts[name]

    def _replay(self, condition: str | None, at: Swept, run: int, phase: str | None) -> Simulation:
        weights.check_run(self.experiment, run)
        variant = self._variant(condition, at)
        replay = Simulation(self.experiment.variants[variant].setup, self.experiment.seed, run)
        ends = {"start": 0} | {
            one.phase.name: n for n, one in enumerate(replay.segments, 1) if one.phase
        }
        if phase not in (None, *ends):
            raise ForgetlabError(f"There is no phase '{phase}'. {suggest(str(phase), ends)}")
        replay.run_until(Moment(ends[phase] if phase else len(replay.segments)))
        if replay.finished and weights.differs_from_record(self.study, variant, replay):
            warnings.warn(
                f"This replay differs from the study's record. {weights.WHY_REPLAYS_DIFFER}",
                stacklevel=3,
            )
        return replay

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
