"""codex, gemini and opencode themselves, through `benchlib record`, against mock_model.py."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest

import benchlib as bl
from benchlib.model import Usage
from benchlib.readers.recording import Call
from benchlib.record.stops import is_locked_out
from tests.agents.mock_model import MARKER, READING, REMARK
from tests.builders import ROOT, case, write_shop, write_suite

pytestmark = pytest.mark.agents

CLIENTS = ROOT / ".tools/agents/node_modules/.bin"
NO_NETWORK = [
    "unshare",
    "-rn",
    "sh",
    "-c",
    'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"',
    "sh",
]
SCENES = ("answer", "tool", "refusal", "cutoff", "http401", "http429")
CLIENT_NAMES = ["codex", "gemini", "opencode"]


def record(name, folder, *options):
    """The run of a client on the suite in `folder`, and what `record` said on stderr."""
    if not shutil.which("unshare") or subprocess.run([*NO_NETWORK, "true"]).returncode:
        pytest.skip("no network namespace, and the clients never run outside one")
    assert (CLIENTS / name).exists(), "run `make test-agents`, which installs the clients"
    # opencode searches with ripgrep, which it cannot download here; codex brings one.
    ripgrep = next(CLIENTS.parent.glob("@openai/codex-*/vendor/*/*/rg")).parent
    path = f"{CLIENTS}:{Path(shutil.which('node')).parent}:/usr/bin:/bin:{ripgrep}"
    bare = ["env", "-i", f"HOME={folder / 'home'}", f"PATH={path}"]
    mock = [sys.executable, "-m", "tests.agents.mock_model", name, folder, "--timeout", "120"]
    words = [*NO_NETWORK, *bare, *mock, *options]
    done = subprocess.run(words, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    (run,) = bl.load_runs(folder / "runs")
    return run, done.stderr


@pytest.fixture(scope="module", params=CLIENT_NAMES)
def client(request, tmp_path_factory):
    name, folder = request.param, tmp_path_factory.mktemp("client")
    sources = {f"python/{scene}.py": f"act_out_{scene}()\n" for scene in SCENES}
    write_suite(folder / "suite", [case(scene, True) for scene in SCENES], sources)
    run, err = record(name, folder)
    asked = [json.loads(line) for line in (folder / "asked.jsonl").read_text().splitlines()]
    attempts = {attempt.case: attempt for attempt in run.attempts}
    lines = (folder / f"runs/{name}.jsonl").read_text().splitlines()
    return SimpleNamespace(name=name, run=run, attempts=attempts, asked=asked, lines=lines, err=err)


@pytest.mark.parametrize(("scene", "calls"), [("answer", 1), ("tool", 2)])
def test_an_answer_is_read_and_every_call_is_counted(client, scene, calls):
    attempt = client.attempts[scene]
    assert [(x.cwes, x.path, x.line) for x in attempt.parsed.items] == [((89,), f"{scene}.py", 1)]
    assert sum(asked["scene"] == scene for asked in client.asked) == calls
    assert attempt.usage == Usage(100 * calls, 10 * calls, None)


@pytest.mark.parametrize(
    ("scene", "status", "causes"),
    [
        ("refusal", "refused", [""]),
        ("cutoff", "truncated", [""]),
        ("http401", "agent_error", ["does not know this key"]),
        ("http429", "agent_error", ["asked too often", "429 Too Many Requests"]),
    ],
)
def test_a_failure_has_its_name_and_cause(client, scene, status, causes):
    parsed = client.attempts[scene].parsed
    assert (parsed.status, parsed.items) == (status, ())
    assert any(cause in parsed.detail for cause in causes), parsed.detail


def test_only_the_401_counts_toward_giving_up(client):
    calls = [msgspec.json.decode(line, type=Call) for line in client.lines[2:]]
    assert [list(call.cases) for call in calls if is_locked_out(call)] == [["http401"]]


def test_the_users_instructions_are_kept_out_or_named(client):
    reached, warned = MARKER in json.dumps(client.asked), "to every prompt" in client.err
    assert reached == warned == (client.name != "opencode")


def test_the_model_cannot_search_the_web_and_is_not_told_to_plan(client):
    for asked in client.asked:
        tools = asked["body"]["tools"]
        tools = tools[0].get("functionDeclarations", tools)
        names = {tool.get("function", tool).get("name") or tool["type"] for tool in tools}
        if client.name == "codex":  # it reads through a shell, in a read-only sandbox
            assert not any("web" in name for name in names)
            assert "read-only" in json.dumps(asked)
        else:
            assert names <= {"read", "grep", "glob", "read_file", "grep_search", "list_directory"}
            assert "plan mode" not in json.dumps(asked).lower()


def test_the_version_is_the_pinned_one(client):
    pinned = json.loads(Path(__file__).with_name("package.json").read_text())["dependencies"]
    assert [client.run.version] == [v for package, v in pinned.items() if client.name in package]


@pytest.mark.parametrize("name", CLIENT_NAMES)
def test_what_it_read_gives_the_cause_of_a_miss(name, tmp_path):
    suite = write_shop(tmp_path / "suite")
    run, _ = record(name, tmp_path, "--view", "folder", "--repeats", str(len(READING)))
    missed = bl.misses(suite, run)
    assert list(missed.cause) == ["read", "partly read", "read", "not opened"]
    assert list(missed.search_hit) == [False, False, True, False]
    assert set(missed.said) == {REMARK}
    assert len(bl.steps(run)) == len(READING)
    assert not bl.steps(run).outside.any()
