"""Planning, staging and memory on a Django release, which is downloaded and only read."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from msgspec import to_builtins

import benchlib as bl
from benchlib.record.prompts import review_prompt
from benchlib.record.staging import stage_all
from benchlib.record.tasks import agent_tasks
from benchlib.suites import cache, releases
from tests.builders import ROOT

RELEASE = ("django", "4.2.1")
CASES = 6
TOOL = {"command": "echo", "args": ['{"findings": []}']}


# A child's peak memory starts at its parent's, so a small process goes in between.
_METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def _used(folder, *words):
    """The command's CPU seconds and its peak memory in MB."""
    command = [sys.executable, "-m", "benchlib", "record", "quiet", "--view", "folder", *words]
    told = subprocess.check_output([sys.executable, "-c", _METER, *command], cwd=folder)
    seconds, kilobytes = map(float, told.split())
    return seconds, kilobytes / 1024


def _staging(path):
    """CPU seconds from a loaded suite to a folder that a tool could read."""
    suite, prompt = bl.load_suite(path), review_prompt(None, "folder")
    start = time.process_time()
    (task,) = agent_tasks(stage_all(suite, suite.cases, True, "folder", prompt), prompt, 1)
    with task.folder():
        return time.process_time() - start


def measure():
    with tempfile.TemporaryDirectory() as name, patch.dict(os.environ, BENCHLIB_CACHE=f"{name}/c"):
        folder = Path(name)
        (pin,) = releases.pin_releases("pypi", RELEASE[0], [RELEASE[1]])
        cache.fetch(pin)
        (folder / "benchlib.yaml").write_text(json.dumps({"agent": {"backends": {"quiet": TOOL}}}))
        case = {"language": "python", "pin": to_builtins(pin)}
        for count in (1, CASES):
            cases = [case | {"case_id": f"django-{n}"} for n in range(count)]
            suite = {"schema_version": 2, "cases": cases}
            (folder / f"{count}.json").write_text(json.dumps(suite))

        ours, _ = _used(folder, "--suite", "1.json", "--dry-run")
        corpus, _ = _used(folder, "--suite", ROOT / "corpus", "--dry-run")
        yield "Dry run, Django to corpus", ours / corpus, 2, f"{ours:.2f} s, {corpus:.2f} s"
        first, second = _staging(folder / "1.json"), _staging(folder / "1.json")
        yield "Staging Django again", second / first, 0.1, f"{second:.2f} s, {first:.2f} s"
        one, many = (
            _used(folder, "--suite", f"{n}.json", "--name", f"r{n}")[1] for n in (1, CASES)
        )
        yield f"Memory, {CASES} Djangos to one", many / one, 1.2, f"{many:.0f} MB, {one:.0f} MB"
