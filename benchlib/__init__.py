"""Benchmark AI security-review agents and static scanners.

    import benchlib as bl
    verdicts = bl.score("corpus", "fixtures/runs")
    bl.leaderboard(verdicts)

Record and load:   record, load_suite, load_runs; Suite, Run, Run.from_frame, Finding
Score a run:       score, findings, summarize, losses, by_confidence, stability
Rank:              leaderboard, sensitivity, run_table
What to ship:      combine, frontier
Compare two runs:  compare, choose_pair, changes, check_floors; Comparison, Outcome
Why it missed:     misses, steps, summarize_steps
Without labels:    summarize_findings, pool, overlap, compare_findings, triage; FindingsComparison
Watch a series:    watch, latest_runs, simulated_series; Watch
Agents' answers:   check, answer_tables, live_scans, parse_findings, parse_http_records; Request
In a notebook:     show, show_case, show_summary, check_parameters, and the figures in bl.plot
Errors:            InputError, ParseError

help() on a function gives its arguments and an example, and docs/api.md has them all.
notebooks/tutorial.ipynb goes from recorded runs to a verdict.
"""

import importlib
import sys
from types import ModuleType

import lazy_loader

from benchlib import model

__version__ = "0.3.0"

# `record` and `triage` each name a function and a package. Python binds a package to its name
# here only on its first import, so that is done now (they are empty), and the name is taken back.
for _name in ("record", "triage"):
    importlib.import_module(f"{__name__}.{_name}")
    del globals()[_name]

# __init__.pyi lists the names. Each loads on first use, so `benchlib --help` waits for no pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _write_html(thing: model.Shown) -> str:
    # Loaded on first use, as the public names are.
    objects = importlib.import_module("benchlib.report.objects")
    return str(objects.to_html(thing)._repr_html_())


def _read_table(*arguments: object) -> model.Run:
    frames = importlib.import_module("benchlib.readers.frames")
    run: model.Run = frames.from_frame(*arguments)
    return run


model.Shown._html_writer = _write_html
model.Run._table_reader = _read_table


class _Live(ModuleType):
    """Lets `from benchlib.live import scan` find `layers.live`, which loads only then."""

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):  # tools such as `inspect` ask every module for `__file__`
            raise AttributeError(name)
        return getattr(importlib.import_module("benchlib.layers.live"), name)


sys.modules["benchlib.live"] = _Live("benchlib.live")
