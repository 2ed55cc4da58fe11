"""What one JSON value is: an answer, a bare item, an echo of the schema, or something else."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from benchlib.model import Finding, Parsed, Schema, Status
from benchlib.readers import decoding, signs
from benchlib.readers.fields import KEYS, Fields, first, fold, words
from benchlib.taxonomy import any_of, spellings

_LISTS: dict[Schema, list[str]] = spellings("lists")
_CONTAINERS: list[str] = spellings("containers")
_PLACEHOLDER_NAME = re.compile(any_of("placeholder_name"), re.I)
_PLACEHOLDER_VALUE = re.compile(any_of("placeholder_value"), re.I)
_NAMING = re.compile(r"""\b(?:title|url)["']?\s*+:\s*+(?:"([^"\n]*+)"|'([^'\n]*+)'|([^,}\n]*+))""")
_ELIDED = re.compile(any_of("elided_list"))


class Shape(NamedTuple):
    kind: Literal[
        "named",  # an answer under a key, as {"findings": [...]}, or a report
        "list",  # an answer that is a bare list
        "item",  # one finding or request
        "bad",  # an answer that failed, for the reason in `status` and `detail`
        "echo",  # the schema, not filled in
        "other",
    ]
    items: tuple[Any, ...] = ()  # objects with folded keys, or a report's findings
    status: Status = "wrong_shape"
    detail: str = ""  # beside items: why they are not all
    repaired: bool = False
    report: Parsed[Finding] | None = None  # if it is in a known format

    @property
    def is_clean(self) -> bool:
        """Whether it is an answer that lists nothing."""
        return self.kind in ("named", "list") and not self.items


def bad(status: Status, detail: str) -> Shape:
    return Shape("bad", status=status, detail=detail)


def lists_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _is_item(item: Fields, schema: Schema, listed: bool) -> bool:
    """Outside a list it takes more, since prose quotes all kinds of objects."""
    rated = any(key in item for key in (*KEYS["cwe"], "severity"))
    is_request = any(k in item for k in KEYS["method"]) and any(k in item for k in KEYS["url"])
    if schema == "http_records":
        if any(isinstance(item.get(key), dict | list) for key in ("url", "method")):
            return False
        if rated:  # a finding may give its request too
            return is_request and (listed or "title" not in item)
        if is_request:
            return True
        if listed:
            has_path = "title" not in item and words(item, ("path",)).startswith("/")
            return has_path or any(k in item for k in ("url", "uri", "endpoint", "route", "method"))
        return "url" in item and item.keys() <= {"url", "headers", "body", "notes"}
    if is_request and not rated and "title" not in item:
        return False
    named = words(item, (*KEYS["title"], *KEYS["description"], *KEYS["rule"]))
    placed = first(item, (*KEYS["path"], *KEYS["line"], "location"))
    if first(item, KEYS["cwe"]) or (rated and (named or placed)):
        return listed or bool(named or placed)
    if listed:
        return bool(words(item, ("title", "vulnerability", "issue")) or (named and placed))
    return bool(placed and words(item, ("title", "vulnerability", "issue", *KEYS["rule"])))


@lru_cache(1024)  # most values, such as a severity or a file's name, recur
def _is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER_VALUE.fullmatch(value))


def _is_echo(item: Fields, schema: Schema) -> bool:
    """Whether the item holds the placeholders of a prompt's example."""
    name = words(item, ("title", "name") if schema == "findings" else KEYS["url"])
    others = ("severity", "confidence", "cwe", "file", "line", "description", "method", "notes")
    given = (key for key in others if key in item)
    hints = {key for key in given if _is_placeholder(words(item, (key,))[:200])}
    if "method" in hints and schema == "http_records" and "|" in item["method"]:
        return "path" in name or len(hints) > 1 or "..." in name or "/" not in name
    return len(hints) > 1 or bool(name and _PLACEHOLDER_NAME.fullmatch(name[:200]))


def is_broken_echo(source: str) -> bool:
    """Whether text that is not JSON is a sketch of the format: `{"findings": [...]}`."""
    names = ["".join(groups).strip() for groups in _NAMING.findall(source)]
    if names:
        return all(_PLACEHOLDER_NAME.fullmatch(name[:200]) for name in names)
    return bool(_ELIDED.fullmatch(source))


def _classify_list(values: list[Any], schema: Schema, named: bool) -> Shape:
    items = []
    for value in values:
        item = fold(value) if isinstance(value, dict) else {}
        if _run_together(value, schema):
            return bad("malformed", "an item repeats its keys")
        is_group = any(lists_objects(item.get(key)) for key in _LISTS[schema])
        if _is_item(item, schema, listed=True) and not is_group:
            items.append(item)
    echoes = sum(_is_echo(item, schema) for item in items) + sum(v == "..." for v in values)
    if values and echoes == len(values):
        return Shape("echo")
    if not (named or items or not values):
        return Shape("other")
    if echoes or len(items) < len(values):
        count = echoes or len(values) - len(items)
        return bad("wrong_shape", f"{count} of {len(values)} listed items are not {schema}")
    return Shape("named" if named else "list", tuple(items))


def _run_together(value: Any, schema: Schema) -> bool:
    """Whether a lost `}, {` has run two items, or two lists, into one object."""
    if not isinstance(value, decoding.WithRepeatedKeys):
        return False
    telling = {"title", "name", "url", "method", "file", "line", "cwe", *_LISTS[schema]}
    return not telling.isdisjoint(fold(dict.fromkeys(value.keys_repeated)))


def _failure(wrapper: Fields, empty: bool) -> signs.Failure | None:
    """What the keys beside the list say went wrong."""
    if len(wrapper) == 1 and isinstance(wrapper.get("findings"), list):  # as most answers are
        return None
    if not empty:
        return signs.admitted(wrapper)
    if failure := signs.admitted(wrapper) or signs.against_clean(wrapper):
        return failure
    remarks = "\n".join(value for value in wrapper.values() if isinstance(value, str))
    has_list = [] in wrapper.values()
    return signs.in_words(remarks) or (signs.against_empty(remarks) if has_list else None)


def _unquote(value: Any) -> tuple[Any, bool]:
    """A list or object that was encoded twice, and whether it needed repair."""
    if isinstance(value, str) and (text := value.strip()).startswith(("[", "{")):
        for decode in (decoding.decode_valid, decoding.decode_loose):
            with suppress(decoding.Broken):
                inner, end = decode(text)
                if end == len(text):
                    return inner, decode is decoding.decode_loose
    return value, False


def _under_key(value: Any, schema: Schema, key: str, depth: int) -> Shape:
    value, repaired = _unquote(value)
    if isinstance(value, list):
        values = [_unquote(item) for item in value]
        repaired |= any(fixed for _, fixed in values)
        shape = _classify_list([item for item, _ in values], schema, named=True)
        return shape._replace(repaired=repaired)
    if isinstance(value, dict):
        if value.get("type") == "array":
            return Shape("echo")
        if (inner := classify(value, schema, depth + 1)).kind in ("item", "named"):
            return inner._replace(kind="named", repaired=repaired or inner.repaired)
    if isinstance(value, str) and value.lstrip().startswith("["):
        status: Status = "malformed" if value.rstrip().endswith("]") else "truncated"
        return bad(status, f"the text under {key!r} is not a whole list")
    return bad("wrong_shape", f"{key!r} is not a list")


def _unread_list(wrapper: Fields, schema: Schema) -> str:
    """The key of a list of items under a name that we do not know."""
    for key, value in wrapper.items():
        set_aside = any(word in key for word in spellings("set_aside"))
        if (
            lists_objects(value)
            and not set_aside
            and _is_item(fold(value[0]), schema, listed=False)
        ):
            return key
    return ""


def _classify_wrapper(wrapper: Fields, schema: Schema, depth: int) -> Shape | None:
    """The shape of an object that has a list's key; None if it has none."""
    keys = [key for key in _LISTS[schema] if key in wrapper]
    if not keys:
        return None
    as_asked = keys[0] == _LISTS[schema][0]  # the key that prompts ask for
    shape, *others = (_under_key(wrapper[key], schema, key, depth) for key in keys)
    if shape.items and as_asked:
        return shape
    if any(other.items and other.items != shape.items for other in others):
        return bad("wrong_shape", f"the answer has several lists: {', '.join(keys)}")
    if not shape.items and not as_asked and (key := _unread_list(wrapper, schema)):
        return bad("wrong_shape", f"{keys[0]!r} is empty, but {key!r} seems to list {schema}")
    # A mere count, as in `{"issues": 3}`, is a summary and takes nothing back.
    if type(wrapper[keys[0]]) is int and not as_asked:
        return Shape("other")
    return shape


def classify(value: Any, schema: Schema, depth: int = 0) -> Shape:
    """The shape of a value. An answer may be nested in a few keys, such as `result`."""
    if depth > 4 or not isinstance(value, dict | list):
        return Shape("other")
    if isinstance(value, list):
        if len(value) == 1 and (only := classify(value[0], schema, depth + 1)).kind == "named":
            return only
        return _classify_list(value, schema, named=False)
    item = fold(value)
    if _run_together(value, schema):
        return bad("malformed", "an object repeats its keys")
    shape = _classify_wrapper(item, schema, depth)
    if shape is None and _is_item(item, schema, listed=False):
        return Shape("echo") if _is_echo(item, schema) else Shape("item", (item,))
    if shape is None:
        inner = (classify(item[key], schema, depth + 1) for key in _CONTAINERS if key in item)
        shape = next((s for s in inner if s.items or s.kind in ("named", "bad")), None)
    if (failure := _failure(item, empty=not (shape and shape.items))) is None:
        has_more = item.keys() != {"findings"} or not isinstance(item["findings"], list)
        if shape and shape.items and has_more and (why := signs.unfinished(item, len(shape.items))):
            return shape._replace(detail=why)
        return shape or Shape("other")
    is_answer = shape and (shape.kind != "other" or failure[0] != "wrong_shape")  # not a mere count
    return Shape("bad" if is_answer else "other", status=failure[0], detail=failure[1])
