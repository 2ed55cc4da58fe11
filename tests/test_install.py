"""The package as users get it: from a wheel and from git, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.builders import ROOT

pytestmark = pytest.mark.install


def run(*command, cwd, env=None):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


def install(source, folder):
    """A new environment with benchlib alone; gives a way to run its command."""
    python, pins = folder / "bin/python", ("-c", ROOT / "constraints.txt")
    if shutil.which("uv"):
        run("uv", "venv", "--python", sys.executable, folder, cwd=folder.parent)
        run("uv", "pip", "install", "--python", python, *pins, source, cwd=folder.parent)
    else:
        run(sys.executable, "-m", "venv", folder, cwd=folder.parent)
        run(python, "-m", "pip", "install", *pins, source, cwd=folder.parent)
    # A kernel of the usual name that belongs to no environment: it must never be started.
    spec = folder.parent / "jupyter/kernels/python3/kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": ["false"], "display_name": "x", "language": "python"}))
    environment = os.environ | {"JUPYTER_PATH": str(spec.parents[2])}
    return lambda *words, cwd: run(folder / "bin/benchlib", *words, cwd=cwd, env=environment)


def test_the_wheel_holds_every_tracked_data_file(wheel):
    folders = ("corpus", "definitions", "fixtures", "notebooks", "stubs")
    tracked = run("git", "ls-files", "-z", *folders, cwd=ROOT).strip("\0").split("\0")
    assert {f"benchlib/bundled/{name}" for name in tracked} <= set(
        zipfile.ZipFile(wheel).namelist()
    )


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_reports_and_makes_a_workspace(source, wheel, tmp_path):
    benchlib = install(wheel if source == "wheel" else f"git+{ROOT.as_uri()}", tmp_path / "env")
    here = tmp_path / "elsewhere"
    here.mkdir()
    benchlib("report", cwd=here)
    assert "claude-review" in (here / "reports/index.html").read_text()
    assert "known flaws confirmed: 5." in (here / "reports/layer4-e2e.html").read_text()

    benchlib("init", "team", "--empty", cwd=here)
    benchlib("lab", "--", "--version", cwd=here / "team")
    assert (here / "team/notebooks/overview.ipynb").exists()

    benchlib("init", "mine", cwd=here)
    mine = here / "mine"
    assert "0 errors, 0 warnings" in benchlib("validate", cwd=mine)
    assert "0 fail" in benchlib("check", cwd=mine)
    for recording in (mine / "fixtures/runs").glob("[!b]*"):
        recording.unlink()
    benchlib("report", cwd=mine)
    index = (mine / "reports/index.html").read_text()
    assert "bandit-1.9.4" in index
    assert "claude-review" not in index
