"""Tools as YAML declares them, and the checks made before any call."""

import os
import pkgutil
import re
import shlex
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from benchlib import taxonomy, workspace
from benchlib.errors import InputError, unknown, warn
from benchlib.files import load_yaml, read_group, read_text, relative_path, schema, walk
from benchlib.model import digest
from benchlib.readers.formats import Definitions
from benchlib.record import inputs
from benchlib.record.identity import code_digest
from benchlib.workspace.settings import Settings

_NO_FILE = Path("function")  # where messages place a function that no file declares
# Settings that cannot change an answer, belong to one machine, or count by their files' contents.
_NOT_IDENTITY = {"timeout", "retries", "input_price", "output_price", "cache_read_price"}
_NOT_IDENTITY |= {"api_key_env", "rules", "prompt", "instructions"}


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
    named: inputs.Inputs = inputs.Inputs()  # the files and variables that those settings name
    definitions: Definitions | None = None  # the formats and rule maps that its output is read by
    review: Callable[..., Any] | None = None  # what `function` names


class _Agents(Struct):
    default_agent: str | None = None
    backends: dict[str, Any] = {}


class _Config(Struct):
    agent: _Agents | None = None


def _setting(name: str) -> str | None:
    return os.environ.get(f"BENCHLIB_{name}") or os.environ.get(f"VIGOLIUM_{name}")


def _warn_of_settings(path: Path) -> None:
    """A file that is given with --config must not seem to set a cap or a suite."""
    config = workspace.output(workspace.CONFIG)
    keys = [key for key in Settings.__struct_fields__ if key in load_yaml(path)]
    if keys and path.resolve() != config.resolve():
        warn(f"{path}: ignored: {', '.join(keys)}; these count only in {config}")


def _entries(config: workspace.StrPath | None) -> tuple[dict[str, tuple[Any, Path]], str | None]:
    """Each backend as written with its file, and the default one. The user's config wins."""
    named = config or _setting("CONFIG")
    usual = [workspace.output(name) for name in (workspace.CONFIG, "vigolium-configs.yaml")]
    usual.append(Path.home() / ".vigolium/vigolium-configs.yaml")
    own = workspace.resolve(named) if named else next(filter(Path.is_file, usual), None)
    entries, default = dict[str, tuple[Any, Path]](), None
    for path in filter(None, (*workspace.definitions("tools").values(), own)):
        agents = schema.load(path, _Config).agent
        if agents:
            entries |= {name: (entry, path) for name, entry in agents.backends.items()}
            default = agents.default_agent or default
            if path == own:
                _warn_of_settings(path)
        elif path != own or (named and path.name != workspace.CONFIG):
            raise InputError(f"{path}: no `agent` key; put your tools under agent.backends")
    return entries, _setting("AGENT") or default


def _tool(name: str, entry: Any, path: Path) -> Tool:
    where = f"{path}: {name}"
    tool = schema.convert(entry, Tool, where)
    # Vigolium's backends have keys of their own, so a strange one is no error.
    if strange := [key for key in entry if schema.key_name(key) not in Tool.__struct_fields__]:
        warn(f"{where}: ignored: {', '.join(map(str, strange))}; see docs/recording.md")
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
    kind = "a command"
    keys = "base_url max_tokens max_completion_tokens temperature retries options headers"
    if tool.api or tool.function:
        kind = "an API" if tool.api else "a function"
        keys = "args model_args env exit_codes files"
    if tool.kind == "scanner":
        kind, keys = "a scanner", f"{keys} prompt"
    if unused := [key for key in keys.split() if getattr(tool, key) != getattr(Tool(), key)]:
        warn(f"{where}: no effect on {kind}: {', '.join(unused)}")


def _instructions(tool: Tool) -> list[str]:
    """The texts that a client adds to every prompt, and that no option of it keeps out."""
    texts = []
    for path in dict.fromkeys(Path(os.path.expandvars(x)).expanduser() for x in tool.instructions):
        if path.is_file() and (text := read_text(path).strip()):
            warn(
                f"{tool.name} adds {path} to every prompt, so an edit to it starts a new run; "
                "move it away to measure the agent alone"
            )
            texts.append(text)
    return texts


def header_variables(tool: Tool) -> list[str]:
    return inputs.VARIABLE.findall(" ".join(tool.headers.values()))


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


def _import_function(name: str, folder: Path, where: str) -> Callable[..., Any]:
    """`module:function`, from beside the config, the current folder or an installed package."""
    sys.path[:0] = [x for x in (os.path.abspath(folder), os.getcwd()) if x not in sys.path]
    try:
        function: Callable[..., Any] = pkgutil.resolve_name(name.replace(".py:", ":"))
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        raise InputError(f"{where}: cannot import {name}: {cause}") from None
    if not callable(function):
        raise InputError(f"{where}: {name} is not a function; write module:function")
    return function


def _function_name(function: Callable[..., Any]) -> str:
    if isinstance(function, partial):
        return _function_name(function.func)
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def _find_tool(name: str | None, config: workspace.StrPath | None) -> tuple[Tool, Path]:
    """The tool as it is declared, and its file."""
    tools, default = _entries(config)
    if name and ":" in name and name not in tools:
        return Tool(name=name, function=name), _NO_FILE
    name = name or default
    if not name:
        raise InputError(
            f"no tool named; name one of {', '.join(sorted(tools))}, or set default_agent"
        )
    if name not in tools:
        raise InputError(
            f"{unknown('tool', name, tools)}; or declare it in a file given with --config"
        )
    entry, path = tools[name]
    return _tool(name, entry, path), path


def _check(tool: Tool, where: str, model_given: bool) -> None:
    ways = [way for way in (tool.command, tool.api, tool.function) if way]
    if len(ways) != 1 or (tool.kind == "scanner" and not tool.command):
        raise InputError(f"{where}: give either `command` or, for an agent, `api` or `function`")
    if tool.api and not (tool.base_url or "").startswith(("http://", "https://")):
        raise InputError(f"{where}: base_url must start with http:// or https://; fix it")
    is_nyx_scan = Path(tool.command or "").name == "nyx" and "scan" in tool.args
    if is_nyx_scan and "--no-verify" not in tool.args:
        raise InputError(
            f"{where}: it would run the code under review; add --no-verify to its args, "
            "or delete this entry to get the preset"
        )
    _warn_of_unused_keys(tool, where)
    if not tool.model and (tool.api or any("{model}" in word for word in tool.args)):
        raise InputError(f"{where}: no model; give one with --model or the key `model`")
    takes_model = any("{model}" in word for word in tool.args + tool.model_args)
    if model_given and tool.command and not takes_model:
        raise InputError(f"{where}: --model would not reach it; add {{model}} to its args")


def _arguments(tool: Tool, first: list[str], folder: Path) -> tuple[str, ...]:
    """With the model filled in, and full paths. `model_args` go last unless `args` place them."""
    words = list(first)
    for word in tool.args if "{model_args}" in tool.args else (*tool.args, "{model_args}"):
        if word != "{model_args}":
            words.append(word)
        elif tool.model:
            words += tool.model_args
    words = [word if word in tool.files else _anchor(word, folder) for word in words]
    return tuple(word.replace("{model}", tool.model or "") for word in words)


def _identities(
    tool: Tool, rule_files: dict[str, bytes], review: Callable[..., Any] | None
) -> list[str]:
    """The settings' digest, then the same without secrets, if any are written in them.

    Defaults are left out, so that a new key of `Tool` starts no new runs.
    """
    settings = [
        (key, value)
        for key, value in asdict(tool).items()
        if key not in _NOT_IDENTITY and value != getattr(Tool(), key)
    ]
    found = [digest(settings, rule_files)]
    if (text := inputs.without_keys(repr(settings))) != repr(settings):
        found.append(digest(text, rule_files))
    undeclared = [code_digest(review)] if review else _instructions(tool)
    return [digest(x, undeclared) for x in found] if undeclared else found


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
    if callable(name):
        review, title = name, _function_name(name)
        tool, path = Tool(name=title, function=title), _NO_FILE
    else:
        review = None
        tool, path = _find_tool(name, config)
    where, folder = f"{path}: {tool.name}", path.parent
    tool = replace(
        tool,
        languages=tuple(map(taxonomy.language, tool.languages)),
        model=model or tool.model,
        rules=os.path.abspath(workspace.resolve(rules)) if rules else tool.rules,
        version=version or tool.version,
    )
    _check(tool, where, model_given=bool(model))
    if tool.function and not review:
        review = _import_function(tool.function, folder, where)
    command, first = _command(tool, folder, where) if tool.command else (None, [])
    if needs_key:
        for variable in (tool.api_key_env, *header_variables(tool)):
            _check_key(variable, where)
    rule_files = _rules(tool, folder)
    identities = _identities(tool, rule_files, review)  # before paths of this machine go in
    asking = tool.version_command[0].split() if len(tool.version_command) == 1 else None
    tool = replace(
        tool,
        command=command,
        args=_arguments(tool, first, folder),
        timeout=timeout or tool.timeout,
        prompt=tool.prompt and _anchor(tool.prompt, folder),
        version_command=tuple(_anchor(x, folder) for x in asking or tool.version_command),
    )
    named = inputs.Inputs()
    if command:
        words = inputs.own_program(command, folder, bool(tool.version_command))
        words += [word for word in tool.args if word not in tool.files]
        named = inputs.named_in(words, tool.env, folder, tool.api_key_env)
    return LoadedTool(
        **asdict(tool),
        rule_files=rule_files,
        identity=identities[-1],
        named=named._replace(with_keys=identities[0]),
        definitions=Definitions(tool.name).loaded(),
        review=review,
    )
