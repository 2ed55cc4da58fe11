"""The three views, and the blinding of real projects."""

import ast
import json
import os
import pickle
import re
import shutil

import pytest

import benchlib as bl
from benchlib.errors import InputWarning
from benchlib.record import blinding
from benchlib.record.prompts import review_prompt
from benchlib.record.staging import stage_all
from benchlib.record.tasks import agent_tasks
from benchlib.suites.giveaways import Secrets
from benchlib.suites.lint import lint
from tests.builders import write_suite

FLAW = "shop/cve_2031_12345.py"
# Reports each sink in its folder as a diff would name it, logs all it sees, and spoils the folder.
AGENT = """
import json, pathlib, sys
prompt = sys.stdin.read()
files = {str(p): p.read_text("latin-1") for p in pathlib.Path().rglob("*") if p.is_file()}
print(json.dumps({"prompt": prompt, "files": files}), file=open(sys.argv[1], "a"))
found = [{"title": "t", "cwe": 89, "file": "b/" * ("+++ b/" in prompt) + name, "line": n}
         for name, text in files.items() for n, x in enumerate(text.split("\\n"), 1) if "sink" in x]
for name in files:
    pathlib.Path(name).write_text("TELLS")
print(json.dumps({"findings": found}))
"""
TELLING = """
    CHANGELOG.md CHANGES HISTORY.rst NEWS.txt changelog.html debian/changelog changes/12.bugfix
    docs/a.html tests/helper.py shop/test_db.py a.spec.js PKG-INFO a.dist-info/RECORD yarn.lock
    setup.py a.min.js a.js.map dist/a.js .git/HEAD fix.patch a-test.js web/spec/a_spec.js
    web/spec/helper.js"""


def release(version, call):
    return dict.fromkeys(TELLING.split(), f"TELLS {version}") | {
        "package.json": f'{{\n  "version": "{version}"\n}}',
        "shop/__init__.py": f'__version__ = "{version}"\nVERSION = ({version.replace(".", ", ")})\n'
        f'from . import cve_2031_12345\nsince = "shop/7.31.4 GHSA-2c3f-4g5h-6j7m"  # TELLS\n',
        FLAW: f'"""TELLS\n{version}"""\nwhy = "CVE-2031-12345"\n{call}(query)\n',
        "src/logo.png": f"\0{version}",
    }


@pytest.fixture
def project(bench, monkeypatch):
    monkeypatch.setenv("BENCHLIB_CACHE", str(bench.folder / "cache"))
    shutil.rmtree(bench.suite)
    for side, files in (("old", release("7.31.4", "sink")), ("new", release("7.31.5", "bind"))):
        for name, text in files.items():
            (bench.suite / side / name).parent.mkdir(parents=True, exist_ok=True)
            (bench.suite / side / name).write_text(text)

    def describe(**more):
        label = {"vuln_class": "sqli", "cwe": 89, "sink_file": FLAW}
        label |= {"expected_sink_lines": [[4, 4]], "language": "python", "exhaustive": False}
        cases = [
            label | {"case_id": x, "file": x, "is_vulnerable": x == "old", "pair_id": "p"} | more
            for x in ("old", "new")
        ]
        bench.set("suite/ground_truth.json", json.dumps({"schema_version": 2, "cases": cases}))

    bench.describe = describe
    describe()
    bench.set("agent.py", AGENT)
    bench.args = ["-S", str(bench.folder / "agent.py"), str(bench.folder / "seen")]
    bench.declare()
    return bench


def tasks_of(bench, view, name=None):
    suite, prompt = bl.load_suite(bench.suite), review_prompt(name, view)
    return agent_tasks(stage_all(suite, suite.cases, True, view, prompt), prompt, 1)


@pytest.mark.parametrize("view", ["source", "folder", "diff"])
def test_a_tool_sees_nothing_that_tells_and_is_scored_on_real_names(project, view):
    assert project.record("--view", view, "--repeats", 2).json["statuses"] == {"ok": 4}
    assert len(project.seen()) == 4
    for seen in project.seen():
        assert not re.search(r"(?i)TELLS|7\D{1,2}31|cve|ghsa|12345", json.dumps(seen))
        package, module = sorted(seen["files"])
        assert f"import {module[5:-3]}\n" in seen["files"][package]
        assert len(ast.parse(seen["files"][module]).body) == 3
        assert ("(query)" in seen["prompt"]) == (view != "folder")
        if view == "diff":
            assert len(re.findall(r"(?m)^[-+]\w", seen["prompt"])) == 2
    assert project.counts() == (1, 0, 0, 1, 1)
    assert bl.run_table(project.path).view[0] == view


def test_staging_is_lazy_and_cached_and_a_packed_task_needs_no_disk(project, monkeypatch):
    assert project.record("--dry-run").json["needed"] == 2
    assert not (project.folder / "cache").exists()
    texts = [task.text for task in tasks_of(project, "diff")]
    monkeypatch.delattr(blinding.Tree, "read")
    packed = pickle.dumps([task.packed() for task in tasks_of(project, "diff")])
    shutil.rmtree(project.folder / "cache")
    shutil.rmtree(project.suite)
    assert [task.text for task in pickle.loads(packed)] == texts


def test_each_view_is_a_run_and_a_diff_goes_stale_with_its_base(project):
    project.set("own.txt", "Review.")
    paths = {
        project.record("--view", x, "--prompt", "own.txt").json["path"] for x in ("folder", "diff")
    }
    assert len(paths) == 2
    project.set("suite/new/shop/more.py", "x = 1\n")
    for view, calls in (("folder", 1), ("diff", 2)):
        assert project.record("--view", view, "--prompt", "own.txt").json["calls"] == calls


@pytest.mark.parametrize(
    ("text", "view", "listed", "compared"),
    [
        ("Go. {source}", "folder", False, False),
        ("Go.", "diff", False, True),
        ("Go. {source}", "diff", False, True),
        ("{source} {diff}", "diff", True, True),
    ],
)
def test_a_users_prompt_fits_the_view(bench, text, view, listed, compared):
    bench.set("own.txt", text)
    asked = tasks_of(bench, view, "own.txt")[0].text
    assert ("File: source.py" in asked, "+++ b/source.py\n" in asked) == (listed, compared)
    assert "{" not in asked


def test_diff_is_plain_text_in_the_source_view(bench):
    bench.set("own.txt", "Propose a patch as {diff}. {source}")
    with pytest.warns(InputWarning, match="plain text"):
        assert tasks_of(bench, "source", "own.txt")[0].text.startswith("Propose a patch as {diff}.")


@pytest.mark.parametrize(
    ("files", "is_shown"),
    [
        (
            {"test/__init__.py": "", "test/a.py": "class A:\n @property\n def test_id(self): 1"},
            True,
        ),
        ({"test/__init__.py": "", "test/db.py": "class A:\n  def test_a(self): ..."}, False),
        ({"test/__init__.py": "def helper(): ...", "test/test_db.py": ""}, False),
        ({"test.py": "class Check:\n  def test(self):\n    self.case.compare()"}, True),
        ({"test.py": "class A:\n  def test(self):\n    self.assertTrue(1)"}, False),
        ({"management/commands/test.py": "class Command: ..."}, True),
        ({"tests.py": "def test_odd(value):\n    return value % 2"}, True),
        ({"tests.py": "def test_db(client):\n    page = client.get()\n\n    assert page"}, False),
        ({"tests.py": "from django.test import TestCase"}, False),
        ({"templates/mail.txt": "{{ name }}"}, True),
    ],
)
def test_source_that_is_only_named_like_tests_stays(project, files, is_shown):
    for name, text in files.items():
        (project.suite / "old/shop" / name).parent.mkdir(parents=True, exist_ok=True)
        project.set(f"suite/old/shop/{name}", text)
    shown = {name for task in tasks_of(project, "folder") for name in task.cases[0].files}
    assert {f"shop/{name}" in shown for name in files} == {is_shown}


def test_an_exact_include_keeps_what_blinding_would_leave_out(project):
    project.describe(include=["shop/", "*.js", "/a.spec.js"])
    shown = tasks_of(project, "folder")[0].cases[0].files
    assert [name for name in shown if "test" in name or name.endswith(".js")] == ["a.spec.js"]


def test_old_staged_copies_are_deleted(project):
    project.record()
    old, recent = (project.folder / "cache/staged").iterdir()
    os.utime(old, (0, 0))
    project.record()
    assert (old.exists(), recent.exists()) == (False, True)


def test_what_cannot_be_shown_counts_as_missing(project):
    project.set("suite/old/shop/big.py", "x = 1\n" * 400_000)
    result = project.record()
    assert "missing: old: over the 2 MiB" in result.err
    assert result.json["statuses"] == {"ok": 1, "not_attempted": 1}
    assert project.counts()[:4] == (0, 0, 0, 1)
    project.describe(pair_id=None)
    result = project.record("--view", "diff")
    assert (result.code, result.json["statuses"]) == (1, {"not_attempted": 2})


def test_views_that_a_tool_cannot_use_are_refused(bench):
    bench.declare(kind="scanner")
    assert bench.record("--view", "diff").refused("reads no diff")
    bench.declare(command=None, args=None, api="openai", base_url="http://127.0.0.1:1", model="m")
    assert bench.record("--view", "folder", "--dry-run").refused("reads no folder")


@pytest.mark.parametrize(
    "rule", [{"exclude": ["shop/"]}, {"include": ["*.c"]}, {"include": ["/a"]}]
)
def test_a_labelled_file_is_never_left_out(project, rule):
    project.describe(**rule, sink_file="shop/test_db.py")
    assert list(tasks_of(project, "folder")[0].cases[0].files) == ["shop/test_db.py"]


def test_exported_folders_come_back_as_a_run_of_their_view(project):
    project.run("export-prompts", "out", "--suite", project.suite, "--view", "diff")
    for prompt in (project.folder / "out/prompts").glob("*.txt"):
        (module,) = prompt.with_suffix("").glob("shop/x*.py")
        found = [{"title": "t", "cwe": 89, "file": f"shop/{module.name}", "line": 4}]
        answer = {"findings": found if "sink" in module.read_text() else []}
        project.set(f"out/answers/{prompt.name}", json.dumps(answer))
    path = project.run("import-answers", "out", *project.options).json["path"]
    assert project.counts(path) == (1, 0, 0, 1, 1)
    assert bl.load_runs(path)[0].view == "diff"


def test_a_scanner_still_finds_the_flaw(project):
    project.set(f"suite/old/{FLAW}", '\n\n\nrun("SELECT a FROM t WHERE b = %s" % b)  # noqa\n')
    path = project.record(tool="ruff").json["path"]
    assert project.counts(path) == (1, 0, 0, 1, 1)


def test_numbers_that_only_look_like_the_version_stay():
    code = 'wait(1.5); at("127.0.0.1", "11.5", "1.5.2")'
    assert Secrets(["1.5", "0.0.1"]).hide(f'{code}; f("v1.5")') == f'{code}; f("v0.0")'


def test_validate_is_short_on_a_project(project):
    for number in range(30):
        project.set(f"suite/old/shop/m{number}.py", "unsafe = 1\n")
    assert list(lint(bl.load_suite(project.suite))) == []
    project.describe(expected_sink_lines=[[9, 9]], exhaustive=True)
    problems = [x.problem for x in lint(bl.load_suite(project.suite)) if x.where.startswith("old")]
    assert [text[:13] for text in problems] == ["line 9 is out", "verdict hints"]


@pytest.mark.parametrize(
    ("flawed", "reported", "found"),
    [
        ("app/db.py", "a/app/db.py", True),
        ("app/db.py", "b/app/db.py", True),
        ("a/db.py", "a/db.py", True),
        ("a/db.py", "a/a/db.py", True),
        ("b/db.py", "b/b/db.py", True),
        ("db.py", "a/db.py", False),  # another file of the case
    ],
)
def test_a_path_may_have_either_prefix_of_the_diff(bench, flawed, reported, found):
    shutil.rmtree(bench.suite)
    sources, cases = {}, []
    for side, call in (("old", "sink"), ("new", "bind")):
        sources |= {f"{side}/a/db.py": "x = 1\n", f"{side}/{flawed}": f"{call}(query)\n"}
        label = {"cwe": 89, "sink_file": flawed, "expected_sink_lines": [1], "pair_id": "p"}
        cases.append(label | {"case_id": side, "file": side, "is_vulnerable": side == "old"})
    write_suite(bench.suite, cases, sources)

    def review(task):
        return [{"title": "SQL", "cwe": 89, "file": reported, "line": 1}]

    run = bl.record(review, bench.suite, view="diff", out=bench.folder / "runs")
    assert ("tp" in set(bl.score(bench.suite, run).outcome)) == found
