"""This checkout beside the release 5385655, which is taken from the repository's history."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import benchlib as bl
from tests.builders import ROOT
from tests.tools.bench_score import cost, rows
from tests.tools.bench_watch import write_nights

RELEASE, TOOLS, NIGHTS = "5385655", 21, 300
ANALYSIS = """
import sys, time, pandas
start = time.process_time()
import benchlib as bl
suite, runs = bl.load_suite(sys.argv[1]), bl.load_runs(sys.argv[2])
verdicts = bl.score(suite, runs)
bl.leaderboard(verdicts), bl.findings(suite, runs), bl.summarize(verdicts, by="vuln_class")
open(sys.argv[3], "w").write(str(time.process_time() - start))
"""


@contextmanager
def _release():
    """A scratch folder, and the release in it. Python imports benchlib from its current folder."""
    with tempfile.TemporaryDirectory() as name:
        (old := Path(name, "release")).mkdir()
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "x"], input=archive, cwd=old, check=True)
        yield Path(name), old


def realvuln():
    """With fewer than RealVuln's 21 tools at hand, copies stand in for the others."""
    if not os.environ.get("BENCHLIB_INTEROP"):
        print("RealVuln: skipped, as BENCHLIB_INTEROP is not set", file=sys.stderr)
        return
    data = Path(os.environ["BENCHLIB_INTEROP"], "realvuln").resolve()
    folders = [x for x in data.glob("scan-results/*/*") if x.is_dir()]
    copies = max(TOOLS // len({x.name for x in folders}), 1)
    with _release() as (scratch, old):
        runs, told = scratch / "scan-results", scratch / "seconds"
        for folder in folders:
            for suffix in ("", *(f"-copy{n}" for n in range(1, copies))):
                shutil.copytree(folder, runs / folder.parent.name / f"{folder.name}{suffix}")

        def seconds(checkout):
            cost(checkout, "-W", "ignore", "-c", ANALYSIS, data, runs, told)
            return float(told.read_text())

        turns = [(seconds(ROOT), seconds(old)) for _ in range(2)]  # the first writes the bytecode
    ours, theirs = map(min, zip(*turns, strict=True))
    figures = f"{ours:.2f} s beside {theirs:.2f} s of CPU"
    yield f"from loading RealVuln to its tables / {RELEASE}", ours / theirs, 0.4, figures


def nights():
    for answers in ("recurring", "reworded"):
        with _release() as (scratch, old):
            # In a child, as a child's peak memory starts at its parent's.
            cost(ROOT, "-m", __name__, old / "corpus", scratch / "runs", answers)
            words = ("-m", "benchlib", "watch", "--suite", old / "corpus", "--json")
            costs = []
            for checkout in (ROOT, old):
                cost(checkout, *words, *sorted(scratch.glob("runs/*"))[:9])  # writes the bytecode
                costs.append(cost(checkout, *words, scratch / "runs"))
        work = f"watch on {NIGHTS} nights, {answers} answers / {RELEASE}"
        yield from rows(work, *costs, 0.4, 0.4)


if __name__ == "__main__":
    suite = bl.load_suite(sys.argv[1])
    runs = bl.simulated_series(suite, NIGHTS, None)
    write_nights(Path(sys.argv[2]), suite, runs, reworded=sys.argv[3] == "reworded")
