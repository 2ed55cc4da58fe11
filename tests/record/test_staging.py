import ast
import json

import pytest

from benchlib.record.staging import stage, stage_all
from benchlib.suites import load_suite, sources
from benchlib.suites.comments import blank_comments
from tests.builders import ROOT, case, write_suite

# Each pair is a line and what is left of it; a lone line stays as it is.
SAMPLES = {
    "a.c": [
        ('#define URL "http://x/*y" // BAD', '#define URL "http://x/*y"'),
        ('char c = \'"\', *s = "// k"; // BAD \\', 'char c = \'"\', *s = "// k";'),
        ("BAD", ""),
        ("int/*BAD*/n; /* BAD", "int       n;"),
        ("BAD */ f();", "       f();"),
    ],
    "a.cpp": [
        'auto s = R"x(// k',
        ('/* k */)x"; // BAD', '/* k */)x";'),
        ("1'000; // 'B'", "1'000;"),
    ],
    "a.go": ["//go:embed k.txt", "var s = `// k", ("/* k */` // BAD", "/* k */`")],
    "a.java": [
        ("/** BAD */", ""),
        ("import /*B*/ a.b; // C:\\", "import       a.b;"),
        'class A { String s = """',
        "// k",
        ('"""; } // BAD', '"""; }'),
    ],
    "a.js": [
        "#!/usr/bin/env node",
        (r"r = /\/\/k[/*]/; // BAD", r"r = /\/\/k[/*]/;"),
        ("t = `// k ${a/*B*/}`; // BAD", "t = `// k ${a     }`;"),
        "e = <p>see http://k</p>;",
    ],
    "a.ts": [
        '/// <reference path="k" />',
        ('let a:/*B*/T = "// k"; // BAD', 'let a:     T = "// k";'),
    ],
    "a.php": [
        ("<?php # BAD", "<?php"),
        '#[Route("/k")]',
        ("function f() {} /** BAD */", "function f() {}"),
        ('$a = "# k"; // BAD', '$a = "# k";'),
        ("?><!-- BAD -->", "?>"),
    ],
    "a.py": [
        ('"""BAD', '"""'),
        ('BAD"""', '"""'),
        ("#[BAD] encoding: BAD", ""),
        "q = (",
        '    """k # k"""',
        (")  # nosec", ")"),
    ],
    "newer.py": [
        ("type T = int  # BAD", "type T = int"),
        ('"""BAD"""', '"""   """'),
        "run(",
        '    """SELECT k""" % x)',
        "q = \\",
        '    """SELECT k"""',
    ],
    "a.rb": [
        *(("=begin", ""), ("BAD", ""), ("=end", "")),
        ('a = "#{k} # k" # BAD', 'a = "#{k} # k"'),
        *("h = <<~E", "  # k", "E"),
    ],
    "a.rs": [
        ("/// BAD", ""),
        ("#[cfg(a, // BAD", "#[cfg(a,"),
        "b)]",
        ('fn f<\'a>() { r#"// k"#; } /* B /* B */ B */', 'fn f<\'a>() { r#"// k"#; }'),
    ],
    "a.html": [("{{ k }}{# BAD #}<!-- BAD -->", "{{ k }}")],
    ".env": [("# BAD", ""), "A=k"],
}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", SAMPLES)
def test_comments_go_and_code_and_lines_stay(name, newline):
    pairs = [(line, line) if isinstance(line, str) else line for line in SAMPLES[name]]
    before, after = zip(*pairs, strict=True)
    assert blank_comments(name, newline.join(before)).split("\n") == list(after)


def test_the_bundled_corpus_keeps_its_lines_and_shows_no_name():
    suite = load_suite(ROOT / "corpus")
    copies = {copy.case: copy for copy in stage_all(suite, list(suite.cases))}
    assert len({each.language for each in suite.cases}) == 10
    for each in suite.cases:
        copy = copies[each.id]
        assert each.id not in copy.listing()
        originals = sources.read(suite.root, each).values()
        for old, new in zip(originals, copy.files.values(), strict=True):
            assert old.count(b"\n") == new.count(b"\n")
            if each.language == "python":
                assert len(ast.parse(old).body) == len(ast.parse(new).body)


@pytest.mark.parametrize("kind", ["agent", "scanner"])
def test_a_tool_that_reports_all_it_sees_finds_no_answer(bench, monkeypatch, kind):
    monkeypatch.setenv("ARGS", "--case sqli_bad_1")
    monkeypatch.setenv("BENCHLIB_NOTE", "sqli")
    monkeypatch.setenv("OLDPWD", str(bench.suite))
    monkeypatch.setenv("PWD", str(bench.suite))
    bench.declare(*["scan"] * (kind == "scanner"), "{dir}", kind=kind)
    assert bench.record().json["statuses"] == {"ok": 4}
    for seen in bench.seen():
        assert "sqli_" not in json.dumps(seen)
        assert str(bench.suite) not in json.dumps(seen)
        assert not {"ARGS", "BENCHLIB_NOTE"} & seen.pop("env").keys()
        for word in (
            "sqli",
            "VULNERABLE",
            "SAFE",
            "CWE-89",
            "the flaw.",
            "the fix",
            "ground_truth",
        ):
            assert word not in json.dumps(seen)
        if kind == "agent":
            assert list(seen["files"]) == ["source.py"]
            assert "(query)\n   6 | end(" in seen["prompt"]


def staged(folder, name, content, blind=True, case_id="one"):
    write_suite(folder, [case(case_id, file=name)])
    (folder / name).write_bytes(content)
    suite = load_suite(folder)
    return stage(suite, suite.cases[0], blind)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "SqliBad.java",
            b"class SqliBad { SqliBad() {} }",
            {"source.java": b"class source { source() {} }"},
        ),
        ("sqli_bad", b"k", {"source": b"k"}),
        ("Dockerfile", b"# BAD\nFROM k", {"Dockerfile": b"\nFROM k"}),
        ("bad.py", "k = 'é' # BAD".encode("utf-16"), {"source.py": "k = 'é'".encode()}),
        ("bad.py", "k = 'é' # BAD".encode("cp1252"), {"source.py": "k = 'é'".encode()}),
        ("bad.c", b"k('\0'); // BAD", {"source.c": b"k('\0');"}),
        ("bad.py", b"at('/sqli-00/Test00017')", {"source.py": b"at('/source')"}),
    ],
)
def test_a_lone_file(tmp_path, name, content, expected):
    assert staged(tmp_path, name, content, case_id="Test00017").files == expected


def test_without_blinding_the_file_is_shown_as_it_is(tmp_path):
    copy = staged(tmp_path, "bad.py", "k  # BAD\r\n".encode("utf-16"), blind=False)
    assert copy.listing() == "File: bad.py\n   1 | k  # BAD"


def test_a_case_with_nothing_to_show_is_refused(bench):
    write_suite(bench.suite, [case("one", file="a.jar")], {"a.jar": "PK\0\0"})
    assert bench.record().refused("case one", "no text file")
    assert not bench.path.exists()
