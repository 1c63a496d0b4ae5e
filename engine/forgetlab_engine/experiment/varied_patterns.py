"""Own patterns that a condition or a sweep gives.

As an experiment is made, the keys that name such files and say how to read them become one value
of `patterns.files`, which holds the patterns. So no later edit or run needs the files again.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count, product
from typing import Any

from forgetlab_engine import limits
from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment.list_names import renamed, shared_names
from forgetlab_engine.experiment.own_patterns import OwnPatterns, implying_own
from forgetlab_engine.experiment.pattern_files import PatternFiles, listed_files, reading_once
from forgetlab_engine.patterns import PATTERN_SOURCES, PatternSource
from forgetlab_engine.settings import flatten, plain_key

FILES = "patterns.files"
# What begins the keys of a sweep that belongs to one condition.
OWN_SWEEP = "sweep."
_KIND = "patterns.kind"


@dataclass(frozen=True)
class Stimuli:
    """`given` are the keys that came with them. The rest were taken from `inherited`."""

    source: OwnPatterns
    name: str
    given: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    inherited: PatternFiles | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        return self.name

    @property
    def part(self) -> OwnPatterns:
        return OwnPatterns(content=replace(self.source.content, origin=self.name))


def with_each_files(table: Mapping[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    """An experiment's table, with `change` made to all files that conditions and sweeps name."""

    def changed(key: str, value: Any, swept: bool) -> Any:
        if key.removeprefix(OWN_SWEEP) != FILES:
            return value
        if not swept and key == FILES:
            return change(value)
        return list(map(change, value)) if isinstance(value, list | tuple) else value

    def each(keys: Any, swept: bool = False) -> Any:
        if not isinstance(keys, Mapping):
            return keys
        return {key: changed(key, value, swept) for key, value in _dotted(keys, swept).items()}

    new = dict(table)
    for section, values in table.items():
        if plain_key(section) == "sweep":
            new[section] = each(values, swept=True)
        elif plain_key(section) == "conditions" and isinstance(values, Mapping):
            new[section] = {name: each(keys) for name, keys in values.items()}
    return new


def _dotted(keys: Mapping[str, Any], swept: bool) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    one_file = {}
    for key, value in flatten(keys).items():
        first = value[0] if isinstance(value, list | tuple) and value else value
        key = f"{key}.files" if isinstance(first, OwnPatterns) and key.endswith("patterns") else key
        if key.startswith(f"{FILES}."):
            one_file[key.removeprefix(f"{FILES}.")] = value
        else:
            is_list_of_files = key == OWN_SWEEP * (not swept) + FILES
            flat[key] = listed_files(value) if is_list_of_files else value
    return flat | ({FILES: [one_file]} if one_file else {})


def with_patterns_read(typed: Mapping[str, Any]) -> dict[str, Any]:
    """An experiment's table, in which conditions and sweeps hold Stimuli in place of files."""
    table = with_each_files(typed, lambda files: files)
    spelt = {name: name for name in ("patterns", "conditions", "sweep")}
    spelt |= {plain_key(key): key for key in table}
    conditions, sweep = (table.get(spelt[name], {}) for name in ("conditions", "sweep"))
    tables = [sweep, *conditions.values()] if isinstance(conditions, Mapping) else [conditions]
    if not all(isinstance(one, Mapping) for one in tables) or not any(
        key.removeprefix(OWN_SWEEP).startswith("patterns.") for one in tables for key in one
    ):
        return table
    with reading_once():
        reader = _Reader(table.get(spelt["patterns"], {}))
        sweep = reader.sweep(sweep, {}, "sweep")
        conditions = {name: reader.condition(name, keys) for name, keys in conditions.items()}
    has_own = [bool({FILES, OWN_SWEEP + FILES} & one.keys()) for one in conditions.values()]
    base, is_base_used = reader.base, not (FILES in sweep or all(has_own or [False]))
    if base is None and reader.found and (reader.is_own or not is_base_used):
        # Settings that are left out must suit these, and not patterns that nothing uses.
        base = max((one.source for one in reader.found), key=lambda one: one.shape().items)
    sources: list[PatternSource] = [one.source for one in reader.found]
    if sources and (is_base_used or isinstance(base, OwnPatterns)):
        sources.insert(0, PATTERN_SOURCES.parse(base or {}))
        sources[0].shape().check()
    names = shared_names(sources) if sources else {}
    table |= {spelt["conditions"]: conditions, spelt["sweep"]: sweep}
    if isinstance(base, OwnPatterns):
        base = table[spelt["patterns"]] = renamed(base, names.get(base.digest))
    files = base.content.files if isinstance(base, OwnPatterns) else None

    def finished(one: Any) -> Any:
        if not isinstance(one, Stimuli):
            return one
        source = renamed(one.source, names.get(one.source.digest))
        return replace(one, source=source, inherited=files)

    return with_each_files(table, finished)


class _Reader:
    """`base` is None if [patterns] is left out, or says only how to read others' files."""

    def __init__(self, base: Any) -> None:
        self.found: list[Stimuli] = []
        self._named_as: dict[str, OwnPatterns] = {}
        self.base: PatternSource | None = None
        self.is_own, self._options = False, dict[str, Any]()
        self._sources: dict[PatternFiles | None, OwnPatterns] = {}
        typed = flatten(base) if isinstance(base, Mapping) else {"files": None}
        if "files" not in typed and _is_own(typed.get("kind")):
            self.is_own, self._options = True, {key: typed[key] for key in typed if key != "kind"}
        elif base:
            self.base = PATTERN_SOURCES.parse(implying_own(base))
        if isinstance(self.base, OwnPatterns):
            self.is_own, self._options = True, dict(self._files or {})
            self._sources[self._files] = self._named_as[self.base.origin] = self.base

    @property
    def _files(self) -> PatternFiles | None:
        return self.base.content.files if isinstance(self.base, OwnPatterns) else None

    def condition(self, name: str, keys: Mapping[str, Any]) -> dict[str, Any]:
        swept = {k.removeprefix(OWN_SWEEP): keys[k] for k in keys if k.startswith(OWN_SWEEP)}
        fixed = {key: keys[key] for key in keys if not key.startswith(OWN_SWEEP)}
        swept = self.sweep(swept, fixed, f"conditions.{name}.sweep")
        if given := self._of_own(fixed, fixed):
            fixed = {key: fixed[key] for key in fixed if key not in (*given, _KIND)}
            if FILES in given or FILES not in swept:
                fixed[FILES] = self._read(given, f"conditions.{name}")
        return fixed | {OWN_SWEEP + key: values for key, values in swept.items()}

    def sweep(self, keys: dict[str, Any], fixed: Mapping[str, Any], where: str) -> dict[str, Any]:
        """Two keys of the patterns become one, with every pair of their values."""
        own = self._of_own(keys, fixed)
        if not own or not all(isinstance(one, list | tuple) and one for one in own.values()):
            return keys
        values = []
        for at in product(*own.values()):
            point = dict(zip(own, at, strict=True))
            is_read = isinstance(point.get(FILES), Stimuli)
            shared = {} if is_read else self._of_own(fixed, point | dict(fixed))
            values.append(self._read(shared | point, where))
            if len(values) > limits.MAX_VARIANTS:
                break  # The size of the sweep is refused next.
        return dict((FILES, values) if key in own else (key, keys[key]) for key in keys)

    def _of_own(self, keys: Mapping[str, Any], fixed: Mapping[str, Any]) -> dict[str, Any]:
        if _KIND in fixed:
            is_own = _is_own(fixed[_KIND])
        else:
            is_own = self.is_own or FILES in keys or FILES in fixed
        return {k: keys[k] for k in keys if is_own and k.startswith("patterns.") and k != _KIND}

    def _read(self, keys: Mapping[str, Any], where: str) -> Stimuli:
        options = {key.removeprefix("patterns."): value for key, value in keys.items()}
        try:
            self.found.append(self._named(self._stimuli(options)))
        except SettingError as error:
            raise error.at(where) from None
        return self.found[-1]

    def _stimuli(self, options: dict[str, Any]) -> Stimuli:
        known, given = options.get("files"), frozenset(options)
        if isinstance(known, OwnPatterns):
            known = Stimuli(known, known.origin or "Patterns", frozenset(PatternFiles.model_fields))
        how = ", ".join(f"{key} {options[key]}" for key in options if key != "files")
        if isinstance(known, Stimuli):
            del options["files"]
            given = known.given | options.keys()
            if known.inherited and self._files:
                was = dict(known.inherited)
                options |= {k: v for k, v in self._files if k not in given and v != was[k]}
            if not options:
                return known
            source = OwnPatterns.parse({"content": known.source.content, **options}, "patterns")
            if not how and "files" not in options:
                return replace(known, source=source)
        elif "files" in self._options | options:
            files = PatternFiles.parse(self._options | options, "patterns")
            if files not in self._sources:
                self._sources[files] = OwnPatterns.parse(dict(files), "patterns")
            source = self._sources[files]
        else:
            problem = "applies to files, and these patterns have none. Give patterns.files too."
            raise SettingError(f"patterns.{min(options)}", problem)
        return Stimuli(source, f"{source.origin} ({how})" if how else source.origin, given)

    def _named(self, stimuli: Stimuli) -> Stimuli:
        """Tables and figures know patterns by name, so different ones cannot share it."""
        source = stimuli.source
        name = next(
            name
            for name in _names(stimuli)
            if _is_same(self._named_as.setdefault(name, source), source)
        )
        return replace(stimuli, name=name)


def _names(stimuli: Stimuli) -> Iterator[str]:
    yield stimuli.name
    for path in stimuli.source.files_read()[:1]:
        yield f"{path.parent.name}/{stimuli.name}"
    yield from (f"{stimuli.name} ({number})" for number in count(2))


def _is_same(one: OwnPatterns, other: OwnPatterns) -> bool:
    """Whatever their lists are called."""
    new = dict(zip(other.patterns.list_names, one.patterns.list_names, strict=False))
    return one == other or (one.shape() == other.shape() and one == renamed(other, new))


def _is_own(kind: Any) -> bool:
    return str(kind).strip().lower() == OwnPatterns.kind
