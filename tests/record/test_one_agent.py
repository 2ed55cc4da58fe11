"""A run is one agent: it is not resumed by another, and it stops when its own is not there."""

import json
import os
import re
import socket
import threading
import time
from pathlib import Path

import pytest

import benchlib as bl
from benchlib.record import inputs, stops
from benchlib.record.tools import declared
from tests.builders import case, write_suite
from tests.record.test_apis import CHAT, error, serve  # noqa: F401

SCRIPT = """#!/bin/sh\necho '{"findings": []}'\n"""


@pytest.fixture
def scripted(bench):
    bench.set("review.sh", SCRIPT)
    bench.set("system.txt", "Report every flaw.")
    (bench.folder / "review.sh").chmod(0o755)
    bench.declare(command="./review.sh", args=["system.txt"])
    return bench


@pytest.mark.parametrize(
    ("settings", "edited"),
    [
        ({"command": "./review.sh", "args": []}, "review.sh"),
        ({"command": "sh review.sh", "args": []}, "review.sh"),
        ({"args": ["review.sh", "--system", "system.txt"]}, "system.txt"),
        ({"args": ["review.sh", "--system=system.txt"]}, "system.txt"),
        ({"args": ["review.sh"], "env": {"SYSTEM": "$HOME/../system.txt"}}, "system.txt"),
    ],
)
def test_an_edited_file_starts_a_new_run(scripted, settings, edited):
    (scripted.folder / "home").mkdir()
    scripted.declare(**{"command": "sh"} | settings)
    scripted.record("--max-calls", 2)
    before = Path(edited).read_text()
    scripted.set(edited, f"{before}\n# Report less.")
    assert scripted.record("--name", "mine").refused(f"{edited} changed")
    assert scripted.record("--dry-run").json["needed"] == 4
    scripted.set(edited, before)
    assert scripted.record("--dry-run").json["needed"] == 2


def test_a_variable_starts_a_new_run_and_a_key_does_not(scripted, monkeypatch):
    env = {"MODEL": "$REVIEW_MODEL", "API_KEY": "${MINE}", "MAX_TOKENS": "$LIMIT"}
    scripted.declare(command="./review.sh", args=[], env=env)
    for name in ("REVIEW_MODEL", "MINE", "LIMIT"):
        monkeypatch.setenv(name, "first-value")
    scripted.record("--max-calls", 2)
    assert "first-value" not in scripted.path.read_text()
    for name, needed in (("REVIEW_MODEL", 4), ("LIMIT", 4), ("MINE", 2)):
        monkeypatch.setenv(name, "other")
        assert scripted.record("--dry-run").json["needed"] == needed
        monkeypatch.setenv(name, "first-value")


@pytest.mark.parametrize("exists", [False, True])
def test_a_file_that_the_agent_writes_is_not_the_agent(scripted, exists):
    scripted.set("review.sh", SCRIPT + 'echo call >> "$1"\n')
    if exists:
        scripted.set("calls.txt", "")
    scripted.declare(command="./review.sh", args=[str(scripted.folder / "calls.txt")])
    assert [scripted.record("--max-calls", 3).json["calls"] for _ in range(3)] == [3, 1, 0]


def test_an_edit_during_the_run_stops_it(scripted):
    edit = f'[ -e {scripted.folder}/once ] && echo more >> "$1"; touch {scripted.folder}/once\n'
    scripted.set("review.sh", SCRIPT + edit)
    result = scripted.record()
    assert (result.code, result.json["statuses"]) == (1, {"ok": 1, "not_attempted": 3})
    assert "system.txt changed during the run" in result.err


def test_an_edit_during_the_first_call_is_not_taken_for_a_log(scripted):
    edit = f'[ -e {scripted.folder}/once ] || echo more >> "$1"; touch {scripted.folder}/once\n'
    scripted.set("review.sh", SCRIPT + edit)
    assert "system.txt changed during the run" in scripted.record().err
    assert scripted.record("--name", "mine").refused("system.txt changed")


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_output_that_every_call_writes_may_have_any_name(scripted, jobs):
    # The first call writes what an earlier run left there.
    again = f'[ -e {scripted.folder}/once ] && echo $$ > "$1"; touch {scripted.folder}/once "$1"\n'
    scripted.set("review.sh", SCRIPT + again)
    assert scripted.record("--jobs", jobs).json["statuses"] == {"ok": 4}


@pytest.mark.parametrize(("name", "text"), [("errors.txt", "old"), ("a.md", ""), ("a.py", None)])
def test_a_file_that_only_later_calls_write_is_not_the_agent(scripted, name, text):
    edit = f'[ -e {scripted.folder}/once ] && echo more >> "$1"; touch {scripted.folder}/once\n'
    scripted.set("review.sh", SCRIPT + edit)
    if text is not None:
        scripted.set(name, text)
    scripted.declare(command="./review.sh", args=[str(scripted.folder / name)])
    assert [scripted.record("--max-calls", 3).json["calls"] for _ in range(2)] == [3, 1]


def test_a_rotated_key_is_the_same_agent_wherever_it_is_written(scripted, monkeypatch):
    def use(key, model="claude-sonnet-4-5"):
        scripted.set(".env", f"API_KEY={key}\nMODEL={model}\n")
        env = {"MY_TOKEN": key, "A": "$GH_PAT", "B": "$OPENAI_API_KEY_PROD"}
        monkeypatch.setenv("GH_PAT", key)
        monkeypatch.setenv("OPENAI_API_KEY_PROD", key)
        scripted.declare(command="./review.sh", args=[".env", "--api-key", key], env=env)

    use("sk-proj-0123456789abcdef")
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(inputs, "without_keys", lambda text: text)
        scripted.set(".env", "")
        scripted.record("--max-calls", 1, "--name", "old")
    assert scripted.record("--dry-run", "--name", "old").json["needed"] == 3
    use("sk-proj-0123456789abcdef")
    scripted.record("--max-calls", 2)
    use("sk-proj-fedcba9876543210")
    assert scripted.record("--dry-run").json["needed"] == 2
    use("sk-proj-fedcba9876543210", model="claude-haiku-4-5")
    assert scripted.record("--dry-run").json["needed"] == 4


def test_an_alias_may_gain_its_date_but_not_another(bench, serve):  # noqa: F811
    names = ["gpt-4o", "gpt-4o-2024-08-06", "openai/gpt-4o", "gpt-4o-2024-11-20"]
    serve(*((200, CHAT | {"model": name}) for name in names), model="gpt-4o")
    assert bench.record("--repeats", 4).json["statuses"] == {"ok": 3, "not_attempted": 1}


def test_a_script_that_never_answered_may_be_mended(scripted):
    scripted.set("review.sh", "#!/bin/sh\nexit 1")
    scripted.record("--name", "mine")
    scripted.set("review.sh", SCRIPT)
    assert [scripted.record("--name", "mine").json["calls"] for _ in range(2)] == [4, 0]


def test_a_finished_gate_does_not_pass_again_with_a_broken_script(bench):
    bench.set("agent.py", Path(bench.args[1]).read_text())
    bench.args[1] = "agent.py"
    bench.declare()
    bench.record("--name", "baseline", "--repeats", 4)
    gate = ("--name", "x", "--against", "baseline", "--repeats", 4)
    assert bench.record(*gate).code == 0
    bench.set("agent.py", "raise SystemExit(1)")
    assert bench.record(*gate).refused("agent.py changed")


def test_an_earlier_releases_run_resumes_unless_a_file_is_newer(scripted):
    scripted.record("--max-calls", 2)
    scripted.path.write_text(re.sub(r',"suite_file".*}', "}", scripted.path.read_text()))
    assert scripted.record("--dry-run").json["needed"] == 2
    os.utime("system.txt", (time.time() + 60,) * 2)
    assert scripted.record("--dry-run").json["needed"] == 4


def test_two_suites_of_one_folder_have_a_run_each(bench):
    for name in "ab":
        write_suite(bench.suite, [case("app", file=f"{name}.py")], {f"{name}.py": f"{name}()"})
        (bench.suite / "ground_truth.json").rename(bench.suite / f"{name}.json")
    calls = [bench.record("--suite", f"suite/{name}.json").json["calls"] for name in "abab"]
    (bench.suite / "a.json").rename(bench.suite / "c.json")
    assert [*calls, bench.record("--suite", "suite/c.json").json["calls"]] == [1, 1, 0, 0, 0]


@pytest.mark.parametrize(
    "step",
    [
        (429, error(details={"error_code": "enforced_spend_limit_reached"})),
        (400, error(message="You have reached your specified API usage limits.")),
        (400, error(code="cyber_policy")),
        (400, error(message="`temperature` may only be set to 1")),
        (400, error(param="seed")),
        (200, CHAT | {"model": "claude-sonnet-4-5"}),
    ],
)
def test_an_api_that_refuses_for_good_is_asked_once(bench, serve, step):  # noqa: F811
    asked = serve(step, model="haiku", temperature=0, options={"seed": 1})
    result = bench.record("--repeats", 3)
    assert (result.code, len(asked), result.json["statuses"]) == (1, 1, {"not_attempted": 3})


def test_a_prompt_that_is_too_long_is_that_cases_failure(bench, serve):  # noqa: F811
    serve((400, error(message="input length and `max_tokens` exceed context limit")), max_tokens=9)
    assert bench.record("--repeats", 2).json["statuses"] == {"agent_error": 2}


@pytest.mark.parametrize("answered", [0, 3])
def test_a_spent_quota_is_not_measured(bench, answered):
    bench.record("--name", "baseline")
    bench.record("--name", "x", "--max-calls", answered)
    said = "You've hit your session limit"
    bench.set("say", json.dumps({"type": "result", "is_error": True, "result": said}))
    bench.set("code", 1)
    result = bench.record("--name", "x", "--against", "baseline")
    assert (result.code, result.json["calls"], result.json["answer"]) == (1, 1, "not measured")
    compared = bench.run("compare", "runs/baseline.jsonl", "runs/x.jsonl", "--suite", bench.suite)
    assert compared.out.startswith("not measured")
    assert bench.counts("runs/x.jsonl")[2] == 0
    bench.set("say", None)
    bench.set("code", None)
    assert bench.record("--name", "x").json["calls"] == 4 - answered
    assert {x.first_status for x in bl.load_runs("runs/x.jsonl")[0].attempts} == {None}


@pytest.mark.parametrize(
    ("asked", "answered", "is_other"),
    [
        ("haiku", "claude-haiku-4-5-20251001", False),
        ("sonnet[1m]", "claude-sonnet-4-5", False),
        ("claude-sonnet-4-0", "claude-sonnet-4-20250514", False),
        ("anthropic/claude-sonnet-4.5", "claude-4.5-sonnet-20250929", False),
        ("us.anthropic.claude-3-5-haiku-20241022-v1:0", "claude-3-5-haiku-20241022", False),
        ("gpt-4o", "gpt-4o-2024-08-06", False),
        ("gemini-flash-latest", "gemini-2.5-flash", False),
        ("reviewer-prod", "gpt-5", False),
        ("haiku", "claude-sonnet-4-5", True),
        ("claude-opus-4-5", "claude-opus-4-1", True),
        ("gpt-5", "gpt-5-mini-2025-08-07", True),
        ("gemini-2.5-pro", "gemini-2.5-flash", True),
        ("model-a", "model-b", True),
        ("llama3:70b", "llama3:8b", True),
        ("llama3", "llama3:8b", False),
        ("qwen3:30b", "Qwen/Qwen3-30B-A3B", False),
    ],
)
def test_names_of_models(asked, answered, is_other):
    assert stops.is_other_model(asked, answered) == is_other


def test_a_stream_is_of_the_model_that_gave_the_answer(bench):
    events = [
        {"type": "system", "subtype": "init", "model": "claude-haiku-4-5"},
        {"type": "assistant", "message": {"model": "claude-sonnet-4-5", "content": []}},
        {"type": "result", "result": '{"findings": []}'},
    ]
    bench.set("say", "\n".join(map(json.dumps, events)))
    bench.declare(model="haiku")
    result = bench.record()
    assert (result.code, result.json["calls"]) == (1, 1)
    assert "claude-sonnet-4-5 answered" in result.err


def test_the_claude_preset_keeps_its_model():
    args = declared()["claude"].args
    assert "plan" not in args
    assert json.loads(args[args.index("--settings") + 1])["switchModelsOnFlag"] is False


def test_a_connection_is_kept_alive(bench, serve, monkeypatch):  # noqa: F811
    options, setsockopt = [], socket.socket.setsockopt
    monkeypatch.setattr(
        socket.socket, "setsockopt", lambda own, *x: options.append(x) or setsockopt(own, *x)
    )
    serve((200, CHAT))
    assert bench.record().code == 0
    assert (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1) in options
    assert (socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 60) in options


def test_the_sides_of_a_pair_are_never_staged_at_once(bench):
    together, pairs = threading.Barrier(2), []

    def review(task):
        pairs.append(re.search(r"end\((\d)", task.prompt)[1])
        together.wait(20)
        return []

    bl.record(review, bench.suite, out="runs", jobs=2)
    assert pairs[0] != pairs[1]


def test_variables_that_lead_to_the_checkout_are_dropped(bench, monkeypatch):
    names = {"GIT_DIR", "GITHUB_WORKSPACE", "GITHUB_STEP_SUMMARY", "RUNNER_TEMP", "CI_PROJECT_DIR"}
    for name in (*names, "GITHUB_TOKEN"):
        monkeypatch.setenv(name, str(bench.folder / name))
    bench.record("--max-calls", 1)
    assert bench.seen()[0]["env"].keys() & {*names, "GITHUB_TOKEN"} == {"GITHUB_TOKEN"}


def test_a_new_workspace_holds_no_preset_and_the_old_nyx_is_refused(run):
    run("init", ".")
    assert not {"tools", "rules", "formats"} & set(os.listdir("definitions"))
    assert run("record", "ruff", "--dry-run", "--class", "sqli").code == 0
    nyx = {"kind": "scanner", "command": "nyx", "args": ["scan", ".", "--format", "sarif"]}
    Path("definitions/tools").mkdir()
    Path("definitions/tools/scanners.yaml").write_text(
        json.dumps({"agent": {"backends": {"nyx": nyx}}})
    )
    assert run("record", "nyx").refused("would run the code")


def test_a_pairs_id_chooses_both_sides(bench):
    assert {x.id for x in bl.load_suite(bench.suite, case="1").cases} == {
        "sqli_bad_1",
        "sqli_good_1",
    }


@pytest.mark.parametrize("name", ["::error::x", "a ##[error]x"])
def test_a_case_id_is_no_command_for_github(bench, name):
    write_suite(bench.suite, [case(name, file="a.py")], {"a.py": "a()"})
    bench.set("say", '{"findings": [{"title": "t", "cwe": 89}]}')
    bench.record("--name", "old")
    bench.set("say", None)
    bench.record("--name", "new")
    for more in ([], ["--json"]):
        printed = bench.run(
            "compare", "runs/old.jsonl", "runs/new.jsonl", *bench.options[:2], *more
        )
        assert "error" in printed.out
        assert not re.search(r"(?m)^\s*::|##\[", printed.out + printed.err)
