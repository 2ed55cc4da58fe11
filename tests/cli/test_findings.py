"""The commands on a suite with no labels."""

import json

import pandas as pd
import pytest

import benchlib as bl
from tests.builders import result, write_sarif

SUITE = ("--suite", "suite")
COMPARE = ("compare", "scans/old.sarif", "scans/new.sarif", *SUITE)


@pytest.fixture(autouse=True)
def _scans(tmp_path):
    (tmp_path / "suite/app").mkdir(parents=True)
    (tmp_path / "suite/app/db.py").write_text("x = 1\n" * 60)
    case = {"case_id": "app", "file": "app", "language": "python", "exhaustive": False}
    truth = {"schema_version": 2, "cases": [case]}
    (tmp_path / "suite/ground_truth.json").write_text(json.dumps(truth))
    old = [result("app/db.py", 5), result("app/db.py", 30, text="<b>@all | x")]
    write_sarif(tmp_path / "scans/old.sarif", old)
    write_sarif(tmp_path / "scans/new.sarif", [result("db.py", 6), result("db.py", 50, cwe=78)])


def test_two_scans_need_no_repeats(run, tmp_path):
    got = run(*COMPARE, "--findings", "--json", "--markdown", "summary.md")
    assert (got.code, got.json["verdict"], got.json["p_value"]) == (1, "changed", 0)
    assert [[x["line"] for x in got.json[kind]] for kind in ("lost", "new")] == [[30], [50]]
    summary = (tmp_path / "summary.md").read_text()
    assert "| app | db.py:30 | CWE-89 | 1 of 1 | 0 of 1 | &#60;b&#62;" in summary
    assert run(*COMPARE, "--findings").out.startswith("failed: the issues of new against old")


def test_the_same_findings_pass_and_a_crashed_scan_does_not(run, tmp_path):
    write_sarif(tmp_path / "scans/new.sarif", [result("db.py", 5), result("db.py", 31)])
    assert run(*COMPARE, "--findings").code == 0
    assert run(*COMPARE, "--findings", "--fail-on", "inconclusive").code == 0
    write_sarif(tmp_path / "scans/new.sarif", [], invocations=[{"executionSuccessful": False}])
    got = run(*COMPARE, "--findings", "--json", "--min-coverage", "0")
    assert (got.code, got.json["gate"], got.json["lost"]) == (1, "incomplete", [])
    assert got.json["p_value"] is None


@pytest.mark.parametrize(
    "option",
    [
        *("--metric f1", "--margin 0", "--mode file", "--profile nyx", "--by language"),
        *("--floors x.yaml", "--class sqli", "--positive-only", "--fail-on slice"),
    ],
)
def test_an_option_that_needs_labels_is_refused(run, option):
    assert run(*COMPARE, "--findings", *option.split()).refused(option.split()[0])


def test_plain_compare_goes_by_the_issues(run):
    assert run(*COMPARE, "--json").json == run(*COMPARE, "--findings", "--json").json
    assert bl.changes(bl.score("suite", "scans"))["verdict"].tolist() == ["changed"]


def test_score_shows_what_needs_no_labels_and_floors_still_fail(run, tmp_path):
    head, first, *_ = run("score", "scans", *SUITE).out.splitlines()
    assert " ".join(head.split()) == "run repeats findings issues only coverage completion"
    assert first.split() == ["new", "1", "2", "2", "1", "100%", "100%"]
    row = run("score", "scans", *SUITE, "--json").json[0]
    assert (row["issues"], row["unjudged"], row["f1"]) == (2, 2, None)
    (tmp_path / "floors.yaml").write_text("precision: 0.1")
    assert run("score", "scans", *SUITE, "--floors", "floors.yaml").code == 1


def test_the_site_shows_the_pool_and_after_triage_the_scores(run, tmp_path):
    assert run("report", *SUITE, "--runs", "scans", "--out", "site").code == 0
    pages = {x.stem: x.read_text() for x in (tmp_path / "site").glob("*.html")}
    assert "Distinct issues: 3," in pages["findings"]
    assert "<b>@all" not in pages["findings"] + pages["drift"]
    assert "lost 1 of the baseline&#39;s 2 issues" in pages["drift"]
    assert "have no labels" in pages["index"]
    assert "mode-rule" not in pages
    assert run("triage", "export", "scans", *SUITE, "--out", "sheet.csv").code == 0
    sheet = pd.read_csv(tmp_path / "sheet.csv").assign(decision="real")
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    assert run("triage", "apply", "sheet.csv", *SUITE).code == 0
    assert run("report", *SUITE, "--runs", "scans", "--out", "site").code == 0
    assert "Precision 1.000" in (tmp_path / "site/index.html").read_text()
