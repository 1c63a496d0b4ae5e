"""Names that the lists of several sets of patterns share.

Phases and measures are named after lists, and are compared by name. So where near.csv in one
condition takes the place of far.csv in another, the two lists need one name.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.patterns.source import PatternSource, lettered, sample_of


def shared_names(sources: Sequence[PatternSource]) -> dict[str, dict[str, str]]:
    """By digest, new names for lists that are only named after their files."""
    every = [sample_of(source).list_names for source in sources]
    stems = [_stems(source) if isinstance(source, OwnPatterns) else set() for source in sources]
    common = set(every[0]).intersection(*every)
    found: dict[str, dict[str, str]] = {}
    for place, letter in enumerate(lettered(max(map(len, every)))):
        here = [(n, names[place]) for n, names in enumerate(every) if place < len(names)]
        if len({name for _, name in here}) > 1:
            new = next((name for n, name in here if name not in stems[n]), letter)
            for n, name in here:
                if name in stems[n] - common and new not in every[n]:
                    found.setdefault(sources[n].digest, {})[name] = new
    return found


def renamed(source: OwnPatterns, new: dict[str, str] | None) -> OwnPatterns:
    if not new:
        return source
    was, names = source.content, tuple(new.get(name, name) for name in source.patterns.list_names)
    content = OwnPatterns.of(replace(was.patterns, list_names=names), was.origin).content
    if files := was.files:
        listed = [
            file.model_copy(update={"list": file.list or new.get(file.path.stem)})
            for file in files.files
        ]
        files = files.model_copy(update={"files": tuple(listed)})
    return OwnPatterns(content=replace(content, files=files, stamps=was.stamps, notes=was.notes))


def _stems(source: OwnPatterns) -> set[str]:
    """But for any that a group has too, as that ties the group to the list."""
    files = source.content.files
    paths = [file.path for file in files.files if not file.list] if files else None
    stems = {PurePath(one).stem for one in (source.origin.split(", ") if paths is None else paths)}
    return stems - set(source.patterns.group_names)
