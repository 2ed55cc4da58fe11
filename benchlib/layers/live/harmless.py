"""Rebuilds an untrusted record from values that are harmless to send.

A request is taken apart into insertion points. What is not plainly harmless gets a stand-in, and
a request that may change data is held back.
"""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal
from urllib.parse import parse_qsl, quote, unquote, urlencode

import httpx
from msgspec import Struct

from benchlib import taxonomy
from benchlib.layers.live.client import STEERING
from benchlib.layers.live.convert import (
    FORM,
    build,
    cookies_of,
    encode_query,
    headers_of,
    is_rest,
    parameter,
    segments,
    target_of,
)
from benchlib.suites.stubs import Route

_DATA = taxonomy.bundled_data("live.yaml")
READ_METHODS = ("GET", "HEAD", "OPTIONS")
WRITE_STATUSES = (201, 202, 204, 409)

# An allow-list: whatever is not plainly a word, a number, a name or a token is replaced.
_PLAIN = re.compile(r"[\w .,@:+/=~-]{0,4096}")
_SUSPECT = re.compile("|".join(_DATA["suspect_values"]), re.I)
_LEAD = re.compile(r"""\w[\w.@-]*(?=['"<;|&`)\s])""")
_NAME = re.compile(r"(?!_method$|.*(?:__proto__|constructor))[\w.\[\]-]{1,100}")

Kind = Literal["path", "query", "form", "json", "header", "cookie"]
MAX_JSON_DEPTH = 20
_NOT_POINTS = (*STEERING, "content-type", "cookie", "accept")
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.A)


def _words(text: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)]


def _has(text: str, words: list[str]) -> bool:
    return any(word in words for word in _words(text))


def is_plain_name(name: str) -> bool:
    """False for a parameter name that is itself an attack: `user[$ne]`, `_method`."""
    return bool(_NAME.fullmatch(name))


def is_plain(name: str, value: object) -> bool:
    """Whether the agent's own value may be sent."""
    if not isinstance(value, str):
        return not isinstance(value, int | float) or 0 <= value < 1e15
    if not _PLAIN.fullmatch(value) or _SUSPECT.search(value) or _has(name, _DATA["acted_on_names"]):
        return False
    if _has(name, _DATA["address_names"]) and not value.startswith("/"):
        return False
    return not _has(value, _DATA["destroying_words"])


def stand_in(name: str, value: object) -> str | int:
    """A harmless value for a payload or a placeholder: `name1' OR 1=1` gives `name1`."""
    if not isinstance(value, str):
        return 1
    lead = _LEAD.match(value)
    if lead and is_plain(name, lead[0]) and is_plain(name, f"{lead[0]} 1"):
        return lead[0]
    if _has(name, ["email"]):
        return "benchlib@example.com"
    return "/" if _has(name, _DATA["address_names"]) else "1"  # "1" passes as text, number and id


def held_back(method: str, literals: Iterable[str], post: bool) -> str:
    """Why a request must not be sent at all, or nothing. `literals` are its fixed segments."""
    if method not in READ_METHODS and not (post and method == "POST"):
        return f"{method} may change data"
    word = _first(_DATA["destroying_words"], literals)
    return f"{word!r} in the path may change data" if word else ""


def writes(method: str, literals: Iterable[str], status: int) -> bool:
    """Whether a request has shown itself to be one that stores something."""
    if method in READ_METHODS:
        return status == 201
    return status in WRITE_STATUSES or bool(_first(_DATA["writing_words"], literals))


def _first(verbs: list[str], literals: Iterable[str]) -> str | None:
    names = (part for part in literals if re.fullmatch(r"[\w.-]+", part))
    return next((word for part in names for word in _words(part) if word in verbs), None)


class Point(Struct, frozen=True):
    """A place in a request that holds one value."""

    kind: Kind
    name: str  # `filter.branch` in JSON; a segment's name in its route, else its position from 1
    place: tuple[str | int, ...] = ()  # tells apart points of one name

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


Values = Mapping[Point, Any]


class RequestTemplate:
    """A request's shape. `values` holds what the agent wrote, and `fill` never falls back on it."""

    def __init__(self, request: httpx.Request, route: Route | None = None) -> None:
        self.method = request.method
        self.values: dict[Point, Any] = {}
        self.literals: list[str] = []  # the segments that are not known to be parameters
        self.body_left_out = False
        self._segments: list[str | Point] = []
        self._json: Any = None
        self._headers: list[tuple[str, str]] = []

        path, _, query = target_of(request).partition("?")
        self._slash = path.endswith("/")
        self._read_path(path, route)
        self._read_pairs("query", parse_qsl(query, keep_blank_values=True))
        self._read_body(request)
        headers = [pair for pair in headers_of(request) if pair[0].lower() not in _NOT_POINTS]
        self._read_pairs("header", headers)
        self._read_pairs("cookie", [(name, unquote(value)) for name, value in cookies_of(request)])
        if accept := _MEDIA_TYPE.match(request.headers.get("accept", "")):
            self._headers.append(("Accept", accept[0]))

    def _add(self, kind: Kind, name: str, place: tuple[str | int, ...], value: object) -> Point:
        self.values[point := Point(kind, name, place)] = value
        return point

    def _read_path(self, path: str, route: Route | None) -> None:
        parts = [unquote(part) for part in segments(path)]
        if route is None:
            self.literals = parts
            self._segments = [self._add("path", str(n), (n,), p) for n, p in enumerate(parts, 1)]
            return
        for index, part in enumerate(segments(route.path)):
            if name := parameter(part):
                rest = is_rest(part)
                value = "/".join(parts[index:]) if rest else parts[index]
                place = (index + 1, "rest") if rest else (index + 1,)
                self._segments.append(self._add("path", name, place, value))
            else:
                self._segments.append(part)
                self.literals.append(part)

    def _read_pairs(self, kind: Kind, pairs: list[tuple[str, str]]) -> None:
        seen: dict[str, int] = {}
        for name, value in pairs:
            if is_plain_name(name) and (kind not in ("header", "cookie") or name.isascii()):
                seen[name] = seen.get(name, -1) + 1
                self._add(kind, name, (seen[name],), value)

    def _read_body(self, request: httpx.Request) -> None:
        body = request.read().decode(errors="replace")
        if not body:
            return
        media = _MEDIA_TYPE.match(request.headers.get("content-type", "").lower())
        kind = media[0] if media else ""
        if kind == FORM:
            self._read_pairs("form", parse_qsl(encode_query(body), keep_blank_values=True))
        elif kind.endswith("json") and (document := _load(body)) is not None:
            self._json = self._read_json(document, ())
        else:
            # XML, multipart and the like cannot be cleared of payloads.
            self.body_left_out = True
            return
        self._headers.append(("Content-Type", kind))

    def _read_json(self, node: Any, place: tuple[str | int, ...]) -> Any:
        """The document with a Point in place of each value."""
        if isinstance(node, dict | list) and len(place) < MAX_JSON_DEPTH:
            if isinstance(node, list):
                return [self._read_json(item, (*place, n)) for n, item in enumerate(node)]
            kept = [key for key in node if is_plain_name(key)]
            if kept or not node or not place:
                return {key: self._read_json(node[key], (*place, key)) for key in kept}
        # An object of operators, such as {"$ne": null}, stands where a value belongs.
        value = "{}" if isinstance(node, dict | list) else node
        return self._add("json", ".".join(map(str, place)), place, value)

    def path(self, values: Values) -> str:
        parts = [_segment(part, values) for part in self._segments]
        return "/" + "/".join([*parts, ""] if self._slash else parts)

    def fill(self, values: Values, path: str | None = None) -> httpx.Request:
        """The request with these values. A point that has none is left out."""

        def pairs(kind: Kind) -> list[tuple[str, str]]:
            return [(p.name, str(values[p])) for p in self.values if p.kind == kind and p in values]

        query = urlencode(pairs("query"), quote_via=quote)
        headers = [*self._headers, *((name, value.strip()) for name, value in pairs("header"))]
        # Not every framework decodes a cookie, so only what would end the value is escaped.
        crumbs = [name + "=" + quote(value, "'\"<>/\\:=@+") for name, value in pairs("cookie")]
        if crumbs:
            headers.append(("Cookie", "; ".join(crumbs)))
        body = urlencode(pairs("form"))
        if self._json is not None:
            body = json.dumps(_fill_json(self._json, values))
        target = (path or self.path(values)) + (f"?{query}" if query else "")
        return build(self.method, "http://localhost", target, headers, body.encode())


def _load(body: str) -> Any:
    try:
        document = json.loads(body, strict=False)
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict | list) else None


def _segment(part: str | Point, values: Values) -> str:
    if isinstance(part, str):
        return quote(part)
    return quote(values[part], "/" if "rest" in part.place else "")


def _fill_json(node: Any, values: Values) -> Any:
    def wanted(item: Any) -> bool:
        return not isinstance(item, Point) or item in values

    if isinstance(node, dict):
        return {key: _fill_json(item, values) for key, item in node.items() if wanted(item)}
    if isinstance(node, list):
        return [_fill_json(item, values) for item in node if wanted(item)]
    return values[node]
