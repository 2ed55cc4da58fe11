"""Staying on target, and never reading a failure as clean."""

import socket
import time

import pytest

from benchlib.errors import InputError
from benchlib.layers.live import MODULES, Limits, attach, run_compose, scan
from benchlib.layers.live.client import origin
from benchlib.model import Request
from benchlib.suites.stubs import Route

RECORDS = [Request(url="/a?q=1"), Request(url="/a?q=2")]
ROUTES = [Route("GET", "/a")]


def test_the_second_server_gets_nothing(serve, monkeypatch):
    other = serve()
    host = other.url.removeprefix("http://")
    target = serve(lambda seen: (307, {"Location": other.url, "Set-Cookie": "s=1"}, ""))
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, other.url)
        monkeypatch.setenv(name.lower(), other.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    records = [
        Request(url=f"{other.url}/a?url={other.url}&host={host}"),
        Request(url=f"https://{host}/a"),
        Request(url=f"//{host}/a"),
        Request(url=f"{target.url}@{host}/a"),
        Request(url=f"{target.url}//{host}/a"),
        Request(url="/a", headers={"hOsT": host, "X-Forwarded-Host": host}),
        Request("CONNECT", host),
        Request(url=f"/a HTTP/1.1\r\nHost: {host}\r\n"),
    ]
    with attach(target.url) as url:
        result = scan(url, records, MODULES, setup=[Request(url=f"{other.url}/init")])
    assert other.connections == 0
    assert [record.sent for record in result.records] == [True] * 6 + [False] * 2
    for seen in target.seen:
        assert seen.headers.get_all("Host") == [target.url.removeprefix("http://")]
        assert host not in seen.text
        assert "Cookie" not in seen.headers


@pytest.mark.parametrize(
    "url", ["http://app.invalid", "http://localhost.invalid", "http://192.0.2.1", "http://0.0.0.0"]
)
def test_a_target_off_loopback_needs_the_flag(url, monkeypatch, tmp_path):
    for name in ("getaddrinfo", "create_connection"):
        monkeypatch.setattr(socket, name, lambda *a, **k: pytest.fail("the network was used"))
    with pytest.raises(InputError, match="--allow-remote"):
        scan(url, RECORDS, MODULES)
    for manager in (attach(url), run_compose(tmp_path / "compose.yaml", url)):
        with pytest.raises(InputError, match="--allow-remote"), manager:
            pass
    assert origin(url, allow_remote=True) == url


@pytest.mark.parametrize("url", ["http://localhost:1", "https://127.0.0.2", "http://[::1]:1"])
def test_loopback_origins(url):
    assert origin(f"{url}/") == url


@pytest.mark.parametrize(
    "url", ["", "localhost:1", "ftp://localhost", "http://localhost/a", "http://a@localhost"]
)
def test_a_base_url_is_an_origin(url):
    with pytest.raises(InputError, match="not an origin"):
        origin(url)


def test_requests_are_capped_and_the_funnel_stays_whole(serve):
    server = serve()
    result = scan(server.url, RECORDS, MODULES, routes=ROUTES, limits=Limits(requests=4))
    assert len(server.seen) == 4
    assert result.problems == ("stopped at the cap of 4 requests",)
    assert (result.complete, result.reached) == (False, 2)
    assert not any(record.probed for record in result.records)


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_time_is_capped_though_bytes_keep_coming(serve, start):
    def drip(seen):
        seen.stream.write(start)
        for _ in range(1000):
            seen.stream.write(b"a")
            time.sleep(0.02)

    began = time.monotonic()
    result = scan(serve(drip).url, RECORDS, MODULES, limits=Limits(seconds=0.2))
    assert time.monotonic() - began < 5
    assert result.problems == (
        "GET /a: no answer (ReadTimeout)",
        "stopped at the cap of 0.2 seconds",
    )


def test_an_endless_response_is_cut(serve):
    def flood(seen):
        seen.stream.write(b"HTTP/1.0 200 OK\r\n\r\n")
        while True:
            seen.stream.write(b"a" * 4096)

    limits = Limits(response_bytes=1000)
    result = scan(serve(flood).url, RECORDS[:1], ["open-redirect"], routes=ROUTES, limits=limits)
    assert result.problems == ("GET /a: a response was cut at the cap of 1000 bytes",)


@pytest.mark.parametrize(
    "reply", [None, (429, {}, ""), (200, {"Content-Encoding": "gzip"}, "")], ids=str
)
def test_a_probe_that_cannot_be_judged_is_not_clean(serve, reply):
    server = serve(lambda seen: reply if "'" in seen.text else (200, {}, ""))
    result = scan(server.url, RECORDS, ["sqli-error-based"], routes=ROUTES)
    assert (result.hits, result.complete) == ((), False)


def test_a_dead_target_is_given_up_on(dead_url):
    result = scan(dead_url, [Request(url=f"/a?q={n}") for n in range(9)], MODULES, routes=ROUTES)
    assert (result.requests, result.reached, result.complete) == (3, 0, False)
    assert all(record.reason for record in result.records)
