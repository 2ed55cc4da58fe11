"""Builds the site: every page first, and only then a change on disk."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable
from concurrent.futures import as_completed
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from benchlib import workspace
from benchlib.display.parameters import assigned_names
from benchlib.errors import InputError, unknown
from benchlib.files import load_json, normal_root
from benchlib.model import Suite
from benchlib.record import workers
from benchlib.report import inputs
from benchlib.report.menu import CASES, COMPARE, Page, Site
from benchlib.report.pages import SHIPPED, PageTask, build_page
from benchlib.report.publish import LATEST, SiteFolder
from benchlib.scoring.profiles import choose_mode, load_profile
from benchlib.suites import load_suite
from benchlib.suites.filters import FILTERS, make_filters, select

_LISTING_PARAMETERS = ["suite", "runs", "profile", "root", "mode", "metric", "margin", *FILTERS]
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


def _notebooks() -> dict[Page, list[str]]:
    """Each page, and the parameters that it takes."""
    folder, found = workspace.folder("notebooks"), []
    for path in sorted(folder.glob("[!.]*.ipynb")):
        book = load_json(path)
        try:
            about = book["metadata"].get("benchlib", {})
            cells = [
                (cell["metadata"].get("tags", ()), "".join(cell["source"]))
                for cell in book["cells"]
            ]
        except (KeyError, TypeError, AttributeError):
            raise InputError(
                f"{path}: not a notebook; save it from JupyterLab or remove it"
            ) from None
        if any(re.search(r"from benchlib\.report\.(study|layer) ", text) for _, text in cells):
            raise InputError(
                f"{path}: release 0.1's notebooks need copying again; "
                f"run `benchlib init NEW`, and copy NEW/notebooks over {folder}"
            )
        title = next(
            (text.partition("\n")[0][2:] for _, text in cells if text.startswith("# ")), path.stem
        )
        names = [
            name for tags, text in cells if "parameters" in tags for name in assigned_names(text)
        ]
        # A copy of a notebook keeps its metadata, and must not take over its page.
        about = about if about.get("notebook") == path.stem else {}
        if not about.get("site", True):
            continue
        stem = "index" if path.stem == "overview" else path.stem
        page = Page(
            stem,
            title,
            path.name,
            json.dumps(book),
            None,
            about.get("per_language", False),
        )
        found.append((page, names))
    stems = [page.stem for page, _ in found]
    if stems.count("index") != 1 or CASES.stem in stems:
        raise InputError(f"{folder}: needs overview.ipynb, and no index.ipynb or cases.ipynb")
    # A notebook of the user's own may be called compare.
    listings = [page for page in (CASES, COMPARE) if page.stem not in stems]
    return dict.fromkeys(listings, _LISTING_PARAMETERS) | dict(found)


def _languages(suite: Suite, wanted: tuple[str, ...]) -> tuple[str, ...]:
    names = [name for value in wanted for name in value.replace(",", " ").split()]
    if "all" in names:
        return tuple(sorted({case.language for case in suite.cases}))
    return select(suite, make_filters(language=names)).filters.language if names else ()


def _given(options: SiteOptions, known: set[str]) -> dict[str, Any]:
    given = {}
    for setting in options.parameters:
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


def _with_reads(fingerprint: str, states: Iterable[tuple[inputs.Read, str]]) -> str:
    """A file that changed between two pages has two states, so it never matches later."""
    return hashlib.sha256(ascii((fingerprint, sorted(states))).encode()).hexdigest()


def build(
    order: SiteOptions,
    out: Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> tuple[Path, bool]:
    """The site's index, and whether anything had to be built."""
    out, books = out or workspace.output("reports"), _notebooks()
    given = _given(order, {name for names in books.values() for name in names})
    place = workspace.resolve(order.suite) if order.suite else workspace.folder("corpus")
    suite = load_suite(place, **{name: given.get(name) for name in FILTERS})
    if not _shows_layers(suite, given):
        books = {page: x for page, x in books.items() if not page.is_layer}
    if not suite.labelled:
        books = {page: x for page, x in books.items() if not page.is_mode}
    languages = _languages(suite, order.languages)
    takes = {
        page._replace(language=language): names
        for language in (None, *languages)
        for page, names in books.items()
        if page.per_language or not language
    }
    folder = SiteFolder(out)
    folder.check(_planned_files(list(takes), out))

    def spelt(path: Path) -> str:
        return f"{SHIPPED}{path.resolve()}" if scheduler else str(path)

    named = _named_paths(given)
    runs = [workspace.resolve(path) for path in order.runs]
    profile = workspace.definition("profiles", order.profile) if order.profile else None
    bundle = None
    if scheduler:
        data = [path.resolve() for path in (place, *runs, profile) if path]
        bundle = inputs.bundle(suite, data, list(named.values()))
        # A relative path works there as it is, and may be no path at all: `-p mode=file`.
        given |= {k: SHIPPED + str(v) for k, v in named.items() if given[k].startswith(("/", "~"))}
    given |= {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(suite.filters).items()}
    given |= {"suite": spelt(place), "runs": [*map(spelt, runs)]}
    given |= {"profile": profile and spelt(profile), "root": order.root and normal_root(order.root)}
    site = Site(
        pages=tuple(page._replace(source="") for page in books),
        languages=languages,
        suite=suite.name,
        mode=choose_mode(given.get("mode"), load_profile(profile, suite.format)),
        language=", ".join(suite.filters.language) or "all",
        filters=str(replace(suite.filters, language=())),
        with_source=order.with_source,
    )
    target = out.resolve()
    shared = (site, target, Path.cwd(), workspace.own())
    tasks = []
    for page, names in takes.items():
        chosen = given | {"language": page.language or given["language"]}
        parameters = {name: value for name, value in chosen.items() if value and name in names}
        tasks.append(PageTask(page, parameters, *shared, bundle))

    # Pages tell what they read. Here is what they cannot: settings, and what stub apps read.
    words = set(re.findall(r"\w+", " ".join(page.source for page in books)))
    variables = {k: v for k, v in os.environ.items() if k in words or k.startswith("VIGOLIUM_")}
    variables.pop("_", None)  # the shell's own
    settings = (books, given, shared, variables, bundle and hashlib.sha256(bundle).hexdigest())
    fingerprint = inputs.fingerprint(settings, [workspace.folder("stubs"), *named.values()], target)
    now = ((read, inputs.state(read, target)) for read in folder.last.reads)
    if not force and folder.last.fingerprint == _with_reads(fingerprint, now) and folder.is_whole():
        return out / "index.html", False

    files: dict[str, str] = {}
    states: set[tuple[inputs.Read, str]] = set()
    with workers.executor(jobs or min(os.cpu_count() or 1, 4), scheduler) as pool:
        futures = [pool.submit(build_page, task) for task in tasks]
        try:
            for done, future in enumerate(as_completed(futures), 1):
                files |= future.result().files
                states.update(future.result().reads.items())
                progress(done, len(tasks))
        finally:
            for future in futures:
                future.cancel()
    folder.publish(files, _with_reads(fingerprint, states), sorted(dict(states)))
    return out / "index.html", True
