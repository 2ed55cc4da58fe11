"""Tool output in any supported form, as `Run`s."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from benchlib import workspace
from benchlib.errors import InputError, NoRuns, unknown, warn
from benchlib.files import normal_path, normal_root, read_output_file, under, walk
from benchlib.model import Attempt, Finding, Parsed, Run, Schema, Shown
from benchlib.readers import filtered, fixtures, frames, realvuln, recording, series
from benchlib.readers.agent import read_output
from benchlib.readers.formats import Definitions
from benchlib.suites import journal, sheets

_SUFFIXES = (".sarif", ".json", ".jsonl", *sheets.SUFFIXES)
_UNREADABLE = ("empty", "no_json", "malformed", "truncated", "wrong_shape")
_NOT_RUNS = (b'"is_vulnerable"', b'"raw_output"', b'"signature"')  # labels, fixtures, our results
RunsLike = Run | workspace.StrPath | Iterable[Run | workspace.StrPath] | None


class Runs(list[Run], Shown):
    """A list of runs that can also be looked up by name: `runs["claude-terse"]`."""

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        by_name = {run.name: run for run in self}
        if key not in by_name:
            raise unknown("run", key, by_name)
        return by_name[key]

    def __contains__(self, item: object) -> bool:
        return any(item in (run, run.name) for run in self)


def _file(
    path: Path, memory: recording.Memory, in_folder: bool
) -> Iterator[Run | fixtures.Fixture]:
    if path.suffix.lower() in sheets.SUFFIXES:
        if not in_folder or sheets.holds_findings(path):
            yield frames.read_csv(path)
        elif not sheets.holds_labels(path):
            warn(f"{path}: not a table of findings, so it is left out")
        return
    if in_folder and path.name.endswith(journal.SUFFIXES):
        return
    data = read_output_file(path)
    if recording.MARK in data[:200]:
        yield recording.read(path, memory)
        return
    if filtered.MARK in data[:200]:
        yield filtered.read(path)
        return
    if b'"raw_output"' in data and (fixture := fixtures.about_a_stub(path)):
        if fixture.read()[0] == "findings":
            yield fixture
        elif not in_folder:
            raise InputError(f"{path}: holds requests, not findings; use `benchlib check`")
        return
    name = path.stem.removesuffix(".sarif")
    known = Definitions(name)
    parsed = read_output(data, known=known)
    if in_folder and parsed.status == "wrong_shape" and any(key in data for key in _NOT_RUNS):
        warn(f"{path}: not a tool's run, so it is left out")
        return
    if parsed.status in _UNREADABLE:
        raise InputError(
            f"{path}: {parsed.detail or parsed.status} [{parsed.status}]; "
            "give a tool's whole SARIF or JSON output, or a recording; for a tool's own JSON, "
            "add a file to definitions/formats"
        )
    whole_scan = Attempt(None, 1, parsed, usage=parsed.usage)
    about = parsed.tool, parsed.version, parsed.model
    yield Run(
        name, (whole_scan,), *about, date=parsed.date, deterministic=known.is_scanner(parsed.format)
    )


def _places(places: list[Path]) -> Iterator[tuple[Path, Run | fixtures.Fixture]]:
    """Each run, with the path that tells it from others of its name."""
    trees: dict[Path, list[Path]] = defaultdict(list)
    memory: recording.Memory = {}
    for place in places:
        if not place.is_dir():
            yield from ((place, run) for run in _file(place, memory, in_folder=False))
            continue
        for link in place.iterdir():  # else a gate on the folder would pass without this run
            if link.suffix.lower() in _SUFFIXES and not link.exists() and link.name[0] != ".":
                raise InputError(f"{link}: a link to a file that is gone; restore or delete it")
        tree = realvuln.find(place)
        for folder, files in groupby(tree, lambda file: file.parent):
            # So that scan-results/*/semgrep is one run.
            trees[folder.resolve().parent.parent] += files
        found = [
            (file, run)
            for file in (sorted(place.iterdir()) if tree else walk(place))
            if file.suffix.lower() in _SUFFIXES and file not in tree and file.is_file()
            for run in _file(file, memory, in_folder=True)
        ]
        if not (found or tree):
            raise NoRuns(f"{place}: holds no run; record one, or put SARIF files there")
        yield from found
    for top, tree in trees.items():
        yield from ((top / run.name, run) for run in realvuln.read(tree))


def load_runs(paths: workspace.StrPath | Iterable[workspace.StrPath] | None = None) -> Runs:
    """Load recordings, scanners' output and stub fixtures, detecting each file's format.

    Args:
        paths: A file, a folder, or a list of them. Default: the workspace's `fixtures/runs`.

    >>> bl.load_runs("fixtures/runs")["claude-terse"]
    <Run claude-terse: 1040 attempts>
    """
    if not paths:
        places = [workspace.runs()]
        if not places[0].exists():
            raise NoRuns(f"{places[0]}: holds no run; record one, or put SARIF files there")
    else:
        given = paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
        places = [workspace.resolve(path) for path in given]
    # One run may be reached twice, as through a folder and its parent.
    read = list(_places(places))
    runs = [(at, x) for at, x in read if isinstance(x, Run)]
    runs += fixtures.as_runs({at.resolve(): x for at, x in read if not isinstance(x, Run)})
    unique = {(at.resolve(), run.name): (at, run) for at, run in runs}
    found = {Path(os.path.abspath(at)): run for at, run in unique.values()}
    for run in found.values():
        doubts = [each.parsed.warning for each in run.attempts if each.parsed.items]
        if doubts and all(doubts):
            warn(f"{run.name}: {doubts[0]}")
    # Runs of one name, such as old/scan.sarif and new/scan.sarif, must never be pooled.
    names = {at: run.name for at, run in found.items()}
    for depth in range(1, max(len(at.parts) for at in found) + 1):
        clashes = {name for name, count in Counter(names.values()).items() if count > 1}
        names |= {at: "/".join(at.parts[-depth:]) for at in names if names[at] in clashes}
    accepted = series.accepted_among(at.resolve() for at in found)
    return Runs(
        replace(run, name=names[at], path=at.resolve(), accepted=at.resolve() in accepted)
        for at, run in found.items()
    )


def parse_file(path: Path, schema: Schema = "findings", root: str | None = None) -> Parsed[Any]:
    """Read one raw output, with paths made relative to `root`."""
    if path.suffix.lower() in sheets.SUFFIXES and schema == "findings":
        parsed = frames.as_one(frames.read_csv(path))
    else:
        parsed = read_output(read_output_file(path), schema, Definitions(path.stem))
    if parsed.warning:
        warn(f"{path}: {parsed.warning}")
    if not root or schema != "findings":
        return parsed
    base = normal_root(root)
    items = [each.with_paths(lambda path: under(normal_path(path), base)) for each in parsed.items]
    failed = tuple(under(path, base) for path in parsed.failed_paths)
    return replace(parsed, items=tuple(items), failed_paths=failed)


def to_plain(parsed: Parsed[Any]) -> dict[str, Any]:
    """The result as JSON values, with each finding's fingerprint and SARIF's name for its text."""
    plain: dict[str, Any] = msgspec.to_builtins(parsed)
    for item, fields in zip(parsed.items, plain["items"], strict=True):
        if isinstance(item, Finding):
            fields |= {"message": item.title, "fingerprint": item.fingerprint}
    return plain


def as_runs(given: RunsLike) -> list[Run]:
    """Runs as they are, and paths loaded."""
    if given is None or isinstance(given, str | os.PathLike):
        return load_runs(given)
    items = [given] if isinstance(given, Run) else list(given)
    paths = [item for item in items if not isinstance(item, Run)]
    return [item for item in items if isinstance(item, Run)] + (load_runs(paths) if paths else [])


def mark_reviewed(runs: list[Run], reviewed: bool) -> list[Run]:
    """The runs, with the user's word on whether their tables' tools reviewed every case."""
    return [replace(x, all_reviewed=True) if reviewed and x.of_table else x for x in runs]


def pick_name(names: Sequence[str], wanted: str, published: Collection[str] = ()) -> str:
    """The run of this name, or the only one that has it as whole words: `terse`, `claude-terse`.

    `agent` is more likely a run that is missing than short for `agent-main`, so only the long names
    of `published` results can be given by their start.
    """
    if wanted in names:
        return wanted
    words = re.compile(rf"(?<![^\W_])(?<!\d\.){re.escape(wanted)}(?![^\W_]|\.\d)", re.I)
    fits = {name: match for name in names if (match := words.search(name))}
    if len(fits) != 1:
        raise unknown("run", wanted, fits or names)
    ((name, match),) = fits.items()
    if match.start() == 0 and match.end() < len(name) and name not in published:
        raise unknown("run", wanted, names)
    warn(f"no run is called {wanted!r}; taking {name}")
    return name


def pick_pair(
    names: Sequence[str], baseline: str, candidate: str, published: Collection[str]
) -> tuple[str, str]:
    """As `pick_name` for both. A run is compared with itself only if it is named alike twice."""
    old, new = (pick_name(names, wanted, published) for wanted in (baseline, candidate))
    if old == new and baseline != candidate:
        raise InputError(f"{baseline} and {candidate} both mean {old}; name two runs")
    return old, new


def run_finder(folders: Iterable[workspace.StrPath] | None) -> Callable[[str], Run]:
    """Finds one run by its path, or by its name in `folders`, which are read at most once."""
    named = cache(lambda: {run.name: run for run in load_runs(folders)})

    def find(wanted: str) -> Run:
        path = Path(wanted)
        if folders and wanted in named():
            return named()[wanted]
        if path.is_dir() and "/" not in wanted:  # a run may share its name with a folder here
            with suppress(InputError, KeyError):
                return named()[wanted]
        if not (path.exists() or path.suffix in _SUFFIXES or "/" in wanted):
            published = [x.name for x in named().values() if x.is_published]
            return named()[pick_name(list(named()), wanted, published)]
        found: list[Run] = load_runs(path)
        # A folder of fixtures stands for its own, not for those in history/ or runs/ below it.
        own = [x for x in found if x.of_fixtures and x.path and x.path.parent == path.resolve()]
        found = own or found
        if len(found) > 1:
            raise InputError(f"{path}: holds {len(found)} runs; name one, and give this as --runs")
        return found[0]

    return find


def load_pair(
    baseline: str, candidate: str, folders: Iterable[workspace.StrPath] | None = None
) -> list[Run]:
    """Two runs, each by path or by its name in `folders`; one run if both are spelt the same."""
    old, new = map(run_finder(folders), (baseline, candidate))
    if baseline == candidate:
        warn(f"{baseline} is compared with itself")
        return [old]
    if old.path == new.path:
        raise InputError(f"{baseline} and {candidate} both mean {old.path}; name two runs")
    if old.name == new.name:
        return [replace(old, name=baseline), replace(new, name=candidate)]
    return [old, new]
