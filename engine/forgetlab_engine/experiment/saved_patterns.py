"""How a saved experiment file names each of its sets of own patterns."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from forgetlab_engine.experiment.experiment import Experiment
from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.experiment.pattern_files import PatternFiles
from forgetlab_engine.experiment.varied_patterns import Stimuli, with_each_files


def saved_table(experiment: Experiment, beside: Path, *, standalone: bool) -> dict[str, Any]:
    """The table that the experiment file `beside` holds."""
    shared = experiment.patterns.saved_table(beside, standalone=standalone)
    # A file's own table cannot hold these keys, so patterns that differ in them are written out.
    for_all = shared.get("rescale", False), shared.get("no_target"), shared.get("tasks")

    def entries(stimuli: Stimuli) -> list[dict[str, Any]]:
        files = stimuli.source.content.files
        is_alike = files and (files.rescale, files.no_target, files.tasks) == for_all
        saved = stimuli.source.saved_table(beside, standalone=standalone or not is_alike)
        listed = _by_file(saved)
        if PatternFiles.parse({"files": listed}).names() == stimuli.name:
            return listed
        first, *others = ({k: v for k, v in one.items() if k != "label"} for one in listed)
        return [first | {"label": stimuli.name}, *others]

    named = {one.name: entries(one) for one in experiment.stimuli}
    if named and isinstance(experiment.patterns, OwnPatterns):
        shared["files"] = entries(Stimuli(experiment.patterns, experiment.patterns.origin))
        shared = {key: shared[key] for key in shared if key not in _columns(shared)}
    table = with_each_files(experiment.as_table(), lambda entry: named[entry[0]["label"]])
    if table["format"] == 1:
        # Or it would pass for a file that 0.1.0 saved.
        for entry in shared.get("files", ()):
            entry.setdefault("read_as", "0.2")
    return table | {"patterns": shared}


def _columns(saved: Mapping[str, Any]) -> dict[str, Any]:
    return {key: saved[key] for key in saved if key in PatternFiles.keys_of_each_file()}


def _by_file(saved: Mapping[str, Any]) -> list[dict[str, Any]]:
    """With the keys for all files in each one's table, where no other file inherits them."""
    return [{"path": entry["path"]} | _columns(saved) | entry for entry in saved["files"]]
