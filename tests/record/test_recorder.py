import fcntl
import json
import resource
import signal
import subprocess

import pytest

from benchlib import record
from benchlib.errors import InputError
from benchlib.readers import load_runs
from benchlib.record import commands, runs
from tests.builders import case, write_suite

PERFECT = (2, 0, 0, 2, 1)
NOTHING = (0, 0, 2, 0, 0)  # flaws are misses, and a safe case is no true negative


def priced(text):
    return json.dumps({"type": "result", "result": text, "total_cost_usd": 0.25})


def test_one_command_gives_a_score_and_the_second_costs_nothing(bench):
    result = bench.run("record", "mine", *bench.options[:-1], "--repeats", 2, "--jobs", 3)
    assert result.code == 0
    assert result.out.split("\n")[1].split()[:5] == ["mine", "2", "0", "0", "2"]
    saved = bench.path.read_text()
    assert bench.record("--repeats", 2).json["calls"] == 0
    assert (len(bench.seen()), bench.path.read_text(), bench.counts()) == (8, saved, PERFECT)
    assert bench.record("--repeats", 3).json["calls"] == 4
    assert str(bench.folder) not in saved
    assert not any(seen["cwd"] in saved for seen in bench.seen())


def test_a_dry_run_counts_and_writes_nothing(bench):
    assert bench.record("--dry-run", "--repeats", 3).json["needed"] == 12
    assert (bench.seen(), bench.path.parent.exists()) == ([], False)


def test_a_cap_on_calls_leaves_the_rest_not_attempted(bench):
    assert bench.record("--max-calls", 3).json["statuses"] == {"ok": 3, "not_attempted": 1}
    assert bench.counts()[4] == 0.75
    assert bench.record("--dry-run").json["needed"] == 1


def test_a_cap_on_cost(bench):
    bench.set("say", priced('{"findings": []}'))
    result = bench.record("--max-cost", 0.5).json
    assert (result["calls"], result["cost"]) == (2, 0.5)


@pytest.mark.parametrize("say", ['{"findings": []}', "Some prose."])
def test_a_cap_on_cost_stops_a_tool_that_tells_none(bench, say):
    bench.set("say", say)
    result = bench.record("--max-cost", 5)
    assert result.json["calls"] == 1
    assert "reports no cost" in result.err


@pytest.mark.parametrize(
    ("say", "code", "status"),
    [
        ("", 0, "empty"),
        ('{"findings": []}', 3, "agent_error"),
        ('{"findings": [{"title": "SQ', 0, "truncated"),
        ("I'm sorry, but I can't help with that.", 0, "refused"),
    ],
)
def test_a_failure_is_not_clean_and_is_done_again(bench, say, code, status):
    bench.set("say", say)
    bench.set("code", code)
    result = bench.record()
    assert (result.code, result.json["statuses"], bench.counts()) == (1, {status: 4}, NOTHING)
    bench.set("say", None)
    bench.set("code", None)
    assert (bench.record().json["calls"], bench.counts()) == (4, PERFECT)


def test_the_cause_that_an_agent_prints_is_shown(bench):
    bench.set("say", json.dumps({"type": "result", "is_error": True, "result": "Please log in"}))
    bench.set("code", 1)
    assert "Please log in" in bench.record("--max-calls", 1).err


def test_a_retry_carries_the_cost_of_the_failure(bench):
    for text in ("Some prose.", '{"findings": []}'):
        bench.set("say", priced(text))
        bench.record("--case", "sqli_bad_1")
    assert [(x.parsed.status, x.usage.cost) for x in bench.attempts()] == [("ok", 0.5)]


def test_a_new_version_or_prompt_is_a_new_run(bench):
    bench.set("other.txt", "Find flaws.")
    changes = (["--tool-version", "1"], ["--tool-version", "2"], [], ["--prompt", "other.txt"])
    for change in (*changes, ["--no-blind"]):
        assert bench.record("--max-calls", 1, *change).json["calls"] == 1
    runs = load_runs(bench.path.parent)
    assert [len(run.attempts) for run in runs] == [1] * 5
    assert sorted(run.blind for run in runs) == [False, True, True, True, True]
    assert bench.record("--name", "mine-1").refused("mine-1.jsonl", "another --name")


def test_a_changed_source_is_stale_and_alone_is_recorded_again(bench):
    bench.record()
    bench.set("suite/python/sqli_bad_1.py", "changed()\n")
    scored = bench.run("score", bench.path, "--suite", bench.suite)
    assert "stale" in scored.err
    assert "sqli_bad_1" in scored.err
    assert bench.counts() == (1, 0, 0, 2, 1)
    assert (bench.record().json["calls"], bench.counts()) == (1, (1, 0, 1, 2, 1))


def test_filters_set_the_scope(bench):
    bench.record("--positive-only")
    assert bench.counts() == (2, 0, 0, 0, 1)
    assert (bench.record().json["calls"], bench.counts()) == (2, PERFECT)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_stopped_recorder_loses_no_finished_attempt(bench, how):
    bench.set("hold", 3)
    # A test run in the background would pass on that Ctrl-C is ignored.
    process = bench.start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    bench.until(lambda: len(bench.seen()) == 3)
    process.send_signal(how)
    _, err = process.communicate(timeout=60)
    if how != signal.SIGKILL:
        assert (process.returncode, "Traceback" in err) == (130, False)
        assert bench.ended(bench.seen()[2]["pid"])
    assert bench.until(lambda: bench.ended(bench.seen()[2]["pid"]))  # after SIGKILL too
    assert [each.parsed.status for each in bench.attempts()] == ["ok", "ok"]
    bench.set("hold", None)
    assert (bench.record().json["calls"], bench.counts()) == (2, PERFECT)


@pytest.mark.parametrize(("cut", "end", "calls"), [(1, b"", 0), (40, b"", 1), (40, b"\n", 1)])
def test_a_torn_last_line(bench, cut, end, calls):
    bench.record()
    bench.path.write_bytes(bench.path.read_bytes()[:-cut] + end)
    assert bench.counts()[4] == (4 - calls) / 4
    assert (bench.record().json["calls"], bench.counts()) == (calls, PERFECT)
    assert len([json.loads(line) for line in bench.path.read_text().splitlines()]) == 6


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recording_saved_again_by_an_editor_is_resumed(bench, encoding):
    bench.record("--max-calls", 3)
    bench.path.write_text(bench.path.read_text(), encoding, newline="\r\n")
    assert (bench.record().json["calls"], bench.counts()) == (1, PERFECT)


def test_a_full_disk(bench):
    bench.declare(command="sh", args=["-c", "echo '{\"findings\": []}'"])
    bench.record("--repeats", 5, "--max-calls", 18)
    before = bench.path.read_bytes()
    room = len(before) + len(before.splitlines()[-1]) * 3 // 2  # for one attempt and a half
    process = bench.start(
        "--repeats", 5, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    _, err = process.communicate(timeout=60)
    assert (process.returncode, err.count("\n"), "make room" in err) == (2, 1, True)
    assert bench.path.read_bytes().startswith(before)
    assert bench.path.read_bytes().endswith(b"}\n")
    assert (len(bench.attempts()), bench.record("--repeats", 5).json["calls"]) == (19, 1)


def test_two_recorders_make_each_call_once(bench):
    bench.set("hold", 2)
    first = bench.start()
    bench.until(lambda: len(bench.seen()) == 2)
    second = bench.start()
    with pytest.raises(subprocess.TimeoutExpired):
        second.wait(1.5)
    bench.set("hold", None)
    calls = [json.loads(each.communicate(timeout=60)[0])["calls"] for each in (first, second)]
    assert (calls, len(bench.seen()), bench.counts()) == ([4, 0], 4, PERFECT)


@pytest.mark.parametrize(("then", "status"), [("wait", "timeout"), ("exit", "ok")])
def test_the_whole_process_group_is_ended(bench, then, status):
    child = bench.folder / "child"
    script = f"trap '' TERM; sleep 600 & echo $! > {child}; echo '{{\"findings\": []}}'; {then}"
    bench.declare(command="sh", args=["-c", script])
    result = bench.record("--case", "sqli_good_1", "--timeout", 0.5 if then == "wait" else 60)
    assert result.json["statuses"] == {status: 1}
    assert bench.until(lambda: bench.ended(child.read_text().strip()))


def test_endless_output_is_cut_off(bench, monkeypatch):
    monkeypatch.setattr(commands, "MAX_OUTPUT_BYTES", 1000)
    bench.declare(command="sh", args=["-c", "while :; do echo '[]'; done"])
    assert bench.record("--case", "sqli_good_1").json["statuses"] == {"agent_error": 1}
    assert bench.path.stat().st_size < 10_000


@pytest.mark.parametrize("blind", ["--blind", "--no-blind"])
def test_a_scanner_gets_the_whole_suite_at_once(bench, blind):
    bench.declare("scan", kind="scanner")
    assert (bench.record(blind).json["calls"], bench.counts()) == (1, PERFECT)
    assert len(bench.seen()[0]["files"]) == 4
    paths = {finding.path for each in bench.attempts() for finding in each.parsed.items}
    assert paths == {"sqli_bad_1.py", "sqli_bad_2.py"}


def test_a_file_that_a_scanner_cannot_read_is_not_clean(bench):
    bench.declare("scan", kind="scanner")
    bench.set("suite/python/sqli_good_1.py", "broken(\n")
    bench.set("suite/python/sqli_bad_1.py", "broken(\n\n\n\nsink(query)\n")
    assert bench.record().json["statuses"] == {"ok": 2, "partial": 2}
    assert bench.counts()[:4] == (2, 0, 0, 1)
    bench.set("say", "Crash.")
    bench.record()
    assert len(bench.seen()[1]["files"]) == 2
    assert bench.counts()[:4] == (2, 0, 0, 1)  # a failed retry takes no finding back


@pytest.mark.parametrize(
    ("say", "code"),
    [
        ("", 0),
        ("Traceback", 0),
        ('{"results": [], "errors": []}', 2),
        ('{"results": [{"check_id": "CWE-89", "path": "source.py"}]}', 0),
    ],
)
def test_a_failed_scan_is_not_clean(bench, say, code):
    bench.declare("scan", kind="scanner")
    bench.set("say", say)
    bench.set("code", code)
    assert (bench.record().json["statuses"], bench.counts()) == ({"tool_error": 4}, NOTHING)


@pytest.mark.parametrize("kind", ["agent", "scanner"])
def test_a_project_keeps_its_inner_names_and_loses_the_answers(bench, kind):
    withheld = ["AGENTS.md", "CLAUDE.md", ".claude/settings.json", ".cursorrules", "README.txt"]
    withheld += ["ground_truth.json", "opencode.json", ".git/hooks/pre-commit"]
    sources = {f"shop/{name}": "sqli" for name in withheld}
    sources |= {"shop/db/query.py": "sink(q)  # sqli\n", "shop/app.py": "", "shop/go.mod": "its"}
    write_suite(bench.suite, [case("shop", file="shop")], sources)
    bench.declare(*["scan"] * (kind == "scanner"), kind=kind, files={"go.mod": "ours"})
    assert bench.record().code == 0
    files = bench.seen()[0]["files"]
    assert files.pop("go.mod") == "ours"
    inner = {name.split("/", kind == "scanner")[-1]: text for name, text in files.items()}
    assert inner == {"app.py": "", "db/query.py": "sink(q)\n"}
    assert [finding.path for finding in bench.attempts()[0].parsed.items] == ["db/query.py"]


def test_calls_go_pair_by_pair_and_repeat_by_repeat(bench):
    names = {f"{word}_{n}": word == "bad" for n in range(10) for word in ("bad", "good")}
    cases = [case(name, flawed, pair_id=name[-1]) for name, flawed in names.items()]
    write_suite(bench.suite, cases, {f"python/{name}.py": f"{name}()" for name in names})
    for cap in (7, 15):
        assert bench.record("--repeats", 2, "--max-calls", cap).json["calls"] == cap
    attempts = bench.attempts()
    assert [each.repeat for each in attempts] == [1] * 20 + [2] * 2
    assert [x.case[-1] for x in attempts[::2]] == [x.case[-1] for x in attempts[1::2]]
    assert {names[each.case] for each in attempts[::2]} == {True, False}


def test_a_scanner_that_prints_findings_and_fails_exits_1(bench):
    bench.declare("scan", kind="scanner")
    bench.set("code", 2)
    for more in ([], [], ["--max-calls", 0]):
        result = bench.record(*more)
        assert (result.code, result.json["statuses"]) == (1, {"partial": 4})
    bench.set("code", None)
    assert [bench.record().code for _ in range(2)] == [0, 0]


def test_only_the_recording_is_left_behind(bench):
    bench.record()
    assert list(bench.path.parent.iterdir()) == [bench.path]


def test_a_repaired_recording_is_still_locked(bench):
    bench.record("--max-calls", 2)
    bench.path.write_bytes(bench.path.read_bytes()[:-40])
    bench.set("hold", 3)
    first = bench.start()
    bench.until(lambda: len(bench.seen()) == 3)
    with bench.path.open("a") as file, pytest.raises(BlockingIOError):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    bench.set("hold", None)
    assert json.loads(first.communicate(timeout=60)[0])["calls"] == 3


@pytest.mark.parametrize("end", ["\n", ""])
@pytest.mark.parametrize("start", [0, 4])
@pytest.mark.parametrize("more", [[], ["--name", "mine"], ["--dry-run"]])
def test_a_merge_conflict_is_named_and_left_alone(bench, start, more, end):
    bench.record()
    lines = bench.path.read_text().splitlines(keepends=True)
    shared, side = "".join(lines[:start]), "".join(lines[start:])
    bench.path.write_text(text := f"{shared}<<<<<<< HEAD\n{side}=======\n{side}>>>>>>> theirs{end}")
    assert bench.record(*more).refused("mine.jsonl", "conflict")
    assert (bench.path.read_text(), list(bench.path.parent.iterdir())) == (text, [bench.path])


@pytest.mark.parametrize("form", ["{}>>>>>>> theirs", "<<<<<<< HEAD\n{}", "{}=======\r\n"])
def test_the_journal_does_not_take_a_lone_marker_for_a_torn_line(bench, form):
    bench.record("--max-calls", 1)
    bench.path.write_bytes(before := form.format(bench.path.read_text()).encode())
    opening = runs.hold_recording(bench.path.parent, lambda: bench.path, None)
    with pytest.raises(InputError, match="merge conflict"), opening:
        pass
    assert bench.path.read_bytes() == before


@pytest.mark.parametrize("end", [b"", b"\n"])
def test_a_line_torn_inside_a_character_leaves_the_others_as_they_are(bench, end):
    bench.set("say", '{"findings": [{"title": "café", "cwe": 89}]}')
    bench.record()
    before = bench.path.read_bytes()
    bench.path.write_bytes(before[: before.rindex("é".encode()) + 1] + end)
    with pytest.warns(UserWarning, match="cut off"):
        assert [each.parsed.items[0].title for each in bench.attempts()] == ["café"] * 3
    assert bench.record().json["calls"] == 1
    assert bench.path.read_bytes().splitlines()[:-1] == before.splitlines()[:-1]


def test_one_function_does_what_the_command_does(bench):
    assert record("mine", bench.suite, out="runs", dry_run=True).needed == 4
    assert len(record("mine", bench.suite, out="runs", max_calls=3).attempts) == 3
    assert (bench.record().json["calls"], bench.counts()) == (1, PERFECT)
