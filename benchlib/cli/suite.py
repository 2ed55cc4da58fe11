"""suite add and suite fetch."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from benchlib.cli import options as o
from benchlib.cli import printing
from benchlib.errors import InputError
from benchlib.stats import words
from benchlib.workspace.options import Flag, Selection, with_options

app = Typer(rich_markup_mode=None, help="Add real projects to a suite, and fetch their sources.")
_Releases = Annotated[
    tuple[str, str, str] | None,
    Option(metavar="NAME FLAWED FIXED", help="Add the pair of two releases."),
]


def _check_revisions(git: str | None, **revisions: str | None) -> None:
    forms = [name for name, revision in revisions.items() if revision is not None]
    if forms and not git:
        raise InputError(f"--{forms[0]} needs --git; add it")
    if forms not in ([], ["rev"], ["fix"], ["base", "head"]) or "" in revisions.values():
        raise InputError("give one of: --rev REV, --fix REV, or --base REV with --head REV")


def add(
    file: Annotated[Path, Argument(help="The suite's JSON or YAML file. It is made if need be.")],
    git: Annotated[str | None, Flag("A repository's folder or URL.")] = None,
    rev: Annotated[str | None, Flag("Add this commit as a project. Default: HEAD.")] = None,
    fix: Annotated[str | None, Flag("Add the pair around this fix commit.")] = None,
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
) -> None:
    """Add a project, a pull request, or the flawed and the fixed side of a fix."""
    from benchlib.suites import adding, load_suite
    from benchlib.suites.carrying import carried_over
    from benchlib.suites.native import label_cwes

    if sum(map(bool, (git, pypi, npm, folder))) != 1:
        raise InputError("name one source: --git, --pypi, --npm or --dir")
    _check_revisions(git, rev=rev, fix=fix, base=base, head=head)
    if (fix or pypi or npm) and not cwe:
        raise InputError("a pair needs its kind of flaw; add --cwe, such as --cwe 89")
    file = file / "ground_truth.json" if file.is_dir() else file
    adding.existing(file)  # a file that cannot be added to is refused before any download
    cwes = label_cwes(cwe or [], "--cwe")
    if cwe and not cwes:
        raise InputError(f"--cwe: {cwe[0]!r} is not a CWE; write CWE-89 or 89")
    extra = {"tags": tag, "include": include, "exclude": exclude, "notes": notes}
    extra = {key: value for key, value in extra.items() if value}
    request = adding.Addition(
        file, cwes, at or [], name, extra, lambda line: print(words.one_line(line))
    )
    if git:
        entries = adding.from_git(request, git, fix or head or rev or "HEAD", base, bool(fix))
    elif folder:
        entries = adding.from_folder(request, folder)
    elif release := pypi or npm:
        entries = adding.from_releases(request, "pypi" if pypi else "npm", *release)
    names = " and ".join(entry["case_id"] for entry in entries)
    added = adding.append(file, entries)
    carried_over(load_suite(file), fetch=False)
    print(f"Added {names} to {file}" if added else f"{file} holds this already; nothing added")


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


o.add_commands(app, add, fetch)
