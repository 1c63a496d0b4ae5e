"""The same rule in JAX, with all of the training in one compiled scan.

Which form is fastest depends on the shape, so the benchmark times each.
"""

import os
from functools import cache, partial

import jax
import jax.numpy as jnp

from .work import OneByOne, active_inputs, stacked, unstacked

# By default XLA runs all but the tiniest loops one operation at a time, at about half the speed.
os.environ.setdefault(
    "XLA_FLAGS", "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000"
)


def _summed(vector, matrix):
    """As a matrix product, but fused by XLA, and open to a last axis of networks."""
    return (vector[:, None] * matrix).sum(0)


def _update(product, rate, momentum, state, pattern):
    # The last changes are added first, or XLA would copy the weights to read them once more.
    layers, changes, sent = jax.tree.map(jnp.add, *state), state[1], [pattern[0]]
    for weights, biases in layers:
        sent.append(jax.nn.sigmoid(product(sent[-1], weights) + biases))
    blame, steps = pattern[1] - sent[-1], []
    for number in reversed(range(len(layers))):
        delta = blame * sent[number + 1] * (1 - sent[number + 1])
        # XLA would copy a matrix to transpose it for a product.
        weights = layers[number][0]
        blame = weights @ delta if product is jnp.matmul else product(delta, weights.swapaxes(0, 1))
        steps.insert(0, (sent[number][:, None] * (rate * delta), rate * delta))
    changes = jax.tree.map(lambda step, change: step + momentum * change, steps, changes)
    return (layers, changes), None


def _epochs(update, state, patterns, epochs):
    return jax.lax.scan(lambda now, _: jax.lax.scan(update, now, patterns), state, length=epochs)[0]


def _at_rest(layers):
    parted = [(layer[:-1], layer[-1]) for layer in layers]
    return parted, jax.tree.map(jnp.zeros_like, parted)


def _joined(layers, changes):
    parted = jax.tree.map(jnp.add, layers, changes)
    return [jnp.concatenate([weights, biases[None]]) for weights, biases in parted]


def _train(product, rate, momentum, epochs, layers, inputs, targets):
    update = partial(_update, product, rate, momentum)
    return _joined(*_epochs(update, _at_rest(layers), (inputs, targets), epochs))


def _with_first(parted, weights):
    return [(weights, parted[0][1]), *parted[1:]]


@partial(jax.jit, static_argnums=range(4))
def _train_active(product, rate, momentum, epochs, layers, *patterns):
    """Only the rows of active inputs are gathered and rewritten, with a backlog like ours."""

    def update(state, pattern):
        (layers, changes, drift, decay), (rows, *pair) = state, pattern
        promises = {"mode": "promise_in_bounds", "unique_indices": True, "indices_are_sorted": True}
        weights_at, changes_at = layers[0][0].at[rows], changes[0][0].at[rows]
        change = changes_at.get(**promises)
        layers = _with_first(layers, weights_at.get(**promises) + drift[rows, None] * change)
        changes = _with_first(changes, decay[rows, None] * change)
        (layers, changes), _ = _update(product, rate, momentum, (layers, changes), pair)
        layers = _with_first(layers, weights_at.set(layers[0][0], **promises))
        changes = _with_first(changes, changes_at.set(changes[0][0], **promises))
        drift = (drift + decay).at[rows].set(0, **promises)
        return (layers, changes, drift, (momentum * decay).at[rows].set(1, **promises)), None

    ones = jnp.ones(len(layers[0]) - 1)
    state = *_at_rest(layers), 0 * ones, ones
    layers, changes, drift, decay = _epochs(update, state, patterns, epochs)
    return _joined(layers, _with_first(changes, (drift + decay)[:, None] * changes[0][0]))


def _in_turn(train):
    return lambda *arrays: jax.lax.map(lambda own: train(*own), arrays)


def _as_it_is(train):
    return train


@cache
def _compiled(product, spread, *rule):
    return jax.jit(spread(partial(_train, product, *rule)))


class Jax:
    def __init__(self, product, spread, axis, works):
        self._train = _compiled(product, spread, works[0].rate, works[0].momentum, works[0].epochs)
        self._axis, self._arrays = axis, jax.block_until_ready(jax.device_put(stacked(works, axis)))

    def train(self):
        self._layers = jax.block_until_ready(self._train(*self._arrays))

    def weights(self):
        return unstacked(self._layers, self._axis)


class Gathering:
    def __init__(self, product, work):
        self._train = partial(_train_active, product, work.rate, work.momentum, work.epochs)
        arrays = work.weights, *active_inputs(work), work.targets
        self._arrays = jax.block_until_ready(jax.device_put(arrays))

    def train(self):
        self._layers = jax.block_until_ready(self._train(*self._arrays))

    def weights(self):
        return jax.device_get(self._layers)


def forms(networks, sparse):
    single = {
        "scan, products": partial(Jax, jnp.matmul, _in_turn, 0),
        "scan, sums": partial(Jax, _summed, _in_turn, 0),
    }
    batched = {
        "vmap": partial(Jax, jnp.matmul, jax.vmap, 0),
        "networks last": partial(Jax, _summed, _as_it_is, -1),
    }
    gathering = {
        "rows, products": partial(OneByOne, partial(Gathering, jnp.matmul)),
        "rows, sums": partial(OneByOne, partial(Gathering, _summed)),
    }
    return single | (batched if networks > 1 else {}) | (gathering if sparse else {})
