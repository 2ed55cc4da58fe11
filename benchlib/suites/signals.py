"""What in one commit speaks for a security fix. The words and weights are in data/fixes.yaml."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

from benchlib import taxonomy
from benchlib.suites.changes import is_code

# How far a word is believed, by where it stands.
_TRUST = {"message": 1.0, "changelog": 0.8, "test": 0.6, "code": 0.6}
_FURTHER = 0.25  # what the other signs in one part count for, beside its strongest
_READ = 8000  # bytes of each part; a fix is seldom longer
_SMALL = 20  # changed lines of code that cost a commit nothing
_LETTERS = bytes(c if c < 128 and chr(c).isalnum() else 32 for c in range(256)).lower()
_ADDED, _REMOVED = (re.compile(rb"\n%s([^\n]*)" % mark) for mark in (rb"\+", rb"-"))
_START = itemgetter(slice(4))  # of a word; so a phrase with * has at least four letters
SURE = 4  # the weight from which a word is about security, whatever else is said


class Sign(NamedTuple):
    weight: float
    part: str  # where it was seen, such as `message`
    text: str
    cwe: int | None = None


def _data(section: str) -> Any:
    return taxonomy.bundled_data("fixes.yaml")[section]


class Phrases:
    """Finds many phrases at once. Only those are tried that start as a word of the text does."""

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        self._by_start = defaultdict(list)
        for group in groups:
            for phrase in group["any"]:
                words = phrase.encode().translate(_LETTERS).split()
                sought = b" ".join([b"", *words]) + (b"" if phrase.endswith("*") else b" ")
                self._by_start[_START(words[0])].append((sought, group["weight"], group.get("cwe")))
        self._starts = frozenset(self._by_start)

    def find(self, text: bytes, part: str) -> list[Sign]:
        words = text[:_READ].translate(_LETTERS).split()
        starts = self._starts.intersection(map(_START, words))
        if not starts:
            return []
        text, signs = b" ".join([b"", *words, b""]), []
        for start in starts:
            for sought, weight, cwe in self._by_start[start]:
                if sought in text:
                    at = text.index(sought)
                    said = text[at + 1 : text.index(b" ", at + len(sought) - 1)]
                    signs.append(Sign(weight, part, said.decode(), cwe))
        return signs


@cache
def words() -> Phrases:
    return Phrases(_data("words"))


@cache
def _chores() -> Phrases:
    return Phrases([{"weight": 1, "any": _data("chores")}])


@cache
def _code_rules() -> tuple[re.Pattern[bytes], dict[bytes, Sign]]:
    signs = {
        text.encode(): Sign(rule["weight"], way, text, rule.get("cwe"))
        for rule in _data("code")
        for way in ("adds", "removes")
        for text in rule.get(way, ())
    }
    return re.compile(b"|".join(map(re.escape, signs))), signs


@lru_cache(1 << 14)
def _part(heading: bytes) -> str:
    """What a file is, from its `a/PATH b/PATH`."""
    path = heading.decode(errors="replace").rpartition(" ")[2].strip('"').lower()[2:]
    named = (part for part, pattern in _data("paths").items() if re.search(pattern, path))
    return next(named, "code" if is_code(path) else "other")


class Diff(NamedTuple):
    """A commit's added lines in each part, and the code that it removes."""

    added: dict[str, list[bytes]]
    removed: list[bytes]
    size: int  # changed lines of code, in files that were there before or are new
    edits_code: bool  # else there is no flawed side


def read_diff(files: list[bytes]) -> Diff:
    added: dict[str, list[bytes]] = defaultdict(list)
    removed, size, edits_code = [], 0, False
    for file in files:
        part, start = _part(file[: file.find(b"\n")]), file.find(b"\n@@")
        if part == "other" or start < 0:
            continue
        added[part] += _ADDED.findall(file, start, start + _READ)
        if part == "code":
            removed += _REMOVED.findall(file, start, start + _READ)
            size += file.count(b"\n", start + 1) - file.count(b"\n@@", start + 1)
            edits_code |= not file.startswith(b"\n@@ -0,0", start)
    return Diff(added, removed, size, edits_code)


def _in_code(added: bytes, removed: bytes) -> Iterator[Sign]:
    pattern, signs = _code_rules()
    more, fewer = pattern.findall(added, 0, _READ), pattern.findall(removed, 0, _READ)
    for text in {*more, *fewer}:
        gain = more.count(text) - fewer.count(text)
        if gain and (gain > 0) == (signs[text].part == "adds"):
            yield signs[text]._replace(part="diff", text=f"{signs[text].part} {signs[text].text}")


def in_diff(diff: Diff) -> list[Sign]:
    signs: list[Sign] = []
    for part, lines in diff.added.items():
        # Common words say something in a message alone.
        found = [x for x in words().find(b"\n".join(lines), part) if x.weight > 1]
        if part == "code" and found:
            before = {sign.text for sign in words().find(b"\n".join(diff.removed), part)}
            found = [sign for sign in found if sign.text not in before]
        signs += found
    return [*signs, *_in_code(b"\n".join(diff.added.get("code", ())), b"\n".join(diff.removed))]


def weigh(signs: list[Sign]) -> float:
    """Signs in different parts add up; many in one part say little more than its strongest."""
    total = 0.0
    counted: dict[str, int] = {}
    for weight, part, _, _ in sorted(signs, key=itemgetter(0), reverse=True):
        before = counted.get(part, 0)
        if before < 3:
            total += weight * _TRUST.get(part, 1) * (_FURTHER if before else 1)
        counted[part] = before + 1
    return total


def shape(subject: bytes, diff: Diff) -> float:
    """What a commit's signs are multiplied by. A fix is small, and is seldom called a chore."""
    factor = 1 / (1 + math.log2(max(diff.size / _SMALL, 1)) / 2)
    if "test" in diff.added:
        factor *= 1.2
    return factor * 0.6 if _chores().find(subject, "message") else factor


def likely_cwe(signs: list[Sign]) -> int | None:
    """The kind with the most weight, unless that is only a hint."""
    kinds = defaultdict(list)
    for sign in signs:
        if sign.cwe:
            kinds[sign.cwe].append(sign)
    best = max(sorted(kinds), key=lambda cwe: weigh(kinds[cwe]), default=None)
    return best if best and weigh(kinds[best]) >= 2.5 else None


def explain(signs: list[Sign]) -> str:
    """The strongest signs of each part, as in `message: xss, escape; test: onerror`."""
    parts: dict[str, list[str]] = defaultdict(list)
    for sign in sorted(signs, key=lambda x: (-x.weight * _TRUST.get(x.part, 1), x.part, x.text)):
        if sign.text not in parts[sign.part]:
            parts[sign.part].append(sign.text)
    return "; ".join(f"{part}: {', '.join(texts[:3])}" for part, texts in parts.items())
