"""Noise on ordinary pull requests, in scores and in the gate."""

import json

import pytest

import benchlib as bl
from benchlib.model import Attempt, Finding, Parsed, Run
from tests.builders import ROOT

SAMPLE = json.loads((ROOT / "tests/suites/samples/suite-pull-request.json").read_text())


def suite_of(folder, changes, fixes=0):
    [change] = SAMPLE["cases"]
    cases = [change | {"case_id": f"pr{n}"} for n in range(changes)]
    flaw = {"is_vulnerable": True, "cwe": 89, "sink_file": "db.py", "expected_sink_lines": 5}
    cases += [{"case_id": f"fix{n}", "pin": change["pin"], **flaw} for n in range(fixes)]
    (folder / "s.json").write_text(json.dumps(SAMPLE | {"cases": cases}))
    return bl.load_suite(folder / "s.json")


def at(line, path="app.py"):
    return Finding("Check this", path=path, line=line, cwes=(89,))


def run_of(name, answers):
    parsed = {k: x if isinstance(x, Parsed) else Parsed("ok", tuple(x)) for k, x in answers.items()}
    return Run(name, tuple(Attempt(case, 1, each) for case, each in parsed.items()))


def test_new_findings_are_on_or_near_the_changed_lines(tmp_path):
    answers = {"pr0": [at(15), at(27), at(90)], "pr1": [at(14), at(21, "b.py")], "pr2": []}
    run = run_of("a", answers | {"pr3": [at(None)]})
    row = bl.summarize(bl.score(suite_of(tmp_path, 4), run)).iloc[0]
    assert (row.new_findings, row.untouched_findings, row.quiet) == (0.75, 0.75, 0.5)


@pytest.mark.parametrize("path", ["/home/ci/work/app.py", "App.py"])
def test_a_changed_file_may_be_spelt_like_a_labelled_one(tmp_path, path):
    row = bl.summarize(bl.score(suite_of(tmp_path, 1), run_of("a", {"pr0": [at(21, path)]})))
    assert (row.iloc[0].new_findings, row.iloc[0].quiet) == (1, 0)


@pytest.mark.parametrize(
    "failure", [Parsed("timeout"), Parsed("partial", failed_paths=("app.py",))]
)
def test_a_failure_is_not_quiet(tmp_path, failure):
    run = run_of("a", {"pr0": [], "pr1": [at(20)], "pr2": failure, "pr3": failure})
    row = bl.summarize(bl.score(suite_of(tmp_path, 4), run)).iloc[0]
    assert (row.new_findings, row.quiet) == (0.5, 0.25)


@pytest.mark.parametrize("fixes", [0, 20])
@pytest.mark.parametrize("changes", [6, 20])
@pytest.mark.parametrize(("more", "passes"), [([], True), ([at(21)], False), ([at(9, "c")], True)])
def test_the_gate_counts_what_a_pull_request_changed(tmp_path, fixes, changes, more, passes):
    old = [at(line) for line in range(100, 400, 20)]
    base = {f"fix{n}": [at(5, "db.py"), *old] for n in range(fixes)}
    runs = [
        run_of(name, base | {f"pr{n}": old + extra for n in range(changes)})
        for name, extra in (("a", []), ("b", more))
    ]
    suite = suite_of(tmp_path, changes, fixes)
    if fixes:
        outcome = bl.compare(bl.score(suite, runs), "a", "b")
    else:
        outcome = bl.compare_findings(suite, runs, "a", "b")
    assert outcome.passed == passes, outcome.reasons


@pytest.mark.parametrize("noise", [at(21), at(90)])
@pytest.mark.parametrize(
    ("fixes", "kept", "passes"), [(20, 20, True), (20, 5, False), (0, 0, False)]
)
def test_a_quieter_tool_passes_if_it_still_finds_the_flaws(tmp_path, noise, fixes, kept, passes):
    runs = [
        run_of(
            name,
            {f"fix{n}": [at(5, "db.py")] * (n < found) for n in range(fixes)}
            | {f"pr{n}": said for n in range(20)},
        )
        for name, found, said in (("a", fixes, [noise]), ("b", kept, []))
    ]
    suite = suite_of(tmp_path, 20, fixes)
    assert bl.compare_findings(suite, runs, "a", "b").passed == passes
    if fixes:
        assert bl.compare(bl.score(suite, runs), "a", "b").passed == passes


def test_a_baseline_that_failed_on_the_pull_requests_says_nothing_of_noise(tmp_path):
    fixes = {f"fix{n}": [at(5, "db.py")] for n in range(20)}
    runs = [
        run_of(name, fixes | {f"pr{n}": said for n in range(10)})
        for name, said in (("a", Parsed("timeout")), ("b", [at(20)]))
    ]
    change = bl.compare(bl.score(suite_of(tmp_path, 10, 20), runs), "a", "b")
    assert (change.answer, "at pull requests" in change.reasons[0]) == ("not measured", True)


def test_the_night_map_has_a_gap_only_where_no_answer_came(tmp_path):
    answers = {"pr0": [], "pr1": [at(20)], "fix0": [at(5, "db.py")]}
    runs = [run_of("n1", answers), run_of("n2", answers | {"pr1": Parsed("timeout")})]
    cases = bl.watch(bl.score(suite_of(tmp_path, 2, 1), runs)).cases
    assert cases.isna().T.to_dict("list") == {"pr1": [False, True], "fix0": [False, False]}
