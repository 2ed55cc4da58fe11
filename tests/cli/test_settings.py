"""The suite, view, baseline and budget that `benchlib.yaml` states, and `lab`."""

import json
import os
import subprocess
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

import benchlib as bl
from benchlib import workspace
from benchlib.errors import InputError, NoRuns
from tests.builders import ROOT, case, write_suite

AGENT = """#!/bin/sh
if grep -qs 'sink(' - source.py; then
echo '{"findings": [{"title": "SQL", "cwe": 89, "file": "source.py"}]}'
else echo '{"findings": []}'; fi
"""


def state(text):
    agent = "agent: {default_agent: mine, backends: {mine: {command: ./review.sh}}}\n"
    Path("benchlib.yaml").write_text(f"{text}\n{agent}")


@pytest.fixture
def team(run, tmp_path):
    """12 pairs in `suite.json`, at the top of a workspace."""
    assert run("init", ".", "--empty").code == 0
    calls = {(n, flawed): ("bind", "sink")[flawed] for n in range(12) for flawed in (True, False)}
    entries = [case(f"{x}{n}", flawed, pair_id=f"p{n}") for (n, flawed), x in calls.items()]
    sources = {f"python/{x}{n}.py": f"\n\n\n\n{x}({n})\n" for (n, _), x in calls.items()}
    write_suite(tmp_path, entries, sources)
    Path("ground_truth.json").rename("suite.json")
    Path("review.sh").write_text(AGENT)
    Path("review.sh").chmod(0o755)
    return tmp_path


def test_a_suite_at_the_top_is_the_default_from_any_folder(team, run, monkeypatch):
    monkeypatch.chdir("python")
    plan = run("record", "--dry-run", "--json")
    assert (plan.json["needed"], plan.err) == (24, "")
    assert len(bl.load_suite().cases) == len(bl.load_suite("suite.json").cases) == 24
    assert len(bl.load_suite("corpus").cases) == 520
    assert "look-alike of sink1" in run("validate").out


def test_a_stated_suite_makes_a_workspace_and_keeps_the_bundled_runs_out(run, monkeypatch):
    write_suite(Path("cases"), [case("a", True)], {"python/a.py": "x\n" * 5})
    Path("benchlib.yaml").write_text("suite: cases\n")
    monkeypatch.chdir("cases/python")
    assert len(bl.load_suite().cases) == 1
    with pytest.raises(NoRuns):
        bl.load_runs()


def test_the_view_and_budget_count_unless_a_flag_is_given(team, run):
    state("view: folder\nbudget: {max-calls: 2}")
    assert run("record", "--name", "a", "--json").json["calls"] == 2
    flags = ("--view", "source", "--max-calls", 3, "--json")
    assert run("record", "--name", "b", *flags).json["calls"] == 3
    assert {x.name: x.view for x in bl.load_runs()} == {"a": "folder", "b": "source"}
    assert len(bl.record(name="c", progress=False).attempts) == 2
    assert "folder of the same name" in run("export-prompts", "out").out


def test_every_new_run_is_held_against_the_stated_baseline(team, run):
    state("baseline: v1")
    assert run("record", "--name", "early").refused("not recorded yet", "--name v1")
    assert run("record", "--name", "v1").code == 0
    assert run("record", "--name", "same").out.startswith("passed")
    Path("review.sh").write_text(AGENT.replace("sink(", "sink(1)"))
    assert run("record", "--fresh").code == 1
    assert run("record", "--name", "worse", "--against", "none").code == 0
    assert run("record", "--suite", "corpus", "--language", "go", "--dry-run").code == 0
    assert [run("compare", name).code for name in ("same", "worse")] == [0, 1]
    runs = bl.load_runs([f"fixtures/runs/{name}.jsonl" for name in ("v1", "same", "worse")])
    assert bl.choose_pair(bl.score(None, runs)) == ("v1", "worse")
    assert bl.compare_findings(None, runs, candidate="same").baseline == "v1"


def test_a_second_bad_run_does_not_clear_the_overview(team, run):
    state("baseline: v1")
    assert run("record", "--name", "v1").code == 0
    assert run("record").refused("would resume v1", "new --name")
    Path("review.sh").write_text(AGENT.replace("sink(", "sink([0-4])"))
    for name in ("v2", "v3"):
        assert run("record", "--name", name, "--against", "none").code == 0
    verdicts = bl.score(None, bl.load_runs())

    def gates(verdicts):
        return bl.changes(verdicts)[["baseline", "candidate", "gate"]].values.tolist()

    assert gates(verdicts) == [["v1", "v3", "failed"], ["v2", "v3", "passed"]]
    assert gates(verdicts[verdicts.run != "v3"]) == [["v1", "v2", "failed"]]
    summary = bl.show_summary(bl.leaderboard(verdicts), verdicts, changes=bl.changes(verdicts))
    assert "Yes: mine" in repr(summary)
    state("baseline: v3")  # the drop is accepted
    assert gates(verdicts) == [["v2", "v3", "passed"]]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("suite: gone.json", "gone.json"),
        ("view: dif", "diff"),
        ("budget: {max_costs: 1}", "max_cost"),
        ("budget: {max_cost: }", "no value"),
        ("budget: {jobs: 0}", "jobs"),
    ],
)
def test_a_wrong_setting_is_refused(team, run, text, word):
    state(text)
    assert run("record").refused("benchlib.yaml", word)
    checked = run("validate")
    assert (checked.code, word in checked.out) == (1, True)


def test_another_config_gives_only_tools_and_says_so(team, run):
    state("budget: 5")
    Path("benchlib.yaml").rename("old.yaml")
    result = run("record", "--config", "old.yaml", "--dry-run")
    assert (result.code, "ignored: budget" in result.err) == (0, True)


def test_the_starters_api_example_has_the_presets_settings(team):
    example = Path("benchlib.yaml").read_text().partition("`command`:\n")[2]
    keys = yaml.safe_load("\n".join(line.strip()[2:] for line in example.splitlines()))
    presets = yaml.safe_load((ROOT / "definitions/tools/apis.yaml").read_text())
    assert keys == presets["agent"]["backends"]["anthropic"] | {"model": "MODEL"}


def test_lab_brings_clean_notebooks_and_a_kernel_at_the_top(team, run, monkeypatch):
    seen = {}

    def start(command, env):
        kernel = Path(env["JUPYTER_PATH"].split(os.pathsep)[0], "kernels/python3/kernel.json")
        seen.update(command=command, kernel=json.loads(kernel.read_text())["argv"])
        return nullcontext(SimpleNamespace(wait=lambda: 0, terminate=lambda: None))

    monkeypatch.setattr(subprocess, "Popen", start)
    monkeypatch.chdir("python")
    (team / "notebooks").mkdir()
    (team / "notebooks/why.ipynb").write_text("mine")
    assert run("lab", "--", "--no-browser").code == 0
    assert {f"--ServerApp.root_dir={team}", "--no-browser"} <= {*seen["command"]}
    assert f"chdir({str(team)!r})" in seen["kernel"][-1]
    assert (team / "notebooks/why.ipynb").read_text() == "mine"
    cells = json.loads((workspace.folder("notebooks") / "overview.ipynb").read_text())["cells"]
    assert not any(cell.get("outputs") for cell in cells)


def test_a_notebook_shows_bad_input_in_one_line_without_flags():
    error = InputError("no model; give --max-cost or --model")
    assert error._render_traceback_() == ["InputError: no model; give `max_cost` or `model`"]


def test_a_series_goes_on_from_any_folder(team, run, monkeypatch):
    night = ("record", "--fresh", "--name", "nightly", "--out", "series")
    run(*night)
    monkeypatch.chdir("python")
    run(*night)
    assert not Path("series").exists()
    assert len(bl.load_runs("series")) == 2


def test_the_starters_budget_caps_dollars_or_else_calls(team, run):
    unpriced = run("record", "--name", "a", "--json")
    assert (unpriced.json["calls"], unpriced.err.count("reports no cost")) == (24, 1)
    assert run("record", "--name", "b", "--max-cost", 5, "--jobs", 1, "--json").json["calls"] == 1
    told = {"type": "result", "subtype": "success", "result": "[]", "total_cost_usd": 6}
    Path("review.sh").write_text(f"#!/bin/sh\necho '{json.dumps(told)}'\n")
    assert run("record", "--name", "c", "--jobs", 1, "--json").json["cost"] == 24
