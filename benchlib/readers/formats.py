"""Tools' own reports, in JSON or text, as the files in `definitions/formats` describe them."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct, field, to_builtins
from msgspec.structs import replace

from benchlib import workspace
from benchlib.errors import InputError
from benchlib.files import MAX_YAML_BYTES, normal_path, read_bytes, schema
from benchlib.model import Finding, Parsed
from benchlib.readers import fields, prose, signs
from benchlib.readers.expressions import Unfit, check, evaluate, holds
from benchlib.readers.scanners import (
    RuleMap,
    ScanFailure,
    rule_maps,
    scanner_result,
    take_parse_errors,
)

# By name, since in a checkout a user's own files lie in the same folder.
BUNDLED = (
    *("bandit", "bearer", "brakeman", "checkmarx-one", "checkmarx-one-report"),
    *("claude-security-review", "codex-security", "github-alerts", "gitlab-sast", "gosec"),
    *("metis", "nyx", "sonarqube", "strix", "codex-review", "gemini-security", "github-comments"),
    *("codex-review-text", "gemini-security-text", "security-review"),
)


class _Fields(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Where a finding has each. One that is left out is looked for under its usual names."""

    title: str = ""
    rule: str = ""
    file: str = ""
    line: str = ""
    end_line: str = ""
    locations: str = ""
    cwe: str = ""
    vuln_class: str = field(name="class", default="")
    severity: str = ""
    confidence: str = ""
    description: str = ""
    snippet: str = ""
    tags: str = ""


class Format(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Every text but the two patterns is in JMESPath. docs/tools.md says what each means."""

    when: str = ""
    findings: str = ""
    pattern: str = ""  # starts each finding in a report that is text
    clean: str = ""  # how such a report says that there is none
    schema_version: int = 1
    when_named: str = ""
    groups: str = ""
    fields: _Fields = _Fields()
    skip: str = ""
    quality: str = ""
    failed: tuple[str, ...] = ()
    unfinished: tuple[str, ...] = ()
    total: str = ""
    unread: str = ""
    scanned: str = ""
    tool: str = ""
    version: str = ""
    date: str = ""
    scanner: bool = False  # it would say the same again, as an AI reviewer would not


def load_format(path: Path) -> Format:
    loaded = schema.load(path, Format)
    given = to_builtins(loaded)
    if loaded.pattern:
        when, findings = loaded.when or "findings || clean", loaded.findings or "findings"
        loaded = replace(loaded, when=when, findings=findings)
    for key in ("when", "findings"):
        if not getattr(loaded, key):
            raise InputError(f"{path}: `{key}` is missing; add it, or a `pattern` if this is text")
    for key in ("pattern", "clean"):
        try:
            if key in given and re.search(given.pop(key), "", re.M):
                raise re.error("it matches an empty text")
        except re.error as error:
            raise InputError(f"{path}: {key}: {error}; fix the pattern") from None
    given |= {f"fields.{key}": value for key, value in given.pop("fields", {}).items()}
    given.pop("schema_version", None)
    given.pop("scanner", None)
    for key, value in given.items():
        for expression in [value] if isinstance(value, str) else value:
            check(expression, f"{path}: {key}")
    return loaded


def _bundled_file(name: str) -> Path:
    return workspace.bundled() / "definitions/formats" / f"{name}.yaml"


def own_files() -> dict[str, Path]:
    """The user's format files. A copy of a bundled one is theirs once they have changed it."""
    return {
        name: path
        for name, path in workspace.definitions("formats").items()
        if name not in BUNDLED
        or (path != _bundled_file(name) and _content(path) != _content(_bundled_file(name)))
    }


def _content(path: Path) -> bytes:
    return read_bytes(path, MAX_YAML_BYTES)


@cache
def _bundled() -> dict[str, Format]:
    return {name: load_format(_bundled_file(name)) for name in BUNDLED}


class Definitions:
    """The formats and rule maps for one tool's output, each looked up in the workspace once."""

    def __init__(self, tool: str = "") -> None:
        self.tool = tool.lower()  # the recorded tool's name, or the file's

    @cached_property
    def own(self) -> dict[str, Format]:
        return {name: schema.load_once(load_format, path) for name, path in own_files().items()}

    @cached_property
    def maps(self) -> dict[str, RuleMap]:
        return rule_maps()

    def loaded(self) -> "Definitions":
        """With every file read, so that it can go to a worker that has no workspace."""
        _ = self.own, self.maps
        return self

    def rule_map(self, *names: str) -> RuleMap | None:
        """The map of the first of these names that has one, or else that of the tool."""
        known = (name.lower() for name in (*names, self.tool))
        return next((self.maps[name] for name in known if name in self.maps), None)

    def is_scanner(self, name: str | None) -> bool:
        """Whether a report in this format needs no repeats."""
        if name in ("sarif", "semgrep"):
            return True
        form = self.own.get(name or "") or (_bundled()[name] if name in BUNDLED else None)
        return form is not None and form.scanner

    def _recognises(self, name: str, form: Format, report: Any) -> bool:
        if bool(form.pattern) != isinstance(report, _Text):
            return False
        value = _value(report, form)
        is_named = name.lower() in self.tool
        return holds(form.when, value) or (is_named and holds(form.when_named, value))

    def find(self, report: Any, own_only: bool = False) -> tuple[str, Format] | None:
        """The format that recognises the report: the user's own, or else the first bundled."""
        bundled = {} if own_only else {k: v for k, v in _bundled().items() if k not in self.own}
        for formats in (self.own, bundled):
            fits = [each for each in formats.items() if self._recognises(*each, report)]
            if len(fits) > 1 and formats is self.own:
                raise InputError(
                    f"definitions/formats: both {fits[0][0]} and {fits[1][0]} recognise this "
                    "output; narrow the `when` of one"
                )
            if fits:
                return fits[0]
        return None

    def read(self, value: Any, own_only: bool = False) -> Parsed[Finding] | None:
        """A report, or a list of a report's pages; None if no format recognises it."""
        pages, found = [value], self.find(value, own_only)
        if not found and isinstance(value, list) and value:
            pages, found = value, self.find(value[0], own_only)
        if not found:
            return None
        name, form = found
        try:
            parsed = _read([_value(page, form) for page in pages], form, name, self)
        except Unfit as error:
            parsed = Parsed("wrong_shape", detail=f"not in the format {name}: {error}")
        return replace(parsed, format=name)

    def read_text(self, text: str) -> Parsed[Finding] | None:
        """A report in text; None if no format with a `pattern` recognises it."""
        return self.read(_Text(text))


class _Text(NamedTuple):
    """A report that is text, as against a string in JSON."""

    text: str


def _value(report: Any, form: Format) -> Any:
    return prose.as_report(report.text, form.pattern, form.clean) if form.pattern else report


def _objects(expression: str, value: Any) -> list[dict[str, Any]]:
    found = evaluate(expression, value)
    if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
        raise Unfit(f"`{expression}` gives no list of objects")
    return found


def _listed(page: Any, form: Format) -> Iterator[tuple[fields.Fields, fields.Fields]]:
    """Each finding as it is written, and as expressions see it: with what it stands in."""
    for group in _objects(form.groups, page) if form.groups else [page]:
        for item in _objects(form.findings, group):
            yield item, item | {"_group": group, "_report": page}


def _renamed(item: fields.Fields, found: dict[str, Any]) -> fields.Fields:
    """The finding with what the format found under the name that `fields` looks for first."""
    folded = fields.fold(item)
    for name, value in found.items():
        if value is None:
            continue
        if name == "locations":
            folded["location"] = value
        if name == "cwe":  # several spellings would be added up
            folded.update(dict.fromkeys(fields.KEYS["cwe"]))
        if name in ("rule", "title"):
            name, value = fields.KEYS[name][0], fields.text(value)
        folded[name.replace("_", "")] = value
    return folded


def _finding(item: fields.Fields, seen: fields.Fields, form: Format, rules: RuleMap) -> Finding:
    found = fields.finding(item, rules)
    if form.quality:
        security = not evaluate(form.quality, seen)
    else:
        security = rules.is_security(found.rule_id or "", found.cwes, list(found.tags))
    path = found.path and normal_path(found.path)
    return replace(found, path=path, security=found.security and security)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _failures(page: Any, form: Format) -> Iterator[ScanFailure]:
    for word, tests in (("failed", form.failed), ("is unfinished", form.unfinished)):
        for test in tests:
            if said := evaluate(test, page):
                yield None, f"the run {word}: {test if said is True else fields.text(said)}"
    for entry in _as_list(evaluate(form.unread, page)):
        about = entry if isinstance(entry, dict) else {"file": entry}
        path = normal_path(fields.words(about, ("file",)))
        yield path or None, fields.text(about.get("reason")) or "a file could not be read"


def _usual_sign(page: fields.Fields, form: Format, listed: int, is_own: bool) -> str:
    """What a format leaves unsaid about failure must not make a failed run clean."""
    if form.pattern:
        text = page["text"]
        if listed:
            return signs.tool_error(text)
        sign = signs.in_words(text) or signs.against_empty(text)
        return sign[1] if sign else "" if page["clean"] else "it lists nothing and is not `clean`"
    keys = fields.fold(page)
    if is_own and form.failed and form.unfinished:
        return signs.unfinished(keys, listed)
    sign = signs.admitted(keys) if listed else signs.against_clean(keys)
    if not (sign or listed or form.scanner):
        sign = signs.against_empty("\n\n".join(x for x in page.values() if isinstance(x, str)))
    return sign[1] if sign else signs.unfinished(keys, listed)


def _read(pages: list[Any], form: Format, name: str, known: Definitions) -> Parsed[Finding]:
    tool, version = (fields.text(evaluate(x, pages[0])) for x in (form.tool, form.version))
    rules = known.rule_map(name, tool) or RuleMap()
    wanted = to_builtins(form.fields)
    items, findings, scanned = [], [], []
    failures: list[ScanFailure] = []
    listed: Counter[int] = Counter()  # by the total that a page claims: issues and hotspots differ
    total = 0
    for number, page in enumerate(pages, 1):
        if number > 1 and page != [] and not holds(form.when, page):
            failures.append((None, f"part {number} of the output is not in the format {name}"))
            continue
        if form.total and page in pages[: number - 1]:  # fetched twice, perhaps in another's place
            continue
        claimed = str(evaluate(form.total, page))
        total = int(claimed) if claimed.isdecimal() else total
        listed[total] += 0
        for item, seen in _listed(page, form):
            listed[total] += 1
            if evaluate(form.skip, seen):
                continue
            items.append(_renamed(item, {key: evaluate(x, seen) for key, x in wanted.items()}))
            findings.append(_finding(items[-1], seen, form, rules))
        failures += _failures(page, form)
        scanned += [normal_path(fields.text(x)) for x in _as_list(evaluate(form.scanned, page))]
    for total, count in listed.items():
        if count < total:
            failures.append(
                (None, f"it lists {count} of {total} findings; put all pages in one file")
            )
    is_finding = form.findings == "[@]"  # one on each line, whose `status` is not the run's
    if not (failures or is_finding) and isinstance(pages[-1], dict):
        sign = _usual_sign(pages[-1], form, listed.total(), name in known.own)
        failures += [(None, sign)] if sign else []
    warning = fields.unread_keys(items, findings) if name in known.own else ""
    return scanner_result(
        *take_parse_errors(findings, failures, rules),
        tool=tool or name,
        version=version or None,
        date=fields.text(evaluate(form.date, pages[0])) or None,
        scanned_paths=tuple(scanned) or None,
        warning=warning,
    )
