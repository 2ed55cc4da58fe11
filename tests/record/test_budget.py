"""Verdicts for less: estimates, samples and stopping early."""

import json
import shutil
from collections import Counter

import pytest

import benchlib as bl
from benchlib.readers.recording import read_lines
from benchlib.record import calls as backends
from benchlib.record.calls import as_call
from benchlib.record.commands import Reply
from benchlib.record.tasks import draw
from benchlib.record.tools import Tool
from tests.builders import ROOT, case, write_suite
from tests.tools import simulate_against

RUNS = ROOT / "fixtures/runs"
FOUND = json.dumps({"findings": [{"title": "SQL", "cwe": 89, "file": "source.py", "line": 1}]})
NOTHING = '{"findings": []}'


def right(name, repeat=1):
    return FOUND if name.endswith("bad") else NOTHING


def blind(name, repeat=1):
    return NOTHING


class Team:
    """Forty pairs in two languages, and an agent that answers as `answer` says, in this process."""

    def __init__(self, run, folder, monkeypatch):
        self.run, self.folder, self.answer, self.asked = run, folder, right, []
        entries = [
            case(f"{n}_{side}", side == "bad", pair_id=f"p{n}", tags=[f"t{n % 4 // 2}"])
            | {
                "language": ("python", "ruby")[n % 2],
                "expected_sink_lines": [[1, 1]] * (side == "bad"),
            }
            for n in range(40)
            for side in ("bad", "good")
        ]
        sources = {x["file"]: f"call({n})\n" for n, x in enumerate(entries)}
        self.suite = write_suite(folder / "suite", entries, sources)
        self.declare()
        monkeypatch.setattr(backends, "call_tool", self.call)

    def declare(self, **settings):
        tool = {"command": "true"} | settings
        (self.folder / "benchlib.yaml").write_text(json.dumps({"agent": {"backends": {"a": tool}}}))

    def call(self, tool, task):
        self.asked.append(task.cases[0].case)
        return as_call(Reply(self.answer(task.cases[0].case, task.repeat)), task, Tool())

    def record(self, name, *arguments, answer=right):
        self.answer, self.asked = answer, []
        return self.on_suite("record", "a", "--name", name, *arguments)

    def on_suite(self, *arguments):
        return self.run(*arguments, "--suite", self.suite)

    def floors(self, name, *arguments, recall=0.9):
        (self.folder / "floors.yaml").write_text(f"recall: {recall}")
        path = f"fixtures/runs/{name}.jsonl"
        return self.on_suite("score", path, "--floors", "floors.yaml", *arguments)

    def board(self):
        return bl.leaderboard(bl.score(self.suite, "fixtures/runs")).set_index("run")


@pytest.fixture
def team(run, tmp_path, monkeypatch):
    return Team(run, tmp_path, monkeypatch)


def test_an_estimate_names_its_source_and_an_unknown_price_is_not_zero(team):
    plan = team.record("x", "--dry-run", "--json").json
    assert (plan["cost"], plan["tokens_from"], plan["output_tokens"]) == (
        None,
        "prompt sizes",
        24000,
    )
    assert "The cost is unknown" in team.record("x", "--dry-run").out
    team.declare(input_price=2, output_price=10)
    priced = team.record("x", "--dry-run", "--json").json
    assert priced["cost"] == pytest.approx(plan["input_tokens"] * 2e-6 + 0.24, rel=0.01)
    team.declare(model="gpt-4o")
    assert "from the price table" in team.record("x", "--dry-run").out
    team.declare(command=None, api="openai", base_url="http://127.0.0.1:1/v1", model="gpt-4o")
    assert team.record("x", "--dry-run", "--json").json["cost"] is None
    assert not team.asked


def test_an_estimate_goes_by_earlier_calls_of_the_same_settings(team):
    usage = {"input_tokens": 1000, "output_tokens": 50}
    told = {"type": "result", "result": NOTHING, "usage": usage, "total_cost_usd": 0.01}
    team.record("x", "--max-calls", 2, answer=lambda *_: json.dumps(told))
    for arguments, calls in ((["x"], 78), (["y"], 80), (["y", "--max-calls", 5], 5)):
        plan = team.record(*arguments, "--dry-run", "--json").json
        assert (plan["input_tokens"], plan["cost"]) == (calls * 1000, pytest.approx(calls / 100))
        assert plan["tokens_from"] == plan["cost_from"] == "earlier calls"


def test_samples_are_whole_units_spread_out_and_nested():
    cases = bl.load_suite(ROOT / "corpus").cases
    drawn = {}
    for seed, size in ((0, 20), (0, 60), (1, 20)):
        sample = draw(cases, size, seed)
        drawn[seed, size] = own = {x for x in cases if sample[x.id]}
        assert (len(own), len({x.pair for x in own})) == (2 * size, size)
        for facet in (lambda x: x.language, lambda x: x.labels[0].vuln_class):
            counts = Counter(map(facet, own))
            for value, total in Counter(map(facet, cases)).items():
                assert abs(counts[value] / 2 - total * size / len(cases)) < 1.5
    assert drawn[0, 20] < drawn[0, 60]
    assert len(drawn[0, 20] & drawn[1, 20]) < 20
    assert draw(cases[::-1], 20, 0) == draw(cases, 20, 0)


def test_a_sample_covers_its_suite_is_marked_and_grows_into_the_whole(team):
    team.record("whole")
    assert "sample of 20 units" in team.record("part", "--sample", 20).out
    assert team.floors("part").code == 0
    for pair in (("whole", "part"), ("part", "whole")):
        result = team.on_suite("compare", *pair)
        assert (result.code, "part is a sample" in result.out) == (0, True)
    assert team.board().loc["part", ["rank", "sample"]].tolist() == [1, 20]
    assert "<small>sample</small>" in bl.show(team.board().reset_index(), columns=["run"]).markup
    assert team.record("part", "--sample", 25, "--json").json["calls"] == 10
    assert "sample" not in team.record("part", "--sample", 999).out
    assert len(team.asked) == 30


@pytest.mark.parametrize(
    "steps",
    [
        [["--sample", 2]],
        [["--sample", 30, "--max-calls", 44]],
        [["--max-calls", 30], ["--sample", 12]],
        [["--max-calls", 2], ["--sample", 12], ["--max-calls", 2]],
        [["--sample", 12, "--tag", "t0"]],
        [["--sample", 12, "--tag", "t0"], ["--sample", 2]],
    ],
)
def test_a_sample_is_no_way_round_missing_evidence(team, steps):
    team.record("whole")
    for arguments in steps:
        team.record("part", *arguments)
    result = team.floors("part", recall=0.1)
    assert (result.code, "incomplete" in result.err) == (1, True)
    assert team.on_suite("compare", "whole", "part", "--json").json["gate"] == "incomplete"
    assert team.board()["rank"].isna().to_dict() == {"whole": False, "part": True}


def test_a_sample_takes_the_place_of_a_trial_of_a_few_calls(team):
    team.record("part", "--max-calls", 5)
    assert "sample of 2" in team.record("part", "--sample", 20).out
    assert team.floors("part").code == 0
    assert "sample" not in team.record("part").out
    assert len(bl.load_runs("fixtures/runs")["part"].attempts) == 80
    team.record("half", "--max-calls", 40)
    assert "its own --name" in team.record("half", "--sample", 20).err


def test_a_sample_is_judged_by_the_units_that_are_really_used(team):
    team.record("part", "--sample", 12)
    assert team.floors("part", recall=0.7).code == 0
    assert "only 12 units" in team.floors("part", recall=0.9).err
    assert "under 10 units" in team.floors("part", "--language", "ruby", recall=0.1).err
    team.record("other", "--sample", 12, "--seed", 1)
    assert team.on_suite("compare", "part", "other", "--json").json["gate"] == "incomplete"
    team.record("same", "--sample", 12)
    assert team.on_suite("compare", "part", "same").code == 0
    team.record("tagged", "--sample", 12, "--tag", "t0")
    assert team.floors("tagged", "--tag", "t0", recall=0.7).code == 0


@pytest.mark.parametrize("more", [[], ["--jobs", 3], ["--sample", 20], ["--repeats", 2]])
def test_a_clear_regression_stops_the_run_which_says_so_until_it_is_completed(team, more):
    team.record("old")
    arguments = "new", "--against", "old", *more
    result = team.record(*arguments, "--markdown", "summary.md", answer=blind)
    assert (result.code, result.out[:7], "new stopped early" in result.out) == (1, "failed:", True)
    assert len(set(team.asked)) < 36
    assert "stopped early" in (team.folder / "summary.md").read_text()
    again = team.record(*arguments, "--json", answer=blind)
    assert (again.code, again.json["calls"], again.json["verdict"]) == (1, 0, "regressed")
    assert again.json["stopped_early"]

    def outputs():
        yield team.on_suite("compare", "old", "new", "--min-coverage", 0)
        yield team.floors("new", "--min-coverage", 0, recall=0)

    assert all(x.code == 1 and "stopped early" in x.out for x in outputs())
    assert team.board().loc["new", ["stopped_early", "incomplete"]].all()
    verdicts = bl.score(team.suite, "fixtures/runs")
    assert "Stopped early" in repr(bl.show_summary(bl.leaderboard(verdicts), verdicts))
    assert "stopped early" in team.record("third", "--against", "new").err
    assert team.record("new", *more, answer=blind).code == 0
    assert not any("stopped early" in x.out for x in outputs())


def test_a_stop_is_weighed_with_the_tools_rule_map(team):
    (team.folder / "definitions/rules").mkdir(parents=True)
    (team.folder / "definitions/rules/a.yaml").write_text("cwes: {89: [R7]}")
    team.record("old")

    def by_rule(name, repeat):
        return right(name).replace('"cwe": 89', '"rule": "R7"')

    result = team.record("new", "--against", "old", "--json", answer=by_rule)
    assert (result.code, result.json["calls"]) == (0, 80)


def test_resuming_after_caps_stops_at_the_very_same_call(team):
    team.record("old")
    team.record("once", "--against", "old", answer=blind)
    straight, pieces = team.asked, []
    for _ in range(len(straight) // 5 + 2):
        assert team.record("bits", "--against", "old", "--max-calls", 5, answer=blind).code == 1
        pieces += team.asked
    assert pieces == straight


@pytest.mark.parametrize("metric", ["f1", "fpr", "precision"])
def test_a_tool_that_always_fails_stops_early_and_is_retried_on_resuming(team, metric):
    team.record("old")
    arguments = "new", "--against", "old", "--metric", metric, "--json"
    result = team.record(*arguments, answer=lambda *_: "")
    assert (result.code, result.json["gate"], result.json["calls"] <= 24) == (1, "regressed", True)
    after = team.record(*arguments).json
    assert (after["calls"], after["stopped_early"]) == (80, False)


@pytest.mark.parametrize(
    ("options", "answer", "code"),
    [
        ([], right, 0),
        (["--fail-on", "inconclusive"], right, 1),
        (["--margin", 0.9], lambda name, _: NOTHING if int(name[0]) % 2 else right(name), 1),
        (["--metric", "fpr"], blind, 1),
    ],
)
def test_without_a_stop_the_verdict_is_that_of_compare(team, options, answer, code):
    team.record("old")
    result = team.record("new", "--against", "old", "--json", *options, answer=answer)
    compared = team.on_suite("compare", "old", "new", "--json", *options)
    assert (result.code, compared.code, result.json["calls"]) == (code, code, 80)
    assert result.json["comparison"].items() <= compared.json.items()


@pytest.mark.parametrize(("repeats", "p_value"), [(1, 2 / 2**6), (2, 2 / 3**6)])
def test_repeats_add_to_the_evidence(team, repeats, p_value):
    missed = [f"{n}_bad" for n in range(6)]
    team.record("old", answer=lambda name, _: NOTHING if name in missed else right(name))
    result = team.record("new", "--against", "old", "--repeats", repeats, "--json")
    assert result.json["comparison"]["p_value"] == pytest.approx(p_value)
    assert (result.code, result.json["verdict"]) == (0, "improved")


def test_a_baseline_that_does_not_fit_is_refused_before_any_call(team):
    team.record("old")
    team.record("capped", "--max-calls", 10)
    team.record("broken", answer=lambda *_: "")
    for arguments, cause in (
        (["nowhere"], "nowhere"),
        (["capped"], "10 of the 80"),
        (["broken"], "completed no attempt"),
        ([RUNS / "claude-review.jsonl"], "not recorded on the suite"),
        (["old", "--sample", 3], "share 3 units"),
        (["old", "--metric", "luck"], "luck"),
        (["old", "--margin", 5], "margin"),
        (["old", "--fail-on", "all"], "--fail-on"),
        (["old", "--negative-only"], "no flaw"),
        (["old", "--markdown", "no/such/file.md"], "file.md"),
    ):
        assert team.record("new", "--against", *arguments).refused(cause)
        assert not team.asked
    assert team.record("old", "--against", "old").refused("new --name")
    assert team.record("new", "--fail-on", "slice").refused("--against")
    assert not (team.folder / "fixtures/runs/new.jsonl").exists()


def test_a_replay_of_claude_terse_is_stopped_within_35_percent_of_the_calls(team):
    calls = read_lines(RUNS / "claude-terse.jsonl")[2]
    answers = {(name, call.repeat): call.raw for call in calls for name in call.cases}
    team.suite = ROOT / "corpus"
    shutil.copy(RUNS / "claude-review.jsonl", team.folder)
    arguments = "--against", "claude-review.jsonl", "--json"
    result = team.record("replay", *arguments, answer=lambda *key: answers[key])
    assert (result.code, result.json["verdict"]) == (1, "regressed")
    assert result.json["calls"] <= 0.35 * 520


def test_findings_and_watch_take_a_sample_only_if_it_shares_enough(team):
    team.record("a", "--sample", 12)
    team.record("b", "--sample", 12)
    team.record("c", "--sample", 12, "--seed", 1)
    for name, code in (("b", 0), ("c", 1)):
        compared = team.on_suite("compare", "a", name, "--findings")
        assert (compared.code, "a is a sample" in compared.out) == (code, True)
        paths = (f"fixtures/runs/{x}.jsonl" for x in ("a", name))
        watched = team.on_suite("watch", *paths, "--baseline", 1)
        assert (watched.code, "Samples: a" in watched.out) == (code, True)


def test_fresh_does_not_resume_a_run_that_stopped_early(team):
    team.record("old")
    assert team.record("new", "--fresh", "--against", "old", answer=blind).code == 1
    assert team.record("new", "--fresh", "--against", "old").code == 0


def test_the_short_simulation_meets_its_targets():
    figures = list(simulate_against.figures(60))
    assert len(figures) == 9
    assert [figure for figure in figures if not figure.met(3)] == []


def test_a_dry_run_needs_no_key(run, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    command = ("record", "anthropic", "--model", "m", "--language", "go")
    assert run(*command, "--dry-run").code == 0
    assert run(*command).refused("the key is missing")
