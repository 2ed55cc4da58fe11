"""Splits and encodes URLs as agents write them: with raw payloads and placeholders."""

import re
from urllib.parse import quote, unquote_to_bytes

_ABSOLUTE = re.compile(r"(?:([A-Za-z][A-Za-z0-9+.-]*):)?//([^/?#]*)(.*)", re.S)
_BARE_HOST = re.compile(r"(localhost|[\w.-]+:\d+|[\w-]+(?:\.[\w-]+)+(?=/))([/?].*|)", re.S)
_OTHER_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*):")
_BASE_PLACEHOLDER = re.compile(r"(?:\$?\{+|<|\$)[\w -]*(?:url|host)[}>]*(?=/|$)", re.I)
_ANCHOR = re.compile(r"([\w/.~-]*)#[\w/-]+")
_ESCAPES = re.compile(r"((?:%[0-9A-Fa-f]{2})+)")


def split(url: str) -> tuple[str, str, str, str | None]:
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
