"""The main window. It connects the parts."""

from pathlib import Path

from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QDialog

from forgetlab.window.shell.bars import build_menus, build_toolbar
from forgetlab.window.shell.comparing_data import DataTools
from forgetlab.window.shell.coursework import Coursework
from forgetlab.window.shell.director import Director
from forgetlab.window.shell.parts import Parts
from forgetlab.window.shell.replay_check import ReplayCheck
from forgetlab.window.shell.screens import Screens
from forgetlab.window.shell.space_bar import SpaceBar
from forgetlab.window.watch.player import Player
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.jobs import end_jobs
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.storage.archive import SavedResult


class MainWindow(Parts):
    def __init__(self, saved: SavedResult, target: str | Path) -> None:
        super().__init__(saved.experiment)
        self.screens = Screens(self)
        self.coursework = Coursework(self, self.screens.show_lesson)
        self.data_tools = DataTools(self)
        build_menus(self, self.screens, self.coursework, self.data_tools)
        build_toolbar(self, self.screens)
        SpaceBar(self)
        self._connect_parts()
        self._connect_importer()
        self.files.show(saved, target)
        self.document.history.clear()
        self.workspace.restore()
        self._show_mode()
        self.watch.timeline.setFocus()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_close():
            event.ignore()
            return
        self.appearance.presenting.setChecked(False)
        self.workspace.remember()
        self.hide()
        self.shut_down()
        self.recovery.end()

    def shut_down(self) -> None:
        self.lessons.save_answers()
        for player in self.findChildren(Player):
            player.close()
        self.study.results.stop()
        end_jobs(self)

    def _connect_parts(self) -> None:
        self.document.changed.connect(self._show_document)
        self.stack.currentChanged.connect(self._show_title)
        self.panel.edited.connect(self.edit)
        self.by_hand.edited.connect(self.edit)
        self.pointer.edited.connect(self.edit)
        self.pointer.noted.connect(self._note)
        self.free_play.edited.connect(self.edit)
        self.watch.views_chosen.connect(self.controls.keep_views)
        self.by_hand.edited.connect(self.modes.watch_action.trigger)
        self.lessons.follow = Director(self).follow
        self.lessons.chosen.connect(self.screens.show_lesson)
        self.files.lesson_chosen.connect(self.screens.show_lesson)
        self.watch.item_clicked.connect(lambda: self.workspace.offer_page(self.inspector))
        self.inspector.export_asked.connect(self.exports.export)
        self.panel.preset_chosen.connect(self.files.open)
        self.watch.export_asked.connect(self.exports.export)
        self.study.results.pane.export_asked.connect(self.exports.export)
        self.study.results.run_picked.connect(self.replays.show)
        self.replays.started.connect(self.modes.watch_action.trigger)
        self.modes.study_shown.connect(self.player.pause)
        self.modes.study_shown.connect(self.replays.end)
        self.modes.study_shown.connect(self._show_mode)
        self.modes.watch_shown.connect(self._show_mode)
        self.study_controls.starting.connect(self.panel.commit_typing)
        self.files.opened.connect(self._show_opened)
        check = ReplayCheck(self)
        self.files.opened.connect(check.check_opened)
        self.study.results.run_picked.connect(check.check_picked)
        self.controls.wanted.connect(self.panel.commit_typing)
        self.files.saving.connect(self.panel.commit_typing)
        self.files.saving.connect(self.study.plan.commit_typing)
        self.files.leaving.connect(self.files.saving)
        self.files.leaving.connect(self.replays.end)
        for source in self.files, self.exports, self.replays, self.study_controls:
            source.noted.connect(self._note)

    def _connect_importer(self) -> None:
        importer = self.importer
        self.panel.conditions.patterns_wanted.connect(importer.import_for)
        self.panel.pattern_buttons.offer(
            importer.import_action,
            importer.edit_action,
            importer.words_action,
            importer.paste_action,
            importer.new_action,
        )
        importer.starting.connect(self.panel.commit_typing)
        importer.starting.connect(self.replays.end)
        importer.taken.connect(self.modes.watch_action.trigger)
        importer.noted.connect(self._note)
        importer.experiment_dropped.connect(self.files.open)
        importer.lesson_dropped.connect(self.screens.show_lesson)
        importer.words_given.connect(self._start_on_words)

    def _start_on_words(self, experiment: Experiment, dialog: QDialog) -> None:
        """The dialog stays, with what was typed, unless the experiment in use can be given up."""
        if self.files.may_replace():
            dialog.accept()
            self.files.show_unsaved(SavedResult(experiment))
            self.screens.play()

    def _show_opened(self, saved: SavedResult) -> None:
        if saved.study:
            self.modes.study_action.trigger()
        elif key := saved.experiment.patterns.missing_key:
            title = f"Choose the folder with {saved.experiment.patterns.label}"
            if folder := dialogs.ask_folder(self, title):
                self.document.replace(saved.experiment.changed({key: folder}))

    def _show_mode(self) -> None:
        self.workspace.allow_pages(
            [self.inspector, self.by_hand, self.free_play], not self.modes.is_study
        )

    def _show_document(self, before: Experiment | None) -> None:
        experiment = self.document.experiment
        self.panel.set_experiment(experiment)
        if before is None or before.watch.views != experiment.watch.views:
            self.watch.follow_experiment(experiment.watch.views)
        self._show_title()

    def _show_title(self) -> None:
        document = self.document
        name = document.path.name if document.path else document.experiment.name
        if self.stack.currentWidget() is self.home:
            name = "Home"
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – Forgetlab")
        self.setWindowModified(document.is_modified)

    def _note(self, text: str) -> None:
        self.toast.say(text)
        self._show_title()
