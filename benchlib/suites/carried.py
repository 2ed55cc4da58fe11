"""Where decisions lie in the pinned versions of a project, kept so that scoring needs no source.

The table has a row for each version and a column for each decision. One row is much like the next,
so it is stored compressed. It holds nothing that cannot be worked out again.
"""

import zlib
from collections import defaultdict
from pathlib import Path

import msgspec
from msgspec import Struct

from benchlib.errors import warn
from benchlib.files import write
from benchlib.suites import journal

_MAX_BYTES = 256 << 20  # of the table, unpacked

# The file's new name or "", and how far each line has moved. None: the code is not there.
Move = tuple[str, tuple[int, ...]] | None
Table = defaultdict[str, dict[str, Move]]  # by the pin's digest, then by the decision's id


class _Line(Struct):
    """The whole table. After a merge there are two, and both hold."""

    schema_version: int
    decisions: list[str]
    table: bytes


def read(decisions: Path) -> Table:
    table, path = Table(dict), journal.beside(decisions, journal.CARRIED)
    for line in journal.read(path, _Line, "table of carried decisions"):
        try:
            unpacked = zlib.decompressobj().decompress(line.table, _MAX_BYTES)
            rows = msgspec.json.decode(unpacked, type=dict[str, list[Move | bool]])
        except (zlib.error, msgspec.DecodeError):
            warn(f"{path}: damaged; delete it, and run `benchlib suite fetch`")
            continue
        for pin, row in rows.items():
            cells = zip(line.decisions, row, strict=False)
            table[pin].update({name: x for name, x in cells if not isinstance(x, bool)})
    return table


def save(decisions: Path, table: Table, names: list[str]) -> None:
    """With a column for each of `names`. False stands for a cell that has not been worked out."""
    rows = {pin: [row.get(name, False) for name in names] for pin, row in table.items() if row}
    path = journal.beside(decisions, journal.CARRIED)
    journal.prepare(path)
    line = _Line(1, names, zlib.compress(msgspec.json.encode(rows)))
    write(path, msgspec.json.encode(line) + b"\n")
