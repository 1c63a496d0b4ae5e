"""Spreads a study's missing runs over an Executor, in batches sized by how long runs take."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from forgetlab_engine import plugins
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.patterns import PatternSource
from forgetlab_engine.simulation import Setup, Simulation, Stopped
from forgetlab_engine.simulation.own_measures import MeasureError, OwnMeasure, registered
from forgetlab_engine.simulation.setup import check_memory
from forgetlab_engine.study.cluster import ClusterExecutor, dask_executor
from forgetlab_engine.study.executors import LocalExecutor, SharingExecutor, core_count
from forgetlab_engine.study.progress import Meter, StudyProgress
from forgetlab_engine.study.provenance import INSTALLED, Credit, Versions
from forgetlab_engine.study.records import Records
from forgetlab_engine.study.study import Failure, Study

# Long enough to hide the cost of handing work over, short enough for results to fill in live.
_BATCH_SECONDS = 0.12
_POLL_SECONDS = 0.05
_SECONDS_WORTH_PROCESSES = 3.0


class Batch(NamedTuple):
    records: Records | None
    failures: dict[int, str]
    to_retry: list[int]
    seconds_per_run: float
    versions: Versions


def run_batch(
    setup: Setup, seed: int, runs: Sequence[int], measures: Sequence[OwnMeasure] = ()
) -> Batch:
    """Runs on a worker. A run that fails costs the others nothing."""
    done, failures, to_retry, began = [], {}, [], time.perf_counter()
    for run in runs:
        try:
            simulation = Simulation(setup, seed, run, meter := Meter())
            simulation.own_measures = tuple(measures)
            meter.follow(simulation)
            simulation.run_until()
            done.append(Records.of(simulation))
            del simulation  # Or two large models would be alive at once.
        except Stopped:
            break
        except ForgetlabError as error:
            failures[run] = str(error)
            to_retry += [run] * isinstance(error, MeasureError)
        except Exception as error:
            # Only our own errors are known to follow from the setup, and so to come again.
            failures[run] = f"{type(error).__name__}: {error}"
            to_retry.append(run)
    seconds = (time.perf_counter() - began) / len(runs)
    return Batch(Records.joined(done) if done else None, failures, to_retry, seconds, INSTALLED)


def _run_batch_on(
    patterns: PatternSource,
    rest: Setup,
    measures: Sequence[OwnMeasure],
    seed: int,
    runs: Sequence[int],
) -> Batch:
    return run_batch(replace(rest, patterns=patterns), seed, runs, measures)


def _senders(experiment: Experiment, pool: Executor) -> list[Callable[..., Future[Batch]]]:
    """For each variant, a function of the seed and runs. Own patterns are sent only once."""
    submit: Callable[..., Future[Batch]] = pool.submit
    senders, shared = [], dict[str, PatternSource]()
    for setup in (variant.setup for variant in experiment.variants):
        source = setup.patterns
        if source.digest and source.digest not in shared and isinstance(pool, SharingExecutor):
            pool.share(shared.setdefault(source.digest, source))
        rest = replace(setup, patterns=None)  # type: ignore[arg-type]
        senders.append(
            partial(submit, _run_batch_on, shared.get(source.digest, source), rest, registered())
        )
    return [*senders]


def warm_up() -> None:
    """Load the kernels that most runs need, or compile them if this is their first use."""
    Simulation(Experiment.parse({"protocol": {"max_epochs": 1}}).base, 0, 1).run_until()


@contextmanager
def workers_for(
    experiment: Experiment, workers: int | None, scheduler: str | None
) -> Iterator[tuple[Executor, int]]:
    """The cluster or this machine, and how many batches it takes at once."""
    if scheduler:
        with dask_executor(scheduler) as cluster:
            plugins.send_by_value()
            yield cluster, workers or cluster.threads()
    else:
        largest = max(variant.setup.bytes_needed() for variant in experiment.variants)
        workers = min(workers or core_count(), check_memory(largest))
        with LocalExecutor(workers) as local:
            yield local, workers


def run_study(
    study: Study,
    *,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    processes: bool = False,
    on_progress: Callable[[StudyProgress], None] = lambda progress: None,
    on_records: Callable[[Credit, Records], None] = lambda credit, records: None,
    should_stop: Callable[[], bool] = lambda: False,
) -> Study:
    """Add the runs that `study` lacks. Stopping, even by an exception, keeps the finished ones.

    The callbacks are called on this thread, many times a second. The work is done by an
    `executor`, which can take `workers` batches at once; or by the Dask cluster at `scheduler`; or
    by threads. `processes` lets a long study move on from threads to processes, which import the
    main script again.
    """
    study.reopen_failures()
    if study.is_complete:
        return study
    for variant in study.experiment.variants:
        variant.setup.check_files()
    with ExitStack() as stack:
        if executor is None:
            executor, workers = stack.enter_context(
                workers_for(study.experiment, workers, scheduler)
            )
        work = _work(study, executor, workers or core_count(), processes, on_records)
        for progress in stack.enter_context(closing(work)):
            on_progress(progress)
            if should_stop():
                break
    return study


def _work(
    study: Study,
    pool: Executor,
    workers: int,
    processes: bool,
    on_records: Callable[[Credit, Records], None],
) -> Generator[StudyProgress, None, None]:
    variants, seed = study.experiment.variants, study.experiment.seed
    queues = [study.missing(number) for number in range(len(variants))]
    unsent = np.array([len(queue) for queue in queues])
    unfinished, seconds = unsent.copy(), np.full(len(variants), np.nan)
    pending: dict[Future[Batch], tuple[int, int]] = {}
    batches = 0
    try:
        senders = _senders(study.experiment, pool)
        while unfinished.any():
            while unsent.any() and len(pending) < 2 * workers:
                # The variant that is furthest behind, so that all fill in together.
                number = int(unsent.argmax())
                size = _batch_size(seconds[number], int(unsent.sum()) // (2 * workers))
                runs = queues[number][-unsent[number] :][:size].tolist()
                pending[senders[number](seed, runs)] = number, len(runs)
                unsent[number] -= len(runs)
            for future in wait(pending, _POLL_SECONDS, FIRST_COMPLETED).done:
                (number, count), batch = pending.pop(future), future.result()
                if batch.records:
                    study.credits.append(Credit(batch.versions, number, batch.records.runs))
                    study.add(number, batch.records)
                    on_records(study.credits[-1], batch.records)
                study.to_retry |= {(number, run) for run in batch.to_retry}
                study.failures += [Failure(number, *failed) for failed in batch.failures.items()]
                unfinished[number] -= count
                batches += 1
                seconds[number] = batch.seconds_per_run
            shares, longest = np.zeros((2, len(variants)))
            if isinstance(pool, LocalExecutor):
                for future, (number, _) in pending.items():
                    share, most = pool.posted(future)
                    shares[number] += share
                    longest[number] = max(longest[number], most)
            # Until a variant has finished a run, its caps are all that there is to go by.
            is_capped = np.isnan(seconds) & (longest > 0)
            each, runs_left = np.where(is_capped, longest, seconds), int(unfinished.sum())
            left = _seconds_left(unfinished - shares, each, min(workers, runs_left or 1))
            # The first batches are slow from loading kernels, and say little about the rest.
            is_long = batches > 3 * workers and (left or 0) > _SECONDS_WORTH_PROCESSES
            if processes and is_long and isinstance(pool, LocalExecutor):
                pool.start_processes(warm_up)
            if isinstance(pool, ClusterExecutor):
                pool.check()
            done = study.total - runs_left
            yield StudyProgress(done, study.total, left, float(shares.sum()), bool(is_capped.any()))
    except ForgetlabError:
        raise
    except BrokenExecutor as error:
        raise ForgetlabError(
            "A worker process was killed. If memory ran out, use fewer workers."
        ) from error
    except Exception as error:
        # A run's own errors come back inside its batch, so this one is the executor's.
        if isinstance(pool, ClusterExecutor):
            pool.threads()  # Raises a clearer error if the scheduler is the cause.
        raise ForgetlabError(f"The workers were lost ({type(error).__name__}: {error}).") from error
    finally:
        for future in pending:
            future.cancel()
        study.failures.sort()


def _batch_size(seconds_per_run: float, most: int) -> int:
    if np.isnan(seconds_per_run):
        return 1
    return max(1, min(most, int(_BATCH_SECONDS / seconds_per_run)))


def _seconds_left(unfinished: np.ndarray, seconds: np.ndarray, workers: int) -> float | None:
    if np.isnan(seconds).all():
        return None
    return float(unfinished @ np.nan_to_num(seconds, nan=np.nanmedian(seconds))) / workers
