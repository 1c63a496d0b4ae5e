"""The foot of both dialogs: what the tables amount to, and what would follow from using them."""

from collections.abc import Callable, Sequence
from html import escape

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QDialogButtonBox,
    QGridLayout,
    QHBoxLayout,
    QListWidget,
    QProgressBar,
    QSpinBox,
    QTextBrowser,
    QWidget,
)

from forgetlab.window.panels.editors import SwitchEditor
from forgetlab.window.widgets.basic import IconButton, Note, heading, tone_color
from forgetlab.window.widgets.jobs import Job
from forgetlab_engine import limits
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.import_proposal import Proposal, Stop, Wishes, propose
from forgetlab_engine.patterns.pattern_set import HELD_OUT
from forgetlab_engine.readers import Choice, PatternFileError
from forgetlab_engine.wording import counted

_PAUSE_MS = 150
_CELL = '<td style="padding: 0 24px 0 3px">{}</td>'
_Button = QDialogButtonBox.StandardButton

Choices = Callable[[Stop], Sequence[Choice]]


class ImportSummary(QWidget):
    """`confirmed` carries the Proposal, once the user has asked for it and it is up to date.

    Jobs belong to `owner`, as one that is abandoned may outlast the dialog.
    """

    confirmed = Signal(object)
    cancelled = Signal()

    def __init__(
        self, owner: QWidget, experiment: Experiment, verb: str, condition: str = ""
    ) -> None:
        super().__init__()
        self._owner, self._experiment, self._condition = owner, experiment, condition
        self.proposal: Proposal | None = None
        self._wishes, self._origin, self._is_wanted = Wishes(), "", False
        self._choices: Choices | None = None
        self._job: Job | None = None
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self.counts, self.remarks, self.lists = Note(bold=True), QTextBrowser(), QListWidget()
        self.remarks.setAccessibleName("Errors, notes and changes")
        self.lists.setAccessibleName("Lists, in the order of teaching")
        self.lists.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.earlier = IconButton("arrow-up", "Teach this list earlier")
        self.later = IconButton("arrow-down", "Teach this list later")
        self.rescale = SwitchEditor()
        self.rescale.setText("Rescale the targets to run from 0 to 1")
        self.tasks = QSpinBox(prefix="Classes dealt into ", suffix=" tasks")
        self.tasks.setKeyboardTracking(False)
        self.tasks.setSpecialValueText("Classes not dealt into tasks")
        self.tasks.setAccessibleName("Tasks that the classes are dealt into")
        self.keep = SwitchEditor()
        self.keep.setText("Keep the present model, protocol and conditions")
        self.progress = QProgressBar(maximum=0)
        self.buttons = QDialogButtonBox(_Button.Ok | _Button.Cancel)
        self.go = self.buttons.button(_Button.Ok)
        self.go.setText(verb)
        self._lay_out()
        self._timer.timeout.connect(self._start)
        self.earlier.clicked.connect(lambda: self._move(-1))
        self.later.clicked.connect(lambda: self._move(1))
        self.lists.currentRowChanged.connect(self._show_arrows)
        self.rescale.committed.connect(lambda on: self.wish(self._wishes._replace(rescale=on)))
        self.tasks.valueChanged.connect(lambda count: self.wish(self._wishes._replace(tasks=count)))
        self.keep.committed.connect(lambda on: self.wish(self._wishes._replace(keep=on)))
        self.buttons.accepted.connect(self._confirm)
        self.buttons.rejected.connect(self.cancelled)

    @property
    def wishes(self) -> Wishes:
        return self._wishes

    def check(self, choices: Choices, origin: str = "") -> None:
        """`choices` is called on another thread, and may raise a ForgetlabError."""
        self.stop()
        self._choices, self._origin = choices, origin
        self.progress.show()
        self.go.setEnabled(True)
        self._timer.start()

    def wish(self, wishes: Wishes) -> None:
        self._wishes = wishes
        if self._choices:
            self.check(self._choices, self._origin)

    def show_waiting(self, text: str) -> None:
        self._show_nothing(text)
        self._choices = None
        self.progress.show()

    def show_problem(self, error: Exception) -> None:
        self._show_nothing("Not ready yet")
        if not isinstance(error, ForgetlabError):
            raise error
        if isinstance(error, PatternFileError) and any("rescale" in one for one in error.examples):
            self.rescale.show()
        self._remark([error.problem if isinstance(error, PatternFileError) else str(error)])

    def stop(self) -> None:
        if self._job:
            self._job.abandon()
        self._timer.stop()
        self._job, self.proposal, self._is_wanted = None, None, False

    def _lay_out(self) -> None:
        em = self.fontMetrics().height()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addLayout(heading("Lists, as taught", self.earlier, self.later), 0, 0)
        grid.addWidget(self.counts, 0, 1)
        grid.addWidget(self.lists, 1, 0)
        grid.addWidget(self.remarks, 1, 1, 1, 2)
        grid.addWidget(self.tasks, 2, 0)
        ticks = QHBoxLayout()
        ticks.addWidget(self.rescale)
        ticks.addWidget(self.keep)
        grid.addLayout(ticks, 2, 1)
        grid.addWidget(self.buttons, 2, 2)
        grid.addWidget(self.progress, 0, 2)
        grid.setColumnStretch(1, 1)
        self.lists.setFixedWidth(13 * em)
        self.progress.setFixedWidth(10 * em)
        self.rescale.hide()
        self.keep.hide()
        self.tasks.hide()
        self.setFixedHeight(16 * em)

    def _start(self) -> None:
        assert self._choices
        choices, experiment = self._choices, self._experiment
        wishes, origin = self._wishes, self._origin

        def work(job: Job) -> Proposal:
            return propose(
                experiment,
                choices(job.should_stop),
                wishes,
                origin,
                job.should_stop,
                self._condition,
            )

        self._job = Job(self._owner, work, self._show, self.show_problem)

    def _show_nothing(self, text: str) -> None:
        self.stop()
        self.counts.setText(text)
        self.lists.clear()
        self.remarks.clear()
        self.progress.hide()
        self.go.setEnabled(False)
        self._show_arrows()

    def _show(self, proposal: Proposal) -> None:
        self._job, self.proposal, patterns = None, proposal, proposal.patterns
        self.progress.hide()
        self.counts.setText(
            f"{counted(len(patterns), 'item')}, {counted(patterns.inputs.shape[1], 'input unit')}, "
            f"{counted(patterns.targets.shape[1], 'output unit')}"
        )
        current = max(0, self.lists.currentRow())
        self.lists.clear()
        for number, name in enumerate(patterns.list_names):
            self.lists.addItem(f"{number + 1}. {name} ({len(patterns.in_list(number)):,})")
        if unseen := np.count_nonzero(patterns.lists == HELD_OUT):
            self.lists.addItem(f"Only scored ({unseen:,})")
        self.lists.setCurrentRow(current)
        fitted = proposal.fitted
        self.tasks.blockSignals(True)
        self.tasks.setMaximum(min(proposal.classes, limits.MAX_LISTS))
        self.tasks.setValue(proposal.tasks)
        self.tasks.blockSignals(False)
        self.tasks.setVisible(proposal.classes > 1)
        self.rescale.setVisible(fitted is None or self._wishes.rescale)
        self.keep.setVisible(bool(fitted and fitted.is_fresh) or self._wishes.keep)
        self.go.setEnabled(fitted is not None)
        changes = fitted.changes if fitted else ()
        self._remark(proposal.warnings, proposal.sample, proposal.notes, changes)
        if self._is_wanted:
            self._confirm()

    def _remark(
        self,
        alerts: Sequence[str],
        sample: Sequence[Sequence[str]] = (),
        notes: Sequence[str] = (),
        changes: Sequence[str] = (),
    ) -> None:
        color = tone_color(self.palette(), "alert").name()
        lines = [f'<b style="color: {color}">{escape(text)}</b>' for text in alerts]
        if sample:
            head, *rows = ("".join(_CELL.format(escape(cell)) for cell in row) for row in sample)
            body = "".join(f"<tr>{row}</tr>" for row in rows)
            lines.append(f'<table><tr style="font-weight: bold">{head}</tr>{body}</table>')
        lines += map(escape, notes)
        if changes:
            lines.append(f"<b>The experiment changes to suit them.</b> {escape(' '.join(changes))}")
        self.remarks.setHtml("".join(f'<div style="margin: 3px">{line}</div>' for line in lines))

    def _show_arrows(self) -> None:
        row = self.lists.currentRow()
        count = len(self.proposal.patterns.list_names) if self.proposal else 0
        self.earlier.setEnabled(0 < row < count)
        self.later.setEnabled(0 <= row < count - 1)

    def _move(self, step: int) -> None:
        if self.proposal:
            row, order = self.lists.currentRow(), list(self.proposal.patterns.list_names)
            order.insert(row + step, order.pop(row))
            self.lists.setCurrentRow(row + step)
            self.wish(self._wishes._replace(order=tuple(order)))

    def _confirm(self) -> None:
        self._is_wanted = self.proposal is None
        if self.proposal and self.proposal.fitted:
            self.confirmed.emit(self.proposal.fitted.experiment)
