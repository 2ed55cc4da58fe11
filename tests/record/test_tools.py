import json
import shlex
import sys
import tomllib

import pytest

from benchlib.readers import load_runs
from benchlib.record import tools

CLEAN = '{"findings": []}'
PRESETS = {
    "claude": (
        [{"type": "result", "subtype": "success", "result": CLEAN}],
        "--permission-mode dontAsk --tools Read,Grep,Glob --strict-mcp-config",
    ),
    "codex": (
        [
            {"type": "item.completed", "item": {"type": "agent_message", "text": CLEAN}},
            {"type": "turn.completed", "usage": {"input_tokens": 1, "output_tokens": 1}},
        ],
        '--sandbox read-only -c web_search="disabled" -c approval_policy="never" '
        "--skip-git-repo-check --model m -",
    ),
    "opencode": (
        [
            {"type": "text", "part": {"text": CLEAN}},
            {"type": "step_finish", "part": {"reason": "stop"}},
        ],
        "run --format json --agent build --title review",
    ),
    "gemini": ([{"response": CLEAN, "stats": {"models": {}}}], "--approval-mode default"),
}


@pytest.fixture
def install(bench, monkeypatch):
    """Puts a stand-in on a PATH that holds nothing else."""
    (bench.folder / "bin").mkdir()
    monkeypatch.setenv("PATH", str(bench.folder / "bin"))

    def make(name, *args):
        command = shlex.join([sys.executable, *bench.args, *args])
        version = 'if [ "$1" = --version ]; then echo "tool v1.2.3 (build 9)"; exit; fi'
        bench.set(f"bin/{name}", f'#!/bin/sh\n{version}\nexec {command} "$@"\n')
        (bench.folder / "bin" / name).chmod(0o755)

    return make


@pytest.mark.parametrize("name", PRESETS)
def test_an_agent_preset(bench, install, name):
    events, flags = PRESETS[name]
    install(name)
    bench.set("say", "\n".join(map(json.dumps, events)))
    result = bench.record("--model", "m", "--case", "sqli_good_1", tool=name).json
    (seen,) = bench.seen()
    assert (result["statuses"], load_runs(result["path"])[0].version) == ({"ok": 1}, "1.2.3")
    assert flags in " ".join(seen["argv"])
    assert "--model m" in " ".join(seen["argv"])
    assert "bind(query)" in seen["prompt"]
    if name == "opencode":
        rights = json.loads(seen["env"]["OPENCODE_PERMISSION"])
        assert rights["edit"] == rights["bash"] == "deny"
    if name == "gemini":
        policy = seen["argv"][seen["argv"].index("--policy") + 1].removeprefix(seen["cwd"] + "/")
        rest, reading = tomllib.loads(seen["files"][policy])["rule"]
        assert (rest["decision"], rest["toolName"]) == ("deny", "*")
        assert reading["toolName"] == ["read_file", "list_directory", "glob", "grep_search"]
    if name == "claude":
        assert seen["env"]["CLAUDE_CODE_DISABLE_CLAUDE_MDS"] == "1"


@pytest.mark.parametrize(("name", "file"), [("codex", "AGENTS.md"), ("gemini", "GEMINI.md")])
def test_a_users_own_instructions_belong_to_the_run(bench, install, name, file):
    install(name)
    (bench.folder / f"home/.{name}").mkdir(parents=True)
    paths = []
    for text in (None, "Be brief.", "Be brief.", "Be thorough."):
        if text:
            bench.set(f"home/.{name}/{file}", text)
        result = bench.record("--case", "sqli_good_1", tool=name)
        assert (file in result.err) == bool(text)
        paths.append(result.json["path"])
    assert (len(set(paths)), paths[1]) == (3, paths[2])


def test_every_scanner_preset_has_languages_and_a_version(bench):
    scanners = {n: tool for n, tool in tools.declared().items() if tool.kind == "scanner"}
    names = "bandit cppcheck eslint-security flawfinder gosec njsscan nyx ruff semgrep"
    assert " ".join(sorted(scanners)) == names
    assert all(tool.languages and tool.version_command for tool in scanners.values())


def test_a_real_scanner(bench):
    bench.set(
        "suite/python/sqli_bad_1.py", '\n\n\n\nrun(f"SELECT a FROM t WHERE b = {c}")  # noqa\n'
    )
    assert bench.counts(bench.record(tool="ruff").json["path"]) == (1, 0, 1, 2, 1)


def test_rules_travel_with_the_call_and_make_a_new_run(bench, install):
    install("semgrep", "scan")
    assert bench.record(tool="semgrep").refused("--rules")
    paths = set()
    for text in ("one", "two"):
        bench.set("rules.yaml", text)
        paths.add(bench.record("--rules", "rules.yaml", tool="semgrep").json["path"])
    assert len(paths) == 2
    assert str(bench.folder) not in " ".join(bench.seen()[0]["argv"])


VIGOLIUM = """\
server: {port: 1}
agent:
  default_agent: first
  backends:
    first: {command: reviewer, args: ["-p", "-"], description: Ours}
    second: {command: reviewer, args: [other]}
    unused: {command: gone, timeout: 10m, env: [A=1]}
"""


@pytest.mark.parametrize(
    "place", ["home/.vigolium/vigolium-configs.yaml", "vigolium-configs.yaml", "benchlib.yaml"]
)
def test_a_config_is_found(bench, install, place):
    install("reviewer")
    bench.set("benchlib.yaml", None)
    (bench.folder / place).parent.mkdir(parents=True, exist_ok=True)
    bench.set(place, VIGOLIUM)
    result = bench.record("--max-calls", 1, tool=None)
    assert (result.code, bench.seen()[0]["argv"]) == (0, ["-p", "-"])
    assert "ignored: description" in result.err


@pytest.mark.parametrize(
    "variables",
    [
        {"VIGOLIUM_CONFIG": "v.yaml", "VIGOLIUM_AGENT": "second"},
        {"BENCHLIB_CONFIG": "v.yaml", "BENCHLIB_AGENT": "second"}
        | {"VIGOLIUM_CONFIG": "gone.yaml", "VIGOLIUM_AGENT": "first"},
    ],
)
def test_variables_choose_the_config_and_the_agent(bench, install, monkeypatch, variables):
    install("reviewer")
    bench.set("v.yaml", VIGOLIUM)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    bench.record("--max-calls", 1, tool=None)
    bench.record("--max-calls", 1, tool="first")
    assert [seen["argv"] for seen in bench.seen()] == [["other"], ["-p", "-"]]


def test_a_vigolium_config_without_agents_stops_no_preset(bench):
    bench.set("benchlib.yaml", None)
    bench.set("vigolium-configs.yaml", "server: {port: 1}")
    assert bench.record("--dry-run", tool="ruff").json["needed"] == 1
    assert bench.record("--config", "vigolium-configs.yaml").refused("no `agent` key")


@pytest.mark.parametrize(
    "tool", ["command: sh agent.sh", "command: sh, args: agent.sh", "command: agent.sh"]
)
def test_a_script_and_a_prompt_beside_the_config(bench, tool):
    (bench.folder / "own").mkdir()
    bench.set("own/agent.sh", f"#!/bin/sh\ngrep -q Mine && echo '{CLEAN}'\n")
    (bench.folder / "own/agent.sh").chmod(0o755)
    bench.set("own/ask.txt", "Mine")
    bench.set("own/c.yaml", f"agent: {{backends: {{mine: {{{tool}, prompt: ask.txt}}}}}}")
    assert bench.record("--config", "own/c.yaml").json["statuses"] == {"ok": 4}


API = {"command": None, "api": "openai", "base_url": "http://127.0.0.1:1", "model": "m"}


@pytest.mark.parametrize(
    ("settings", "arguments", "words"),
    [
        ({}, [], ["no tool named", "default_agent"]),
        ({}, ["mien"], ["did you mean 'mine'"]),
        ({}, ["mine", "--config", "gone.yaml"], ["gone.yaml"]),
        ({}, ["mine", "--model", "m"], ["{model}"]),
        ({}, ["mine", "--rules", "benchlib.yaml"], ["{rules}"]),
        ({}, ["mine", "--prompt", "api-input-gen"], ["no findings"]),
        ({}, ["mine", "--name", "../up"], ["--name"]),
        ({}, ["mine", "--repeats", "0"], ["--repeats"]),
        ({"kind": "scanner"}, ["mine", "--prompt", "x"], ["takes no prompt"]),
        ({"command": "not-installed"}, ["mine"], ["'not-installed'", "install it"]),
        ({"command": None}, ["mine"], ["`command`"]),
        ({"args": ["{model}"]}, ["mine"], ["--model"]),
        ({"languages": ["go"]}, ["mine"], ["reads go"]),
        ({"files": {"../x": ""}}, ["mine"], ["outside its root"]),
        ({"timeout": "soon"}, ["mine"], ["benchlib.yaml", "timeout"]),
        ({"version_command": ["false"]}, ["mine"], ["version_command"]),
        (API | {"model": None}, ["mine"], ["--model"]),
        (API | {"base_url": "127.0.0.1:1"}, ["mine"], ["base_url"]),
        (API | {"api_key_env": "STAND_IN_KEY"}, ["mine"], ["set STAND_IN_KEY"]),
        (API | {"api_key_env": "gsk_abc123"}, ["mine"], ["set the variable that"]),
    ],
)
def test_bad_input_is_refused_before_any_call(bench, settings, arguments, words):
    bench.declare(**settings)
    assert bench.record(*arguments, tool=None).refused(*words)
    assert (bench.seen(), bench.path.exists()) == ([], False)
