"""What a tool call is: a read, a search or a listing, and whether it reaches outside the case."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from itertools import chain
from typing import Any

from benchlib.model import Step
from benchlib.taxonomy import spellings

_HOME = "/staged"  # a recording's name for the folder that the tool was given
_WORDS = {name: re.compile(pattern, re.I) for name, pattern in spellings("tool_calls").items()}
_SHELL = re.compile(r"""\S*sh +-\w*c +(["'])(.*)\1\s*""", re.S)
_TOKEN = re.compile(r"""(?:'[^']*+'|\\?"[^"]*+"|[^\s;|&()<>`'"])++|\|\||[;|&(`\n]""")
_RUN_BY_OTHERS = ("grep", "rg", "cat")  # as in `git grep` and `xargs cat`


def decoded(text: str) -> Any:
    """The object or list that the text is, or else the text."""
    if text.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text


def _arguments(step: Step) -> dict[str, Any]:
    given = decoded(step.input)
    if isinstance(given, dict):
        return given
    if _WORDS["shell"].search(step.tool):
        return {"command": given}
    return {"pattern" if _WORDS["search"].search(step.tool) else "path": given}


def _pipelines(step: Step) -> Iterator[list[list[str]]]:
    """Those of a shell call, each as the words of its commands, with their quotes."""
    given = _arguments(step)
    script = given.get("command") or given.get("cmd") or ""
    if isinstance(script, list):
        script = script[-1] if "-lc" in script or "-c" in script else " ".join(map(str, script))
    if wrapped := _SHELL.fullmatch(script := str(script)):
        script = wrapped[2].replace("'\"'\"'", "'").replace("'\\''", "'")
    pipeline: list[list[str]] = [[]]
    for token in [*_TOKEN.findall(script), ";"]:
        if token == "|":
            pipeline.append([])
        elif token not in ("||", *";&(`\n"):
            pipeline[-1].append(token if pipeline[-1] else posixpath.basename(token))
        elif any(pipeline):
            yield [words for words in pipeline if words]
            pipeline = [[]]


def _kind(names: list[str]) -> str:
    if all(_WORDS["list"].search(name) for name in names):
        return "list"
    kinds = ("delegate", "search", "read")
    return next((x for x in kinds if any(map(_WORDS[x].search, names))), "other")


def kinds_of(step: Step) -> set[str]:
    """What the tool, or each of its pipelines, does: delegate, search, read, list or other."""
    kinds = set()
    for pipeline in _pipelines(step):
        inner = [x for words in pipeline for x in words if x in _RUN_BY_OTHERS]
        kinds.add(_kind([words[0] for words in pipeline] + inner))
    return (kinds or {_kind([step.tool])}) - {"list"} or {"list"}


def is_searched(name: str, given: dict[str, Any]) -> bool:
    """Whether a file is among those that gemini's search was given."""
    folder = posixpath.normpath(posixpath.join(_HOME, str(given.get("dir_path") or ".")))
    glob = str(given.get("include_pattern") or "*").replace("**/", "*")
    head, _, rest = glob.partition("{")
    choices, _, tail = rest.partition("}")
    fits = any(fnmatch(f"/{name}", f"*/{head}{x}{tail}") for x in choices.split(","))
    return fits and f"{_HOME}/{name}/".startswith(f"{folder}/")


def _paths(words: list[str]) -> list[str]:
    """A pattern is no path: a reviewer may well search for `../` or `/etc/passwd`."""
    program, *rest = words
    rest = [word for word in rest if not word.startswith("-")]
    if _WORDS["takes_pattern"].search(program):
        rest = [word for word in rest[1:] if "'" not in word and '"' not in word]
    return [word.strip("\\'\"") for word in rest]


def _beyond(folder: str, path: str) -> str:
    if re.match(r"(?:https?|ftp|ssh|git)://", path):
        return "network"
    full = posixpath.normpath(posixpath.join(folder, path))
    if ".git" in full.split("/"):
        return "git history"
    is_inside = f"{full}/".startswith((f"{_HOME}/", "/dev/"))
    return "" if is_inside and not path.startswith(("~", "$HOME")) else "another folder"


def outside(step: Step) -> str:
    """Where the call tried to reach, if beyond the case: `network`, `git history` or a folder."""
    if _WORDS["web"].search(step.tool):
        return "network"
    folder, found = _HOME, []
    for words in chain.from_iterable(_pipelines(step)):
        command = " ".join(words)
        found += [x for x in ("network", "git history") if _WORDS[x].match(command)]
        paths = _paths(words)
        found += [_beyond(folder, path) for path in paths]
        if words[0] == "cd" and paths:
            folder = posixpath.join(folder, paths[0])[-4096:]
    if _WORDS["git history"].match(step.tool):
        found.append("git history")
    for key, value in _arguments(step).items():
        if _WORDS["path_key"].search(key) or (key == "pattern" and kinds_of(step) == {"list"}):
            found += [_beyond(_HOME, str(x)) for x in (value if type(value) is list else [value])]
    return next(filter(None, found), "")


def wasted(steps: Sequence[Step]) -> list[bool]:
    """For each call, whether it failed, or brought just what the same call had brought before."""
    first: dict[tuple[str, str, str], int] = {}
    return [
        step.failed or first.setdefault((step.tool, step.input, step.output), n) != n
        for n, step in enumerate(steps)
    ]
