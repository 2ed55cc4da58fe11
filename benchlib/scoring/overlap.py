"""The pool as tables: who finds what, how steadily, and how far runs overlap."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import permutations
from math import nan
from pathlib import Path

import pandas as pd

from benchlib.model import known_total
from benchlib.readers.runs import RunsLike
from benchlib.scoring.columns import column
from benchlib.scoring.pool import Answers, Pool, gather
from benchlib.scoring.pooling import Issue
from benchlib.suites.load import SuiteLike


def sightings(answers: Answers) -> Counter[Issue]:
    """In how many of a run's repeats each issue was found."""
    return Counter(issue for own in answers.values() for answer in own for issue in answer.issues)


def issue_table(counts: Mapping[Issue, Sequence[int]], names: list[str]) -> pd.DataFrame:
    """A row for each issue, in the order of the source, with its counts under `names`."""
    issues = sorted(counts, key=lambda x: (x.case, x.file or "", x.line or 0, x.id))
    own = ("issue", *Issue._fields[1:])
    table = pd.DataFrame({name: column(name, (x[n] for x in issues)) for n, name in enumerate(own)})
    return table.join(pd.DataFrame([counts[x] for x in issues], columns=names, dtype="int64"))


def _completed(answers: Answers, issue: Issue) -> int:
    own = answers.get(issue.case, ())
    return sum(x.can_tell(issue) for x in own)


def pool_table(pooled: Pool) -> pd.DataFrame:
    seen = {run: sightings(own) for run, own in pooled.answers.items()}
    counts = {
        issue: [own[issue] for own in seen.values()]
        + [_completed(own, issue) for own in pooled.answers.values()]
        for issue in {issue for own in seen.values() for issue in own}
    }
    found, completed = ([f"{word}:{run}" for run in seen] for word in ("found", "completed"))
    table = issue_table(counts, found + completed)
    finders = [tuple(x for x, n in zip(seen, row, strict=True) if n) for row in table[found].values]
    # A run that failed on the case has not passed over the issue.
    rivals = (table[completed] > 0).sum(axis="columns") > 1
    alone = (
        x[0] if len(x) == 1 and rival else None for x, rival in zip(finders, rivals, strict=True)
    )
    table.insert(len(Issue._fields), "found_by", pd.Series(finders, dtype=object))
    table.insert(len(Issue._fields) + 1, "only", column("only", alone))
    return table


def pool(
    suite: SuiteLike,
    runs: RunsLike,
    *,
    root: str | Path | None = None,
    min_confidence: str | float | None = None,
) -> pd.DataFrame:
    """A row for each distinct issue that any run reports. Labels are ignored.

    `found_by` names the runs. For each run, `found:RUN` counts the repeats that report the issue,
    out of `completed:RUN`. `only` is the one run that reports it, if another had the chance to.

    Args:
        suite, runs, root, min_confidence: As for `score`.

    >>> issues = bl.pool("corpus", "fixtures/runs/claude-terse.jsonl")
    >>> issues.columns[-4:].tolist()
    ['found_by', 'only', 'found:claude-terse', 'completed:claude-terse']
    """
    return pool_table(gather(suite, runs, root, min_confidence))


def overlap(issues: pd.DataFrame) -> pd.DataFrame:
    """For each `run` and `other`: the `share` of the run's `issues` that the other reports too.

    Only cases that both completed count. `jaccard` is the `shared` issues over those of either.

    Args:
        issues: What `pool` gave, or any of its rows.

    >>> both = bl.overlap(bl.pool("corpus", "fixtures/runs")).set_index(["run", "other"])
    >>> round(float(both.share["claude-review", "claude-terse"]), 1)
    0.8
    """
    runs = [name.removeprefix("found:") for name in issues if str(name).startswith("found:")]
    found = {run: issues[f"found:{run}"].to_numpy() > 0 for run in runs}
    tried = {run: issues[f"completed:{run}"].to_numpy() > 0 for run in runs}
    rows = []
    for run, other in permutations(runs, 2):
        own, theirs = found[run] & tried[other], found[other] & tried[run]
        shared = (own & theirs).sum()
        shares = (shared / (x.sum() or nan) for x in (own, own | theirs))
        rows.append((run, other, own.sum(), shared, *shares))
    return pd.DataFrame(rows, columns=["run", "other", "issues", "shared", "share", "jaccard"])


def _steadiness(answers: Answers) -> float:
    """The chance that an issue of one repeat comes up in another."""
    again = reported = 0.0
    for issue, found in sightings(answers).items():
        if others := _completed(answers, issue) - 1:
            again += found * (found - 1) / others
            reported += found
    return again / reported if reported else nan


def run_summary(pooled: Pool, issues: pd.DataFrame) -> pd.DataFrame:
    rows, suite = [], pooled.scoring.suite
    for run in pooled.scoring.runs:
        answers = pooled.answers[run.name]
        done = [own for case in answers.values() if (own := [x for x in case if x.ok])]
        planned = [answer for own in answers.values() for answer in own]
        rivals = any(
            x.ok
            for name, own in pooled.answers.items()
            if name != run.name
            for case in own.values()
            for x in case
        )
        row = {
            "findings": sum(sum(x.findings for x in own) / len(own) for own in done),
            "issues": len(sightings(answers)),
            "only": (issues["only"] == run.name).sum() if rivals else None,
            "steadiness": _steadiness(answers),
        }
        rows.append(
            {"run": run.name, "repeats": max(map(len, answers.values()), default=0)}
            | (row if done else dict.fromkeys(row))  # a run that only failed has not found nothing
            | {
                "coverage": sum(any(x.attempt for x in own) for own in answers.values())
                / len(suite.cases),
                "completion": sum(x.ok for x in planned) / (len(planned) or nan),
                "unread": len(
                    {(c, f) for c, own in answers.items() for x in own for f in x.unread}
                ),
                "cost": known_total(each.usage.cost for each in run.attempts),
            }
        )
    kinds = {"findings": float, "issues": "Int64", "only": "Int64", "steadiness": float}
    kinds["cost"] = float
    return pd.DataFrame(rows).astype(kinds)


def summarize_findings(
    suite: SuiteLike,
    runs: RunsLike,
    *,
    root: str | Path | None = None,
    min_confidence: str | float | None = None,
) -> pd.DataFrame:
    """A row for each run, with what can be said of it without labels.

    `findings` is the mean for one repeat, and `issues` counts the distinct ones of all repeats.
    `only` counts those that no other run reports. `steadiness` is the chance that an issue of one
    repeat comes up in another. `unread` counts files that a scanner failed on, and `cost` is that
    of the whole recording, in dollars.

    Args:
        suite, runs, root, min_confidence: As for `score`.

    >>> bl.summarize_findings("corpus", "fixtures/runs/claude-terse.jsonl").repeats.tolist()
    [2]
    """
    pooled = gather(suite, runs, root, min_confidence)
    return run_summary(pooled, pool_table(pooled))
