"""CPU time to load a table of 784 inputs, and the longest that another thread has to wait.

Run as: python tests/benchmarks/reading.py
"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.readers import assemble, choose, read_file

FASHION = Path("/usr/share/datasets/fashion-mnist")


def write_table(path, rows):
    generator = np.random.default_rng(0)
    lines = [",".join(map(str, row)) for row in generator.integers(0, 2, (100, 834))]
    headings = [f"in_{n}" for n in range(784)] + [f"out_{n}" for n in range(50)]
    with path.open("w") as file:
        file.write(f"name,{','.join(headings)}\n")
        file.writelines(f"p{row},{lines[row % 100]}\n" for row in range(rows))


def load(path):
    start = time.thread_time()
    assemble([choose(read_file(path))])
    return time.thread_time() - start


def main():
    times = []
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        path = Path(folder) / "table.csv"
        for rows in (6_000, 60_000):
            write_table(path, rows)
            job, longest = pool.submit(load, path), 0.0
            while not job.done():
                before = time.process_time()
                time.sleep(0.005)
                longest = max(longest, time.process_time() - before)
            times.append(job.result())
            size = path.stat().st_size / 1e6
            print(f"{rows:,} rows, {size:.0f} MB: {times[-1]:.2f} s; wait {longest * 1e3:.0f} ms")
    print(f"Ten times the rows cost {times[1] / times[0]:.1f} times as much.")
    if FASHION.exists():
        start = time.thread_time()
        OwnPatterns.parse({"files": sorted(FASHION.iterdir()), "tasks": 2})
        print(f"Fashion-MNIST: {time.thread_time() - start:.2f} s")


if __name__ == "__main__":
    main()
