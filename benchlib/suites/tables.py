"""Labels in a table: a CSV, JSON Lines or a DataFrame. OWASP Benchmark's are one too.

A row names a local file, or a repository and a commit, or it holds the code itself.
"""

import json
import os
import re
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.errors import InputError, warn
from benchlib.files import relative_path, schema, walk_names, write
from benchlib.model import Case, Label, Pin, digest
from benchlib.suites import cache, git, native, sheets

SUFFIXES = (".csv", ".tsv", ".txt")
JSON_LINES = (".jsonl", ".ndjson")
_HEADINGS: dict[str, list[str]] = taxonomy.spellings("csv_columns")
# These stand for the column on the right where that is absent.
_STAND_INS = {"source_file": "file", "expected_sink_lines": "line", "target": "vulnerable"}
_NO_LINE = ("", "n/a", "na", "-", "0")
# app.py:5, app.py:5-7, or app.py:5:12 with a column. A plain 5:7 is a range.
_FILE_AND_LINE = re.compile(r"(.*?[^\d\s.:-].*?)\s*:\s*(\d[\d\s\u2013-]*)(?::\d+)?")
_COLUMN = {word: name for name, words in _HEADINGS.items() for word in (name, *words)}
_WORDS = {"vulnerable": "true", "safe": "false", "not vulnerable": "false"}

Row = dict[str, str]
Rows = list[tuple[str, Row]]  # each with where it stands


def _column(heading: str) -> str | None:
    return _COLUMN.get(sheets.heading(heading))


def _columns(header: list[str]) -> list[str | None]:
    names = list(map(_column, header))
    absent = {word: name for word, name in _STAND_INS.items() if name not in names}
    names = [name and absent.get(name, name) for name in names]
    return [None if name in ("expected_sink_lines", "target") else name for name in names]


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
        warn(f"{path}: the column {called} is ignored; {advice}")


def _is_header(cells: list[str]) -> bool:
    names = set(_columns(cells))
    if names >= {"repository", "commit"}:
        return True
    return "vulnerable" in names and not names.isdisjoint(("file", "test_name", "code"))


def _row(names: list[str | None], cells: list[str]) -> Row:
    """Code keeps its blank lines, as a label's lines count from the first."""
    named = zip(names, cells, strict=False)
    return {name: cell if name == "code" else cell.strip() for name, cell in named if name}


def _checked_columns(header: list[str], where: object) -> list[str | None]:
    names = _columns(header)
    sheets.refuse_doubled(names, where)
    return names


def _cell(value: Any) -> str:
    """A value of JSON or pandas, as a CSV would have it."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return json.dumps(value, default=str) if value else ""
    if isinstance(value, float) and value.is_integer():  # a column of numbers with a gap in it
        return str(int(value))
    return "" if value is None or repr(value) in ("nan", "<NA>", "NaT") else str(value)


def _records(name: object, records: dict[str, dict[Any, Any]]) -> Rows:
    """Public sets have many columns of their own, so those get no warning."""
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    header = list(map(str, keys))
    if not _is_header(header):
        needed = "repository and commit, or vulnerable with code or file"
        raise InputError(f"{name}: is no table of labels; it needs the columns {needed}")
    names = _checked_columns(header, name)
    used = {key: column for key, column in zip(keys, names, strict=True) if column}
    return [
        (where, _row([*used.values()], [_cell(record.get(key)) for key in used]))
        for where, record in records.items()
    ]


def _json_rows(path: Path, text: str) -> Rows:
    records = {}
    for number, line in enumerate(text.split("\n"), 1):
        where = f"{path}: line {number}"
        if line.strip():
            try:
                records[where] = {**json.loads(line)}
            except (ValueError, TypeError, RecursionError):
                raise InputError(f"{where}: is not a JSON object; write one on each line") from None
    return _records(path, records)


def _csv_rows(path: Path, text: str) -> Rows:
    found = sheets.find_header(text, _is_header)
    if found is None and sheets.holds_findings(path):
        raise InputError(f"{path}: holds findings, not labels; give it as a run, not as the suite")
    if found is None:
        raise InputError(f"{path}: no header found; add the row: file,vulnerable,cwe,line")
    _, start, header = found
    names = _checked_columns(header, f"{path}: line {start}")
    filled: set[int] = set()
    ignored = [index for index, name in enumerate(names) if not name]
    rows = []
    # A row of code may well start with `#include`.
    for number, cells in sheets.rows(path, text, found, remarks=names[0] != "code"):
        rows.append((f"{path}: line {number}", _row(names, cells)))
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


def _pinned(row: Row, where: str) -> tuple[Row, Pin]:
    """In such a row, `file` is within the repository. With a place or a CWE, it is a flaw."""
    if not (row["repository"] and row["commit"]):
        raise InputError(f"{where}: needs both a repository and a commit; fill them in")
    title = git.title(row["repository"])
    name = row.get("id") or f"{title}-{row['commit'][:8].lower()}"
    sink = row.get("sink_file") or row.get("file", "")
    if row.get("line") and not (sink or _FILE_AND_LINE.match(row["line"])):
        raise InputError(f"{where}: has a line but no file; add it")
    says = any(row.get(column) for column in ("file", "sink_file", "line", "cwe"))
    answer = row.get("vulnerable") or ("true" if says else "unlabelled")
    own = {"id": name, "file": name, "sink_file": sink, "vulnerable": answer}
    return row | own, Pin("git", row["repository"], row["commit"])


def _case(row: Row, where: str, sources: dict[str, str], root: Path) -> Case:
    """A row is an entry of ground_truth.json under other names."""
    pin = None
    if "code" not in row and {"repository", "commit"} <= row.keys():
        row, pin = _pinned(row, where)
    name = row.get("file") or row.get("test_name")
    if not name:
        raise InputError(f"{where}: the file is blank; fill it in or delete the row")
    path = relative_path(sources.get(name, name), where)
    cwes = tuple(f"CWE-{number}" for number in native.label_cwes(row.get("cwe"), where))
    answer = row.get("vulnerable", "")
    has_label = answer.lower() not in ("unlabelled", "unlabeled")
    (sink_file, lines), *others = _sinks(row, "" if pin else path, root, where).items()
    entry = native.Entry(
        case_id=row.get("id") or row.get("test_name") or path,
        file="" if pin else path,
        pin=pin,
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
        if case.pin:  # a public set may list one flaw for each way to reach it
            return earlier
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
            warn(f"{where}: {column} {given!r} is ignored, as {case.path} already has {kept!r}")
    label = replace(label, id=f"{earlier.id}#{len(earlier.labels) + 1}")
    tags = tuple(dict.fromkeys(earlier.tags + case.tags))
    return replace(earlier, labels=(*earlier.labels, label), tags=tags, project=True)


def _file_name(row: Row, where: str) -> str:
    """For a row's code. Scanners and blinding go by the extension."""
    given = os.path.basename(row.get("file", ""))
    if taxonomy.language_of(given):
        return f"code{os.path.splitext(given)[1]}"
    patterns = taxonomy.spellings("code_languages").items()
    guesses = (name for name, pattern in patterns if re.search(pattern, row["code"][:4000], re.M))
    language = taxonomy.language(row.get("language") or next(guesses, ""))
    spellings = taxonomy.bundled_data("taxonomy.yaml")["languages"].get(language, ())
    if not language:
        raise InputError(f"{where}: the code's language is unclear; add a column `language`")
    return "code" + next((x for x in spellings if x.startswith(".")), ".txt")


def _with_code_in_files(rows: Rows, stem: str) -> tuple[Rows, Path]:
    """Each row's code is put into the cache, named by its digest, and is then a local file."""
    root, seen, placed = cache.home() / "tables" / stem, Counter[str](), []
    root.mkdir(parents=True, exist_ok=True)
    for where, row in rows:
        if not row["code"].strip():
            raise InputError(f"{where}: the code is blank; fill it in or delete the row")
        name = digest(row["code"])
        seen[name] += 1
        name += f"-{seen[name]}" if seen[name] > 1 else ""
        file = _file_name(row, where).replace("code", name, 1)
        if not os.path.exists(root / file):
            write(root / file, row["code"].encode(errors="replace"))
        placed.append((where, row | {"id": row.get("id") or name, "file": file, "sink_file": ""}))
    return placed, root


def _ground_truth(path: Path, rows: Rows) -> native.GroundTruth:
    """Several rows for one file, or one commit, make one case with several labels."""
    columns, root = {column for _, row in rows for column in row}, path.parent
    # Beside a file that can be had, code is only a quote of the place.
    names = {row["file"] for _, row in rows if "code" in columns and row.get("file")}
    here = sum(os.path.exists(root / name) for name in names)
    is_local = here > 0 and here >= len(names) / 2  # a `setup.py` may be here by chance
    if "code" in columns and (is_local or {"repository", "commit", "file", "line"} <= columns):
        columns.discard("code")
        rows = [(where, {k: v for k, v in row.items() if k != "code"}) for where, row in rows]
    if "code" in columns:
        rows, root = _with_code_in_files(rows, path.stem)
    by_name = "test_name" in columns and "file" not in columns
    sources = _test_sources(root) if by_name else {}
    cases: dict[str, Case] = {}
    for where, row in rows:
        case = _case(row, where, sources, root)
        earlier = cases.get(case.path)
        if earlier is None or earlier.disabled:
            cases[case.path] = case
        elif earlier.pin != case.pin:
            raise InputError(f"{where}: an earlier row has this id for another commit; rename one")
        elif not case.disabled:
            cases[case.path] = _merge(earlier, case, row, where)
    native.warn_of_unclear_places(path, list(cases.values()))
    local = [] if by_name else [name for name, case in cases.items() if not case.pin]
    absent = [name for name in local if not os.path.exists(f"{root}/{name}")]
    if 0 < len(absent) < len(cases):
        # A mistyped safe file draws no finding, and would count as cleared.
        warn(f"{path}: {len(absent)} of its files (such as {absent[0]}) do not exist; fix it")
    kind = "owasp" if by_name else "code" if "code" in columns else "csv"
    return native.GroundTruth(kind, root, [*cases.values()], path.stem)


def is_table(path: Path, data: bytes) -> bool:
    if path.is_file() and path.suffix.lower() in JSON_LINES:
        return True
    return path.is_file() and path.suffix.lower() in SUFFIXES and not data.lstrip().startswith(b"{")


def holds_json_labels(path: Path) -> bool:
    """Recordings and decisions are JSON Lines too."""
    with suppress(ValueError, TypeError, RecursionError), path.open("rb") as file:
        return path.suffix.lower() in JSON_LINES and _is_header([*json.loads(file.readline())])
    return False


def read(path: Path, data: bytes) -> native.GroundTruth:
    rows_of = _json_rows if path.suffix.lower() in JSON_LINES else _csv_rows
    return _ground_truth(path, rows_of(path, data.decode()))


def from_frame(table: Any) -> native.GroundTruth:
    """A DataFrame, as if it were a file named `table` in the current folder."""
    if not table.columns.is_unique:
        raise InputError("the table: two columns have one name; drop one")
    records = {f"the table: row {n}": row for n, row in enumerate(table.to_dict("records"), 1)}
    return _ground_truth(Path("table"), _records("the table", records) if records else [])
