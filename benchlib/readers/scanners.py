"""What all scanners' reports share, whatever their format: rule maps, and how a scan ended.

A rule map, in `definitions/rules`, says what a tool's rules mean where its output does not.
"""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from benchlib import taxonomy, workspace
from benchlib.errors import InputError
from benchlib.files import schema
from benchlib.model import Finding, Parsed

ScanFailure = tuple[str | None, str]  # the file, if one is named, and the tool's words
_PARSE_RULE = re.compile(r"(syntax|parse|parsing)[-_ ]?error|invalid-syntax", re.I)
_QUALITY_WORDS = set(taxonomy.spellings("quality_tags"))


@cache
def _pattern(rules: tuple[str, ...]) -> re.Pattern[str]:
    """Matches any of these rule ids, in which only `*` is special."""
    choices = (re.escape(rule).replace(r"\*", ".*") + r"\Z" for rule in rules)
    return re.compile("|".join(choices) or "(?!)")


def _listed(table: dict[str, tuple[str, ...]], rule: str) -> tuple[int, ...]:
    if not table:
        return ()
    listed = [cwe for cwe, rules in table.items() if _pattern(rules).match(rule)]
    return taxonomy.cwes(listed) if listed else ()


class RuleMap(Struct, frozen=True, forbid_unknown_fields=True):
    schema_version: int = 1
    tools: tuple[str, ...] = ()  # the names in their reports, or of their formats
    cwes: dict[str, tuple[str, ...]] = {}  # CWE -> its rules
    parse_errors: tuple[str, ...] = ()  # rules that mean "this file was not read"
    parse_errors_hide_findings: bool = False
    rule_in_message: str | None = None  # a pattern, if the real rule id is in the message
    security: tuple[str, ...] = ()  # if given, only these and the mapped rules are security rules
    quality: tuple[str, ...] = ()
    quality_cwes: tuple[int, ...] = ()
    override_cwes: dict[str, tuple[str, ...]] = {}  # as `cwes`, but in place of what the tool says
    quality_without_cwe: tuple[str, ...] = ()  # as `quality`, but a CWE outweighs it

    def cwes_of(self, rule: str, stated: tuple[int, ...] = ()) -> tuple[int, ...]:
        return _listed(self.override_cwes, rule) or stated or _listed(self.cwes, rule)

    def is_security(self, rule: str, cwes: tuple[int, ...], words: list[str]) -> bool:
        """A finding counts unless this map, or the tool's own tags, call it a matter of quality."""
        if self.quality and any(fnmatchcase(rule, pattern) for pattern in self.quality):
            return False
        if not cwes and self.quality_without_cwe and _pattern(self.quality_without_cwe).match(rule):
            return False
        if cwes and self.quality_cwes and set(cwes) <= set(self.quality_cwes):
            return False
        if self.security and not cwes:
            return any(fnmatchcase(rule, pattern) for pattern in self.security)
        if not words:
            return True
        said = {re.sub("[ _]", "-", word.lower()) for word in words}
        return "security" in said or said.isdisjoint(_QUALITY_WORDS)


def load_rule_map(path: Path) -> RuleMap:
    rules = schema.load(path, RuleMap)
    for name, table in (("cwes", rules.cwes), ("override_cwes", rules.override_cwes)):
        if wrong := [key for key in table if not taxonomy.cwes(key)]:
            raise InputError(f"{path}: {name}: {wrong[0]!r} is not a CWE; write 89: [RULE, ...]")
    try:
        re.compile(rules.rule_in_message or "")
    except re.error as error:
        raise InputError(f"{path}: rule_in_message: {error}; fix the pattern") from None
    return rules


def rule_maps() -> dict[str, RuleMap]:
    """Maps by tool name, in lower case."""
    paths = workspace.definitions("rules").items()
    # The user's own map wins over a bundled one for the same tool.
    ordered = sorted(paths, key=lambda item: not item[1].is_relative_to(workspace.bundled()))
    maps = [(name, schema.load_once(load_rule_map, path)) for name, path in ordered]
    return {tool.lower(): rules for name, rules in maps for tool in rules.tools or (name,)}


def take_parse_errors(
    findings: list[Finding], failures: list[ScanFailure], rules: RuleMap
) -> tuple[list[Finding], list[ScanFailure]]:
    """Moves the findings that only say "this file was not read" to the failures."""
    fired = {finding.rule_id for finding in findings}
    unparsed = {x for x in fired if x in rules.parse_errors or _PARSE_RULE.fullmatch(x or "")}
    if unparsed:
        failures = failures + [(f.path, f.title) for f in findings if f.rule_id in unparsed]
        findings = [finding for finding in findings if finding.rule_id not in unparsed]
    if failures and rules.parse_errors_hide_findings and not findings:
        failures = [*failures, (None, f"one bad file stopped the whole scan: {failures[0][1]}")]
    return findings, failures


def scanner_result(
    findings: Sequence[Finding], failures: Sequence[ScanFailure], **about: Any
) -> Parsed[Finding]:
    """A failure that names no file puts every file in doubt."""
    if not failures:
        return Parsed("ok", tuple(findings), **about)
    interrupted = any(path is None for path, _ in failures)
    path, words = min(failures, key=lambda failure: failure[0] is not None)
    more = f" (and {len(failures) - 1} more)" if len(failures) > 1 else ""
    return Parsed(
        "tool_error" if interrupted and not findings else "partial",
        tuple(findings),
        detail=" ".join(f"{path + ': ' if path else ''}{words}".split())[:300] + more,
        failed_paths=tuple(dict.fromkeys(path for path, _ in failures if path)),
        interrupted=interrupted,
        **about,
    )
