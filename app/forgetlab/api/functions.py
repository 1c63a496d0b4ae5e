"""Loading, running and saving experiments from Python."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

import forgetlab_resources
from forgetlab.api.results import Results, check_workers
from forgetlab.window import launch
from forgetlab_engine import readers, reproduction
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import save_experiment
from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.experiment.pattern_files import file_entries
from forgetlab_engine.experiment.repairs import Repairs
from forgetlab_engine.storage.archive import load_result, open_target
from forgetlab_engine.storage.ownership import files_read, refuse_if_read

Target = str | Path | Experiment


def presets() -> list[str]:
    return list(forgetlab_resources.presets())


def load(
    target: Target,
    settings: Mapping[str, Any] | None = None,
    *,
    runs: int | None = None,
    seed: int | None = None,
    only: str | Iterable[str] = (),
) -> Experiment:
    """The experiment of a preset, an experiment file or a saved result, with any changes.

    `settings` maps dotted keys, such as "model.hidden_units", to values. `only` names the
    conditions to keep.
    """
    names = [only] if isinstance(only, str) else list(only)
    given = {key: value for key, value in (("runs", runs), ("seed", seed)) if value is not None}
    changes = {**(settings or {}), **given}
    if not isinstance(target, Experiment):
        target = open_target(target, Repairs(changes, names)).experiment
    # Picked before the changes, which need not suit the rest, and after, as they may add one.
    known = [name for name in names if name in target.condition_names]
    experiment = target.only(known) if known else target
    if changes:
        experiment = experiment.changed(changes)
    return experiment.only(names) if names else experiment


def run(
    target: Target,
    settings: Mapping[str, Any] | None = None,
    *,
    runs: int | None = None,
    seed: int | None = None,
    only: str | Iterable[str] = (),
    workers: int | None = None,
    processes: bool = False,
    scheduler: str | None = None,
) -> "Results":
    """`load`, then every run of every condition."""
    experiment = load(target, settings, runs=runs, seed=seed, only=only)
    results = Results(experiment)
    results._reads = files_read(experiment, None if isinstance(target, Experiment) else target)
    return results.run(workers=workers, processes=processes, scheduler=scheduler)


def save(experiment: Experiment, path: str | Path) -> None:
    """As an experiment file. It holds a small table of own patterns itself."""
    refuse_if_read(Path(path), files_read(experiment))
    save_experiment(experiment, Path(path))


def read_patterns(files: Any, **options: Any) -> OwnPatterns:
    """Patterns for the setting "patterns". The arguments are the keys of a [patterns] table.

    `targets` can also be the path of a file that holds them.
    """
    if partner := readers.file_of_targets(options.get("targets")):
        files = [*file_entries(files), {"path": partner, "holds": "targets"}]
        del options["targets"]
    source = OwnPatterns.parse({"files": files, **options}, "patterns")
    _warn_of(source.reading_notes)
    return source


def patterns_from_arrays(
    inputs: ArrayLike,
    targets: ArrayLike | None = None,
    *,
    names: Iterable[Any] | None = None,
    lists: Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
    frequencies: ArrayLike | None = None,
    coding: str | None = None,
    input_slots: Mapping[str, Any] | Iterable[Any] | None = None,
    target_slots: Mapping[str, Any] | Iterable[Any] | None = None,
    rescale: bool = False,
    tasks: int | None = None,
) -> OwnPatterns:
    """Patterns for the setting "patterns". Arrays and labels have an entry for each pattern.

    A layer of words is coded as `coding` says. A layer of numbers can declare its slots, each as
    a number of units or as their words.
    """
    table = readers.read_arrays(
        inputs, targets, names=names, lists=lists, groups=groups, frequencies=frequencies
    )
    choice = readers.with_coding(readers.choose(table), coding)
    patterns, notes = readers.assemble([choice], rescale=rescale, tasks=tasks)
    if input_slots is not None:
        slots = readers.declared_slots(patterns.inputs, input_slots)
        patterns = replace(patterns, input_slots=slots)
    if target_slots is not None:
        slots = readers.declared_slots(patterns.targets, target_slots)
        patterns = replace(patterns, target_slots=slots)
    if reach := readers.describe_target_range(patterns):
        reach += ' Give rescale=True or, if the targets are classes, coding="target:whole".'
    _warn_of([*notes, *readers.describe_conflicts(patterns), reach])
    return OwnPatterns.of(patterns, table.source)


def _warn_of(notes: Iterable[str]) -> None:
    for note in filter(None, notes):
        warnings.warn(note, stacklevel=3)


def open_results(path: str | Path) -> "Results":
    """The latest study in a `.forgetlab` file, as it was recorded. Saving keeps the rest too."""
    saved = load_result(Path(path))
    if saved.study is None:
        raise ForgetlabError(f"{path} holds no study. forgetlab.run() can run its experiment.")
    results = Results(saved.study)
    results._opened = Path(path).absolute(), saved
    return results


def open_window(target: str | Path | None = None) -> int:
    """Show a preset, experiment file or saved result, and return once the window is closed."""
    return launch.open_window(None if target is None else str(target))


def reproduce(
    folder: str | Path,
    *,
    runs: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    processes: bool = False,
) -> Path:
    """Test every published claim and write the HTML report into `folder`. Returns its path."""
    check_workers(workers)
    path = reproduction.reproduce(
        Path(folder), runs=runs, seed=seed, workers=workers, processes=processes
    )
    assert path, "nothing here asks it to stop"
    return path
