"""The flask stub on a real engine: `tests/live/with_engine.sh pytest -m docker tests/live`."""

import importlib.util
import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from benchlib.layers import live
from benchlib.model import Request

pytestmark = pytest.mark.docker

FLASK = ("flask", "werkzeug", "jinja2", "markupsafe", "itsdangerous", "click", "blinker")
RECORDS = [
    Request("GET", "/books?author=Austen"),
    Request("POST", "/stock/lookup", body='{"filter": {"isbn": "1", "branch": "quay"}}'),
    Request("POST", "/giftcards/preview", body="message=Enjoy"),
    Request("GET", "/samples?file=persuasion.txt"),
    Request("GET", "/continue?next=/"),
]


def write_base(archive, scratch):
    """A root file system with this Python, flask and a shell, for an engine with no registry."""
    python, stdlib = Path(sys.executable).resolve(), Path(sysconfig.get_path("stdlib"))
    programs = [python, "/bin/sh", *(stdlib / "lib-dynload").glob("*.so")]
    linked = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    unwanted = re.compile(r"/(site-packages|__pycache__|test|config-[^/]*|idlelib|ensurepip)$")
    (scratch / "passwd").write_text("root:x:0:0::/:/bin/sh\n")
    with tarfile.open(archive, "w", dereference=True) as tar:
        for path in {python, "/bin/sh", *re.findall(r"(/\S+) \(0x", linked)}:
            tar.add(os.path.normpath(path))
        tar.add(stdlib, filter=lambda entry: None if unwanted.search(entry.name) else entry)
        for name in FLASK:
            package = Path(importlib.util.find_spec(name).origin).parent
            tar.add(package, f"packages/{name}")
            for metadata in package.parent.glob(f"{name}-*.dist-info"):
                tar.add(metadata, f"packages/{metadata.name}")
        tar.add(scratch / "passwd", "etc/passwd")
        link = tarfile.TarInfo("commands/python")
        link.type, link.linkname = tarfile.SYMTYPE, str(python)
        tar.addfile(link)


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    import docker

    try:
        client = docker.from_env(timeout=120)
    except docker.errors.DockerException:
        if os.environ.get("BENCHLIB_LOCAL_BASE"):
            raise
        pytest.skip("no Docker engine answers; run this under tests/live/with_engine.sh")
    with closing(client), pytest.MonkeyPatch.context() as patch:
        if not os.environ.get("BENCHLIB_LOCAL_BASE"):
            yield client
            return
        scratch = tmp_path_factory.mktemp("base")
        write_base(scratch / "base.tar", scratch)
        changes = ["ENV PATH=/commands:/bin PYTHONPATH=/packages"]
        client.api.import_image(str(scratch / "base.tar"), "benchlib-base", changes=changes)
        patch.setenv("PYTHON_BASE", "benchlib-base")
        yield client
        client.images.remove("benchlib-base")


@pytest.fixture
def project(engine, stub, tmp_path):
    """The stub's own Docker files under another name and port, so `make apps-up` is safe."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    file = shutil.copytree(stub("flask").root, tmp_path / "flask") / "docker-compose.yaml"
    text = file.read_text().replace("benchlib-flask", f"benchlib-test-{port}")
    file.write_text(text.replace(":5101:", f":{port}:"))
    yield file, f"http://127.0.0.1:{port}"
    live.compose_down(file, images=True)
    assert not engine.images.list(f"benchlib-test-{port}*")


def test_build_start_scan_remove(project, stub):
    file, base_url = project
    app = stub("flask")
    with live.run_compose(file, base_url, "/") as url:
        (service,) = live.compose_status(file)
        assert service.status == "running"
        assert service.ports == (f"{url.removeprefix('http://')}->5000/tcp",)
        result = live.scan(url, RECORDS, live.MODULES, routes=app.routes)
        assert "app | " in live.compose_logs(file)
    assert result.complete
    assert len(live.confirmed(result, app.flaws)) == 5
    assert live.compose_status(file) == []


def test_only_what_was_started_is_stopped(project, dead_url):
    file, base_url = project
    with pytest.raises(KeyboardInterrupt), live.run_compose(file, base_url):
        raise KeyboardInterrupt
    assert live.compose_status(file) == []

    live.compose_up(file)
    with live.run_compose(file, base_url):
        pass
    silent = live.run_compose(file, dead_url, timeout=0)
    with pytest.raises(live.Unreachable, match="docker compose -f"), silent:
        pass
    assert [service.status for service in live.compose_status(file)] == ["running"]
