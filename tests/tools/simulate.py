"""Measures the intervals, and the paired test behind ranks, on agents whose scores are known.

Run by `make simulate`; docs/methods.md explains the method. Exits 1 if a target is missed.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from benchlib.scoring.metrics import rate
from benchlib.stats.intervals import Groups, rate_interval
from benchlib.stats.paired import paired_test, verdict_of

TRIALS = 800
RESAMPLES = 1000
FINDS, ALARMS = (0.6, 0.2), (0.2, 1.8)  # Beta distributions, with means of 0.75 and 0.1
RECALL, FPR, DROP = 0.75, 0.1, 0.08
MARGIN = 0.02


class Design(NamedTuple):
    name: str
    sizes: np.ndarray  # the flaws in each unit; each has one safe twin
    shared: float  # the chance that a flaw copies its unit's difficulty (and a lumpy drop)


DESIGNS = (
    Design("250 pairs", np.ones(250, int), 0.0),
    Design("26 uneven clusters", np.geomspace(7, 70, 26).round().astype(int), 0.3),
)


class Figure(NamedTuple):
    design: str
    name: str
    share: float
    trials: int
    target: tuple[float, float] | None

    def met(self, errors: float = 2) -> bool:
        """Within this many standard errors of the simulation."""
        if not self.target:
            return True
        nearest = float(np.clip(self.share, *self.target))
        return abs(self.share - nearest) <= errors * sqrt(nearest * (1 - nearest) / self.trials)


class World:
    """One suite drawn from the population of all such suites."""

    def __init__(self, design: Design, rng: np.random.Generator) -> None:
        self.rng, self.units = rng, len(design.sizes)
        self.unit = np.repeat(np.arange(self.units), design.sizes)
        self.copies = rng.random(len(self.unit)) < design.shared
        self.finds, self.alarms = self._beta(*FINDS), self._beta(*ALARMS)

    def _beta(self, a: float, b: float) -> np.ndarray:
        of_unit = self.rng.beta(a, b, self.units)[self.unit]
        return np.where(self.copies, of_unit, self.rng.beta(a, b, len(self.unit)))

    def record(self, repeats: int = 3, drop: float = 0.0, lumpy: bool = False) -> np.ndarray:
        """Each pair's counts, averaged over the repeats. True recall is lower by `drop`."""
        fates = self._beta(1, 1) if lumpy else self.rng.random(len(self.unit))
        finds = self.finds * (fates >= drop / RECALL)
        tp, fp = (self.rng.binomial(repeats, p) / repeats for p in (finds, self.alarms))
        return np.column_stack([tp, fp, 1 - tp, 1 - fp])

    def by_unit(self, counts: np.ndarray, which: np.ndarray | slice = slice(None)) -> np.ndarray:
        units = np.unique(self.unit[which], return_inverse=True)[1]
        return np.stack([np.bincount(units, column) for column in counts[which].T], -1)[:, None]


def _truth(metric: str, drop: float = 0.0) -> float:
    return float(rate(metric, np.array([RECALL - drop, FPR, 1 - RECALL + drop, 1 - FPR])))


def _trial(design: Design, rng: np.random.Generator, seed: int) -> Iterator[tuple]:
    """The name of each figure, its target, and whether the thing happened this time."""
    world, rare, covers = World(design, rng), (0.0, 0.05), (0.93, 0.97)
    first, second = world.record(), world.record()
    base, same = world.by_unit(first), world.by_unit(second)
    once, worse = world.by_unit(world.record(1)), world.by_unit(world.record(drop=DROP))

    def judge(candidate: np.ndarray, metric: str) -> tuple:
        test = paired_test(base, candidate, metric, seed, RESAMPLES)
        return test, verdict_of(test, MARGIN, metric)

    moved = ("regressed", "improved")
    for metric in ("recall", "f1"):
        (null, verdict), (test, alarm) = judge(same, metric), judge(worse, metric)
        true = _truth(metric, DROP) - _truth(metric)
        yield f"false verdict, {metric}", rare, verdict in moved
        yield f"interval covers no change, {metric}", covers, null.low <= 0 <= null.high
        yield f"interval covers the drop, {metric}", covers, test.low <= true <= test.high
        if metric == "recall":
            yield "8-point drop found", (0.9, 1.0), alarm == "regressed"
            _, alarm = judge(world.by_unit(world.record(drop=null.detectable)), metric)
            yield "drop of `detectable` found", (0.75, 0.85), alarm == "regressed"
    if design.shared:
        # About three units take much of this drop, and no interval can see those that are absent.
        test, alarm = judge(world.by_unit(world.record(drop=DROP, lumpy=True)), "recall")
        yield "interval covers a lumpy drop, recall", None, test.low <= -DROP <= test.high
        yield "lumpy 8-point drop found", None, alarm == "regressed"
    yield "false verdict, 3 repeats against 1, f1", rare, judge(once, "f1")[1] in moved
    for repeats, counts in (("1 repeat", once), ("3 repeats", base)):
        for metric in ("recall", "precision", "f1", "youden"):
            (low,), (high,) = rate_interval(metric, counts[:, 0], Groups.one(len(counts)))
            yield (
                f"one run's interval, {repeats}, {metric}",
                (0.93, 1.0),
                low <= _truth(metric) <= high,
            )


def _hidden_drop(pairs: int, kind: str, metric: str, margin: float, rng, seed: int) -> bool:
    """Whether a true drop of exactly the margin is called `equivalent`.

    An agent that never varies is the hardest case, as the two runs often agree on every pair.
    """
    recall, fpr = (RECALL, FPR) if kind == "noisy" else (1.0, 0.0)
    breaks_fix = kind == "both sides"

    def truth(share: float) -> float:
        found, alarms = recall * (1 - share), fpr + share * breaks_fix
        return float(rate(metric, np.array([found, alarms, 1 - found, 1 - alarms])))

    broken = rng.random(pairs) < brentq(lambda x: truth(0) - truth(x) - margin, 0, 1)
    finds, alarms = np.ones(pairs), np.zeros(pairs)
    if kind == "noisy":
        finds, alarms = rng.beta(*FINDS, pairs), rng.beta(*ALARMS, pairs)

    def record(*chances: np.ndarray) -> np.ndarray:
        tp, fp = (rng.binomial(3, chance) / 3 for chance in chances)
        return np.column_stack([tp, fp, 1 - tp, 1 - fp])[:, None]

    runs = record(finds, alarms), record(finds * ~broken, alarms + broken * breaks_fix)
    return verdict_of(paired_test(*runs, metric, seed, RESAMPLES), margin, metric) == "equivalent"


def false_equivalence(trials: int) -> Iterator[Figure]:
    """The worst of five kinds of drop. The wider margins are those that so few pairs can reach."""
    kinds = [(kind, metric) for kind in ("steady", "noisy") for metric in ("recall", "f1")]
    for pairs, margins in ((6, (0.02, 0.6)), (26, (0.02, 0.05, 0.15)), (250, (0.02, 0.05))):
        for margin in margins:
            rng = np.random.default_rng(0)
            worst = max(
                np.mean([_hidden_drop(pairs, *kind, margin, rng, seed) for seed in range(trials)])
                for kind in (*kinds, ("both sides", "f1"))
            )
            name = f"a drop of {margin:g}, the margin, called equivalent"
            yield Figure(f"{pairs} pairs", name, float(worst), trials, (0.0, 0.05))


def simulate(trials: int = TRIALS) -> list[Figure]:
    figures = list(false_equivalence(trials))
    for design in DESIGNS:
        rng, seen = np.random.default_rng(0), defaultdict(list)
        for seed in range(trials):
            for name, target, happened in _trial(design, rng, seed):
                seen[name, target].append(happened)
        figures += [
            Figure(design.name, name, float(np.mean(hits)), len(hits), target)
            for (name, target), hits in seen.items()
        ]
    return figures


def main(trials: int = TRIALS) -> int:
    return report(simulate(trials))


def report(figures: Iterable[Figure]) -> int:
    missed = False
    for x in figures:
        target = "{:.0%} to {:.0%}".format(*x.target) if x.target else "no target"
        outcome, missed = "" if x.met() else "  MISSED", missed or not x.met()
        print(
            f"{x.design:28}{x.name:52}{x.share:6.1%} of {x.trials:<6}{target}{outcome}", flush=True
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
