"""Cuts Qt's 32 MB of ICU data on Linux down to what sorting names and telling the time need."""

import re
import struct
import subprocess
from itertools import pairwise
from pathlib import Path

# Character tables, the common sorting order, and the tables that belong to no one language.
_KEPT = re.compile(rb"[^/]+/(.*\.(icu|nrm)|coll/root\.res|[A-Za-z0-9]{4,}\.res)")


def trim_icu(library: Path, work: Path) -> None:
    """The library holds one array: a header, a table of names and offsets, and the items."""
    content = library.read_bytes()
    start = content.index(b"CmnD") - 12
    table = start + struct.unpack_from("=H", content, start)[0]
    header, body = content[start:table], content[table:]
    (count,) = struct.unpack_from("=I", body)
    items = {}
    # The last item's end is not recorded. It names time zones in Zulu, and can go.
    for (name_at, begin), (_, end) in pairwise(struct.iter_unpack("=II", body[4 : 4 + 8 * count])):
        name = body[name_at : body.index(0, name_at) + 1]
        if _KEPT.fullmatch(name[:-1]):
            items[name] = body[begin:end]

    name_at = 4 + 8 * len(items)
    item_at = first_item = (name_at + sum(map(len, items)) + 15) // 16 * 16
    index = struct.pack("=I", len(items))
    for name, item in items.items():
        index += struct.pack("=II", name_at, item_at)
        name_at, item_at = name_at + len(name), item_at + len(item)
    index = (index + b"".join(items)).ljust(first_item, b"\0")
    (work / "icu.dat").write_bytes(header + index + b"".join(items.values()))

    symbol = f"icudt{library.suffix[1:]}_dat"
    source = f'.section .rodata\n.balign 16\n.globl {symbol}\n{symbol}: .incbin "icu.dat"\n'
    subprocess.run(["as", "-o", "icu.o"], input=source, text=True, cwd=work, check=True)
    link = ["ld", "-shared", "-z", "noexecstack", "-soname", library.name]
    subprocess.run([*link, "-o", str(library), "icu.o"], cwd=work, check=True)
