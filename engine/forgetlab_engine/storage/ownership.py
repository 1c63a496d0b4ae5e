"""Which files must not be written over: those that a run reads, and other people's.

Forgetlab's own are known by their contents, which also serves for those of earlier versions.
"""

import csv
import os
from collections.abc import Iterable
from pathlib import Path
from zipfile import ZipFile, is_zipfile

from forgetlab_engine.disk import reporting
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import table_in
from forgetlab_engine.experiment.reference_points import points_files

_OPENINGS = {
    ".forgetlab": b"PK",
    ".journal": b"forgetlab-progress ",
    ".txt": b"Simulations were run in Forgetlab ",
    ".toml": b"format = ",
}
# Columns that each table has had in every version.
_COLUMNS = {
    "summary": {"condition", "measure", "mean", "ci_low", "ci_high", "n", "published"},
    "differences": {"condition", "baseline", "measure", "difference", "ci_low", "ci_high"},
    "runs": {"condition", "run", "measure", "value"},
    "curves": {"condition", "run", "phase", "step", "measure", "value"},
    "items": {"condition", "run", "phase", "item", "set", "group", "error", "correct"},
    "failures": {"condition", "run", "seed", "message"},
    "fit": {"setting", "value", "ci_low", "ci_high", "sse_fresh"},
    "captions": {"figure", "title", "caption"},
}
_EXPORTED_COLUMNS = (
    {"condition", "array", "row", "value"},
    {"condition", "layer", "unit", "value"},
)
_LONGEST_HEADER = 100_000


def files_read(experiment: Experiment, target: str | Path | None = None) -> list[Path]:
    """Its pattern files, the `target` that it was loaded from, and the points that that names."""
    paths = [path for source in experiment.sources for path in source.files_read()]
    setups = [experiment.base, *(variant.setup for variant in experiment.variants)]
    paths += {path for setup in setups for path in setup.model.files_read()}
    if target is not None and (path := Path(target).absolute()).is_file():
        paths += [
            path,
            *(path.parent / figure[key] for figure, key in points_files(table_in(path))),
        ]
    return paths


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Under any spelling or link."""
    return any(
        path.samefile(other)
        if path.exists() and other.exists()
        else os.path.realpath(path) == os.path.realpath(other)
        for other in others
    )


def refuse_if_read(path: Path, reads: Iterable[Path], advice: str = "Choose another name.") -> None:
    if is_among(path, reads):
        raise ForgetlabError(f"The experiment reads {path}, so it cannot be written over. {advice}")


def not_ours(path: Path, advice: str = "choose another name") -> ForgetlabError:
    return ForgetlabError(
        f"Forgetlab would have to replace {path}, which is not its own work. Move it, or {advice}."
    )


def is_our_result(path: Path) -> bool:
    """Whether an existing file of a results folder is as Forgetlab writes one of that name."""
    if not path.is_file():
        return False
    line = _first_line(path)
    if path.suffix == ".csv":
        return _COLUMNS.get(path.stem, {"condition"}) <= _cells(line)
    opening = _OPENINGS[path.suffix]
    if path.suffix == ".toml" and line.startswith(opening):
        # Ours spell out every key. A # outside the texts begins a comment, which a person wrote.
        table = table_in(path)
        return "curve_points" in table and path.read_bytes().count(b"#") == str(table).count("#")
    # A kill can cut a file short within its opening.
    return line.startswith(opening) or opening.startswith(line)


def is_our_export(path: Path) -> bool:
    """Whether an existing file holds exported weights or activations, or nothing."""
    line = _first_line(path)
    if is_zipfile(path):
        with ZipFile(path) as arrays:
            # Each is named CONDITION.ARRAY.npy.
            return all(name.count(".") > 1 for name in arrays.namelist())
    return not line or any(columns <= _cells(line) for columns in _EXPORTED_COLUMNS)


def our_figures(captions: Path) -> set[str]:
    """The names of the figures that Forgetlab drew beside this table of captions."""
    if not is_our_result(captions):
        return set()
    with captions.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return {row["figure"] for row in csv.DictReader(file)}


def _first_line(path: Path) -> bytes:
    with reporting("read", path), path.open("rb") as file:
        return file.readline(_LONGEST_HEADER)


def _cells(line: bytes) -> set[str]:
    return set(line.decode("utf-8-sig", errors="replace").strip().split(","))
