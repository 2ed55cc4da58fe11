from math import hypot, isnan

import numpy as np
import pytest
from scipy.stats import binomtest, t

from benchlib.stats.intervals import Groups, Units, Z


def estimate(name, classes):
    owners = np.repeat(np.arange(len(classes)), [len(each) for each in classes])
    counts = Units(np.vstack(classes), Groups(owners, len(classes)), Groups.one(len(classes)))
    return tuple(each.item() for each in counts.estimate(name))


def rate_interval(name, counts):
    return estimate(name, [counts])[1:]


def units(tp=0, fp=0, fn=0, tn=0):
    return np.repeat(np.eye(4), [tp, fp, fn, tn], axis=0)


def wilson(hits, trials):
    return tuple(binomtest(hits, trials).proportion_ci(method="wilson"))


@pytest.mark.parametrize(("hits", "trials"), [(0, 1), (0, 10), (3, 10), (10, 10), (81, 263)])
def test_independent_labels_give_wilsons_interval(hits, trials):
    rest, expected = trials - hits, pytest.approx(wilson(hits, trials))
    assert rate_interval("recall", units(tp=hits, fn=rest, fp=4)) == expected
    assert rate_interval("precision", units(tp=hits, fp=rest, fn=4)) == expected
    assert rate_interval("fpr", units(fp=hits, tn=rest, tp=4)) == expected


def test_f1_is_wilsons_interval_of_the_jaccard_index():
    expected = [2 * j / (1 + j) for j in wilson(6, 11)]
    assert rate_interval("f1", units(6, 2, 3, 9)) == pytest.approx(expected)


def test_youden_matches_newcombes_published_example():
    # 56/70 - 48/80, method 10 of his 1998 paper on differences of proportions.
    assert rate_interval("youden", units(56, 48, 14, 32)) == pytest.approx(
        (0.0524, 0.3339), abs=1e-4
    )


def test_labels_that_move_together_count_as_their_clusters():
    size = 9 * (Z / t.ppf(0.975, 9)) ** 2  # ten clusters, less what their variance costs
    reach = Z / (2 * (size + Z**2) ** 0.5)
    assert rate_interval("recall", units(tp=5, fn=5) * 20) == pytest.approx(
        (0.5 - reach, 0.5 + reach)
    )


def test_a_mean_over_classes_skips_the_undefined_ones():
    (low1, high1), (low2, high2) = wilson(1, 2), wilson(9, 10)
    below, above = hypot(0.5 - low1, 0.9 - low2) / 2, hypot(high1 - 0.5, high2 - 0.9) / 2
    found = estimate("recall", [units(tp=1, fn=1), units(tp=9, fn=1), units(tn=5)])
    assert found == pytest.approx((0.7, 0.7 - below, 0.7 + above))


def test_an_undefined_rate_has_no_interval():
    assert all(map(isnan, estimate("precision", [units(fn=3)])))
