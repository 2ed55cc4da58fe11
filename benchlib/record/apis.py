"""The HTTP APIs of OpenAI, Anthropic and Ollama. The body of the response is the raw output."""

import asyncio
import os
import re
import socket
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
import tenacity

from benchlib.readers.envelopes import is_envelope, one_line
from benchlib.record.commands import Reply, redact, start_and_end, stopping, timed_out
from benchlib.record.stops import is_for_good
from benchlib.record.tools import Tool

MAX_WAIT = 120
MAX_RESPONSE_BYTES = 64 << 20
_PASSING = re.compile(r"rate.?limit|overloaded|server_error|api_error", re.I)


class _TooLong(Exception):
    """A response that was broken off at the limit. Its argument is what had arrived."""


PATHS = {
    "openai": "/chat/completions",
    "openai_responses": "/responses",
    "anthropic": "/v1/messages",
    "ollama": "/api/chat",
}


def request_body(tool: Tool, prompt: str) -> dict[str, Any]:
    def given(**values: Any) -> dict[str, Any]:
        return {name: value for name, value in values.items() if value is not None}

    messages = [{"role": "user", "content": prompt}]
    limit = tool.max_completion_tokens or tool.max_tokens
    if tool.api == "ollama":
        # Left to itself, Ollama cuts a prompt that is too long, and does not say so.
        body = given(model=tool.model, messages=messages, stream=False, truncate=False, shift=False)
        options = given(num_predict=limit, temperature=tool.temperature)
        return body | tool.options | {"options": options | tool.options.get("options", {})}
    if tool.api == "openai_responses":
        body = given(input=prompt, max_output_tokens=limit, store=False)
    else:
        body = given(
            messages=messages,
            max_tokens=tool.max_tokens or (4096 if tool.api == "anthropic" else None),
            max_completion_tokens=tool.max_completion_tokens,
        )
    return given(model=tool.model, temperature=tool.temperature) | body | tool.options


def settings_sent(tool: Tool) -> tuple[str, ...]:
    """The keys of a request that are the same for every case, such as `temperature`."""
    keys = request_body(tool, "") if tool.api else ()
    return tuple(key for key in keys if key not in ("model", "messages", "input"))


def _url(tool: Tool) -> httpx.URL:
    """`base_url` may already end in the endpoint's path, and may have a query, as Azure's does."""
    base, mark, query = (tool.base_url or "").partition("?")
    base = base.rstrip("/")
    for path in PATHS.values():
        base = base.removesuffix(path)
    if tool.api in ("anthropic", "ollama"):
        base = base.removesuffix("/v1")
    return httpx.URL(base + PATHS[tool.api or ""] + mark + query)


def _headers(tool: Tool) -> httpx.Headers:
    headers = httpx.Headers({"anthropic-version": "2023-06-01"} if tool.api == "anthropic" else {})
    if key := os.environ.get(tool.api_key_env or "", "").strip():
        if tool.api == "anthropic":
            headers["x-api-key"] = key
        elif "api-version" in _url(tool).params:  # Azure OpenAI
            headers["api-key"] = key
        else:
            headers["authorization"] = f"Bearer {key}"
    headers.update({name: os.path.expandvars(text).strip() for name, text in tool.headers.items()})
    return headers


def _status(response: httpx.Response) -> int:
    """Gateways send errors with HTTP 200, and put the real code or its name in the body."""
    if response.is_success:
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            error = response.json()["error"]
            return 503 if _PASSING.search(str(error)) else int(str(error["code"]))
    return response.status_code


def _worth_retrying(response: httpx.Response) -> bool:
    status = _status(response)
    return (status in (408, 409, 429) or 500 <= status < 600) and not is_for_good(response.text)


def asked_wait(headers: httpx.Headers) -> float | None:
    """Seconds from `retry-after-ms`, else from `Retry-After` as seconds or a date."""
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None


def _wait(state: tenacity.RetryCallState) -> float:
    answered = state.outcome is not None and not state.outcome.failed
    asked = asked_wait(state.outcome.result().headers) if state.outcome and answered else None
    if asked is None:
        return tenacity.wait_random_exponential(0.5, 30)(state)
    return min(max(0.0, asked), MAX_WAIT)


async def _keep_alive(event: str, info: dict[str, Any]) -> None:
    """CI runners drop a connection that is silent for four minutes, as it is while a model thinks.

    Set as it opens, since a transport with these options would ignore the proxy's variables.
    """
    if event.endswith("connect_tcp.complete"):
        connection = info["return_value"].get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):  # the second is macOS's
            if hasattr(socket, name):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), 60)


async def _post(client: httpx.AsyncClient, tool: Tool, prompt: str) -> httpx.Response:
    """httpx times each read alone, so a server that drips bytes needs a deadline of our own."""
    url, headers, body = _url(tool), _headers(tool), request_body(tool, prompt)
    content = bytearray()
    async with (
        asyncio.timeout(tool.timeout),
        client.stream(
            "POST", url, headers=headers, json=body, extensions={"trace": _keep_alive}
        ) as response,
    ):
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > MAX_RESPONSE_BYTES:
                raise _TooLong(content.decode(errors="replace"))
    kept = {k: v for k, v in response.headers.items() if k.startswith("retry-after")}
    return httpx.Response(response.status_code, headers=kept, content=bytes(content))


async def _ask(tool: Tool, prompt: str) -> httpx.Response:
    """Asynchronous only so that a deadline or Ctrl-C can break off a request or a wait."""
    # A time-out is not retried: the call may have been charged for.
    dropped = (httpx.NetworkError, httpx.RemoteProtocolError)
    retrying = tenacity.AsyncRetrying(
        retry=tenacity.retry_if_result(_worth_retrying) | tenacity.retry_if_exception_type(dropped),
        stop=tenacity.stop_after_attempt(tool.retries + 1),
        wait=_wait,
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )
    local = httpx.URL(tool.base_url or "").host in ("localhost", "127.0.0.1", "::1")
    async with httpx.AsyncClient(timeout=None, trust_env=not local) as client:
        task: asyncio.Task[httpx.Response] = asyncio.create_task(
            retrying(_post, client, tool, prompt)
        )
        while not task.done():
            if stopping.is_set():
                task.cancel()
            await asyncio.wait([task], timeout=0.1)
        return task.result()


def call_api(tool: Tool, prompt: str) -> Reply:
    try:
        response = asyncio.run(_ask(tool, prompt))
    except TimeoutError:
        return Reply("", timed_out(tool))
    except _TooLong as error:
        why = f"it answered with over {MAX_RESPONSE_BYTES >> 20} MiB"
        return Reply(start_and_end(redact(error.args[0], tool)), ("agent_error", why))
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        # The error's own text can quote a header, and so the key.
        return Reply("", ("agent_error", f"{type(error).__name__}; check base_url and the key"))
    raw = redact(response.text, tool) if response.is_success else redact(response.text, tool, 1)
    if not (response.is_success and is_envelope(raw)):
        return Reply(raw, ("agent_error", f"HTTP {response.status_code}: {one_line(raw)}"))
    return Reply(raw)
