"""Blind prompts out to a folder and answers back in, for a chat page or a batch API."""

import json
import math
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from benchlib.errors import InputError, warn
from benchlib.files import load_json, read_text, schema, to_json, walk, write
from benchlib.model import Suite, View, digest
from benchlib.readers.agent import read_answer
from benchlib.readers.recording import read_lines
from benchlib.record import loop
from benchlib.record.apis import PATHS, request_body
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
    batches = []
    for group in rounds.values():
        count = math.ceil(len(group) / size)
        batches += [group[start::count] for start in range(count)]
    return batches


def _batch_requests(tool: Tool, prompts: dict[str, str]) -> tuple[str, str]:
    """The name and text of a batch API's file. A prompt's ticket is its `custom_id`."""
    if tool.api in (None, "ollama"):
        raise InputError(f"{tool.name} has no batch API; name an OpenAI or Anthropic API")
    bodies = {ticket: request_body(tool, prompt) for ticket, prompt in prompts.items()}
    if tool.api == "anthropic":
        requests = [{"custom_id": ticket, "params": body} for ticket, body in bodies.items()]
        name, text = "requests.json", json.dumps({"requests": requests}) + "\n"
        most, megabytes = 100_000, 256
    else:
        how = {"method": "POST", "url": "/v1" + PATHS[tool.api or ""]}
        lines = ({"custom_id": ticket, **how, "body": body} for ticket, body in bodies.items())
        name, text = "requests.jsonl", "".join(json.dumps(line) + "\n" for line in lines)
        most, megabytes = 50_000, 200
    if len(bodies) > most or len(text) > megabytes * 10**6:
        raise InputError(
            f"a batch for {tool.name} holds at most {most:,} requests and {megabytes} MB; "
            "export the cases in parts"
        )
    return name, text


def _batch_results(text: str) -> list[tuple[str, str]]:
    """Each line of a results file after its ticket, or after "" if it is damaged.

    Empty for any other text.
    """
    found = []
    for line in filter(str.strip, text.split("\n")):
        ticket = ""
        with suppress(ValueError, KeyError, AttributeError, RecursionError):
            result = json.loads(line)
            if result.keys() & {"response", "result", "error"}:
                ticket = result["custom_id"].lower()
        found.append((ticket, line))
    return found if any(ticket for ticket, _ in found) else []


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


def _answers_in(name: str, text: str, tickets: set[str]) -> list[tuple[str, str]]:
    """Each ticket and its answer, in a file that is named after a ticket or has marker lines."""
    if name in tickets:
        return [(name, text)]
    _, *parts = _MARKER.split(text)
    return list(zip(map(str.lower, parts[::2]), parts[1::2], strict=True))


def read_answers(folder: Path) -> tuple[Manifest, dict[str, str]]:
    """The answers by ticket, exactly as given."""
    listed = folder / "manifest.json"
    manifest = schema.convert(load_json(listed), Manifest, listed)
    tickets = set(manifest.tickets)
    answers: dict[str, str] = {}
    failed: dict[str, str] = {}  # by a batch API, which may answer them in a later batch
    for path in walk(folder / "answers") if (folder / "answers").is_dir() else ():
        text = read_text(path, MAX_OUTPUT_BYTES)
        from_api = _batch_results(text)
        found = from_api or _answers_in(path.name.partition(".")[0].lower(), text, tickets)
        known = [(name, answer) for name, answer in found if name in tickets]
        if not found or known != found:
            warn(f"{path}: all or part of it answers no exported prompt, and is left out")
        for name, answer in known:
            if from_api and read_answer(answer).status != "ok":
                failed[name] = answer
            elif answers.setdefault(name, answer).strip() != answer.strip():
                raise InputError(f"{path}: a second, different answer to {name}; keep one")
    if not (answers or failed):
        raise InputError(f"{folder / 'answers'}: no answer; save each under its prompt's file name")
    return manifest, failed | answers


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
    name, requests = _batch_requests(batch_api, texts)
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
        warn(f"{folder}: {lost} exported cases have changed or are gone, and are left out")
    answerer = LoadedTool(name=tool, model=model, identity=IMPORTED)
    header = make_header(
        answerer, suite, prompt, notes=f"{manifest.notes} {notes}".strip(), view=manifest.view
    )
    store = RunStore(RunFinder(header, suite), out, name)
    if notes and store.path.exists() and notes.strip() not in read_lines(store.path)[0].notes:
        warn(f"--notes has no effect: {store.path} keeps the notes of its first import")
    asked = agent_tasks(cases, prompt, manifest.repeats)
    tasks = [replace(task, answer=answers.get(ticket(task))) for task in asked]
    return store.outcome(tasks, *loop.run(tasks, take_answer, store))
