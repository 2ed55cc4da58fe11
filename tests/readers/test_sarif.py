import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchlib.readers.agent import read_output
from benchlib.readers.runs import parse_file, to_plain
from tests.builders import result, write_sarif

SAMPLES = Path(__file__).parent / "sarif"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())
SAVED = {
    "utf-8": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "banner": lambda text: f"Scanning 3 files...\n{text}\n".encode(),
    "blank lines": lambda text: ("\n" * 300 + text).encode(),
}


def read(results, tool="demoscan", rules=(), **fields):
    run = {"tool": {"driver": {"name": tool, "rules": rules}}, "results": results} | fields
    return read_output(json.dumps({"version": "2.1.0", "runs": [run]}).encode())


def note(text, level="error", path=None, kind="Execution", success=True):
    entry = {"level": level, "message": {"text": text}}
    entry |= {"locations": result(path)["locations"]} if path else {}
    return [{"executionSuccessful": success, f"tool{kind}Notifications": [entry]}]


@pytest.mark.parametrize("name", EXPECTED)
def test_samples(run, name):
    want = EXPECTED[name]
    got = run("parse", SAMPLES / name, "--root", want["root"], "--json")
    assert (got.code, got.json["status"]) == (int("error" in want), want.get("error", "ok"))
    for item, fields in zip(got.json["items"], want.get("findings", []), strict=True):
        assert {key: item[key] for key in fields} == fields


@pytest.mark.parametrize("saved", SAVED)
def test_however_it_was_saved(tmp_path, saved):
    for name in EXPECTED:
        log = json.loads((SAMPLES / name).read_bytes())
        (tmp_path / name).write_bytes(SAVED[saved](json.dumps(log, indent=1, sort_keys=True)))
        assert parse_file(tmp_path / name) == parse_file(SAMPLES / name)


@pytest.mark.parametrize(
    ("uri", "root", "path"),
    [
        ("file:///src/a%20b.py", "/src/", "a b.py"),
        ("file://localhost/src/a.py", "/src", "a.py"),
        ("file:/src/a.py", "/src", "a.py"),
        ("file:///c%3A/Src/a.py", "C:\\src", "a.py"),
        ("file://C:\\src\\app\\a.py", "C:/src", "app/a.py"),
        (".\\app\\a.py", "/src", "app/a.py"),
        ("./app/../100% #1.py", "/src", "100% #1.py"),
        ("/src2/a.py", "/src", "/src2/a.py"),
    ],
)
def test_paths(tmp_path, uri, root, path):
    file = write_sarif(tmp_path / "a.sarif", [result(uri)])
    assert parse_file(file, root=root).items[0].path == path


def test_bases_that_are_missing_or_circular_end():
    found = result("a.py")
    found["locations"][0]["physicalLocation"]["artifactLocation"]["uriBaseId"] = "%SRCROOT%"
    assert read([found]).items[0].path == "a.py"
    circle = {"%SRCROOT%": {"uriBaseId": "%SRCROOT%"}}
    assert read([found], originalUriBaseIds=circle).items[0].path == "a.py"


def related(*names):
    return {
        "relationships": [{"target": {"id": n, "toolComponent": {"name": "CWE"}}} for n in names]
    }


@pytest.mark.parametrize(
    ("tool", "rule", "text", "cwes"),
    [
        ("Bandit", {"properties": {"tags": ["security", "external/cwe/cwe-078"]}}, "", (78,)),
        ("Semgrep OSS", {"properties": {"tags": ["CWE-676: Use of", "OWASP-A03"]}}, "", (676,)),
        ("njsscan", {"properties": {"cwe": "CWE-79: Improper"}}, "", (79,)),
        ("Flawfinder", related("CWE-119", "CWE-120"), "", (119, 120)),
        ("gosec", related("22"), "", (22,)),
        ("ruff", {"id": "S608"}, "", (89,)),
        ("ESLint", {"id": "security/detect-child-process"}, "", (78,)),
        ("golangci-lint", {"id": "gosec"}, "G204: Subprocess launched", (78,)),
        ("other", {}, "Weak hash (cwe-328).", (328,)),
        ("other", {"properties": {"tags": ["top-25", "2021"]}}, "line 89", ()),
    ],
)
def test_where_each_scanner_keeps_the_cwe(tool, rule, text, cwes):
    rule = {"id": "R1"} | rule
    (found,) = read([result("a", cwe=None, rule=rule["id"], text=text)], tool, [rule]).items
    assert (found.cwes, found.security) == (cwes, True)


def test_a_stale_rule_index_yields_to_the_id():
    rules = [{"id": "A", "properties": {"cwe": 79}}, {"id": "B", "properties": {"cwe": 89}}]
    results = [
        result("a", cwe=None, rule=r, ruleIndex=i) for r, i in (("B", 0), ("A", -1), ("A", 9))
    ]
    assert [found.cwes for found in read(results, rules=rules).items] == [(89,), (79,), (79,)]


def test_rules_of_a_large_extension_are_found_by_id():
    """Fuzzing found this quadratic. The driver's rule of the same id must not win."""
    numbers = range(1, 5001)
    pack = {"rules": [{"id": f"r{n}", "properties": {"cwe": n}} for n in numbers]}
    tool = {"driver": {"rules": [{"id": "r1"}]}, "extensions": [pack]}
    results = [{"rule": {"id": f"r{n}", "toolComponent": {"index": 0}}} for n in numbers]
    parsed = read_output(json.dumps({"runs": [{"tool": tool, "results": results}]}).encode())
    assert [found.cwes for found in parsed.items] == [(n,) for n in numbers]


@pytest.mark.parametrize(
    ("fields", "kept"),
    [
        *(({"kind": kind}, 0) for kind in ("pass", "review", "open", "notApplicable")),
        ({"kind": "Fail", "baselineState": "unchanged", "suppressions": []}, 1),
        ({"baselineState": "Absent"}, 0),
        ({"suppressions": [{"kind": "inSource"}]}, 0),
        ({"suppressions": [{"status": "Rejected"}]}, 1),
        ({"suppressions": [{"status": "accepted"}, {"status": "underReview"}]}, 1),
    ],
)
def test_what_is_a_finding(fields, kept):
    assert len(read([result("a.py", **fields)]).items) == kept


@pytest.mark.parametrize(
    ("tool", "found"),
    [
        ("ruff", result("a", cwe=None, rule="F401")),
        ("ESLint", result("a", cwe=None, rule="no-unused-vars")),
        ("Cppcheck", result("a", cwe=563, rule="unreadVariable")),
        ("nyx", result("a", cwe=None, rule="rs.quality.unwrap")),
        ("other", result("a", properties={"tags": ["Code Smell"]})),
        ("other", result("a", properties={"category": "Quality"})),
    ],
)
def test_quality_remarks(tool, found):
    assert [each.security for each in read([found], tool).items] == [False]


@pytest.mark.parametrize(
    ("tool", "results", "invocations"),
    [
        ("Bandit", [], note("syntax error while parsing AST", path="b.py", kind="Configuration")),
        ("ESLint", [], note("Parsing error", path="b.py", kind="Configuration", success=False)),
        ("ESLint", [], note("File ignored because of a pattern", "warning", "b.py")),
        ("Semgrep OSS", [], note("Syntax error at line b.py:3:\n `(` was unexpected", "warning")),
        ("Semgrep OSS", [], note("Timeout when running r.x on b.py:\n", "warning")),
        ("ruff", [result("b.py", cwe=None, rule="invalid-syntax")], []),
        ("ruff", [result("b.py", cwe=None, rule=None, text="SyntaxError: Expected ')'")], []),
        ("Cppcheck", [result("b.py", cwe=None, rule="syntaxError")], []),
        ("golangci-lint", [result("b.py", cwe=None, rule="typecheck")], []),
        ("unheard-of", [result("b.py", cwe=None, rule="parse_error")], []),
    ],
)
def test_a_file_that_was_not_read(tool, results, invocations):
    parsed = read([result("a.py"), *results], tool, invocations=invocations)
    assert (parsed.status, parsed.failed_paths, parsed.interrupted) == ("partial", ("b.py",), False)
    assert [found.path for found in parsed.items] == ["a.py"]


@pytest.mark.parametrize(
    "invocations",
    [
        [{"executionSuccessful": False}],
        [{"executionSuccessful": "false"}],
        note("the rules could not be loaded"),
        note("Syntax error", "warning", "b.py", success=False),
    ],
)
def test_a_failure_of_the_whole_scan(invocations):
    kept = read([result("a.py")], invocations=invocations)
    assert (kept.status, kept.interrupted, len(kept.items)) == ("partial", True, 1)
    assert read([], invocations=invocations).status == "tool_error"


def test_a_harmless_notification_is_no_failure():
    assert read([], invocations=note("A newer version exists", "warning")).status == "ok"


def test_one_package_that_does_not_compile_hides_the_rest():
    assert read([result("b.go", rule="typecheck")], "golangci-lint").status == "tool_error"


def test_an_error_printed_before_the_json():
    data = b"Error: encoding error in b.c\n" + (SAMPLES / "multi-run.sarif").read_bytes()
    parsed = read_output(data)
    assert (parsed.status, parsed.interrupted, len(parsed.items)) == ("partial", True, 1)


@pytest.mark.parametrize("half", [chr(0xD83D), chr(0xDE00), "\ud83d and"])
def test_a_message_cut_inside_an_emoji(half):
    (found,) = read([result("a.py", text=f"\\ud800 \U0001f600 {half}")]).items
    assert found.title == f"\\ud800 \U0001f600 ?{half[1:]}"


@pytest.mark.parametrize(
    ("data", "status"),
    [
        (b'{"version": "2.1.0", "runs": []}', "tool_error"),
        (b'{"version": "2.1.0", "runs": null}', "tool_error"),
        (b'{"version": "2.1.0", "runs": [{}]}', "tool_error"),
        (b'{"version": "1.0.0", "runs": [{"results": []}]}', "wrong_shape"),
        (b'{"runs": [{"results": {}}]}', "wrong_shape"),
        (b'{"runs": [{"results": [null]}]}', "wrong_shape"),
        (b'{"runs": [{"results": [],}]}', "malformed"),
        (b'{"runs": [{"results": []}]} {"runs": []}', "malformed"),
        pytest.param(b'{"runs": [], "x": ' + b"[" * 200_000, "malformed", id="deep"),
    ],
)
def test_logs_that_prove_nothing(data, status):
    assert read_output(data).status == status


def test_no_cut_off_log_reads_as_complete():
    data = (SAMPLES / "multi-run.sarif").read_bytes().strip()
    assert not {read_output(data[:end]).status for end in range(len(data))} & {"ok", "partial"}


def _slots(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _slots(node[key])


ODD = [None, True, -1, 10**30, 1.5, "", "x", "\0", "%", "{9}", "file:", [], {}, [[]], [None], [{}]]


@settings(max_examples=200)
@given(st.sampled_from(sorted(EXPECTED)), st.integers(0, 999), st.sampled_from(ODD))
def test_any_value_anywhere_gives_a_status(name, place, value):
    log = json.loads((SAMPLES / name).read_bytes())
    slots = list(_slots(log))
    node, key = slots[place % len(slots)]
    node[key] = value
    parsed = to_plain(read_output(json.dumps(log).encode()))
    assert parsed["status"] in ("ok", "partial") or not parsed["items"]


def test_your_own_rule_map_wins(run, tmp_path):
    (tmp_path / "definitions/rules").mkdir(parents=True)
    (tmp_path / "definitions/rules/a.yaml").write_text("tools: Ruff\ncwes:\n  cwe-564: S608\n")
    write_sarif(tmp_path / "a.sarif", [result("a.py", cwe=None, rule="S608")], "ruff")
    assert run("parse", "a.sarif", "--json").json["items"][0]["cwes"] == [564]
    (tmp_path / "definitions/rules/a.yaml").write_text("cwes:\n  S608: 89\n")
    assert run("parse", "a.sarif").refused("a.yaml", "S608", "not a CWE")
