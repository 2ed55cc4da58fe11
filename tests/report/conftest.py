import json
import shutil

import nbformat
import pytest

from benchlib import load_suite
from benchlib.suites import sources
from tests.builders import ROOT, case, result, write_sarif, write_suite


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "latest.json")
    return {path.relative_to(folder): path.read_bytes() for path in files}


def add_cell(workspace, source, **parameters):
    path = workspace / "notebooks/overview.ipynb"
    book = nbformat.read(path, 4)
    book.cells.append(nbformat.v4.new_code_cell(source))
    for name, default in parameters.items():
        book.cells[1].source += f"\n{name} = {default}"
    nbformat.write(book, path)


@pytest.fixture
def small_workspace(tmp_path, monkeypatch):
    """Two flaws, one safe case, a scan that finds one flaw, and one short notebook."""
    monkeypatch.chdir(tmp_path)
    cases = [case("a"), case("b"), case("c", False, language="go", file="go/c.go")]
    write_suite(tmp_path / "corpus", cases, {each["file"]: "x = 1\n" * 9 for each in cases})
    write_sarif(tmp_path / "fixtures/runs/scan.sarif", [result("python/a.py")])
    (tmp_path / "definitions").mkdir()
    (tmp_path / "notebooks").mkdir()
    book = nbformat.read(ROOT / "notebooks/overview.ipynb", 4)
    book.cells = book.cells[:5]  # the title, the parameters, the scoring and the answer
    nbformat.write(book, tmp_path / "notebooks/overview.ipynb")
    return tmp_path


@pytest.fixture(scope="session")
def payload():
    return "'\"></td></script></pre></title><img src=x onerror=pwned=1><script>pwned=1</script>$_{"


@pytest.fixture(scope="session")
def hostile_workspace(tmp_path_factory, payload):
    """A workspace with a script in every field that a tool or a user can fill."""
    root = tmp_path_factory.mktemp("hostile")
    name = payload.replace("/", "")
    shutil.copytree(ROOT / "notebooks", root / "notebooks")
    shutil.copytree(ROOT / "stubs/flask", root / "stubs/flask")
    free = ("notes", "provenance", "difficulty", "equivalence_tier", "vuln_class")
    cases = [
        case(f"{name}{n}", n % 2 == 0, tags=[payload], language=f"{name}{n // 8}")
        | dict.fromkeys(free, f"{payload}{n % 3}")
        for n in range(16)
    ]
    write_suite(root / "corpus", cases, {each["file"]: f"# {payload}\n" * 9 for each in cases})
    labels = {"metadata": {"labelling": payload}, "cases": cases}
    (root / "corpus/ground_truth.json").write_text(json.dumps(labels))
    paths = [each["file"] for each in cases] + [payload]
    for number, chosen in enumerate((paths, paths[9:])):
        results = [result(path, rule=payload, text=payload) for path in chosen]
        results.append(result(paths[1], text="=HYPERLINK(1)", line=1))
        write_sarif(root / f"fixtures/runs/{name}{number}.sarif", results, tool=payload)
    finding = dict.fromkeys(("title", "file", "snippet", "description"), payload) | {"cwe": 89}
    about = dict.fromkeys(("tool", "version", "model", "prompt_digest", "notes", "date"), payload)
    header = {"type": "benchlib-run", "schema_version": 1, "identity": "x", "kind": "agent"}
    lines = [header | about | {"blind": False, "imported": True}]
    suite = load_suite(root / "corpus")
    digests = {c.id: sources.source_digest(sources.read(suite.root, c)) for c in suite.cases}
    lines.append({"type": "plan", "cases": digests, "repeats": 1})
    for number, (key, digest) in enumerate(digests.items()):
        raw = json.dumps({"findings": [finding]}) if number else payload
        staged = {key: {"source_digest": digest, "name": "source.py", "file": "a.py"}}
        call = {"type": "attempt", "cases": staged, "repeat": 1, "date": "", "status": "ok"}
        step = dict.fromkeys(("tool", "input", "output", "said"), payload)
        lines.append(call | {"raw": raw, "steps": [step | {"said": f"a.py {payload}"}]})
    (root / "fixtures/runs/agent.jsonl").write_text("".join(json.dumps(x) + "\n" for x in lines))
    record = {"method": "GET", "url": f"http://localhost/books?author={payload}"}
    for template, schema, items in (
        ("security-code-review", "findings", [finding]),
        ("endpoint-discovery", "http_records", [record, {"method": payload, "url": f"/{payload}"}]),
    ):
        about = {"stub": "flask", "template": template, "output_schema": schema, "imported": True}
        about |= dict.fromkeys(("agent_name", "agent_model", "notes", "generated_at"), payload)
        fixture = {"metadata": about, "raw_output": json.dumps({schema: items})}
        (root / f"fixtures/{schema}.json").write_text(json.dumps(fixture))
    scan = {"app": {"name": "flask"}, "scan_config": {"modules": ["sqli-error-based"]}}
    for layer, content in {
        "parsing": {"fixture": "findings.json"},
        "quality": {"fixture": "findings.json", "expected": {"expected_vuln_types": [payload]}},
        "handoff": {"fixture": "http_records.json"},
        "e2e": {"fixture": "http_records.json"} | scan,
    }.items():
        (root / "definitions" / layer).mkdir(parents=True)
        (root / "definitions" / layer / f"{name}.yaml").write_text(json.dumps(content))
    return root
