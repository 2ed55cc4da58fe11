"""For layer 4: finds the app that a definition names, starts it, and scans it."""

import difflib
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from benchlib import workspace
from benchlib.errors import InputError, unknown
from benchlib.files import inside
from benchlib.layers import live
from benchlib.layers.answers import StubAnswer, find_stub, stub_names
from benchlib.layers.definitions import E2E, App
from benchlib.suites.stubs import Stub


class ScanOptions(NamedTuple):
    """What the user allows and demands of the apps."""

    required: bool = False  # an unreachable one is a failure, not a skip
    allow_remote: bool = False
    docker: bool = False  # compose files may be started


class Scan(NamedTuple):
    definition: str
    answer: StubAnswer
    app: App
    stub: Stub | None
    result: live.ScanResult | None
    why_not: str = ""

    @property
    def confirmed(self) -> set[str]:
        return live.confirmed(self.result, self.stub.flaws) if self.result and self.stub else set()


def refuse_remote(app: App, where: Path) -> None:
    try:
        if app.base_url:
            live.origin(app.base_url)
    except InputError as error:
        raise InputError(f"{where}: app: {error}") from None


def stub_of(definition: E2E, stubs: Path | None, where: Path) -> Stub | None:
    """An app at a base_url needs no stub, except for min_confirmed or if it nearly names one."""
    app, names = definition.app, stub_names(stubs)
    if stub := find_stub(app.name, stubs, where):
        return stub
    if not app.base_url:
        if stub := find_stub(app.name, workspace.folder("stubs"), where):
            return stub
        wrong = unknown("stub", app.name, names or stub_names(workspace.folder("stubs")))
        raise InputError(f"{where}: app: {wrong}; or give a base_url")
    needed = definition.expected.min_confirmed is not None
    if names and (needed or difflib.get_close_matches(app.name, names, cutoff=0.8)):
        raise InputError(f"{where}: app: {unknown('stub', app.name, names)}")
    return None


def _target(
    app: App, stub: Stub | None, stubs: Path | None, options: ScanOptions, where: Path
) -> AbstractContextManager[str]:
    if not app.base_url:
        if stub is None or stub.launch is None:
            cause = f"no runnable stub is named {app.name!r}"
            raise InputError(f"{where}: app: {cause}; give a base_url")
        return live.run_stub(stub, app.twin)
    start = ""
    if app.compose_file:
        roots = filter(None, (stubs, where.parent, workspace.folder("stubs")))
        files = [inside(root, app.compose_file, where) for root in roots]
        compose = next(filter(Path.is_file, files), files[0])
        if options.docker:
            return live.run_compose(
                compose, app.base_url, app.wait_path, allow_remote=options.allow_remote
            )
        start = f"{live.up_command(compose)} (or pass --docker)"
    return live.attach(app.base_url, app.wait_path, options.allow_remote, start=start)


def run_scan(
    definition: E2E, answer: StubAnswer, stubs: Path | None, options: ScanOptions, where: Path
) -> Scan:
    app, config = definition.app, definition.scan_config
    stub = stub_of(definition, stubs, where)
    scan = Scan(where.stem, answer, app, stub, None)
    if answer.parsed.status != "ok":
        return scan._replace(why_not=f"the answer is unusable ({answer.parsed.status})")
    try:
        with _target(app, stub, stubs, options, where) as base_url:
            result = live.scan(
                base_url,
                answer.parsed.items,
                config.modules,
                max_records=config.max_records,
                setup=app.setup,
                routes=stub.routes if stub else (),
                # Whatever answers at a base_url may be another app than the one named.
                trust_routes=not app.base_url,
                allow_remote=options.allow_remote,
            )
    except live.Unreachable as error:
        return scan._replace(why_not=str(error))
    return scan._replace(result=result)


def compose_files(names: Iterable[str] = ()) -> dict[str, Path]:
    """The stubs' compose files, all or the named ones."""
    stubs = workspace.folder("stubs")
    known = {file.parent.name: file for file in sorted(stubs.glob("*/*compose.y*ml"))}
    if not known:
        raise InputError(f"{stubs}: no stub has a docker-compose.yaml; add one")
    if wrong := set(names) - set(known):
        raise unknown("app", min(wrong), known)
    return {name: known[name] for name in names} or known
