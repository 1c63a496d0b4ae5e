"""Runs many studies as one job. A variant that several of them share is run once."""

import time
from collections.abc import Callable, Sequence

from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.identity import run_identity
from forgetlab_engine.study import Records, Study, StudyProgress, run_study
from forgetlab_engine.study.executors import LocalExecutor, core_count
from forgetlab_engine.study.provenance import INSTALLED, Credit
from forgetlab_engine.study.runner import warm_up


def run_together(
    experiments: Sequence[Experiment],
    *,
    on_progress: Callable[[StudyProgress], None] = lambda progress: None,
    should_stop: Callable[[], bool] = lambda: False,
    processes: bool = False,
    workers: int | None = None,
) -> list[Study] | None:
    """A complete study for each experiment, or None if stopped."""
    studies, workers = [Study(experiment) for experiment in experiments], workers or core_count()
    # The longest come first, so that the others can take their runs from them.
    queue = sorted(studies, key=lambda study: -study.experiment.runs)
    wanted = {key: study.experiment.runs for study in queue[::-1] for key in _keys(study)}
    total, began, before = sum(wanted.values()), time.monotonic(), 0
    finished: dict[str, Records] = {}

    def report(progress: StudyProgress) -> None:
        done = min(before + progress.done, total)
        left = (time.monotonic() - began) * (total - done) / done if done > total / 20 else None
        on_progress(StudyProgress(done, total, left, progress.under_way))

    with LocalExecutor(workers) as executor:
        if processes and workers > 1:
            executor.start_processes(warm_up)
        for study in queue:
            for variant, key in enumerate(_keys(study)):
                if records := finished.get(key):
                    study.add(variant, records.select(records.runs <= study.experiment.runs))
                    study.credits.append(Credit(INSTALLED, variant, study.runs(variant)))
            before -= study.finished
            run_study(
                study,
                workers=workers,
                executor=executor,
                on_progress=report,
                should_stop=should_stop,
            )
            if should_stop() or not study.is_complete:
                return None
            before += study.total
            for variant, key in enumerate(_keys(study)):
                if records := study.records(variant):
                    finished.setdefault(key, records)
    return studies


def _keys(study: Study) -> list[str]:
    return [run_identity(study.experiment.seed, one.setup) for one in study.experiment.variants]
