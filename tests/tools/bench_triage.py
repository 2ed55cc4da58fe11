"""Ten times the pairs and the decisions should take at most twelve times as long."""

import json
import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import benchlib as bl
from benchlib.model import Pin
from benchlib.suites import cache
from benchlib.suites.decisions import Place, Spot
from benchlib.triage.decisions import Entry, Ledger
from tests.tools.bench_score import cost

FILES, FUNCTIONS = 10, 10
REVIEWER = """
def review(task):
    lines = task.files["views_0.py"].split("\\n")
    found = [n for n, line in enumerate(lines, 1) if "render(" in line][:3]
    return [{"title": "Unescaped", "cwe": 79, "file": "views_0.py", "line": n} for n in found]
"""


def write_versions(folder, pairs):
    """One project, straight into the cache. Each version adds a line at the top of some file."""
    body = "".join(f"def view_{n}(x):\n    return render(x, {n})\n" for n in range(FUNCTIONS))
    files = {f"views_{n}.py": body.replace("view_", f"view_{n}_") for n in range(FILES)}
    cases = []
    for number in range(2 * pairs):
        pin = {
            "kind": "git",
            "name": "https://example.invalid/shop",
            "version": f"{number + 1:040x}",
        }
        source = cache.folder(Pin(**pin))
        source.mkdir(parents=True)
        for name, text in files.items():
            (source / name).write_text(text)
        changed = f"views_{number % FILES}.py"
        files[changed] = f"import part_{number}\n{files[changed]}"
        label = {"is_vulnerable": number % 2 == 0, "cwe": 89, "sink_file": changed}
        about = {"case_id": f"c{number}", "pair_id": f"p{number // 2}", "language": "python"}
        cases.append(about | label | {"pin": pin, "exhaustive": False})
    (folder / "suite.json").write_text(json.dumps({"schema_version": 2, "cases": cases}))


def seconds(pairs, decided):
    with tempfile.TemporaryDirectory() as name, patch.dict(os.environ, BENCHLIB_CACHE=f"{name}/c"):
        folder = Path(name)
        write_versions(folder, pairs)
        (folder / "reviewer.py").write_text(REVIEWER)
        words = (
            "-m",
            "benchlib",
            "record",
            "reviewer.py:review",
            "--suite",
            "suite.json",
            "--out",
            "runs",
        )
        cost(folder, *words)
        spots = (divmod(n, FUNCTIONS) for n in range(decided))
        places = [Place("c0", f"views_{file}.py", (Spot(2 * n + 2, (79,)),)) for file, n in spots]
        entries = [Entry(x, "false" if n % 2 else "real") for n, x in enumerate(places)]
        Ledger(bl.load_suite(folder / "suite.json")).decide(entries, "bench")
        taken = {"record": cost(folder, *words).cpu}
        (carried := folder / "suite.carried.jsonl").unlink()  # so that `fetch` works it all out
        suite = ("--suite", "suite.json")
        taken["suite fetch"] = cost(folder, "-m", "benchlib", "suite", "fetch", *suite).cpu
        taken["score"] = cost(folder, "-m", "benchlib", "score", "runs", *suite).cpu
        row = bl.summarize(bl.score(folder / "suite.json", folder / "runs")).iloc[0]
        assert (row.confirmed, row.fp) == (4 * pairs, 2 * pairs)
        return taken, carried.stat().st_size


def measure():
    (small, _), (large, size) = seconds(50, 10), seconds(500, 100)
    for name in small:
        figures = f"{large[name]:.2f} s beside {small[name]:.2f} s of CPU; {size >> 10} KiB carried"
        yield (
            f"{name}, 500 pairs and 100 decisions / a tenth",
            large[name] / small[name],
            12,
            figures,
        )
