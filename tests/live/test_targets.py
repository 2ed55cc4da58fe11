import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

from benchlib.errors import InputError
from benchlib.layers.live import Unreachable, attach, compose_up, run_compose, run_stub
from benchlib.suites.stubs import Launch, Stub

# The server is a grandchild, so only ending the whole process group stops it.
SERVER = ("sh", "-c", '"$0" -m http.server --bind "$HOST" "$PORT" & wait', "{python}")
HOLDER = f"""
import pathlib, signal, sys, time
from benchlib.layers.live import run_stub
from benchlib.suites.stubs import Launch, Stub
signal.signal(signal.SIGINT, signal.default_int_handler)
with run_stub(Stub("app", pathlib.Path(sys.argv[1]), launch=Launch({SERVER!r}))) as url:
    print(url, flush=True)
    time.sleep(60)
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "app/fixed").mkdir(parents=True)
    return tmp_path / "app"


def get(url):
    return httpx.get(url, trust_env=False, verify=False)


def stops(url):
    for _ in range(200):
        try:
            get(url)
        except httpx.TransportError:
            return True
        time.sleep(0.02)
    return False


def test_a_stub_is_prepared_once_in_a_copy_and_stopped(root):
    (root / "page").write_text("flawed")
    (root / "fixed/page").write_text("fixed")
    runs = root.parent / "runs"
    launch = Launch(SERVER, prepare=("sh", "-c", 'cp page built; echo >> "$0"', str(runs)))
    stub = Stub("app", root, launch=launch, twin="fixed")
    for twin, text in ((False, "flawed"), (True, "fixed"), (False, "flawed")):
        with run_stub(stub, twin) as url:
            assert get(f"{url}/built").text == text
        assert stops(url)
    assert runs.read_text() == "\n\n"
    assert not (root / "built").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "killed"])
def test_a_stub_does_not_outlive_its_starter(root, number):
    with subprocess.Popen(
        [sys.executable, "-c", HOLDER, root],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "TMPDIR": str(root.parent)},
        text=True,
    ) as holder:
        url = holder.stdout.readline().strip()
        status = get(url).status_code
        holder.send_signal(number)
    assert status == 200
    assert stops(url)


@pytest.mark.parametrize(
    ("launch", "message"),
    [
        (Launch(("app",), requires=("./absent",), install="get it"), "toolchain.*get it.*&& app"),
        (Launch(("app",), prepare=("sh", "-c", "echo bad; exit 1")), r"built \(bad\).*&& app"),
        (Launch(("./absent",)), r"did not start.*&& \./absent"),
        (Launch(("sh", "-c", "echo no$SECRET; exit 1")), r"exited \(no\); start it with: cd "),
        (Launch(("sleep", "30")), "not ready in 0.3 s.*&& sleep 30"),
    ],
)
def test_an_unreachable_stub_names_its_command(root, launch, message, monkeypatch):
    monkeypatch.setenv("SECRET", "not for the app")
    manager = run_stub(Stub("app", root, launch=launch), timeout=0.3)
    with pytest.raises(Unreachable, match=message), manager:
        pass


@pytest.mark.parametrize(("launch", "message"), [(None, "no launch"), (Launch(SERVER), "no fixed")])
def test_a_stub_that_lacks_what_is_asked_for(root, launch, message):
    with pytest.raises(InputError, match=message), run_stub(Stub("a", root, launch=launch), True):
        pass


def test_readiness_is_polled(serve):
    statuses = iter([503, 503, 200])
    server = serve(lambda seen: (next(statuses), {}, ""))
    with attach(server.url, "/health", timeout=20) as url:
        assert url == server.url
    assert [seen.target for seen in server.seen] == ["/health"] * 3


def test_what_was_up_is_left_up(serve, tmp_path):
    server = serve()
    for manager in (attach(server.url), run_compose(tmp_path / "unread.yaml", server.url)):
        with manager as url:
            assert url == server.url
        assert get(server.url).status_code == 200


def test_attach_names_the_command(dead_url):
    manager = attach(dead_url, start="make vampi-up", timeout=0)
    with pytest.raises(Unreachable, match="make vampi-up"), manager:
        pass


def test_without_docker_the_command_is_named(dead_url, stub, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    manager = run_compose(stub("flask").root / "docker-compose.yaml", dead_url)
    with pytest.raises(Unreachable, match=r"not installed.*docker compose -f .* up"), manager:
        pass


@pytest.mark.parametrize(
    ("step", "error", "message"),
    [("config", InputError, r"cannot read it \(why\)"), ("up", Unreachable, r"up failed \(why\)")],
)
def test_a_failure_of_compose_gives_its_cause(monkeypatch, tmp_path, step, error, message):
    fails = f'[ "$4" = {step} ] && printf "working\\nwhy\\n" >&2 && exit 1'
    (tmp_path / "docker").write_text(f"""#!/bin/sh\n{fails}\necho '{{"name": "app"}}'\n""")
    (tmp_path / "docker").chmod(0o755)
    (tmp_path / "compose.yaml").touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(error, match=message):
        compose_up(tmp_path / "compose.yaml")


def test_a_missing_compose_file():
    with pytest.raises(InputError, match="no such compose file"):
        compose_up(Path("absent.yaml"))


def test_docker_is_imported_on_use():
    code = "import sys, benchlib.layers.live; print('docker' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
