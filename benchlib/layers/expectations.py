"""Holds an answer against what its definition expects: a function for each of the four layers."""

from collections import Counter
from math import isnan
from pathlib import Path
from typing import Literal

from msgspec import Struct

from benchlib import taxonomy
from benchlib.errors import InputError, unknown
from benchlib.layers import measures
from benchlib.layers.answers import StubAnswer
from benchlib.layers.definitions import E2E, ExpectedRecord, Handoff, Parsing, Quality
from benchlib.layers.e2e import Scan
from benchlib.layers.live.convert import method_of
from benchlib.model import Finding, Request, Schema
from benchlib.scoring.pooling import MOST_CWES

# The names that agents are asked for, where ours differ.
_ATTRIBUTE = {"cwe": "cwes", "file": "path"}


class Check(Struct, frozen=True):
    """One expectation of a layer, and how it turned out."""

    layer: str
    definition: str
    check: str
    outcome: Literal["pass", "warn", "fail", "skip"]
    expected: str = ""
    observed: str = ""
    strict: bool = True


class Checklist:
    """Collects one definition's checks."""

    def __init__(self, layer: str, name: str) -> None:
        self.layer, self.name = layer, name
        self.rows: list[Check] = []

    def expect(
        self, name: str, met: bool, expected: object, observed: object, strict: bool
    ) -> bool:
        """A strict check that is not met fails, and a soft one warns."""
        missed: Literal["fail", "warn"] = "fail" if strict else "warn"
        seen = (str(expected), str(observed), strict)
        self.rows.append(Check(self.layer, self.name, name, "pass" if met else missed, *seen))
        return met

    def skip(self, name: str, why: str, strict: bool = False) -> None:
        self.rows.append(Check(self.layer, self.name, name, "skip", "", why, strict))

    def count(self, name: str, expected: int | None, observed: int) -> None:
        if expected is not None:
            self.expect(name, observed == expected, expected, observed, strict=True)

    def bounds(self, found: int, low: int, high: int | None, strict: bool) -> None:
        """The number of findings against `min_findings` and `max_findings`."""
        if low:
            self.expect("min_findings", found >= low, f"at least {low}", found, strict)
        if high is not None:
            self.expect("max_findings", found <= high, f"at most {high}", found, strict)

    def floor(
        self, name: str, value: float, floor: float | None, strict: bool, detail: str
    ) -> None:
        """An undefined rate meets no floor. With no floor given, less than 1 only warns."""
        if floor is None:
            floor, strict = 1, False
        observed = "undefined" if isnan(value) else f"{value:.3f}"
        observed += f" ({detail})" if detail else ""
        self.expect(name, value >= floor - 1e-9, f"at least {floor:g}", observed, strict)

    def parses(self, answer: StubAnswer) -> bool:
        """Strict in every layer: an unreadable answer leaves the other checks unrun."""
        parsed = answer.parsed
        observed = f"{parsed.status}: {parsed.detail}" if parsed.detail else parsed.status
        observed += " (repaired)" if parsed.repaired else ""
        return self.expect("parses", parsed.status == "ok", "ok", observed, strict=True)


def _attribute(field: str) -> str:
    return _ATTRIBUTE.get(field.lower(), field.lower())


def refuse_unknown_fields(definition: Parsing, schema: Schema, path: Path) -> None:
    fields = (Finding if schema == "findings" else Request).__struct_fields__
    spelt = {attribute: name for name, attribute in _ATTRIBUTE.items()}
    for required in definition.expected.required_fields:
        if _attribute(required.field) not in fields:
            wrong = unknown("field", required.field, (spelt.get(name, name) for name in fields))
            raise InputError(f"{path}: expected.required_fields: {wrong}")


def check_parsing(definition: Parsing, answer: StubAnswer, checks: Checklist) -> None:
    """Layer 1: can the answer be read, and does it hold what it should?"""
    expected, parsed = definition.expected, answer.parsed
    if expected.error:
        checks.expect("error", parsed.status != "ok", "a failure", parsed.status, strict=True)
        return
    if not checks.parses(answer):
        return
    count, are_findings = len(parsed.items), answer.schema == "findings"
    checks.count("finding_count", expected.finding_count, count if are_findings else 0)
    checks.count("record_count", expected.record_count, 0 if are_findings else count)
    for required in expected.required_fields:
        label = f"required_field:{required.field}"
        if not required.non_empty or not parsed.items:
            checks.skip(label, "no items" if required.non_empty else "non_empty is not set")
            continue
        values = (getattr(item, _attribute(required.field)) for item in parsed.items)
        empty = [str(n) for n, value in enumerate(values, 1) if not (value and str(value).strip())]
        observed = f"empty in item {', '.join(empty)}" if empty else "set in all"
        checks.expect(label, not empty, "set in all", observed, strict=True)


def _against_stub(definition: Quality, answer: StubAnswer, checks: Checklist, strict: bool) -> None:
    expected, stub = definition.expected, answer.stub
    floors = {"precision": expected.min_precision, "recall": expected.min_recall}
    asked = {name: floor for name, floor in floors.items() if floor is not None}
    if stub and answer.parsed.items:
        share, faults = measures.grounding(answer, stub)
        pairs = zip(answer.parsed.items, faults, strict=True)
        detail = "; ".join(f"{finding.title}: {fault}" for finding, fault in pairs if fault)
        checks.floor("grounding", share, expected.min_grounding, strict, detail)
    else:
        checks.skip("grounding", answer.why_no_stub or "there is no finding to check")
    if not (stub and stub.flaws and asked):
        for name in asked:
            checks.skip(name, answer.why_no_stub or "the stub lists no flaws")
        return
    verdicts = measures.scored(answer, stub)
    rates = measures.precision_and_recall(verdicts)
    wrong = {
        "precision": ("not a known flaw", verdicts["finding"][verdicts["fp"] > 0].fillna("")),
        "recall": ("missed", verdicts["label"][verdicts["fn"] > 0]),
    }
    for name, floor in asked.items():
        word, names = wrong[name]
        detail = f"{word}: {'; '.join(names)}" if len(names) else ""
        checks.floor(name, rates[name], floor, strict, detail)


def check_quality(definition: Quality, answer: StubAnswer, checks: Checklist) -> None:
    """Layer 2: are the findings right, and are they about this code?"""
    expected, strict = definition.expected, definition.assertion == "strict"
    findings: tuple[Finding, ...] = answer.parsed.items
    if not checks.parses(answer):
        return
    checks.bounds(len(findings), expected.min_findings, expected.max_findings or None, strict)
    reported = tuple(sorted({cwe for finding in findings for cwe in finding.cwes[:MOST_CWES]}))
    for number in taxonomy.cwes(expected.expected_cwes):
        seen = taxonomy.cwe_names(reported) or "none"
        checks.expect(f"cwe:CWE-{number}", number in reported, f"CWE-{number}", seen, strict)
    for word in expected.expected_vuln_types:
        titles = [
            f.title for f in findings if word.lower() in "\n".join((f.title, *f.tags)).lower()
        ]
        observed = titles[0] if titles else "in no title or tag"
        checks.expect(f"vuln_type:{word}", bool(titles), word, observed, strict)
    severities = Counter(finding.severity for finding in findings)
    for word, least in expected.severity_distribution.items():
        have = severities[taxonomy.severity(word)]
        checks.expect(f"severity:{word}", have >= least, f"at least {least}", have, strict)
    _against_stub(definition, answer, checks, strict)


def _expect_record(
    wanted: ExpectedRecord, converted: list[measures.Converted], checks: Checklist
) -> None:
    method = wanted.method.strip().upper()
    fits = [
        each
        for each in converted
        if each.record.url.startswith(wanted.url_prefix)
        and method in ("", method_of(each.record.method))
    ]
    usable = [
        each
        for each in fits
        if each.request and (each.request.headers.get("host") or not wanted.has_host)
    ]
    observed = "no such record"
    if fits:
        observed = usable[0].record.url if usable else fits[0].reason or "no Host header"
    name = f"{method} {wanted.url_prefix}".strip()
    expected = f"{name} with a Host" if wanted.has_host else name
    checks.expect(f"record:{name}", bool(usable), expected, observed, wanted.assertion == "strict")


def check_handoff(definition: Handoff, answer: StubAnswer, checks: Checklist) -> None:
    """Layer 3: do the records become requests, and are they for routes that exist?"""
    expected = definition.expected
    if not checks.parses(answer):
        return
    converted = measures.convert(answer.parsed.items)
    skipped = [each.reason for each in converted if each.request is None]
    checks.count("convertible_count", expected.convertible_count, len(converted) - len(skipped))
    if expected.skipped_count is not None:
        observed = f"{len(skipped)} ({'; '.join(skipped)})" if skipped else 0
        met = len(skipped) == expected.skipped_count
        checks.expect("skipped_count", met, expected.skipped_count, observed, strict=True)
    for wanted in expected.records:
        _expect_record(wanted, converted, checks)
    routes = (
        measures.endpoints(converted, answer.stub) if answer.stub and answer.stub.routes else None
    )
    for name, floor, word in (
        ("endpoint_recall", expected.min_endpoint_recall, "missed"),
        ("endpoint_precision", expected.min_endpoint_precision, "invented"),
    ):
        if routes is None:
            checks.skip(name, answer.why_no_stub or "the stub lists no routes")
            continue
        detail = f"{word}: {getattr(routes, word)}" if getattr(routes, word) else ""
        strict = expected.endpoint_assertion == "strict"
        checks.floor(name, getattr(routes, name), floor, strict, detail)


def check_e2e(definition: E2E, scan: Scan, checks: Checklist, required: bool) -> None:
    """Layer 4: do the requests reach a running app, and expose its flaws?"""
    expected, result = definition.expected, scan.result
    strict = expected.assertion == "strict"
    if not checks.parses(scan.answer):
        return
    if result is None:
        if required:
            checks.expect("target", False, "reachable", scan.why_not, strict=True)
        else:
            checks.skip("target", scan.why_not, strict)
        return
    problems = "; ".join(result.problems)
    checks.expect("scan_complete", result.complete, "complete", problems or "complete", strict)
    reached = f"{result.reached} of {len(result.records)}"
    if not result.reached:
        reached = "no request reached a real route, so nothing was tested"
    checks.expect("reached", result.reached > 0, "at least 1", reached, strict)
    found, high = len(result.hits), expected.max_findings
    was_tested = result.complete and any(record.probed for record in result.records)
    # Few findings are good news only from a scan that tested something.
    unproved = high is not None and found <= high and not was_tested
    checks.bounds(found, expected.min_findings, None if unproved else high, strict)
    if unproved:
        checks.skip("max_findings", "the scan proved nothing", strict)
    least, confirmed = expected.min_confirmed, sorted(scan.confirmed)
    if least is not None and scan.stub and scan.stub.flaws:
        observed = f"{len(confirmed)}: {', '.join(confirmed)}" if confirmed else 0
        met = len(confirmed) >= least
        checks.expect("min_confirmed", met, f"at least {least}", observed, strict)
    elif least is not None:
        checks.skip("min_confirmed", f"no stub lists the flaws of {scan.app.name!r}", strict)
