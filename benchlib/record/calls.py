"""How a call is made. A backend is a function from a `Task` to a `Call`."""

import re
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from benchlib.errors import InputError
from benchlib.model import ANSWERED, Given, Parsed, Usage, known_total
from benchlib.readers import series
from benchlib.readers.agent import read_output
from benchlib.readers.envelopes import unwrap
from benchlib.readers.pieces import MAX_CHARS
from benchlib.readers.recording import Call, parse_call
from benchlib.record import stops, traces
from benchlib.record.apis import call_api, settings_sent
from benchlib.record.commands import Reply, run_command, start_and_end
from benchlib.record.costs import price
from benchlib.record.functions import call_function
from benchlib.record.tasks import Task
from benchlib.record.tools import LoadedTool, Tool


def total_cost(calls: list[Call]) -> float | None:
    """None if no call has one, which is not free."""
    total: float | None = known_total(call.usage.cost for call in calls)
    return total


def _usage(reply: Reply, parsed: Parsed[Any], tool: Tool) -> Usage:
    """With a cost, if the tool gave none and its tokens can be priced."""
    usage = parsed.usage if reply.usage == Usage() else reply.usage
    if usage.cost is not None or usage.input_tokens is None or usage.output_tokens is None:
        return usage
    if not tool.name:  # answered elsewhere, at a price that we do not know
        return usage
    tokens = unwrap(reply.raw).tokens
    cost = price(
        tool,
        usage.input_tokens,
        usage.output_tokens,
        model=parsed.model,
        cache_read_tokens=reply.cached_tokens or tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
    )
    return replace(usage, cost=cost)


def _why_unmeasured(call: Call, parsed: Parsed[Any], tool: Tool) -> str:
    if parsed.status not in ANSWERED:
        return stops.refusal(call, parsed, settings_sent(tool))
    # On Azure, the name is a deployment's, which its owner chose.
    if stops.is_router(tool.model) or re.search(r"api-version|\.azure\.", tool.base_url or ""):
        return ""
    if tool.model and parsed.model and stops.is_other_model(tool.model, parsed.model):
        return f"{tool.model} was asked for, and {parsed.model} answered; check --model"
    return ""


def _given(reply: Reply, task: Task, access: dict[str, Given], found: bool) -> dict[str, Given]:
    """What the prompt held and what stayed unopened, where the run's view does not tell."""
    first = task.cases[0]
    opened = any(x.case not in access or not access[x.case].no_code_opened for x in task.cases)
    if task.prompt and not reply.saw_prompt and (reply.steps or opened):
        return {first.case: replace(access.get(first.case, Given()), in_prompt=False)}
    if task.prompt and "{source}" in task.prompt.text:
        return {first.case: Given(in_prompt=True)} if first.base else {}
    if first.base:
        lines = traces.lines_in_diff(task)
        return {first.case: replace(access.get(first.case, Given()), in_prompt=lines)}
    # Findings in code that was never opened: it was read through a mount that moves no times.
    return {} if found and not opened else access


def as_call(reply: Reply, task: Task, tool: Tool, access: dict[str, Given] | None = None) -> Call:
    """The reply as it is stored, with its status and cost."""
    status, failure = reply.failure or ("ok", None)
    cases = {each.case: each.staged for each in task.cases}
    call = Call(cases, task.repeat, series.now(), status, reply.raw, failure, reply.stderr)
    known = tool.definitions if isinstance(tool, LoadedTool) else None
    try:
        if task.prompt and failure is None:
            parsed = read_output(reply.raw.encode(), task.prompt.output_schema, known)
        else:
            parsed = parse_call(call, tool.kind, known)
    except InputError:  # two format files claim it: keep the reply, and loading it will say so
        parsed = Parsed("wrong_shape")
    is_read = parsed.status in ANSWERED or parsed.steps is not None
    if len(reply.raw) > MAX_CHARS and not is_read:
        why = f"the output is too long to read ({len(reply.raw):,} characters)"
        failure = f"{why}; {failure}" if failure else why
        call = replace(call, raw=start_and_end(reply.raw), failure=failure)
    given = _given(reply, task, access or {}, bool(parsed.items)) if cases else {}
    usage = _usage(reply, parsed, tool)
    call = replace(call, status=parsed.status, usage=usage, steps=reply.steps, given=given)
    if task.prompt and task.answer is None and (why := _why_unmeasured(call, parsed, tool)):
        return stops.unmeasured(call, why)
    return call


def call_tool(tool: LoadedTool, task: Task) -> Call:
    text = task.text  # staging is no part of the tool's time
    start = time.monotonic()
    if tool.api:
        reply, access = call_api(tool, text)._replace(steps=()), {}  # it has no tools
        seconds = time.monotonic() - start
    else:
        with task.folder() as folder:
            names = traces.set_back(folder)
            start = time.monotonic()
            if tool.review:
                reply = call_function(tool, folder, text, task.repeat)
            else:
                reply = run_command(tool, folder, text)
            seconds = time.monotonic() - start
            access = traces.access(task, folder, names)
    return replace(as_call(reply, task, tool, access), seconds=round(seconds, 3))


def backend_of(tool: LoadedTool, scheduler: str | None) -> Callable[[Task], Call]:
    if scheduler and tool.review:  # a worker would import its own copy, which may be another
        raise InputError(
            f"{tool.name} is a Python function, and runs only in this process; "
            "use --jobs in place of --scheduler, or wrap it in a command"
        )
    return partial(call_tool, tool)


def take_answer(task: Task) -> Call:
    """The backend of an import: the answer is there already."""
    return as_call(Reply(task.answer or ""), task, Tool())
