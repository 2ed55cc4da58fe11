"""How often the interval of `precision_audited` covers the true precision (make simulate)."""

import sys
from itertools import product

import numpy as np
import pandas as pd

from benchlib.stats.audit import real_findings, sample_share

AUDITED = 100
# How often each says `real` of a real finding, and of a false one.
JUDGES = {"lenient": (0.97, 0.4), "harsh": (0.6, 0.03)}


def trials(judge, size, precision, count, repeats=1):
    """With repeats, a real issue comes up in more of them, and so weighs more."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(count):
        real = rng.random(size) < precision
        said = (rng.random(size) < np.where(real, *JUDGES[judge])) * 1.0
        weights = (1 + rng.binomial(repeats - 1, np.where(real, 0.8, 0.3))) / repeats
        drawn = rng.permutation(size) < AUDITED
        truths, truth = np.where(drawn, real, np.nan), np.average(real, weights=weights)
        estimate, low, high = real_findings(weights, said, truths, np.ones(size)) / weights.sum()
        _, *alone = sample_share(weights[drawn], truths[drawn])  # Wilson's, of the sample alone
        rows.append(
            {
                "coverage": low <= truth <= high,
                "width": high - low,
                "width alone": alone[1] - alone[0],
                "error": abs(estimate - truth),
                "judge's error": abs(np.average(said, weights=weights) - truth),
            }
        )
    return pd.DataFrame(rows).mean()


def main():
    settings = [*product(JUDGES, (300, 3000), (0.1, 0.5, 0.9), (1, 3))]
    table = pd.DataFrame(
        [trials(judge, size, share, 2000, repeats) for judge, size, share, repeats in settings],
        pd.MultiIndex.from_tuples(settings, names=["judge", "findings", "precision", "repeats"]),
    )
    print(table.round(3).to_string())
    return int((table["coverage"] < 0.93).any() or (table["width"] > table["width alone"]).any())


if __name__ == "__main__":
    sys.exit(main())
