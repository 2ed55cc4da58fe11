"""Puts a site into its folder, and touches no file there that it did not write."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from benchlib.errors import InputError
from benchlib.files import relative_path, write
from benchlib.report.inputs import digest

MANIFEST = ".site.json"
LATEST = "latest.json"  # `score` writes it too


class Manifest(msgspec.Struct):
    fingerprint: str | None
    # Each file's digests: two while it is being replaced. Version 1 has its size instead.
    files: dict[str, list[str] | int]
    version: int = 1


def _looks_like_ours(path: Path) -> bool:
    """For files of which no digest was kept."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(1 << 16)
    if path.name == LATEST:
        return all(key in start for key in (b'"schema_version"', b'"signature"', b'"scores"'))
    if path.suffix == ".csv":
        return start.startswith('\ufeff"'.encode()) and b'"signature"' in start.split(b"\n")[0]
    return b'<nav aria-label="Pages"><b>benchlib</b>' in start


class SiteFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.last = path, Manifest(None, {})
        manifest = path / MANIFEST
        if manifest.is_symlink():
            raise self._refusal(MANIFEST)
        if manifest.exists():
            try:
                self.last = msgspec.json.decode(manifest.read_bytes(), type=Manifest)
            except msgspec.DecodeError:
                raise self._refusal(MANIFEST) from None

    def _refusal(self, name: str) -> InputError:
        return InputError(
            f"{self.path / name}: benchlib did not write this, or it has been changed since; "
            "move it away, or choose another folder with --out"
        )

    def _is_ours(self, name: str) -> bool:
        """Whether benchlib wrote this file, and nobody has changed it since."""
        path = self.path / relative_path(name, self.path / MANIFEST)
        if not path.is_file() or path.resolve() != self.path.resolve() / name:  # behind a link
            return False
        written = self.last.files.get(name)
        if isinstance(written, int):
            return path.stat().st_size == written and _looks_like_ours(path)
        if written:
            return digest(path) in written
        if self.last.files or (path.suffix == ".csv" and not self._is_ours("cases.html")):
            return False
        return _looks_like_ours(path)  # version 1 had no manifest while it was publishing

    def is_current(self, fingerprint: str | None) -> bool:
        """Whether the site was built from these inputs, and none of it has been touched since."""
        if fingerprint is None or fingerprint != self.last.fingerprint:
            return False
        return all(self._is_ours(name) for name in self.last.files if name != LATEST)

    def read(self) -> dict[str, str]:
        paths = {name: self.path / name for name in self.last.files}
        return {name: path.read_bytes().decode() for name, path in paths.items() if path.exists()}

    def check(self, names: Iterable[str]) -> None:
        """Refuse if writing these files would replace anything of the user's."""
        for name in names:
            path = self.path / name
            folder = path.parent
            if folder != self.path and (folder.is_symlink() or folder.is_file()):
                raise self._refusal(folder.name)
            if name == LATEST and not path.is_symlink() and _looks_like_ours(path):
                continue
            if os.path.lexists(path) and not self._is_ours(name):
                raise self._refusal(name)

    def publish(self, pages: dict[str, str], fingerprint: str | None) -> None:
        self.check(pages)
        files = {name: pages[name].encode(errors="replace") for name in sorted(pages)}
        new = {name: [hashlib.sha256(content).hexdigest()] for name, content in files.items()}
        ours = filter(self._is_ours, {*self.last.files, *new})
        old = {name: [digest(self.path / name)] for name in ours}
        # Claim both the old and the new content first, so that an interrupted build can go on.
        self._save(None, {name: old.get(name, []) + new.get(name, []) for name in old | new})
        for name, content in files.items():
            write(self.path / name, content)
        for name in old.keys() - new.keys():
            (self.path / name).unlink()
        self._save(fingerprint, new)

    def _save(self, fingerprint: str | None, digests: dict[str, list[str]]) -> None:
        manifest = Manifest(fingerprint, {**digests}, version=2)
        write(self.path / MANIFEST, msgspec.json.encode(manifest))
