import base64
import hashlib
import io
import json
import os
import subprocess
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHLIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    (tmp_path / "gitconfig").write_text("[user]\nname = test\nemail = test@example.invalid\n")
    return tmp_path / "cache"


class Repo:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.git("init", "-q", "-b", "main")

    def git(self, *words):
        return subprocess.check_output(["git", "-C", self.folder, *words], text=True).strip()

    def commit(self, files, message="A change"):
        """None deletes a file."""
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_bytes(text.encode())
        self.git("add", "-A")
        self.git("commit", "-qm", message)
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop")


class Index:
    """PyPI's simple pages and an npm registry, on loopback."""

    def __init__(self):
        self.pages, self.cut, self.logins = {}, set(), []
        self.faults = []  # HTTP codes, each for one request
        self.releases = {"pypi": [], "npm": {}}

    @staticmethod
    def archive(file, files):
        """A value of ("link", target) makes a link."""
        buffer = io.BytesIO()
        if file.endswith((".whl", ".zip")):
            with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, text in files.items():
                    member = zipfile.ZipInfo(name)
                    if isinstance(text, tuple):
                        member.external_attr, text = 0o120777 << 16, text[1]
                    archive.writestr(member, text)
            return buffer.getvalue()
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            for name, text in files.items():
                member = tarfile.TarInfo(name)
                if isinstance(text, tuple):
                    member.type, member.linkname, text = tarfile.SYMTYPE, text[1], ""
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
        return buffer.getvalue()

    def pypi(self, file, files, html=False):
        content = self.pages[f"/files/{file}"] = self.archive(file, files)
        hashes = {"sha256": hashlib.sha256(content).hexdigest()}
        listed = self.releases["pypi"]
        listed.append({"filename": file, "url": f"../../files/{file}", "hashes": hashes})
        links = "".join(f'<a href="{x["url"]}">{x["filename"]}</a>' for x in listed)
        self.pages["/simple/shop/"] = (links if html else json.dumps({"files": listed})).encode()
        return f"sha256:{hashes['sha256']}"

    def npm(self, version, files):
        path = f"/@team/shop/-/shop-{version}.tgz"
        content = self.pages[path] = self.archive(path, files)
        integrity = f"sha512-{base64.b64encode(hashlib.sha512(content).digest()).decode()}"
        self.releases["npm"][version] = {
            "dist": {"tarball": self.url + path, "integrity": integrity}
        }
        self.pages["/@team%2fshop"] = json.dumps({"versions": self.releases["npm"]}).encode()


@pytest.fixture
def index(monkeypatch, tmp_path):
    made = Index()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            made.logins.append(self.headers["Authorization"])
            body = made.pages.get(self.path, b"")
            self.send_response(made.faults.pop() if made.faults else 200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:20] if self.path in made.cut else body)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    made.url = f"http://127.0.0.1:{server.server_port}"
    for name in list(os.environ):
        if name.lower().startswith(("pip_", "npm_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", made.url.replace("//", "//me:secret@") + "/simple")
    monkeypatch.setenv("npm_config_@team:registry", made.url)
    monkeypatch.setenv("npm_config_registry", made.url)
    monkeypatch.setenv("npm_config_cafile", "null")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield made
    server.shutdown()
    server.server_close()
