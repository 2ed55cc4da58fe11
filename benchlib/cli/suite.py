"""suite mine, add and fetch."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from benchlib.cli import options as o
from benchlib.cli import printing
from benchlib.errors import InputError
from benchlib.record.workers import progress_bar
from benchlib.stats import words
from benchlib.workspace.options import Budget, Config, Flag, Model, Selection, with_options

if TYPE_CHECKING:
    from benchlib.suites.adding import Addition, Entry

app = Typer(rich_markup_mode=None, help="Make a suite of real projects and their fixes.")
_Releases = Annotated[
    tuple[str, str, str] | None,
    Option(metavar="NAME FLAWED FIXED", help="Add the pair of two releases."),
]


def _check_revisions(git: str | None, **revisions: object) -> None:
    forms = [name for name, revision in revisions.items() if revision is not None]
    if forms and not git:
        raise InputError(f"--{forms[0]} needs --git; add it")
    known = ("", "rev", "fix", "base head", "recent", "rev recent")
    if " ".join(forms) not in known or "" in revisions.values():
        raise InputError(
            "give one of: --rev REV, --fix REV, --recent N, or --base REV with --head REV"
        )


def _print_code(line: str) -> None:
    """With its indentation, but with nothing that a terminal would act on."""
    print("".join(x if x.isprintable() else " " for x in line.expandtabs(4)))


def _append(file: Path, entries: list["Entry"]) -> None:
    from benchlib.suites import adding

    added = adding.append(file, entries)
    names = " and ".join(added) if len(added) < 3 else f"{len(added)} cases"
    print(f"Added {names} to {file}" if added else f"{file} holds this already; nothing added")


def _add_ticked(request: "Addition", sheet: Path, given: str | None) -> int:
    """A row that cannot be added is named, and the others go on. Gives the number of those."""
    from benchlib.suites import adding, candidates, git
    from benchlib.suites.native import label_cwes

    rows = candidates.ticked(sheet)
    if not rows:
        raise InputError(f"{sheet}: no row is ticked; write x under `add` in those to take")
    failed = 0
    repositories: dict[str, git.Repository] = {}
    with ExitStack() as stack:
        for where, row in rows:
            try:
                if not (name := given or row.repository):
                    raise InputError("it names no repository; add --git")
                if not (given or git.is_remote(name)):
                    name = os.path.relpath(Path(name).expanduser())  # so that the suite can move
                if name not in repositories:
                    repositories[name] = stack.enter_context(git.opened(name))
                extra = {"provenance": row.provenance} if row.provenance else {}
                own = request._replace(
                    cwes=label_cwes(row.cwe, "cwe"), at=row.places, extra=request.extra | extra
                )
                _append(request.file, adding.from_fix(own, name, repositories[name], row.commit))
            except InputError as error:
                printing.note(f"error: {where}: not added: {error}")
                failed += 1
    return failed


def add(
    file: Annotated[Path, Argument(help="The suite's JSON or YAML file. It is made if need be.")],
    git: Annotated[str | None, Flag("A repository's folder or URL.")] = None,
    rev: Annotated[str | None, Flag("Add this commit as a project. Default: HEAD.")] = None,
    fix: Annotated[
        list[str] | None, Flag("Add the pair around this fix commit, or that of FLAWED..FIXED.")
    ] = None,
    recent: Annotated[
        int | None, Flag("Add the main line's last changes, as pull requests.", least=1)
    ] = None,
    sheet: Annotated[
        Path | None, Flag("Add the ticked rows of a sheet from `suite mine`.", name="--from")
    ] = None,
    base: Annotated[str | None, Flag("Add a pull request into this commit.")] = None,
    head: Annotated[str | None, Flag("The pull request's last commit.")] = None,
    pypi: _Releases = None,
    npm: _Releases = None,
    folder: Annotated[Path | None, Flag("Add a folder beside the suite.", name="--dir")] = None,
    cwe: Annotated[list[str] | None, Flag("The flaw's CWE; repeat for others.")] = None,
    at: Annotated[
        list[str] | None, Option(metavar="PATH:LINE", help="A place of the flaw, before the fix.")
    ] = None,
    name: Annotated[str | None, Flag("The id of the case or the pair.", name="--id")] = None,
    tag: Annotated[list[str] | None, Flag("A tag for the cases.")] = None,
    include: Annotated[list[str] | None, Flag("Give tools only such files.")] = None,
    exclude: Annotated[list[str] | None, Flag("Keep such files from tools.")] = None,
    notes: Annotated[str | None, Flag("What the flaw is, and its advisory.")] = None,
) -> int:
    """Add a project, pull requests, or the flawed and the fixed side of a fix."""
    from benchlib.suites import adding, load_suite
    from benchlib.suites.carrying import carried_over
    from benchlib.suites.git import opened
    from benchlib.suites.native import label_cwes

    if sum(map(bool, (git or sheet, pypi, npm, folder))) != 1:
        raise InputError("name one source: --git, --from, --pypi, --npm or --dir")
    _check_revisions(git, rev=rev, fix=fix, base=base, head=head, recent=recent)
    if fix and len(fix) > 1:
        raise InputError("for a fix in several commits, write --fix FIRST^..LAST")
    if ((sheet or recent) and (cwe or at or name)) or (sheet and (rev or fix or base or recent)):
        raise InputError("--from and --recent add many cases; leave out the options for one")
    if (fix or pypi or npm) and not cwe:
        raise InputError("a pair needs its kind of flaw; add --cwe, such as --cwe 89")
    file = file / "ground_truth.json" if file.is_dir() else file
    adding.existing(file)  # a file that cannot be added to is refused before any download
    cwes = label_cwes(cwe or [], "--cwe")
    if cwe and not cwes:
        raise InputError(f"--cwe: {cwe[0]!r} is not a CWE; write CWE-89 or 89")
    extra = {"tags": tag, "include": include, "exclude": exclude, "notes": notes}
    extra = {key: value for key, value in extra.items() if value}
    request = adding.Addition(file, cwes, at or [], name, extra, _print_code)
    failed = 0
    if sheet:
        failed = _add_ticked(request, sheet, git)
    elif git:
        with opened(git) as repository:
            if fix:
                entries = adding.from_fix(request, git, repository, fix[0])
            elif recent:
                entries = adding.from_recent(request, git, repository, recent, rev)
            else:
                entries = adding.from_git(request, git, repository, head or rev or "HEAD", base)
        _append(file, entries)
    elif folder:
        _append(file, adding.from_folder(request, folder))
    elif release := pypi or npm:
        _append(file, adding.from_releases(request, "pypi" if pypi else "npm", *release))
    if file.exists():
        carried_over(load_suite(file), fetch=False)
    return 2 if failed else 0


def _write_sheet(out: Path, rows: list[Any]) -> None:
    import pandas as pd

    from benchlib.files import write
    from benchlib.report.results import to_csv
    from benchlib.suites.candidates import SheetRow

    write(out, to_csv(pd.DataFrame(rows, columns=SheetRow._fields, dtype=object)))


def _judge(tool: Any, repository: Any, rows: dict[str, Any], budget: Budget) -> bool:
    """False if no call gave a verdict."""
    from benchlib.record.calls import total_cost
    from benchlib.triage.fixes import judge_fixes

    with printing.calls() as advance:
        calls, failures = judge_fixes(tool, repository, rows, budget, advance)
    if failures:
        printing.note(
            f"{words.plural(len(failures), 'call')} gave no verdict. The first: {failures[0]}"
        )
    cost = printing.paid(total_cost(calls))
    printing.note(f"{tool.name} judged {len(calls) - len(failures)} of {len(rows)} commits{cost}")
    return not calls or len(failures) < len(calls)


def _print_candidates(rows: list[Any], out: Path | None, as_json: bool, has_places: bool) -> None:
    if as_json:
        keys = ["commit", "subject", "cwe", "why", *(["at", "provenance"] if has_places else [])]
        printing.json([{key: getattr(row, key) or None for key in keys} for row in rows])
    elif rows:
        cells = ((x.commit[:10], x.cwe, x.subject[:60], x.why[:100]) for x in rows)
        printing.table(("commit", "cwe", "subject", "why"), cells)
    if not rows:
        printing.note("No commit looks like a security fix.")
    elif out:
        then = f"benchlib suite add suite.json --from {out}"
        printing.note(f"In {out}, check `cwe` and `at`, and write x under `add`. Then run: {then}")


@with_options()
def mine(
    repo: Annotated[str, Argument(help="A repository's folder or URL.")],
    limit: Annotated[int, Flag("List this many commits.", least=1)] = 50,
    out: Annotated[Path | None, Flag("Write a CSV with each place's code, to tick.")] = None,
    osv: Annotated[list[Path] | None, Flag("An OSV advisory, or a folder of them.")] = None,
    judge: Annotated[str | None, Flag("An agent, to name each one's kind and sink.")] = None,
    config: Config = None,
    model: Model = None,
    as_json: o.Json = False,
    *,
    budget: Budget,
) -> int:
    """Rank the commits that look like security fixes; exit 1 if a judge gave no verdict."""
    from benchlib.suites import candidates, git, mining

    if out and out.is_file() and out.stat().st_size and candidates.ticked(out):
        raise InputError(f"{out}: has ticked rows; delete it, or choose another --out")
    tool = None
    if judge:
        from benchlib.triage.judge import load_judge  # slow to load

        tool = load_judge(judge, config, model, budget)
    named, is_judged = mining.read_advisories(osv or ()), True
    with git.opened(repo) as repository:
        with progress_bar("commits") as advance:
            found = mining.mine(repository, limit, named, advance)
        rows = {each.commit: candidates.as_row(repository, each) for each in found}
        if out or tool:
            with progress_bar("places") as advance:
                for done, (commit, row) in enumerate(rows.items()):
                    advance(done, len(rows))
                    rows[commit] = candidates.with_derived_places(repository, row)
        try:
            is_judged = not tool or _judge(tool, repository, rows, budget)
        finally:  # the answers so far are paid for
            ordered = sorted(rows.values(), key=lambda row: row.why.startswith(candidates.NO_FIX))
            if out:
                _write_sheet(out, ordered)
    _print_candidates(ordered, out, as_json, bool(out or tool))
    return not is_judged


@with_options()
def fetch(suite: o.Suite = None, *, selection: Selection) -> int:
    """Fill the cache with a suite's pinned sources; exit 1 if one cannot be had."""
    from benchlib.suites import cache, load_suite
    from benchlib.suites.carrying import carried_over

    cases = load_suite(suite, **selection._asdict())
    pinned = [case for case in cases.cases if case.pin or case.base]
    missing = cache.fetch_all(pinned)
    carried_over(cases, fetch=False)
    for case, why in missing.items():
        printing.note(f"case {case}: {why}")
    total = words.plural(len(pinned), "pinned case")
    print(f"{len(pinned) - len(missing)} of {total} in {cache.home()}")
    return bool(missing)


o.add_commands(app, mine, add, fetch)
