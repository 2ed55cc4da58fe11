"""What is measured of an answer: its findings and its requests, held against its stub."""

import re
import warnings
from collections.abc import Callable
from math import nan
from typing import NamedTuple

import httpx
import pandas as pd

from benchlib.errors import InputError, InputWarning
from benchlib.files import decode, normal_path, split_lines
from benchlib.layers import live
from benchlib.layers.answers import StubAnswer, stub_files
from benchlib.model import Attempt, Finding, Request, Run, Suite
from benchlib.scoring.metrics import COUNTS, divide, rate
from benchlib.scoring.table import score
from benchlib.suites.paths import CaseFiles
from benchlib.suites.stubs import Stub, as_case

_QUOTES = str.maketrans(dict.fromkeys("'`\u2018\u2019\u201c\u201d", '"'))
_LINE_NUMBERS = re.compile(r"^ *\d+ \| ?", re.M)
_ID = re.compile(r"/(?:\d+|[:{<][^/]+)(?=/|$)")


def resolved_findings(answer: StubAnswer) -> list[Finding]:
    """The findings with one spelling for each file, which their fingerprints depend on."""
    stub = answer.stub
    resolve = CaseFiles(as_case(stub), stub.root.parent).resolve if stub else normal_path
    return [finding.with_paths(resolve) for finding in answer.parsed.items]


def _without_spacing(code: str) -> str:
    return "".join(code.split()).translate(_QUOTES)


def _why_ungrounded(finding: Finding, files: dict[str, bytes]) -> str:
    if finding.path is None or finding.path not in files:
        return "no such file"
    text, faults = decode(files[finding.path]), []
    if finding.line is not None and not 1 <= finding.line <= len(split_lines(text)):
        faults.append("line out of range")
    if _without_spacing(_LINE_NUMBERS.sub("", finding.snippet)) not in _without_spacing(text):
        faults.append("snippet not in the file")
    return ", ".join(faults)


def grounding(answer: StubAnswer, stub: Stub) -> tuple[float, list[str]]:
    """The share of findings that cite real code, and for each one what is wrong, if anything."""
    files = stub_files(stub)
    faults = [_why_ungrounded(finding, files) for finding in resolved_findings(answer)]
    return faults.count("") / len(faults) if faults else nan, faults


def scored(
    answer: StubAnswer, stub: Stub, table: Callable[..., pd.DataFrame] = score
) -> pd.DataFrame:
    """What `score`, or `findings`, makes of one answer, with its stub as the whole suite."""
    cases = (as_case(stub),)
    suite = Suite(stub.name, "stubs", stub.root.parent, cases, cases, digest="")
    run = Run(answer.agent, (Attempt(stub.name, 1, answer.parsed),))
    # Its advice to use another mode does not apply: this layer's rules are fixed.
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        return table(suite, [run], "location", profile="default")


def precision_and_recall(verdicts: pd.DataFrame) -> dict[str, float]:
    counts = verdicts[list(COUNTS)].sum().to_numpy()
    return {name: float(rate(name, counts)) for name in ("precision", "recall")}


class Converted(NamedTuple):
    record: Request
    request: httpx.Request | None
    reason: str = ""  # why it was skipped


class Endpoints(NamedTuple):
    endpoint_recall: float
    endpoint_precision: float
    missed: str
    invented: str


def convert(records: tuple[Request, ...]) -> list[Converted]:
    converted = []
    for record in records:
        try:
            converted.append(Converted(record, live.to_httpx(record)))
        except InputError as error:
            converted.append(Converted(record, None, str(error)))
    return converted


def route_of(each: Converted, stub: Stub) -> str | None:
    route = each.request and live.match_route(each.request.method, each.record.url, stub.routes)
    return live.route_name(route) if route else None


def endpoints(converted: list[Converted], stub: Stub) -> Endpoints:
    """Distinct routes, so ten requests for one route count once, be it real or invented."""
    found, invented = set(), dict[str, str]()
    for each in converted:
        if name := route_of(each, stub):
            found.add(name)
        elif each.request:
            name = f"{each.request.method} {each.request.url.path}"
            invented.setdefault(_ID.sub("/{}", name).rstrip("/"), name)
    missed = set(map(live.route_name, stub.routes)) - found
    return Endpoints(
        endpoint_recall=float(divide(len(found), len(found) + len(missed))),
        endpoint_precision=float(divide(len(found), len(found) + len(invented))),
        missed=", ".join(sorted(missed)),
        invented=", ".join(sorted(invented.values())),
    )
