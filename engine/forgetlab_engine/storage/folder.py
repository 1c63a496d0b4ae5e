"""A study as a folder of tables, figures, its experiment and its saved result."""

import math
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from forgetlab_engine.charts.chart import Chart, Table, no_table
from forgetlab_engine.disk import check_writable, check_writable_folder, replacing, reporting
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import load_experiment, save_experiment
from forgetlab_engine.experiment.identity import identity
from forgetlab_engine.results.study_charts import standard_charts
from forgetlab_engine.storage.archive import SUFFIX, SavedResult, load_result, save_result
from forgetlab_engine.storage.journal import Journal
from forgetlab_engine.storage.locking import locked
from forgetlab_engine.storage.ownership import (
    is_among,
    is_our_result,
    not_ours,
    our_figures,
    refuse_if_read,
)
from forgetlab_engine.study import Study
from forgetlab_engine.study.executors import process_pool
from forgetlab_engine.tables.methods import methods_paragraph
from forgetlab_engine.tables.study_tables import STUDY_TABLES
from forgetlab_engine.tables.writing import write_csv

if TYPE_CHECKING:
    from forgetlab_engine.charts.figures import FigureStyle

RESULT = f"result{SUFFIX}"
EXPERIMENT = "experiment.toml"
FIGURES = "figures"
METHODS = "methods.txt"
PROGRESS = "progress.journal"
_FIGURES_WORTH_A_PROCESS = 3
_CAPTIONS = "captions.csv"
_OVERWRITE = "Choose another folder, or replace them with --overwrite (in Python, overwrite=True)."
_ELSEWHERE = "Choose another folder."
_PICTURES = (".png", ".svg", ".pdf")


def folder_files(folder: Path) -> list[Path]:
    """All that may be written over, apart from the figures that the captions name."""
    tables = [f"{table}.csv" for table in STUDY_TABLES]
    names = (RESULT, PROGRESS, EXPERIMENT, METHODS, *tables, f"{FIGURES}/{_CAPTIONS}")
    return [folder / name for name in names]


def check_folder(
    folder: Path, experiment: Experiment, *, overwrite: bool = False, reads: Sequence[Path] = ()
) -> Study | None:
    """Refuse a folder that cannot be written, or that holds other work. Changes nothing.

    Returns the runs that it holds of this experiment, which may since have asked for more. With
    `overwrite`, those are only the runs of a study that was killed. `reads` are the files that the
    experiment came from.
    """
    _check_files(folder, experiment, reads)
    saved = _saved_study(folder, experiment, overwrite, reads)
    study = saved.copy(experiment) if saved else Study(experiment)
    Journal(folder / PROGRESS, experiment).recover(study)
    if not _goes_past(study, experiment):
        return study if study.finished or study.failures else None
    if overwrite:
        return None
    raise _occupied(folder, "holds more runs of this experiment.", reads)


def _goes_past(study: Study, experiment: Experiment) -> bool:
    variants = range(len(experiment.variants))
    return any(study.runs(variant).max(initial=0) > experiment.runs for variant in variants)


def _check_files(folder: Path, experiment: Experiment, reads: Sequence[Path]) -> bool:
    """Refuse what no overwriting would allow. Returns whether to write the experiment file."""
    check_writable_folder(folder)
    if (folder / FIGURES).is_file():
        raise not_ours(folder / FIGURES, "choose another folder")
    writes_experiment = True
    for path in filter(os.path.lexists, folder_files(folder)):
        if path.name == EXPERIMENT and is_among(path, reads) and (folder / RESULT).exists():
            # A folder goes on from its own experiment file. Only its runs can be out of date.
            written = load_experiment(path)
            if identity(written) == identity(experiment):
                writes_experiment = written.runs != experiment.runs and is_our_result(path)
                continue
        if path.name != RESULT:
            refuse_if_read(path, reads, _ELSEWHERE)
        # An experiment that was saved by itself looks like a folder's, but has no result beside it.
        if not is_our_result(path) or (path.name == EXPERIMENT and not (folder / RESULT).exists()):
            raise not_ours(path, "choose another folder")
        check_writable(path)
    return writes_experiment


def _saved_study(
    folder: Path, experiment: Experiment, overwrite: bool, reads: Sequence[Path]
) -> Study | None:
    if overwrite:
        refuse_if_read(folder / RESULT, reads, _ELSEWHERE)
        return None
    if Journal(folder / PROGRESS, experiment).is_anothers():
        raise _occupied(folder, f"holds other results ({PROGRESS}).", reads)
    taken = [path.name for path in folder_files(folder) if path.name != PROGRESS and path.exists()]
    if not taken:
        return None
    if RESULT in taken:
        try:
            _, saved, watch, _, earlier = load_result(folder / RESULT)
        except ForgetlabError as error:
            raise _occupied(folder, f"holds results that cannot be read. {error}", reads) from None
        if (
            saved
            and not watch
            and not earlier
            and identity(saved.experiment) == identity(experiment)
        ):
            return saved
    raise _occupied(folder, f"holds other results ({taken[0]}).", reads)


def _occupied(folder: Path, problem: str, reads: Sequence[Path]) -> ForgetlabError:
    advice = _ELSEWHERE if is_among(folder / RESULT, reads) else _OVERWRITE
    return ForgetlabError(f"{folder} {problem} {advice}")


def write_folder(
    study: Study,
    folder: Path,
    *,
    figures: bool = True,
    overwrite: bool = False,
    reads: Sequence[Path] = (),
    style: "FigureStyle | None" = None,
    more_charts: Sequence[Chart] = (),
    helpers: int = 0,
    should_stop: Callable[[], bool] = lambda: False,
) -> None:
    """Files of other names are left alone. `more_charts` replace standard ones of their names."""
    experiment = study.experiment
    with locked(folder), reporting("write to", folder):
        writes_experiment = _check_files(folder, experiment, reads)
        earlier = _saved_study(folder, experiment, overwrite, reads)
        would_lose = earlier and any(
            set(earlier.runs(variant).tolist()).difference(study.runs(variant).tolist())
            for variant in range(len(experiment.variants))
        )
        if would_lose or (
            not overwrite and Journal(folder / PROGRESS, experiment).has_more_than(study)
        ):
            raise _occupied(folder, "holds more runs of this experiment.", reads)
        # First, as everything else can be made again from it.
        save_result(SavedResult(experiment, study), folder / RESULT)
        (folder / PROGRESS).unlink(missing_ok=True)
        is_same = earlier and (earlier.experiment, earlier.finished) == (experiment, study.finished)
        if figures or not is_same:
            _remove_figures(folder / FIGURES)
        with replacing(folder / METHODS) as file:
            file.write(f"{methods_paragraph(study)}\n".encode())
        for name, table_of in STUDY_TABLES.items():
            if should_stop():
                break
            table, path = table_of(study), folder / f"{name}.csv"
            if name == "failures" and not table.rows:
                path.unlink(missing_ok=True)
            else:
                write_csv(table, path)
        # After the tables, as patterns too large to be a table must not cost those.
        if writes_experiment:
            save_experiment(experiment, folder / EXPERIMENT, standalone=True)
        if figures and not should_stop():
            drawn = [chart for chart in standard_charts(study) if chart.panels]
            charts = {chart.name: chart for chart in [*drawn, *more_charts]}
            _write_figures(list(charts.values()), folder / FIGURES, style, should_stop, helpers)


def write_views(
    result: SavedResult,
    charts: Sequence[Chart],
    folder: Path,
    style: "FigureStyle | None" = None,
    should_stop: Callable[[], bool] = lambda: False,
) -> None:
    """A watched run's charts and their numbers, into a folder that holds no results."""
    with locked(folder), reporting("write to", folder):
        if check_folder(folder, result.experiment):
            raise ForgetlabError(f"{folder} holds a study's results. {_ELSEWHERE}")
        for chart in charts:
            if (folder / f"{chart.name}.csv").exists():
                raise not_ours(folder / f"{chart.name}.csv", "choose another folder")
        save_result(result, folder / RESULT)
        save_experiment(result.experiment, folder / EXPERIMENT, standalone=True)
        for chart in charts:
            write_csv(chart.table(), folder / f"{chart.name}.csv")
        _write_figures(charts, folder / FIGURES, style, should_stop)


def _write_figures(
    charts: Sequence[Chart],
    folder: Path,
    style: "FigureStyle | None",
    should_stop: Callable[[], bool],
    helpers: int = 0,
) -> None:
    """Matplotlib draws one figure at a time, so `helpers` further processes can share the work."""
    folder.mkdir(exist_ok=True)
    charts = _named_apart(charts, folder)
    captions = [(chart.name, chart.full_title, chart.caption) for chart in charts]
    write_csv(Table(("figure", "title", "caption"), captions), folder / _CAPTIONS)
    # A chart's table is a function, which cannot be sent to a process.
    waiting = [replace(chart, table=no_table) for chart in charts]
    helpers = min(helpers, len(waiting) // _FIGURES_WORTH_A_PROCESS)
    # This process has a head start, so it keeps the larger share.
    share = math.ceil(len(waiting) / (helpers + 1)) + bool(helpers)
    with ExitStack() as stack:
        pool = stack.enter_context(process_pool(helpers)) if helpers else None
        sent = [pool.submit(_draw, chart, folder, style) for chart in waiting[share:] if pool]
        for chart in waiting[:share]:
            if not should_stop():
                _draw(chart, folder, style)
        for future in sent:
            future.result()


def _named_apart(charts: Sequence[Chart], folder: Path) -> list[Chart]:
    """Our earlier figures are gone by now, so any picture here is someone else's."""
    theirs = {path.stem.lower() for path in folder.iterdir() if path.suffix.lower() in _PICTURES}
    taken, named = theirs | {chart.name.lower() for chart in charts}, []
    for chart in charts:
        others = (f"{chart.name}-{number}" for number in count(2))
        free = next(name for name in others if name.lower() not in taken)
        named.append(replace(chart, name=free) if chart.name.lower() in theirs else chart)
    return named


def _draw(chart: Chart, folder: Path, style: "FigureStyle | None") -> None:
    from forgetlab_engine.charts.figures import DEFAULT_STYLE, FORMATS, save_figures

    save_figures(
        chart, [folder / f"{chart.name}.{kind}" for kind in FORMATS], style or DEFAULT_STYLE
    )


def _remove_figures(folder: Path) -> None:
    """An earlier study's figures must not lie beside this one's tables. Its captions name them."""
    captions = folder / _CAPTIONS
    if not captions.is_file():
        return
    names = our_figures(captions)
    for path in list(folder.iterdir()):
        if path.stem in names and path.suffix in _PICTURES:
            path.unlink()
    captions.unlink()
    if not any(folder.iterdir()):
        folder.rmdir()
