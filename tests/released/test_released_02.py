"""What was stored with release 5385655 opens as it did. See observe.py.

Its suite pins two commits of the repository `shop`, which is kept as a `git fast-export` stream.
Its notebooks are that release's, without their outputs.
"""

import json
import shutil
import subprocess

import pytest

from tests.released import observe
from tests.released.test_released import COUNTS, assert_same, table_rows

STORED = observe.HERE / "workspace-0.2"
RESULTS = json.loads((observe.HERE / "results-0.2.json").read_text())
SUITE = ("--suite", "suite.yaml")


@pytest.fixture(autouse=True)
def copy(run, monkeypatch, tmp_path):
    """The workspace in another place than it was made in, with none of its sources fetched."""
    monkeypatch.setenv("BENCHLIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "moved"))
    return tmp_path / "moved"


@pytest.fixture
def _shop(copy):
    subprocess.run(["git", "init", "-q", "-b", "main", "shop"], check=True)
    stream = (copy / "shop.fast-export").read_bytes()
    subprocess.run(["git", "-C", "shop", "fast-import", "--quiet"], input=stream, check=True)


@pytest.mark.parametrize("command", observe.SCORINGS_02)
def test_it_scores_as_it_did_with_its_decisions(run, command):
    got = run(*command.split(), "--json")
    assert got.code == 0, got.err
    assert_same(got.json, RESULTS[command])


def test_its_series_keeps_the_accepted_baseline(run):
    got, released = run(*observe.WATCH_02.split(), "--json").json, RESULTS[observe.WATCH_02]
    assert got["baseline"] == ["nightly-2027-01-01-3", "nightly-2027-01-01-4"]
    kept = ("series", "latest", "baseline", "scores", "difference")
    assert {key: got[key] for key in kept} == {key: released[key] for key in kept}
    assert [night["f1"] for night in got["runs"]] == [night["f1"] for night in released["runs"]]


@pytest.mark.usefixtures("_shop")
def test_its_exported_prompts_take_their_answers(run):
    assert run("import-answers", "asked", *SUITE, "--out", "new").code == 0
    (row,) = run("score", "new", *SUITE, "--json").json
    assert ([row[key] for key in COUNTS], row["completion"]) == ([1, 0, 0, 1], 1)


@pytest.mark.usefixtures("_shop")
@pytest.mark.parametrize(("repeats", "calls"), [(2, 0), (3, 2)])
def test_it_resumes_with_only_the_missing_calls(run, copy, repeats, calls):
    (copy / "calls.log").touch()
    assert run("record", *SUITE, "--repeats", repeats).code == 0
    assert (copy / "calls.log").read_text().count("call") == calls
    scores = [(row["run"], row["f1"]) for row in run("score", *SUITE, "--json").json]
    assert scores == [(row["run"], row["f1"]) for row in RESULTS[observe.SCORINGS_02[0]]]


@pytest.mark.usefixtures("_shop")
def test_its_sheet_adds_nothing_when_applied_again(run, copy):
    applied = run("triage", "apply", "triage.csv", *SUITE, "--judge", "model", "--model-labelled")
    assert applied.code == 0, applied.err
    name = "suite.decisions.jsonl"
    assert (copy / name).read_bytes() == (STORED / name).read_bytes()


@pytest.mark.usefixtures("_shop")
def test_its_own_notebooks_build_its_site(run, copy):
    runs = ("--runs", "fixtures/runs", "--runs", "nightly")
    fixtures = observe.HERE / "workspace/fixtures"  # so that the layers have pages too
    got = run("report", *SUITE, *runs, "-p", f"fixtures={fixtures}", "-p", "baseline_runs=2")
    assert got.code == 0, got.err
    built = [path.with_suffix(".html") for path in copy.glob("reports/*.ipynb")]
    assert len(built) == 12
    assert [page.name for page in built if "Nothing to show" in page.read_text()] == []
    rows = table_rows(copy / "reports/mode-rule.html")
    for score in RESULTS[observe.SCORINGS_02[0]]:
        assert any({score["run"], f"{score['f1']:.3f}"} <= set(row) for row in rows), score["run"]
