"""The panels on either side of the plots, and the layout that is remembered between launches."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QSettings, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import (
    QApplication,
    QDockWidget,
    QMainWindow,
    QMenu,
    QStackedWidget,
    QToolBar,
    QWidget,
)

from forgetlab.window.watch.page import WatchPage
from forgetlab.window.widgets.actions import Action, toggle

_USUAL_SIZE = 1440, 860
# Rises with each change to the docks, so that an older layout is passed over.
_LAYOUT = 2
_PANEL_EMS = 19
_SIDE_EMS = 21
# With less room than this for the plots, opening one panel closes the other.
_LEAST_PLOT_EMS = 55
# Of the window's width, for either panel, however large the text.
_LARGEST_SHARE = 0.27


class Workspace(QObject):
    """`pages` are the side panel's, by their titles. The one that is `lesson` has its own room."""

    def __init__(
        self,
        bench: QMainWindow,
        panel: QWidget,
        pages: dict[str, QWidget],
        lesson: QWidget,
        watch: WatchPage,
    ) -> None:
        super().__init__(bench)
        self._bench, self._window, self._watch = bench, bench.window(), watch
        self.side = QStackedWidget()
        self._lesson = lesson
        for page in pages.values():
            if page is not lesson:
                self.side.addWidget(page)
        self._panel_dock = self._dock("Experiment", panel, Qt.DockWidgetArea.LeftDockWidgetArea)
        self._side_dock = self._dock("Side panel", self.side, Qt.DockWidgetArea.RightDockWidgetArea)
        self._lesson_dock = self._dock("Lesson", lesson, Qt.DockWidgetArea.RightDockWidgetArea)
        bench.splitDockWidget(self._side_dock, self._lesson_dock, Qt.Orientation.Horizontal)
        self.panel_action = toggle(self, "&Experiment settings", self._show_panel, "F9")
        self.panel_action.set_picture("tune-variant")
        self.panel_action.setPriority(Action.Priority.LowPriority)
        self.page_actions: dict[QWidget, Action] = {}
        for number, (title, page) in enumerate(pages.items(), 3):
            action = Action(self, title, partial(self._toggle, page), f"Ctrl+{number}")
            action.setCheckable(True)
            self.page_actions[page] = action
        self.side.currentChanged.connect(self._show_checks)
        self._panel_was_shown = True
        self._set_aside: QWidget | None = None

    def fill_menu(self, menu: QMenu) -> None:
        menu.addActions([self.panel_action, *self.page_actions.values()])
        menu.addAction(Action(self, "&Reset the layout", self.reset))

    def fill_toolbar(self, bar: QToolBar) -> None:
        bar.addActions(list(self.page_actions.values()))

    def show_page(self, page: QWidget) -> None:
        dock = self._dock_of(page)
        if dock.isHidden():
            if not self._right_docks():
                self._panel_was_shown = self.panel_action.isChecked()
            dock.show()
            if not self._has_room_for_panel():
                self.panel_action.setChecked(False)
            self._fit_right()
        if page is not self._lesson:
            self.side.setCurrentWidget(page)
        self._show_checks()

    def offer_page(self, page: QWidget) -> None:
        """Unless the side panel is in use for something else."""
        if self._side_dock.isHidden():
            self.show_page(page)

    def allow_pages(self, pages: Sequence[QWidget], allowed: bool) -> None:
        """A page that had to close for this comes back when it is allowed again."""
        for page in pages:
            self.page_actions[page].setEnabled(allowed)
        shown = None if self._side_dock.isHidden() else self.side.currentWidget()
        if allowed:
            if self._set_aside and not shown:
                self.show_page(self._set_aside)
            self._set_aside = None
        elif shown in pages:
            self._set_aside = shown
            self._close(self._side_dock)

    def set_presenting(self, presenting: bool) -> None:
        self._panel_was_shown = not presenting
        has_room = not self._right_docks() or self._has_room_for_panel()
        self.panel_action.setChecked(has_room and not presenting)
        self._fit(self._panel_dock, _PANEL_EMS)
        self._fit_right()

    def reset(self) -> None:
        self._lesson_dock.hide()
        self._side_dock.hide()
        self.panel_action.setChecked(True)
        self._fit(self._panel_dock, _PANEL_EMS)
        self._watch.reset_layout()
        self._show_checks()

    def restore(self) -> None:
        window = self._window
        window.resize(*_USUAL_SIZE)
        if window.size() != window.size().boundedTo(window.screen().availableSize()):
            window.resize(window.screen().availableSize() * 0.9)
            window.setWindowState(Qt.WindowState.WindowMaximized)
        self.reset()
        layout: Any = QSettings().value("layout")
        if layout:
            window.restoreGeometry(layout["geometry"])
            self._bench.restoreState(layout["docks"], _LAYOUT)
            self._watch.restore_layout(layout["watch"])
            self.side.setCurrentIndex(layout["page"])
            self.panel_action.setChecked(not self._panel_dock.isHidden())
            self._show_checks()

    def remember(self) -> None:
        layout = {
            "geometry": self._window.saveGeometry(),
            "docks": self._bench.saveState(_LAYOUT),
            "watch": self._watch.layout_state(),
            "page": self.side.currentIndex(),
        }
        QSettings().setValue("layout", layout)

    def _dock(self, title: str, content: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = QDockWidget(title, self._bench)
        dock.setObjectName(title)
        dock.setFeatures(QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
        dock.setTitleBarWidget(QWidget())
        dock.setWidget(content)
        self._bench.addDockWidget(area, dock)
        return dock

    def _dock_of(self, page: QWidget) -> QDockWidget:
        return self._lesson_dock if page is self._lesson else self._side_dock

    def _right_docks(self) -> list[QDockWidget]:
        return [dock for dock in (self._side_dock, self._lesson_dock) if not dock.isHidden()]

    def _has_room_for_panel(self) -> bool:
        ems = _PANEL_EMS + len(self._right_docks()) * _SIDE_EMS + _LEAST_PLOT_EMS
        return self._window.width() >= _pixels(ems)

    def _show_panel(self, is_shown: bool) -> None:
        if is_shown and len(self._right_docks()) > 1 and not self._has_room_for_panel():
            self._side_dock.hide()
            self._fit_right()
            self._show_checks()
        self._panel_dock.setVisible(is_shown)

    def _fit_right(self) -> None:
        if docks := self._right_docks():
            width = min(_pixels(_SIDE_EMS), round(_LARGEST_SHARE * self._window.width()))
            self._bench.resizeDocks(docks, [width] * len(docks), Qt.Orientation.Horizontal)

    def _fit(self, dock: QDockWidget, ems: int) -> None:
        width = min(_pixels(ems), round(_LARGEST_SHARE * self._window.width()))
        self._bench.resizeDocks([dock], [width], Qt.Orientation.Horizontal)

    def _is_shown(self, page: QWidget) -> bool:
        is_in_front = page in (self._lesson, self.side.currentWidget())
        return is_in_front and not self._dock_of(page).isHidden()

    def _toggle(self, page: QWidget) -> None:
        if self._is_shown(page):
            self._close(self._dock_of(page))
        else:
            self.show_page(page)

    def _close(self, dock: QDockWidget) -> None:
        # Or Qt hands the focus to the run number, which would then take Space as typing.
        if dock.isAncestorOf(self._window.focusWidget() or self._window):
            self._watch.timeline.setFocus()
        dock.hide()
        self._fit_right()
        if self._panel_was_shown and (not self._right_docks() or self._has_room_for_panel()):
            self.panel_action.setChecked(True)
        self._show_checks()

    def _show_checks(self) -> None:
        for page, action in self.page_actions.items():
            action.setChecked(self._is_shown(page))


def _pixels(ems: int) -> int:
    """By the application's font, as a widget hears of a new one only later."""
    return ems * QFontMetrics(QApplication.font()).height()
