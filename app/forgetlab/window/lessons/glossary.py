"""The glossary's window."""

from html import escape

from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QTextBrowser, QVBoxLayout, QWidget

from forgetlab_engine.lessons.glossary import definitions, terms_in


class Glossary(QDialog):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setWindowTitle("Glossary")
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the glossary")
        self.text = QTextBrowser()
        layout = QVBoxLayout(self)
        layout.addWidget(self.search)
        layout.addWidget(self.text)
        self.resize(30 * self.fontMetrics().height(), 24 * self.fontMetrics().height())
        self.search.textChanged.connect(self._list)

    def look_up(self, term: str = "") -> None:
        """With no term, those in the tooltip of the control under the pointer or in focus."""
        controls = QApplication.widgetAt(self.cursor().pos()), QApplication.focusWidget()
        tips = (terms_in(one.toolTip()) for one in controls if one)
        self.search.setText(term or ", ".join(next(filter(None, tips), [])))
        self._list()
        self.show()
        self.raise_()

    def _list(self) -> None:
        words = [word.strip() for word in self.search.text().lower().split(",")]
        found = [term for term in definitions() if any(word in term.lower() for word in words)]
        entries = [f"<p><b>{term}.</b> {escape(definitions()[term])}</p>" for term in found]
        self.text.setHtml("".join(entries) or "No term has these letters.")
