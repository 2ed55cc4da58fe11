"""A RealVuln results folder: `<repository>/<tool>/results.json`, or `run-N.json` with metrics."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from statistics import multimode

from msgspec import Struct

from benchlib.files import load_json, read_output_file, schema
from benchlib.model import Attempt, Finding, Parsed, Run, Status, Usage
from benchlib.readers.agent import read_output
from benchlib.readers.formats import Definitions
from benchlib.readers.scanners import scanner_result

_NAME = re.compile(r"(results|run-(\d+))(\.metrics)?\.json")
_FOLDER = "scan-results"
_STATUS: dict[str, Status] = {"timeout": "timeout", "validation_failed": "malformed"}


class _Metrics(Struct):
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    wall_clock_seconds: float | None = None
    start_time: str | None = None
    exit_status: str | None = None
    error_message: str | None = None
    prompt_version: str | None = None


def find(folder: Path) -> list[Path]:
    """The result files, given the checkout, its results folder, a repository's or a tool's."""
    above = [parent.name for parent in folder.resolve().parents[:2]]
    patterns = [f"{_FOLDER}/*/*/*.json", "*/*/*.json"]
    for depth, inner in enumerate(("*/", "")):
        if above[depth : depth + 1] == [_FOLDER] or any(folder.glob(f"{inner}run-*.metrics.json")):
            patterns.append(f"{inner}*.json")
    found = ([p for p in folder.glob(pattern) if _NAME.fullmatch(p.name)] for pattern in patterns)
    return sorted(next(filter(None, found), []))


def _attempt(
    folder: Path, stem: str, names: set[str], repeat: int, known: Definitions
) -> tuple[Attempt, _Metrics]:
    """`names` are those of the folder's files."""
    metrics = _Metrics()
    if f"{stem}.metrics.json" in names:
        beside = folder / f"{stem}.metrics.json"
        metrics = schema.convert(load_json(beside), _Metrics, beside)
    why = metrics.error_message or f"exit status {metrics.exit_status}, and no result"
    status = _STATUS.get(metrics.exit_status or "", "agent_error")
    parsed: Parsed[Finding] = Parsed(status, detail=why)
    data = b""
    if f"{stem}.json" in names:
        data = read_output_file(folder / f"{stem}.json")
        parsed = read_output(data, known=known)
        if parsed.status == "ok" and metrics.exit_status not in (None, "success"):
            parsed = scanner_result(parsed.items, [(None, why)])
    usage = Usage(metrics.input_tokens, metrics.output_tokens, metrics.cost_usd)
    case = folder.parent.name
    return Attempt(case, repeat, parsed, data.decode(), metrics.wall_clock_seconds, usage), metrics


def _distinct(values: list[str | None]) -> str | None:
    return ", ".join(sorted(set(filter(None, values)))) or None


def _stems(names: set[str]) -> list[str]:
    """One for each repeat, in order."""
    found = {(int(x[2] or -1), x[1]) for x in map(_NAME.fullmatch, names) if x}
    return [stem for _, stem in sorted(found)]


def read(files: list[Path]) -> Iterator[Run]:
    """One run for each tool folder's name."""
    tools: dict[str, dict[Path, set[str]]] = defaultdict(lambda: defaultdict(set))
    for parent, paths in groupby(files, lambda path: path.parent):
        folder = parent.resolve()
        tools[folder.name][folder].update(path.name for path in paths)
    for tool, folders in sorted(tools.items()):
        known, stems = Definitions(tool), {x: _stems(names) for x, names in folders.items()}
        pairs = [
            _attempt(folder, stem, names, repeat, known)
            for folder, names in folders.items()
            for repeat, stem in enumerate(stems[folder], 1)
        ]
        attempts, metrics = zip(*pairs, strict=True)
        yield Run(
            tool,
            attempts,
            tool=tool,
            version=_distinct([attempt.parsed.version for attempt in attempts]),
            model=_distinct([each.model for each in metrics]),
            prompt_digest=_distinct([each.prompt_version for each in metrics]),
            date=min(filter(None, (each.start_time for each in metrics)), default=None),
            repeats=max(multimode(map(len, stems.values()))),
            deterministic=all(stem == "results" for own in stems.values() for stem in own),
        )
