"""Runs a notebook with papermill, and renders it with nbconvert.

The kernel is a fork of this process, which has the libraries loaded. A kernel that is started by
its name would spend most of its time on imports, and could belong to another environment.
"""

import multiprocessing
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import nbformat
import papermill
from ipykernel.kernelapp import IPKernelApp
from jupyter_client.manager import AsyncKernelManager
from jupyter_client.provisioning.local_provisioner import LocalProvisioner
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbconvert import TemplateExporter
from nbformat.v4 import new_output
from papermill.execute import remove_error_markers
from traitlets.config import Config

from benchlib.errors import InputError, InputWarning
from benchlib.stats.words import NO_SOURCE

CELL_SECONDS = 900
_KINDS = ["text/html", "text/markdown", "image/svg+xml", "image/png", "image/jpeg", "text/plain"]
_KERNEL_OPTIONS = [
    "--HistoryManager.enabled=False",
    "--InteractiveShell.xmode=Minimal",  # no page shows a traceback, and they are slow to make
    "--matplotlib=inline",
]


def _show_warnings_plainly() -> None:
    """A warning about the inputs is for the page's reader: said once, and with no file or code."""
    usual, said = warnings.formatwarning, set()

    def plain(message: Any, category: type[Warning], *place: Any, **more: Any) -> str:
        if not issubclass(category, InputWarning):
            return usual(message, category, *place, **more)
        if os.environ.get(NO_SOURCE):  # it may quote an answer
            message = "there is a doubt about the inputs; `benchlib score` prints it"
        text = "" if str(message) in said else f"Warning: {message}\n"
        said.add(str(message))
        return text

    warnings.formatwarning = plain
    warnings.filterwarnings("ignore", "To exit: use")  # IPython's advice on `sys.exit()`


def _run_kernel(connection_file: str, scratch: Path) -> None:
    for descriptor in (1, 2):  # or the kernel would echo a subprocess's output to the terminal
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    os.environ["IPYTHONDIR"] = str(scratch)  # the user's IPython settings do not shape a page
    sys.path.append("")  # modules in the working folder can be imported, as in any kernel
    _show_warnings_plainly()
    app = IPKernelApp.instance(connection_file=connection_file, parent_handle=os.getppid())
    app.initialize(_KERNEL_OPTIONS)  # type: ignore[no-untyped-call]
    app.start()  # type: ignore[no-untyped-call]


class _ForkProvisioner(LocalProvisioner):
    """Tells papermill whether the fork is still alive."""

    process: Any

    async def poll(self) -> Any:
        return self.process.exitcode


@contextmanager
def _forked_kernel(scratch: Path) -> Iterator[AsyncKernelManager]:
    # Sockets in a folder of their own, as kernels that start together would race for TCP ports.
    manager = AsyncKernelManager(
        transport="ipc", ip=str(scratch / "kernel"), connection_file=str(scratch / "kernel.json")
    )
    manager.write_connection_file()
    fork = multiprocessing.get_context("fork").Process(
        target=_run_kernel, args=(manager.connection_file, scratch)
    )
    fork.start()
    manager.provisioner = _ForkProvisioner(parent=manager)
    manager.provisioner.process = fork
    try:
        yield manager
    finally:
        fork.kill()
        fork.join()


def _handle_stop(cell: Any) -> None:
    """The notebook stopped at this cell. That is a failure, unless it had no more to show."""
    error = next((x for x in cell.outputs if x.output_type == "error"), None)
    kind, message = (error.ename, error.evalue) if error else ("an error", "no message")
    if kind == "NoRuns":
        cell.outputs.remove(error)
        cell.outputs.append(new_output("stream", name="stderr", text=f"Nothing to show: {message}"))
    elif kind == "SystemExit" and message in ("", "0"):
        cell.outputs.remove(error)
    elif kind == "MemoryError":
        raise MemoryError
    elif kind == "InputError":
        raise InputError(message)
    else:
        start = cell.source.partition("\n")[0]
        raise InputError(f"the cell `{start}` failed ({kind}: {message}); open it in JupyterLab")


def _join_streams(outputs: list[Any]) -> list[Any]:
    """A kernel sends printed text in pieces, cut wherever it happened to flush."""
    joined: list[Any] = []
    for output in outputs:
        if output.output_type == "stream" and joined and joined[-1].get("name") == output.name:
            joined[-1].text += output.text
        else:
            joined.append(output)
    return joined


def execute(source: str, parameters: dict[str, Any], scratch: Path) -> Any:
    """The notebook with its outputs. Cells tagged `interactive` stay in it, but are not run."""
    path = scratch / "page.ipynb"
    path.write_text(source, "utf-8")
    try:
        # papermill saves the notebook before it raises, and the cell that failed is marked there.
        with _forked_kernel(scratch) as manager, suppress(papermill.PapermillExecutionError):
            papermill.execute_notebook(
                path,
                path,
                parameters,
                km=manager,
                kernel_name="python3",
                language="python",
                execution_timeout=CELL_SECONDS,
                skip_cells_with_tag="interactive",
                request_save_on_cell_execute=False,
                record_timing=False,
                progress_bar=False,
            )
    except CellTimeoutError:
        raise InputError(f"a cell ran for more than {CELL_SECONDS} s") from None
    except DeadKernelError:
        raise InputError("its process ended early; run it in JupyterLab") from None

    book = remove_error_markers(nbformat.read(path, 4))
    # Times, temporary paths and a random id would make each build differ from the last.
    del book.metadata["papermill"]
    for cell in book.cells:
        if cell.metadata.pop("papermill")["exception"]:
            _handle_stop(cell)
        if "injected-parameters" in cell.metadata.tags:
            cell.id = "injected-parameters"
            if os.environ.get(NO_SOURCE):
                cell.source = "# The parameters are left out, as they hold this machine's paths."
        if cell.cell_type == "code":
            cell.outputs = _join_streams(cell.outputs)
    return book


@cache
def _exporter() -> Any:
    template = files("benchlib.report").joinpath("templates/notebook.j2").read_text("utf-8")
    config = Config(NbConvertBase={"display_data_priority": _KINDS})
    return TemplateExporter(raw_template=template, config=config)


def to_html(book: Any) -> str:
    """Without code, cells tagged `interactive`, or `##` sections whose code showed nothing."""
    sections: list[list[Any]] = [[]]
    for cell in book.cells:
        if "interactive" not in cell.metadata.get("tags", ()):
            if cell.cell_type == "markdown" and cell.source.startswith("## "):
                sections.append([])
            sections[-1].append(cell)
    cells = sections[0]
    for section in sections[1:]:
        code = [cell for cell in section if cell.cell_type == "code"]
        if not code or any(cell.outputs for cell in code):
            cells += section
    html, _ = _exporter().from_notebook_node(nbformat.from_dict(book | {"cells": cells}))
    return str(html)
