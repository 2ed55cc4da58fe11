"""The triage queue as a CSV for a spreadsheet, and the decisions that come back in it.

An id spells out its issue's lines and kinds, so a sheet is read back without the runs. In
`t3fa9c1e207bb-10C89-12C89.564`, line 10 has CWE-89, and line 12 has CWE-89 and CWE-564. The digest
in front ties the id to its case and file (8 digits), and to the code there (4).
"""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import pandas as pd

from benchlib import taxonomy
from benchlib.errors import InputError
from benchlib.files import read_text, write
from benchlib.model import digest
from benchlib.report.results import to_csv
from benchlib.suites import decisions, sheets
from benchlib.suites.decisions import Answer, Place, Spot
from benchlib.triage.decisions import Ledger
from benchlib.triage.queue import Question

COLUMNS = ("id", "case", "file", "line", "cwe", "title", "found_by", "decision", "reason")
MAX_BYTES = 64 << 20
_ID = re.compile(r"t([0-9a-f]{8})([0-9a-f]{4})((?:-\d+c(?:\d+(?:\.\d+)*)?)+)(?:-r([0-9a-f]{8}))?")
# A spreadsheet takes `false` for a truth value, and saves it in the user's language.
_FALSE = ("false", "falsch", "faux", "falso", "onwaar")
_ANSWERS: dict[str, Answer] = {"real": "real", "true": "real", "ignore": "ignore"}
_ANSWERS |= dict.fromkeys(_FALSE, "false")


def _seal(place: Place) -> str:
    return digest(place.case, place.file, [(x.line, x.cwes) for x in place.spots], place.rule)[:8]


def _state(ledger: Ledger, place: Place) -> str:
    case = ledger.cases[place.case]
    if case.pin:
        return digest(decisions.pin_of(case))[:4]
    anchor = ledger.code.code(case, place.file).anchor([spot.line for spot in place.spots])
    return digest(anchor and anchor.digest)[:4]


def _id(ledger: Ledger, place: Place) -> str:
    spots = "".join(f"-{x.line}C{'.'.join(map(str, x.cwes))}" for x in place.spots)
    return f"t{_seal(place)}{_state(ledger, place)}{spots}{place.rule and '-R' + place.rule}"


def export(ledger: Ledger, queue: Sequence[Question], out: Path) -> None:
    """A sheet whose decisions have not been applied is never written over."""
    if out.is_file() and out.stat().st_size:
        stored = {_seal(x.place) for x in decisions.read(ledger.path)}
        rows = (row for _, row in _rows(out) if row["decision"])
        if any(row["id"][1:9].lower() not in stored for row in rows):
            raise InputError(f"{out}: holds decisions; `triage apply` it, or choose another --out")
    ids = {x.place: _id(ledger, x.place) for x in sorted(queue, key=lambda x: x.case.id)}
    table = [
        (
            *(ids[x.place], x.case.id, x.issue.file, x.issue.line),
            taxonomy.cwe_names((x.issue.cwe,) if x.issue.cwe else ()),
            *(x.issue.title[:1000], "; ".join(x.found_by), "", ""),
        )
        for x in queue
    ]
    write(out, to_csv(pd.DataFrame(table, columns=COLUMNS, dtype=object)))


def _is_header(cells: list[str]) -> bool:
    names = [*map(sheets.heading, cells)]
    return all(names.count(name) == 1 for name in ("id", "file", "decision"))


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Rows below the header, with their line numbers."""
    text = read_text(path, MAX_BYTES)
    if not (header := sheets.find_header(text, _is_header)):
        raise InputError(f"{path}: no header with id, file and decision, as `triage export` writes")
    names = [*map(sheets.heading, header[2])]
    for number, cells in sheets.rows(path, text, header):
        own = zip(names, map(str.strip, cells), strict=False)
        yield number, dict.fromkeys(COLUMNS, "") | dict(own)


def _place(ledger: Ledger, row: dict[str, str], where: str) -> Place:
    if not (parts := _ID.fullmatch(row["id"].lower())):
        raise InputError(f"{where}: {row['id']!r} is not an id of `triage export`; restore it")
    written = (spot.partition("c") for spot in parts[3].split("-")[1:])
    spots = [Spot(int(n), tuple(map(int, re.findall(r"\d+", cwes)))) for n, _, cwes in written]
    # A spreadsheet may have made a number or a date of the case's id, so the digest picks the case.
    for case, file in product(ledger.cases, {row["file"], row["file"].removeprefix("'")}):
        if _seal(place := Place(case, file, tuple(spots), parts[4] or "")) == parts[1]:
            if _state(ledger, place) != parts[2]:
                raise InputError(f"{where}: {file} has changed there since the export; export anew")
            return place
    raise InputError(f"{where}: the id fits no case with the file {row['file']!r}; check --suite")


def read(ledger: Ledger, path: Path) -> list[tuple[Place, Answer, str]]:
    """The rows that have a decision. One bad row refuses the whole sheet."""
    found: dict[Place, tuple[Place, Answer, str]] = {}
    for number, row in _rows(path):
        if not row["decision"]:
            continue
        where = f"{path}: line {number}"
        if not (answer := _ANSWERS.get(row["decision"].casefold())):
            word = row["decision"][:40]
            raise InputError(f"{where}: {word!r} is no decision; write real, false or ignore")
        place = _place(ledger, row, where)
        if found.setdefault(place, (place, answer, row["reason"]))[1] != answer:
            raise InputError(f"{where}: an earlier row decides this id otherwise; keep one")
    return list(found.values())
