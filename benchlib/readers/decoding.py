"""Decodes one JSON value within a text: valid JSON, or loose JSON that has one clear meaning.

No repair closes a bracket or drops a value, as that could make a cut-off list look whole.
"""

import json
import re
from contextlib import suppress
from typing import Any

from benchlib.taxonomy import any_of, spellings

MAX_DEPTH = 100  # of nested objects and lists
TOO_DEEP = f"JSON is nested more than {MAX_DEPTH} levels deep"


class OverLimit(Exception):
    """The text is past a limit; the message says which."""


class Broken(Exception):
    """Reading stopped at `position`; `cut` means that the text ran out first."""

    def __init__(self, position: int, cut: bool = False) -> None:
        self.position = position
        self.cut = cut


class WithRepeatedKeys(dict[str, Any]):
    """An object that gave different values to a key, which can hide a whole item or list."""

    keys_repeated: set[str]


# Valid JSON


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    plain = dict(pairs)
    if len(plain) == len(pairs):
        return plain
    marked = WithRepeatedKeys(plain)
    marked.keys_repeated = {k for k, v in pairs if v is not plain[k] and v != plain[k]}
    return marked


def _integer(digits: str) -> int | str:
    return int(digits) if len(digits) <= 1000 else digits  # Python refuses very long numbers


def _reject(constant: str) -> None:
    raise Broken(0)


_EXACT = json.JSONDecoder(object_pairs_hook=_object, parse_int=_integer, parse_constant=_reject)
_WITH_NAN = json.JSONDecoder(object_pairs_hook=_object, parse_int=_integer)


def decode_valid(text: str, start: int = 0, allow_nan: bool = False) -> tuple[Any, int]:
    """The string, list or object at `start`, and where it ends."""
    # JSONDecodeError counts the lines before the error, so the decoder gets only a window.
    size = 4096
    while True:
        window = text[start : start + size]
        try:
            value, end = (_WITH_NAN if allow_nan else _EXACT).raw_decode(window)
        except RecursionError:
            raise OverLimit(TOO_DEEP) from None
        except json.JSONDecodeError as error:
            open_string = error.msg.startswith("Unterminated")
            # The margin covers a literal or an escape that the window's edge split.
            if not open_string and error.pos < len(window) - 12:
                raise Broken(start + error.pos) from None
            if start + size >= len(text):
                cut = open_string or not any(c in window[error.pos :] for c in "]}")
                raise Broken(len(text) if cut else start + error.pos, cut) from None
            size *= 8
        else:
            if window.count("[", 0, end) + window.count("{", 0, end) > MAX_DEPTH:
                _check_depth(value)
            return value, start + end


def _check_depth(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        contents = (node.values() if isinstance(node, dict) else node for node in level)
        level = [child for each in contents for child in each if isinstance(child, (dict, list))]
        if not level:
            return
    raise OverLimit(TOO_DEEP)


# Loose JSON

QUOTES = "\"'\u201c\u201d\u2018\u2019"
# Space and comments. They are bounded because this is also used to look ahead.
GAP = r"(?:[\s\ufeff\u200b]++|(?://|\#)[^\n]{0,500}+|/\*(?:[^*]|\*(?!/)){0,500}+\*/){0,40}+"
KEY = rf"(?:[{QUOTES}][^\n{QUOTES}]{{0,200}}+[{QUOTES}]|[A-Za-z_$][\w$-]{{0,80}}+)\s*+:"
_CUT_KEY = rf"[{QUOTES}]?[\w$-]{{0,80}}+[{QUOTES}]?\s*+\Z"
_SKIPPED = re.compile(GAP)
_OMISSION = re.compile(any_of("omission"), re.I)
_BARE_KEY = re.compile(r"[A-Za-z_$][\w$-]*")
_SCALAR = re.compile(r"(-?(?:0|[1-9]\d*+))((?:\.\d++)?(?:[eE][+-]?\d++)?)|-?[A-Za-z]+")
_NULLS = ("null", "none", "nil", "undefined", "nan", "infinity", "-infinity")
_LITERALS: dict[str, bool | None] = {"true": True, "false": False, **dict.fromkeys(_NULLS)}
# By the quote that opens a string: its escapes, its braces and the quotes that may close it.
_MARKS = {
    opener: re.compile(rf"\\.|[{closers}{{}}]", re.S)
    for opener, closers in spellings("quotes").items()
}
# What may follow a string, by the bracket that will close what it stands in; ":" is for a key.
_AFTER_STRING = {
    ":": re.compile(""),
    "}": re.compile(rf"{GAP}(?:\Z|}}|,{GAP}(?:\Z|}}|{KEY}|{_CUT_KEY}))"),
    "]": re.compile(rf"{GAP}(?:\Z|[],])"),
    ")": re.compile(rf"{GAP}(?:\Z|[),])"),
}
_COLON_OR_KEY = re.compile(rf"\s*+(?::|,?\s*+{KEY})")
_NEXT_ITEM = re.compile(rf"[\s\]]*+,\s*+\{{\s*+{KEY}")
_ITEM_BORDER = re.compile(rf"\}}\s*+,\s*+\{{\s*+{KEY}")
_ESCAPE = re.compile(r"\\(u[dD][89abAB]..\\u[0-9a-fA-F]{4}|u[0-9a-fA-F]{4}|.)", re.S)
_ESCAPED = dict(zip("\"'\\/bfnrt", "\"'\\/\b\f\n\r\t", strict=True))
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[][{}:]|[^][{}:,"\s]++|"', re.S)


def decode_loose(text: str, at: int = 0, closer: str = "]", depth: int = 0) -> tuple[Any, int]:
    """As `decode_valid`, but with comments, loose quotes, bad escapes and trailing commas."""
    if text[at] in "[{(":
        if depth >= MAX_DEPTH:
            raise OverLimit(TOO_DEEP)
        return _container(text, at, depth + 1)
    if text[at] in QUOTES:
        return _string(text, at, closer)
    scalar = _SCALAR.match(text, at)
    if scalar and scalar[1]:
        return float(scalar[0]) if scalar[2] else _integer(scalar[1]), scalar.end()
    if scalar and scalar[0].lower() in _LITERALS:
        return _LITERALS[scalar[0].lower()], scalar.end()
    raise _stopped(text, at)


def _skip(text: str, at: int, in_list: bool = False) -> int:
    gap = _SKIPPED.match(text, at)
    end = gap.end() if gap else at
    if end >= len(text):
        raise Broken(len(text), cut=True)
    if in_list and end - at > 3 and _OMISSION.search(text, at, end):
        raise Broken(end)  # a comment that stands for items left out
    return end


def _stopped(text: str, at: int) -> Broken:
    last_word = len(text) - at < 40 and re.fullmatch(r"[\w.+/-]*\s*", text[at:])
    return Broken(len(text), cut=True) if last_word else Broken(at)


def _container(text: str, at: int, depth: int) -> tuple[Any, int]:
    closer = {"[": "]", "(": ")", "{": "}"}[text[at]]
    is_list = closer != "}"
    parts: list[Any] = []
    at = _skip(text, at + 1, is_list)
    while text[at] != closer:
        if not is_list:
            key, at = _key(text, at)
        value, at = decode_loose(text, at, closer, depth)
        parts.append(value if is_list else (key, value))
        at = _skip(text, at, is_list)
        if text[at] == ",":
            at = _skip(text, at + 1, is_list)
        elif text[at] != closer:
            raise _stopped(text, at)
    return parts if is_list else _object(parts), at + 1


def _key(text: str, at: int) -> tuple[str, int]:
    if text[at] in QUOTES:
        key, at = _string(text, at, ":")
    elif name := _BARE_KEY.match(text, at):
        key, at = name[0], name.end()
    else:
        raise _stopped(text, at)
    at = _skip(text, at)
    if text[at] != ":":
        raise Broken(at)
    return key, _skip(text, at + 1)


def _string(text: str, start: int, closer: str) -> tuple[str, int]:
    """A quote ends the string only where the JSON around it can go on."""
    quotes = braces = 0  # inside the string: quotes that were not escaped, and open braces
    balanced = True
    for found in _MARKS[text[start]].finditer(text, start + 1):
        mark, at, after = found[0], found.start(), found.end()
        if mark in "{}":
            braces += 1 if mark == "{" else -1
            balanced &= braces >= 0
        elif mark[0] != "\\":
            if quotes and not balanced:
                raise Broken(at)  # it has run on into the next item
            in_quoted_object = quotes % 2 and braces > 0
            if _AFTER_STRING[closer].match(text, after) and not in_quoted_object:
                if quotes and (braces or _ITEM_BORDER.search(text, start, at)):
                    raise Broken(at)
                return _ESCAPE.sub(_unescape, text[start + 1 : at]), after
            if after == len(text):
                break
            if _NEXT_ITEM.match(text, after) or (braces <= 0 and _is_garbled(text, at, quotes)):
                raise Broken(after)
            is_apostrophe = mark != '"' and text[at - 1].isalpha() and text[after].isalpha()
            quotes += not is_apostrophe
    raise Broken(len(text), cut=True)


def _is_garbled(text: str, at: int, quotes: int) -> bool:
    """Whether a quote that cannot end its string belongs to garbled JSON, not to the words."""
    if _COLON_OR_KEY.match(text, at + 1):
        return True
    before, after = text[at - 1], text[at + 1 : at + 3]
    if quotes % 2 or before in " (=[":  # it closes or opens a quotation
        return False
    if after[0] in "\n,]" or after.lstrip()[:1] == text[at]:
        return before not in QUOTES
    return after[0] == " " and text[at] == '"' and not before.isdigit()  # but for a 5" disk


def _unescape(escape: re.Match[str]) -> str:
    if len(escape[1]) > 1:
        with suppress(ValueError):
            return str(json.loads(f'"{escape[0]}"'))
    return _ESCAPED.get(escape[1], escape[0])


def _tokens(text: str) -> list[str]:
    return [
        token if token in "[]{}:" else repr(json.loads(token, strict=False))
        for token in _TOKEN.findall(text)
    ]


def with_commas(text: str) -> Any:
    """The value of `text` with its missing commas put in, or None."""
    # A doubled or leading comma may stand for a lost item.
    if re.search(r"[\[,:]\s*+,\s*+[]\[{\"]", text):
        return None
    try:
        tokens = _tokens(text)
        import json_repair

        value = json_repair.loads(text)
        # It is believed only if it changed nothing but commas.
        return value if _tokens(json.dumps(value)) == tokens else None
    except Exception:  # whatever goes wrong, the text simply stays broken
        return None
