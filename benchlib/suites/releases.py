"""Releases, from the indexes that the user's own pip and npm are set to.

An archive is chosen, checked against its hash, and unpacked. Nothing in it is run.
"""

import ast
import base64
import hashlib
import io
import netrc
import os
import re
import shutil
import ssl
import stat
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote

import httpx
import msgspec
import tenacity
from bs4 import BeautifulSoup
from packaging import utils

from benchlib.errors import InputError
from benchlib.files import check_unpacked, is_absolute, normal_path, programs, read_exact
from benchlib.model import Pin

MAX_DOWNLOAD_BYTES = 256 << 20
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
    """Asking is slow, so the answer is kept for as long as the environment stays the same."""
    try:
        output = programs.run(command, 120, env={**dict(environment), "COLUMNS": "500"})
    except programs.Failed:  # its words may hold an index's login
        raise InputError(f"`{' '.join(command)}` failed; run it to see why") from None
    return os.fsdecode(output).strip()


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


def _check_download(size: int) -> None:
    if size > MAX_DOWNLOAD_BYTES:
        raise InputError(f"it is past the limit of {MAX_DOWNLOAD_BYTES >> 20} MiB for a download")


class _Passing(InputError):
    """A fault of the index or the connection that may be gone in a moment."""


def _login(url: httpx.URL) -> httpx.Auth | None:
    """From `.netrc`, as for pip, unless the address holds one."""
    with suppress(OSError, netrc.NetrcParseError):
        file = os.path.expanduser(os.environ.get("NETRC", "~/.netrc"))
        return None if url.userinfo else httpx.NetRCAuth(file)
    return None


def _refuse_status(code: int) -> None:
    if code in (408, 429) or code >= 500:
        raise _Passing(f"the index answered {code}; try again later")
    advice = (
        "check the login in its address or in .netrc" if code in (401, 403) else "check the name"
    )
    raise InputError(f"the index answered {code}; {advice}")


@tenacity.retry(
    retry=tenacity.retry_if_exception_type(_Passing),
    stop=tenacity.stop_after_attempt(5),
    wait=tenacity.wait_exponential(0.25),
    reraise=True,
)
def _download(kind: str, url: httpx.URL, listing: bool = False) -> tuple[bytes, httpx.URL]:
    """The content, and where it came from. No error names the address, which may hold a secret."""
    if url.scheme == "file":  # an index in a local folder
        path = Path(url.path) / "index.html" if listing else Path(url.path)
        return read_exact(path, MAX_DOWNLOAD_BYTES), url
    authority = _pip_setting("cert") if kind == "pypi" else _npm_setting("cafile")
    proxy = _pip_setting("proxy") if kind == "pypi" else ""
    headers = {"Accept": _ACCEPT[kind]} if listing else {"Accept-Encoding": "identity"}
    verify = ssl.create_default_context(cafile=authority) if Path(authority).is_file() else True
    try:
        with httpx.stream(
            "GET",
            url,
            headers=headers,
            auth=_login(url),
            verify=verify,
            proxy=proxy or None,
            follow_redirects=True,
            timeout=60,
        ) as response:
            if not response.is_success:
                _refuse_status(response.status_code)
            content = bytearray()
            _check_download(int(response.headers.get("Content-Length", 0)))
            for chunk in response.iter_bytes() if listing else response.iter_raw():
                content += chunk
                _check_download(len(content))
            return bytes(content), response.url
    except httpx.HTTPError as error:
        cause = str(error) or type(error).__name__
        is_dropped = isinstance(error, httpx.ReadError | httpx.RemoteProtocolError)
        fault = _Passing if is_dropped else InputError
        raise fault(f"the download failed ({cause}); check the connection") from None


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


def _archives(kind: str, name: str, version: str) -> list[Archive]:
    """The release's files, from the first index that has it."""
    faults = []
    for address in _pages(kind, name):
        try:
            index = httpx.URL(address)
            content, page = _download(kind, index, listing=True)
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


def _verified(kind: str, archive: Archive, expected: str) -> bytes:
    content = _download(kind, archive.url)[0]
    algorithm, _, value = expected.partition(":")
    if expected and hashlib.new(algorithm, content).hexdigest() != value:
        raise InputError(f"{archive.file} has the wrong hash; it is not the file that was pinned")
    return content


def _preference(archive: Archive) -> int:
    """Best first: a pure wheel holds just what users run, and an sdist holds all the source."""
    if archive.file.endswith("-any.whl"):
        return 0
    return 2 if archive.file.endswith(".whl") else 1


def pin_releases(kind: Literal["pypi", "npm"], name: str, versions: list[str]) -> list[Pin]:
    """A pin for each version, in one form of archive if they share one, so that paths agree."""
    listed = []
    for version in versions:
        try:
            listed.append(_archives(kind, name, version))
        except InputError as error:
            raise InputError(f"{name} {version} cannot be fetched: {error}") from None
    shared = set.intersection(*({_preference(each) for each in found} for found in listed))
    pins = []
    for version, found in zip(versions, listed, strict=True):
        best = min(
            found, key=lambda each: (_preference(each) not in shared, _preference(each), each.file)
        )
        stated = best.hash
        if not stated.startswith(("sha256:", "sha512:")):
            stated = f"sha256:{hashlib.sha256(_verified(kind, best, stated)).hexdigest()}"
        pins.append(Pin(kind, name, version, best.file, stated))
    return pins


def _refuse_outside(name: str, link: str = "") -> None:
    """The libraries would quietly repair some such paths; an archive that has one is not sound."""
    target = normal_path(f"{os.path.dirname(name) or '.'}/{link}" if link else name)
    climbs = f"{target}/".startswith("../") or ".." in name.replace("\\", "/").split("/")
    if climbs or is_absolute(normal_path(link or name)):
        raise InputError(f"the {'link' if link else 'path'} {name!r} leaves its folder")


def _unzip(content: bytes, target: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        check_unpacked(len(members), sum(member.file_size for member in members))
        for member in members:
            _refuse_outside(member.filename)
            if stat.S_ISLNK(member.external_attr >> 16):
                _refuse_outside(member.filename, os.fsdecode(archive.read(member)))
            else:
                archive.extract(member, target)


def _untar(content: bytes, target: Path) -> None:
    size = 0
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # since Python 3.11.4
        for count, member in enumerate(archive, 1):
            size += member.size
            check_unpacked(count, size)
            _refuse_outside(member.name, member.linkname if member.issym() else "")
            if member.islnk():
                _refuse_outside(member.linkname)
            elif member.isfile():
                archive.extract(member, target, set_attrs=False)


def unpack(pin: Pin, scratch: Path) -> Path:
    """The release's files, in a folder within `scratch`."""
    listed = {each.file: each for each in _archives(pin.kind, pin.name, pin.version)}
    if pin.file not in listed:
        raise InputError(f"the index has no file {pin.file!r}")
    content, target = _verified(pin.kind, listed[pin.file], pin.hash), scratch / "files"
    target.mkdir()
    try:
        (_unzip if pin.file.endswith((".whl", ".zip")) else _untar)(content, target)
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{pin.file} cannot be unpacked ({str(error).splitlines()[0]})") from None
    top = list(target.iterdir())
    is_wrapped = len(top) == 1 and top[0].is_dir() and not pin.file.endswith(".whl")
    return top[0] if is_wrapped else target
