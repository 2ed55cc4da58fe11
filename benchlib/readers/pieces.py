"""Finds the pieces of JSON in free text, and leaves out a model's reasoning.

Each piece is read as valid JSON, or else as loose JSON that has one clear meaning, or else it is
broken. No repair closes a bracket or drops a value, as that could make a cut-off list look whole.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from benchlib.taxonomy import any_of, spellings

# These keep reading linear in time. Past one, an answer is `malformed`.
MAX_CHARS = 16_000_000
MAX_STREAM_CHARS = 64_000_000  # of an envelope, which also holds all that the agent read
MAX_DEPTH = 100  # of nested objects and lists
MAX_FRAGMENTS = 50_000  # separate pieces of JSON, whole or broken, in one text
MAX_REREAD = 1_000_000  # characters of broken JSON that may be read more than once
MAX_UNCLOSED_TAGS = 20  # different ones, since each costs a search to the end
MAX_REPAIR_CHARS = 30_000  # given to json-repair per text, since it is not linear
TOO_DEEP = f"JSON is nested more than {MAX_DEPTH} levels deep"
TOO_MANY = f"the output holds more than {MAX_FRAGMENTS:,} pieces of JSON"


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

_QUOTES = "\"'\u201c\u201d\u2018\u2019"
# Space and comments. They are bounded because this is also used to look ahead.
_GAP = r"(?:[\s\ufeff\u200b]++|(?://|\#)[^\n]{0,500}+|/\*(?:[^*]|\*(?!/)){0,500}+\*/){0,40}+"
_KEY = rf"(?:[{_QUOTES}][^\n{_QUOTES}]{{0,200}}+[{_QUOTES}]|[A-Za-z_$][\w$-]{{0,80}}+)\s*+:"
_CUT_KEY = rf"[{_QUOTES}]?[\w$-]{{0,80}}+[{_QUOTES}]?\s*+\Z"
_SKIPPED = re.compile(_GAP)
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
    "}": re.compile(rf"{_GAP}(?:\Z|}}|,{_GAP}(?:\Z|}}|{_KEY}|{_CUT_KEY}))"),
    "]": re.compile(rf"{_GAP}(?:\Z|[],])"),
    ")": re.compile(rf"{_GAP}(?:\Z|[),])"),
}
_COLON_OR_KEY = re.compile(rf"\s*+(?::|,?\s*+{_KEY})")
_NEXT_ITEM = re.compile(rf"[\s\]]*+,\s*+\{{\s*+{_KEY}")
_ITEM_BORDER = re.compile(rf"\}}\s*+,\s*+\{{\s*+{_KEY}")
_ESCAPE = re.compile(r"\\(u[dD][89abAB]..\\u[0-9a-fA-F]{4}|u[0-9a-fA-F]{4}|.)", re.S)
_ESCAPED = dict(zip("\"'\\/bfnrt", "\"'\\/\b\f\n\r\t", strict=True))
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[][{}:]|[^][{}:,"\s]++|"', re.S)


def decode_loose(text: str, at: int = 0, closer: str = "]", depth: int = 0) -> tuple[Any, int]:
    """As `decode_valid`, but with comments, loose quotes, bad escapes and trailing commas."""
    if text[at] in "[{(":
        if depth >= MAX_DEPTH:
            raise OverLimit(TOO_DEEP)
        return _container(text, at, depth + 1)
    if text[at] in _QUOTES:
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
    if text[at] in _QUOTES:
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
        return before not in _QUOTES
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


def _with_commas(text: str) -> Any:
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


# Pieces in prose

_LIST_NAMES = any_of("list_name")
# A key that marks broken JSON as an attempt at the answer, and not as quoted code.
ANSWER_KEY = re.compile(
    rf"\b(?:{_LIST_NAMES}|title|severity|cwe(?:_id)?|method|url)\\?[{_QUOTES}]?\s*+:"
    rf"|[{_QUOTES}](?:{_LIST_NAMES})[{_QUOTES}]",
    re.I,
)
_TAGS = r"(?:\w{1,10}:)?" + any_of("reasoning_tag")
_OPEN = rf"<(?P<tag>{_TAGS})(?: [^<>\n]{{0,80}})?>|{any_of('reasoning_start')}"
_CLOSE = f"</{_TAGS}>|{any_of('reasoning_end')}"
_REASONING_END = re.compile(_CLOSE, re.I)
# Where reasoning opens or closes, or a bracket is followed by something like JSON.
_NEXT = re.compile(
    rf"(?=[<\[{{`\u25c1])(?:(?P<open>{_OPEN})|(?P<close>{_CLOSE})"
    rf"|\{{(?=\s*+(?:[{_QUOTES}}}]|{_KEY}|//|/\*|\#\s|\w{{0,40}}+\s*+\Z))"
    rf"|\[(?=\s*+(?:[][{{{_QUOTES}]|(?:-?\d++|null|none|true|false)\s*+(?:,|\Z)|//|/\*|\#\s|\Z)))",
    re.I,
)
_NEW_ANSWER = rf"\{{\s*+[{_QUOTES}]?(?:{_LIST_NAMES})[{_QUOTES}]?\s*+:"
_BRACKETS = re.compile(
    r'"(?:[^"\\\n]++|\\.)*+"?|(?P<in>[\[{])|(?P<out>[]}])'
    rf"|(?P<stop>\n(?=[ \t]*+```|{_NEW_ANSWER}|{_CLOSE})|(?:{_CLOSE})\n)",
    re.I,
)
_ANY_KEY = re.compile(rf"[\[\s]*+\{{{_GAP}{_KEY}")
_QUOTED_KEY = re.compile(rf"[\[\s]*+\{{{_GAP}(?=[{_QUOTES}]){_KEY}")
_BETWEEN_SENTENCES = re.compile(r"(?:[\n:.!?>]|\A|```)[ \t]*\Z")
_INTRODUCED = re.compile(r"(?:\A|[\n:]|```\w*)[ \t]*\Z")


@dataclass(slots=True)
class Piece:
    """One JSON value, or an attempt at one that failed for the reason in `fault`."""

    value: Any = None
    repaired: bool = False
    fault: Literal["truncated", "malformed"] | None = None
    source: str = ""  # only of a failed piece
    before: str = ""  # the prose since the piece before
    after: str = ""  # the prose up to the next piece


@dataclass(slots=True)
class Scan:
    pieces: list[Piece]
    tail: str  # the prose after the last piece
    thinking: bool  # the text ended inside reasoning

    def prose(self) -> str:
        """The words before, between and after the pieces."""
        return "\n".join([*(piece.before for piece in self.pieces), self.tail])


@dataclass(slots=True)
class _Budget:
    """The characters that are left for the work that is not linear by itself."""

    reread: int = MAX_REREAD
    repair: int = MAX_REPAIR_CHARS


def scan(text: str) -> Scan:
    """The outermost pieces of JSON. What lies inside a broken one is never a piece."""
    pieces: list[Piece] = []
    prose: list[str] = []  # since the last piece, up to `prose_start`
    unclosed: set[str] = set()
    at = prose_start = count = 0
    thinking, budget = False, _Budget()
    while not thinking and (match := _NEXT.search(text, at)):
        if (count := count + 1) > MAX_FRAGMENTS:
            raise OverLimit(TOO_MANY)
        start, at = match.span()
        if match.lastgroup and text[start - 1 : start] == "`":
            continue  # prose that names a tag
        if match["close"]:  # some chat templates put the opening tag in the prompt
            pieces, prose, prose_start = [], [], at
        elif match["open"]:
            name = (match["tag"] or match["open"]).lower()
            if name not in unclosed and (end := _reasoning_end(text, match)):
                prose += [text[prose_start:start], "\n"]
                at = prose_start = end
            elif start == prose_start or _BETWEEN_SENTENCES.search(_just_before(text, start)):
                thinking = True
            else:
                unclosed.add(name)
                if len(unclosed) > MAX_UNCLOSED_TAGS:
                    raise OverLimit("the output holds too many unclosed tags")
        else:
            piece, at = _piece(text, start, budget)
            if piece:
                piece.before = "".join([*prose, text[prose_start:start]])
                pieces.append(piece)
                prose, prose_start = [], at
    tail = "".join([*prose, text[prose_start:]])
    for piece, following in zip(pieces, [*pieces[1:], Piece(before=tail)], strict=False):
        piece.after = following.before
    return Scan(pieces, tail, thinking)


def after_reasoning(text: str) -> str:
    return _REASONING_END.split(text)[-1]


def _just_before(text: str, at: int) -> str:
    return text[max(0, at - 40) : at]


def _reasoning_end(text: str, opening: re.Match[str]) -> int | None:
    if opening[0].startswith("```"):
        end = text.find("\n```\n", opening.end() - 1)
        return end + 5 if end >= 0 else None
    name = (opening["tag"] or "").lower()
    for closer in _REASONING_END.finditer(text, opening.end()):
        if not name or closer[0].lower() == f"</{name}>":
            return closer.end()
    return None


def _piece(text: str, start: int, budget: _Budget) -> tuple[Piece | None, int]:
    """The piece at `start`, or None if it is only prose, and where to go on."""
    with suppress(Broken):
        value, end = decode_valid(text, start)
        return Piece(value), end
    try:
        value, end = decode_loose(text, start)
        return Piece(value, repaired=True), end
    except Broken as broken:
        return _broken_piece(text, start, broken, budget)


def _broken_piece(
    text: str, start: int, broken: Broken, budget: _Budget
) -> tuple[Piece | None, int]:
    if _REASONING_END.match(text, broken.position):  # a draft that this broke off
        return None, broken.position
    end, closed = _extent(text, start)
    looked_at = max(end, broken.position)
    piece = Piece(fault="malformed", source=text[start:end])
    readable = text[start : min(end, broken.position + 1)]
    introduced = _INTRODUCED.search(_just_before(text, start))
    keyed = _QUOTED_KEY.match(readable)
    is_whole = introduced and (closed or "{" in readable)
    is_answer = ANSWER_KEY.search(piece.source if is_whole else readable)
    if broken.cut and not closed and (introduced or keyed):
        piece.fault = "truncated"
    elif keyed and closed:
        if len(piece.source) <= budget.repair and ANSWER_KEY.search(piece.source):
            budget.repair -= len(piece.source)
            if (value := _with_commas(piece.source)) is not None:
                piece = Piece(value, repaired=True)
    elif is_answer and (introduced or _ANY_KEY.match(readable)):
        if not closed and not text[broken.position : end].strip(". \n\u2026"):
            piece.fault = "truncated"
    else:  # more likely code or prose, in which a real piece may yet begin
        end = min(end, broken.position) if keyed else start + 1
    budget.reread -= looked_at - end
    if budget.reread < 0:
        raise OverLimit("the output holds too much broken JSON")
    return piece if end > start + 1 or piece.fault == "truncated" else None, end


def _extent(text: str, start: int) -> tuple[int, bool]:
    """Where broken JSON ends: at its closing bracket (True), or where something new begins."""
    depth = 0
    for token in _BRACKETS.finditer(text, start):
        if token.lastgroup == "stop":
            return token.start(), False
        depth += (token.lastgroup == "in") - (token.lastgroup == "out")
        if depth > MAX_DEPTH:
            raise OverLimit(TOO_DEEP)
        if not depth:
            return token.end(), True
    return len(text), False
