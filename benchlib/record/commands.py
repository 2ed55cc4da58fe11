"""Runs a command on a temporary copy, and ends all that it started."""

import json
import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from benchlib.errors import InputError
from benchlib.files import decode_output
from benchlib.files.programs import process_group
from benchlib.model import Step, Usage, digest
from benchlib.readers.signs import Failure
from benchlib.readers.streams import read_atif
from benchlib.record import traces
from benchlib.record.tools import LoadedTool, Tool, find_command, header_variables

MAX_OUTPUT_BYTES = 256 << 20
KEPT_CHARS = 2000  # from each end of output that is too long to read
# These can name the suite or the case, or lead to the checkout that the labels are in, or the job.
_TELLTALE = re.compile(
    r"""(BENCHLIB|NYX_BENCH|VIGOLIUM|PYTEST)_.* | MAKEFLAGS | MFLAGS | ARGS | OLDPWD | INIT_CWD
    | GIT_(.*DIR|.*DIRECTOR(Y|IES)|WORK_TREE|INDEX_FILE|PREFIX|URL|BRANCH|COMMIT) | JPY_SESSION_NAME
    | (GITHUB|BUILDKITE|BITBUCKET|CIRCLE)_(?!.*(TOKEN|KEY|PAT)$).* | (RUNNER|CI)_.*
    | ACTIONS_(?!ID_TOKEN).* | WORKSPACE | BUILD_(SOURCE|REPOSITORY).* | SYSTEM_.*DIRECTORY""",
    re.X,
)
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL|_PAT$|AUTHORIZATION$", re.I)
# Ctrl-C reaches neither other threads nor the tools' own process groups, so calls watch this.
stopping = threading.Event()


class Reply(NamedTuple):
    raw: str
    failure: Failure | None = None
    stderr: str = ""
    usage: Usage = Usage()  # as a function reported it
    cached_tokens: int = 0
    steps: tuple[Step, ...] | None = None
    saw_prompt: bool = True


def _environment(tool: Tool) -> dict[str, str]:
    inherited = {k: v for k, v in os.environ.items() if not _TELLTALE.fullmatch(k)}
    return inherited | {name: os.path.expandvars(value) for name, value in tool.env.items()}


def redact(text: str, tool: Tool, shortest: int = 8) -> str:
    """Take out keys. A placeholder such as `x` stays: replacing it would wreck the answer."""
    keys = {tool.api_key_env, *header_variables(tool)}
    for name, value in (dict(os.environ) | _environment(tool) | tool.headers).items():
        key = value.strip()
        is_tools_key = name in keys and len(key) >= shortest
        looks_secret = _SECRET_NAME.search(name) and len(key) >= 12
        if is_tools_key or looks_secret:
            # In a stream or a step it is within JSON, where a line break or a quote is escaped.
            escaped = [json.dumps(key, ensure_ascii=x)[1:-1] for x in (True, False)]
            for spelling in dict.fromkeys([*escaped, key]):
                for each in (spelling, spelling.replace("/", "\\/")):
                    text = text.replace(each, "[redacted]")
    return text


def hide_folders(text: str, scratch: Path, tool: Tool, program: str) -> str:
    """So that a recording holds no path of this machine."""
    folders = {str(scratch / "work"): "/staged", str(scratch): "/scratch"}
    own = [Path(word).parent for word in (program, *tool.args) if os.path.isfile(word)]
    own += [path.parent for path in own if path.name in ("bin", ".bin")]
    folders |= {
        str(p): "/local"
        for p in own
        if len(p.parts) > 2 and p.parts[:2] != ("/", "usr") and p.is_absolute()
    }
    if len(Path.home().parts) > 2:
        folders[str(Path.home())] = "~"
    for folder in sorted(folders, key=len, reverse=True):
        for spelling in (Path(folder).as_uri()[7:], folder, folder.replace("/", "\\/")):
            text = text.replace(spelling, folders[folder])
    return text


def hider(tool: Tool, scratch: Path, program: str) -> Callable[[str], str]:
    """What is done to each text before it is stored."""
    return lambda text: hide_folders(redact(text, tool), scratch, tool, program)


def start_and_end(text: str) -> str:
    if len(text) <= 2 * KEPT_CHARS:
        return text
    return f"{text[:KEPT_CHARS]}\n[... the middle is left out ...]\n{text[-KEPT_CHARS:]}"


def _read(path: Path, whole: bool = False) -> str:
    """All of it, or much more of each end than is kept, so that a key is redacted before a cut."""
    margin = 50 * KEPT_CHARS
    with path.open("rb") as file:
        if whole or path.stat().st_size <= 2 * margin:
            return decode_output(file.read())
        start = file.read(margin)
        file.seek(-margin, os.SEEK_END)
        return (start + file.read(margin)).decode(errors="replace")


def _flooded(*paths: Path) -> bool:
    return any(path.is_file() and path.stat().st_size > MAX_OUTPUT_BYTES for path in paths)


def _add_own_files(scratch: Path, tool: LoadedTool) -> None:
    # A case's own go.mod or scanner settings would hide it from a scan of the whole suite.
    for folder, _, names in os.walk(scratch / "work") if tool.files else ():
        for name in tool.files.keys() & names:
            Path(folder, name).unlink()
    own = {name: text.encode() for name, text in tool.files.items()}
    for root, group in ((scratch / "work", own), (scratch / "rules", tool.rule_files)):
        root.mkdir(exist_ok=True)
        for name, content in group.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)


def _execute(
    tool: Tool, words: list[str], prompt: str, scratch: Path, cwd: Path | None = None
) -> Failure | None:
    """Run a command, then end its whole process group. It prints to `out` and `err` in `scratch`.

    Streams go through files, so a child that keeps them open cannot hold the call up.
    """
    given, out, err = scratch / "in", scratch / "out", scratch / "err"
    outputs = (scratch / "output", scratch / "trace.json", out, err)
    given.write_text(prompt, "utf-8", "replace")
    env = _environment(tool) | ({"PWD": str(cwd)} if cwd else {})
    deadline = time.monotonic() + tool.timeout
    with (
        given.open("rb") as stdin,
        out.open("wb") as stdout,
        err.open("wb") as stderr,
        ExitStack() as stack,
    ):
        try:
            process = stack.enter_context(process_group(words, stdin, stdout, stderr, cwd, env))
        except (OSError, ValueError) as error:
            return _failed(tool, f"it could not be started: {getattr(error, 'strerror', error)}")
        while process.poll() is None and not _flooded(*outputs):
            if stopping.is_set() or time.monotonic() > deadline:
                return timed_out(tool)
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
    if _flooded(*outputs):
        return _failed(tool, f"it printed over {MAX_OUTPUT_BYTES >> 20} MiB")
    code = process.returncode
    return None if code in tool.exit_codes else _failed(tool, f"exit code {code}")


def timed_out(tool: Tool) -> Failure:
    return "timeout", f"no answer within {tool.timeout:g} s"


def _failed(tool: Tool, why: str) -> Failure:
    return "agent_error" if tool.kind == "agent" else "tool_error", why


def run_command(tool: LoadedTool, work: Path, prompt: str) -> Reply:
    """Run the tool in `work`, a `Task.folder`. Its other files go beside that."""
    program = os.path.abspath(find_command(tool.command or "") or str(tool.command))
    scratch = work.parent
    output, rules, trace = scratch / "output", scratch / "rules", scratch / "trace.json"
    _add_own_files(scratch, tool)
    if len(tool.rule_files) == 1:
        rules /= next(iter(tool.rule_files))
    home = Path(program).parent
    places = {"output": output, "dir": work, "rules": rules, "command_dir": home, "trace": trace}
    args = [re.sub(r"\{(\w+)\}", lambda m: str(places.get(m[1], m[0])), x) for x in tool.args]
    failure = _execute(tool, [program, *args], prompt, scratch, work)
    answer = output if output.is_file() else scratch / "out"
    flooded = _flooded(answer)
    hide = hider(tool, scratch, program)
    raw, complaints = hide(_read(answer, whole=not flooded)), hide(_read(scratch / "err"))
    steps = None
    if trace.is_file():
        steps = traces.stored(read_atif(_read(trace, whole=not _flooded(trace))), hide)
    if flooded:
        raw = start_and_end(raw)
    # Node ends an error with a stack trace and its details in braces.
    said = complaints.strip().split("\n")
    if said[-1] == "}":
        said = [line for line in said if line[:1].isalpha()] or said
    if failure and said[-1]:
        failure = (failure[0], f"{failure[1]}: {said[-1][:200]}")
    return Reply(raw, failure, complaints[-4000:], steps=steps)


def version_of(tool: Tool) -> str | None:
    """The declared version, or the number that the version command prints."""
    if tool.version or not tool.version_command:
        return tool.version
    program, *args = tool.version_command
    asking, words = replace(tool, timeout=60, exit_codes=(0,)), [find_command(program) or program]
    with tempfile.TemporaryDirectory() as folder:
        if failure := _execute(asking, words + args, "", Path(folder)):
            raise InputError(f"{tool.name}: {failure[1]}; fix version_command, or set `version`")
        text = _read(Path(folder, "out")).strip() or _read(Path(folder, "err"))
    plain = re.sub(r"\x1b\[[\d;]*m", "", text).strip()
    number = re.search(r"(?<![\w.])v?(\d+(\.\d+)+(-?[a-z]+\.?\d*)?)", plain, re.I)
    if number:
        return number[1]
    return plain if re.fullmatch(r"[\w .+-]{1,40}", plain) else f"build-{digest(plain)[:6]}"
