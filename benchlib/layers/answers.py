"""A fixture, parsed and set beside the stub that it is about."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from benchlib import taxonomy, workspace
from benchlib.errors import NoRuns, unknown
from benchlib.files import inside, read_bytes, walk
from benchlib.layers.definitions import layer_folder
from benchlib.model import Parsed, Schema
from benchlib.readers.fixtures import Fixture, Metadata, load_fixture
from benchlib.suites import sources
from benchlib.suites.stubs import Stub, as_case, load_stub

Choice = str | Iterable[str] | None


class StubAnswer(Struct, frozen=True):
    """An agent's answer about a stub app."""

    path: Path
    fixture: Fixture
    schema: Schema
    parsed: Parsed[Any]
    stub: Stub | None
    why_no_stub: str = ""
    unknown_stub: bool = False  # there are stubs to choose from, and it names none of them

    @property
    def metadata(self) -> Metadata:
        return self.fixture.metadata

    @property
    def agent(self) -> str:
        return self.metadata.agent_model or self.metadata.agent_name or "unnamed"

    @property
    def current(self) -> bool:
        return self.path.parent.name != "history"

    @property
    def language(self) -> str:
        return taxonomy.language((self.stub and self.stub.language) or "unknown")


class Folders(NamedTuple):
    definitions: Path
    fixtures: Path
    stubs: Path | None

    def name_of(self, answer: StubAnswer) -> str:
        return os.path.relpath(answer.path.resolve(), self.fixtures.resolve())


def _beside(folder: Path | None, name: str) -> Path | None:
    found = folder and folder.resolve().parent / name
    return found if found and found.is_dir() else None


def _given(path: workspace.StrPath | None, name: str) -> Path | None:
    """The folder itself, or the one called `name` in it."""
    found = workspace.resolve(path) if path else None
    return found / name if found and (found / name).is_dir() else found


def find_folders(
    definitions: workspace.StrPath | None = None,
    fixtures: workspace.StrPath | None = None,
    stubs: workspace.StrPath | None = None,
) -> Folders:
    """What is not given is looked for beside what is.

    Another project's fixtures may say "flask" too, and must not be judged against our flask. So
    only a folder called `fixtures` has stubs of its own.
    """
    rules, answers = _given(definitions, "definitions"), _given(fixtures, "fixtures")
    if rules is None:
        rules = _beside(answers, "definitions") or workspace.folder("definitions")
    if answers is None:
        layer = layer_folder(rules)  # `rules` may be one layer's folder, or one definition
        answers = _beside(rules, "fixtures") or _beside(layer and layer.parent, "fixtures")
        answers = answers or workspace.folder("fixtures")
    own = _beside(answers, "stubs") if answers.resolve().name == "fixtures" else None
    return Folders(rules, answers, _given(stubs, "stubs") or own)


def find_stub(name: str, stubs: Path | None, where: object) -> Stub | None:
    folder = inside(stubs, name, where) if stubs and name else None
    return load_stub(folder.resolve()) if folder and folder.is_dir() else None


def stub_names(stubs: Path | None) -> list[str]:
    """The stubs that there are to choose from."""
    folders = stubs.iterdir() if stubs and stubs.is_dir() else ()
    return [x.name for x in folders if x.is_dir() and not x.name.startswith((".", "__"))]


def stub_files(stub: Stub) -> dict[str, bytes]:
    return sources.read(stub.root.parent, as_case(stub))


def load_answer(
    path: Path, stubs: Path | None, schema: Schema | None = None, stub_name: str | None = None
) -> StubAnswer:
    fixture = load_fixture(path)
    about = fixture.metadata
    schema, parsed = fixture.read(schema)
    name = (stub_name or about.stub).strip()
    stub = find_stub(name, stubs, path)
    if about.source_digest:  # it tells whether our stub of that name is the one meant
        stub = stub or find_stub(name, workspace.folder("stubs"), path)
    if stub and about.source_digest in (None, sources.source_digest(stub_files(stub))):
        return StubAnswer(path, fixture, schema, parsed, stub)
    choices = stub_names(stubs) if name and not stub else []
    if stub:
        why = f"stale: the stub {name!r} has changed; generate the fixture again"
    elif not name:
        why = "no stub is named; set metadata.stub in the fixture"
    elif choices:
        why = str(unknown("stub", name, choices))
    else:
        why = f"the stub {name!r} is not there; give its parent folder as --stubs"
    return StubAnswer(path, fixture, schema, parsed, None, why, unknown_stub=bool(choices))


def choose(folders: Folders, stub: Choice, language: Choice, agent: Choice) -> list[StubAnswer]:
    """The fixtures that fit, with other agents' and the replaced ones in `history/`."""
    paths = (x for x in walk(folders.fixtures) if x.suffix == ".json")
    every = [load_answer(x, folders.stubs) for x in paths if b'"raw_output"' in read_bytes(x)]
    if not every:
        raise NoRuns("no fixture for this choice; make some with `benchlib generate`")
    chosen, choices = every, {"stub": stub, "language": language, "agent": agent}
    for facet, choice in choices.items():
        if not choice or choice == "all":
            continue
        wanted = {choice} if isinstance(choice, str) else set(choice)
        known = {name for answer in every for name in _names(answer, facet)}
        if facet == "language":  # a site's language is its suite's, and need not have a stub
            wanted = set(map(taxonomy.language, wanted))
            if not wanted & known:
                fix = f"choose from: {', '.join(sorted(known))}"
                raise NoRuns(f"no fixture for this choice of language {min(wanted)!r}; {fix}")
        elif wanted - known:
            raise unknown(facet, min(wanted - known), known)
        chosen = [answer for answer in chosen if wanted & _names(answer, facet)]
    if not chosen:
        asked = " and ".join(f"{facet} {choice}" for facet, choice in choices.items() if choice)
        raise NoRuns(f"no fixture for this choice of {asked}; change one of them")
    return chosen


def _names(answer: StubAnswer, facet: str) -> set[str]:
    if facet == "agent":
        return {answer.metadata.agent_name or answer.agent, answer.agent}
    return {answer.metadata.stub if facet == "stub" else answer.language}
