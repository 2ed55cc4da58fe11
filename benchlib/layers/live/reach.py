"""Sends a record's harmless baseline, and tells whether it reached a real route."""

from collections.abc import Iterable
from typing import Any

import httpx
from msgspec import Struct

from benchlib.layers.live import harmless
from benchlib.layers.live.client import Client, Exchange
from benchlib.layers.live.convert import build, to_raw
from benchlib.layers.live.points import Point, Template, Values
from benchlib.layers.live.routes import slash_differs
from benchlib.model import Route

_NOWHERE = "/benchlib-no-such-route"


class Baseline(Struct, frozen=True):
    values: Values  # a harmless value for every point
    used: Values  # those that were sent
    path: str
    answer: Exchange


class Baselines:
    """Sends each distinct baseline once."""

    def __init__(self, client: Client, templates: Iterable[tuple[str, Template]]) -> None:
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

    def send(self, key: str, template: Template) -> Baseline | None:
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
        return Baseline(values, used, template.path(values), answer)

    def miss(self, method: str, baseline: Baseline, route: Route | None, known: bool) -> str:
        """Why the baseline reached no real route, or nothing if it did."""
        status = baseline.answer.status
        if known:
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
