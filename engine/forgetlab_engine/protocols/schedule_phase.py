"""One phase of a schedule, as a user states it."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from forgetlab_engine import limits
from forgetlab_engine.arrays import Indices
from forgetlab_engine.errors import SettingError, suggest
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.settings import Settings, setting
from forgetlab_engine.wording import counted

_MOST_NAMES_SEARCHED = 20


class SchedulePhase(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    lists: tuple[str, ...] = setting(
        (), "Lists", "The lists or single items that are taught. Empty means all lists."
    )
    shares: tuple[Annotated[float, Field(gt=0)], ...] = setting(
        (), "Shares", "Of the trials, one for each list, as in 3, 1. Empty treats all items alike."
    )
    epochs: int = setting(
        0,
        "Epochs",
        "Each has as many trials as there are items. With neither epochs nor trials, training "
        "goes on until the items are learned.",
        ge=0,
        le=limits.MAX_EPOCHS,
    )
    trials: int = setting(
        0, "Trials", "Each presents one item, new or rehearsed.", ge=0, le=limits.MAX_EPOCHS
    )
    until_learned: bool = setting(
        False, "Stop when learned", "End before the last epoch or trial if all items are learned."
    )
    order: Literal["shuffled", "blocked", "file"] = setting(
        "shuffled",
        "Order",
        "Shuffled mixes the lists anew in each epoch. Blocked gives the lists turns, and shuffles "
        "within each. The file's order is the same in every epoch.",
        choices={"shuffled": "Shuffled", "blocked": "Blocked", "file": "As in the file"},
    )
    blocks: int = setting(1, "Blocks", "In blocked order, each list's turns.", ge=1, le=100_000)
    first: int = setting(
        0,
        "First items",
        "Teach only so many items from the top of each list, for a growing vocabulary. 0 is all.",
        ge=0,
        le=limits.MAX_PATTERNS,
    )
    tests: tuple[Annotated[int, Field(ge=0)], ...] = setting(
        (), "Tests after", "Epochs or trials after which every item is tested, beside the usual."
    )
    test_only: bool = setting(False, "Only test", "Test every item, and teach nothing.")
    name: str = setting("", "Name", "For the time axis, and for the phase's measures.")

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        """A bare name stands for that list, until it is learned."""
        return {"lists": [given]} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.test_only and (self.lists or self.length or self.order != "shuffled"):
            raise SettingError("test_only", "takes no lists, length or order. Remove them.")
        if self.epochs and self.trials:
            raise SettingError(
                "trials", "cannot be given together with epochs. Make one of them 0."
            )
        if self.blocks > 1 and not (self.order == "blocked" and self.length):
            raise SettingError(
                "blocks", "needs the blocked order, and a number of epochs or trials."
            )
        if self.order == "blocked" and self.until_learned and self.length:
            problem = "would end in the middle of the blocks. Leave out the length, or this."
            raise SettingError("until_learned", problem)
        return self

    @property
    def length(self) -> int:
        return self.epochs or self.trials

    @property
    def unit(self) -> str:
        return "trial" if self.trials else "epoch"

    @property
    def has_criterion(self) -> bool:
        return not self.test_only and (self.until_learned or not self.length)

    def __str__(self) -> str:
        if self.test_only:
            return "a test"
        shares = f" ({':'.join(f'{share:g}' for share in self.shares)})" * bool(self.shares)
        words = [
            f"the first {self.first:,} of " * bool(self.first)
            + f"{' + '.join(self.lists) or 'all lists'}{shares}",
            "until learned" * self.has_criterion,
            f"for {'at most ' * self.until_learned}{counted(self.length, self.unit)}"
            * bool(self.length),
            {
                "blocked": f"in {counted(self.blocks, 'block')} each",
                "file": "in the file's order",
            }.get(self.order, ""),
        ]
        return " ".join(filter(None, words))

    def parts(self, patterns: PatternSet, known: dict[str, Indices]) -> dict[str, Indices]:
        """The items of each list or item that it names. `known` comes from `teachable`."""
        parts = {}
        for name in self.lists or patterns.list_names:
            items = known.get(name, known.get(name.strip().casefold()))
            if items is None:
                names = [*patterns.list_names, *patterns.names[:_MOST_NAMES_SEARCHED]]
                problem = f"there is no list, or item to teach, named '{name}'."
                raise SettingError("lists", f"{problem} {suggest(name, names)}")
            parts[name] = items[: self.first or None]
        taught = np.concatenate(list(parts.values()))
        if len(parts) < len(self.lists) or len(np.unique(taught)) < len(taught):
            raise SettingError("lists", "names some items twice. Use shares to favour them.")
        if self.shares and len(self.shares) != len(parts):
            raise SettingError("shares", f"needs one number for each of the {len(parts)} lists.")
        return parts


def teachable(patterns: PatternSet) -> dict[str, Indices]:
    """Items by any name that a phase may give: a list's before an item's, and in any case."""
    lists = {name: patterns.in_list(number) for number, name in enumerate(patterns.list_names)}
    items = {patterns.names[item]: np.array([item]) for taught in lists.values() for item in taught}
    known: dict[str, Indices] = {}
    for named in items, lists:
        known |= {name.casefold(): found for name, found in named.items()} | named
    return known
