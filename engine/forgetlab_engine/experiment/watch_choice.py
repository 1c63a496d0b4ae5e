"""What Watch shows first, as data."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, Literal

from pydantic import Field, ValidationError, field_validator

from forgetlab_engine import limits
from forgetlab_engine.errors import SettingError
from forgetlab_engine.settings import Settings

MOST_PANES = 3
# Saved experiments and lessons may hold a view's earlier name.
_RENAMED_VIEWS = {"pictures": "answers"}


def view_names(typed: Iterable[str]) -> tuple[str, ...]:
    names = (name.strip().lower() for name in typed)
    return tuple(_RENAMED_VIEWS.get(name, name) for name in names)


class WatchChoice(Settings):
    """The `[watch]` table. `run = "typical"` is the run nearest the medians of `typical_by`.

    There is a pane for each of `views`, whose names Watch checks as it loads. `settings` are the
    keys that the panel shows first.
    """

    conditions: tuple[str, ...] = ()
    run: int | Literal["typical"] = 1
    typical_by: tuple[str, ...] = ()
    views: tuple[str, ...] = Field(default=(), max_length=MOST_PANES)
    bands: bool = True
    settings: tuple[str, ...] = ()

    @field_validator("run", mode="wrap")
    @classmethod
    def _counts_from_one(cls, given: Any, parse: Callable[[Any], int | str]) -> int | str:
        with suppress(ValidationError):
            run = parse(given)
            if isinstance(run, str) or 1 <= run <= limits.MAX_RUNS:
                return run
        problem = f"must be 'typical' or from 1 to {limits.MAX_RUNS:,}, not {given!r:.60}."
        raise SettingError("run", problem)

    @field_validator("views")
    @classmethod
    def _as_declared(cls, views: tuple[str, ...]) -> tuple[str, ...]:
        return view_names(views)
