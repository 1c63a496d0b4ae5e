"""Part of a lesson as a document, with its images checked and its links marked."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QImage,
    QImageReader,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextLength,
)
from PySide6.QtWidgets import QWidget

from forgetlab.window.widgets.text import tooltip
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.lessons import glossary
from forgetlab_engine.lessons.folder import LessonFolder
from forgetlab_engine.lessons.links import SCHEME

WEB_SCHEMES = "http", "https"
_MOST_IMAGE_MEGABYTES = 10
_MOST_MEGAPIXELS = 25
# Not SVG, which can draw other files into itself.
_IMAGE_FORMATS = b"png", b"jpeg", b"gif"
_Features = QTextDocument.MarkdownFeature


class Images:
    """One lesson's, each read once."""

    def __init__(self, folder: LessonFolder) -> None:
        self._folder, self._pixels, self._read = folder, 0, dict[Path, QImage]()

    def read(self, name: str) -> QImage:
        path = self._folder.file(name)
        if path in self._read:
            return self._read[path]
        if path.stat().st_size > _MOST_IMAGE_MEGABYTES * 10**6:
            raise ForgetlabError(f"{path.name} is larger than {_MOST_IMAGE_MEGABYTES} MB.")
        reader = QImageReader(str(path))
        reader.setDecideFormatFromContent(True)
        if reader.format().data() not in _IMAGE_FORMATS or not reader.size().isValid():
            raise ForgetlabError(f"{path.name} is not a PNG, JPEG or GIF image.")
        pixels = self._pixels + reader.size().width() * reader.size().height()
        if pixels > _MOST_MEGAPIXELS * 10**6:
            problem = f"the lesson's images would have over {_MOST_MEGAPIXELS} million pixels"
            raise ForgetlabError(f"With {path.name}, {problem}.")
        self._pixels = pixels
        if (picture := reader.read()).isNull():
            raise ForgetlabError(f"{path.name} is damaged.")
        self._read[path] = picture
        return picture


class LessonPage(QTextDocument):
    """Qt reads whatever file an image names once it is laid out, so none is left with its name."""

    def __init__(self, parent: QWidget, markdown: str, images: Images) -> None:
        super().__init__(parent)
        self._images, self._pictures = images, dict[str, QImage]()
        self._ink, line = parent.palette().text(), parent.fontMetrics().height()
        self.setUndoRedoEnabled(False)
        self.setDefaultFont(parent.font())
        self.setIndentWidth(1.5 * line)
        self.setMarkdown(markdown, _Features.MarkdownDialectGitHub | _Features.MarkdownNoHTML)
        self.setDocumentMargin(0)
        pieces, block = [], self.firstBlock()
        while block.isValid():
            spaced = block.blockFormat()
            spaced.setTopMargin(0.5 * line * bool(block.position()))
            spaced.setBottomMargin(0)
            QTextCursor(block).setBlockFormat(spaced)
            for piece in block.textFormats():
                look = QTextCharFormat(piece.format)
                pieces.append((block.position() + piece.start, piece.length, look))
            block = block.next()
        # From the end, so that added text moves no piece that is still to come.
        following = None
        for start, length, look in reversed(pieces):
            cursor = QTextCursor(self)
            address = look.anchorHref()
            # A link with emphasis in it is several pieces, and only its last gets the arrow.
            if QUrl(address).scheme() in WEB_SCHEMES and following != (start + length, address):
                cursor.setPosition(start + length)
                cursor.insertText("\N{NO-BREAK SPACE}↗", QTextCharFormat())
            following = start, address
            cursor.setPosition(start)
            cursor.setPosition(start + length, QTextCursor.MoveMode.KeepAnchor)
            if look.isAnchor() and QUrl(address).scheme() != SCHEME:
                self._mark_link(cursor, look)
            if look.isImageFormat():
                self._place_image(cursor, look)

    def fit_images(self, width: int, density: float) -> None:
        """Qt would shrink them without smoothing."""
        for name, whole in self._pictures.items():
            pixels = round(max(1, min(width, whole.width())) * density)
            picture = whole.scaledToWidth(pixels, Qt.TransformationMode.SmoothTransformation)
            picture.setDevicePixelRatio(density)
            self.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), picture)
        self.markContentsDirty(0, self.characterCount())

    def _mark_link(self, cursor: QTextCursor, look: QTextCharFormat) -> None:
        """Only steps keep the colour of a link. One that leads nowhere becomes plain text."""
        link = QUrl(look.anchorHref())
        is_web = link.scheme() in WEB_SCHEMES
        look.setForeground(self._ink)
        if link.scheme() == glossary.SCHEME:
            with suppress(ForgetlabError):
                look.setToolTip(tooltip(glossary.definitions()[glossary.term_named(link.path())]))
                look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.DotLine)
                cursor.setCharFormat(look)
                return
        look.setAnchor(is_web)
        look.setAnchorHref(look.anchorHref() if is_web else "")
        look.setFontUnderline(is_web)
        look.setToolTip(tooltip(address_of(link)) if is_web else "")
        cursor.setCharFormat(look)

    def _place_image(self, cursor: QTextCursor, look: QTextCharFormat) -> None:
        image = look.toImageFormat()
        try:
            picture = self._images.read(unquote(image.name()))
        except ForgetlabError as error:
            cursor.insertText(f"[Image not shown. {error}]", QTextCharFormat())
            return
        image.setName(f"image:{cursor.position()}")
        image.setMaximumWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
        self._pictures[image.name()] = picture
        self.addResource(QTextDocument.ResourceType.ImageResource, QUrl(image.name()), picture)
        cursor.setCharFormat(image)


def address_of(link: QUrl) -> str:
    """In ASCII and with no user's name, so that it cannot pass for another site's."""
    shown = QUrl(link)
    shown.setAuthority(link.authority(QUrl.ComponentFormattingOption.FullyEncoded).split("@")[-1])
    return bytes(shown.toEncoded().data()).decode()
