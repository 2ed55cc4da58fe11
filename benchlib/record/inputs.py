"""What a command is besides its settings: the files and variables that those name."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from benchlib import taxonomy
from benchlib.errors import warn
from benchlib.model import digest

ENVIRONMENT = "$env"  # the name of the one digest of all variables
OUTPUT = ""  # in place of a digest, for a file that the command writes itself
_MAX_BYTES = 16 << 20  # a larger file, such as a model's weights, is known by its size
_SECRET_ENDING = r"""(?:API_?KEY_[A-Z]{1,12} | _PAT
    | (?:KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?|AUTHORIZATION) (?:_?\d+|_ID)?)"""
_SECRET = re.compile(f"{_SECRET_ENDING}$", re.I | re.X)
# Such a name, then a value with 12 letters or digits in a row, which a setting seldom has.
_WRITTEN_KEY = re.compile(
    rf"""({_SECRET_ENDING} ["' \t:=,]+ (?:Bearer[ ])?)
    (?=[\w+/-]{{0,40}}[A-Z\d]{{12}}) \w[\w+/=.-]+""",
    re.I | re.X,
)
_OUTPUT_NAME = re.compile(
    r"(^|[._-])(log|err|error|debug|trace|history|out|output|result|report|finding)s?$", re.I
)
_TYPED = ("", ".txt", ".md", ".yaml", ".yml", ".toml")  # people write such files; tools seldom do
_OF_MACHINE = ("HOME", "PATH", "PWD", "TMPDIR")
VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)")
_SEPARATORS = re.compile(r"""[\s=@,:;<>|&()'"]+""")  # as in `--system=a.txt`, or a shell's line

Digests = dict[str, str]  # by a file's name, which holds no path of this machine


def is_code(name: str) -> bool:
    return bool(taxonomy.language_of(name)) or name.endswith(".sh")


def _looks_like_output(path: Path) -> bool:
    return not is_code(path.name) and bool(
        _OUTPUT_NAME.search(path.stem) or not path.stat().st_size
    )


def without_keys(text: str) -> str:
    """Without the keys that are written out, as in `API_KEY=sk-...` or `--token ...`."""
    return _WRITTEN_KEY.sub(r"\1", text)


def _file_digest(path: Path) -> str:
    """The same with a new key, other line ends, or an install for another interpreter."""
    if path.stat().st_size > _MAX_BYTES:
        return digest(path.stat().st_size)
    content = re.sub(rb"\A#!/.*", b"", path.read_bytes().replace(b"\r\n", b"\n"))
    if not is_code(path.name):  # in code, `key = ...` is part of the program
        content = without_keys(content.decode("latin-1")).encode("latin-1")
    return digest(content)


class Inputs(NamedTuple):
    paths: tuple[Path, ...] = ()  # some may not exist
    variables: str = ""  # a digest of their values, if any are named
    with_keys: str = ""  # the settings' digest with any key left in, as 0.2 recorded it

    def files(self) -> list[Path]:
        return [x for x in self.paths if os.path.isfile(x) and os.access(x, os.R_OK)]

    def digests(self) -> Digests:
        found = {ENVIRONMENT: self.variables} if self.variables else {}
        for path in self.files():
            found[path.name] = digest(found.get(path.name), _file_digest(path))
        return found

    def writes(self) -> dict[str, tuple[int, int]]:
        """A file's entry changes whenever it is written, even with the same text."""
        return {x.name: (x.stat().st_mtime_ns, x.stat().st_size) for x in self.files()}


def changed(before: Digests, now: Digests) -> list[str]:
    names = sorted(name for name in before | now if before.get(name) != OUTPUT)
    return [name for name in names if before.get(name) != now.get(name)]


class FileWatch:
    """Tells an edit to the agent during a run from what the agent writes, such as a log."""

    def __init__(self, named: Inputs, digests: Digests) -> None:
        self.named, self.at_start, self.digests = named, dict(digests), dict(digests)
        self.logs = {path.name for path in named.files() if _looks_like_output(path)}
        self.writes = named.writes()
        self.doubted: set[str] = set()  # written during the first call, by the agent or not
        self.is_first_call = True

    def edited(self, is_later_call: bool) -> list[str]:
        """Asked after each call. `is_later_call`: one has begun and answered since the first."""
        writes = self.named.writes()
        if self.is_first_call:
            written = {x for x in self.writes if writes.get(x) != self.writes[x] and not is_code(x)}
            self.digests |= dict.fromkeys(written, OUTPUT)
            self.doubted = written - self.logs
            self.writes, self.is_first_call = writes, False
        elif is_later_call:  # the agent would have written its own file again
            once = [x for x in self.doubted if writes.get(x) == self.writes.get(x)]
            self.digests |= {x: self.at_start[x] for x in once if x in self.at_start}
            self.doubted.clear()
        edited = []
        for name in changed(self.digests, self.named.digests()):
            if name in self.digests and name not in self.logs:
                if is_code(name) or Path(name).suffix in _TYPED:
                    edited.append(name)
                    continue
                warn(f"{name} changed during the run; unless the tool wrote it, give --fresh")
            self.digests[name] = OUTPUT
        return edited


def own_program(command: str, folder: Path, has_version: bool) -> list[str]:
    """The command's file, unless it is an interpreter or an installed tool with a version."""
    if not (found := shutil.which(command)):
        return []
    path = Path(found).resolve()
    if os.sep in command and any(path.is_relative_to(x.resolve()) for x in (folder, Path.cwd())):
        return [os.path.abspath(found)]
    if path.parent.name == "shims" or (has_version and os.sep not in command):
        return []
    with path.open("rb") as file:
        return [os.path.abspath(found)] if file.read(2) == b"#!" else []


def named_in(words: list[str], env: dict[str, str], folder: Path, key: str | None) -> Inputs:
    """A secret is left out: nothing of it is stored, and a new key is not a new agent."""
    words = [*words, *(text for name, text in env.items() if not _SECRET.search(name))]
    names = {name for word in words for name in VARIABLE.findall(word)} - {key, *_OF_MACHINE}
    values = [
        (x, os.environ[x]) for x in sorted(names) if x in os.environ and not _SECRET.search(x)
    ]
    paths: dict[Path, None] = {}
    for word in map(os.path.expandvars, words):
        for part in (word, *_SEPARATORS.split(word)):
            if re.search(r"[./]", part) and not re.search(r"^/(dev|proc)/|\.log$", part):
                places = [base / os.path.expanduser(part) for base in (folder, Path.cwd())]
                paths[Path(os.path.abspath(next(filter(os.path.isfile, places), places[0])))] = None
    return Inputs(tuple(paths), digest(values) if values else "")
