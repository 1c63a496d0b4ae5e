"""Edits that were refused wait here, since a later edit may make them valid."""

from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from forgetlab.window.panels.values import Unreadable
from forgetlab_engine.errors import SettingError

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class PendingEdits(Generic[K, V]):
    """`apply` makes a new value from an old one and edits, or raises a SettingError.

    `needs` gives the edit, if any, without which an edit means nothing. An error is about the
    edit whose key reads the same as its own.
    """

    def __init__(
        self, apply: Callable[[V, dict[K, Any]], V], needs: Callable[[K], K | None]
    ) -> None:
        self._apply, self._needs = apply, needs
        self.edits: dict[K, Any] = {}
        self.errors: dict[K, SettingError] = {}

    def put(self, key: K, value: Any) -> None:
        self.drop(key)
        self.edits[key] = value

    def drop(self, key: K) -> None:
        self.edits = {
            other: value
            for other, value in self.edits.items()
            if key not in (other, self._needs(other))
        }

    def clear(self) -> None:
        self.edits, self.errors = {}, {}

    def settle(self, value: V) -> tuple[V, list[K]]:
        """`value` with as many edits as are valid together, and their keys. The rest stay."""
        unreadable = {key: edit for key, edit in self.edits.items() if isinstance(edit, Unreadable)}
        self.errors = {key: SettingError(str(key), one.problem) for key, one in unreadable.items()}
        keys = [key for key in self.edits if key not in unreadable]
        while keys and isinstance(outcome := self._attempt(value, keys), SettingError):
            culprit = self._culprit(value, keys, outcome)
            self.errors[culprit] = outcome
            keys = [key for key in keys if culprit not in (key, self._needs(key))]
        self.edits = {key: edit for key, edit in self.edits.items() if key not in keys}
        return outcome if keys and not isinstance(outcome, SettingError) else value, keys

    def _culprit(self, value: V, keys: list[K], error: SettingError) -> K:
        """The edit that the error names, or else the earliest that causes it."""
        named = (key for key in keys if str(key) == error.key)
        causes = (
            key
            for count, key in enumerate(keys, 1)
            if str(self._attempt(value, keys[:count])) == str(error)
        )
        return next(named, None) or next(causes, keys[-1])

    def _attempt(self, value: V, keys: list[K]) -> V | SettingError:
        try:
            return self._apply(value, {key: self.edits[key] for key in keys})
        except SettingError as error:
            # Its traceback would keep the widgets that called alive until a garbage collection.
            return error.at()
