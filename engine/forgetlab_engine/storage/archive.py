"""The `.forgetlab` file: a zip of manifest.json and .npy arrays. Opening one runs no code."""

import math
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import is_zipfile

import numpy as np
import psutil

from forgetlab_engine import __version__, limits
from forgetlab_engine.disk import replacing, reporting
from forgetlab_engine.errors import ForgetlabError, SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import RESULT_SUFFIX, load_experiment
from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.experiment.repairs import NO_REPAIRS, Repairs
from forgetlab_engine.experiment.varied_patterns import Stimuli, with_each_files
from forgetlab_engine.playback.playback import Paused
from forgetlab_engine.settings import plain_key
from forgetlab_engine.storage import format_1
from forgetlab_engine.storage.bundle import DAMAGE, MANIFEST, Bundle
from forgetlab_engine.storage.entries import (
    Fetch,
    Store,
    patterns_entry,
    patterns_from,
    records_entry,
    records_from,
)
from forgetlab_engine.storage.fields import FAILURE, VERSIONS
from forgetlab_engine.storage.paused import paused_entry, paused_from
from forgetlab_engine.study import Study
from forgetlab_engine.study.entries import LabelledStudy
from forgetlab_engine.study.provenance import Credit

SUFFIX = RESULT_SUFFIX
FORMAT = 2
_KIND = "forgetlab-result"
# Parsed JSON takes many times the room of its text.
_MAX_MANIFEST_BYTES = 200 * 10**6


class SavedResult(NamedTuple):
    """`study` is the latest study, which `label` names, and `earlier` are those before it."""

    experiment: Experiment
    study: Study | None = None
    watch: Paused | None = None
    label: str = ""
    earlier: tuple[LabelledStudy, ...] = ()

    @classmethod
    def of(
        cls, experiment: Experiment, studies: Sequence[LabelledStudy], watch: Paused | None
    ) -> "SavedResult":
        if not studies:
            return cls(experiment, None, watch)
        return cls(experiment, studies[-1].study, watch, studies[-1].label, tuple(studies[:-1]))

    @property
    def studies(self) -> list[LabelledStudy]:
        """The oldest first."""
        return [*self.earlier, LabelledStudy(self.label, self.study)] if self.study else []


def open_target(target: str | Path, repairs: Repairs = NO_REPAIRS) -> SavedResult:
    """A preset, an experiment file or a saved result."""
    path = Path(target)
    if path.suffix.lower() == SUFFIX or is_zipfile(path):
        return load_result(path)
    return SavedResult(load_experiment(target, repairs))


def save_result(result: SavedResult, path: Path) -> None:
    experiments = [result.experiment, *(study.experiment for _, study in result.studies)]
    sources = [source for experiment in experiments for source in experiment.sources]
    own = {source.digest: source for source in sources[::-1] if isinstance(source, OwnPatterns)}
    with replacing(path) as file, Bundle.writing(file) as archive:
        store = archive.store
        manifest = {
            "kind": _KIND,
            "format": FORMAT,
            "version": __version__,
            "experiment": result.experiment.as_table(),
            "patterns": {
                digest: {"origin": one.origin, **patterns_entry(one.patterns, store)}
                for digest, one in own.items()
            },
            "studies": [
                {"label": label, **_study_entry(study, store)} for label, study in result.studies
            ],
            "watch": result.watch and _encoded(paused_entry(result.watch), store),
        }
        archive.store_manifest(manifest)
        # Nothing is saved that could not be opened again.
        _check_size(archive, path)


def load_result(path: Path) -> SavedResult:
    with reporting("read", path), path.open("rb") as file:
        if not b"PK".startswith(file.read(2)):
            raise _foreign(path)
        try:
            with Bundle(file) as archive:
                return _read(archive, path)
        except MemoryError:
            raise ForgetlabError(f"{path} needs more memory than is free.") from None
        except DAMAGE as error:
            raise ForgetlabError(
                f"{path} is damaged or cut short ({error}). Copy or save it again."
            ) from error


def _foreign(path: Path) -> ForgetlabError:
    return ForgetlabError(f"{path} is not a Forgetlab result. Choose a file that Forgetlab saved.")


def _check_size(archive: Bundle, path: Path) -> None:
    for what, size, limit in (
        ("it", archive.unpacked_size(), limits.MAX_ARCHIVE_BYTES),
        ("its manifest", archive.getinfo(MANIFEST).file_size, _MAX_MANIFEST_BYTES),
    ):
        if size > limit:
            raise ForgetlabError(
                f"{path} is too large: {what} unpacks to {limits.describe_bytes(size)}, and the "
                f"limit is {limits.describe_bytes(limit)}. Save a smaller study."
            )


def _read(archive: Bundle, path: Path) -> SavedResult:
    if MANIFEST not in archive.namelist():
        raise _foreign(path)
    _check_size(archive, path)
    if archive.unpacked_size() > psutil.virtual_memory().available:
        raise MemoryError
    manifest = archive.fetch_manifest()
    if not isinstance(manifest, dict) or manifest.get("kind") != _KIND:
        raise _foreign(path)
    if manifest["format"] > FORMAT:
        raise ForgetlabError(
            f"{path} was saved by Forgetlab {manifest.get('version')} in format "
            f"{manifest['format']}, and this version reads up to format {FORMAT}. "
            "Open it with a newer Forgetlab."
        )
    try:
        return _result_from(manifest, cache(archive.fetch))
    except SettingError as error:
        theirs = manifest.get("version")
        advice = (
            "" if theirs == __version__ else f" Or open it with Forgetlab {theirs}, which saved it."
        )
        raise ForgetlabError(f"{path}: {error}{advice}") from None


def _result_from(manifest: dict[str, Any], fetch: Fetch) -> SavedResult:
    sources = {
        key: OwnPatterns.of(patterns_from(one, fetch), str(one["origin"]))
        for key, one in manifest.get("patterns", {}).items()
    }

    def experiment_from(table: dict[str, Any]) -> Experiment:
        # The patterns come from this file, which must never make us read another.
        if {"digest", "files"} & set(map(plain_key, table["patterns"])):
            table = table | {"patterns": sources[table["patterns"]["digest"]]}
        return Experiment.parse(with_each_files(table, stimuli_from))

    def stimuli_from(entries: list[dict[str, str]]) -> Stimuli:
        return Stimuli(sources[entries[0]["digest"]], str(entries[0]["label"]))

    is_first = manifest["format"] == 1
    studies = [
        LabelledStudy(
            str(one["label"]), _study_from(one, experiment_from(one["experiment"]), fetch, is_first)
        )
        for one in manifest["studies"]
    ]
    experiment, watch = experiment_from(manifest["experiment"]), _decoded(manifest["watch"], fetch)
    if is_first and watch:
        watch = format_1.upgraded_watch(watch, experiment)
    return SavedResult.of(experiment, studies, paused_from(watch) if watch else None)


def _study_entry(study: Study, store: Store) -> dict[str, Any]:
    item_names: dict[tuple[str, ...], int] = {}
    every = map(study.records, range(len(study.experiment.variants)))
    return {
        "version": study.version,
        "experiment": study.experiment.as_table(),
        "failures": list(map(FAILURE.entry, study.failures)),
        "to_retry": sorted(study.to_retry),
        "made_by": [
            {**VERSIONS.entry(versions), "variant": variant, "runs": store(runs)}
            for versions, variant, runs in study.made_by()
        ],
        "variants": [records_entry(one, item_names, store) if one else None for one in every],
        "item_names": list(item_names),
    }


def _study_from(
    entry: dict[str, Any], experiment: Experiment, fetch: Fetch, is_first: bool
) -> Study:
    study = Study(experiment, entry["version"])
    study.failures = list(map(FAILURE.read, entry["failures"]))
    # Version 0.1.0 marked a failure that was not the setup's only by naming the exception.
    unforeseen = [one[:2] for one in study.failures if re.match(r"\w*Error: ", one.message)]
    study.to_retry = {(variant, run) for variant, run in entry.get("to_retry", unforeseen)}
    study.credits = [
        Credit(VERSIONS.read(one), one["variant"], fetch(one["runs"]))
        for one in entry.get("made_by", [])
    ]
    variants = range(len(experiment.variants))
    if any(one.variant not in variants for one in study.failures) or any(
        one.variant not in variants or one.runs.ndim != 1 for one in study.credits
    ):
        raise ValueError("a run belongs to no condition")
    item_names = [tuple(names) for names in entry["item_names"]]
    for variant, saved in zip(variants, entry["variants"], strict=True):
        if saved is not None and is_first:
            records = records_from(saved, item_names, fetch, format_1.CURVES_KEPT)
            study.add(variant, format_1.upgraded_records(records))
        elif saved is not None:
            study.add(variant, records_from(saved, item_names, fetch))
    return study


def _encoded(value: Any, store: Store) -> Any:
    """As strict JSON, in which every object has one key that says what it stands for."""
    if isinstance(value, np.ndarray | np.generic):
        return {"array" if isinstance(value, np.ndarray) else "scalar": store(np.asarray(value))}
    if isinstance(value, dict):
        return {"dict": [_encoded(list(pair), store) for pair in value.items()]}
    if isinstance(value, list | tuple):
        entries = [_encoded(entry, store) for entry in value]
        return entries if isinstance(value, list) else {"tuple": entries}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    return value


def _decoded(value: Any, fetch: Fetch) -> Any:
    match value:
        case list():
            return [_decoded(entry, fetch) for entry in value]
        case {"dict": pairs}:
            return dict(_decoded(pairs, fetch))
        case {"tuple": entries}:
            return tuple(_decoded(entries, fetch))
        case {"array": name}:
            return fetch(name)
        case {"scalar": name}:
            return fetch(name)[()]
        case {"float": text}:
            return float(text)
    return value
