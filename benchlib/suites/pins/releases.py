"""A release's archive: chosen, checked against its hash, and unpacked. Nothing in it is run."""

import hashlib
import io
import os
import stat
import tarfile
import zipfile
import zlib
from pathlib import Path
from typing import Literal

from benchlib.errors import InputError
from benchlib.files import is_absolute, normal_path
from benchlib.model import Pin
from benchlib.suites.pins import indexes, limits


def _checked(kind: str, archive: indexes.Archive, expected: str) -> bytes:
    content = indexes.download(kind, archive.url)[0]
    algorithm, _, value = expected.partition(":")
    if expected and hashlib.new(algorithm, content).hexdigest() != value:
        raise InputError(f"{archive.file} has the wrong hash; it is not the file that was pinned")
    return content


def _form(archive: indexes.Archive) -> int:
    """Best first: a pure wheel holds just what users run, and an sdist holds all the source."""
    return 0 if archive.file.endswith("-any.whl") else 2 if archive.file.endswith(".whl") else 1


def pin_releases(kind: Literal["pypi", "npm"], name: str, versions: list[str]) -> list[Pin]:
    """A pin for each version, in one form of archive if they share one, so that paths agree."""
    listed = []
    for version in versions:
        try:
            listed.append(indexes.archives(kind, name, version))
        except InputError as error:
            raise InputError(f"{name} {version} cannot be fetched: {error}") from None
    shared = set.intersection(*({_form(each) for each in found} for found in listed))
    pins = []
    for version, found in zip(versions, listed, strict=True):
        best = min(found, key=lambda each: (_form(each) not in shared, _form(each), each.file))
        stated = best.hash
        if not stated.startswith(("sha256:", "sha512:")):
            stated = f"sha256:{hashlib.sha256(_checked(kind, best, stated)).hexdigest()}"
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
        limits.check_size(len(members), sum(member.file_size for member in members))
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
            limits.check_size(count, size)
            _refuse_outside(member.name, member.linkname if member.issym() else "")
            if member.islnk():
                _refuse_outside(member.linkname)
            elif member.isfile():
                archive.extract(member, target, set_attrs=False)


def unpack(pin: Pin, scratch: Path) -> Path:
    """The release's files, in a folder within `scratch`."""
    listed = {each.file: each for each in indexes.archives(pin.kind, pin.name, pin.version)}
    if pin.file not in listed:
        raise InputError(f"the index has no file {pin.file!r}")
    content, target = _checked(pin.kind, listed[pin.file], pin.hash), scratch / "files"
    target.mkdir()
    try:
        (_unzip if pin.file.endswith((".whl", ".zip")) else _untar)(content, target)
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{pin.file} cannot be unpacked ({str(error).splitlines()[0]})") from None
    top = list(target.iterdir())
    is_wrapped = len(top) == 1 and top[0].is_dir() and not pin.file.endswith(".whl")
    return top[0] if is_wrapped else target
