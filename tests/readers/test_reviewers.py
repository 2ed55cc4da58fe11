"""AI reviewers' own reports, in JSON and in text. The samples are model-written."""

import json

import pytest

from benchlib.readers.agent import read_output
from benchlib.readers.formats import Definitions


def read(output, tool=""):
    text = output if isinstance(output, str) else json.dumps(output)
    return read_output(text.encode(), known=Definitions(tool))


def found(output):
    parsed = read(output)
    assert parsed.status == "ok", parsed.detail
    return [(x.path, x.line, x.end_line, x.cwes, x.severity) for x in parsed.items]


def test_codex_s_review():
    place = {"absolute_file_path": "/srv/app/files.py", "line_range": {"start": 8, "end": 11}}
    item = {"title": "[P1] Stop path traversal", "body": "`name` is joined.", "priority": 1}
    item |= {"code_location": place, "confidence_score": 0.7}
    review = {"findings": [item], "overall_correctness": "patch is incorrect"}
    assert found(review) == [("/srv/app/files.py", 8, 11, (22,), "high")]
    assert found({"findings": [item]})[0][:3] == ("/srv/app/files.py", 8, 11)
    assert read(review).items[0].confidence_score == 0.7


@pytest.mark.parametrize(
    ("verdict", "status"),
    [("patch is correct", "ok"), ("", "tool_error"), ("patch is incorrect", "tool_error")],
)
def test_codex_s_empty_review_is_clean_only_if_it_says_so(verdict, status):
    review = {"findings": [], "overall_correctness": verdict, "overall_explanation": "Read it."}
    assert read(review).status == status
    assert read(review | {"overall_explanation": "XSS at a.js:3."}).status == "tool_error"
    unseen = {"overall_explanation": "I was unable to inspect the diff."}
    assert read(review | unseen).status == "tool_error"


def test_codex_s_review_as_text():
    text = (
        "Two checks are gone.\n\nFull review comments:\n\n"
        "- [P0] Bind args[] in the query \u2014 /srv/my app/db.py:4-6\n  An SQL injection.\n\n"
        "- [P2] Check the owner \u2014 /srv/view.py:9-9\n  Anyone can read it (CWE-639).\n"
    )
    assert found(text) == [
        ("/srv/my app/db.py", 4, 6, (89,), "critical"),
        ("/srv/view.py", 9, None, (639,), "medium"),
    ]


@pytest.mark.parametrize("nested", [False, True])
def test_gemini_s_report(nested):
    key = "File" if nested else "file"
    places = {
        "sourceLocation": {key: "web/form.js", "startLine": 3, "endLine": 5},
        "sinkLocation": {key: None, "startLine": None, "endLine": None},
    }
    item = {"vulnerability": "Stored XSS", "vulnerabilityType": "Security", "severity": "High"}
    report = [item | ({"extension": places} if nested else places)]
    assert found(report) == [("web/form.js", 3, 5, (79,), "high")]


def test_gemini_s_report_as_text():
    one = (
        "*   **Vulnerability:** Command Injection\n*   **Vulnerability Type:** Security\n"
        "*   **Severity:** Critical\n*   **Source Location:** {}\n*   **Sink Location:** N/A\n\n"
    )
    text = "### Report\n\n" + one.format("`run.py:7-9`") + one.format("`job.py` (line 2)")
    assert found(text) == [
        ("run.py", 7, 9, (78,), "critical"),
        ("job.py", 2, None, (78,), "critical"),
    ]


def test_review_comments_without_replies_or_people_s_remarks():
    def comment(body, who="Bot", **place):
        return {"path": "a.py", "diff_hunk": "@@", "body": body, "user": {"type": who}} | place

    remark = comment("Rename this.", "User", line=1)
    comments = [
        comment("**Open redirect**: `next` is trusted.", start_line=3, line=5),
        comment("Weak token\n\nSee CWE-338.", line=None, original_line=12),
        comment("Agreed.", line=5, in_reply_to_id=1),
        remark,
    ]
    assert found(comments) == [("a.py", 3, 5, (601,), None), ("a.py", 12, None, (338,), None)]
    assert len(found([remark])) == 1  # a reviewer may post under a person's token
    assert len(found(json.dumps(comments[:1]) + json.dumps(comments[1:3]))) == 2


@pytest.mark.parametrize(
    "text",
    [
        "# Vuln 1: SQL Injection: `shop/db.py:57`\n\n* Severity: High\n* Description: Joined.",
        "# Review\r\n\r\n## Vuln 1: sql_injection: shop/db.py:57\r\n\r\n- **Severity**: High\r\n",
        "### Finding 1 - Coupon\n**File:** `shop/db.py`\n**Line:** 57\n**CWE:** 89\nSeverity: High",
        "**Vuln 1: SQLi in `pay()`**\n* Location: shop/db.py (line 57)\n* Severity: HIGH (remote)",
        "## 1. Scope\nAll.\n\n## 2. SQL injection in `shop/db.py:57`\n\n**Severity:** High",
        "## Vuln 1: SQLi: `shop/db.py:57`\nSeverity: High\n## Summary\nCWE-79 was checked too.",
        "# Vuln 1: SQLi\n```\n# a comment\n```\n## Where\nFile: shop/db.py:57\nSeverity: High",
        "## Vuln 1: SQLi: `shop/db.py:57`\nSeverity: High\n# False positives\n## Vuln 2: `a.js:1`",
        "## False positives\nTwo were dropped.\n## Vuln 1: SQLi: `shop/db.py:57`\nSeverity: High",
        "# Vuln 1: SQLi (`shop/db.py`, line 57)\nSeverity: High",
        "# Findings, less false positives\n## Vuln 1: SQLi: `shop/db.py:57`\nSeverity: High",
        '# Vuln 1: SQLi: `shop/db.py:57`\n* Severity: High\n* Exploit: {"title": "x", "cwe": 1}',
        "<think>\n# Vuln 1: a.py:1\n</think>\n# Vuln 1: SQLi: `shop/db.py:57`\nSeverity: High",
    ],
)
def test_a_security_review_in_markdown(text):
    expected = [("shop/db.py", 57, None, (89,), "high")]
    assert (
        found(text) == found({"type": "result", "subtype": "success", "result": text}) == expected
    )


def test_each_heading_is_a_finding_and_a_later_error_is_seen():
    text = "# Vuln 1: XSS: `a b.js:1-4`\n\n# Vuln 2: Odd logic: `b.js`\n"
    assert found(text) == [("a b.js", 1, 4, (79,), None), ("b.js", None, None, (), None)]
    assert read(text + "API Error: 529").status == "partial"
    assert read("Found 3 vulnerabilities.\n" + text).status == "partial"
    assert read("Found 2 vulnerabilities.\n" + text).status == "ok"


@pytest.mark.parametrize(
    ("text", "tool", "status"),
    [
        ("# Security Review\n\nNo high-confidence vulnerabilities were found.", "", "ok"),
        ("No security vulnerabilities were found.", "claude-security-review", "ok"),
        ("No security vulnerabilities were found.", "", "no_json"),
        ("**Security Review**\n\nI did not find any exploitable vulnerabilities.", "", "ok"),
        ("# Security Review\n\nI could not access the diff, so no findings.", "", "tool_error"),
        ("# Security Review\n\nNo findings so far. I ran out of time.", "", "tool_error"),
        ("# Security Review\n\nLet me read the diff.", "", "no_json"),
        ("# Security Review\n\nI could not read the files, so no findings.", "", "tool_error"),
        ("# Security Review\n\n- XSS at a.js:3\n\nNo other findings.", "", "tool_error"),
    ],
)
def test_a_review_in_text_is_clean_only_if_it_says_so(text, tool, status):
    assert read(text, tool).status == status
