"""Turns an agent's records into httpx requests, raw HTTP/1.1 and HAR."""

import base64
import re
from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote

import httpx

from benchlib import files
from benchlib.errors import InputError
from benchlib.layers.live import urls
from benchlib.layers.live.data import DATA
from benchlib.model import Request

FORM = "application/x-www-form-urlencoded"
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_AUTHORITY = re.compile(r"(?:[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::\d{0,5})?")
_FRAMING = ("content-length", "transfer-encoding")
_RAW_FILE = re.compile(r"\d{3,}-[a-z0-9-]+\.http")


def to_httpx(record: Request) -> httpx.Request:
    """The record as a request. Raises InputError, with the reason, for one that must be skipped."""
    for place, text in (("method", record.method), ("URL", record.url)):
        if "\r" in text or "\n" in text:
            raise InputError(f"CR or LF in the {place}; remove it, or in a URL write %0D and %0A")
    method = record.method.strip().upper() or "GET"
    if not re.fullmatch(r"[A-Z][A-Z-]*", method):
        raise InputError(f"{record.method[:40]!r} is not an HTTP method; give one, such as GET")
    if not record.url.strip():
        raise InputError("the URL is empty; give a URL or a path")

    headers = _headers(record.headers)
    named = {name.lower(): value for name, value in headers}
    scheme, authority, path, query = urls.split(record.url)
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

    target = urls.encode_path(path) + ("" if query is None else f"?{urls.encode_query(query)}")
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
    return {**deepcopy(DATA["blank_har_entry"]), "request": sent}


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
