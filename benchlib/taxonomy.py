"""Spellings of CWEs, classes, languages, severities and confidences, and CWE families."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from itertools import product
from pathlib import Path
from posixpath import splitext
from typing import Any, NamedTuple

import yaml

SEVERITIES = ("info", "low", "medium", "high", "critical")
CONFIDENCES = {"low": 0.0, "medium": 0.5, "high": 0.8}  # each with the least score that it means

_NAMED_CWE = re.compile(
    r"(?<![a-z])cwe(?:[ _-]?id)?[\s_:#/\u2010-\u2015-]{0,3}(\d{1,6})(?!\d)", re.I
)
_BARE_CWES = re.compile(r"\s*(\d{1,6}(?:\.0)?(?:\s*[,;/| ]\s*\d{1,6})*)\s*(?:$|[:(]|- )")


class Weakness(NamedTuple):
    name: str
    abstraction: str
    parents: tuple[int, ...]
    members: tuple[int, ...]  # of a category


def _text(name: str) -> str:
    return files("benchlib").joinpath("data", name).read_text(encoding="utf-8")


@cache
def bundled_data(name: str) -> Any:
    """One of the YAML files in benchlib/data."""
    return yaml.load(_text(name), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def spellings(section: str) -> Any:
    """A table from data/keys.yaml."""
    return bundled_data("keys.yaml")[section]


def any_of(section: str) -> str:
    """A pattern that matches any phrase of a list in data/phrases.yaml."""
    return f"(?:{'|'.join(bundled_data('phrases.yaml')[section])})"


@cache
def _canonical(section: str) -> dict[str, str]:
    groups = bundled_data("taxonomy.yaml")[section]
    return {word: name for name, words in groups.items() for word in (name, *words)}


@cache
def weaknesses() -> dict[int, Weakness]:
    """MITRE's catalogue: weaknesses with their view-1000 parents, and categories."""
    rows = csv.DictReader(_text("cwe.csv").splitlines())
    return {
        int(r["id"]): Weakness(r["name"], r["abstraction"], _ids(r["parents"]), _ids(r["members"]))
        for r in rows
    }


def _ids(cell: str) -> tuple[int, ...]:
    return tuple(map(int, cell.split()))


def named_cwes(text: str) -> tuple[int, ...]:
    """The numbers that `text` calls CWEs, in order: `external/cwe/cwe-079` gives 79."""
    return tuple(dict.fromkeys(n for n in map(int, _NAMED_CWE.findall(text)) if n))


def cwe_id(name: str) -> int | None:
    """The number, if a listed rule id is a CWE and nothing else."""
    found = _NAMED_CWE.fullmatch(name.strip())
    return int(found[1]) if found else None


def cwes(value: object) -> tuple[int, ...]:
    """The CWEs in a field that is meant to hold some: 79, "79", "CWE-079: XSS" or a list."""
    if isinstance(value, str):
        return _cwes_in(value[:2000])
    if isinstance(value, dict):
        return cwes(value.get("id") or value.get("ID") or value.get("cwe_id") or value.get("cwe"))
    if isinstance(value, list | tuple):
        if len(value) == 1:
            return cwes(value[0])
        return tuple(dict.fromkeys(n for item in value for n in cwes(item)))
    if isinstance(value, bool) or not isinstance(value, int | float):
        return ()
    return _cwes_in(str(value)[:2000])


@lru_cache(1024)  # a report repeats the same few
def _cwes_in(text: str) -> tuple[int, ...]:
    bare = _BARE_CWES.match(text)
    numbers = re.findall(r"(?<![.\d])\d+", bare[1]) if bare else []
    return tuple(dict.fromkeys([*(n for n in map(int, numbers) if n), *named_cwes(text)]))


@cache
def _children() -> dict[int, list[int]]:
    children: dict[int, list[int]] = {}
    for number, weakness in weaknesses().items():
        for parent in weakness.parents:
            children.setdefault(parent, []).append(number)
    return children


@cache
def family(cwe: int) -> frozenset[int]:
    """The CWE, its descendants, its direct parents other than pillars, and its equivalents.

    A category stands for its members, each with its family.
    """
    catalogue = weaknesses()
    listed = catalogue[cwe].members if cwe in catalogue else ()
    if listed := listed or bundled_data("taxonomy.yaml")["emptied_categories"].get(cwe):
        return frozenset({cwe}).union(*map(family, listed))
    members, queue = set(), [cwe]
    while queue:
        members.add(number := queue.pop())
        queue += _children().get(number, [])
    parents = catalogue[cwe].parents if cwe in catalogue else ()
    members.update(p for p in parents if catalogue[p].abstraction != "Pillar")
    equivalents = bundled_data("taxonomy.yaml")["equivalent_cwes"]
    members.update(n for group in equivalents if cwe in group for n in group)
    return frozenset(members)


@cache
def related(ours: tuple[int, ...], theirs: tuple[int, ...]) -> bool:
    """Whether two lists of CWEs can name the same flaw."""
    return ours == theirs or any(a in family(b) or b in family(a) for a, b in product(ours, theirs))


@lru_cache(1024)  # here and below, as a report repeats the same few
def _word(text: str) -> str:
    return re.sub(r"[\s_-]+", "_", text.strip().casefold())


@lru_cache(1024)
def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def severity(value: object) -> str | None:
    """One of SEVERITIES, from a word or a CVSS score."""
    if (score := _number(str(value))) is None:
        return _canonical("severities").get(_word(str(value))) if value is not None else None
    return SEVERITIES[sum(score >= cut for cut in (0.1, 4, 7, 9))] if 0 <= score <= 10 else None


def confidence_score(value: object) -> float | None:
    """From 0 to 1, if the value is a probability, a mark out of ten or a percentage."""
    if (share := _number(str(value).rstrip("%"))) is None:
        return None
    share /= 100 if share > 10 or "%" in str(value) else 10 if share > 1 else 1
    return round(share, 9) if 0 <= share <= 1 else None


def confidence(value: object) -> str | None:
    """One of CONFIDENCES, from a word or a number."""
    share = confidence_score(value)
    if share is None:
        return _canonical("confidences").get(_word(str(value)))
    return [word for word, least in CONFIDENCES.items() if share >= least][-1]


@cache
def language(name: str) -> str:
    """The usual name of a language: `C++` is `cpp`, `JS` is `javascript`."""
    return _canonical("languages").get(_word(name), _word(name))


def language_of(path: str) -> str | None:
    """The language that a file's extension stands for."""
    return _canonical("languages").get(splitext(path.rstrip("/"))[1].lower())


def main_language(files: Iterable[Path]) -> str:
    """That of most of the files."""
    counts = Counter(filter(None, (language_of(file.name) for file in files)))
    return max(counts, key=counts.__getitem__, default="unknown")


@cache
def vuln_class(name: str) -> str:
    """A key on which spellings of one class agree: `SQL injection` is `sqli`."""
    return _canonical("classes").get(_word(name), _word(name))


@cache
def class_of(cwe: int) -> str:
    """A class name for a label that has only a CWE."""
    named = bundled_data("taxonomy.yaml")["class_cwes"]
    return next((name for name, numbers in named.items() if cwe in numbers), f"CWE-{cwe}")


def usual_cwe(*names: object) -> tuple[int, ...]:
    """The usual CWE of the first of these that is a class's name: `SQL injection` gives 89."""
    usual, classes = _canonical("usual_cwes"), _canonical("classes")
    for name in names:
        if isinstance(name, str) and 0 < len(name) < 100:
            word = _word(name.partition("(")[0])  # as in "Cross-Site Scripting (XSS)"
            if number := usual.get(classes.get(word, word)):
                return (int(number),)
    return ()


@cache
def _class_names() -> re.Pattern[str]:
    names = {*_canonical("classes"), *_canonical("usual_cwes")}
    names -= set(bundled_data("taxonomy.yaml")["everyday_words"])
    telling = sorted((x for x in names if isinstance(x, str)), key=len, reverse=True)
    return re.compile(rf"\b(?:{'|'.join(telling).replace('_', '[ _-]')})\b", re.I)


def named_classes(text: str) -> tuple[int, ...]:
    """The usual CWEs of the classes that a sentence names: `Stored XSS in comments` gives 79."""
    names = _class_names().findall(text[:2000])
    return tuple(dict.fromkeys(number for name in names for number in usual_cwe(name)))


@lru_cache(1024)
def cwe_names(numbers: tuple[int, ...]) -> str:
    return ", ".join(f"CWE-{number}" for number in numbers)
