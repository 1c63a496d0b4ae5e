from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip

from app.panel_driving import choose, enter, show
from forgetlab.window.panels.form import SettingsForm
from forgetlab.window.panels.values import Unreadable, read_value, stepped, write_value
from forgetlab_engine.errors import SettingError
from forgetlab_engine.settings import Settings, setting


class Page(Settings):
    width: float = setting(0.5, "Width", "Across <b>x</b>.", main=True, gt=0, le=10)
    dots: int = setting(300, "Dots", "For each inch.", main=True, ge=1)
    form: Literal["png", "svg"] = setting(
        "png", "Format", "Of the file.", main=True, choices={"png": "PNG", "svg": "SVG"}
    )
    smooth: bool = setting(True, "Smooth", "Edges.")
    margin: float = setting(0.1, "Margin", "All round.", ge=0)
    ticks: tuple[int, ...] = setting((1, 2), "Ticks", "On the axis.")
    title: str = setting("", "Title", "Above.")
    private: int = 0

    def model_post_init(self, _):
        if self.margin >= self.width:
            raise SettingError("margin", "must be less than the width.")


REAL, WHOLE = Page.model_fields["width"], Page.model_fields["dots"]


@pytest.fixture
def form(qtbot):
    return show(qtbot, SettingsForm(Page()))


@pytest.mark.parametrize(
    ("text", "declared", "value"),
    [
        ("12/216", REAL, 12 / 216),
        ("1e-4", REAL, 0.0001),
        (" 0,125 ", REAL, 0.125),
        ("10,000", WHOLE, 10_000),
        ("1e3", WHOLE, 1000),
        ("9223372036854775807", WHOLE, 2**63 - 1),
    ],
)
def test_numbers_are_read_as_typed(text, declared, value):
    assert read_value(text, declared) == value


@pytest.mark.parametrize(
    ("text", "declared"),
    [("1,500", REAL), ("1.000", WHOLE), ("", REAL), ("1/0", REAL), ("nan", REAL), ("1e999", WHOLE)],
)
def test_ambiguous_or_senseless_numbers_are_refused(text, declared):
    assert isinstance(read_value(text, declared), Unreadable)


@given(st.floats(allow_nan=False, allow_infinity=False) | st.fractions(0, 9).map(float))
def test_a_shown_number_reads_back_exactly(value):
    assert read_value(write_value(value), REAL) == value


@pytest.mark.parametrize(
    ("text", "steps", "moved"),
    [("0.2", 1, "0.3"), ("0,09", 1, "0.10"), ("12/216", 1, "13/216"), ("0.1", -1, "0.1")],
)
def test_steps_move_the_last_digit_within_the_range(text, steps, moved):
    assert stepped(text, steps, REAL) == moved


def test_each_type_of_setting_can_be_edited(form, qtbot):
    rows = form.fields.rows
    with qtbot.waitSignal(form.edited) as signal:
        enter(rows["width"], "12/7")
    assert signal.args == [Page(width=12 / 7), "Width"]
    qtbot.keyClick(rows["dots"].editor, Qt.Key.Key_Up)
    rows["smooth"].editor.click()
    choose(rows["form"].editor, "svg")
    enter(rows["ticks"], "3 4, 5")
    enter(rows["title"], "=1+1")
    assert form.settings == Page(
        width=12 / 7, dots=301, smooth=False, form="svg", ticks=(3, 4, 5), title="=1+1"
    )
    assert "private" not in rows


def test_minor_settings_fold(form):
    rows = form.fields.rows
    assert rows["width"].isVisible() and not rows["smooth"].isVisible()
    form.fields.fold.button.click()
    assert rows["smooth"].isVisible()


@pytest.mark.parametrize(("key", "text"), [("width", "11"), ("dots", "2.5"), ("ticks", "1, x")])
def test_a_bad_value_stays_as_typed_until_escape(form, qtbot, key, text):
    row = form.fields.rows[key]
    before = row.editor.text()
    with qtbot.assertNotEmitted(form.edited):
        enter(row, text)
    assert (row.editor.text(), form.is_valid) == (text, False)
    assert row.message.isVisible() and row.message.text().startswith("Must be")
    qtbot.keyClick(row.editor, Qt.Key.Key_Escape)
    assert (row.editor.text(), form.is_valid, row.message.isVisible()) == (before, True, False)


def test_a_refused_edit_blocks_no_other(form):
    rows = form.fields.rows
    enter(rows["margin"], "2")
    enter(rows["dots"], "72")
    assert form.settings == Page(dots=72)
    enter(rows["width"], "3")
    enter(rows["margin"], "2.0")
    assert form.settings == Page(dots=72, margin=2, width=3) and form.is_valid


@pytest.mark.parametrize("key", ["width", "form"])
def test_the_wheel_changes_nothing(form, key):
    editor, at = form.fields.rows[key].editor, QPointF(5, 5)
    editor.setFocus()
    plain = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(editor, QWheelEvent(at, at, QPoint(), QPoint(0, -120), *plain, False))
    assert form.settings == Page()


def test_f1_shows_help_with_range_and_default_as_plain_text(form, qtbot):
    qtbot.keyClick(form.fields.rows["width"].editor, Qt.Key.Key_F1)
    shown = QToolTip.text()
    QToolTip.hideText()
    assert "&lt;b&gt;x" in shown and "Above 0 and at most 10. Default: 0.5." in shown
