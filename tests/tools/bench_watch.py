"""`watch` on 100 nights of the corpus, beside 10 nights."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec

import benchlib as bl
from benchlib.readers.recording import Call, Header, Plan, Staged
from benchlib.suites import sources
from tests.builders import ROOT


def write_nights(folder, suite, runs, reworded=False):
    """Simulated runs as recordings. `reworded` findings never recur, like a real agent's."""
    digests = {case.id: sources.digest(suite.root, case) for case in suite.cases}
    folder.mkdir()
    for run in runs:
        date = "2026-01-01T00:00:00Z"
        lines = [Header(1, "simulated", run.tool, "agent", date, True, False), Plan(digests, 1)]
        for each in run.attempts:
            found = each.parsed.items
            ending = f" in {each.case} ({run.name})" if reworded else ""
            told = [
                {"title": x.title + ending, "cwe": x.cwes, "file": x.path, "line": x.line}
                for x in found
            ]
            raw = msgspec.json.encode({"findings": told}).decode()
            lines.append(Call({each.case: Staged(digests[each.case], "")}, 1, date, "ok", raw))
        (folder / f"{run.name}.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(lines))


def cpu_seconds(*arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "benchlib", "watch", *arguments, "--json"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True)
    assert b'"verdict"' in done.stdout, done.stderr
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def measure():
    suite = bl.load_suite(ROOT / "corpus")
    for shape, drop_at, options in (
        ("unchanged", None, ()),
        ("in alarm", 9, ()),
        ("in alarm, --findings", 9, ("--findings",)),
    ):
        runs, seconds = bl.simulated_series(suite, 100, drop_at), []
        with tempfile.TemporaryDirectory() as name:
            for nights in (100, 10):
                write_nights(folder := Path(name, str(nights)), suite, runs[:nights])
                seconds.append(cpu_seconds(folder, *options))
        figures = "{:.2f} s beside {:.2f} s of CPU".format(*seconds)
        yield f"watch on 100 nights / on 10, {shape}", seconds[0] / seconds[1], 12, figures
