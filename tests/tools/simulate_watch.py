"""How often `watch` is wrong, and how soon it is right. docs/methods.md gives the figures."""

import sys
import warnings
from collections.abc import Iterator
from functools import cache

import numpy as np

import benchlib as bl
from benchlib.stats.alarms import Series
from benchlib.stats.evidence import Attempts
from tests.tools.gauntlet import GATE, Design, World
from tests.tools.simulate import RECALL, Figure, report

BASELINE, NIGHTS = 7, 30
PAIRS = Design("250 pairs", 250, lost=20)
FEW = Design("26 pairs", 26)
UNLABELLED = Design("12 unlabelled repositories", 12, 8, labels="none")
ONE = Design("1 unlabelled repository", 1, 30, labels="none")


@cache
def _blank(design):
    """Scored once. Each trial then writes its own answers into the arrays, which is far quicker."""
    world = World(design, np.random.default_rng(0))
    runs = [world.record(f"night {n}", 1) for n in range(BASELINE + NIGHTS)]
    return Attempts(bl.score(world.suite(runs[0]), runs))


def _nightly_chances(world, drops, moods):
    """Spots x nights. A drop takes the same flaws away each night; a mood moves all of them."""
    drops, rng = np.concatenate([np.zeros(BASELINE), drops]), world.rng
    kept = rng.random((len(world.chances), 1)) >= drops / RECALL
    shift = rng.normal(0, moods, len(drops))
    # Up, a mood takes a part of the misses, and down a part of the finds.
    own = world.chances[:, None]
    moved = own + np.where(shift > 0, (1 - own) / (1 - RECALL), own / RECALL) * shift
    return np.where(world.flawed[:, None], moved * kept, own)


def nights(design, rng, drops=(0.0,) * NIGHTS, moods=0.0):
    """Yields the state after each night. `drops` is the loss of recall after the baseline."""
    world = World(design, rng)
    chances = _nightly_chances(world, drops, moods)
    if design.labels == "none":
        runs = [world.record(f"night {n}", 1, chances=x) for n, x in enumerate(chances.T)]
        attempts, metric = Attempts(bl.score(world.suite(runs[0]), runs)), None
    else:
        attempts, metric = _blank(design), "f1"
        told, flawed = rng.random(chances.shape) < chances, world.flawed[:, None]
        hits = {
            "tp": told & flawed,
            "fn": ~told & flawed,
            "fp": told & ~flawed,
            "tn": ~told & ~flawed,
        }
        for name, hit in hits.items():
            attempts.counts[name][:, : hit.shape[1]] = hit
        attempts.flaws_found[:, : told.shape[1]] = told[world.flawed]
    names = list(attempts.runs)[: chances.shape[1]]
    series = Series(attempts, names, metric, GATE, 0.05 / 30)
    for name in names:
        yield series.night(name, BASELINE)


def alarmed(design, rng, **settings):
    return any(night.alarm for night in nights(design, rng, **settings))


def did_not_pass(design, rng, **settings):
    """An alarm or `not measured`, on any night but the first."""
    states = nights(design, rng, **settings)
    next(states)
    return any(night.reasons for night in states)


def flickers(design, rng, **settings):
    """Whether an alarm ends though the drop lasts."""
    states = [night.alarm for night in nights(design, rng, **settings)]
    return states != sorted(states)


def figures(trials: int = 200) -> Iterator[Figure]:
    rare, week = (0.0, 0.05), "-point drop caught in 7 nights"
    slide = np.linspace(0, 0.1, NIGHTS + 1)[1:]
    for design, question, name, target, settings in (
        (PAIRS, did_not_pass, "false alarm in 30 nights", rare, {}),
        (PAIRS, did_not_pass, "  recall moves 2 points a night", rare, {"moods": 0.02}),
        (PAIRS, did_not_pass, "  recall moves 4 points a night", rare, {"moods": 0.04}),
        (PAIRS, alarmed, f"8{week}", (0.9, 1.0), {"drops": [0.08] * 7}),
        (PAIRS, alarmed, "  with those 2 points", None, {"drops": [0.08] * 7, "moods": 0.02}),
        (PAIRS, alarmed, f"5{week}", None, {"drops": [0.05] * 7}),
        (PAIRS, alarmed, "10-point slide caught in its 30 nights", None, {"drops": slide}),
        (FEW, alarmed, "false alarm in 30 nights", rare, {}),
        (FEW, did_not_pass, "  or a night that is not measured", None, {}),
        (FEW, flickers, "an alarm ends though a 30-point drop lasts", rare, {"drops": [0.3] * 23}),
        (UNLABELLED, did_not_pass, "false alarm in 30 nights", rare, {}),
        (UNLABELLED, alarmed, f"15{week}", None, {"drops": [0.15] * 7}),
        (ONE, alarmed, "false alarm in 30 nights", rare, {}),
        (ONE, did_not_pass, "  or a night that is not measured", None, {}),
    ):  # fmt: skip
        rng = np.random.default_rng(0)
        # The targets are set on 250 pairs; the other figures only describe.
        times = trials if target and design is PAIRS else trials // 4
        share = np.mean([question(design, rng, **settings) for _ in range(times)])
        yield Figure(design.name, f"watch: {name}", float(share), times, target)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sys.exit(report(figures()))
