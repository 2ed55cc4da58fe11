"""Lints whatever a path holds: a workspace, a suite, definitions, fixtures or runs."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from benchlib import workspace
from benchlib.errors import InputError, InputWarning, unknown
from benchlib.files import is_yaml, load_yaml, read_bytes, schema, walk
from benchlib.layers import definitions, live
from benchlib.layers.answers import find_folders, load_answer
from benchlib.layers.checks import load_task
from benchlib.model import ANSWERED, Suite
from benchlib.readers import load_runs, realvuln
from benchlib.readers.formats import load_format
from benchlib.readers.scanners import load_rule_map
from benchlib.record import generator, prompts, tools
from benchlib.scoring.profiles import Profile
from benchlib.scoring.verdicts import left_out
from benchlib.stats.floors import load_floors
from benchlib.suites import holds_suite, journal, load_suite
from benchlib.suites.lint import Problem, lint
from benchlib.suites.stubs import GROUND_TRUTH, load_stub
from benchlib.workspace.settings import load_settings

Linter = Callable[[Path], Iterable[Problem] | None]
# For each kind of YAML file: the key that tells it, and what loads it.
_KINDS: dict[str, tuple[str | None, Callable[[Path], object]]] = {
    "tools": ("agent", tools.declared),
    "prompts": ("text", prompts.load_prompt),
    "matrix": ("stubs", generator.load_matrix),
    "profiles": ("match", partial(schema.load, kind=Profile)),
    "rules": ("cwes", load_rule_map),
    "formats": ("when", load_format),
    "floors": (None, load_floors),
}
_SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".sarif")


def _suite(path: Path) -> Iterator[Problem]:
    suite = load_suite(path)
    yield from lint(suite)
    for case in suite.all_cases if suite.format == "stubs" else ():
        stub = load_stub(suite.root / case.path)
        routes = set(map(live.route_name, stub.routes))
        for route in stub.routes:
            if route.path[:1] != "/" or "/:" in route.path or "/<" in route.path:
                fault = f"the route {route.path!r} will not match; write it as in /users/{{id}}"
                yield Problem("error", stub.name, fault)
        for flaw in stub.flaws:
            if routes and flaw.route and flaw.route.lower() not in map(str.lower, routes):
                yield Problem("error", flaw.id, str(unknown("route", flaw.route, routes)))


def _yaml(path: Path) -> None:
    """A file's folder tells its kind, or else its keys do."""
    kind = path.absolute().parent.name
    if path.name == workspace.CONFIG:
        kind = "tools"
        load_settings(path)
        workspace.suite()
    if kind not in _KINDS:
        content = load_yaml(path)
        keys = content if isinstance(content, dict) else {}
        layer = definitions.layer_folder(path)
        if layer and ("fixture" in keys or layer.name == kind):
            load_task(layer.name, path, find_folders(path))
            return
        if "fixture" in keys:
            raise InputError(f"{path}: put it in a folder named {', '.join(definitions.LAYERS)}")
        kind = next((kind for kind, (key, _) in _KINDS.items() if key in keys), "floors")
    _, load = _KINDS[kind]
    load(path)


def _output(path: Path, labels: Callable[[], Suite]) -> Iterator[Problem]:
    if path.is_file() and path.suffix == ".json" and b'"raw_output"' in read_bytes(path):
        answer = load_answer(path, find_folders(fixtures=path.parent).stubs)
        if answer.why_no_stub.startswith("stale") and answer.current:
            yield Problem("error", str(path), answer.why_no_stub)
        if answer.unknown_stub and answer.current:
            yield Problem("warning", str(path), f"metadata.stub: {answer.why_no_stub}")
        return
    for run in load_runs(path):
        cases = left_out(labels(), run, {}) if run.scope else {}
        for case in (case for case, why in cases.items() if why == "stale"):
            fault = f"stale: the source of {case} has changed; record again"
            yield Problem("error", run.name, fault)
        if all(attempt.parsed.status not in ANSWERED for attempt in run.attempts):
            yield Problem("warning", run.name, "no attempt ended well")


def _targets(path: Path, labels: Callable[[], Suite]) -> Iterator[tuple[Path, Linter]]:
    output = partial(_output, labels=labels)
    is_own = path == workspace.own()
    with suppress(InputError):  # it is reported for the config
        if is_own and not workspace.suite().is_relative_to(workspace.folder("corpus")):
            yield workspace.suite(), _suite
    if is_own or (path / "definitions").is_dir():
        for name in ("ground_truth.json", "corpus", "definitions", "fixtures", "benchlib.yaml"):
            yield from _targets(path / name, labels) if (path / name).exists() else ()
        yield from ((file.parent, _suite) for file in sorted(path.glob(f"stubs/*/{GROUND_TRUTH}")))
    elif holds_suite(path):
        yield path, _suite
    elif path.is_file():
        yield path, _yaml if is_yaml(path) else output
    elif realvuln.find(path):
        yield path, output
    else:
        for name in dict.fromkeys(file.relative_to(path).parts[0] for file in walk(path)):
            if (path.name, name) == ("definitions", "suites"):
                continue  # their sources need a download, so each is checked when it is named
            if name.endswith(journal.ANSWERS):
                continue  # a judge's, and no run
            if (path / name).is_dir() or (path / name).suffix.lower() in _SUFFIXES:
                yield from _targets(path / name, labels)


def validate(path: Path | None = None, suite: Path | None = None) -> tuple[list[Problem], int]:
    """The problems, and how many things were checked. A lone file that cannot be read raises."""
    root = workspace.resolve(path) if path else workspace.own() or workspace.bundled()
    if not suite and root != workspace.own() and (root / "corpus").is_dir():
        suite = root / "corpus"
    labels = cache(partial(load_suite, suite and workspace.resolve(suite)))
    targets, problems = list(_targets(root, labels)), list[Problem]()
    if not targets:
        raise InputError(f"{root}: holds no suite, definition or recording; check the path")
    for target, linter in targets:
        with warnings.catch_warnings(record=True, action="always", category=InputWarning) as caught:
            try:
                problems += linter(target) or ()
            except InputError as error:
                if target == root:
                    raise
                fault = str(error).removeprefix(f"{target}: ")
                problems.append(Problem("error", str(target), fault))
        said = (str(each.message).removeprefix(f"{target}: ") for each in caught or ())
        problems += [Problem("warning", str(target), text) for text in dict.fromkeys(said)]
    return problems, len(targets)
