"""The kind of model that is a network, and the choice between its two ways of learning."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import model_validator

from forgetlab_engine.disk import stamp
from forgetlab_engine.errors import SettingError
from forgetlab_engine.models.network.architecture import Architecture
from forgetlab_engine.models.network.batch.methods import METHODS
from forgetlab_engine.models.network.batch.network import BatchNetwork, Modifier
from forgetlab_engine.models.network.batch.penalties import PENALTIES, WeightDecay
from forgetlab_engine.models.network.batch.settings import BatchSettings
from forgetlab_engine.models.network.fast.layers_kernel import WEIGHT_PLANES, lay_out
from forgetlab_engine.models.network.fast.silent_kernel import are_mostly_silent
from forgetlab_engine.models.network.network import Network
from forgetlab_engine.models.network.starting import draw_weights, read_weights
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.randomness import Purpose, Streams
from forgetlab_engine.settings import When, setting

# Adam's two, a penalty's three, a teacher, and the working planes that go with them.
_MOST_BATCH_PLANES = 11


class Backprop(BatchSettings):
    """A feedforward network that learns by backpropagation, pattern by pattern or in batches."""

    kind = "backprop"
    label = "Backpropagation network"

    start_from: str = setting(
        "",
        "Start from weights",
        "An NPZ file of weights that were exported from a network of the same shape. Every run "
        "starts from them, in place of random ones.",
        path="file",
    )
    start_condition: str = setting(
        "",
        "Of the condition",
        "Whose weights to take, if the file has those of several conditions.",
        applies_when=When("it starts from a file's weights", lambda setup: setup.model.start_from),
    )
    # The file's digest and name, so that a study cannot go on from other weights than it began on.
    start_stamp: str = ""

    @model_validator(mode="before")
    @classmethod
    def _stamped(cls, given: Any) -> Any:
        if not (
            isinstance(given, Mapping) and isinstance(path := given.get("start_from"), str | Path)
        ):
            return given
        if str(given.get("start_stamp", "")).partition(" ")[2] == Path(path).name:
            return given
        return {**given, "start_stamp": _stamp(path)}

    def stores_examples(self) -> bool:
        return self.method in METHODS and METHODS[self.method].stores_examples

    def files_read(self) -> list[Path]:
        return [Path(self.start_from)] * bool(self.start_from)

    def check_files(self, patterns: PatternSet) -> None:
        if self.start_from:
            self._start_from_file(Network(self, self.architecture(patterns)))

    def bytes_needed(self, shape: Shape) -> int:
        sizes = shape.inputs, *self.widths, shape.outputs
        _, weights, _ = lay_out(Architecture(sizes))
        if self.in_effect().late_inputs:
            # Their number is not known without the patterns, so this is the most it could add.
            weights += shape.inputs * max(0, sizes[self.join_layer] - sizes[1])
        # A probe holds two snapshots.
        planes = WEIGHT_PLANES + 4 + 2 * _MOST_BATCH_PLANES * self.needs_gradient
        batch = 3 * min(self.batch_size, shape.items) * sum(sizes)
        return (planes * weights + batch) * (4 if self.precision == "single" else 8)

    def build(self, patterns: PatternSet, streams: Streams) -> Network:
        architecture = self.architecture(patterns)
        if self.needs_gradient or patterns.heads is not None:
            key = int(streams.key(Purpose.REHEARSAL))
            network: Network = BatchNetwork(self, architecture, patterns.heads, key)
        else:
            network = Network(self, architecture, skips_silent=are_mostly_silent(patterns.inputs))
        if self.start_from:
            self._start_from_file(network)
        else:
            draw_weights(network.weights(), network.settings, streams.generator(Purpose.WEIGHTS))
        if isinstance(network, BatchNetwork):
            network.use(self.modifiers())
        return network

    def modifiers(self) -> list[type[Modifier]]:
        """In the order in which they change the gradient."""
        chosen = (
            METHODS.get(self.method),
            PENALTIES.get(self.penalty),
            self.weight_decay and WeightDecay,
        )
        return [modifier for modifier in chosen if isinstance(modifier, type)]

    def _start_from_file(self, network: Network) -> None:
        read_weights(network.weights(), Path(self.start_from), self.start_condition)
        if _stamp(self.start_from) != self.start_stamp:
            raise SettingError(
                "model.start_from",
                f"{self.start_from} has changed since this experiment named it. Put the earlier "
                'file back or, to take the new one, set model.start_stamp to "".',
            )


def _stamp(path: str | Path) -> str:
    digest = stamp(Path(path))
    return digest and f"{digest[:16]} {Path(path).name}"
