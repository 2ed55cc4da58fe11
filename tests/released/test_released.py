"""What was stored with release 3639372 opens as it did. See observe.py."""

import csv
import json
import shutil

import lxml.html
import pytest

import benchlib as bl
from tests.released import observe

STORED = observe.HERE / "workspace"
RESULTS = json.loads((observe.HERE / "results.json").read_text())
COUNTS = ("tp", "fp", "fn", "tn")


@pytest.fixture(autouse=True)
def copy(run, monkeypatch, tmp_path):
    """The workspace, under another name and in another place than it was made in."""
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "moved"))
    return tmp_path / "moved"


def assert_same(rows, released, ignore=("signature",)):
    assert len(rows) == len(released) > 0
    for row, old in zip(rows, released, strict=True):
        kept = [key for key in old if key not in ignore]
        assert {k: row[k] for k in kept} == pytest.approx({k: old[k] for k in kept})


def read_csv(path):
    rows = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())
    return [row | {"line": float(row["line"] or 0)} for row in rows]  # 20.0 is now written 20


@pytest.mark.parametrize("command", observe.SCORINGS)
def test_it_scores_as_it_did(run, command):
    got = run(*command.split(), "--json")
    assert got.code == 0, got.err
    assert_same(got.json, RESULTS[command])


def test_the_library_scores_as_it_did():
    table = bl.summarize(bl.score(bl.load_suite("corpus"), bl.load_runs("fixtures/runs")))
    columns = ["run", *COUNTS, "f1"]
    released = [{key: row[key] for key in columns} for row in RESULTS[observe.SCORINGS[0]]]
    assert_same(table.to_dict("records"), released)


def test_its_floors_still_bite(run, copy):
    floors = copy / "definitions/floors.yaml"
    floors.write_text(floors.read_text().replace("f1: 0.7", "f1: 0.8"))
    assert run("score", "--floors", floors).code == 1


@pytest.mark.parametrize(
    ("command", "folder"),
    [
        ("record --repeats 2", "fixtures/runs"),
        ("record standin-scanner", "fixtures/runs"),
        ("record --suite own/labels.csv --out own/runs", "own/runs"),
    ],
)
def test_it_resumes_with_no_new_call(run, copy, command, folder):
    def recordings(top):
        return {path.name: path.read_text() for path in (top / folder).glob("*.jsonl")}

    assert run(*command.split()).code == 0
    assert not (copy / "calls.log").exists()
    before, after = recordings(STORED), recordings(copy)
    assert after.keys() == before.keys()
    assert all(after[name].startswith(before[name]) for name in before)


def test_one_more_repeat_joins_the_stored_run(run, copy):
    got = run("record", "--repeats", 3, "--json")
    assert (got.code, (copy / "calls.log").read_text().count("call")) == (0, 8)
    rows = run("score", "--json").json
    assert [(r["run"], r["f1"]) for r in rows] == [
        (r["run"], r["f1"]) for r in RESULTS[observe.SCORINGS[0]]
    ]


@pytest.mark.parametrize(
    ("arguments", "suite", "counts"),
    [("asked", "corpus", [2, 0, 1, 3]), ("asked-own", "own/labels.csv", [2, 0, 0, 1])],
)
def test_its_exported_prompts_take_their_answers(run, arguments, suite, counts):
    assert run("import-answers", arguments, "--suite", suite, "--out", "new").code == 0
    (row,) = run("score", "new", "--suite", suite, "--json").json
    assert ([row[key] for key in COUNTS], row["completion"]) == (counts, 1)


def test_importing_again_joins_the_stored_run(run):
    assert run("import-answers", "asked", "--tool", "standin-chat").code == 0
    assert_same(run("score", "--json").json, RESULTS[observe.SCORINGS[0]])


def test_its_layers_pass_and_its_files_are_valid(run):
    got = run("check", "--json")
    assert got.code == 0
    columns = ("layer", "definition", "check", "outcome")
    now, then = ({tuple(r[c] for c in columns) for r in x} for x in (got.json, RESULTS["check"]))
    assert then <= now
    assert run("validate").code == 0


def table_rows(page):
    """Each row of each table on a page, as its cells' words."""
    rows = lxml.html.fromstring(page.read_text()).iter("tr")
    return [" ".join(cell.text_content() for cell in row).split() for row in rows]


def test_its_notebooks_need_copying_again_and_then_its_site_builds(run, copy):
    assert run("report").refused("drift.ipynb", "release 0.1", "benchlib init")
    assert run("init", "fresh").code == 0
    shutil.copytree("fresh/notebooks", "notebooks", dirs_exist_ok=True)
    # `reports/` already holds the release's latest.json, as a user's does. The CSV is kept here to
    # compare with, without the site that it came from, so `report` would take it for a user's file.
    (copy / "reports/verdicts-rule.csv").unlink()
    got = run("report", "-p", "baseline=standin-chat", "-p", "candidate=standin-scanner-1.0")
    assert got.code == 0, got.err
    site, scores = copy / "reports", RESULTS[observe.SCORINGS[0]]
    expected = {
        page: [[r["run"], *(f"{r[k]:.3f}" for k in ("f1", "precision", "recall"))] for r in rows]
        for page, rows in {
            "index": scores,
            "mode-rule": scores,
            "mode-class": scores,
            "mode-file": RESULTS["score --mode file"],
            "mode-location": RESULTS["score --mode location"],
        }.items()
    } | {
        "drift": [["py-book-search-a", "100%", "0%"]],
        "layer1-parsing": [["flask", "endpoint-discovery", "ok", "11"]],
        "layer2-quality": [["flask", "100%"]],
    }
    for page, wanted in expected.items():
        rows = table_rows(site / f"{page}.html")
        for words in wanted:
            assert any(set(words) <= set(row) for row in rows), (page, words)
    name = "reports/verdicts-rule.csv"
    digests = ("signature", "label_digest")
    assert_same(read_csv(copy / name), read_csv(STORED / name), ignore=digests)
    name = "reports/latest.json"
    assert_same(*(json.loads((top / name).read_text())["scores"] for top in (copy, STORED)))
