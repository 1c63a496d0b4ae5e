"""Users' own pattern files, read in two steps.

`read_file` or `read_text` gives a SourceTable, whose columns have proposed roles. `assemble` turns
tables with confirmed roles into one PatternSet. Both may run on any thread: they work in short
blocks, and raise ReadingStopped once `should_stop` is true.
"""

from forgetlab_engine.readers.assembly import Assembled, assemble
from forgetlab_engine.readers.bounds import PatternFileError, ReadingStopped
from forgetlab_engine.readers.checks import (
    describe_conflicts,
    describe_target_range,
    find_conflicts,
)
from forgetlab_engine.readers.choosing import Choice, choose, with_coding
from forgetlab_engine.readers.from_arrays import declared_slots, read_arrays
from forgetlab_engine.readers.opening import SUFFIXES, read_file, read_text
from forgetlab_engine.readers.table import Column, Role, SourceTable
from forgetlab_engine.readers.writing import exact_columns, exact_csv, numeric_csv
