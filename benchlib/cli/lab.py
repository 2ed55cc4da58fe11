"""lab."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument

from benchlib import workspace
from benchlib.cli import printing
from benchlib.files import write


def _copy_notebooks(folder: Path) -> None:
    """Without their outputs, which would pass for results on the user's data."""
    for path in (workspace.bundled() / "notebooks").glob("*.ipynb"):
        if not (folder / path.name).exists():
            book = json.loads(path.read_bytes())
            for cell in book["cells"]:
                if cell["cell_type"] == "code":
                    cell |= {"outputs": [], "execution_count": None}
            write(folder / path.name, json.dumps(book, indent=1) + "\n")
    printing.note(f"The notebooks are now in {folder}")


def _write_kernel(jupyter_path: Path, root: Path) -> None:
    """This very Python, whatever other kernels the user has, at work in the workspace."""
    start = f"--IPKernelApp.exec_lines=import os; os.chdir({str(root)!r})"
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", start]
    kernel = {"argv": command, "display_name": "Python 3 (benchlib)", "language": "python"}
    write(jupyter_path / "kernels/python3/kernel.json", json.dumps(kernel))


def lab(
    options: Annotated[
        list[str] | None, Argument(help="JupyterLab's own, after `--`: -- --port 9000")
    ] = None,
) -> int:
    """Open the notebooks on this workspace, in JupyterLab."""
    root = workspace.own() or Path.cwd()
    workspace.suite()  # a fault in benchlib.yaml is told here, and not in every notebook
    if not (root / "notebooks/overview.ipynb").exists():
        _copy_notebooks(root / "notebooks")
    command = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={root}", "--allow-root"]
    command += ["--LabApp.default_url=/lab/tree/notebooks/overview.ipynb", *(options or ())]
    with TemporaryDirectory() as scratch:
        _write_kernel(Path(scratch), root)
        places = filter(None, (scratch, os.environ.get("JUPYTER_PATH")))
        own = {"BENCHLIB_WORKSPACE": str(root), "JUPYTER_PATH": os.pathsep.join(places)}
        with subprocess.Popen(command, env=os.environ | own) as server:
            try:
                return server.wait()
            finally:
                server.terminate()  # on Ctrl-C or `kill`; it then stops its kernels
