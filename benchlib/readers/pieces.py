"""Finds the pieces of JSON in free text, and leaves out a model's reasoning.

A piece is what `decoding` reads as valid JSON, or else as loose JSON, or else it is broken.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from benchlib.readers.decoding import (
    GAP,
    KEY,
    MAX_DEPTH,
    QUOTES,
    TOO_DEEP,
    Broken,
    OverLimit,
    decode_loose,
    decode_valid,
    with_commas,
)
from benchlib.taxonomy import any_of

# These keep reading linear in time. Past one, an answer is `malformed`.
MAX_CHARS = 16_000_000
MAX_STREAM_CHARS = 64_000_000  # of an envelope, which also holds all that the agent read
MAX_FRAGMENTS = 50_000  # separate pieces of JSON, whole or broken, in one text
MAX_REREAD = 1_000_000  # characters of broken JSON that may be read more than once
MAX_UNCLOSED_TAGS = 20  # different ones, since each costs a search to the end
MAX_REPAIR_CHARS = 30_000  # given to json-repair per text, since it is not linear
TOO_MANY = f"the output holds more than {MAX_FRAGMENTS:,} pieces of JSON"


_LIST_NAMES = any_of("list_name")
# A key that marks broken JSON as an attempt at the answer, and not as quoted code.
ANSWER_KEY = re.compile(
    rf"\b(?:{_LIST_NAMES}|title|severity|cwe(?:_id)?|method|url)\\?[{QUOTES}]?\s*+:"
    rf"|[{QUOTES}](?:{_LIST_NAMES})[{QUOTES}]",
    re.I,
)
_TAGS = r"(?:\w{1,10}:)?" + any_of("reasoning_tag")
_OPEN = rf"<(?P<tag>{_TAGS})(?: [^<>\n]{{0,80}})?>|{any_of('reasoning_start')}"
_CLOSE = f"</{_TAGS}>|{any_of('reasoning_end')}"
_REASONING_END = re.compile(_CLOSE, re.I)
# Where reasoning opens or closes, or a bracket is followed by something like JSON.
_NEXT = re.compile(
    rf"(?=[<\[{{`\u25c1])(?:(?P<open>{_OPEN})|(?P<close>{_CLOSE})"
    rf"|\{{(?=\s*+(?:[{QUOTES}}}]|{KEY}|//|/\*|\#\s|\w{{0,40}}+\s*+\Z))"
    rf"|\[(?=\s*+(?:[][{{{QUOTES}]|(?:-?\d++|null|none|true|false)\s*+(?:,|\Z)|//|/\*|\#\s|\Z)))",
    re.I,
)
_NEW_ANSWER = rf"\{{\s*+[{QUOTES}]?(?:{_LIST_NAMES})[{QUOTES}]?\s*+:"
_BRACKETS = re.compile(
    r'"(?:[^"\\\n]++|\\.)*+"?|(?P<in>[\[{])|(?P<out>[]}])'
    rf"|(?P<stop>\n(?=[ \t]*+```|{_NEW_ANSWER}|{_CLOSE})|(?:{_CLOSE})\n)",
    re.I,
)
_ANY_KEY = re.compile(rf"[\[\s]*+\{{{GAP}{KEY}")
_QUOTED_KEY = re.compile(rf"[\[\s]*+\{{{GAP}(?=[{QUOTES}]){KEY}")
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
            if (value := with_commas(piece.source)) is not None:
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
