"""Blinding is checked: the flaw reaches the tool, and nothing of benchlib's own does."""

import json

import pytest

from benchlib.suites.giveaways import Secrets
from tests.builders import case, write_suite

JSX = """// TELLS
const Card = () => <div><p>Calls to /hooks/* are signed.</p>
  <b dangerouslySetInnerHTML={sink(note)} />{/* TELLS */}</div>;
"""
PHP = "<?php foreach ($rows as $row):\nendforeach; // TELLS ?><p><?php echo sink($term); ?></p>\n"


def projects(bench, sides, line=2):
    """The first side is flawed at that line of its first file."""
    label = {
        "cwe": 89,
        "sink_file": next(iter(sides["old"])),
        "expected_sink_lines": [[line, line]],
    }
    label |= {"exhaustive": False, "pair_id": "p" if len(sides) > 1 else None}
    cases = [label | {"case_id": x, "file": x, "is_vulnerable": x == "old"} for x in sides]
    files = {f"{side}/{name}": text for side in sides for name, text in sides[side].items()}
    write_suite(bench.suite, [], files)
    bench.set("suite/ground_truth.json", json.dumps({"schema_version": 2, "cases": cases}))


@pytest.mark.parametrize(("name", "text"), [("a.jsx", JSX), ("a.tsx", JSX), ("a.php", PHP)])
def test_code_beside_what_looks_like_a_comment_is_shown(bench, name, text):
    write_suite(bench.suite, [case("one", file=name)], {name: text})
    bench.record()
    (seen,) = bench.seen()
    assert ("sink(" in seen["prompt"], "TELLS" in seen["prompt"]) == (True, False)


def test_a_flaw_in_a_comment_is_shown(bench):
    projects(bench, {"old": {"a.py": "a()\n# sink(password)\n", "b.py": "b()  # TELLS\n"}})
    assert "old: comments are shown in a.py" in bench.record().err
    assert (bench.counts()[0], "TELLS" in bench.seen()[0]["prompt"]) == (1, False)


@pytest.mark.parametrize("view", ["source", "diff"])
@pytest.mark.parametrize("mark", ["@SkipCsrfCheck", "@nocsrf"])
def test_a_fix_in_an_annotation_is_shown(bench, mark, view):
    text = f"<?php\nclass A {{\n/**\n * {mark}\n */\nfunction wipe() {{}} }}\n"
    projects(bench, {"old": {"a.php": text}, "new": {"a.php": text.replace(f" * {mark}\n", "")}})
    bench.record("--view", view, "--case", "old")  # one side alone is shown in the same way
    bench.record("--view", view)
    assert [mark in seen["files"]["a.php"] for seen in bench.seen()] == [True, False]


def test_a_pair_that_differs_only_in_what_is_withheld_is_left_out(bench):
    code = {"a.js": "a()\nb()\n"}
    projects(bench, {x: code | {"package.json": f'{{"uses": "{x}"}}'} for x in ("old", "new")})
    result = bench.record()
    assert (result.code, bench.seen()) == (1, [])
    assert "missing: new, old: the two sides" in result.err


def test_a_labelled_file_that_is_not_there_is_missing_and_not_missed(bench):
    projects(bench, {"old": {"a.py": "\nsink()\n", "app.zip": "PK"}, "new": {"a.py": "\nbind()\n"}})
    (bench.suite / "old/a.py").unlink()
    result = bench.record()
    assert (result.code, bench.counts()[:4]) == (1, (0, 0, 0, 1))
    assert "missing: old: the labelled file a.py is not in the source" in result.err


def test_a_labelled_file_that_is_withheld_is_missing_and_not_missed(bench):
    (bench.suite / "app/.vscode").mkdir(parents=True)
    bench.set("suite/app/a.py", "a()")
    bench.set("suite/app/.vscode/launch.json", '{"password": "x"}')
    bench.set("suite/l.csv", "file,vulnerable,cwe,line\napp,true,798,.vscode/launch.json:1\n")
    result = bench.record("--suite", "suite/l.csv")
    assert (result.code, bench.seen()) == (1, [])
    assert "launch.json is withheld" in result.err


def test_a_workspace_within_the_project_is_not_shown(bench):
    bench.record()
    own = {
        "runs/mine.jsonl": bench.path.read_text(),
        "other.json": (bench.suite / "ground_truth.json").read_text(),
        "other.yaml": "cases:\n- case_id: a\n  is_vulnerable: true\n",
        "labels.csv": "File,Vulnerable,CWE\na.py,true,89\n",
        "todo.csv": '\ufeff"id","case","file","line","cwe","title","found_by","decision"\n',
        "site/.site.json": "{}",
        "site/index.html": "a.py",
        "benchlib.yaml": "agent: {}",
        "eval/definitions/floors.yaml": "f1: 1",
        "eval/fixtures/runs/accepted.yaml": "",
        "eval/corpus/flawed.py": "sink()",
    }
    shown = {
        "a.py": "\nsink()\n",
        "fixtures/law.json": '{"case_id": 1}',
        "files.csv": "file,size\n",
    }
    projects(bench, {"old": shown | own})
    bench.record()
    assert bench.seen()[-1]["files"].keys() == shown.keys()


def test_source_with_a_telling_name_is_shown_and_the_rest_is_counted(bench):
    shown = {"LabTest.java": "\nclass LabTest {}", "security.xml": "<a/>", "news.html": "<p>"}
    shown["lab_test.py"] = "def order(): ..."
    tests = {"DbTest.java": "class DbTest { @Test void a() {} }", "tests/a.py": "", "NEWS.html": ""}
    projects(bench, {"old": shown | tests})
    assert "withheld 2 source files" in bench.record().err
    assert bench.seen()[0]["files"].keys() == shown.keys()


@pytest.mark.parametrize(
    "code",
    [
        'use("TLSv1.2", "HTTP/1.1", "/api/v1.2/")',
        'if protocol == "1.1" or tls_version < 1.2: ...',
        '<svg version="1.1">',
        'need = {name: "lodash", version: "4.17.0"}',
        'VERSION = "2.0"; version = (1, 0); PATCH = 4',
    ],
)
def test_a_version_that_is_not_the_projects_stays(code):
    assert Secrets(["1.1", "1.2"]).hide(code) == code


def test_the_projects_version_goes():
    code = '__version__ = "1.2"; VERSION = (1, 2); version = "1.1"; MAJOR = 1; MINOR = 2; PATCH = 1'
    assert not {"1", "2"} & set(Secrets(["1.1", "1.2"]).hide(code))
