from math import nan

import numpy as np
import pytest
from scipy.stats import binomtest, permutation_test

from benchlib.scoring.metrics import RATES
from benchlib.stats import paired
from benchlib.stats.paired import paired_test, verdict_of
from benchlib.stats.significance import holm
from tests.tools import simulate


def flaws(found):
    found = np.array(found, float)
    return np.stack([found, 0 * found, 1 - found, 0 * found], -1)[:, None]


def changed(lost, gained=0, same=0):
    return flaws([1] * lost + [0] * gained + [1] * same), flaws([0] * lost + [1] * (gained + same))


def noisy(units, classes=1):
    return np.random.default_rng(1).integers(1, 9, (2, units, classes, 4)).astype(float)


@pytest.mark.parametrize(("lost", "gained"), [(1, 0), (5, 0), (6, 0), (7, 2), (4, 4), (30, 55)])
def test_single_verdicts_give_mcnemars_exact_test(lost, gained):
    test = paired_test(*changed(lost, gained, 20), "recall")
    assert test.p_value == pytest.approx(binomtest(lost, lost + gained).pvalue)


@pytest.mark.parametrize(("resamples", "error"), [(10_000, 1e-9), (1000, 0.05)])
def test_clusters_agree_with_scipys_exact_permutation_test(resamples, error):
    a, b = noisy(11)
    table = np.concatenate([a, b])[:, 0]

    def f1(chosen):
        tp, fp, fn, _ = table[chosen.astype(int)].sum(0)
        return 2 * tp / (2 * tp + fp + fn)

    exact = permutation_test(
        np.arange(22).reshape(2, 11),
        lambda x, y: f1(y) - f1(x),
        permutation_type="samples",
        n_resamples=np.inf,
    )
    assert paired_test(a, b, "f1", 0, resamples).p_value == pytest.approx(exact.pvalue, abs=error)


@pytest.mark.parametrize("metric", RATES)
@pytest.mark.parametrize("classes", [1, 3])
def test_swapping_the_runs_mirrors_the_answer_and_order_does_not_matter(metric, classes):
    a, b = noisy(20, classes)
    there, back = paired_test(a, b, metric), paired_test(b[::-1], a[::-1], metric)
    mirrored = (-back.difference, -back.high, -back.low, *back[5:])
    assert there[2:] == pytest.approx(mirrored, abs=1e-12)


def test_the_seed_alone_decides_the_draws():
    a, b = noisy(30)
    assert paired_test(a, b, "f1", 4) == paired_test(a, b, "f1", 4) != paired_test(a, b, "f1", 5)


def test_runs_that_agree_could_detect_about_eight_verdicts():
    # (1.960 + 0.842)^2 = 7.85. Safe cases do not help recall, nor flaws the false-positive rate.
    a = np.repeat(np.eye(4), [800, 0, 200, 4000], axis=0)[:, None]
    assert paired_test(a, a, "recall").detectable == pytest.approx(7.85 / 1000, rel=1e-3)
    assert paired_test(a, a, "fpr").detectable == pytest.approx(7.85 / 4000, rel=1e-3)


@pytest.mark.parametrize(
    ("low", "high", "p", "units", "margin", "metric", "verdict"),
    [
        (-0.2, -0.1, 0.01, 50, 0.02, "f1", "regressed"),
        (-0.2, -0.1, 0.01, 50, 0.02, "fpr", "improved"),
        (0.1, 0.2, 0.01, 50, 0.02, "f1", "improved"),
        (0.1, 0.2, 0.01, 50, 0.02, "fpr", "regressed"),
        (-0.2, -0.1, 0.05, 50, 0.02, "f1", "inconclusive"),
        (-0.2, 0.01, 0.04, 50, 0.02, "f1", "inconclusive"),
        (-0.02, -0.01, 0.01, 50, 0.02, "f1", "equivalent"),
        (0, 0, 1, 5, 0.02, "f1", "inconclusive"),
        (nan, nan, nan, 50, 0.02, "f1", "inconclusive"),
    ],
)
def test_verdicts(low, high, p, units, margin, metric, verdict):
    test = paired.Test(0.5, 0.5, (low + high) / 2, low, high, p, 0.1, units, 0.001, 0.0001)
    assert verdict_of(test, margin, metric) == verdict


def test_holm():
    expected = [0.09, 0.04, nan, 0.09, 0.6]
    assert holm([0.04, 0.01, nan, 0.03, 0.6]) == pytest.approx(expected, nan_ok=True)


def test_the_short_simulation_meets_its_targets():
    figures = simulate.simulate(60)
    assert len(figures) == 43
    # Of so many figures from so few trials, one is likely to be two errors off by chance.
    assert [figure for figure in figures if not figure.met(3)] == []


def test_the_simulation_fails_a_test_that_cries_wolf(monkeypatch, capsys):
    monkeypatch.setattr(simulate, "verdict_of", lambda *_: "regressed")
    assert simulate.main(2) == 1
    lines = capsys.readouterr().out.splitlines()
    assert "MISSED" in next(line for line in lines if "false verdict" in line)


def test_the_simulation_fails_a_test_that_takes_agreement_for_evidence(monkeypatch):
    monkeypatch.setattr(paired.Test, "rules_out", lambda *_: True)
    assert not next(simulate.false_equivalence(10)).met()
