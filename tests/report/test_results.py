import csv
import io
from math import nan

import pandas as pd
import pytest

from benchlib.report import html
from benchlib.report.results import to_csv
from benchlib.stats import words


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(1)", "\t=1", "\r=1", "  =1"])
def test_a_csv_cell_never_starts_a_formula(text):
    table = pd.DataFrame({"title": [text], "tags": [(text,)], "youden": [-0.5], "line": [nan]})
    _, row = csv.reader(io.StringIO(to_csv(table), newline=""))
    assert row == [f"'{text}", f"'{text}", "-0.5", ""]


def test_rounding_never_hides_a_failure():
    assert [words.percent(x) for x in (1, 0.999, 0.001, 0, nan)] == [
        *("100%", "99%", "1%", "0%", words.DASH)
    ]
    assert words.rate(nan) == words.DASH


def test_text_in_any_block_is_escaped(payload, monkeypatch):
    monkeypatch.setenv("BENCHLIB_SITE", "1")
    table = pd.DataFrame({"run": [payload], payload: [payload], "reason": [payload], "n": [0.5]})
    verdicts = pd.DataFrame({"mode": [payload], "run": [payload], "language": [payload]})
    pivot = table.pivot(index="run", columns="reason", values="n")
    blocks = [html.show(table, verdicts, fold=payload), html.show(pivot, verdicts, heat=True)]
    blocks += [html.show([payload]), html.show(payload), html.badge(payload), payload]
    page = html.Html(*blocks)._repr_html_()
    assert "<img" not in page
    assert "<script" not in page
    assert page.count("&lt;img") == 12


def test_a_long_table_says_that_it_is_cut():
    table = html.show(pd.DataFrame({"n": range(html.MAX_ROWS + 1)})).markup
    assert table.count("<td") == html.MAX_ROWS
    assert f"The first {html.MAX_ROWS} of {html.MAX_ROWS + 1} rows" in table
