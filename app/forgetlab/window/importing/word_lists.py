"""The shortest way to items of one's own: two boxes of word pairs."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QPlainTextEdit, QWidget

from forgetlab.window.widgets.basic import Note
from forgetlab.window.widgets.jobs import Job, end_jobs
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.import_proposal import Wishes, propose
from forgetlab_engine.experiment.word_pairs import pairs_table

_EXAMPLES = {
    "List 1": "dog, chien\ncat, chat\nhorse, cheval\nbird, oiseau\nfish, poisson\ncow, vache",
    "List 2": "bread, pain\nmilk, lait\napple, pomme\negg, œuf\nrice, riz\nsalt, sel",
}
_HINT = (
    "Type or paste a cue and its answer on each line. Two networks will learn the first list and "
    "then the second, and only one of them rehearses."
)
_Role = QDialogButtonBox.ButtonRole


class WordListsDialog(QDialog):
    """`confirmed` carries the experiment. With both boxes empty, that is on the examples."""

    confirmed = Signal(object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setWindowTitle("Your own items")
        em, grid = self.fontMetrics().height(), QGridLayout(self)
        grid.setContentsMargins(em, em, em, em)
        self.resize(42 * em, 30 * em)
        grid.setSpacing(em // 2)
        grid.addWidget(Note(_HINT), 0, 0, 1, 2)
        self.boxes: dict[str, QPlainTextEdit] = {}
        for at, (title, example) in enumerate(_EXAMPLES.items()):
            box = self.boxes[title] = QPlainTextEdit(placeholderText=example, tabChangesFocus=True)
            box.setAccessibleName(title)
            box.setTabStopDistance(7 * em)
            box.textChanged.connect(self._show_verb)
            grid.addWidget(Note(title, bold=True), 1, at)
            grid.addWidget(box, 2, at)
        self.problem = Note(tone="alert")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.go = buttons.addButton("", _Role.AcceptRole)
        self.files = buttons.addButton("&Import files instead…", _Role.ResetRole)
        grid.addWidget(self.problem, 3, 0, 1, 2)
        grid.addWidget(buttons, 4, 0, 1, 2)
        grid.setRowStretch(2, 1)
        buttons.accepted.connect(self._confirm)
        buttons.rejected.connect(self.reject)
        self.files.clicked.connect(self.reject)
        self._show_verb()

    def done(self, result: int) -> None:
        end_jobs(self)
        self.go.setEnabled(True)
        super().done(result)

    def _typed(self) -> dict[str, str]:
        texts = {title: box.toPlainText() for title, box in self.boxes.items()}
        return texts if any(map(str.strip, texts.values())) else {}

    def _show_verb(self) -> None:
        self.problem.say("")
        self.go.setText("&Watch them learn" if self._typed() else "&Watch these examples")

    def _confirm(self) -> None:
        lists = self._typed() or _EXAMPLES

        def work(job: Job) -> Experiment:
            choice = pairs_table(lists)
            fitted = propose(
                Experiment(), [choice], Wishes(tasks=0), "word pairs", job.should_stop
            ).fitted
            assert fitted, "Words are always within the outputs' reach."
            return fitted.experiment

        self.go.setEnabled(False)
        Job(self, work, self._offer, self._refuse)

    def _offer(self, experiment: Experiment) -> None:
        self.go.setEnabled(True)
        self.confirmed.emit(experiment)

    def _refuse(self, error: Exception) -> None:
        self.go.setEnabled(True)
        if not isinstance(error, ForgetlabError):
            raise error
        self.problem.say(str(error))
