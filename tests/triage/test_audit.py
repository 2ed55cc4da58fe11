"""A person's random sample of a model's decisions, and the precision that it gives."""

import numpy as np
import pytest

import benchlib as bl
from benchlib.stats.audit import real_findings
from benchlib.stats.floors import Floors, against_floors
from tests.tools import simulate_audit

LINES = range(10, 810, 20)
MODEL = ("--judge", "m", "--model-labelled")
TRUTH = {line: "real" if n < 10 else "false" for n, line in enumerate(LINES)}
LENIENT = {line: "real" if n < 30 else "false" for n, line in enumerate(LINES)}
AUDITED = ["precision_audited_low", "precision_audited", "precision_audited_high"]


@pytest.fixture
def judged(project):
    project.source.write_text("".join(f"step_{n}()\n" for n in range(1000)))
    project.scan("alpha", *((line, 89) for line in LINES))
    project.scan("beta")
    project.decide(LENIENT, *MODEL)
    return project


def audit(project, size):
    project.fill(TRUTH, "--audit", size)
    assert project.apply("--judge", "me") == 0
    return project.scores().loc["alpha"]


def test_precision_says_that_it_rests_on_a_model_until_it_is_audited(judged, capsys):
    judged.decide({210: "false"})  # picked by hand, so it is no audit
    assert judged.scores()[AUDITED].isna().all(axis=None)
    judged.cli("score", judged.runs)
    assert "rests on 39 model-labelled decisions, not audited" in capsys.readouterr().out
    verdicts = bl.score(judged.suite, judged.runs)
    assert "not audited" in repr(bl.show_summary(bl.leaderboard(verdicts), verdicts).markup)
    row = audit(judged, 100)
    assert list(row[AUDITED]) == [0.25] * 3
    judged.cli("score", judged.runs)
    told = capsys.readouterr().out
    assert "audited precision 0.250" in told
    assert "wrong on 19 of 29 that it called real, and on 0 of 10" in told


def test_the_sample_is_seeded_blind_and_grows(judged):
    def drawn(*options):
        return [row["line"] for row in judged.export("--audit", *options)]

    first = drawn(12)
    assert first == drawn(20)[:12] != drawn(12, "--seed", 1)
    assert "model" not in judged.sheet.read_text()
    shown = bl.triage(judged.suite, judged.runs, "me", audit=12)
    assert [str(x.issue.line) for x in shown.queue] == first
    shown.buttons["skip"].click()
    assert "model" not in shown.view.value + shown.status.value
    shown.buttons["real"].click()
    assert drawn(12) == [first[0], *first[2:]]


def test_overrides_that_are_picked_by_hand_do_not_move_the_estimate(judged):
    before = audit(judged, 20)
    assert before.precision_audited_low < 0.25 < before.precision_audited_high < 0.75
    assert before.audited_real + before.audited_false == 20
    judged.decide({x: "false" for x in LINES if TRUTH[x] != LENIENT[x]}, "--judge", "second")
    after = judged.scores().loc["alpha"]
    assert after.precision == 0.25
    assert list(after[AUDITED]) == list(before[AUDITED])
    judged.decide(TRUTH, "--judge", "third")
    assert list(judged.scores().loc["alpha", AUDITED]) == [0.25] * 3


def test_an_audit_says_nothing_of_decisions_that_were_made_after_the_draw(judged):
    judged.fill(TRUTH, "--audit", 40)
    drawn = judged.sheet.read_bytes()
    judged.scan("alpha", *((line, cwe) for line in LINES for cwe in (89, 79)))
    judged.fill(dict.fromkeys(LINES, "real"))
    assert judged.apply(*MODEL) == 0
    judged.sheet.write_bytes(drawn)
    assert judged.apply() == 0
    assert list(judged.scores().loc["alpha", AUDITED]) == [10 / 80, 50 / 80, 50 / 80]


def test_the_estimate_agrees_with_ppi_python():
    """`ppi_mean_pointestimate` of ppi-python 0.2.3 gives this value on these data."""
    counts = [(1, 1, 38), (1, 0, 27), (0, 1, 2), (0, 0, 33), (1, np.nan, 630), (0, np.nan, 270)]
    said, truths = np.repeat([x[:2] for x in counts], [x[2] for x in counts], axis=0).T
    estimate = real_findings(np.ones(1000), said, truths, np.ones(1000))[0] / 1000
    assert estimate == pytest.approx(0.4254, abs=0.002)


@pytest.mark.parametrize("judge", simulate_audit.JUDGES)
def test_the_interval_covers_and_is_no_wider_than_from_the_sample_alone(judge):
    figures = simulate_audit.trials(judge, size=1000, precision=0.4, count=400)
    assert figures["coverage"] >= 0.93
    assert figures["width"] <= figures["width alone"]


@pytest.mark.parametrize(
    ("floor", "answer"), [(0.6, "failed"), (0.25, "not measured"), (0.05, "passed")]
)
def test_a_floor_does_not_pass_on_a_judges_word_against_its_audit(judged, tmp_path, floor, answer):
    floors = tmp_path / "floors.yaml"
    floors.write_text(f"runs: {{alpha: {{precision: {floor}}}}}")
    unaudited = bl.check_floors(bl.score(judged.suite, judged.runs), floors)
    assert unaudited.passed
    assert "not audited" in unaudited.to_markdown()
    assert audit(judged, 12).precision >= floor
    assert bl.check_floors(bl.score(judged.suite, judged.runs), floors).answer == answer


def test_a_floor_of_f1_goes_by_the_audited_precision(judged):
    audit(judged, 12)
    table = bl.summarize(bl.score(judged.suite, judged.runs)).assign(recall=1.0, f1=0.8)
    outcome = against_floors(table, Floors(f1=0.75), "alpha")
    assert outcome.answer == "failed"
    assert "audited, f1 is" in outcome.to_markdown()


def test_compare_does_not_pass_false_alarms_that_an_audit_shows(judged):
    exact = [(line, 89) for line in LINES if TRUTH[line] == "real"]
    judged.scan("beta", *exact)
    judged.scan("alpha", *((line, 89) for line in LINES if LENIENT[line] == "real"))
    judged.scan("gamma", *exact)
    judged.decide({line: "real" for line, _ in exact})
    judged.scan("noisy", *((line, 89) for line in LINES if LENIENT[line] == "real"))
    assert bl.compare(bl.score(judged.suite, judged.runs), "beta", "alpha").passed
    audit(judged, 8)
    verdicts = bl.score(judged.suite, judged.runs)
    change = bl.compare(verdicts, "beta", "alpha")
    assert (change.answer, change.verdict) == ("not measured", "inconclusive")
    assert "Audited, precision went from 1.000 to 0.333" in change.to_markdown()
    assert bl.compare(verdicts, "beta", "gamma").passed
    assert bl.compare(verdicts, "alpha", "noisy").passed
