import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import msgspec
import numpy as np
import pytest

import benchlib as bl
from benchlib.errors import InputWarning
from benchlib.model import Usage
from benchlib.record.identity import code_digest
from tests.builders import ROOT

FOUND = {"title": "SQL", "cwe": 89, "file": "source.py", "line": 5}
RIGHT = (2, 0, 0, 2, 1)


def right(task):
    return [FOUND] if "sink(" in task.prompt else []


@pytest.fixture
def record(bench):
    usual = {"name": "mine", "out": bench.folder / "runs"}
    return lambda tool, **options: bl.record(tool, bench.suite, **usual | options)


@pytest.mark.parametrize(
    "answer",
    [
        lambda task: json.dumps({"findings": [FOUND]}),
        lambda task: {"findings": [FOUND]},
        lambda task: iter([FOUND]),
        lambda task: [FOUND | {"file": task.folder / "source.py", "line": np.int64(5)}],
        lambda task: [bl.Finding(path="source.py", line=5, cwes=(89,))],
    ],
)
def test_each_kind_of_answer(bench, record, answer):
    run = record(lambda task: answer(task) if "sink(" in task.files["source.py"] else [])
    assert bl.score(bench.suite, run).tp.sum() == 2
    assert bench.counts() == RIGHT
    assert "/work" not in bench.path.read_text()


def test_a_finding_comes_back_whole(record):
    finding = bl.Finding("T", "r", "a.py", 5, (89, 20), "high", "low", "D", "s", ("x",))
    finding = msgspec.structs.replace(finding, flow=(("a.py", 2),), security=False)
    finding = msgspec.structs.replace(finding, other_places=(("a.py", 3),))
    (back,) = record(lambda task: [finding], max_calls=1).attempts[0].parsed.items
    places = {"flow": ((back.path, 2),), "other_places": ((back.path, 3),)}
    assert back == msgspec.structs.replace(finding, path=back.path, **places)


def test_the_task_is_blind_and_usage_adds_up(record):
    seen = []

    def review(task):
        seen.append(f"{vars(task)} {task.files}")
        task.report(10, 1, 0.25)
        task.report(cost=0.25)
        return []

    run = record(review, max_cost=1)
    assert [attempt.usage for attempt in run.attempts] == [Usage(10, 1, 0.5)] * 2
    assert not re.search("sqli_|VULNERABLE|# the|SAFE", str(seen))


async def exits(task):
    sys.exit(3)


@pytest.mark.parametrize(
    ("review", "cause"),
    [
        (lambda task: None, "returned None"),
        (lambda task: 1 / 0, "ZeroDivisionError"),
        (lambda task: object(), "return text or a list"),
        (lambda task: task.report(cost=float("nan")), "no amount"),
        (exits, "SystemExit"),
        *[(lambda task, x=x: x, "") for x in ("", False, 0, {}, [None], [{}], [[]], ["SQL"])],
    ],
)
def test_no_failure_reads_as_clean(record, review, cause):
    with pytest.warns(InputWarning, match=f"first failure: .*{cause}"):
        run = record(review)
    assert "ok" not in {attempt.parsed.status for attempt in run.attempts}


def test_a_time_out_leaves_a_plain_function_and_cancels_an_async_one(record):
    over, cancelled = threading.Event(), threading.Event()

    async def waits(task):
        try:
            await asyncio.sleep(60)
        finally:
            cancelled.set()

    for review in (lambda task: over.wait(60), waits):
        with pytest.warns(InputWarning, match="no answer within"):
            run = record(review, name=None, timeout=0.3, max_calls=1)
        assert run.attempts[0].parsed.status == "timeout"
    over.set()
    assert cancelled.wait(30)


def test_async_calls_overlap_and_share_a_loop_inside_a_running_one(bench, record):
    together = asyncio.Barrier(4)

    async def review(task):
        await together.wait()
        return right(task)

    async def cell():
        record(review, jobs=4, repeats=2, timeout=30)

    asyncio.run(cell())
    assert bench.counts() == RIGHT


def test_ctrl_c_loses_nothing(bench, record):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    seen, over = [], threading.Event()

    def review(task):
        seen.append(1)
        if len(seen) == 3:
            os.kill(os.getpid(), signal.SIGINT)
            over.wait(60)
        return right(task)

    with pytest.raises(KeyboardInterrupt):
        record(review)
    over.set()
    assert len(bench.attempts()) == 2
    record(review)
    assert (len(seen), bench.counts()) == (5, RIGHT)


CELL = """
import functools, re
WORD, RULES, count = "sink", {"eval": 95}, 0
PATTERN = re.compile("a+")
@functools.cache
def helper(text): return WORD in text and text in {"x", "y", "z"}
class Agent:
    def __init__(self, depth): self.depth = depth
    def ask(self, text): return text[:9]
agent = Agent(depth=2)
def make(limit):
    def review(task, strict=True):
        global count
        count += 1
        return [rule for rule in RULES if helper(agent.ask(PATTERN.pattern))][:limit]
    return review
review = functools.partial(make(7), strict=False)
"""


def digest_of(cell):
    names = {"__name__": "__main__"}
    exec(cell, names)
    return code_digest(names["review"])


@pytest.mark.parametrize(
    "edit",
    [
        "sink|exec",
        "95|94",
        "a+|b+",
        " and | or ",
        ":9|:8",
        "=2|=3",
        "(7)|(8)",
        "True|0",
        "False|1",
        "[:limit]|[limit:]",
    ],
)
def test_an_edit_changes_the_digest(edit):
    assert digest_of(CELL.replace(*edit.split("|"))) != digest_of(CELL)


def test_a_restart_comments_and_counters_do_not():
    moved = "# A remark\n\n" + CELL + "count = 5\n"
    script = f"{moved}from benchlib.record.identity import *\nprint(code_digest(review))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == digest_of(CELL), done.stderr


def test_an_edited_function_never_resumes(record):
    rules = ["a"]
    first = record(lambda task: rules[:0], name=None)
    assert record(lambda task: rules[:0], name=None).path == first.path
    assert record(lambda task: rules[9:], name=None).path != first.path
    with pytest.raises(bl.InputError, match="holds another tool"):
        record(lambda task: rules[9:], name=first.name)
    rules.append("b")
    with pytest.warns(InputWarning, match="`rules` was changed in place"):
        record(lambda task: rules[:0], name=None)


def test_the_config_names_a_function(bench):
    def record():
        return json.loads(bench.start().communicate()[0])

    bench.set("helping.py", "def answer(): return []")
    bench.set(
        "mine.py", "import helping\ndef review(task):\n print('hi')\n return helping.answer()"
    )
    bench.declare(command=None, args=None, function="mine:review")
    assert (record()["statuses"], record()["calls"]) == ({"ok": 4}, 0)
    bench.set("helping.py", "def answer(): return [][:]")
    assert record()["calls"] == 4
    bench.declare(command=None, args=None, function="absent_module:review")
    assert bench.record().refused("cannot import absent_module:review")


def test_a_tools_name_and_the_options(bench, record):
    assert record("mine", dry_run=True, repeats=2, positive_only=True).needed == 4
    assert len(record("mine").attempts) == 4
    for options in ({"repeat": 2}, {"repeats": 0}):
        with pytest.raises(bl.InputError, match="repeats"):
            record("mine", **options)


def test_views_samples_series_and_gates(record, capsys):
    def reads(task):
        assert "sink(" not in task.prompt
        return [FOUND] if "sink(" in (task.folder / "source.py").read_text() else []

    run = record(reads, view="folder", sample=1)
    assert sorted(len(attempt.parsed.items) for attempt in run.attempts) == [0, 1]
    old, new = (record(right, name="nightly", fresh=True) for _ in range(2))
    assert old.path != new.path
    record(lambda task: [], name="worse", against=new, metric="recall")
    assert "worse: not measured, recall -1.000" in capsys.readouterr().err
    with pytest.raises(bl.InputError, match="against"):
        record(right, margin=0.1)


def test_the_http_service_of_the_docs(bench):
    class Service(BaseHTTPRequestHandler):
        def do_POST(self):
            files = json.loads(self.rfile.read(int(self.headers["content-length"])))["files"]
            self.send_response(200)
            self.end_headers()
            found = [FOUND] if "sink(" in files["source.py"] else []
            self.wfile.write(json.dumps({"findings": found}).encode())

    docs = (ROOT / "docs/recording.md").read_text()
    example = re.search(r"## An HTTP service.*?```python\n(.*?)```", docs, re.S)[1]
    with HTTPServer(("127.0.0.1", 0), Service) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        names = {"bl": bl, "suite": bench.suite}
        exec(example.replace("8000", str(server.server_port)), names)
        server.shutdown()
    assert bench.counts(names["run"].path) == RIGHT
    assert names["run"].path.is_relative_to(bench.folder)


def test_a_function_is_not_sent_to_a_cluster(record):
    with pytest.raises(bl.InputError, match="use --jobs in place of --scheduler"):
        record(right, scheduler="tcp://127.0.0.1:0")
