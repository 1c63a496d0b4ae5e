"""The table of own patterns that is written beside a saved experiment."""

import hashlib
from itertools import count
from pathlib import Path

from forgetlab_engine import limits
from forgetlab_engine.disk import replacing, stamp
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.patterns import PatternSet

_MOST_STEM_LETTERS = 50
# The stamp of each pattern set's table, by digest, as spelling out a large set takes seconds.
_TABLE_STAMPS: dict[str, str] = {}


def exact_table(patterns: PatternSet, digest: str, beside: Path) -> Path:
    """An existing file is used if it is this very table, and is otherwise left alone."""
    stem = f"{beside.stem[:_MOST_STEM_LETTERS]}-patterns-{digest[:8]}"
    for number in count(1):
        path = beside.with_name(f"{stem}.csv" if number == 1 else f"{stem}-{number}.csv")
        if not (path.exists() or path.is_symlink()):
            _write_table(patterns, digest, path)
            break
        if stamp(path) == _table_stamp(patterns, digest):
            break
    return path


def _write_table(patterns: PatternSet, digest: str, path: Path) -> None:
    from forgetlab_engine.readers import exact_csv

    with replacing(path) as file:
        for text in exact_csv(patterns):
            file.write(text.encode())
            if file.tell() > limits.MAX_PATTERN_FILE_BYTES:
                limit = limits.describe_bytes(limits.MAX_PATTERN_FILE_BYTES)
                raise ForgetlabError(
                    f"As a table these patterns would pass the limit of {limit}, so {path} was "
                    "not written. A saved result (.forgetlab) holds them with the experiment."
                )
    _TABLE_STAMPS[digest] = stamp(path)


def _table_stamp(patterns: PatternSet, digest: str) -> str:
    from forgetlab_engine.readers import exact_csv

    if digest not in _TABLE_STAMPS:
        stamped = hashlib.sha256()
        for text in exact_csv(patterns):
            stamped.update(text.encode())
        _TABLE_STAMPS[digest] = stamped.hexdigest()
    return _TABLE_STAMPS[digest]
