"""What no input may do to a gate."""

from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

import benchlib as bl
from benchlib.model import Attempt, Finding, Parsed, Run
from tests.builders import case, write_suite


def letters(rng, right, share):
    """Right answers, each spoilt with the given chance."""
    wrong = {"x": ".", ".": "x"}
    return "".join(wrong[each] if rng.random() < share else each for each in right)


@pytest.mark.parametrize("seed", range(24))
def test_failing_attempts_never_turns_a_verdict_into_improved(suite_of, agent, seed):
    rng = np.random.default_rng(seed)
    suite, right = suite_of(30, 30), "x" * 30 + "." * 30
    metric = ("f1", "recall", "precision", "fpr", "youden", "f2")[seed % 6]
    old, new = ([letters(rng, right, 0.35) for _ in range(1 + seed % 3)] for _ in range(2))

    def verdict(repeats):
        runs = [agent(suite, "old", *old), agent(suite, "new", *repeats)]
        change = bl.compare(bl.score(suite, runs), "old", "new", metric=metric)
        return change.verdict

    def fail(answers, if_wrong, if_right):
        chances = [if_right if x == y else if_wrong for x, y in zip(answers, right, strict=True)]
        return "".join(
            "!" if rng.random() < p else x for x, p in zip(answers, chances, strict=True)
        )

    before = verdict(new)
    for chances in ((1, 0), (0.6, 0.1)):
        after = verdict([fail(answers, *chances) for answers in new])
        assert after != "improved" or before == "improved"


def test_a_true_gain_is_still_improved_beside_a_failure(suite_of, agent):
    suite = suite_of(20)
    runs = [agent(suite, "old", "." * 19 + "x"), agent(suite, "new", "x" * 19 + "!")]
    assert bl.compare(bl.score(suite, runs), "old", "new").verdict == "improved"


def test_failing_on_a_project_hides_no_false_alarms(suite_of):
    suite = suite_of(12)
    cases = tuple(replace(each, project=True) for each in suite.cases)
    suite = replace(suite, cases=cases, all_cases=cases)
    flaw = Finding(line=5, cwes=(89,))

    def run(name, strays):
        attempts = [
            Attempt(x.id, 1, Parsed("timeout") if n is None else Parsed("ok", (flaw,) * (1 + n)))
            for x, n in zip(cases, strays, strict=True)
        ]
        return Run(name, tuple(attempts), scope={x.id: ("digest", 1) for x in cases})

    runs = [run("old", [3] * 12), run("wild", [0] * 11 + [90]), run("shy", [0] * 11 + [None])]
    verdicts = bl.score(suite, runs)
    assert {bl.compare(verdicts, "old", x).verdict for x in ("wild", "shy")} == {"inconclusive"}


@pytest.mark.parametrize("seed", range(12))
def test_a_run_that_lacks_more_than_a_tenth_never_passes(run, monkeypatch, agent, seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(2, 60))
    cases = [case(f"c{n}", n % 2 == 0) for n in range(size)]
    cases += [case(f"go{n}", language="go", file=f"go/{n}.go") for n in range(seed)]
    lost = rng.choice(size, rng.integers(size // 10 + 1, size), replace=False)
    fates = {f"c{n}": rng.choice(["dropped", "stale", "never called"]) for n in lost}
    suite = bl.load_suite(write_suite(Path("suite"), cases))
    right = "".join("x" if each["is_vulnerable"] else "." for each in cases)
    old, new = agent(suite, "old", right), agent(suite, "new", right[:size])
    scope = {name: plan for name, plan in new.scope.items() if fates.get(name) != "dropped"}
    stale = {f"python/{name}.py": "edited" for name in fates if fates[name] == "stale"}
    write_suite(Path("suite"), cases, stale)
    attempts = tuple(x for x in new.attempts if fates.get(x.case) in (None, "stale"))
    new = replace(new, scope=scope, attempts=attempts)
    monkeypatch.setattr("benchlib.readers.load_pair", lambda *_: [old, new])
    monkeypatch.setattr("benchlib.load_runs", lambda *_: [new])
    Path("floors.yaml").write_text("recall: 0")
    change = run("compare", "old", "new", "--suite", "suite")
    floors = run("score", "--suite", "suite", "--floors", "floors.yaml")
    assert (change.code, floors.code) == (1, 1)
    assert change.out.startswith("not measured")
    assert "incomplete" in floors.err
