"""Findings that already exist as a DataFrame or a CSV."""

import numpy as np
import pandas as pd
import pytest

import benchlib as bl
from tests.builders import ROOT, case, write_suite

FOUND = {"case": "a", "file": "python/a.py", "line": 5, "cwe": 89}
HEADER = "case,file,line,cwe\n"


@pytest.fixture
def suite(tmp_path):
    other = case("c", False, file="go/c.go", language="go")
    return write_suite(tmp_path / "suite", [case("a"), case("b", False), other])


def reasons(suite, rows, **options):
    return list(bl.score(suite, bl.Run.from_frame(rows, **options), "location")["reason"])


@pytest.mark.parametrize(
    "row",
    [
        FOUND,
        {"Case ID": "a", "Path": "a.py", "Line Number": "5-7", "CWE ID": "CWE-089"},
        {"test_name": "python/a.py", "start_line": 5.0, "cwe": 89.0, "title": np.nan},
        FOUND | {"cwe": [79, 89], "line": np.int64(5)},
        FOUND | {"cwe": pd.NA, "category": "SQL injection"},
    ],
)
def test_usual_spellings(suite, row):
    assert reasons(suite, pd.DataFrame([row]), reviewed=True) == ["found", "clean", "clean"]


def test_a_case_with_no_row_is_clean_only_if_it_was_reviewed(suite):
    with pytest.warns(UserWarning, match="no row for 2 of the cases"):
        assert reasons(suite, [FOUND]) == ["found", "not attempted", "not attempted"]
    table = pd.DataFrame([FOUND, {"case": "b"}]).set_index("case")
    assert reasons(suite, table, reviewed=["c"]) == ["found", "clean", "clean"]


def test_repeats_count_from_0_or_1_and_each_needs_its_word(suite):
    rows = [FOUND | {"repeat": 0}, {"case": "a", "repeat": 1}, {"case": "b"}]
    with pytest.warns(UserWarning, match="such as c"):
        verdicts = bl.score(suite, bl.Run.from_frame([*rows, {"case": "c", "repeat": 0}]))
    assert (verdicts.tp.sum(), verdicts.tn.sum(), verdicts.missing.sum()) == (0.5, 2, 1)


def test_a_row_that_tells_of_a_failure_is_not_clean(suite):
    rows = [FOUND, {"case": "b", "status": "timeout"}, {"case": "c", "error": "HTTP 500"}]
    assert reasons(suite, rows) == ["found", "tool error", "tool error"]


def test_an_unknown_case_is_never_dropped_in_silence(suite):
    rows = [FOUND, FOUND | {"case": "bb"}]
    with pytest.warns(UserWarning, match="not in the suite suite: bb"):
        assert reasons(suite, rows, reviewed=["b", "c"])[-1] == "unlabelled"
    with pytest.raises(bl.InputError, match="bb"):
        reasons(suite, rows, reviewed=True)


def test_a_csv_fails_gates_until_its_cases_are_said_to_be_reviewed(run, suite, tmp_path):
    (tmp_path / "theirs.csv").write_text(f"{HEADER}a,a.py,5.0,CWE-89\n")
    (tmp_path / "whole.csv").write_text(f"{HEADER}a,a.py,5,89\nb\nc,,,\n")
    gate = ("score", "theirs.csv", "--suite", suite, "--min-coverage", 0.9)
    assert (run(*gate).code, run(*gate, "--reviewed").code) == (1, 0)
    gate = ("compare", "whole.csv", "theirs.csv", "--suite", suite, "--json")
    assert run(*gate).json["gate"] == "incomplete"
    assert run(*gate, "--reviewed").json["missing"] == {}
    assert "format: csv" in run("parse", "whole.csv").out


def test_a_table_compares_with_a_recording():
    suite, (terse,) = (
        bl.load_suite(ROOT / "corpus"),
        bl.load_runs(ROOT / "fixtures/runs/claude-terse.jsonl"),
    )
    rows = [
        {"case": each.case, "repeat": each.repeat, "file": x.path, "line": x.line, "cwe": x.cwes}
        for each in terse.attempts
        for x in each.parsed.items
    ]
    verdicts = bl.score(suite, [terse, bl.Run.from_frame(rows, "copy", reviewed=True)], "location")
    counts = verdicts.groupby("run")[["tp", "fp", "fn", "tn"]].sum()
    assert list(counts.loc["copy"]) == list(counts.loc["claude-terse"])
    assert bl.compare(verdicts, "claude-terse", "copy").verdict == "equivalent"


def test_labels_and_findings_in_one_folder_are_told_apart(run, tmp_path):
    (tmp_path / "labels.csv").write_text("case_id,file,vulnerable,cwe,line\na,a.py,yes,89,5\n")
    (tmp_path / "theirs.csv").write_text(f"{HEADER}a,a.py,5,89\n")
    (row,) = run("score", ".", "--suite", ".", "--json").json
    assert (row["run"], row["tp"]) == ("theirs", 1)
    assert run("score", "labels.csv", "--suite", ".").refused("holds labels")
    assert run("score", "theirs.csv", "--suite", "theirs.csv").refused("holds findings")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("file,line,cwe\na.py,5,89", "needs the columns case"),
        (f"{HEADER},a.py,5,89", "line 2: the case is blank"),
        (f"{HEADER}a,a.py,five,89", "'five' is not a line"),
        (f'{HEADER}a,"a.py,5,89\nb', "quote is never closed"),
        (f'{HEADER}a,a.py,"1,200",89', "'1,200' is not a line"),
        (f"{HEADER}a,a.py,1.4E+01,89", "plain digits"),
        ("case,cwe,repeat\na,89,first", "the repeat 'first'"),
        ("case,cwe,repeat\na,89,2\nb,89,", "the repeat is blank"),
        ("run,case,cwe\nv1,a,89\nv2,a,89", "several runs"),
        ("case,case id,cwe\na,a,89", "two columns mean case"),
    ],
)
def test_a_faulty_csv_is_refused(run, suite, tmp_path, text, words):
    (tmp_path / "theirs.csv").write_text(text)
    assert run("score", "theirs.csv", "--suite", suite).refused(words)


@pytest.mark.parametrize("cells", [{"success": False}, {"status": "not run"}, {"exit code": 137}])
def test_a_failure_in_other_words_is_not_clean(cells):
    table = pd.DataFrame([FOUND, {"case": "b", **cells}], dtype=object)
    statuses = [each.parsed.status for each in bl.Run.from_frame(table).attempts]
    assert statuses == ["ok", "agent_error"]


def test_an_unknown_status_is_not_clean_in_silence():
    run = bl.Run.from_frame([FOUND, {"case": "b", "status": "gave up"}])
    assert run.attempts[1].parsed.detail == "its status is gave up"
