"""What counts as proof: the scan modules, a scan's results, and the known flaws that they prove.

What each module sends is in `data/live.yaml`.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from html.parser import HTMLParser
from typing import Literal

from msgspec import Struct, convert

from benchlib import taxonomy
from benchlib.errors import InputError, unknown
from benchlib.layers.live.client import Exchange
from benchlib.layers.live.convert import match_route, parameter, route_name, segments
from benchlib.layers.live.harmless import Point
from benchlib.suites.stubs import Flaw, Route

_DATA = taxonomy.bundled_data("live.yaml")
MARK = "benchlib-probe"
ELSEWHERE = "benchlib-probe.invalid"  # a reserved name, which never resolves

_PAGES = ("text/html", "application/xhtml+xml", "image/svg+xml")
# Browsers take a backslash for a slash.
_LEAVES = re.compile(rf"\s*(?:https?:)?[/\\]{{2,}}{re.escape(ELSEWHERE)}(?:[/\\?#]|$)", re.I)


class Module(Struct, frozen=True, forbid_unknown_fields=True):
    """A probe is a hit when `proof` finds something in its answer but not in the baseline's."""

    id: str
    cwe: int
    evidence: Literal["text", "markup", "redirect"]
    signatures: tuple[str, ...] = ()  # patterns, where the evidence is text
    per_point: tuple[str, ...] = ()  # values; `{value}` is the baseline's
    per_request: tuple[str, ...] = ()  # whole paths; `{folder}` is the baseline's, up to a `/`
    private: bool = False  # the answer may be a real file, so only the proof is kept

    def proof(self, answer: Exchange) -> str | None:
        if self.evidence == "markup":
            return _live_markup(answer)
        if self.evidence == "redirect":
            return _leaves(answer)
        found = re.search("|".join(self.signatures), answer.text)
        return found[0] if found else None


MODULES = {module.id: module for module in convert(_DATA["modules"], list[Module])}


class _Markup(HTMLParser):
    """Finds the mark as a tag or an attribute, and not as text that only looks like one."""

    CDATA_CONTENT_ELEMENTS = ("script", "style", "textarea", "title")  # type: ignore[misc]
    found: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == MARK or MARK in dict(attrs):
            self.found = self.get_starttag_text()


def _live_markup(answer: Exchange) -> str | None:
    shown = (
        answer.headers.get("content-type", "").lower().startswith(_PAGES)
        and not answer.headers.get("content-disposition", "").lower().startswith("attachment")
        and not _redirects(answer)
    )
    if not shown or MARK not in answer.text:
        return None
    markup = _Markup()
    with suppress(AssertionError):  # html.parser's way of refusing a malformed declaration
        markup.feed(answer.text)
    return markup.found


def _redirects(answer: Exchange) -> bool:
    return answer.status in (301, 302, 303, 307, 308) and "location" in answer.headers


def _leaves(answer: Exchange) -> str | None:
    refresh = re.split(r"(?i)url=", answer.headers.get("refresh", ""), maxsplit=1)[-1]
    destination = answer.headers["location"] if _redirects(answer) else refresh
    return destination if _LEAVES.match(destination) else None


def select_modules(ids: Iterable[str]) -> list[Module]:
    chosen = list(dict.fromkeys([ids] if isinstance(ids, str) else ids))
    if not chosen:
        raise InputError(f"no scan module is named; choose from: {', '.join(sorted(MODULES))}")
    for name in chosen:
        if name not in MODULES:
            raise unknown("module", name, MODULES)
    return [MODULES[name] for name in chosen]


class RecordResult(Struct, frozen=True):
    """How far one record got."""

    index: int  # from 0
    method: str
    url: str  # as the agent wrote it
    converted: bool = False
    sent: bool = False
    status: int | None = None  # of the harmless baseline
    route: str | None = None  # the real route that it reached: "GET /users/{id}"
    held_back: bool = False  # not sent, since it may change data
    probed: bool = False  # the modules ran on it to the end
    reason: str = ""  # why it got no further, or what was left out


class Hit(Struct, frozen=True):
    """A flaw shown by a probe."""

    module: str
    cwe: int
    method: str
    path: str  # of the baseline
    route: str
    point: Point | None  # None when the probe changed the request as a whole
    proof: str  # what the answer had and the baseline's lacked
    request: str
    response: str
    record: int  # the index of the first record that led to it


class ScanResult(Struct, frozen=True):
    records: tuple[RecordResult, ...]
    hits: tuple[Hit, ...]
    requests: int  # how many were sent
    problems: tuple[str, ...] = ()  # caps, transport errors and failed set-up requests
    routes_known: bool = False

    @property
    def complete(self) -> bool:
        """If False, the hits stand, but their absence proves nothing."""
        return not self.problems

    @property
    def reached(self) -> int:
        """How many records reached a real route."""
        return sum(record.route is not None for record in self.records)


def confirmed(result: ScanResult, flaws: Iterable[Flaw]) -> set[str]:
    """The ids of the real flaws that a hit matches in CWE family, route and parameter."""
    return {
        flaw.id
        for flaw in flaws
        if flaw.vulnerable and any(_proves(hit, flaw, result.routes_known) for hit in result.hits)
    }


def _is_of_kind(cwe: int, flaw: Flaw) -> bool:
    return any(cwe in taxonomy.family(own) for own in taxonomy.cwes([flaw.cwe, *flaw.also_cwes]))


def has_module(flaw: Flaw) -> bool:
    """Whether any module could prove it."""
    return any(_is_of_kind(module.cwe, flaw) for module in MODULES.values())


def _proves(hit: Hit, flaw: Flaw, routes_known: bool) -> bool:
    if not flaw.route or not _is_of_kind(hit.cwe, flaw):
        return False
    method, _, path = flaw.route.strip().partition(" ")
    route = Route(method, path.strip())
    if routes_known and hit.route != route_name(route):
        return False
    if not match_route(hit.method, hit.path, [route]):
        return False
    if not flaw.parameter:
        return True
    names = [parameter(part) for part in segments(route.path)]
    if hit.point is None:  # the probe replaced the last segment
        return flaw.parameter in names[-1:]
    if hit.point.kind == "path":
        return flaw.parameter == dict(enumerate(names, 1)).get(int(hit.point.place[0]))
    if hit.point.kind == "header":
        return hit.point.name.lower() == flaw.parameter.lower()
    return hit.point.name == flaw.parameter
