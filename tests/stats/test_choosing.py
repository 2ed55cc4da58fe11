"""`bl.frontier` and `benchlib choose`."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import benchlib as bl
from benchlib.model import Attempt, Finding, Parsed, Run, Usage
from tests.builders import result, write_sarif, write_suite
from tests.tools.simulate_choose import WORLDS, agents, paired_suite, trial

PAIRS = 30
EVERY = range(PAIRS)


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    return paired_suite(tmp_path_factory.mktemp("pairs"), PAIRS)


def agent(name, *finds, cost=1.0, alarms=(), failing=(), **fields):
    """Each repeat finds the flaws of some pairs. It is less sure of its false alarms."""

    def answer(pair, side, found):
        if side == "b" and pair in failing:
            return Parsed("timeout")
        sure = 0.9 if side == "a" else 0.6
        finding = Finding("x", line=5, cwes=(89,), confidence="medium", confidence_score=sure)
        return Parsed("ok", (finding,) * (pair in (found if side == "a" else alarms)))

    attempts = [
        Attempt(f"p{pair}{side}", repeat, answer(pair, side, found), usage=Usage(cost=cost))
        for repeat, found in enumerate(finds, 1)
        for pair in EVERY
        for side in "ab"
    ]
    return Run(name, tuple(attempts), repeats=len(finds), **fields)


def chosen(table):
    (row,) = table[table["chosen"]].itertuples()
    return row


def rescored(suite, runs, row):
    options = {"repeats": row.repeats, "min_confidence": row.min_confidence}
    both = bl.combine(suite, [x for x in runs if x.name in row.runs], row.votes, **options)
    return bl.summarize(bl.score(suite, both)).iloc[0]


THIRDS = agent("cheap", range(10), range(10, 20), range(20, 30), cost=0.1)
DEAR = agent("dear", range(18), cost=5)


def test_repeats_of_a_cheap_agent_beat_a_dear_one(suite):
    table = bl.frontier(suite, [DEAR, THIRDS], "recall")
    assert table["score"].tolist() == pytest.approx([1 / 3, 2 / 3, 1])
    assert table["cost"].tolist() == pytest.approx([0.1, 0.2, 0.3])
    row = chosen(table)
    assert (row.runs, row.repeats, row.votes, row.held_out) == (["cheap"], 3, 1, 1)
    assert chosen(bl.frontier(suite, [DEAR, THIRDS], "recall", budget=0.2)).repeats == 2


def test_the_cheapest_tie_is_chosen_unless_there_is_a_budget(suite):
    runs = [agent("cheap", range(29), cost=0.1), agent("dear", EVERY)]
    assert chosen(bl.frontier(suite, runs)).runs == ["cheap"]
    assert chosen(bl.frontier(suite, runs, budget=2)).runs == ["dear"]


def test_a_threshold_drops_the_less_sure_alarms(suite):
    runs = [agent("noisy", EVERY, alarms=range(20))]
    row = chosen(bl.frontier(suite, runs))
    assert (row.min_confidence, row.score, rescored(suite, runs, row).f1) == (0.9, 1, 1)


def test_an_unknown_cost_is_free_only_for_a_scanner(suite):
    unknown = agent("unknown", EVERY, cost=None)
    table = bl.frontier(suite, [DEAR, unknown])
    assert table["setup"].tolist() == ["dear", "unknown"]
    assert np.isnan(table["cost"][1])
    (row,) = bl.frontier(suite, [DEAR, unknown], budget=99).itertuples()
    assert row.setup == "dear"
    assert row.advice[-1].endswith("unknown cost, from: unknown.")
    table = bl.frontier(suite, [DEAR, replace(unknown, deterministic=True)], budget=0)
    assert (chosen(table).setup, chosen(table).cost) == ("unknown", 0)


def test_the_known_part_of_a_cost_is_not_the_whole(suite):
    free = agent("part", EVERY, cost=0.0)
    attempts = (replace(free.attempts[0], usage=Usage()), *free.attempts[1:])
    assert np.isnan(chosen(bl.frontier(suite, replace(free, attempts=attempts))).cost)


def test_failing_on_the_safe_cases_is_no_way_to_win(suite):
    runs = [agent("failing", EVERY, failing=EVERY, cost=0.1), agent("sound", range(28))]
    assert chosen(bl.frontier(suite, runs)).runs == ["sound"]


def test_an_incomplete_run_is_no_setup_alone(suite):
    whole = agent("part", EVERY, scope={case.id: ("unknown", 1) for case in suite.cases})
    table = bl.frontier(suite, replace(whole, attempts=whole.attempts[:10]))
    assert table[table["chosen"]]["setup"].tolist() == []


def test_the_advice_says_what_evidence_is_lacking(suite):
    whole = agent("part", EVERY)
    few = whole.attempts[:40]
    narrow = replace(whole, attempts=few, scope={x.case: ("unknown", 1) for x in few})
    assert "only 40 of the 60 cases" in chosen(bl.frontier(suite, narrow)).advice[-1]
    doubtful = replace(few[1], parsed=Parsed("partial"))
    partial = replace(whole, attempts=(few[0], doubtful, *whole.attempts[2:]))
    assert "partial" in chosen(bl.frontier(suite, partial)).advice[-1]
    assert len(chosen(bl.frontier(suite, whole)).advice) == 2


def test_a_setup_is_named_with_the_confidence_that_was_asked_for(suite):
    table = bl.frontier(suite, agent("noisy", EVERY, alarms=range(20)), min_confidence=0.7)
    assert chosen(table).setup == "noisy, confidence 0.7+"


def test_a_flood_of_junk_is_not_tied_with_the_best_by_youden(suite):
    projects = tuple(replace(case, exhaustive=False) for case in suite.cases)
    junk = tuple(Finding("y", line=20 * n, cwes=(79,), confidence_score=0.9) for n in range(1, 10))
    cheap = agent("junk", EVERY, cost=0.1)
    attempts = [replace(x, parsed=Parsed("ok", x.parsed.items + junk)) for x in cheap.attempts]
    runs = [replace(cheap, attempts=tuple(attempts)), agent("sound", range(23))]
    table = bl.frontier(replace(suite, cases=projects), runs, "youden")
    assert table["standing"].tolist() == ["behind", "best"]


@pytest.mark.parametrize("metric", ["f1", "f2", "youden"])
def test_the_frontier_is_that_of_scoring_every_combination(suite, metric):
    runs = agents(suite, WORLDS["easy and hard pairs"], np.random.default_rng(1), 2)
    table = bl.frontier(suite, runs, metric)
    for row in table.itertuples():
        own = rescored(suite, runs, row)
        assert (row.score, row.cost) == pytest.approx((own[metric], own["cost_per_case"]))
    every = [
        bl.combine(suite, team, votes, f"{n} {repeats} {votes}", repeats=repeats)
        for n, team in enumerate([*combinations(runs, 1), runs])
        for repeats in (1, 2, 3)
        for votes in range(1, len(team) * repeats + 1)
    ]
    for other in bl.summarize(bl.score(suite, every), measures=[metric]).to_dict("records"):
        affordable = table[table["cost"] <= other["cost_per_case"] + 1e-9]
        assert affordable["score"].max() >= other[metric] - 1e-9


def test_held_out_does_not_share_the_luck_of_the_pick(suite):
    rng = np.random.default_rng(0)
    flattery, bias, _ = np.mean([trial(suite, WORLDS["pairs alike"], rng) for _ in range(4)], 0)
    assert flattery > 0.04
    assert bias < 0.02


@pytest.mark.filterwarnings("ignore::benchlib.errors.InputWarning")
def test_realvuln_setups_score_as_their_combinations(interop):
    suite, runs = bl.load_suite(interop / "realvuln"), bl.load_runs(interop / "realvuln")
    for row in bl.frontier(suite, runs, "f2").itertuples():
        assert row.score == pytest.approx(rescored(suite, runs, row).f2)


def test_unjudged_findings_count_against_a_setup(tmp_path):
    label = {
        "is_vulnerable": True,
        "cwe": 89,
        "sink_file": "db.py",
        "expected_sink_lines": [[5, 5]],
    }
    entry = {"case_id": "app", "file": "app", "exhaustive": False, "labels": [label]}
    path = write_suite(tmp_path, [entry], {"app/db.py": "x = 1\n" * 99}) / "ground_truth.json"
    path.write_text(path.read_text().replace('"1.0"', "2"))
    found = [result("app/db.py", line) for line in (5, 40, 80)]
    loud = write_sarif(tmp_path / "loud.sarif", found)
    row = chosen(bl.frontier(path, loud))
    assert (row.score, row.unjudged) == (0.5, 2)
    assert np.isnan(row.held_out)
    assert rescored(path, bl.load_runs(loud), row).f1_min == 0.5
    quiet = write_sarif(tmp_path / "quiet.sarif", found[:1])
    assert chosen(bl.frontier(path, [loud, quiet])).setup == "quiet"


def test_the_command_names_the_setup(run, suite, tmp_path):
    for name, pairs in (("left", range(15)), ("right", range(15, 30))):
        write_sarif(tmp_path / f"runs/{name}.sarif", [result(f"python/p{n}a.py") for n in pairs])
    told = run("choose", "runs", "--suite", suite.root, "--json").json
    wanted = {"runs": ["left", "right"], "repeats": 1, "votes": 1, "score": 1, "held_out": 1}
    assert told.items() >= (wanted | {"cost": 0}).items()
    assert run("choose", "runs", "--suite", suite.root).out.startswith("Ship left + right, 1 vote")
    assert run("choose", "runs", "--suite", suite.root, "--negative-only").refused("no labelled")


def test_a_budget_that_buys_nothing_is_refused(run):
    assert run("choose", "fixtures/runs/claude-terse.jsonl", "--budget", 1).refused("$1 or less")


def nightly(*finds):
    nights = enumerate(finds, 1)
    return [agent(f"night-{n}", found, tool="t", series="night") for n, found in nights]


@pytest.mark.parametrize(
    ("runs", "objection"),
    [
        (nightly(*[EVERY] * 9), None),
        (nightly(*[EVERY] * 8, range(5)), "night-9 does not pass its gate (alarm)"),
        (nightly(EVERY), "night-1 does not pass its gate ("),
        # The older recording scores best, but it is of the agent that is now in alarm.
        ([agent("old", EVERY, tool="t"), *nightly(*[EVERY] * 8, range(5))], "(alarm)"),
        ([agent("old", EVERY, tool="t", model="m"), *nightly(*[EVERY] * 8, range(5))], None),
        ([agent("v1", EVERY, tool="t", cost=9), agent("v2", range(5), tool="t")], "v2 does not"),
    ],
)
def test_a_run_that_does_not_pass_its_gate_is_not_shipped(suite, runs, objection):
    row = chosen(bl.frontier(suite, runs, budget=1))
    assert row.blocked == bool(objection)
    assert row.advice[0].startswith("Ship nothing yet" if objection else f"Ship {row.setup}")
    assert (objection or "") in row.advice[0]
    assert set(row.runs) <= {run.name for run in bl.latest_runs(runs)}


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_a_budget_buys_the_cheap_prompt_whichever_was_recorded_first(suite, order):
    dates = [f"2026-03-0{day}" for day in order]
    dear = agent("dear", EVERY, cost=9, tool="t", prompt_digest="a", date=dates[0])
    cheap = agent("cheap", range(5), tool="t", prompt_digest="b", date=dates[1])
    row = chosen(bl.frontier(suite, [dear, cheap], budget=1))
    assert not row.blocked
    assert row.advice[0].startswith("Ship cheap")
    caveat = "cheap does not pass its gate (regressed) against dear, which does not fit the budget."
    assert (caveat in row.advice) == (order == (1, 2))


def test_a_gate_against_a_run_that_fits_the_budget_still_blocks(suite):
    old = agent("v1", EVERY, tool="t", prompt_digest="a")
    new = agent("v2", EVERY, cost=0.5, tool="t", prompt_digest="b")
    gate = {"baseline": ["v1"], "candidate": ["v2"], "verdict": ["regressed"], "gate": ["failed"]}
    assert chosen(bl.frontier(suite, [old, new], budget=1, changes=pd.DataFrame(gate))).blocked
