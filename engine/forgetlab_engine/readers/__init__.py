"""Users' own pattern files, read in three steps.

`read_file` or `read_text` gives a SourceTable. `proposed` or `choose` gives its columns their
roles, and `assemble` turns such choices into one PatternSet. `read_requests` does all three. They
may run on any thread: they work in short blocks, and raise ReadingStopped once `should_stop` is
true.
"""

from forgetlab_engine.readers.assembly import Assembled, assemble
from forgetlab_engine.readers.bounds import PatternFileError, ReadingStopped
from forgetlab_engine.readers.checks import (
    describe_conflicts,
    describe_target_range,
    find_conflicts,
)
from forgetlab_engine.readers.choosing import choose, with_coding
from forgetlab_engine.readers.from_arrays import declared_slots, read_arrays
from forgetlab_engine.readers.opening import SUFFIXES, read_file, read_idx, read_text
from forgetlab_engine.readers.pairing import file_of_targets, paired, partners
from forgetlab_engine.readers.proposal import proposed
from forgetlab_engine.readers.requests import Request, read_requests
from forgetlab_engine.readers.sample import sample_rows, sample_text
from forgetlab_engine.readers.table import Choice, Column, Role, SourceTable
from forgetlab_engine.readers.writing import exact_columns, exact_csv, numeric_csv
