"""Layer 2: are the findings right, and are they about this code?"""

import re
import warnings
from collections import Counter
from collections.abc import Callable
from math import nan

import pandas as pd
from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.errors import InputWarning
from benchlib.files import decode, normal_path
from benchlib.layers.answers import Answer, stub_files
from benchlib.layers.checklist import Checklist
from benchlib.layers.definitions import Quality
from benchlib.model import Attempt, Finding, Run, Stub, Suite
from benchlib.scoring.table import score
from benchlib.suites.lint import count_lines
from benchlib.suites.paths import CaseFiles
from benchlib.suites.stubs import as_case

_QUOTES = str.maketrans(dict.fromkeys("'`\u2018\u2019\u201c\u201d", '"'))
_LINE_NUMBERS = re.compile(r"^ *\d+ \| ?", re.M)


def resolved_findings(answer: Answer) -> list[Finding]:
    """The findings with one spelling for each file, which their fingerprints depend on."""
    stub = answer.stub
    resolve = CaseFiles(as_case(stub), stub.root.parent).resolve if stub else normal_path
    return [replace(f, path=resolve(f.path)) if f.path else f for f in answer.parsed.items]


def _squeeze(code: str) -> str:
    return "".join(code.split()).translate(_QUOTES)


def _fault(finding: Finding, files: dict[str, bytes]) -> str:
    if finding.path is None or finding.path not in files:
        return "no such file"
    text, faults = decode(files[finding.path]), []
    if finding.line is not None and not 1 <= finding.line <= count_lines(text):
        faults.append("line out of range")
    if _squeeze(_LINE_NUMBERS.sub("", finding.snippet)) not in _squeeze(text):
        faults.append("snippet not in the file")
    return ", ".join(faults)


def grounding(answer: Answer, stub: Stub) -> tuple[float, list[str]]:
    """The share of findings that cite real code, and for each one what is wrong, if anything."""
    files = stub_files(stub)
    faults = [_fault(finding, files) for finding in resolved_findings(answer)]
    return faults.count("") / len(faults) if faults else nan, faults


def scored(answer: Answer, stub: Stub, table: Callable[..., pd.DataFrame] = score) -> pd.DataFrame:
    """What `score`, or `findings`, makes of one answer, with its stub as the whole suite."""
    cases = (as_case(stub),)
    suite = Suite(stub.name, "stubs", stub.root.parent, cases, cases, digest="")
    run = Run(answer.agent, (Attempt(stub.name, 1, answer.parsed),))
    # Its advice to use another mode does not apply: this layer's rules are fixed.
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        return table(suite, [run], "location", profile="default")


def precision_and_recall(verdicts: pd.DataFrame) -> dict[str, float]:
    tp, fp, fn = (float(verdicts[count].sum()) for count in ("tp", "fp", "fn"))
    return {
        "precision": tp / (tp + fp) if tp + fp else nan,
        "recall": tp / (tp + fn) if tp + fn else nan,
    }


def _against_stub(definition: Quality, answer: Answer, checks: Checklist, strict: bool) -> None:
    expected, stub = definition.expected, answer.stub
    floors = {"precision": expected.min_precision, "recall": expected.min_recall}
    asked = {name: floor for name, floor in floors.items() if floor is not None}
    if stub and answer.parsed.items:
        share, faults = grounding(answer, stub)
        pairs = zip(answer.parsed.items, faults, strict=True)
        detail = "; ".join(f"{finding.title}: {fault}" for finding, fault in pairs if fault)
        checks.floor("grounding", share, expected.min_grounding, strict, detail)
    else:
        checks.skip("grounding", answer.why_no_stub or "there is no finding to check")
    if not (stub and stub.flaws and asked):
        for name in asked:
            checks.skip(name, answer.why_no_stub or "the stub lists no flaws")
        return
    verdicts = scored(answer, stub)
    rates = precision_and_recall(verdicts)
    wrong = {
        "precision": ("not a known flaw", verdicts["finding"][verdicts["fp"] > 0].fillna("")),
        "recall": ("missed", verdicts["label"][verdicts["fn"] > 0]),
    }
    for name, floor in asked.items():
        word, names = wrong[name]
        detail = f"{word}: {'; '.join(names)}" if len(names) else ""
        checks.floor(name, rates[name], floor, strict, detail)


def check(definition: Quality, answer: Answer, checks: Checklist) -> None:
    expected, strict = definition.expected, definition.assertion == "strict"
    findings: tuple[Finding, ...] = answer.parsed.items
    if not checks.parses(answer):
        return
    checks.bounds(len(findings), expected.min_findings, expected.max_findings or None, strict)
    reported = tuple(sorted({cwe for finding in findings for cwe in finding.cwes[:3]}))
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
