"""Tables about whole runs: what they are, what they lose, and how each tool has moved."""

from collections.abc import Iterator

import pandas as pd

from benchlib.errors import InputError, NoRuns
from benchlib.model import known_total
from benchlib.readers.runs import RunsLike, as_runs
from benchlib.readers.series import SETUP, in_order, last_two, named_pair, oldest_first
from benchlib.scoring.table import RUN_COLUMNS
from benchlib.stats.compare import Comparison, compare
from benchlib.stats.nights import as_times, runs_in, superseded
from benchlib.stats.outcome import NOT_MEASURED
from benchlib.stats.ranks import ranked
from benchlib.stats.rows import as_rows, by_run, is_labelled
from benchlib.stats.scores import uncleared
from benchlib.stats.summary import in_scope
from benchlib.stats.watch import BASELINE_RUNS, watch
from benchlib.stats.watch_state import Watch
from benchlib.workspace.options import MARGIN

LOSSES = (
    *("missed", "wrong class", "wrong line", "false alarm", "unlabelled", "duplicate", "trap"),
    *("forbidden rule", "judged false", "tool error", "not attempted"),
)
_NOT_COMPARABLE = ("not comparable", *[float("nan")] * 4, NOT_MEASURED)


def run_table(runs: RunsLike) -> pd.DataFrame:
    """A row for each run: how it was made, and what it took. Each tool's runs are in date order.

    `changed` says what differs from the tool's run before. `cost` (dollars) and `seconds` add up
    the attempts that state them, and are empty if none does.

    Args:
        runs: One or more `Run`s, or paths for `load_runs`.

    >>> bl.run_table("fixtures/runs").set_index("run").changed["ruff-0.17.8"]
    'new version'
    """
    rows = []
    ordered = sorted(as_runs(runs), key=lambda x: (x.tool or x.name, oldest_first(x.date), x.name))
    for before, run in zip([None, *ordered], ordered, strict=False):
        changed = []
        if before and run.tool and before.tool == run.tool:
            changed = [word for x, word in SETUP.items() if getattr(before, x) != getattr(run, x)]
        row = {"run": run.name} | {name: getattr(run, name) for name in RUN_COLUMNS}
        row |= {
            "repeats": run.repeats,
            "attempts": len(run.attempts),
            "failed": sum(each.parsed.status != "ok" for each in run.attempts),
            "findings": sum(len(each.parsed.items) for each in run.attempts),
            "cost": known_total(each.usage.cost for each in run.attempts),
            "seconds": known_total(each.seconds for each in run.attempts),
            "changed": f"new {', '.join(changed)}" if changed else "",
            "notes": run.notes,
            "sample": run.is_sample,
            "stopped_early": run.stopped_early,
        }
        rows.append(row)
    table = pd.DataFrame(rows).astype({"blind": "boolean", "cost": float, "seconds": float})
    return table.assign(date=as_times(table["date"]))


def losses(verdicts: pd.DataFrame, by: str | list[str] | None = None) -> pd.DataFrame:
    """Where runs go wrong: for each run and reason, the verdicts `lost` and their `share` of all.

    Misses and false alarms are averaged over repeats. A safe case on which every attempt failed is
    lost too, though it is in no count.

    Args:
        verdicts: What `score` gave, or any of its rows.
        by: More columns to group by, such as `vuln_class`.

    >>> lost = bl.losses(bl.score("corpus", "fixtures/runs/claude-terse.jsonl"))
    >>> lost[["reason", "lost"]].values.tolist()
    [['missed', 32.5]]
    """
    keys = ["run", *([by] if isinstance(by, str) else by or ())]
    rows = in_scope(verdicts)
    rows = rows.assign(lost=rows["fp"] + rows["fn"] + uncleared(as_rows(rows)))
    rows["all"] = rows["lost"] + rows["tp"] + rows["tn"]
    whole = rows.groupby(keys, dropna=False, observed=True)["all"].transform("sum")
    rows = rows.assign(share=rows["lost"] / whole)[rows["lost"] > 0]
    groups = rows.groupby([*keys, "reason"], dropna=False, observed=True, as_index=False)
    return groups[["lost", "share"]].sum().round(9)


def _last_two(verdicts: pd.DataFrame) -> Iterator[tuple[str, str, str]]:
    for tool, own in runs_in(in_scope(verdicts)).groupby("tool")["date"]:
        if len(own) > 1:
            yield str(tool), *last_two(own.to_dict())


def _since_stated(runs: pd.DataFrame) -> Iterator[tuple[str, str, str]]:
    """The stated baseline and its tool's last run, if that is a later one. Series aside."""
    for tool, own in runs[runs["series"].isna()].groupby("tool")["date"]:
        dates = own.to_dict()
        pair = named_pair(None, None, dates)
        if pair and pair[1] == in_order(dates)[-1]:
            yield str(tool), *pair


def choose_pair(
    verdicts: pd.DataFrame, baseline: str | None = None, candidate: str | None = None
) -> tuple[str, str]:
    """Two runs worth comparing: the last two of the best tool that has two, or else the two best.

    Of a series, they are its first run and its latest. A baseline that benchlib.yaml states
    comes before all these, with the latest other run.

    Args:
        verdicts: What `score` gave.
        baseline, candidate: If given, these are the result.

    >>> bl.choose_pair(bl.score("corpus", "fixtures/runs"))
    ('claude-review', 'claude-terse')
    """
    if named := named_pair(baseline, candidate, runs_in(verdicts)["date"].to_dict()):
        return named
    if is_labelled(verdicts):
        ranks = ranked(by_run(verdicts), "f1")
    else:  # no run is best
        ranks = pd.DataFrame({"run": verdicts["run"].unique(), "languages": ""})
    place = {run: number for number, run in enumerate(ranks["run"])}
    # One night against the last would miss a slide.
    nights = runs_in(verdicts).groupby("series")["date"]
    between = [name for _, dates in nights for name in in_order(dates.to_dict())[1:-1]]
    ends = verdicts[~verdicts["run"].isin(between)]
    own = sorted(_last_two(ends), key=lambda x: min(place[x[1]], place[x[2]]))
    rivals = [x[:2] for x in ranks.groupby("languages", sort=False)["run"].agg(tuple) if len(x) > 1]
    if not (own or rivals):
        names = ", ".join(ranks["run"])
        raise NoRuns(f"no two runs cover the same languages ({names}); record another to compare")
    return own[0][1:] if own else rivals[0]


def fallen(state: Watch, most: int) -> pd.DataFrame:
    """The rows of a watch's `cases` that fell most."""
    cases = state.cases
    recent = cases[list(state.recent or [state.latest])].mean(axis=1)
    change = recent - cases[list(state.baseline)].mean(axis=1)
    return cases.iloc[change.fillna(0).to_numpy().argsort(kind="stable")[:most]]


def _watched(
    verdicts: pd.DataFrame, series: str, metric: str, margin: float, baseline: int
) -> list[object]:
    try:
        state = watch(verdicts, baseline, series=series, metric=metric, margin=margin)
    except InputError:
        dates = runs_in(verdicts[verdicts["series"] == series])["date"]
        return [series, None, in_order(dates.to_dict())[-1], *_NOT_COMPARABLE]
    numbers = state.difference, *state.interval, state.completion[1] - state.completion[0]
    return [
        series,
        f"{len(state.baseline)} pooled",
        state.latest,
        state.verdict,
        *numbers,
        state.answer,
    ]


def changes(
    verdicts: pd.DataFrame,
    metric: str = "f1",
    margin: float = MARGIN,
    baseline_runs: int = BASELINE_RUNS,
) -> pd.DataFrame:
    """Did anything get worse? A row for each series, and for each other tool with two runs.

    A series has `watch`'s verdict. Otherwise the last run is compared with the one before, and
    `verdict` is `compare`'s, or why its gate failed, or `not comparable`. `gate` is `passed`,
    `failed` or `not measured`. A baseline that benchlib.yaml states adds a row, against its
    tool's last run.

    Args:
        verdicts: What `score` gave.
        metric, margin: As for `compare`.
        baseline_runs: How many runs make the baseline of a series.

    >>> bl.changes(bl.score("corpus", "fixtures/runs")).set_index("tool").verdict["claude"]
    'regressed'
    """
    runs = runs_in(verdicts)
    names = sorted(set(runs["series"].dropna()))
    rows = [_watched(verdicts, name, metric, margin, baseline_runs) for name in names]
    older = superseded(runs[["series", "date"]].itertuples())
    # A run that is as bad as the one before it has still fallen from the baseline.
    pairs = [*_since_stated(runs), *_last_two(verdicts[~verdicts["run"].isin(older)])]
    for tool, old, new in dict.fromkeys(pairs):
        if runs["series"][new]:
            continue
        try:
            change = compare(verdicts, old, new, metric=metric, margin=margin)
        except InputError:
            rows.append([tool, old, new, *_NOT_COMPARABLE])
            continue
        numbers = [float("nan")] * 4
        if isinstance(change, Comparison):
            numbers = [change.difference, *change.interval, change.completion.difference]
        rows.append([tool, old, new, change.headline, *numbers, change.answer])
    columns = ["tool", "baseline", "candidate", "verdict", "difference", "low", "high"]
    return pd.DataFrame(rows, columns=[*columns, "completion_change", "gate"])
