"""The package indexes that the user's own pip and npm are set to."""

import ast
import base64
import os
import re
import shutil
import ssl
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import httpx
import msgspec
from bs4 import BeautifulSoup
from packaging import utils

from benchlib.errors import InputError
from benchlib.files import read_exact
from benchlib.suites.pins import limits

_ACCEPT = {
    "pypi": "application/vnd.pypi.simple.v1+json, text/html;q=0.5",
    "npm": "application/vnd.npm.install-v1+json, application/json;q=0.5",
}


class Archive(NamedTuple):
    file: str
    url: httpx.URL
    hash: str  # as `sha256:HEX`; empty if the index states none


class _PypiFile(msgspec.Struct):
    filename: str
    url: str
    hashes: dict[str, str] = {}


class _PypiPage(msgspec.Struct):
    files: list[_PypiFile]


class _NpmDist(msgspec.Struct):
    tarball: str
    integrity: str | None = None
    shasum: str | None = None


class _NpmRelease(msgspec.Struct):
    dist: _NpmDist


class _NpmPage(msgspec.Struct):
    versions: dict[str, _NpmRelease] = {}


@cache
def _ask(command: tuple[str, ...], environment: frozenset[tuple[str, str]]) -> str:
    variables = {**dict(environment), "COLUMNS": "500"}
    done = subprocess.run(command, capture_output=True, text=True, env=variables)
    if done.returncode:
        raise InputError(f"`{' '.join(command)}` failed; run it to see why")
    return done.stdout.strip()


def _pip(*arguments: str) -> str:
    return _ask((sys.executable, "-P", "-m", "pip", *arguments), frozenset(os.environ.items()))


def _pip_setting(name: str) -> str:
    listed = dict(line.partition("=")[::2] for line in _pip("config", "list").splitlines())
    keys = (f"{section}.{name}" for section in (":env:", "download", "install", "global"))
    return next((str(ast.literal_eval(listed[key])) for key in keys if key in listed), "")


def _npm_setting(name: str) -> str:
    named = (value for key, value in os.environ.items() if key.lower() == f"npm_config_{name}")
    value = next(named, "")
    if not value and (npm := shutil.which("npm")):
        value = _ask((npm, "config", "get", name), frozenset(os.environ.items()))
    return "" if value in ("null", "undefined") else value


def _pages(kind: str, name: str) -> list[str]:
    """Where the package's releases are listed."""
    if not re.fullmatch(r"(@\w[\w.-]*/)?\w[\w.-]*", name, re.ASCII):
        raise InputError(f"{name!r} is not a package's name; check it")
    if kind == "npm":
        scoped = name.startswith("@") and _npm_setting(f"{name.partition('/')[0]}:registry")
        if not (registry := scoped or _npm_setting("registry")):
            raise InputError("no registry is known; install npm, or set npm_config_registry")
        return [f"{registry.rstrip('/')}/{name.replace('/', '%2f')}"]
    if _pip_setting("no-index").lower() in ("1", "true", "yes", "on"):
        raise InputError("pip is set to use no index; unset no-index")
    indexes = _pip_setting("index-url").split() or re.findall(
        r"--index-url <url>.*?\(default:?\s+(https://[^\s)]+)", _pip("download", "--help"), re.S
    )
    indexes += _pip_setting("extra-index-url").split()
    return [f"{index.rstrip('/')}/{utils.canonicalize_name(name)}/" for index in indexes]


def download(kind: str, url: httpx.URL, listing: bool = False) -> tuple[bytes, httpx.URL]:
    """The content, and where it came from. No error names the address, which may hold a secret."""
    if url.scheme == "file":  # an index in a local folder
        path = Path(url.path) / "index.html" if listing else Path(url.path)
        return read_exact(path, limits.MAX_DOWNLOAD_BYTES), url
    authority = _pip_setting("cert") if kind == "pypi" else _npm_setting("cafile")
    proxy = _pip_setting("proxy") if kind == "pypi" else ""
    headers = {"Accept": _ACCEPT[kind]} if listing else {"Accept-Encoding": "identity"}
    verify = ssl.create_default_context(cafile=authority) if Path(authority).is_file() else True
    try:
        with httpx.stream(
            "GET",
            url,
            headers=headers,
            verify=verify,
            proxy=proxy or None,
            follow_redirects=True,
            timeout=60,
        ) as response:
            if not response.is_success:
                raise InputError(f"the index answered {response.status_code}; check the name")
            content = bytearray()
            limits.check_download(int(response.headers.get("Content-Length", 0)))
            for chunk in response.iter_bytes() if listing else response.iter_raw():
                content += chunk
                limits.check_download(len(content))
            return bytes(content), response.url
    except httpx.HTTPError as error:
        cause = str(error) or type(error).__name__
        raise InputError(f"the download failed ({cause}); check the connection") from None


def _version_of(file: str) -> str | None:
    parse = utils.parse_wheel_filename if file.endswith(".whl") else utils.parse_sdist_filename
    with suppress(ValueError):
        return utils.canonicalize_version(parse(file)[1])
    return None


def _pypi(content: bytes, page: httpx.URL, version: str) -> Iterator[Archive]:
    if content.lstrip().startswith(b"{"):
        files = msgspec.json.decode(content, type=_PypiPage).files
    else:
        files = []
        for link in BeautifulSoup(content, "html.parser").select("a[href]"):
            url, _, stated = str(link["href"]).partition("#")
            name, _, value = stated.partition("=")
            files.append(_PypiFile(link.get_text().strip(), url, {name: value}))
    for each in files:
        if _version_of(each.filename) == utils.canonicalize_version(version):
            stated = each.hashes.get("sha256", "").lower()
            yield Archive(each.filename, page.join(each.url), stated and f"sha256:{stated}")


def _npm(content: bytes, page: httpx.URL, version: str) -> Iterator[Archive]:
    if release := msgspec.json.decode(content, type=_NpmPage).versions.get(version):
        url = page.join(release.dist.tarball)
        stated = f"sha1:{release.dist.shasum}" if release.dist.shasum else ""
        if strong := re.search(r"sha512-(\S+)", release.dist.integrity or ""):
            stated = f"sha512:{base64.b64decode(strong[1]).hex()}"
        if url.host != page.host:  # a mirror that lists the origin's addresses
            url = httpx.URL(f"{unquote(str(page))}/-/{url.path.rpartition('/')[2]}")
        yield Archive(url.path.rpartition("/")[2], url, stated)


def archives(kind: str, name: str, version: str) -> list[Archive]:
    """The release's files, from the first index that has it."""
    faults = []
    for address in _pages(kind, name):
        try:
            index = httpx.URL(address)
            content, page = download(kind, index, listing=True)
            found = list((_pypi if kind == "pypi" else _npm)(content, page, version))
        except InputError as error:
            faults.append(error)
        except (ValueError, httpx.InvalidURL, msgspec.DecodeError):
            faults.append(InputError("the index gave no list of releases; check its address"))
        else:
            # A server may not point at this machine's files.
            if found := [x for x in found if x.url.scheme != "file" or index.scheme == "file"]:
                return [_with_login(each, index) for each in found]
            faults.insert(0, InputError("the index has no such release; check the version"))
    raise faults[0] if faults else InputError("no index is known; set PIP_INDEX_URL")


def _with_login(archive: Archive, index: httpx.URL) -> Archive:
    """A login in the index's address goes to that server alone."""
    is_same_server = (archive.url.scheme, archive.url.netloc) == (index.scheme, index.netloc)
    if not (index.userinfo and is_same_server):
        return archive
    return archive._replace(url=archive.url.copy_with(userinfo=index.userinfo))
