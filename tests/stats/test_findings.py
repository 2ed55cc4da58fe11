"""Comparing findings, with no labels."""

from pathlib import Path

import pytest
from msgspec.structs import replace

import benchlib as bl
from benchlib.model import Attempt, Case, Finding, Parsed, Run, Suite

ALL, HALF = range(10), range(5)


def suite(size=1):
    cases = tuple(Case(f"r{n}", f"r{n}", "python", (), True, exhaustive=False) for n in range(size))
    return Suite("repos", "native", Path("nowhere"), cases, cases, "0")


def answer(issues, **more):
    if isinstance(issues, str):
        return Parsed(issues)
    found = (Finding(f"flaw {n}", path=f"f{n}.py", line=9, cwes=(89,)) for n in issues)
    return Parsed("ok", tuple(found), **more)


def recording(name, repeats, size=1, **more):
    """Each repeat is the numbers of the issues that it finds in every case, or a failure."""
    attempts = tuple(
        Attempt(f"r{n}", repeat, x if isinstance(x, Parsed) else answer(x))
        for n in range(size)
        for repeat, x in enumerate(repeats, 1)
    )
    return Run(name, attempts, repeats=len(repeats), **more)


def compare(old, new, size=1, deterministic=False, **options):
    runs = recording("a", old, size, deterministic=deterministic), recording("b", new, size)
    return bl.compare_findings(suite(size), runs, "a", "b", **options)


def test_one_repository_is_enough_with_enough_repeats():
    change = compare([ALL] * 4, [HALF] * 3)
    assert (change.verdict, change.passed) == ("changed", False)
    assert change.p_value == pytest.approx(1 / 35)
    assert (change.lost.file.tolist(), len(change.new)) == ([f"f{n}.py" for n in range(5, 10)], 0)


@pytest.mark.parametrize(("old", "new"), [(2, 2), (3, 2), (2, 3), (3, 3), (4, 2)])
@pytest.mark.parametrize("kept", [HALF, []])
def test_a_large_change_in_one_repository_never_passes(old, new, kept):
    assert compare([ALL] * old, [kept] * new).gate == ("not measured" if kept else "changed")
    assert not compare([kept] * old, [ALL] * new).passed


def test_with_few_repeats_a_small_change_passes_and_is_said_to_be_untestable():
    change = compare([ALL] * 2, [range(9)] * 2)
    assert (change.verdict, change.passed) == ("inconclusive", True)
    assert "only a large change can show" in change._repr_html_()
    assert compare([ALL] * 2, [range(9)] * 2, fail_on="inconclusive").gate == "untestable"


def test_too_few_repeats_are_called_so_and_the_advice_works():
    change = compare([ALL] * 3, [HALF])
    assert (change.verdict, change.p_value, change.answer) == ("inconclusive", 0.25, "not measured")
    old, new = change.repeats_needed
    assert compare([ALL] * old, [HALF] * new).verdict == "changed"
    assert compare([ALL] * 3, [ALL], fail_on="untestable").gate == "untestable"
    assert compare([ALL] * 4, [ALL] * 3, fail_on="untestable").passed


def test_one_repeat_a_side_is_enough_on_many_cases():
    change = compare([ALL], [range(9)], size=20)
    assert (change.verdict, len(change.lost), change.repeats_needed) == ("changed", 20, None)


def test_steady_issues_that_are_swapped_for_others_are_a_change():
    assert compare([ALL] * 3, [range(2, 12)] * 3, size=3).verdict == "changed"


def test_the_steadiest_come_first():
    change = compare([[1, 2, 3], [2, 3], [3]], [[7, 8], [8]])
    assert change.lost.file.tolist() == ["f3.py", "f2.py", "f1.py"]
    assert change.new.file.tolist() == ["f8.py", "f7.py"]


def test_a_scanner_needs_no_repeats_unless_its_own_differ():
    assert compare([ALL], [range(9)], deterministic=True).verdict == "changed"
    same = compare([ALL], [ALL], deterministic=True)
    assert (same.verdict, same.passed, same.repeats_needed) == ("inconclusive", True, None)
    assert compare([ALL, HALF], [HALF], deterministic=True).verdict == "inconclusive"


@pytest.mark.parametrize(
    "new", [["timeout"], [ALL, "refused", "timeout"], [answer(HALF, interrupted=True)]]
)
@pytest.mark.parametrize("size", [1, 8])
def test_a_failure_is_no_lost_issue_and_never_passes(new, size):
    change = compare([ALL] * 3, new, size)
    assert (change.verdict, len(change.lost), change.gate) == ("inconclusive", 0, "incomplete")


def test_a_file_that_the_scanner_failed_on_is_no_lost_issue():
    change = compare([ALL], [answer(range(9), failed_paths=("f9.py",))], deterministic=True)
    assert (len(change.lost), change.gate) == (0, "incomplete")
    assert change.left_out == {"r0: f9.py": "unread by b"}


def test_a_candidate_that_lacks_cases_fails_the_gate():
    runs = recording("a", [ALL] * 2, 10), recording("b", [ALL], 8)
    assert bl.compare_findings(suite(10), runs).gate == "incomplete"
    assert bl.compare_findings(suite(10), runs, min_coverage=0.8).passed


def test_answers_about_different_sources_are_not_compared():
    old = recording("a", [ALL], scope={"r0": ("1", 1)}, deterministic=True)
    change = bl.compare_findings(suite(), [old, recording("b", [HALF], scope={"r0": ("2", 1)})])
    assert (change.gate, change.left_out) == ("incomplete", {"r0": "source changed"})


def test_cases_of_one_call_are_one_piece_of_evidence():
    runs = [recording("a", [ALL] * 2, 10), recording("b", [HALF], 10)]
    assert bl.compare_findings(suite(10), runs).verdict == "changed"
    runs = [replace(x, attempts=tuple(replace(a, batch="1") for a in x.attempts)) for x in runs]
    assert bl.compare_findings(suite(10), runs).p_value == pytest.approx(1 / 3)


def test_the_pool_its_overlap_and_its_summary():
    runs = [
        recording("a", [[1, 2], [1], "timeout"]),
        recording("b", [[1, 3, 4]]),
        recording("c", ["timeout"]),
    ]
    issues = bl.pool(suite(), runs)
    assert issues.found_by.tolist() == [("a", "b"), ("a",), ("b",), ("b",)]
    assert issues.only.fillna("").tolist() == ["", "a", "b", "b"]
    assert (issues["found:a"].tolist(), set(issues["completed:a"])) == ([2, 1, 0, 0], {2})
    assert set(bl.findings(suite(), runs).issue) == set(issues.issue)
    both = bl.overlap(issues).set_index(["run", "other"])
    assert both.loc["a", "b"].tolist() == [2, 1, 0.5, 0.25]
    assert both.share.isna()["a", "c"]
    summary = bl.summarize_findings(suite(), runs).set_index("run")
    columns = ["findings", "issues", "only", "steadiness", "completion"]
    assert summary.loc["a", columns].tolist() == pytest.approx([1.5, 2, 1, 2 / 3, 2 / 3])
    assert summary.loc["c", columns[:4]].isna().all()
    assert bl.pool(suite(), runs[::2]).only.isna().all()  # a run that failed is no rival


def test_runs_that_find_nothing():
    runs = [recording("a", [[], []]), recording("b", [[]])]
    assert bl.overlap(bl.pool(suite(), runs)).issues.tolist() == [0, 0]
    assert bl.summarize_findings(suite(), runs).issues.tolist() == [0, 0]
    assert bl.compare_findings(suite(), runs).answer == "not measured"


def test_realvuln(interop):
    cases = bl.load_suite(interop / "realvuln")
    agents = [run for run in bl.load_runs(interop / "realvuln/scan-results") if run.repeats > 2]
    verdicts = []
    for run in agents:
        for repeat in range(1, run.repeats + 1):
            own = tuple(x for x in run.attempts if x.repeat == repeat)
            others = tuple(x for x in run.attempts if x.repeat != repeat)
            pair = [Run("a", others, repeats=run.repeats - 1), Run("b", own)]
            verdicts.append(bl.compare_findings(cases, pair, "a", "b").verdict)
    assert len(verdicts) >= 12
    assert verdicts.count("changed") <= 0.1 * len(verdicts)
    names = "gpt-5.5-agentic-v1", "claude-haiku-4-5-agentic-v1"
    assert bl.compare_findings(cases, agents, *names).verdict == "changed"
