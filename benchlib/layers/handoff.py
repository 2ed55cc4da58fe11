"""Layer 3: do the records become requests, and are they for routes that exist?"""

import re
from math import nan
from typing import NamedTuple

import httpx

from benchlib.errors import InputError
from benchlib.layers import live
from benchlib.layers.answers import Answer
from benchlib.layers.checklist import Checklist
from benchlib.layers.definitions import ExpectedRecord, Handoff
from benchlib.model import Request, Stub

_ID = re.compile(r"/(?:\d+|[:{<][^/]+)(?=/|$)")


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
    recall, precision = (
        len(found) / (len(found) + len(x)) if found or x else nan for x in (missed, invented)
    )
    return Endpoints(
        recall, precision, ", ".join(sorted(missed)), ", ".join(sorted(invented.values()))
    )


def _record(wanted: ExpectedRecord, converted: list[Converted], checks: Checklist) -> None:
    method = wanted.method.strip().upper()
    fits = [
        each
        for each in converted
        if each.record.url.startswith(wanted.url_prefix)
        and method in ("", each.record.method.strip().upper() or "GET")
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


def check(definition: Handoff, answer: Answer, checks: Checklist) -> None:
    expected = definition.expected
    if not checks.parses(answer):
        return
    converted = convert(answer.parsed.items)
    skipped = [each.reason for each in converted if each.request is None]
    checks.count("convertible_count", expected.convertible_count, len(converted) - len(skipped))
    if expected.skipped_count is not None:
        observed = f"{len(skipped)} ({'; '.join(skipped)})" if skipped else 0
        met = len(skipped) == expected.skipped_count
        checks.expect("skipped_count", met, expected.skipped_count, observed, strict=True)
    for wanted in expected.records:
        _record(wanted, converted, checks)
    routes = endpoints(converted, answer.stub) if answer.stub and answer.stub.routes else None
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
