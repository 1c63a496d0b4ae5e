"""60,000 patterns from file to saved result, and the cost of keeping a study's progress.

python tests/benchmarks/saving.py
"""

import resource
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import forgetlab
from forgetlab_engine.storage.journal import Journal
from forgetlab_engine.study import Study, run_study


def write_images(path):
    """As in MNIST, a fifth of the pixels are inked, in 255 shades."""
    random, shades = (
        np.random.default_rng(1),
        np.array([f"{n / 255:.3g}" for n in range(256)], object),
    )
    with path.open("w") as file:
        file.write(",".join(["set", *(f"in_{n}" for n in range(1, 785)), "out_digit{}"]) + "\n")
        for row in range(60_000):
            pixels = random.integers(256, size=784) * (random.random(784) < 0.2)
            file.write(f"{'AB'[row % 10 // 5]},{','.join(shades[pixels].tolist())},{row % 10}\n")


@contextmanager
def timed(what):
    began, wall = time.process_time(), time.perf_counter()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{what}: {time.process_time() - began:.2f} s of CPU, {time.perf_counter() - wall:.2f} s "
        f"in all, peak so far {peak:.2f} GB",
        flush=True,
    )


def large(folder):
    write_images(file := folder / "images.csv")
    with timed(f"Read {file.stat().st_size / 1e6:.0f} MB"):
        patterns = forgetlab.read_patterns(file)
    settings = {"patterns": patterns, "model": {"hidden_units": 100}, "protocol": {"max_epochs": 1}}
    with timed("Run, one epoch a list"):
        results = forgetlab.run(forgetlab.Experiment.parse(settings), runs=1)
    with timed("Save the result"):
        results.save(saved := folder / "a.forgetlab")
    with timed(f"Open its {saved.stat().st_size / 1e6:.0f} MB"):
        assert forgetlab.open_results(saved).experiment == results.experiment
    with timed("Write the folder"):
        results.write(folder / "out", figures=False)


def progress(folder):
    experiment = forgetlab.load("french-1991", runs=150)
    journal, spent = Journal(folder / "journal", experiment), []

    def write(_):
        began = time.thread_time()
        journal.write_if_due()
        spent.append(time.thread_time() - began)

    began = time.process_time()
    run_study(Study(experiment), on_records=journal.add, on_progress=write)
    print(f"Keeping progress: {sum(spent) / (time.process_time() - began):.1%} of the CPU time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        large(Path(place))
        progress(Path(place))
