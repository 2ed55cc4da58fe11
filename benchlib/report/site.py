"""Builds the site: every page first, and only then a change on disk."""

import os
import re
from collections.abc import Callable
from concurrent.futures import as_completed
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from benchlib import workspace
from benchlib.errors import InputError, unknown
from benchlib.files import normal_root
from benchlib.layers.answers import find_folders
from benchlib.model import Suite
from benchlib.record import workers
from benchlib.report import inputs
from benchlib.report.menu import Page, Site, find_pages
from benchlib.report.pages import SHIPPED, PageTask, build_page
from benchlib.report.publish import LATEST, SiteFolder
from benchlib.scoring.profiles import choose_mode, load_profile
from benchlib.suites import load_suite
from benchlib.suites.filters import FILTERS, make_filters, select

Progress = Callable[[int, int], object]  # is told the pages done, and their total
_LAYER_FOLDERS = ("definitions", "fixtures", "stubs")
_LISTED_FILES = re.compile(
    r"cases/\d+\.html|compare.*_\d+_\d+\.html|verdicts-(file|rule|location)\.csv"
)


class SiteOptions(NamedTuple):
    suite: Path | None = None
    runs: tuple[Path, ...] = ()
    languages: tuple[str, ...] = ()
    profile: str | None = None
    root: str | None = None
    parameters: tuple[str, ...] = ()  # NAME=VALUE
    with_source: bool = True


def _languages(suite: Suite, wanted: tuple[str, ...]) -> tuple[str, ...]:
    names = [name for value in wanted for name in value.replace(",", " ").split()]
    if "all" in names:
        return tuple(sorted({case.language for case in suite.cases}))
    return select(suite, make_filters(language=names)).filters.language if names else ()


def _parse_parameters(settings: tuple[str, ...], pages: list[Page]) -> dict[str, Any]:
    known = {name for page in pages for name in page.parameters}
    given = {}
    for setting in settings:
        name, equals, given[name] = setting.partition("=")
        if name in ("suite", "runs", "profile", "root"):
            raise InputError(f"-p {setting}: give it as --{name}")
        if name not in known:
            raise unknown("parameter", name, known)
        if not equals:
            raise InputError(f"-p {setting}: has no value; write {name}=VALUE")
    return given


def _named_paths(given: dict[str, Any]) -> dict[str, Path]:
    """The parameters whose value is a file or a folder that exists."""
    found = {}
    for name, value in given.items():
        if value and name not in FILTERS:
            with suppress(InputError, OSError, RuntimeError):
                found[name] = workspace.resolve(value)
    return found


def _shows_layers(suite: Suite, given: dict[str, Any]) -> bool:
    """On a site about another suite, the bundled stubs' results would pass for the user's own."""
    if given.get("fixtures") or suite.format == "stubs":
        return True
    if suite.root == workspace.folder("corpus").resolve():
        return True
    bundled = {x.read_bytes() for x in (workspace.bundled() / "fixtures").glob("*.json")}
    return any(x.read_bytes() not in bundled for x in workspace.folder("fixtures").glob("*.json"))


def _planned_files(pages: list[Page], out: Path) -> list[str]:
    names = [page.file(page.language) for page in pages]
    names += [page.file(page.language, ".ipynb") for page in pages if page.notebook]
    there = (str(x.relative_to(out)) for x in (*out.glob("*"), *out.glob("cases/*")))
    return [*names, LATEST, "cases/1.html", *filter(_LISTED_FILES.fullmatch, there)]


def _plan(options: SiteOptions, for_cluster: bool) -> tuple[list[PageTask], inputs.Inputs]:
    """A task for each page in each language, and what those pages are made from."""
    pages = find_pages(workspace.folder("notebooks"))
    given = _parse_parameters(options.parameters, pages)
    place = workspace.resolve(options.suite) if options.suite else workspace.suite()
    suite = load_suite(place, **{name: given.get(name) for name in FILTERS})
    runs = [workspace.resolve(path) for path in options.runs]
    profile = workspace.definition("profiles", options.profile) if options.profile else None
    if not _shows_layers(suite, given):
        pages = [page for page in pages if not page.is_layer]
    if not suite.labelled:
        pages = [page for page in pages if not page.is_mode]
    site = Site(
        pages=tuple(page._replace(source="") for page in pages),
        languages=_languages(suite, options.languages),
        suite=suite.name,
        mode=choose_mode(given.get("mode"), load_profile(profile, suite.format)),
        language=", ".join(suite.filters.language) or "all",
        filters=str(replace(suite.filters, language=())),
        with_source=options.with_source,
    )

    named = _named_paths(given)
    beside = find_folders(*map(named.get, _LAYER_FOLDERS))
    config = workspace.output(workspace.CONFIG)
    declared = inputs.Inputs(
        suite,
        runs,
        data=[path.resolve() for path in (place, *runs, profile, config) if path],
        whole=[*map(workspace.folder, _LAYER_FOLDERS), *filter(None, beside), *named.values()],
    )

    def as_parameter(path: Path) -> str:
        return f"{SHIPPED}{path.resolve()}" if for_cluster else str(path)

    for name, path in named.items():
        # A relative path works on a worker as it is, and may be no path at all: `-p mode=file`.
        if for_cluster and given[name].startswith(("/", "~")):
            given[name] = f"{SHIPPED}{path}"
    for name, value in asdict(suite.filters).items():
        given[name] = list(value) if isinstance(value, tuple) else value
    given["suite"] = as_parameter(place)
    given["runs"] = [as_parameter(path) for path in runs]
    given["profile"] = profile and as_parameter(profile)
    given["root"] = options.root and normal_root(options.root)

    public = () if options.with_source else tuple(sorted({*inputs.file_names(suite)}))
    tasks = []
    for language in (None, *site.languages):
        chosen = given | {"language": language or given["language"]}
        for page in pages:
            if page.per_language or not language:
                taken = {name: chosen[name] for name in page.parameters if chosen.get(name)}
                copy = page._replace(language=language)
                tasks.append(PageTask(copy, taken, site, Path.cwd(), workspace.own(), public))
    return tasks, declared


def _run(
    tasks: list[PageTask], jobs: int | None, scheduler: str | None, progress: Progress
) -> dict[str, str]:
    files: dict[str, str] = {}
    # One more than the cores, as a page spends some of its time waiting for its kernel.
    with workers.executor(jobs or min(os.cpu_count() or 1, 4) + 1, scheduler) as pool:
        futures = [pool.submit(build_page, task) for task in tasks]
        try:
            for done, future in enumerate(as_completed(futures), 1):
                files |= future.result()
                progress(done, len(tasks))
        finally:
            for future in futures:
                future.cancel()
    return files


def build(
    options: SiteOptions,
    out: Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: Progress = lambda done, total: None,
) -> tuple[Path, bool]:
    """The site's index, and whether anything had to be built."""
    folder = SiteFolder(out or workspace.output("reports"))
    tasks, declared = _plan(options, for_cluster=bool(scheduler))
    folder.check(_planned_files([task.page for task in tasks], folder.path))

    bundled = [task for task in tasks if not task.page.is_own]
    fingerprint = inputs.fingerprint(declared, bundled, folder.path.resolve())
    kept = {}
    if not force and folder.is_current(fingerprint):
        tasks = [task for task in tasks if task.page.is_own]
        if not tasks:
            return folder.path / "index.html", False
        kept = folder.read()

    if scheduler:
        bundle = inputs.bundle(declared)
        tasks = [task._replace(bundle=bundle) for task in tasks]
    folder.publish(kept | _run(tasks, jobs, scheduler, progress), fingerprint)
    return folder.path / "index.html", True
