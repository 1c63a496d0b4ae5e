"""The figures that an experiment is about, as data."""

import re
from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import ValidationInfo, field_validator, model_validator

from forgetlab_engine.errors import SettingError, suggest
from forgetlab_engine.experiment.reference_points import MOST_POINTS, ReferencePoint
from forgetlab_engine.experiment.variants import REGISTRIES
from forgetlab_engine.experiment.varied_patterns import FILES
from forgetlab_engine.measures.scoring import Scoring
from forgetlab_engine.settings import Settings, plain_key

BY_CONDITION = "condition"
_MOST_MEASURES = 16
# For the kinds that take just so many.
_MEASURES = {
    "curves": 0,
    "matrix": 0,
    "spread": 1,
    "heatmap": 1,
    "survival": 1,
    "relation": 2,
    "scatter": 2,
}


class FigureChoice(Settings):
    """One `[[figures]]` table; docs/experiment-files.md explains the kinds.

    Conditions, measures and tracks are looked for only when it is drawn, so that editing the
    experiment is never refused for the sake of a figure. Any that is missing is then named.
    """

    name: str
    kind: Literal[
        "lines",
        "spread",
        "grouped",
        "profile",
        "relation",
        "curves",
        "matrix",
        "heatmap",
        "scatter",
        "survival",
    ]
    title: str = ""
    measures: tuple[str, ...] = ()
    tracks: tuple[str, ...] = ()
    phases: tuple[str, ...] = ()
    quantity: Literal["accuracy", "error", "mean-error"] = "accuracy"
    points: tuple[ReferencePoint, ...] = ()
    conditions: tuple[str, ...] = ()
    across: str = ""
    lines: str = ""
    panels: str = ""
    letters: bool = False
    counts: bool = True
    statistic: Literal["mean", "median"] = "mean"
    exact_steps: bool = False
    """Record the steps of `points` even in an experiment of format 1, which did not."""
    series_label: str = "One series"
    x_label: str = ""
    y_label: str = ""
    reference: float | None = None
    reference_label: str = "Reference"
    published: bool = True
    only_learned: bool = False
    differences: bool = False
    minus: str = ""

    @property
    def fewest_measures(self) -> int:
        return _MEASURES.get(self.kind, 1)

    @property
    def curve_points(self) -> list[ReferencePoint]:
        """Those on a curve. One with no phase is in the last that is shown."""
        last = self.phases[-1] if self.phases else ""
        placed = (one.model_copy(update={"phase": one.phase or last}) for one in self.points)
        return [point for point in placed if not point.measure]

    @field_validator("name")
    @classmethod
    def _serves_as_file_name(cls, name: str) -> str:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,59}", name):
            problem = f"must be up to 60 small letters, digits, - and _, not {name!r:.60}."
            raise SettingError("name", f"{problem} It names the figure's files.")
        return name

    @field_validator("points", mode="before")
    @classmethod
    def _table_of_points(cls, rows: Any) -> Any:
        if not isinstance(rows, list | tuple) or len(rows) > MOST_POINTS:
            problem = f"must be a list of up to {MOST_POINTS:,}, such as [{{ x = 5, y = 0.67 }}]."
            raise SettingError("points", problem)
        return [ReferencePoint.parse(row, "points") for row in rows]

    @field_validator("across", "lines", "panels")
    @classmethod
    def _names_a_setting(cls, typed: str, info: ValidationInfo) -> str:
        if info.field_name == "panels" and plain_key(typed) == BY_CONDITION:
            return BY_CONDITION
        known = [FILES, *(f"scoring.{name}" for name in Scoring.model_fields)] + [
            f"{section}.{name}"
            for section, kinds in REGISTRIES.items()
            for kind in kinds
            for name in ("kind", *kind.model_fields)
        ]
        key = plain_key(typed)
        if key and key not in known:
            raise SettingError("", f"there is no setting '{typed}'. {suggest(key, known)}")
        return key

    @model_validator(mode="after")
    def _has_what_its_kind_needs(self) -> Self:
        least, most = self.fewest_measures, _MEASURES.get(self.kind, _MOST_MEASURES)
        if not least <= len(self.measures) <= most:
            wanted = least if least == most else f"{least} to {most}"
            problem = f"the kind '{self.kind}' takes {wanted}, not {len(self.measures)}."
            raise SettingError("measures", problem)
        if self.kind in ("lines", "spread") and not self.across:
            raise SettingError("across", "is needed. Name the setting on the x axis.")
        if self.differences and self.kind not in ("lines", "grouped", "heatmap"):
            raise SettingError("differences", "need the kind 'lines', 'grouped' or 'heatmap'.")
        if self.panels and (self.kind not in ("lines", "grouped") or self.panels == self.across):
            raise SettingError(
                "panels", "need the kind 'lines' or 'grouped', and their own setting."
            )
        if self.statistic == "median" and self.kind not in ("lines", "grouped", "heatmap"):
            raise SettingError("statistic", "needs the kind 'lines', 'grouped' or 'heatmap'.")
        if self.minus and not self.differences:
            raise SettingError(
                "minus", "names the baseline of differences. Set differences = true."
            )
        for key in ("points", "phases"):
            if getattr(self, key) and self.kind != "curves":
                raise SettingError(key, "can be shown only with the kind 'curves'.")
        if self.quantity == "accuracy" and (
            high := [one.y for one in self.curve_points if one.y > 1]
        ):
            problem = f"is a share from 0 to 1, not {high[0]:g}. Write 52% as 0.52."
            raise SettingError("points.y", problem)
        return self


def named_once(figures: list[FigureChoice]) -> list[FigureChoice]:
    if len({figure.name for figure in figures}) < len(figures):
        raise SettingError("figures.name", "is the same for two figures. Rename one.")
    return figures


def steps_needed(figures: Sequence[FigureChoice], *, is_old: bool) -> tuple[tuple[str, int], ...]:
    """The phases and steps at which these figures' points can be compared with a curve."""
    points = (
        point for one in figures if one.exact_steps or not is_old for point in one.curve_points
    )
    return tuple(sorted({(one.phase, int(one.x)) for one in points if one.x.is_integer()}))
