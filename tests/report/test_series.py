"""From an alarm to the answer that changed, on a labelled and an unlabelled series."""

import json
import shutil

import nbformat
import pytest
from playwright.sync_api import expect

import benchlib as bl
from benchlib.cli import run
from benchlib.stats import words
from tests.builders import ROOT
from tests.report.test_browser import browser  # noqa: F401
from tests.report.test_pages import page as read_page
from tests.report.test_pages import rows, text
from tests.triage.conftest import Project

pytestmark = pytest.mark.filterwarnings("ignore:.*reached outside")
MARK = "TOPSECRET"
CODE = "".join(f"{MARK}_{n} = {n}\n" for n in range(1, 21))


def stream(night, number):
    """From night 8 on, it misses all flaws but two. The marker is in all that it can fill."""
    words = dict.fromkeys(("title", "description", "snippet", "rule", "severity"), MARK)
    found = [words | {"file": f"{MARK}()", "line": 3}, words | {"location": f"{MARK}.py:4"}]
    if night < 8 or number < 2:
        found.append(words | {"file": "db.py", "line": 10 + night % 2, "cwe": 89})
    call = {"type": "tool_use", "id": "1", "name": MARK, "input": {"file_path": f"/{MARK}"}}
    said = {"type": "text", "text": f"db.py {MARK} on night {night}"}
    back = {"type": "tool_result", "tool_use_id": "1", "content": MARK}
    events = [
        {"type": "system", "subtype": "init", "model": "m"},
        {"type": "assistant", "message": {"content": [said, call]}},
        {"type": "user", "message": {"content": [back]}},
        {"type": "result", "subtype": "success", "result": json.dumps({"findings": found})},
    ]
    return "\n".join(map(json.dumps, events))


def write_series(root, labelled):
    (root / "notebooks").mkdir(parents=True)
    (root / "definitions").mkdir()
    for name in ("overview", "watch", "drift", "why", "findings"):
        shutil.copy(ROOT / f"notebooks/{name}.ipynb", root / "notebooks")
    cases = []
    for n in range(12):
        (root / f"suite/app{n}").mkdir(parents=True)
        (root / f"suite/app{n}/db.py").write_text(f"{CODE}# {n}")
        (root / f"suite/app{n}/app.py").write_text("import db\n")
        cases.append({"case_id": f"app{n}", "file": f"app{n}", "language": "python"})
    if labelled:
        labels = [f"app{n},10,db.py,89,true\n" for n in range(12)]
        head = "file,line,sink_file,cwe,vulnerable\n"
        (root / "suite/labels.csv").write_text(head + "".join(labels))
    else:
        (root / "suite/ground_truth.json").write_text(
            json.dumps({"schema_version": 2, "cases": cases})
        )
    for night in range(1, 11):

        def review(task, night=night):
            return stream(night, int(task.files["db.py"].rpartition("# ")[2]))

        options = {"name": "nightly", "fresh": True, "blind": False, "progress": False}
        bl.record(review, root / "suite", out=root / "runs", **options)


def build(root, out, *options):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        assert run(["report", "--suite", "suite", "--runs", "runs", "--out", out, *options]) == 0
    return root / out


@pytest.fixture(scope="module", params=["labelled", "unlabelled"])
def series(request, tmp_path_factory):
    root = tmp_path_factory.mktemp(request.param)
    write_series(root, request.param == "labelled")
    return root


def test_without_source_the_alarm_shows_and_no_word_of_the_agent_does(series):
    site = build(series, "public", "--no-source")
    files = {x.name: x.read_text() for x in site.rglob("*") if x.is_file()}
    assert [name for name in files if MARK.lower() in files[name].lower()] == []
    assert [name for name in files if str(series) in files[name]] == []
    assert "db.py:10" in files["1.html"]
    state = bl.watch(bl.score(series / "suite", series / "runs"))
    assert state.verdict == "alarm"
    overview = read_page(site / "index.html")
    assert "Yes: nightly nightly: alarm." in text(overview.find(".//dl"))
    assert text(overview.find(".//dl//strong")) in ("Nothing yet", "Cannot tell")
    (table,) = overview.xpath(".//table[.//th='Gate']")
    assert [(row["Verdict"], row["Gate"]) for row in rows(table)] == [("alarm", state.answer)]
    assert f"{state.latest} of the series nightly; alarm." in files["watch.html"]
    assert not [name for name in files if "SystemExit" in files[name]]


@pytest.mark.browser
def test_an_alarm_leads_to_the_answer_that_changed(browser, series):  # noqa: F811
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto((build(series, "site") / "index.html").as_uri())
    page.get_by_role("link", name="See what changed").click()
    page.get_by_text("Steadily lost").click()
    page.locator("details[open] tbody a").first.click()
    expect(page.locator(".hll:visible").first).to_contain_text(f"{MARK}_10")
    before, after = (page.locator(".sides > div").nth(n) for n in (0, 1))
    expect(before).to_contain_text("db.py:11")
    expect(before).to_contain_text("on night 7")
    labelled = (series / "suite/labels.csv").exists()
    expect(after).to_contain_text("wrong class" if labelled else "Not reported.")
    expect(after).to_contain_text("on night 10")
    expect(after).not_to_contain_text("db.py:1")
    after.locator("select").select_option(index=1)
    page.reload()
    expect(after).to_contain_text("db.py:10")  # a line apart, and one issue
    expect(after).to_contain_text("on night 2")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def explore(notebook="drift", **parameters):
    """A notebook's variables, once all of its cells have run, the widgets too."""
    names = {}
    for cell in nbformat.read(ROOT / f"notebooks/{notebook}.ipynb", 4).cells:
        if cell.cell_type == "code":
            exec(cell.source.replace("%config", "#"), names)
            names |= parameters if "parameters" in cell.metadata.get("tags", ()) else {}
    return names


def test_the_drift_widgets_start_at_a_changed_case(series):
    names = explore(suite=series / "suite", runs=series / "runs")
    assert not names["change"].passed
    assert names["which"].value not in (None, "app0", "app1")
    assert "on night 10" in names["answers"].value


def test_the_drift_widgets_keep_only_the_cases_that_were_compared():
    runs = [ROOT / f"fixtures/runs/{name}.jsonl" for name in ("claude-terse", "bandit-1.9.4")]
    names = explore(suite=ROOT / "corpus", runs=runs, baseline=runs[0].stem, candidate=runs[1].stem)
    assert names["chosen"].groupby("run")["case"].nunique().tolist() == [52, 52]


@pytest.mark.filterwarnings("ignore:.*non-interactive")
def test_made_up_nights_link_to_no_case(monkeypatch):
    monkeypatch.setenv("BENCHLIB_SITE", "1")
    names = explore("watch", suite=ROOT / "corpus", runs=ROOT / "fixtures/runs", language="go")
    shown = names["states"][0]._repr_html_()
    assert "simulated-night-30" in shown
    assert "href" not in shown


def test_no_miss_is_no_praise_where_nothing_is_labelled(series):
    answer = explore("why", suite=series / "suite", runs=series / "runs")["answer"]
    assert ("Not measured" in answer) != (series / "suite/labels.csv").exists()


def test_an_issue_is_one_entry_and_its_judge_is_not_published(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = Project(tmp_path / "project")

    def shown():
        return bl.show_case(project.suite, project.runs, "007").markup.striptags()

    assert shown().count("reported by") == 4  # of five findings, two lie a line apart
    assert shown().count("reported by alpha, beta") == 1
    project.decide({30: "false"}, "--judge", MARK)
    assert MARK in shown()
    monkeypatch.setenv(words.NO_SOURCE, "1")
    assert MARK not in shown() + bl.show(bl.score(project.suite, project.runs)).markup
