"""Ten times the labels, findings or runs, beside a tenth of them."""

import io
import json
import random
import shutil
import tempfile
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

from msgspec.structs import replace

import benchlib as bl
from benchlib import cli
from tests.builders import ROOT
from tests.tools.bench_score import CWES, cost, write_inputs
from tests.tools.bench_watch import write_nights

# Each shape's files, for a number of labels.
SHAPES = {"one file": lambda labels: 1, "many files": lambda labels: labels // 5}
COMMANDS = (
    "validate .",
    "score runs --by case",
    "compare a b --runs runs",
    "compare a b --runs runs --findings",
    "watch runs",
    "why runs",
    "choose runs",
)
FINDINGS = "import benchlib as bl; bl.findings('.', 'scan.json')"


def _row(work, large, small, target):
    return work, large / small, target, f"{large:.2f} s beside {small:.2f} s of CPU"


def write_case(folder, count, files, exhaustive):
    """A project with a label every 20 lines, a fifth of them safe, and ten findings for each."""
    chance, labels, findings = random.Random(0), [], []
    for number in range(count):
        file, line = f"src/{number % files}.py", 20 * (number // files) + 10
        cwe = chance.choice(CWES)
        place = {"sink_file": file, "expected_sink_lines": line}
        labels.append({"is_vulnerable": number % 5 > 0, "cwe": cwe, **place})
        for _ in range(10):
            found = {"file": f"app/{file}", "line": line + chance.randint(-9, 9)}
            kind = cwe if chance.random() < 0.3 else chance.choice(CWES)
            findings.append({"title": f"Flaw {len(findings)}", "cwe": kind, **found})
    case = {"case_id": "app", "file": "app", "language": "python", "labels": labels}
    suite = {"schema_version": 2, "cases": [case | {"exhaustive": exhaustive}]}
    (folder / "ground_truth.json").write_text(json.dumps(suite))
    (folder / "scan.json").write_text(json.dumps({"findings": findings}))


def one_case():
    score = ("-m", "benchlib", "score", "scan.json", "--suite", ".", "--json", "--mode")
    commands = {f"{mode} mode": (*score, mode) for mode in ("file", "rule", "location")}
    commands["bl.findings"] = ("-c", FINDINGS)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for shape, files in SHAPES.items():
            for command, words in commands.items():
                seconds = []
                for count in (500, 50):
                    # Findings on no label are pooled only where the labels are not exhaustive.
                    write_case(folder, count, files(count), exhaustive=words[0] == "-m")
                    seconds.append(min(cost(folder, *words).cpu for _ in range(2)))
                work = f"500 labels and 5,000 findings / a tenth, {shape}, {command}"
                yield _row(work, *seconds, 4)


def _in_process(folder, words):
    """CPU seconds, without the start-up that would hide how the work grows."""
    with chdir(folder), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as said:
        start = time.process_time()
        assert cli.run([*words.split(), "--suite", "."]) < 2, said.getvalue()
        return time.process_time() - start


def commands():
    """Each command that reads a suite and runs, on many small cases and on one open project."""
    shapes = {
        "cases": lambda folder, size: write_inputs(folder, size * 5, sources=True),
        "labels": lambda folder, size: write_case(folder, size, size // 5, exhaustive=False),
    }
    for shape, write in shapes.items():
        with tempfile.TemporaryDirectory() as name:
            folders = [Path(name, str(size)) for size in (10, 30, 300)]  # the first warms up
            for folder in folders:
                (folder / "runs").mkdir(parents=True)
                write(folder, int(folder.name))
                (scan,) = folder.glob("scan.*")
                for run in "ab":
                    shutil.copy(scan, folder / "runs" / f"{run}{scan.suffix}")
            for words in COMMANDS:
                _, small, large = (_in_process(folder, words) for folder in folders)
                yield _row(f"{words}, ten times the {shape}", large, small, 12)


def agents(suite, count):
    """Simulated tools, each with strengths of its own. None is in a series, so all are ranked."""
    runs = (bl.simulated_series(suite, 1, seed=seed)[0] for seed in range(count))
    names = (f"agent-{number:03}" for number in range(count))
    return [replace(run, name=x, tool=x, series=None) for run, x in zip(runs, names, strict=True)]


def ranks():
    suite, seconds = bl.load_suite(ROOT / "corpus"), []
    for count in (2, 100, 10):  # the first loads what ranking needs
        verdicts = bl.score(suite, agents(suite, count))
        start = time.process_time()
        bl.leaderboard(verdicts)
        seconds.append(time.process_time() - start)
    yield _row("ranks and ties for 100 runs / for 10", *seconds[1:], 30)


def many_runs():
    suite, seconds = bl.load_suite(ROOT / "corpus"), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for count in (60, 6):
            write_nights(folder / f"runs-{count}", suite, agents(suite, count))
            words = ("--suite", suite.root, "--runs", f"runs-{count}", "--out", f"site-{count}")
            seconds.append(cost(folder, "-m", "benchlib", "report", *words).cpu)
    yield _row("the site for 60 runs / for 6", *seconds, 10)
