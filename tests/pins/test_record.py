"""From a repository to a score."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import benchlib as bl
from benchlib.errors import InputWarning

CODE = "".join(f"step_{n}()\n" for n in range(1, 20)) + "sink(query)\n"
AGENT = """
import json, pathlib, sys
sys.stdin.read()
lines = pathlib.Path("db.py").read_text().splitlines()
found = [(sys.argv[1], n, 89) for n, line in enumerate(lines, 1) if "sink" in line]
found += [("web.py", 20, 89), ("db.py", 2, 79)]
findings = [{"title": "t", "file": f, "line": n, "cwe": c} for f, n, c in found]
print(json.dumps({"findings": findings}))
"""


@pytest.fixture
def commits(run, repo, tmp_path):
    (tmp_path / "agent.py").write_text(AGENT)
    tools = {
        name: {"command": sys.executable, "args": ["-S", str(tmp_path / "agent.py"), file]}
        for name, file in (("right", "db.py"), ("wrong", "web.py"))
    }
    Path("benchlib.yaml").write_text(json.dumps({"agent": {"backends": tools}}))
    flawed = repo.commit({"db.py": CODE, "web.py": CODE.replace("sink", "show")})
    return flawed, repo.commit({"db.py": CODE.replace("sink", "bind")})


def scored(run, tool, suite, *keys):
    (row,) = run("score", f"fixtures/runs/{tool}.jsonl", "--suite", suite, "--json").json
    return [row[key] for key in keys]


def test_a_fix_commit_is_scored_fairly_and_with_no_download(run, commits, repo, store):
    run("suite", "add", "s.json", "--git", "shop", "--fix", "HEAD", "--cwe", 89)
    shutil.rmtree(store)
    for tool in ("right", "wrong"):
        assert run("record", tool, "--suite", "s.json").code == 0
    shutil.rmtree(store)
    assert scored(run, "right", "s.json", "precision", "recall", "unjudged") == [1, 1, 4]
    assert scored(run, "wrong", "s.json", "recall", "own_coverage") == [0, 1]
    assert not store.exists()
    assert run("validate", "s.json").code == 0
    case = bl.load_suite("s.json").cases[0].id
    assert "step_19" in bl.show_case("s.json", "fixtures/runs", case)._repr_html_()
    assert run("validate", "s.json").code == 0
    shutil.rmtree(store)
    shutil.rmtree(repo.folder)
    assert "cannot be shown" in bl.show_case("s.json", "fixtures/runs", case)._repr_html_()


def test_a_source_that_cannot_be_had_is_missing_until_it_can(run, commits, repo, store):
    shutil.copytree(repo.folder, "away")
    run("suite", "add", "s.json", "--git", "shop", "--rev", commits[1], "--id", "here")
    label = ("--cwe", 89, "--at", "db.py:20")
    run("suite", "add", "s.json", "--git", "away", "--rev", commits[0], "--id", "gone", *label)
    shutil.rmtree(store)
    shutil.move("away", "elsewhere")
    fetched = run("suite", "fetch", "--suite", "s.json")
    assert (fetched.code, fetched.out[:6], fetched.err[:9]) == (1, "1 of 2", "case gone")
    recorded = run("record", "right", "--suite", "s.json")
    assert (recorded.code, "gone" in recorded.err) == (1, True)
    assert "cannot be fetched" in recorded.err
    assert scored(run, "right", "s.json", "tp", "fn", "own_coverage") == [0, 0, 0.5]
    shutil.move("elsewhere", "away")
    assert run("record", "right", "--suite", "s.json", "--json").json["calls"] == 1
    assert scored(run, "right", "s.json", "tp", "fn", "own_coverage") == [1, 0, 1]


def test_what_is_said_to_be_missing_is_missing(run, commits, repo, store):
    run("suite", "add", "s.json", "--git", "shop", "--fix", "HEAD", "--cwe", 89)
    run("record", "right", "--suite", "s.json")
    shutil.rmtree(store)
    shutil.rmtree(repo.folder)
    done, lacking = (run("record", tool, "--suite", "s.json") for tool in ("right", "wrong"))
    assert ("Nothing was missing" in done.out, "as missing" in done.err) == (True, False)
    assert ("Nothing was missing" in lacking.out, "as missing" in lacking.err) == (False, True)


def write_scan(path):
    place = {"artifactLocation": {"uri": path}, "region": {"startLine": 20}}
    result = {"ruleId": "CWE-89", "locations": [{"physicalLocation": place}]}
    scan = {"tool": {"driver": {"name": "scan"}}, "results": [result]}
    Path("scan.sarif").write_text(json.dumps({"version": "2.1.0", "runs": [scan]}))


@pytest.mark.parametrize("path", ["db.py", "file:///ci/checkout/db.py"])
def test_a_scan_of_a_checkout_is_scored_as_the_case_that_is_named(run, commits, store, path):
    run("suite", "add", "s.json", "--git", "shop", "--fix", "HEAD", "--cwe", 89, "--id", "p")
    shutil.rmtree(store)
    write_scan(path)
    score = ("score", "scan.sarif", "--suite", "s.json", "--json")
    assert "--case" in run(*score).err
    for case, counts in (("p-flawed", [1, 0, 0, 0]), ("p-fixed", [0, 1, 0, 0])):
        (row,) = run(*score, "--case", case).json
        assert [row[key] for key in ("tp", "fp", "fn", "tn")] == counts


def test_a_scan_of_the_suites_folder_clears_no_pinned_case(run, commits):
    run("suite", "add", "s.json", "--git", "shop", "--fix", "HEAD", "--cwe", 89)
    run("suite", "add", "s.json", "--dir", "shop", "--cwe", 89, "--at", "db.py:20")
    write_scan("shop/db.py")
    (row,) = run("score", "scan.sarif", "--suite", "s.json", "--json").json
    assert (row["tp"], row["tn"]) == (1, 0)


def test_realvuln_is_fetched_unless_it_is_in_place(run, commits, repo):
    flaw = {"id": "a", "is_vulnerable": True, "file": "db.py", "acceptable_cwes": ["CWE-89"]}
    labels = {"repo_url": repo.folder.as_uri(), "commit_sha": commits[0], "findings": [flaw]}
    Path("ground-truth/app").mkdir(parents=True)
    Path("ground-truth/app/ground-truth.json").write_text(json.dumps(labels))
    assert run("record", "right", "--suite", "ground-truth").code == 0
    assert scored(run, "right", "ground-truth", "tp", "fp", "own_coverage") == [1, 2, 1]

    Path("ground-truth/app/db.py").write_text(CODE)
    assert bl.load_suite("ground-truth").cases[0].pin is None
    assert run("record", "wrong", "--suite", "ground-truth").code == 0
    Path("ground-truth/app/db.py").unlink()  # what was recorded from a checkout still counts
    assert scored(run, "wrong", "ground-truth", "fn", "own_coverage") == [1, 1]


def test_the_openssf_benchmark_is_a_suite_of_pairs(run, commits, repo):
    weakness = {"location": {"file": "db.py", "line": 20}, "explanation": "A query is joined."}
    entry = {
        "CVE": "CVE-2000-0001",
        "repository": repo.folder.as_uri(),
        "CWEs": ["CWE-020", "CWE-089"],
        "prePatch": {"commit": commits[0], "weaknesses": [weakness]},
        "postPatch": {"commit": commits[1]},
    }
    Path("bench/CVEs").mkdir(parents=True)
    Path("bench/CVEs/CVE-2000-0001.json").write_text(json.dumps(entry))
    assert run("record", "right", "--suite", "bench").code == 0
    assert scored(run, "right", "bench/CVEs", "tp", "fp", "tn", "unjudged") == [1, 0, 1, 4]
    Path("bench/CVEs/CVE-2000-0002.json").write_text('{"CVE": "CVE-2000-0002"}')
    with pytest.warns(InputWarning, match="0002.*left out"):
        assert len(bl.load_suite("bench").cases) == 2
