"""`init --empty --ci github`: its workflows' own commands, run as GitHub would run them."""

import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml

from tests.builders import ROOT, case, write_suite

AGENT = """#!/bin/sh
if grep -q '{}'; then echo '{{"findings": [{{"title": "SQL", "cwe": 89, "file": "source.py"}}]}}'
else echo '{{"findings": []}}'; fi
"""
GH = '#!/bin/sh\ncp "$5" "$(dirname "$0")/../comment-$3.md"\n'
HOME = os.path.expanduser("~")


class Hub:
    """A bare repository and a runner. Actions are imitated; `run` steps are really run."""

    def __init__(self, folder, installs):
        self.folder, self.installs, self.log = folder, installs, ""
        self.origin, self.clone = folder / "origin.git", folder / "team"
        self.script(folder / "bin/gh", GH)
        self.programs = Path(sys.executable).parent
        if installs:
            subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)
            self.programs = folder / "env/bin"

    def script(self, path, text):
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)

    def git(self, *words, cwd=None):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *words]
        return subprocess.check_output(command, cwd=cwd or self.clone, text=True)

    def push(self):
        self.git("add", "--all")
        self.git("commit", "-qm", "change")
        self.git("push", "-q", self.origin, "HEAD")
        self.branch = self.git("branch", "--show-current").strip()

    def evaluate(self, text, values):
        code = text.replace("!cancelled()", "True").replace("always()", "True")
        code = re.sub(r"[a-z]+(\.[\w-]+)+", lambda name: repr(values.get(name[0], "")), code)
        return eval(code.replace("&&", "and").replace("||", "or").replace("\n", " "))

    def fill(self, text, values):
        return re.sub(r"\$\{\{(.*?)\}\}", lambda x: str(self.evaluate(x[1], values)), str(text))

    def is_due(self, item, values, passed):
        condition = item.get("if", "True").strip("${} ")
        regardless = "cancelled()" in condition or "always()" in condition
        return (passed or regardless) and self.evaluate(condition, values)

    def step(self, step, work, values):
        action = step.get("uses", "").partition("@")[0].removeprefix("actions/")
        given = {key: self.fill(value, values) for key, value in step.get("with", {}).items()}
        artifact = self.folder / "artifacts" / given.get("name", "site")
        if action == "checkout":
            only_main = [] if given.get("fetch-depth") == "0" else ["--single-branch"]
            self.git("clone", "-q", "-b", self.branch, *only_main, self.origin, ".", cwd=work)
        elif action.startswith("cache") and given["key"].startswith("benchlib-answers"):
            places = [self.folder / "answers", Path(given["path"]).parent]
            source, target = places if action == "cache/restore" else reversed(places)
            if source.exists():
                shutil.copytree(source, target, dirs_exist_ok=True)
        elif action.startswith("upload"):
            shutil.copytree(work / given["path"], artifact)
        elif action.startswith("download"):
            shutil.copytree(artifact, work / given["path"])
        if action or ("pip install" in step["run"] and not self.installs):
            return True
        temp = values["runner.temp"]
        env = os.environ | {k: self.fill(v, values) for k, v in step.get("env", {}).items()}
        env |= {"RUNNER_TEMP": temp, "GITHUB_STEP_SUMMARY": f"{self.folder}/summary.md"}
        env["GITHUB_OUTPUT"] = f"{temp}/output"
        env["PATH"] = f"{self.folder}/bin:{self.programs}:{env['PATH']}"
        if self.installs:  # pip finds its index in the user's own settings
            env["HOME"] = HOME
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(["bash", "-ec", step["run"]], cwd=work, env=env, **pipes)
        self.log += done.stdout
        return done.returncode == 0

    def workflow(self, name, **more):
        """Each job that ran, and whether it passed."""
        values = {"github.repository": "a/b", "github.event.pull_request.number": "7"}
        values |= {"github.ref_type": "branch", "github.ref_name": self.branch}
        values |= dict.fromkeys(
            ("github.base_ref", "github.event.repository.default_branch"), "main"
        )
        values |= {"github.event.pull_request.head.repo.full_name": "a/b"} | more
        text, results = (self.clone / f".github/workflows/benchlib-{name}.yml").read_text(), {}
        self.log = ""
        shutil.rmtree(self.folder / "artifacts", ignore_errors=True)
        for title, job in yaml.safe_load(text)["jobs"].items():
            if not self.is_due(job, values, results.get(job.get("needs"), True)):
                values[f"needs.{title}.result"] = "skipped"
                continue
            work, temp = self.folder / "work", self.folder / "temp"
            for each in (work, temp):
                shutil.rmtree(each, ignore_errors=True)
                each.mkdir()
            values["runner.temp"], results[title] = str(temp), True
            for step in job["steps"]:
                values[f"steps.{step.get('id')}.outcome"] = "skipped"
                if self.is_due(step, values, results[title]):
                    passed = self.step(step, work, values)
                    values[f"steps.{step.get('id')}.outcome"] = "success" if passed else "failure"
                    results[title] &= passed
            for key, value in job.get("outputs", {}).items():
                values[f"needs.{title}.outputs.{key}"] = self.fill(value, values)
        return results

    def get_worse(self):
        self.script(self.clone / "review.sh", AGENT.format("sink(1[0-3])"))
        self.push()


@pytest.fixture
def hub(run, tmp_path, monkeypatch, request):
    made = Hub(tmp_path, installs=bool(request.node.get_closest_marker("install")))
    assert run("init", made.clone, "--empty", "--ci", "github").code == 0
    calls = {(n, flawed): ("bind", "sink")[flawed] for n in range(24) for flawed in (True, False)}
    entries = [case(f"{x}{n}", flawed, pair_id=f"p{n}") for (n, flawed), x in calls.items()]
    sources = {f"python/{x}{n}.py": f"\n\n\n\n{x}({n})\n" for (n, _), x in calls.items()}
    write_suite(made.clone / "corpus", entries, sources)
    made.script(made.clone / "review.sh", AGENT.format("sink("))
    made.git("init", "-q", "--bare", "-b", "main", made.origin)
    made.git("init", "-q", "-b", "main")
    monkeypatch.chdir(made.clone)
    made.push()
    return made


def test_the_gate_is_green_then_red_and_never_green_unmeasured(hub, run):
    comment = hub.folder / "comment-7.md"
    assert hub.workflow("pull-request") == {"gate": False, "comment": True}
    assert "not measured" in comment.read_text()
    assert run("record", "--name", "baseline").code == 0
    hub.push()
    assert hub.workflow("pull-request") == {"gate": True, "comment": True}, hub.log
    assert "F1 went from 1.000" in comment.read_text()
    fork = {"github.event.pull_request.head.repo.full_name": "c/b"}
    assert hub.workflow("pull-request", **fork) == {"gate": False}
    assert "saved" not in hub.log
    hub.git("switch", "-qc", "change")
    hub.get_worse()
    Path("fixtures/runs/baseline.jsonl").unlink()  # a baseline of its own is no way through
    assert run("record", "--name", "baseline").code == 0
    hub.push()
    assert hub.workflow("pull-request") == {"gate": False, "comment": True}
    assert re.search(r"candidate\S* stopped early", comment.read_text())


def test_the_gate_goes_by_the_config_and_never_pays_twice(hub, run):
    Path("corpus").rename("cases")
    config = Path("benchlib.yaml")
    config.write_text(f"suite: cases\nbaseline: v1\n{config.read_text()}")
    assert run("record", "--name", "v1").code == 0
    config.write_text(config.read_text().replace("max_calls: 2000", "max_calls: 30"))
    hub.push()
    assert not hub.workflow("pull-request")["gate"]
    assert "30 answers saved" in hub.log
    assert hub.workflow("pull-request")["gate"], hub.log
    assert "18 answers saved" in hub.log


def test_nothing_is_recorded_in_public_or_into_the_series_from_a_branch(hub):
    public = {"github.event.repository.visibility": "public"}
    assert hub.workflow("nightly", **public) == {"watch": False}
    assert not (hub.folder / "artifacts").exists()
    assert not hub.workflow("pull-request", **public)["gate"]
    assert "findings would be public" in hub.log
    assert hub.workflow("nightly", **{"github.ref_name": "trial"}) == {}
    for path in hub.clone.glob(".github/workflows/*"):
        job, *_ = yaml.safe_load(path.read_text())["jobs"].values()
        limits = [step.get("timeout-minutes", 0) for step in job["steps"]]
        assert sum(limits) + 20 < job["timeout-minutes"]
        (paying,) = [step for step in job["steps"] if step.get("id") == "record"]
        assert paying["timeout-minutes"]
        assert "TOKEN" not in str(paying)
        assert all("--no-source" in x for x in re.findall("benchlib report.*", path.read_text()))


def test_the_watch_is_green_then_red_and_keeps_every_night(hub):
    assert hub.workflow("nightly") == {"watch": False, "keep": True}, hub.log
    assert "too early" in hub.log
    data = hub.folder / "data"
    hub.git("clone", "-q", "-b", "benchlib-data", hub.origin, data)
    (first,) = data.glob("[!.]*")
    for night in range(2, 8):  # as this agent never varies, copies spare six slow nights
        shutil.copy(first, first.with_stem(f"{first.stem}-{night}"))
    for words in (("add", "."), ("commit", "-qm", "nights"), ("push", "-q")):
        hub.git(*words, cwd=data)
    assert hub.workflow("nightly") == {"watch": True, "keep": True}, hub.log
    assert "steady" in hub.log
    hub.get_worse()
    assert hub.workflow("nightly") == {"watch": False, "keep": True}, hub.log
    assert "alarm" in hub.log
    assert hub.git("ls-tree", "benchlib-data", cwd=hub.origin).count(".jsonl") == 9
    assert hub.workflow("nightly", **{"inputs.accept": True})["watch"], hub.log


def test_only_runs_reach_the_job_that_can_write(hub):
    agent = (hub.clone / "review.sh").read_text()
    series = hub.folder / "work/series"
    litter = f"mkdir -p {series}/.git; touch {series}/.git/stray {series}/stray\n"
    hub.script(hub.clone / "review.sh", agent + litter)
    hub.push()
    assert hub.workflow("nightly") == {"watch": False, "keep": True}, hub.log
    assert (hub.folder / "artifacts/benchlib-series/.git/stray").exists()
    assert not [*(hub.folder / "work").rglob("stray")]


def test_the_workflows_install_the_versions_that_init_ran_with(hub):
    pins = (hub.clone / ".github/benchlib/constraints.txt").read_text().split()
    assert {f"{x}=={version(x)}" for x in ("pandas", "python-dateutil", "pyzmq")} <= {*pins}
    assert not [x for x in pins if x.startswith(("mypy==", "benchlib=="))]
    for path in hub.clone.glob(".github/workflows/*"):
        assert "-c .github/benchlib/constraints.txt" in path.read_text()
        assert f'python-version: "3.{sys.version_info.minor}"' in path.read_text()


@pytest.mark.install
def test_the_workflow_installs_benchlib_and_builds_the_site_if_asked(hub):
    results = hub.workflow("nightly", **{"vars.BENCHLIB_PUBLISH": "true"})
    assert results == {"watch": False, "keep": True, "publish": True}, hub.log
    assert (hub.programs / "benchlib").exists()
    index = (hub.folder / "artifacts/site/index.html").read_text()
    assert "nightly" in index
    assert "claude-review" not in index
    pages = (hub.folder / "artifacts/site").rglob("*.html")
    assert not [x.name for x in pages if "sink(" in re.sub("<[^>]*>", "", x.read_text())]


def test_each_flag_works_alone_and_nothing_is_overwritten(run, tmp_path, monkeypatch):
    Path("mine").mkdir()
    Path("mine/README.md").write_text("ours")
    assert "README.md" in run("init", "mine", "--empty").err
    assert not Path("mine/.github").exists()
    assert run("init", "mine", "--empty").refused("already holds")
    assert run("init", "mine", "--ci", "github").code == 0
    assert run("init", "mine", "--ci", "github").refused("benchlib-nightly.yml")
    assert Path("mine/README.md").read_text() == "ours"
    assert run("init", "full", "--ci", "github").code == 0
    assert Path("full/definitions/floors.yaml").exists()
    assert run("init", "other", "--ci", "gitlab").refused("github")
    monkeypatch.chdir("mine")
    assert run("score").refused("no run")
    assert run("record").refused("review.sh")


def test_every_action_is_pinned_to_one_commit():
    files = [*ROOT.glob(".github/workflows/*"), *ROOT.glob("benchlib/data/starter/*.yml")]
    used = {x for path in files for x in re.findall(r"uses: (.*)", path.read_text())}
    assert all(re.fullmatch(r"[\w/-]+@[0-9a-f]{40} # v[\d.]+", x) for x in used)
    assert len(used) == len({x.partition("@")[0] for x in used}) > 0


def test_our_drift_gate_fails_for_a_ruff_that_lost_its_rules(run):
    (baseline,) = re.findall(r"record ruff .* --against (\S+)", (ROOT / "Makefile").read_text())
    gate = "record", "ruff", "--against", ROOT / baseline, "--out"
    assert run(*gate, "same").code == 0
    presets = (ROOT / "definitions/tools/scanners.yaml").read_text()
    Path("benchlib.yaml").write_text(presets.replace("--select, S,", "--select, S608,"))
    result = run(*gate, "worse")
    assert (result.code, result.out[:6]) == (1, "failed")


def test_nothing_is_spent_without_a_cap_on_dollars(hub):
    config = Path("benchlib.yaml")
    config.write_text(config.read_text().replace("max_cost:", "# max_cost:"))
    hub.push()
    for name, job in (("pull-request", "gate"), ("nightly", "watch")):
        assert not hub.workflow(name)[job]
        assert "needs a budget" in hub.log
        assert "saved" not in hub.log
