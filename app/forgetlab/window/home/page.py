"""The page of cards."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QHBoxLayout, QLineEdit, QScrollArea, QWidget

from forgetlab.window.home.cards import Card, CardGrid
from forgetlab.window.widgets.basic import Fold, IconButton, Note, chain_tabs, column, discard
from forgetlab.window.widgets.text import menu_text
from forgetlab.window.widgets.theme import scaled
from forgetlab_engine.experiment.presets import FRONT_ROW, preset_summaries

_WIDEST_EMS = 84
_OWN_KEYS = Qt.Key.Key_Space, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown
_OWN_ITEMS = "Paste two lists of word pairs, and see them forgotten and then rescued."


class Shelf(Fold):
    """A group of small cards under its title. A search opens it, if it holds a match."""

    def __init__(self, title: str, cards: Sequence[Card], *, is_open: bool = True) -> None:
        super().__init__(menu_text(title), title)
        self.grid, self._is_open = CardGrid(cards), is_open
        for card in cards:
            card.words += f" {title.casefold()}"
        self.button.setFont(scaled(self.font(), bold=True))
        self.button.setToolTip("")
        self.inside.addWidget(self.grid)
        self.inside.setContentsMargins(0, 4, 0, self.fontMetrics().height() // 2)
        self.set_open(is_open)

    def keep(self, words: Sequence[str]) -> int:
        found = self.grid.keep(words)
        self.setVisible(found > 0)
        self.set_open(self._is_open or bool(words))
        return found


class HomePage(QScrollArea):
    """`chosen` carries a preset's name, and `file_chosen` and `lesson_chosen` a path."""

    chosen = Signal(str)
    file_chosen = Signal(object)
    lesson_chosen = Signal(object)

    def __init__(self, lessons: Mapping[Path, str]) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.cards = {
            key: Card(title, sentence, picture=key) for key, (title, sentence) in FRONT_ROW.items()
        }
        self.own_items = Card("Your own items", _OWN_ITEMS, picture="own-items")
        self._front = CardGrid([*self.cards.values(), self.own_items])
        self.back = IconButton("arrow-right", "Return to the last experiment", "Return")
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the experiments, lessons and recent files")
        self.skip = QCheckBox("At launch, go straight to the last experiment")
        self._nothing = Note(tone="muted")
        self._recent = Shelf("Recent files", [])
        self._shelves = [*self._preset_shelves(), self._lesson_shelf(lessons)]
        self._shelves.sort(key=lambda shelf: shelf.body.isHidden())
        self._lay_out()
        for key, card in self.cards.items():
            card.clicked.connect(partial(self._choose, key))
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._open_first_found)

    def refresh(self, last: str, recent: Sequence[str]) -> None:
        """`last` names the experiment to return to, if there is one."""
        room = 22 * self.fontMetrics().height()
        name = self.fontMetrics().elidedText(last, Qt.TextElideMode.ElideRight, room)
        self.back.setText(menu_text(f"Return to “{name}”"))
        self.back.setVisible(bool(last))
        cards = [Card(Path(path).name, about=path) for path in recent]
        for card, path in zip(cards, recent, strict=True):
            card.clicked.connect(lambda _=False, path=path: self.file_chosen.emit(Path(path)))
        old, self._recent = self._recent, Shelf("Recent files", cards)
        self._column.insertWidget(self._column.indexOf(old), self._recent)
        discard(old)
        self.search.clear()
        self._filter()
        chain_tabs(self._page)
        self._front.cards[0].setFocus()
        self.verticalScrollBar().setValue(0)

    def event(self, event: QEvent) -> bool:
        """Here these keys press a card and scroll, and do not work the run that is out of sight."""
        is_offered = event.type() == QEvent.Type.ShortcutOverride
        if is_offered and isinstance(event, QKeyEvent) and event.key() in _OWN_KEYS:
            event.accept()
            return True
        return super().event(event)

    def _lesson_shelf(self, lessons: Mapping[Path, str]) -> Shelf:
        cards = [Card(f"{number}. {title}") for number, title in enumerate(lessons.values(), 1)]
        for card, path in zip(cards, lessons, strict=True):
            card.clicked.connect(lambda _=False, path=path: self.lesson_chosen.emit(path))
        return Shelf("Lessons", cards)

    def _preset_shelves(self) -> list[Shelf]:
        others = [preset for preset in preset_summaries() if preset.key not in FRONT_ROW]
        shelves = []
        for (group, is_tucked), members in groupby(others, lambda one: (one.group, one.is_tucked)):
            cards = {one.key: Card(one.name, about=one.description) for one in members}
            self.cards |= cards
            shelves.append(Shelf(group, list(cards.values()), is_open=not is_tucked))
        return shelves

    def _lay_out(self) -> None:
        em, self._page = self.fontMetrics().height(), QWidget()
        self._page.setMaximumWidth(_WIDEST_EMS * em)
        self._column = column(self._page, em // 4)
        self._column.setContentsMargins(2 * em, 3 * em // 2, 2 * em, em)
        name, more = Note("Forgetlab"), Note("More to explore")
        name.setFont(scaled(self.font(), 2, bold=True))
        more.setFont(scaled(self.font(), 1.25, bold=True))
        self.search.setFixedWidth(16 * em)
        self._column.addLayout(_ends(name, self.back))
        self._column.addWidget(Note("Watch neural networks forget and relearn.", "muted"))
        self._column.addSpacing(em)
        self._column.addWidget(self._front)
        self._column.addSpacing(2 * em)
        self._column.addLayout(_ends(more, self.search))
        for widget in self._nothing, self._recent, *self._shelves:
            self._column.addWidget(widget)
        self._column.addSpacing(em)
        self._column.addWidget(self.skip)
        self._column.addStretch(1)
        self.setWidget(self._page)

    def _choose(self, key: str, _checked: bool = False) -> None:
        self.chosen.emit(key)

    def _filter(self) -> None:
        words = self.search.text().casefold().split()
        found = sum([shelf.keep(words) for shelf in (self._recent, *self._shelves)])
        self._nothing.say("" if found else "Nothing more has all of these words.")

    def _open_first_found(self) -> None:
        cards = (card for shelf in (self._recent, *self._shelves) for card in shelf.grid.cards)
        if self.search.text().strip() and (first := next(filter(Card.isVisible, cards), None)):
            first.click()


def _ends(left: QWidget, right: QWidget) -> QHBoxLayout:
    row = QHBoxLayout()
    row.addWidget(left, 1)
    row.addWidget(right)
    return row
