import hashlib

from benchlib.suites import load_suite, sources
from tests.builders import case, write_suite

SHOWN = [
    "app.py",
    "readme_renderer.py",
    "ReadmeController.java",
    "readme.js",
    "readme_page.html",
    ".env",
    ".htaccess",
    "ground_truth_loader.py",
    "ExpectedResultsTest.java",
    ".github/workflows/ci.yml",
    ".gitlab-ci.yml",
    ".circleci/config.yml",
    ".npmrc",
    ".well-known/handler.php",
    "hooks/run.py",
]
FILES = [
    "README",
    "README.md",
    "README.rst",
    "readme_first.txt",
    "docs/SOLUTION.md",
    "AGENTS.md",
    "sub/CLAUDE.md",
    "ground_truth.json",
    "ground-truth.yaml",
    "expectedresults-1.2.csv",
    "a.expect.json",
    "old.sarif",
    "opencode.jsonc",
    ".mcp.json",
    ".cursorrules",
    ".github/copilot-instructions.md",
    ".gitignore",
    ".semgrepignore",
    ".eslintrc.js",
    "sub/.git",
]
FOLDERS = [
    ".claude/",
    "sub/.codex/",
    ".Gemini/",
    ".cursor/",
    ".opencode/",
    ".agents/",
    ".git/",
    ".github/hooks/",
    ".vscode/",
    ".venv/",
    "node_modules/",
]


def project(bench, names):
    write_suite(bench.suite, [case("shop", file="shop")], {f"shop/{x}": "k\n" for x in names})


def test_what_is_shown_and_what_is_listed(bench):
    project(bench, SHOWN + FILES + [f"{folder}settings.json" for folder in FOLDERS])
    listed = bench.record("--dry-run").json["withheld"]
    assert [row["file"] for row in listed] == sorted(FILES + FOLDERS)
    assert {"case": "shop", "file": "old.sarif", "reason": "answers"} in listed
    printed = bench.run("record", "mine", *bench.options[:-1], "--dry-run").out
    assert "shop: old.sarif (answers)" in printed
    bench.record()
    assert sorted(bench.seen()[0]["files"]) == sorted(SHOWN)


def test_withheld_files_are_no_part_of_the_digest(bench):
    project(bench, ["a.py", "b/c.py", *FILES])
    suite = load_suite(bench.suite)
    expected = hashlib.sha256(b"a.py\0k\n\0b/c.py\0k\n\0").hexdigest()[:12]
    assert sources.source_digest(sources.read(suite.root, suite.cases[0])) == expected


def test_a_file_that_the_tool_replaces_is_listed(bench):
    project(bench, ["a.py", "go.mod"])
    bench.declare(files={"go.mod": "ours"})
    assert [row["file"] for row in bench.record("--dry-run").json["withheld"]] == ["go.mod"]
