"""Questions that several commands ask, and that each must answer alike."""

import pandas as pd
import pytest
from msgspec.structs import replace

import benchlib as bl
from benchlib.model import Attempt, Finding, Parsed, Run
from benchlib.scoring.findings import both_tables
from benchlib.scoring.table import set_up
from tests.builders import case, write_shop, write_suite

INJECTION = Finding(path="db.py", line=40, cwes=(89,))


def scan(name, *findings, skipped=(), **about):
    parsed = Parsed("ok", findings, skipped_paths=skipped)
    return Run(name, (Attempt("shop", 1, parsed),), **about)


@pytest.mark.parametrize(("skipped", "completed"), [((), 1), (("db.py",), 0), (("app.py",), 1)])
def test_silence_about_a_file_that_was_never_opened_is_no_evidence(tmp_path, skipped, completed):
    runs = [scan("finds", INJECTION), scan("silent", skipped=skipped)]
    (issue,) = bl.pool(write_shop(tmp_path), runs).to_dict("records")
    assert issue["completed:silent"] == completed
    assert (issue["only"] == "finds") == bool(completed)


@pytest.mark.parametrize(
    "dates",
    [
        {"b": "2026-03-01T01:00:00+02:00", "a": "2026-02-28T23:30:00Z"},
        {"night-9": None, "night-10": None},
        {"z": None, "a": "2026-03-01"},
    ],
)
def test_every_command_takes_the_same_run_for_the_older(tmp_path, dates):
    suite, order = write_shop(tmp_path), tuple(dates)
    runs = [scan(name, INJECTION, tool="t", date=dates[name]) for name in reversed(order)]
    verdicts = bl.score(suite, runs)
    assert bl.choose_pair(verdicts) == order
    assert tuple(bl.changes(verdicts).loc[0, ["baseline", "candidate"]]) == order
    change = bl.compare_findings(suite, runs)
    assert (change.baseline, change.candidate) == order


def test_watch_tells_a_change_of_view(tmp_path):
    first = scan("night-1", INJECTION, tool="t", view="source")
    runs = [first, replace(first, name="night-2", view="folder")]
    state = bl.watch(bl.score(write_shop(tmp_path), runs), 1)
    assert state.runs["changed"].tolist() == ["", "view source to folder"]


def test_one_pass_gives_what_score_and_findings_give():
    suite, runs = bl.load_suite("corpus", language="python"), bl.load_runs("fixtures/runs")
    verdicts, found = both_tables(set_up(suite, runs))
    pd.testing.assert_frame_equal(verdicts, bl.score(suite, runs))
    pd.testing.assert_frame_equal(found, bl.findings(suite, runs))


def test_a_group_is_summarized_as_its_rows_alone_would_be(tmp_path):
    entries = [
        case(f"{kind}{n}", n % 2 == 0, pair_id=f"{kind}{n // 2}", tags=["all", kind])
        for kind in ("a", "b")
        for n in range(8)
    ]
    hit, failure = Parsed("ok", (Finding(line=5, cwes=(89,)),)), Parsed("timeout")
    answers = [hit, Parsed("ok"), hit, hit, failure]
    attempts = [
        Attempt(entry["case_id"], repeat, answers[(n + repeat) % 5], seconds=n)
        for n, entry in enumerate(entries[1:])
        for repeat in (1, 2)
    ]
    verdicts = bl.score(write_suite(tmp_path, entries), Run("r", tuple(attempts), repeats=2))
    groups = bl.summarize(verdicts, "tag").set_index("tag").drop(columns="group")
    assert groups.index.tolist() == ["a", "all", "b"]
    for tag, row in groups.iterrows():
        alone = bl.summarize(verdicts[[tag in tags for tags in verdicts["tags"]]])
        pd.testing.assert_series_equal(row, alone.drop(columns="group").iloc[0], check_names=False)
