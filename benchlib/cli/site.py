"""report."""

from pathlib import Path
from typing import Annotated

from typer import Option

from benchlib.cli import options as o
from benchlib.record.workers import progress_bar
from benchlib.workspace.options import Flag, Profile, Root, Scheduler


def report(
    suite: o.Suite = None,
    runs: Annotated[list[Path] | None, Flag("Files or folders. Default: fixtures/runs.")] = None,
    language: Annotated[
        list[str] | None, Flag("Add pages for this language, or for `all`.")
    ] = None,
    out: Annotated[Path | None, Flag("The site's folder. Default: reports.")] = None,
    profile: Profile = None,
    root: Root = None,
    parameter: Annotated[
        list[str] | None,
        Option("--parameter", "-p", help="NAME=VALUE, for the notebooks that take it."),
    ] = None,
    jobs: Annotated[int | None, Flag("Pages at a time. Default: by the cores.", least=1)] = None,
    scheduler: Scheduler = None,
    no_source: Annotated[
        bool, Flag("Publish no source code, and none of the tools' words.")
    ] = False,
    force: Annotated[bool, Flag("Build even if nothing has changed.")] = False,
) -> None:
    """Run the notebooks into a site of HTML pages."""
    from benchlib.report.site import SiteOptions, build

    options = SiteOptions(
        suite, tuple(runs or ()), tuple(language or ()), profile, root, tuple(parameter or ())
    )
    options = options._replace(with_source=not no_source)
    with progress_bar("pages") as advance:
        index, built = build(options, out, jobs, scheduler, force, advance)
    print(index if built else f"{index} (up to date)")
