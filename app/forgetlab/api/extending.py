"""Offering a script's own parts and measures to experiments."""

import inspect
import re
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

from forgetlab_engine.errors import ForgetlabError, SettingError
from forgetlab_engine.experiment.own_patterns import OwnPatterns, checked_shape
from forgetlab_engine.models import MODELS, ModelSettings
from forgetlab_engine.models.network.batch.methods import METHODS, register_method
from forgetlab_engine.models.network.batch.network import Modifier
from forgetlab_engine.patterns import PATTERN_SOURCES, PatternSet, Shape
from forgetlab_engine.patterns.source import DrawnPatterns, sample_of
from forgetlab_engine.randomness import Streams
from forgetlab_engine.rehearsal import REHEARSALS, Rehearsal
from forgetlab_engine.settings import Part, Registry
from forgetlab_engine.simulation.own_measures import OWN_MEASURES, OwnMeasure

P = TypeVar("P", bound=Part)


class PatternGenerator(DrawnPatterns):
    """Patterns that a script makes anew for each run."""

    @abstractmethod
    def generate(self, random: np.random.Generator) -> OwnPatterns:
        """As `patterns_from_arrays` gives them, with the same sizes in every run."""

    def build(self, streams: Streams) -> PatternSet:
        try:
            return self.generate(self.generator(streams)).patterns
        except Exception as error:
            problem = f"your generator '{self.kind}' failed: {type(error).__name__}: {error}"
            raise SettingError("patterns", problem) from error

    def shape(self) -> Shape:
        return checked_shape(sample_of(self))


def measure(function: OwnMeasure) -> OwnMeasure:
    """A decorator for a function of the model and the patterns, taken as each phase ends."""
    if not getattr(function, "__name__", "").isidentifier():
        raise ForgetlabError("A measure takes its name from its function, so define one with def.")
    OWN_MEASURES[function.__name__] = function
    return function


def register(kind: type[P]) -> type[P]:
    """A class decorator that offers a model, a scheme, a method or a generator to experiments."""
    if inspect.isclass(kind) and issubclass(kind, ModelSettings):
        _add(MODELS, kind)
    elif inspect.isclass(kind) and issubclass(kind, Rehearsal):
        _add(REHEARSALS, kind)
    elif inspect.isclass(kind) and issubclass(kind, PatternGenerator):
        _add(PATTERN_SOURCES, kind)
    elif inspect.isclass(kind) and issubclass(kind, Modifier):
        _check(kind, "method", METHODS.values())
        register_method(kind)
    else:
        raise ForgetlabError(
            f"{kind!r} cannot be registered. "
            "Give a subclass of ModelSettings, Rehearsal, Modifier or PatternGenerator."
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
