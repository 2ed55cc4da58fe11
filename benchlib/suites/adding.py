"""`suite add`: writes a project, a pull request or the pair around a fix into a suite's file."""

import json
import os
import re
import textwrap
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
import yaml
from packaging.version import InvalidVersion, Version

from benchlib import files, taxonomy
from benchlib.errors import InputError, warn
from benchlib.model import Case, Pin, Span
from benchlib.suites import cache, formats, git, giveaways, native, releases, stubs, tables
from benchlib.suites.changes import Changes, FileLines, excerpt, lines_of
from benchlib.suites.clashes import clashes

Entry = dict[str, Any]  # a case, as the file has it


class Addition(NamedTuple):
    """What was asked for, whatever the source."""

    file: Path
    cwes: tuple[int, ...]
    at: list[str]
    name: str | None
    extra: Entry  # keys for every entry
    show: Callable[[str], None]

    def id(self, *words: str) -> str:
        return self.name or re.sub(r"[^\w.]+", "-", "-".join(words)).strip("-.")


def _given_places(request: Addition, folder: Path) -> list[FileLines]:
    places = []
    for text in request.at:
        path, _, lines = text.rpartition(":")
        if not (path and lines):
            raise InputError(f"--at {text}: write PATH:LINE or PATH:FIRST-LAST")
        path = files.relative_path(path, "--at")
        if not (folder / path).is_file():
            names = (file.relative_to(folder).as_posix() for file in files.walk(folder))
            alike = [name for name in names if name.rpartition("/")[2] == Path(path).name]
            hint = f"did you mean {alike[0]}?" if alike else "give its path from the top"
            raise InputError(f"--at {text}: the flawed source has no such file; {hint}")
        total = len(lines_of(folder / path))
        for span in native.spans(lines, f"--at {text}"):
            if span[1] > total:
                raise InputError(f"--at {text}: the file ends at line {total}; check the line")
            places.append(FileLines(path, span))
    return places


def _label(request: Addition, vulnerable: bool, places: list[FileLines]) -> Entry:
    by_file: dict[str, list[Span]] = {}
    for place in dict.fromkeys(places):
        by_file.setdefault(place.path, []).append(place.lines)
    (path, lines), *others = by_file.items()
    cwes = [f"CWE-{number}" for number in request.cwes]
    label = {
        "is_vulnerable": vulnerable,
        "cwe": cwes if len(cwes) > 1 else "".join(cwes),
        "sink_file": path,
        "expected_sink_lines": lines,
    }
    return label | ({"other_sink_lines": dict(others)} if others else {})


def _entry(request: Addition, name: str, folder: Path, label: Entry, **keys: object) -> Entry:
    language = taxonomy.language_of(label.get("sink_file", ""))
    language = language or taxonomy.main_language(files.walk(folder))
    entry = {"case_id": name, "language": language, **keys, "exhaustive": False}
    plain: Entry = msgspec.json.decode(msgspec.json.encode(entry | label | request.extra))
    return plain


def _show(request: Addition, heading: str, folder: Path, place: FileLines) -> None:
    for line in (heading, *excerpt(folder, place)):
        request.show(line)


def _single(request: Addition, name: str, folder: Path, **keys: object) -> list[Entry]:
    if request.cwes and not request.at:
        raise InputError("a label needs its place; add --at, or leave out --cwe")
    places = _given_places(request, folder)
    for place in places:
        _show(request, f"flawed at {place}", folder, place)
    return [_entry(request, name, folder, _label(request, True, places) if places else {}, **keys)]


def _pair(request: Addition, name: str, flawed: Pin, fixed: Pin) -> list[Entry]:
    changes = Changes(cache.folder(flawed), cache.folder(fixed))
    if cache.key(flawed) == cache.key(fixed):
        raise InputError("the flawed and the fixed source are the same; name two")
    places = _given_places(request, changes.before) or changes.places(flawed.kind == "git")
    if not places:
        raise InputError("no source line changed outside tests and docs; name the flaw with --at")
    if flawed.kind != "git" and not request.at and len(places) > 1:
        for place in places:
            line = lines_of(changes.before / place.path)[place.lines[0] - 1]
            request.show(f"{place}  {line.strip()[:80]}")
        raise InputError(f"{len(places)} places changed; name the flaw's with --at PATH:LINE")
    if not any(place.path in changes.files for place in places):
        warn(f"{places[0].path} is the same on both sides; check that the fix is elsewhere")
    carried = [changes.carry(place) for place in places]
    for place, there in zip(places, carried, strict=True):
        fate = f"fixed at {there}" if there else "then deleted"
        _show(request, f"flawed at {place}, {fate}", changes.before, place)
    # If every file is gone, only a finding that still names one of them is a false alarm.
    safe_places = [place for place in carried if place] or places
    flaw, safe = _label(request, True, places), _label(request, False, safe_places)
    return [
        _entry(request, f"{name}-flawed", changes.before, flaw, pair_id=name, pin=flawed),
        _entry(request, f"{name}-fixed", changes.after, safe, pair_id=name, pin=fixed),
    ]


def from_releases(
    request: Addition, kind: Literal["pypi", "npm"], name: str, flawed: str, fixed: str
) -> list[Entry]:
    with suppress(InvalidVersion):
        if Version(flawed) > Version(fixed):
            warn(f"the fixed {fixed} is older than the flawed {flawed}; check their order")
    pins = releases.pin_releases(kind, name, [flawed, fixed])
    for pin in pins:
        cache.fetch(pin)
    return _pair(request, request.id(name, fixed), *pins)


def from_folder(request: Addition, folder: Path) -> list[Entry]:
    root, folder = request.file.parent.resolve(), folder.resolve()
    if not folder.is_dir() or root not in folder.parents:
        raise InputError(f"--dir: {folder} is not a folder within {root}; move it, or use --git")
    path = folder.relative_to(root).as_posix()
    return _single(request, request.id(path), folder, file=path)


def _stored_name(request: Addition, repository: str) -> str:
    """With no secret in it, and relative to the suite where the two are likely to move together."""
    if git.is_remote(repository):
        return git.without_credentials(repository)
    given, root = Path(repository).expanduser(), request.file.parent.resolve()
    folder = given.resolve()
    if given.is_absolute() and not (root.is_relative_to(folder) or folder.is_relative_to(root)):
        return folder.as_posix()
    name = Path(os.path.relpath(folder, root)).as_posix()
    return f"./{name}" if ":" in name else name


def _without_suite(request: Addition, repository: git.Repository, pins: list[Pin]) -> Addition:
    """A suite that is kept in the repository under review would give the answers away."""
    with suppress(ValueError):
        path = request.file.resolve().relative_to(repository.folder.resolve()).as_posix()
        if any((cache.folder(pin) / path).exists() for pin in pins):
            exclude = [*request.extra.get("exclude", ()), f"/{path}"]
            return request._replace(extra=request.extra | {"exclude": exclude})
    return request


def _pin_commits(
    request: Addition, name: str, repository: git.Repository, commits: list[str]
) -> list[Pin]:
    """The commits are copied into the cache now, while the repository is at hand."""
    inner = repository.inner
    for commit in commits:
        pin = Pin("git", git.without_credentials(name), commit, folder=inner)
        cache.fetch(pin, lambda pin, draft: repository.export(pin.version, draft / "files", inner))
    top = os.path.join(name, *[os.pardir] * len(Path(inner).parts))
    return [Pin("git", _stored_name(request, top), commit, folder=inner) for commit in commits]


def _shows_a_change(request: Addition, pins: list[Pin], changes: Changes) -> bool:
    """Many pull requests change only tests, docs or lock files, which a blind tool never gets."""
    changed = {*changes.files, *changes.files.values(), *changes.added}
    include, exclude = (tuple(request.extra.get(key, ())) for key in ("include", "exclude"))
    sides = (Case("", "", "", (), pin=pin, include=include, exclude=exclude) for pin in pins)
    seen = (entry for side in sides for entry in giveaways.entries(Path(), side, blind=True))
    return any(entry.name in changed and not entry.withheld for entry in seen)


def _project(
    request: Addition, name: str, repository: git.Repository, commits: list[str]
) -> list[Entry]:
    """One commit, or the pull request that leads from the first to the second."""
    pins = _pin_commits(request, name, repository, commits)
    request = _without_suite(request, repository, pins)
    case = request.id(git.title(repository.address), *(commit[:8] for commit in commits))
    if len(pins) == 1:
        return _single(request, case, cache.folder(pins[0]), pin=pins[0])
    # What changed is stored, so that scoring needs no download.
    changes = Changes(*map(cache.folder, pins))
    keys: Entry = {"pin": pins[1], "base": pins[0], "changed_lines": changes.new_lines()}
    if not _shows_a_change(request, pins, changes):
        keys["empty_diff"] = True
    return _single(request, case, changes.after, **keys)


def from_git(
    request: Addition, name: str, repository: git.Repository, head: str, base: str | None = None
) -> list[Entry]:
    """A commit as a project, or as the head of a pull request on `base`."""
    commits = [repository.commit(head, history=bool(base))]
    if base:
        commits.insert(0, repository.fork_point(repository.commit(base, history=True), commits[0]))
        if commits[0] == commits[1]:
            raise InputError("--base and --head are the same commit; name two")
    return _project(request, name, repository, commits)


def from_recent(
    request: Addition, name: str, repository: git.Repository, count: int, tip: str | None
) -> list[Entry]:
    """The last changes on the main line, or up to `tip`, as pull requests."""
    last = repository.commit(tip, history=True) if tip else repository.main_line()
    changes = repository.last_changes(last, count)
    if not changes:
        raise InputError("there is only one commit; in a shallow clone, run git fetch --unshallow")
    if len(changes) < count:
        warn(f"--recent {count}: the main line has only {len(changes)} changes here")
    return [entry for both in changes for entry in _project(request, name, repository, [*both])]


def _sides_of_fix(repository: git.Repository, fix: str) -> list[str]:
    first, is_range, last = fix.partition("..")
    if not is_range:
        after = repository.commit(fix)
        # A merge is held against the branch that it was merged into.
        if before := repository.find(f"{after}^1"):
            return [before, after]
        raise InputError(f"{fix} has no parent here, so no flawed side; check the commit")
    if not (first and last) or last.startswith("."):
        raise InputError(f"--fix {fix}: write FLAWED..FIXED, with two dots and both commits")
    before, after = (repository.commit(side, history=True) for side in (first, last))
    if before != after and repository.is_before(after, before):
        raise InputError(f"--fix {fix}: {last} is the older; write {last}..{first}")
    return [before, after]


def from_fix(request: Addition, name: str, repository: git.Repository, fix: str) -> list[Entry]:
    """The pair around a commit, or that of `FLAWED..FIXED`."""
    commits = _sides_of_fix(repository, fix)
    pins = _pin_commits(request, name, repository, commits)
    request = _without_suite(request, repository, pins)
    return _pair(request, request.id(git.title(repository.address), commits[1][:8]), *pins)


def existing(path: Path) -> tuple[dict[str, Any], list[Case]]:
    """The file's content as version 2, and its cases."""
    if (
        path.suffix.lower() in tables.SUFFIXES + tables.JSON_LINES
        or path.name == stubs.GROUND_TRUTH
    ):
        raise InputError(f"{path}: this format cannot hold such a case; name a .json file")
    if not path.exists() or not files.read_text(path).strip():
        return {"schema_version": native.VERSION, "cases": []}, []
    cases = formats.read(path).cases
    content = files.load_yaml(path) if files.is_yaml(path) else files.load_json(path)
    content = {"cases": content} if isinstance(content, list) else content
    content.pop("schema_version", None)
    content = {"schema_version": native.VERSION, **content}
    with suppress(InputError):
        if "cases" in content and native.from_content(path, content).cases == cases:
            return content, cases
    raise InputError(f"{path}: its cases would change in format version 2; name a new file")


def _essence(case: Case) -> object:
    """The same for a case that is added again under another id."""
    pins = [pin and cache.key(pin) for pin in (case.pin, case.base)]
    labels = [(x.vulnerable, x.cwe, x.cwes, x.path, x.lines, x.other_lines) for x in case.labels]
    return *pins, None if case.pin else case.path, *labels, case.include, case.exclude


def _as_yaml(path: Path, content: dict[str, Any], entries: list[Entry]) -> str:
    """New entries go at the end of the text, so that its comments stay."""
    if len(content["cases"]) == len(entries):
        return yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
    text = files.read_text(path).rstrip() + "\n"
    indent = re.search(r"^cases:.*\n(?:\s*(?:#.*)?\n)*( *)-", text, re.M)
    added = yaml.safe_dump(entries, sort_keys=False, allow_unicode=True)
    longer = text + textwrap.indent(added, indent[1] if indent else "")
    with suppress(yaml.YAMLError, KeyError, TypeError):
        if yaml.safe_load(longer)["cases"] == yaml.safe_load(text)["cases"] + entries:
            return longer
    raise InputError(f"{path}: cannot add to it; make `cases` its last key, with a `-` for each")


def _as_json(content: dict[str, Any]) -> str:
    text = json.dumps(content, indent=2, ensure_ascii=False)
    # A range of lines reads better on one line.
    return re.sub(r"\[\n\s+(\d+),\n\s+(\d+)\n\s+\]", r"[\1, \2]", text) + "\n"


def _is_another_flaw(old: list[Case], new: list[Case]) -> bool:
    """False if a pair of the suite has it, as with a fix and its merge. It would count twice."""
    ids, files = {case.id for case in new}, {path for case in new for path in case.labelled_files}
    near = {case.pair or case.id for case in old if case.labelled_files & files}
    found = clashes([case for case in old if (case.pair or case.id) in near] + new)
    for clash in sorted(found, key=lambda clash: clash.is_contradiction):
        held = [case for case in clash.cases if case.id not in ids]
        if len(held) != 1:
            continue
        if clash.is_contradiction:
            raise InputError(clash.text)
        warn(f"{new[0].pair} has the flaw of {held[0].pair}; to take it instead, delete that")
        return False
    return True


def append(path: Path, entries: list[Entry]) -> list[str]:
    """Gives the ids of the cases that were added, which are those that the suite lacked."""
    asked = native.from_content(path, entries, is_version_2=True).cases
    path.resolve().parent.mkdir(parents=True, exist_ok=True)
    with files.locked(path.resolve().parent):
        content, cases = existing(path)
        held = set(map(_essence, cases))
        lacking = {case.pair or case.id for case in asked if _essence(case) not in held}
        new = [case for case in asked if (case.pair or case.id) in lacking]
        if not new:
            return []
        ids, pairs = {old.id for old in cases}, {old.pair for old in cases if old.pair}
        for case in new:
            if case.id in ids or case.pair in pairs:
                raise InputError(f"{path}: holds another {case.id}; edit it there, or give --id")
        if not _is_another_flaw(cases, new):
            return []
        entries = [x for x in entries if x.get("pair_id", x["case_id"]) in lacking]
        content["cases"] = [*content["cases"], *entries]
        text = _as_yaml(path, content, entries) if files.is_yaml(path) else _as_json(content)
        mode = path.stat().st_mode if path.exists() else None
        files.write(path.resolve(), text)
        if mode:
            path.chmod(mode)
    return [case.id for case in new]
