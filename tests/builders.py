"""Small suites and scanner output for tests."""

import json
from pathlib import Path

ROOT = Path(__file__).parents[1]


def case(name, vulnerable=True, **fields):
    """A ground-truth entry: by default an SQL injection on line 5 of python/NAME.py."""
    flaw = {"expected_rule_ids": ["CWE-89"], "expected_sink_lines": [[5, 5]]} if vulnerable else {}
    entry = {"case_id": name, "file": f"python/{name}.py", "language": "python"}
    entry |= {"is_vulnerable": vulnerable, "vuln_class": "sqli", "cwe": "CWE-89"}
    return entry | flaw | fields


def write_suite(folder, cases, sources=None):
    """`sources` maps paths to text; without it the suite has labels alone."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "ground_truth.json").write_text(json.dumps({"schema_version": "1.0", "cases": cases}))
    for name, text in (sources or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


SHOP = {
    "app.py": "import db\n\nprint(db.search(input()))\n",
    "db.py": "".join(f"COLUMN_{n} = 'column number {n}'\n" for n in range(1, 39))
    + "def search(name):\n    return cursor.execute('SELECT * FROM t WHERE n = ' + name)\n",
}


def write_shop(folder, files=SHOP):
    """A suite of one folder, with an SQL injection on line 40 of db.py."""
    entry = case("shop", file="shop", sink_file="db.py", expected_sink_lines=[[40, 40]])
    return write_suite(folder, [entry], {f"shop/{name}": text for name, text in files.items()})


def claude_stream(*reads):
    """What Claude Code prints as it reads each path and gets each text, and then finds nothing."""
    events = [{"type": "system", "subtype": "init", "model": "m"}]
    for n, (path, text) in enumerate(reads):
        call = {"type": "tool_use", "id": f"t{n}", "name": "Read", "input": {"file_path": path}}
        result = {"type": "tool_result", "tool_use_id": f"t{n}"}
        result["content"] = [{"type": "text", "text": text}]
        events += [
            {
                "type": "assistant",
                "message": {"content": [{"type": "text", "text": "Next."}, call]},
            },
            {"type": "user", "message": {"content": [result]}},
        ]
    events.append({"type": "result", "subtype": "success", "result": '{"findings": []}'})
    return "\n".join(map(json.dumps, events))


def result(path, line=5, cwe=89, rule="R1", text="Check this.", **fields):
    place = {"artifactLocation": {"uri": path}, "region": {"startLine": line}}
    entry = {"ruleId": rule, "message": {"text": text}, "locations": [{"physicalLocation": place}]}
    return entry | ({"properties": {"cwe": cwe}} if cwe else {}) | fields


def write_sarif(path, results, tool="demoscan", **fields):
    run = {"tool": {"driver": {"name": tool}}, "results": results} | fields
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"version": "2.1.0", "runs": [run]}))
    return path
