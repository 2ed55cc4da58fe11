"""Takes the model's text out of what an agent's command line or an API printed around it.

That *envelope* is JSON: one object, or a stream of events among lines of noise. `_client` tells
whose it is. `streams` reads an agent's stream, and a function for each API reads its reply.
"""

import re
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from benchlib.model import Step
from benchlib.readers import fields, pieces, replies, streams
from benchlib.readers.decoding import Broken, OverLimit, decode_valid
from benchlib.readers.replies import (
    UNFINISHED,
    Event,
    Reply,
    get,
    objects,
    of_type,
    text_at,
)
from benchlib.readers.signs import Failure
from benchlib.taxonomy import any_of, spellings

Client = Callable[[list[Event]], Reply]

_CUT_OFF: Failure = "truncated", "the envelope is cut off"
_INVALID: Failure = "malformed", "the envelope is not valid JSON"
_TERMINAL_CODES = re.compile(
    r"\x1b[\]P_^][^\x07\x1b\n]*+(?:\x07|\x1b\\)?|(?:\x1b\[|\x9b(?=\d))[0-?]*+[ -/]*+[@-~]?"
    r"|\x1b[ -/]*+[0-~]?|[\x00-\x08\x0e-\x1f]"
)
# Most answers have none of these keys, and are spared the search for events.
_MARK = re.compile(
    r'"(?:type|choices|response|error|stats|object|session_id|stop_reason|id|custom_id|done)"\s*+:'
)
# A line that starts with JSON or, in the group, with a fence or reasoning.
_START = re.compile(r'^[ \t]*+(?:(```|<think)|(?=\{\s*+(?:"|\Z)|\[\s*+\{))', re.M)
_ENVELOPE_START = re.compile(r"[\[\s]*+\{\s*+" + any_of("envelope_start"))
_ERROR_KEYS = set(spellings("api_error"))


def unwrap(raw: str) -> Reply:
    """What the envelope holds. Without an envelope, the text is all of `raw`."""
    try:
        _refuse_over(pieces.MAX_STREAM_CHARS, raw)
        text = _clean(raw)
        reply = _read_events(text) if _MARK.search(text) else None
        _refuse_over(pieces.MAX_CHARS, *((reply.text, reply.earlier) if reply else (raw,)))
    except OverLimit as limit:
        return Reply(failure=("malformed", str(limit)), enveloped=False)
    if reply is None:
        return Reply(text, enveloped=False)
    return replace(reply, text=_clean(reply.text), earlier=_clean(reply.earlier))


def _refuse_over(limit: int, *texts: str) -> None:
    if max(map(len, texts)) > limit:
        raise OverLimit(f"the output is longer than {limit:,} characters")


def is_envelope(raw: str) -> bool:
    """Whether this is the output of claude, codex, opencode, gemini or a chat API."""
    return unwrap(raw).enveloped


def answer_text(raw: str) -> str:
    """What the model wrote, for people to read."""
    reply = unwrap(raw)
    return reply.text if reply.enveloped and reply.text else raw


def _clean(raw: str) -> str:
    """The text without terminal escapes or a byte-order mark, and with `\\n` line ends."""
    text = _TERMINAL_CODES.sub("", raw).replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\n\ufeff", "\n").lstrip("\ufeff")


def one_line(text: str) -> str:
    return fields.encodable(" ".join(_clean(text[:1000]).split())[:200])


def _read_events(text: str) -> Reply | None:
    """The reply in the JSON that starts the text's lines, or None if that is no envelope."""
    events: list[Event] = []
    client: Client | None = None
    damage: Failure | None = None
    foreign = False  # there is also JSON that is no client's
    at = count = 0
    lost = False  # a line that may have been a step
    while line := _START.search(text, at):
        if (count := count + 1) > pieces.MAX_FRAGMENTS:
            raise OverLimit(pieces.TOO_MANY)
        start = line.end()
        if line[1]:
            if client in (None, api_error):
                return None  # an answer that quotes an envelope
            at = start
            continue
        try:
            value, at = decode_valid(text, start, allow_nan=True)
        except Broken as broken:
            at, foreign, lost = max(broken.position, start + 1), True, client is not None
            if _ENVELOPE_START.match(text[start : start + 400]) or (client and broken.cut):
                damage = _CUT_OFF if broken.cut or text[broken.position] == "\n" else _INVALID
            continue
        for event in value if isinstance(value, list) else [value]:
            sender = _client(event)
            foreign |= sender is None
            if sender and client in (None, api_error):
                client = sender
            if sender or (isinstance(event, dict) and "type" in event):
                events.append(event)
    # A plain `error` or `response` object beside other JSON may be quoted in an answer.
    plain = client is api_error or (client is gemini and len(events[0]) == 1)
    if client is None or (plain and (foreign or "{" in text[at:])):
        return Reply(failure=damage) if damage else None
    if client in (gemini, openai, anthropic, responses):  # one object a reply; the last counts
        events = [event for event in events if _client(event) in (client, api_error)]
        if _client(events[-1]) is api_error:
            damage = api_error(events).failure
    reply = client(events)
    if lost and reply.steps is not None:
        reply.steps += (Step(output="a line of the stream is damaged", cut=True),)
    if damage and (not reply.failure or reply.failure[0] != "agent_error"):
        reply.failure = damage
    return reply


def _client(event: Any) -> Client | None:
    """The client that prints such an event."""
    if not isinstance(event, dict) or event.keys() & {"findings", "http_records", "title", "url"}:
        return None
    kind, keys = event.get("type"), event.keys()
    kind = kind if isinstance(kind, str) else ""
    if "custom_id" in keys and keys & {"response", "result", "error"}:
        return batch
    if event.get("object") == "response":
        return responses
    if "done" in keys and "model" in keys and isinstance(event.get("message"), dict):
        return ollama
    if stream := streams.format_of(event):
        return stream
    if isinstance(event.get("choices"), list):
        return openai
    if isinstance(event.get("content"), list) and (kind == "message" or "stop_reason" in keys):
        return anthropic
    if not kind and (
        (keys & {"response", "error"} and keys & {"stats", "session_id"})
        or (isinstance(event.get("response"), str) and keys <= {"response", "error"})
    ):
        return gemini
    failed = event.get("error") or "error" in (kind, event.get("object"))
    return api_error if failed and keys <= _ERROR_KEYS else None


# The clients


def gemini(events: list[Event]) -> Reply:
    last = events[-1]
    models = get(last, "stats", "models")
    each = list(models.values()) if isinstance(models, dict) else []
    failure = replies.error(last) if last.get("error") else None
    model = replies.busiest(models, "tokens.candidates")
    return Reply(fields.text(last.get("response")), failure, replies.tokens("gemini", each), model)


def openai(events: list[Event]) -> Reply:
    last = events[-1]
    choice = next(iter(objects(last.get("choices"))), {})
    message = choice.get("message")
    calls: list[Any] = [call.get("function") for call in objects(get(message, "tool_calls"))]
    calls = calls or objects([get(message, "function_call")])
    text = "\n".join(fields.text(get(call, "arguments")) for call in calls)
    text = text or replies.content(get(message, "content")) or text_at(choice, "text")
    stop = replies.stop(text_at(choice, "finish_reason"))
    reply = Reply(text, stop, replies.tokens("openai", [last]), text_at(last, "model"))
    blocks = objects(get(message, "content"))
    if failed := next((part for part in (last, choice) if part.get("error")), None):
        reply.failure = replies.error(failed)
    elif refusal := "".join(text_at(part, "refusal") for part in (message, *blocks)):
        reply.failure = "refused", refusal
    elif "delta" in choice:
        reply.failure = "wrong_shape", "a streamed reply is not read; turn streaming off"
    return reply


def anthropic(events: list[Event]) -> Reply:
    last = events[-1]
    calls = of_type(objects(last.get("content")), "tool_use")
    text = "\n".join(fields.text(call.get("input")) for call in calls) or replies.content(
        last.get("content")
    )
    stop = replies.stop(text_at(last, "stop_reason"))
    return Reply(text, stop, replies.tokens("anthropic", [last]), text_at(last, "model"))


def responses(events: list[Event]) -> Reply:
    """OpenAI's Responses API."""
    last = events[-1]
    output = objects(last.get("output"))
    said = of_type(output, "message")
    texts = [replies.content(message.get("content")) for message in said]
    calls = [fields.text(call.get("arguments")) for call in of_type(output, "function_call")]
    text = "\n".join(calls or texts[-1:])
    reply = Reply(
        text, None, replies.tokens("responses", [last]), text_at(last, "model"), "\n".join(texts)
    )
    blocks = [block for message in said for block in objects(message.get("content"))]
    status, reason = text_at(last, "status"), text_at(last, "incomplete_details", "reason")
    if last.get("error") or status == "failed":
        reply.failure = replies.error(last)
    elif refusal := "".join(text_at(block, "refusal") for block in blocks):
        reply.failure = "refused", refusal
    elif reason or status not in ("completed", ""):
        reply.failure = replies.stop(reason) or (
            "truncated",
            f"the response is {status} {reason}".strip(),
        )
    return reply


def ollama(events: list[Event]) -> Reply:
    last = events[-1]
    text = "".join(text_at(event, "message", "content") for event in events)
    stop = replies.stop(text_at(last, "done_reason")) if last.get("done") else UNFINISHED
    return Reply(text, stop, replies.tokens("ollama", [last]), text_at(last, "model"))


def batch(events: list[Event]) -> Reply:
    """A line of the results of OpenAI's or Anthropic's batch API."""
    if len(events) > 1:
        return Reply(failure=("wrong_shape", "these answer several prompts; use import-answers"))
    result, body = events[0].get("result"), get(events[0], "response", "body")
    if isinstance(message := get(result, "message"), dict):
        return anthropic([message])
    if isinstance(body, dict) and get(events[0], "response", "status_code") in (200, None):
        return (responses if "output" in body else openai)([body])
    failed = events[0].get("error") or get(result, "error") or body
    return Reply(
        failure=replies.error(failed or {"error": f"the request {text_at(result, 'type')}"})
    )


def api_error(events: list[Event]) -> Reply:
    return Reply(failure=replies.error(events[-1]))
