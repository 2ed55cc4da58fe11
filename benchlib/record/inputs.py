"""What a command is besides its settings: the files and variables that those name."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from benchlib import taxonomy
from benchlib.model import digest

ENVIRONMENT = "$env"  # the name of the one digest of all variables
OUTPUT = ""  # in place of a digest, for a file that the command writes itself
_MAX_BYTES = 16 << 20  # a larger file, such as a model's weights, is known by its size
_SECRET = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?|AUTHORIZATION)(_?\d+|_ID)?$", re.I)
_OF_MACHINE = ("HOME", "PATH", "PWD", "TMPDIR")
_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)")
_SEPARATORS = re.compile(r"""[\s=@,:;<>|&()'"]+""")  # as in `--system=a.txt`, or a shell's line

Digests = dict[str, str]  # by a file's name, which holds no path of this machine


def is_code(name: str) -> bool:
    return bool(taxonomy.language_of(name)) or name.endswith(".sh")


def _file_digest(path: Path) -> str:
    """The same after a checkout with other line ends, or an install for another interpreter."""
    if path.stat().st_size > _MAX_BYTES:
        return digest(path.stat().st_size)
    return digest(re.sub(rb"\A#!/.*", b"", path.read_bytes().replace(b"\r\n", b"\n")))


class Inputs(NamedTuple):
    paths: tuple[Path, ...] = ()  # some may not exist
    variables: str = ""  # a digest of their values, if any are named

    def files(self) -> list[Path]:
        return [x for x in self.paths if os.path.isfile(x) and os.access(x, os.R_OK)]

    def digests(self) -> Digests:
        found = {ENVIRONMENT: self.variables} if self.variables else {}
        for path in self.files():
            found[path.name] = digest(found.get(path.name), _file_digest(path))
        return found


def changed(before: Digests, now: Digests) -> list[str]:
    names = sorted(name for name in before | now if before.get(name) != OUTPUT)
    return [name for name in names if before.get(name) != now.get(name)]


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
    names = {name for word in words for name in _VARIABLE.findall(word)} - {key, *_OF_MACHINE}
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
