"""Calls a Python reviewer, plain or async. What it returns is the raw output."""

import asyncio
import inspect
import json
import threading
import time
import traceback
from collections.abc import Awaitable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from benchlib.files import decode, decode_output
from benchlib.model import Finding, Step, Usage
from benchlib.readers.envelopes import one_line
from benchlib.record import traces
from benchlib.record.commands import Reply, hider, stopping, timed_out
from benchlib.record.tools import LoadedTool

_starting = threading.Lock()


@dataclass
class ReviewTask:
    """What a reviewer is given. It holds no case id and no label."""

    prompt: str = field(repr=False)
    folder: Path  # the staged files; it is deleted after the call
    repeat: int = 1
    model: str | None = None
    usage: Usage = field(default_factory=Usage)
    cached_tokens: int = 0
    _steps: list[Step] = field(default_factory=list, init=False, repr=False)
    _saw_prompt: bool = field(default=False, init=False, repr=False)

    def __getattribute__(self, name: str) -> Any:
        if name in ("prompt", "__dict__"):  # its source was shown to nobody, unless it is asked for
            self._saw_prompt = True
        return super().__getattribute__(name)

    @property
    def files(self) -> dict[str, str]:
        """The text of each staged file, by its path in `folder`."""
        paths = sorted(path for path in self.folder.rglob("*") if path.is_file())
        return {x.relative_to(self.folder).as_posix(): decode(x.read_bytes()) for x in paths}

    def log(self, tool: str, input: Any = "", output: Any = None, said: str = "") -> None:
        """Add a step: a tool's name, its input, what the agent was shown, and its words before."""
        given, shown = _logged(input), _logged(output)
        self._steps.append(Step(str(tool), given, shown, _logged(said), cut=output is None))

    def report(
        self,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        cost: float | None = None,
        cached_tokens: int = 0,
    ) -> None:
        """Add to what this review has used. The input tokens include the cached ones."""

        def add(before: Any, more: Any, kind: type) -> Any:
            if more is not None and not 0 <= more < 1e15:
                raise ValueError(f"task.report: {more} is no amount")
            return before if more is None else (before or 0) + kind(more)

        self.usage = Usage(
            add(self.usage.input_tokens, input_tokens, int),
            add(self.usage.output_tokens, output_tokens, int),
            add(self.usage.cost, cost, float),
        )
        self.cached_tokens = add(self.cached_tokens, cached_tokens, int)


def _logged(value: Any) -> str:
    if isinstance(value, bytes):
        return decode(value)
    if isinstance(value, str | Path):
        return str(value)
    return "" if value is None else json.dumps(value, default=str, ensure_ascii=False)


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One for all calls, so that they can share an async client; not Jupyter's, which is busy."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def _plain(value: Any) -> Any:
    """A value that JSON has no form for: a path, a NumPy number or a Pydantic model."""
    if isinstance(value, Path):
        return str(value)
    for method in ("model_dump", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"it returned a {type(value).__name__}; return text or a list of findings")


def _item(item: Any) -> Any:
    if not isinstance(item, Finding):
        return item
    fields = msgspec.structs.asdict(item)
    fields["flow"] = [{"file": path, "line": line} for path, line in item.flow]
    del fields["other_ranges"]
    if fields.pop("other_places"):
        places = item.at_each_place()
        fields["locations"] = [{"file": x.path, "line": x.line, "end": x.end_line} for x in places]
    return {name: value for name, value in fields.items() if value not in (None, "", (), [])}


def _as_text(answer: Any) -> str:
    if answer is None:
        raise TypeError("it returned None; return text or a list of findings, [] if there are none")
    if isinstance(answer, str | bytes):
        return decode_output(
            answer if isinstance(answer, bytes) else answer.encode(errors="replace")
        )
    if isinstance(answer, list | tuple | Iterator):
        answer = {"findings": [_item(item) for item in answer]}
    return msgspec.json.encode(_item(answer), enc_hook=_plain).decode()


def _start(review: Any, task: ReviewTask, coroutines: list[Future[None]]) -> Future[str]:
    """In a thread that nothing waits for, since Python cannot end one that hangs.

    An async reviewer's run is added to `coroutines`, so that it can be cancelled.
    """
    outcome: Future[str] = Future()

    async def finish(answer: Awaitable[Any]) -> None:
        try:
            outcome.set_result(_as_text(await answer))
        except BaseException as error:  # sys.exit() would end the loop that all calls share
            outcome.set_exception(error)

    def call() -> None:
        try:
            answer = review(task)
            if inspect.isawaitable(answer):
                with _starting:
                    loop = _event_loop()
                coroutines.append(asyncio.run_coroutine_threadsafe(finish(answer), loop))
            else:
                outcome.set_result(_as_text(answer))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return outcome


def call_function(tool: LoadedTool, folder: Path, prompt: str, repeat: int) -> Reply:
    file = getattr(inspect.getmodule(tool.review), "__file__", None)
    shown = hider(tool, folder.parent, file or "")
    task = ReviewTask(prompt, folder, repeat, tool.model)
    coroutines: list[Future[None]] = []
    outcome = _start(tool.review, task, coroutines)
    deadline = time.monotonic() + tool.timeout
    while not (outcome.done() or stopping.is_set() or time.monotonic() > deadline):
        wait([outcome], timeout=0.05)
    if not outcome.done():
        for each in coroutines:
            each.cancel()
        reply = Reply("", timed_out(tool))
    elif isinstance(error := outcome.exception(), KeyboardInterrupt):
        raise error
    elif error:
        cause = one_line(shown(f"{type(error).__name__}: {error}"))
        frames = traceback.extract_tb(error.__traceback__)[1:]
        trace = "".join(f"{Path(x.filename).name}:{x.lineno} in {x.name}\n" for x in frames)
        reply = Reply("", ("agent_error", cause), trace[-4000:])
    else:
        reply = Reply(shown(outcome.result()))
    steps = traces.stored(task._steps[:], shown) or None
    reply = reply._replace(steps=steps, saw_prompt=task._saw_prompt)
    return reply._replace(usage=task.usage, cached_tokens=task.cached_tokens)
