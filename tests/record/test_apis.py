import json
import signal
import threading
import time
from contextlib import suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from benchlib.model import Usage
from benchlib.record import apis, tools

KEY = "stand-in/0123456789"
CLEAN = '{"findings": []}'
CHAT = {
    "model": "m-2026",
    "choices": [{"message": {"content": CLEAN}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 1000, "completion_tokens": 100},
}
MESSAGE = {
    "type": "message",
    "content": [{"type": "text", "text": CLEAN}],
    "stop_reason": "end_turn",
}
NOW = {"Retry-After": "0"}


def error(**fields):
    return {"error": {"message": "It failed."} | fields}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.asked.append((self.path, self.headers, body))
        step = server.script[min(len(server.asked), len(server.script)) - 1]
        if step == "hang":
            server.over.wait()
        elif step == "drip":
            self.send_response(200)
            self.end_headers()
            with suppress(OSError):
                while not server.over.wait(0.02):
                    self.wfile.write(b" ")
        elif step != "drop":
            self.send_response(step[0])
            for header in (step[2] if step[2:] else NOW).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(step[1]).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(bench, monkeypatch):
    """Declares an API whose server follows a script, repeating the last step."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.over = [], threading.Event()
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.setenv("BENCHLIB_PASS", KEY)
    bench.options += ["--case", "sqli_good_1", "--name", "mine"]

    def start(*script, path="/v1/", **settings):
        server.script = script
        tool = {"api": "openai", "model": "m", "api_key_env": "BENCHLIB_PASS", "retries": 2}
        url = f"http://127.0.0.1:{server.server_port}{path}"
        bench.declare(command=None, args=None, base_url=url, **tool | settings)
        return server.asked

    yield start
    server.over.set()
    server.shutdown()
    server.server_close()


def test_openai(bench, serve):
    asked = serve((200, CHAT), input_price=2, output_price=10, options={"seed": 1}, temperature=0)
    assert bench.record().json["statuses"] == {"ok": 1}
    ((path, headers, body),) = asked
    assert (path, headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert "bind(query)" in body.pop("messages")[0]["content"]
    assert body == {"model": "m", "temperature": 0, "seed": 1}
    assert bench.attempts()[0].usage == Usage(1000, 100, 0.003)


def test_the_responses_api(bench, serve):
    said = {"type": "message", "content": [{"type": "output_text", "text": CLEAN}]}
    usage = {"input_tokens": 10, "output_tokens": 2}
    answer = {"object": "response", "error": None, "output": [said], "usage": usage}
    asked = serve((200, answer), api="openai-responses", max_tokens=50)
    assert bench.record().json["statuses"] == {"ok": 1}
    ((path, _, body),) = asked
    assert "bind(query)" in body.pop("input")
    assert (path, body) == (
        "/v1/responses",
        {"model": "m", "max_output_tokens": 50, "store": False},
    )
    assert bench.attempts()[0].usage == Usage(10, 2)


@pytest.mark.parametrize("end", ["", "/", "/chat/completions"])
def test_azure(bench, serve, end):
    asked = serve((200, CHAT), path=f"/openai/deployments/d{end}?api-version=2024-10-21")
    assert bench.record().json["statuses"] == {"ok": 1}
    ((path, headers, _),) = asked
    assert path == "/openai/deployments/d/chat/completions?api-version=2024-10-21"
    assert (headers["api-key"], headers["authorization"]) == (KEY, None)


def test_a_header_takes_its_secret_from_the_environment(bench, serve, monkeypatch):
    headers = {"Authorization": "Token ${GATE}", "X-Team": "red"}
    asked = serve((401, error(message="open-sesame is wrong")), headers=headers)
    assert bench.record().refused("GATE")
    monkeypatch.setenv("GATE", "open-sesame")
    result = bench.record()
    assert asked[0][1].get_all("authorization") == ["Token open-sesame"]
    assert asked[0][1]["x-team"] == "red"
    assert "open-sesame" not in bench.path.read_text() + result.out + result.err


def test_ollama_is_told_not_to_cut_the_prompt(bench, serve):
    preset = tools.declared()["ollama"]
    settings = {"api": preset.api, "max_tokens": preset.max_tokens, "options": preset.options}
    asked = serve((400, {"error": "the input length exceeds the context length"}), **settings)
    assert "exceeds the context" in bench.record().json["first_failure"]
    ((path, _, body),) = asked
    assert (path, body["truncate"], body["shift"]) == ("/api/chat", False, False)
    assert body["options"] == {"num_predict": 4096, "num_ctx": 16384}


@pytest.mark.parametrize(("own", "cost"), [({}, 0.001665), ({"cache_read_price": 1.5}, 0.002625)])
def test_cached_tokens_cost_less(bench, serve, own, cost):
    usage = {"input_tokens": 100, "output_tokens": 50}
    usage |= {"cache_read_input_tokens": 800, "cache_creation_input_tokens": 100}
    serve((200, MESSAGE | {"usage": usage}), api="anthropic", input_price=3, output_price=15, **own)
    assert bench.record().json["cost"] == pytest.approx(cost)


@pytest.mark.parametrize(("code", "calls"), [(401, 5), (400, 12)])
def test_it_gives_up_when_no_call_is_let_in(bench, serve, code, calls):
    asked = serve((code, error()))
    result = bench.record("--repeats", 12)
    assert (result.code, len(asked), "in a row" in result.err) == (1, calls, code == 401)


def test_anthropic(bench, serve):
    asked = serve((529, error(type="overloaded_error")), (200, MESSAGE), api="anthropic")
    assert bench.record().json["statuses"] == {"ok": 1}
    path, headers, body = asked[1]
    assert (path, headers["x-api-key"], body["max_tokens"]) == ("/v1/messages", KEY, 4096)
    assert headers["anthropic-version"] == "2023-06-01"


@pytest.mark.parametrize(
    "first",
    [
        *[(code, error()) for code in (408, 409, 429, 500, 503, 529)],
        (429, error(message="Rate limit reached. Upgrade at /settings/billing")),
        (200, error(code=429)),
        (200, error(code="502")),
        (200, error(type="overloaded_error")),
        (200, error(code="rate_limit_exceeded")),
        "drop",
    ],
)
def test_a_passing_fault_is_retried(bench, serve, first):
    asked = serve(first, (200, CHAT))
    assert (bench.record().json["statuses"], len(asked)) == ({"ok": 1}, 2)


@pytest.mark.parametrize(
    ("step", "status", "calls"),
    [
        ((429, error()), "agent_error", 3),
        ((200, error(code=429)), "agent_error", 3),
        ((429, error(code="insufficient_quota")), "not_attempted", 1),
        ((400, error(message="Your credit balance is too low")), "not_attempted", 1),
        (
            (429, error(message="You exceeded your current quota of requests per minute")),
            "agent_error",
            3,
        ),
        ((400, error(code="content_filter", param="prompt")), "refused", 1),
        ((200, error()), "agent_error", 1),
        ((200, []), "agent_error", 1),
        ((404, CHAT), "agent_error", 1),
        ((200, {"choices": [CHAT["choices"][0] | {"finish_reason": "length"}]}), "truncated", 1),
        ("hang", "timeout", 1),
        ("drip", "timeout", 1),
    ],
)
def test_a_lasting_fault_is_named(bench, serve, step, status, calls):
    asked = serve(step, timeout=0.3 if status == "timeout" else 60)
    assert bench.record().json["statuses"] == {status: 1}
    assert bench.until(lambda: len(asked) == calls)


def test_the_server_sets_the_wait(bench, serve, monkeypatch):
    waits, wait = [], apis._wait
    monkeypatch.setattr(apis, "_wait", lambda state: waits.append(wait(state)) or 0)
    headers = [{"Retry-After": "7", "retry-after-ms": "1500"}, {"Retry-After": "7"}]
    headers += [{"Retry-After": "86400"}, {"retry-after-ms": "inf"}, {"Retry-After": "-1"}]
    serve(*[(429, error(), each) for each in headers], (200, CHAT), retries=5)
    assert (bench.record().json["statuses"], waits) == ({"ok": 1}, [1.5, 7, 120, 120, 0])


def test_a_date_to_wait_for(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1000)
    assert apis.asked_wait(httpx.Headers({"Retry-After": formatdate(1030, usegmt=True)})) == 30
    assert apis.asked_wait(httpx.Headers({"Retry-After": "soon"})) is None


@pytest.mark.parametrize(("key", "code"), [(KEY, 401), (KEY, 200), ("sk-1", 401), ("a\nzq9", 401)])
def test_a_key_reaches_no_recording_or_output(bench, serve, monkeypatch, key, code):
    monkeypatch.setenv("BENCHLIB_PASS", key)
    serve((code, error(message=f"Wrong key: {key}")))
    result = bench.record()
    assert result.json["statuses"] == {"agent_error": 1}
    assert key.split()[-1] not in result.out + result.err + bench.path.read_text()


def test_a_placeholder_key_does_not_wreck_the_answer(bench, serve, monkeypatch):
    monkeypatch.setenv("BENCHLIB_PASS", "n")
    serve((200, CHAT))
    assert bench.record().json["statuses"] == {"ok": 1}


@pytest.mark.parametrize("name", ["STAND_IN_TOKEN", "PROXY_AUTHORIZATION"])
def test_a_key_that_a_command_prints_is_taken_out(bench, monkeypatch, name):
    monkeypatch.setenv(name, KEY)
    bench.declare(command="sh", args=["-c", f"echo ${name}; echo ${name} >&2; false"])
    result = bench.record()
    assert "[redacted]" in result.err
    assert KEY not in result.out + result.err + bench.path.read_text()


def test_stopping_does_not_wait_for_the_server(bench, serve):
    asked = serve("hang")
    process = bench.start()
    bench.until(lambda: asked)
    process.send_signal(signal.SIGTERM)
    assert (process.communicate(timeout=60)[1].strip(), process.returncode) == ("", 130)
    assert bench.attempts() == ()


@pytest.mark.parametrize(("limit", "cause"), [(64 << 20, "too long"), (1 << 20, "answered with")])
def test_only_the_ends_of_a_huge_response_are_kept(bench, serve, monkeypatch, limit, cause):
    monkeypatch.setattr(apis, "MAX_RESPONSE_BYTES", limit)
    serve((200, {"choices": [{"message": {"content": KEY + "x" * 18_000_000}}]}))
    assert bench.record().code == 1
    (attempt,) = bench.attempts()
    assert cause in attempt.parsed.detail
    assert attempt.raw.startswith('{"choices": [{"message": {"content": "[redacted]x')
    assert bench.path.stat().st_size < 6000
