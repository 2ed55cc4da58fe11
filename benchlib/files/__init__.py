"""Reading files as people save them, within stated limits, and writing them whole."""

import itertools
import json
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import yaml

from benchlib.errors import InputError

if TYPE_CHECKING:
    from bs4.dammit import UnicodeDammit

MAX_BYTES = 2 << 30
MAX_GROUP_BYTES = 256 << 20  # files that are held together: a case's source, a scanner's rules
MAX_UNPACKED_BYTES = 512 << 20  # of a commit or a release that is fetched
MAX_UNPACKED_FILES = 100_000
MAX_YAML_BYTES = 2 << 20
MAX_YAML_NODES = 200_000  # counted with aliases expanded
MAX_YAML_DEPTH = 50

CLUTTER = {"__pycache__", "node_modules", "package-lock.json", "Thumbs.db"}
_DRIVE = re.compile(r"/[A-Za-z]:/")
# Its only warning is a false one: that it replaced characters in an empty file.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def _decoded(data: bytes) -> "UnicodeDammit":
    from bs4.dammit import UnicodeDammit  # here, as it would double the time of `--help`

    # Latin-1 fits any bytes, so the library never goes on to guess.
    return UnicodeDammit(data, user_encodings=[json.detect_encoding(data), "cp1252", "latin-1"])


def decode(data: bytes) -> str:
    """The text in UTF-8, UTF-16, UTF-32 or Windows-1252, without its byte order mark."""
    return _decoded(data).unicode_markup or ""


def decode_output(data: bytes) -> str:
    """What a program wrote, which is Unicode. A stray byte spoils only its own character."""
    return data.decode(json.detect_encoding(data), errors="replace")


def with_line_feeds(text: str) -> str:
    """CRLF ends a line, and so does CR in a text that has no LF."""
    return text.replace("\r\n" if "\n" in text else "\r", "\n")


def split_lines(text: str) -> list[str]:
    """The lines that line numbers count. Unlike in `str.splitlines`, a form feed ends none."""
    return with_line_feeds(text).removesuffix("\n").split("\n") if text else []


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path}: no such file or folder; check the path") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from None
    except MemoryError:
        raise InputError(f"{path}: too large for the memory that is free; split it") from None


def read_exact(path: Path, limit: int = MAX_BYTES) -> bytes:
    with _reading(path):
        if path.stat().st_size > limit:
            raise InputError(f"{path}: larger than the limit of {limit >> 20} MiB; split it")
        return path.read_bytes()


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    with _reading(path):
        return decode(read_exact(path, limit))


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """The file's text as UTF-8. A file that is UTF-8 already is not encoded again."""
    with _reading(path):
        text = _decoded(read_exact(path, limit))
        if text.original_encoding == "utf-8":
            return bytes(text.markup)
        return (text.unicode_markup or "").encode()


def read_output_file(path: Path) -> bytes:
    """A file that a program wrote, as UTF-8."""
    with _reading(path):
        return decode_output(read_exact(path)).encode()


def read_group(paths: dict[str, Path], what: str) -> dict[str, bytes]:
    """The files' exact bytes, by name. Too much is refused from the sizes, before any is read."""
    sizes = {path: path.stat().st_size for path in paths.values()}
    if sum(sizes.values()) > MAX_GROUP_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise InputError(
            f"{what}: larger than the limit of {MAX_GROUP_BYTES >> 20} MiB; "
            f"the largest file is {largest} ({sizes[largest] >> 20} MiB); take it out or split it"
        )
    return {name: read_exact(path) for name, path in paths.items()}


def check_unpacked(count: int, size: int) -> None:
    if count > MAX_UNPACKED_FILES or size > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES >> 20} MiB or {MAX_UNPACKED_FILES} files"
        raise InputError(f"it unpacks past the limit of {limit}; use a local folder")


def json_fault(data: bytes, error: Exception) -> str:
    """Say where and why JSON did not decode."""
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    place = re.search(r"\(byte (\d+)\)", str(error))
    line = data.count(b"\n", 0, int(place[1]) if place else len(data)) + 1
    return f"line {line}: not valid JSON ({error})"


def load_json(path: Path) -> Any:
    data = read_bytes(path)
    try:
        return msgspec.json.decode(data)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path}: {json_fault(data, error)}; fix it or save it again") from None


class _Loader(yaml.SafeLoader):
    """Refuses repeated keys, and keeps the spelling of `007`, `1.10` and dates.

    libyaml is faster, but it refuses an emoji that is escaped as in JSON.
    """

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                problem = f"the key {key.value!r} is repeated"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        return super().construct_mapping(node, deep)

    def as_typed(self, node: yaml.ScalarNode) -> object:
        for kind in (int, float):
            with suppress(ValueError):
                if str(kind(node.value)) == node.value:
                    return kind(node.value)
        return node.value


for _tag in ("int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.as_typed)


def _check_yaml_size(text: str) -> None:
    """Count nodes from the event stream, before any alias is expanded."""
    total = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, Loader=_Loader):
        if isinstance(event, yaml.AliasEvent):
            circular = any(anchor == event.anchor for anchor, _ in opened)
            total += MAX_YAML_NODES + 1 if circular else sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) // 100  # a long text counts as many values
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = total - start
        total += 1
        if total > MAX_YAML_NODES or len(opened) > MAX_YAML_DEPTH:
            limits = f"{MAX_YAML_NODES} values (aliases expanded) or {MAX_YAML_DEPTH} levels"
            raise yaml.YAMLError(f"past the limit of {limits}")


@lru_cache(256)
def _parsed_yaml(text: str) -> Any:
    """Parsing is slow, and kept by the text, so that a changed file is never missed."""
    _check_yaml_size(text)
    return yaml.load(text, _Loader)


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def _yaml_fault(text: str, error: Exception) -> str:
    """Say where and why YAML did not load."""
    if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        return f"not usable YAML ({' '.join(str(error).split())})"
    mark, begun, cause = error.problem_mark, error.context_mark, error.problem
    if text.startswith("\t", mark.index):
        cause = "found a tab; indent with spaces"
    elif begun and begun.line != mark.line:  # an open quote is noticed only lines later
        cause = f"{error.context} from line {begun.line + 1}, {cause}"
    return f"line {mark.line + 1}: not usable YAML ({cause})"


def load_yaml(path: Path) -> Any:
    text = read_text(path, MAX_YAML_BYTES)
    try:
        return deepcopy(_parsed_yaml(text))
    except (yaml.YAMLError, ValueError, KeyError, TypeError) as error:  # the last: a wrong `!!tag`
        raise InputError(f"{path}: {_yaml_fault(text, error)}; fix it") from None


def normal_path(path: str) -> str:
    """Forward slashes, with no `.`, no inner `..` and no trailing slash."""
    path = path.strip().replace("\\", "/")
    if "./" in path or "//" in path or path.endswith(("/", ".")):
        path = os.path.normpath(path).replace("\\", "/").replace("//", "/")
    return path[1:] if path[2:3] == ":" and _DRIVE.match(path) else path


def is_absolute(path: str) -> bool:
    return path.startswith("/") or path[1:3] == ":/"


def normal_root(root: str) -> str:
    root = normal_path(root)
    return root if is_absolute(root) else normal_path(str(Path(root).resolve()))


def under(path: str, root: str) -> str:
    """`path` relative to `root` if it lies there; Windows paths compare in any letter case."""
    prefix = root.rstrip("/") + "/"
    head = path[: len(prefix)]
    same = head == prefix or (prefix[1:2] == ":" and head.lower() == prefix.lower())
    return path[len(prefix) :] if same else path


def relative_path(path: str, where: object) -> str:
    """A path from a suite or a definition, refused if it leaves its root."""
    normal = normal_path(path)
    if not normal or "\0" in normal or is_absolute(normal) or f"{normal}/".startswith("../"):
        raise InputError(f"{where}: the path {path!r} is outside its root; make it relative to it")
    return normal


def inside(root: Path, path: str, where: object) -> Path:
    """`root/path`, in whatever letter case the disk has it; links may not lead out of the root."""
    found = root / relative_path(path, where)
    if not os.path.exists(found):
        found = root
        for part in normal_path(path).split("/"):
            names = os.listdir(found) if os.path.isdir(found) else []
            alike = [name for name in names if name.casefold() == part.casefold()]
            found /= alike[0] if len(alike) == 1 else part
    if not found.resolve().is_relative_to(root.resolve()):
        raise InputError(f"{where}: {path!r} is a link that leads outside {root}; copy the file in")
    return found


def walk_names(folder: str | Path, hidden: tuple[str, ...] = ()) -> Iterator[str]:
    """As `walk`, but as text, which is several times faster."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name in CLUTTER:
            continue
        if entry.is_dir(follow_symlinks=False):
            if not entry.name.startswith("."):
                yield from walk_names(entry.path, hidden)
        elif entry.is_file() and (not entry.name.startswith(".") or entry.name.startswith(hidden)):
            yield entry.path


def walk(folder: Path, hidden: tuple[str, ...] = ()) -> Iterator[Path]:
    """Files in name order, without caches or hidden files (but for the prefixes in `hidden`)."""
    return map(Path, walk_names(folder, hidden))


def free_path(folder: Path, stem: str, suffix: str) -> Path:
    """The first of `stem`, `stem-2`, `stem-3`... that is not taken."""
    names = (f"{stem}-{n}" if n > 1 else stem for n in itertools.count(1))
    return next(path for name in names if not (path := folder / f"{name}{suffix}").exists())


def write(path: Path, content: str | bytes) -> None:
    """Replace the file in one step, so that a crash leaves the old one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def append_lines(path: Path, lines: bytes) -> None:
    """Add whole lines and write them through to the disk, or leave the file as it was."""
    with path.open("a+b", buffering=0) as file:
        size = file.tell()
        file.seek(max(size - 1, 0))
        is_torn = file.read(1) not in (b"", b"\n")
        left = memoryview(b"\n" + lines if is_torn else lines)
        try:
            while left:
                left = left[file.write(left) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise


def to_json(value: object) -> str:
    """Indented JSON in which NaN is null."""
    plain = json.loads(json.dumps(msgspec.to_builtins(value)), parse_constant=lambda _: None)
    return json.dumps(plain, indent=2) + "\n"


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Lock the file or folder itself: a lock file would be left behind, and get committed."""
    import fcntl  # here, as Windows has none and can still score

    while True:
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            if os.path.samestat(os.fstat(descriptor), path.stat()):  # else replaced as we waited
                yield
                return
        finally:
            os.close(descriptor)
