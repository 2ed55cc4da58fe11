"""What the commands do without labels."""

from typing import Any

import benchlib as bl
from benchlib.cli import printing
from benchlib.errors import InputError, warn
from benchlib.stats import words

_NEED_LABELS = ("metric", "margin", "mode", "profile", "by", "floors")
_LABEL_FILTERS = ("vuln_class", "positive_only", "negative_only")
_SHOWN = [
    *("run", "repeats", "findings", "issues", "only", "steadiness", "coverage", "completion"),
    *("cost", "missing", "unread", "unmapped"),
]


def refuse_label_options(context: Any) -> None:
    """Also one that is given with its default value."""
    names = _NEED_LABELS + _LABEL_FILTERS
    given = [x for x in names if context.get_parameter_source(x).name != "DEFAULT"]
    if given:
        flags = ", ".join(f"--{name.removeprefix('vuln_').replace('_', '-')}" for name in given)
        raise InputError(f"--findings ignores labels, so it cannot use {flags}; leave one out")


def scores(suite: Any, runs: Any, by: str | None = None, **rules: Any) -> Any:
    """The table of scores. With no labels, it also has what can be said without them."""
    from benchlib.stats.summary import score_table

    table = score_table(suite, runs, by, **rules)
    if suite.labelled or table[["tp", "fp", "fn", "tn"]].to_numpy().any():
        return table
    if by:
        warn("no effect with no labels: --by")
    summary = bl.summarize_findings(suite, runs, **_pooling(rules))
    summary = summary.drop(columns=["coverage", "completion", "cost"])
    return table[table["group"].isna()].merge(summary, on="run")


def _pooling(rules: dict[str, Any]) -> dict[str, Any]:
    return {name: rules.get(name) for name in ("root", "min_confidence")}


def print_scores(table: Any, suite: Any, runs: Any, **rules: Any) -> None:
    """Print what `scores` gave, without the rates that would need labels."""
    if "issues" not in table:
        printing.scores(table)
        return
    notes = [*map(words.run_mark, table["sample"], table["stopped_early"])]
    summary = table[_SHOWN].assign(note=notes)
    unneeded = [x for x in ("only", "steadiness", "cost") if summary[x].isna().all()]
    unneeded += [x for x in ("unread", "unmapped", "missing", "note") if not summary[x].any()]
    shown = summary.drop(columns=unneeded).to_dict("records")
    cells = ([words.value(name, x) for name, x in row.items()] for row in shown)
    printing.table([{"cost": "cost ($)"}.get(x, x) for x in shown[0]], cells)
    printing.pull_requests(table)
    if len(summary) > 1:
        both = bl.overlap(bl.pool(suite, runs, **_pooling(rules))).set_index(["run", "other"])[
            "share"
        ]
        names = list(summary["run"])
        print("\nOf each row's issues, the share that the column's run reports too:")
        grid = ([a, *("" if a == b else words.percent(both[a, b]) for b in names)] for a in names)
        printing.table(["", *names], grid)
        print()
    print(
        "This suite has no labels, so no finding is known to be right or wrong. "
        "`compare` tells whether two runs differ, and `triage` makes labels."
    )
