"""A PDF places each glyph itself, so its fonts need no tables for laying out text.

Matplotlib has fontTools cut those tables down all the same, which takes longer than the drawing.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fontTools import subset


class _Options(subset.Options):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.drop_tables += ["GDEF", "GPOS", "GSUB", "MATH", "kern"]


@contextmanager
def without_layout_tables() -> Iterator[None]:
    theirs, subset.Options = subset.Options, _Options
    try:
        yield
    finally:
        subset.Options = theirs
