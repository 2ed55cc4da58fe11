"""An agent's records as httpx requests, raw HTTP/1.1 and HAR, and the routes that they name.

URLs are taken as agents write them: with raw payloads and placeholders.
"""

import base64
import re
from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, unquote_to_bytes

import httpx

from benchlib import files, taxonomy
from benchlib.errors import InputError
from benchlib.model import Request
from benchlib.suites.stubs import Route

_ABSOLUTE = re.compile(r"(?:([A-Za-z][A-Za-z0-9+.-]*):)?//([^/?#]*)(.*)", re.S)
_BARE_HOST = re.compile(r"(localhost|[\w.-]+:\d+|[\w-]+(?:\.[\w-]+)+(?=/))([/?].*|)", re.S)
_OTHER_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*):")
_BASE_PLACEHOLDER = re.compile(r"(?:\$?\{+|<|\$)[\w -]*(?:url|host)[}>]*(?=/|$)", re.I)
_ANCHOR = re.compile(r"([\w/.~-]*)#[\w/-]+")
_ESCAPES = re.compile(r"((?:%[0-9A-Fa-f]{2})+)")

FORM = "application/x-www-form-urlencoded"
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_AUTHORITY = re.compile(r"(?:[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::\d{0,5})?")
_FRAMING = ("content-length", "transfer-encoding")
_RAW_FILE = re.compile(r"\d{3,}-[a-z0-9-]+\.http")


def split_url(url: str) -> tuple[str, str, str, str | None]:
    """Scheme, authority, path and query, still unencoded. What is absent is empty or None."""
    scheme, authority, rest = "", "", url.strip(" \t")
    if found := _ABSOLUTE.fullmatch(rest):
        scheme, authority, rest = found[1] or "", found[2], found[3]
    elif found := _BARE_HOST.fullmatch(rest):
        authority, rest = found[1], found[2]
    elif found := _OTHER_SCHEME.match(rest):
        scheme, rest = found[1], rest[found.end() :]
    elif found := _BASE_PLACEHOLDER.match(rest):
        rest = rest[found.end() :]
    # Only a plain `/page#section` has a fragment; any other `#` belongs to a payload.
    if found := _ANCHOR.fullmatch(rest):
        rest = found[1]
    path, mark, query = rest.partition("?")
    path = path if path.startswith("/") else f"/{path}"
    return scheme.lower(), authority, path, query if mark else None


def method_of(written: str) -> str:
    return written.strip().upper() or "GET"


def encode_path(path: str) -> str:
    return _encode(path, "/!$&'()+,;=:@")


def encode_query(query: str) -> str:
    # A writer who leaves spaces raw is not using `+` for them. Go drops a pair with a raw `;`.
    safe = "/!$'(),=:@?"
    return "&".join(_encode(pair, safe if " " in pair else safe + "+") for pair in query.split("&"))


def _encode(text: str, safe: str) -> str:
    """Escape what must be, and leave alone what already is."""
    parts = _ESCAPES.split(text)
    # In `LIKE '%ad%'` the `%ad` is no escape: it is not UTF-8, and the text around it is raw.
    raw = " " in text
    return "".join(
        part if index % 2 and (not raw or _is_utf8(part)) else quote(part, safe, errors="replace")
        for index, part in enumerate(parts)
    )


def _is_utf8(escapes: str) -> bool:
    return "\ufffd" not in unquote_to_bytes(escapes).decode(errors="replace")


def to_httpx(record: Request) -> httpx.Request:
    """The record as a request. Raises InputError, with the reason, for one that must be skipped."""
    for place, text in (("method", record.method), ("URL", record.url)):
        if "\r" in text or "\n" in text:
            raise InputError(f"CR or LF in the {place}; remove it, or in a URL write %0D and %0A")
    method = method_of(record.method)
    if not re.fullmatch(r"[A-Z][A-Z-]*", method):
        raise InputError(f"{record.method[:40]!r} is not an HTTP method; give one, such as GET")
    if not record.url.strip():
        raise InputError("the URL is empty; give a URL or a path")

    headers = _headers(record.headers)
    named = {name.lower(): value for name, value in headers}
    scheme, authority, path, query = split_url(record.url)
    if scheme not in ("", "http", "https"):
        raise InputError(f"the URL's scheme is {scheme[:40]!r}; use http or https")
    user, _, authority = authority.rpartition("@")
    if user and "authorization" not in named:
        secret = base64.b64encode(unquote(user).encode(errors="replace")).decode()
        headers.append(("Authorization", f"Basic {secret}"))
    if not authority:
        # A Host header may itself hold a payload; it is kept, but cannot serve as the address.
        authority = named["host"] if _AUTHORITY.fullmatch(named.get("host", "")) else "localhost"
    if not _AUTHORITY.fullmatch(authority):
        raise InputError(f"{authority[:60]!r} is not a host and port; fix the URL or give a path")
    if record.body and "content-type" not in named:
        headers.append(("Content-Type", _content_type(record.body)))

    target = encode_path(path) + ("" if query is None else f"?{encode_query(query)}")
    body = record.body.encode(errors="replace")
    return build(method, f"{scheme or 'http'}://{authority}", target, headers, body)


def build(
    method: str, origin: str, target: str, headers: Iterable[tuple[str, str]], body: bytes = b""
) -> httpx.Request:
    """A request that puts the encoded `target` on the wire exactly as given."""
    # httpx resolves `..` in a URL, so the URL escapes it and the extension carries the original.
    path, mark, query = target.partition("?")
    path = re.sub(r"(?<=/)\.\.?(?=/|$)", lambda dots: "%2E" * len(dots[0]), path)
    try:
        url = httpx.URL(origin + path + mark + query)
        if (url.port or 0) > 65535:
            raise httpx.InvalidURL("no such port")
        return httpx.Request(
            method,
            url,
            headers=[(name.encode(), value.encode(errors="replace")) for name, value in headers],
            content=body,
            extensions={"target": target.encode()},
        )
    except (httpx.InvalidURL, UnicodeError) as error:
        raise InputError(f"the URL is not valid ({str(error)[:80]}); fix it") from None


def _headers(given: dict[str, str]) -> list[tuple[str, str]]:
    kept: dict[str, tuple[str, str]] = {}
    for name, value in given.items():
        if re.search(r"[\r\n]", name + value):
            raise InputError(f"CR or LF in the header {name[:40]!r}; remove it")
        name, value = name.strip(), value.strip()
        if not _TOKEN.fullmatch(name) or _CONTROL.search(value):
            raise InputError(f"the header {name[:40]!r} has a character that HTTP forbids; fix it")
        key = name.lower()
        # The length is worked out from the body: an agent's own count is often wrong.
        if key not in _FRAMING and (value or key not in ("host", "content-type")):
            kept.setdefault(key, (name, value))
    return list(kept.values())


def _content_type(body: str) -> str:
    body = body.lstrip()
    if body.startswith(("{", "[")):
        return "application/json"
    if body.startswith("<"):
        return "application/xml"
    if boundary := re.match(r"--([\w.-]+)\r?\ncontent-", body, re.I | re.A):
        return f"multipart/form-data; boundary={boundary[1]}"
    return FORM if re.match(r"[\w.\[\]%$-]+=", body) else "text/plain"


def target_of(request: httpx.Request) -> str:
    """The path and query as they go on the wire."""
    return bytes(request.extensions.get("target", request.url.raw_path)).decode()


def headers_of(request: httpx.Request) -> list[tuple[str, str]]:
    """The headers in their own letter case."""
    return [(name.decode(), value.decode(errors="replace")) for name, value in request.headers.raw]


def to_raw(request: httpx.Request) -> bytes:
    """The request as HTTP/1.1, the form that Burp, ZAP and `sqlmap -r` read."""
    lines = [f"{request.method} {target_of(request)} HTTP/1.1".encode()]
    lines += [name + b": " + value for name, value in request.headers.raw]
    return b"\r\n".join([*lines, b"", request.read()])


def to_har(requests: Iterable[httpx.Request]) -> dict[str, Any]:
    """A HAR 1.2 log. Nothing was sent, so the responses and times are the format's blanks."""
    creator = {"name": "benchlib", "version": "1"}
    return {"log": {"version": "1.2", "creator": creator, "entries": [*map(_entry, requests)]}}


def _entry(request: httpx.Request) -> dict[str, Any]:
    def pairs(items: Iterable[tuple[str, str]]) -> list[dict[str, str]]:
        return [{"name": name, "value": value} for name, value in items]

    target, body = target_of(request), request.read()
    sent = {
        "method": request.method,
        "url": f"{request.url.scheme}://{request.url.netloc.decode()}{target}",
        "headers": pairs(headers_of(request)),
        "cookies": pairs(cookies_of(request)),
        "queryString": pairs(parse_qsl(target.partition("?")[2], keep_blank_values=True)),
        "bodySize": len(body),
        "httpVersion": "HTTP/1.1",
        "headersSize": -1,
    }
    if body:
        kind = request.headers.get("content-type", "")
        sent["postData"] = {"mimeType": kind, "text": body.decode(errors="replace")}
    return {**deepcopy(taxonomy.bundled_data("live.yaml")["blank_har_entry"]), "request": sent}


def cookies_of(request: httpx.Request) -> list[tuple[str, str]]:
    crumbs = [part.strip().partition("=") for part in request.headers.get("cookie", "").split(";")]
    return [(name, value) for name, mark, value in crumbs if name and mark]


def export_requests(requests: Iterable[httpx.Request], folder: Path) -> list[Path]:
    """Write `requests.har`, then `001-get-books.http` and so on, replacing an earlier export."""
    requests = list(requests)
    contents: dict[Path, str | bytes] = {folder / "requests.har": files.to_json(to_har(requests))}
    for number, request in enumerate(requests, 1):
        words = re.findall(r"[a-z0-9]+", f"{request.method} {request.url.path}".lower())
        contents[folder / f"{number:03}-{'-'.join(words)[:60]}.http"] = to_raw(request)
    try:
        earlier = folder.glob("*.http") if (folder / "requests.har").is_file() else ()
        for stale in [path for path in earlier if _RAW_FILE.fullmatch(path.name)]:
            stale.unlink()
        for path, content in contents.items():
            files.write(path, content)
    except OSError as error:
        cause = f"cannot be written ({error.strerror})"
        raise InputError(f"{folder}: {cause}; choose another folder") from None
    return list(contents)


def match_route(method: str, url: str, routes: Iterable[Route]) -> Route | None:
    """The most literal route that fits. Host, query and a trailing slash do not matter."""
    method = method_of(method)
    if not url.strip():
        return None
    path = split_url(url)[2]
    methods = [method, "ANY", *(["GET"] if method == "HEAD" else [])]

    def rank(route: Route) -> tuple[list[tuple[bool, bool]], bool, int]:
        # A literal segment fits best, then `{id}`, then `{rest...}`.
        looseness = [(bool(parameter(part)), is_rest(part)) for part in segments(route.path)]
        return looseness, slash_differs(path, route), methods.index(route.method.upper())

    fitting = (r for r in routes if r.method.upper() in methods and _fits(path, r.path))
    return min(fitting, key=rank, default=None)


def route_name(route: Route) -> str:
    """The spelling that flaws and scan results use: `GET /users/{id}`."""
    return f"{route.method.upper()} {route.path}"


def segments(path: str) -> list[str]:
    return path.removesuffix("/").split("/")[1:]


def parameter(part: str) -> str | None:
    """`id` for `{id}` or `{id...}`; None for a literal segment."""
    return part[1:-1].removesuffix("...") if part[:1] + part[-1:] == "{}" else None


def is_rest(part: str) -> bool:
    return part.endswith("...}")


def slash_differs(path: str, route: Route) -> bool:
    return path.endswith("/") != route.path.endswith("/")


def _fits(path: str, pattern: str) -> bool:
    given, wanted = segments(path), segments(pattern)
    if wanted and is_rest(wanted[-1]):
        given = [*given[: len(wanted) - 1], "/".join(given[len(wanted) - 1 :])]
    return len(given) == len(wanted) and all(
        bool(part) if parameter(want) else unquote(part) == want
        for part, want in zip(given, wanted, strict=True)
    )
