"""The label files of two public benchmarks: RealVuln, and the OpenSSF CVE Benchmark."""

import re
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.errors import InputError, warn
from benchlib.files import load_json, read_bytes, relative_path, schema
from benchlib.model import Case, Label, Pin, Span
from benchlib.suites import git, sources
from benchlib.suites.native import GroundTruth, checked_pin, label_cwes, spans

_WHOLE_FILE = ((1, 10**9),)

# RealVuln: a folder for each repository, with flaws and traps.


class _Lines(Struct):
    start_line: int | None = None
    end_line: int | None = None
    file: str | None = None

    def spans(self) -> tuple[Span, ...]:
        start = self.start_line
        return ((start, max(start, self.end_line or start)),) if start else ()


class _Evidence(Struct):
    description: str = ""


class _Entry(Struct):
    id: str
    is_vulnerable: bool
    file: str
    vulnerability_class: str = "unclassified"
    primary_cwe: str | None = None
    acceptable_cwes: tuple[str, ...] = ()
    location: _Lines | None = None
    acceptable_locations: tuple[_Lines, ...] = ()
    scoring: Literal["scored", "non_scoring"] = "scored"
    evidence: _Evidence | None = None


class _Repository(Struct):
    findings: list[_Entry]
    repo_id: str | None = None
    language: str = "unknown"
    framework: str | None = None
    authorship: str | None = None
    repo_url: str | None = None
    commit_sha: str | None = None


def _label(entry: _Entry, path: Path) -> Label:
    where = f"{path}: {entry.id}"
    numbers = label_cwes([entry.primary_cwe, *entry.acceptable_cwes], where)
    return Label(
        entry.id,
        entry.is_vulnerable,
        entry.vulnerability_class,
        cwe=numbers[0] if numbers else None,
        cwes=taxonomy.cwes(entry.acceptable_cwes) or numbers,
        path=relative_path(entry.file, where),
        lines=entry.location.spans() if entry.location else (),
        notes=entry.evidence.description if entry.evidence else "",
        other_lines=tuple(
            (relative_path(place.file, where), place.spans() or _WHOLE_FILE)
            for place in entry.acceptable_locations
            if place.file
        ),
    )


def _repository(path: Path, root: Path) -> Case:
    content = load_json(path)
    if isinstance(content, dict):
        content.pop("schema_version", None)  # RealVuln's numbering, not ours
    repository = schema.convert(content, _Repository, path)
    # Results are filed under the folder's name, which is not always `repo_id`.
    name = path.resolve().parent.name
    url, commit = repository.repo_url, (repository.commit_sha or "").lower()
    case = Case(
        name,
        name,
        taxonomy.language(repository.language),
        tuple(_label(entry, path) for entry in repository.findings if entry.scoring == "scored"),
        project=True,
        tags=tuple(tag for tag in (repository.framework, repository.authorship) if tag),
        alias=repository.repo_id,
        unscored=tuple(_label(x, path) for x in repository.findings if x.scoring != "scored"),
    )
    # A repository that the user has put in place is used as it is.
    if not (url and git.COMMIT.fullmatch(commit)) or sources.digest(root, case):
        return case
    return replace(case, pin=checked_pin(Pin("git", url, commit), path.parent, path))


def _repository_files(folder: Path) -> list[Path]:
    """Given the ground-truth folder, or the checkout above it."""
    pattern = "*/ground-truth.json"
    return sorted(folder.glob(pattern)) or sorted(folder.glob(f"ground-truth/{pattern}"))


def is_realvuln(path: Path, data: bytes) -> bool:
    if path.is_dir():
        return bool(_repository_files(path))
    return b'"acceptable_cwes"' in data and b'"case_id"' not in data


def read_realvuln(path: Path, data: bytes) -> GroundTruth:
    root = path if path.is_dir() else path.resolve().parent.parent
    files = _repository_files(path) or [path]
    return GroundTruth("realvuln", root, [_repository(file, root) for file in files])


# The OpenSSF CVE Benchmark: a pair of commits in each file.


class _Location(Struct):
    file: str
    line: int


class _Weakness(Struct):
    location: _Location
    explanation: str = ""


class _Commit(Struct):
    commit: str
    weaknesses: tuple[_Weakness, ...] = ()


class _Cve(Struct, rename={"before": "prePatch", "after": "postPatch", "cwes": "CWEs"}):
    repository: str
    before: _Commit
    after: _Commit
    cwes: tuple[str, ...] = ()


def _kind(explanation: str, listed: tuple[int, ...]) -> tuple[str, tuple[int, ...]]:
    """The flaw's class and its right CWEs: what it is, and not all that it may lead to."""
    about = f"{explanation[:1000]} {taxonomy.cwe_names(tuple(sorted(listed)))}"
    for kind in taxonomy.bundled_data("taxonomy.yaml")["openssf_kinds"]:
        if re.search(kind["when"], about, re.I | re.S):
            kept = (number for number in listed if number not in kind.get("effects", ()))
            cwes = tuple(dict.fromkeys([*kind["is"], *kept]))
            return kind.get("class") or taxonomy.class_of(cwes[0]), cwes
    return taxonomy.class_of(listed[0]), listed


def _pair(path: Path) -> list[Case]:
    cve, name = schema.convert(load_json(path), _Cve, path), path.stem
    cwes = label_cwes(list(cve.cwes), path)
    if not (cwes and cve.before.weaknesses):
        raise InputError(f"{path}: names no CWE or no place")
    places: dict[str, tuple[Span, ...]] = {}
    for weakness in cve.before.weaknesses:
        file = relative_path(weakness.location.file, path)
        places[file] = places.get(file, ()) + spans(weakness.location.line, path)
    (file, lines), *others = places.items()
    notes = cve.before.weaknesses[0].explanation
    vuln_class, cwes = _kind(notes, cwes)
    flaw = Label(f"{name}-flawed", True, vuln_class, cwes[0], cwes, path=file)
    # Where the lines went is not stated, and scoring downloads nothing, so the files stand in.
    whole = tuple((other, _WHOLE_FILE) for other, _ in others)
    safe = replace(flaw, id=f"{name}-fixed", vulnerable=False, other_lines=whole)
    flaw = replace(flaw, lines=lines, other_lines=tuple(others), notes=notes)
    return [
        Case(
            label.id,
            label.id,
            taxonomy.language_of(file) or "javascript",
            (label,),
            project=True,
            pair=name,
            exhaustive=False,
            pin=checked_pin(Pin("git", cve.repository, side.commit), path.parent, path),
        )
        for label, side in ((flaw, cve.before), (safe, cve.after))
    ]


def _cve_files(folder: Path) -> list[Path]:
    """Given the `CVEs` folder, or the checkout above it."""
    return sorted(folder.glob("CVE-*.json")) or sorted(folder.glob("CVEs/*.json"))


def is_openssf(path: Path, data: bytes) -> bool:
    if path.is_dir():
        return any(b'"prePatch"' in read_bytes(file) for file in _cve_files(path))
    return b'"prePatch"' in data and b'"case_id"' not in data


def read_openssf(path: Path, data: bytes) -> GroundTruth:
    """The benchmark keeps unfinished entries too. Each is named, and left out."""
    files, cases = _cve_files(path) or [path], []
    for file in files:
        try:
            cases += _pair(file)
        except InputError as error:
            warn(f"{error}; left out")
    return GroundTruth("openssf", files[0].parent, cases)
