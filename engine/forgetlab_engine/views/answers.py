"""Each item as a card, with the answer that it gets now."""

import math

import numpy as np

from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.charts.cards import Card, Cards, Section
from forgetlab_engine.charts.chart import Axis, Chart, Panel, Table
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.patterns.pattern_set import HELD_OUT
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import BEING_TAUGHT, CORRECT, UNTAUGHT, WatchedRun
from forgetlab_engine.wording import capitalised

# Among more items than this, a loss would be hard to find.
_FEW_ITEMS = 48
_MOST_IN_A_SAMPLE = 24
# While an item is being taught it flickers. It is known once it stays right for so many columns.
_STEADY = 10
_MOST_LETTERS = 26
_NO_AXIS = Axis("", (0, 1), ())


def picture_of(patterns: PatternSet, item: int) -> Floats:
    """In the inputs' own shape or, if they have none, wrapped into a square."""
    values = patterns.inputs[item]
    side = math.ceil(math.sqrt(len(values)))
    rows, columns = patterns.input_shape or (-(-len(values) // side), side)
    return np.append(values, np.full(rows * columns - len(values), np.nan)).reshape(rows, columns)


def answer_cards(scene: Scene) -> Chart:
    runs = scene.playback.runs
    boards = [_cards(scene, watched) for watched in runs]
    panels = [
        Panel(watched.label, _NO_AXIS, _NO_AXIS, [board])
        for watched, board in zip(runs, boards, strict=True)
    ]
    rows = [
        (watched.condition, watched.patterns.names[item], answer, int(correct))
        for watched in runs
        for item, answer, correct in zip(
            watched.followed,
            _answers(watched, watched.followed),
            watched.run.scores().correct[watched.followed],
            strict=True,
        )
    ]
    caption = (
        "Each card has an item and the answer that it gets now. It is grey until the item is "
        "taught, takes its list's colour when the answer is correct, and turns red when an answer "
        "that was correct is lost."
    )
    table = Table(("condition", "item", "answer", "correct"), rows)
    return Chart("answers", "Answers", caption, panels, lambda: table, len(panels))


def _answers(watched: WatchedRun, items: Indices) -> list[str]:
    return watched.patterns.answers(watched.run.outputs()[items], items)


def _cards(scene: Scene, watched: WatchedRun) -> Cards:
    patterns, items = watched.patterns, watched.followed
    now = watched.standing()[items]
    past = watched.history["standing"][: scene.playback.columns_shown]
    was_known, times = past == CORRECT, (past == CORRECT | BEING_TAUGHT).cumsum(axis=0)
    was_known[_STEADY:] |= times[_STEADY:] - times[:-_STEADY] == _STEADY
    is_lost = was_known.any(axis=0) & (now & CORRECT == 0)
    is_untrained = not watched.run.state.updates
    said = _answers(watched, items)
    right = patterns.answers(patterns.targets[items], items)
    is_pictured = not patterns.input_slots

    def card(row: int, role: str) -> Card:
        item = int(items[row])
        is_correct = now[row] & CORRECT
        note = "" if is_correct or not right[row] else f"not {right[row]}"
        if now[row] & UNTAUGHT:
            color, note = "muted", ""
        elif is_correct:
            color = role
        else:
            color, note = (
                "wrong" if is_lost[row] else "ink",
                "unsure" if note and said[row] == right[row] else note,
            )
        answer = said[row] or ("✓" if is_correct else "–" if now[row] & UNTAUGHT else "✗")
        answer = "?" if is_untrained else answer
        is_tinted = color not in ("muted", "ink")
        if is_pictured:
            return Card(
                item, "", answer, note, color, is_tinted, is_lost[row], _shaded(patterns, item)
            )
        return Card(item, patterns.names[item], answer, note, color, is_tinted, is_lost[row])

    sections = []
    if len(items) > _FEW_ITEMS and not is_pictured:
        last_known = len(was_known) - was_known[::-1].argmax(axis=0)
        # An exception that has fallen back on the rule says the most, so it stays in view.
        by_rule = [patterns.rule_answers.get(item) for item in items.tolist()]
        latest = np.lexsort((-last_known, np.array(said) != by_rule, ~is_lost))
        cards = [card(row, "") for row in latest[: min(_MOST_IN_A_SAMPLE, is_lost.sum())]]
        heading = f"Latest of {is_lost.sum():,} lost" if cards else "Nothing lost"
        sections.append(Section(heading, "wrong" if cards else "muted", cards, is_sample=True))
    rows_of = {item: row for row, item in enumerate(items.tolist())}
    for block in watched.blocks:
        rows = np.array([rows_of[item] for item in np.sort(block.members).tolist()])
        is_test = patterns.lists[block.members[0]] == HELD_OUT
        tally = f"{np.count_nonzero(now[rows] & CORRECT):,} of {len(rows):,} correct"
        is_untaught = (now[rows] & UNTAUGHT).all() and not is_test
        heading = f"{capitalised(block.name)}: {'not taught yet' if is_untaught else tally}"
        # Pictures of one kind are much alike, and a row of them stands for all.
        is_sample = is_pictured and len(items) > _FEW_ITEMS
        if is_sample:
            rows = np.random.default_rng(0).permutation(rows)[:_MOST_IN_A_SAMPLE]
        cards = [card(row, block.role) for row in rows]
        sections.append(Section(heading, "muted" if is_untaught else block.role, cards, is_sample))
    letters = int(np.quantile(list(map(len, right)), 0.8)) + 3 * is_pictured
    return Cards(sections, scene.selected, min(letters, _MOST_LETTERS))


def _shaded(patterns: PatternSet, item: int) -> Floats:
    """From 0 to 1, whatever the range of the inputs."""
    low, high = min(0, patterns.input_range[0].min()), patterns.input_range[1].max()
    return np.asarray((picture_of(patterns, item) - low) / ((high - low) or 1))
