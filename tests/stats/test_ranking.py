import itertools
from math import nan

import pytest

import benchlib as bl
from benchlib.errors import InputError
from benchlib.scoring.profiles import load_profile
from benchlib.stats.ranks import leaderboard, sensitivity
from tests.builders import case

GPT, HAIKU = "gpt-5.5-agentic-v1", "claude-haiku-4-5-agentic-v1"


def test_ranks_ties_and_languages(suite_of, agent):
    go = case("g", file="go/g.go", language="go")
    suite = suite_of(cases=[*(case(f"v{n}") for n in range(12)), go])
    found = {"poor": 2, "best": 12, "near": 11, "near2": 11}
    runs = [agent(suite, name, ("x" * n).ljust(12, ".")) for name, n in found.items()]
    board = leaderboard(bl.score(suite, [*runs, agent(suite, "broad", "." * 13)]), "recall")
    assert board[["run", "languages", "rank", "tied_with"]].values.tolist() == [
        ["broad", "go, python", 1, []],
        ["best", "python", 1, ["near", "near2"]],
        ["near", "python", 2, ["best", "near2"]],
        ["near2", "python", 2, ["best", "near"]],
        ["poor", "python", 4, ["broad"]],
    ]
    assert list(board["recall"]) == pytest.approx([0, 1, 11 / 12, 11 / 12, 2 / 12])


def test_a_run_is_ranked_among_all_that_cover_its_languages(suite_of, agent):
    suite = suite_of(cases=[*(case(f"v{n}") for n in range(12)), case("g", language="go")])
    runs = [agent(suite, "broad", "x" * 12 + "."), agent(suite, "narrow", "xx".ljust(12, "."))]
    board = leaderboard(bl.score(suite, runs))
    assert board[["rank", "standing"]].values.tolist() == [[1, "best"], [2, "behind"]]


def test_a_tie_does_not_depend_on_what_else_is_on_the_board(suite_of, agent):
    suite = suite_of(30)
    runs = [agent(suite, f"finds {n}", ("x" * n).ljust(30, ".")) for n in (30, 28, 24, 23, 22, 5)]
    verdicts = bl.score(suite, runs)
    tied = leaderboard(verdicts).set_index("run")["tied_with"]
    for old, new in itertools.combinations(tied.index, 2):
        assert (new in tied[old]) == (bl.compare(verdicts, old, new).p_value >= 0.05)
    assert tied["finds 30"] == ["finds 28"]


def test_a_lower_fpr_ranks_higher_and_an_undefined_score_has_no_rank(suite_of, agent):
    suite = suite_of(1, 1)
    verdicts = bl.score(suite, [agent(suite, "loud", "xx"), agent(suite, "a-mute", "..")])
    assert list(leaderboard(verdicts, "fpr")["run"]) == ["a-mute", "loud"]
    assert list(leaderboard(verdicts, "precision")["rank"]) == pytest.approx([1, nan], nan_ok=True)
    with pytest.raises(InputError, match="metric"):
        leaderboard(verdicts, "f3")


def test_failing_on_the_safe_cases_gains_no_rank(suite_of, agent):
    suite = suite_of(2, 2)
    runs = [agent(suite, "fails", "xx!!"), agent(suite, "one alarm", "xxx.")]
    board = leaderboard(bl.score(suite, runs))
    assert board[["run", "rank", "f1"]].values.tolist() == [["one alarm", 1, 0.8], ["fails", 2, 1]]


def test_sensitivity_changes_one_rule_at_a_time(suite_of, agent):
    suite = suite_of(cases=[case(f"v{n}", expected_sink_lines=[[n, n]]) for n in (5, 7, 15, 50)])
    table = sensitivity(suite, [agent(suite, "a", "xxxx")], load_profile(None), "recall")
    assert list(table) == ["rules", "languages", "run", "recall", "rank"]
    scores = dict(zip(table["rules"], table["recall"], strict=True))
    names = ("lines ±0", "as scored", "lines ±10", "any line")
    assert [scores[name] for name in names] == [0.25, 0.5, 0.75, 1]
    assert "lines ±2" not in scores


@pytest.fixture
def realvuln(interop):
    folder = interop / "realvuln"
    return bl.load_suite(folder / "ground-truth"), bl.load_runs(folder / "scan-results")


def test_a_tighter_tolerance_puts_snyk_below_sonarqube(realvuln):
    suite, runs = realvuln
    runs = [run for run in runs if run.name in ("snyk", "sonarqube")]
    table = sensitivity(suite, runs, load_profile("realvuln"), "f2")
    snyk = table[table["run"] == "snyk"].set_index("rules").loc[["as scored", "lines ±2"]]
    assert list(snyk["f2"]) == pytest.approx([0.182, 0.060], abs=0.001)
    assert list(snyk["rank"]) == [1, 2]


def test_every_realvuln_pair(realvuln):
    verdicts = bl.score(*realvuln)
    f1 = bl.summarize(verdicts).set_index("run")["f1"]
    changes = {pair: bl.compare(verdicts, *pair) for pair in itertools.product(f1.index, repeat=2)}
    for (a, b), there in changes.items():
        back, (low, high) = changes[b, a], there.interval
        assert there.difference == pytest.approx(f1[b] - f1[a])
        assert low <= there.difference <= high
        assert (*back.interval, back.p_value) == pytest.approx((-high, -low, there.p_value))
        assert there.verdict != "improved" or not back.passed
        assert (there.verdict == "equivalent") == (a == b) == there.flips.empty
    assert changes[GPT, HAIKU].verdict == "regressed"
    assert changes[GPT, HAIKU].difference == pytest.approx(-0.208, abs=0.002)
    close = changes["claude-sonnet-4-6-agentic-v1", "gemini-3.1-pro-agentic-v1"]
    assert close.verdict == "inconclusive"
    assert close.difference == pytest.approx(-0.014, abs=0.002)
