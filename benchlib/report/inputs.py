"""What a site is made from: to tell whether it is stale, and to send to a cluster."""

import hashlib
import io
import os
import re
import sys
import sysconfig
import tempfile
import traceback
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from benchlib import workspace
from benchlib.errors import InputError
from benchlib.files import MAX_BYTES, walk
from benchlib.model import Suite
from benchlib.suites import sources

Read = tuple[str, str]  # how a page looked ("open", "list", "stat" or "unknown"), and where
_INSTALLED = re.compile(r"/(site|dist)-packages/(?!benchlib/bundled/)")
# There is no telling what another program, a server or a database has read.
_UNKNOWN = (
    *("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "os.forkpty"),
    *("socket.connect", "sqlite3.connect"),
)
_MOST_TO_HASH = 256 << 20  # a larger file counts as changed once it is touched
_DATA = (".json", ".jsonl", ".sarif", ".csv", ".yaml", ".yml")


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def state(read: Read, out: Path) -> str:
    """What a page would find if it looked again."""
    how, path = read[0], Path(unquote(read[1], errors="surrogateescape")).absolute()
    try:
        if how == "list":
            return repr(sorted(set(path.iterdir()) - {out, path / "__pycache__"}))
        if how == "open" and path.is_file():
            about = path.stat()
            if about.st_size > _MOST_TO_HASH:
                return repr((about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns))
            return digest(path)
        if how == "stat":
            return repr((path.is_dir(), path.is_file() and path.stat().st_size, path.resolve()))
    except (OSError, ValueError, RuntimeError) as error:
        return type(error).__name__
    return os.urandom(8).hex() if how == "unknown" else "no file"


def _in_import() -> bool:
    return sys._getframe(2).f_code.co_filename.startswith("<frozen importlib")


def watch(out: Path) -> dict[Read, str]:
    """From now on, note whatever this process looks at, and its state at that moment."""
    reads: dict[Read, str] = {}
    home, stat, busy = os.getcwd(), os.stat, False
    ignored = (
        "/dev/",
        "/proc/",
        "/sys/",
        f"{tempfile.gettempdir()}/",
        sysconfig.get_path("stdlib"),
    )
    seen = set()

    def note(how: str, path: Any) -> None:
        nonlocal busy
        if busy or isinstance(path, int):
            return
        path = os.path.join(os.getcwd(), os.fsdecode(path or "."))
        if (how, path) in seen or f"{path}/".startswith(ignored) or _INSTALLED.search(path):
            return
        seen.add((how, path))
        read, busy = (how, quote(os.fsencode(path.removeprefix(f"{home}/")))), True
        try:
            reads[read] = state((how, quote(os.fsencode(path))), out)
        finally:
            busy = False

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _UNKNOWN:
            # Layer 4 starts and scans stub apps, whose files are in the fingerprint.
            callers = (
                frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None)
            )
            if not any(name.startswith("benchlib.layers") for name in callers):
                reads["unknown", ""] = ""
        elif event == "exec" and os.path.isabs(arguments[0].co_filename):
            note("open", arguments[0].co_filename)  # an imported module
        elif event == "open" and arguments[1] and not arguments[2] & os.O_WRONLY:
            if not _in_import():
                note("open", arguments[0])
        elif event in ("os.listdir", "os.scandir") and not _in_import():
            note("list", arguments[0])

    def noted_stat(path: Any, **options: Any) -> os.stat_result:
        note("stat", path)
        return stat(path, **options)

    sys.addaudithook(audit)
    os.stat = noted_stat  # asking whether a file exists raises no audit event
    return reads


def _files(paths: Iterable[Path]) -> list[Path]:
    found = (walk(path, hidden=(".",)) if path.is_dir() else [path] for path in paths)
    return [file for files in found for file in files if file.is_file()]


def fingerprint(settings: object, paths: Iterable[Path], out: Path) -> str:
    """Changes with the settings, the files at `paths` and the library's own code."""
    package = Path(__file__).parents[1]
    code = [path for path in package.iterdir() if path.name not in ("bundled", "__pycache__")]
    files = {x for x in _files([*code, *paths]) if not x.resolve().is_relative_to(out)}
    digests = [(file, digest(file)) for file in sorted(files)]
    return hashlib.sha256(ascii((settings, digests)).encode()).hexdigest()


def bundle(suite: Suite, data: list[Path], others: list[Path]) -> bytes:
    """A zip of what pages need, each file under its absolute path. Of `data`, only data files."""
    folders = [workspace.folder(name) for name in ("definitions", "fixtures", "stubs")]
    files = {*_files([*folders, *others]), *filter(Path.is_file, data)}
    if suite.decisions and suite.decisions.exists():  # a bundled suite's are not beside it
        files.add(suite.decisions)
    files |= {file for file in _files(data) if file.suffix.lower() in _DATA}
    if sum(file.stat().st_size for file in files) > MAX_BYTES:
        largest = max(files, key=os.path.getsize)
        raise InputError(
            f"{largest}: the inputs are larger than the limit of {MAX_BYTES >> 20} MiB "
            "for a cluster; build without --scheduler"
        )
    entries = {f"{x}/": b"" for x in (Path.cwd(), *filter(Path.is_dir, folders))}
    for case in suite.cases:
        if found := sources.locate(suite.root, case):
            # Withheld files go empty: scoring needs their names, to tell namesakes apart.
            entries |= {str(file): b"" for file in _files([found]) if not file.is_symlink()}
            for name, content in sources.read(suite.root, case).items():
                entries[str(found / name if found.is_dir() else found)] = content
    entries |= {os.path.abspath(file): file.read_bytes() for file in files}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(entries.items()):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
