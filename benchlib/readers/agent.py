"""From all that an agent printed to its answer. A failure is a named status, never an empty list.

`envelopes` takes off what a client puts around the model's text, `pieces` finds the JSON in that
text, and `shapes` tells what each piece is. This module chooses the piece that is the answer.
"""

import re
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from benchlib.errors import ParseError, unknown
from benchlib.model import ANSWERED, Finding, Parsed, Request, Schema, Status
from benchlib.readers import fields, shapes, signs
from benchlib.readers.decoding import Broken, OverLimit, decode_valid
from benchlib.readers.envelopes import is_envelope, one_line, unwrap
from benchlib.readers.formats import Definitions
from benchlib.readers.pieces import ANSWER_KEY, Piece, Scan, after_reasoning, scan
from benchlib.readers.reports import read_report, read_value, refuse_xml
from benchlib.readers.scanners import scanner_result
from benchlib.readers.shapes import Shape, bad
from benchlib.taxonomy import any_of

__all__ = ["is_envelope", "parse_findings", "parse_http_records", "read_answer", "read_output"]

_GENERIC = "generic"  # the name of the format, where it is none that we know
_OPENS_BLOCK = re.compile(r"(?:\A|\n|```\w*|<\w+>)[ \t]*\Z")
_CLOSES_BLOCK = re.compile(r"[ \t]*+(?:\n|\Z|```|</)")
_FENCED = re.compile(r"(?:(?:```|~~~)(?:json[c5]?)?|<(?:answer|json|output|findings)>)\s*\Z", re.I)
_NEW_FENCE = re.compile(r"```json\w?\s*\Z", re.I)
_LIST_HEAD = re.compile(r"""(?:\[[^][\n]{0,40},|\[|["']\s*:)\s*\Z""")
_LIST_TAIL = re.compile(r"""\s*+(?:,\s*+(?:\]|\.\.\.|["']\w++["']\s*+:)|\])""")
_QUOTING = re.compile(any_of("quoting"), re.I)
_HEDGING = re.compile(rf"\b{any_of('hedging')}\b", re.I)
_FINAL = re.compile(rf"\b{any_of('final')}\b", re.I)


def parse_findings(raw: str) -> Parsed[Finding]:
    """The findings in an agent's answer, as `items`. A failed answer raises `ParseError`.

    Args:
        raw: The answer, or all that an agent's command line or a chat API printed.

    >>> bl.parse_findings('Here: {"findings": [{"title": "SQL", "cwe": "CWE-89"}]}').items[0].cwes
    (89,)
    """
    return _require(read_answer(raw, "findings"))


def parse_http_records(raw: str) -> Parsed[Request]:
    """The HTTP requests in an agent's answer, as `items`. A failed answer raises `ParseError`.

    Args:
        raw: As for `parse_findings`.

    >>> bl.parse_http_records('{"http_records": [{"method": "GET", "url": "/a"}]}').items[0].url
    '/a'
    """
    return _require(read_answer(raw, "http_records"))


def _require(parsed: Parsed[Any]) -> Parsed[Any]:
    if parsed.status != "ok":
        raise ParseError(parsed.status, parsed.detail)
    return parsed


def read_output(
    data: bytes, schema: Schema = "findings", known: Definitions | None = None
) -> Parsed[Any]:
    """Any tool's output, given as UTF-8: a report if all of it is one, or else an answer."""
    known = known or Definitions()
    report = (read_report(data, known) or refuse_xml(data)) if schema == "findings" else None
    return report or read_answer(data.decode(errors="replace"), schema, known)


def read_answer(
    raw: str, schema: Schema = "findings", known: Definitions | None = None
) -> Parsed[Any]:
    """The findings or requests in `raw`, or the reason that there are none. No text raises."""
    if schema not in ("findings", "http_records"):
        raise unknown("schema", schema, ("findings", "http_records"))
    known = known or Definitions()
    reply = unwrap(raw)
    parsed = _failure(*reply.failure) if reply.failure else _read_text(reply.text, schema, known)
    if reply.earlier and not reply.failure and parsed.status in ("empty", "no_json"):
        # An early empty list is a draft, but a sign-off does not take back real items.
        earlier = _read_text(reply.earlier, schema, known)
        parsed = earlier if earlier.items else parsed
    model = one_line(reply.model) or None
    return replace(parsed, usage=reply.tokens.usage, model=model, steps=reply.steps)


def _failure(status: Status, detail: str) -> Parsed[Any]:
    return Parsed(status, detail=one_line(detail) or status, format=_GENERIC)


def _read_text(text: str, schema: Schema, known: Definitions) -> Parsed[Any]:
    """The answer in the model's own words, free of any envelope."""
    try:
        text = _unquoted(text)
        found = scan(text)
        if not text.strip():
            return _failure("empty", "the agent gave no answer")
        if found.thinking:
            return _failure("truncated", "the output ends inside the model's reasoning")
        pieces = [(piece, _shape(piece, found, schema, known)) for piece in found.pieces]
    except OverLimit as limit:
        return _failure("malformed", str(limit))
    chosen = _choose(pieces)
    # A review in text may quote JSON, but a list of findings in JSON is the answer, even if cut.
    has_list = any(x.kind in ("named", "list") or x.status == "truncated" for _, x in chosen)
    if schema == "findings" and not has_list and (report := known.read_text(after_reasoning(text))):
        return report
    if not chosen:
        return _no_answer(found, [shape for _, shape in pieces], schema)
    last, shape = chosen[-1]
    if shape.kind == "bad" and not shape.report:
        error = signs.tool_error(found.tail)
        return _failure("agent_error", error) if error else _failure(shape.status, shape.detail)
    if shape.kind != "bad" and (doubt := _doubt(found, last, shape)):
        return _failure(*doubt)
    if shape.report:
        return replace(shape.report, repaired=last.repaired)
    items = [item for _, shape in chosen for item in shape.items]
    repaired = any(piece.repaired or shape.repaired for piece, shape in chosen)
    if schema == "http_records":
        return Parsed("ok", tuple(map(fields.request, items)), repaired, format=_GENERIC)
    rules = known.rule_map() if items else None
    findings = tuple(fields.finding(item, rules) for item in items)
    warning = fields.unread_keys(items, findings)
    failures = [(None, shape.detail)] if shape.detail else []
    return scanner_result(findings, failures, repaired=repaired, format=_GENERIC, warning=warning)


def _unquoted(text: str) -> str:
    """The text inside, if all of it is one JSON string."""
    with suppress(Broken):
        while (quoted := text.strip()).startswith('"'):
            inner, end = decode_valid(quoted)
            if end != len(quoted):
                break
            text = inner
    return text


def _stands_alone(piece: Piece) -> bool:
    """Whether it has its lines, its fence or its tags to itself."""
    return bool(_OPENS_BLOCK.search(piece.before[-80:]) and _CLOSES_BLOCK.match(piece.after))


def _shape(piece: Piece, found: Scan, schema: Schema, known: Definitions) -> Shape:
    """The piece's shape, given where it stands."""
    if piece.fault:
        is_answer = ANSWER_KEY.search(piece.source)
        if piece.fault == "truncated" and (is_answer or piece is found.pieces[-1]):
            return bad("truncated", "the JSON is cut off")
        if shapes.is_broken_echo(piece.source):
            return Shape("echo")
        detail = f"invalid JSON: {piece.source[:100]}"
        return Shape("bad" if is_answer else "other", status="malformed", detail=detail)
    report = read_value(piece.value, known) if schema == "findings" else None
    if report is None:
        shape = shapes.classify(piece.value, schema)
    elif report.status in ANSWERED:
        shape = Shape("named", report.items, report=report)
    else:
        shape = Shape("bad", status=report.status, detail=report.detail, report=report)
    if piece.value in ([], {}):  # in prose or code, empty brackets are only punctuation
        is_all = len(found.pieces) == 1 and not (piece.before + piece.after).strip()
        if not is_all and not (_FENCED.search(piece.before[-80:]) and _stands_alone(piece)):
            return Shape("other", status="no_json")
    elif shape.kind == "other" and isinstance(piece.value, list) and not _stands_alone(piece):
        return Shape("other", status="no_json")
    after_head = shape.kind in ("list", "item") and _LIST_HEAD.search(piece.before[-80:])
    before_tail = shape.kind in ("named", "list", "item") and _LIST_TAIL.match(piece.after)
    if after_head or before_tail:
        return bad("malformed", "the JSON is part of a larger value that is broken")
    return shape


def _choose(pieces: list[tuple[Piece, Shape]]) -> list[tuple[Piece, Shape]]:
    """The last answer, which may be a failed one, or the separate items that make one up."""
    chosen: list[tuple[Piece, Shape]] = []
    stray: Piece | None = None  # an object of no known shape, just before: perhaps a garbled item
    for piece, shape in pieces:
        held = chosen[-1][1] if chosen else None  # the answer so far, or its last item
        touches = not piece.before.strip(", \t\n")
        if shape.kind in ("other", "echo"):
            is_object = isinstance(piece.value, dict) or piece.fault
            stray = piece if shape.kind == "other" and is_object else None
            if held and held.kind == "item" and stray and (touches or _resembles(piece, held)):
                chosen = [(piece, _unreadable_item(piece))]
            elif held and held.is_clean and _contradicts(piece, shape):
                chosen = [(piece, bad(shape.status, shape.detail or "the last JSON is no answer"))]
            continue
        if _is_mention(piece, shape, held):
            continue
        if shape.kind != "item":
            if held and _are_of_two_files(chosen[-1][0], piece):
                shape = bad("wrong_shape", "there are several lists, by file")
            chosen = [(piece, shape)]
        elif stray and (touches or _resembles(stray, shape)):
            chosen = [(piece, _unreadable_item(stray))]
        elif not held or held.kind == "item":
            chosen.append((piece, shape))
        elif held.kind == "bad":
            pass  # an item does not mend a failed answer
        elif held.is_clean or not _stands_alone(chosen[-1][0]):
            chosen = [(piece, shape)]
        elif not held.report and shape.items[0] not in held.items[:100]:
            chosen = [(piece, bad("malformed", "an item stands outside the answer's list"))]
        stray = None
    return chosen


def _are_of_two_files(*pieces: Piece) -> bool:
    objects = (piece.value for piece in pieces if isinstance(piece.value, dict))
    return len({fields.words(each, fields.KEYS["path"]) for each in objects} - {""}) > 1


def _contradicts(piece: Piece, shape: Shape) -> bool:
    """Whether JSON after an empty answer reports an error, or items in an unknown form."""
    if shape.kind == "echo" or not isinstance(piece.value, dict) or not _stands_alone(piece):
        return False
    return bool(shape.detail) or any(map(shapes.lists_objects, piece.value.values()))


def _unreadable_item(piece: Piece) -> Shape:
    return bad(piece.fault or "wrong_shape", "one of the separate items cannot be read")


def _resembles(piece: Piece, item: Shape) -> bool:
    """Whether an unrecognised object seems meant as one more item."""
    if not isinstance(piece.value, dict) or not piece.value or not _stands_alone(piece):
        return False
    return all(key in item.items[0] for key in fields.fold(piece.value))


def _is_mention(piece: Piece, shape: Shape, held: Shape | None) -> bool:
    """Whether a sentence only quotes or supposes this JSON, rather than give it."""
    if shape.status == "truncated" or (shape.kind == "bad" and not piece.before.strip(", \n")):
        return False
    if shape.kind == "item" and (not held or held.kind == "item"):
        return False
    if not held and not shape.is_clean:
        return False
    lead = _lead_in(piece.before)
    if _FINAL.search(lead) and not re.search(r"\b(?:if|would)\b", lead, re.I):
        return False
    is_aside = bool(_QUOTING.search(lead) or (_HEDGING.search(lead) and not lead.endswith(":")))
    if _stands_alone(piece):
        return is_aside and shape.is_clean and held is not None
    if not held:
        return is_aside
    # In mid-sentence, only a colon lets an empty list or one item replace the answer so far.
    goes_on = re.match(r"[`.,) ]*+\w", piece.after)
    is_given = lead.rstrip(" *`")[-1:] in ("", ":") and not goes_on
    return is_aside or (not is_given and (not shape.items or shape.kind == "item"))


def _lead_in(before: str) -> str:
    """The words that introduce a piece of JSON: its own sentence, or a line ending in a colon."""
    above = re.sub(r"```\w*\Z", "", before[-300:].rstrip()).rstrip()
    return signs.last_sentence(above if above.endswith(":") else before[-300:])


def _doubt(found: Scan, last: Piece, shape: Shape) -> signs.Failure | None:
    """Why a complete piece of JSON is still not the whole answer."""
    if error := signs.tool_error(found.tail):
        return "agent_error", error
    if _NEW_FENCE.search(found.tail[-80:]):
        return "truncated", "the output ends where a new block of JSON begins"
    words = found.prose()
    if shape.kind == "item" and (last.after.strip() == "," or words.count("```") % 2):
        return "truncated", "the run of separate items is cut off"
    if shape.items:
        return None
    error = signs.error(words)
    if error and (signs.tool_error(error) or re.search(r"limit|quota|auth|key", error, re.I)):
        return None if re.search(r"retrying|reconnecting", words, re.I) else ("agent_error", error)
    return signs.against_empty(words)


def _no_answer(found: Scan, seen: list[Shape], schema: Schema) -> Parsed[Any]:
    """The best name for the failure of a text in which no piece is an answer."""
    words = found.prose()
    if failure := signs.in_words(words):
        return _failure(*failure)
    if _NEW_FENCE.search(found.tail[-80:]):
        return _failure("truncated", "the output ends where a block of JSON begins")
    for shape in reversed(seen):
        if shape.kind == "echo":
            return _failure("wrong_shape", "the output repeats the schema and does not fill it in")
        if shape.kind == "other" and shape.status != "no_json":
            return _failure(shape.status, shape.detail or f"the JSON holds no list of {schema}")
    if words.lstrip().startswith("{"):
        return _failure("malformed", f"invalid JSON: {words[:100]}")
    return _failure("no_json", f"no JSON answer in: {words.strip()[:100] or 'reasoning alone'}")
