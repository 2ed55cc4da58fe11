"""why."""

from typing import Any

import benchlib as bl
from benchlib.cli import options as o
from benchlib.cli import printing
from benchlib.errors import NoRuns
from benchlib.stats import words
from benchlib.workspace.options import Rules, Selection, with_options

_MOST = 30  # rows of a list


@with_options()
def why(
    runs: o.Runs = None,
    suite: o.Suite = None,
    as_json: o.Json = False,
    *,
    matching: Rules,
    selection: Selection,
) -> None:
    """Give the cause of each miss, from what the tool read."""
    from benchlib.report.results import records
    from benchlib.scoring.causes import CAUSES

    cases, loaded = bl.load_suite(suite, **selection._asdict()), bl.load_runs(runs)
    if not any(label.vulnerable for case in cases.cases for label in case.labels):
        raise NoRuns("these cases have no labelled flaw to miss; check --suite and the filters")
    missed = bl.misses(cases, loaded, **matching._asdict())
    if as_json:
        printing.json(records(missed))
        return
    counts = missed.value_counts(["run", "cause"])
    rows = [
        (
            x.run,
            *(counts.get((x.run, cause), 0) for cause in CAUSES),
            words.percent(x.source_read),
            *map(words.count, (x.steps, x.wasted)),
        )
        for x in bl.summarize_steps(cases, loaded).itertuples()
    ]
    printing.table(("run", *CAUSES, "source read", "steps", "wasted"), rows)
    print("Misses are counted over all repeats. The last three are means of one attempt.")
    if len(missed):
        marked = missed["cause"].mask(missed["search_hit"], missed["cause"] + " (search hit)")
        columns = ["run", "case", "repeat", "file", "cause", "said"]
        _list("Misses", missed.assign(cause=marked)[columns])
    outside = bl.steps(loaded).query("outside").drop_duplicates(["run", "case", "repeat"])
    if len(outside):
        columns = ["run", "case", "repeat", "reached", "input"]
        _list("Attempts that reached outside, and may have looked the answer up", outside[columns])


def _list(title: str, table: Any) -> None:
    print(f"\n{title}, the first {_MOST}:" if len(table) > _MOST else f"\n{title}:")
    rows = table.head(_MOST).fillna("").to_numpy()
    printing.table(list(table), ([words.one_line(str(x), 80) for x in row] for row in rows))
