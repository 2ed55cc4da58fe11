"""`bl.record(...)`. The name is this package's too, so the package itself can be called."""

import inspect
import sys
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any

import benchlib as bl
from benchlib.errors import InputError, InputWarning, unknown

_LEAST = {"repeats": 1, "jobs": 1, "timeout": 0.001, "max_calls": 0, "max_cost": 0, "sample": 1}


def record(
    tool: str | Callable[..., Any] | None = None,
    suite: Any = None,
    *,
    progress: bool = True,
    **options: Any,
) -> Any:
    from benchlib.record import recorder
    from benchlib.record.against import Gate
    from benchlib.record.workers import progress_bar

    filters = inspect.signature(bl.load_suite).parameters.keys() - {"path"}
    known = filters | inspect.signature(recorder.record).parameters.keys() | {*Gate._fields}
    for name, value in options.items():
        if name not in known:
            raise unknown("option", name, known)
        if name in _LEAST and value is not None and value < _LEAST[name]:
            raise InputError(f"{name}={value}: give at least {_LEAST[name]}")
    if chosen := {name: options.pop(name) for name in filters & options.keys()}:
        if isinstance(suite, bl.Suite):
            raise InputError(f"{min(chosen)}: the suite is loaded; give its filters to load_suite")
        suite = bl.load_suite(suite, **chosen)
    if gate := {name: options.pop(name) for name in Gate._fields if name in options}:
        if options.get("against") is None:
            raise InputError(f"{min(gate)}: a comparison needs a baseline; give against=RUN")
        options["gate"] = Gate(**gate)
    with progress_bar("calls", progress) as advance:
        result = recorder.record(tool, suite, **options, progress=advance)
    if options.get("dry_run"):
        return result
    if result.first_failure:
        counts = ", ".join(f"{number} {status}" for status, number in result.statuses.items())
        message = f"{result.path.stem}: {counts}. The first failure: {result.first_failure}"
        warnings.warn(message, InputWarning, stacklevel=2)
    elif not result.needed:
        hint = "If the tool has changed, give a new tool_version or name, or fresh=True."
        print(f"{result.path.stem}: nothing was missing. {hint}", file=sys.stderr)
    if result.comparison:
        print(repr(result.comparison), file=sys.stderr)
    return bl.load_runs(result.path)[0]


def make_callable(package: str) -> None:
    sys.modules[package].__class__ = type(
        "module", (ModuleType,), {"__call__": staticmethod(record)}
    )
