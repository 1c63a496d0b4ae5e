"""Small pieces of English."""

from collections.abc import Sequence

_MOST_NAMED = 3


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the other letters alone."""
    return text[:1].upper() + text[1:]


def uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]


def named(noun: str, name: str) -> str:
    """'list A' and 'list a', but 'the ones list', and 'Europe'."""
    if name[:3].istitle() and name[:3].isalpha() and len(name) > 2:
        return name
    return f"the {name} {noun}" if len(name) > 1 and name[:2].islower() else f"{noun} {name}"


def first_few(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + ", …" * (len(names) > _MOST_NAMED)
