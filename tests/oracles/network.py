"""Backpropagation with momentum and all that is added to it, in double precision NumPy."""

import numpy as np


def logistic(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


# Each kind of hidden unit, and its slope in terms of its activation.
UNITS = {
    "logistic": (logistic, lambda a: a * (1 - a)),
    "tanh": (np.tanh, lambda a: 1 - a**2),
    "relu": (lambda x: np.maximum(x, 0), lambda a: a > 0),
}


class PlainNetwork:
    """Each layer is a matrix [from, to] with the biases as a last row.

    The input units in `late` feed layer `settings.join_layer`, after the units of the one below.
    """

    def __init__(self, layers, settings, late=()):
        self.late = list(late)
        self.layers = [np.array(layer, float) for layer in layers]
        self.settings = settings
        self.previous = None
        self.anchors = [layer.copy() for layer in self.layers]
        self.importance, self.path = self._zeros(), self._zeros()
        self.forget_momentum()

    def forget_momentum(self):
        self.changes = self._zeros()

    def activations(self, inputs):
        """What each layer is sent, and then the outputs, for one pattern or for rows of them."""
        inputs = np.asarray(inputs, float)
        found = [np.delete(inputs, self.late, axis=-1)]
        hidden = [UNITS[self.settings.activation][0]] * (len(self.layers) - 1)
        output = softmax if self.settings.loss == "softmax" else logistic
        for layer, unit in zip(self.layers, [*hidden, output], strict=True):
            if len(found) == self.settings.join_layer:
                found[-1] = np.concatenate([found[-1], inputs[..., self.late]], axis=-1)
            found.append(unit(found[-1] @ layer[:-1] + layer[-1]))
        return found

    def respond(self, inputs):
        return self.activations(inputs)[-1]

    def present(self, inputs, target):
        settings = self.settings
        if settings.sharpened_nodes:
            self._sharpen(inputs)
        *sent, output = self.activations(inputs)
        delta = {
            "squared": (target - output) * output * (1 - output),
            "cross-entropy": target - output,
            "softmax": target - output * np.sum(target),
        }[settings.loss]
        stiffness = settings.penalty_strength * {"none": 0, "ewc": 1, "si": 2}[settings.penalty]
        for number, descent in enumerate(self._descents(sent, delta)):
            pull = self.importance[number] * (self.anchors[number] - self.layers[number])
            self._move(number, settings.learning_rate * (descent + stiffness * pull))
            self.path[number] += descent * self.changes[number]
        if settings.context_bias:
            self._bias(inputs, target)

    def end_task(self, rows):
        if self.settings.penalty == "ewc":
            gains = self.fisher_information(rows)
        else:
            moves = zip(self.path, self.layers, self.anchors, strict=True)
            gains = [path / ((now - then) ** 2 + 0.1) for path, now, then in moves]
        self.importance = [old + new for old, new in zip(self.importance, gains, strict=True)]
        self.anchors, self.path = [layer.copy() for layer in self.layers], self._zeros()

    def fisher_information(self, rows):
        """By its definition: over every answer that the network might give, with its chance."""
        sums = self._zeros()
        for row in rows:
            *sent, output = self.activations(row)
            for answer, chance in answers_and_chances(output, self.settings.loss):
                for total, descent in zip(sums, self._descents(sent, answer - output), strict=True):
                    total += chance * descent**2 / len(rows)
        return sums

    def _descents(self, sent, delta):
        """Minus the gradient of each layer's weights, from the deltas of the layer above `sent`."""
        descents, slope = [], UNITS[self.settings.activation][1]
        for number in reversed(range(len(sent))):
            descents.insert(0, np.outer(np.append(sent[number], 1), delta))
            delta = self.layers[number][:-1] @ delta * slope(sent[number])
            delta = delta[: self.layers[number - 1].shape[1]]
        return descents

    def _code(self, inputs):
        layer = self.settings.code_layer
        return self.activations(inputs)[layer][: self.layers[layer - 1].shape[1]]

    def _bias(self, inputs, target):
        hidden, bits = self._code(inputs), np.asarray(target) > 0.5
        if self.previous is not None:
            last_hidden, last_bits = self.previous
            push = np.mean(bits != last_bits) * self.settings.context_bias
            desired_outputs = np.where(
                hidden >= last_hidden, hidden + push * (1 - hidden), hidden * (1 - push)
            )
            self._pull_hidden(inputs, hidden, desired_outputs)
        self.previous = hidden, bits

    def _sharpen(self, inputs):
        settings, hidden = self.settings, self._code(inputs)
        winners = np.argsort(-hidden, kind="stable")[: settings.sharpened_nodes]
        sharpened = hidden - settings.sharpening_factor * hidden
        sharpened[winners] = hidden[winners] + settings.sharpening_factor * (1 - hidden[winners])
        self._pull_hidden(inputs, hidden, sharpened)

    def _pull_hidden(self, inputs, hidden, desired_outputs):
        settings, error = self.settings, desired_outputs - hidden
        if settings.sharpening_uses_slope:
            error *= hidden * (1 - hidden)
        if settings.sharpening_uses_rate:
            error *= settings.learning_rate
        sent = self.activations(inputs)[: settings.code_layer]
        for number, step in enumerate(self._descents(sent, error)):
            if settings.sharpening_uses_momentum:
                self._move(number, step)
            else:
                self.layers[number] += step

    def _move(self, number, step):
        self.changes[number] = step + self.settings.momentum * self.changes[number]
        self.layers[number] += self.changes[number]

    def _zeros(self):
        return [np.zeros_like(layer) for layer in self.layers]


def answers_and_chances(output, loss):
    if loss == "softmax":
        return zip(np.eye(len(output)), output, strict=True)
    answers = np.array(list(np.ndindex(*[2] * len(output))))
    return zip(answers, np.where(answers, output, 1 - output).prod(axis=1), strict=True)
