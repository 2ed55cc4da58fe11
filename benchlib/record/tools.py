"""Tools as YAML declares them, and the checks made before any call."""

import os
import re
import shlex
import shutil
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from benchlib import taxonomy, workspace
from benchlib.errors import InputError, InputWarning, unknown
from benchlib.files import read_group, read_text, relative_path, schema, walk
from benchlib.model import digest
from benchlib.readers.formats import Definitions
from benchlib.record.code import code_digest, function_name, import_function


class Tool(Struct, frozen=True, omit_defaults=True):
    """One entry of `agent.backends`; docs/recording.md explains the keys."""

    name: str = ""
    kind: Literal["agent", "scanner"] = "agent"
    languages: tuple[str, ...] = ()
    model: str | None = None
    prompt: str | None = None
    timeout: Annotated[float, Meta(gt=0)] = 600
    version: str | None = None
    input_price: Annotated[float, Meta(ge=0)] | None = None  # for a million tokens
    output_price: Annotated[float, Meta(ge=0)] | None = None

    command: str | None = None
    args: tuple[str, ...] = ()
    model_args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    exit_codes: tuple[int, ...] = (0,)
    version_command: tuple[str, ...] = ()
    files: dict[str, str] = {}
    rules: str | None = None

    api: Literal["openai", "openai_responses", "anthropic", "ollama"] | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    temperature: float | None = None
    retries: Annotated[int, Meta(ge=0)] = 4
    options: dict[str, Any] = {}
    headers: dict[str, str] = {}

    function: str | None = None  # module:function
    instructions: tuple[str, ...] = ()  # files outside the case that a command reads by itself
    cache_read_price: Annotated[float, Meta(ge=0)] | None = None


class LoadedTool(Tool, frozen=True):
    """A checked tool that can be called here or on a worker: the user's files have full paths."""

    rule_files: dict[str, bytes] = {}
    identity: str = ""  # a digest of the settings that can change an answer
    definitions: Definitions | None = None  # the formats and rule maps that its output is read by
    review: Callable[..., Any] | None = None  # what `function` names


class _Agents(Struct):
    default_agent: str | None = None
    backends: dict[str, Any] = {}


class _Config(Struct):
    agent: _Agents | None = None


def _setting(name: str) -> str | None:
    return os.environ.get(f"BENCHLIB_{name}") or os.environ.get(f"VIGOLIUM_{name}")


def _entries(config: workspace.StrPath | None) -> tuple[dict[str, tuple[Any, Path]], str | None]:
    """Each backend as written with its file, and the default one. The user's config wins."""
    named = config or _setting("CONFIG")
    usual = [workspace.output(name) for name in ("benchlib.yaml", "vigolium-configs.yaml")]
    usual.append(Path.home() / ".vigolium/vigolium-configs.yaml")
    own = workspace.resolve(named) if named else next(filter(Path.is_file, usual), None)
    entries, default = dict[str, tuple[Any, Path]](), None
    for path in filter(None, (*workspace.definitions("tools").values(), own)):
        agents = schema.load(path, _Config).agent
        if agents:
            entries |= {name: (entry, path) for name, entry in agents.backends.items()}
            default = agents.default_agent or default
        elif named or path != own:
            raise InputError(f"{path}: no `agent` key; put your tools under agent.backends")
    return entries, _setting("AGENT") or default


def _tool(name: str, entry: Any, path: Path) -> Tool:
    where = f"{path}: {name}"
    tool = schema.convert(entry, Tool, where)
    # Vigolium's backends have keys of their own, so a strange one is no error.
    if strange := [key for key in entry if schema.key_name(key) not in Tool.__struct_fields__]:
        message = f"{where}: ignored: {', '.join(map(str, strange))}; see docs/recording.md"
        warnings.warn(message, InputWarning, stacklevel=2)
    files = {relative_path(file, where): text for file, text in tool.files.items()}
    return replace(tool, name=name, files=files)


def declared(config: workspace.StrPath | None = None) -> dict[str, Tool]:
    """Every tool. `load_tool` reads only the chosen one, so that another's fault cannot stop it."""
    return {name: _tool(name, *entry) for name, entry in _entries(config)[0].items()}


def find_command(command: str) -> str | None:
    """On the PATH, or else installed beside benchlib."""
    return shutil.which(command) or shutil.which(command, path=Path(sys.executable).parent)


def _anchor(word: str, folder: Path) -> str:
    """Calls run in a temporary folder, so a relative path to the user's file must be made full."""
    if word.startswith("~/"):
        return os.path.expanduser(word)
    if "/" not in word and "." not in word:
        return word
    paths = (base / word for base in (folder, Path.cwd()))
    return next((os.path.abspath(path) for path in paths if os.path.isfile(path)), word)


def _rules(tool: Tool, folder: Path) -> dict[str, bytes]:
    if not any("{rules}" in word for word in tool.args):
        if tool.rules:
            raise InputError(f"{tool.name}: rules would not reach it; add {{rules}} to its args")
        return {}
    if not tool.rules:
        raise InputError(f"{tool.name}: needs rules; give a file or folder with --rules")
    path = folder / tool.rules if (folder / tool.rules).exists() else workspace.resolve(tool.rules)
    if path.is_file():
        files = {path.name: path}
    else:
        files = {file.relative_to(path).as_posix(): file for file in walk(path)}
    return read_group(files, f"the rules of {tool.name}")


def _warn_of_unused_keys(tool: Tool, where: str) -> None:
    if tool.api or tool.function:
        kind, keys = "an API" if tool.api else "a function", "args model_args env exit_codes files"
    else:
        kind, keys = (
            "a command",
            "base_url max_tokens max_completion_tokens temperature retries options headers",
        )
    if tool.kind == "scanner":
        kind, keys = "a scanner", f"{keys} prompt"
    if unused := [key for key in keys.split() if getattr(tool, key) != getattr(Tool(), key)]:
        message = f"{where}: no effect on {kind}: {', '.join(unused)}"
        warnings.warn(message, InputWarning, stacklevel=3)


def _instructions(tool: Tool) -> list[str]:
    """The texts that a client adds to every prompt, and that no option of it keeps out."""
    texts = []
    for path in dict.fromkeys(Path(os.path.expandvars(x)).expanduser() for x in tool.instructions):
        if path.is_file() and (text := read_text(path).strip()):
            message = (
                f"{tool.name} adds {path} to every prompt, so an edit to it starts a new run; "
                "move it away to measure the agent alone"
            )
            warnings.warn(message, InputWarning, stacklevel=3)
            texts.append(text)
    return texts


def header_variables(tool: Tool) -> list[str]:
    return re.findall(r"\$\{?(\w+)", " ".join(tool.headers.values()))


def _check_key(variable: str | None, where: str) -> None:
    if variable and not os.environ.get(variable, "").strip():
        # Someone may have put the key itself there.
        shown = variable if re.fullmatch(r"[A-Z][A-Z\d]*(_[A-Z\d]+)+|[A-Z]+", variable) else None
        raise InputError(
            f"{where}: the key is missing; "
            f"set {shown or 'the variable that api_key_env or headers names'} in the environment"
        )


def _command(tool: Tool, folder: Path, where: str) -> tuple[str, list[str]]:
    """The program, and any arguments that were written into `command`."""
    line = tool.command or ""
    readings = [[line]]
    with suppress(ValueError):
        readings.append(shlex.split(line) or [line])
    for program, *args in readings:
        anchored = _anchor(program, folder)
        for command in [anchored] if "/" in program else [program, anchored]:
            if find_command(command):
                return command, args
    raise InputError(
        f"{where}: the command {line!r} is not found or not executable; install it or fix PATH"
    )


def load_tool(
    name: str | Callable[..., Any] | None,
    config: workspace.StrPath | None = None,
    *,
    model: str | None = None,
    rules: str | None = None,
    timeout: float | None = None,
    version: str | None = None,
    needs_key: bool = True,
) -> LoadedTool:
    """Find a tool and check that it could be called. Only a function's module is run."""
    tools, default = _entries(config)
    review = None
    if callable(name):
        review, name = name, function_name(name)
    if name and (review or (":" in name and name not in tools)):
        tools[name] = {"function": name}, Path("function")
    name = name or default
    if not name:
        raise InputError(
            f"no tool named; name one of {', '.join(sorted(tools))}, or set default_agent"
        )
    if name not in tools:
        raise InputError(
            f"{unknown('tool', name, tools)}; or declare it in a file given with --config"
        )
    tool, path = _tool(name, *tools[name]), tools[name][1]
    languages = tuple(map(taxonomy.language, tool.languages))
    tool = replace(
        tool,
        languages=languages,
        model=model or tool.model,
        rules=os.path.abspath(workspace.resolve(rules)) if rules else tool.rules,
        version=version or tool.version,
    )
    where = f"{path}: {name}"
    ways = [way for way in (tool.command, tool.api, tool.function) if way]
    if len(ways) != 1 or (tool.kind == "scanner" and not tool.command):
        raise InputError(f"{where}: give either `command` or, for an agent, `api` or `function`")
    if tool.function and not review:
        review = import_function(tool.function, path.parent, where)
    command, first = _command(tool, path.parent, where) if tool.command else (None, [])
    if tool.api and not (tool.base_url or "").startswith(("http://", "https://")):
        raise InputError(f"{where}: base_url must start with http:// or https://; fix it")
    if needs_key:
        for variable in (tool.api_key_env, *header_variables(tool)):
            _check_key(variable, where)
    _warn_of_unused_keys(tool, where)
    if not tool.model and (tool.api or any("{model}" in word for word in tool.args)):
        raise InputError(f"{where}: no model; give one with --model or the key `model`")
    if model and tool.command and not any("{model}" in x for x in tool.args + tool.model_args):
        raise InputError(f"{where}: --model would not reach it; add {{model}} to its args")
    extra = tool.model_args if tool.model else ()
    words = tool.args if "{model_args}" in tool.args else (*tool.args, "{model_args}")
    args = first + [x for word in words for x in (extra if word == "{model_args}" else [word])]
    args = [word if word in tool.files else _anchor(word, path.parent) for word in args]
    args = [word.replace("{model}", tool.model or "") for word in args]
    own_rules = _rules(tool, path.parent)
    # Settings that cannot change an answer, or that belong to one machine, do not make a new run.
    same = {"timeout", "retries", "input_price", "output_price", "api_key_env", "rules", "prompt"}
    same |= {"cache_read_price", "instructions"}
    settings = [(k, getattr(tool, k)) for k in Tool.__struct_fields__ if k not in same]
    identity = digest([(k, v) for k, v in settings if v != getattr(Tool(), k)], own_rules)
    if unseen := [code_digest(review)] if review else _instructions(tool):
        identity = digest(identity, unseen)
    asking = tool.version_command[0].split() if len(tool.version_command) == 1 else None
    tool = replace(
        tool,
        command=command,
        args=tuple(args),
        timeout=timeout or tool.timeout,
        prompt=tool.prompt and _anchor(tool.prompt, path.parent),
        version_command=tuple(_anchor(x, path.parent) for x in asking or tool.version_command),
    )
    return LoadedTool(
        **asdict(tool),
        rule_files=own_rules,
        identity=identity,
        definitions=Definitions(tool.name).loaded(),
        review=review,
    )
