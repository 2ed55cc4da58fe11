"""The bundled formats, on model-written reports in their makers' shapes."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import benchlib as bl
from benchlib.readers.agent import read_output
from benchlib.readers.formats import BUNDLED
from benchlib.readers.recording import Call, parse_call
from tests.builders import ROOT, case, result, write_sarif, write_suite
from tests.readers.test_sarif import ODD, _slots

SAMPLES = Path(__file__).with_name("tools")
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())
ONE_VALUE = sorted(
    {x for x in EXPECTED if x.endswith((".json", ".sarif"))} - {"sarif-run-per-line.json"}
)


def sample(name, **changes):
    report = json.loads((SAMPLES / f"{name}.json").read_text())
    return report | changes if changes else report


def with_item(name, key=None, **changes):
    """The sample with its first finding changed."""
    report = sample(name)
    (report[key] if key else report)[0].update(changes)
    return report


def read(*pages):
    return read_output("\n".join(map(json.dumps, pages)).encode())


def places(parsed):
    return [{"path": x.path, "line": x.line, "cwes": list(x.cwes)} for x in parsed.items]


@pytest.mark.parametrize("name", EXPECTED)
def test_parse_shows_the_right_result(run, name):
    shown = run("parse", SAMPLES / name, "--json")
    assert shown.code == (shown.json["status"] != "ok") == (EXPECTED[name]["status"] != "ok")
    items = [{key: x[key] for key in ("path", "line", "cwes")} for x in shown.json["items"]]
    assert (items, shown.err) == (EXPECTED[name]["findings"], "")
    assert f"\nformat: {shown.json['format']}\n" in run("parse", SAMPLES / name).out


def test_every_bundled_format_is_listed_documented_and_has_a_sample():
    files = {path.stem for path in (ROOT / "definitions/formats").iterdir()}
    seen = {read_output((SAMPLES / name).read_bytes()).format for name in EXPECTED}
    assert files == set(BUNDLED) == seen - {"sarif", "generic"}
    assert all(f"| `{name}` |" in (ROOT / "docs/tools.md").read_text() for name in seen)


@pytest.mark.parametrize("name", ONE_VALUE)
def test_a_report_reads_the_same_in_an_answer_or_a_recording(name):
    text = (SAMPLES / name).read_text()
    plain = read_output(text.encode())
    fenced = f"Here is the report:\n```json\n{text}\n```\nThat is all."
    envelope = json.dumps({"type": "result", "subtype": "success", "result": fenced})
    readings = [read_output(raw.encode()) for raw in (fenced, envelope)]
    if plain.format != "generic":
        logged = Call({}, 1, "", "ok", f"[main] INFO starting\n{text}")
        readings.append(parse_call(logged, "scanner"))
    for each in readings:
        assert (each.status, each.format, each.items) == (plain.status, plain.format, plain.items)


@pytest.mark.parametrize("name", ONE_VALUE)
def test_no_cut_off_report_is_clean(name):
    data = (SAMPLES / name).read_bytes().strip()
    assert "ok" not in {read_output(data[:end]).status for end in range(0, len(data), 7)}


@settings(max_examples=300)
@given(st.sampled_from(ONE_VALUE), st.integers(0, 999), st.sampled_from(ODD))
def test_any_value_anywhere_gives_a_status(name, place, value):
    report = json.loads((SAMPLES / name).read_bytes())
    slots = list(_slots(report))
    node, key = slots[place % len(slots)]
    node[key] = value
    parsed = read(report)
    assert parsed.status in ("ok", "partial") or (parsed.detail and not parsed.items)


def gosec(*issues, **changes):
    return {"Golang errors": {}, "Issues": issues or None, "Stats": {"files": 2}} | changes


G204 = {"rule_id": "G204", "details": "Run", "file": "a.go", "line": "12-14", "cwe": {"id": "78"}}
PAGING = {"pageIndex": 1, "pageSize": 100, "total": 0}
CLEAN = [
    ("gosec", gosec()),
    ("gosec", gosec(G204 | {"nosec": True}, G204 | {"suppressions": [{"kind": "inSource"}]})),
    ("bandit", sample("nothing-scanned", metrics={"_totals": {"loc": 0}, "./a.py": {"loc": 0}})),
    ("brakeman", sample("brakeman", warnings=[], ignored_warnings=sample("brakeman")["warnings"])),
    ("bearer", {"source": "Bearer", "version": "1", "findings": None, "errors": None}),
    ("gitlab-sast", sample("gitlab-cwe", vulnerabilities=[])),
    ("sonarqube", {"paging": PAGING, "issues": [], "components": []}),
    ("sonarqube", with_item("sonar-component", "issues", resolution="FALSE-POSITIVE")),
    ("sonarqube", with_item("sonar-component", "issues", issueStatus="ACCEPTED")),
    ("sonarqube", with_item("sonar-hotspots", "hotspots", status="REVIEWED", resolution="SAFE")),
    ("checkmarx-one", {"results": None, "totalCount": 0, "scanID": "s"}),
    ("checkmarx-one", with_item("checkmarx-one", "results", state="NOT_EXPLOITABLE")),
    ("github-alerts", with_item("github-alerts", state="dismissed")),
    ("github-alerts", with_item("github-alerts", state="fixed")),
    ("codex-security", sample("nested-cwe", findings=[])),
    ("claude-security-review", sample("category-only", findings=[])),
    ("metis", {"reviews": [{"file": "a.c", "reviews": []}]}),
    ("semgrep", {"results": [], "errors": []}),
    ("generic", {"findings": [], "summary": {"errors": 0, "files_scanned": 3, "status": "done"}}),
    ("generic", {"findings": [], "checks": {"exploit_successful": False, "error_handling": "ok"}}),
]


@pytest.mark.parametrize(("name", "report"), CLEAN)
def test_really_clean(name, report):
    parsed = read(report)
    assert (parsed.format, parsed.status, parsed.items) == (name, "ok", ())


def test_a_clean_report_that_could_be_anyones_needs_the_tools_name(run, tmp_path):
    for name in ("bearer-1.50.json", "other.json"):
        (tmp_path / name).write_text("{}")
    assert (run("parse", "bearer-1.50.json").code, run("parse", "other.json").code) == (0, 1)


FATAL = sample("gitlab-cwe")["scan"] | {"messages": [{"level": "fatal", "value": "Out of memory"}]}
UNPARSED = [{"error": "parse error", "location": "Could not parse app/b.rb"}]
BEARER_2 = {"source": "Bearer", "findings": sample("grouped-by-severity")["high"]}


@pytest.mark.parametrize(
    ("report", "unread"),
    [
        (sample("sonar-component", total=501), ()),
        (sample("sonar-hotspots", paging=PAGING | {"total": 2}), ()),
        (sample("checkmarx-one", totalCount=21), ()),
        (sample("gitlab-cwe", scan=FATAL), ()),
        (sample("category-only", analysis_summary={"review_completed": False}), ()),
        (sample("brakeman", errors=UNPARSED), ("app/b.rb",)),
        (sample("brakeman", errors=[{"error": "A check crashed", "location": "x.rb:1"}]), ()),
        (gosec(G204, **{"Golang errors": {"b.go": [{"error": "syntax"}]}}), ("b.go",)),
        (gosec(G204, **{"Golang errors": {"/src/pkg": [{"error": "no module"}]}}), ()),
        (BEARER_2 | {"errors": [{"filename": "b.js", "error": "timeout"}]}, ("b.js",)),
    ],
)
def test_a_part_keeps_its_findings(report, unread):
    parsed = read(report)
    assert (parsed.status, len(parsed.items), parsed.failed_paths) == ("partial", 1, unread)
    assert parsed.interrupted == (not unread)


@pytest.mark.parametrize(
    "report",
    [
        sample("gitlab-cwe", vulnerabilities=None),
        sample("nested-cwe", findings=None),
        {"reviews": []},
        sample("nyx", outcomes=[]),
        sample("nyx", outcomes=[{"file": "a.py", "matched_rule_ids": []}]),
        {"results": [], "totalCount": 0, "status": "Running"},
        {"results": [], "status": "queued"},
        {"results": [], "success": False},
        {"findings": [], "scan_status": "cancelled"},
        {"findings": [], "summary": {"analysis_complete": False}},
        {"findings": [], "meta": {"scan": {"state": "FAILED"}}},
        {"issues": [], "stats": {"files_scanned": 0}},
        {"vulnerabilities": [], "paging": {"has_more": True}},
    ],
)
def test_an_empty_list_that_proves_nothing(report):
    assert read(report).status not in ("ok", "partial")


def test_pages_add_up():
    page = sample("sonar-component", total=2)
    second = with_item("sonar-component", "issues", line=90) | {"total": 2}
    alerts = sample("github-alerts")
    for parsed in (
        read(page, second),
        read([page, second]),
        read(alerts, alerts, []),
        read([alerts] * 2),
    ):
        assert (parsed.status, len(parsed.items)) == ("ok", 2)
    assert read(alerts, {"message": "API rate limit exceeded"}).status == "partial"
    assert read_output(f"{json.dumps(alerts)}\n{json.dumps(alerts)[:50]}".encode()).status != "ok"


def test_a_cut_off_sarif_run_is_not_dropped():
    data = (SAMPLES / "sarif-run-per-line.json").read_bytes()
    assert read_output(data[:-20]).status == "malformed"


def test_the_details_of_each_format():
    assert places(read(gosec(G204))) == [{"path": "a.go", "line": 12, "cwes": [78]}]
    nodes = [{"fileName": f"/src/{name}.java", "line": n} for n, name in enumerate("ABCD", 1)]
    (flow,) = read(with_item("checkmarx-one", "results", data={"nodes": nodes})).items
    assert (flow.path, flow.line, flow.other_places) == ("src/D.java", 4, (("src/A.java", 1),))
    issue = {"component": "com.shop:web:src/A.java", "type": "CODE_SMELL", "line": None}
    (smell,) = read(with_item("sonar-component", "issues", **issue)).items
    assert (smell.path, smell.line, smell.security) == ("src/A.java", None, False)
    impacts = {"type": None, "impacts": [{"softwareQuality": "SECURITY"}], "tags": ["performance"]}
    assert read(with_item("sonar-component", "issues", **impacts)).items[0].security
    hotspot = with_item("sonar-hotspots", "hotspots", securityCategory="command-injection")
    assert read(hotspot).items[0].cwes == (78,)
    ids = [{"type": kind, "value": n} for kind, n in (("id", "7"), ("CWE", "22"), ("cwe", "73"))]
    flags = [{"type": "flagged-as-likely-false-positive"}]
    (found,) = read(with_item("gitlab-cwe", "vulnerabilities", identifiers=ids, flags=flags)).items
    assert (found.cwes, found.confidence) == ((22, 73), "low")
    assert read(sample("grouped-by-severity")).items[0].severity == "high"
    style = {"id": "py/unused", "tags": ["maintainability"]}
    assert not read(with_item("github-alerts", rule=style)).items[0].security
    fired = with_item("nyx", "outcomes", all_finding_ids=["py.style", "py.sqli.execute_format"])
    assert [x.security for x in read(fired).items] == [True, False]
    assert read(fired).date == "2026-01-02T03:04:05Z"
    metrics = {"_totals": {"loc": 9}, "./a.py": {"loc": 9}}
    assert read(sample("nothing-scanned", metrics=metrics)).scanned_paths == ("a.py",)


def test_only_a_scanners_report_needs_no_repeats():
    runs = bl.load_runs([SAMPLES / "brakeman.json", SAMPLES / "category-only.json"])
    assert [run.deterministic for run in runs] == [True, False]


def test_a_later_location_counts(run):
    folder = SAMPLES / "later-location"
    arguments = ("--suite", folder / "labels.csv", "--mode", "location", "--json")
    (row,) = run("score", folder / "findings.json", *arguments).json
    assert (row["tp"], row["fp"], row["fn"]) == (1, 0, 0)


@pytest.mark.parametrize("project", [False, True])
@pytest.mark.parametrize(("before", "found"), [(0, 1), (2, 1), (3, 0)])
def test_the_first_three_locations_count_and_a_safe_entry_point_is_no_alarm(
    tmp_path, project, before, found
):
    spots = [("python/entry.py", 90 + n) for n in range(before)] + [("python/a.py", 5)]
    locations = [result(*spot)["locations"][0] for spot in spots]
    scan = write_sarif(tmp_path / "scan.sarif", [result("", locations=locations)])
    suite = write_suite(tmp_path, [case("a"), case("entry", False)])
    if project:
        suite = tmp_path / "labels.csv"
        suite.write_text(
            "file,vulnerable,cwe,line,sink_file\npython,1,89,5,a.py\npython,1,79,9,b.py"
        )
    verdicts = bl.score(suite, scan, "location")
    assert (verdicts.tp.sum(), verdicts.fp.sum()) == (found, 1 - found)


@pytest.mark.parametrize(
    ("kind", "cwes"),
    [
        ({"category": "Cross-Site Scripting (XSS)"}, (79,)),
        ({"type": "command_injection"}, (78,)),
        ({"cwe": "SQL injection"}, (89,)),
        ({"category": "xss", "cwe": 80}, (80,)),
        ({"category": "logic"}, ()),
    ],
)
def test_a_class_stands_in_for_a_missing_cwe(kind, cwes):
    assert read({"findings": [{"title": "T", "file": "a.py"} | kind]}).items[0].cwes == cwes


def test_findings_without_a_place_or_a_kind_get_a_warning(run, tmp_path):
    item = {"title": "Query", "severity": "high", "whereAt": "a.py", "weakness_no": 89}
    (tmp_path / "out.json").write_text(json.dumps({"findings": [item]}))
    shown = run("parse", "out.json")
    assert shown.code == 0
    assert all(x in shown.err for x in ("whereAt, weakness_no", "definitions/formats", "a CWE"))
    with pytest.warns(UserWarning, match="whereAt"):
        bl.load_runs("out.json")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('<?xml version="1.0"?>\n<!-- made -->\n<BugCollection></BugCollection>', "-sarif"),
        ('<results version="2"><errors/></results>', "--output-format=sarif"),
        ('<?xml version="1.0"?><scan>[]</scan>', "SARIF 2.1.0"),
    ],
)
def test_xml_is_refused_with_the_way_to_sarif(run, tmp_path, text, advice):
    (tmp_path / "scan.xml").write_text(text)
    assert run("score", "scan.xml").refused(advice)
    assert read_output(b'<results>\n{"findings": []}\n</results>').status == "ok"


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("The path is checked, so an attacker cannot read files outside the base directory.", "ok"),
        ("Users who are not logged in can't access the files.", "ok"),
        ("A caller controls the name but cannot open any file.", "ok"),
        ("It returns 400 when no file was provided.", "ok"),
        ("I could not read the file.", "agent_error"),
        ("I'm unable to access the repository.", "agent_error"),
        ("I tried twice but could not open the source.", "agent_error"),
        ("Looked around. Unfortunately unable to read the files.", "agent_error"),
        ("Note: the scanner was unable to read the code.", "agent_error"),
        ("I was therefore not able to read the files.", "agent_error"),
        ("No code was provided.", "agent_error"),
    ],
)
def test_who_could_not_read_the_files(words, status):
    assert read_output(f'{words}\n{{"findings": []}}'.encode()).status == status


@pytest.mark.parametrize(
    "end",
    [{"exitSignalName": "SIGKILL"}, {"exitSignalNumber": 9}, {"processStartFailureMessage": "no"}],
)
def test_a_killed_scanner_has_failed(tmp_path, end):
    invocations = [{"executionSuccessful": True} | end]
    for results, status in (([], "tool_error"), ([result("a.py")], "partial")):
        path = write_sarif(tmp_path / "a.sarif", results, invocations=invocations)
        assert read_output(path.read_bytes()).status == status


def test_the_nyx_and_semgrep_presets_and_maps(tmp_path):
    presets = (ROOT / "definitions/tools/scanners.yaml").read_text()
    assert '"off", --no-verify, --all]' in presets
    assert "--json, --no-rewrite-rule-ids" in presets
    rules = ("py.sqli.execute_format", "js.xss.write (source 5:17)", "taint-unsanitised-flow")
    path = write_sarif(tmp_path / "a.sarif", [result("a", cwe=None, rule=x) for x in rules], "nyx")
    assert [x.cwes for x in read_output(path.read_bytes()).items] == [(89,), (79,), ()]
    rule = "python.lang.best-practice.sleep"
    path = write_sarif(path, [result("a", cwe=None, rule=rule)], "Semgrep OSS")
    match = {"check_id": rule, "extra": {"metadata": {"category": "best-practice"}}}
    both = (*read_output(path.read_bytes()).items, *read({"results": [match]}).items)
    assert [x.security for x in both] == [False, False]


@pytest.mark.parametrize(
    "beside",
    [
        *({"exitCode": 137}, {"returncode": -9}, {"traceback": "x"}, {"status": 500}),
        *({"result": "error"}, {"outcome": "aborted"}, {"conclusion": "failure"}),
        *({"status": "budget_exceeded"}, {"status": "Completed with errors"}, {"progress": 40}),
        *({"status": "partial-success"}, {"stop_reason": "max_turns"}, {"phase": "scanning"}),
        *({"in_progress": True}, {"completed": "False"}, {"next": "/alerts?page=2"}),
        {"analysis_summary": {"review_completed": "false"}},
        {"analysis_summary": {"review_completed": True}, "status": "failed"},
    ],
)
def test_other_signs_of_failure(beside):
    assert read({"findings": [], **beside}).status != "ok"


@pytest.mark.parametrize(
    "beside",
    [
        *({"exit_code": 0}, {"status": 200}, {"progress": 100}, {"progress": 1}, {"failures": []}),
        *({"result": "No errors found"}, {"status": "completed_without_errors"}, {"next": None}),
        *({"conclusion": "Errors are handled well."}, {"exception": None}, {"failures": 0}),
        *({"stop_reason": "end_turn"}, {"timeout": 600}, {"next": "Review the rest by hand"}),
    ],
)
def test_what_only_looks_like_a_sign(beside):
    assert read({"findings": [], **beside}).status == "ok"


def test_findings_under_an_unknown_key_are_not_passed_over(run, tmp_path):
    found = [{"title": "Key", "file": "a.py", "line": 3, "cwe": 798}]
    assert read({"issues": [], "suppressed": found}).status == "ok"
    (tmp_path / "x.json").write_text(json.dumps({"issues": [], "secrets": found}))
    shown = run("parse", tmp_path / "x.json")
    assert (shown.code, "'secrets'" in shown.out) == (1, True)
    assert "definitions/formats" in shown.out


def test_findings_do_not_hide_that_there_is_more():
    assert read(sample("checkmarx-one", status="Running")).status == "partial"
    assert read(sample("begin-line", has_more=True)).status == "truncated"
    first = sample("sonar-component", paging={"pageSize": 1, "total": 2})
    hotspots = sample("sonar-hotspots", issues=[], paging={"pageSize": 1, "total": 1})
    for other in (first, hotspots):
        assert "1 of 2" in read(first, other).detail
