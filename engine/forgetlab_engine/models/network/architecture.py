"""A network's layers and what feeds each, whichever code does the arithmetic."""

from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import NO_ITEMS, Indices
from forgetlab_engine.errors import SettingError, suggest
from forgetlab_engine.patterns import PatternSet


class Architecture(NamedTuple):
    """`sizes` count the units of each layer, from the inputs, which are layer 0, to the outputs.

    Each layer is fed by the one below. The input units in `late` pass the first layer by, and
    feed layer `join_layer` instead. A layer's weights are a matrix [from, to], whose rows are the
    units of the hidden layer below, then the inputs that enter there, and then the bias.
    """

    sizes: tuple[int, ...]
    late: tuple[int, ...] = ()
    join_layer: int = 2

    def entering(self) -> list[Indices]:
        """For each layer after the inputs, the input units that feed it directly."""
        late = np.array(self.late, np.int64)
        later = [late if n == self.join_layer else NO_ITEMS for n in range(2, len(self.sizes))]
        return [np.delete(np.arange(self.sizes[0]), late), *later]

    def shapes(self) -> list[tuple[int, int]]:
        """Each layer's numbers of senders, without the bias, and of units."""
        layers = zip((0, *self.sizes[1:-1]), self.entering(), self.sizes[1:], strict=True)
        return [(below + len(inputs), units) for below, inputs, units in layers]


def late_units(wanted: str, patterns: PatternSet) -> tuple[int, ...]:
    """The input units meant by a count of the last ones, or by names of columns of words."""
    inputs, columns = patterns.inputs.shape[1], _columns(patterns)
    late: set[int] = set()
    if wanted.isdecimal() and len(wanted) < 10 and wanted not in columns:
        late.update(range(inputs)[max(0, inputs - int(wanted)) :])
    elif wanted:
        for name in [wanted] if wanted in columns else map(str.strip, wanted.split(",")):
            if name not in columns:
                advice = suggest(name, columns) if columns else "These inputs have none."
                raise SettingError(
                    "model.late_inputs",
                    f"there is no input column of words named '{name}'. {advice} A whole number "
                    "takes that many of the last input units.",
                )
            late.update(columns[name])
    if len(late) == inputs:
        raise SettingError(
            "model.late_inputs",
            f"this takes all {inputs:,} input units, and leaves none for the first hidden layer. "
            "Let fewer join late.",
        )
    return tuple(sorted(late))


def _columns(patterns: PatternSet) -> dict[str, list[int]]:
    columns: dict[str, list[int]] = {}
    for slot in patterns.input_slots:
        columns.setdefault(slot.name, []).extend(range(slot.start, slot.units.stop))
    return columns
