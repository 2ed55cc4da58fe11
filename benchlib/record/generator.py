"""Writes the stub x template fixtures, and keeps the ones that it replaces."""

import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cache, partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from benchlib import workspace
from benchlib.errors import InputError, unknown
from benchlib.files import free_path, inside, relative_path, schema, to_json, write
from benchlib.model import Suite, Usage
from benchlib.readers import series
from benchlib.readers.agent import read_answer
from benchlib.readers.fixtures import Counts, Fixture, Metadata, load_fixture
from benchlib.readers.recording import Call
from benchlib.record import exchange, loop
from benchlib.record.calls import call_tool, take_answer
from benchlib.record.commands import version_of
from benchlib.record.prompts import load_prompt
from benchlib.record.staging import stage
from benchlib.record.tasks import Task
from benchlib.record.tools import LoadedTool
from benchlib.stats import words
from benchlib.suites.stubs import as_case, load_stub

FRESH_FOR = timedelta(days=30)
Tell = Callable[[Path, str], object]  # is told what became of each fixture


class _Matrix(Struct, forbid_unknown_fields=True):
    stubs: dict[str, tuple[str, ...]]
    schema_version: int = 1


def load_matrix(path: Path) -> dict[str, tuple[str, ...]]:
    return schema.load(path, _Matrix).stubs


def matrix_tasks(only: Sequence[str] = ()) -> list[Task]:
    """The matrix, or the part of it whose stub, template or `stub-template` is in `only`."""
    path, stubs = workspace.folder("definitions/matrix.yaml"), workspace.folder("stubs")
    found, names, prompt_named = {}, set(), cache(load_prompt)
    for name, templates in load_matrix(path).items():
        for prompt in map(prompt_named, templates):
            names |= (own := {name, prompt.name, f"{name}-{prompt.name}"})
            if not only or own.intersection(only):
                case = as_case(load_stub(inside(stubs, name, path)))
                staged = stage(Suite("stubs", "stubs", stubs, (case,), (case,), ""), case)
                if staged.skipped:
                    raise InputError(f"the stub {name}: {staged.skipped}")
                file = relative_path(f"{name}-{prompt.name}.json", path)
                found[file] = Task((staged,), prompt, name=file)
    if wrong := set(only) - names:
        raise unknown("stub or template", min(wrong), names)
    return list(found.values())


def _standing(path: Path) -> Fixture:
    """The fixture that is there. One that is missing or damaged has no date and no answer."""
    try:
        return load_fixture(path)
    except InputError:
        return Fixture(raw_output="")


def _is_fresh(about: Metadata, task: Task) -> bool:
    """Under 30 days old, and not known to be about another source or prompt."""
    age = series.age(about.generated_at)
    return (
        age is not None
        and age < FRESH_FOR
        and about.source_digest in (None, task.cases[0].staged.source_digest)
        and about.prompt_digest in (None, task.prompt and task.prompt.digest)
    )


def _keep_in_history(path: Path) -> None:
    date = re.sub(r"\W", "", _standing(path).metadata.generated_at) or "undated"
    history = path.parent / "history"
    history.mkdir(exist_ok=True)
    shutil.copyfile(path, free_path(history, f"{path.stem}-{date}", ".json"))


class FixtureStore(Struct):
    """Where the matrix's calls go: a fixture for each."""

    folder: Path
    about: Metadata
    tell: Tell
    force: bool = False

    @contextmanager
    def opened(self, tasks: list[Task]) -> Iterator[list[Task]]:
        missing = []
        for task in tasks:
            old = _standing(path := self.folder / task.name)
            if self.about.imported and task.answer is None:
                self.tell(path, "failed, no answer")
            elif task.answer and task.answer == old.raw_output:
                self.tell(path, "skipped, imported before")
            elif not self.force and _is_fresh(old.metadata, task):
                self.tell(path, "skipped, under 30 days old")
            else:
                missing.append(task)
        yield missing

    def save(self, task: Task, call: Call) -> None:
        """A call that gave no answer leaves the old fixture alone; a bad answer is for layer 1."""
        assert task.prompt
        path, kind = self.folder / task.name, task.prompt.output_schema
        parsed = read_answer(call.raw, kind)
        if call.failure or parsed.status in ("agent_error", "empty"):
            self.tell(path, f"failed, {call.failure or parsed.detail}")
            return
        about = replace(
            self.about,
            stub=task.cases[0].case,
            template=task.prompt.name,
            output_schema=kind,
            generated_at=call.date,
            agent_model=parsed.model or self.about.agent_model,
            prompt_digest=task.prompt.digest,
            source_digest=task.cases[0].staged.source_digest,
            blind=True,
            seconds=call.seconds,
            usage=None if call.usage == Usage() else call.usage,
        )
        count = len(parsed.items)
        counts = Counts(count, 0) if kind == "findings" else Counts(0, count)
        if path.exists():
            _keep_in_history(path)
        write(path, to_json(Fixture(metadata=about, raw_output=call.raw, parsed=counts)))
        if parsed.status == "ok":
            self.tell(path, f"written, {words.plural(count, 'item')}")
        else:
            self.tell(path, f"failed, {parsed.status}; written as it came")


def generate(tool: LoadedTool, tasks: list[Task], out: Path, tell: Tell, force: bool) -> None:
    if tool.kind != "agent":
        raise InputError(f"{tool.name} is a scanner and takes no prompt; name an agent")
    about = Metadata(agent_name=tool.name, agent_model=tool.model, agent_version=version_of(tool))
    loop.run(tasks, partial(call_tool, tool), FixtureStore(out, about, tell, force))


def import_answers(
    folder: Path,
    tasks: list[Task],
    out: Path,
    tell: Tell,
    agent: str,
    model: str | None,
    notes: str,
) -> None:
    manifest, answers = exchange.read_answers(folder)
    exported = {name: task for task in tasks if (name := exchange.ticket(task)) in manifest.tickets}
    if exported.keys().isdisjoint(answers):
        raise InputError(f"{folder}: no answer fits a stub and template as they are; export again")
    about = Metadata(agent_name=agent, agent_model=model, imported=True, notes=notes)
    answered = [replace(task, answer=answers.get(name)) for name, task in exported.items()]
    loop.run(answered, take_answer, FixtureStore(out, about, tell, force=True))
