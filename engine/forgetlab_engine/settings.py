"""Settings are declared once; forms, file keys, validation and the reference follow from them."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import (
    Any,
    ClassVar,
    Generic,
    Literal,
    NamedTuple,
    Self,
    TypeVar,
    cast,
    get_args,
    get_origin,
)

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.fields import FieldInfo

from forgetlab_engine.errors import SettingError, UnknownSetting, suggest

# Pydantic speaks of Python's types, and our users write TOML.
_IN_PLAIN_WORDS = {
    "Input should": "must",
    "Tuple should": "must",
    " after validation": "",
    "valid tuple": "list",
    "valid dictionary": "table",
    "valid integer": "whole number",
    "valid number": "number",
    "a valid string": "text in quotes",
    "a valid boolean": "true or false",
}


PathKind = Literal["", "file", "folder"]


class When(NamedTuple):
    """`words` complete "It applies only when ...". `holds` is asked of a run's whole Setup."""

    words: str
    holds: Callable[[Any], object]


ALWAYS = When("", lambda setup: True)


@dataclass(frozen=True)
class Presentation:
    """How a form shows a setting."""

    main: bool = False
    choices: Mapping[str, str] = field(default_factory=dict)
    applies_when: When = ALWAYS
    path: PathKind = ""


def setting(
    default: Any,
    label: str,
    help: str,
    *,
    main: bool = False,
    choices: Mapping[str, str] | None = None,
    applies_when: When = ALWAYS,
    path: PathKind = "",
    **bounds: Any,
) -> Any:
    """Declare a setting.

    `main` settings are always in view, and the rest fold away. `choices` maps each value of a
    Literal to its label. `applies_when` says when it has an effect; otherwise it is hidden, and
    cannot be varied. `path` says whether it names a file or a folder.
    `bounds` are pydantic's (ge, le, min_length, ...).
    """
    declared = Field(default, title=label, description=help, **bounds)
    declared.metadata.append(
        Presentation(main, {} if choices is None else choices, applies_when, path)
    )
    return declared


def presentation(declared: FieldInfo) -> Presentation | None:
    """None for a field that is no `setting`, and so has no place in a form."""
    return next((note for note in declared.metadata if isinstance(note, Presentation)), None)


def plain_key(key: str) -> str:
    """A key as it is declared, however it was capitalised or hyphenated."""
    return key.strip().lower().replace("-", "_").replace(" ", "_")


class Settings(BaseModel):
    """A frozen, validated group of settings."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        values: dict[str, Any] = {}
        for typed, value in given.items():
            key = plain_key(typed)
            if key not in cls.model_fields:
                raise UnknownSetting(typed, f"no such setting. {cls.advice_for_unknown(key)}")
            if key in values:
                raise SettingError(key, "is given twice. Remove one.")
            values[key] = _tidy(key, value, cls.model_fields[key])
        return values

    @classmethod
    def advice_for_unknown(cls, key: str) -> str:
        """What to tell someone who gave this unknown key."""
        return suggest(key, cls.model_fields)

    @classmethod
    def parse(cls: type["S"], values: Any, section: str = "") -> "S":
        """Validate `values`, naming the dotted key at fault in a SettingError."""
        prefix = [section] if section else []
        try:
            return cls.model_validate(values)
        except SettingError as error:
            raise error.at(section) from None
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join([*prefix, *(part for part in first["loc"] if isinstance(part, str))])
            rule = first["msg"]
            for theirs, ours in _IN_PLAIN_WORDS.items():
                rule = rule.replace(theirs, ours)
            rule = rule.split(", unable")[0].split(", got")[0].split(" or instance of")[0]
            if first["type"] == "missing":
                raise SettingError(key, "is needed. Add it.") from None
            given = "" if ", not " in rule else f", not {first['input']!r:.60}"
            raise SettingError(key, f"{rule}{given}.") from None


def _tidy(key: str, value: Any, declared: FieldInfo) -> Any:
    shown = presentation(declared)
    if shown is None:
        return value
    if shown.path and isinstance(value, str | Path):
        # Whole, so that it means the same once the working folder has changed.
        return str(value).strip() and str(Path(str(value).strip()).expanduser().absolute())
    is_list = get_origin(declared.annotation) is tuple
    if isinstance(value, bool) and (is_list or declared.annotation in (int, float)):
        raise SettingError(key, f"must be a number, not {str(value).lower()}.")
    if shown.choices and isinstance(value, str):
        return value.strip().lower()
    if is_list and isinstance(value, int | float):
        return (value,)
    if is_list and isinstance(value, str):
        marks = "[,;]" if get_args(declared.annotation)[0] is str else r"[,;\s]"
        return tuple(filter(None, map(str.strip, re.split(marks, value.strip("[] ")))))
    return value


S = TypeVar("S", bound=Settings)


class Part(Settings):
    """The settings of one kind of patterns, model, rehearsal or protocol.

    The class docstring is the kind's help.
    """

    kind: ClassVar[str]
    label: ClassVar[str]
    suited_once: ClassVar[tuple[str, ...]] = ()
    """Settings that all conditions take from the base, even if they were left out there.

    Suited to each condition apart, they would confound the comparison."""

    @classmethod
    def advice_for_unknown(cls, key: str) -> str:
        if not cls.model_fields:
            return f"The kind '{cls.kind}' has none. Choose another kind, or remove the setting."
        return suggest(key, [*cls.model_fields, "kind"])

    def defaults_for(self, setup: Any) -> dict[str, Any]:
        """Values that suit this Setup better than the declared defaults, for settings left out."""
        return {}

    def notes(self, setup: Any) -> list[str]:
        """Sentences on what these settings come to in this Setup, where that is not plain."""
        return []

    def files_read(self) -> list[Path]:
        return []

    def completed(self, defaults: Mapping[str, Any]) -> Self:
        """With these in place of the declared defaults. They still count as left out."""
        given = {name: getattr(self, name) for name in self.model_fields_set}
        return self.model_construct(set(given), **{**defaults, **given})

    def describe(self) -> str:
        return self.label

    def as_table(self) -> dict[str, Any]:
        return {"kind": self.kind, **self.model_dump(mode="json")}


P = TypeVar("P", bound=Part)


def shared_settings(part: Part, kind: type[Part]) -> set[str]:
    """Those that `kind` inherits from the same class as `part` does."""
    bases = (base for base in kind.__mro__ if issubclass(base, Part) and isinstance(part, base))
    return set(next(bases).model_fields)


class Registry(Generic[P]):
    """The kinds on offer for one section of an experiment. The first is the default."""

    def __init__(self, section: str, *kinds: type[P]) -> None:
        self.section = section
        self._kinds = {kind.kind: kind for kind in kinds}

    def register(self, kind: type[P]) -> type[P]:
        self._kinds[kind.kind] = kind
        return kind

    def __iter__(self) -> Iterator[type[P]]:
        return iter(self._kinds.values())

    def __getitem__(self, name: Any) -> type[P]:
        wanted = str(name).strip().lower()
        if wanted not in self._kinds:
            problem = f"there is no kind '{name}'. {suggest(wanted, self._kinds)}"
            raise SettingError(f"{self.section}.kind", problem)
        return self._kinds[wanted]

    def parse(self, table: Any) -> P:
        if isinstance(table, tuple(self)):
            return cast(P, table)
        if not isinstance(table, Mapping):
            raise SettingError(self.section, f"must be a table, opened by [{self.section}].")
        values = {key: value for key, value in table.items() if plain_key(key) != "kind"}
        named = [value for key, value in table.items() if plain_key(key) == "kind"]
        kind = self[named[0]] if named else next(iter(self))
        return kind.parse(values, self.section)

    def changed(self, part: P, changes: Mapping[str, Any]) -> P:
        """`part` with changes. A new kind keeps the settings that it inherits with the old one."""
        kind = self[changes.get("kind", part.kind)]
        given = shared_settings(part, kind) & part.model_fields_set
        inherited = {name: getattr(part, name) for name in given}
        return self.parse({**inherited, **changes, "kind": kind.kind})


def flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as one table of dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        dotted = prefix + plain_key(key)
        found = flatten(value, f"{dotted}.") if isinstance(value, Mapping) else {dotted: value}
        if twice := flat.keys() & found.keys():
            raise SettingError(min(twice), "is given twice. Remove one.")
        flat |= found
    return flat
