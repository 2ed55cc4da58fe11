from itertools import combinations, product

import numpy as np
import pytest
from scipy.stats import ttest_ind

from benchlib.stats import significance
from benchlib.stats.significance import kept_over_half, shuffle_test, t_test

NEW = np.arange(7) >= 5


def by_every_shuffle(values):
    rows = [(row[np.isfinite(row)], np.isfinite(row[NEW]).sum()) for row in values]
    ways = [[*map(sum, combinations(row, drawn))] for row, drawn in rows]
    return np.mean([sum(x) <= np.nansum(values[:, NEW]) + 1e-9 for x in product(*ways)])


@pytest.mark.parametrize("drop", [0, 1, 2.5])
def test_the_exact_and_the_saddlepoint_chance_are_those_of_every_shuffle(monkeypatch, drop):
    values = np.random.default_rng(1).normal(size=(4, 7)) - drop * NEW
    values[0, 0] = values[1, -1] = np.nan
    exact = by_every_shuffle(values)
    monkeypatch.setattr(significance, "_MOST_TOTALS", 10**6)
    assert shuffle_test(values, np.arange(4), NEW) == pytest.approx(exact)
    monkeypatch.setattr(significance, "_MOST_TOTALS", 1)
    assert shuffle_test(values, np.arange(4), NEW) == pytest.approx(exact, rel=0.25)


def test_a_shortcut_never_lands_on_the_wrong_side_of_the_level():
    rng = np.random.default_rng(0)
    for drop in np.linspace(0, 0.5, 40):
        values = (rng.random((30, 7)) < 0.8 - drop * NEW).astype(float)
        exact = shuffle_test(values, np.arange(30), NEW)
        for level in (0.04, 0.001, 1e-5):
            assert (shuffle_test(values, np.arange(30), NEW, level) <= level) == (exact <= level)


def test_the_items_of_a_unit_move_together():
    values = np.tile([1.0] * 7 + [0], (6, 1))
    new = np.arange(8) == 7
    assert shuffle_test(values, np.arange(6), new) == pytest.approx(8**-6)
    assert shuffle_test(values, np.zeros(6, int), new) == pytest.approx(1 / 8)


def test_only_the_test_of_each_item_sees_a_swap():
    values, new = np.array([[1.0, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]] * 2), np.arange(6) >= 3
    units = np.array([0, 0, 1, 1])
    assert shuffle_test(values, units, new) == 1
    assert shuffle_test(values, units, new, each_item=True) == pytest.approx((2 / 20) ** 2)


def test_keeping_all_of_n_flaws_is_worth_the_root_of_n():
    one = np.ones(9)
    assert kept_over_half(one, one, one, one) == pytest.approx(3)
    assert kept_over_half(one, one, one, one * 4) == pytest.approx(6)


def test_the_t_test_is_scipys():
    a, b = np.random.default_rng(0).normal(size=(2, 7))
    assert t_test(a, a[:0], b) == pytest.approx(ttest_ind(b, a, alternative="less").pvalue)
