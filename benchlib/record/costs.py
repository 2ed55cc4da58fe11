"""What a call cost, and what the missing calls of a run would."""

from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Any

from msgspec import Struct

from benchlib.errors import InputError
from benchlib.model import Usage
from benchlib.readers.recording import Header, read_lines
from benchlib.readers.series import oldest_first
from benchlib.record.tasks import Task
from benchlib.record.tools import Tool

CHARS_PER_TOKEN = 3.5
ANSWER_TOKENS = 300


def price(
    tool: Tool,
    input_tokens: int,
    output_tokens: int,
    *,
    model: str | None = None,
    cache_read_tokens: int = 0,
    cache_write_tokens: int = 0,
) -> float | None:
    """Dollars for one call, or None if that is not known. `input_tokens` includes the cached.

    An API is priced by its address too, so a local model never gets a hosted namesake's price.
    """
    if tool.input_price is not None and tool.output_price is not None:
        # Anthropic's rates: a read from the cache costs a tenth, and a write a quarter more.
        read = tool.input_price / 10 if tool.cache_read_price is None else tool.cache_read_price
        charged = max(0, input_tokens - cache_read_tokens) + cache_write_tokens / 4
        prompt = charged * tool.input_price + cache_read_tokens * read
        return (prompt + output_tokens * tool.output_price) / 1e6
    if not (model := model or tool.model):
        return None
    import genai_prices  # slow to load, and most commands price nothing

    usage = genai_prices.Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cache_read_tokens=cache_read_tokens or None,
        cache_write_tokens=cache_write_tokens or None,
    )
    address = tool.base_url if tool.api else None
    try:
        return float(genai_prices.calc_price(usage, model, provider_api_url=address).total_price)
    except (LookupError, ValueError):
        return None


class Estimate(Struct, frozen=True):
    """None means not known, which is not zero."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    tokens_from: str | None = None  # `earlier calls` or `prompt sizes`
    cost_from: str | None = None  # `earlier calls`, `the tool's prices` or `the price table`


def _earlier(path: Path, header: Header) -> list[Usage]:
    """What this run's calls used, or else those of the latest run of the same settings."""
    found: dict[Any, list[Usage]] = {}
    for other in path.parent.glob("*.jsonl"):
        with suppress(InputError):
            head, _, calls = read_lines(other)
            used = [x.usage for x in calls if x.status == "ok" and x.usage != Usage()]
            if used and (other == path or head.identity == header.identity):
                found.setdefault((other == path, oldest_first(head.date)), used)
    return found[max(found)] if found else []


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def estimate(tool: Tool, tasks: list[Task], path: Path, header: Header) -> Estimate:
    """For these calls, which would go into the recording at `path`."""
    if not tasks or tool.kind == "scanner":
        return Estimate()
    used, calls = _earlier(path, header), len(tasks)
    asked, answered = _mean([x.input_tokens for x in used]), _mean([x.output_tokens for x in used])
    tokens_from = cost_from = "earlier calls"
    if asked is None or answered is None:
        sizes = [task.size for task in tasks if task.size is not None]
        if len(sizes) < calls:
            return Estimate()  # a source is not fetched yet, or the agent chooses what to read
        asked = fmean(sizes) / CHARS_PER_TOKEN
        answered = min(ANSWER_TOKENS, tool.max_tokens or ANSWER_TOKENS)
        tokens_from = "prompt sizes"
    if (cost := _mean([x.cost for x in used])) is None:
        cost = price(tool, round(asked), round(answered))
        own_prices = tool.input_price is not None and tool.output_price is not None
        cost_from = "the tool's prices" if own_prices else "the price table"
    tokens = round(asked * calls), round(answered * calls)
    if cost is None:
        return Estimate(*tokens, None, tokens_from)
    return Estimate(*tokens, cost * calls, tokens_from, cost_from)
