"""How numbers and text are spelt in a cell, going in and coming out."""

import re
import unicodedata
from typing import Any

import numpy as np

NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
LARGEST = 3.4028235e38  # The greatest single-precision number, as it is printed.

ERROR_VALUES = {
    "#DIV/0!",
    "#N/A",
    "#NAME?",
    "#NULL!",
    "#NUM!",
    "#REF!",
    "#VALUE!",
    "#SPILL!",
    "#CALC!",
}

_NUMBER = re.compile(NUMBER)
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_FIGURES = re.compile(r"[\W\d_]*\d[\W\d_]*")
_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b"))


def tidy(cell: str) -> str:
    """Without stray spaces, or the apostrophe that `guarded` adds, and with accents composed."""
    text = unicodedata.normalize("NFC", cell.translate(_INVISIBLE)).strip()
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def guarded(text: str) -> str:
    """With an apostrophe before what a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def parse_number(cell: str) -> float | None:
    text = unicodedata.normalize("NFKC", tidy(cell)).replace("−", "-").replace(",", ".")
    if not _NUMBER.fullmatch(text):
        return None
    return value if abs(value := float(text)) <= LARGEST else None


def looks_numeric(cell: str) -> bool:
    """True also of dates, percentages and the like, which must not pass for words."""
    return bool(_FIGURES.fullmatch(cell)) or bool(_NUMBER.fullmatch(cell))


def number_text(value: np.floating[Any]) -> str:
    return str(value).removesuffix(".0") if value else "0"
