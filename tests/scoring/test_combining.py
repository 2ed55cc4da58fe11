"""`bl.combine`: votes, costs and failures."""

import pytest
from msgspec.structs import replace

import benchlib as bl
from benchlib.model import Attempt, Finding, Parsed, Run, Usage
from tests.builders import ROOT, case, write_suite

COUNTS = ["tp", "fp", "fn", "tn", "completion", "coverage", "unmapped"]
FAILED = Parsed("timeout", detail="too slow")


@pytest.fixture
def suite(tmp_path):
    return bl.load_suite(write_suite(tmp_path, [case("a"), case("b", False)]))


def said(*lines, **fields):
    return Parsed("ok", tuple(Finding("x", line=line, cwes=(89,), **fields) for line in lines))


def agent(name, *answers, cost=1.0, on="a", **fields):
    attempts = (Attempt(on, n, x, usage=Usage(cost=cost)) for n, x in enumerate(answers, 1))
    return Run(name, tuple(attempts), repeats=len(answers), **fields)


def lines(run):
    return sorted(finding.line for finding in run.attempts[0].parsed.items)


def counts(suite, *runs):
    return bl.summarize(bl.score(suite, runs), measures=())[COUNTS].to_numpy().tolist()


def test_an_issue_needs_its_votes_and_is_reported_once(suite):
    runs = [agent("x", said(5, 40), said(5, 80)), agent("y", said(6, 80))]
    found = [lines(bl.combine(suite, runs, votes)) for votes in (1, 2, 3)]
    assert found == [[5, 40, 80], [5, 80], [5]]
    assert lines(bl.combine(suite, runs, 2, repeats=1)) == [5]
    assert bl.combine(suite, runs[::-1], 3).attempts == bl.combine(suite, runs, 3).attempts


def test_saying_it_twice_is_one_vote(suite):
    assert lines(bl.combine(suite, agent("x", said(5, 5), said()), 2)) == []


def test_only_findings_that_are_sure_enough_vote(suite):
    runs = agent("x", said(5, confidence="high"), said(5, confidence="low"))
    assert lines(bl.combine(suite, runs, 2)) == [5]
    assert lines(bl.combine(suite, runs, 2, min_confidence=0.5)) == []


def test_a_failed_attempt_is_paid_for_and_says_nothing(suite):
    (attempt,) = bl.combine(suite, agent("x", said(5), FAILED, FAILED)).attempts
    assert (attempt.parsed, attempt.usage.cost) == (said(5), 3)
    (attempt,) = bl.combine(suite, agent("x", said(5), FAILED), votes=2).attempts
    assert (attempt.parsed.status, attempt.parsed.items) == ("partial", ())


@pytest.mark.parametrize(
    "other",
    [
        FAILED,
        Parsed("partial", interrupted=True),
        Parsed("partial", failed_paths=("b.py",)),
        Parsed("ok", scanned_paths=()),
    ],
)
def test_a_case_with_no_completed_voter_is_not_clean(suite, other):
    failing, working = (agent("x", FAILED, other, *more, on="b") for more in ([], [said()]))
    runs = [bl.combine(suite, x, name=str(n)) for n, x in enumerate((failing, working))]
    assert [row[COUNTS.index("tn")] for row in counts(suite, *runs)] == [0, 1]


def test_a_file_that_no_voter_opened_stays_so(suite):
    scans = (Parsed("ok", skipped_paths=paths) for paths in (("x.py", "y.py"), ("y.py",)))
    assert bl.combine(suite, agent("x", *scans)).attempts[0].parsed.skipped_paths == ("y.py",)


def test_only_a_scanner_of_unknown_cost_is_free(suite):
    paid, unknown = agent("x", said(5)), agent("y", said(5), cost=None)
    assert bl.combine(suite, [paid, unknown]).attempts[0].usage.cost is None
    scanner = replace(unknown, deterministic=True)
    assert bl.combine(suite, [paid, scanner]).attempts[0].usage.cost == 1


@pytest.mark.parametrize("options", [{"votes": 0}, {"votes": 3}, {"votes": 1.5}, {"repeats": 0}])
def test_votes_that_cannot_be_cast_are_refused(suite, options):
    with pytest.raises(bl.InputError, match="give"):
        bl.combine(suite, agent("x", said(5), said(5)), **options)


def first_repeat(run):
    scope = run.scope and {name: (source, 1) for name, (source, _) in run.scope.items()}
    attempts = tuple(x for x in run.attempts if x.repeat == 1)
    return replace(run, attempts=attempts, repeats=1, scope=scope)


def assert_unchanged_by_one_vote(suite, runs):
    for run in map(first_repeat, runs):
        before, after = counts(suite, run, bl.combine(suite, run))
        assert before == after, run.name


def test_one_vote_over_one_attempt_keeps_its_score():
    suite, runs = bl.load_suite(ROOT / "corpus"), bl.load_runs(ROOT / "fixtures/runs")
    names = ("claude-terse", "smollm2-360m", "flawfinder-2.0.20", "gosec-2.12.2")
    assert_unchanged_by_one_vote(suite, [runs[name] for name in names])


@pytest.mark.filterwarnings("ignore::benchlib.errors.InputWarning")
def test_one_vote_keeps_realvuln_scores(interop):
    folder = interop / "realvuln"
    assert_unchanged_by_one_vote(bl.load_suite(folder), bl.load_runs(folder))


def test_a_voter_that_was_never_asked_makes_the_run_partial(suite):
    capped = agent("x", said(5), scope={"a": ("unknown", 3)})
    assert bl.combine(suite, capped).attempts[0].parsed.status == "partial"
    assert bl.combine(suite, capped, repeats=1).attempts[0].parsed.status == "ok"
