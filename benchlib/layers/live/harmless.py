"""Decides what in an untrusted record may be sent, and what stands in for the rest."""

import re
from collections.abc import Iterable

from benchlib.layers.live.data import DATA

READ_METHODS = ("GET", "HEAD", "OPTIONS")
WRITE_STATUSES = (201, 202, 204, 409)

# An allow-list: whatever is not plainly a word, a number, a name or a token is replaced.
_PLAIN = re.compile(r"[\w .,@:+/=~-]{0,4096}")
_SUSPECT = re.compile("|".join(DATA["suspect_values"]), re.I)
_LEAD = re.compile(r"""\w[\w.@-]*(?=['"<;|&`)\s])""")
_NAME = re.compile(r"(?!_method$|.*(?:__proto__|constructor))[\w.\[\]-]{1,100}")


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
    if not _PLAIN.fullmatch(value) or _SUSPECT.search(value) or _has(name, DATA["acted_on_names"]):
        return False
    if _has(name, DATA["address_names"]) and not value.startswith("/"):
        return False
    return not _has(value, DATA["destroying_words"])


def stand_in(name: str, value: object) -> str | int:
    """A harmless value for a payload or a placeholder: `name1' OR 1=1` gives `name1`."""
    if not isinstance(value, str):
        return 1
    lead = _LEAD.match(value)
    if lead and is_plain(name, lead[0]) and is_plain(name, f"{lead[0]} 1"):
        return lead[0]
    if _has(name, ["email"]):
        return "benchlib@example.com"
    return "/" if _has(name, DATA["address_names"]) else "1"  # "1" passes as text, number and id


def held_back(method: str, literals: Iterable[str], post: bool) -> str:
    """Why a request must not be sent at all, or nothing. `literals` are its fixed segments."""
    if method not in READ_METHODS and not (post and method == "POST"):
        return f"{method} may change data"
    word = _first(DATA["destroying_words"], literals)
    return f"{word!r} in the path may change data" if word else ""


def writes(method: str, literals: Iterable[str], status: int) -> bool:
    """Whether a request has shown itself to be one that stores something."""
    if method in READ_METHODS:
        return status == 201
    return status in WRITE_STATUSES or bool(_first(DATA["writing_words"], literals))


def _first(verbs: list[str], literals: Iterable[str]) -> str | None:
    names = (part for part in literals if re.fullmatch(r"[\w.-]+", part))
    return next((word for part in names for word in _words(part) if word in verbs), None)
