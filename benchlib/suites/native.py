"""The native suite file: Nyx's `ground_truth.json`, with a few optional keys added.

In version 2 a case may be pinned, and have no label or several. An `Entry` is a case in these
keys, and `as_case` is the one way from there to a `Case`; a table's rows take it too.
"""

import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.errors import InputError, warn
from benchlib.files import is_yaml, load_json, load_yaml, normal_path, relative_path, schema, walk
from benchlib.model import Case, Label, Pin, Span
from benchlib.suites import git

VERSION = 2
_NO_CWE = ("", "[]", "n/a", "na", "none", "null", "-", "0", "nvd-cwe-other", "nvd-cwe-noinfo")
_HASH = re.compile(r"sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}")
T = TypeVar("T")


class GroundTruth(NamedTuple):
    """What the reader of any format gives."""

    format: str
    root: Path  # of the cases' paths
    cases: list[Case]
    stem: str = "suite"  # of the decisions file: that of the label file, if there is just one
    credit: str = ""  # the file's own word on who made the labels


class _LabelKeys(Struct, gc=False, kw_only=True):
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


class _Label(_LabelKeys, forbid_unknown_fields=True, kw_only=True):
    is_vulnerable: bool
    id: str | None = None


class _Version1(_LabelKeys):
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


class _Plain(_Version1, forbid_unknown_fields=True):
    """An entry with no surprise in it, which can skip the slower, forgiving reader."""

    match_mode: Any = None
    expected_severity: Any = None
    expected_category: Any = None
    cve: Any = None
    references: Any = None


class Entry(_Version1, kw_only=True):
    file: str = ""
    is_vulnerable: bool | None = None  # type: ignore[assignment]
    labels: tuple[_Label, ...] = ()
    pin: Pin | None = None
    base: Pin | None = None
    exhaustive: bool | None = None
    unit: str | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    changed_lines: dict[str, Any] | None = None
    empty_diff: bool = False


_DEFAULTS = Entry(case_id="")


class _File(Struct, Generic[T]):
    cases: list[T]
    schema_version: str | None = None
    metadata: dict[str, Any] = {}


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
def _cwes_and_rules(ids: tuple[str, ...]) -> tuple[tuple[int, ...], tuple[str, ...]]:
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


def checked_pin(pin: Pin, root: Path, where: object) -> Pin:
    """The pin, if it names one content for good. A local repository is found from `root`."""
    if pin.kind != "git":
        if not (pin.file and _HASH.fullmatch(pin.hash.lower())):
            raise InputError(f"{where}: a release needs its `file`, and its `hash` as sha256:HEX")
        return replace(pin, hash=pin.hash.lower())
    if not git.COMMIT.fullmatch(pin.version.lower()):
        raise InputError(f"{where}: {pin.version!r} is not a full commit id; write all 40 digits")
    name = pin.name
    if not git.is_remote(name):
        name = normal_path(str(root.resolve() / Path(name).expanduser()))
    folder = pin.folder and relative_path(pin.folder, where)
    return Pin("git", name, pin.version.lower(), folder=folder)


def _by_file(lines: dict[str, Any], where: str) -> tuple[tuple[str, tuple[Span, ...]], ...]:
    return tuple((relative_path(file, where), spans(own, where)) for file, own in lines.items())


def _label(keys: _LabelKeys, name: str, vulnerable: bool, path: str, where: str) -> Label:
    listed, rule_ids = _cwes_and_rules(keys.expected_rule_ids + keys.allowed_alternative_rule_ids)
    own = label_cwes(keys.cwe, where)
    cwe = (own + listed)[0] if own or listed else None
    return Label(
        name,
        vulnerable,
        keys.vuln_class or (taxonomy.class_of(cwe) if cwe else "unclassified"),
        cwe=cwe,
        cwes=listed + own[1:],
        rule_ids=rule_ids,
        forbidden=keys.forbidden_rule_ids,
        path=inner_file(keys.sink_file, path, where),
        lines=spans(keys.expected_sink_lines, where),
        source_path=inner_file(keys.source_file, path, where),
        source_lines=spans(keys.expected_source_lines, where),
        call_sites=spans(keys.expected_call_site_lines, where),
        notes=keys.notes,
        other_lines=_by_file(keys.other_sink_lines or {}, where),
    )


def _labels(entry: _Version1, more: tuple[_Label, ...], path: str, where: str) -> tuple[Label, ...]:
    """The label in the entry's own keys, if there is one, and then those under `labels`."""
    labels = []
    if entry.is_vulnerable is not None:
        labels.append(_label(entry, entry.case_id, entry.is_vulnerable, path, where))
    elif stray := [k for k in _LabelKeys.__struct_fields__ if k != "notes" and getattr(entry, k)]:
        raise InputError(f"{where}: has {stray[0]} but no is_vulnerable; add it")
    for each in more:
        name = each.id or (f"{entry.case_id}#{len(labels) + 1}" if labels else entry.case_id)
        labels.append(_label(each, name, each.is_vulnerable, path, where))
    if more and len({label.id for label in labels}) < len(labels):
        raise InputError(f"{where}: two labels have one id; rename one")
    return tuple(labels)


def as_case(entry: _Version1, root: Path, where: str, proven: bool = False) -> Case:
    new = entry if isinstance(entry, Entry) else _DEFAULTS  # the keys that version 2 added
    if bool(entry.file) == bool(new.pin):
        raise InputError(f"{where}: needs one source; give either `file` or `pin`")
    # A pinned case has no path of its own. Its id stands in, as the folder in a scan of the suite.
    path = relative_path(entry.file or entry.case_id, where)
    labels = _labels(entry, new.labels, "" if new.pin else path, where)
    if new.pin:
        named = (taxonomy.language_of(label.path or "") for label in labels)
        language = entry.language or next(filter(None, named), None)
    else:
        language = entry.language or taxonomy.language_of(path)
    is_open = bool(new.pin) or not labels  # it may hold flaws that nobody has labelled
    return Case(
        entry.case_id,
        path,
        taxonomy.language(language or "unknown"),
        labels,
        project=is_open or new.exhaustive is not None or bool(new.labels),
        exhaustive=not is_open if new.exhaustive is None else new.exhaustive,
        tags=entry.tags,
        tier=entry.equivalence_tier,
        difficulty=entry.difficulty,
        pair=entry.pair_id,
        provenance=entry.provenance,
        proven=proven,
        disabled=entry.disabled,
        unit=new.unit,
        pin=new.pin and checked_pin(new.pin, root, where),
        base=new.base and checked_pin(new.base, root, where),
        include=new.include,
        exclude=new.exclude,
        empty_diff=new.empty_diff and not labels,
        changed=None if new.changed_lines is None else _by_file(new.changed_lines, where),
    )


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
        warn(f"{path}: case {ids[0]}{more}: {fault}")


def _forgiving(path: Path, content: Any, kind: type[_Version1]) -> _File[Any]:
    """Takes loose spellings, and warns of keys that were meant to count and do not."""
    file: _File[Any] = schema.convert(content, _File[kind], path)  # type: ignore[valid-type]
    entries = (entry for entry in content.get("cases") or [] if isinstance(entry, dict))
    ignored = {key for entry in entries for key in entry} - set(kind.__struct_fields__)
    for key in sorted(map(str, ignored)):
        if meant := taxonomy.spellings("csv_headings_as_keys").get(schema.key_name(key)):
            advice = f"to use it, call it {meant}"
        elif key in Entry.__struct_fields__:
            advice = f'it needs "schema_version": {VERSION}'
        else:
            continue
        warn(f"{path}: the key {key!r} is ignored; {advice}")
    return file


def _ground_truth(path: Path, file: _File[Any]) -> GroundTruth:
    schema.check_version(file.schema_version, path)
    proven = {entry.pair_id or entry.case_id for entry in file.cases if entry.proof}
    root, cases = path.parent, []
    for entry in file.cases:
        where = f"{path}: case {entry.case_id}"
        cases.append(as_case(entry, root, where, (entry.pair_id or entry.case_id) in proven))
    warn_of_unclear_places(path, cases)
    credit = str(file.metadata.get("labelling", ""))
    return GroundTruth("native", root, cases, path.stem, credit)


def from_content(path: Path, content: Any, is_version_2: bool = False) -> GroundTruth:
    """What a file holds, or would hold, once it is parsed."""
    if not isinstance(content, dict):
        content = {"cases": content}
    if _says_version_2(content.get("schema_version")):
        # Any other version is checked as it is in every format.
        content, is_version_2 = content | {"schema_version": None}, True
    return _ground_truth(path, _forgiving(path, content, Entry if is_version_2 else _Version1))


def _says_version_2(version: object) -> bool:
    return str(version).split(".")[0] == str(VERSION)


def read(path: Path, data: bytes) -> GroundTruth:
    if is_yaml(path) and not data.lstrip().startswith((b"{", b"[")):
        return from_content(path, load_yaml(path), is_version_2=True)  # version 1 had no YAML
    with suppress(msgspec.DecodeError, RecursionError):
        plain = msgspec.json.decode(data, type=_File[_Plain])
        if not _says_version_2(plain.schema_version):
            return _ground_truth(path, plain)
    return from_content(path, load_json(path))
