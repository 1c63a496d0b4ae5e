"""From the claims to the finished report."""

from collections.abc import Callable, Sequence
from pathlib import Path

from forgetlab_engine.disk import check_writable_folder, replacing, reporting
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.reproduction.claims import Source, load_sources
from forgetlab_engine.reproduction.findings import examine
from forgetlab_engine.reproduction.page import SIGNATURE, Chapter, write_page
from forgetlab_engine.reproduction.running import run_together
from forgetlab_engine.results.declared_charts import declared_charts
from forgetlab_engine.study import StudyProgress

REPORT = "reproduction.html"


def reproduce(
    folder: Path,
    *,
    on_progress: Callable[[StudyProgress], None] = lambda progress: None,
    should_stop: Callable[[], bool] = lambda: False,
    processes: bool = False,
    workers: int | None = None,
    seed: int | None = None,
    runs: int | None = None,
    sources: Sequence[Source] | None = None,
) -> Path | None:
    """Write the report into `folder`. Returns its path, or None if stopped, with nothing written.

    Any thread may call this, and both callbacks are called on it. `seed` and `runs` replace those
    of every study. An earlier report is replaced, and any other file of that name is refused.
    """
    from forgetlab_engine.charts.figures import FigureStyle, figure_png

    path, sources = folder / REPORT, load_sources() if sources is None else sources
    with reporting("write to", folder):
        check_writable_folder(folder)
        folder.mkdir(parents=True, exist_ok=True)
        if path.exists() and SIGNATURE.encode() not in path.read_bytes():
            raise ForgetlabError(f"{path} is not a report of ours. Choose another folder.")
    planned = [source.experiments(seed, runs) for source in sources]
    studies = run_together(
        [experiment for by_preset in planned for experiment in by_preset.values()],
        on_progress=on_progress,
        should_stop=should_stop,
        processes=processes,
        workers=workers,
    )
    if studies is None:
        return None
    chapters, style = [], FigureStyle(dpi=170, show_title=False)
    for source in sources:
        own = {preset: studies.pop(0) for preset in source.studies}
        findings = [examine(one, own[one.preset], source.paper_runs) for one in source.claims]
        chapters.append(Chapter(source, own, findings, {preset: [] for preset in own}))
        for preset, study in own.items():
            for chart in declared_charts(study):
                if should_stop():
                    return None
                chapters[-1].figures[preset].append((chart, figure_png(chart, style)))
    with replacing(path) as file:
        file.write(write_page(chapters).encode())
    return path
