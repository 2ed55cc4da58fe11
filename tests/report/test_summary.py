"""The first screen claims no more than the runs show."""

import pandas as pd
import pytest
from msgspec.structs import replace

import benchlib as bl
from benchlib.stats import words
from tests.builders import ROOT, case, result, write_sarif, write_suite
from tests.stats.test_choosing import agent
from tests.tools.simulate_choose import paired_suite

NO_CHANGES = pd.DataFrame(columns=["tool", "candidate", "verdict", "difference", "gate"])


@pytest.fixture(scope="module")
def verdicts():
    return bl.score(ROOT / "corpus", ROOT / "fixtures/runs")


@pytest.fixture(scope="module")
def board(verdicts):
    return bl.leaderboard(verdicts)


def said(board, verdicts, changes=None):
    return bl.show_summary(board, verdicts, changes=changes).markup.striptags()


def test_it_starts_with_what_to_ship(tmp_path):
    suite = paired_suite(tmp_path, 12)
    halves = [[result(f"python/p{n}a.py") for n in own] for own in (range(7), range(7, 12))]
    runs = [
        write_sarif(tmp_path / f"{name}.sarif", x) for name, x in zip("ab", halves, strict=True)
    ]

    def told(chosen):
        verdicts = bl.score(suite, chosen)
        setups = bl.frontier(suite, chosen)
        return bl.show_summary(
            bl.leaderboard(verdicts), verdicts, frontier=setups
        ).markup.striptags()

    assert told(runs).startswith("What to ship a + b, 1 vote At $0.00 a case.")
    assert told(runs[:1]).startswith("What to ship a At")


def test_the_leader_of_each_language_is_named(verdicts):
    own = verdicts[verdicts["run"].isin(["gosec-2.12.2", "bandit-1.9.4"])]
    board = bl.leaderboard(own).assign(cases=[10, 52])
    assert "ranked run on python bandit-1.9.4" in said(board, own)
    assert "Best elsewhere: gosec-2.12.2 on go." in said(board, own)


@pytest.mark.parametrize(
    ("second", "wanted"),
    [
        ({}, "A clear lead Its lead over claude-terse (0.933) is more than chance."),
        ({"completion": 0.74}, "more than chance, but that run completed only 74%."),
        ({"unjudged": 3}, "A clear lead on judged findings"),
        ({"f1": 1.0}, "No clear lead claude-terse (1.000) is behind only for its failed attempts"),
        ({"stopped_early": True}, "Did anything get worse? Yes: claude-terse"),
    ],
)
def test_a_card_says_what_it_rests_on(board, verdicts, second, wanted):
    board = board.copy()
    for name, value in second.items():
        board.loc[1, name] = value
    assert wanted in said(board, verdicts, NO_CHANGES)


@pytest.mark.parametrize(
    ("verdict", "gate", "wanted"),
    [
        ("slice regressed", "failed", "Yes: x"),
        ("changed", "failed", "Yes: x"),
        ("incomplete", "failed", "Yes: x"),
        ("alarm", "not measured", "Yes: x"),
        ("too early", "not measured", "Not measured: x"),
        ("inconclusive", "passed", "Not settled"),
        ("steady", "passed", "No "),
    ],
)
def test_what_does_not_pass_never_reads_as_fine(board, verdicts, verdict, gate, wanted):
    changes = pd.DataFrame({"tool": ["x"], "verdict": verdict, "gate": gate})
    for own in (board, None):
        assert f"Did anything get worse? {wanted}" in said(own, verdicts, changes)


def test_scores_by_class_hold_the_runs_together(verdicts):
    own = verdicts[verdicts["run"].isin(["claude-review", "claude-terse"])]
    ax = bl.plot.scores(bl.summarize(own, "vuln_class", ["f1"]))
    assert [x.get_text() for x in ax.get_yticklabels()] == sorted(set(own["vuln_class"]))
    assert len({line.get_color() for line in ax.lines}) == 2


def test_a_run_that_only_lacks_cases_is_not_said_to_have_failed(board, verdicts):
    board = board[:2].copy()
    board.loc[1, ["incomplete", "partial"]] = True
    board.loc[1, ["completion", "own_coverage"]] = 0.5
    assert "share held: claude-terse (50%)" in said(board, verdicts)
    assert "Partial" not in said(board, verdicts)


def test_watched_findings_are_not_quoted_without_source(tmp_path, monkeypatch):
    cases = [case(f"c{n}") for n in range(12)]
    write_suite(tmp_path / "s", cases, {x["file"]: f"x = {n}\n" for n, x in enumerate(cases)})
    suite = bl.load_suite(tmp_path / "s")
    for night in range(6):

        def review(task, cwe=89 if night < 3 else 79):
            return [{"title": "SECRET", "file": str(next(iter(task.files))), "line": 1, "cwe": cwe}]

        bl.record(review, suite, name="n", fresh=True, out=tmp_path / "runs", progress=False)
    runs = bl.load_runs(tmp_path / "runs")
    state = bl.watch(bl.score(suite, runs), 3, findings=bl.findings(suite, runs))
    assert "SECRET" in state._repr_html_()
    monkeypatch.setenv(words.NO_SOURCE, "1")
    assert "SECRET" not in state._repr_html_()
    rows = [x.get_text() for x in bl.plot.nights(state).get_yticklabels()]
    assert rows[0] == "c0: c0.py:1"
    assert "SECRET" not in "".join(rows)


def test_backticks_become_code_and_the_rest_stays_text():
    shown = bl.show(["Run `benchlib triage`, not <b>"])._repr_html_()
    assert "<code>benchlib triage</code>, not &lt;b&gt;" in shown


def test_cost_and_time_do_not_grow_with_the_repeats(tmp_path):
    suite = paired_suite(tmp_path, 30)
    for repeats in (1, 3):
        run = agent("a", *[range(30)] * repeats, cost=0.5)
        run = replace(run, attempts=tuple(replace(x, seconds=4) for x in run.attempts))
        verdicts = bl.score(suite, run)
        assert "$0.50 a case One review takes 4 s." in said(bl.leaderboard(verdicts), verdicts)
