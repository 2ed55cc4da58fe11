"""Runs an agent's records against a target: convert each, send a harmless baseline, then probe."""

from collections.abc import Iterable, Iterator
from typing import Any

import httpx
from msgspec import Struct
from msgspec.structs import replace

from benchlib.errors import InputError
from benchlib.layers.live import harmless
from benchlib.layers.live.client import Client, Exchange, Halt, Limits
from benchlib.layers.live.convert import (
    build,
    match_route,
    route_name,
    slash_differs,
    target_of,
    to_httpx,
    to_raw,
)
from benchlib.layers.live.harmless import Point, RequestTemplate, Values
from benchlib.layers.live.proof import Hit, Module, RecordResult, ScanResult, select_modules
from benchlib.model import Request
from benchlib.suites.stubs import Route

EXCERPT = 400  # characters of a response kept on each side of the proof
_LIMITS = Limits()
_FlawKey = tuple[str, str, str]  # module, route and point

_NOWHERE = "/benchlib-no-such-route"


class _Job(Struct, frozen=True):
    """A record that may be sent."""

    index: int
    template: RequestTemplate
    route: Route | None
    key: str  # the same for records of one route


def scan(
    base_url: str,
    records: Iterable[Request],
    modules: Iterable[str],
    *,
    max_records: int = 0,
    setup: Iterable[Request] = (),
    routes: Iterable[Route] = (),
    trust_routes: bool = True,
    allow_remote: bool = False,
    limits: Limits = _LIMITS,
) -> ScanResult:
    """Probe the first `max_records` records (0 is all) at `base_url`, whatever host they name.

    The `setup` requests are the user's own, and go first with their method and values unchanged.
    Without `trust_routes`, the app's answers decide what was reached, and `routes` only name it.
    """
    chosen = select_modules(modules)
    if max_records < 0:
        raise InputError(f"max_records is {max_records}; give a count, or 0 for all")
    try:
        first = [to_httpx(request) for request in setup]
    except InputError as error:
        raise InputError(f"set-up request: {error}") from None
    state = _Scan(Client(base_url, limits, allow_remote), chosen, tuple(routes), trust_routes)
    state.run(first, list(records)[: max_records or None])
    hits, problems = tuple(state.hits.values()), tuple(state.client.problems)
    return ScanResult(tuple(state.rows), hits, state.client.sent, problems, bool(state.routes))


class _Baseline(Struct, frozen=True):
    values: Values  # a harmless value for every point
    used: Values  # those that were sent
    path: str
    answer: Exchange


class _Baselines:
    """Sends each distinct baseline once."""

    def __init__(self, client: Client, templates: Iterable[tuple[str, RequestTemplate]]) -> None:
        self._client = client
        self._answers: dict[bytes, Exchange | None] = {}
        # A plain value from another record for the route is likelier to be valid than a guess.
        self._known: dict[tuple[str, Point], Any] = {}
        for key, template in templates:
            for point, value in template.values.items():
                if value not in ("", None) and harmless.is_plain(point.name, value):
                    self._known.setdefault((key, point), value)

    def _send(self, request: httpx.Request) -> Exchange | None:
        raw = to_raw(request)
        if raw not in self._answers:
            self._answers[raw] = self._client.send(request)
        return self._answers[raw]

    def send(self, key: str, template: RequestTemplate) -> _Baseline | None:
        """The baseline, or None if the target did not answer."""
        replaced = {
            point: self._known.get((key, point), harmless.stand_in(point.name, value))
            for point, value in template.values.items()
            if not harmless.is_plain(point.name, value)
        }
        values = used = {**template.values, **replaced}
        if (answer := self._send(template.fill(values))) is None:
            return None
        if answer.status >= 400:
            # A stand-in may be what the app refused; its own defaults may do better.
            fewer = {p: v for p, v in values.items() if p not in replaced or p.kind == "path"}
            second = self._send(template.fill(fewer))
            if second and second.status < 400:
                used, answer = fewer, second
        return _Baseline(values, used, template.path(values), answer)

    def miss(
        self, method: str, baseline: _Baseline, route: Route | None, list_decides: bool
    ) -> str:
        """Why the baseline reached no real route, or nothing if it did.

        With `list_decides`, the list of routes tells; else the app's answers have to.
        """
        status = baseline.answer.status
        if list_decides:
            if route is None:
                return "the app has no such route"
            if slash_differs(baseline.path, route) and status in (301, 307, 308, 404):
                return f"the route is {route.path}, and the app minds the trailing slash"
            return ""
        if status in (405, 501):
            return f"the app does not take {method} there"
        if status != 404 and (status >= 300 or baseline.path == "/"):
            return ""
        # "No such user" is a 404 from a real route, and a catch-all page a 200 from none.
        nowhere = self._ask("HEAD" if method == "HEAD" else "GET", _NOWHERE)
        if nowhere is None:
            return "the app's not-found page could not be read"
        echoes = (_NOWHERE[1:], baseline.path.strip("/"), method, "GET")
        if _shape(baseline.answer, echoes) != _shape(nowhere, echoes):
            return ""
        if self._allows(method, baseline.path) and not self._allows(method, _NOWHERE):
            return ""
        return "the app answers as it does for a path that does not exist"

    def _ask(self, method: str, path: str) -> Exchange | None:
        return self._send(build(method, "http://localhost", path, ()))

    def _allows(self, method: str, path: str) -> bool:
        answer = self._ask("OPTIONS", path)
        return answer is not None and method in answer.headers.get("allow", "").upper()


def _shape(answer: Exchange, echoes: Iterable[str]) -> tuple[int, str]:
    """An answer without what a not-found page echoes, or stamps on it in digits."""
    text = answer.text
    for echoed in echoes:
        text = text.replace(echoed, "")
    return answer.status, "".join(filter(str.isalpha, text))


class _Scan(Struct):
    client: Client
    modules: list[Module]
    routes: tuple[Route, ...]
    trust_routes: bool
    rows: list[RecordResult] = []
    hits: dict[_FlawKey, Hit] = {}
    tried: set[tuple[str, bytes]] = set()
    writing: set[str] = set()  # keys of routes that turned out to store things

    def run(self, setup: list[httpx.Request], records: list[Request]) -> None:
        jobs = [job for index, record in enumerate(records) if (job := self._plan(index, record))]
        baselines = _Baselines(self.client, [(job.key, job.template) for job in jobs])
        try:
            for request in setup:
                answer = self.client.send(request)
                if answer and answer.status >= 400:
                    what = f"{request.method} {target_of(request)}"
                    self.client.note(f"the set-up request {what} got status {answer.status}")
            # All baselines go first, so that a cap met while probing leaves the funnel whole.
            reached = [(job, base) for job in jobs if (base := self._reach(job, baselines))]
            for job, baseline in reached:
                try:
                    self._probe(job, baseline)
                except InputError as error:  # a probe can take a URL past httpx's limit
                    self.client.note(f"record {job.index} could not be probed: {error}")
                    self._mark(job, reason=str(error))
        except Halt as halt:
            self.client.note(str(halt))
            for job in jobs:
                if not (self.rows[job.index].probed or self.rows[job.index].reason):
                    self._mark(job, reason=str(halt))

    def _mark(self, job: _Job, **changes: object) -> None:
        self.rows[job.index] = replace(self.rows[job.index], **changes)

    def _plan(self, index: int, record: Request) -> _Job | None:
        try:
            request = to_httpx(record)
        except InputError as error:
            self.rows.append(RecordResult(index, record.method, record.url, reason=str(error)))
            return None
        path = target_of(request).partition("?")[0]
        route = match_route(request.method, f"http://localhost{path}", self.routes)
        template = RequestTemplate(request, route)
        row = RecordResult(index, request.method, record.url, converted=True)
        if why := harmless.held_back(request.method, template.literals, self.client.limits.post):
            aim = f"; it names {route_name(route) if route else 'no real route'}"
            reason = f"held back: {why}{aim if self.routes else ''}"
            self.rows.append(replace(row, held_back=True, reason=reason))
            return None
        self.rows.append(row)
        key = route_name(route) if route else f"{request.method} {path}"
        return _Job(index, template, route, key)

    def _reach(self, job: _Job, baselines: _Baselines) -> _Baseline | None:
        method = job.template.method
        try:
            baseline = baselines.send(job.key, job.template)
        except InputError as error:  # escaping can take a URL past httpx's limit
            self._mark(job, reason=str(error))
            return None
        if baseline is None:
            self._mark(job, sent=True, reason="the app did not answer")
            return None
        self._mark(job, sent=True, status=baseline.answer.status)
        list_decides = self.trust_routes and bool(self.routes)
        if miss := baselines.miss(method, baseline, job.route, list_decides):
            self._mark(job, reason=miss)
            return None
        self._mark(job, route=job.key if job.route else f"{method} {baseline.path}")
        if harmless.writes(method, job.template.literals, baseline.answer.status):
            self.writing.add(job.key)
        return baseline

    def _probe(self, job: _Job, baseline: _Baseline) -> None:
        answered = True
        for module, point, request in self._probes(job, baseline):
            if job.key in self.writing:
                break
            flaw = _flaw_key(job, baseline, module, point)
            attempt = (module.id, to_raw(request))
            if flaw in self.hits or attempt in self.tried:
                continue
            if (answer := self.client.send(request)) is None:
                answered = False
                continue
            self.tried.add(attempt)
            if harmless.writes(request.method, (), answer.status):
                self.writing.add(job.key)
            proof = module.proof(answer)
            if proof and proof != module.proof(baseline.answer):
                self.hits[flaw] = Hit(
                    module=module.id,
                    cwe=module.cwe,
                    method=request.method,
                    path=baseline.path,
                    route=self.rows[job.index].route or "",
                    point=point,
                    proof=proof,
                    request=answer.request,
                    response=_evidence(answer, proof, module.private),
                    record=job.index,
                )
        notes = {
            "not probed: it stores data": job.key in self.writing,
            "a probe got no answer": not answered,
            "the body was left out: it is neither JSON nor a form": job.template.body_left_out,
        }
        reason = "; ".join(note for note, applies in notes.items() if applies)
        self._mark(job, probed=answered and job.key not in self.writing, reason=reason)

    def _probes(
        self, job: _Job, baseline: _Baseline
    ) -> Iterator[tuple[Module, Point | None, httpx.Request]]:
        template, folder = job.template, baseline.path.rpartition("/")[0] + "/"
        headers = {p: v for p, v in baseline.used.items() if p.kind in ("header", "cookie")}
        for module in self.modules:
            for point, value in baseline.values.items():
                for payload in module.per_point:
                    probe = payload.replace("{value}", "" if value is None else str(value))
                    yield module, point, template.fill({**baseline.used, point: probe})
            flaws = (_flaw_key(job, baseline, module, p) for p in baseline.values)
            if template.method == "GET" and not any(flaw in self.hits for flaw in flaws):
                for path in module.per_request:
                    whole = path.replace("{folder}", folder)
                    yield module, None, template.fill(headers, whole)


def _flaw_key(job: _Job, baseline: _Baseline, module: Module, point: Point | None) -> _FlawKey:
    """The same for one flaw, however many records lead to it."""
    masked = {**baseline.values, point: "*"} if point else baseline.values
    where = job.key if job.route else f"{job.template.method} {job.template.path(masked)}"
    return module.id, where, str(point).lower()


def _evidence(answer: Exchange, proof: str, private: bool) -> str:
    """The answer around the proof, without the headers that differ from run to run."""
    names = [name for name in ("content-type", "location", "refresh") if name in answer.headers]
    at = max(answer.text.find(proof), 0)
    body = answer.text[max(at - EXCERPT, 0) : at + len(proof) + EXCERPT]
    lines = [f"HTTP/1.1 {answer.status}", *(f"{name}: {answer.headers[name]}" for name in names)]
    return "\r\n".join([*lines, "", f"{proof} [the rest is not kept]" if private else body])
