"""Makes the copy of a stub that is run, so that builds never land among its sources."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from benchlib import files
from benchlib.errors import InputError
from benchlib.layers.live.process import Unreachable, last_logged, spawn
from benchlib.model import Launch, Stub, digest

PREPARE_SECONDS = 600


def launch_of(stub: Stub) -> Launch:
    if stub.launch is None or not stub.launch.command:
        fix = "add one to its ground_truth.yaml, or start the app with Docker"
        raise InputError(f"{stub.root}: the stub has no launch command; {fix}")
    return stub.launch


def start_command(stub: Stub) -> str:
    """What a user would type to start the stub."""
    launch = launch_of(stub)
    steps = [("cd", str(stub.root)), launch.prepare, launch.command]
    return " && ".join(shlex.join(step).replace("'{python}'", "python") for step in steps if step)


def stage(stub: Stub, twin: bool, scratch: Path) -> Path:
    """A folder that is ready to run. The twin's files are laid over the stub's."""
    launch = launch_of(stub)
    if twin and not (stub.twin and (stub.root / stub.twin).is_dir()):
        raise InputError(f"{stub.root}: the stub has no fixed twin; name its folder under `twin`")
    if launch.requires and (fault := _run(launch.requires, stub.root, scratch)):
        raise Unreachable(
            f"{stub.name} lacks its toolchain ({fault}); "
            f"{launch.install or 'install it'}, then: {start_command(stub)}"
        )
    sources = _sources(stub, twin)
    if not launch.prepare:
        _copy(sources, scratch / "app")
        return scratch / "app"

    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "benchlib", "stubs")
    folder = cache.absolute() / f"{stub.name}-{digest(launch.prepare, sources)}"
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not (folder / ".prepared").exists():
                shutil.rmtree(folder, ignore_errors=True)
                if twin and sources != _sources(stub, False):  # reuse the stub's downloads
                    ready = stage(stub, False, scratch)
                    marker = shutil.ignore_patterns(".prepared")
                    shutil.copytree(ready, folder, symlinks=True, ignore=marker)
                _copy(sources, folder)
                if fault := _run(launch.prepare, folder, scratch):
                    fix = f"to see why: {start_command(stub)}"
                    raise Unreachable(f"{stub.name} could not be built ({fault}); {fix}")
                (folder / ".prepared").touch()
    except OSError as error:
        fix = "set XDG_CACHE_HOME to a folder that can"
        raise InputError(f"{cache}: cannot be written ({error.strerror}); {fix}") from None
    return folder


def _sources(stub: Stub, twin: bool) -> dict[str, tuple[bytes, bool]]:
    """Each file's content, and whether it is executable."""
    fixed = stub.root / stub.twin if stub.twin else None
    own = (p for p in files.walk(stub.root) if not (fixed and p.is_relative_to(fixed)))
    paths = {str(path.relative_to(stub.root)): path for path in own}
    if twin and fixed:
        paths |= {str(path.relative_to(fixed)): path for path in files.walk(fixed)}
    paths.pop("ground_truth.yaml", None)
    contents = files.read_group(paths, f"the source of the stub {stub.name}")
    return {name: (contents[name], os.access(path, os.X_OK)) for name, path in paths.items()}


def _copy(sources: dict[str, tuple[bytes, bool]], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, (content, executable) in sources.items():
        files.write(folder / name, content)
        (folder / name).chmod(0o755 if executable else 0o644)


def _run(command: Sequence[str], folder: Path, scratch: Path) -> str:
    """What went wrong, or nothing."""
    log = scratch / "step.log"
    try:
        with spawn(command, folder, log) as child:
            failed = child.wait(PREPARE_SECONDS)
    except OSError as error:
        return f"{command[0]}: {error.strerror}"
    except subprocess.TimeoutExpired:
        return f"not done in {PREPARE_SECONDS} seconds"
    return last_logged(log) if failed else ""
