"""The curves and the order of items that follow from the patterns, whatever the protocol."""

from forgetlab_engine.arrays import Indices
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.patterns.pattern_set import HELD_OUT
from forgetlab_engine.protocols.protocol import Track
from forgetlab_engine.wording import capitalised, named


def pattern_tracks(patterns: PatternSet) -> list[Track]:
    return [*unseen_tracks(patterns), *unshared_tracks(patterns)]


def unseen_tracks(patterns: PatternSet) -> list[Track]:
    """The items held out, if there are any."""
    unseen = patterns.in_list(HELD_OUT)
    return [Track("unseen", "Items never taught", unseen, "unseen")] if len(unseen) else []


def unshared_tracks(patterns: PatternSet) -> list[Track]:
    """Where lists share items, those of the first list that no later one teaches again."""
    if patterns.unshared_group is None:
        return []
    first = patterns.in_list(0)
    label = f"{capitalised(named('list', patterns.list_names[0]))}, unshared items"
    return [
        Track("unshared", label, first[patterns.groups[first] == patterns.unshared_group], "group1")
    ]


def in_list_order(patterns: PatternSet) -> Indices:
    """All items, list by list, with those held out last."""
    return (patterns.lists % (len(patterns.list_names) + 1)).argsort(kind="stable")
