"""Findings that already exist as a table, a DataFrame or a CSV, as a `Run`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchlib.errors import InputError, warn
from benchlib.files import read_text
from benchlib.model import UNKNOWN_SOURCE, Attempt, Finding, Parsed, Run
from benchlib.readers import fields, signs
from benchlib.readers.fields import KEYS, Fields
from benchlib.readers.formats import Definitions
from benchlib.suites import sheets

MAX_REPEATS = 1000
_BLANK = ("", "nan", "<na>", "n/a", "#n/a", "na", "null", "none", "-")
_OUTCOME = ("status", "state", "error")  # a row with only these tells how the review ended
_OF_A_FINDING = {key for name in KEYS.keys() - {"url", "body", "method"} for key in KEYS[name]}
_FORMATTED = re.compile(r"\d+\.\d|\d{1,3}[,\s']\d{3}$")  # 1.2E+03 and 1,200 are not line 1
_DONE = re.compile(
    "ok|clean|safe|done|pass|succe|complete|finished|reviewed|scanned|no.(find|issue|vuln)", re.I
)
_COLUMNS = "the columns case, file, line and cwe"


def _cell(value: Any) -> Any:
    """pandas makes 89.0 of 89 in a column that has a gap."""
    if hasattr(value, "tolist"):  # numpy's numbers and arrays
        value = value.tolist()
    if isinstance(value, list | tuple | set):
        return list(value) or None
    text = str(value).strip()
    return None if text.lower() in _BLANK else re.sub(r"^(\d+)\.00?$", r"\1", text)


def _names(headings: Iterable[object], where: object) -> list[str]:
    cells = list(map(str, headings))
    if sheets.are_labels(cells):
        raise InputError(f"{where}: holds labels, not findings; give labels as the suite")
    if not sheets.are_findings(cells):
        raise InputError(f"{where}: a table of findings needs {_COLUMNS}; add or rename them")
    names = list(map(sheets.finding_column, cells))
    sheets.refuse_doubled(names, where)
    return names


def _repeats(rows: dict[str, Fields]) -> dict[str, int]:
    """The repeat of each row that has one, counted from 1 even if the table counts from 0."""
    given = {where: str(row["repeat"]) for where, row in rows.items() if "repeat" in row}
    for where, text in given.items():
        if not (text.isdecimal() and len(text) < 9 and int(text) <= MAX_REPEATS):
            raise InputError(f"{where}: the repeat {text!r} is not from 0 to {MAX_REPEATS}; fix it")
    shift = int(0 in map(int, given.values()))
    return {where: int(text) + shift for where, text in given.items()}


def _finding(row: Fields, where: str, known: Definitions) -> Finding:
    found = fields.finding(row, known.rule_map())
    line = fields.first(row, KEYS["line"])
    if line not in (None, "0") and (found.line is None or _FORMATTED.match(str(line))):
        raise InputError(f"{where}: {line!r} is not a line; write plain digits or leave it blank")
    return found


def _run(name: str, rows: dict[str, Fields], reviewed: bool | Iterable[object]) -> Run:
    """`rows` are by their place, for messages, and hold only the cells that are filled."""
    if len(runs := sorted({str(row["run"]) for row in rows.values() if "run" in row})) > 1:
        raise InputError(
            f"{name}: holds several runs ({', '.join(runs[:5])}); give each its own table, "
            "or call the column repeat"
        )
    numbers, known = _repeats(rows), Definitions(name)
    repeats = max(numbers.values(), default=1)
    found: dict[tuple[str, int], list[Finding]] = defaultdict(list)
    failed: dict[tuple[str, int], str] = {}
    unused: set[str] = set()
    for where, row in rows.items():
        if "case" not in row:
            raise InputError(f"{where}: the case is blank; fill it in or delete the row")
        is_finding = not _OF_A_FINDING.isdisjoint(row)
        if is_finding and repeats > 1 and where not in numbers:
            raise InputError(f"{where}: the repeat is blank; fill it in")
        if is_finding:
            sign = signs.admitted({key: row[key] for key in _OUTCOME if key in row})
        else:
            sign = signs.against_clean(row) or _not_done(row)
        for repeat in [numbers[where]] if where in numbers else range(1, repeats + 1):
            key = str(row["case"]), repeat
            found[key] += [_finding(row, where, known)] if is_finding else []
            if sign:
                failed[key] = sign[1]
        if not (is_finding or sign):
            unused |= row.keys() - {"case", "repeat", "run", *_OUTCOME}
    if unused := {key for key in unused if key and not key.startswith("unnamed")}:
        warn(
            f"{name}: rows with no file, line, CWE or title count as reviewed and clean, "
            f"whatever they hold in: {', '.join(sorted(unused))}"
        )
    if not isinstance(reviewed, bool):
        for case in [reviewed] if isinstance(reviewed, str) else reviewed:
            for repeat in range(1, repeats + 1):
                found[str(_cell(case)), repeat] += []
    attempts = [
        Attempt(*key, _parsed(findings, failed.get(key))) for key, findings in found.items()
    ]
    scope = {case: (UNKNOWN_SOURCE, repeats) for case, _ in found}
    return Run(
        name,
        tuple(attempts),
        imported=True,
        repeats=repeats,
        scope=scope,
        of_table=True,
        all_reviewed=reviewed is True,
    )


def _not_done(row: Fields) -> signs.Failure | None:
    """A row with no finding is clean only if its status, where it has one, says so."""
    status = str(fields.first(row, ("status", "state")) or "ok")
    return None if _DONE.match(status) else ("agent_error", f"its status is {status}")


def _parsed(findings: list[Finding], failure: str | None) -> Parsed[Finding]:
    if failure is None:
        return Parsed("ok", tuple(findings))
    status = "partial" if findings else "agent_error"
    return Parsed(status, tuple(findings), detail=failure, interrupted=True)  # type: ignore[arg-type]


def _filled(names: list[str], cells: Iterable[object]) -> Fields:
    pairs = zip(names, map(_cell, cells), strict=False)
    return {name: value for name, value in pairs if value is not None}


def from_frame(table: Any, name: str, reviewed: bool | Iterable[object]) -> Run:
    import pandas as pd

    frame = pd.DataFrame(table)
    frame = frame.reset_index([x for x in frame.index.names if x and x not in frame] or [])
    names = _names(frame.columns, name)
    cells = enumerate(frame.itertuples(index=False, name=None), 1)
    rows = {f"{name}: row {number}": _filled(names, row) for number, row in cells}
    return _run(name, {where: row for where, row in rows.items() if row}, reviewed)


def read_csv(path: Path) -> Run:
    text = read_text(path)
    header = sheets.find_header(text, sheets.are_findings)
    header = header or sheets.find_header(text, sheets.are_labels)  # for `_names` to refuse
    names = _names(header[2] if header else (), path)
    listed = sheets.rows(path, text, header) if header else ()
    rows = {f"{path}: line {number}": _filled(names, cells) for number, cells in listed}
    return _run(path.stem, {where: row for where, row in rows.items() if row}, reviewed=False)


def as_one(run: Run) -> Parsed[Finding]:
    """All of a table's findings, for `parse`."""
    findings = tuple(item for each in run.attempts for item in each.parsed.items)
    failed = next((each for each in run.attempts if each.parsed.status != "ok"), None)
    if failed:
        return Parsed(
            "partial", findings, detail=f"{failed.case}: {failed.parsed.detail}", format="csv"
        )
    return Parsed("ok", findings, format="csv")
