"""A list whose rows have tick boxes."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QListWidget

from forgetlab.window.widgets.basic import outline_tick_boxes


class TickList(QListWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        outline_tick_boxes(self)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            outline_tick_boxes(self)
