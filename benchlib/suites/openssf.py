"""The OpenSSF CVE Benchmark's `CVEs/` folder: a pair of commits in each file."""

import warnings
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.errors import InputError, InputWarning
from benchlib.files import load_json, relative_path, schema
from benchlib.model import Case, Label, Pin, Span
from benchlib.suites import native, projects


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


def find(folder: Path) -> list[Path]:
    """The files, given the folder or the checkout above it."""
    files = sorted(folder.glob("CVE-*.json")) or sorted(folder.glob("CVEs/*.json"))
    return files if any(b'"prePatch"' in file.read_bytes() for file in files) else []


def _pair(path: Path) -> list[Case]:
    cve, name = schema.convert(load_json(path), _Cve, path), path.stem
    cwes = native.label_cwes(list(cve.cwes), path)
    if not (cwes and cve.before.weaknesses):
        raise InputError(f"{path}: names no CWE or no place")
    places: dict[str, tuple[Span, ...]] = {}
    for weakness in cve.before.weaknesses:
        file = relative_path(weakness.location.file, path)
        places[file] = places.get(file, ()) + native.spans(weakness.location.line, path)
    (file, lines), *others = places.items()
    notes = cve.before.weaknesses[0].explanation
    flaw = Label(f"{name}-flawed", True, taxonomy.class_of(cwes[0]), cwes[0], cwes, path=file)
    # Where the lines went is not stated, and scoring downloads nothing, so the files stand in.
    whole = tuple((other, native.WHOLE_FILE) for other, _ in others)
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
            pin=projects.checked(Pin("git", cve.repository, side.commit), path.parent, path),
        )
        for label, side in ((flaw, cve.before), (safe, cve.after))
    ]


def read(files: list[Path]) -> list[Case]:
    """The benchmark keeps unfinished entries too. Each is named, and left out."""
    cases = []
    for path in files:
        try:
            cases += _pair(path)
        except InputError as error:
            warnings.warn(f"{error}; left out", InputWarning, stacklevel=2)
    return cases
