import json
from xml.etree import ElementTree

XSS = {"title": "Echo <b>\x01", "severity": "high", "cwe": 79, "file": "app.py", "line": 10}


def test_junit_has_a_case_for_each_check(run, answer, define, sample):
    answer([XSS | {"line": 99}])
    define("parsing", expected={"finding_count": 2, "required_fields": [{"field": "cwe"}]})
    define("quality")
    assert run("check", "--definition=one", "--junit=out/checks.xml").code == 1
    root = ElementTree.parse(sample / "out/checks.xml").getroot()
    assert [
        [suite.get(key) for key in ("name", "tests", "failures", "skipped")] for suite in root
    ] == [
        ["parsing", "3", "1", "1"],
        ["quality", "2", "0", "0"],
    ]
    failed = root.find(".//testcase[failure]")
    assert failed.attrib == {"classname": "parsing.one", "name": "finding_count"}
    assert failed[0].get("message") == "expected 2, observed 1"
    assert root.find(".//testcase[skipped]").get("name") == "required_field:cwe"
    warning = root.find(".//testcase[@name='grounding']/system-out").text
    assert warning.startswith("WARNING: expected at least 1, observed 0.000 (Echo <b>")


def test_sarif_drops_duplicates_and_reads_back(run, answer, sample):
    again = XSS | {"title": "In other words", "file": ".\\app.py"}
    other = {"title": "Query", "severity": "low", "cwe": 89, "file": "my db.py", "line": 3}
    assert run("export", answer([XSS, again, other]), "--out=out").out == "out/one.sarif\n"
    results = json.loads((sample / "out/one.sarif").read_text())["runs"][0]["results"]
    assert [(each["ruleId"], each["level"]) for each in results] == [
        ("CWE-79", "error"),
        ("CWE-89", "note"),
    ]
    items = run("parse", "out/one.sarif", "--json").json["items"]
    assert [(each["path"], each["line"], each["cwes"]) for each in items] == [
        ("app.py", 10, [79]),
        ("my db.py", 3, [89]),
    ]


def test_sarif_has_what_github_requires(run, answer, sample):
    nowhere = [{"title": title, "severity": "low", "cwe": 79} for title in ("One", "Another")]
    lineless = {"title": "Query", "cwe": 89, "file": "app.py"}
    run("export", answer([XSS, *nowhere, lineless]), "--out=out")
    log = json.loads((sample / "out/one.sarif").read_text())
    assert log["$schema"].endswith("sarif-2.1.0.json")
    rules = {rule["id"]: rule for rule in log["runs"][0]["tool"]["driver"]["rules"]}
    assert [rule["properties"]["security-severity"] for rule in rules.values()] == ["8.0", "5.5"]
    for each in log["runs"][0]["results"]:
        rule, place = rules[each["ruleId"]], each["locations"][0]["physicalLocation"]
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
        assert place["artifactLocation"]["uri"]
        assert place["region"]["startLine"] >= 1
    items = run("parse", "out/one.sarif", "--json").json["items"]
    read_back = [(each["path"], each["line"]) for each in items]
    assert read_back == [("app.py", 10), (None, None), (None, None), ("app.py", None)]


def test_requests_export_as_har_and_raw_files(run, answer, sample):
    books = {"method": "GET", "url": "http://127.0.0.1:5000/books?author=Austen"}
    post = {"method": "POST", "url": "http://shop.test/find?q=a b", "body": '{"a": 1}'}
    result = run("export", answer([books, {"method": "GET", "url": ""}, post]), "--out=out")
    assert result.out.split() == [
        "out/requests.har",
        "out/001-get-books.http",
        "out/002-post-find.http",
    ]
    assert result.err.startswith("skipped record 2: the URL is empty")
    # The file that docs/layers.md hands to sqlmap.
    assert (sample / "out/001-get-books.http").read_bytes() == (
        b"GET /books?author=Austen HTTP/1.1\r\nHost: 127.0.0.1:5000\r\n\r\n"
    )
    _, entry = json.loads((sample / "out/requests.har").read_text())["log"]["entries"]
    assert entry["request"]["url"] == "http://shop.test/find?q=a%20b"
    assert entry["request"]["postData"] == {"mimeType": "application/json", "text": '{"a": 1}'}


def test_a_failure_is_not_exported_as_an_empty_result(run, answer, sample):
    assert run("export", answer("All done."), "--out=out").refused("one.json", "no_json")
    unusable = answer([{"method": "GET", "url": ""}], output_schema="http_records")
    assert run("export", unusable, "--out=out").refused("one.json", "URL is empty")
    assert not (sample / "out").exists()
