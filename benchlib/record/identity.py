"""What makes two runs the same: finds the recording to resume, and digests a reviewer's code."""

import dis
import inspect
import re
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from enum import Enum
from functools import partial
from pathlib import Path, PurePath
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from benchlib.errors import InputError, warn
from benchlib.files import free_path, read_exact
from benchlib.model import ANSWERED, Suite, digest
from benchlib.readers import series
from benchlib.readers.recording import (
    Call,
    Header,
    Line,
    Plan,
    refuse_conflict,
    scope_of,
    split_rows,
)
from benchlib.record import inputs
from benchlib.suites import sources, tables

_CHECKOUT_SECONDS = 5  # a copy or a checkout writes its files about this far apart
ONE_NIGHT = timedelta(hours=12)  # an older run of a series is never added to
_PLAIN = (str, bytes, int, float, complex, type(None), range, PurePath, Enum)
_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
# Each list, dict and set as it was first seen. A reviewer may well log to one or cache in it.
_first_seen: dict[int, tuple[object, Any]] = {}


def _lines(data: bytes) -> Iterator[Line]:
    """The lines that can be read. A damaged recording must be found, so that it can be named."""
    for row in split_rows(data):
        with suppress(msgspec.DecodeError, RecursionError):
            yield msgspec.json.decode(row, type=Line)


def _header(path: Path) -> Header | None:
    with path.open("rb") as file:
        return next((x for x in _lines(file.read(1 << 20)) if isinstance(x, Header)), None)


def _unfinished(path: Path) -> bool:
    """Whether a planned call was never made. One that failed was made: that is a result."""
    lines = list(_lines(read_exact(path)))
    plans = [x for x in lines if isinstance(x, Plan)]
    if any(plan.stopped_against for plan in plans):
        return False  # it gave its verdict, so --fresh asks for another
    scope = scope_of(plans)
    due = {(case, source, n + 1) for case, (source, last) in scope.items() for n in range(last)}
    calls = [x for x in lines if isinstance(x, Call) and not x.unmeasured]
    made = {(case, own.source_digest, x.repeat) for x in calls for case, own in x.cases.items()}
    skipped = {case for plan in plans for case in plan.skipped}
    return not due or any(case not in skipped for case, _, _ in due - made)


def last_header(path: Path) -> Header:
    return [x for x in _lines(read_exact(path)) if isinstance(x, Header)][-1]


def runs_of(name: str | None, folder: Path) -> list[Path]:
    """The recordings of a series, from the oldest to the latest."""
    headers = {path.stem: _header(path) for path in folder.glob("*.jsonl")}
    dates: dict[str, object] = {k: x.date for k, x in headers.items() if x and x.series == name}
    return [folder / f"{stem}.jsonl" for stem in series.in_order(dates)]


def _is_recent(path: Path) -> bool:
    header = _header(path)
    age = series.age(header.date) if header else None
    return age is not None and age < ONE_NIGHT


def file_name(text: str) -> str:
    return re.sub(r"[^\w.+-]+", "-", text).strip(".-")[:100] or "run"


def checked_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+@ -]*", name):
        raise InputError(f"--name {name!r}: not a file name; use letters, digits, dots and dashes")
    return name.removesuffix(".jsonl")


def in_series(header: Header, name: str | None) -> Header:
    """A series is named after its tool alone, so that it goes on through a change of setup."""
    return replace(header, series=checked_name(name) if name else file_name(header.tool))


def _about(header: Header) -> tuple[object, ...]:
    view = () if header.view == "source" else (header.view,)  # older runs keep their identity
    return header.version, header.model, header.prompt_digest, header.blind, *view


class _Fit(NamedTuple):
    """How well a recording fits the suite. As a sort key, the best fit is the highest."""

    most_unchanged: bool  # of its cases, over half are in the suite with the same source
    same_folder: bool  # only a hint: it tells edited sources from another suite's
    share_unchanged: float


class RunFinder:
    """Finds the run on a suite that a header describes."""

    def __init__(self, header: Header, suite: Suite, named: inputs.Inputs | None = None) -> None:
        self.settings, self.suite, self.named = header.identity, suite, named or inputs.Inputs()
        identity = digest(self.settings, *_about(header))
        self.header = replace(header, identity=identity, inputs=self.named.digests())
        self.edited: dict[Path, str] = {}  # the recordings that fit but for these inputs
        self.cases = {case.id: case for case in suite.all_cases}
        self.digests: dict[str, str | None] = {}

    def find(self, folder: Path, name: str | None) -> Path:
        """The recording of this very configuration if there is one, else a name that is free."""
        if self.header.series:
            return self._fresh(folder, self.header.series)
        if name:
            return self._named(folder, name)
        headers = {path: _header(path) for path in sorted(folder.glob("*.jsonl"))}
        names = {x.series for x in headers.values() if x and x.series}
        alone = [path for path, x in headers.items() if not (x and x.series)]
        tonight = [x for each in sorted(names) for x in runs_of(each, folder)[-1:] if _is_recent(x)]
        for paths in (alone, tonight):
            if fits := {path: fit for path in paths if (fit := self._fit(path))}:
                return max(fits, key=fits.__getitem__)
        for path in list(self.edited)[-1:]:
            warn(f"{self.edited[path]} changed since {path.stem}, so this is a new run")
        words = filter(None, (self.header.tool, self.header.model or self.header.version))
        return free_path(folder, file_name("-".join(words)), ".jsonl")

    def _fresh(self, folder: Path, name: str) -> Path:
        for latest in runs_of(name, folder)[-1:]:
            if _is_recent(latest) and self._fit(latest) and _unfinished(latest):
                return latest
        return free_path(folder, f"{name}-{self.header.date[:10]}", ".jsonl")

    def _named(self, folder: Path, name: str) -> Path:
        path = folder / f"{checked_name(name)}.jsonl"
        if path.exists() and not self._fit(path):
            refuse_conflict(path, split_rows(read_exact(path)))
            if path in self.edited:
                raise InputError(
                    f"{path}: {self.edited[path]} changed since it was recorded; "
                    "choose another --name, or give --fresh"
                )
            raise InputError(
                f"{path}: holds another tool, version, prompt or suite, or the function was "
                "edited; choose another --name"
            )
        return path

    def _unchanged(self, case: str, source: str) -> bool:
        if case in self.cases and case not in self.digests:
            with suppress(InputError):  # a case that was not chosen must not stop the run
                self.digests[case] = sources.run_digest(
                    self.suite, self.cases[case], self.header.view
                )
        return self.digests.get(case) == source

    def _made_in(self, found: Header, lines: list[Line]) -> str | None:
        """The name of the suite's folder then, or None if the tool's settings were others."""
        settings = self.named.with_keys or self.settings
        with_keys = digest(settings, *_about(self.header))
        if found.identity in (self.header.identity, with_keys):
            return found.suite or ""
        # Release 0.1 digested the folder's name too. A later header may say what that was.
        noted = [x.suite for x in lines if isinstance(x, Header) and x.suite]
        for name in (self.suite.name, *noted):
            if found.identity == digest(settings, *_about(self.header), name):
                return name
        # An import has no settings but those in its header.
        return "" if found.imported and self.header.imported else None

    def _changed_inputs(self, path: Path, lines: list[Line]) -> list[str]:
        if not any(isinstance(x, Call) and x.status in ANSWERED for x in lines):
            return []  # it holds no answer to mix with, so the mended script may go on
        before = [x.inputs for x in lines if isinstance(x, Header)][-1]
        if before is not None:
            return inputs.changed(before, self.header.inputs or {})
        # Earlier releases kept no digests. Times tell of files, and nothing tells of variables.
        since = path.stat().st_mtime + _CHECKOUT_SECONDS
        newer = [x.name for x in self.named.files() if x.stat().st_mtime > since]
        return [inputs.ENVIRONMENT, *newer] if self.named.variables else newer

    def _is_of_neighbour(self, found: Header) -> bool:
        """Whether it is of another suite that is still in this suite's folder."""
        if found.suite != self.suite.name or found.suite_file in (None, self.suite.file):
            return False
        suffixes = (".json", ".yaml", ".yml", *tables.JSON_LINES, *tables.SUFFIXES)
        return any((self.suite.root / f"{found.suite_file}{x}").is_file() for x in suffixes)

    def _fit(self, path: Path) -> _Fit | None:
        """None for a recording of another setup or another suite."""
        found = _header(path)
        if not found or (found.tool, _about(found)) != (self.header.tool, _about(self.header)):
            return None
        lines = list(_lines(read_exact(path)))
        if (made_in := self._made_in(found, lines)) is None or self._is_of_neighbour(found):
            return None
        planned = scope_of(x for x in lines if isinstance(x, Plan))
        unchanged = sum(self._unchanged(case, source) for case, (source, _) in planned.items())
        share = unchanged / max(1, len(planned))
        shares_ids = not planned or not self.cases.keys().isdisjoint(planned)
        fit = _Fit(share > 0.5, made_in == self.suite.name and shares_ids, share)
        if not (fit.most_unchanged or fit.same_folder):
            return None
        if names := self._changed_inputs(path, lines):
            self.edited[path] = ", ".join(names).replace(inputs.ENVIRONMENT, "a variable of `env`")
            return None
        return fit


def code_digest(function: Callable[..., Any]) -> str:
    """Of the function, and of the user's own functions, classes and values that it names.

    It reads loaded bytecode, as a notebook has no file and a file may be newer than its module.
    """
    inner = inspect.unwrap(function.func if isinstance(function, partial) else function)
    return digest(_CodeReader(str(getattr(inner, "__module__", ""))).read(function))


def _codes(code: CodeType) -> list[CodeType]:
    """With the code of its inner functions and comprehensions."""
    return [code, *(x for c in code.co_consts if isinstance(c, CodeType) for x in _codes(c))]


class _CodeReader:
    """Turns a value into nested lists that hold no address, file name or line number."""

    def __init__(self, module: str) -> None:
        self.package = module.partition(".")[0]
        self.seen: dict[int, tuple[int, object]] = {}

    def is_own(self, module: str | None) -> bool:
        package = str(module).partition(".")[0]
        if package in (self.package, "__main__"):
            return True
        file = getattr(sys.modules.get(str(module)), "__file__", None)
        return package != "benchlib" and bool(file) and not str(file).startswith(_LIBRARIES)

    def read(self, value: Any, name: str = "") -> Any:
        if isinstance(value, _PLAIN):
            return repr(value)
        if isinstance(value, re.Pattern):
            return [value.pattern, value.flags]
        if isinstance(value, tuple):
            return [self.read(item, name) for item in value]
        if isinstance(value, frozenset):
            return sorted(str(self.read(item)) for item in value)
        if isinstance(value, CodeType):
            steps = value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames
            return self.read((*steps, value.co_consts))
        if id(value) in self.seen:
            return self.seen[id(value)][0]
        self.seen[id(value)] = len(self.seen), value  # held, so that its id is not used again
        if isinstance(value, list | dict | set):
            return self.container(value, name)
        return self.other(value, name)

    def container(self, value: list[Any] | dict[Any, Any] | set[Any], name: str) -> Any:
        items = tuple(value.items()) if isinstance(value, dict) else tuple(value)
        first = _first_seen.setdefault(id(value), (value, items))[1]
        if first and list(map(repr, first)) != list(map(repr, items)):
            warn(
                f"`{name}` was changed in place, which starts no new run; "
                "if that changes the answers, give a new tool_version or name"
            )
        return self.read(frozenset(first) if isinstance(value, set) else first, name)

    def other(self, value: Any, name: str) -> Any:
        if isinstance(value, partial):
            return self.read((value.func, value.args, value.keywords), name)
        if inspect.ismethod(value):
            return self.read((value.__func__, value.__self__), name)
        if isinstance(value, property):
            return self.read(value.fget)
        if isinstance(value, ModuleType):
            return value.__name__
        if inspect.isfunction(value) and self.is_own(value.__globals__.get("__name__")):
            return self.function(value)
        if isinstance(value, type) and self.is_own(value.__module__):
            members = [x for x in vars(value).items() if x[0][:2] != "__" or callable(x[1])]
            return [self.read(value.__bases__), *([k, self.read(v, k)] for k, v in members)]
        if not isinstance(value, type) and self.is_own(type(value).__module__):
            slots = getattr(value, "__struct_fields__", getattr(value, "__slots__", ()))
            state = getattr(value, "__dict__", tuple(getattr(value, x, None) for x in slots))
            return self.read((type(value), state), name or type(value).__name__)
        # A library's object is known by name alone, but a decorator may hold the user's function.
        label = getattr(value, "__qualname__", "") if callable(value) else ""
        wrapped = value.__wrapped__ if "__wrapped__" in dir(value) else None
        return [type(value).__name__, self.read(label), self.read(wrapped)]

    def function(self, function: Any) -> Any:
        codes = _codes(function.__code__)
        steps = [step for code in codes for step in dis.get_instructions(code)]
        names = {x.argval for x in steps if x.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        used = {name: function.__globals__[name] for name in names & function.__globals__.keys()}
        for name, cell in zip(codes[0].co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # not set yet
                used[name] = cell.cell_contents
        # A variable that it sets itself is a counter or a cache, and no setting.
        for step in steps:
            if step.opname in ("STORE_GLOBAL", "STORE_DEREF"):
                used.pop(step.argval, None)
        attributes = {name for code in codes for name in code.co_names}
        modules = [x for x in used.values() if isinstance(x, ModuleType)]  # as in `helpers.check`
        for module in modules:
            if self.is_own(module.__name__):
                for name in attributes & vars(module).keys():
                    inner = used[f"{module.__name__}.{name}"] = vars(module)[name]
                    if isinstance(inner, ModuleType) and inner not in modules:
                        modules.append(inner)
        own = self.read((codes[0], function.__defaults__, function.__kwdefaults__), "a default")
        return [own, *([name, self.read(used[name], name)] for name in sorted(used))]
