"""Each speed target as a ratio, both sides measured in this run (make bench)."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import numpy as np
from playwright.sync_api import sync_playwright

from benchlib import load_suite
from tests.builders import ROOT
from tests.tools import (
    bench_main,
    bench_mine,
    bench_pool,
    bench_scale,
    bench_score,
    bench_triage,
    bench_views,
    bench_watch,
    bench_why,
    simulate_choose,
)
from tests.tools.bench_score import BIN, Cost, cost

SAMPLED = ("python", "go")
QUIET = ("--log-level", "ERROR")
ENVIRONMENT = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}


def seconds(*command):
    start = time.perf_counter()
    subprocess.run(command, cwd=ROOT, env=ENVIRONMENT, check=True, capture_output=True)
    return time.perf_counter() - start


def ratio(work, ours, theirs, target):
    return work, ours / theirs, target, f"{ours:.2f} s beside {theirs:.2f} s"


def start_up():
    commands = ([BIN / "benchlib", "--help"], [sys.executable, "-c", "import pandas"])
    ours, theirs = (statistics.median(seconds(*each) for _ in range(7)) for each in commands)
    return [ratio("benchlib --help / import pandas", ours, theirs, 1.0)]


def _loop(folder, language):
    """The cost of each site notebook, by papermill and then nbconvert."""
    chosen, executed = ("-p", "language", language) if language else (), folder / "page.ipynb"
    for path in sorted((ROOT / "notebooks").glob("*.ipynb")):
        about = nbformat.read(path, 4).metadata.benchlib
        if about.get("site", True) and (about.get("per_language") or not language):
            executed.unlink(missing_ok=True)
            words = ("-m", "papermill", "--no-progress-bar", *QUIET, path, executed, *chosen)
            yield cost(ROOT, *words, check=False)
            # A page with nothing to show stops early, as it does on the site.
            outputs = (
                x for cell in nbformat.read(executed, 4).cells for x in cell.get("outputs", ())
            )
            assert {x.ename for x in outputs if "ename" in x} <= {"NoRuns"}, path
            yield cost(ROOT, "-m", "nbconvert", *QUIET, "--to", "html", "--no-input", executed)


def site():
    """The whole loop takes over 20 minutes, so the pages of two languages stand for all."""
    languages = {case.language for case in load_suite(ROOT / "corpus").cases}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        together = np.sum([*_loop(folder, None)], axis=0)
        sample = np.sum([x for each in SAMPLED for x in _loop(folder, each)], axis=0)
        loop = Cost(*(together + sample / len(SAMPLED) * len(languages)))
        build = ("-m", "benchlib", "report", "--language", "all", "--out", folder / "site")
        first, again = cost(ROOT, *build), cost(ROOT, *build)
    work = "the whole site / a papermill and nbconvert loop, scaled from a sample"
    *judged, figures = ratio(work, first.seconds, loop.seconds, 0.12)
    return [
        (*judged, f"{figures}; CPU {first.cpu:.0f} s beside {loop.cpu:.0f} s"),
        ratio("the site again / its first build", again.seconds, first.seconds, 0.05),
    ]


def large_site():
    """Opening the pages of a suite of 20,000 cases in Chromium, beside a budget of two seconds."""
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        bench_score.write_inputs(folder, 20_000)
        data = ("--suite", folder / "ground_truth.json", "--runs", folder / "scan.sarif")
        built = seconds(BIN / "benchlib", "report", *data, "--out", folder / "site")
        page, opening = (
            playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(),
            [],
        )
        for path in [*sorted(folder.glob("site/*.html")), folder / "site/cases/1.html"]:
            start = time.perf_counter()
            page.goto(path.as_uri())
            opening.append((time.perf_counter() - start, path.name))
    slowest, which = max(opening)
    figures = f"{which}, {slowest:.2f} s; the site took {built:.0f} s to build"
    return [("the slowest page for 20,000 cases / two seconds", slowest / 2, 1.0, figures)]


def main():
    parts = {"help": start_up, "score": bench_score.measure, "large": large_site, "site": site}
    parts["tenfold"] = bench_score.tenfold
    parts["case"] = bench_scale.one_case
    parts["commands"] = bench_scale.commands
    parts["ranks"] = bench_scale.ranks
    parts["runs"] = bench_scale.many_runs
    parts["views"] = bench_views.measure
    parts["watch"] = bench_watch.measure
    parts["realvuln"] = bench_main.realvuln
    parts["nights"] = bench_main.nights
    parts["steps"] = bench_why.measure
    parts["mine"] = bench_mine.measure
    parts["pool"] = bench_pool.measure
    parts["triage"] = bench_triage.measure
    parts["choose"] = simulate_choose.measure
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts)
    missed = False
    for name in parser.parse_args().only or parts:
        for work, value, target, figures in parts[name]():
            missed |= value > target
            verdict = "MISSED" if value > target else "met"
            print(f"{work}: {value:.3f}x, target {target:g}x, {verdict} ({figures})", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
