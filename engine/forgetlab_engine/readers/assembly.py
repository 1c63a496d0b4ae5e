"""Tables with confirmed roles, made into one PatternSet."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.patterns.coding import FEATURES
from forgetlab_engine.patterns.pattern_set import HELD_OUT, HELD_OUT_NAMES, UNGROUPED, PatternSet
from forgetlab_engine.readers.bounds import PatternFileError, Reading, listed, never, quoted
from forgetlab_engine.readers.layers import CodedLayer, build_layer, note_lookalikes
from forgetlab_engine.readers.spelling import ERROR_VALUES
from forgetlab_engine.readers.table import SINGLE_COLUMNS, Choice, Role
from forgetlab_engine.readers.tasks import dealt
from forgetlab_engine.wording import counted


class Assembled(NamedTuple):
    """`notes` are sentences for the user, on what was assumed, changed or left out."""

    patterns: PatternSet
    notes: tuple[str, ...]


def assemble(
    choices: Sequence[Choice],
    *,
    rescale: bool = False,
    no_target: float | None = None,
    tasks: int | None = None,
    should_stop: Callable[[], bool] = never,
) -> Assembled:
    """`rescale` maps numeric targets onto 0 to 1. `no_target` stands in for "don't care".

    `tasks` deals the targets' classes into so many lists.
    """
    reading = Reading(", ".join(choice.table.source for choice in choices), should_stop)
    reading.legacy = any(choice.table.legacy for choice in choices)
    if not choices:
        raise Reading("Patterns").error("there is no file. Choose at least one.")
    for choice in choices:
        _check_roles(choice, reading)
    inputs = build_layer(choices, Role.INPUT, 0, reading)
    _settle_gaps(inputs, choices, Role.INPUT, None, reading)
    units = inputs.values.shape[1]
    if any(Role.TARGET in choice.roles for choice in choices):
        targets = build_layer(choices, Role.TARGET, units, reading)
        if any(choice.table.negative_may_be_gap for choice in choices):
            _settle_negatives(inputs, targets, rescale, no_target, reading)
        _settle_gaps(targets, choices, Role.TARGET, no_target, reading)
    else:
        reading.check_size(len(inputs.values), 2 * units)
        reading.note("there are no targets, so each pattern's target is its input.")
        targets = inputs._replace(values=inputs.values.copy())
    if rescale:
        _rescale(targets, reading)
    list_names, lists = _lists(choices, reading)
    group_names, groups = _coded(
        _declared(choices, Role.GROUP),
        [label for choice in choices for label in _labels(choice, Role.GROUP)],
        lambda label: not label,
        UNGROUPED,
    )
    note_lookalikes(group_names, "groups", reading)
    patterns = PatternSet(
        inputs.values,
        targets.values,
        _names(choices, reading),
        lists,
        list_names,
        groups,
        group_names,
        inputs.slots,
        targets.slots,
        input_shape=inputs.shape,
        target_shape=targets.shape,
        frequencies=_frequencies(choices),
    )
    if tasks is not None:
        patterns = dealt(patterns, tasks, reading)
    return Assembled(patterns, tuple(reading.notes))


def _check_roles(choice: Choice, reading: Reading) -> None:
    of_file = Reading(choice.table.source, notes=reading.notes)
    of_file.notes += choice.table.notes
    if Role.INPUT not in choice.roles:
        raise of_file.error("no column is an input. Choose at least one.")
    for role in SINGLE_COLUMNS:
        if len(columns := choice.columns(role)) > 1:
            raise of_file.error(f"{len(columns)} columns give the {role}. Keep one.")
    for column in choice.columns(Role.SET) + choice.columns(Role.GROUP):
        if column.problem and ERROR_VALUES.intersection(column.texts or ()):
            raise PatternFileError(column.problem)
    if ignored := choice.columns(Role.IGNORE):
        of_file.note(f"columns left out: {listed(column.name for column in ignored)}.")


def _settle_negatives(
    inputs: CodedLayer, targets: CodedLayer, rescale: bool, gap: float | None, reading: Reading
) -> None:
    """Most PDP programs take a negative number as a value, but bp takes it as an instruction."""
    has_zeros = any((layer.values == 0).any() for layer in (inputs, targets))
    if has_zeros and (inputs.values < 0).any():
        reading.note("negative inputs are taken as values, though in bp they copy another unit.")
    is_negative = targets.values < 0
    if gap is not None:
        targets.values[is_negative] = np.nan
    elif is_negative.any() and has_zeros and not rescale:
        raise PatternFileError(
            f'{reading.source}: a negative target may mean "don\'t care", as in the PDP program '
            "bp, or be a value. Say what 'no target' becomes, or rescale the values, which moves "
            "0 too.",
            {"no_target": 0.5},
            {"rescale": True},
        )


def _settle_gaps(
    layer: CodedLayer, choices: Sequence[Choice], role: Role, value: float | None, reading: Reading
) -> None:
    """Every output unit is trained on every pattern, so 'no target' cannot be honoured."""
    if not np.isnan(layer.values.max()):
        return
    gaps = np.isnan(layer.values)
    if value is not None:
        layer.values[gaps] = value
        reading.note(f"{counted(int(gaps.sum()), 'unit')} with no target will learn {value:g}.")
        return
    row, unit = divmod(int(gaps.argmax()), gaps.shape[1])
    source, line = [(one.table.source, line) for one in choices for line in one.table.rows][row]
    other = ", or say what to use" if role == Role.TARGET else ""
    raise Reading(source).error(
        f"'-' means no {role}, but Forgetlab needs one for every unit. Put a number there{other}.",
        f"line {line}, {role} unit {unit}",
        **({"no_target": 0} if other else {}),
    )


def _rescale(targets: CodedLayer, reading: Reading) -> None:
    """One straight line for all numeric units, so that they keep their relative sizes."""
    numeric = np.ones(targets.values.shape[1], bool)
    for slot in targets.slots:
        numeric[slot.units] = False
    if not numeric.any():
        return
    values = targets.values[:, numeric].astype(np.float64)
    low, high = values.min(), values.max()
    if low < 0 or high > 1:
        scaled = (values - low) / (high - low) if high > low else values.clip(0, 1)
        targets.values[:, numeric] = scaled
        reading.note(f"targets from {low:g} to {high:g} are rescaled to lie within 0 to 1.")


def _frequencies(choices: Sequence[Choice]) -> Floats | None:
    if not any(Role.FREQUENCY in choice.roles for choice in choices):
        return None
    found = []
    for choice in choices:
        reading = Reading(choice.table.source)
        if not (columns := choice.columns(Role.FREQUENCY)):
            raise reading.error("it gives no frequencies, as another file does. Give them in all.")
        column = columns[0]
        if column.problem:
            raise PatternFileError(column.problem)
        numbers = np.full(1, np.nan) if column.numbers is None else column.numbers[:, 0]
        if len(faulty := np.flatnonzero(~(numbers >= 0))):
            raise reading.error(
                f"{quoted(column.cell(faulty[0]))} is not a frequency. Put a number of 0 or more.",
                f"row {choice.table.rows[faulty[0]]}, column {quoted(column.name)}",
            )
        found.append(numbers)
    return np.concatenate(found)


def _labels(choice: Choice, role: Role) -> list[str]:
    rows = range(len(choice.table))
    columns = choice.columns(role)
    return [columns[0].cell(row) for row in rows] if columns else [""] * len(rows)


def _declared(choices: Sequence[Choice], role: Role) -> list[str]:
    return [word for one in choices for column in one.columns(role) for word in column.vocabulary]


def _coded(
    declared: list[str], labels: list[str], is_outside: Callable[[str], object], outside: int
) -> tuple[tuple[str, ...], Indices]:
    found = [label for label in dict.fromkeys(labels) if not is_outside(label)]
    codes = {name: n for n, name in enumerate(dict.fromkeys(declared + found))}
    return tuple(codes), np.array([codes.get(label, outside) for label in labels], np.int64)


def _lists(choices: Sequence[Choice], reading: Reading) -> tuple[tuple[str, ...], Indices]:
    labels: list[str] = []

    def is_held_out(label: str) -> bool:
        is_validation = label.lower() in ("validation", "val") and not reading.legacy
        return is_validation or bool(HELD_OUT_NAMES.fullmatch(label))

    for choice in choices:
        table, given = choice.table, choice.lists
        if given is None:
            given = _labels(choice, Role.SET)
            # A lone file is there to be taught, even if it is called test.csv.
            is_lone = len(choices) == 1 and is_held_out(table.list_name)
            default = "A" if is_lone else table.list_name
        else:
            given, default = [given] * len(table) if isinstance(given, str) else given, "A"
        if any(given) and "" in given:
            row = table.rows[given.index("")]
            problem = "the set is empty. Name the pattern's list, or write 'unseen' to hold it out."
            raise Reading(table.source).error(problem, f"row {row}")
        labels += [label or default for label, _ in zip(given, table.rows, strict=True)]
    declared = _declared([choice for choice in choices if choice.lists is None], Role.SET)
    used = set(labels)
    names, lists = _coded(
        [name for name in declared if name in used], labels, is_held_out, HELD_OUT
    )
    if not names:
        problem = f"every pattern is held out, as its set is {quoted(labels[0])} or the like."
        raise reading.error(f"{problem} Put some in a list with another name.")
    reading.check_limit(len(names), limits.MAX_LISTS, "lists")
    note_lookalikes(names, "lists", reading)
    return names, lists


def _words(choice: Choice) -> list[str]:
    """Each row's inputs, if they are all words."""
    columns = choice.columns(Role.INPUT)
    if choice.table.legacy or any(c.numbers is not None or c.coding == FEATURES for c in columns):
        return [""] * len(choice.table)
    return list(map(" ".join, zip(*(column.texts or () for column in columns), strict=True)))


def _names(choices: Sequence[Choice], reading: Reading) -> tuple[str, ...]:
    given = [label for choice in choices for label in _labels(choice, Role.NAME)]
    words = [word for choice in choices for word in _words(choice)]
    taken, names, unnamed = set(given), [], "item" if reading.legacy else "no."
    named, last = set(given), dict[str, int]()
    for row, (label, word) in enumerate(zip(given, words, strict=True), 1):
        name = stem = label or word or f"{unnamed} {row}"
        if stem in last or (not label and stem in taken):
            while name in taken:
                last[stem] = last.get(stem, 1) + 1
                name = f"{stem} ({last[stem]})"
        last.setdefault(stem, 1)
        taken.add(name)
        names.append(name)
    if repeated := [stem for stem, count in last.items() if count > 1 and stem in named]:
        reading.note(f"repeated names are numbered: {listed(repeated)}.")
    return tuple(names)
