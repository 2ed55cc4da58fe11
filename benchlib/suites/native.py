"""The native `ground_truth.json`: Nyx's schema, with a few optional keys added."""

import os
import re
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.errors import InputError, InputWarning
from benchlib.files import load_json, relative_path, schema, walk
from benchlib.model import Case, Label, Span

WHOLE_FILE = ((1, 10**9),)
_NO_CWE = ("", "n/a", "na", "none", "null", "-", "0", "nvd-cwe-other", "nvd-cwe-noinfo")


class LabelKeys(Struct, gc=False, kw_only=True):
    vuln_class: str | None = None
    cwe: Any = None
    expected_rule_ids: tuple[str, ...] = ()
    allowed_alternative_rule_ids: tuple[str, ...] = ()
    forbidden_rule_ids: tuple[str, ...] = ()
    expected_sink_lines: Any = None
    expected_source_lines: Any = None
    expected_call_site_lines: Any = None
    other_sink_lines: dict[str, Any] | None = None
    sink_file: str | None = None
    source_file: str | None = None
    notes: str = ""


SCORED_KEYS = set(LabelKeys.__struct_fields__) - {"notes"}


class Entry(LabelKeys):
    case_id: str
    file: str
    is_vulnerable: bool
    language: str | None = None
    tags: tuple[str, ...] = ()
    equivalence_tier: str | None = None
    difficulty: str | None = None
    pair_id: str | None = None
    provenance: str | None = None
    proof: Any = None
    disabled: bool = False


class _Exact(Entry, forbid_unknown_fields=True):
    """An entry with no surprise in it, which can skip the slower, forgiving reader."""

    match_mode: Any = None
    expected_severity: Any = None
    expected_category: Any = None
    cve: Any = None
    references: Any = None


class _File(Struct):
    cases: list[Entry]
    schema_version: str | None = None
    metadata: dict[str, Any] = {}


class _ExactFile(_File):
    cases: list[_Exact]  # type: ignore[assignment]


def spans(value: Any, where: object) -> tuple[Span, ...]:
    """Line ranges from `[[5, 6]]`, `[5, 9]` (two lines), `5` or `"5-6"`."""
    if not value:
        return ()
    found = []
    for item in value if isinstance(value, list) else re.split("[,;]", str(value)):
        ends = item if isinstance(item, list) else re.split("[-\u2013:]", str(item))
        try:
            first, last = int(float(ends[0])), int(float(ends[-1]))
        except (ValueError, TypeError, IndexError, OverflowError):
            first = last = 0
        if len(ends) > 2 or not 0 < first <= last:
            raise InputError(f"{where}: {item!r} is not a line or a range; write 5 or [5, 6]")
        found.append((first, last))
    return tuple(found)


@cache
def _cwes(text: str) -> tuple[int, ...] | None:
    return () if text.strip().lower() in _NO_CWE else taxonomy.cwes(text) or None


def label_cwes(value: object, where: object) -> tuple[int, ...]:
    """A label's CWEs. Text that is neither a CWE nor a blank would lose the case in silence."""
    if isinstance(value, list):
        return tuple(dict.fromkeys(n for item in value for n in label_cwes(item, where)))
    found = _cwes(str(value))
    if found is None:
        raise InputError(f"{where}: {value!r} is not a CWE; write CWE-89, 89 or nothing")
    return found


@cache
def _answers(ids: tuple[str, ...]) -> tuple[tuple[int, ...], tuple[str, ...]]:
    """Split listed ids into CWE numbers and rule ids."""
    names = [name.strip() for name in ids if name.strip()]
    numbers = tuple(dict.fromkeys(filter(None, map(taxonomy.cwe_id, names))))
    return numbers, tuple(name for name in names if not taxonomy.cwe_id(name))


def inner_file(name: str | None, case_path: str, where: str) -> str | None:
    """A file within a folder case. A case of one file has none, even if its label names it."""
    if not name:
        return None
    name = relative_path(name, where)
    itself = f"/{case_path}".endswith(f"/{name}") and taxonomy.language_of(case_path)
    return None if itself else name


def as_label(entry: LabelKeys, name: str, vulnerable: bool, path: str, where: str) -> Label:
    listed, rule_ids = _answers(entry.expected_rule_ids + entry.allowed_alternative_rule_ids)
    own = label_cwes(entry.cwe, where)
    cwe = own[0] if own else listed[0] if listed else None
    others = entry.other_sink_lines or {}
    return Label(
        name,
        vulnerable,
        entry.vuln_class or (taxonomy.class_of(cwe) if cwe else "unclassified"),
        cwe,
        listed + own[1:],
        rule_ids,
        entry.forbidden_rule_ids,
        inner_file(entry.sink_file, path, where),
        spans(entry.expected_sink_lines, where),
        inner_file(entry.source_file, path, where),
        spans(entry.expected_source_lines, where),
        spans(entry.expected_call_site_lines, where),
        entry.notes,
        tuple((relative_path(k, where), spans(v, where)) for k, v in others.items()),
    )


def unlabelled_case(entry: Entry, file: str, where: str, proven: bool) -> Case:
    path = relative_path(file, where)
    return Case(
        entry.case_id,
        path,
        taxonomy.language(entry.language or taxonomy.language_of(path) or "unknown"),
        (),
        tags=entry.tags,
        tier=entry.equivalence_tier,
        difficulty=entry.difficulty,
        pair=entry.pair_id,
        provenance=entry.provenance,
        proven=proven,
        disabled=entry.disabled,
    )


def as_case(entry: Entry, where: str, proven: bool = False) -> Case:
    case = unlabelled_case(entry, entry.file, where, proven)
    label = as_label(entry, entry.case_id, entry.is_vulnerable, case.path, where)
    return replace(case, labels=(label,))


def _unclear_place(label: Label, source: str) -> str | None:
    """What is wrong with where a label points, given the case's file or folder."""
    if label.call_sites and not label.lines:
        return "call-site lines are ignored without sink lines; add those"
    if label.path or label.other_lines:
        if os.path.isfile(source):
            return "another file is named, but the case is one file; make its folder the case"
    elif label.lines and os.path.isdir(source) and len(list(walk(Path(source)))) > 1:
        return "lines in a folder with no sink_file match in any of its files; add sink_file"
    return None


def warn_of_unclear_places(path: Path, cases: list[Case]) -> None:
    """One warning for each way in which labels would not be scored as they were meant."""
    faults: dict[str, list[str]] = {}
    root = str(path.parent)
    for case in cases:
        for label in case.labels:
            if fault := _unclear_place(label, f"{root}/{case.path}"):
                faults.setdefault(fault, []).append(label.id)
    for fault, ids in faults.items():
        more = f" and {len(ids) - 1} more" if len(ids) > 1 else ""
        warnings.warn(f"{path}: case {ids[0]}{more}: {fault}", InputWarning, stacklevel=2)


def warn_of_csv_words(path: Path, entries: list[Any]) -> None:
    keys = {key for entry in entries if isinstance(entry, dict) for key in entry}
    for key in sorted(keys):
        if meant := taxonomy.spellings("csv_headings_as_keys").get(schema.key_name(key)):
            message = f"{path}: the key {key!r} is ignored; to use it, call it {meant}"
            warnings.warn(message, InputWarning, stacklevel=2)


def read(path: Path, data: bytes) -> tuple[list[Case], str]:
    """The cases, and the file's own word on who labelled them."""
    content: _File
    try:
        content = msgspec.json.decode(data, type=_ExactFile)
    except (msgspec.DecodeError, RecursionError):
        loose = load_json(path)
        if isinstance(loose, list):
            loose = {"cases": loose}
        content = schema.convert(loose, _File, path)
        warn_of_csv_words(path, loose.get("cases") or [])
        for key in ("pin", "labels", "exhaustive", "include", "exclude"):
            if any(key in entry for entry in loose.get("cases") or []):
                message = f'{path}: the key {key!r} is ignored; it needs "schema_version": 2'
                warnings.warn(message, InputWarning, stacklevel=2)
    schema.check_version(content.schema_version, path)
    proven = {entry.pair_id or entry.case_id for entry in content.cases if entry.proof}
    file = str(path)
    cases = [
        as_case(entry, f"{file}: case {entry.case_id}", (entry.pair_id or entry.case_id) in proven)
        for entry in content.cases
    ]
    warn_of_unclear_places(path, cases)
    return cases, str(content.metadata.get("labelling", ""))
