import os
import subprocess
import sys

import nbformat
import pytest

import benchlib as bl
from benchlib.report.menu import is_bundled
from tests.builders import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def python(*arguments, cwd):
    path = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"
    command, environment = [sys.executable, "-m", *arguments], os.environ | {"PATH": path}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def test_there_is_a_notebook_for_each_mode_and_layer():
    modes = {f"mode-{mode}" for mode in ("file", "class", "rule", "location")}
    layers = {"layer1-parsing", "layer2-quality", "layer3-handoff", "layer4-e2e"}
    others = {
        "overview",
        "choose",
        "findings",
        "why",
        "drift",
        "watch",
        "tutorial",
        "triage",
        "tables",
    }
    assert {path.stem for path in NOTEBOOKS} == others | modes | layers


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_committed_notebook_is_executed_and_uses_the_public_names(path):
    """Strict nbval passes a notebook that was never run, so that is checked here."""
    code = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    outputs = [output for cell in code for output in cell.outputs]
    assert sum("text/html" in output.get("data", {}) for output in outputs) >= 3
    assert not [output for output in outputs if output.output_type in ("error", "stream")]
    assert is_bundled(nbformat.read(path, 4)), "its code has changed; run `make notebooks`"
    assert code[0].metadata.tags == ["parameters"]
    assert not [cell for cell in code if "benchlib." in cell.source]


def test_papermill_takes_parameters_and_nbval_notices_a_changed_number(small_workspace):
    source = small_workspace / "notebooks/overview.ipynb"
    done = python("papermill", source, "out.ipynb", "-p", "language", "python", cwd=small_workspace)
    assert done.returncode == 0, done.stderr
    executed = (small_workspace / "out.ipynb").read_text()
    assert "The only ranked run on python" in executed
    assert "F1 0.667" in executed
    (small_workspace / "changed.ipynb").write_text(executed.replace("F1 0.667", "F1 0.668"))
    options = ("--nbval", "--nbval-current-env", "-q", "-rf", "-p", "no:cacheprovider")
    checked = python("pytest", *options, "out.ipynb", "changed.ipynb", cwd=small_workspace)
    failures = [line for line in checked.stdout.splitlines() if line.startswith("FAILED")]
    assert len(failures) == 1, checked.stdout
    assert "changed.ipynb" in failures[0]


def test_papermill_fails_on_a_misspelt_parameter(small_workspace):
    source = small_workspace / "notebooks/overview.ipynb"
    done = python("papermill", source, "out.ipynb", "-p", "langauge", "go", cwd=small_workspace)
    assert done.returncode != 0
    assert "unknown parameter 'langauge' (did you mean 'language'?)" in done.stderr


@pytest.mark.parametrize(
    ("parameters", "cases"),
    [
        ({"positive_only": "false"}, "abc"),  # papermill leaves it a string
        ({"positive_only": "true"}, "ab"),
        ({"negative_only": True}, "c"),
        ({"language": "go"}, "c"),
        ({"case": "b"}, "b"),
        ({"vuln_class": "sqli", "tag": ""}, "abc"),
    ],
)
def test_filters_as_notebook_parameters(small_workspace, parameters, cases):
    assert "".join(case.id for case in bl.load_suite(**parameters).cases) == cases
