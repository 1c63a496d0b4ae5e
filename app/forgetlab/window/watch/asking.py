"""Typing or drawing a cue, to see what each network says to it now."""

import math
from collections.abc import Sequence
from html import escape

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCompleter, QLabel, QLineEdit, QPushButton, QWidget

from forgetlab.window.watch.drawing import UnitGrid
from forgetlab.window.watch.player import Player
from forgetlab.window.watch.worker import Command
from forgetlab.window.widgets.basic import Note, column, discard
from forgetlab.window.widgets.waiting import wait_for
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.patterns import PatternSet, Slot
from forgetlab_engine.patterns.coding import WHOLE, columns_of
from forgetlab_engine.playback.asking import Cue, Reply, has_typed_cues, typed_cue, with_new_item
from forgetlab_engine.views.watcher import Frame, Watcher
from forgetlab_engine.wording import capitalised

_MOST_COMPLETIONS = 5000


class Asking(QWidget):
    """`item_added` carries the patterns with the cue as their last item."""

    item_added = Signal(object)

    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self._patterns: PatternSet | None = None
        self.cues: list[QLineEdit] = []
        self.answers: list[QLineEdit] = []
        self.pad: UnitGrid | None = None
        self._body, self.problem, self.replies = QWidget(), Note(tone="muted"), QLabel()
        self.replies.setTextFormat(Qt.TextFormat.RichText)
        self.replies.setWordWrap(True)
        self.replies.setAccessibleName("Answers")
        self._teaching, self.teach = QWidget(), QPushButton("Add it and teach it")
        self.teach.clicked.connect(self._add)
        self._layout = column(self, 6)
        self._layout.addWidget(Note("Ask, without teaching", bold=True))
        for widget in self._body, self.problem, self.replies, self._teaching, self.teach:
            self._layout.addWidget(widget)
        self._layout.addStretch()
        player.framed.connect(self._show_frame)

    def _show_frame(self, frame: Frame) -> None:
        before, self._patterns = self._patterns, frame.given
        if before is None or _coding(before) != _coding(frame.given):
            self._build(frame.given)
        self.replies.setText("".join(map(_html, frame.replies)))

    def _build(self, patterns: PatternSet) -> None:
        typed, body, teaching = [field.text() for field in self.cues], QWidget(), QWidget()
        for old, new in (self._body, body), (self._teaching, teaching):
            self._layout.replaceWidget(old, new)
            discard(old)
        self._body, self._teaching, self.cues, self.pad = body, teaching, [], None
        layout = column(body, 4)
        if has_typed_cues(patterns):
            self.cues = [_field(slots, "") for slots in columns_of(patterns.input_slots)]
            _complete(
                self.cues[0],
                [*patterns.names[:_MOST_COMPLETIONS], *_words(patterns.input_slots[0])],
            )
            for field, text in zip(
                self.cues, typed if len(typed) == len(self.cues) else (), strict=False
            ):
                field.setText(text)
            for field in self.cues:
                field.textChanged.connect(self._ask)
                layout.addWidget(field)
        else:
            self.pad = UnitGrid(
                "Draw a cue", np.zeros(patterns.inputs.shape[1]), (), patterns.input_shape
            )
            self.pad.changed.connect(self._ask)
            clear = QPushButton("Clear")
            clear.clicked.connect(self.pad.clear)
            layout.addWidget(self.pad, 0, Qt.AlignmentFlag.AlignHCenter)
            layout.addWidget(clear, 0, Qt.AlignmentFlag.AlignHCenter)
        in_words = (
            sum(len(slot.words) for slot in patterns.target_slots) == patterns.targets.shape[1]
        )
        self.answers = [_field(slots, "the right ") for slots in columns_of(patterns.target_slots)]
        self.answers *= in_words and bool(self.cues or not patterns.input_slots)
        layout = column(teaching, 4)
        for field in self.answers:
            field.textChanged.connect(self._ask)
            layout.addWidget(field)
        self.teach.setVisible(bool(self.answers))
        self._ask()

    def _drawn(self) -> np.ndarray:
        """Ink has the inputs' highest value, and paper their lowest."""
        assert self.pad is not None and self._patterns is not None
        low, high = self._patterns.input_range[0].min(), self._patterns.input_range[1].max()
        return np.asarray(low + self.pad.values * (high - low), np.float32)

    def _ask(self) -> None:
        assert self._patterns is not None
        words, cue, problem = _texts(self.cues), None, ""
        try:
            if self.pad and self.pad.values.any():
                cue = Cue(self._drawn())
            elif any(words):
                cue = typed_cue(self._patterns, words)
        except ForgetlabError as error:
            problem = f"{error}{' Give the right answer to add it.' * bool(self.answers)}"
        self.problem.say(problem)
        self.teach.setEnabled(bool(cue or problem) and all(words) and all(_texts(self.answers)))
        self._player.do(Command(Watcher.ask, cue))

    def _add(self) -> None:
        patterns, made = self._patterns, []
        assert patterns is not None
        cue, answer = self._drawn() if self.pad else _texts(self.cues), _texts(self.answers)
        try:
            wait_for(self, "Adding…", lambda: made.append(with_new_item(patterns, cue, answer)))
        except ForgetlabError as error:
            self.problem.say(str(error))
        else:
            self.item_added.emit(made[0])


def _coding(patterns: PatternSet) -> object:
    return patterns.input_slots, patterns.target_slots, patterns.inputs.shape[1], patterns.names[:1]


def _texts(fields: Sequence[QLineEdit]) -> list[str]:
    return [field.text().strip() for field in fields]


def _words(slot: Slot) -> Sequence[str]:
    return slot.words if slot.coding == WHOLE else ()


def _field(slots: Sequence[Slot], prefix: str) -> QLineEdit:
    field = QLineEdit(
        placeholderText=capitalised(f"{prefix}{slots[0].name}"), clearButtonEnabled=True
    )
    field.setAccessibleName(field.placeholderText())
    _complete(field, _words(slots[0]))
    return field


def _complete(field: QLineEdit, words: Sequence[str]) -> None:
    completer = QCompleter(list(dict.fromkeys(words)), field)
    completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
    field.setCompleter(completer)


def _html(reply: Reply) -> str:
    strength = "" if math.isnan(reply.strength) else f" &nbsp;strength {reply.strength:.2f}"
    size = "large" if math.isnan(reply.strength) else "xx-large"
    answer = f'<b style="font-size: {size}">{escape(reply.answer)}</b>'
    return f"<p>{escape(reply.label)} says<br>{answer}{strength}</p>"
