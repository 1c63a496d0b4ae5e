"""Things in a pattern set that no network could learn."""

from zlib import crc32

from forgetlab_engine.patterns.pattern_set import HELD_OUT, PatternSet
from forgetlab_engine.readers.bounds import listed, quoted


def find_conflicts(patterns: PatternSet) -> list[list[int]]:
    """Items of one taught list that share an input, but not a target."""
    by_sum: dict[tuple[int, int], list[int]] = {}
    for item, number in enumerate(patterns.lists.tolist()):
        if number != HELD_OUT:
            # Adding zero makes -0 and 0 the same bytes.
            by_sum.setdefault((number, crc32(patterns.inputs[item] + 0.0)), []).append(item)
    by_input: dict[tuple[int, bytes], list[int]] = {}
    for (number, _), items in by_sum.items():
        for item in items if len(items) > 1 else ():
            by_input.setdefault((number, (patterns.inputs[item] + 0.0).tobytes()), []).append(item)
    targets = patterns.targets
    return [
        items
        for items in by_input.values()
        if len(items) > 1 and (targets[items] != targets[items[0]]).any()
    ]


def describe_conflicts(patterns: PatternSet, most: int = 5) -> list[str]:
    conflicts = find_conflicts(patterns)
    sentences = [
        f"In list {quoted(patterns.list_of(items[0]))}, "
        f"{listed(patterns.names[item] for item in items)} have the same input but different "
        "targets, so they cannot all be learned."
        for items in conflicts[:most]
    ]
    more = [f"Other inputs like these: {len(conflicts) - most:,}."]
    same = ["Every pattern has the same target, so there is nothing to tell apart."]
    return same * has_one_target(patterns) + sentences + more * (len(conflicts) > most)


def has_one_target(patterns: PatternSet) -> bool:
    return len(patterns) > 1 and bool((patterns.targets == patterns.targets[0]).all())


def describe_target_range(patterns: PatternSet) -> str:
    """Empty if every target lies within 0 to 1."""
    low, high = patterns.target_range
    if low >= 0 and high <= 1:
        return ""
    return f"Targets run from {low:g} to {high:g}, but outputs reach only 0 to 1."
