"""A stand-in for an agent and for a scanner. It only looks for words, and is no real tool.

Each call adds a line to calls.log. While a file named `down` lies beside it, the next call fails.
"""

import json
import sys
from pathlib import Path

HERE = Path(__file__).parent
AGENT = {'execute(f"': 89, "join(values)": 89, "eval(": 95, "json.loads(": 502}
SCANNER = {"execute(": "D1", "eval(": "D2", "import sqlite3": "STYLE1"}


def hits(words):
    for path in sorted(Path().rglob("*.py")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            for word, kind in words.items():
                if word in line:
                    yield path.as_posix(), number, kind


def review():
    findings = [
        {"title": "Stand-in finding", "cwe": f"CWE-{cwe}", "file": file, "line": line}
        for file, line, cwe in hits(AGENT)
    ]
    return {"findings": findings}


def scan():
    results = [
        {
            "ruleId": rule,
            "message": {"text": "Stand-in finding"},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": file},
                        "region": {"startLine": line},
                    }
                }
            ],
        }
        for file, line, rule in hits(SCANNER)
    ]
    run = {"tool": {"driver": {"name": "standin-scanner"}}, "results": results}
    return {"version": "2.1.0", "runs": [run]}


with (HERE / "calls.log").open("a") as log:
    log.write("call\n")
if (HERE / "down").exists():
    (HERE / "down").unlink()
    sys.exit("the stand-in is down")
print(json.dumps(scan() if "scan" in sys.argv else review()))
