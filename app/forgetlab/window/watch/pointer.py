"""What the pointer does to the experiment: the offers and drags that a view's picks carry."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtWidgets import QMenu

from forgetlab.window.document import Document
from forgetlab.window.watch.page import WatchPage
from forgetlab.window.watch.player import Player
from forgetlab.window.watch.worker import Command
from forgetlab.window.widgets.text import menu_text
from forgetlab_engine.charts.picking import Offer
from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.views.watcher import Watcher
from forgetlab_engine.wording import capitalised


class PointerActs(QObject):
    """A drag is sketched as it goes, while time stands still, and becomes one edit when it ends."""

    edited = Signal(object, str)
    noted = Signal(str)

    def __init__(self, page: WatchPage, document: Document, player: Player) -> None:
        super().__init__(page)
        self._page, self._document, self._player = page, document, player
        self._wanted: Offer | None = None
        self._shown: Experiment | None = None
        self._is_sketching = self._was_playing = False
        for pane in page.panes:
            pane.canvas.offered.connect(self._show_menu)
            pane.canvas.dragged.connect(self._drag)
        player.framed.connect(self._sketch)
        player.failed.connect(self._sketch)

    def take(self, offer: Offer) -> None:
        if not offer.from_now:
            self._edit(offer.change, offer.label)
            return
        opened = self._document.openings

        def act(place: dict[str, Any]) -> None:
            acts = [*self._document.experiment.interventions, place | {"change": offer.change}]
            if opened == self._document.openings and self._edit(
                {"interventions": acts}, offer.label
            ):
                # The run stays there, so that the damage is seen before learning repairs it.
                self._player.do(Command(Watcher.go_to_act, len(acts) - 1, past=True))

        self._player.pause()
        self._player.do(Command(Watcher.place), act)

    def _show_menu(self, offers: Sequence[Offer], where: QPoint) -> None:
        menu = QMenu(self._page)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for offer in offers:
            menu.addAction(menu_text(offer.label), partial(self.take, offer))
        # Off the pointer, so that letting go of the button chooses nothing.
        menu.popup(where + QPoint(3, 3))

    def _drag(self, offer: Offer, ends: bool) -> None:
        self._was_playing |= self._player.playing
        self._player.pause()
        self._wanted = None if ends else offer
        if not ends:
            self._shown = self._shown or self._in_view()
            if not self._is_sketching:
                self._sketch()
            return
        self._shown = None
        if not self._edit(offer.change, offer.label):
            self._player.load(self._document.experiment, keep_place=True)
        if self._was_playing:
            self._was_playing = False
            self._player.play()

    def _in_view(self) -> Experiment:
        """No more of the experiment than a sketch needs, as all of it is checked at every move."""
        experiment, frame = self._document.experiment, self._player.frame
        names = experiment.condition_names
        # Conditions take their colours from their places, so those before stay too.
        last = max(names.index(variant.condition) for variant in experiment.watched())
        spare = {"watch.run": frame.run if frame else 1, "curve_points": 2, "figures": ()}
        return experiment.changed(spare).only(names[: last + 1])

    def _sketch(self) -> None:
        """Only once the last has been drawn, as a new load would cut it short."""
        offer, self._wanted, self._is_sketching = self._wanted, None, False
        if offer and self._shown and (sketch := self._changed(self._shown, offer.change)):
            self._is_sketching = True
            self._player.sketch(sketch)

    def _edit(self, change: dict[str, Any], what: str) -> bool:
        """Whether anything changed."""
        experiment = self._changed(self._document.experiment, change)
        if experiment is None or experiment == self._document.experiment:
            return False
        self.edited.emit(experiment, what)
        return True

    def _changed(self, experiment: Experiment, change: dict[str, Any]) -> Experiment | None:
        try:
            return experiment.changed(change)
        except SettingError as error:
            self.noted.emit(capitalised(error.problem))
            return None
