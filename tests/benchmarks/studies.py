"""Times whole studies, and two workers against one: python -m tests.benchmarks.studies"""

import math
import time
from statistics import median
from typing import NamedTuple
from unittest.mock import patch

import click
import psutil

from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.models.network import backprop_kernel
from forgetlab_engine.study import Study, run_study

PRESETS = ("french-1991", "gray-wiles-1996")
WORKERS = 2


class Timing(NamedTuple):
    """`others` is how many cores other programs kept busy meanwhile."""

    wall: float
    cpu: float
    others: float


def own_cpu():
    """With that of worker processes that have ended."""
    return sum(psutil.Process().cpu_times()[:4])


def machine_cpu():
    times = psutil.cpu_times()
    return times.user + times.system + getattr(times, "nice", 0) + getattr(times, "steal", 0)


def timed(experiment, workers):
    """As `forgetlab run` does it, so starting worker processes is part of the time."""
    wall, cpu, machine = time.perf_counter(), own_cpu(), machine_cpu()
    study = run_study(Study(experiment), workers=workers, processes=True)
    wall, cpu = time.perf_counter() - wall, own_cpu() - cpu
    if study.finished != study.total:
        raise click.ClickException("Some runs failed, so the times are not for the whole study.")
    return Timing(wall, cpu, max(0, machine_cpu() - machine - cpu) / wall)


def times_its_kernel(experiment):
    """A study's CPU time on one worker, as a multiple of what the learning rule took of it."""
    train, spent = backprop_kernel.train, []

    def clocked(*arguments):
        began = time.thread_time()
        result = train(*arguments)
        spent.append(time.thread_time() - began)
        return result

    with patch.object(backprop_kernel, "train", clocked):
        return timed(experiment, 1).cpu / sum(spent)


def report(name, experiment, workers, timing, note=""):
    runs = experiment.runs * len(experiment.variants)
    print(
        f"{name:<17}{runs:>7,}{workers:>9}{timing.wall:>8.2f}"
        f"{1000 * timing.cpu / runs:>14.1f}{timing.others:>15.2f}  {note}",
        flush=True,
    )


@click.command()
@click.option("--seconds", default=30.0, help="About how long a long study takes one worker.")
def main(seconds):
    print(
        f"{'':<17}{'runs':>7}{'workers':>9}{'wall s':>8}{'CPU ms a run':>14}{'others, cores':>15}"
    )
    for name in PRESETS:
        paper = load_experiment(name)
        timed(paper.changed({"runs": 1}), 1)  # Loads or compiles the kernels.
        middle = median(timed(paper, WORKERS) for _ in range(3))
        note = f"the paper's runs, median of 3; {times_its_kernel(paper):.1f}x its kernel time"
        report(name, paper, WORKERS, middle, note)
        long = paper.changed({"runs": math.ceil(paper.runs * seconds / timed(paper, 1).cpu)})
        one = timed(long, 1)
        report(name, long, 1, one)
        two = timed(long, WORKERS)
        report(name, long, WORKERS, two, f"{one.wall / two.wall:.2f}x one worker")
    print("Wall times hold only where other programs used well under 0.1 of a core.")


if __name__ == "__main__":
    main()
