"""Labels in a CSV: a spreadsheet's, or OWASP Benchmark's expected results."""

import os
import re
import warnings
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.errors import InputError, InputWarning
from benchlib.files import relative_path, schema, walk_names
from benchlib.model import Case, Label
from benchlib.suites import native, sheets

SUFFIXES = (".csv", ".tsv", ".txt")
_HEADINGS: dict[str, list[str]] = taxonomy.spellings("csv_columns")
# These stand for the column on the right where that is absent.
_STAND_INS = {"source_file": "file", "expected_sink_lines": "line"}
_NO_LINE = ("", "n/a", "na", "-", "0")
# app.py:5, app.py:5-7, or app.py:5:12 with a column. A plain 5:7 is a range.
_FILE_AND_LINE = re.compile(r"(.*?[^\d\s.:-].*?)\s*:\s*(\d[\d\s\u2013-]*)(?::\d+)?")
_COLUMN = {word: name for name, words in _HEADINGS.items() for word in (name, *words)}
_WORDS = {"vulnerable": "true", "safe": "false", "not vulnerable": "false"}

Row = dict[str, str]


def _column(heading: str) -> str | None:
    return _COLUMN.get(sheets.heading(heading))


def _columns(header: list[str]) -> list[str | None]:
    names = list(map(_column, header))
    absent = {word: name for word, name in _STAND_INS.items() if name not in names}
    names = [name and absent.get(name, name) for name in names]
    return [None if name == "expected_sink_lines" else name for name in names]  # `line` has won


def _warn_of_ignored(path: Path, header: list[str], filled: set[int]) -> None:
    """One warning for each column that is not read. `filled` are those that hold anything."""
    names = _columns(header)
    for index, (heading, name) in enumerate(zip(header, names, strict=True)):
        # OWASP's header ends in a version and a date, with nothing below them.
        is_column = index in filled or (heading.strip() and "test_name" not in names)
        if name or not is_column:
            continue
        meant = [x for x in ("cwe", "line") if x not in names and re.search(x, heading, re.I)]
        advice = f"to use it, call it {meant[0]}" if meant else "docs/suites.md lists those in use"
        called = repr(heading.strip()) if heading.strip() else f"{index + 1}, with no heading,"
        message = f"{path}: the column {called} is ignored; {advice}"
        warnings.warn(message, InputWarning, stacklevel=2)


def _is_header(cells: list[str]) -> bool:
    names = _columns(cells)
    return "vulnerable" in names and ("file" in names or "test_name" in names)


def _rows(path: Path, text: str) -> list[tuple[int, Row]]:
    """Rows below the header, with their line numbers."""
    found = sheets.find_header(text, _is_header)
    if found is None and sheets.holds_findings(path):
        raise InputError(f"{path}: holds findings, not labels; give it as a run, not as the suite")
    if found is None:
        raise InputError(f"{path}: no header found; add the row: file,vulnerable,cwe,line")
    _, start, header = found
    names = _columns(header)
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"{path}: line {start}: two columns mean {twice[0]}; drop one")
    filled: set[int] = set()
    ignored = [index for index, name in enumerate(names) if not name]
    rows = []
    for number, cells in sheets.rows(path, text, found):
        row = {name: cell.strip() for name, cell in zip(names, cells, strict=False) if name}
        rows.append((number, row))
        filled.update(index for index in ignored if index < len(cells) and cells[index].strip())
    _warn_of_ignored(path, header, filled)
    return rows


@lru_cache  # most cells of a column are blank or alike
def _items(cell: str) -> tuple[str, ...]:
    """A list, as `a, b` or as JSON has it. The range `[5, 7]` of `[[5, 7]]` becomes `5-7`."""
    if cell.startswith("["):
        cell = re.sub(r"(?<=.)\[\s*(\d+)\s*,\s*(\d+)\s*\]", r"\1-\2", cell).strip("[]")
    return tuple(filter(None, (item.strip(" \"'") for item in re.split("[,;\n]", cell))))


def _lines(cell: str) -> list[str]:
    return [] if cell.lower() in _NO_LINE else list(_items(cell))


def _sinks(row: Row, case_path: str, root: Path, where: str) -> dict[str | None, list[str]]:
    """The lines in each file, the main file first. None is the case itself."""

    def inner(name: str) -> str | None:
        name = relative_path(name, where)
        if os.path.exists(root / case_path / name):
            return name
        # People also write it from the top, as they write the `file` column.
        return native.inner_file(name.removeprefix(f"{case_path}/"), case_path, where)

    file = inner(row["sink_file"]) if row.get("sink_file") else None
    sinks: dict[str | None, list[str]] = {file: []} if file else {}
    for item in _lines(row.get("line", "")):
        if named := _FILE_AND_LINE.fullmatch(item):
            file, item = inner(named[1]), named[2]
        sinks.setdefault(file, []).append(item)
    if len(sinks) > 1 and (None in sinks or not all(sinks.values())):
        raise InputError(f"{where}: unclear which file the lines are in; write each as app.py:5")
    return sinks or {None: []}


def _case(row: Row, where: str, sources: dict[str, str], root: Path) -> Case:
    """A row is an entry of ground_truth.json under other names."""
    name = row.get("file") or row.get("test_name")
    if not name:
        raise InputError(f"{where}: the file is blank; fill it in or delete the row")
    path = relative_path(sources.get(name, name), where)
    cwes = tuple(f"CWE-{number}" for number in native.label_cwes(row.get("cwe"), where))
    answer = row.get("vulnerable", "")
    has_label = answer.lower() not in ("unlabelled", "unlabeled")
    (sink_file, lines), *others = _sinks(row, path, root, where).items()
    entry = native.Entry(
        case_id=row.get("id") or row.get("test_name") or path,
        file=path,
        is_vulnerable=has_label and schema.flag(_WORDS.get(answer.lower(), answer), where),
        language=row.get("language"),
        vuln_class=row.get("class"),
        expected_rule_ids=cwes + _items(row.get("expected_rule_ids", "")),
        allowed_alternative_rule_ids=_items(row.get("allowed_alternative_rule_ids", "")),
        forbidden_rule_ids=_items(row.get("forbidden_rule_ids", "")),
        expected_sink_lines=lines,
        expected_source_lines=_lines(row.get("expected_source_lines", "")),
        expected_call_site_lines=_lines(row.get("expected_call_site_lines", "")),
        other_sink_lines={file: spans for file, spans in others if file},
        sink_file=sink_file,
        source_file=row.get("source_file"),
        tags=tuple(row.get("tags", "").replace(",", " ").replace(";", " ").split()),
        equivalence_tier=row.get("equivalence_tier") or None,
        difficulty=row.get("difficulty") or None,
        pair_id=row.get("pair") or None,
        provenance=row.get("provenance") or None,
        disabled=schema.flag(row.get("disabled") or "false", f"{where}: disabled"),
        notes=row.get("notes", ""),
    )
    case = native.as_case(entry, root, where)
    return case if has_label else replace(case, labels=(), project=True, exhaustive=False)


def _test_sources(root: Path) -> dict[str, str]:
    """Test name -> source file, if the CSV lies in its checkout."""
    folders = [root / name for name in ("testcode", "src") if (root / name).is_dir()]
    sources = {}
    for folder in folders:
        for file in walk_names(folder):
            if "/testcode/" in f"/{file}" and taxonomy.language_of(file):
                name = os.path.splitext(os.path.basename(file))[0]
                sources[name] = folder.name + file.removeprefix(str(folder))
    return sources


def _contradict(one: Label, other: Label) -> bool:
    safe, flaw = sorted((one, other), key=lambda label: label.vulnerable)
    opposed = flaw.vulnerable and not safe.vulnerable
    same_place = safe.path in (None, flaw.path) and safe.lines in ((), flaw.lines)
    return opposed and safe.cwe == flaw.cwe and same_place


def _merge(earlier: Case, case: Case, row: Row, where: str) -> Case:
    """Add a later row to the case of its file."""
    if not (earlier.labels and case.labels):
        raise InputError(f"{where}: {case.path} is unlabelled, yet has another row; delete one")
    label = replace(case.labels[0], id=earlier.id)
    if label in (replace(each, id=earlier.id) for each in earlier.labels):
        raise InputError(f"{where}: repeats an earlier row; delete one")
    if any(_contradict(label, each) for each in earlier.labels):
        raise InputError(
            f"{where}: {case.path} is both flawed and safe in the same place "
            "and CWE; delete one row, or give the safe row its line"
        )
    for column, field in taxonomy.spellings("csv_case_columns").items():
        if not row.get(column):
            continue
        kept, given = getattr(earlier, field), getattr(case, field)
        if kept in (None, "unknown"):
            earlier = replace(earlier, **{field: given})
        elif kept != given:
            message = f"{where}: {column} {given!r} is ignored, as {case.path} already has {kept!r}"
            warnings.warn(message, InputWarning, stacklevel=2)
    label = replace(label, id=f"{earlier.id}#{len(earlier.labels) + 1}")
    tags = tuple(dict.fromkeys(earlier.tags + case.tags))
    return replace(earlier, labels=(*earlier.labels, label), tags=tags, project=True)


def is_table(path: Path, data: bytes) -> bool:
    return path.is_file() and path.suffix.lower() in SUFFIXES and not data.lstrip().startswith(b"{")


def read(path: Path, data: bytes) -> native.GroundTruth:
    """Several rows for one file make one case with several labels."""
    rows = _rows(path, data.decode())
    by_name = bool(rows) and not any("file" in row for _, row in rows)
    sources = _test_sources(path.parent) if by_name else {}
    cases: dict[str, Case] = {}
    root = path.parent
    for number, row in rows:
        where = f"{path}: line {number}"
        case = _case(row, where, sources, root)
        earlier = cases.get(case.path)
        if earlier is None or earlier.disabled:
            cases[case.path] = case
        elif not case.disabled:
            cases[case.path] = _merge(earlier, case, row, where)
    native.warn_of_unclear_places(path, list(cases.values()))
    absent = [] if by_name else [x for x in cases if not os.path.exists(f"{root}/{x}")]
    if 0 < len(absent) < len(cases):
        # A mistyped safe file draws no finding, and would count as cleared.
        message = f"{path}: {len(absent)} of its files (such as {absent[0]}) do not exist; fix it"
        warnings.warn(message, InputWarning, stacklevel=2)
    return native.GroundTruth("owasp" if by_name else "csv", root, [*cases.values()], path.stem)
