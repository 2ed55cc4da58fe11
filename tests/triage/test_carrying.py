"""Where a decision holds: other versions and sides, and renamed files, cases and suites."""

import json
import shutil
from pathlib import Path

import pytest

import benchlib as bl
from benchlib.cli.program import run
from benchlib.errors import InputWarning
from benchlib.suites.anchors import Code
from benchlib.triage.answers import AnswerFile, read_answer
from tests.builders import result, write_sarif
from tests.triage.conftest import CODE, commit, git

GUARD = "    if column not in SORTABLE:\n        raise ValueError(column)\n"
STEPS = "".join(f"    step_{n}()\n" for n in range(20))
SINK = '    cursor.execute("SELECT * FROM invoice ORDER BY " + column)\n'
BILLING = (
    f"def other():\n    pass\n\n\n@login_required\ndef invoices(column):\n{GUARD}{STEPS}{SINK}"
)
COMMITS = "1" * 40, "2" * 40  # of the sample's two versions
LINE = BILLING.count("\n")


def by_case(project):
    table = bl.summarize(bl.score(project.suite, project.runs), "case").set_index("case")
    return {case: [row.tp, row.fp, row.unjudged] for case, row in table.iterrows()}


def report(project, *spots):
    shutil.rmtree(project.runs)
    found = [result(path, line, cwe, f"R{cwe}") for path, line, cwe in spots]
    write_sarif(project.runs / "alpha.sarif", found, "alpha")


@pytest.mark.parametrize(
    ("old", "new", "shift"),
    [
        ("    pass\n", "    work()\n    more()\n", 1),
        ("    step_3()\n", "    # why\n\n    step_3( )\n", 2),
        ("    ", "\t", 0),
        (GUARD, "", None),
        ("@login_required\n", "", None),
        ("@login_required\n", "@public(\n    1\n)\n@login_required\n", None),
        ("        raise", "    raise", None),
        (SINK, SINK + "    return cursor\n", None),
    ],
)
def test_an_anchor_is_the_whole_function_and_no_more(old, new, shift):
    anchor = Code(BILLING.encode()).anchor([LINE])
    found = Code(BILLING.replace(old, new).encode()).find(anchor)
    assert found == (None if shift is None else (LINE + shift,))


@pytest.mark.parametrize(("edited", "holds"), [(24, True), (25, False), (55, False), (56, True)])
def test_outside_a_function_it_is_the_30_lines_around(edited, holds):
    changed = Code(CODE.replace(f"step_{edited}(", "checked(").encode())
    assert bool(changed.find(Code(CODE.encode()).anchor([40]))) == holds


@pytest.fixture
def pair(project):
    """The sink is the same on both sides, and the fix is in another file."""
    shutil.copytree(project.source.parent, project.folder / "fixed")
    label = {"pair_id": "p", "cwe": 89, "sink_file": "form.py", "expected_sink_lines": 1}
    sides = (
        {"case_id": name, "file": name, "is_vulnerable": name == "app", "exhaustive": False}
        for name in ("app", "fixed")
    )
    project.write_suite(*(side | label for side in sides))
    report(
        project, *((f"{x}/db.py", *spot) for x in ("app", "fixed") for spot in ((10, 89), (50, 79)))
    )
    return project


def test_the_pairs_own_kind_is_never_carried_to_the_other_side(pair):
    assert len(bl.triage(pair.suite, pair.runs, "me").queue) == 3
    pair.decide({("app", 10): "real", ("app", 50): "false"})
    assert by_case(pair) == {"app": [1, 1, 0], "fixed": [0, 1, 1]}
    pair.decide({("fixed", 10): "false"})
    assert by_case(pair) == {"app": [1, 1, 0], "fixed": [0, 2, 0]}


def test_a_cases_own_decision_beats_a_later_carried_one(pair):
    pair.decide({("fixed", 50): "real"})
    pair.decide({("app", 50): "false"}, "--judge", "second")
    assert by_case(pair) == {"app": [0, 1, 1], "fixed": [1, 0, 1]}


def test_each_side_keeps_its_decision_when_one_is_renamed(pair):
    pair.decide({("app", 10): "real", ("fixed", 10): "false"})
    pair.suite.write_text(pair.suite.read_text().replace('"case_id": "fixed', '"case_id": "safe'))
    assert by_case(pair) == {"app": [1, 0, 1], "safe": [0, 1, 1]}


@pytest.mark.parametrize("renamed", [{"file"}, {"case"}, {"suite"}, {"file", "case"}])
def test_decisions_follow_a_renaming(project, renamed):
    project.decide({10: "real", 30: "false", 50: "false"})
    if "file" in renamed:
        project.source.rename(project.source.with_name("store.py"))
        report(
            project, ("app/store.py", 10, 89), ("app/store.py", 30, 79), ("app/store.py", 50, 78)
        )
    if "case" in renamed:
        project.write_suite({"case_id": "shop", "file": "app"})
    if "suite" in renamed:
        project.suite = project.suite.rename(project.folder / "ours.json")
    assert project.counts() == [1, 2, 0]


def test_a_deleted_files_decision_is_reported_and_does_not_go_to_its_look_alike(project):
    shutil.copy(project.source, project.source.with_name("old.py"))
    project.decide({10: "false"})
    project.source.unlink()
    report(project, ("app/old.py", 10, 89))
    with pytest.warns(InputWarning, match="no longer apply"):
        assert project.counts() == [0, 0, 1]


@pytest.fixture
def add(project, monkeypatch):
    """Commits the text as the project's only file, and adds that version to the suite."""
    monkeypatch.setenv("BENCHLIB_CACHE", str(project.folder / "cache"))
    app = project.source.parent
    git(app, "init")
    project.suite.unlink()

    def version(name, text, file="db.py"):
        for old in app.glob("*.py"):
            old.unlink()
        (app / file).write_text(text)
        commit(app)
        assert run(["suite", "add", str(project.suite), "--git", str(app), "--id", name]) == 0

    return version


def test_false_does_not_outlive_the_guard_and_is_stored_once(project, add):
    add("v1", BILLING)
    report(project, ("v1/db.py", LINE, 89))
    project.decide({LINE: "false"})
    add("v2", BILLING.replace(GUARD, ""))
    add("v3", "import os\n" + BILLING, "billing.py")
    report(
        project, ("v1/db.py", LINE, 89), ("v2/db.py", LINE - 2, 89), ("v3/billing.py", LINE + 1, 89)
    )
    shutil.rmtree(project.folder / "cache")
    assert by_case(project) == {"v1": [0, 1, 0], "v2": [0, 0, 1], "v3": [0, 1, 0]}
    assert len(project.decisions.read_text().splitlines()) == 1
    project.suite.write_text(project.suite.read_text().replace('"v1"', '"first"'))
    report(project, ("first/db.py", LINE, 89), ("v3/billing.py", LINE + 1, 89))
    assert by_case(project) == {"first": [0, 1, 0], "v2": [0, 0, 0], "v3": [0, 1, 0]}


def test_what_two_branches_carried_holds_after_a_merge(project, add):
    add("v1", CODE)
    add("v2", "import os\n" + CODE)
    report(project, ("v1/db.py", 10, 89), ("v1/db.py", 50, 79))
    git(project.folder, "init", "-b", "main")
    (project.folder / ".gitignore").write_text("*.csv\napp\ncache\n")
    commit(project.folder)
    for branch, answers in (("one", {10: "real"}), ("two", {50: "false"})):
        git(project.folder, "checkout", "-b", branch, "main")
        project.decide(answers)
        commit(project.folder)
    git(project.folder, "merge", "one")
    shutil.rmtree(project.folder / "cache")
    report(project, ("v2/db.py", 11, 89), ("v2/db.py", 51, 79))
    assert by_case(project)["v2"] == [1, 1, 0]


def test_stored_files_of_version_2_open(project):
    for sample in (Path(__file__).parent / "samples").glob("v2.*"):
        shutil.copy(sample, project.folder / sample.name.replace("v2", "suite"))
    pins = ({"kind": "git", "name": "shop", "version": x} for x in COMMITS)
    project.write_suite(*({"case_id": f"v{n}", "pin": x} for n, x in enumerate(pins, 1)))
    report(project, ("v1/db.py", 10, 89), ("v2/db.py", 11, 89))
    assert by_case(project) == {"v1": [1, 0, 0], "v2": [1, 0, 0]}
    answers = AnswerFile(project.folder / "suite.answers.jsonl")
    assert [read_answer(x.raw).answer for x in answers.calls.values()] == ["real"]


def test_code_that_pull_requests_did_not_touch_is_asked_about_once(project, add):
    for number in range(3):
        add(f"v{number}", CODE + "extra()\n" * number)
    suite = json.loads(project.suite.read_text())
    for before, case in zip(suite["cases"], suite["cases"][1:], strict=False):
        case["base"] = before["pin"]
    project.write_suite(*suite["cases"][1:])
    report(project, ("v1/db.py", 10, 89), ("v2/db.py", 10, 89))
    assert len(project.export()) == 1
    project.decide({10: "false"})
    assert by_case(project) == {"v1": [0, 1, 0], "v2": [0, 1, 0]}


def test_a_decision_stays_out_of_another_folder_of_its_commit(project):
    project.suite.unlink()
    (project.folder / "other").mkdir()
    (project.folder / "other/db.py").write_text(CODE.replace("step_", "checked_"))
    git(project.folder, "init")
    commit(project.folder)
    for name in ("app", "other"):
        folder = str(project.folder / name)
        assert run(["suite", "add", str(project.suite), "--git", folder, "--id", name]) == 0
    report(project, ("app/db.py", 10, 89), ("other/db.py", 10, 89))
    project.decide({("app", 10): "real"})
    assert by_case(project) == {"app": [1, 0, 0], "other": [0, 0, 1]}
