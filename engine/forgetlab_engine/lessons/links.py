"""A lesson's links, and the whole state of the window that each step stands for."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import quote, unquote

import tomlkit
from pydantic import Field

from forgetlab_engine.errors import ForgetlabError, suggest
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import load_experiment, parse_assignment, table_in
from forgetlab_engine.experiment.presets import preset_summaries
from forgetlab_engine.experiment.variants import REGISTRIES, SECTIONS, declaration_of, label_of
from forgetlab_engine.experiment.watch_choice import view_names
from forgetlab_engine.lessons.folder import LessonFolder
from forgetlab_engine.settings import Settings, flatten, plain_key, presentation
from forgetlab_engine.views import VIEWS
from forgetlab_resources import presets

SCHEME = "forgetlab"
CONTROLS = "run", "step", "new_seed", "speed", "timeline", "study", "teach", "item", "play"
_IN_PANEL = "conditions", "watch.conditions", "preset", "seed", "runs", "curve_points", *SECTIONS
_LISTED = "show", "views"


class Cue(Settings):
    """What one link says, in the order in which it is done."""

    load: str = ""
    show: tuple[str, ...] = ()
    set: tuple[str, ...] = ()
    views: tuple[str, ...] = ()
    to: str = ""
    step: int | None = Field(default=None, ge=0)
    select: str = ""
    play: Literal["", "phase", "run", "study"] = ""
    point: str = ""

    @classmethod
    def from_link(cls, address: str) -> "Cue":
        """`address` is what follows the scheme: `key=value` pairs joined by `&`."""
        values: dict[str, Any] = {"set": []}
        for typed, _, value in (
            unquote(pair).partition("=") for pair in address.split("&") if pair
        ):
            if (key := plain_key(typed)) == "set":
                values[key].append(value)
            else:
                values[key] = value.split(",") if key in _LISTED else value.strip()
        return cls.parse(values)

    @property
    def address(self) -> str:
        pairs = [
            f"{key}={quote(str(one), safe='=,')}"
            for key, value in self.model_dump(exclude_defaults=True).items()
            for one in (value if key == "set" else [",".join(value) if key in _LISTED else value])
        ]
        return f"{SCHEME}:{'&'.join(pairs)}"

    @property
    def is_step(self) -> bool:
        """A link that only points at a control leaves the reader's own changes alone."""
        return self != Cue(point=self.point)


class Stage(NamedTuple):
    """The run stands at `step` of the phase `to`, or at its end, and then `later` phases on.

    `is_readers` means that no link has loaded an experiment, so this is the reader's own.
    """

    experiment: Experiment
    to: str = "start"
    step: int | None = None
    later: int = 0
    select: str = ""
    play: str = ""
    point: str = ""
    is_readers: bool = False

    def followed_by(self, cue: Cue, folder: LessonFolder) -> "Stage":
        """What the link leaves out is as the step before left it."""
        stage = Stage(_load(cue.load, folder)) if cue.load else self._played()
        if cue.play and stage.to == "end":
            stage = stage._replace(to="start")
        experiment = stage.experiment
        changes = dict(_named_change(experiment, *parse_assignment(one)) for one in cue.set)
        if changes:
            experiment = experiment.changed(folder.checked(changes, folder.path))
        labels = {one.condition: one.label for one in experiment.variants}
        views = {name: view.label for name, view in VIEWS.items()}
        shown = {
            "watch.conditions": _all_named(cue.show, labels, "condition"),
            "watch.views": _all_named(view_names(cue.views), views, "view"),
        }
        experiment = experiment.changed({key: names for key, names in shown.items() if names})
        stage = stage._replace(
            experiment=experiment, play=cue.play, point=_control(experiment, cue.point)
        )
        if cue.to or cue.select:
            stage = stage._placed(cue)
        return stage

    def _played(self) -> "Stage":
        if self.play == "run":
            return self._replace(to="end", step=None, later=0)
        return self._replace(later=self.later + (self.play == "phase"))

    def _placed(self, cue: Cue) -> "Stage":
        stage, setups = self, [one.setup for one in self.experiment.watched()]
        patterns, drawn = setups[0].sample, [act.teach for act in setups[0].interventions]
        if cue.to:
            titles = {
                phase.name: phase.title for one in setups for phase in one.sample_plan().phases
            }
            to = _named(cue.to, {"start": "Start", **titles, "end": "End"}, "phase")
            stage = stage._replace(to=to, step=cue.step if to in titles else None, later=0)
        if cue.select:
            names = {
                name: name for name in (*patterns.names, *patterns.group_names, *drawn) if name
            }
            stage = stage._replace(select=_named(cue.select, names, "item or group"))
        return stage


def cue_for(experiment: Experiment, saved: Path | None = None) -> Cue | None:
    """A link that loads it from a preset or the file that it was saved in, if one can."""
    starts: list[str | Path] = [
        one.key for one in preset_summaries() if one.name == experiment.name
    ]
    wanted = experiment.as_table()
    for start in starts + ([saved] if saved else []):
        base = load_experiment(start)
        has, needs = _by_key(base.as_table()), _by_key(wanted)
        changes = {key: value for key, value in needs.items() if has.get(key) != value}
        changes |= {key: type(has[key])() for key in has.keys() - needs.keys() if "." not in key}
        try:
            if base.changed(changes).as_table() != wanted:
                # Settings that were left out have followed the changed ones.
                changes |= {key: needs[key] for key in needs if key not in base.varied_keys}
            if base.changed(changes).as_table() == wanted:
                assignments = tuple(f"{key}={_inline(value)}" for key, value in changes.items())
                return Cue(load=Path(start).name, set=assignments)
        except ForgetlabError:
            continue
    return None


def _by_key(table: Mapping[str, Any]) -> dict[str, Any]:
    nested = {key: table[key] for key in table if key in (*SECTIONS, "watch")}
    return {key: table[key] for key in table if key not in nested} | flatten(nested)


def _inline(value: Any) -> str:
    holder = tomlkit.array()
    holder.append(value)
    return holder.as_string()[1:-1]


def _load(name: str, folder: LessonFolder) -> Experiment:
    titles = {one.key: one.name for one in preset_summaries()}
    if Path(name).suffix and name not in titles.values():
        path = folder.file(name)
        folder.checked(table_in(path), path.parent)
        return load_experiment(path)
    return load_experiment(presets()[_named(name, titles, "preset named")])


def _find(typed: str, labels: Mapping[str, str]) -> str | None:
    """The key that was typed, or whose name on screen was."""
    if typed in labels:
        return typed
    spellings = [*labels.items(), *zip(labels, labels, strict=True)][::-1]
    return next((key for key, text in spellings if plain_key(text) == plain_key(typed)), None)


def _named(typed: str, labels: Mapping[str, str], what: str) -> str:
    if (key := _find(typed, labels)) is None:
        raise ForgetlabError(f"There is no {what} '{typed}'. {suggest(typed, labels)}")
    return key


def _all_named(pieces: Iterable[str], labels: Mapping[str, str], what: str) -> list[str]:
    """A name on screen can hold the comma that joins them."""
    rest, keys = list(pieces), []
    while rest:
        fits = (
            n for n in range(len(rest), 0, -1) if _find(", ".join(map(str.strip, rest[:n])), labels)
        )
        count = next(fits, 1)
        keys.append(_named(", ".join(map(str.strip, rest[:count])), labels, what))
        del rest[:count]
    return keys


def _setting_labels(experiment: Experiment) -> dict[str, str]:
    setups = [experiment.base, *(one.setup for one in experiment.variants)]
    return {
        key: label_of(setup, key)
        for setup in setups
        for section in SECTIONS
        for name in ("kind", *type(getattr(setup, section)).model_fields)
        if (key := f"{section}.{name}") != "scoring.kind"
    }


def _named_change(experiment: Experiment, typed: str, value: Any) -> tuple[str, Any]:
    if plain_key(typed) in Experiment.model_fields and not isinstance(value, str):
        return typed, value
    if (key := _find(typed, _setting_labels(experiment))) is None:
        return typed, value
    declared = declaration_of(experiment.base, key)
    choices = dict(shown.choices) if declared and (shown := presentation(declared)) else {}
    if key.endswith(".kind"):
        choices = {kind.kind: kind.label for kind in REGISTRIES[key.removesuffix(".kind")]}
    return key, (isinstance(value, str) and _find(value, choices)) or value


def _control(experiment: Experiment, typed: str) -> str:
    names = _setting_labels(experiment) | {name: name for name in (*CONTROLS, *_IN_PANEL)}
    if not typed or typed.startswith("conditions."):
        return typed
    return _named(typed, names, "setting or control")
