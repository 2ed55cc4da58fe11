"""The entries for a project, a pull request, or the pair around a fix."""

import os
import re
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.errors import InputError, InputWarning
from benchlib.files import relative_path, walk
from benchlib.model import Pin, Span
from benchlib.suites import native
from benchlib.suites.adding.changes import Changes, Place, lines_of
from benchlib.suites.adding.suite_file import Entry
from benchlib.suites.pins import cache, git, releases


class Request(NamedTuple):
    """What was asked for, whatever the source."""

    file: Path
    cwes: tuple[int, ...]
    at: list[str]
    name: str | None
    extra: Entry  # keys for every entry
    show: Callable[[str], None]

    def id(self, *words: str) -> str:
        return self.name or re.sub(r"[^\w.]+", "-", "-".join(words)).strip("-.")


def _given_places(request: Request, folder: Path) -> list[Place]:
    places = []
    for text in request.at:
        path, _, lines = text.rpartition(":")
        if not (path and lines):
            raise InputError(f"--at {text}: write PATH:LINE or PATH:FIRST-LAST")
        path = relative_path(path, "--at")
        if not (folder / path).is_file():
            names = (file.relative_to(folder).as_posix() for file in walk(folder))
            alike = [name for name in names if name.rpartition("/")[2] == Path(path).name]
            hint = f"did you mean {alike[0]}?" if alike else "give its path from the top"
            raise InputError(f"--at {text}: the flawed source has no such file; {hint}")
        total = len(lines_of(folder / path))
        for span in native.spans(lines, f"--at {text}"):
            if span[1] > total:
                raise InputError(f"--at {text}: the file ends at line {total}; check the line")
            places.append(Place(path, span))
    return places


def _label(request: Request, vulnerable: bool, places: list[Place]) -> Entry:
    by_file: dict[str, list[Span]] = {}
    for place in dict.fromkeys(places):
        by_file.setdefault(place.path, []).append(place.lines)
    (path, lines), *others = by_file.items()
    cwes = [f"CWE-{number}" for number in request.cwes]
    label = {
        "is_vulnerable": vulnerable,
        "cwe": cwes if len(cwes) > 1 else cwes[0],
        "sink_file": path,
        "expected_sink_lines": lines,
    }
    return label | ({"other_sink_lines": dict(others)} if others else {})


def _entry(request: Request, name: str, folder: Path, label: Entry, **keys: object) -> Entry:
    language = taxonomy.language_of(label.get("sink_file", ""))
    language = language or taxonomy.main_language(walk(folder))
    entry = {"case_id": name, "language": language, **keys, "exhaustive": False}
    plain: Entry = msgspec.json.decode(msgspec.json.encode(entry | label | request.extra))
    return plain


def _single(request: Request, name: str, folder: Path, **keys: object) -> list[Entry]:
    if bool(request.cwes) != bool(request.at):
        raise InputError("a label needs both --cwe and --at; give both, or neither")
    places = _given_places(request, folder)
    for place in places:
        request.show(f"flawed at {place}")
    return [_entry(request, name, folder, _label(request, True, places) if places else {}, **keys)]


def _pair(request: Request, name: str, flawed: Pin, fixed: Pin) -> list[Entry]:
    changes = Changes(cache.folder(flawed), cache.folder(fixed))
    if cache.key(flawed) == cache.key(fixed):
        raise InputError("the flawed and the fixed source are the same; name two")
    places = _given_places(request, changes.before) or changes.places()
    if not places:
        raise InputError("no source line changed outside tests and docs; name the flaw with --at")
    if flawed.kind != "git" and not request.at and len(places) > 1:
        for place in places:
            line = lines_of(changes.before / place.path)[place.lines[0] - 1]
            request.show(f"{place}  {line.strip()[:80]}")
        raise InputError(f"{len(places)} places changed; name the flaw's with --at PATH:LINE")
    if not any(place.path in changes.files for place in places):
        message = f"{places[0].path} is the same on both sides; check that the fix is elsewhere"
        warnings.warn(message, InputWarning, stacklevel=2)
    carried = [changes.carry(place) for place in places]
    for place, there in zip(places, carried, strict=True):
        request.show(f"flawed at {place}, " + (f"fixed at {there}" if there else "then deleted"))
    # If every file is gone, only a finding that still names one of them is a false alarm.
    sides = (("flawed", flawed, places), ("fixed", fixed, [*filter(None, carried)] or places))
    return [
        _entry(
            request,
            f"{name}-{side}",
            cache.folder(pin),
            _label(request, pin is flawed, where),
            pair_id=name,
            pin=pin,
        )
        for side, pin, where in sides
    ]


def from_releases(
    request: Request, kind: Literal["pypi", "npm"], name: str, flawed: str, fixed: str
) -> list[Entry]:
    pins = releases.pin_releases(kind, name, [flawed, fixed])
    for pin in pins:
        cache.fetch(pin)
    return _pair(request, request.id(name, fixed), *pins)


def from_folder(request: Request, folder: Path) -> list[Entry]:
    root, folder = request.file.parent.resolve(), folder.resolve()
    if not folder.is_dir() or root not in folder.parents:
        raise InputError(f"--dir: {folder} is not a folder within {root}; move it, or use --git")
    path = folder.relative_to(root).as_posix()
    return _single(request, request.id(path), folder, file=path)


def _stored_name(request: Request, repository: str) -> str:
    """With no secret in it, and relative to the suite where the two are likely to move together."""
    if git.is_remote(repository):
        return git.without_credentials(repository)
    given, root = Path(repository).expanduser(), request.file.parent.resolve()
    folder = given.resolve()
    if given.is_absolute() and not (root.is_relative_to(folder) or folder.is_relative_to(root)):
        return folder.as_posix()
    name = Path(os.path.relpath(folder, root)).as_posix()
    return f"./{name}" if ":" in name else name


def _without_suite(request: Request, repository: git.Repository, pins: list[Pin]) -> Request:
    """A suite that is kept in the repository under review would give the answers away."""
    with suppress(ValueError):
        path = request.file.resolve().relative_to(repository.folder.resolve()).as_posix()
        if any((cache.folder(pin) / path).exists() for pin in pins):
            exclude = [*request.extra.get("exclude", ()), f"/{path}"]
            return request._replace(extra=request.extra | {"exclude": exclude})
    return request


def from_git(
    request: Request, name: str, head: str, base: str | None = None, is_fix: bool = False
) -> list[Entry]:
    """A commit as a project, as the head of a pull request on `base`, or as a fix."""
    with tempfile.TemporaryDirectory() as scratch:
        repository = git.Repository(name, Path(scratch))
        commits = [repository.commit(head, history=bool(base))]
        if base:
            commits.append(repository.fork_point(repository.commit(base, True), commits[0]))
        elif is_fix:  # a merge is held against the branch that it was merged into
            commits.append(repository.find(f"{commits[0]}^1"))
            if not commits[1]:
                raise InputError(f"{head} has no parent here, so no flawed side; check the commit")
        pins = [Pin("git", git.without_credentials(name), commit) for commit in commits]
        for pin in pins:
            cache.fetch(pin, lambda pin, draft: repository.export(pin.version, draft / "files"))
    request = _without_suite(request, repository, pins)
    pins = [replace(pin, name=_stored_name(request, name)) for pin in pins]
    place = pins[0].name if repository.url else repository.folder.resolve().as_posix()
    title = re.split("[/:]", place.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
    if is_fix:
        return _pair(request, request.id(title, commits[0][:8]), pins[1], pins[0])
    if base and commits[0] == commits[1]:
        raise InputError("--base and --head are the same commit; name two")
    case = request.id(title, *(commit[:8] for commit in reversed(commits)))
    keys = dict(zip(("pin", "base"), pins, strict=False))
    return _single(request, case, cache.folder(pins[0]), **keys)
