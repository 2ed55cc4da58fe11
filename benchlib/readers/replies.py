"""What an envelope holds, and the parts that all clients and APIs spell alike."""

import json
import math
from typing import Any

from msgspec import Struct

from benchlib.model import Status, Step, Usage
from benchlib.readers.signs import Failure
from benchlib.taxonomy import spellings

Event = dict[str, Any]

STOPPED = "the model stopped with reason"
UNFINISHED: Failure = "truncated", "the run stops before its closing event"
_STOPS: dict[str, Status] = spellings("stop_reasons")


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
    steps: tuple[Step, ...] | None = None


def get(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *path: str) -> str:
    value = get(value, *path)
    return value if isinstance(value, str) else ""


def objects(value: Any) -> list[Event]:
    return [part for part in value if isinstance(part, dict)] if isinstance(value, list) else []


def of_type(events: list[Event], *types: str) -> list[Event]:
    return [event for event in events if event.get("type") in types]


def _sum(sources: list[Any], *paths: str) -> float | None:
    values = (get(source, *path.split(".")) for source in sources for path in paths)
    known = [v for v in values if type(v) in (int, float) and 0 <= v < 1e15]
    return math.fsum(known) if known else None


def tokens(client: str, sources: list[Any]) -> Tokens:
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


def error(value: Any) -> Failure:
    paths = (("error", "data", "message"), ("error", "message"), ("error",), ("message",))
    message = next(filter(None, (text_at(value, *path) for path in paths)), "")
    if _STOPS.get(code := text_at(value, "error", "code")) == "refused":  # as Azure's filter says
        return "refused", f"{STOPPED} {code}: {message}"
    for wording, reason in spellings("stop_messages").items():
        if wording in message:
            return _STOPS[reason], f"{STOPPED} {reason}: {message}"
    return "agent_error", message or json.dumps(get(value, "error") or "the agent failed")


def stop(reason: str) -> Failure | None:
    return (_STOPS[reason], f"{STOPPED} {reason}") if reason in _STOPS else None


def join(parts: list[str]) -> str:
    # Parts may split a word, so only a fence gets a line of its own.
    return "".join(f"\n{part}" if part.startswith("```") else part for part in parts)


def content(value: Any) -> str:
    if isinstance(value, str):
        return value
    blocks = of_type(objects(value), "text", "output_text")
    return join([text_at(block, "text") for block in blocks])


def busiest(models: Any, path: str) -> str:
    """The model that wrote most, since CLIs give small chores to a second one."""
    names = models if isinstance(models, dict) else {}
    return str(max(names, key=lambda name: _sum([names[name]], path) or 0, default=""))
