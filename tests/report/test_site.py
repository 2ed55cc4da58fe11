import csv
import json
import os
import shutil
import subprocess
import sys

import pytest

import benchlib as bl
from benchlib.report import inputs, menu, site
from tests.builders import ROOT, result, write_sarif
from tests.cluster import cluster
from tests.conftest import Result
from tests.report.conftest import add_cell, snapshot


@pytest.fixture(autouse=True)
def _short_overview_counts_as_bundled(small_workspace, monkeypatch):
    short = menu.code_digest(json.loads((small_workspace / "notebooks/overview.ipynb").read_text()))
    is_bundled = menu.is_bundled
    monkeypatch.setattr(menu, "is_bundled", lambda x: menu.code_digest(x) == short or is_bundled(x))


def test_a_site_is_built_once_and_a_failure_leaves_it_whole(run, small_workspace):
    out = small_workspace / "reports"
    assert run("report", "--language", "all", "--jobs", 1).code == 0
    index = (out / "index.html").read_text()
    assert "<strong>scan</strong> F1 0.667" in index  # one of two flaws and no false alarm
    assert "Study(" not in index
    flawless = (out / "index-go.html").read_text()
    assert "<strong>scan</strong> False-positive rate 0.000" in flawless
    assert "scan has no flaw to find" in flawless
    assert json.loads((out / "latest.json").read_text())["scores"][0]["recall"] == 0.5
    with (out / "verdicts-rule.csv").open(encoding="utf-8-sig") as file:
        reasons = {row["case"]: row["reason"] for row in csv.DictReader(file)}
    assert reasons == {"a": "found", "b": "missed", "c": "clean"}
    assert "up to date" in run("report", "--language", "all").out

    before = snapshot(out)
    add_cell(small_workspace, "1 / 0")
    assert run("report", "--jobs", 1).refused("overview.ipynb", "ZeroDivisionError")
    assert snapshot(out) == before


def test_a_rebuild_shows_new_data_and_drops_old_pages_alone(run, small_workspace):
    out = small_workspace / "reports"
    add_cell(small_workspace, "print('<b>printed</b>')")
    run("report", "--language", "go", "--jobs", 1)
    (out / "mine.txt").write_text("kept")
    found = [result("python/a.py"), result("python/b.py")]
    write_sarif(small_workspace / "fixtures/runs/scan.sarif", found)
    assert "up to date" not in run("report", "--jobs", 1).out
    index = (out / "index.html").read_text()
    assert "<strong>scan</strong> F1 1.000" in index
    assert "&lt;b&gt;printed" in index
    assert not (out / "index-go.html").exists()
    assert (out / "mine.txt").read_text() == "kept"


@pytest.fixture
def built(run, small_workspace):
    """Builds the site, and tells whether there was anything to do."""

    def build(*arguments):
        done = run("report", *arguments)
        assert done.code == 0, done.err
        return "up to date" not in done.out

    return build


@pytest.mark.parametrize(
    "changed", ["corpus/python/a.py", "corpus/ground_truth.json", "fixtures/runs/scan.sarif"]
)
def test_changed_data_rebuilds(built, small_workspace, changed):
    assert built()
    (small_workspace / changed).touch()
    (small_workspace / "unrelated.txt").touch()
    assert not built()
    with (small_workspace / changed).open("a") as file:
        file.write("\n")
    assert built()


def test_a_changed_notebook_setting_or_lost_page_rebuilds(built, small_workspace, monkeypatch):
    assert built()
    path = small_workspace / "notebooks/overview.ipynb"
    path.write_text(path.read_text().replace('"# ', '"# Ours: ', 1))
    assert built()
    assert not built()
    (small_workspace / "reports/index.html").unlink()
    assert built()
    assert built("--force")
    assert built("-p", "mode=file")
    monkeypatch.setenv("NYX_BENCH_LANG", "go")
    assert built("-p", "mode=file")


def test_changed_library_code_rebuilds(built, tmp_path_factory, monkeypatch):
    package = tmp_path_factory.mktemp("package")
    monkeypatch.setattr(inputs, "__file__", str(package / "report/inputs.py"))
    assert built()
    assert not built()
    (package / "scoring.py").write_text("changed")
    assert built()


def test_a_users_notebook_always_runs_and_the_other_pages_stay(built, small_workspace, monkeypatch):
    shutil.copy(ROOT / "notebooks/mode-file.ipynb", small_workspace / "notebooks")
    add_cell(small_workspace, "import os\nos.environ['MY_TEAM']")
    monkeypatch.setenv("MY_TEAM", "the red team")
    assert built()
    before, ran, build_page = snapshot(small_workspace / "reports"), [], site.build_page
    monkeypatch.setattr(site, "build_page", lambda x: ran.append(x.page.stem) or build_page(x))
    monkeypatch.setenv("MY_TEAM", "the blue team")
    assert built()
    after = snapshot(small_workspace / "reports")
    changed = {name.name for name in before | after if before.get(name) != after.get(name)}
    assert (ran, changed) == (["index"], {"index.html", "index.ipynb", ".site.json"})
    assert "the blue team" in (small_workspace / "reports/index.html").read_text()


def test_a_series_is_never_up_to_date_as_it_can_become_overdue(built, small_workspace):
    bl.record(lambda task: [], name="nightly", fresh=True, progress=False)
    assert built()
    assert built()


def test_a_new_file_in_the_suites_folder_rebuilds(built, small_workspace):
    options = ("--suite", "corpus/ground_truth.json", "--runs", "fixtures/runs/scan.sarif")
    assert built(*options)
    assert not built(*options)
    (small_workspace / "corpus/namesake.py").touch()
    assert built(*options)


def test_an_edited_fixture_in_a_named_folder_rebuilds(built, small_workspace):
    shutil.copy(ROOT / "notebooks/layer1-parsing.ipynb", small_workspace / "notebooks")
    folder = shutil.copytree(
        ROOT / "fixtures", small_workspace / "other", ignore=shutil.ignore_patterns("runs")
    )
    assert built("-p", "fixtures=other")
    assert not built("-p", "fixtures=other")
    path = next(x for x in sorted(folder.rglob("*.json")) if "raw_output" in x.read_text())
    fixture = json.loads(path.read_text())
    fixture["metadata"]["agent_model"] = "an-edited-model"
    path.write_text(json.dumps(fixture))
    assert built("-p", "fixtures=other")
    assert "an-edited-model" in (small_workspace / "reports/layer1-parsing.html").read_text()


def test_an_added_namesake_file_rebuilds_and_takes_the_finding(built, small_workspace):
    def recall():
        latest = json.loads((small_workspace / "reports/latest.json").read_text())
        return latest["scores"][0]["recall"]

    project = small_workspace / "suite/project"
    (project / "src").mkdir(parents=True)
    (project / "src/app.py").write_text("x = 1\n" * 9)
    (project.parent / "labels.csv").write_text(
        "file,line,sink_file,cwe,vulnerable\nproject,5,src/app.py,89,true\n"
    )
    write_sarif(small_workspace / "fixtures/runs/scan.sarif", [result("project/app.py")])
    assert built("--suite", "suite")
    assert recall() == 1
    (project / "app.py").write_text("y = 2\n")
    assert built("--suite", "suite")
    assert recall() == 0


def test_a_huge_run_is_refused_in_one_line_with_little_memory(small_workspace):
    with (small_workspace / "fixtures/runs/huge.sarif").open("wb") as file:
        file.truncate(2_100_000_000)
    command = ["sh", "-c", 'ulimit -v 1500000; exec "$0" -m benchlib report', sys.executable]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each thread reserves memory
    done = subprocess.run(command, capture_output=True, text=True, env=one_thread)
    assert Result(done.returncode, done.stdout, done.stderr).refused("huge.sarif")
    assert not (small_workspace / "reports").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("-p", "langauge=go"), ("parameter 'langauge'", "did you mean 'language'")),
        (("--language", "cobol"), ("cobol", "go, python")),
        (("--suite", "nowhere"), ("nowhere", "no such file")),
        (("--runs", "nowhere"), ("nowhere", "no such file")),
        (("--profile", "lenient"), ("lenient", "realvuln")),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(run, small_workspace, arguments, words):
    assert run("report", *arguments).refused(*words)
    assert not (small_workspace / "reports").exists()


def test_a_page_with_nothing_to_show_says_why(run, small_workspace):
    (small_workspace / "fixtures/runs/scan.sarif").unlink()
    assert run("report", "--jobs", 1).code == 0
    for page in ("index.html", "cases.html"):
        assert "holds no run" in (small_workspace / "reports" / page).read_text()


def test_a_cluster_builds_the_same_site_though_a_worker_dies(
    run, small_workspace, tmp_path_factory
):
    """The workspace is gone once the jobs are made, so the workers have only what they are sent."""
    marker = tmp_path_factory.mktemp("markers") / "armed"
    add_cell(
        small_workspace,
        f"import os, psutil\nif os.path.exists({str(marker)!r}):\n"
        f"    os.remove({str(marker)!r})\n"
        "    page, fork_server, worker, *_ = psutil.Process().parents()\n"
        "    worker.kill()",
    )
    add_cell(small_workspace, "import matplotlib.pyplot as plt\nplt.plot([1, 2]);")
    add_cell(small_workspace, "print(open(notes).read())", notes="None")
    (small_workspace / "notes.txt").write_text("sent along")
    options = ("--language", "go", "-p", f"notes={small_workspace}/notes.txt")
    local, remote = (tmp_path_factory.mktemp(name) for name in ("local", "remote"))
    assert run("report", *options, "--out", local, "--jobs", 1).code == 0
    bundle = inputs.bundle

    def bundle_and_remove(*arguments):
        packed = bundle(*arguments)
        for name in ("corpus", "fixtures", "notebooks", "definitions"):
            shutil.rmtree(small_workspace / name)
        (small_workspace / "notes.txt").unlink()
        return packed

    with (
        cluster(tmp_path_factory.mktemp("cluster")) as (address, workers),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(inputs, "bundle", bundle_and_remove)
        marker.touch()
        done = run("report", *options, "--out", remote, "--scheduler", address)
        assert done.code == 0, done.err
        assert sorted(str(worker.poll()) for worker in workers) == ["-9", "None"]
    here, there = snapshot(local), snapshot(remote)
    assert here.keys() == there.keys()
    # The notebooks and the manifest hold paths, which differ.
    assert not [x for x in here if x.suffix in (".html", ".csv") and here[x] != there[x]]
    assert "sent along" in (remote / "index.ipynb").read_text()
