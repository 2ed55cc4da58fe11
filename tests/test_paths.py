"""One spelling of a path gets one answer: in a scan, in a recording and in layer 2."""

import json

import msgspec
import pytest

import benchlib as bl
from benchlib.layers.answers import load_answer
from benchlib.layers.measures import grounding, scored
from benchlib.readers.recording import Call, Header, Plan, Staged
from benchlib.suites.sources import read, source_digest
from tests.builders import case, result, write_sarif, write_suite

TRUTH = "flaws: [{id: one, cwe: 89, vuln_class: sqli, file: app.py, lines: [5, 5]}]\n"
SPELLINGS = {
    "app.py": True,
    "./app.py": True,
    "App.py": True,
    "lib/../app.py": True,
    "flask/app.py": True,
    "Flask\\APP.PY": True,
    "stubs/flask/app.py": True,
    "../stubs/flask/app.py": True,
    "HOME/flask/app.py": True,
    "/ci/checkout/app.py": True,
    "/ci/checkout/App.py": True,
    "/ci/flask/app.py": True,
    "/runner/work/flask/flask/app.py": True,
    "/venv/site-packages/kit/stubs/flask/app.py": True,
    "C:\\code\\app.py": True,
    "vendor/flask/app.py": False,
    "Vendor/Flask/App.py": False,
    "vendor/app.py": False,
    "copy/flask/app.py": False,
    "views/app.py": False,
    "tests/app.py": False,
    "myapp.py": False,
    "../app.py": False,
    "flask/vendor/flask/app.py": False,
    "HOME/flask/vendor/flask/app.py": False,
    "HOME/flask/copy/app.py": False,
    "/ci/checkout/tests/app.py": False,
    "/ci/flask/copy/flask/app.py": False,
    "/ci/vendor/flask/app.py": False,
    "/venv/lib/site-packages/flask/app.py": False,
}


@pytest.fixture
def stubs(tmp_path):
    folder = tmp_path / "stubs/flask"
    (folder / "tests").mkdir(parents=True)
    (folder / "ground_truth.yaml").write_text(TRUTH)
    for name in ("app.py", "db.py", "tests/app.py"):
        (folder / name).write_text("x = 1\n" * 9)
    return folder.parent


def answer(paths):
    return json.dumps(
        {"findings": [{"title": "SQLi", "file": x, "line": 5, "cwe": 89} for x in paths]}
    )


def found(suite, run):
    return bl.score(suite, bl.load_runs(run), "location")["tp"].sum() == 1


def in_a_scan(root, paths):
    return found(bl.load_suite(root), write_sarif(root.parent / "a.sarif", [*map(result, paths)]))


def in_a_recording(root, paths, staged=""):
    suite = bl.load_suite(root)
    source = source_digest(read(suite.root, suite.cases[0]))
    lines = (
        Header(1, "abc", "mine", "agent", "2026-01-01", blind=True, imported=False),
        Plan({"flask": source}, 1),
        Call({"flask": Staged(source, staged)}, 1, "2026-01-01", "ok", answer(paths)),
    )
    (root.parent / "a.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(lines))
    return found(suite, root.parent / "a.jsonl")


def in_layer_2(root, paths):
    fixture = root.parent / "a.json"
    fixture.write_text(json.dumps({"metadata": {"stub": "flask"}, "raw_output": answer(paths)}))
    loaded = load_answer(fixture, root)
    hit = scored(loaded, loaded.stub)["fn"].sum() == 0
    assert grounding(loaded, loaded.stub)[1][0] != "no such file" or not hit
    return hit


def everywhere(root, path):
    # The second finding shows that the scan's paths start in the case.
    paths = [path.replace("HOME", str(root)), "db.py"]
    return [ask(root, paths) for ask in (in_a_scan, in_a_recording, in_layer_2)]


@pytest.mark.parametrize(("path", "credit"), SPELLINGS.items())
def test_all_three_agree(stubs, path, credit):
    assert everywhere(stubs, path) == [credit] * 3


def test_letter_case_decides_between_two_real_files(stubs):
    if (stubs / "flask/App.py").exists():
        pytest.skip("this disk ignores letter case")
    (stubs / "flask/App.py").write_text("x = 1\n" * 9)
    assert (everywhere(stubs, "App.py"), everywhere(stubs, "app.py")) == ([False] * 3, [True] * 3)


@pytest.mark.parametrize(
    ("path", "credit"),
    [
        ("/tmp/x/c001/app.py", True),
        ("C001/App.py", True),
        ("c001/vendor/flask/app.py", False),
        ("vendor/c001/app.py", False),
    ],
)
def test_a_case_that_was_staged_in_a_folder(stubs, path, credit):
    assert in_a_recording(stubs, [path], "c001") == credit


@pytest.mark.parametrize(
    "place", [{"file": "flask", "sink_file": "app.py"}, {"file": "flask/app.py"}]
)
@pytest.mark.parametrize(
    ("paths", "credit"),
    [
        (["vendor/flask/app.py", "old/safe.py"], False),
        (["copy/flask/app.py", "safe.py"], False),
        (["old/flask/app.py", "old/safe.py"], True),  # the suite's folder had another name
    ],
)
def test_a_scan_of_several_cases(tmp_path, place, paths, credit):
    cases = [case("flask", **place), case("safe", False, file="safe.py")]
    assert in_a_scan(write_suite(tmp_path / "suite", cases), paths) == credit


@pytest.mark.parametrize("path", ["vendor/flask/app.py", "views/app.py", "db.py"])
@pytest.mark.parametrize("lines", [[5], None])
def test_a_folder_with_one_label_credits_only_its_file(stubs, path, lines):
    write_suite(stubs, [case("flask", file="flask", sink_file="app.py", expected_sink_lines=lines)])
    assert (in_a_recording(stubs, [path]), in_a_recording(stubs, ["App.py"])) == (False, True)
