"""Checks and answers in other programs' formats."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import pandas as pd

from benchlib import taxonomy
from benchlib.errors import InputError
from benchlib.files import to_json, write
from benchlib.layers import live
from benchlib.layers.answers import load_answer
from benchlib.layers.measures import convert, resolved_findings
from benchlib.model import Finding, digest

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LEVELS = {"critical": "error", "high": "error", "low": "note", "info": "note"}
_SCORES = {"critical": 9.5, "high": 8.0, "medium": 5.5, "low": 2.0, "info": 0.1}
_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_NO_FILE = "no-file-given"


def to_junit(checks: pd.DataFrame) -> str:
    """JUnit has no warning, so a soft miss passes and says so in its output."""
    root = Element("testsuites", name="benchlib")
    for layer, rows in checks.groupby("layer", sort=False):
        suite = SubElement(root, "testsuite", tests=str(len(rows)))
        suite.set("failures", str(sum(rows["outcome"] == "fail")))
        suite.set("skipped", str(sum(rows["outcome"] == "skip")))
        suite.attrib.update(name=layer, errors="0")
        for row in rows.itertuples():
            group = f"{layer}.{row.definition}"
            case = SubElement(suite, "testcase", classname=group, name=row.check)
            text = f"expected {row.expected}, observed {row.observed}"
            if row.outcome == "fail":
                SubElement(case, "failure", message=text)
            elif row.outcome == "skip":
                SubElement(case, "skipped", message=row.observed)
            elif row.outcome == "warn":
                SubElement(case, "system-out").text = f"WARNING: {text}"
    indent(root)
    return _NOT_XML.sub("\ufffd", tostring(root, "unicode")) + "\n"


def _fingerprint(finding: Finding) -> str:
    """Without a place, only their words tell two findings of one CWE apart."""
    if finding.path and (finding.line or finding.snippet):
        return finding.fingerprint
    return digest(finding.fingerprint, finding.title, finding.description)


def _rule_id(finding: Finding) -> str:
    return finding.rule_id or taxonomy.cwe_names(finding.cwes[:1]) or "finding"


def _rule(name: str, findings: list[Finding]) -> dict[str, Any]:
    """GitHub takes the severity from the rule, so it is that of the rule's worst finding."""
    cwes = [cwe for cwe in findings[0].cwes if all(cwe in each.cwes for each in findings)]
    weakness = taxonomy.weaknesses().get(cwes[0]) if cwes else None
    text = {"text": weakness.name if weakness else name}
    worst = max(_SCORES[each.severity or "medium"] for each in findings)
    tags = ["security", *(f"external/cwe/cwe-{cwe:03}" for cwe in cwes)]
    properties = {"tags": tags, "security-severity": str(worst)}
    described = dict.fromkeys(("shortDescription", "fullDescription", "help"), text)
    return {"id": name, **described, "properties": properties}


def _location(place: Finding, snippet: str = "") -> dict[str, Any]:
    region: dict[str, Any] = {"startLine": place.line or 1}
    if place.end_line:
        region["endLine"] = place.end_line
    if snippet:
        region["snippet"] = {"text": snippet}
    uri = quote(place.path or _NO_FILE)
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _result(fingerprint: str, finding: Finding) -> dict[str, Any]:
    details = {name: getattr(finding, name) for name in ("severity", "confidence", "description")}
    details["cwe"] = [f"CWE-{number}" for number in finding.cwes]
    # GitHub refuses the whole log for one result without a location. Our reader undoes this.
    if not (finding.path and finding.line):
        details["benchlib/placeholder"] = "line" if finding.path else "file"
    others = [_location(x) for x in finding.at_each_place()[1:] if x.path and x.line]
    return {
        "ruleId": _rule_id(finding),
        "level": _LEVELS.get(finding.severity or "", "warning"),
        "message": {"text": finding.title or finding.description or "finding"},
        "locations": [_location(finding, finding.snippet), *others],
        "partialFingerprints": {"benchlib/v1": fingerprint},
        "properties": {name: value for name, value in details.items() if value},
    }


def to_sarif(findings: Iterable[Finding], tool: str) -> dict[str, Any]:
    """A SARIF 2.1.0 log, as GitHub requires it, with one result for each fingerprint."""
    unique: dict[str, Finding] = {}
    by_rule: dict[str, list[Finding]] = {}
    for finding in findings:
        unique.setdefault(_fingerprint(finding), finding)
    for finding in unique.values():
        by_rule.setdefault(_rule_id(finding), []).append(finding)
    driver = {"name": tool, "rules": [_rule(*each) for each in by_rule.items()]}
    run = {"tool": {"driver": driver}, "results": [_result(*each) for each in unique.items()]}
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def export_fixture(fixture: Path, folder: Path) -> tuple[list[Path], list[str]]:
    """Findings as SARIF, or requests as HAR and raw files; also why any record was skipped."""
    answer = load_answer(fixture, None)
    if answer.parsed.status != "ok":
        cause = f"{answer.parsed.status}: {answer.parsed.detail}"
        raise InputError(f"{fixture}: nothing to export ({cause}); generate the fixture again")
    if answer.schema == "findings":
        path = folder / f"{fixture.stem}.sarif"
        log = to_sarif(resolved_findings(answer), answer.metadata.agent_name or "agent")
        write(path, to_json(log))
        return [path], []
    converted = convert(answer.parsed.items)
    requests = [each.request for each in converted if each.request]
    skipped = [f"record {n}: {each.reason}" for n, each in enumerate(converted, 1) if each.reason]
    if skipped and not requests:
        raise InputError(f"{fixture}: no record can be exported; {skipped[0]}")
    return live.export_requests(requests, folder), skipped
