"""Tells what kind of output a tool gave, and reads it."""

import re
import warnings
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.errors import InputWarning
from benchlib.files import normal_path, normal_root, read_bytes, under
from benchlib.model import Finding, Parsed, Schema
from benchlib.readers import frames
from benchlib.readers.agent import read_answer
from benchlib.readers.formats import Definitions
from benchlib.readers.reports import read_report
from benchlib.suites import sheets

_XML = re.compile(rb"\s*(<\?xml[^>]*>)?(?:\s*<!(?:--.*?--|DOCTYPE[^>]*)>)*+\s*<([\w:]+)", re.S)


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


def read_output(
    data: bytes, schema: Schema = "findings", known: Definitions | None = None
) -> Parsed[Any]:
    """Any tool's raw output, given as UTF-8."""
    known = known or Definitions()
    report = (read_report(data, known) or refuse_xml(data)) if schema == "findings" else None
    return report or read_answer(data.decode(errors="replace"), schema, known)


def parse_file(path: Path, schema: Schema = "findings", root: str | None = None) -> Parsed[Any]:
    """Read one raw output, with paths made relative to `root`."""
    if path.suffix.lower() in sheets.SUFFIXES and schema == "findings":
        parsed = frames.as_one(frames.read_csv(path))
    else:
        parsed = read_output(read_bytes(path), schema, Definitions(path.stem))
    if parsed.warning:
        warnings.warn(f"{path}: {parsed.warning}", InputWarning, stacklevel=2)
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
