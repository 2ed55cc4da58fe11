"""The work of one page. A task carries all that it needs, so it can run on any worker."""

import io
import os
import tempfile
import warnings
import zipfile
from base64 import b64encode
from functools import cache, partial
from hashlib import sha256
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup

from benchlib.errors import InputError, InputWarning, NoRuns
from benchlib.record import workers
from benchlib.report.menu import CASES, Page, Site
from benchlib.stats.words import NO_SOURCE, PUBLIC_FILES

SHIPPED = "@shipped"  # comes before an absolute path that is in a task's bundle


class PageTask(NamedTuple):
    page: Page
    parameters: dict[str, Any]
    site: Site
    cwd: Path
    workspace: Path | None
    public_files: tuple[str, ...] = ()  # for a site without source
    bundle: bytes | None = None  # the inputs, for a worker that shares no disk


def _unpack(task: PageTask, bundle: bytes, root: str) -> dict[str, Any]:
    """Recreate the caller's folders under `root`, and give the parameters with paths in there."""

    def local(value: Any) -> Any:
        if isinstance(value, list):
            return [*map(local, value)]
        if isinstance(value, str) and value.startswith(SHIPPED):
            return root + value.removeprefix(SHIPPED)
        return value

    zipfile.ZipFile(io.BytesIO(bundle)).extractall(root)
    os.chdir(f"{root}{task.cwd}")
    os.environ["BENCHLIB_WORKSPACE"] = f"{root}{task.workspace}" if task.workspace else ""
    return {name: local(value) for name, value in task.parameters.items()}


@cache
def _assets() -> dict[str, str]:
    folder = resources.files("benchlib.report") / "templates"
    style, script = ((folder / name).read_text("utf-8") for name in ("site.css", "site.js"))
    return {
        "style": style,
        "script": script,
        "script_hash": b64encode(sha256(script.encode()).digest()).decode(),
    }


def _frame(task: PageTask, body: str, up: str = "", title: str = "") -> str:
    from benchlib.report.html import templates

    about = {"site": task.site, "page": task.page, "title": title or task.page.title}
    return templates().get_template("page.html").render(about | _assets(), body=body, up=up)


def _listing(task: PageTask, parameters: dict[str, Any]) -> dict[str, str]:
    from benchlib.report import html, listings

    warnings.simplefilter("ignore", InputWarning)  # the overview shows those about the inputs
    page, files = task.page, {}
    if page == CASES:
        parts = listings.case_parts(parameters)
    else:
        parts = listings.comparison_parts(parameters, page.language)
    try:
        for name, text, title in parts:
            files[name] = _frame(task, text, "../" * name.count("/"), title) if title else text
    except NoRuns as error:
        notice = Markup('<h1>{}</h1><p class="notice">Nothing to show: {}</p>')
        return {
            page.file(page.language): _frame(task, notice.format(page.title, html.prose(error)))
        }
    return files


def _build_here(task: PageTask, scratch: str) -> dict[str, str]:
    # Only the forks import these, so the command itself never waits for them.
    import nbformat

    from benchlib.report import notebooks

    for name in [name for name in os.environ if name.startswith("NYX_BENCH_")]:
        del os.environ[name]  # the caller's are among the parameters; a worker's do not count
    os.environ["BENCHLIB_SITE"] = "1"
    os.environ[NO_SOURCE] = "" if task.site.with_source else "1"
    PUBLIC_FILES.update(task.public_files)
    tempfile.tempdir = scratch
    page, parameters = task.page, task.parameters
    if task.bundle:
        parameters = _unpack(task, task.bundle, tempfile.mkdtemp())
    if not page.notebook:
        return _listing(task, parameters)
    try:
        book = notebooks.execute(page.source, parameters, Path(scratch))
    except InputError as error:
        raise InputError(f"{page.notebook}: {error}") from None
    return {
        page.file(page.language): _frame(task, notebooks.to_html(book)),
        page.file(page.language, ".ipynb"): nbformat.writes(book),
    }


def build_page(task: PageTask) -> dict[str, str]:
    """Its files, by name. It has a process of its own, so nothing it sets reaches another page."""
    name = task.page.notebook or f"the page {task.page.stem}"
    with tempfile.TemporaryDirectory(prefix="benchlib-") as scratch:
        try:
            return workers.in_fork(partial(_build_here, task, scratch), "benchlib.report.warm")
        except EOFError:
            raise InputError(f"{name}: its process ended early; run it in JupyterLab") from None
        except MemoryError:
            raise InputError(f"{name}: ran out of memory; give it fewer or smaller runs") from None
