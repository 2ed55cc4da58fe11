"""What decisions, and the lack of them, do to scores, floors and comparisons."""

import random

import pytest
from msgspec.structs import replace

import benchlib as bl
from benchlib.errors import InputWarning
from benchlib.model import MODES, Attempt, Case, Finding, Label, Parsed, Run, Suite
from benchlib.stats.floors import Floors, against_floors
from benchlib.suites.carrying import applied
from benchlib.triage.decisions import Entry, Ledger
from benchlib.triage.queue import questions

FLAW = Label("flaw", True, "sqli", 89, path="db.py", lines=((20, 20),))
SCORES = ["tp", "precision", "precision_min", "precision_max", "recall", "pool_recall", "f1", "f2"]
SCORES += ["f1_min", "youden", "judged"]


def suite_of(folder, cases=1, labels=(FLAW,)):
    made = [Case(f"c{n}", f"c{n}", "python", labels, True, exhaustive=False) for n in range(cases)]
    made = tuple(made)
    return Suite("s", "native", folder, made, made, "0", decisions=folder / "s.decisions.jsonl")


def at(line, cwe=89):
    return Finding(path="db.py", line=line, cwes=(cwe,) if cwe else (), title="A flaw")


def run_of(name, suite, *repeats):
    attempts = [
        Attempt(case.id, number, Parsed("ok", tuple(findings)))
        for number, findings in enumerate(repeats, 1)
        for case in suite.cases
    ]
    return Run(name, tuple(attempts))


def decided(suite, runs, answers):
    queue = [x for x in questions(suite, runs) if x.issue.line in answers]
    Ledger(suite).decide([Entry(x.place, answers[x.issue.line]) for x in queue], "first")
    return applied(suite)


@pytest.mark.parametrize("seed", range(8))
def test_confirming_a_finding_never_lowers_a_score_of_a_run_that_has_it(tmp_path, seed):
    rng, suite = random.Random(seed), suite_of(tmp_path)
    lines, kinds = [None, *range(18, 36)], [89, 564, 79, None]

    def findings():
        return [at(rng.choice(lines), rng.choice(kinds)) for _ in range(rng.randrange(8))] * 2

    runs = [run_of(name, suite, findings(), findings()[::3], findings()) for name in "ab"]

    def scores():
        verdicts = bl.score(applied(suite), runs, MODES[seed % 4])
        return bl.summarize(verdicts).set_index("run")

    before = scores()
    while queue := questions(suite, runs, mode=MODES[seed % 4]):
        question, answer = rng.choice(queue), rng.choice(["real", "real", "false", "ignore"])
        assert Ledger(suite).decide([Entry(question.place, answer)], "first")
        after = scores()
        assert after[["recall", "fn"]].equals(before[["recall", "fn"]])
        if answer == "real":
            own = list(question.found_by)
            old, new = before.loc[own, SCORES], after.loc[own, SCORES]
            assert (old.isna() | (new >= old - 1e-9)).all(axis=None), (old, new)
        before = after
    assert (before.precision_min == before.precision_max).all()


@pytest.mark.parametrize("mode", ["class", "location"])
def test_recall_stays_on_the_own_labels_and_f1_joins_it_with_precision(tmp_path, mode):
    suite = suite_of(tmp_path, labels=(FLAW, replace(FLAW, id="other", lines=((200, 200),))))
    ours = run_of("ours", suite, [at(20), at(40), at(40), at(60), at(80)])
    theirs = run_of("theirs", suite, [at(100)])
    suite = decided(suite, [ours, theirs], {40: "real", 60: "real", 80: "false", 100: "real"})
    row = bl.summarize(bl.score(suite, [ours, theirs], mode)).iloc[0]
    assert list(row[["tp", "confirmed", "fp", "fn", "tn"]]) == [3, 2, 1, 1, 0]
    assert list(row[["precision", "recall", "pool_recall"]]) == [0.75, 0.5, 0.6]
    assert row.f1 == pytest.approx(2 * 0.75 * 0.5 / 1.25)
    assert row.f1_low < row.f1 < row.f1_high


@pytest.mark.parametrize("mode", MODES)
def test_a_decision_does_not_spill_over_to_a_flaw_that_a_tool_tells_apart(tmp_path, mode):
    suite = suite_of(tmp_path, labels=())
    run = run_of("r", suite, [at(40), at(42), at(40, 79), at(90)])
    (first,) = [x for x in questions(suite, run) if (x.issue.line, x.issue.cwe) == (40, 89)]
    Ledger(suite).decide([Entry(first.place, "real")], "first")
    assert list(bl.summarize(bl.score(applied(suite), run, mode)).iloc[0][["tp", "unjudged"]]) == [
        1,
        3,
    ]


def test_decisions_do_nothing_where_labels_are_exhaustive(tmp_path):
    suite = suite_of(tmp_path)
    run = run_of("r", suite, [at(20), at(40)])
    decided(suite, run, {40: "real"})
    cases = (replace(suite.cases[0], exhaustive=True),)
    closed = applied(replace(suite, cases=cases, all_cases=cases))
    assert list(bl.summarize(bl.score(closed, run)).iloc[0][["tp", "fp"]]) == [1, 1]


@pytest.mark.parametrize("name", ["precision", "f1"])
def test_a_floor_is_not_passed_on_unjudged_findings(tmp_path, name):
    suite = suite_of(tmp_path)
    run = run_of("r", suite, [at(20), at(40)])

    def short(suite, floor):
        outcome = against_floors(bl.summarize(bl.score(suite, run)), Floors(**{name: floor}))
        return [reason.text for reason in outcome.reasons]

    assert "1 findings are unjudged" in short(suite, 0.9)[0]
    assert short(suite, 0.5) == []
    assert short(decided(suite, run, {40: "real"}), 0.9) == []


def test_no_bounds_are_given_for_a_change_that_is_undefined(tmp_path):
    suite = suite_of(tmp_path)
    runs = [run_of("a", suite, [at(20), at(40)]), run_of("b", suite, [])]
    change = bl.compare(bl.score(suite, runs), "a", "b", metric="precision")
    assert (change.passed, change.unjudged.decisions) == (False, 1)
    assert "overturn" not in change.outcome.to_text()


@pytest.mark.parametrize("metric", ["f1", "precision"])
def test_a_comparison_says_what_it_lacks(tmp_path, metric):
    suite = suite_of(tmp_path, cases=10)
    runs = [run_of("a", suite, [at(20), at(40)]), run_of("b", suite, [at(20), at(40), at(60)])]

    def compared(suite):
        return bl.compare(bl.score(suite, runs), "a", "b", metric=metric)

    change = compared(suite)
    assert (change.unjudged.decisions, change.unjudged.differing) == (20, 10)
    assert "could overturn this: it lacks 20 decisions" in change.outcome.to_text()
    final = compared(decided(suite, runs, {40: "real", 60: "false"}))
    assert (final.verdict, final.unjudged.decisions) == ("regressed", 0)
    assert final.difference == pytest.approx(change.unjudged.low)
    assert final.difference == pytest.approx({"f1": -0.2, "precision": -1 / 3}[metric])


def test_a_drop_that_no_decision_could_undo_stands(tmp_path):
    suite = suite_of(tmp_path, cases=10)
    runs = [run_of("a", suite, [at(20), at(40)]), run_of("b", suite, [at(40)])]
    change = bl.compare(bl.score(suite, runs), "a", "b")
    assert (change.verdict, change.unjudged.could_overturn) == ("regressed", False)


def test_triage_alone_gives_no_false_positive_rate(tmp_path):
    suite = suite_of(tmp_path, 12)
    runs = [run_of("a", suite, [at(20), at(50)]), run_of("b", suite, [at(20), at(50), at(90)])]
    verdicts = bl.score(decided(suite, runs, {50: "false", 90: "false"}), runs)
    table = bl.summarize(verdicts)
    assert list(table.fp) == [12, 24]
    assert table[["fpr", "fpr_low", "youden"]].isna().all(axis=None)
    assert bl.compare(verdicts, "a", "b", metric="fpr").gate == "not measured"
    with pytest.warns(InputWarning, match="ranked by precision"):
        assert list(bl.leaderboard(verdicts, "fpr")["rank"]) == [1, 2]


def test_what_triage_judged_false_is_in_the_chart_and_on_the_case(tmp_path):
    suite = suite_of(tmp_path)
    runs = [run_of("a", suite, [at(20), at(50)], [at(20)])]
    suite = decided(suite, runs, {50: "false"})
    lost = bl.losses(bl.score(suite, runs))
    drawn = sum(bar.get_width() for bar in bl.plot.losses(lost).patches)
    assert drawn == pytest.approx(100 * lost.share.sum()) == pytest.approx(100 / 3)
    told = bl.show_case(suite, runs, "c0").markup.striptags()
    assert "judged false by first; reported by a aRepeat 1" in told


def test_a_confirmed_flaw_that_is_lost_is_wrong_on_the_night_map(project):
    project.decide({10: "real", 30: "real"})
    for night, spots in enumerate([[(10, 89), (30, 79)], [(10, 89)], []], 1):
        project.scan(f"night-{night}", *spots)
    runs = [replace(run, tool="t") for run in bl.load_runs(sorted(project.runs.glob("night*")))]
    cases = bl.watch(bl.score(project.suite, runs), 1).cases
    assert list(cases.loc["007"]) == [1, 0.5, 0]


def test_an_answer_that_nobody_judged_is_not_right_on_the_night_map(project):
    project.decide({10: "false"})
    for night, spots in enumerate([[(10, 89)], [(30, 79)], []], 1):
        project.scan(f"night-{night}", *spots)
    runs = [replace(run, tool="t") for run in bl.load_runs(sorted(project.runs.glob("night*")))]
    cases = bl.watch(bl.score(project.suite, runs), 1).cases
    assert list(cases.loc["007"]) == [0, 0, 1]
