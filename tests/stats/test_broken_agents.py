"""No broken agent passes any gate, and every gate tells why."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import benchlib as bl
from benchlib.model import Attempt, Finding, Parsed, Run, Usage
from tests.builders import ROOT, case, write_suite
from tests.cli.test_gates import Pairs
from tests.stats import test_findings as unlabelled
from tests.stats.test_watch import FLAWS, SAFE, WEEK, nights
from tests.tools import gauntlet
from tests.tools.gauntlet import Design, World

TRIAGED = Design("triaged", 12, 8, labels="triage")


def as_series(*runs):
    return [replace(run, name=f"n{n}", series="nightly") for n, run in enumerate(runs, 1)]


def ranks(verdicts, metric="f1"):
    return bl.leaderboard(verdicts, metric).set_index("run")["rank"].to_dict()


@pytest.fixture
def forty(tmp_path):
    return write_suite(
        tmp_path / "s", [case(x, x in FLAWS, pair_id=x.lstrip("badgo")) for x in FLAWS + SAFE]
    )


@pytest.mark.parametrize(
    ("pairs", "repeats", "before", "after"), [(5, 5, 5, 0), (10, 1, 10, 5), (18, 1, 4, 0)]
)
def test_a_large_loss_on_a_few_pairs_never_passes(run, pairs, repeats, before, after):
    suite = Pairs(run, pairs)
    for name, found in (("old", before), ("new", after)):
        suite.record(name, *[("x" * found).ljust(2 * pairs, ".")] * repeats)
    done = suite.compare("old", "new", "--json")
    assert (done.code, done.json["passed"], bool(done.json["reasons"])) == (1, False, True)
    assert done.json["answer"] == ("failed" if repeats > 1 else "not measured")


def test_too_few_cases_are_not_measured_and_the_advice_works(run):
    suite = Pairs(run, 2)
    for repeats, answer in ((1, "not measured"), (4, "passed")):
        for name in ("old", "new"):
            suite.record(name, *[suite.right()] * repeats)
        told = suite.compare("old", "new").out
        assert (told.partition(":")[0], "--repeats 4" in told) == (answer, repeats == 1)


@pytest.mark.parametrize(("old", "new"), [(4, 1), (1, 3)])
@pytest.mark.parametrize("now", [[], range(20, 40)])
def test_one_repository_that_loses_every_issue(old, new, now):
    change = unlabelled.compare([range(20)] * old, [now] * new)
    assert (change.passed, len(change.lost)) == (False, 20)


@pytest.mark.parametrize("seed", range(4))
def test_a_lost_class_fails_by_name_whatever_the_metric(seed):
    world = World(Design("", 250, lost=20), np.random.default_rng(seed))
    # It finds the other flaws more often, so that its score holds.
    better = np.where(world.flawed, np.minimum(world.chances + 0.15, 1), world.chances)
    runs = [world.record("old", 1), world.record("new", 1, "one class lost", better)]
    metric = ("f1", "precision")[seed % 2]
    change = bl.compare(bl.score(world.suite(runs[0]), runs), "old", "new", metric=metric)
    assert (change.gate, "in class sqli" in change.reasons[0]) == ("slice regressed", True)
    assert "Always found before and never now" in change.to_markdown()


@pytest.mark.parametrize("metric", ["f1", "precision"])
def test_losing_confirmed_flaws_fails_everywhere_and_is_not_ranked_first(metric):
    world = World(TRIAGED, np.random.default_rng(0))
    good = [world.record("good", 1) for _ in range(7)]
    shy = world.record("shy", 1, chances=world.flawed * (np.arange(192) % 5 == 0))
    suite = world.suite(good[0])
    verdicts = bl.score(suite, [good[0], shy])
    change = bl.compare(verdicts, "good", "shy", metric=metric)
    assert change.difference > 0
    assert (change.answer, change.verdict) == ("failed", "inconclusive")
    assert "known flaws" in change.reasons[0]
    assert ranks(verdicts, metric) == {"good": 1, "shy": 2}
    assert bl.watch(bl.score(suite, as_series(*good, shy)), metric=metric).verdict == "alarm"


def test_triage_of_the_baseline_alone_does_not_fail_the_same_tool():
    assert gauntlet.unchanged(TRIAGED, (1, 1), 20, 0).share >= 0.9


@pytest.mark.parametrize("design", [TRIAGED, Design("flawed sides", 20, safe=False)])
@pytest.mark.parametrize("metric", ["f1", "recall"])
def test_a_sprayer_is_neither_improved_nor_first(design, metric):
    world = World(design, np.random.default_rng(0))
    old = world.record("old", 1)
    junk = world.record("junk", 1, "sprayer", world.flawed * 1.0)
    verdicts = bl.score(world.suite(old), [old, junk])
    change = bl.compare(verdicts, "old", "junk", metric=metric)
    assert (change.answer, change.verdict) == ("failed", "inconclusive")
    assert ranks(verdicts) == {"old": 1, "junk": 2}


@pytest.mark.parametrize("baseline", ["!", "."])
@pytest.mark.parametrize("found", [0, 3, 30])
def test_a_baseline_that_finds_nothing_measures_nothing(suite_of, agent, baseline, found):
    suite = suite_of(30)
    runs = [agent(suite, "old", baseline * 30), agent(suite, "new", ("x" * found).ljust(30, "."))]
    change = bl.compare(bl.score(suite, runs), "old", "new")
    assert (change.answer, change.verdict) == ("not measured", "inconclusive")
    assert not bl.watch(bl.score(suite, as_series(*[runs[0]] * 7, runs[1]))).passed


def test_against_needs_a_new_answer_and_takes_the_baselines_view(run):
    sources = {f"python/c{n}.py": f"call({n})\n" * 5 for n in range(12)}
    write_suite(Path("suite"), [case(f"c{n}") for n in range(12)], sources)
    Path("answer.json").write_text('{"findings": [{"title": "SQL", "cwe": 89, "line": 5}]}')
    tool = {"command": "cat", "args": [str(Path("answer.json").absolute())]}
    Path("benchlib.yaml").write_text(json.dumps({"agent": {"backends": {"a": tool}}}))
    command = ("record", "a", "--suite", "suite", "--name")
    assert "too few to gate on" not in run(*command, "old", "--view", "folder").err
    assert "too few to gate on" in run(*command, "few", "--case", "c0", "--case", "c1").err
    assert run(*command, "new", "--against", "old").code == 0
    assert bl.load_runs("fixtures/runs")["new"].view == "folder"
    again = run(*command, "new", "--against", "old", "--json", "--markdown", "summary.md")
    assert (again.code, again.json["calls"], again.json["passed"]) == (1, 0, False)
    assert "--fresh" in again.json["reasons"][0]
    assert "No new answer came" in Path("summary.md").read_text()


@pytest.mark.filterwarnings("ignore:.*no row")
@pytest.mark.parametrize(("absent", "answer"), [(29, "not measured"), (1, "passed")])
def test_a_table_with_no_row_for_some_flaws_is_not_equivalent(suite_of, absent, answer):
    rows = [{"case": f"v{n}", "line": 5, "cwe": 89} for n in range(300)]
    runs = [Run.from_frame(pd.DataFrame(rows[n:]), name) for name, n in (("a", 0), ("b", absent))]
    change = bl.compare(bl.score(suite_of(300), runs), "a", "b")
    assert (change.answer, change.verdict == "equivalent") == (answer, absent == 1)


@pytest.mark.parametrize("lost", [8, 20, 38])
def test_a_break_within_the_baseline_is_an_alarm(forty, lost):
    state = bl.watch(bl.score(forty, nights([{}, {}] + [{"lost": lost}] * 14)))
    assert (state.verdict, state.since, state.baseline) == ("alarm", "n3", ("n1", "n2"))


def test_the_first_run_of_a_series_measures_nothing_and_the_second_can_pass(forty):
    first, second = (bl.watch(bl.score(forty, nights([{}] * n))) for n in (1, 2))
    assert (first.verdict, first.answer) == ("too early", "not measured")
    assert (second.verdict, second.answer) == ("too early", "passed")


@pytest.mark.filterwarnings("ignore:.*stale")
@pytest.mark.parametrize("edited", [FLAWS + SAFE, FLAWS[:6]])
def test_an_edit_to_the_cases_does_not_end_an_alarm(forty, edited):
    write_suite(
        forty,
        json.loads((forty / "ground_truth.json").read_text())["cases"],
        {f"python/{x}.py": "call()\n" * 5 for x in FLAWS + SAFE},
    )
    runs = nights(WEEK + [{"lost": 6}] * 12)
    before = dict.fromkeys(edited, ("before the edit", 1))
    runs[:9] = [replace(run, scope=run.scope | before) for run in runs[:9]]
    state = bl.watch(bl.score(forty, runs))
    assert (state.verdict, "--accept" in state.outcome.reasons[0].text) == ("alarm", True)
    runs[9] = replace(runs[9], accepted=True)
    assert bl.watch(bl.score(forty, runs)).verdict == "steady"


def test_cost_and_time_are_shown_and_can_be_capped(suite_of, agent, tmp_path):
    def priced(name, cost):
        run = agent(suite, name, "x" * 12)
        return replace(
            run, attempts=tuple(replace(x, usage=Usage(cost=cost)) for x in run.attempts)
        )

    suite = suite_of(12)
    verdicts = bl.score(suite, [priced("old", 0.1), priced("new", 0.5), priced("free", None)])
    told = "Cost per case: $0.10 to $0.50 (5.0 times as much); time per case: 2 s to 2 s."
    assert told in bl.compare(verdicts, "old", "new").outcome.notes
    assert "5.0 times as much" in bl.compare(verdicts, "old", "new").to_markdown()
    (floors := tmp_path / "floors.yaml").write_text(
        "max_cost_per_case: 0.2\nmax_seconds_per_case: 2"
    )
    answers = [
        bl.check_floors(own, floors).answer for _, own in verdicts.groupby("run", sort=False)
    ]
    assert answers == ["passed", "failed", "not measured"]


@pytest.mark.parametrize("letter", ".!")
def test_a_mute_or_dead_run_meets_no_floor(suite_of, agent, tmp_path, letter):
    suite = suite_of(4)
    (floors := tmp_path / "floors.yaml").write_text("max_seconds_per_case: 9")
    assert (
        bl.check_floors(bl.score(suite, agent(suite, "a", letter * 4)), floors).answer == "failed"
    )


def test_every_unlabelled_run_is_listed_whatever_it_cost():
    from benchlib.cli.findings import scores

    def run(name, cost):
        found = Parsed("ok", (Finding("x", path="a.py", line=1, cwes=(89,)),) * 3)
        return Run(
            name, tuple(Attempt(f"r{n}", 1, found, usage=Usage(cost=cost)) for n in range(3))
        )

    table = scores(unlabelled.suite(3), [run("a", 0.326945), run("b", 0.1)])
    assert table[["run", "cost"]].values.tolist() == [["a", 0.980835], ["b", 0.3]]


def test_another_tools_names_are_not_reworded(suite_of, agent):
    suite = suite_of(20)
    old = agent(suite, "old", "x" * 8 + "." * 12, tool="a", model="regressed-v1")
    new = agent(suite, "new", "x" * 20, tool="b", model="improved-v2")
    page = bl.compare(bl.score(suite, [old, new]), "old", "new")._repr_html_()
    assert "new is better than old" in page
    assert "regressed-v1 to improved-v2" in page


def test_the_baselines_failures_give_the_candidate_no_credit(suite_of, agent):
    suite = suite_of(40)
    down = agent(suite, "down", "x" * 40, "x" * 40, "!" * 40)
    runs = [
        down,
        agent(suite, "worse", *["." * 8 + "x" * 32] * 3),
        agent(suite, "same", *["x" * 40] * 3),
    ]
    verdicts = bl.score(suite, runs)
    worse, same = (bl.compare(verdicts, "down", name) for name in ("worse", "same"))
    assert (worse.verdict, worse.p_value < 0.001) == ("regressed", True)
    assert (same.verdict, same.p_value, same.passed) == ("inconclusive", 1, True)


@pytest.mark.parametrize(("scanner", "answer"), [(True, "failed"), (False, "not measured")])
def test_a_third_lost_in_one_labelled_repository(scanner, answer):
    world = World(Design("", 1, 40), np.random.default_rng(0))
    old, new = (
        replace(
            world.record(name, 1, chances=world.flawed * (np.arange(80) < 2 * found)),
            deterministic=scanner,
        )
        for name, found in (("old", 40), ("new", 26))
    )
    suite = world.suite(old)
    assert bl.compare(bl.score(suite, [old, new]), "old", "new").answer == answer
    state = bl.watch(bl.score(suite, as_series(*[old] * 3, *[new] * 6)))
    assert (state.passed, state.baseline) == (False, ("n1", "n2", "n3"))


@pytest.mark.parametrize("now", [[], range(20, 30), "timeout"])
def test_an_unlabelled_repository_beside_labelled_pairs_is_gated_too(suite_of, agent, now):
    pairs = suite_of(30)
    cases = pairs.cases + unlabelled.suite().cases
    runs = []
    for name, issues in (("old", range(10)), ("same", range(10)), ("new", now)):
        attempts = (
            agent(pairs, name, "x" * 30).attempts + unlabelled.recording("", [issues]).attempts
        )
        runs.append(Run(name, attempts))
    verdicts = bl.score(replace(pairs, cases=cases, all_cases=cases), runs)
    assert [bl.compare(verdicts, "old", name).passed for name in ("same", "new")] == [True, False]
    assert ranks(verdicts)["same"] == 1


def test_new_junk_in_place_of_known_false_alarms_is_no_gain():
    world = World(TRIAGED, np.random.default_rng(0))
    old = world.record("old", 1, chances=np.ones(192))
    junk = tuple(Finding("junk", path="bad.py", line=900 + 20 * n, cwes=(400,)) for n in range(8))
    real = world.record("new", 1, chances=world.flawed * 1.0)
    new = replace(
        real,
        attempts=tuple(
            replace(x, parsed=Parsed("ok", x.parsed.items + junk)) for x in real.attempts
        ),
    )
    verdicts = bl.score(world.suite(old), [old, new])
    assert bl.compare(verdicts, "old", "new").verdict == "inconclusive"
    assert bl.leaderboard(verdicts)[["run", "standing"]].values.tolist() == [
        ["old", "best"],
        ["new", "behind"],
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (["x" * 24 + "." * 16 + "x" * 22 + "." * 18], ["x" * 80]),
        (["x" * 18 + "." * 62] * 3, ["." * 22 + "x" * 18 + "." * 40] * 3),
    ],
)
def test_flagging_everything_or_only_other_flaws_does_not_pass(suite_of, agent, old, new):
    suite = suite_of(40, 40)
    change = bl.compare(
        bl.score(suite, [agent(suite, "a", *old), agent(suite, "b", *new)]), "a", "b"
    )
    assert (change.answer, change.verdict) == ("not measured", "inconclusive")


def test_no_class_of_eight_flaws_in_the_corpus_can_be_lost():
    suite, rng = bl.load_suite(ROOT / "corpus"), np.random.default_rng(0)
    labels = {x.id: x.labels[0] for x in suite.cases}

    def run(name):
        def answer(x):
            found = x.vulnerable and x.vuln_class != name and rng.random() < 0.85
            return Parsed("ok", (Finding(cwes=(x.cwe,)),) * found)

        return Run(name, tuple(Attempt(case, 1, answer(label)) for case, label in labels.items()))

    sizes = pd.Series([x.vuln_class for x in labels.values() if x.vulnerable]).value_counts()
    classes = list(sizes.index[sizes >= 8])
    verdicts = bl.score(suite, [run(name) for name in ("old", *classes)])
    assert [x for x in classes if gauntlet.passes_compare(verdicts, "old", x)] == []


@pytest.mark.parametrize(
    "design", [x for x in gauntlet.DESIGNS if x.units < 250], ids=lambda x: x.name
)
def test_the_quick_gauntlet(design):
    repeats = gauntlet.REPEATS[gauntlet.DESIGNS.index(design) % 3]
    figures = list(gauntlet.cells(design, repeats, 3, recorded=design.units < 20))
    assert {x.name.split(", ")[1] for x in figures} >= {"compare", "watch"}
    assert [x for x in figures if not x.met(3)] == []
    assert any(x.share for x in figures if x.name.endswith("unchanged"))


def test_the_gauntlet_fails_a_gate_that_passes_what_it_cannot_prove_worse(monkeypatch):
    monkeypatch.setattr("benchlib.stats.gate.doubts", lambda *_: [])
    figures = gauntlet.cells(gauntlet.DESIGNS[0], (1, 1), 3, recorded=0)
    assert not all(x.met(3) for x in figures)
