"""The whole experiment as one frozen, validated value."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from forgetlab_engine import limits
from forgetlab_engine.errors import SettingError, suggest
from forgetlab_engine.experiment.changes import put_changes
from forgetlab_engine.experiment.defaults import (
    FORMAT,
    FORMATS,
    completed,
    keeps_its_format,
    shared_table,
    spelt_out,
)
from forgetlab_engine.experiment.figure_choice import FigureChoice, named_once, steps_needed
from forgetlab_engine.experiment.own_patterns import implying_own
from forgetlab_engine.experiment.published import paper_names
from forgetlab_engine.experiment.sweeps import (
    by_digest,
    check_size,
    check_sweep,
    own_sweep,
    plain,
    points_of,
    where_swept,
)
from forgetlab_engine.experiment.variants import (
    REGISTRIES,
    SECTIONS,
    Variant,
    applies,
    changed_setup,
    idle_error,
    notes_on,
    value_of,
)
from forgetlab_engine.experiment.varied_patterns import (
    FILES,
    OWN_SWEEP,
    Stimuli,
    with_each_files,
    with_patterns_read,
)
from forgetlab_engine.experiment.watch_choice import WatchChoice
from forgetlab_engine.measures.scoring import Scoring
from forgetlab_engine.models import ModelSettings
from forgetlab_engine.patterns import PatternSource
from forgetlab_engine.protocols import TrainingProtocol
from forgetlab_engine.rehearsal import Rehearsal
from forgetlab_engine.settings import Settings, flatten, plain_key, setting
from forgetlab_engine.simulation import Intervention, Setup

SOLE_CONDITION = "main"
MAX_SEED = 2**63 - 1


class Experiment(Settings):
    """`conditions` maps a name to dotted overrides, with an optional `label` among them.

    `sweep` maps one or two dotted keys to the values to try. A condition's own sweep is among its
    keys, as in `sweep.model.momentum`. `paper` names the published figures to compare with.
    """

    format: int = FORMAT  # Lower only for an old record that today's defaults would change.
    name: str = "Untitled"
    description: str = ""
    paper: str = ""
    seed: int = setting(
        1, "Seed", "Decides every random choice of every run.", main=True, ge=0, le=MAX_SEED
    )
    runs: int = setting(
        20,
        "Runs",
        "How many times a study runs each condition. Run n has the same patterns and initial "
        "weights in every condition.",
        main=True,
        ge=1,
        le=limits.MAX_RUNS,
    )
    curve_points: int = setting(
        16,
        "Curve points per phase",
        "How often a study records its learning curves. It changes no result.",
        ge=2,
        le=10_000,
    )
    patterns: PatternSource = Field(default_factory=dict, validate_default=True)
    model: ModelSettings = Field(default_factory=dict, validate_default=True)
    rehearsal: Rehearsal = Field(default_factory=dict, validate_default=True)
    protocol: TrainingProtocol = Field(default_factory=dict, validate_default=True)
    scoring: Scoring = Field(default_factory=Scoring)
    conditions: dict[str, dict[str, Any]] = Field(default_factory=dict)
    sweep: dict[str, Any] = Field(default_factory=dict)
    watch: WatchChoice = Field(default_factory=WatchChoice)
    figures: tuple[FigureChoice, ...] = ()
    interventions: tuple[Intervention, ...] = ()
    fit: dict[str, Any] = Field(default_factory=dict)

    _variants: tuple[Variant, ...] = PrivateAttr()

    @model_validator(mode="before")
    @classmethod
    def _known_format(cls, given: Any) -> Any:
        """Checked first, as a newer file may well hold keys that are unknown here."""
        keys = {plain_key(key): key for key in given} if isinstance(given, Mapping) else {}
        number = given[keys["format"]] if "format" in keys else FORMAT
        if str(number).strip() not in map(str, FORMATS):
            problem = f"this version of Forgetlab reads up to format {FORMAT}, not {number!r:.20}."
            raise SettingError("format", f"{problem} A higher number needs a newer Forgetlab.")
        if "format" in keys and not keeps_its_format({key: given[keys[key]] for key in keys}):
            given = {**given, keys["format"]: FORMAT}
        return with_patterns_read(given) if keys else given

    @classmethod
    def advice_for_unknown(cls, key: str) -> str:
        kinds: dict[str, Iterable[type[Settings]]] = {"scoring": [Scoring], **REGISTRIES}
        for section in SECTIONS:
            if any(key in kind.model_fields for kind in kinds[section]):
                return f"It belongs under [{section}]."
        return super().advice_for_unknown(key)

    @field_validator("paper")
    @classmethod
    def _known_paper(cls, paper: str) -> str:
        name = paper.strip().lower()
        if name and name not in paper_names():
            problem = f"there are no published figures for '{paper}'."
            raise SettingError("paper", f"{problem} {suggest(name, paper_names())}")
        return name

    @field_validator(*REGISTRIES, mode="before")
    @classmethod
    def _part(cls, table: Any, info: ValidationInfo) -> Any:
        section = str(info.field_name)
        return REGISTRIES[section].parse(implying_own(table) if section == "patterns" else table)

    @field_validator("scoring", "watch", mode="before")
    @classmethod
    def _section(cls, table: Any, info: ValidationInfo) -> Any:
        section: type[Settings] = Scoring if info.field_name == "scoring" else WatchChoice
        return section.parse(table, str(info.field_name))

    @field_validator("interventions", mode="before")
    @classmethod
    def _acts(cls, acts: Any) -> Any:
        listed = acts if isinstance(acts, list | tuple) else [acts]
        return [Intervention.parse(act, "interventions") for act in listed]

    @field_validator("figures", mode="before")
    @classmethod
    def _figures(cls, tables: Any) -> Any:
        listed = tables if isinstance(tables, list | tuple) else [tables]
        figures = [FigureChoice.parse(table, "figures") for table in listed]
        return named_once(figures)

    @field_validator("fit")
    @classmethod
    def _dotted_ranges(cls, ranges: dict[str, Any]) -> dict[str, Any]:
        return dict(plain(flatten(ranges)))

    @field_validator("conditions")
    @classmethod
    def _dotted_conditions(cls, conditions: dict[str, Any]) -> dict[str, Any]:
        if any(not name.strip() for name in conditions):
            raise SettingError("conditions", "each condition needs a name.")
        return {name: plain(flatten(overrides)) for name, overrides in conditions.items()}

    @field_validator("sweep")
    @classmethod
    def _dotted_sweep(cls, sweep: dict[str, Any]) -> dict[str, Any]:
        swept: dict[str, Any] = plain(flatten(sweep))
        check_sweep(swept, "sweep", {})
        return swept

    @model_validator(mode="after")
    def _make_variants(self) -> Self:
        for name, keys in self.conditions.items():
            check_sweep(own_sweep(keys), f"conditions.{name}.sweep", self.sweep)
        check_size(list(map(self.sweep_of, self.condition_names)))
        self._refuse_overridden(self.sweep, "swept")
        for name in self.watch.conditions:
            self.check_condition("watch.conditions", name)
        self._expand(self.base, self.format)
        if self.format < FORMAT:
            self._upgrade_if_harmless()
        for name, variants in self.by_condition().items():
            for key, values in self.sweep_of(name).items():
                if len({repr(variant.swept[key]) for variant in variants}) < len(values):
                    where = where_swept(key, name, self.sweep)
                    raise SettingError(f"{where}.{key}", "has a value twice. Remove one.")
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Experiment) and self.as_table() == other.as_table()

    @property
    def variants(self) -> tuple[Variant, ...]:
        """Every condition at every point of its sweep."""
        return self._variants

    @property
    def condition_names(self) -> tuple[str, ...]:
        return tuple(self.conditions) or (SOLE_CONDITION,)

    @property
    def base(self) -> Setup:
        """The settings before any condition's overrides."""
        parts = [getattr(self, section) for section in SECTIONS]
        recorded = steps_needed(self.figures, is_old=self.format < FORMAT)
        return Setup(*parts, self.interventions, self.curve_points, recorded)  # type: ignore[call-arg]

    @property
    def varied_keys(self) -> list[str]:
        overridden = [key for name in self.conditions for key in self.overrides(name)]
        return list(dict.fromkeys([*overridden, *self.swept_keys]))

    @property
    def swept_keys(self) -> list[str]:
        """In any condition."""
        own = [key for keys in self.conditions.values() for key in own_sweep(keys)]
        return list(dict.fromkeys([*self.sweep, *own]))

    @property
    def stimuli(self) -> list[Stimuli]:
        """The own patterns that conditions and sweeps give."""
        found: list[Stimuli] = []
        with_each_files({"conditions": self.conditions, "sweep": self.sweep}, found.append)
        return found

    @property
    def sources(self) -> list[PatternSource]:
        """The base's patterns, and then all others of the user's own."""
        return [self.patterns, *(one.part for one in self.stimuli)]

    @property
    def notes(self) -> list[str]:
        return notes_on(self.variants)

    def applies(self, key: str, condition: str = "") -> bool:
        """Whether the setting has an effect in this condition, or else in any."""
        chosen = (one for one in self.variants if condition in ("", one.condition))
        return any(applies(variant.setup, key) for variant in chosen)

    def overrides(self, condition: str) -> dict[str, Any]:
        values = self.conditions.get(condition, {})
        return {k: v for k, v in values.items() if k != "label" and not k.startswith(OWN_SWEEP)}

    def sweep_of(self, condition: str) -> dict[str, Any]:
        """The sweep that all conditions share, and then this one's own."""
        return self.sweep | own_sweep(self.conditions.get(condition, {}))

    def by_condition(self) -> dict[str, list[Variant]]:
        found: dict[str, list[Variant]] = {}
        for variant in self.variants:
            found.setdefault(variant.condition, []).append(variant)
        return found

    def overriding(self, key: str) -> list[str]:
        """The conditions that set this key themselves."""
        return [name for name in self.conditions if key in self.overrides(name)]

    def watched(self) -> list[Variant]:
        """What Watch shows: the chosen conditions, or else the first two, without the sweep."""
        names = self.watch.conditions or self.condition_names[:2]
        return [self._variant(name, {}) for name in names]

    def changed(self, changes: Mapping[str, Any]) -> "Experiment":
        """A copy with dotted keys set. A whole table, such as `conditions`, is replaced."""
        table = {name: getattr(self, name) for name in type(self).model_fields}
        settings = put_changes(table, changes)
        if not settings:
            return Experiment.parse(table)
        if any(table[section] is not getattr(self, section) for section in SECTIONS):
            # Dotted keys apply to a table given with them, not to the one that it replaces.
            return Experiment.parse(table).changed(settings)
        if "conditions" not in changes:
            self._refuse_overridden(settings, "set")
        for key in settings.keys() & flatten(table["sweep"]).keys():
            raise SettingError(key, "is swept, so it cannot also be set. Change the sweep instead.")
        base = changed_setup(self.base, settings)
        sections = {key.partition(".")[0] for key in settings}
        return Experiment.parse(table | {section: getattr(base, section) for section in sections})

    def only(self, names: Iterable[str]) -> "Experiment":
        """A copy with just these conditions, and without the figures that show only others."""
        wanted = [self.check_condition("conditions", name) for name in names]
        conditions = {name: values for name, values in self.conditions.items() if name in wanted}
        watched = [name for name in self.watch.conditions if name in wanted]
        gone, figures = self.conditions.keys() - conditions.keys(), []
        for figure in self.figures:
            shown = tuple(name for name in figure.conditions if name not in gone)
            if shown or not figure.conditions:
                figures.append(figure.model_copy(update={"conditions": shown}))
        return self.changed(
            {"conditions": conditions, "watch.conditions": watched, "figures": figures}
        )

    def as_table(self) -> dict[str, Any]:
        """The experiment as a file holds it, with every setting spelt out that all share."""
        simple = ["format", "name", "description", "paper", "seed", "runs", "curve_points"]
        table = {name: getattr(self, name) for name in simple}
        for section in REGISTRIES:
            parts = [getattr(variant.setup, section) for variant in self.variants]
            table[section] = shared_table(getattr(self, section), parts)
        table |= self.model_dump(mode="json", include={"scoring"})
        varied = {"conditions": self.conditions, "sweep": self.sweep}
        table |= plain(with_each_files(varied, by_digest))
        table |= self.model_dump(
            mode="json", include={"watch", "figures", "fit"}, exclude_defaults=True
        )
        table |= self.model_dump(mode="json", include={"interventions"}, exclude_none=True)
        table["interventions"] = [
            {key: value for key, value in act.items() if value not in ({}, [])}
            for act in table["interventions"]
        ]
        return {
            key: value for key, value in table.items() if key == "name" or value not in ("", {}, [])
        }

    def check_condition(self, key: str, name: str) -> str:
        """`name`, if there is such a condition. `key` is the setting that gave it."""
        if name not in self.condition_names:
            advice = suggest(name, self.condition_names)
            raise SettingError(key, f"there is no condition '{name}'. {advice}")
        return name

    def _expand(self, base: Setup, format: int) -> None:
        """Complete the base, and make the variants from it."""
        base = completed(base, format)
        self.__dict__.update(
            {section: getattr(base, section) for section in SECTIONS}, format=format
        )
        self._variants = tuple(
            self._variant(name, point)
            for name in self.condition_names
            for point in points_of(self.sweep_of(name))
        )
        if format == FORMAT:
            self._refuse_idle()

    def _upgrade_if_harmless(self) -> None:
        """So that later edits of an old record get today's defaults and checks."""
        base, format, setups = self.base, self.format, [one.setup for one in self.variants]
        with suppress(SettingError):
            recorded = steps_needed(self.figures, is_old=False)
            self._expand(replace(spelt_out(base), recorded=recorded), FORMAT)
            if [one.setup for one in self.variants] == setups:
                return
        self._expand(base, format)

    def _refuse_idle(self) -> None:
        for key in self.sweep:
            if not self.applies(key):
                raise idle_error(self.variants[0].setup, key, "sweep")
        for name, (first, *_) in self.by_condition().items():
            for key in own_sweep(self.conditions.get(name, {})):
                if not self.applies(key, name):
                    raise idle_error(first.setup, key, f"conditions.{name}.sweep")
            for key in self.overrides(name):
                is_varied = value_of(first.setup, key) != value_of(self.base, key)
                if is_varied and not self.applies(key, name):
                    raise idle_error(first.setup, key, f"conditions.{name}")

    def _refuse_overridden(self, keys: Iterable[str], verb: str) -> None:
        for key in keys:
            if names := self.overriding(key):
                raise SettingError(
                    key,
                    f"cannot be {verb}, because the conditions override it "
                    f"({', '.join(names[:4])}{', ...' if len(names) > 4 else ''}). Change it "
                    f"there, as in conditions.{names[0]}.{key}.",
                )

    def _variant(self, condition: str, point: Mapping[str, Any]) -> Variant:
        overrides = self.overrides(condition)
        try:
            base = spelt_out(self.base, lambda part: part.suited_once)
            setup = completed(changed_setup(base, {**overrides, **point}), self.format)
            setup.check()
            if self.format == FORMAT:
                setup.check_worth_running()
        except SettingError as error:
            if error.key in point:
                raise error.at(where_swept(error.key, condition, self.sweep)) from None
            if error.key in overrides:
                raise error.at("conditions", condition) from None
            if files := {**overrides, **point}.get(FILES):
                problem = f"{error.problem} This concerns the patterns of {files}."
                raise SettingError(error.key, problem) from None
            raise
        unnamed = condition if self.conditions else setup.model.label
        label = str(self.conditions.get(condition, {}).get("label", unnamed))
        return Variant(condition, label, {key: value_of(setup, key) for key in point}, setup)
