"""How a saved experiment file holds or names each of its sets of own patterns.

A small set is written into the file, as the `table` of its first entry in `files`. If it also has
paths, those are read while they exist, so that an edit of the user's own file still counts.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit

from forgetlab_engine import limits
from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment.experiment import Experiment
from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.experiment.pattern_files import PatternFiles
from forgetlab_engine.experiment.varied_patterns import Stimuli, with_each_files

_MOST_LETTERS_HELD = 200_000


def saved_table(
    experiment: Experiment, beside: Path, *, standalone: bool, copies: bool
) -> dict[str, Any]:
    """The table that the experiment file `beside` holds. `copies` is for sets that have files."""
    # A letter takes up to 4 bytes, and the settings need room too.
    room = min(_MOST_LETTERS_HELD, limits.MAX_EXPERIMENT_FILE_BYTES // 5 // len(experiment.sources))

    def saved(source: OwnPatterns, *, name_files: bool) -> tuple[dict[str, Any], str]:
        name_files = name_files and not standalone and source.is_in_its_files()
        text = "" if standalone or (name_files and not copies) else _small_table(source, room)
        if text and not name_files:
            return {"kind": source.kind, "files": [{}]}, text
        return source.saved_table(beside, name_files=name_files), text

    base, text = experiment.patterns, ""
    shared = base.as_table()
    if isinstance(base, OwnPatterns):
        shared, text = saved(base, name_files=True)
    # A file's own table cannot hold these keys, so patterns that differ in them are written out.
    for_all = shared.get("rescale", False), shared.get("no_target"), shared.get("tasks")

    def entries(stimuli: Stimuli) -> list[dict[str, Any]]:
        files = stimuli.source.content.files
        is_alike = bool(files and (files.rescale, files.no_target, files.tasks) == for_all)
        table, text = saved(stimuli.source, name_files=is_alike)
        listed = _by_file(table)
        if not listed[0] or PatternFiles.parse({"files": listed}).names() != stimuli.name:
            listed = [{k: v for k, v in one.items() if k != "label"} for one in listed]
            listed[0]["label"] = stimuli.name
        return _holding(listed, text)

    named = {one.name: entries(one) for one in experiment.stimuli}
    if named and isinstance(base, OwnPatterns):
        shared["files"] = entries(Stimuli(base, base.origin))
        shared = {key: shared[key] for key in shared if key not in _columns(shared)}
    elif text and isinstance(base, OwnPatterns):
        first, *others = shared["files"]
        shared["files"] = _holding([first or {"label": base.origin}, *others], text)
    table = with_each_files(experiment.as_table(), lambda entry: named[entry[0]["label"]])
    if table["format"] == 1:
        # Or it would pass for a file that 0.1.0 saved.
        for entry in shared.get("files", ()):
            entry.setdefault("read_as", "0.2")
    return table | {"patterns": shared}


def only_names_files(table: dict[str, Any]) -> bool:
    """Whether an experiment file was typed with paths alone, and should stay so."""
    every = _sets_in(table)
    return bool(every) and not any(map(_held_in, every))


def _sets_in(table: dict[str, Any]) -> list[Any]:
    base, every = table.get("patterns"), list[Any]()
    with_each_files(table, every.append)
    return every + ([base["files"]] if isinstance(base, dict) and "files" in base else [])


def with_tables_read(table: dict[str, Any]) -> dict[str, Any]:
    """An experiment file's table, with patterns in place of the tables that are needed."""
    base, every = table.get("patterns"), _sets_in(table)
    base = base if isinstance(base, dict) else {}
    # All or none, as the sets can share options that only files take.
    is_parted = all(map(_held_in, every)) and not all(
        Path(entry["path"]).exists() for files in every for entry in files if "path" in entry
    )

    def read(files: Any) -> Any:
        if not (text := _held_in(files)):
            return files
        if is_parted or "path" not in files[0]:
            return _patterns_in(text, files)
        return [{key: entry[key] for key in entry if key != "table"} for entry in files]

    table = with_each_files(table, read)
    if "files" in base:
        found = read(base["files"])
        is_held = isinstance(found, OwnPatterns)
        if is_held and "path" not in base["files"][0]:
            for key in sorted(base.keys() - {"kind", "files"}):
                problem = "applies to files, and these patterns are a table in the experiment."
                raise SettingError(f"patterns.{key}", problem)
        table["patterns"] = found if is_held else base | {"files": found}
    return table


def _held_in(files: Any) -> str:
    is_tables = isinstance(files, list) and files and all(isinstance(one, dict) for one in files)
    return str(files[0].get("table", "")) if is_tables else ""


def _patterns_in(text: str, files: list[dict[str, Any]]) -> OwnPatterns:
    from forgetlab_engine import readers

    names = ", ".join(Path(entry["path"]).name for entry in files if "path" in entry)
    table = readers.read_text(text, "The table in the experiment", header=True)
    patterns, _ = readers.assemble([readers.choose(table)])
    source = OwnPatterns.of(patterns, str(files[0].get("label", names)))
    note = f"The experiment's own copy of {names} is used, as not all of its files were found."
    return OwnPatterns(content=replace(source.content, notes=(note,) * bool(names)))


def _small_table(source: OwnPatterns, room: int) -> str:
    from forgetlab_engine.readers import exact_csv

    text = ""
    for piece in exact_csv(source.patterns):
        if len(text := text + piece) > room:
            return ""
    return text


def _holding(entries: list[dict[str, Any]], text: str) -> list[dict[str, Any]]:
    # TOML would drop a carriage return from text that runs over several lines.
    held = {"table": tomlkit.string(text, multiline="\r" not in text)} if text else {}
    return [entries[0] | held, *entries[1:]]


def _columns(saved: Mapping[str, Any]) -> dict[str, Any]:
    return {key: saved[key] for key in saved if key in PatternFiles.keys_of_each_file()}


def _by_file(saved: Mapping[str, Any]) -> list[dict[str, Any]]:
    """With the keys for all files in each one's table, where no other file inherits them."""
    return [entry and {"path": entry["path"]} | _columns(saved) | entry for entry in saved["files"]]
