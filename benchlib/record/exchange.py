"""Blind prompts out to a folder and answers back in, for a chat page or a batch API."""

import re
import warnings
from collections import Counter
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from benchlib.errors import InputError, InputWarning
from benchlib.files import load_json, read_text, schema, to_json, walk, write
from benchlib.model import Suite, View, digest
from benchlib.readers.agent import read_answer
from benchlib.readers.recording import read_lines
from benchlib.record import batches, loop
from benchlib.record.calls import take_answer
from benchlib.record.commands import MAX_OUTPUT_BYTES
from benchlib.record.identity import RunFinder
from benchlib.record.prompts import Prompt
from benchlib.record.runs import IMPORTED, Recorded, RunStore, make_header
from benchlib.record.staging import stage_all, warn_of_skipped
from benchlib.record.tasks import Task, agent_tasks
from benchlib.record.tools import LoadedTool, Tool

# Also a mistyped id, or its answer would pass for a part of the one before.
_MARKER = re.compile(r"^[ \t#*`]*===+ *(\w{6,20}) *===+[ \t*`]*\r?$\n?", re.M)
_BATCH = """\
Below are {count} unrelated tasks. Each starts with a line of the form `=== id ===`. Answer each on
its own: copy its `=== id ===` line, and write the answer under it. The instructions, the same for
every task, are:

{instructions}
"""


class Manifest(Struct, frozen=True):
    """Holds no case id and no label: a ticket can be matched only by one who has the suite."""

    prompts: Annotated[dict[str, Prompt], Meta(min_length=1)]
    tickets: tuple[str, ...]
    repeats: Annotated[int, Meta(ge=1)] = 1
    batch: int = 1
    schema_version: int = 1
    view: View = "source"

    @property
    def notes(self) -> str:
        if self.batch == 1:
            return ""
        return f"Answered in batches of up to {self.batch}; the sides of a pair never shared one."


def ticket(task: Task) -> str:
    """The id under which a task's prompt goes out and its answer comes back."""
    (shown,) = task.cases
    prompt = task.prompt.digest if task.prompt else None
    return digest(shown.case, shown.staged.source_digest, prompt, task.repeat)


def _batches(tasks: list[Task], pairs: dict[str, str], size: int) -> list[list[Task]]:
    """Even batches, each of one repeat, in which no two cases of one pair meet."""
    seen: Counter[tuple[int, str]] = Counter()
    rounds: dict[tuple[int, int], list[Task]] = {}
    for task in sorted(tasks, key=lambda task: (task.repeat, ticket(task))):
        pair = task.repeat, pairs.get(task.cases[0].case, task.cases[0].case)
        seen[pair] += 1
        rounds.setdefault((task.repeat, seen[pair]), []).append(task)
    counts = [(group, -(-len(group) // size)) for group in rounds.values()]
    return [group[start::count] for group, count in counts for start in range(count)]


def write_prompts(
    folder: Path,
    tasks: list[Task],
    batch: int = 1,
    pairs: dict[str, str] | None = None,
    view: View = "source",
) -> int:
    """Write `prompts/`, an empty `answers/` and `manifest.json`; return the number of prompts."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder}: not empty; choose a new folder")
    prompts = {task.prompt.name: task.prompt for task in tasks if task.prompt}
    if batch > 1 and view != "source":
        raise InputError(f"--view {view} gives each prompt a folder of its own; leave out --batch")
    # A skipped case keeps its ticket, so that the imported run counts it as missing.
    asked = [task for task in tasks if not task.cases[0].skipped]
    groups = _batches(asked, pairs or {}, batch)
    for number, group in enumerate(groups, 1):
        if batch == 1:
            write(folder / "prompts" / f"{ticket(group[0])}.txt", group[0].text)
            if view != "source":
                group[0].write_files(folder / "prompts" / ticket(group[0]))
        else:
            (prompt,) = prompts.values()
            head = _BATCH.format(count=len(group), instructions=prompt.fill("").strip())
            body = "".join(f"\n=== {ticket(task)} ===\n{task.listing}\n" for task in group)
            write(folder / "prompts" / f"batch-{number:02}.txt", head + body)
    (folder / "answers").mkdir(parents=True)
    repeats = max((task.repeat for task in tasks), default=1)
    tickets = tuple(sorted(map(ticket, tasks)))
    write(folder / "manifest.json", to_json(Manifest(prompts, tickets, repeats, batch, view=view)))
    return len(groups)


def read_answers(folder: Path) -> tuple[Manifest, dict[str, str]]:
    """The answers by ticket, exactly as given."""
    manifest = schema.convert(
        load_json(folder / "manifest.json"), Manifest, folder / "manifest.json"
    )
    known, answers = set(manifest.tickets), dict[str, str]()
    failed: dict[str, str] = {}
    for path in walk(folder / "answers") if (folder / "answers").is_dir() else ():
        text, name = read_text(path, MAX_OUTPUT_BYTES), path.name.partition(".")[0].lower()
        _, *parts = ["", name, text] if name in known else _MARKER.split(text)
        lines = batches.results(text)
        found = lines or list(zip(map(str.lower, parts[::2]), parts[1::2], strict=True))
        if not found or any(name not in known for name, _ in found):
            message = f"{path}: all or part of it answers no exported prompt, and is left out"
            warnings.warn(message, InputWarning, stacklevel=2)
        for name, answer in found:
            # A request that a batch failed to answer may be answered by a later one.
            if lines and name in known and read_answer(answer).status != "ok":
                failed[name] = answer
            elif name in known and answers.setdefault(name, answer).strip() != answer.strip():
                raise InputError(f"{path}: a second, different answer to {name}; keep one")
    if not (answers := failed | answers):
        raise InputError(f"{folder / 'answers'}: no answer; save each under its prompt's file name")
    return manifest, answers


def export_prompts(
    suite: Suite,
    folder: Path,
    prompt: Prompt,
    repeats: int = 1,
    batch: int = 1,
    view: View = "source",
    batch_api: Tool | None = None,
) -> int:
    pairs = {case.id: case.pair for case in suite.cases if case.pair}
    staged = stage_all(suite, suite.cases, view=view, prompt=prompt)
    warn_of_skipped(staged)
    tasks = agent_tasks(staged, prompt, repeats)
    if batch_api is None:
        return write_prompts(folder, tasks, batch, pairs, view)
    if batch > 1 or view != "source":
        raise InputError("--batch-api sends each prompt alone; leave out --batch and --view")
    texts = {ticket(task): task.text for task in tasks if not task.cases[0].skipped}
    name, requests = batches.requests_file(batch_api, texts)
    written = write_prompts(folder, tasks)
    write(folder / name, requests)
    return written


def import_answers(
    suite: Suite,
    folder: Path,
    tool: str,
    out: Path | None = None,
    *,
    model: str | None = None,
    name: str | None = None,
    notes: str = "",
) -> Recorded:
    """Save the answers as a run marked `imported`. A prompt with no answer is not attempted."""
    manifest, answers = read_answers(folder)
    prompt, exported = next(iter(manifest.prompts.values())), set(manifest.tickets)
    staged = stage_all(suite, suite.cases, view=manifest.view, fetch=False)
    ids = {x.case for x in staged if ticket(Task((x,), prompt)) in exported}
    # Only the sources tell which files were renamed, so those that were exported are fetched.
    cases = stage_all(suite, [x for x in suite.cases if x.id in ids], True, manifest.view, prompt)
    warn_of_skipped(cases)
    if not cases:
        raise InputError(
            f"{folder}: not exported from the suite {suite.name} as it is; check --suite"
        )
    if lost := len(exported) // manifest.repeats - len(cases):
        message = f"{folder}: {lost} exported cases have changed or are gone, and are left out"
        warnings.warn(message, InputWarning, stacklevel=2)
    answerer = LoadedTool(name=tool, model=model, identity=IMPORTED)
    header = make_header(
        answerer, suite, prompt, notes=f"{manifest.notes} {notes}".strip(), view=manifest.view
    )
    store = RunStore(RunFinder(header, suite), out, name)
    if notes and store.path.exists() and notes.strip() not in read_lines(store.path)[0].notes:
        message = f"--notes has no effect: {store.path} keeps the notes of its first import"
        warnings.warn(message, InputWarning, stacklevel=2)
    asked = agent_tasks(cases, prompt, manifest.repeats)
    tasks = [replace(task, answer=answers.get(ticket(task))) for task in asked]
    return store.outcome(tasks, *loop.run(tasks, take_answer, store))
