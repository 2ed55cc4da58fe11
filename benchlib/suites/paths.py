"""Finds the case or the file that a tool's spelling of a path means.

Scoring, recordings and layer 2 all ask here, so that one spelling gets one answer.
"""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from benchlib.files import is_absolute, normal_path, under, walk
from benchlib.model import Case
from benchlib.suites import cache, sources

T = TypeVar("T")
_MAX_PARTS = 64  # of a longer path, only the end is searched
_DEPENDENCY_FOLDERS = frozenset(
    {"vendor", "vendored", "_vendor", "third_party", "third-party", "thirdparty"}
    | {"node_modules", "bower_components", "site-packages", "dist-packages"}
)


class PathIndex(Generic[T]):
    """Paths and what they stand for. A search gives that, and the rest of the path after it."""

    def __init__(self, known: dict[str, T]) -> None:
        self.known = known

    @cached_property
    def folded(self) -> dict[str, T]:
        """By lower-case path, without those that only letter case tells apart."""
        counts = Counter(path.lower() for path in self.known)
        return {p.lower(): value for p, value in self.known.items() if counts[p.lower()] == 1}

    @cached_property
    def tails(self) -> dict[str, T | None]:
        """For a tool run in a sub-folder. A tail that two paths share means neither."""
        tails: dict[str, T | None] = {}
        for path, value in self.known.items():
            while "/" in path:
                path = path.partition("/")[2]
                tail = path.lower()
                tails[tail] = None if tail in tails else value
        return tails

    def get(self, path: str) -> T | None:
        """The entry of this very path, or else the only one in another letter case."""
        return self.known[path] if path in self.known else self.folded.get(path.lower())

    def start(self, path: str) -> tuple[T, str] | None:
        """The longest known path that this one starts with, letter for letter."""
        return _start(path, self.known, fold=False)

    def start_of_tail(self, path: str) -> tuple[T, str] | None:
        """The known path whose end this one starts with, as `sqli/a.py` for `py/sqli/a.py`."""
        return _start(path, self.tails, fold=True)

    def find(self, path: str) -> tuple[str, T, str] | None:
        """The longest known path inside this one: the folders above it, its entry, and the rest."""
        tail = path
        while tail:
            if (value := self.known.get(tail)) is not None:
                return path[: -len(tail)], value, ""
            tail = tail.partition("/")[2]
        parts = path.split("/")
        return _within(parts, parts, self.known) or _within(
            parts, path.lower().split("/"), self.folded
        )


def _start(path: str, table: Mapping[str, T | None], fold: bool) -> tuple[T, str] | None:
    head = path
    while head:
        if (value := table.get(head.lower() if fold else head)) is not None:
            return value, path[len(head) + 1 :]
        head = head.rpartition("/")[0]
    return None


def _within(parts: list[str], keys: list[str], table: dict[str, T]) -> tuple[str, T, str] | None:
    first = max(len(parts) - _MAX_PARTS, 0)
    for length in range(len(parts) - first, 0, -1):
        for start in range(first, len(parts) - length + 1):
            if (value := table.get("/".join(keys[start : start + length]))) is not None:
                above = "".join(f"{part}/" for part in parts[:start])
                return above, value, "/".join(parts[start + length :])
    return None


def in_dependency(above: str, suite_folder: str = "") -> bool:
    """Whether these leading folders hold other people's code, as `vendor/` does.

    They do not if they end in the suite's own folder, since a suite may be installed as a package.
    """
    folders = above.lower().rstrip("/").split("/")
    return not _DEPENDENCY_FOLDERS.isdisjoint(folders) and folders[-1] != suite_folder.lower()


def leads_to(above: str, folder: str) -> bool:
    """Whether these leading folders are how `folder` ends, as `stubs/` is for `/repo/stubs`."""
    above = above.lower()
    while above.startswith("../"):
        above = above.removeprefix("../")
    return f"/{folder}/".lower().endswith(f"/{above}")


class CaseFiles:
    """The files of one case: those that its labels or its change name, and those on disk."""

    def __init__(self, case: Case, suite_root: Path, scan_root: str | None = None) -> None:
        self.case, self.suite_root, self.scan_root = case, suite_root, scan_root
        self.labelled = case.labelled_files.union(dict(case.changed or ()))

    @cached_property
    def _folder(self) -> Path:
        # The cache is never read, so that a score is the same with it and without.
        found = None if self.case.pin else sources.locate(self.suite_root, self.case)
        return found or self.suite_root / self.case.path

    @cached_property
    def _home(self) -> str:
        return normal_path(str(self._folder))

    @cached_property
    def index(self) -> PathIndex[str]:
        # Unlabelled files count too, so that none is taken for a labelled one of a like name.
        on_disk = walk(self._folder) if self._folder.is_dir() and not self.case.pin else ()
        names = [file.relative_to(self._folder).as_posix() for file in on_disk]
        spelt = {name.lower() for name in self.labelled.difference(names)}
        names = [name for name in names if name.lower() not in spelt]  # a label's spelling stands
        return PathIndex({name: name for name in (*names, *self.labelled)})

    def resolve(self, path: str) -> str:
        """The path within the case, spelt as the case spells it; else the path, tidied."""
        path = normal_path(path)
        if self.case.pin:
            path = path.rpartition(f"/{cache.key(self.case.pin)}/")[2]  # in any machine's cache
        if path in self.labelled or not self.index.known:
            return path
        path = under(path, self._home)
        if self.scan_root:
            path = under(path, self.scan_root)
        return self._absolute(path) if is_absolute(path) else self._relative(path)

    def _relative(self, path: str) -> str:
        """Only real folders are dropped: `stubs/flask/app.py` is `app.py`, `lib/app.py` is not."""
        if name := self.index.get(path):
            return name
        parts = path.split("/")
        for count in range(min(len(parts) - 1, _MAX_PARTS), 0, -1):
            above, rest = "/".join(parts[:count]) + "/", "/".join(parts[count:])
            if parts[count - 1] != ".." and leads_to(above, self._home):
                return self.index.get(rest) or rest
        if self.case.project:
            return path
        return self.index.tails.get(path.lower()) or path

    def _absolute(self, path: str) -> str:
        """A path on another machine, where the case may have been in any folder."""
        case_folder = PathIndex({self.case.path: self.case.path}).find(path)
        if case_folder and case_folder[2]:
            above, _, rest = case_folder
            return path if in_dependency(above, self.suite_root.name) else self._relative(rest)
        found = self.index.find(path)
        if found is None or found[2] or in_dependency(found[0]):
            return path
        return found[1]
