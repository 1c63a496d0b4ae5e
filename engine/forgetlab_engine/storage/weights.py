"""Runs' weights and activations, as they stand, in CSV or NPZ files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.arrays import State
from forgetlab_engine.charts.chart import Table
from forgetlab_engine.disk import check_writable, replacing
from forgetlab_engine.errors import ForgetlabError, SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.playback.replays import WHY_REPLAYS_DIFFER, differs_from_record
from forgetlab_engine.simulation import Simulation
from forgetlab_engine.simulation.setup import check_memory
from forgetlab_engine.storage.ownership import is_our_export, not_ours, refuse_if_read
from forgetlab_engine.study import Study
from forgetlab_engine.tables.writing import BLOCK_ROWS, Block, BlockRows, Coded, write_csv

SUFFIXES = (".csv", ".npz")


def export_weights(runs: Mapping[str, Simulation], path: Path) -> None:
    """`runs` are named by their conditions. The suffix chooses the format."""
    arrays = {name: run.model.stored() for name, run in runs.items()}

    def blocks() -> Iterator[Block]:
        for name, by_name in arrays.items():
            for key, array in by_name.items():
                for row, column, value in _cells(array):
                    yield Block((name, key), (row + 1, column + 1, value))

    _export(arrays, ("condition", "array", "row", "column", "value"), blocks, path)


def export_activations(runs: Mapping[str, Simulation], path: Path) -> None:
    """Each item's activations in every layer after the inputs."""
    layers = {name: activations_of(run) for name, run in runs.items()}
    labels = {name: _labels(run.patterns) for name, run in runs.items()}

    def blocks() -> Iterator[Block]:
        for name, by_layer in layers.items():
            for key, array in by_layer.items():
                for item, unit, value in _cells(array):
                    named = [Coded(texts, item) for texts in labels[name].values()]
                    yield Block((name, key), (*named, unit + 1, value))

    arrays = {
        name: by_layer | {key: np.array(texts, str) for key, texts in labels[name].items()}
        for name, by_layer in layers.items()
    }
    _export(arrays, ("condition", "layer", "item", "set", "group", "unit", "value"), blocks, path)


def activations_of(run: Simulation) -> State:
    """[item, unit]. A layer's name ends in _scaled if the model brought it to between 0 and 1."""
    *hidden, output = run.model.activations(run.learner.inputs)
    ending = "_scaled" if run.model.activation_note else ""
    return {f"hidden_{n}{ending}": one for n, one in enumerate(hidden, 1)} | {"output": output}


def replayed(
    experiment: Experiment, run: int, should_stop: Callable[[], bool] = lambda: False
) -> dict[str, Simulation]:
    """This run of every variant, done again to its end, as studies keep no weights."""
    check_run(experiment, run)
    runs = {}
    for variant in experiment.variants:
        simulation = Simulation(variant.setup, experiment.seed, run, should_stop)
        simulation.run_until()
        runs[variant.name] = simulation
    return runs


def describe_mismatch(study: Study, replays: Mapping[str, Simulation]) -> str:
    """Empty if the runs that `replayed` gave came out as the study recorded them."""
    names = [
        variant.name
        for number, variant in enumerate(study.experiment.variants)
        if differs_from_record(study, number, replays[variant.name])
    ]
    return (
        f"This export comes from a replay that differs from what the study recorded for "
        f"{', '.join(names)}. {WHY_REPLAYS_DIFFER}"
        if names
        else ""
    )


def check_destination(path: Path, reads: Sequence[Path]) -> None:
    """Before any run is done. `reads` are the files that the experiment came from."""
    _check_suffix(path)
    check_writable(path)
    refuse_if_read(path, reads)
    if path.exists() and not is_our_export(path):
        raise not_ours(path)


def check_run(experiment: Experiment, run: int) -> None:
    if not 1 <= run <= experiment.runs:
        raise SettingError("run", f"must be from 1 to {experiment.runs:,}, not {run}.")
    check_memory(sum(variant.setup.bytes_needed() for variant in experiment.variants))


def _check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise ForgetlabError(f"{path}: the name must end in {' or '.join(SUFFIXES)}.")


def _export(
    arrays: Mapping[str, State],
    columns: tuple[str, ...],
    blocks: Callable[[], Iterator[Block]],
    path: Path,
) -> None:
    _check_suffix(path)
    # A key names a file in a zip, so it must hold nothing that a folder's name cannot.
    keyed = {
        f"{quote(name, safe=' =+,()')}.{key}": array
        for name, by_name in arrays.items()
        for key, array in by_name.items()
    }
    if path.suffix.lower() == ".npz":
        with replacing(path) as file:
            np.savez_compressed(file, **keyed)  # type: ignore[arg-type]
        return
    rows = sum(array.size for array in keyed.values() if array.dtype.kind != "U")
    if rows > limits.MAX_EXPORTED_ROWS:
        problem = f"this makes {rows:,} rows, and the limit is {limits.MAX_EXPORTED_ROWS:,}."
        raise ForgetlabError(f"{path}: {problem} Use a name that ends in .npz.")
    write_csv(Table(columns, BlockRows(blocks)), path)


def _cells(array: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Rows, columns and values, a block at a time. A vector is one row."""
    width = array.shape[-1] if array.ndim else 1
    for start in range(0, array.size, BLOCK_ROWS):
        values = array.flat[start : start + BLOCK_ROWS]
        rows, columns = np.divmod(np.arange(start, start + len(values)), width)
        yield rows, columns, values


def _labels(patterns: PatternSet) -> dict[str, list[str]]:
    items = range(len(patterns))
    return {
        "item": list(patterns.names),
        "set": list(map(patterns.list_of, items)),
        "group": list(map(patterns.group_of, items)),
    }
