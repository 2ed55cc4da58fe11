"""A suite from a history: places, fixes in several commits, mining, and ordinary pull requests."""

import csv
import json
import re
import sys
from pathlib import Path

import pandas as pd
import pytest

import benchlib as bl
from benchlib.suites import mining
from benchlib.suites.functions import Outline

DOWNLOAD = """\
exports.download = function (req, res) {
  const name = req.query.name;
  res.type("application/pdf");
  res.set("Cache-Control", "no-store");
  stats.increment("downloads");
  log.info("download");
  res.status(200);
  stats.tick();
  stats.tock();
  res.end(fs.readFileSync(STORE + name));
};

function total(db) {
        return db.query("SELECT COUNT(*) FROM " + TABLE);
}
"""
GUARDED = DOWNLOAD.replace("  res.type", "  if (name.includes('..')) return;\n  res.type")
STORE = """\
LIMIT = 5


def find(db, name):
    return db.execute("SELECT " + name)


def total(db, table, log):
    log("counting", table)
    return db.execute("SELECT COUNT(*) FROM " + table)
"""
BOUND = STORE.replace('"SELECT " + name', '"SELECT ?", [name]')
STATIC = ['exports.serve = (name) =>\n  fs.readFileSync(ROOT + "/" + ' + x + ");\n" for x in (
    "name", 'name.replace("../", "")', "path.basename(name)"
)]  # fmt: skip


def add(run, *options):
    return run("suite", "add", "s.json", "--git", "shop", *options)


def labels():
    return [case.labels[0] for case in bl.load_suite("s.json").cases if case.labels]


def test_a_guard_reaches_to_the_end_of_its_function_and_its_code_is_shown(run, repo):
    repo.commit({"a.js": DOWNLOAD})
    repo.commit({"a.js": GUARDED.replace("        return db", "  return db")})
    done = add(run, "--fix", "HEAD", "--cwe", 22)
    assert [label.lines for label in labels()] == [((2, 11),), ((2, 12),)]
    assert "   10 |   res.end(fs.readFileSync(STORE + name));" in done.out


@pytest.mark.parametrize("stray", ['TOKEN = r"[!#\'`|]"', "# don't type `", 'QUOTES = \'"""\''])
def test_a_stray_quote_hides_no_function(stray):
    text = f'{stray}\ndef f():\n    """Gives `x`."""\n    return x\n'
    assert Outline(text.split("\n")).functions == [(2, 4)]


def test_a_changed_value_is_followed_to_its_sink(run, repo):
    repo.commit({"a.js": DOWNLOAD})
    repo.commit({"a.js": DOWNLOAD.replace("req.query.name", "basename(req.query.name)")})
    add(run, "--fix", "HEAD", "--cwe", 22)
    assert labels()[0].lines == ((2, 2), (10, 10))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(db, table, log):", "(db: Db, table: str, log: list[int]) -> int | None:"),
        ('log("counting", table)', 'log(\n        "counting",\n        table,\n    )'),
        ('log("counting", table)', "log( 'counting',table )  # why"),
        ("log):\n", 'log):\n    """Counts.\n\n    Slowly.\n    """\n'),
        ('"counting", table)', '"counting", table, level=level)'),
        ("LIMIT = 5\n", "import re\n\nLIMIT = 5\n\n\ndef helper():\n    return 1\n"),
    ],
    ids=["hints", "rewrapped", "spacing", "docstring", "plumbing", "helper"],
)
def test_what_is_no_place(run, repo, old, new):
    repo.commit({"a.py": STORE})
    repo.commit({"a.py": BOUND.replace(old, new)})
    add(run, "--fix", "HEAD", "--cwe", 89)
    assert labels()[0].lines == ((5, 5),)


def test_type_hints_alone_are_no_fix(run, repo):
    repo.commit({"a.ts": "function f(a, b) {\n  const c = a + b;\n}\n"})
    repo.commit({"a.ts": "function f(a: string, b?: T[]): void {\n  const c: string = a + b;\n}\n"})
    assert add(run, "--fix", "HEAD", "--cwe", 89).refused("no source line changed")


def test_a_fix_in_several_commits(run, repo):
    first, _, last = (repo.commit({"a.js": text}) for text in STATIC)
    assert add(run, "--fix", f"{last}..{first}", "--cwe", 22).refused("is the older")
    assert add(run, "--fix", "HEAD~", "--fix", "HEAD", "--cwe", 22).refused("FIRST^..LAST")
    add(run, "--fix", f"{first}..{last}", "--cwe", 22)
    cases = bl.load_suite("s.json").cases
    assert [(x.pin.version, x.labels[0].vulnerable) for x in cases] == [
        (first, True),
        (last, False),
    ]


@pytest.mark.parametrize("has_other_work", [False, True])
def test_an_incomplete_fix_is_caught(run, repo, has_other_work):
    first, second = (repo.commit({"a.js": text}) for text in STATIC[:2])
    top = "setUp();\n" * 9 * has_other_work
    if has_other_work:
        repo.commit({"a.js": top + STATIC[1]})
    last = repo.commit({"a.js": top + STATIC[2]})
    assert add(run, "--fix", second, "--cwe", 22).err == ""
    assert add(run, "--fix", last, "--cwe", 22).refused(f"--fix {first[:12]}..{last[:12]}")
    assert add(run, "--fix", last, "--cwe", 79).code == 0  # another kind of flaw
    Path("s.json").write_text(Path("s.json").read_text().replace("CWE-79", "CWE-22"))
    checked = run("validate", "s.json")
    assert checked.code == 1
    assert "first fix was incomplete" in checked.out


def test_a_fix_and_its_merge_are_one_flaw(run, repo):
    repo.commit({"a.py": STORE})
    repo.git("checkout", "-qb", "topic")
    fix = repo.commit({"a.py": BOUND}, "Fix SQL injection")
    repo.git("checkout", "-q", "main")
    repo.commit({"b.py": "x = 1\n"})
    repo.git("merge", "-q", "--no-ff", "topic", "-m", "Merge topic")
    merge = repo.git("rev-parse", "HEAD")
    assert [row["commit"] for row in mined(run, "--limit", 2)] == [fix, merge]
    add(run, "--fix", fix, "--cwe", 89)
    assert "has the flaw of" in add(run, "--fix", merge, "--cwe", 89).err
    assert len(labels()) == 2


@pytest.fixture
def history(repo):
    repo.commit({"a.js": DOWNLOAD, "a.py": STORE, "b.py": "x = 1\n"}, "Start")
    commits = {"silent": repo.commit({"a.js": GUARDED}, "Update a.js")}
    commits["sqli"] = repo.commit({"a.py": BOUND}, "=Fix SQL injection in find")
    commits["plain"] = repo.commit({"b.py": "x = 2\n"}, "Use two")
    repo.commit({"README.md": "Hello\n"}, "Say how to report a security vulnerability")
    repo.commit({"package-lock.json": "{}\n"}, "Bump tar for CVE-2021-0001")
    return commits


def mined(run, *options):
    return json.loads(run("suite", "mine", "shop", "--json", *options).out)


def sheet(change=None):
    with open("m.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    if change:
        change(rows)
        pd.DataFrame(rows).to_csv("m.csv", sep=";", index=False, encoding="utf-16")
    return rows


def test_fixes_are_ranked_by_message_and_diff(run, history):
    rows = mined(run, "--limit", 2)
    assert [(x["commit"], x["cwe"]) for x in rows] == [
        (history["sqli"], "CWE-89"),
        (history["silent"], "CWE-22"),
    ]
    assert "sql injection" in rows[0]["why"]
    assert {x["commit"] for x in mined(run)} <= set(history.values())


def test_a_bare_clone_is_mined_at_its_head_and_a_shallow_one_says_so(run, repo, history):
    repo.git("checkout", "-qb", "develop")
    last = repo.commit({"b.py": "x = 3\n"}, "Fix XSS, CVE-2020-0001")
    repo.git("clone", "-q", "--bare", ".", "../bare")
    assert last in run("suite", "mine", "bare", "--json").out
    assert last in run("suite", "mine", repo.folder.as_uri(), "--json", "--out", "m.csv").out
    repo.git("clone", "-q", "--depth=1", repo.folder.as_uri(), "../cut")
    assert "--unshallow" in run("suite", "mine", "cut").err


def test_a_folder_of_a_repository_is_mined_alone(run, repo, history):
    repo.commit({"app/a.py": STORE})
    fix = repo.commit({"app/a.py": BOUND}, "Fix SQL injection")
    run("suite", "mine", "shop/app", "--out", "m.csv")
    assert [(row["commit"], row["at"]) for row in sheet()] == [(fix, "a.py:5")]


def test_an_advisory_or_a_later_changelog_names_a_fix(run, repo, history):
    link = {"type": "WEB", "url": f"https://example.org/shop/commit/{history['plain']}"}
    advisory = {"id": "X-1", "references": [link], "database_specific": {"cwe_ids": ["CWE-20"]}}
    Path("x.json").write_text(json.dumps(advisory))
    best = mined(run, "--osv", "x.json")[0]
    assert (best["commit"], best["cwe"]) == (history["plain"], "CWE-20")
    Path("x.json").write_text("[1]")
    assert run("suite", "mine", "shop", "--osv", "x.json").refused("not an OSV advisory")
    repo.commit({"CHANGES.md": f"- Fix XSS ({history['plain'][:8]})\n"})
    assert {x["commit"]: x["cwe"] for x in mined(run)}[history["plain"]] == "CWE-79"


def test_mining_runs_nothing_and_goes_on_past_a_missing_file(run, repo, history, tmp_path):
    repo.commit({".gitattributes": "* diff=own\n", "big.js": "large\n"})
    for setting in ("diff.own.textconv", "diff.external", "core.fsmonitor", "core.pager"):
        repo.git("config", setting, f"touch {tmp_path / 'ran'};")
    blob = repo.git("rev-parse", "HEAD:big.js")
    (repo.folder / ".git/objects" / blob[:2] / blob[2:]).unlink()
    done = run("suite", "mine", "shop", "--json", "--out", "m.csv")
    assert json.loads(done.out)[0]["commit"] == history["sqli"]
    assert "lacks some files" in done.err
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("size", [1, 2, 3, 7, 100])
def test_a_log_is_split_wherever_its_pieces_end(size):
    text = b"\x01a\n one\n\x01b\n\n\x01c\n"
    pieces = [text[start : start + size] for start in range(0, len(text), size)]
    assert list(mining._records(pieces)) == [b"a\n one", b"b\n", b"c\n"]


def test_only_ticked_rows_are_added_as_corrected(run, history):
    run("suite", "mine", "shop", "--out", "m.csv")
    assert 'db.execute("SELECT " + name)' in sheet()[0]["code"]
    assert sheet()[0]["subject"].startswith("'=")
    assert run("suite", "add", "s.json", "--from", "m.csv").refused("no row is ticked")
    sheet(lambda rows: rows[1].update(add="X", at="a.js:10", cwe=""))
    assert run("suite", "mine", "shop", "--out", "m.csv").refused("has ticked rows")
    for _ in range(2):
        assert run("suite", "add", "s.json", "--from", "m.csv").code == 0
    assert [(x.lines, x.cwe) for x in labels()] == [(((10, 10),), None), (((11, 11),), None)]


def test_a_suite_from_a_sheet_moves_with_its_repository(run, history):
    run("suite", "mine", "shop", "--out", "m.csv")
    sheet(lambda rows: rows[0].update(add="x"))
    run("suite", "add", "bench/s.json", "--from", "m.csv")
    cases = json.loads(Path("bench/s.json").read_text())["cases"]
    assert {case["pin"]["name"] for case in cases} == {"../shop"}


def test_a_bad_row_is_named_and_costs_no_other(run, history):
    run("suite", "mine", "shop", "--out", "m.csv")
    sheet(lambda rows: (rows[0].update(add="yes", at="a.py:99"), rows[1].update(add="1")))
    done = run("suite", "add", "s.json", "--from", "m.csv")
    assert (done.code, len(labels())) == (2, 2)
    assert re.search(r"m.csv: line 2 \(commit \w+\): not added", done.err)


@pytest.mark.parametrize(
    ("answer", "code", "at", "provenance"),
    [
        ({"security_fix": True, "cwe": 564, "file": "a.py", "line": 10}, 0, "a.py:10", True),
        ({"security_fix": True, "cwe": 564, "file": "../b/a.py", "line": 1}, 0, "a.py:5", True),
        ({"security_fix": False, "reason": "Tidying."}, 0, "a.py:5", False),
        ({"security_fix": "<true or false>"}, 1, "a.py:5", False),
    ],
)
def test_a_judge_gives_the_kind_and_the_sink(run, history, answer, code, at, provenance):
    script = f"import sys; assert 'SELECT ?' in sys.stdin.read(); print({json.dumps(answer)!r})"
    Path("judge.py").write_text(script)
    agent = {"command": sys.executable, "args": [str(Path("judge.py").resolve())]}
    Path("tools.yaml").write_text(json.dumps({"agent": {"backends": {"own": agent}}}))
    options = ("--judge", "own", "--config", "tools.yaml", "--limit", 1, "--out", "m.csv")
    assert run("suite", "mine", "shop", *options).code == code
    [row] = sheet()
    assert (row["add"], row["at"], row["cwe"]) == ("", at, "CWE-564" if provenance else "CWE-89")
    sheet(lambda rows: rows[0].update(add="x"))
    run("suite", "add", "s.json", "--from", "m.csv")
    said = bl.load_suite("s.json").cases[0].provenance
    assert said == ("model-labelled by own" if provenance else None)


def test_a_draft_in_an_answer_that_was_cut_off_is_no_verdict(run, history):
    Path("answer.txt").write_text(
        '{"security_fix": false}\nOn second thought:\n{"security_fix": tr'
    )
    agent = {"command": "cat", "args": ["answer.txt"]}
    Path("tools.yaml").write_text(json.dumps({"agent": {"backends": {"own": agent}}}))
    result = run("suite", "mine", "shop", "--judge", "own", "--config", "tools.yaml", "--limit", 1)
    assert (result.code, "no verdict in the answer" in result.err) == (1, True)


def test_recent_changes_are_those_of_the_main_line(run, repo, store):
    start = repo.commit({"a.py": STORE})
    repo.git("checkout", "-qb", "topic")
    repo.commit({"b.py": "x = 1\n"})
    repo.commit({"b.py": "x = 1\ny = 2\n"})
    repo.git("checkout", "-q", "main")
    squashed = repo.commit({"a.py": BOUND})
    repo.git("merge", "-q", "--no-ff", "topic", "-m", "Merge")
    merged = repo.git("rev-parse", "HEAD")
    repo.git("checkout", "-q", "topic")
    add(run, "--recent", 1)
    assert "only 2 changes" in add(run, "--recent", 5).err
    assert [(x.base.version, x.pin.version, x.changed) for x in bl.load_suite("s.json").cases] == [
        (squashed, merged, (("b.py", ((1, 2),)),)),
        (start, squashed, (("a.py", ((5, 5),)),)),
    ]


def test_a_change_with_no_diff_to_review_is_not_missing(run, history):
    add(run, "--recent", 4)
    suite = bl.load_suite("s.json")
    assert [case.empty_diff for case in suite.cases] == [True, True, False, False]
    recorded = bl.record(lambda task: [], suite=suite, view="diff", out="runs", name="mute")
    row = bl.summarize(bl.score(suite, recorded)).iloc[0]
    assert (row.pull_requests, row.quiet, row.missing, row.incomplete) == (2, 1, 0, False)


def test_a_change_to_tests_has_a_diff_if_the_case_includes_them(run, repo):
    repo.commit({"a.py": STORE, "conftest.py": "x = 1\n"})
    repo.commit({"conftest.py": "x = 2\n"})
    add(run, "--recent", 1, "--include", "conftest.py")
    assert not bl.load_suite("s.json").cases[0].empty_diff


@pytest.mark.parametrize("kinds", [(74, 564), (564, 74)])
def test_an_incomplete_fix_is_caught_whichever_names_the_wider_kind(run, repo, kinds):
    _, second, last = (repo.commit({"a.js": text}) for text in STATIC)
    add(run, "--fix", second, "--cwe", kinds[0])
    assert add(run, "--fix", last, "--cwe", kinds[1]).refused("first fix was incomplete")
