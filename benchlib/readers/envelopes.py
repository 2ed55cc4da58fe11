"""Takes the model's text out of what an agent's command line or an API printed around it.

That *envelope* is JSON: one object, or a stream of events among lines of noise. `_client` tells
whose it is, and a function for each client gives the text, the failure and the usage in it.
"""

import json
import math
import re
from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from benchlib.model import Status, Usage
from benchlib.readers import pieces
from benchlib.readers.fields import encodable
from benchlib.readers.signs import Failure
from benchlib.taxonomy import any_of, spellings

Event = dict[str, Any]
Client = Callable[[list[Event]], "Reply"]

STOPPED = "the model stopped with reason"
_STOPS: dict[str, Status] = spellings("stop_reasons")
_UNFINISHED: Failure = "truncated", "the run stops before its closing event"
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
_CODEX = re.compile(r"(?:thread|turn|item)\.(?:started|updated|completed|failed)")
_ERROR_KEYS = set(spellings("api_error"))


class Tokens(Struct, frozen=True):
    usage: Usage = Usage()
    cache_read: int = 0  # these two are parts of the input tokens, with prices of their own
    cache_write: int = 0


class Reply(Struct):
    text: str = ""
    failure: Failure | None = None
    tokens: Tokens = Tokens()
    model: str = ""
    earlier: str = ""  # text that may hold the answer if `text` has none
    enveloped: bool = True


def unwrap(raw: str) -> Reply:
    """What the envelope holds. Without an envelope, the text is all of `raw`."""
    try:
        if len(raw) > pieces.MAX_CHARS:
            raise pieces.OverLimit(f"the output is longer than {pieces.MAX_CHARS:,} characters")
        text = _clean(raw)
        reply = _read_events(text) if _MARK.search(text) else None
    except pieces.OverLimit as limit:
        return Reply(failure=("malformed", str(limit)), enveloped=False)
    if reply is None:
        return Reply(text, enveloped=False)
    return replace(reply, text=_clean(reply.text), earlier=_clean(reply.earlier))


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
    return encodable(" ".join(_clean(text[:1000]).split())[:200])


def _read_events(text: str) -> Reply | None:
    """The reply in the JSON that starts the text's lines, or None if that is no envelope."""
    events: list[Event] = []
    client: Client | None = None
    damage: Failure | None = None
    foreign = False  # there is also JSON that is no client's
    at = count = 0
    while line := _START.search(text, at):
        if (count := count + 1) > pieces.MAX_FRAGMENTS:
            raise pieces.OverLimit(pieces.TOO_MANY)
        start = line.end()
        if line[1]:
            if client in (None, api_error):
                return None  # an answer that quotes an envelope
            at = start
            continue
        try:
            value, at = pieces.decode_valid(text, start, allow_nan=True)
        except pieces.Broken as broken:
            at, foreign = max(broken.position, start + 1), True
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
    if _CODEX.fullmatch(kind):
        return codex
    if kind in ("step_start", "step_finish") or (kind and keys & {"part", "sessionID"}):
        return opencode
    if (
        (kind == "result" and keys & {"subtype", "is_error", "result", "structured_output"})
        or (kind == "system" and "subtype" in keys)
        or (kind in ("assistant", "user") and isinstance(event.get("message"), dict))
    ):
        return claude
    if isinstance(event.get("choices"), list):
        return openai
    if isinstance(event.get("content"), list) and (kind == "message" or "stop_reason" in keys):
        return anthropic
    if (kind == "init" and "session_id" in keys) or (kind == "result" and "status" in keys):
        return gemini_stream
    if not kind and (
        (keys & {"response", "error"} and keys & {"stats", "session_id"})
        or (isinstance(event.get("response"), str) and keys <= {"response", "error"})
    ):
        return gemini
    failed = event.get("error") or "error" in (kind, event.get("object"))
    return api_error if failed and keys <= _ERROR_KEYS else None


def _get(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(value: Any, *path: str) -> str:
    value = _get(value, *path)
    return value if isinstance(value, str) else ""


def _objects(value: Any) -> list[Event]:
    return [part for part in value if isinstance(part, dict)] if isinstance(value, list) else []


def _of_type(events: list[Event], *types: str) -> list[Event]:
    return [event for event in events if event.get("type") in types]


def _sum(sources: list[Any], *paths: str) -> float | None:
    values = (_get(source, *path.split(".")) for source in sources for path in paths)
    known = [v for v in values if type(v) in (int, float) and 0 <= v < 1e15]
    return math.fsum(known) if known else None


def _usage(client: str, sources: list[Any]) -> Tokens:
    def count(name: str) -> int | None:
        total = _sum(sources, *paths.get(name, ()))
        return None if total is None else int(total)

    paths = spellings("usage")[client]
    read, written, cost = count("input"), count("output"), _sum(sources, *paths.get("cost", ()))
    if read and (total := count("total")):
        written = max(written or 0, total - read)
    if client in ("claude", "opencode") and cost == 0 and (read or written):
        cost = None  # they say 0 for a model that they have no price for
    return Tokens(Usage(read, written, cost), count("cache_read") or 0, count("cache_write") or 0)


def _error(value: Any) -> Failure:
    paths = (("error", "data", "message"), ("error", "message"), ("error",), ("message",))
    message = next(filter(None, (_text(value, *path) for path in paths)), "")
    if _STOPS.get(code := _text(value, "error", "code")) == "refused":  # as Azure's filter says
        return "refused", f"{STOPPED} {code}: {message}"
    for wording, reason in spellings("stop_messages").items():
        if wording in message:
            return _STOPS[reason], f"{STOPPED} {reason}: {message}"
    return "agent_error", message or json.dumps(_get(value, "error") or "the agent failed")


def _stop(reason: str) -> Failure | None:
    return (_STOPS[reason], f"{STOPPED} {reason}") if reason in _STOPS else None


def _join(parts: list[str]) -> str:
    # Parts may split a word, so only a fence gets a line of its own.
    return "".join(f"\n{part}" if part.startswith("```") else part for part in parts)


def _content(value: Any) -> str:
    if isinstance(value, str):
        return value
    blocks = _of_type(_objects(value), "text", "output_text")
    return _join([_text(block, "text") for block in blocks])


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _busiest(models: Any, path: str) -> str:
    """The model that wrote most, since CLIs give small chores to a second one."""
    names = models if isinstance(models, dict) else {}
    return str(max(names, key=lambda name: _sum([names[name]], path) or 0, default=""))


# The clients


def claude(events: list[Event]) -> Reply:
    named = (_text(e, "model") or _text(e, "message", "model") for e in events)
    reply = Reply(model=next(filter(None, named), ""))
    said = _of_type(events, "assistant")
    turns = _of_type(events, "result", "assistant", "user")
    if not turns or turns[-1]["type"] != "result":
        messages = {_text(e, "message", "id"): e.get("message") for e in said}
        reply.tokens, reply.failure = _usage("anthropic", list(messages.values())), _UNFINISHED
        return reply
    result = turns[-1]
    reply.model = reply.model or _busiest(result.get("modelUsage"), "outputTokens")
    reply.tokens = _usage("claude", [result])
    structured = result.get("structured_output")
    reply.text = _as_text(result.get("result") if structured is None else structured)
    reason = _text(result, "stop_reason") or _text(said and said[-1], "message", "stop_reason")
    reply.failure = _stop(reason)
    if result.get("is_error") or _text(result, "subtype").startswith("error"):
        why = _text(result, "result") or _as_text(result.get("errors") or result.get("subtype"))
        reply.failure = ("refused" if reason == "refusal" else "agent_error"), why
    return reply


def codex(events: list[Event]) -> Reply:
    items = [event.get("item") for event in _of_type(events, "item.completed")]
    messages = [_text(item, "text") for item in items if _text(item, "type") == "agent_message"]
    tokens = _usage("codex", _of_type(events, "turn.completed"))
    reply = Reply(messages[-1] if messages else "", tokens=tokens, earlier="\n".join(messages))
    steps = [e for e in events if _text(e, "type").startswith(("turn.", "item.", "thread."))]
    if steps[-1]["type"] == "turn.failed":
        reply.failure = _error(steps[-1])
    elif steps[-1]["type"] != "turn.completed":
        error = _error(events[-1])
        fatal = events[-1].get("type") == "error" and "reconnect" not in error[1].lower()
        reply.failure = error if fatal else _UNFINISHED
    return reply


def opencode(events: list[Event]) -> Reply:
    steps: list[list[str]] = [[]]
    for event in _of_type(events, "step_start", "text"):
        if event["type"] == "text":
            steps[-1].append(_text(event, "part", "text"))
        else:
            steps.append([])
    ends = [event.get("part") for event in _of_type(events, "step_finish")]
    tokens = _usage("opencode", ends)
    reply = Reply(_join(steps[-1]), tokens=tokens, earlier="\n".join(map(_join, steps)))
    marks = _of_type(events, "step_start", "step_finish", "tool_use")
    reason = _text(ends[-1], "reason") if ends else ""
    if errors := _of_type(events, "error"):
        reply.failure = _error(errors[-1])
    elif marks and (marks[-1]["type"] != "step_finish" or reason in ("tool-calls", "tool_calls")):
        reply.failure = _UNFINISHED
    else:
        reply.failure = _stop(reason)
    return reply


def gemini(events: list[Event]) -> Reply:
    last = events[-1]
    models = _get(last, "stats", "models")
    each = list(models.values()) if isinstance(models, dict) else []
    failure = _error(last) if last.get("error") else None
    model = _busiest(models, "tokens.candidates")
    return Reply(_as_text(last.get("response")), failure, _usage("gemini", each), model)


def gemini_stream(events: list[Event]) -> Reply:
    parts: list[list[str]] = [[]]
    for event in events:
        if event.get("type") == "tool_result":
            parts.append([])
        elif event.get("role") == "assistant":
            parts[-1].append(_text(event, "content"))
    turns = ["".join(each) for each in parts]
    results = _of_type(events, "result")
    tokens = _usage("gemini_stream", results[-1:])
    reply = Reply(turns[-1], None, tokens, _text(events[0], "model"), "\n".join(turns))
    errors = [event for event in _of_type(events, "error") if event.get("severity") == "error"]
    if not results:
        reply.failure = _UNFINISHED
    elif results[-1].get("status") != "success" or errors:
        reply.failure = _error(errors[-1] if errors and "error" not in results[-1] else results[-1])
    return reply


def openai(events: list[Event]) -> Reply:
    last = events[-1]
    choice = next(iter(_objects(last.get("choices"))), {})
    message = choice.get("message")
    calls: list[Any] = [call.get("function") for call in _objects(_get(message, "tool_calls"))]
    calls = calls or _objects([_get(message, "function_call")])
    text = "\n".join(_as_text(_get(call, "arguments")) for call in calls)
    text = text or _content(_get(message, "content")) or _text(choice, "text")
    stop = _stop(_text(choice, "finish_reason"))
    reply = Reply(text, stop, _usage("openai", [last]), _text(last, "model"))
    blocks = _objects(_get(message, "content"))
    if failed := next((part for part in (last, choice) if part.get("error")), None):
        reply.failure = _error(failed)
    elif refusal := "".join(_text(part, "refusal") for part in (message, *blocks)):
        reply.failure = "refused", refusal
    elif "delta" in choice:
        reply.failure = "wrong_shape", "a streamed reply is not read; turn streaming off"
    return reply


def anthropic(events: list[Event]) -> Reply:
    last = events[-1]
    calls = _of_type(_objects(last.get("content")), "tool_use")
    text = "\n".join(_as_text(call.get("input")) for call in calls) or _content(last.get("content"))
    stop = _stop(_text(last, "stop_reason"))
    return Reply(text, stop, _usage("anthropic", [last]), _text(last, "model"))


def responses(events: list[Event]) -> Reply:
    """OpenAI's Responses API."""
    last = events[-1]
    output = _objects(last.get("output"))
    said = _of_type(output, "message")
    texts = [_content(message.get("content")) for message in said]
    calls = [_as_text(call.get("arguments")) for call in _of_type(output, "function_call")]
    text = "\n".join(calls or texts[-1:])
    reply = Reply(text, None, _usage("responses", [last]), _text(last, "model"), "\n".join(texts))
    blocks = [block for message in said for block in _objects(message.get("content"))]
    status, reason = _text(last, "status"), _text(last, "incomplete_details", "reason")
    if last.get("error") or status == "failed":
        reply.failure = _error(last)
    elif refusal := "".join(_text(block, "refusal") for block in blocks):
        reply.failure = "refused", refusal
    elif reason or status not in ("completed", ""):
        reply.failure = _stop(reason) or ("truncated", f"the response is {status} {reason}".strip())
    return reply


def ollama(events: list[Event]) -> Reply:
    last = events[-1]
    text = "".join(_text(event, "message", "content") for event in events)
    stop = _stop(_text(last, "done_reason")) if last.get("done") else _UNFINISHED
    return Reply(text, stop, _usage("ollama", [last]), _text(last, "model"))


def batch(events: list[Event]) -> Reply:
    """A line of the results of OpenAI's or Anthropic's batch API."""
    if len(events) > 1:
        return Reply(failure=("wrong_shape", "these answer several prompts; use import-answers"))
    result, body = events[0].get("result"), _get(events[0], "response", "body")
    if isinstance(message := _get(result, "message"), dict):
        return anthropic([message])
    if isinstance(body, dict) and _get(events[0], "response", "status_code") in (200, None):
        return (responses if "output" in body else openai)([body])
    failed = events[0].get("error") or _get(result, "error") or body
    return Reply(failure=_error(failed or {"error": f"the request {_text(result, 'type')}"}))


def api_error(events: list[Event]) -> Reply:
    return Reply(failure=_error(events[-1]))
