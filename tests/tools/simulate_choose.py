"""Is `held_out` honest when the best of many setups is picked? (make simulate, make bench)

Twenty simulated agents are identical, so whatever lead one has is luck. A setup's true score is
worked out from the chances that the agents were drawn with.
"""

import argparse
import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import binom

import benchlib as bl
from benchlib.model import Attempt, Finding, Parsed, Run, Usage
from tests.builders import case, write_suite

AGENTS, REPEATS = 20, 3
# The chances that one attempt flags the flawed and the fixed side, for each kind of pair.
WORLDS = {
    "pairs alike": [(0.6, 0.15)],
    "easy and hard pairs": [(0.95, 0.03), (0.7, 0.1), (0.4, 0.2), (0.1, 0.5)],
}


def paired_suite(folder, pairs):
    cases = [
        case(f"p{n}{side}", side == "a", pair_id=f"p{n}") for n in range(pairs) for side in "ab"
    ]
    return bl.load_suite(write_suite(folder, cases))


def agents(suite, kinds, rng, number=AGENTS):
    """Each call costs about a cent."""
    chances = np.array(kinds)[rng.integers(len(kinds), size=len(suite.cases) // 2)].ravel()
    answers = [Parsed("ok"), Parsed("ok", (Finding("simulated", line=5, cwes=(89,)),))]
    runs = []
    for agent in range(number):
        flags = rng.random((REPEATS, len(chances))) < chances
        attempts = [
            Attempt(each.id, repeat + 1, answers[int(flag)], usage=Usage(cost=0.01))
            for repeat in range(REPEATS)
            for each, flag in zip(suite.cases, flags[repeat], strict=True)
        ]
        runs.append(Run(f"agent-{agent:02}", tuple(attempts), repeats=REPEATS))
    return runs


def true_f1(kinds, voters, votes):
    recall, alarms = binom.sf(votes - 1, voters, np.array(kinds)).mean(0)
    return 2 * recall / (1 + recall + alarms)


def trial(suite, kinds, rng):
    table = bl.frontier(suite, agents(suite, kinds, rng))
    row = table[table["chosen"]].iloc[0]
    true = true_f1(kinds, len(row["runs"]) * row["repeats"], row["votes"])
    covered = row["held_out_low"] <= true <= row["held_out_high"]
    return row["score"] - true, row["held_out"] - true, covered


def measure():
    """For `make bench`: both commands, on 20 tables of 3 repeats at 250 pairs."""
    from tests.tools.bench_score import cost

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        suite = paired_suite(folder / "suite", 250)
        (folder / "runs").mkdir()
        for run in agents(suite, WORLDS["easy and hard pairs"], np.random.default_rng(0)):
            rows = [
                (x.case, x.repeat, *((f"{x.case}.py", 5, 89) if x.parsed.items else ("", "", "")))
                for x in run.attempts
            ]
            with open(folder / "runs" / f"{run.name}.csv", "w", newline="") as file:
                csv.writer(file).writerows([("case", "repeat", "file", "line", "cwe"), *rows])
        ours, theirs = (
            cost(folder, "-m", "benchlib", command, "runs", "--suite", "suite").cpu
            for command in ("choose", "score")
        )
    figures = f"{ours:.2f} s beside {theirs:.2f} s of CPU"
    yield "choose / score, on 20 runs of 3 repeats", ours / theirs, 3, figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--pairs", type=int, default=40)
    given, missed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as folder:
        suite = paired_suite(Path(folder), given.pairs)
        for world, kinds in WORLDS.items():
            rng = np.random.default_rng(0)
            results = [trial(suite, kinds, rng) for _ in range(given.trials)]
            flattery, bias, coverage = np.mean(results, axis=0)
            missed |= bias >= 0.01 or coverage < 0.9
            print(
                f"{world}: score is {flattery:+.3f} from the true F1, and held_out {bias:+.3f} "
                f"(target: under +0.01); its interval covers it {coverage:.1%} (target: 90%)"
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
