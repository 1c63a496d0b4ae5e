"""The side panel's page for free play: train any list next, or ask without teaching."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QPushButton, QSpinBox, QVBoxLayout, QWidget

from forgetlab.window.document import Document
from forgetlab.window.watch.asking import Asking
from forgetlab.window.watch.player import Player
from forgetlab.window.watch.worker import Command
from forgetlab.window.widgets.basic import Note
from forgetlab.window.widgets.text import tooltip
from forgetlab_engine import limits
from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment.free_play import TEST, playing
from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.protocols.schedule_phase import SchedulePhase
from forgetlab_engine.views.watcher import Frame, Watcher
from forgetlab_engine.wording import capitalised


class FreePlay(QWidget):
    """Each button adds a phase at the moment shown, in every condition, and plays it."""

    edited = Signal(object, str)

    def __init__(self, document: Document, player: Player) -> None:
        super().__init__()
        self._document, self._player = document, player
        self._names: tuple[str, ...] = ()
        self.lists, self.problem = QComboBox(), Note(tone="alert")
        self.epochs = QSpinBox(maximum=limits.MAX_EPOCHS, prefix="for ", suffix=" epochs")
        self.epochs.setSpecialValueText("until learned")
        self.lists.setAccessibleName("List to train")
        self.epochs.setAccessibleName("Epochs to train")
        self.asking, self.buttons = Asking(player), dict[str, QPushButton]()
        grid = QGridLayout()
        grid.addWidget(self.lists, 0, 0)
        grid.addWidget(self.epochs, 0, 1)
        buttons: list[tuple[str, str, Callable[[], None]]] = [
            ("Train this list", "Teach only the chosen list", self._train_list),
            ("Train all", "Teach all the lists, mixed", lambda: self._train(())),
            ("Relearn", "Teach the first list until it is learned again", self._relearn),
            ("Test", "Score every list, and teach nothing", lambda: self.add(TEST, "Test")),
            ("Reset", "Start again from untrained networks", self._reset),
        ]
        for place, (text, tip, slot) in enumerate(buttons, 2):
            button = self.buttons[text] = QPushButton(text)
            button.setToolTip(tooltip(tip))
            button.clicked.connect(slot)
            grid.addWidget(button, *divmod(place, 2))
        layout = QVBoxLayout(self)
        layout.addWidget(Note("Teach", bold=True))
        layout.addLayout(grid)
        layout.addWidget(self.problem)
        layout.addSpacing(self.fontMetrics().height())
        layout.addWidget(self.asking, 1)
        self.problem.hide()
        self.asking.item_added.connect(self._teach_new)
        player.framed.connect(self._show_frame)

    def add(self, phase: SchedulePhase, what: str, patterns: OwnPatterns | None = None) -> None:
        opened = self._document.openings

        def go_on(begun: list[str]) -> None:
            if opened == self._document.openings:
                self._play(begun, phase, what, patterns)

        self._player.pause()
        self._player.do(Command(Watcher.phases_begun), go_on)

    def _play(
        self, begun: list[str], phase: SchedulePhase, what: str, patterns: OwnPatterns | None = None
    ) -> None:
        experiment = self._document.experiment
        try:
            experiment = playing(experiment, begun, phase, patterns)
        except SettingError as error:
            self.problem.say(capitalised(error.problem))
            return
        self.problem.say("")
        self.edited.emit(experiment, what)
        self._player.do(Command(Watcher.go_to_last_phase))
        self._player.play(one_phase=True)

    def _train(self, lists: tuple[str, ...]) -> None:
        phase = SchedulePhase(lists=lists, epochs=self.epochs.value())
        self.add(phase, f"Train {lists[0] if lists else 'all'}")

    def _train_list(self) -> None:
        self._train((self.lists.currentText(),))

    def _relearn(self) -> None:
        experiment = self._document.experiment
        stated = experiment.protocol.as_schedule(experiment.base.sample)
        first = next((phase.lists for phase in stated if not phase.test_only), self._names[:1])
        self.add(SchedulePhase(lists=first), "Relearn")

    def _reset(self) -> None:
        self._player.pause()
        self._play([], TEST, "Reset")

    def _teach_new(self, patterns: PatternSet) -> None:
        name = patterns.names[-1]
        source = OwnPatterns.of(patterns, "free play")
        self.add(SchedulePhase(lists=(name,)), f"Teach {name}", source)

    def _show_frame(self, frame: Frame) -> None:
        if (names := frame.given.list_names) != self._names:
            self._names, chosen = names, self.lists.currentText()
            self.lists.clear()
            self.lists.addItems(names)
            self.lists.setCurrentText(chosen)
