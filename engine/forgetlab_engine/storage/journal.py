"""Finished runs, added to a file as they come, so that a killed study can go on.

Each entry is a length and then a small bundle, so the cost does not grow with the study. An entry
that a kill cut short fails its checksums, and is dropped.
"""

import io
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.disk import reporting
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.identity import identity
from forgetlab_engine.storage.bundle import DAMAGE, Bundle
from forgetlab_engine.storage.entries import records_entry, records_from
from forgetlab_engine.study import Records, Study
from forgetlab_engine.study.provenance import Credit, Versions

_LENGTH_BYTES = 8
_SECONDS_BETWEEN_ENTRIES = 0.1
_SHARE_OF_TIME = 0.02


class Journal:
    """The file is made when there is first a run to put in it."""

    def __init__(self, path: Path, experiment: Experiment) -> None:
        self._path, self._heading = path, f"forgetlab-progress {identity(experiment)}\n".encode()
        self._waiting: dict[tuple[int, Versions], list[Records]] = {}
        self._due = 0.0
        self._is_repaired = False

    def is_anothers(self) -> bool:
        return not self._heading.startswith(self._first_bytes())

    def recover(self, study: Study) -> None:
        """Add the runs that `study` lacks."""
        found: dict[tuple[int, Versions], list[Records]] = {}
        with reporting("read", self._path):
            for _, batches in self._entries():
                for variant, versions, records in batches:
                    found.setdefault((variant, versions), []).append(records)
        for (variant, versions), parts in found.items():
            records = Records.joined(parts)
            runs, rows = np.unique(records.runs, return_index=True)
            if len(new := rows[~np.isin(runs, study.runs(variant))]):
                study.add(variant, records.select(new))
                study.credits.append(Credit(versions, variant, records.runs[new]))

    def has_more_than(self, study: Study) -> bool:
        self.recover(fuller := study.copy())
        return fuller.finished > study.finished

    def add(self, credit: Credit, records: Records) -> None:
        self._waiting.setdefault((credit.variant, credit.versions), []).append(records)

    def write_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.write()

    def write(self) -> None:
        if not self._waiting:
            return
        with reporting("write", self._path):
            if not self._is_repaired:
                self._repair()
            began, entry = time.thread_time(), self._entry()
            with self._path.open("ab") as file:
                file.write(len(entry).to_bytes(_LENGTH_BYTES, "little") + entry)
        self._waiting = {}
        pause = (time.thread_time() - began) / _SHARE_OF_TIME
        self._due = time.monotonic() + max(_SECONDS_BETWEEN_ENTRIES, pause)

    def _repair(self) -> None:
        """Leave the file ending with its last whole entry, or begin it afresh."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        end = max((end for end, _ in self._entries()), default=0)
        with self._path.open("ab") as file:
            file.truncate(end)
            file.write(b"" if end else self._heading)
        self._is_repaired = True

    def _entry(self) -> bytes:
        content, names = io.BytesIO(), dict[tuple[str, ...], int]()
        with Bundle.writing(content) as bundle:
            store = partial(bundle.store, squeeze=False)
            batches = [
                (variant, versions, records_entry(Records.joined(parts), names, store))
                for (variant, versions), parts in self._waiting.items()
            ]
            bundle.store_manifest({"batches": batches, "item_names": list(names)})
        return content.getvalue()

    def _first_bytes(self) -> bytes:
        if not self._path.exists():
            return b""
        with reporting("read", self._path), self._path.open("rb") as file:
            return file.read(len(self._heading))

    def _entries(self) -> Iterator[tuple[int, list[tuple[int, Versions, Records]]]]:
        """Where each whole entry ends, and its runs by variant."""
        if self._first_bytes() != self._heading:
            return
        size = self._path.stat().st_size
        with self._path.open("rb") as file:
            file.seek(len(self._heading))
            while 0 < (length := int.from_bytes(file.read(_LENGTH_BYTES), "little")) <= size:
                try:
                    with Bundle(io.BytesIO(file.read(length))) as bundle:
                        if bundle.unpacked_size() > limits.MAX_ARCHIVE_BYTES:
                            return
                        manifest = bundle.fetch_manifest()
                        names = [tuple(one) for one in manifest["item_names"]]
                        batches = [
                            (variant, Versions(*versions), records_from(entry, names, bundle.fetch))
                            for variant, versions, entry in manifest["batches"]
                        ]
                except DAMAGE:
                    return
                yield file.tell(), batches
