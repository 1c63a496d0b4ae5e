"""Patterns that the user brought: read from files, pasted, edited or given as arrays."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, InstanceOf, model_validator

from forgetlab_engine import limits
from forgetlab_engine.errors import SettingError, UnknownSetting, suggest
from forgetlab_engine.experiment.pattern_files import PatternFiles, exact_table
from forgetlab_engine.patterns.coding import WHOLE
from forgetlab_engine.patterns.pattern_set import HELD_OUT, HELD_OUT_NAMES, UNGROUPED, PatternSet
from forgetlab_engine.patterns.source import PatternSource, Shape
from forgetlab_engine.randomness import Streams
from forgetlab_engine.settings import plain_key
from forgetlab_engine.wording import counted

_NO_PATTERNS = (
    "there are no patterns yet. Import some, or name their files, as in "
    'patterns.files = ["a.csv", "b.csv"].'
)
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Content:
    """Equal to another if it holds the same patterns, wherever they came from.

    `stamps` are digests of the bytes of `files` when they were read, and `notes` what was assumed.
    """

    digest: str
    patterns: PatternSet = field(compare=False, repr=False)
    shape: Shape = field(compare=False, repr=False)
    origin: str = field(default="", compare=False)
    files: PatternFiles | None = field(default=None, compare=False, repr=False)
    stamps: tuple[str, ...] = field(default=(), compare=False, repr=False)
    notes: tuple[str, ...] = field(default=(), compare=False, repr=False)

    def __str__(self) -> str:
        return self.origin or self.digest[:8]


class OwnPatterns(PatternSource):
    """Patterns from your own files or table. Every run has the same ones."""

    kind = "own"
    label = "Your own patterns"
    from_user = True

    content: InstanceOf[Content] = Field(title="Patterns from", exclude=True)

    @classmethod
    def of(cls, patterns: PatternSet, origin: str = "") -> "OwnPatterns":
        """`origin` says where they came from. The arrays are shared, and must not change later."""
        return cls(content=_content(patterns, origin))

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        """Any key but `content` says how to read files, and adds to how they were last read."""
        if not isinstance(given, Mapping):
            return given
        known, options = given.get("content"), {k: v for k, v in given.items() if k != "content"}
        known = known if isinstance(known, Content) else None
        keys = set(map(plain_key, options))
        for key in sorted(keys - PatternFiles.model_fields.keys()):
            raise UnknownSetting(key, f"no such setting. {cls.advice_for_unknown(key)}")
        if known and not options:
            return {"content": known}
        if known and known.files:
            options = {key: value for key, value in known.files if key not in keys} | options
        elif "files" not in keys:
            if known is None:
                raise SettingError("", _NO_PATTERNS)
            problem = "applies to files, and these patterns have none. Give patterns.files too."
            raise SettingError(min(keys), problem)
        files = PatternFiles.parse(options)
        # Stamped first, so that a file which changes meanwhile cannot pass for unchanged.
        stamps = files.stamps()
        patterns, notes = files.read()
        content = _content(patterns, files.names())
        return {"content": replace(content, files=files, stamps=stamps, notes=notes)}

    @classmethod
    def advice_for_unknown(cls, key: str) -> str:
        return suggest(key, [*PatternFiles.model_fields, "kind"])

    @property
    def patterns(self) -> PatternSet:
        return self.content.patterns

    @property
    def origin(self) -> str:
        return self.content.origin

    @property
    def digest(self) -> str:
        return self.content.digest

    def describe(self) -> str:
        shape = self.shape()
        held_out = f" ({shape.held_out:,} held out)" if shape.held_out else ""
        counts = (
            f"{counted(shape.items, 'pattern')}{held_out} in {counted(len(shape.lists), 'list')}, "
            f"{counted(shape.inputs, 'input')}, {counted(shape.outputs, 'output')}"
        )
        return f"{' '.join(self.origin.split())}: {counts}" if self.origin else counts

    def preview(self) -> str:
        """The name, list, input and answer of a few patterns, as a table."""
        from forgetlab_engine.readers import sample_text

        return sample_text(self.patterns)

    @property
    def reading_notes(self) -> tuple[str, ...]:
        return self.content.notes

    def files_read(self) -> list[Path]:
        return [file.path for file in self.content.files.files] if self.content.files else []

    def is_in_its_files(self) -> bool:
        files, stamps = self.content.files, self.content.stamps
        return bool(files and all(stamps) and files.stamps() == stamps)

    def saved_table(self, beside: Path, *, name_files: bool) -> dict[str, Any]:
        """For the experiment file `beside`. It names their own files, or else a new one."""
        files = self.content.files
        if not (files and name_files):
            path = exact_table(self.patterns, self.digest, beside)
            files = PatternFiles.parse(
                {"files": {"path": path, "header": True, "encoding": "utf-8"}}
            )
        return {"kind": self.kind, **files.as_table(beside.parent)}

    def shape(self) -> Shape:
        return self.content.shape

    def build(self, streams: Streams) -> PatternSet:
        return self.patterns

    def as_table(self) -> dict[str, Any]:
        """For comparing. Whoever saves it must put the patterns, or their files, in its place."""
        return {"kind": self.kind, "digest": self.digest}


def implying_own(table: Any) -> Any:
    """A [patterns] table that names files needs no `kind`."""
    keys = set(map(plain_key, table)) if isinstance(table, Mapping) else set()
    return {"kind": OwnPatterns.kind, **table} if "files" in keys and "kind" not in keys else table


def _labels(patterns: PatternSet) -> dict[str, Any]:
    """All but the arrays and the items' names. Slots of whole words do not name their coding."""
    names = ("list_names", "group_names", "input_slots", "target_slots")
    labels = {name: getattr(patterns, name) for name in (*names, "input_shape", "target_shape")}
    for name in names[2:]:
        labels[name] = [slot[:3] if slot.coding == WHOLE else slot for slot in labels[name]]
    return labels


def _content(given: PatternSet, origin: str) -> Content:
    frequencies = None if given.frequencies is None else np.asarray(given.frequencies, np.float32)
    patterns = replace(
        given,
        frequencies=frequencies,
        inputs=np.ascontiguousarray(given.inputs, np.float32),
        targets=np.ascontiguousarray(given.targets, np.float32),
        names=tuple(given.names),
        lists=np.asarray(given.lists, np.int64),
        groups=np.asarray(given.groups, np.int64),
    )
    shape = checked_shape(patterns)
    # Saved files know their patterns by this digest, so what goes into it must not change.
    sizes = shape.lists, shape.inputs, shape.outputs, shape.held_out, shape.has_target_slots
    digest = hashlib.sha256(json.dumps([sizes, patterns.names, _labels(patterns)]).encode())
    arrays = patterns.inputs, patterns.targets, patterns.lists, patterns.groups, frequencies
    for array in (array for array in arrays if array is not None):
        for start in range(0, len(array), _ROWS_AT_ONCE):
            block = array[start : start + _ROWS_AT_ONCE] + 0  # Makes -0 and 0 the same bytes.
            if not np.isfinite(block).all():
                row = start + int(np.argwhere(~np.isfinite(block))[0, 0])
                problem = f"'{patterns.names[row]}' has a missing or infinite value."
                raise SettingError("patterns", f"{problem} Put a number there.")
            digest.update(block.astype(block.dtype.newbyteorder("<"), copy=False).data)
    return Content(digest.hexdigest(), patterns, shape, origin)


def checked_shape(patterns: PatternSet) -> Shape:
    def need(holds: object, problem: str) -> None:
        if not holds:
            raise SettingError("patterns", problem)

    inputs, targets, lists = patterns.inputs, patterns.targets, len(patterns.list_names)
    need(inputs.size and targets.size, "there are no patterns. Give at least one, with one unit.")
    need(
        inputs.ndim == targets.ndim == 2
        and patterns.lists.shape == patterns.groups.shape == (len(inputs),)
        and len(inputs) == len(targets) == len(patterns.names),
        "each pattern needs one row of inputs and of targets, one name, one list and one group.",
    )
    need(lists <= limits.MAX_LISTS, f"{lists:,} lists are past the limit of {limits.MAX_LISTS}.")
    for codes, lowest, count, what in (
        (patterns.lists, HELD_OUT, lists, "list"),
        (patterns.groups, UNGROUPED, len(patterns.group_names), "group"),
    ):
        need(lowest <= codes.min() and codes.max() < count, f"a {what} has no name. Name each.")
    for slots, layer in ((patterns.input_slots, inputs), (patterns.target_slots, targets)):
        need(
            all(0 <= slot.start < slot.units.stop <= layer.shape[1] for slot in slots),
            "a slot of words lies outside its layer.",
        )
    for name in patterns.list_names:
        need(
            name.strip() and not HELD_OUT_NAMES.fullmatch(name.strip()),
            f"a list that is taught cannot be named '{name}'. Rename it.",
        )
    need(len(set(patterns.list_names)) == lists, "two lists have the same name. Rename one.")
    held_out, *sizes = np.bincount(patterns.lists - HELD_OUT, minlength=lists + 1).tolist()
    need(sizes and all(sizes), "there must be a list to teach, and a pattern in every list.")
    if patterns.frequencies is not None:
        for number, name in enumerate(patterns.list_names):
            problem = f"every frequency in the list '{name}' is 0, so it could never be taught."
            need(patterns.frequencies[patterns.lists == number].any(), f"{problem} Raise one.")
    shape = Shape(
        tuple(sizes),
        inputs.shape[1],
        targets.shape[1],
        held_out,
        has_target_slots=bool(patterns.target_slots),
        inputs_are_slots=sum(len(slot.words) for slot in patterns.input_slots) == inputs.shape[1],
        has_input_features=not all(slot.is_one_of for slot in patterns.input_slots),
        has_frequencies=patterns.frequencies is not None,
    )
    shape.check()
    return shape
