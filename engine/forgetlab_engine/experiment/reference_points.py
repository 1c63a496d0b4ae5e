"""Other people's numbers, to be drawn on a figure of curves."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import Field

from forgetlab_engine import limits
from forgetlab_engine.disk import read_text
from forgetlab_engine.errors import ForgetlabError, SettingError
from forgetlab_engine.settings import Settings, plain_key

MOST_POINTS = 2000


class ReferencePoint(Settings):
    """The value `y` at step `x` of `phase`, by default the last one shown.

    Points with the same `label` make one series. With no `track`, a point is in every panel.
    """

    x: float = Field(ge=0, le=limits.MAX_EPOCHS)
    y: float = Field(ge=0)
    label: str = "Reference"
    track: str = ""
    phase: str = ""


def read_points(path: Path) -> list[ReferencePoint]:
    """From a CSV file with a row for each point. Other columns than a point's keys are ignored."""
    reader = csv.reader(io.StringIO(read_text(path, "a table of points"), newline=""))
    try:
        rows = [(reader.line_num, row) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise ForgetlabError(f"{path}: line {reader.line_num} is not CSV: {error}.") from None
    header = [plain_key(name) for name in rows[0][1]] if rows else []
    if header.count("x") != 1 or header.count("y") != 1 or not 0 < len(rows) - 1 <= MOST_POINTS:
        raise ForgetlabError(
            f"{path}: the first line must name the columns x and y, and may add label, with "
            f"commas between them. From 1 to {MOST_POINTS:,} points must follow."
        )
    points = []
    for line, row in rows[1:]:
        if "".join(row[len(header) :]).strip():
            problem = f"line {line} has more cells than the first. Write decimals with a point"
            raise ForgetlabError(f"{path}: {problem}, and put labels with commas in quotes.")
        cells = zip(header, map(str.strip, row), strict=False)
        given = {key: cell for key, cell in cells if cell and key in ReferencePoint.model_fields}
        try:
            points.append(ReferencePoint.parse(given))
        except SettingError as error:
            raise ForgetlabError(f"{path}: line {line}, column {error}") from None
    return points


def points_files(table: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    """Each figure of an experiment file that names a file of points, with the key that does."""
    for figures in (value for key, value in table.items() if plain_key(key) == "figures"):
        for figure in figures if isinstance(figures, list) else [figures]:
            for key, value in figure.items() if isinstance(figure, dict) else ():
                if plain_key(key) == "points" and isinstance(value, str):
                    yield figure, key
