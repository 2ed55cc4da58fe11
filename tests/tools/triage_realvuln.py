"""Triage on RealVuln: its labels are hidden, and then used to answer the queue.

BENCHLIB_INTEROP=FOLDER python -m tests.tools.triage_realvuln
"""

import os
import tempfile
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from msgspec.structs import replace

import benchlib as bl
from benchlib.model import Finding
from benchlib.scoring.decided import spot_of
from benchlib.scoring.table import set_up
from benchlib.suites.carrying import applied
from benchlib.triage.decisions import Entry, Ledger
from benchlib.triage.queue import questions

SHUFFLES = 200
GOALS = (
    "the final order by precision",
    "the final order by confirmed findings",
    "half the range that the differences in precision could have",
)


def hidden(suite, folder):
    cases = tuple(
        replace(x, labels=(), unscored=(), exhaustive=False, pin=None) for x in suite.cases
    )
    return replace(suite, cases=cases, all_cases=cases, decisions=folder / "x.decisions.jsonl")


def answer(matcher, case, place):
    """What the labels say of most of an issue's spots, by RealVuln's own rules."""
    flaws = [label for label in case.labels if label.vulnerable]
    said = []
    for spot in place.spots:
        finding = Finding(path=place.file, line=spot.line or None, cwes=spot.cwes)
        verdicts = matcher.judge(replace(case, labels=tuple(flaws)), [finding])
        outcomes = {verdict.outcome for verdict in verdicts}
        said.append("real" if "tp" in outcomes else "false" if "fp" in outcomes else "ignore")
    return max(("real", "false", "ignore"), key=said.count)


def merged(scoring, queue):
    """The issues whose findings RealVuln credits to different flaws, and all that it credits."""
    credited = defaultdict(set)
    for run in scoring.runs:
        for name, attempts in scoring.mapper.share_out(run)[0].items():
            for attempt in attempts:
                for verdict in scoring.judge.attempt(scoring.mapper.by_id[name], attempt)[2] or ():
                    if verdict.outcome == "tp":
                        key = name, verdict.finding.path, spot_of(verdict.finding)
                        credited[key].add(verdict.label.id)
    places = [question.place for question in queue]
    sizes = [len({n for s in x.spots for n in credited[x.case, x.file, s]}) for x in places]
    return sum(size > 1 for size in sizes), sum(size > 0 for size in sizes)


def decisions_needed(weights, answers, order):
    """How many it takes to reach each of the `GOALS` for good."""
    weights, answers = weights[order], answers[order]
    real, false = ((weights * (answers == x)[:, None]).cumsum(0) for x in ("real", "false"))
    precision = real / np.maximum(real + false, 1e-9)
    reached = [(np.diff(x[:, np.argsort(x[-1])]) > 0).all(1) for x in (precision, real)]
    shares = weights / weights.sum(0)
    leverage = np.abs(shares[:, :, None] - shares[:, None, :]).sum((1, 2))
    reached.append(leverage.cumsum() >= leverage.sum() / 2)
    return [int(np.flatnonzero(~x).max(initial=-1)) + 2 for x in reached]


def main():
    warnings.simplefilter("ignore")
    data = Path(os.environ["BENCHLIB_INTEROP"]) / "realvuln"
    suite, runs = bl.load_suite(data / "ground-truth"), bl.load_runs(data / "scan-results")
    scoring = set_up(suite, runs)

    def answers(queue):
        cases = scoring.mapper.by_id
        return [answer(scoring.judge.matcher, cases[x.case.id], x.place) for x in queue]

    with tempfile.TemporaryDirectory() as folder:
        blank = hidden(suite, Path(folder))
        agents = [run for run in runs if "agentic" in run.name]
        queue = questions(blank, agents)
        weights = np.array([[x.found_by.get(run.name, 0) for run in agents] for x in queue])
        said, rng = np.array(answers(queue)), np.random.default_rng(0)
        print(f"{len(agents)} agents, {len(queue)} issues; decisions to {'; '.join(GOALS)}")
        print("  the queue's order:", decisions_needed(weights, said, np.arange(len(queue))))
        tiers = (np.ptp(weights, 1) < 1e-9, weights.min(1) > 0)
        orders = (np.lexsort((rng.random(len(queue)), *tiers)) for _ in range(SHUFFLES))
        shuffled = [decisions_needed(weights, said, order) for order in orders]
        print("  with other ids, the median:", np.median(shuffled, axis=0))
        orders = (rng.permutation(len(queue)) for _ in range(SHUFFLES))
        shuffled = [decisions_needed(weights, said, order) for order in orders]
        for share in (10, 50, 90):
            print(f"  random order, percentile {share}:", np.percentile(shuffled, share, axis=0))

        queue = questions(blank, runs)
        print(f"{len(runs)} tools, {len(queue)} issues")
        print("  merged different flaws: {} of {}".format(*merged(scoring, queue)))
        verdicts = bl.score(suite, runs)
        table = bl.summarize(verdicts).set_index("run")[["precision"]]
        # RealVuln calls a second finding on one flaw false, and a decision cannot tell them apart.
        right = (verdicts.tp + verdicts.fp * (verdicts.reason == "duplicate")).groupby(verdicts.run)
        table["duplicates right"] = (
            right.sum() / verdicts.eval("tp + fp").groupby(verdicts.run).sum()
        )
        given = [Entry(x.place, said) for x, said in zip(queue, answers(queue), strict=True)]
        for count in (100, 500, len(queue)):
            Ledger(blank).decide(given[:count], "RealVuln's labels")
            scores = bl.summarize(bl.score(applied(blank), runs)).set_index("run")
            table[count] = scores["precision"]
        table["unjudged"] = scores["unjudged"]
        print(table.rename(columns={"precision": "published"}).round(3).to_string())


if __name__ == "__main__":
    main()
