"""Errors whose messages are written for the user."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Self


class ForgetlabError(Exception):
    """Something the user can mend. The message names the cause and the mend."""


class SettingError(ForgetlabError):
    """A bad value for one dotted key of an experiment."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(key, problem)
        self.key = key
        self.problem = problem

    def at(self, *keys: str) -> Self:
        """The same error, for a key that lies within these."""
        return type(self)(".".join(filter(None, [*keys, self.key])), self.problem)

    def __str__(self) -> str:
        return f"{self.key}: {self.problem}" if self.key else self.problem


class UnknownSetting(SettingError):
    """The key names nothing."""


class DivergenceError(ForgetlabError):
    """A model's weights grew without bound."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else all of them."""
    options = list(known)
    if nearest := get_close_matches(word, options, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(options)}." if options else "There are none to choose from."
