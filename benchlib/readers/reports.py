"""Recognises a report: SARIF, Semgrep JSON, or what a format file describes."""

import json
import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.files import json_fault
from benchlib.model import ANSWERED, Finding, Parsed
from benchlib.readers import sarif, semgrep
from benchlib.readers.formats import Definitions
from benchlib.readers.scanners import RuleMap, scanner_result

# Quotes inside an agent's JSON strings are escaped, so this matches only real keys.
_SARIF = re.compile(rb'"runs"\s*:|"\$schema"\s*:\s*"[^"]{0,200}sarif|"version"\s*:\s*"2\.1\.0"')
# A whole escape, so that a match never starts inside one; group 1 is half a surrogate pair.
_ESCAPE = re.compile(rb"\\(?:ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w)|.)", re.I)
_FAILED = re.compile(rb"error|fail|traceback|fatal", re.I)
_SPACE = re.compile(r"\s*")
_XML = re.compile(rb"\s*(<\?xml[^>]*>)?(?:\s*<!(?:--.*?--|DOCTYPE[^>]*)>)*+\s*<([\w:]+)", re.S)
_REPORT_START = re.compile(rb"\n(?=\{|\[\s*[{\]])")


def _is_sarif_run(value: Any) -> bool:
    tool = value.get("tool") if isinstance(value, dict) else None
    return isinstance(tool, dict) and "driver" in tool


def _object(data: bytes, known: Definitions) -> Parsed[Finding] | None:
    """One JSON object. The large, common kinds are decoded by type, which is many times faster."""
    kind = "SARIF 2.1.0"
    try:
        maybe_own = known.own and not re.search(rb'"version"\s*:\s*"2\.1\.0"', data)
        if maybe_own and (parsed := known.read(msgspec.json.decode(data), own_only=True)):
            return parsed
        log = sarif.decode(data)
        if log.runs is not msgspec.UNSET:
            return sarif.read(log, known)
        keys = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
        if semgrep.recognises(keys, data):
            kind = "Semgrep JSON"
            return semgrep.read(data, known.rule_map("semgrep") or RuleMap())
        return None if list(keys) == ["findings"] else _other(msgspec.json.decode(data), known)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        if "surrogate" in str(error) or "unexpected end of escaped" in str(error):
            # Tools cut snippets in the middle of an emoji.
            fixed = _ESCAPE.sub(lambda found: b"?" if found[1] else found[0], data)
            if fixed != data:
                return _object(fixed, known)
        if "trailing" in str(error) and (parsed := _sequence(data, known)):
            return parsed
        if _SARIF.search(data) or b'"check_id"' in data or "SARIF" not in kind:
            if isinstance(error, msgspec.ValidationError):
                return Parsed("wrong_shape", detail=f"not {kind}: {error}")
            cut = "truncated" in str(error)
            return Parsed("truncated" if cut else "malformed", detail=json_fault(data, error))
    return None


def _other(value: Any, known: Definitions) -> Parsed[Finding] | None:
    """SARIF runs without a log around them, or what a format file describes."""
    runs = value if isinstance(value, list) else [value]
    if not (runs and _is_sarif_run(runs[0])):
        return known.read(value)
    if not all(map(_is_sarif_run, runs)):
        return Parsed("malformed", detail="a part of the output is not a whole SARIF run")
    return _object(json.dumps({"version": "2.1.0", "runs": runs}).encode(), known)


def _sequence(data: bytes, known: Definitions) -> Parsed[Finding] | None:
    """JSON values one after another: a SARIF run on each line, or the pages of an API."""
    text, decoder = data.decode(errors="replace").strip(), json.JSONDecoder()
    values, at = [], 0
    with suppress(ValueError, RecursionError):
        while at < len(text):
            value, end = decoder.raw_decode(text, at)
            values.append(value)
            at = _SPACE.match(text, end).end()  # type: ignore[union-attr]
    if at < len(text):
        if len(values) < 2 and not re.search(r"^[{\[]", text[at:], re.M):
            return None  # one value and then prose, as agents write
        values.append(text[at:])  # a broken part, which must not go unseen
    return _other(values[0] if len(values) == 1 else values, known) if values else None


def _whole(data: bytes, known: Definitions) -> Parsed[Finding] | None:
    if re.match(rb"\s*\{", data):
        return _object(data, known)
    return _sequence(data, known) if re.match(rb"\s*\[", data) else None


def read_value(value: Any, known: Definitions) -> Parsed[Finding] | None:
    """A piece of JSON in an agent's answer, if it is a report."""
    if not value or not isinstance(value, dict | list):
        return None
    if isinstance(value, dict) and list(value) == ["findings"]:  # as our own prompts ask for it
        return known.read(value, own_only=True)
    is_sarif = isinstance(value, dict) and "runs" in value and "version" in value
    if is_sarif or (isinstance(value, dict) and value.keys() >= {"results", "errors"}):
        return _object(json.dumps(value).encode(), known)
    return _other(value, known)


def read_report(data: bytes, known: Definitions, scanner: bool = False) -> Parsed[Finding] | None:
    """The report that is all of the output; None if it is none.

    Log lines may stand before SARIF, and before any report of a `scanner`, which writes no prose.
    """
    if parsed := _whole(data, known):
        return parsed
    if scanner and data.strip() == b"[]":  # all that is left of a list of findings
        return Parsed("ok")
    start = _REPORT_START.search(data)
    if not start or re.match(rb"\s*(\{|\[\s*\{)", data):
        return None
    before = data[: start.start()]
    if b"```" in before or not (scanner or _SARIF.search(data)):
        return None
    parsed = _whole(data[start.end() :], known)
    if parsed and parsed.status in ANSWERED and _FAILED.search(before):
        failed = scanner_result(parsed.items, [(None, before.decode(errors="replace"))])
        return replace(parsed, status=failed.status, detail=failed.detail, interrupted=True)
    return parsed


def refuse_xml(data: bytes) -> Parsed[Any] | None:
    """If this is an XML report, a failure that says how to get one that we read."""
    start = _XML.match(data[:4000])
    known = start and taxonomy.spellings("xml_reports").get(start[2].decode())
    # Agents put tags such as <results> around their JSON.
    if not start or not (start[1] or (known and not re.match(rb">\s*[\[{`]", data[start.end() :]))):
        return None
    if not known:
        return Parsed("wrong_shape", detail="XML is not read; ask the tool for SARIF 2.1.0")
    return Parsed("wrong_shape", detail=f"{known[0]} XML is not read; for SARIF, {known[1]}")
