"""The only code that sends requests: to one declared origin, within limits."""

import ipaddress
import socket
import threading
import time
from contextlib import closing, suppress
from typing import Any

import httpx
from msgspec import Struct

from benchlib import taxonomy
from benchlib.errors import InputError
from benchlib.layers.live.convert import build, headers_of, target_of, to_raw

STEERING = taxonomy.bundled_data("live.yaml")["steering_headers"]
MAX_FAILURES = 3  # in a row; after that the target is taken to be down


class Limits(Struct, frozen=True):
    """What one scan may use."""

    requests: int = 3000
    seconds: float = 120
    request_seconds: float = 10
    response_bytes: int = 1 << 20
    post: bool = True  # False holds POST back too, for an app whose data matters


class Exchange(Struct, frozen=True):
    """A request as it was sent, and its answer."""

    request: str
    status: int
    headers: dict[str, str]  # lower-case names
    text: str


class Halt(Exception):
    """The scan cannot go on; the message says why."""


def origin(base_url: str, allow_remote: bool = False) -> str:
    """`scheme://host:port`, once it is known to be a target that may be scanned."""
    try:
        url = httpx.URL(base_url.strip())
        valid = url.scheme in ("http", "https") and url.host and (url.port or 0) < 65536
    except (httpx.InvalidURL, UnicodeError):
        valid = False
    if not valid or url.userinfo or url.raw_path != b"/":
        fix = "give only scheme, host and port, as in http://127.0.0.1:5101"
        raise InputError(f"base_url {base_url!r} is not an origin; {fix}")
    if not allow_remote and not _is_loopback(url.host):
        fix = "if you are allowed to scan it, pass --allow-remote"
        raise InputError(f"base_url {base_url!r} is not on loopback; {fix}")
    return f"{url.scheme}://{url.netloc.decode()}"


def _is_loopback(host: str) -> bool:
    # Other names are not resolved: what a name points to can change after the check.
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Client:
    """Sends to `base_url` whatever a request names, and notes each answer it could not judge."""

    def __init__(self, base_url: str, limits: Limits, allow_remote: bool = False) -> None:
        self.origin = origin(base_url, allow_remote)
        self.limits = limits
        self.sent = 0
        self.problems: list[str] = []
        self._failures = 0
        self._deadline = time.monotonic() + limits.seconds
        # A bare transport knows no proxies, redirects, cookies or .netrc. Loading the
        # certificates is slow, so plain HTTP goes without. It keeps no connection open.
        self._transport = httpx.HTTPTransport(
            verify=self.origin.startswith("https"),
            trust_env=False,
            limits=httpx.Limits(max_keepalive_connections=0),
        )

    def note(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)

    def send(self, request: httpx.Request) -> Exchange | None:
        """The answer, or None after a transport error. Raises Halt at a cap."""
        left = self._deadline - time.monotonic()
        if self.sent >= self.limits.requests:
            raise Halt(f"stopped at the cap of {self.limits.requests} requests")
        if left <= 0:
            raise Halt(f"stopped at the cap of {self.limits.seconds:g} seconds")
        if self._failures >= MAX_FAILURES:
            raise Halt(f"stopped after {MAX_FAILURES} requests in a row got no answer")

        headers = [pair for pair in headers_of(request) if pair[0].lower() not in STEERING]
        headers.append(("Accept-Encoding", "identity"))
        target = "/" + target_of(request).removeprefix("/")
        request = build(request.method, self.origin, target, headers, request.read())
        label = f"{request.method} /{request.url.path.split('/')[1][:40]}"
        self.sent += 1
        try:
            response, body = self._fetch(request, min(left, self.limits.request_seconds))
        except httpx.TransportError as error:
            self._failures += 1
            self.note(f"{label}: no answer ({type(error).__name__})")
            return None
        self._failures = 0
        cap = self.limits.response_bytes
        if len(body) > cap:
            self.note(f"{label}: a response was cut at the cap of {cap} bytes")
        if response.headers.get("content-encoding", "identity") != "identity":
            self.note(f"{label}: a response came compressed, and was not read")
        if response.status_code in (429, 502, 503, 504):
            self.note(f"{label}: the app was not available (status {response.status_code})")
        raw, text = to_raw(request).decode(errors="replace"), body[:cap].decode(errors="replace")
        return Exchange(raw, response.status_code, dict(response.headers), text)

    def _fetch(self, request: httpx.Request, seconds: float) -> tuple[httpx.Response, bytes]:
        # httpx times each read, so a slow drip never times out. The timer cuts the socket.
        sockets: list[socket.socket] = []
        expired = threading.Event()

        def remember(event: str, info: dict[str, Any]) -> None:
            if event.endswith(("connect_tcp.complete", "start_tls.complete")):
                sockets.append(info["return_value"].get_extra_info("socket"))

        def cut() -> None:
            expired.set()
            for opened in sockets:
                with suppress(OSError):
                    opened.shutdown(socket.SHUT_RDWR)

        timeout = httpx.Timeout(seconds).as_dict()
        request.extensions = {**request.extensions, "timeout": timeout, "trace": remember}
        timer = threading.Timer(seconds, cut)
        timer.daemon = True
        timer.start()
        body = bytearray()
        try:
            with closing(self._transport.handle_request(request)) as response:
                for chunk in response.iter_raw():
                    body += chunk
                    if len(body) > self.limits.response_bytes:
                        break
        except httpx.TransportError:
            if not expired.is_set():
                raise
        finally:
            timer.cancel()
        if expired.is_set():
            raise httpx.ReadTimeout("timed out")
        return response, bytes(body)
