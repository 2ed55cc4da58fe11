"""Figures. Each takes a table, draws on `ax` or else on a new figure, and returns the Axes."""

import re
import textwrap
from typing import Any

import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from benchlib.stats import words
from benchlib.stats.tables import LOSSES, fallen
from benchlib.stats.watch_state import Watch, roles

__all__ = ["bars", "costs", "losses", "nights", "scores", "series", "slices", "timeline"]

# Okabe and Ito's palette, which people with any kind of colour blindness can tell apart.
# Its yellow is darkened, or it would vanish in the site's dark theme.
_PALETTE = ("#0072B2", "#56B4E9", "#009E73", "#D55E00", "#E69F00", "#A89F1E", "#CC79A7", "#777777")
_BLUE, _SKY, _GREEN, _RED, _ORANGE, *_, _GREY = _PALETTE
_MORE = ("#882255", "#8C510A", "#222222", "#aaaaaa")
_REASONS = dict(zip(LOSSES, (*_PALETTE[:7], *_MORE), strict=True))
_MARKS = {
    "complete run": (_BLUE, "o"),
    "partial run": (_ORANGE, "D"),
    "incomplete run": (_GREY, "X"),
    "first or unchanged": (_BLUE, "o"),
    "after a change": (_ORANGE, "D"),
    "regressed": (_RED, "v"),
    "improved": (_GREEN, "^"),
    "worse": (_RED, "v"),
    "better": (_GREEN, "^"),
    "inconclusive": (_GREY, "o"),
    "baseline": (_BLUE, "s"),
    "steady": (_GREEN, "o"),
    "alarm": (_RED, "v"),
    "too early": (_GREY, "o"),
    "not measured": (_ORANGE, "X"),
}


def _axes(ax: Axes | None, rows: float) -> Axes:
    if ax is None:
        # This narrow, its text can still be read on a phone.
        size = (5, min(1.3 + 0.34 * rows, 30))
        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    return ax


def _short(name: object) -> str:
    return textwrap.fill(words.one_line(name, 48), 26)


def _finish(ax: Axes, names: list[object], x_label: str) -> Axes:
    # A name may hold dollar signs, which matplotlib would read as mathematics.
    ax.set_yticks(range(len(names)), [_short(x) for x in names], parse_math=False)
    ax.set(ylim=(max(len(names), 1) - 0.4, -0.6), xlabel=x_label, axisbelow=True)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color="#e5e5e5")
    return _frame(ax, 3)


def _frame(ax: Axes, columns: int) -> Axes:
    """Two spines, and a legend of so many columns."""
    ax.spines[["top", "right"]].set_visible(False)
    handles, labels = ax.get_legend_handles_labels()
    if unique := dict(zip(labels, handles, strict=True)):
        # Right-aligned above the plot, from where it may reach over the names on the left.
        place: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "ncols": columns}
        tight: dict[str, Any] = {"columnspacing": 0.8, "handletextpad": 0.2, "handlelength": 1.3}
        legend = ax.legend(unique.values(), unique, frameon=False, **place, **tight)
        pyplot.setp(legend.get_texts(), parse_math=False)
    return ax


def _dots(ax: Axes, values: pd.DataFrame, kinds: list[str]) -> None:
    """`values` has three columns: the value, and the ends of its interval."""
    for y, ((value, low, high), kind) in enumerate(zip(values.to_numpy(), kinds, strict=True)):
        colour, marker = _MARKS[kind]
        ax.hlines(y, low, high, color=colour, linewidth=2)
        ax.plot(value, y, marker, color=colour, label=kind)


def _rates(ax: Axes, table: pd.DataFrame, metric: str, kinds: list[str]) -> str:
    _dots(ax, table[[metric, f"{metric}_low", f"{metric}_high"]], kinds)
    ax.set_xlim(-1.02 if metric == "youden" else -0.02, 1.02)
    return f"{words.METRICS[metric]}, with its 95% interval"


def _note(ax: Axes, y: int, text: str) -> None:
    """A word or two to the right of a row, where no dot can be."""
    style: dict[str, Any] = {"size": "small", "color": "#555555", "parse_math": False}
    ax.text(
        1.03,
        y - 0.4,
        textwrap.fill(text, 12),
        transform=ax.get_yaxis_transform(),
        va="top",
        **style,
    )


def _scores_by_group(ax: Axes, table: pd.DataFrame, metric: str) -> Axes:
    """A row for each group, and in it a colour for each run."""
    rows, groups = pd.factorize(table["group"].fillna("all"), sort=True)
    step = 0.7 / table["run"].nunique()
    for n, (run, own) in enumerate(table.assign(row=rows).groupby("run", sort=False)):
        y, colour = own["row"] - 0.35 + step * (n + 0.5), _PALETTE[n % len(_PALETTE)]
        marks = [x for x in ("incomplete", "partial", "sample") if x in own and own[x].any()]
        name = words.one_line(run, 28) + (f" ({marks[0]})" if marks else "")
        ax.hlines(y, own[f"{metric}_low"], own[f"{metric}_high"], color=colour, linewidth=2)
        ax.plot(own[metric], y, "osD^v"[n % 5], color=colour, label=name)
    return _finish(ax, list(groups), _rates(ax, table[:0], metric, []))


def scores(table: pd.DataFrame, metric: str | None = None, *, ax: Axes | None = None) -> Axes:
    """A dot for each score, and a line for its 95% interval. Groups hold their runs together.

    Args:
        table: Rows of `leaderboard` or `summarize`.
        metric: The rate to draw. Default: the one that the table is ranked by, else `f1`.
        ax: Where to draw.

    >>> bl.plot.scores(bl.leaderboard(bl.score("corpus", "fixtures/runs"))).get_xlabel()
    'F1, with its 95% interval'
    """
    ax, ranked_by = _axes(ax, len(table)), next(iter(table.get("metric", ())), None)
    metric, kinds, names, before = metric or ranked_by or "f1", [], [], None
    if "group" in table and table["group"].notna().any() and table["run"].nunique() > 1:
        return _scores_by_group(ax, table, metric)
    for y, row in enumerate(table.to_dict("records")):
        kind = next((x for x in ("incomplete", "partial") if row.get(x)), "complete")
        kinds.append(f"{kind} run")
        group = row.get("group")
        mark = words.run_mark(row.get("sample"), row.get("stopped_early"))
        name = f"{row['run']} ({mark})" if mark else row["run"]
        names.append(name if words.missing(group) else f"{name}: {group}")
        if metric == ranked_by and not words.missing(row["flag_everything"]):
            ax.plot(row["flag_everything"], y, "|", color=_GREY, ms=14, label="flag everything")
        if row.get("languages", before) != before:
            before = row["languages"]
            ax.axhline(y - 0.5, color=_GREY, linewidth=0.5)
            _note(ax, y, words.languages(before))
    return _finish(ax, names, _rates(ax, table, metric, kinds))


def costs(table: pd.DataFrame, metric: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Score against the cost of one review of a case, or against its time if no run has a cost.

    Args:
        table: Rows of `leaderboard` or `summarize`. Runs that do not state it are left out.
        metric: As for `scores`.
        ax: Where to draw.

    >>> bl.plot.costs(bl.leaderboard(bl.score("corpus", "fixtures/runs"))).get_xlabel()
    'Seconds for one review of a case'
    """
    ax, metric = _axes(ax, 7), metric or next(iter(table.get("metric", ())), "f1")
    spent = "cost_per_case" if (table["cost_per_case"] > 0).any() else "seconds_per_case"
    known = table[table[spent] > 0].dropna(subset=metric)
    for n, row in enumerate(known.to_dict("records")):
        colour, marker = _PALETTE[n % len(_PALETTE)], "osD^v"[n % 5]
        name = words.one_line(row["run"], 28) if len(known) <= 16 or n < 8 else None
        ax.vlines(row[spent], row[f"{metric}_low"], row[f"{metric}_high"], color=colour, alpha=0.5)
        ax.plot(row[spent], row[metric], marker, color=colour if name else _GREY, label=name)
    unit = "Dollars" if spent == "cost_per_case" else "Seconds"
    ax.set(xlabel=f"{unit} for one review of a case", ylabel=words.METRICS[metric])
    if len(known) and known[spent].max() > 30 * known[spent].min():
        ax.set_xscale("log")
    else:  # from 0, or one run's cost would get ticks of many digits
        ax.set_xlim(0, 1.1 * known[spent].max() if len(known) else 1)
        ax.locator_params(axis="x", nbins=5)
    ax.xaxis.set_major_formatter("{x:g}")
    return _frame(ax, 2)


def losses(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """For each run, a bar of the verdicts that it lost, split by reason.

    Args:
        table: What `bl.losses` gave. With more groups than the run, each has its bar.
        ax: Where to draw.

    >>> lost = bl.losses(bl.score("corpus", "fixtures/runs/claude-terse.jsonl"))
    >>> [float(bar.get_width()) for bar in bl.plot.losses(lost).patches]
    [6.25]
    """
    keys = [name for name in table if name not in ("reason", "lost", "share")]
    names = [": ".join(map(str, row)) for row in table[keys].to_numpy()]
    shares = table.assign(name=names).pivot_table("share", "name", "reason", "sum", 0, sort=False)
    ax, left = _axes(ax, len(shares) + 1), 0
    for reason in (reason for reason in dict.fromkeys([*LOSSES, *shares]) if reason in shares):
        widths, colour = shares[reason] * 100, _REASONS.get(reason, _GREY)
        ax.barh(range(len(shares)), widths, 0.7, left, color=colour, label=reason)
        left = left + widths
    return _finish(ax, list(shares.index), "Verdicts lost (% of all verdicts)")


def slices(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The change in each language and class, with its 95% interval and its verdict.

    Args:
        table: A comparison's `slices`.
        ax: Where to draw.

    >>> change = bl.compare(bl.score("corpus", "fixtures/runs"), "claude-review", "claude-terse")
    >>> bl.plot.slices(change.slices).get_xlabel()
    'Change, with its 95% interval'
    """
    ax = _axes(ax, len(table))
    ax.axvline(0, color=_GREY, linewidth=1)
    _dots(ax, table[["difference", "low", "high"]], list(table["verdict"]))
    names: list[object] = [f"{row.slice}: {row.group}" for row in table.itertuples()]
    return _finish(ax, names, "Change, with its 95% interval")


def timeline(table: pd.DataFrame, metric: str = "f1", *, ax: Axes | None = None) -> Axes:
    """Each tool's runs from top to bottom in date order, with what changed beside each.

    Args:
        table: `run_table`, merged with a summary.
        metric: The rate to draw.
        ax: Where to draw.

    >>> runs = bl.load_runs("fixtures/runs/ruff-0.6.9.jsonl")
    >>> table = bl.run_table(runs).merge(bl.summarize(bl.score("corpus", runs)), on="run")
    >>> len(bl.plot.timeline(table).get_yticklabels())
    1
    """
    ax, table = _axes(ax, len(table)), table.reset_index(drop=True)
    for _, runs in table.groupby(table["tool"].fillna(table["run"])):
        ax.plot(runs[metric], runs.index, color=_GREY, linewidth=1)
        ax.axhline(runs.index[0] - 0.5, color=_GREY, linewidth=0.5)
    for y, changed in enumerate(table["changed"]):
        _note(ax, y, changed)
    kinds = ["after a change" if x else "first or unchanged" for x in table["changed"]]
    days = table["date"].dt.strftime("%Y-%m-%d").fillna("")
    names = [f"{words.one_line(x, 30)} {day}" for x, day in zip(table["run"], days, strict=True)]
    return _finish(ax, [*names], _rates(ax, table, metric, kinds))


def bars(table: pd.DataFrame, label: str = "", *, ax: Axes | None = None) -> Axes:
    """A group of bars for each row, and a colour for each column. A dash marks an empty value.

    Args:
        table: Numbers, with the rows' names as its index.
        label: What the numbers are.
        ax: Where to draw.

    >>> table = pd.DataFrame({"recall": [0.5, 1.0]}, index=["flask", "gin"])
    >>> [float(bar.get_width()) for bar in bl.plot.bars(table).patches]
    [0.5, 1.0]
    """
    ax, step = _axes(ax, max(table.size * 0.6, len(table))), 0.8 / max(len(table.columns), 1)
    for n, (name, values) in enumerate(table.astype(float).items()):
        places = [y - 0.4 + step * (n + 0.5) for y in range(len(table))]
        colour = _PALETTE[n % len(_PALETTE)]
        drawn = ax.barh(places, values.fillna(0), step * 0.9, color=colour, label=words.title(name))
        ax.bar_label(drawn, [words.number(x, 2) for x in values], padding=2)
    ax.margins(x=0.08)
    names = [": ".join(map(str, x)) if isinstance(x, tuple) else x for x in table.index]
    return _finish(ax, names, label)


def _runs_along(ax: Axes, state: Watch) -> None:
    """Name about six of the runs under the x axis, the latest among them."""
    runs = state.runs
    days = runs["date"].dt.strftime("%Y-%m-%d")
    names = days if days.nunique() == len(runs) else runs["run"]
    ticks = range(len(runs) - 1, -1, -(len(runs) // 6 + 1))[::-1]
    labels = [words.one_line(names[n], 24) for n in ticks]
    ax.set_xticks(ticks, labels, rotation=30, ha="right", parse_math=False)
    ax.set_xlim(-0.5, len(runs) - 0.5)


def series(state: Watch, *, ax: Axes | None = None) -> Axes:
    """Each run's score, with the baseline's band, the alarms and the changes of setup.

    Args:
        state: What `watch` gave.
        ax: Where to draw.

    >>> bl.plot.series(bl.watch(bl.score("corpus", bl.simulated_series(nights=9)))).get_ylabel()
    'F1'
    """
    ax, runs = _axes(ax, 9), state.runs
    if not words.missing(state.band[0]):
        ax.axhspan(*state.band, color=_SKY, alpha=0.25, linewidth=0, label="baseline band")
    for n in runs.index[runs["changed"] != ""]:
        ax.axvline(n - 0.5, color=_ORANGE, linestyle="--", label="setup changed")
    ax.plot(runs[state.metric], color=_GREY, linewidth=1)
    for kind, own in runs.groupby(roles(runs), sort=False):
        colour, marker = _MARKS[kind]
        ax.plot(own[state.metric], marker, color=colour, label=kind)
    _runs_along(ax, state)
    ax.set_ylabel(words.title(state.metric))
    return _frame(ax, 3)


def nights(state: Watch, most: int = 40, *, ax: Axes | None = None) -> Axes:
    """A map of cases by runs, with those that fell most on top. Grey means no answer.

    Args:
        state: What `watch` gave.
        most: How many cases to draw.
        ax: Where to draw.

    >>> state = bl.watch(bl.score("corpus", bl.simulated_series(nights=9)))
    >>> bl.plot.nights(state, 20).images[0].get_array().shape
    (20, 9)
    """
    shown = fallen(state, most)
    ax = _axes(ax, len(shown) * 0.5 + 3)
    if len(shown):
        colours = pyplot.get_cmap("Oranges_r").with_extremes(bad=_GREY)
        image = ax.imshow(shown, colours, vmin=0, vmax=1, aspect="auto", interpolation="none")
        label = "Reported" if state.metric == "found_again" else "Right"
        ax.figure.colorbar(image, ax=ax, label=label, shrink=0.4, format=PercentFormatter(1))
    # One line each, or they would overprint. The end of a name tells most: an issue's line.
    names = [re.sub(r" \(i\w{10}\)$", "", words.one_line(name)) for name in shown.index]
    names = [x if len(x) <= 32 else f"{x[:10]}\u2026{x[-21:]}" for x in names]
    ax.set_yticks(range(len(names)), names, fontsize=9, parse_math=False)
    _runs_along(ax, state)
    return ax
