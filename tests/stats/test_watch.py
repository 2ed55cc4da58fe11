"""`watch`, on a scanner's nightly output for 40 pairs."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from msgspec.structs import replace

import benchlib as bl
from benchlib.model import UNKNOWN_SOURCE, Attempt, Finding, Parsed, Run
from tests.builders import case, result, write_sarif, write_suite
from tests.tools import simulate_watch

FLAWS = [f"bad{n}" for n in range(40)]
SAFE = [f"good{n}" for n in range(40)]
WEEK = [{}] * 7


@pytest.fixture
def suite(tmp_path):
    cases = [case(x, x in FLAWS, pair_id=x.lstrip("badgo")) for x in FLAWS + SAFE]
    for each in cases:
        each["vuln_class"] = "sqli" if int(each["pair_id"]) < 20 else "cmdi"
    return write_suite(tmp_path / "suite", cases)


def night(number, days_ago, lost=0, failed=0, absent=0, noise=0, planned=FLAWS + SAFE, **about):
    attempts = []
    for name in planned[absent:]:
        flagged = name in FLAWS[lost:] + SAFE[:noise]
        found = (Finding("SQL", path=f"python/{name}.py", line=5, cwes=(89,)),) * flagged
        parsed = Parsed("timeout") if name in (SAFE + FLAWS)[:failed] else Parsed("ok", found)
        attempts.append(Attempt(name, 1, parsed))
    date = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()
    about = {"tool": "agent", "series": "nightly", "date": date} | about
    scope = dict.fromkeys(planned, (UNKNOWN_SOURCE, 1))
    return Run(f"n{number}", tuple(attempts), scope=scope, **about)


def nights(plans, age=0):
    return [night(n, len(plans) - n + age, **plan) for n, plan in enumerate(plans, 1)]


@pytest.fixture
def watch(suite):
    return lambda plans, *args, age=0, **options: bl.watch(
        bl.score(suite, nights(plans, age)), *args, **options
    )


def test_a_step_says_since_when_how_much_where_and_what_changed(watch):
    state = watch([{"model": "a"}] * 9 + [{"lost": 10, "model": "b"}] * 3)
    assert (state.verdict, state.first_alarm, state.since) == ("alarm", "n10", "n10")
    assert state.scores == pytest.approx((1, 60 / 70))
    assert list(state.lost.case) == FLAWS[:10]
    assert list(state.slices.query("verdict == 'regressed'").group) == ["sqli"]
    assert "model a to b (at n10)" in state.to_markdown()
    assert "Steadily lost (10)" in state._repr_html_()


def test_a_slide_of_one_case_a_night_is_caught_and_dated(watch):
    state = watch(WEEK + [{"lost": n} for n in range(1, 7)])
    assert (state.verdict, state.first_alarm) == ("alarm", "n11")
    assert state.since in ("n8", "n9")


def test_too_early_then_steady_and_a_gain_is_no_alarm(watch):
    assert watch(WEEK).verdict == "too early"
    state = watch([{"lost": 10}] * 7 + [{}])
    assert (state.verdict, state.first_alarm) == ("steady", None)


def test_more_false_alarms_are_worse_by_either_metric(watch):
    for metric in ("fpr", "precision"):
        assert watch([*WEEK, {"noise": 8}], metric=metric).reasons == (metric,)


@pytest.mark.parametrize("bad", [{"lost": 20}, {"failed": 80}, {"failed": 30}, {"absent": 40}])
def test_an_alarm_ends_with_the_first_run_that_is_as_good_again(watch, bad):
    state = watch([*WEEK, bad, bad, {}, {}])
    assert list(state.runs.verdict[7:]) == ["alarm", "alarm", "steady", "steady"]
    assert (state.first_alarm, state.past_alarms) == (None, (("n8", "n9"),))


def test_an_outage_of_uneven_nights_ends_with_the_first_good_one(watch):
    assert watch([*WEEK, {"failed": 70}, {"failed": 10}, {"failed": 50}, {}]).verdict == "steady"


def test_failing_on_the_lost_cases_is_no_recovery(watch):
    hidden = {"lost": 10, "failed": 50}  # the safe cases, and the ten flaws that it loses
    state = watch([*WEEK, {"lost": 10}, {"lost": 10}, hidden])
    assert ("f1" in state.reasons, state.since) == (True, "n8")


def test_a_lasting_drop_seldom_reads_as_steady_again():
    rng, few = np.random.default_rng(0), simulate_watch.FEW
    assert sum(simulate_watch.flickers(few, rng, drops=[0.3] * 23) for _ in range(8)) <= 1


def test_a_recovery_in_part_keeps_the_alarm(watch):
    assert watch([*WEEK, {"lost": 30}, {"lost": 8}]).first_alarm == "n8"


@pytest.mark.parametrize(
    ("latest", "reason"),
    [
        ({"failed": 80}, "dead"),
        ({"failed": 60}, "failing"),
        ({"lost": 40}, "silent"),
        ({"absent": 20}, "incomplete"),
        ({"absent": 80}, "incomplete"),
        ({"planned": FLAWS[:10]}, "incomplete"),
    ],
)
def test_a_broken_run_alarms_at_once_and_is_no_baseline(watch, latest, reason):
    for before in ([{}], WEEK):
        assert watch([*before, latest]).reasons[0] == reason
    assert watch([{}, latest, {}, {}], 3).baseline == ("n1", "n3", "n4")
    with pytest.raises(bl.InputError, match="no baseline"):
        watch([{}, latest, {}], ["n1", "n2"])


def test_a_baseline_of_a_few_cases_vouches_for_no_more(watch):
    assert watch([{"planned": FLAWS[:3]}, {}], 1).reasons == ("unmatched",)


def test_a_baseline_that_can_show_little_says_so(watch):
    assert "more than chance" in watch([{"lost": 15}] * 3 + [{}] * 5).to_markdown()
    assert "The baseline finds nothing" in watch([{"lost": 40}] * 8).to_markdown()
    assert "Baseline:" in (plain := watch([{}] * 8).to_markdown())
    assert "more than chance" not in plain


def test_a_dead_run_is_no_change_of_model(watch):
    state = watch([{"model": "m-1"}, {"model": "alias", "failed": 80}, {"model": "m-1"}])
    assert not state.runs.changed.any()


def test_samples_stand_for_what_they_were_drawn_from(watch):
    def sample(pairs, **more):
        drawn = FLAWS[pairs] + SAFE[pairs]
        return {"planned": drawn, "samples": ({x: x in drawn for x in FLAWS + SAFE},), **more}

    first = sample(slice(15))
    assert watch([*WEEK, first]).verdict == watch([first] * 8).verdict == "steady"
    assert watch([*WEEK, sample(slice(15), lost=6)]).reasons == ("f1",)
    assert watch([first] * 7 + [sample(slice(12, 30))]).reasons == ("unmatched",)


def test_the_simulated_agents_alarm_when_they_should():
    rng, pairs = np.random.default_rng(0), simulate_watch.PAIRS
    assert sum(simulate_watch.did_not_pass(pairs, rng, moods=0.04) for _ in range(6)) <= 1
    assert sum(simulate_watch.alarmed(pairs, rng, drops=[0.08] * 7) for _ in range(8)) >= 7


def test_noisier_runs_can_show_only_a_larger_drop(watch):
    calm, noisy = (watch([{}, {"lost": n}, {"noise": n}] * 3).detectable for n in (1, 3))
    assert 0.02 < calm < noisy


def test_failures_count_in_completion_alone(watch):
    state = watch([*WEEK, {"failed": 12}])
    assert (state.reasons, state.completion, state.difference) == (("completion",), (1, 0.85), 0)


def test_only_a_fresh_series_is_overdue_by_default(watch):
    assert watch([*WEEK, {}], age=1).verdict == "steady"
    assert watch([*WEEK, {}], age=3).reasons == ("overdue",)
    assert watch([*WEEK, {}], age=3, max_age=4).verdict == "steady"
    stored = [{"series": None}] * 8
    assert watch(stored, age=300).verdict == "steady"
    assert watch(stored, age=300, max_age=4).reasons == ("overdue",)


def test_runs_go_by_date_and_pins_are_the_baseline(suite, watch):
    runs = [replace(x, name=f"z{9 - n}") for n, x in enumerate(nights([*WEEK, {"lost": 9}]))]
    assert bl.watch(bl.score(suite, runs[::-1])).first_alarm == "z2"
    plans = [{"lost": 10}] * 7 + [{}, {}, {}, {"lost": 10}]
    assert watch(plans).verdict == "steady"
    assert watch(plans, ["n8", "n9", "n10"]).verdict == "alarm"


def test_unrelated_runs_are_never_watched_as_one_in_silence(watch):
    for other in ({"series": "weekly"}, {"series": "other", "tool": "other"}):
        with pytest.raises(bl.InputError, match="--series"):
            watch([*WEEK, other])
        assert watch([*WEEK, other], series="nightly").latest == "n7"
    with pytest.warns(UserWarning, match="left out: n8"):
        assert watch([*WEEK, {"series": None}]).latest == "n7"
    with pytest.warns(UserWarning, match="back and forth"):
        watch([{"model": "a"}, {"model": "b"}] * 2)


@pytest.mark.parametrize(
    ("latest", "reasons"),
    [({}, ()), ({"lost": 10}, ("lost findings",)), ({"noise": 10}, ("new findings",))],
)
def test_findings_are_watched_without_their_labels(suite, latest, reasons):
    runs = nights(WEEK + [latest] * 16)
    state = bl.watch(bl.score(suite, runs), findings=bl.findings(suite, runs))
    assert (state.reasons, state.first_alarm) == (reasons, "n8" if reasons else None)
    assert (len(state.lost), len(state.new)) == (latest.get("lost", 0), latest.get("noise", 0))


@pytest.mark.parametrize(
    ("issues", "nights_after", "code", "verdict"),
    [
        (20, [20], 0, "steady"),
        (20, [19], 0, "steady"),
        (20, [10], 1, "alarm"),
        (20, [10, 10], 1, "alarm"),
        (20, [10, 20], 0, "steady"),
        (4, [2], 1, "alarm"),
    ],
)
def test_one_repository_that_loses_half_is_never_steady(run, issues, nights_after, code, verdict):
    Path("app").mkdir()
    Path("suite.json").write_text('{"schema_version":2,"cases":[{"case_id":"app","file":"app"}]}')
    for number in range(issues):
        Path(f"app/f{number}.py").write_text("call()\n" * 9)
    for night, found in enumerate([issues] * 7 + nights_after, 1):
        write_sarif(Path(f"runs/n{night}.sarif"), [result(f"app/f{n}.py") for n in range(found)])
    got = run("watch", "runs", "--suite", "suite.json")
    assert (got.code, got.out.splitlines()[0].endswith(f"; {verdict}.")) == (code, True)
    assert ("Since n8" in got.out) == ("Lost so far" in got.out) == (verdict == "alarm")


def test_one_noisy_repository_keeps_to_the_budget():
    rng = np.random.default_rng(0)
    assert not any(simulate_watch.alarmed(simulate_watch.ONE, rng) for _ in range(4))


def test_elsewhere_a_series_is_one_entry(suite):
    runs = [night(0, 20, series=None), *nights(WEEK + [{"lost": 10}] * 2)]
    assert [run.name for run in bl.latest_runs(runs)] == ["n0", "n9"]
    table = bl.changes(bl.score(suite, runs))
    assert table[["tool", "candidate", "verdict"]].values.tolist() == [["nightly", "n9", "alarm"]]
    assert bl.choose_pair(bl.score(suite, runs)) == ("n1", "n9")


def test_the_figures_mark_the_alarm_and_put_lost_cases_on_top(watch):
    state = watch([*WEEK, {}, {"lost": 10}])
    (marks,) = (x for x in bl.plot.series(state).lines if x.get_label() == "alarm")
    assert marks.get_xydata().tolist() == [[8, pytest.approx(60 / 70)]]
    ax = bl.plot.nights(state, 12)
    assert [x.get_text() for x in ax.get_yticklabels()][:10] == FLAWS[:10]
    assert ax.images[0].get_array()[0].tolist() == [1] * 8 + [0]
    for draw in (bl.plot.series, bl.plot.nights):
        assert len(draw(watch([{"failed": 80}])).get_xticks()) == 1
    pyplot.close("all")


def test_the_command_orders_undated_scans_and_keeps_an_accepted_level(run, suite, tmp_path):
    def scan(number, lost):
        found = [result(f"python/{name}.py") for name in FLAWS[lost:]]
        write_sarif(tmp_path / f"runs/scan-{number}.sarif", found)
        return ("watch", "runs", "--suite", suite, "--json")

    for number in range(1, 12):
        command = scan(number, 10 * (number > 9))
    red = run(*command, "--markdown", "summary.md")
    assert (red.code, red.json["verdict"], red.json["first_alarm"]) == (1, "alarm", "scan-10")
    assert (tmp_path / "summary.md").read_text().startswith("## benchlib: failed")
    assert run(*command, "--findings").code == 1
    assert run(*command, "--max-age", 1).refused("no date")
    assert run(*command, "--accept").json["baseline"] == ["scan-10", "scan-11"]
    stored = "schema_version: 1\nbaseline_starts_at:\n- scan-10.sarif\n"
    assert (tmp_path / "runs/accepted.yaml").read_text() == stored
    for number in range(12, 18):
        scan(number, 10)
    green = run(*command)
    assert (green.code, green.json["verdict"]) == (0, "steady")
    assert run(*scan(18, 40), "--accept").refused("silent", "no baseline")


def test_an_edit_to_the_suite_keeps_the_baseline_and_its_alarm(suite):
    (suite / "python").mkdir()
    for name in FLAWS + SAFE:
        (suite / f"python/{name}.py").write_text("call()\n" * 5)

    def state(edited, nights_before):
        runs = nights(WEEK + [{"lost": 10}] * 2)
        old = dict.fromkeys(edited, ("another source", 1))
        runs[:nights_before] = [replace(x, scope=x.scope | old) for x in runs[:nights_before]]
        with pytest.warns(UserWarning, match="stale|no baseline"):
            return bl.watch(bl.score(suite, runs))

    kept = state(FLAWS[20:], 8)
    assert (kept.reasons, kept.first_alarm, kept.baseline[0]) == (("f1",), "n8", "n1")
    assert state(FLAWS[20:], 9).reasons == ("incomplete",)
    assert state(FLAWS + SAFE[5:], 8).reasons == ("unmatched",)


def test_the_command_says_when_the_order_is_in_doubt(run, suite, tmp_path):
    def watch(*names):
        paths = [tmp_path / f"{name}.sarif" for name in names]
        for path, lost in zip(paths, (0, 0, 20), strict=True):
            write_sarif(path, [result(f"python/{name}.py") for name in FLAWS[lost:]])
        return run("watch", *paths, "--suite", suite, "--baseline", 2, "--json")

    by_day = watch("s-30-01-2026", "s-31-01-2026", "s-01-02-2026")
    assert (by_day.json["first_alarm"], "came last" in by_day.err) == ("s-01-02-2026", True)
    assert "s-9 is taken as the latest" in watch("s-9", "s-8", "s-7").err
    assert watch("s-8", "s-9", "s-10").err == ""


def test_a_warning_about_every_night_takes_one_line(run, suite, tmp_path):
    for number in range(1, 10):
        write_sarif(tmp_path / f"runs/s{number}.sarif", [result("python/good0.py")])
    lines = run("watch", "runs", "--suite", suite, "--min-confidence", "high").err.splitlines()
    assert len(lines) == 1
    assert lines[0].startswith("warning: s1 and 8 more: no finding states a confidence")
