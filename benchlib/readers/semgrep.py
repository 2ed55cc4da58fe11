"""Semgrep's JSON. A format file would read these often large reports four times slower."""

import re
from typing import Any

import msgspec
from msgspec import Struct, field

from benchlib import taxonomy
from benchlib.files import normal_path
from benchlib.model import Finding, Parsed
from benchlib.readers.fields import line_number
from benchlib.readers.scanners import RuleMap, scanner_result, take_parse_errors


class _Metadata(Struct, gc=False):
    cwe: Any = None
    category: Any = None
    confidence: Any = None


class _Position(Struct, gc=False):
    line: Any = None


class _Extra(Struct, gc=False):
    message: str | None = None
    severity: Any = None
    lines: Any = None
    is_ignored: bool | None = None
    metadata: _Metadata | None = None


class _Match(Struct, gc=False):
    check_id: str
    path: str | None = None
    start: _Position | None = None
    end: _Position | None = None
    extra: _Extra = field(default_factory=_Extra)


class _Error(Struct):
    level: str | None = None
    message: str | None = None
    path: str | None = None


class _Paths(Struct):
    scanned: list[str] | None = None


class _Report(Struct):
    results: list[_Match]
    errors: list[_Error | str] | None = None
    paths: _Paths | None = None
    version: Any = None


def recognises(keys: dict[str, msgspec.Raw], data: bytes) -> bool:
    if "results" not in keys or keys.keys() & {"findings", "error"}:
        return False
    if re.search(rb'"check_id"\s*:', data):
        return True
    # Many tools print an empty `results`, and their other keys may say that they failed.
    own_keys = b'"scanned"' in bytes(keys.get("paths", b"")) or keys.keys() <= {
        *("results", "errors", "version", "paths")
    }
    return own_keys and bytes(keys["results"]).translate(None, b" \t\r\n") == b"[]"


def _line(position: _Position | None) -> int:
    return line_number(position and position.line) or 0


def _finding(match: _Match, rules: RuleMap) -> Finding:
    extra, metadata = match.extra, match.extra.metadata or _Metadata()
    stated = taxonomy.cwes(metadata.cwe) or taxonomy.named_cwes(match.check_id)
    cwes = rules.cwes_of(match.check_id, stated) or taxonomy.usual_cwe(match.check_id)
    words = [] if cwes else [str(metadata.category)]
    line, end = _line(match.start), _line(match.end)
    snippet = extra.lines if isinstance(extra.lines, str) else ""
    return Finding(
        extra.message or match.check_id,
        match.check_id,
        normal_path(match.path) if match.path else None,
        line or None,
        cwes,
        taxonomy.severity(extra.severity),
        taxonomy.confidence(metadata.confidence),
        snippet=snippet if snippet != "requires login" else "",
        security=rules.is_security(match.check_id, cwes, words),
        stated_cwes=() if stated == cwes else stated,
        end_line=end if 0 < line < end else None,
        confidence_score=taxonomy.confidence_score(metadata.confidence),
    )


def read(data: bytes, rules: RuleMap) -> Parsed[Finding]:
    report = msgspec.json.decode(data, type=_Report)
    findings = [_finding(match, rules) for match in report.results if not match.extra.is_ignored]
    errors = [_Error("error", e) if isinstance(e, str) else e for e in report.errors or ()]
    failures = [
        (normal_path(error.path) if error.path else None, error.message or "an error")
        for error in errors
        if error.level != "info" and (error.path or error.level not in ("warn", "warning"))
    ]
    scanned = report.paths.scanned if report.paths else None
    if scanned == [] and not findings:
        failures.append((None, "no file was scanned; check the tool's ignore rules"))
    listed = tuple(map(normal_path, scanned)) if scanned else None
    version = str(report.version) if report.paths and report.version else None
    findings, failures = take_parse_errors(findings, failures, rules)
    return scanner_result(
        findings, failures, scanned_paths=listed, version=version, format="semgrep"
    )
