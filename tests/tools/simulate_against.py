"""Measures `record --against`: its false stops, and how soon it stops."""

import sys
from collections.abc import Iterator

import numpy as np

from benchlib.stats import sequential
from tests.tools.simulate import DESIGNS, MARGIN, Figure, World, report

TRIALS = 4000


def _runs(design, trials, repeats, drop):
    """The baselines and the candidates: trials x units (in random order) x 1 x counts."""
    rng, pairs = np.random.default_rng(0), []
    for _ in range(trials):
        world, order = World(design, rng), rng.permutation(len(design.sizes))
        runs = world.record(repeats[0]), world.record(repeats[1], drop)
        pairs.append([world.by_unit(run)[order] for run in runs])
    return np.swapaxes(pairs, 0, 1)


def share_of_calls(old, new, metric, odds=sequential.METRIC_ODDS):
    """For each trial, the share of the units that are called; 1 if it does not stop early."""
    totals, units = old.sum(1), old.shape[1]
    lost = sequential.losses(totals, old, new, metric)
    typical = sequential.typical_loss(totals, units, metric)
    clear = sequential.is_clear(lost, typical, MARGIN / units, odds)
    return np.where(clear.any(1), clear.argmax(1) + 1, units) / units


def _flaky(trials, units, repeats):
    """Completion's counts, for an agent that fails one call in ten."""
    rng = np.random.default_rng(1)
    done = np.stack([rng.binomial(2 * n, 0.9, (trials, units, 1)) / n for n in repeats])
    return np.stack([done, done * 0, 2 - done, done * 0], -1)


def figures(trials: int = TRIALS) -> Iterator[Figure]:
    pairs, clusters = DESIGNS
    for design, repeats, metric in (
        *((pairs, (1, 1), "f1"), (pairs, (1, 1), "recall"), (pairs, (3, 1), "f1")),
        *((pairs, (1, 3), "f1"), (clusters, (1, 1), "f1")),
    ):
        old, new = _runs(design, trials, repeats, 0.0)
        flaky = _flaky(trials, old.shape[1], repeats)
        early = share_of_calls(old, new, metric) < 1
        early |= share_of_calls(*flaky, "recall", sequential.COMPLETION_ODDS) < 1
        name = f"{metric}, repeats {repeats[0]}:{repeats[1]}"
        yield Figure(
            design.name, f"--against: false stop, {name}", early.mean(), trials, (0, 0.006)
        )
    for drop, target in ((0.2, (0, 0.4)), (0.1, None)):
        for metric in ("f1", "recall"):
            shares = share_of_calls(*_runs(pairs, trials, (1, 1), drop), metric)
            name = f"--against: median calls, {drop * 100:.0f}-point drop, {metric}"
            yield Figure(pairs.name, name, float(np.median(shares)), trials, target)


if __name__ == "__main__":
    sys.exit(report(list(figures())))
