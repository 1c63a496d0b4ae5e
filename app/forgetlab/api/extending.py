"""Offering a script's own model or rehearsal scheme to experiments."""

import inspect
import re
from collections.abc import Iterable
from typing import Any, TypeVar

from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.models import MODELS, ModelSettings
from forgetlab_engine.models.network.batch.methods import METHODS, register_method
from forgetlab_engine.models.network.batch.network import Modifier
from forgetlab_engine.rehearsal import REHEARSALS, Rehearsal
from forgetlab_engine.settings import Part, Registry

P = TypeVar("P", bound=Part)


def register(kind: type[P]) -> type[P]:
    """A class decorator that offers a model's settings or a rehearsal scheme to experiments."""
    if inspect.isclass(kind) and issubclass(kind, ModelSettings):
        _add(MODELS, kind)
    elif inspect.isclass(kind) and issubclass(kind, Rehearsal):
        _add(REHEARSALS, kind)
    elif inspect.isclass(kind) and issubclass(kind, Modifier):
        _check(kind, "method", METHODS.values())
        register_method(kind)
    else:
        raise ForgetlabError(
            f"{kind!r} cannot be registered. "
            "Give a subclass of ModelSettings, Rehearsal or Modifier."
        )
    return kind


def _add(registry: Registry[Any], kind: type[Part]) -> None:
    _check(kind, registry.section, registry)
    registry.register(kind)


def _check(kind: Any, section: str, taken: Iterable[Any]) -> None:
    name, members = kind.__name__, vars(kind)
    if (
        not re.fullmatch(r"[a-z][a-z0-9_-]*", str(members.get("kind", "")))
        or "label" not in members
    ):
        raise ForgetlabError(
            f'{name} needs a name for files in small letters, such as kind = "my-rule", and one '
            'for the window, such as label = "My rule".'
        )
    if inspect.isabstract(kind):
        raise ForgetlabError(f"{name} must define {', '.join(sorted(kind.__abstractmethods__))}.")
    for other in taken:
        # A notebook cell that is run again defines its class again.
        redefined = (other.__module__, other.__name__) == (kind.__module__, name)
        if other.kind == kind.kind and not redefined:
            raise ForgetlabError(
                f"The {section} kind '{kind.kind}' is taken by {other.__name__}. Give "
                f"{name} another."
            )
