"""The public tables, figures and displays, used as a pandas user would."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from matplotlib import pyplot

import benchlib as bl
from benchlib.errors import InputWarning, NoRuns
from tests.builders import ROOT, case, result, write_sarif, write_suite

CRASH = {"invocations": [{"executionSuccessful": False}]}
PAYLOAD = "<img src=x onerror=1>$_{"


@pytest.fixture(scope="module")
def verdicts():
    return bl.score(ROOT / "corpus", ROOT / "fixtures/runs")


@pytest.fixture
def scan(tmp_path, monkeypatch):
    """Two flaws and a safe case; `scan` finds one flaw. Call it to write another run."""
    monkeypatch.chdir(tmp_path)
    cases = [case("a"), case("b"), case("c", False, language="go", file="go/c.go")]
    write_suite(tmp_path / "corpus", cases, {each["file"]: "x = 1\n" * 9 for each in cases})

    def write(name, *results, **fields):
        found = [result(each) if isinstance(each, str) else each for each in results]
        write_sarif(Path(f"runs/{name}.sarif"), found, **fields)

    write("scan", "python/a.py")
    yield write
    pyplot.close("all")


def test_verdicts_have_real_dtypes(verdicts):
    assert list(verdicts.columns[verdicts.dtypes == "object"]) == ["tags", "unread"]
    assert len(verdicts[~verdicts.vulnerable]) == len(verdicts[verdicts.vulnerable])
    assert verdicts.line.dtype == "Int64"


def test_leaving_out_the_rows_out_of_scope_changes_no_score(verdicts):
    fewer = bl.score(ROOT / "corpus", ROOT / "fixtures/runs", out_of_scope=False)
    assert len(fewer) < len(verdicts) / 2
    columns = ["run", "tp", "fp", "fn", "tn", "f1", "f1_low", "own_coverage", "completion"]
    pd.testing.assert_frame_equal(bl.summarize(fewer)[columns], bl.summarize(verdicts)[columns])


def test_several_keys_and_a_column_of_ones_own(verdicts):
    own = verdicts[verdicts.run == "claude-terse"].assign(late=lambda x: x.case > "m")
    table = bl.summarize(own, by=["late", "difficulty"]).set_index(["late", "difficulty"])
    assert table.fn.to_dict() == own.groupby(["late", "difficulty"]).fn.sum().to_dict()
    assert bl.summarize(own[own.difficulty == "none"], "language").nlargest(1, "fn").empty


def test_rows_that_would_count_twice_are_refused(verdicts):
    own = verdicts[verdicts.run.str.startswith("claude")]
    for doubled in (pd.concat([own, own.head(1)]), own.explode("tags")):
        for call in (bl.summarize, bl.leaderboard, lambda x: bl.compare(x, *x.run.unique())):
            with pytest.raises(bl.InputError, match="more than once"):
                call(doubled)
    with pytest.raises(bl.InputError, match="holds text"):
        bl.summarize(own.astype({"tags": str}), "tag")


def test_dropping_a_runs_rows_or_mixing_rules_gains_no_rank(verdicts):
    own = verdicts[verdicts.run.str.startswith("claude")]
    board = bl.leaderboard(own[(own.run == "claude-review") | (own.difficulty == "direct")])
    assert (board["rank"].count(), list(board.incomplete)) == (1, [False, True])
    other = bl.score(ROOT / "corpus", ROOT / "fixtures/runs/ruff-0.6.9.jsonl", "file")
    with pytest.raises(bl.InputError, match="different rules"):
        bl.leaderboard(pd.concat([own, other]))


def test_a_comparison_names_the_findings_that_it_left_out(scan):
    scan("other", "python/a.py", "elsewhere.py")
    change = bl.compare(bl.score("corpus", "runs"), "scan", "other")
    assert "map to no case: 1 finding of other" in change._repr_html_()


def test_runs_by_name_and_paths_beside_objects(scan):
    scan("other", "python/b.py")
    runs = bl.load_runs("runs")
    assert (runs["scan"], "other" in runs, "nope" in runs) == (runs[1], True, False)
    with pytest.raises(bl.InputError, match="did you mean 'scan'"):
        runs["scam"]
    assert set(bl.score("corpus", [runs["scan"], "runs/other.sarif"]).run) == {"scan", "other"}


def test_every_finding_has_a_row_and_a_fate(scan):
    twice = [result("python/a.py"), result("python/a.py", line=7)]
    scan("noisy", *twice, "go/c.go", "elsewhere.py")
    found = bl.findings("corpus", "runs/noisy.sarif")
    assert sorted(found.reason) == ["extra", "false alarm", "found", "unmapped"]
    assert found.outcome.value_counts().to_dict() == {"tp": 1, "fp": 1}


def test_findings_agree_with_the_verdicts(verdicts):
    found = bl.findings(ROOT / "corpus", ROOT / "fixtures/runs")
    counts = [x[x.outcome == "tp"].groupby("run").size().to_dict() for x in (found, verdicts)]
    assert counts[0] == counts[1]


def test_a_safe_case_that_was_never_answered_is_a_lost_verdict(scan):
    scan("then", "python/a.py", **CRASH)
    lost = bl.losses(bl.score("corpus", "runs"))[["run", "reason", "lost"]]
    assert lost.values.tolist() == [["scan", "missed", 1], ["then", "tool error", 2]]


def test_changes_name_a_fall_in_completion(scan):
    scan("then", "python/a.py", **CRASH)
    (row,) = bl.changes(bl.score("corpus", "runs")).itertuples()
    assert (row.verdict, row.difference, row.completion_change) == ("regressed", 0, -1)


@pytest.mark.parametrize("choice", [{"negative_only": True}, {"language": "go"}])
def test_without_flaws_the_run_with_a_false_alarm_is_not_the_best(scan, choice):
    scan("noisy", "go/c.go")
    scan("then", "python/a.py", **CRASH)
    with pytest.warns(InputWarning, match="ranked by false alarms"):
        board = bl.leaderboard(bl.score(bl.load_suite("corpus", **choice), "runs"))
    assert list(board.run) == ["scan", "noisy", "then"]
    assert board.tied_with.iloc[-1] == []


def test_nothing_to_rank_or_compare_is_an_error(scan, verdicts):
    with pytest.raises(NoRuns, match="no run covers"):
        bl.leaderboard(verdicts[(verdicts.run == "ruff-0.6.9") & (verdicts.language == "go")])
    with pytest.raises(NoRuns, match="no two runs"):
        bl.choose_pair(bl.score("corpus", "runs"))


def test_scores_are_drawn_where_the_table_says(verdicts):
    board, (_, ax) = bl.leaderboard(verdicts), pyplot.subplots()
    assert bl.plot.scores(board, ax=ax) is ax
    assert [label.get_text() for label in ax.get_yticklabels()] == list(board.run)
    dots = [line.get_xydata()[0] for line in ax.lines if line.get_label().endswith(" run")]
    assert [tuple(dot) for dot in dots] == [(f1, y) for y, f1 in enumerate(board.f1)]
    spans = [tuple(bar.get_segments()[0][:, 0]) for bar in ax.collections]
    assert spans == list(zip(board.f1_low, board.f1_high, strict=True))


def test_costs_are_drawn_where_the_table_says(verdicts):
    board = bl.leaderboard(verdicts).dropna(subset="seconds")
    dots = [tuple(line.get_xydata()[0]) for line in bl.plot.costs(board).lines]
    assert dots == list(zip(board.seconds_per_case, board.f1, strict=True))
    paid = bl.plot.costs(board.head(1).assign(cost_per_case=0.5))
    assert (paid.get_xlabel()[:7], paid.lines[0].get_xdata()[0]) == ("Dollars", 0.5)


def test_slices_and_losses_are_drawn_where_the_table_says(verdicts):
    slices = bl.compare(verdicts, "claude-review", "claude-terse").slices
    dots = [line.get_xdata()[0] for line in bl.plot.slices(slices).lines[1:]]
    assert dots == list(slices.difference)
    lost = bl.losses(verdicts)
    widths = sum(bar.get_width() for bar in bl.plot.losses(lost).patches)
    assert widths == pytest.approx(100 * lost.share.sum())


def test_tools_text_stays_text_in_every_display_and_figure(scan):
    for name in (PAYLOAD, "b"):
        scan(name, result("python/a.py", rule=PAYLOAD, text=PAYLOAD), tool=PAYLOAD)
    labels = json.loads(Path("corpus/ground_truth.json").read_text())
    labels["metadata"] = {"labelling": PAYLOAD}
    Path("corpus/ground_truth.json").write_text(json.dumps(labels))
    suite, runs = bl.load_suite("corpus"), bl.load_runs("runs")
    verdicts = bl.score(suite, runs)
    board = bl.leaderboard(verdicts)
    shown = [suite, runs, runs[PAYLOAD], bl.compare(verdicts, PAYLOAD, "b")]
    shown += [bl.show_case(suite, runs, "a"), bl.show_summary(board, verdicts)]
    for each in shown:
        assert "&lt;img" in each._repr_html_()
        assert "<img" not in each._repr_html_()
    bl.plot.scores(board).figure.canvas.draw()  # `$_{` is no valid mathematics


def test_a_plain_import_is_enough_for_a_notebook_to_show_suites_and_runs():
    code = """if True:
        import sys, benchlib as bl
        print("pandas" in sys.modules)
        from IPython.core.formatters import HTMLFormatter
        runs = bl.load_runs("fixtures/runs/bandit-1.7.8.jsonl")
        for thing in (bl.load_suite("corpus"), runs, runs[0]):
            print("<table" in HTMLFormatter()(thing))
    """
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split() == ["False", "True", "True", "True"]


def test_an_edited_injected_cell_counts_as_edited():
    declared = "language = None"
    wrong, right = "# Parameters\nlang = 1", "# Parameters\nlanguage = 1"
    with pytest.raises(bl.InputError, match="unknown parameter 'lang'"):
        bl.check_parameters([declared, right, "%time 1", wrong])
    assert bl.check_parameters([declared, wrong, "import benchlib", right]) is None
