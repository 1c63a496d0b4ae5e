"""The dialog in which the user confirms what files or pasted cells hold."""

import re
from collections.abc import Sequence
from copy import copy
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QTabBar, QVBoxLayout, QWidget

from forgetlab.window.importing.drops import Drops
from forgetlab.window.importing.grid import TableDialog
from forgetlab.window.importing.options import OptionsRow
from forgetlab.window.importing.preview import Preview
from forgetlab.window.importing.sources import ImportSource, Options, Read
from forgetlab.window.importing.verdict import ImportSummary
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.basic import IconButton
from forgetlab.window.widgets.jobs import Job
from forgetlab.window.widgets.text import menu_text, tooltip
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.readers import SUFFIXES, Role, partners
from forgetlab_engine.wording import first_few

_KINDS = f"Patterns ({' '.join(f'*{suffix}' for suffix in SUFFIXES)})"


def ask_pattern_files(parent: QWidget) -> list[Path]:
    return dialogs.ask_files_to_open(parent, "Import patterns", _KINDS)


def _place(path: Path) -> tuple[bool, str]:
    """A file manager's order is arbitrary. So list2 goes before list10, and tests go last."""
    is_test = re.match(r"(?:t10k|test)\b", path.name, re.IGNORECASE)
    return bool(is_test), re.sub(r"\d+", lambda n: n[0].zfill(9), path.name)


class ImportDialog(TableDialog):
    def __init__(self, window: QWidget, experiment: Experiment, condition: str = "") -> None:
        super().__init__(window, "Import patterns")
        self._window = window
        self.sources: list[ImportSource] = []
        self._reading: dict[ImportSource, Job] = {}
        self.tabs = QTabBar(tabsClosable=True, expanding=False, drawBase=False)
        self.tabs.setAccessibleName("Files")
        self.more = IconButton("plus", "Add files, each as another list", "Add files…")
        self.pair = IconButton("link", "Take this file's targets from another", "Targets from…")
        self.options, self.preview = OptionsRow(), Preview()
        self.verdict = ImportSummary(window, experiment, "Import", condition)
        top, layout = QHBoxLayout(), QVBoxLayout(self)
        top.addWidget(self.tabs)
        top.addWidget(self.more)
        top.addWidget(self.pair)
        top.addStretch()
        top.addWidget(self.options)
        layout.addLayout(top)
        layout.addWidget(self.preview, 1)
        layout.addWidget(self.verdict)
        self.tabs.currentChanged.connect(self._show_source)
        self.tabs.tabCloseRequested.connect(self._remove)
        self.more.clicked.connect(lambda: self.add_files(ask_pattern_files(self)))
        self.pair.clicked.connect(self._ask_partner)
        self.options.options_chosen.connect(self._read_again)
        self.options.units_chosen.connect(self._widen)
        self.options.no_target.committed.connect(self._fill_gaps)
        self.preview.role_given.connect(self._give_role)
        self.preview.coding_given.connect(self._give_coding)
        self.preview.lists_changed.connect(self._check)
        self.verdict.confirmed.connect(self.accept)
        self.verdict.cancelled.connect(self.reject)
        Drops(self).dropped.connect(self.add_files, Qt.ConnectionType.QueuedConnection)

    @property
    def source(self) -> ImportSource:
        return self.sources[self.tabs.currentIndex()]

    def add_files(self, paths: Sequence[Path]) -> None:
        known = {source.given: source for source in self.sources}
        taken = [source.partner for source in self.sources]
        pairs = partners([*(path for path in known if isinstance(path, Path)), *paths])
        for path in sorted(paths, key=_place):
            if path not in (*known, *taken, *pairs.values()):
                self.add(ImportSource(path, pairs.get(path)))
        for source in list(self.sources):
            if isinstance(source.given, Path) and source.given in pairs:
                self.pair_with(source, pairs[source.given])

    def add(self, source: ImportSource) -> None:
        self.sources.append(source)
        self.tabs.addTab(menu_text(source.name))
        self._read(source)

    def pair_with(self, source: ImportSource, partner: Path) -> None:
        """The file of targets needs no tab of its own."""
        for other in [one for one in self.sources if one.given == partner and one is not source]:
            self._remove(self.sources.index(other))
        at = self.sources.index(source)
        self.tabs.setTabToolTip(at, tooltip(f"With the targets in {partner.name}"))
        if source.partner != partner:
            source.partner = partner
            self._read(source)

    def _ask_partner(self) -> None:
        if path := dialogs.ask_file_to_open(self, "Targets from", _KINDS):
            self.pair_with(self.source, path)

    def done(self, result: int) -> None:
        for job in self._reading.values():
            job.abandon()
        self.verdict.stop()
        super().done(result)

    def _read(self, source: ImportSource) -> None:
        self._stop_reading(source)
        source.table, source.problem, asked = None, "", copy(source)
        self._reading[source] = Job(
            self._window,
            lambda job: asked.read(job.should_stop),
            partial(self._take, source),
            partial(self._take, source),
        )
        self._show_source()
        self._check()

    def _stop_reading(self, source: ImportSource) -> None:
        if job := self._reading.pop(source, None):
            job.abandon()

    def _take(self, source: ImportSource, outcome: Read | Exception) -> None:
        del self._reading[source]
        if isinstance(outcome, Read):
            source.take(outcome)
        else:
            source.problem = str(outcome)
        if source is self.source:
            self._show_source()
        self._check()
        if not isinstance(outcome, Read | ForgetlabError):
            raise outcome

    def _read_again(self, options: Options) -> None:
        self.source.options = options
        self._read(self.source)

    def _remove(self, at: int) -> None:
        if len(self.sources) == 1:
            self.reject()
            return
        self._stop_reading(self.sources.pop(at))
        self.tabs.removeTab(at)
        self._show_source()
        self._check()

    def _show_source(self) -> None:
        lists = [source.list_of(0) for source in self.sources if source.table]
        self.options.show_source(self.source)
        self.pair.setVisible(isinstance(self.source.given, Path))
        self.preview.show_source(self.source, lists)

    def _give_role(self, columns: list[range], role: Role) -> None:
        for source in self.sources:
            if source.has_columns_of(self.source):
                source.give_role(columns, Role(role))
        self._check()

    def _give_coding(self, columns: list[range], coding: str) -> None:
        try:
            for source in self.sources:
                if source.has_columns_of(self.source):
                    source.give_coding(columns, coding)
        except ForgetlabError as error:
            self.preview.show_problem(str(error))
        self._check()

    def _widen(self, role: Role, units: int) -> None:
        self.source.units = self.source.units | {Role(role): units}
        self._check()

    def _fill_gaps(self, value: float | None) -> None:
        self.verdict.wish(self.verdict.wishes._replace(no_target=value))

    def _check(self) -> None:
        self.preview.refresh()
        if self._reading:
            self.verdict.show_waiting(f"Reading {next(iter(self._reading)).name}…")
            return
        sources = list(map(copy, self.sources))
        origin = first_few([source.name for source in sources])
        self.verdict.check(lambda should_stop: [source.choice() for source in sources], origin)
