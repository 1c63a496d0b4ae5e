"""Times the backpropagation kernel beside its peers: python -m tests.benchmarks.kernel"""

import argparse
import importlib
import sys
import time
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import psutil

from .ours import Forgetlab
from .work import REAL, OneByOne, random_work, real_work, rms_error, weight_gap

# Each module's `forms(networks, sparse)` names its ways of making a Trainer from a list of works.
PEERS = {
    "FANN": ("fann", "sudo apt-get install libfann2"),
    "JAX": ("jax_peer", "pip install -e '.[benchmark]'"),
    "PyTorch": ("torch_peer", "pip install -e '.[benchmark]'"),
}
OURS = "Forgetlab", "in turn"
CELLS = ["8-8-8", "18-36-22", "784-100-10", *REAL]
REPEATS = 7
# A form this many times slower than the best peer's is not timed again.
HOPELESS = 5
CHECKED_PATTERNS, CHECKED_EPOCHS = 12, 2
# As a share of the farthest that any weight moved.
LARGEST_CHECKED_GAP = 1e-3


def works_for(cell):
    """For one network and for many, each long enough that the cost of a call is lost in it."""
    if cell in REAL:
        yield [real_work(cell)]
        return
    sizes = tuple(map(int, cell.split("-")))
    weights = sum((senders + 1) * units for senders, units in pairwise(sizes))
    patterns, many = 12 if weights < 500 else 108, 200 if weights < 5000 else 8
    updates = min(24_000, 40_000_000 // weights)
    for networks, each in (1, updates), (many, 4 * updates // many + 200):
        epochs = max(2, each // patterns)
        yield [random_work(sizes, patterns, epochs, seed) for seed in range(networks)]


def installed_peers():
    peers = {}
    for name, (module, advice) in PEERS.items():
        try:
            forms = importlib.import_module(f".{module}", __package__).forms
            forms(1, sparse=False)
            peers[name] = forms
        except ModuleNotFoundError:
            print(f"{name} is not installed, and is skipped. To add it: {advice}")
    return peers


def timed(contender, works):
    """CPU seconds, and the weights reached."""
    trainer = contender(works)
    start = time.process_time()
    trainer.train()
    return time.process_time() - start, trainer.weights()


def race(contenders, works):
    """Contenders take turns, so that a busy moment falls on all of them alike."""
    # JAX compiles for each length of training, so a whole first round goes untimed.
    weights = {name: timed(contender, works)[1] for name, contender in contenders.items()}
    best, running = dict.fromkeys(contenders, np.inf), list(contenders)
    for _ in range(REPEATS):
        for name in running:
            best[name] = min(best[name], timed(contenders[name], works)[0])
        to_beat = min((best[name] for name in best if name != OURS), default=np.inf)
        running = [name for name in running if name == OURS or best[name] < HOPELESS * to_beat]
    return best, weights


def gentle(work):
    """No unit saturates, after which FANN's rule differs, and rounding errors stay small."""
    return replace(
        work,
        inputs=work.inputs[:CHECKED_PATTERNS],
        targets=work.targets[:CHECKED_PATTERNS],
        weights=[layer / len(layer) ** 0.5 for layer in work.weights],
        epochs=CHECKED_EPOCHS,
        rate=work.rate / max(work.sizes) ** 0.5,
    )


def checked_gaps(contenders, works):
    works = [gentle(work) for work in works]
    weights = {name: timed(contender, works)[1] for name, contender in contenders.items()}
    moved = weight_gap(weights[OURS], [work.weights for work in works])
    return {name: weight_gap(weights[OURS], theirs) / moved for name, theirs in weights.items()}


def report(peers, cell, works):
    """Print one cell's results. Returns whether every peer learned as we did."""
    contenders = {OURS: partial(OneByOne, Forgetlab)}
    for peer, forms in peers.items():
        own = forms(len(works), sparse=cell in REAL)
        contenders |= {(peer, form): make for form, make in own.items()}
    gaps, work = checked_gaps(contenders, works), works[0]
    times, weights = race(contenders, works)
    print(
        f"\n{cell} x {len(works)}: {len(work.inputs)} patterns, "
        f"{work.updates:,} updates each, RMS error {rms_error(work, work.weights):.3f} at the start"
        f"\n{'':<22}{'us/update':>10}{'time/ours':>11}{'final error':>13}"
        f"{'checked gap':>13}{'final gap':>11}"
    )
    for name, seconds in times.items():
        error = np.mean([rms_error(*pair) for pair in zip(works, weights[name], strict=True)])
        print(
            f"{' '.join(name):<22}{1e6 * seconds / work.updates / len(works):>10.3f}"
            f"{seconds / times[OURS]:>10.1f}x{error:>13.4f}"
            f"{gaps[name]:>13.0e}{weight_gap(weights[OURS], weights[name]):>11.0e}",
            flush=True,
        )
    return all(gap <= LARGEST_CHECKED_GAP for gap in gaps.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cells", nargs="*", default=CELLS, help=f"such as {' '.join(CELLS)}")
    cells, process = parser.parse_args().cells, psutil.Process()
    # Before the peers are imported, so that their threads inherit it. macOS cannot pin.
    if hasattr(process, "cpu_affinity"):
        process.cpu_affinity(process.cpu_affinity()[-1:])
        print("All contenders are pinned to one core.")
    peers = installed_peers()
    agreed = [report(peers, cell, works) for cell in cells for works in works_for(cell)]
    if not all(agreed):
        sys.exit("A peer's weights differ from ours, so the times are not for the same work.")


if __name__ == "__main__":
    main()
