"""The scan modules: what counts as proof. What each sends is in `data/live.yaml`."""

import re
from collections.abc import Iterable
from contextlib import suppress
from html.parser import HTMLParser
from typing import Literal

from msgspec import Struct, convert

from benchlib.errors import InputError, unknown
from benchlib.layers.live.client import Exchange
from benchlib.layers.live.data import DATA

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


MODULES = {module.id: module for module in convert(DATA["modules"], list[Module])}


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
