"""Commits, through the user's own git. Nothing is checked out, so no hook or filter runs."""

import os
import re
import shutil
import tempfile
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from benchlib.errors import InputError
from benchlib.files import check_unpacked, programs
from benchlib.model import Pin

COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
TIMEOUT = 900
_ALL_HISTORY = 2**31 - 1  # the depth that git takes for no limit
_SETTINGS = (
    *(f"core.hooksPath={os.devnull}", "core.fsmonitor=false"),
    *("protocol.ext.allow=never", "maintenance.auto=false"),
)
# Inside a hook, these name the repository that called us.
_OUTER = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


def is_remote(repository: str) -> bool:
    """A URL, or `host:path`. One letter before the colon is a Windows drive."""
    return bool(re.match(r"[^/\\]{2,}:", repository))


def without_credentials(repository: str) -> str:
    if "://" not in repository:
        return repository
    url = urlsplit(repository)
    login, _, host = url.netloc.rpartition("@")
    user = login.partition(":")[0] if "ssh" in url.scheme else ""  # such as git@, no secret
    return f"{url.scheme}://{user + '@' if user else ''}{host}{url.path}"


def title(repository: str) -> str:
    """A short name for it: `shop` for `git@host:team/shop.git`."""
    place = without_credentials(repository).rstrip("/").removesuffix(".git").rstrip("/")
    return re.split("[/:]", place)[-1]


def _command(folder: Path, arguments: tuple[str, ...]) -> list[str]:
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    return ["git", "-C", str(folder), *settings, *arguments]


def _environment() -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name not in _OUTER}
    return environment | {
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_NO_REPLACE_OBJECTS": "1",
        "LANGUAGE": "en",
    }


@contextmanager
def _as_input_errors() -> Iterator[None]:
    try:
        yield
    except programs.TooSlow:
        raise InputError(f"git took over {TIMEOUT} s; clone it, and name the clone") from None
    except programs.Failed as error:
        cause = re.sub(r"\w+://[^\s']+", lambda url: without_credentials(url[0]), str(error))
        raise InputError(f"git: {cause}") from None


def run(
    folder: Path, *arguments: str, stdin: bytes = b"", ok: int = 0, alone: bool = False
) -> bytes:
    """Git's output. `ok` is a further exit code that means success.

    `alone` runs it with no repository and none of the user's settings.
    """
    environment = _environment()
    if alone:
        environment |= dict.fromkeys(
            ("GIT_DIR", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"), os.devnull
        )
    with _as_input_errors():
        return programs.run(_command(folder, arguments), TIMEOUT, stdin, environment, ok)


def stream(folder: Path, *arguments: str) -> Iterator[bytes]:
    """Git's output in pieces, with no limit of time."""
    with _as_input_errors():
        yield from programs.stream(_command(folder, arguments), _environment() | {"GIT_FLUSH": "0"})


class Repository:
    """A local repository is read where it is. A remote one is fetched into `scratch`."""

    def __init__(self, name: str, scratch: Path) -> None:
        if not name.isprintable() or name.startswith("-") or re.match(r"\w+::", name):
            raise InputError(f"{name!r} is not a repository; give a folder or a URL")
        self.url = name if is_remote(name) else None
        self.folder = scratch / "repository" if self.url else Path(name).expanduser()
        self.inner = ""  # the path from the repository's top, if a folder within it was named
        if self.url:
            self._start("sha1")
        else:
            self.inner = os.fsdecode(run(self.folder, "rev-parse", "--show-prefix")).rstrip("/\n")

    @property
    def address(self) -> str:
        """Its URL without any secret, or its full path."""
        return without_credentials(self.url or self.folder.resolve().as_posix())

    def _start(self, hashes: str) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        options = ("--quiet", "--bare", "--template=", f"--object-format={hashes}")
        run(self.folder.parent, "init", *options, self.folder.name)

    def _fetch(self, *refs: str, depth: int = _ALL_HISTORY) -> None:
        options = ["--quiet", "--no-tags", "--no-recurse-submodules"]
        # A plain web server cannot cut history short, so a depth is given only where it is needed.
        if depth < _ALL_HISTORY or (self.folder / "shallow").exists():
            options.append(f"--depth={depth}")
        arguments = ("fetch", *options, "--", str(self.url), *refs)
        try:
            run(self.folder, *arguments)
        except InputError as error:
            if "mismatched algorithms" not in str(error):
                raise
            self._start("sha256")  # only a clone learns this from the server
            run(self.folder, *arguments)

    def find(self, revision: str) -> str:
        """The commit's full id, or nothing."""
        asked = ("--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        return run(self.folder, "rev-parse", *asked, ok=1).decode().strip()

    def commit(self, revision: str, history: bool = False) -> str:
        """The full id. The commit and its parents can then be read; with `history`, all before."""
        if not revision or revision.startswith(("-", "^")) or not revision.isprintable():
            raise InputError(f"{revision!r} is not a revision; give a commit, a branch or a tag")
        if self.url and not history and COMMIT.fullmatch(revision):
            with suppress(InputError):  # not every server gives out a single commit
                self._fetch(revision, depth=2)
        if self.url and not self.find(revision):
            self._fetch("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
            name = re.split("[~^]", revision)[0]
            if name == "HEAD" or not self.find(revision):  # such as pull/7/head
                with suppress(InputError):
                    self._fetch(name)
                    revision = revision.replace(name, "FETCH_HEAD", 1)
        if found := self.find(revision):
            return found
        raise InputError(f"the repository has no commit {revision!r}; check the name, or fetch it")

    def says(self, question: str) -> bool:
        return run(self.folder, "rev-parse", question).strip() == b"true"

    def main_line(self) -> str:
        """The last commit of the default branch, whichever branch is checked out."""
        if self.url or self.says("--is-bare-repository"):
            return self.commit("HEAD", history=True)
        asked = ("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
        default = run(self.folder, *asked, ok=1).decode().strip()
        names = [default.removeprefix("origin/"), default] if default else ["main", "master"]
        return next(filter(None, map(self.find, names)), "") or self.commit("HEAD")

    def last_changes(self, tip: str, count: int) -> list[tuple[str, str]]:
        """The commits before and after each. A merge is one change, with all of its branch."""
        line = self._commits("--first-parent", f"--max-count={count + 1}", tip)
        return list(zip(line[1:], line, strict=False))

    def is_before(self, one: str, other: str) -> bool:
        return run(self.folder, "merge-base", one, other, ok=1).decode().strip() == one

    def fork_point(self, base: str, head: str) -> str:
        """What a pull request is held against: later work on its base is no part of it."""
        shared = self._merge_base(base, head)
        if shared != head or base == head:
            return shared
        # It is merged already, so it is held against the base as that was before the merge.
        later = set(self._commits("--ancestry-path", f"{head}..{base}"))
        merges = [x for x in self._commits("--first-parent", f"{head}..{base}") if x in later]
        shared = self._merge_base(f"{merges[-1]}^1", head)
        if shared == head:
            raise InputError(
                "--base holds --head, and no merge commit shows where it began; "
                "give the commit before its first as --base"
            )
        return shared

    def _commits(self, *arguments: str) -> list[str]:
        return run(self.folder, "rev-list", *arguments).decode().split()

    def _merge_base(self, base: str, head: str) -> str:
        if shared := run(self.folder, "merge-base", base, head, ok=1).decode().strip():
            return shared
        raise InputError(
            "--base and --head share no commit here; in a shallow clone, run git fetch --unshallow"
        )

    def export(
        self, commit: str, target: Path, folder: str = "", only: Container[str] | None = None
    ) -> Path:
        """Write the commit's files, or a folder's, as stored, without links or submodules."""
        tree = f"{commit}:{folder}"
        if not run(self.folder, "rev-parse", "--quiet", "--verify", tree, ok=1):
            raise InputError(f"the commit has no folder {folder}; commit it, or use --dir")
        listing = run(self.folder, "ls-tree", "-r", "-z", "--long", "--full-tree", tree)
        files = []
        for row in filter(None, listing.split(b"\0")):
            about, _, name = row.partition(b"\t")
            mode, _, blob, size = about.split()
            if mode.startswith(b"100") and (only is None or os.fsdecode(name) in only):
                files.append((os.fsdecode(name), blob, int(size) if size.isdigit() else 0))
        check_unpacked(len(files), sum(size for *_, size in files))
        asked = b"".join(blob + b"\n" for _, blob, _ in files)
        contents, start = run(self.folder, "cat-file", "--batch", stdin=asked), 0
        target.mkdir()
        for path, blob, length in files:
            if {"", "..", ".git"} & set(re.split(r"[/\\]", path.lower())) or Path(path).drive:
                raise InputError(f"the path {path!r} leaves its folder")
            header = b"%s blob %d\n" % (blob, length)
            if not contents.startswith(header, start):
                raise InputError(f"the repository lacks the content of {path!r}; fetch it")
            start += len(header)
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            (target / path).write_bytes(contents[start : start + length])
            start += length + 1
        return target


@contextmanager
def opened(name: str) -> Iterator[Repository]:
    with tempfile.TemporaryDirectory() as scratch:
        yield Repository(name, Path(scratch))


def unpack(pin: Pin, scratch: Path) -> Path:
    """The commit's files, in a folder within `scratch`."""
    repository = Repository(pin.name, scratch)
    return repository.export(repository.commit(pin.version), scratch / "files", pin.folder)
