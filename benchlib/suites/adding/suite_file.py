"""Adds entries to a suite's file, and leaves what it holds as it is."""

import json
import re
import textwrap
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock

from benchlib import files
from benchlib.errors import InputError
from benchlib.model import Case, digest
from benchlib.suites import projects, stubs, tables
from benchlib.suites.load import load_cases
from benchlib.suites.pins import cache

Entry = dict[str, Any]


def existing(path: Path) -> tuple[dict[str, Any], list[Case]]:
    """The file's content as version 2, and its cases."""
    if path.suffix.lower() in tables.SUFFIXES or path.name == stubs.GROUND_TRUTH:
        raise InputError(f"{path}: this format cannot hold such a case; name a .json file")
    if not path.exists() or not files.read_text(path).strip():
        return {"schema_version": projects.VERSION, "cases": []}, []
    cases = load_cases(path)
    content = files.load_yaml(path) if files.is_yaml(path) else files.load_json(path)
    content = {"cases": content} if isinstance(content, list) else content
    content = {"schema_version": 0, **content} | {"schema_version": projects.VERSION}
    with suppress(InputError):
        if "cases" in content and projects.read(path, content)[0] == cases:
            return content, cases
    raise InputError(f"{path}: its cases would change in format version 2; name a new file")


def _essence(case: Case) -> object:
    pins = [pin and cache.key(pin) for pin in (case.pin, case.base)]
    labels = [(x.vulnerable, x.cwe, x.cwes, x.path, x.lines, x.other_lines) for x in case.labels]
    return pins, None if case.pin else case.path, labels, case.include, case.exclude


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


def append(path: Path, entries: list[Entry]) -> bool:
    """False if the suite holds these cases already."""
    new = projects.read(path, {"cases": entries})[0]
    (cache.home() / "drafts").mkdir(parents=True, exist_ok=True)
    with FileLock(cache.home() / "drafts" / f"{digest(path.resolve())}.lock"):
        content, cases = existing(path)
        held = [*map(_essence, cases)]
        if all(_essence(case) in held for case in new):
            return False
        for case in new:
            if any(case.id == old.id or (case.pair and case.pair == old.pair) for old in cases):
                raise InputError(f"{path}: holds another {case.id}; edit it there, or give --id")
        content["cases"] = [*content["cases"], *entries]
        text = _as_yaml(path, content, entries) if files.is_yaml(path) else _as_json(content)
        mode = path.stat().st_mode if path.exists() else None
        files.write(path.resolve(), text)
        if mode:
            path.chmod(mode)
    return True
