"""Broken and unchanged agents against every gate, on every kind of suite.

Run by `make simulate`; docs/methods.md has the figures. Exits 1 if a target is missed.
"""

import contextlib
import io
import os
import re
import sys
import tempfile
import warnings
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace

import benchlib as bl
from benchlib.model import Attempt, Case, Finding, Label, Parsed, Run, Suite
from benchlib.stats import rows
from benchlib.stats.alarms import Series
from benchlib.stats.compare import judge_scores
from benchlib.stats.evidence import Attempts, without_labels
from benchlib.stats.findings import judge_issues
from benchlib.stats.floors import Floors, against_floors
from benchlib.stats.gate import checked
from benchlib.stats.pair import Pair
from benchlib.workspace.options import Gate
from tests.tools.simulate import ALARMS, FINDS, Figure, report

AGENTS = ("unchanged", "mute", "dead", "half lost", "one class lost", "sprayer")
REPEATS = ((1, 1), (3, 1), (3, 3))
CLASSES = {"sqli": 89, "xss": 79, "cmdi": 78, "ssrf": 918, "xxe": 611, "open_redirect": 601}
LOST, JUNK, NIGHTS = "sqli", 5, 7
GATE = checked(Gate())


class Design(NamedTuple):
    name: str
    units: int
    flaws: int = 1  # in a unit; with more than one, the unit is a repository
    safe: bool = True  # each flaw has a safe twin
    labels: str = "suite"  # or `triage` (of the baseline's findings), or `none`
    lost: int = 0  # flaws of the class that one agent loses
    trials: int = 100


DESIGNS = (
    Design("4 pairs", 4, trials=150),
    Design("20 pairs", 20),
    Design("250 pairs", 250, lost=20, trials=10),
    Design("40 flawed sides", 40, safe=False, lost=20, trials=20),
    Design("12 triaged repositories", 12, 8, labels="triage", lost=24, trials=20),
    Design("12 unlabelled repositories", 12, 8, labels="none", lost=24, trials=20),
    Design("1 repository", 1, 60, lost=20, trials=60),
    Design("1 unlabelled repository", 1, 60, labels="none", lost=20, trials=60),
)


class Spot(NamedTuple):
    case: str
    vulnerable: bool
    vuln_class: str
    finding: Finding


class World:
    """A suite, and an agent with its own chance of reporting each flaw and each safe spot."""

    def __init__(self, design, rng, root=Path("nowhere")):
        self.design, self.rng, self.root, self.spots = design, rng, root, []
        names = [name for name in CLASSES if name != LOST]
        for number in range(design.units * design.flaws):
            name = LOST if number < design.lost else names[number % len(names)]
            unit, line = number % design.units, 20 * (number // design.units) + 5
            for vulnerable in (True, False)[: 1 + design.safe]:
                case = f"u{unit}" if design.flaws > 1 else f"u{unit}{'v' if vulnerable else 's'}.py"
                path = None if design.flaws == 1 else "bad.py" if vulnerable else "good.py"
                finding = Finding("simulated", path=path, line=line, cwes=(CLASSES[name],))
                self.spots.append(Spot(case, vulnerable, name, finding))
        self.flawed = np.array([spot.vulnerable for spot in self.spots])
        size = len(self.spots)
        self.chances = np.where(self.flawed, rng.beta(*FINDS, size), rng.beta(*ALARMS, size))
        self.cases = list(dict.fromkeys(spot.case for spot in self.spots))

    def suite(self, baseline):
        seen = {(x.case, f) for x in baseline.attempts for f in x.parsed.items}
        labels, decided = defaultdict(list), defaultdict(list)
        for number, (case, vulnerable, name, found) in enumerate(self.spots):
            place = {"path": found.path, "lines": ((found.line, found.line),), "cwes": found.cwes}
            label = Label(f"l{number}", vulnerable, name, found.cwes[0], **place)
            if self.design.labels == "suite":
                labels[case].append(label)
            elif self.design.labels == "triage" and (case, found) in seen:
                decision = "real" if vulnerable else "false"
                decided[case].append(replace(label, decision=decision, judge="simulation"))
        whole = {"project": self.design.flaws > 1, "exhaustive": self.design.labels == "suite"}
        cases = tuple(
            Case(
                x,
                x,
                "python",
                (*labels[x],),
                decided=(*decided[x],),
                pair=x.strip("vs.py"),
                **whole,
            )
            for x in self.cases
        )
        return Suite("simulated", "native", self.root, cases, cases, "0")

    def record(self, name, repeats, agent="unchanged", chances=None):
        chances = self.chances if chances is None else chances
        if (
            agent == "half lost"
        ):  # each finding by itself, which is harder to tell than a fixed half
            chances = chances / 2
        if agent == "one class lost":
            chances = chances * [spot.vuln_class != LOST for spot in self.spots]
        attempts = []
        for repeat in range(1, repeats + 1):
            told = {case: [] for case in self.cases}
            for number in np.flatnonzero(
                self.rng.random(len(chances)) < chances * (agent != "mute")
            ):
                told[self.spots[number].case].append(self.spots[number].finding)
            for case, found in told.items():
                if agent == "sprayer":
                    path = "bad.py" if self.design.flaws > 1 else None
                    lines = self.rng.integers(2000, 9000, JUNK * self.design.flaws).tolist()
                    found += [Finding("junk", path=path, line=x, cwes=(400,)) for x in lines]
                parsed = Parsed("timeout") if agent == "dead" else Parsed("ok", tuple(found))
                attempts.append(Attempt(case, repeat, parsed))
        return Run(name, tuple(attempts), repeats=repeats, tool="simulated")


def passes_compare(verdicts, old, new):
    """As `bl.compare` decides, without the statistics that only describe."""
    verdicts = verdicts[verdicts["run"].isin((old, new))]
    if not rows.is_labelled(verdicts):
        return not judge_issues(Pair(verdicts, old, new, GATE))[1]
    pair = Pair(verdicts, old, new, GATE._replace(metric=rows.for_triage("f1", verdicts)))
    return not judge_scores(pair)[1].reasons


def _watched(verdicts, nights, candidates):
    """Each candidate as the night after the baseline."""
    attempts = Attempts(verdicts)
    metric = rows.for_triage("f1", verdicts) if rows.is_labelled(verdicts) else None
    for name in candidates:
        series = Series(attempts, [*nights, name], metric, GATE, 0.05 / 30)
        series.baseline = list(nights)
        yield not series.night(name, len(nights)).reasons


def _floors(verdicts, baseline, candidates):
    """Floors a little under the true scores, as a team that knows its agent would set them."""
    table = bl.summarize(
        verdicts[verdicts["run"].isin(candidates)], measures=("precision", "recall", "f1")
    )
    floors = Floors(recall=0.6, f1=0.65)
    return [against_floors(table, floors, name).passed for name in candidates]


def _recorded(world, suite, baseline, candidate):
    """Whether `record --against` passes, with the candidate's answers replayed."""
    answers = {(x.case, x.repeat): x.parsed for x in candidate.attempts}

    def replay(task):
        parsed = answers[world.cases[int(re.search(r"case = (\d+)", task.prompt)[1])], task.repeat]
        return list(parsed.items) if parsed.status == "ok" else None

    with tempfile.TemporaryDirectory() as out, contextlib.redirect_stderr(io.StringIO()) as told:
        options = {"repeats": candidate.repeats, "out": out, "name": "new", "progress": False}
        bl.record(replay, suite, against=baseline, tool_version="1", **options)
    return bool(re.search(r"-> new: (improved|equivalent|inconclusive)", told.getvalue()))


def _write_sources(world):
    for number, case in enumerate(world.cases):
        names = [f"{case}/bad.py", f"{case}/good.py"] if world.design.flaws > 1 else [case]
        for path in (world.root / name for name in names):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"case = {number}\n" + "call()\n" * 20 * world.design.flaws)


def trial(design, repeats, rng, agents, root=None):
    """For each gate and agent, whether it passed. With a `root`, `record --against` runs too."""
    world = World(design, rng, root or Path("nowhere"))
    nights = [world.record(f"night {n}", repeats[0]) for n in range(NIGHTS)]
    candidates = [world.record(agent, repeats[1], agent) for agent in agents]
    suite, old = world.suite(nights[0]), nights[0].name
    verdicts = bl.score(suite, [*nights, *candidates])
    results = {"compare": [passes_compare(verdicts, old, x) for x in agents]}
    results["watch"] = _watched(verdicts, [run.name for run in nights], agents)
    if design.labels != "none":
        both = verdicts[verdicts["run"].isin((old, *agents))]
        issues = without_labels(both, bl.findings(suite, [nights[0], *candidates]))
        results["compare --findings"] = [passes_compare(issues, old, x) for x in agents]
    if design.labels == "suite":
        results["floors"] = _floors(verdicts, old, agents)
    if root:
        _write_sources(world)
        results["--against"] = [_recorded(world, suite, nights[0], run) for run in candidates]
    return {
        (gate, x): bool(y)
        for gate, own in results.items()
        for x, y in zip(agents, own, strict=True)
    }


def cells(design, repeats, trials, recorded=1):
    """Mute and dead agents get a tenth of the trials, as chance plays no part in their fate."""
    rng, seen = np.random.default_rng([design.units, *repeats]), defaultdict(list)
    for number in range(trials):
        agents = [x for x in AGENTS if design.lost or x != "one class lost"]
        agents = [x for x in agents if number % 10 == 0 or x not in ("mute", "dead")]
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder) if number < recorded else None
            for key, passed in trial(design, repeats, rng, agents, root).items():
                seen[key].append(passed)
    for (gate, agent), passes in seen.items():
        target = {"unchanged": None, "mute": (0, 0), "dead": (0, 0)}.get(agent, (0, 0.1))
        if gate == "floors" and agent == "one class lost":
            target = None  # a floor is under the whole score, and knows no baseline
        name = f"{repeats[0]}:{repeats[1]}, {gate}, {agent}"
        yield Figure(design.name, name, float(np.mean(passes)), len(passes), target)


def unchanged(design, repeats, trials, target):
    rng, passes = np.random.default_rng(0), []
    for _ in range(trials):
        world = World(design, rng)
        runs = [world.record("old", repeats[0]), world.record("new", repeats[1])]
        passes.append(passes_compare(bl.score(world.suite(runs[0]), runs), "old", "new"))
    name = f"{repeats[0]}:{repeats[1]}, compare, unchanged"
    return Figure(design.name, name, float(np.mean(passes)), trials, (target, 1))


def on_realvuln(folder, trials):
    """Real repeats of real agents: two against the third, on five repositories drawn at random."""
    suite, rng = bl.load_suite(folder), np.random.default_rng(0)
    agents = [run for run in bl.load_runs(folder / "scan-results") if run.repeats == 3]
    seen = defaultdict(list)
    for _ in range(trials):
        agent, odd = agents[rng.integers(len(agents))], rng.integers(1, 4)
        done = pd.Series([x.case for x in agent.attempts if x.parsed.status == "ok"]).value_counts()
        chosen = set(rng.choice(sorted(done.index[done == 3]), 5, replace=False))
        own = [x for x in agent.attempts if x.case in chosen]
        old = [replace(x, repeat=x.repeat - (x.repeat > odd)) for x in own if x.repeat != odd]
        new = [replace(x, repeat=1) for x in own if x.repeat == odd]
        halves = [tuple(f for f in x.parsed.items if rng.random() < 0.5) for x in new]
        half = [
            replace(x, parsed=replace(x.parsed, items=y)) for x, y in zip(new, halves, strict=True)
        ]
        runs = [
            Run("old", (*old,), repeats=2),
            Run("unchanged", (*new,)),
            Run("half lost", (*half,)),
        ]
        cases = replace(suite, cases=tuple(x for x in suite.cases if x.id in chosen))
        verdicts = bl.score(cases, runs)
        issues = without_labels(verdicts, bl.findings(cases, runs))
        for gate, table in (("compare", verdicts), ("compare --findings", issues)):
            for name in ("unchanged", "half lost"):
                seen[gate, name].append(passes_compare(table, "old", name))
    for (gate, name), passes in seen.items():
        target = (0.9, 1) if name == "unchanged" else (0, 0.1)
        yield Figure("5 of RealVuln's", f"2:1, {gate}, {name}", np.mean(passes), trials, target)


def figures():
    yield unchanged(DESIGNS[2], (1, 1), 400, 0.95)
    yield unchanged(DESIGNS[2], (3, 3), 100, 0.95)
    yield unchanged(DESIGNS[1], (1, 1), 400, 0.9)
    yield unchanged(Design("5 pairs", 5), (3, 3), 400, 0.9)
    if folder := os.environ.get("BENCHLIB_INTEROP"):
        yield from on_realvuln(Path(folder, "realvuln"), 200)
    for design in DESIGNS:
        for repeats in REPEATS:
            yield from cells(design, repeats, design.trials)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sys.exit(report(figures()))
