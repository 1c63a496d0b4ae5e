"""How often a fit's 95% intervals hold the settings that made its data.

Run as `python -m tests.benchmarks.fitting [FITS]`.
"""

import sys
import time

import numpy as np

import forgetlab
from forgetlab_engine.experiment.reference_points import ReferencePoint
from forgetlab_engine.fitting.data import answers_to, with_data

TRUTH = {"model.learning_rate": 0.13, "model.weight_range": 1.2}
RANGES = {"model.learning_rate": (0.01, 2), "model.weight_range": (0.1, 6)}
PEOPLE = 20
EXPERIMENT = forgetlab.Experiment.parse(
    {
        "patterns": {"lists": [6, 6], "inputs": 12},
        "protocol": {"stop_when_learned": False, "max_epochs": 60},
        "model": {"loss": "cross-entropy", "momentum": 0.5},
    }
)
POINTS = [
    ReferencePoint(x=x, y=0, phase=phase, track=track)
    for phase, track in (("learn_a", "a"), ("learn_b", "a"), ("learn_b", "b"))
    for x in (0, 2, 5, 12, 30, 60)
]


def main(fits):
    held, began = [], time.perf_counter()
    for seed in range(fits):
        hidden = with_data(EXPERIMENT.changed(TRUTH), POINTS, "mean-error")
        people = forgetlab.run(hidden, runs=PEOPLE, seed=1000 + seed, workers=1)
        means = answers_to(people.study, hidden.figures[0]).mean(axis=0).tolist()
        data = [dict(point) | {"y": y} for point, y in zip(POINTS, means, strict=True)]
        found = forgetlab.fit(
            EXPERIMENT, data, RANGES, quantity="mean-error", seed=2 * seed, workers=1
        )
        held.append(
            [
                (low <= TRUTH[key] <= high, high / low)
                for key, (low, high) in found.intervals.items()
            ]
        )
    print(f"{fits} fits, {(time.perf_counter() - began) / fits:.1f} s each")
    for key, (share, width) in zip(TRUTH, np.mean(held, axis=0), strict=True):
        print(f"{key}: held in {share:.0%}, with ends {width:.2f} times apart")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 40)
