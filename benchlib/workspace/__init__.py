"""Finds the user's workspace, else the bundled one, and the defaults that it sets."""

import os
import re
from functools import cache
from pathlib import Path

from benchlib.errors import InputError, unknown
from benchlib.files import is_yaml, read_text, schema, walk
from benchlib.workspace.settings import Settings, load_settings

FOLDERS = ("corpus", "definitions", "fixtures", "notebooks", "stubs")
RUNS = "fixtures/runs"
CONFIG = "benchlib.yaml"
StrPath = str | os.PathLike[str]


@cache
def bundled() -> Path:
    """The data that ships with benchlib: inside the wheel, or the checkout itself."""
    package = Path(__file__).resolve().parents[1]
    return package / "bundled" if (package / "bundled").is_dir() else package.parent


def is_workspace(path: Path) -> bool:
    return (path / "definitions").is_dir() and sum((path / name).is_dir() for name in FOLDERS) > 1


def _is_top(path: Path) -> bool:
    """Laid out as a workspace, or with a config that names a suite. One of tools alone is none."""
    if is_workspace(path):
        return True
    return (path / CONFIG).is_file() and bool(re.search(r"(?m)^suite *:", read_text(path / CONFIG)))


def own() -> Path | None:
    """`BENCHLIB_WORKSPACE`, or the nearest workspace up from here."""
    if named := os.environ.get("BENCHLIB_WORKSPACE"):
        if not Path(named).is_dir():
            raise InputError(f"BENCHLIB_WORKSPACE: {named} is not a folder; fix or unset it")
        return Path(named).resolve()
    return next(filter(_is_top, (Path.cwd(), *Path.cwd().parents)), None)


def folder(name: str) -> Path:
    """`name`, such as `fixtures/runs`, where the user has it, else the bundled one."""
    mine = output(name)
    if mine.exists() or (own() and output(name.split("/")[0]).exists()):
        return mine
    return bundled() / name


def output(name: str) -> Path:
    """Where to write `name`: in the workspace or else here, never among the bundled files."""
    return (own() or Path.cwd()) / name


def stated() -> Settings:
    """What the workspace's config states. A flag or an argument wins over it."""
    config = output(CONFIG)
    return schema.load_once(load_settings, config) if config.is_file() else Settings()


def _own_suite() -> Path | None:
    """The stated suite, or else one at the top of a workspace that has no corpus."""
    if name := stated().suite:
        mine = output(os.path.expanduser(name))
        try:
            return mine if mine.exists() else resolve(name)
        except InputError as error:
            raise InputError(f"{output(CONFIG)}: suite: {error}") from None
    if output("corpus").exists():
        return None
    return next(filter(Path.is_file, map(output, ("suite.json", "suite.yaml", "suite.yml"))), None)


def suite() -> Path:
    """The suite to use if none is given."""
    return _own_suite() or folder("corpus")


def runs() -> Path:
    """The runs to use if none are given. The bundled ones say nothing about another suite."""
    return output(RUNS) if stated().suite or _own_suite() else folder(RUNS)


def runs_out(given: StrPath | None) -> Path:
    """Where to save runs. As for an input, a folder that is not here may be the workspace's."""
    if not given:
        return output(RUNS)
    is_at_top = not Path(given).exists() and output(str(given)).is_dir()
    return output(str(given)) if is_at_top else Path(given)


def baseline() -> Path:
    """The stated baseline, which is a path or a recording's name; else the one named so."""
    name = os.path.expanduser(stated().baseline or "baseline")
    is_path = "/" in name or name.endswith(".jsonl") or output(name).is_file()
    return output(name if is_path else f"{RUNS}/{name}.jsonl")


def is_bundled(path: Path) -> bool:
    """Whether this ships with benchlib, and so is not the user's to write to."""
    inside = any(path.is_relative_to(bundled() / name) for name in FOLDERS)
    return inside and own() != bundled()


def resolve(path: StrPath) -> Path:
    """A path as given, or else in the workspace, so that notebooks work from their own folder."""
    given = Path(path).expanduser()
    if given.exists():
        return given
    if output(str(given)).exists():
        return output(str(given))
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
