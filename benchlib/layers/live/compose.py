"""Docker targets. Compose starts and stops them; the SDK gives status, ports, logs and clean-up."""

import json
import shlex
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from benchlib.errors import InputError
from benchlib.files import programs

COMPOSE_SECONDS = 900


class Unreachable(Exception):
    """The target cannot be had here. The message says why, and gives the command that starts it."""


class Service(Struct, frozen=True):
    """One container of a compose project."""

    name: str
    container: str
    status: str  # Docker's word: running, exited, ...
    ports: tuple[str, ...]  # "127.0.0.1:5101->5000/tcp"


def up_command(compose_file: Path) -> str:
    return shlex.join(["docker", "compose", "-f", str(compose_file), "up", "-d", "--build"])


def compose_up(compose_file: Path) -> None:
    """Build and start the project, and leave it running."""
    _Project(compose_file).run("up", "--detach", "--build")


def compose_down(compose_file: Path, images: bool = False) -> None:
    """Stop and remove the project's containers, and with `images` those that it built."""
    project = _Project(compose_file)
    project.run("down", *(["--rmi", "local"] if images else []))
    with project.containers() as leftovers:  # of services that the file no longer has
        for container in leftovers:
            container.remove(force=True)


def compose_status(compose_file: Path) -> list[Service]:
    return _Project(compose_file).services()


def compose_logs(compose_file: Path) -> str:
    """The last lines of each container, each after its service's name."""
    with _Project(compose_file).containers() as containers:
        return "\n".join(
            f"{_service(container).name} | {line}"
            for container in containers
            for line in container.logs(tail=100).decode(errors="replace").splitlines()
        )


@contextmanager
def started(compose_file: Path) -> Iterator[None]:
    """Start what is not running, and afterwards stop only that."""
    project = _Project(compose_file)
    before = project.services()
    running = {service.name for service in before if service.status == "running"}
    missing = [name for name in project.wanted if name not in running]
    if not missing:
        yield
        return
    # Containers that were there before are the user's, so they are stopped but not removed.
    undo = ["stop", *missing] if before else ["down"]
    with programs.if_killed(*project.command, *undo):
        try:
            project.run("up", "--detach", "--build", "--no-recreate")
            yield
        except BaseException:
            with suppress(Unreachable):  # the first failure is the one to report
                project.run(*undo)
            raise
        project.run(*undo)


class _Project:
    def __init__(self, compose_file: Path) -> None:
        self.file = Path(compose_file)
        if not self.file.is_file():
            raise InputError(f"{self.file}: no such compose file; check the path")
        self.command = [*self._tool(), "-f", str(self.file.resolve())]
        config = json.loads(self.run("config", "--format", "json"))
        self.name: str = config["name"]
        self.wanted: list[str] = sorted(config.get("services", ()))

    def _unreachable(self, cause: str) -> Unreachable:
        return Unreachable(f"{cause}; start the app with: {up_command(self.file)}")

    def _tool(self) -> list[str]:
        for tool in (["docker", "compose"], ["docker-compose"]):
            with suppress(programs.Failed):
                if not programs.run([*tool, "version", "--short"], 30).startswith(b"1."):
                    return tool
        raise self._unreachable("Docker Compose 2 or later is not installed")

    def run(self, *arguments: str) -> bytes:
        try:
            return programs.run([*self.command, *arguments], COMPOSE_SECONDS)
        except programs.TooSlow:
            raise self._unreachable(f"Compose took over {COMPOSE_SECONDS} seconds") from None
        except programs.Failed as cause:
            if arguments[0] == "config":  # it needs no engine, so the file is at fault
                raise InputError(f"{self.file}: Compose cannot read it ({cause}); fix it") from None
            raise self._unreachable(f"compose {arguments[0]} failed ({cause})") from None

    @contextmanager
    def containers(self) -> Iterator[list[Any]]:
        import docker

        label = {"label": f"com.docker.compose.project={self.name}"}
        try:
            with closing(docker.from_env()) as engine:
                found = engine.containers.list(all=True, filters=label, ignore_removed=True)
                yield sorted(found, key=lambda container: container.name)
        except docker.errors.APIError as error:
            raise self._unreachable(f"Docker refused ({programs.cause_in(str(error))})") from None
        except (docker.errors.DockerException, OSError):
            raise self._unreachable("no Docker engine answers") from None

    def services(self) -> list[Service]:
        with self.containers() as containers:
            return [_service(container) for container in containers]


def _service(container: Any) -> Service:
    ports = tuple(
        f"{binding['HostIp']}:{binding['HostPort']}->{port}"
        for port, bindings in sorted(container.ports.items())
        for binding in bindings or ()
    )
    name = container.labels.get("com.docker.compose.service", container.name)
    return Service(name, container.name, container.status, ports)
