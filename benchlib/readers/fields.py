"""One loosely written item as a Finding or a Request."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

from benchlib import taxonomy
from benchlib.model import MAX_PLACES, Finding, Request
from benchlib.readers.scanners import RuleMap

Fields = dict[str, Any]
Location = tuple[str | None, int | None, int | None]  # the file, the first line and the last

KEYS: dict[str, list[str]] = taxonomy.spellings("fields")  # as `fold` leaves them, best first
_LINE_KEYS = (*KEYS["line"], "start", "range", "region")
_END_KEYS = (*KEYS["end_line"], "end", "to")
_SUFFIX = re.compile(
    r"(?:: ?L?|#L|,? lines? )(\d{1,9})(?::\d{1,9}|\s?[-\u2013,]\s?L?\d{1,9}){0,4}\Z"
)
_LINE = re.compile(
    r"[\s~\[(]*(?:(?:at|around|near) )?(?:lines?|ln|l)?[\s.:#]*(\d{1,9})(?!\d)", re.I
)
_RANGE_END = re.compile(r"\d(?::\d{1,9})? ?(?:[-\u2013\u2014]|\.\.|to) ?L?(\d{1,9})(?!\d)")
_SURROGATE = re.compile("[\ud800-\udfff]")


def encodable(text: str) -> str:
    """The text without lone surrogates, which cannot be written as UTF-8."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


@lru_cache(maxsize=1024)
def _fold(key: str) -> str:
    return re.sub(r"[\s_-]", "", key).lower()


class Folded(dict[str, Any]):
    """An object with folded keys, which remembers how they were written."""

    __slots__ = ("written",)
    written: Fields


def fold(item: Fields) -> Folded:
    """The object with `startLine`, `start_line` and `Start Line` all spelt `startline`."""
    if isinstance(item, Folded):
        return item
    folded = Folded({_fold(key[:80]): value for key, value in item.items()})
    folded.written = item
    return folded


def first(item: Fields, names: Sequence[str]) -> Any:
    """The first of the named fields that is not empty."""
    for name in names:
        if name in item and item[name] not in (None, "", [], {}):
            return item[name]
    return None


def text(value: Any) -> str:
    if value is None:
        return ""
    return encodable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def words(item: Fields, names: Sequence[str]) -> str:
    """The first of the named fields that holds text."""
    for name in names:
        if name in item and isinstance(value := item[name], str) and value.strip():
            return encodable(value)
    return ""


def line_number(value: Any) -> int | None:
    if type(value) is int:  # as most are
        return value if 1 <= value < 1e9 else None
    if isinstance(value, list):
        return line_number(value[0]) if value else None
    if isinstance(value, dict):
        return line_number(first(fold(value), (*KEYS["line"], "start", "begin", "from")))
    if isinstance(value, str) and (found := _LINE.match(value[:80])):
        value = int(found[1])
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return int(value) if is_number and 1 <= value < 1e9 and value == int(value) else None


def _end_line(value: Any) -> int | None:
    """The last line of `"14-19"`, `[14, 19]` or an object that says where it ends."""
    if isinstance(value, list):
        return _end_line(value[0]) if len(value) == 1 else line_number(value[-1:])
    if isinstance(value, dict):
        item = fold(value)
        inner = (_end_line(item[key]) for key in _LINE_KEYS if key in item)
        return line_number(first(item, _END_KEYS)) or next(filter(None, inner), None)
    found = _RANGE_END.search(value[:80]) if isinstance(value, str) else None
    return int(found[1]) if found else None


def _place(item: Any) -> Location:
    if isinstance(item, list):
        return _place(item[0]) if item else (None, None, None)
    if isinstance(item, str):
        if re.match(r"lines? \d", item, re.I):
            return None, line_number(item), _end_line(item)
        item = {"file": item}
    if not isinstance(item, dict):
        return None, None, None
    item = fold(item)
    path = words(item, KEYS["path"]).strip()
    line = next(filter(None, (line_number(item[key]) for key in _LINE_KEYS if key in item)), None)
    end = _end_line(item)
    if suffix := _SUFFIX.search(path, max(0, len(path) - 80)):
        path, line = path[: suffix.start()], line or int(suffix[1]) or None
        end = end or _end_line(suffix[0])
    if not (path and line):
        nested = None if path else first(item, KEYS["path"])
        if isinstance(nested, str) or nested is None:
            nested = first(item, ("location", "locations", "position", "codelocation"))
        inner_path, inner_line, inner_end = _place(nested)
        if not (path and inner_path) or path.endswith(inner_path) or inner_path.endswith(path):
            path, line, end = path or inner_path or "", line or inner_line, end or inner_end
    return path or None, line, end if line and end and end > line else None


def _tags(value: Any) -> tuple[str, ...]:
    parts = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return tuple(tag for part in parts if (tag := text(part).strip()))


def _other_places(item: Fields, own: Location) -> list[Location]:
    listed = first(item, ("locations", "location"))
    if not isinstance(listed, list):
        return []
    ends = {own[:2]: own[2]}
    for path, line, end in map(_place, listed[:100]):
        if path or line:
            ends.setdefault((path or own[0], line), end)
    return [(*place, end) for place, end in ends.items()][1:MAX_PLACES]


def finding(item: Fields, rules: RuleMap | None = None) -> Finding:
    """A Finding from an object with folded keys, as the tool's rule map has it if there is one."""
    path, line, end_line = _place(item)
    others = _other_places(item, (path, line, end_line))
    title, tags = words(item, KEYS["title"]).strip(), _tags(item.get("tags"))
    rule = words(item, KEYS["rule"]).strip()
    steps = first(item, ("flow", "flowsteps", "dataflow", "trace"))
    flow = [_place(step) for step in steps] if isinstance(steps, list) else []
    given = [item[name] for name in KEYS["cwe"] if name in item]
    cwes = stated = taxonomy.cwes(given) or taxonomy.named_cwes(" ".join((title, rule, *tags)))
    if rules:
        named = rules.rule_in_message and re.search(rules.rule_in_message, title)
        rule = named[0] if named else rule
        cwes = rules.cwes_of(rule, stated)
    cwes = cwes or taxonomy.usual_cwe(*given, *map(item.get, KEYS["class"]), rule)
    severity, confidence = first(item, KEYS["severity"]), item.get("confidence")
    return Finding(
        title=title,
        rule_id=rule or None,
        path=path,
        line=line,
        cwes=cwes,
        severity=None if severity is None else taxonomy.severity(severity),
        confidence=None if confidence is None else taxonomy.confidence(confidence),
        description=text(first(item, KEYS["description"])),
        snippet=text(first(item, KEYS["snippet"])),
        tags=tags,
        flow=tuple((where or path, number) for where, number, _ in flow if number),
        security=item.get("security") is not False
        and (rules is None or rules.is_security(rule, cwes, [])),
        stated_cwes=() if stated == cwes else stated,
        other_places=tuple(place[:2] for place in others),
        end_line=end_line,
        other_ranges=tuple((start, end) for _, start, end in others if start and end),
        confidence_score=None if confidence is None else taxonomy.confidence_score(confidence),
    )


def unread_keys(items: Sequence[Fields], findings: Sequence[Finding]) -> str:
    """A warning if no finding has a place, or none a kind: its keys may have other names."""
    lacks = []
    if not any(each.path for each in findings):
        lacks.append("a file")
    if not any(each.cwes or each.rule_id for each in findings):
        lacks.append("a CWE, class or rule")
    if not (findings and lacks):
        return ""
    keys = list(dict.fromkeys(key for item in items for key in getattr(item, "written", item)))
    return (
        f"no finding has {' or '.join(lacks)} that benchlib can read (the keys seen: "
        f"{encodable(', '.join(keys[:30]))}); a file in definitions/formats can say where to look, "
        "see docs/tools.md"
    )


def _header_pairs(value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, str):
        try:
            if value.lstrip().startswith("{"):
                return list(json.loads(value, parse_int=str).items())
        except (ValueError, RecursionError):
            return []
        parts = (line.partition(":") for line in value.split("\n"))
        return [(name, rest.strip()) for name, colon, rest in parts if colon]
    pairs: list[tuple[str, Any]] = []
    for entry in value if isinstance(value, list) else ():
        if isinstance(entry, list) and len(entry) == 2:
            pairs.append((text(entry[0]), entry[1]))
        elif isinstance(entry, dict) and (name := words(fold(entry), ("name", "key", "header"))):
            pairs.append((name, fold(entry).get("value")))
        else:
            pairs += _header_pairs(entry)
    return pairs


def _headers(value: Any) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    for name, content in _header_pairs(value):
        if name := encodable(name).strip():
            values.setdefault(name, []).extend(_each(content))
    return {k: ("; " if k.lower() == "cookie" else ", ").join(v) for k, v in values.items()}


def _each(value: Any) -> list[str]:
    return [text(part) for part in (value if isinstance(value, list) else [value])]


def request(item: Fields) -> Request:
    """A Request from an object with folded keys. An empty method or URL stays empty."""
    headers = _headers(first(item, ("headers", "requestheaders")))
    body = next((item[key] for key in KEYS["body"] if key in item), "")
    kind = next((v for k, v in headers.items() if k.lower() == "content-type"), "")
    if isinstance(body, dict) and "x-www-form-urlencoded" in kind.lower():
        body = urlencode([(encodable(k), part) for k, v in body.items() for part in _each(v)])
    return Request(
        method=words(item, KEYS["method"]).strip().upper(),
        url=words(item, ("url",) if "url" in item else KEYS["url"]).strip(),
        headers=headers,
        body=text(body),
        notes=text(first(item, ("notes", "note", "description", "comment"))),
    )
