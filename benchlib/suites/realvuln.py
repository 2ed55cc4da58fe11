"""RealVuln's ground truth: a folder for each repository, with flaws and traps."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from benchlib import taxonomy
from benchlib.files import load_json, relative_path, schema
from benchlib.model import Case, Label, Pin, Span
from benchlib.suites.native import WHOLE_FILE, label_cwes
from benchlib.suites.pins.git import COMMIT
from benchlib.suites.projects import checked


class _Location(Struct):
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
    location: _Location | None = None
    acceptable_locations: tuple[_Location, ...] = ()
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


def find(folder: Path) -> list[Path]:
    """The repositories' files, given the ground-truth folder or the checkout above it."""
    pattern = "*/ground-truth.json"
    return sorted(folder.glob(pattern)) or sorted(folder.glob(f"ground-truth/{pattern}"))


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
            (relative_path(place.file, where), place.spans() or WHOLE_FILE)
            for place in entry.acceptable_locations
            if place.file
        ),
    )


def read(path: Path) -> Case:
    content = load_json(path)
    if isinstance(content, dict):
        content.pop("schema_version", None)  # RealVuln's numbering, not ours
    repository = schema.convert(content, _Repository, path)
    # Results are filed under the folder's name, which is not always `repo_id`.
    name = path.resolve().parent.name
    url, commit = repository.repo_url, (repository.commit_sha or "").lower()
    is_pinned = url and COMMIT.fullmatch(commit)
    return Case(
        name,
        name,
        taxonomy.language(repository.language),
        tuple(_label(entry, path) for entry in repository.findings if entry.scoring == "scored"),
        project=True,
        tags=tuple(tag for tag in (repository.framework, repository.authorship) if tag),
        alias=repository.repo_id,
        unscored=tuple(_label(x, path) for x in repository.findings if x.scoring != "scored"),
        pin=checked(Pin("git", str(url), commit), path.parent, path) if is_pinned else None,
    )
