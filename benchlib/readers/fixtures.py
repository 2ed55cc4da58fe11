"""Fixtures: one agent's answer about one stub, in Vigolium's JSON form."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from benchlib.errors import InputError
from benchlib.files import load_json, schema
from benchlib.model import UNKNOWN_SOURCE, Attempt, Parsed, Run, Schema, Usage
from benchlib.readers.agent import read_answer


class Metadata(Struct, frozen=True, omit_defaults=True):
    stub: str = ""
    template: str = ""
    agent_name: str = ""
    output_schema: Schema | None = None
    generated_at: str = ""
    agent_model: str | None = None
    agent_version: str | None = None
    prompt_digest: str | None = None
    source_digest: str | None = None
    blind: bool | None = None
    imported: bool | None = None
    seconds: float | None = None
    usage: Usage | None = None
    notes: str = ""


class Counts(Struct, frozen=True):
    """A convenience for people; checks always parse `raw_output` afresh."""

    finding_count: int = 0
    record_count: int = 0


class Fixture(Struct, frozen=True, kw_only=True):
    schema_version: int = 1
    metadata: Metadata = Metadata()
    raw_output: str
    parsed: Counts = Counts()

    def read(self, shape: Schema | None = None) -> tuple[Schema, Parsed[Any]]:
        """What the answer holds. If nothing says what was asked for, either kind will do."""
        named = shape or self.metadata.output_schema
        shapes: tuple[Schema, ...] = (named,) if named else ("findings", "http_records")
        readings = [(each, read_answer(self.raw_output, each)) for each in shapes]
        return next((each for each in readings if each[1].status == "ok"), readings[0])


def load_fixture(path: Path) -> Fixture:
    return schema.convert(load_json(path), Fixture, path)


def about_a_stub(path: Path) -> Fixture | None:
    """The fixture in this file, if it is one and names its stub."""
    try:
        fixture = load_fixture(path)
    except InputError:
        return None
    return fixture if fixture.metadata.stub.strip() else None


def _run(name: str, fixtures: list[Fixture]) -> Run:
    attempts, scope, newest = [], {}, fixtures[0].metadata
    for fixture in fixtures:
        about, parsed = fixture.metadata, fixture.read()[1]
        stub, usage = about.stub.strip(), about.usage or Usage()
        attempts.append(Attempt(stub, 1, parsed, fixture.raw_output, about.seconds, usage))
        scope[stub] = (about.source_digest or UNKNOWN_SOURCE, 1)
    return Run(
        name,
        tuple(attempts),
        tool=newest.agent_name or None,
        version=newest.agent_version,
        model=newest.agent_model,
        prompt_digest=newest.prompt_digest,
        date=newest.generated_at or None,
        blind=newest.blind,
        imported=bool(newest.imported),
        notes=newest.notes,
        scope=scope,
        of_fixtures=True,
    )


def as_runs(fixtures: dict[Path, Fixture]) -> Iterator[tuple[Path, Run]]:
    """A run for each folder, agent and template. Older answers are the runs NAME~1, NAME~2..."""
    groups: dict[tuple[Path, str, str | None], list[list[Fixture]]] = defaultdict(list)
    for path in sorted(fixtures, key=lambda x: fixtures[x].metadata.generated_at, reverse=True):
        about = fixtures[path].metadata
        name = f"{about.agent_name or 'agent'}-{about.template or 'review'}".replace("/", "-")
        runs = groups[path.parent, name, about.agent_model]
        # A run holds one answer about a stub; the one before it goes to the next run.
        age = sum(x.metadata.stub == about.stub for run in runs for x in run)
        if age == len(runs):
            runs.append([])
        runs[age].append(fixtures[path])
    taken: dict[Path, int] = {}
    for (folder, name, _), runs in groups.items():
        for run in runs:
            age = taken.get(folder / name, 1 if folder.name == "history" else 0)
            taken[folder / name] = age + 1
            own = f"{name}~{age}" if age else name
            yield folder / own, _run(own, run)
