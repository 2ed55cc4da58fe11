"""The parts of the site that are many pages and no notebook: every case, and pairs of runs."""

import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup
from msgspec.structs import replace

import benchlib as bl
from benchlib.errors import InputError, InputWarning, NoRuns
from benchlib.model import MODES, Case, Run, Suite
from benchlib.readers.series import in_order
from benchlib.report import cases, results
from benchlib.report.html import Html, prose, publishable, templates
from benchlib.report.menu import CASES, COMPARE, suffix_for
from benchlib.report.objects import judged_html, outcome_html
from benchlib.report.source import source_styles
from benchlib.stats.ranks import ALL_PAIRS_UP_TO, pairs_to_test, ranked
from benchlib.stats.rows import as_rows, by_run
from benchlib.stats.scores import uncleared
from benchlib.stats.summary import in_scope
from benchlib.suites.filters import FILTERS
from benchlib.workspace.options import MARGIN

CASES_PER_PAGE = 20
MAX_FLIPS = 200
_ISSUES = Markup("<h2>Which issues came and went?</h2>")
_WARNING = Markup('<p class="notice">Warning: {}</p>')


class Part(NamedTuple):
    """A file of the site. With a title, `text` is the body of a page."""

    name: str
    text: str
    title: str = ""


def _load(parameters: dict[str, Any]) -> tuple[Suite, list[Run], dict[str, Any]]:
    filters = {name: parameters.get(name) for name in FILTERS}
    rules = {name: parameters.get(name) for name in ("mode", "profile", "root")}
    loaded = {run.name: run for run in bl.load_runs(parameters.get("runs"))}
    nights = in_order({name: run.date for name, run in loaded.items() if run.series})
    runs = [run for run in loaded.values() if not run.series] + [loaded[name] for name in nights]
    return bl.load_suite(parameters["suite"], **filters), runs, rules


def _groups(suite: Suite) -> list[list[Case]]:
    """Small pages, so that a suite of any size opens quickly. A project has its own."""
    pages: list[list[Case]] = []
    for case in suite.cases:
        has_room = pages and not pages[-1][0].project and len(pages[-1]) < CASES_PER_PAGE
        if case.project or not has_room:
            pages.append([])
        pages[-1].append(case)
    return pages


def _list_rows(verdicts: pd.DataFrame) -> pd.DataFrame:
    """A row for each thing that a run was judged on and each reason, over all repeats."""
    rows = in_scope(verdicts)
    about = zip(rows["label"], rows["path"], rows["line"], strict=True)
    rows = rows.assign(
        at=[cases.subject(*each) for each in about],
        lost=rows["fp"] + rows["fn"] + uncleared(as_rows(rows)),
        label=rows["vulnerable"].map({True: "flawed", False: "safe"}).fillna("none"),
    )
    keys = ["mode", "case", "at", "run", "reason", "label", "vuln_class", "language"]
    sums = {"lost": ("lost", "sum"), "repeats": ("repeat", "nunique")}
    return rows.groupby(keys, as_index=False, sort=False).agg(**sums)


def _list_data(
    verdicts: dict[str, pd.DataFrame], mode: str, addresses: dict[str, str]
) -> dict[str, Any]:
    """The list for the page's script, by column. Each word is stored once."""
    table = pd.concat(map(_list_rows, verdicts.values()))
    table = table.sort_values("lost", ascending=False, kind="stable")
    table = table.assign(page=table["case"].map(addresses))
    table = table.rename(columns={"label": "is", "vuln_class": "class"})
    texts = table.drop(columns="lost").astype(str)
    numbers, distinct = pd.factorize(texts.to_numpy().ravel())
    columns = dict(zip(texts, numbers.reshape(texts.shape).T.tolist(), strict=True))
    return {
        "words": distinct.tolist(),
        "columns": columns | {"lost": table["lost"].round(4).tolist()},
        "modes": {each: "rule" if each == "class" else each for each in MODES},
        "mode": mode,
    }


def case_parts(parameters: dict[str, Any]) -> Iterator[Part]:
    suite, runs, rules = _load(parameters)
    book = cases.Casebook(suite, runs, **rules)
    addresses: dict[str, str] = {}
    # A case's page has every night of a series. The list and the files have its latest.
    latest = {mode: own[own["run"].isin(book.latest)] for mode, own in book.verdicts.items()}
    verdicts = latest[book.mode]
    about = {"signature": verdicts["signature"].iloc[0], "title": CASES.title}
    page, listing = map(templates().get_template, ("cases-page.html", "cases.html"))
    for number, group in enumerate(_groups(suite), 1):
        shown = []
        for place, case in enumerate(group):
            addresses[case.id] = f"{number}.html#c{place}"
            shown.append(book.render(case, anchor=f"c{place}"))
        body = page.render(about, cases=shown, styles=source_styles())
        yield Part(f"cases/{number}.html", body, "Cases")
    body = listing.render(
        about,
        suite=suite,
        modes=cases.MODES,
        with_source=book.with_source,
        marks={run: mark for run, mark in book.marks.items() if run in book.latest},
        data=_list_data(latest, book.judge.matcher.mode, addresses),
    )
    yield Part("cases.html", body, CASES.title)
    for mode, table in latest.items():
        shown = publishable(table).reindex(columns=table.columns)
        yield Part(f"verdicts-{mode}.csv", results.to_csv(shown))
    yield Part("latest.json", results.latest_json(bl.summarize(verdicts)))


def _pairs(verdicts: pd.DataFrame, metric: str) -> tuple[list[str], list[tuple[str, str]], str]:
    """The runs, best first; the pairs that get a page; and a sentence that says which those are."""
    board = ranked(by_run(verdicts), metric)
    runs, languages = list(board["run"]), board.set_index("run")["languages"].str.split(", ")
    pairs = [x for x in pairs_to_test(runs) if set(languages[x[0]]) & set(languages[x[1]])]
    if len(runs) <= ALL_PAIRS_UP_TO:
        which = "Every two runs that share a language are here; of a series, its latest run."
        return runs, [*pairs, *(pair[::-1] for pair in pairs)], which
    which = "With so many runs, each is here against the best and against the one ranked before it."
    return runs, pairs, which


def _comparison(change: bl.Comparison) -> Html:
    slices = ["group", "difference", "verdict", "slice", "units", "p_holm"]
    flips = ["case", "baseline", "candidate", "baseline_reason", "candidate_reason"]
    flips += ["vuln_class", "label", "baseline_finding", "candidate_finding"]
    clearest = change.slices
    if "tool" in change.changed:
        clearest = clearest.replace({"verdict": {"regressed": "worse", "improved": "better"}})
    worst = change.flips.head(MAX_FLIPS)
    told = f"Labels flipped: {len(change.flips):,}. Those below are the {len(worst)} worst."
    return Html(
        outcome_html(replace(change.outcome, tables=())),
        Markup("<h2>Where do they differ?</h2>"),
        "A slice is worse only if it fails the gate. That allows for how many were tested, and an "
        "interval does not, so a slice can be inconclusive though its interval leaves out 0.",
        bl.show(clearest.head(12), change, columns=slices, empty="The cases are of one kind."),
        bl.show(clearest[12:], change, columns=slices, fold="The other slices", empty=None),
        Markup("<h2>Which cases flipped?</h2>"),
        told if len(worst) < len(change.flips) else "The share of repeats that each run got right.",
        bl.show(worst, change, columns=flips, empty="No label flipped."),
    )


def comparison_parts(parameters: dict[str, Any], language: str | None) -> Iterator[Part]:
    suite, nights, rules = _load(parameters)
    loaded = bl.latest_runs(nights)
    verdicts = bl.score(suite, loaded, **rules)
    metric, margin = parameters.get("metric", "f1"), float(parameters.get("margin", MARGIN))
    runs, pairs, which = _pairs(verdicts, metric)
    if not pairs:
        raise NoRuns(f"no two runs share a language ({', '.join(runs)}); a series counts as one")
    own = dict(list(verdicts.groupby("run")))
    stem = COMPARE.stem + suffix_for(language)
    files = {(a, b): f"{stem}_{runs.index(a) + 1}_{runs.index(b) + 1}.html" for a, b in pairs}
    files[pairs[0]] = COMPARE.file(language)
    about = {"runs": runs, "pairs": [[*pair, name] for pair, name in files.items()], "which": which}
    for (old, new), name in files.items():
        both = pd.concat([own[old], own[new]])
        body = Html()
        try:
            if suite.labelled:
                with warnings.catch_warnings(record=True, action="always") as caught:
                    scored = bl.compare(both, old, new, metric=metric, margin=margin)
                told = (x.message for x in caught if x.category is InputWarning)
                body = Html(*map(_WARNING.format, map(prose, told)), _comparison(scored))
            # Where findings may lie on no label, the labels tell only a part of the change.
            if not suite.labelled or not all(case.exhaustive for case in suite.cases):
                change = bl.compare_findings(suite, loaded, old, new, root=rules["root"])
                body = Html(body, _ISSUES, judged_html(change))
        except InputError as error:
            body = Html(body, str(error))
        page = templates().get_template("compare.html")
        yield Part(
            name,
            page.render(about, title=COMPARE.title, old=old, new=new, body=body),
            COMPARE.title,
        )
