"""`benchlib score` on a large scan, beside sarif-tools only loading the same file."""

import ctypes
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from tests.builders import case

CASES, RESULTS_PER_CASE = 20_000, 5
CWES = (20, 22, 78, 79, 89, 94, 259, 327, 330, 377, 400, 502, 605, 611, 703)
SUITES = [(kind, sources) for kind in ("JSON", "CSV", "OWASP") for sources in (False, True)]
BIN = Path(sys.executable).parent
_BYTECODE = tempfile.TemporaryDirectory()
_SET_CHILD_SUBREAPER = 36
LOAD = "import sys; from sarif import loader; loader.load_sarif_file(sys.argv[1])"


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float


def _result(chance, path):
    """With the fields that bandit writes for each result."""
    rule, line = chance.randrange(len(CWES) * 4), chance.randrange(2, 40)
    code = f"    cursor.execute(query_{chance.randrange(10**6)} % request.args['name'])\n"
    around = f"    name = request.args.get('name')\n{code}    return render(cursor.fetchall())\n"
    region = {"endColumn": len(code), "endLine": line, "startColumn": 5, "startLine": line}
    place = {
        "region": {"snippet": {"text": code}, **region},
        "artifactLocation": {"uri": path},
        "contextRegion": {"snippet": {"text": around}, "endLine": line + 1, "startLine": line - 1},
    }
    return {
        "message": {"text": f"Possible injection through string-based construction ({rule})."},
        "level": ("note", "warning", "error")[rule % 3],
        "locations": [{"physicalLocation": place}],
        "properties": {
            "issue_confidence": chance.choice(("LOW", "MEDIUM", "HIGH")),
            "issue_severity": ("LOW", "MEDIUM", "HIGH")[rule % 3],
        },
        "ruleId": f"B{100 + rule}",
        "ruleIndex": rule,
    }


def _write_list(path, document, items):
    """Item by item in place of "ITEMS": a child's peak memory starts at its parent's."""
    before, after = json.dumps(document).split('"ITEMS"')
    with path.open("w") as file:
        file.write(before)
        file.writelines(",\n" * bool(i) + json.dumps(item) for i, item in enumerate(items))
        file.write(after)


def _write_suite(folder, cases, kind):
    """Gives the path of each case, as a scanner would report it."""
    if kind == "OWASP":
        names = [f"BenchmarkTest{i:05}" for i in range(cases)]
        rows = (f"{name},sqli,{str(i % 2 == 0).lower()},89\n" for i, name in enumerate(names))
        header = "# test name, category, real vulnerability, cwe\n"
        (folder / "expectedresults-1.2.csv").write_text(header + "".join(rows))
        return [f"src/main/java/org/owasp/benchmark/testcode/{name}.java" for name in names]
    names = [f"group_{i % 100}/case_{i}" for i in range(cases)]
    if kind == "CSV":
        rows = (f"python/{x}.py,{i % 2 == 0},89,3,pair-{i // 2}\n" for i, x in enumerate(names))
        (folder / "labels.csv").write_text("file,vulnerable,cwe,line,pair\n" + "".join(rows))
    else:
        labels = (case(x, i % 2 == 0, pair_id=f"pair-{i // 2}") for i, x in enumerate(names))
        _write_list(folder / "ground_truth.json", {"cases": ["ITEMS"]}, labels)
    return [f"python/{name}.py" for name in names]


def write_inputs(folder, cases, kind="JSON", sources=False):
    chance = random.Random(0)
    paths = _write_suite(folder, cases, kind)
    for path in paths if sources else ():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text("pass\n" * 40)
    rules = [
        {"id": f"B{100 + i}", "properties": {"tags": ["security", f"external/cwe/cwe-{cwe}"]}}
        for i, cwe in enumerate(CWES * 4)
    ]
    run = {"tool": {"driver": {"name": "Bandit", "rules": rules}}, "results": ["ITEMS"]}
    flagged = sorted(chance.choices(paths, k=cases * RESULTS_PER_CASE))
    results = (_result(chance, path) for path in flagged)
    _write_list(folder / "scan.sarif", {"version": "2.1.0", "runs": [run]}, results)


def cost(folder, *arguments, check=True):
    """Of Python with these arguments. CPU time includes every process that it starts."""
    # Both sides run from bytecode, as installed programs do; the first turn writes it.
    cached = {"PYTHONPYCACHEPREFIX": _BYTECODE.name, "PYTHONDONTWRITEBYTECODE": ""}
    if sys.platform == "linux":  # adopt the site's fork server, which outlives its parent
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1)
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | cached | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"},
        stdout=subprocess.DEVNULL,
        process_group=0,
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    process.returncode = os.waitstatus_to_exitcode(status)
    if check and process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    with suppress(ChildProcessError):
        while True:
            cpu += sum(os.wait4(-process.pid, 0)[2][:2])
    return Cost(seconds, cpu, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10))


def _score(folder):
    return cost(folder, "-m", "benchlib", "score", "scan.sarif", "--suite", ".", "--json")


def rows(work, ours, theirs, target, memory_target):
    cpu = f"{ours.cpu:.2f} s beside {theirs.cpu:.2f} s of CPU"
    memory = f"{ours.megabytes:.0f} MB beside {theirs.megabytes:.0f} MB"
    yield f"{work}, time", ours.cpu / theirs.cpu, target, cpu
    yield f"{work}, memory", ours.megabytes / theirs.megabytes, memory_target, memory


def measure():
    """For each suite, the median of three alternating turns, after one that fills the caches."""
    for kind, sources in SUITES:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_inputs(folder, CASES, kind, sources)
            turns = [(_score(folder), cost(folder, "-c", LOAD, "scan.sarif")) for _ in range(4)]
        ours, theirs = (sorted(x, key=attrgetter("cpu"))[1] for x in zip(*turns[1:], strict=True))
        work = f"score 100,000 results, {kind} {'with' if sources else 'without'} sources"
        yield from rows(f"{work} / sarif-tools loading them", ours, theirs, 0.75, 1.0)


def tenfold():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder, CASES)
        _, small = _score(folder), _score(folder)
        write_inputs(folder, CASES * 10)
        large = _score(folder)
    yield from rows("score 1,000,000 results / 100,000", large, small, 12, 12)
