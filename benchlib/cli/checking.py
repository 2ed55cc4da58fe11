"""init, parse, check, validate, export and apps."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument

from benchlib.cli import options as o
from benchlib.cli import printing
from benchlib.model import Schema
from benchlib.stats import words
from benchlib.workspace.options import Flag, Root

_OUTCOMES = ("pass", "warn", "fail", "skip")


def init(
    folder: Annotated[Path, Argument(help="Where to put it.")],
    empty: Annotated[bool, Flag("For your own data: none of the bundled runs or floors.")] = False,
    ci: Annotated[
        Literal["github"] | None, Flag("Add workflows, also to a workspace that exists.")
    ] = None,
) -> None:
    """Copy an editable workspace: corpus, stubs, definitions, fixtures and notebooks."""
    from benchlib.cli import starter

    if kept := starter.init(folder, empty, ci is not None):
        printing.note(f"Kept as they are: {', '.join(kept)}")
    if empty or ci:
        print(f"Workspace ready. Next: describe your agent in {folder / 'benchlib.yaml'}, then")
        print(f"  cd {folder} && benchlib record --name baseline")
    else:
        print(f"Workspace ready. Next: cd {folder} && benchlib report")


def parse(
    file: Annotated[Path, Argument(help="A tool's raw output, or a SARIF file.")],
    schema: Annotated[Schema, Flag("What it holds.")] = "findings",
    root: Root = None,
    as_json: o.Json = False,
) -> int:
    """Show what is read from one output; exit 1 unless it is ok."""
    from benchlib.readers.runs import parse_file, to_plain
    from benchlib.taxonomy import cwe_names

    parsed = parse_file(file, schema, root)
    if as_json:
        printing.json(to_plain(parsed))
        return parsed.status != "ok"
    status = f"{parsed.status} (repaired)" if parsed.repaired else parsed.status
    print(words.one_line(f"{status}: {parsed.detail or words.plural(len(parsed.items), 'item')}"))
    if parsed.format:
        print(words.one_line(f"format: {parsed.format}"))
    if (parsed.format, parsed.status, schema) == ("generic", "wrong_shape", "findings"):
        print("A file in definitions/formats can say how to read it; see docs/tools.md.")
    if parsed.items and schema == "findings":
        rows = (
            (
                f"{f.path or '?'}:{f.line or '?'}" + (f"-{f.end_line}" if f.end_line else ""),
                f.rule_id or "",
                cwe_names(f.cwes),
                f.title if f.security else f"{f.title} (quality)",
            )
            for f in parsed.items
        )
        printing.table(("place", "rule", "cwe", "title"), rows)
    elif parsed.items:
        printing.table(("method", "url", "body"), ((r.method, r.url, r.body) for r in parsed.items))
    return parsed.status != "ok"


def check(
    layer: Annotated[
        list[str] | None, Flag("parsing, quality, handoff or e2e. Default: 1 to 3.")
    ] = None,
    definition: Annotated[list[str] | None, Flag("Only this definition.")] = None,
    definitions: Annotated[
        Path | None, Flag("The folder of definitions, a layer's folder or one file.")
    ] = None,
    fixtures: Annotated[Path | None, Flag("The folder of fixtures.")] = None,
    stubs: Annotated[Path | None, Flag("The folder of stubs.")] = None,
    junit: Annotated[Path | None, Flag("Write JUnit XML here.")] = None,
    docker: Annotated[bool, Flag("Start the apps that have a compose file.")] = False,
    require_targets: Annotated[bool, Flag("An unreachable app fails.")] = False,
    allow_remote: Annotated[bool, Flag("Scan a base_url that is not loopback.")] = False,
    as_json: o.Json = False,
) -> int:
    """Run the agent layers' definitions; exit 1 if a strict check fails."""
    from benchlib import layers
    from benchlib.files import write
    from benchlib.layers.exports import to_junit
    from benchlib.report.results import records

    checks = layers.check(
        definitions,
        layer,
        definition=definition or (),
        fixtures=fixtures,
        stubs=stubs,
        docker=docker,
        require_targets=require_targets,
        allow_remote=allow_remote,
    )
    if junit:
        write(junit, to_junit(checks))
    totals = Counter(checks["outcome"])
    if as_json:
        printing.json(records(checks.drop(columns=["agent", "fixture"])))
        return bool(totals["fail"])
    groups = checks.groupby(["layer", "definition"], sort=False)["outcome"]
    rows = ((*key, *((outcomes == x).sum() or "" for x in _OUTCOMES)) for key, outcomes in groups)
    printing.table(("layer", "definition", *_OUTCOMES), rows)
    for row in checks[checks["outcome"] != "pass"].itertuples():
        seen = f"expected {row.expected}, observed {row.observed}" if row.expected else row.observed
        print(words.one_line(f"{row.outcome.upper()} {row.definition}: {row.check}: {seen}"))
    print(", ".join(f"{totals[outcome]} {outcome}" for outcome in _OUTCOMES))
    return bool(totals["fail"])


def validate(
    path: Annotated[Path | None, Argument(help="Default: the whole workspace.")] = None,
    suite: Annotated[Path | None, Flag("The suite that recordings are held against.")] = None,
    strict: Annotated[bool, Flag("Warnings fail too.")] = False,
    as_json: o.Json = False,
) -> int:
    """Lint suites, definitions and recordings; exit 1 on an error."""
    from benchlib.cli.validate import validate as lint

    problems, checked = lint(path, suite)
    errors = sum(problem.level == "error" for problem in problems)
    if as_json:
        printing.json([problem._asdict() for problem in problems])
    else:
        for problem in problems:
            print(words.one_line(": ".join(problem)))
        warnings = words.plural(len(problems) - errors, "warning")
        print(f"{checked} checked: {words.plural(errors, 'error')}, {warnings}")
    return bool(problems if strict else errors)


def export(
    fixture: Annotated[Path, Argument(help="A fixture file.")],
    out: Annotated[Path, Flag("The folder to write to.")],
) -> None:
    """Write a fixture's findings as SARIF, or its requests as HAR and raw files."""
    from benchlib import workspace
    from benchlib.layers.exports import export_fixture

    written, skipped = export_fixture(workspace.resolve(fixture), out)
    print(*written, sep="\n")
    for reason in skipped:
        printing.note(f"skipped {reason}")


def apps(
    action: Literal["up", "down", "status", "logs"],
    names: Annotated[
        list[str] | None, Argument(help="Default: every stub with a compose file.")
    ] = None,
) -> int:
    """Start, stop or look at the target apps in Docker."""
    from benchlib.layers import live
    from benchlib.layers.e2e import compose_files

    failed = False
    for name, file in compose_files(names or ()).items():
        try:
            if action == "logs":
                printing.lines(live.compose_logs(file).split("\n"))
                continue
            if action == "up":
                live.compose_up(file)
            elif action == "down":
                live.compose_down(file)
            states = [f"{x.status} {' '.join(x.ports)}" for x in live.compose_status(file)]
            print(f"{name}: {', '.join(states) or 'not running'}")
        except live.Unreachable as error:
            printing.note(f"{name}: {error}")
            failed = True
    return failed
