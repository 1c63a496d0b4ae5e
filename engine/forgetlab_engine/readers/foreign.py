"""Formats that are not read, known by how they begin, so that each is refused by its name."""

import re

from forgetlab_engine.readers.bounds import Reading

_AS_TABLE = "Save its patterns as CSV or XLSX."
_AS_ARRAYS = "Save its arrays with numpy.savez, as inputs and targets."
_UNPACK = "Unpack it, and choose the files in it."
_PICTURES = "Put the pictures in one array, and save it with numpy.save."
_TEXT = rb"(?:\xef\xbb\xbf)?\s*+"
_REMARKS = _TEXT + rb"(?:[#%][^\n]*+\s*+)*+"
_FORMATS = [
    ("an ARFF file", _REMARKS + rb"(?i:@relation)\s", _AS_TABLE),
    ("a tlearn file", _TEXT + rb"(?i:distributed|localist)\s+\d+\s+[-\d.*]", _AS_TABLE),
    ("a Xerion example file", _REMARKS + rb"(?:[-\d.]++\s*+){2,}+,\s[-\d.\s]++;", _AS_TABLE),
    ("an SNNS pattern file", _TEXT + rb"SNNS ", _AS_TABLE),
    ("a LIBSVM file", _REMARKS + rb"[-+\d.]+(?: \d+:[-+\d.e]+){2}", _AS_TABLE),
    ("JSON", _TEXT + rb'(?:\{\s*"|\[\s*[\[{])', _AS_TABLE),
    ("XML or HTML", _TEXT + rb"(?i:<\?xml|<!doctype|<html|<table)", _AS_TABLE),
    ("rich text", rb"\{\\rtf", _AS_TABLE),
    ("a PDF file", rb"%PDF-", _AS_TABLE),
    ("an XLS workbook, or a workbook with a password", rb"\xd0\xcf\x11\xe0", _AS_TABLE),
    ("an OpenDocument file", rb"PK.{28}mimetypeapplication/vnd\.oasis", _AS_TABLE),
    ("an XLSB workbook", rb"PK\x03\x04.*xl/(?:_rels/)?workbook\.bin", _AS_TABLE),
    ("a Word document", rb"PK\x03\x04.*word/(?:_rels/)?document\.xml", _AS_TABLE),
    ("a MATLAB file", rb"MATLAB \d\.\d", _AS_TABLE),
    ("an R data file", rb"(?:RD[AX]\d\n)?X\n\0\0\0", _AS_TABLE),
    ("an SPSS file", rb"\$FL[23]", _AS_TABLE),
    ("a Stata file", rb"<stata_dta>", _AS_TABLE),
    ("a Parquet or Arrow file", rb"PAR1\x15|ARROW1\0", _AS_TABLE),
    ("an SQLite database", rb"SQLite format 3\0", _AS_TABLE),
    ("an HDF5 file", rb"\x89HDF", _AS_ARRAYS),
    ("a pickle, which could run code", rb"\x80[\x02-\x05]|PK.{28,200}/data\.pkl", _AS_ARRAYS),
    ("a picture", rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*", _PICTURES),
    ("a zip archive", rb"PK\x03\x04", _UNPACK),
    ("a tar archive", rb".{257}ustar[ \0]", _UNPACK),
    ("a bzip2, xz or 7z file", rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf", _UNPACK),
]


def refuse_foreign(data: bytes, reading: Reading) -> None:
    for name, start, advice in _FORMATS:
        if re.match(start, data[: 2**16], re.DOTALL):
            raise reading.error(f"Forgetlab does not read it, as it is {name}. {advice}")
