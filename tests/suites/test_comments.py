"""Blinding never changes code: programs are put together from code and comments that are known."""

import random

import pytest

from benchlib.suites.comments import blank_comments

# What a scanner could take for the start or the end of something. `§` stands for a few of these.
BAIT = ["//", "/*", "*/", "#", " ", "x", "http://h/*", "<b", "=begin", "--", ")", "?"]
NOISE = [*BAIT, "'", '"', "`", "{", "}", "</p>", "${", "<?php", "é"]
BLOCK, LINE = "/* TELL ¶ */", "// TELL ¶ .\n"
C = ['s = "§";', r's = "\"§\\";', "c = '\"';", r"c = '\'';", "c = '/';", "n = a / b * *p;"]
JS = [
    *C,
    "s = '§';",
    'n = (a + b) / 2 + "/§";',
    'n = i++ / 2 + a[0] / f.in + "/§";',
    "t = `§\n§${a«} ${`§${ {b: '§'}.b }`}§`;",
    r"r = /[/*]\/\/'/g;",
    r'if (a) /\/*"/.test(b);',
    r"f(...[/`[//]/], ! /\/*/.test(a));",
    "function f() { return /[/*]/«; }",
    "n = a < b && c > d << e;",
]
JSX = [
    "e = <p«>It's /hooks/* and // \" `{«}</p>;",
    'e = <a href="§\\" b={x«}>\n  // shown\n  <br />/* shown */<>*/</>\n</a>;',
    "e = a ? <A.B {...c} d={<i>//</i>} /> : <ul>{a.map(x => <li«>/*</li>«)}'</ul>;",
]
LANGUAGES = {
    "a.c": ([*C, '\n#define U "§"\n', "\n#include <a//b.h>\n", "c = '//';"], [BLOCK, LINE]),
    "a.cpp": ([*C, 'R"x(§"\n§)x";', "n = 1'0'0; s = \"'§\";", 'R"-("§)-";'], [BLOCK, LINE]),
    "a.java": ([*C, 's = """\n"§\n""";'], [BLOCK, LINE]),
    "a.go": ([*C, 's = `§"\n§\\`;', "\n//go:embed x\n"], [BLOCK, LINE]),
    "a.rs": (
        [*C, 'r#"" §\n"#;', r'r"§\";', "fn f<'a>(x: &'a T«) {}", '"§\n§";', '#[doc = "§]"]'],
        [BLOCK, LINE, "/* TELL /* ¶ */ TELL */"],
    ),
    "a.js": (JS, [BLOCK, LINE]),
    "a.jsx": (JS + JSX, [BLOCK, LINE]),
    "a.ts": ([*JS, "v = <T>x«;", 'n = a! / 2 + "/§";'], [BLOCK, LINE]),
    "a.tsx": ([*JS, *JSX, "f = <T,>(x: T«) => x;", "let g: <T>(x: T«) => T;"], [BLOCK, LINE]),
    "a.php": (
        [
            *C,
            "$s = '§?>\n§';",
            '$s = "{$a["k//"]}§";',
            "$s = <<<E\n§'\n  E;",
            "$s = <<<'E'\n§\"\nE;",
            "$s = `§`;",
            "#[Route('§')]",
            "?><p>It's // # /* <?= $a« ?></p><?php ",
            "?><!-- <?php echo $a ?> --><?php ",
            "⟦// TELL ⟧?><i>'</i><?php ",
            "⟦# TELL ⟧?><script>/* <?php echo $a; ",
        ],
        [BLOCK, LINE, "# TELL ¶ .\n"],
    ),
    "a.py": (
        ['s = "§"', "s = r'§'", 'q = ("""\n§\n""")', "s = f'{a:#x}§'", "s = b'\\'§'"],
        ["# TELL ¶\n"],
    ),
    "a.rb": (
        [
            's = "§#{a}"',
            "s = '§'",
            "s = %w[a #b]",
            "s = %q(a #b)",
            "r = /a #b/",
            "r = %r{a #b}",
            "a.match(/#b/)",
            "a.split /#/",
            "a.match? /a #b/",
            "c = ?#",
            "n = a / b + '/ #'",
            "s = <<~E\n  # shown\nE\nf",
            "s = f(<<-'E', 1)\n# shown\n  E\nf",
            's = "#{h["#"]} #"',
            "s = `a #b`",
            "s = $' + ' #'",
            "s = :'#'",
            "puts %w[a #b]",
        ],
        ["# TELL ¶\n", "\n⟦=begin\nTELL ¶\n=end⟧\n"],
    ),
}


def program(name, chance):
    """A text with each comment between `⟦` and `⟧`. A block comment may go in place of `«`."""
    codes, comments = LANGUAGES[name]
    parts = ["<?php " * name.endswith(".php")]
    for code in chance.choices(codes, k=8):
        comment = chance.choice(comments)
        comment = comment if "⟦" in comment else f"⟦{comment}⟧"
        parts += [code.replace("«", chance.choice(["", f" ⟦{BLOCK}⟧"])), " "]
        parts.append(chance.choice([comment, "\n", " " if BLOCK in comments else "\n"]))
    fill = {"§": BAIT, "¶": [x for x in NOISE if "*" not in x]}
    return "".join(
        "".join(chance.choices(fill[x], k=3)) if x in fill else x for x in "".join(parts)
    )


@pytest.mark.parametrize("name", LANGUAGES)
def test_comments_go_and_all_else_stays_in_its_place(name):
    for seed in range(150):
        marked = program(name, random.Random(seed))
        expected, is_comment = "", False
        for letter in marked:
            if letter in "⟦⟧":
                is_comment = letter == "⟦"
            else:
                expected += " " if is_comment and letter != "\n" else letter
        blanked = blank_comments(name, marked.replace("⟦", "").replace("⟧", ""))
        lines = [[line.rstrip() for line in text.split("\n")] for text in (blanked, expected)]
        assert lines[0] == lines[1], marked


def test_a_php_annotation_is_code():
    text = '<?php /** TELL\n * @param TELL\n * @Route("/a", methods={"POST"}) TELL\n * @NoCsrf */'
    assert blank_comments("a.php", text) == (
        '<?php /**\n *\n * @Route("/a", methods={"POST"})\n * @NoCsrf */'
    )
