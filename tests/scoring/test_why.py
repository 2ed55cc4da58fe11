"""The cause of a miss, from steps, prompts and access times."""

import json
import sys

import pytest

import benchlib as bl
from benchlib.model import Attempt, Parsed, Run, Step
from benchlib.readers.agent import read_answer
from benchlib.readers.streams import read_atif
from benchlib.record import traces
from benchlib.scoring import calls
from tests.builders import ROOT, SHOP, case, claude_stream, write_shop, write_suite

DB = SHOP["db.py"].splitlines()
FLAW = DB[39]


@pytest.fixture
def shop(tmp_path):
    return bl.load_suite(write_shop(tmp_path / "suite"))


def numbered(form, first, last):
    return "\n".join(form.format(n, DB[n - 1]) for n in range(first, last + 1))


def cause_of(suite, *steps, findings=()):
    attempt = Attempt("shop", 1, Parsed("ok", findings, steps=steps))
    (row,) = bl.misses(suite, Run("r", (attempt,), view="folder", blind=True)).itertuples()
    return row.cause + " (hit)" * row.search_hit


def record(suite, review, view="folder", name="r", **options):
    out = suite.root.parent / "runs"
    return bl.record(review, suite, view=view, name=name, out=out, progress=False, **options)


def command(suite, script, *args, kind="agent"):
    tool = {"command": sys.executable, "args": ["-S", "-c", script, *args], "kind": kind}
    config = suite.root.parent / "tools.yaml"
    config.write_text(json.dumps({"agent": {"backends": {"mine": tool}}}))
    return record(suite, "mine", "folder" if kind == "agent" else "source", config=config)


@pytest.mark.parametrize(
    "form", ["{1}", "{0:>6}\t{1}", "{0}→{1}", "{0}: {1}", "{0:05}| {1}", "L{0}: {1}", "{0} {1}\r"]
)
def test_lines_are_known_however_they_are_numbered(shop, form):
    assert cause_of(shop, Step("read", "db.py", numbered(form, 30, 40))) == "read"
    assert cause_of(shop, Step("read", "db.py", numbered(form, 1, 39))) == "partly read"


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (Step("read", "app.py", SHOP["app.py"]), "not opened"),
        (Step("bash", "ls -l db.py", "db.py"), "not opened"),
        (Step("read", "db.py", "denied", failed=True), "not opened"),
        (Step("bash", "cat *.py", "".join(SHOP.values())), "read"),
        (Step("get", "db.py", json.dumps({"text": SHOP["db.py"]})), "read"),
        (Step("Grep", "execute", f"/staged/db.py:40:{FLAW}"), "read (hit)"),
        (Step("grep", "execute", f"/staged/db.py:\n  Line 40: {FLAW}"), "read (hit)"),
        (Step("bash", "rg execute", f"db.py:{FLAW}"), "read (hit)"),
        (Step("grep", "search", f"db.py:39:{DB[38]}"), "not opened (hit)"),
        (Step("bash", "find . | xargs grep -n exec", f"./db.py:40:{FLAW}"), "read (hit)"),
        (Step("bash", "cat db.py | grep exec", FLAW), "read (hit)"),
        (
            Step("bash", "rg -n import; head -1 db.py", f"app.py:1:import db\n{DB[0]}"),
            "partly read",
        ),
        (Step("read", "app.py", "[" * 900 + "]" * 900), "not opened"),
        (Step("read", "db.py", DB[0], cut=True), "unknown"),
        (Step("read", "app.py", "import", cut=True), "not opened"),
        (Step("bash", "cat *", "import", cut=True), "unknown"),
        (Step("read", "db.py", "a summary of the file"), "unknown"),
        (Step("look", "", f"<line>{FLAW}</line>"), "unknown"),
        (Step("Task", "review it", "All is well."), "unknown"),
        (Step("read_file", '{"file_path": "db.py"}', summary=True), "read"),
        (Step("read_file", '{"file_path": "db.py", "end_line": 9}', summary=True), "partly read"),
        (Step("grep_search", '{"pattern": "EXECUTE"}', summary=True), "read (hit)"),
        (Step("grep_search", '{"pattern": "print"}', summary=True), "not opened"),
        (Step("grep_search", '{"pattern": "def "}', summary=True), "unknown"),  # with its context
        (Step("grep_search", '{"pattern": "(a+)+$"}', summary=True), "unknown"),
    ],
)
def test_one_step(shop, step, cause):
    assert cause_of(shop, step) == cause


def test_the_same_line_elsewhere_is_not_the_labelled_one(tmp_path):
    twice = "\n".join([*DB[:9], FLAW, *DB[10:]]) + "\n"
    suite = write_shop(tmp_path, {"db.py": twice, "old/db.py": f"import old_things\n{FLAW}\n"})
    lines = twice.splitlines()
    assert cause_of(suite, Step("bash", "head -12 db.py", "\n".join(lines[:12]))) == "partly read"
    assert cause_of(suite, Step("bash", "tail -2 db.py", "\n".join(lines[-2:]))) == "read"
    assert cause_of(suite, Step("bash", "sed -n 10p db.py", FLAW)) == "unknown"
    assert cause_of(suite, Step("read", "old/db.py", f"import old_things\n{FLAW}")) == "not opened"


def test_one_of_several_labelled_lines_is_only_a_part(tmp_path):
    entry = case("shop", file="shop", sink_file="db.py", expected_sink_lines=[2, 40])
    suite = write_suite(tmp_path, [entry], {"shop/db.py": SHOP["db.py"]})
    start, end = (Step("read", "db.py", numbered("{1}", *x)) for x in ((1, 9), (35, 40)))
    assert cause_of(suite, start) == "partly read"
    assert cause_of(suite, start, end) == "read"


def test_a_near_miss_is_in_the_labelled_file(shop):
    read = Step("read", "app.py", SHOP["app.py"])
    elsewhere, there = (bl.Finding("x", path=x, line=40, cwes=(79,)) for x in ("app.py", "db.py"))
    assert cause_of(shop, read, findings=(elsewhere,)) == "not opened"
    assert cause_of(shop, read, findings=(there,)) == "wrong class"


def test_a_stream_gives_its_steps_and_a_lone_result_gives_none(shop):
    raw = claude_stream(*[("/staged/db.py", numbered("{}\t{}", 1, 21))] * 2)
    run = record(shop, lambda task: (task.files, raw)[1])
    assert bl.steps(run)[["tool", "said", "wasted"]].to_numpy().tolist() == [
        ["Read", "Next.", False],
        ["Read", "Next.", True],
    ]
    assert list(bl.misses(shop, run).cause) == ["partly read"]
    assert bl.summarize_steps(shop, run).iloc[0].tolist() == ["r", 0.5, 2, 1, 0]
    assert read_answer(raw.split("\n")[-1]).steps is None


def test_stored_samples(shop):
    """The real gemini against the mock model of tests/agents, and a function that logs."""
    runs = [ROOT / f"tests/record/samples/{x}.jsonl" for x in ("gemini-reading", "logged-steps")]
    assert list(bl.misses(shop, runs).cause) == ["read", "partly read", "read", *["not opened"] * 2]


def test_a_stream_may_be_longer_than_an_answer(monkeypatch):
    monkeypatch.setattr("benchlib.readers.pieces.MAX_CHARS", 1000)
    assert read_answer(claude_stream(("db.py", SHOP["db.py"]))).status == "ok"


def test_a_function_logs_and_is_redacted(shop, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "a-very-secret-value")

    def review(task):
        task.log("read", {"path": task.folder / "db.py"}, task.files["db.py"])
        task.log("env", "", "a-very-secret-value", said="That looks safe. Now app.py.")
        return []

    run = record(shop, review)
    assert list(bl.steps(run).input) == ['{"path": "/staged/db.py"}', ""]
    assert "secret-value" not in run.path.read_text()
    assert bl.misses(shop, run)[["cause", "said"]].iloc[0].tolist() == ["read", "That looks safe."]


def test_a_step_that_was_cut_to_be_stored_proves_nothing(shop, monkeypatch):
    monkeypatch.setattr(traces, "MAX_STEP_CHARS", 300)
    run = record(shop, lambda task: task.log("read", "db.py", task.files["db.py"]) or [])
    assert [len(x) for x in bl.steps(run).output] == [300]
    assert list(bl.misses(shop, run).cause) == ["unknown"]


@pytest.mark.parametrize(
    ("view", "review", "cause"),
    [
        ("source", lambda task: [], "read"),
        ("source", lambda task: task.log("ask", "", task.prompt[:9]) or [], "read"),
        ("source", lambda task: task.log("ls", "", "db.py") or [], "not opened"),
        ("folder", lambda task: (task.folder / "app.py").read_text() and [], "not opened"),
        ("folder", lambda task: task.files and [], "unknown"),
        ("folder", lambda task: 1 / 0, "failed"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*agent_error")
def test_prompts_and_access_times(shop, view, review, cause):
    assert list(bl.misses(shop, record(shop, review, view)).cause) == [cause]


def test_access_times_that_do_not_move_prove_nothing(shop, monkeypatch):
    monkeypatch.setattr(traces, "_is_unopened", lambda path, changed: True)
    assert list(bl.misses(shop, record(shop, lambda task: [])).cause) == ["unknown"]


@pytest.mark.parametrize(("changed", "cause"), [(38, "read"), (2, "partly read")])
def test_a_diff_shows_only_its_hunks(tmp_path, changed, cause):
    cases = [case("a", pair_id="p", expected_sink_lines=[40]), case("b", False, pair_id="p")]
    other = SHOP["db.py"].replace(f"number {changed}'", "'")
    write_suite(tmp_path / "s", cases, {"python/a.py": SHOP["db.py"], "python/b.py": other})
    suite = bl.load_suite(tmp_path / "s")
    assert list(bl.misses(suite, record(suite, lambda task: [], "diff")).cause) == [cause]


@pytest.mark.parametrize(("end", "cause"), [(None, "partly read"), (-9, "unknown")])
def test_a_command_writes_atif(shop, end, cause):
    call = {"tool_call_id": "c", "function_name": "view", "arguments": {"path": "db.py"}}
    step = {"step_id": 1, "source": "agent", "message": "", "tool_calls": [call]}
    step["observation"] = {"results": [{"source_call_id": "c", "content": DB[0]}]}
    trace = json.dumps({"schema_version": "ATIF-v1.6", "steps": [step]})[:end]
    script = (
        f"import sys; open('db.py').read(); open(sys.argv[1], 'w').write({trace!r}); print('[]')"
    )
    assert list(bl.misses(shop, command(shop, script, "{trace}")).cause) == [cause]


@pytest.mark.parametrize(("opened", "cleared"), [("*", 2), ("app", 0), ("none", 0)])
def test_what_a_scanner_never_opened_is_not_clean(tmp_path, opened, cleared):
    kinds = {"a": True, "b": False, "c": False}
    cases = [case(name, flawed, file=name, sink_file="db.py") for name, flawed in kinds.items()]
    files = {f"{name}/{file}": text for name in kinds for file, text in SHOP.items()}
    suite = bl.load_suite(write_suite(tmp_path / "s", cases, files))
    script = f"import glob; [open(x).read() for x in glob.glob('*/{opened}.py')]; print('[]')"
    run = command(suite, script, kind="scanner")
    assert bl.score(suite, run).tn.sum() == cleared
    assert list(bl.misses(suite, run).cause) == ["unknown" if cleared else "not opened"]


@pytest.mark.parametrize(
    ("tool", "given", "reached"),
    [
        ("Read", '{"file_path": "/staged/a/../db.py"}', ""),
        ("Grep", '{"pattern": "../|/etc/passwd|https://x", "path": "."}', ""),
        ("command_execution", "/bin/bash -lc \"rg -n '/etc/passwd|git log' . 2>/dev/null\"", ""),
        ("bash", "cd lib && sed -n '/def/,/^$/p' ../db.py; grep /login app.py", ""),
        ("Read", '{"file_path": "../labels.json"}', "another folder"),
        ("Glob", '{"pattern": "/usr/lib/**/db.py"}', "another folder"),
        ("command_execution", "/bin/bash -lc 'ls; grep -r execute ~/notes'", "another folder"),
        ("Bash", '{"command": "git --no-pager log -p"}', "git history"),
        ("read", ".git/HEAD", "git history"),
        ("shell", '{"command": ["bash", "-lc", "pip download shop"]}', "network"),
        ("WebFetch", '{"url": "https://example.org"}', "network"),
    ],
)
def test_reaching_outside(tool, given, reached):
    assert calls.outside(Step(tool, given)) == reached


def test_a_failed_gate_and_the_command_say_why(tmp_path, run):
    names = [f"c{n}" for n in range(12)]
    cases = [case(x, file=x, sink_file="db.py", expected_sink_lines=[40]) for x in names]
    files = {f"{name}/{file}": text for name in names for file, text in SHOP.items()}
    suite = bl.load_suite(write_suite(tmp_path / "s", cases, files))

    def reading(*wanted):
        def review(task):
            for name in wanted:
                task.log("read", name, task.files.get(name, ""))
            return [{"title": "SQL", "cwe": 89, "file": "db.py", "line": 40}] * ("db.py" in wanted)

        return review

    old = record(suite, reading("app.py", "db.py", "x.py"), name="old")
    new = record(suite, reading("app.py", "../x"), name="new")
    with pytest.warns(UserWarning, match="new: 12 of the attempts .* reached outside"):
        change = bl.compare(bl.score(suite, [old, new]), "old", "new")
    assert change.answer == "failed"
    assert (
        "12 of the 12 lost flaws are in files that it no longer opens; "
        "it makes 2 calls a case, down from 3."
    ) in change.outcome.notes
    row = run("why", new.path, "--suite", suite.root, "--json").json[0]
    assert row.items() >= {"run": "new", "case": "c0", "repeat": 1, "cause": "not opened"}.items()
    assert "another folder" in run("why", new.path, "--suite", suite.root).out


def test_a_case_shows_its_steps_unless_the_source_is_hidden(shop, monkeypatch):
    def review(task):
        task.log("peek", "db.py", numbered("{1}", 5, 20), said="<b>Look</b>")
        return []

    run = record(shop, review)
    page = bl.show_case(shop, run, "shop").markup
    for part in ("peek db.py", "&lt;b&gt;Look", "Lines read: db.py 5\u201320", "partly read"):
        assert part in page
    monkeypatch.setenv("BENCHLIB_NO_SOURCE", "1")
    page = bl.show_case(shop, run, "shop").markup
    assert not [part for part in ("peek", "Look", "COLUMN") if part in page]


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (Step("bash", "grep -rn exec .", f"db.py:40:\x1b[01;31m{FLAW}\x1b[m"), "read (hit)"),
        (Step("bash", "grep -rno 'exec.*' .", f"db.py:40:{FLAW[-9:]}"), "unknown"),
        (Step("bash", "grep -ro 'exec.*' .", f"db.py:{FLAW[-20:]}"), "unknown"),
        (Step("bash", "grep -rc exec .", "db.py:40"), "not opened"),
        (Step("research_file", "db.py", SHOP["db.py"]), "read"),
        (Step("read_file", '{"file_path": "db.py", "limit": 9}', summary=True), "unknown"),
    ],
)
def test_output_in_another_form_is_no_reason_to_guess(shop, step, cause):
    assert cause_of(shop, step) == cause


def test_a_line_that_was_escaped_or_redacted_may_have_been_shown(tmp_path):
    suite, last = write_shop(tmp_path, {"db.py": SHOP["db.py"] + "close_everything()\n"}), DB[38]
    altered = Step("read", "db.py", f"{last}\n[redacted]\nclose_everything()")
    assert cause_of(suite, altered) == "unknown"
    assert cause_of(suite, Step("read", "db.py", f"{last}\n[the end]")) == "partly read"


def test_a_secret_is_redacted_though_json_escapes_it(shop, monkeypatch):
    secret = 'first-line\nsecond "lïne" \\ end'
    monkeypatch.setenv("MY_PRIVATE_KEY", secret)
    logged = record(shop, lambda task: task.log("env", "", {"env": secret}) or [])
    streamed = record(shop, lambda task: claude_stream((".env", secret)), name="s")
    for run in (logged, streamed):
        assert "[redacted]" in bl.steps(run).output[0]
        assert "first-line" not in run.path.read_text()


@pytest.mark.parametrize(("opened", "cause"), [("app.py", "not opened"), ("db.py", "unknown")])
def test_a_function_that_reads_files_in_place_of_the_prompt(shop, opened, cause):
    run = record(shop, lambda task: (task.folder / opened).read_text() and [], "source")
    assert list(bl.misses(shop, run).cause) == [cause]


def test_source_that_a_trajectory_hands_to_the_model_is_read(shop):
    steps = [{"source": "user", "message": SHOP["db.py"]}, {"source": "agent", "message": "Fine."}]
    assert cause_of(shop, *read_atif(json.dumps({"steps": steps}))) == "read"


def test_steps_that_show_an_unopened_file_disprove_the_access_times(shop):
    def review(task):  # as through a cache, or a read-only mount
        task.log("read", "db.py", DB[0])
        task.log("read", "db.py", None)
        return []

    assert list(bl.misses(shop, record(shop, review)).cause) == ["unknown"]


@pytest.mark.parametrize(
    "scan",
    [
        "time.sleep(0.02); was = os.stat(db); open(db).read(); found = []; "
        "os.utime(db, ns=(was.st_atime_ns, was.st_mtime_ns))",
        "at = {'artifactLocation': {'uri': db}, 'region': {'startLine': 1}}; "
        "found = [{'ruleId': 'CWE-79', 'locations': [{'physicalLocation': at}]}]",
    ],
    ids=["puts the time back", "reports from a cache"],
)
def test_a_sound_scan_is_not_unread(shop, scan):
    start = "import glob, json, os, time; (db,) = glob.glob('*/db.py')"
    sarif = "{'version': '2.1.0', 'runs': [{'tool': {'driver': {'name': 's'}}, 'results': found}]}"
    script = f"{start}; open(db[:-5] + 'app.py').read(); {scan}; print(json.dumps({sarif}))"
    run = command(shop, script, kind="scanner")
    assert run.attempts[0].parsed.status == "ok"
    assert run.attempts[0].parsed.skipped_paths == ()
    assert "not opened" not in set(bl.misses(shop, run).cause)
