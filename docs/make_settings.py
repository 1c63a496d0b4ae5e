"""Writes docs/settings.md from the settings classes: python docs/make_settings.py"""

import inspect
import json
from pathlib import Path

from pydantic.fields import FieldInfo

from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.experiment.variants import REGISTRIES
from forgetlab_engine.lessons import glossary
from forgetlab_engine.measures.scoring import Scoring
from forgetlab_engine.protocols.schedule_phase import SchedulePhase
from forgetlab_engine.settings import Settings, presentation

_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
_INTRODUCTION = """# Settings

Every setting of an [experiment file](experiment-files.md), by section and kind. The first kind of
each section is the default. `python docs/make_settings.py` writes this page from the code."""


def page() -> str:
    parts = [_INTRODUCTION, "## Top level", _table(Experiment)]
    for section, kinds in REGISTRIES.items():
        parts.append(f"## [{section}]")
        for kind in kinds:
            parts += [f"### `{kind.kind}`: {kind.label}", _text(inspect.getdoc(kind) or "")]
            keys = "Its keys are under [Your own patterns](experiment-files.md#your-own-patterns)."
            parts.append(keys if kind is OwnPatterns else _table(kind))
    parts += [
        "### Each of a schedule's `phases`",
        _table(SchedulePhase),
        "## [scoring]",
        _table(Scoring),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _table(settings: type[Settings]) -> str:
    rows = [_row(key, one) for key, one in settings.model_fields.items() if presentation(one)]
    return "\n".join(
        ["| Key | Default | Values | Meaning |", "|---|---|---|---|", *rows] * bool(rows)
    )


def _row(key: str, declared: FieldInfo) -> str:
    shown = presentation(declared)
    assert shown
    values = [f"`{choice}`" for choice in shown.choices] or [
        f"{words} {getattr(note, name):,}"
        for name, words in _BOUNDS.items()
        for note in declared.metadata
        if getattr(note, name, None) is not None
    ]
    needs = f" It applies only when {words}." if (words := shown.applies_when.words) else ""
    meaning = f"**{declared.title}.** {_text(declared.description or '')}{needs}"
    return f"| `{key}` | {_code(declared.default)} | {', '.join(values)} | {meaning} |"


def _code(value: object) -> str:
    return f"`{json.dumps(value, default=lambda entry: {})}`"


def _text(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|").replace("*", "\\*")


if __name__ == "__main__":
    Path(__file__).with_name("settings.md").write_text(page(), encoding="utf-8")
    Path(__file__).with_name("glossary.md").write_bytes(glossary.PAGE.read_bytes())
