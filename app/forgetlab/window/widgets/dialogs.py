"""Asking for files, and telling the user that something went wrong."""

import re
from collections.abc import Mapping
from functools import reduce
from itertools import count
from operator import or_
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from forgetlab_engine.errors import ForgetlabError

Button = QMessageBox.StandardButton
_OR_ALL = ";;All files (*)"


def message(
    parent: QWidget | None, text: str, picture: QMessageBox.Icon, buttons: Button = Button.Ok
) -> QMessageBox:
    box = QMessageBox(picture, "Forgetlab", "", buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def choose(parent: QWidget, question: str, choices: Mapping[Button, str]) -> int:
    """`choices` names the buttons, of which the first is the default. Cancel is always there."""
    box = message(parent, question, QMessageBox.Icon.Question, reduce(or_, choices, Button.Cancel))
    for button, text in choices.items():
        box.button(button).setText(text)
    box.setDefaultButton(next(iter(choices)))
    return box.exec()


def show_error(parent: QWidget, error: Exception) -> None:
    """Anything but a ForgetlabError is our fault, and goes on to the handler for those."""
    if not isinstance(error, ForgetlabError):
        raise error
    message(parent, str(error), QMessageBox.Icon.Warning).open()


def ask_file_to_open(parent: QWidget, title: str, kinds: str) -> Path | None:
    return _remembered(QFileDialog.getOpenFileName(parent, title, _folder(), kinds + _OR_ALL)[0])


def ask_files_to_open(parent: QWidget, title: str, kinds: str) -> list[Path]:
    chosen, _ = QFileDialog.getOpenFileNames(parent, title, _folder(), kinds + _OR_ALL)
    return [path for path in map(_remembered, chosen) if path]


def ask_folder(parent: QWidget, title: str) -> Path | None:
    return _remembered(QFileDialog.getExistingDirectory(parent, title, _folder()))


def ask_new_folder(parent: QWidget, title: str, name: str) -> Path | None:
    """The chosen folder if it is empty, or else a new one in it, so that nothing is replaced."""
    chosen = ask_folder(parent, title)
    if chosen is None or not any(chosen.glob("*")):
        return chosen
    stem = file_stem(name)
    folders = (chosen / (stem if number == 1 else f"{stem}-{number}") for number in count(1))
    return next(folder for folder in folders if not folder.exists())


def file_stem(name: str) -> str:
    return re.sub(r"\W+", "-", name.lower()).strip("-")[:60] or "experiment"


def ask_file_to_save(
    parent: QWidget, title: str, name: str, kinds: Mapping[str, str]
) -> Path | None:
    """`kinds` maps each suffix to its description. The dialog adds it before asking to replace."""
    filters = {f"{what} (*{suffix})": suffix for suffix, what in kinds.items()}
    dialog = QFileDialog(parent, title, _folder())
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(filters))
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
    dialog.selectFile(name + next(iter(kinds)))
    chosen = dialog.selectedFiles()[0] if dialog.exec() else ""
    dialog.deleteLater()
    return _remembered(chosen)


def _folder() -> str:
    return str(QSettings().value("folder", Path.cwd()))


def _remembered(chosen: str) -> Path | None:
    if not chosen:
        return None
    QSettings().setValue("folder", str(Path(chosen).parent))
    return Path(chosen)
