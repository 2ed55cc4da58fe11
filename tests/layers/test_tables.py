"""Fixtures as tables and as runs."""

import json
import shutil

import pytest

import benchlib as bl
from benchlib.errors import InputWarning, NoRuns
from tests.builders import ROOT
from tests.layers.test_offline import HELLO, REDIRECT, TRAP, XSS


@pytest.fixture
def fixture(sample, monkeypatch):
    monkeypatch.chdir(sample)
    shutil.rmtree(sample / "fixtures")

    def write(name, items, **metadata):
        path = sample / f"fixtures/{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        raw = items if isinstance(items, str) else json.dumps(items)
        about = {"stub": "hello", "agent_name": "a", "template": "review"} | metadata
        path.write_text(json.dumps({"metadata": about, "raw_output": raw}))
        return path

    return write


def test_a_failed_answer_counts_against_the_agent(fixture):
    fixture("1", [XSS, XSS | {"title": "Again", "file": "./app.py"}, TRAP])
    fixture("2", '[{"title": "Open redirect", "cwe": 601, "file": "app.py", "line": 15,},]')
    fixture("3", "No.")
    fixture("4", [HELLO])
    answers, findings, requests = bl.answer_tables("fixtures")
    assert list(answers.recall[:3]) == [0.5, 0.5, 0]
    assert list(answers.precision.isna()) == [False, False, True, True]
    assert answers.endpoint_recall[3] == 1 / 3
    assert list(answers[~answers.parsed].fixture) == ["3.json"]
    assert list(answers[answers.repaired].fixture) == ["2.json"]
    assert sorted(findings.verdict[:3]) == ["duplicate", "found", "trap"]
    assert list(findings.fingerprint.duplicated()) == [False, True, False, False]
    assert list(requests.route) == ["GET /hello"]
    assert not any(object in set(table.dtypes) for table in (answers, findings, requests))


def test_a_stale_fixture_is_not_judged_and_a_failed_one_clears_nothing(fixture):
    stale = fixture("old", [XSS, REDIRECT], source_digest="0123456789ab")
    answers, findings, _ = bl.answer_tables("fixtures")
    assert (answers.judged[0], answers.recall.isna()[0]) == (False, True)
    assert answers.detail[0].startswith("stale")
    assert set(findings.verdict) == {"not judged"}
    with pytest.warns(InputWarning, match="stale"):
        assert bl.score("stubs", stale)[["tp", "tn"]].sum().tolist() == [0, 0]
    failed = bl.score("stubs", fixture("failed", "No."))
    assert failed[["tp", "tn", "fn", "completed"]].sum().tolist() == [0, 0, 2, 0]


def test_answers_about_one_stub_are_never_pooled(fixture):
    fixture("now", [XSS, REDIRECT], generated_at="2026-03-01")
    fixture("history/b", [XSS], generated_at="2026-02-01")
    fixture("history/a", [], generated_at="2026-01-01")
    fixture("other", [XSS, TRAP], agent_name="b")
    fixture("requests", [HELLO], template="endpoints")
    found = bl.score("stubs", "fixtures").groupby("run").tp.sum().to_dict()
    assert found == {"a-review": 2, "a-review~1": 1, "a-review~2": 0, "b-review": 1}


def test_a_fixture_of_requests_is_no_run(fixture):
    with pytest.raises(bl.InputError, match="holds requests"):
        bl.load_runs(fixture("requests", [HELLO]))


def test_compare_takes_two_folders_of_fixtures(run):
    old, new = ROOT / "fixtures", ROOT / "fixtures/smollm2-360m"
    result = run("compare", old, new, "--suite", ROOT / "stubs", "--json")
    assert result.code == 1
    assert result.json["difference"] < -0.9


def test_fixtures_are_left_out_on_another_suite():
    with pytest.warns(InputWarning, match="not about the suite corpus"):
        both = bl.score(ROOT / "corpus", ROOT / "fixtures")
    on_the_corpus = bl.load_runs([ROOT / "fixtures/runs", ROOT / "fixtures/filtered"])
    assert set(both.run) == {run.name for run in on_the_corpus}
    with pytest.warns(InputWarning, match="not about the suite stubs"):
        found = bl.score(ROOT / "stubs", ROOT / "fixtures").groupby("run").tp.sum()
    assert found.to_dict() == {
        "claude-security-code-review": 27,
        "claude-security-code-review~1": 27,
        "smollm2-360m-security-code-review": 0,
    }


@pytest.mark.parametrize("call", [bl.check, bl.answer_tables, bl.live_scans])
@pytest.mark.parametrize("name", ["stub", "language", "agent"])
def test_a_filter_that_matches_nothing_lists_what_exists(call, name):
    with pytest.raises(bl.InputError, match=f"{name} 'nothing'.*choose from") as caught:
        call(**{name: "nothing"})
    # On a site, a language with no stub gives a notice, and a misspelt name an error.
    assert (caught.type is NoRuns) == (name == "language")


def test_check_filters_and_is_never_empty_by_accident():
    assert {name.split("-")[0] for name in bl.check(language=["go"]).fixture} == {"gin"}
    with pytest.raises(bl.InputError, match="no definitions for quality"):
        bl.check(layer="quality", agent="smollm2-360m")
    assert bl.check(layer="quality", agent="smollm2-360m", allow_empty=True).empty
