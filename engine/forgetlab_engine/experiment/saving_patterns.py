"""How an experiment file finds its own patterns, and how a saved one keeps them."""

import hashlib
from itertools import count
from pathlib import Path
from typing import Any

from forgetlab_engine import limits
from forgetlab_engine.disk import replacing, stamp
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.experiment.pattern_files import PatternFiles, file_entries
from forgetlab_engine.settings import plain_key

_MOST_STEM_LETTERS = 50
# The stamp of each pattern set's table, by digest, as spelling out a large set takes seconds.
_TABLE_STAMPS: dict[str, str] = {}


def place_pattern_files(table: dict[str, Any], folder: Path) -> None:
    """Make the paths in an experiment file's table start from its folder."""
    for section, values in table.items():
        if plain_key(section) == "patterns" and isinstance(values, dict):
            for key in values:
                if plain_key(key) == "files":
                    values[key] = file_entries(values[key], folder)


def keep_patterns(source: OwnPatterns, beside: Path, *, standalone: bool) -> dict[str, Any]:
    """The [patterns] table for the experiment file `beside`, with a file written if needed."""
    files = None if standalone else source.unchanged_files()
    if files is None:
        path = _exact_table(source, beside)
        files = PatternFiles.parse({"files": {"path": path, "header": True, "encoding": "utf-8"}})
    return {"kind": source.kind, **files.as_table(beside.parent)}


def _exact_table(source: OwnPatterns, beside: Path) -> Path:
    """An existing file is used if it is this very table, and is otherwise left alone."""
    stem = f"{beside.stem[:_MOST_STEM_LETTERS]}-patterns-{source.digest[:8]}"
    for number in count(1):
        path = beside.with_name(f"{stem}.csv" if number == 1 else f"{stem}-{number}.csv")
        if not (path.exists() or path.is_symlink()):
            _write_table(source, path)
            break
        if stamp(path) == _table_stamp(source):
            break
    return path


def _write_table(source: OwnPatterns, path: Path) -> None:
    from forgetlab_engine.readers import exact_csv

    with replacing(path) as file:
        for text in exact_csv(source.patterns):
            file.write(text.encode())
            if file.tell() > limits.MAX_PATTERN_FILE_BYTES:
                limit = limits.describe_bytes(limits.MAX_PATTERN_FILE_BYTES)
                raise ForgetlabError(
                    f"As a table these patterns would pass the limit of {limit}, so {path} was "
                    "not written. A saved result (.forgetlab) holds them with the experiment."
                )
    _TABLE_STAMPS[source.digest] = stamp(path)


def _table_stamp(source: OwnPatterns) -> str:
    from forgetlab_engine.readers import exact_csv

    if source.digest not in _TABLE_STAMPS:
        digest = hashlib.sha256()
        for text in exact_csv(source.patterns):
            digest.update(text.encode())
        _TABLE_STAMPS[source.digest] = digest.hexdigest()
    return _TABLE_STAMPS[source.digest]
