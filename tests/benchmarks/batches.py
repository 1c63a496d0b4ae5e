"""Mini-batches against PyTorch's fused Adam, on one core. It needs PyTorch, and MNIST's four files.

    python -m tests.benchmarks.batches FOLDER

It fails only if twenty Adam steps end in other weights than PyTorch's.
"""

import resource
import sys
import time

import numpy as np

import forgetlab
from forgetlab_engine.models.network.backprop import Backprop
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.randomness import Streams

BATCH, ROUNDS, STEPS = 128, 5, 100
SETTINGS = {"hidden_units": 400, "hidden_layers": 2, "activation": "relu", "loss": "softmax"}


def ours_and_theirs(inputs, labels, precision):
    import torch

    torch.set_num_threads(1)
    settings = Backprop(
        **SETTINGS, optimiser="adam", learning_rate=0.001, batch_size=BATCH, precision=precision
    )
    targets, nothing = np.eye(10)[labels], np.zeros(len(labels), int)
    network = settings.build(
        PatternSet(inputs, targets, (), nothing, ("A",), nothing), Streams(1, 1)
    )
    inputs, targets = inputs.astype(network.dtype), targets.astype(network.dtype)
    tensors, classes, layers = torch.from_numpy(inputs), torch.from_numpy(labels), []
    for layer in network.weights():
        linear = torch.nn.Linear(len(layer) - 1, layer.shape[1], dtype=tensors.dtype)
        linear.load_state_dict(
            {"weight": torch.tensor(layer[:-1].T), "bias": torch.tensor(layer[-1])}
        )
        layers += [linear, torch.nn.ReLU()]
    peer = torch.nn.Sequential(*layers[:-1])
    adam = torch.optim.Adam(peer.parameters(), 0.001, fused=True)

    def theirs(order):
        for rows in torch.from_numpy(order).split(BATCH):
            adam.zero_grad()
            torch.nn.functional.cross_entropy(peer(tensors[rows]), classes[rows]).backward()
            adam.step()

    def gap():
        pairs = zip(network.weights(), layers[::2], strict=True)
        return max(abs(one[:-1] - other.weight.detach().numpy().T).max() for one, other in pairs)

    return lambda order: network.train(inputs, targets, order[None], 0, 0.0), theirs, gap


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def whole_run(folder):
    settings = {"patterns.folder": folder, "protocol.batches": 500}
    forgetlab.run("split-mnist", settings, only="none", runs=1, workers=1)


def main(folder):
    # Once unmeasured, so that compiling is left out.
    forgetlab.run("split-digits", only="plain", runs=1)
    run = seconds(whole_run, folder)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    patterns = forgetlab.load("split-mnist", {"patterns.folder": folder}).base.sample
    inputs, labels = patterns.inputs[:12_000], patterns.targets[:12_000].argmax(axis=1)
    random = np.random.default_rng(0)
    *both, gap = ours_and_theirs(inputs, labels, "double")
    order = random.integers(len(inputs), size=20 * BATCH)
    for train in both:
        train(order)
    print(f"After twenty Adam steps the weights differ by at most {gap():.1g}.")
    *both, _ = ours_and_theirs(inputs, labels, "single")
    orders = random.integers(len(inputs), size=(ROUNDS, STEPS * BATCH))
    ours, theirs = np.median([[seconds(train, one) for train in both] for one in orders], 0) / STEPS
    print(f"A batch takes {1e3 * ours:.2f} ms, {ours / theirs:.2f} times PyTorch's.")
    print(
        f"A run of 2,500 takes {run:.1f} s, {run / theirs / 2500:.2f} times as long as PyTorch's "
        f"steps, in {memory:.2f} GB."
    )
    return gap() > 1e-9


if __name__ == "__main__":
    sys.exit(int(main(sys.argv[1])))
