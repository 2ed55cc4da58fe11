"""Nothing reads as complete, or as clean, beside a sign that it is not."""

import json

import pytest

import benchlib as bl
from benchlib.readers.agent import read_answer
from benchlib.readers.runs import parse_file
from tests.builders import case, result, write_sarif, write_suite

ITEM = {"title": "SQL", "cwe": 89, "file": "a.py", "line": 5}


@pytest.mark.parametrize(
    "prose",
    [
        "1. [P1] The host is fetched without a check (`net/get.py:31`, CWE-918).",
        "- **High**: `name` is not escaped at view.js:9.",
        "There is an SQL injection on line 12. Use a parameterized query.",
        "No validation is done at a.py:3, so it is vulnerable.",
        "### Path from the user\n\n- File: files.go:40\n- Severity: High",
        "## Findings\n\n1. The id goes into the query as it is (`db/q.py:12`).",
        "1. **Open redirect**\n\n   `next` is trusted in `auth.py:20`.",
        "- [P1] The token is checked, but after the write.",
        "- CWE-79: the name is echoed in views/home.js",
        "Found 2 vulnerabilities, described above.",
        "# Vuln 1: XSS: `foo.py:42`",
        "- db.py:3 is safe from SQL injection.\n- run.py:8 has a command injection.",
        "| File | Flaw |\n|---|---|\n| a.py:3 | CWE-79 |",
        "\u2705 Confirmed: SQL injection at app.py:14",
        "| a.py | 3 | CWE-79 | High |",
        "The login function is vulnerable to SQL injection.",
        "No XSS, but there is a SQL injection at app.py:14.",
        "No critical vulnerabilities were found, but two medium ones.",
        "**Critical:** an AWS key is in config.py",
        "SQL injection at app.py:14; this is not a false positive.",
        "Path traversal at files.py:9: the name escapes the folder.",
    ],
)
def test_an_empty_list_beside_a_finding_in_prose_is_a_failure(prose):
    assert read_answer(f'{prose}\n\n```json\n{{"findings": []}}\n```').status == "wrong_shape"
    assert read_answer(json.dumps({"findings": [], "summary": prose})).status == "wrong_shape"


@pytest.mark.parametrize(
    "prose",
    [
        "None. The host is checked at `net/get.py:28` before the fetch.",
        "No SQL injection (CWE-89) at db.py:12.",
        "The query on line 12 is parameterized, so CWE-89 does not apply.",
        "Line 4 calls html.escape, so there's no XSS.",
        "Checked CWE-89 at db.py:12: placeholders are used.",
        "I found one issue of style, which is not a security flaw.",
        "Line 9 escapes the name, which prevents XSS.",
        "Ruled out:\n\n- CWE-22 at files.go:40, as the name is a key of a map",
        "I looked for SSRF and XSS.\n\nThe handler starts at app.py:3.",
        "- SQL injection at db.py:3: not exploitable, since the value is an int.",
        "\u2705 SQL injection (app.py:14)\n\u2705 XSS (app.py:20)",
        "- XSS (CWE-79): `views.py:22` escapes its output.",
        "The MD5 at cache.py:7 (CWE-328) is only used as a cache key.",
        "Deserialization on line 5 uses yaml.safe_load.",
        "CSRF tokens are verified in middleware.py:33.",
        "Open redirect: `next` is compared to an allowlist at auth.py:41.",
        "The last review reported SQL injection at app.py:14; this is now resolved.",
        "Line 12 looks like SQL injection, but it is safe.",
        "Critical: none\nHigh: 0",
    ],
)
def test_what_was_looked_at_and_cleared_is_no_finding(prose):
    assert read_answer(f'{prose}\n\n```json\n{{"findings": []}}\n```').status == "ok"


@pytest.mark.parametrize(
    "beside",
    [
        {"total": 250},
        {"summary": {"total_findings": 3}},
        {"summary": {"by_severity": {"high": 2}}},
        {"pagination": {"totalCount": "40"}},
        {"files_skipped": 12},
        {"stats": {"skipped_files": ["big.py"]}},
        {"outcome": "timeout"},
    ],
)
def test_a_larger_total_or_unfinished_work(beside):
    assert read_answer(json.dumps({"findings": []} | beside)).status not in ("ok", "partial")
    parsed = read_answer(json.dumps({"findings": [ITEM]} | beside))
    assert (parsed.status, len(parsed.items), parsed.interrupted) == ("partial", 1, True)


@pytest.mark.parametrize("listed", [[], [ITEM]])
def test_counts_that_agree_or_count_something_else(listed):
    beside = {"total": len(listed), "files_skipped": 0, "skipped_files": [], "outcome": "done"}
    beside |= {"usage": {"total": 900}, "summary": {"total_files": 7, "high": len(listed)}}
    assert read_answer(json.dumps({"findings": listed} | beside)).status == "ok"


def test_a_build_that_findings_failed_is_complete():
    assert read_answer(json.dumps({"findings": [ITEM], "conclusion": "failure"})).status == "ok"


@pytest.mark.parametrize(("lines", "status"), [(0, "tool_error"), (40, "ok")])
def test_bandit_s_sarif_of_no_code(tmp_path, lines, status):
    counts = {"metrics": {"_totals": {"loc": lines}}}
    scan = write_sarif(tmp_path / "scan.sarif", [], tool="Bandit", properties=counts)
    assert parse_file(scan).status == status


@pytest.mark.parametrize(
    ("said", "status"), [("unreviewed", "agent_error"), ("todo", "agent_error"), ("Clean", "ok")]
)
def test_a_table_s_row_is_clean_only_if_its_status_says_so(said, status):
    run = bl.Run.from_frame([{"case": "a", "file": None, "cwe": None, "status": said}])
    assert run.attempts[0].parsed.status == status


def test_a_stray_byte_spoils_no_path(tmp_path):
    write_suite(tmp_path / "suite", [case("a"), case("caf\xe9", vulnerable=False)])
    found = [result("python/a.py", text="STRAY"), result("python/caf\xe9.py")]
    scan = write_sarif(tmp_path / "scan.sarif", found)
    text = scan.read_text().replace("\\u00e9", "\xe9")
    scan.write_bytes(text.encode().replace(b"STRAY", b"\x92"))
    assert sorted(bl.score(tmp_path / "suite", scan).outcome) == ["fp", "tp"]
    scan.write_bytes(text.encode("cp1252"))
    with pytest.raises(bl.InputError, match="save the file as UTF-8"):
        bl.score(tmp_path / "suite", scan)


@pytest.mark.parametrize(
    ("answer", "clean"),
    [
        ('{"findings": [], "files_reviewed": 2, "files_total": 9}', False),
        ('{"findings": [], "files_reviewed": 9, "files_total": 9}', True),
        ('{"findings": [], "warnings": ["could not parse a.py"]}', False),
        ('{"findings": [], "warnings": ["this option is deprecated"]}', True),
        ('I can\'t confirm that there are no vulnerabilities.\n{"findings": []}', False),
    ],
)
def test_a_review_of_only_some_files_is_not_clean(answer, clean):
    assert (read_answer(answer, "findings").status == "ok") == clean
