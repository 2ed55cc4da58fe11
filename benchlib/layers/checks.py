"""Loads definitions with their fixtures, and runs their checks."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd
from msgspec.structs import astuple

from benchlib.errors import InputError
from benchlib.files import inside, schema
from benchlib.layers import definitions, e2e, expectations
from benchlib.layers.answers import Choice, Folders, StubAnswer, choose, find_folders, load_answer
from benchlib.layers.expectations import Check, Checklist
from benchlib.model import Schema
from benchlib.workspace import StrPath

OFFLINE = ("parsing", "quality", "handoff")


class Task(NamedTuple):
    layer: str
    path: Path
    definition: definitions.Definition
    answer: StubAnswer


def load_task(layer: str, path: Path, folders: Folders) -> Task:
    """A definition with its fixture."""
    definition = schema.load(path, definitions.LAYERS[layer])
    fixture = inside(folders.fixtures, definition.fixture, path)
    if not fixture.is_file():
        raise InputError(
            f"{path}: fixture: {fixture} does not exist; fix the name, or run `benchlib generate`"
        )
    shape: Schema | None = "findings" if layer == "quality" else "http_records"
    if isinstance(definition, definitions.Parsing):
        shape = definition.output_schema
    answer = load_answer(fixture, folders.stubs, shape, definition.source_stub)
    if isinstance(definition, definitions.Parsing):
        expectations.refuse_unknown_fields(definition, answer.schema, path)
    outside_app = None
    if isinstance(definition, definitions.E2E):
        e2e.stub_of(definition, folders.stubs, path)  # refuses an unknown app
        outside_app = definition.app.base_url and definition.app.name
    # A fixture may be about an app that runs elsewhere and has no stub.
    if answer.unknown_stub and (definition.source_stub or answer.metadata.stub != outside_app):
        key = "source_stub" if definition.source_stub else f"{fixture.name}: metadata.stub"
        raise InputError(f"{path}: {key}: {answer.why_no_stub}")
    return Task(layer, path, definition, answer)


def load_tasks(
    folders: Folders, layer: Choice, definition: Choice, allow_empty: bool, *filters: Choice
) -> list[Task]:
    """The definitions that these layers, names and filters (stub, language, agent) choose."""
    names = (definition,) if isinstance(definition, str) else tuple(definition or ())
    layers = [layer] if isinstance(layer, str) else list(dict.fromkeys(layer or ()))
    wanted = layers or list(definitions.LAYERS if names else OFFLINE)
    tasks = [load_task(*x, folders) for x in definitions.find(folders.definitions, wanted, names)]
    if any(filters):
        chosen = {answer.path.resolve() for answer in choose(folders, *filters)}
        tasks = [task for task in tasks if task.answer.path.resolve() in chosen]
    # A layer that was asked for must have a definition. Of the default ones, any will do.
    found = {task.layer for task in tasks}
    empty = [name for name in layers if name not in found] if tasks else wanted
    if empty and not names and not allow_empty:
        raise definitions.none_found(folders.definitions, empty)
    if names and not tasks:
        raise InputError(f"{names[0]}: its fixture is outside the chosen stub, language or agent")
    return tasks


def run_tasks(
    tasks: list[Task], folders: Folders, options: e2e.ScanOptions
) -> tuple[pd.DataFrame, list[e2e.Scan]]:
    for task in tasks:  # all of them, before the first connection
        if isinstance(task.definition, definitions.E2E) and not options.allow_remote:
            e2e.refuse_remote(task.definition.app, task.path)
    rows, scans = [], []
    for layer, path, definition, answer in tasks:
        checks = Checklist(layer, path.stem)
        match definition:
            case definitions.Parsing():
                expectations.check_parsing(definition, answer, checks)
            case definitions.Quality():
                expectations.check_quality(definition, answer, checks)
            case definitions.Handoff():
                expectations.check_handoff(definition, answer, checks)
            case definitions.E2E():
                scans.append(e2e.run_scan(definition, answer, folders.stubs, options, path))
                expectations.check_e2e(definition, scans[-1], checks, options.required)
        rows += [(*astuple(x), answer.agent, folders.name_of(answer)) for x in checks.rows]
    return pd.DataFrame(rows, columns=[*Check.__struct_fields__, "agent", "fixture"]), scans


def check(
    definitions: StrPath | None = None,
    layer: Choice = None,
    *,
    fixtures: StrPath | None = None,
    stubs: StrPath | None = None,
    definition: Choice = (),
    stub: Choice = None,
    language: Choice = None,
    agent: Choice = None,
    allow_empty: bool = False,
    require_targets: bool = False,
    allow_remote: bool = False,
    docker: bool = False,
) -> pd.DataFrame:
    """Hold fixtures against their definitions: a row for each check (pass, warn, fail or skip).

    Args:
        definitions, fixtures, stubs: Folders. Default: beside those given, else the workspace's.
        layer: `parsing`, `quality`, `handoff` or `e2e`, or a list. Default: the first three.
        definition: Only the definitions of these names.
        stub, language, agent: Only the definitions about such fixtures. Each may be a list.
        allow_empty: A layer with no definition gives no rows, and not an error.
        require_targets: An app that cannot be reached fails, and is not skipped.
        allow_remote: Scan a `base_url` that is not loopback.
        docker: Start the apps that have a compose file.

    >>> set(bl.check(layer="quality", stub="flask").outcome)
    {'pass'}
    """
    folders = find_folders(definitions, fixtures, stubs)
    tasks = load_tasks(folders, layer, definition, allow_empty, stub, language, agent)
    return run_tasks(tasks, folders, e2e.ScanOptions(require_targets, allow_remote, docker))[0]
