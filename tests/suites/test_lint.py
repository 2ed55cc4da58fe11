"""Each finding of `benchlib validate`, on a suite made for it."""

import pytest

from tests.builders import case, write_suite

FIRST = """import sqlite3

def find(db, name):
    text = "SELECT * FROM books WHERE name = '" + name + "'"
    return db.execute(text).fetchall()
"""
SECOND = """class Shelf:
    def get(self, key):
        with self.cursor() as rows:
            rows.execute("SELECT 1 WHERE k = ?", (key,))
            yield from rows
"""
SOURCES = {"python/a.py": FIRST, "python/b.py": SECOND}
A, B = case("a", pair_id="p"), case("b", False, pair_id="p")


@pytest.fixture
def lint(run, tmp_path):
    def invoke(cases=(A, B), sources=SOURCES):
        result = run("validate", write_suite(tmp_path / "suite", list(cases), sources), "--json")
        assert result.code == any(row["level"] == "error" for row in result.json)
        return [": ".join(row.values()) for row in result.json]

    return invoke


def test_a_sink_file_in_a_case_of_one_file(lint):
    error, warning = lint([A | {"sink_file": "c.py"}, B])
    assert error.startswith("error: a: missing file: c.py")
    assert warning.endswith("the case is one file; make its folder the case")


def test_a_sound_suite_is_silent(lint):
    assert lint() == []


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"expected_sink_lines": [[5, 6]]}, "error: a: line 6 is out of range: the file has 5"),
        ({"expected_source_lines": [[9, 9]]}, "error: a: line 9 is out of range"),
        ({"expected_call_site_lines": [[9, 9]]}, "error: a: line 9 is out of range"),
        ({"expected_rule_ids": ["CWE-99999"]}, "error: a: unknown CWE: CWE-99999"),
        ({"forbidden_rule_ids": ["CWE-99999"]}, "error: a: unknown CWE: CWE-99999"),
        ({"is_vulnerable": False}, "error: p: broken pair: it needs one flawed side"),
        ({"cwe": "CWE-79"}, "error: p: broken pair: class, CWE"),
        ({"difficulty": "subtle"}, "error: p: broken pair: class, CWE"),
        ({"disabled": True}, "error: p: broken pair: only one side is disabled"),
    ],
)
def test_a_wrong_label(lint, changes, problem):
    [found] = lint([A | changes, B])
    assert found.startswith(problem)


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"python/b.py": None}, "error: b: missing file: python/b.py"),
        ({"python/b.py": "\n"}, "error: b: missing file: python/b.py holds no source text"),
        ({"python/b.py": FIRST.replace("\n", "\r\n")}, "error: p: broken pair: both sides hold"),
        ({"python/more/c.py": "x = 1"}, "error: python/more/c.py: unlabelled file"),
        ({"go/c.go": "package c"}, "error: go/c.go: unlabelled file"),
        ({"tools/run.py": "x = 1"}, "warning: tools/run.py: unlabelled file"),
        ({"python/b.py": SECOND + "# SAFE"}, "warning: b: verdict hint in b.py: safe"),
        ({"python/b.py": SECOND + "# SQLi"}, "warning: b: verdict hint in b.py: sqli"),
        ({"python/b.py": SECOND + "isFixed = 1"}, "warning: b: verdict hint in b.py: fixed"),
    ],
)
def test_a_wrong_file(lint, changes, problem):
    [found] = lint(sources={name: text for name, text in (SOURCES | changes).items() if text})
    assert found.startswith(problem)


def test_library_names_and_other_files_are_no_fault(lint):
    calls = "yaml.safe_load(x), secure_filename(y), BadRequest()"
    assert lint(sources=SOURCES | {"python/b.py": SECOND + calls, "python/README.md": "Bad"}) == []


@pytest.mark.parametrize(
    ("path", "word"),
    [("python/query_vuln.py", "vuln"), ("python/unsafe/a.py", "unsafe"), ("python/sqli/a.py", "")],
)
def test_a_hint_in_the_path(lint, path, word):
    wanted = [f"warning: a: verdict hint in its name: {word}"] if word else []
    assert lint([case("a", file=path)], {path: FIRST}) == wanted


def test_repeated_ids_and_files(lint):
    assert "error: a: repeated id: give each case its own" in lint([A, B | {"case_id": "a"}])
    twice = lint([A, B, case("c", file="python/a.py")])
    assert "warning: c: python/a.py is also the file of a" in twice


def test_half_a_pair(lint):
    [found] = lint([A], {"python/a.py": FIRST})
    assert found.startswith("error: p: broken pair")


def test_a_flaw_with_no_cwe_needs_no_warning_as_its_place_decides(lint):
    assert not lint([case("a", cwe=None, expected_rule_ids=[])], {"python/a.py": FIRST})


def test_renaming_hides_no_copy_and_warnings_fail_only_under_strict(lint, run):
    copy = FIRST.replace("name", "city").replace("find", "search").replace("books", "towns")
    found = lint([A, B, case("c")], SOURCES | {"python/c.py": copy})
    assert found == ["warning: a: look-alike of c: the same code but for names"]
    assert run("validate", "suite", "--strict").code == 1


def test_a_csv_suite_is_linted_alike(run, tmp_path):
    folder = write_suite(tmp_path / "suites/one", [], SOURCES)
    (folder / "ground_truth.json").unlink()
    (folder / "labels.csv").write_text("file,vulnerable,cwe,line\npython/a.py,yes,89,6\n")
    for place in (folder / "labels.csv", folder, folder.parent):
        assert [row["problem"] for row in run("validate", place, "--json").json] == [
            "line 6 is out of range: the file has 5",
            "unlabelled file: no case names it",
        ]
