"""What the pages say, held against the command line."""

import json
import shutil
import subprocess
import sys

import lxml.html
import pytest

from benchlib.stats import words
from tests.builders import ROOT, result, write_sarif

COLUMNS = {
    words.title(name): name for name in ("f1", "precision", "recall", "pair_accuracy", "completion")
} | {words.title(name): name for name in ("cost_per_case", "seconds_per_case")}


def benchlib(*arguments, cwd):
    command = [sys.executable, "-m", "benchlib", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout) if "--json" in arguments else done.stdout


def page(path):
    return lxml.html.fromstring(path.read_text()).find(".//main")


def text(element):
    return " ".join(element.text_content().split())


def rows(table):
    heads = [text(head) for head in table.iter("th")]
    return [dict(zip(heads, map(text, row), strict=True)) for row in table.findall("tbody/tr")]


def under(main, heading):
    """The tables of one section."""
    return main.xpath(f'.//table[preceding::h2[1][starts-with(., "{heading}")]]')


def shown(row, name):
    ends = words.interval(row.get(f"{name}_low"), row.get(f"{name}_high"))
    return f"{words.value(name, row[name])} {ends}".strip()


def build(tmp_path, suite, runs):
    """A workspace with the overview alone, and a function for the command line's own figures."""
    (tmp_path / "definitions").mkdir()
    (tmp_path / "notebooks").mkdir()
    shutil.copy(ROOT / "notebooks/overview.ipynb", tmp_path / "notebooks")
    benchlib("report", "--suite", suite, "--runs", runs, "--out", "site", cwd=tmp_path)

    def ask(command, *options):
        place = [runs] if command == "score" else ["--runs", runs]
        return benchlib(command, *options, *place, "--suite", suite, "--json", cwd=tmp_path)

    return page(tmp_path / "site/index.html"), ask


def check_overview(main, ask):
    scored = ask("score", "--by", "class")
    overall = {row["run"]: row for row in scored if row["group"] is None}
    (board,) = map(rows, under(main, "Leaderboard"))
    assert {row["Run"] for row in board} == overall.keys()
    for row in board:
        assert {x: row[x] for x in COLUMNS if x in row} == {
            x: shown(overall[row["Run"]], name) for x, name in COLUMNS.items() if x in row
        }
    best = overall[board[0]["Run"]]
    assert best["f1"] == max(row["f1"] for row in overall.values())
    assert f"{best['run']} F1 {best['f1']:.3f} ({best['f1_low']:.3f}" in text(
        main.find(".//details/dl")
    )
    by_class = {(row["run"], row["group"]): row["f1"] for row in scored}
    for row in rows(under(main, "Where does each")[0]):
        run = row.pop("Run")
        known = {name: by_class.get((run, name)) for name in row}
        assert row == {x: words.DASH if f1 is None else f"{f1:.2f}" for x, f1 in known.items()}
    for row in rows(under(main, "Why were")[0]):
        own = overall[row.pop("Run")]
        lost = [float(number) for number in row.values() if number != words.DASH]
        wanted = own["fp"] + own["fn"] + own["uncleared"]
        assert sum(lost) == pytest.approx(wanted, abs=0.05 * len(lost))
    return board


def test_the_bundled_overview_has_the_command_lines_numbers(tmp_path):
    main, ask = build(tmp_path, ROOT / "corpus", ROOT / "fixtures/runs")
    board = check_overview(main, ask)
    assert [row["Run"] for row in board if row["Rank"] == "1"] == ["claude-review"]
    caveat = text(main.find(".//dl"))
    assert "same family" in caveat
    assert "11 of the 13 ranked runs have a lower F1 than a tool that flags everything" in caveat
    by_language = {(x["run"], x["group"]): x for x in ask("score", "--by", "language")}
    leaders, *boards = under(main, "Who is best in each")
    for leader, table in zip(rows(leaders), boards, strict=True):
        language = leader["Languages"]
        own = {run: shown(x, "f1") for (run, name), x in by_language.items() if name == language}
        assert {row["Run"]: row["F1"] for row in rows(table)} == own
        assert leader["F1"] == own[leader["Run"]] == max(own.values())
    for row in rows(under(main, "Did anything")[0]):
        change = ask("compare", row["Baseline"], row["Candidate"])
        told = f"{change['difference']:+.3f} {words.interval(*change['interval'], signed=True)}"
        assert row["Change"] == told
        assert row["Verdict"] == (change["verdict"] if change["passed"] else change["gate"])
    assert len(list(tmp_path.glob("site/compare*.html"))) == 2 * 40


def test_realvulns_overview_has_the_command_lines_numbers(tmp_path, interop):
    main, ask = build(
        tmp_path, interop / "realvuln/ground-truth", interop / "realvuln/scan-results"
    )
    board = check_overview(main, ask)
    costs = {row["Run"].split("-agentic")[0]: row["Cost per case"] for row in board}
    assert (costs["gpt-5.5"], costs["claude-haiku-4-5"]) == ("$0.85", "$0.0728")
    assert "Mode location" in text(main)
    pair = text(page(tmp_path / "site/compare_1_4.html"))
    assert "claude-haiku-4-5-agentic-v1 is worse than gpt-5.5-agentic-v1" in pair
    assert "a change of -0.209" in pair
    assert "regressed" not in pair


def test_with_many_runs_the_site_says_which_pairs_it_has(run, small_workspace):
    for number in range(14):
        write_sarif(small_workspace / f"fixtures/runs/s{number}.sarif", [result("python/b.py")])
    assert run("report").code == 0
    assert len(list(small_workspace.glob("reports/compare*.html"))) == 14 + 13
    assert "each is here against the best" in text(page(small_workspace / "reports/compare.html"))


def test_a_site_without_source_quotes_neither_code_nor_tools(run, hostile_workspace, tmp_path):
    """There, the payload is in the sources and in all that the tools said."""
    workspace = shutil.copytree(hostile_workspace, tmp_path / "copy")
    secret = "TOPSECRET"
    for path in (*workspace.glob("fixtures/*.json"), *workspace.glob("fixtures/runs/*.jsonl")):
        content = path.read_text()
        for key in ("title", "snippet", "description", "url", "file", "method"):
            content = content.replace(f'\\"{key}\\": \\"', f'\\"{key}\\": \\"{secret}')
        for key in ("input", "output", "said"):
            content = content.replace(f'"{key}": "', f'"{key}": "{secret} ')
        path.write_text(content)
    for path in workspace.glob("fixtures/runs/*.sarif"):
        path.write_text(path.read_text().replace('"text": "', f'"text": "{secret}'))
    for path in (workspace / "corpus/python").iterdir():
        path.write_text(path.read_text().replace("#", f"# {secret}"))

    def leaks(*options):
        benchlib("report", *options, cwd=workspace)
        files = (x for x in workspace.glob("reports/**/*") if x.is_file())
        return {x.name for x in files if secret in x.read_text() or "import Flask" in x.read_text()}

    assert leaks() >= {"1.html", "verdicts-rule.csv", "layer2-quality.html", "findings.ipynb"}
    assert leaks("--no-source") == set()
