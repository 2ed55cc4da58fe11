"""Finds the user's workspace, else the bundled one."""

import os
from pathlib import Path

from benchlib.errors import InputError, unknown
from benchlib.files import is_yaml, walk

FOLDERS = ("corpus", "definitions", "fixtures", "notebooks", "stubs")
RUNS = "fixtures/runs"
StrPath = str | os.PathLike[str]


def bundled() -> Path:
    """The data that ships with benchlib: inside the wheel, or the checkout itself."""
    package = Path(__file__).resolve().parents[1]
    return package / "bundled" if (package / "bundled").is_dir() else package.parent


def is_workspace(path: Path) -> bool:
    return (path / "definitions").is_dir() and sum((path / name).is_dir() for name in FOLDERS) > 1


def own() -> Path | None:
    """`BENCHLIB_WORKSPACE`, or the nearest folder up from here that is laid out as a workspace."""
    if named := os.environ.get("BENCHLIB_WORKSPACE"):
        if not Path(named).is_dir():
            raise InputError(f"BENCHLIB_WORKSPACE: {named} is not a folder; fix or unset it")
        return Path(named).resolve()
    return next(filter(is_workspace, (Path.cwd(), *Path.cwd().parents)), None)


def folder(name: str) -> Path:
    """`name`, such as `fixtures/runs`, where the user has it, else the bundled one."""
    mine = output(name)
    if mine.exists() or (own() and output(name.split("/")[0]).exists()):
        return mine
    return bundled() / name


def output(name: str) -> Path:
    """Where to write `name`: in the workspace or else here, never among the bundled files."""
    return (own() or Path.cwd()) / name


def is_bundled(path: Path) -> bool:
    """Whether this ships with benchlib, and so is not the user's to write to."""
    inside = any(path.is_relative_to(bundled() / name) for name in FOLDERS)
    return inside and own() != bundled()


def resolve(path: StrPath) -> Path:
    """A path as given, or else in the workspace, so that notebooks work from their own folder."""
    given = Path(path).expanduser()
    if given.exists():
        return given
    if given.parts and given.parts[0] in FOLDERS and folder(given.as_posix()).exists():
        return folder(given.as_posix())
    for suites in (folder("definitions/suites"), bundled() / "definitions/suites"):
        if len(given.parts) == 1 and (suites / given).is_dir():  # a suite by name: `advisories`
            return suites / given
    raise InputError(f"{given}: no such file or folder; check the path")


def yaml_files(directory: Path) -> list[Path]:
    found = walk(directory) if directory.is_dir() else ()
    return [path for path in found if is_yaml(path)]


def definitions(kind: str) -> dict[str, Path]:
    """The YAML files in `definitions/<kind>` by name; the workspace's override the bundled."""
    roots = (bundled() / "definitions", folder("definitions"))
    return {path.stem: path for root in roots for path in yaml_files(root / kind)}


def definition(kind: str, name: StrPath) -> Path:
    """A profile or a prompt, by name or by path."""
    known = definitions(kind)
    if str(name) in known:
        return known[str(name)]
    if Path(name).suffix or Path(name).is_file():
        return resolve(name)
    raise unknown(kind.removesuffix("s"), str(name), known)


def bundled_files() -> dict[str, bytes]:
    """The bundled workspace, by path."""
    found = (x for name in FOLDERS for x in walk(bundled() / name, hidden=(".dockerignore",)))
    return {path.relative_to(bundled()).as_posix(): path.read_bytes() for path in found}
