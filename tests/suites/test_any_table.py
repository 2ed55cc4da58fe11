"""Tables whose rows hold a repository and a commit, or the code itself."""

import warnings

import pandas as pd
import pytest

import benchlib as bl
from benchlib.errors import InputError
from benchlib.model import MODES

FLAWED = "#include <string.h>\nvoid tag(char *s)\n{\n    char b[8];\n    strcpy(b, s);\n}"
FUNCTIONS = [
    {"func": FLAWED, "target": 1, "cwe": ["CWE-787"], "commit_id": "d4" * 20},
    {"func": FLAWED.replace("strcpy(b, s", "strlcpy(b, s, 8"), "target": 0, "cwe": []},
    {"func": "\n  def f(x):\n    return eval(x)\n", "target": 1, "cwe": None},
]
SHOP = {"repo_url": "https://example.org/shop.git", "commit": "ab" * 20}
PLACES = [
    SHOP | {"file": "db.py", "line": 20},
    SHOP | {"file": "ui/x.py", "line": "5-7", "cwe": 79},
    SHOP | {"commit": "cd" * 20},
]


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHLIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["frame", "t.csv", "t.jsonl"])
def load(request):
    def loaded(rows):
        table = pd.DataFrame(rows)
        table.to_csv("t.csv", index=False)
        table.to_json("t.jsonl", orient="records", lines=True)
        with warnings.catch_warnings(action="error"):
            return bl.load_suite(table if request.param == "frame" else request.param)

    return loaded


def test_rows_of_code(load):
    suite = load(FUNCTIONS)
    assert [(x.language, x.labels[0].vulnerable, x.labels[0].cwe) for x in suite.cases] == [
        ("c", True, 787),
        ("c", False, None),
        ("python", True, None),
    ]
    texts = [(suite.root / case.path).read_text() for case in suite.cases]
    assert texts == [row["func"] for row in FUNCTIONS]
    run = bl.Run.from_frame([{"case": x.id, "line": 3, "cwe": 94} for x in suite.cases])
    assert bl.score(suite, run).outcome.tolist() == ["fn", "fp", "tp"]


def test_each_function_gets_a_prompt(run):
    pd.DataFrame(FUNCTIONS).to_json("t.jsonl", orient="records", lines=True)
    assert run("export-prompts", "asked", "--suite", "t.jsonl").code == 0
    assert len([*bl.workspace.resolve("asked/prompts").glob("*.txt")]) == 3


def test_rows_of_one_commit_are_one_case(load):
    first, second = load(PLACES + PLACES[:1]).cases
    assert (first.id, first.pin.version, first.exhaustive) == ("shop-abababab", "ab" * 20, False)
    assert [(x.path, x.lines, x.cwe) for x in first.labels] == [
        ("db.py", ((20, 20),), None),
        ("ui/x.py", ((5, 7),), 79),
    ]
    assert second.labels == ()


@pytest.mark.parametrize("mode", [mode for mode in MODES if mode != "file"])
@pytest.mark.parametrize(("file", "line", "tp"), [("db.py", 21, 1), ("db.py", 40, 0), ("a", 20, 0)])
def test_with_no_cwe_the_place_decides(mode, file, line, tp):
    suite = bl.load_suite(pd.DataFrame(PLACES[:1]))
    run = bl.Run.from_frame([{"case": "shop-abababab", "file": file, "line": line, "cwe": 22}])
    assert bl.score(suite, run, mode).tp.sum() == tp


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (SHOP | {"commit": "abc"}, "not a full commit id"),
        (SHOP | {"line": 3}, "no file"),
        ({"func": " ", "target": 1}, "the code is blank"),
        ({"func": "hello", "target": 1}, "add a column `language`"),
        ({"name": "x"}, "it needs the columns"),
    ],
)
def test_a_bad_row_is_refused(row, cause):
    with pytest.raises(InputError, match=cause):
        bl.load_suite(pd.DataFrame([row]))


def test_one_file_that_is_here_by_chance_does_not_cost_the_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "setup.py").write_text("mine = 1\n")
    names = ["setup.py", "a.py", "b.py"]
    table = pd.DataFrame(
        {"file": names, "code": ["eval(x)", "y = 1", "z = 1"], "target": [1, 0, 0]}
    )
    suite = bl.load_suite(table)
    assert (suite.root / suite.cases[0].path).read_text().strip() == "eval(x)"
