"""Other people's numbers, to be drawn on a figure of curves or fitted."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from pydantic import Field

from forgetlab_engine import limits
from forgetlab_engine.disk import reporting
from forgetlab_engine.errors import ForgetlabError, SettingError
from forgetlab_engine.settings import Settings, plain_key

MOST_POINTS = 2000
_NUMBERS = "x", "y", "error"
_ERROR_HEADINGS = "se", "sem", "err", "yerr", "y_err", "y_error"


class ReferencePoint(Settings):
    """The value `y` at step `x` of `phase`, by default the last one shown, with its `error` bar.

    Points with the same `label` make one series. With no `track`, a point is in every panel. For
    a fit, a point can name its `condition`, and a `measure` in place of a curve.
    """

    x: float = Field(ge=0, le=limits.MAX_EPOCHS)
    y: float = Field(ge=0)
    error: float = Field(0, ge=0)
    label: str = "Reference"
    track: str = ""
    phase: str = ""
    condition: str = ""
    measure: str = ""


def _columns(path: Path) -> tuple[list[tuple[str, list[str]]], list[int]]:
    from forgetlab_engine.readers import read_file

    with reporting("read", path):
        if path.stat().st_size > limits.MAX_EXPERIMENT_FILE_BYTES:
            limit = limits.describe_bytes(limits.MAX_EXPERIMENT_FILE_BYTES)
            raise ForgetlabError(f"{path}: a table of points can hold at most {limit}.")
    table = read_file(path, header=True)
    named = [(plain_key(one.name), list(one.texts)) for one in table.columns if one.texts]
    return [("error" if key in _ERROR_HEADINGS else key, one) for key, one in named], [*table.rows]


def holds_points(path: Path) -> bool:
    """Quick enough for the window's thread, as a large file is taken not to."""
    with suppress(ForgetlabError, OSError):
        is_small = path.stat().st_size < 100 * MOST_POINTS and path.suffix.lower() != ".gz"
        return is_small and {"x", "y"} <= {key for key, _ in _columns(path)[0]}
    return False


def read_points(path: Path) -> list[ReferencePoint]:
    """From a table with a row for each point. Other columns than a point's keys are ignored."""
    columns, lines = _columns(path)
    keys = [key for key, _ in columns]
    # Under the headings x and y, the row 1,0,5 would pass for a numbered row from R.
    is_split = "row" in keys and all(one.isdecimal() for one in dict(columns).get("y", ()))
    if (
        is_split
        or keys.count("x") != 1
        or keys.count("y") != 1
        or not 0 < len(lines) <= MOST_POINTS
    ):
        raise ForgetlabError(
            f"{path}: the headings must name the columns x and y, and may add error and label. "
            f"From 1 to {MOST_POINTS:,} points must follow. If commas separate the cells, write "
            "decimals with a point."
        )
    points = []
    for row, line in enumerate(lines):
        cells = {
            key: texts[row].strip() for key, texts in columns if key in ReferencePoint.model_fields
        }
        given = {
            key: _number(cell) if key in _NUMBERS else cell for key, cell in cells.items() if cell
        }
        try:
            points.append(ReferencePoint.parse(given))
        except SettingError as error:
            raise ForgetlabError(f"{path}: line {line}, column {error}") from None
    return points


def _number(cell: str) -> float | str:
    """Text that is no plain number is left for the point to refuse."""
    if not re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        with suppress(InvalidOperation, ValueError):
            return float(Decimal(cell.rstrip(" %").replace(",", ".")) / (100 if "%" in cell else 1))
    return cell


def points_files(table: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    """Each figure of an experiment file that names a file of points, with the key that does."""
    for figures in (value for key, value in table.items() if plain_key(key) == "figures"):
        for figure in figures if isinstance(figures, list) else [figures]:
            for key, value in figure.items() if isinstance(figure, dict) else ():
                if plain_key(key) == "points" and isinstance(value, str):
                    yield figure, key
