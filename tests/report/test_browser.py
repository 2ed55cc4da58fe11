"""The site and the widgets in Chromium, found on the PATH or named in CHROMIUM."""

import json
import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import httpx
import nbformat
import pytest
import tenacity
from playwright.sync_api import expect, sync_playwright

from tests.builders import ROOT, result, write_sarif
from tests.triage.conftest import Project

pytestmark = pytest.mark.browser
BIN = Path(sys.executable).parent
BOARD = "table:has(th:has-text('Standing'))"


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, "install Chromium, or set CHROMIUM"
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=found, args=quiet)


def build(workspace, out):
    command = [BIN / "benchlib", "report", "--language", "all", "--out", out]
    subprocess.run(command, cwd=workspace, check=True)
    return out


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return build(ROOT, tmp_path_factory.mktemp("served") / "some/sub path")


def visit_all(browser, folder, **options):
    """Each page at phone width, having checked that it is quiet, fits and links to real files."""
    page, noise, requests = (
        browser.new_page(viewport={"width": 390, "height": 700}, **options),
        [],
        [],
    )
    page.on("console", lambda message: noise.append(message.text))
    page.on("pageerror", lambda error: noise.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    for path in sorted(folder.rglob("*.html")):
        if re.fullmatch(r"compare.*_([2-9]|\d\d)_\d+", path.stem):
            continue  # hundreds come from one template; those of the best run stand for them
        requests.clear()
        page.goto(path.as_uri())
        assert noise == [], path
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path
        links = page.evaluate("[...document.links].map((link) => link.href)")
        for target in map(urlsplit, set(links)):
            assert target.scheme == "file", (path, target)
            assert Path(unquote(target.path)).is_file(), (path, target)
        assert page.locator("h1").count() == 1, path
        assert page.locator("nav [aria-current]").count() >= 1, path
        assert {"Suite", "Language"} <= set(page.locator(".shows").inner_text().split()), path
        if path.name.startswith(("index", "mode-", "drift", "cases")):
            assert "benchlib:" in page.locator(".signature").first.inner_text(), path
        assert page.evaluate("[...document.images].every((x) => x.alt && x.naturalWidth)"), path
        yield path, page


def test_every_page_of_the_bundled_site(browser, site):
    boards = {
        path.name: page.locator(f"{BOARD} tbody tr").count()
        for path, page in visit_all(browser, site)
    }
    languages = {name: rows for name, rows in boards.items() if name.startswith("index-")}
    assert len(languages) == 10
    assert min(languages.values()) >= 2


def test_script_payloads_stay_text(browser, hostile_workspace, payload, tmp_path):
    """With the pages' content policy off, so that the escaping alone is on trial."""
    site = build(hostile_workspace, tmp_path)
    for path, page in visit_all(browser, site, bypass_csp=True):
        assert page.evaluate("window.pwned") is None, path
        assert page.locator("img[src=x]").count() == 0, path
        assert page.locator("script:not([type])").count() == 1, path
        text = page.locator("main").text_content()
        # A page with nothing to show has the payload only as a language's name.
        assert ("<script>pwned=1" if "Nothing to show" in text else payload) in text, path
    assert '"\'=HYPERLINK(1)"' in (site / "verdicts-file.csv").read_text()


def test_from_a_score_down_to_a_case_under_a_sub_path(browser, site):
    handler = partial(SimpleHTTPRequestHandler, directory=site.parents[1])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page = browser.new_page()
            page.goto(f"http://127.0.0.1:{server.server_port}/some/sub%20path/index.html")
            page.locator(".heat tr", has_text="claude-terse").get_by_text("0.00").click()
            expect(page.locator("[name=class]")).to_have_value("open_redirect")
            page.select_option("[name=reason]", "missed")
            expect(page.locator("#cases tbody tr", has_text="clean")).to_have_count(0)
            link = page.locator("#cases tbody a").first
            name = link.inner_text()
            link.click()
            case = page.locator(".case:visible")
            expect(case).to_have_count(1)
            expect(case.locator("h2")).to_have_text(name)
            expect(case.locator(".hll").first).to_be_visible()
            answer = case.locator("tbody tr").first
            expect(answer).to_contain_text(re.compile("claude-terse.*missed", re.S))
            answer.get_by_text("The whole answer").click()
            expect(answer.locator("pre")).to_contain_text('"findings"')
        finally:
            server.shutdown()


def test_a_count_agrees_with_its_list_which_stays_sorted(browser, site):
    page = browser.new_page()
    page.goto((site / "index.html").as_uri())
    link = page.locator("a[href*='run=smollm2-1.7b&reason=tool']")
    count = link.inner_text()
    link.click()
    expect(page.locator("#found")).to_contain_text(f"lost in all of them: {count}.")
    for _ in range(2):
        page.get_by_role("button", name="Case").press("Enter")
    page.select_option("[name=reason]", "")
    expect(page.locator("#cases tbody tr", has_not_text="tool error").first).to_be_visible()
    names = page.locator("#cases tbody a").all_inner_texts()
    assert names == sorted(names, reverse=True) != sorted(names)


def test_a_chosen_language_stays_chosen(browser, site):
    page = browser.new_page()
    page.goto((site / "index-go.html").as_uri())
    for name in ("Latest change", "Case by case", None, "Are they real?", "Any two runs"):
        (page.get_by_role("link", name=name) if name else page.locator("#cases a").first).click()
        if name:
            expect(page.locator("[data-shows=Language]")).to_have_text("go")


def test_links_and_tabs_keep_the_language_the_mode_and_the_filters(browser, site):
    page = browser.new_page()
    page.goto((site / "findings-go.html").as_uri())
    page.locator("a[href*='open=']").first.dispatch_event("click")
    expect(page.locator(".case:visible")).to_have_count(1)
    expect(page.locator("[data-shows=Language]")).to_have_text("go")
    page.goto((site / "mode-location.html").as_uri())
    page.locator(f"{BOARD} a", has_text="claude-terse").first.click()
    page.locator(".languages").get_by_role("link", name="go", exact=True).click()
    expect(page.locator("[name=language]")).to_have_value("go")
    expect(page.locator("[name=run]")).to_have_value("claude-terse")
    page.locator("#cases tbody a").first.click()
    expect(page.locator(".sides")).to_be_visible()
    expect(page.locator("[data-shows=Mode]")).to_have_text("location")


def test_a_slice_leads_to_both_answers_and_back_names_the_pages_own_pair(browser, site):
    page = browser.new_page()
    page.goto((site / "compare.html").as_uri())
    page.select_option("[name=candidate]", "ruff-0.17.8")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("main")).to_contain_text("ruff-0.17.8 is worse")
    page.go_back()
    expect(page.locator("[name=candidate]")).to_have_value("claude-terse")
    page.locator("a[href*='&class=']").first.click()
    page.locator("#cases tbody a").first.click()
    expect(page.locator("[name=was]")).to_have_value("claude-review")
    expect(page.locator(".sides [name=run]")).to_have_value("claude-terse")


def test_skipping_the_menu_keeps_the_choice(browser, site):
    page = browser.new_page()
    page.goto(f"{(site / 'cases.html').as_uri()}#language=go")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_focused()
    assert page.url.endswith("#language=go")


def test_any_two_runs_by_keyboard_and_on_to_a_flipped_case(browser, site):
    page = browser.new_page()
    page.goto((site / "compare.html").as_uri())
    page.select_option("[name=baseline]", "claude-review")
    page.select_option("[name=candidate]", "ruff-0.17.8")
    page.get_by_role("button", name="Compare").press("Enter")
    expect(page.locator("main")).to_contain_text("ruff-0.17.8 is worse than claude-review")
    page.locator("a[href*='open=']").first.press("Enter")
    expect(page.locator(".case:visible tbody tr").nth(2)).to_contain_text("ruff-0.17.8")
    expect(page.locator("[name=was]")).to_have_value("claude-review")
    expect(page.locator(".sides [name=run]")).to_have_value("ruff-0.17.8")
    page.go_back()
    expect(page.locator("[name=candidate]")).to_have_value("ruff-0.17.8")
    page.select_option("[name=baseline]", "gosec-2.12.2")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("output")).to_contain_text("not on the site")


def test_a_change_of_language_keeps_the_pair_or_says_that_it_cannot(browser, site):
    page = browser.new_page()
    page.goto((site / "compare.html").as_uri())
    page.select_option("[name=baseline]", "claude-terse")
    page.select_option("[name=candidate]", "gosec-2.12.2")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("main")).to_contain_text("gosec-2.12.2 is worse than claude-terse")
    page.locator(".languages").get_by_role("link", name="go", exact=True).click()
    expect(page.locator("[data-shows=Language]")).to_have_text("go")
    expect(page.locator("main")).to_contain_text("gosec-2.12.2 is worse than claude-terse")
    page.goto(f"{(site / 'compare-go.html').as_uri()}?baseline=claude-terse&candidate=ruff-0.17.8")
    expect(page.locator("output")).to_contain_text("have no page for this language")


def test_a_project_opens_at_the_finding(browser, tmp_path):
    (tmp_path / "suite/app").mkdir(parents=True)
    (tmp_path / "suite/app/big.py").write_text("".join(f"x{n} = 1\n" for n in range(1, 3001)))
    labels = "".join(f"app,{line},big.py,89,true\n" for line in range(100, 3000, 100))
    (tmp_path / "suite/labels.csv").write_text(f"file,line,sink_file,cwe,vulnerable\n{labels}")
    write_sarif(tmp_path / "runs/scan.sarif", [result("app/big.py", line=2550, cwe=79)])
    command = [BIN / "benchlib", "report", "--suite", "suite", "--runs", "runs", "--out", "site"]
    subprocess.run(command, cwd=tmp_path, check=True)
    page = browser.new_page()
    for start in ("cases.html#reason=unlabelled", "findings.html"):
        page.goto(f"{tmp_path.as_uri()}/site/{start}")
        page.locator("tbody a").first.dispatch_event("click")  # it may be in a closed fold
        expect(page.locator(".hll:visible")).to_contain_text("x2550")
        expect(page.locator(".hll:visible")).to_be_in_viewport()


def test_tables_sort_and_filter_and_the_theme_follows_the_reader(browser, site):
    page = browser.new_page(color_scheme="dark")
    page.goto((site / "mode-class.html").as_uri())
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 20, 20)"
    board = page.locator(BOARD).first
    board.get_by_role("button", name="F1").click()
    values = [float(x.get_attribute("data-v")) for x in board.locator("td:nth-child(3)").all()]
    assert values == sorted(values)
    assert values[0] < values[-1]
    page.locator(".filter").first.fill("bandit")
    expect(page.locator(".heat tbody tr:visible")).to_have_count(2)


@pytest.fixture
def lab(tmp_path):
    """JupyterLab in `tmp_path`. Gives the address of a notebook there."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port, token = probe.getsockname()[1], secrets.token_hex()
    options = [
        f"--port={port}",
        "--ip=127.0.0.1",
        "--no-browser",
        "--allow-root",
        "--expose-app-in-browser",
    ]
    options += ["--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    environment = {"HOME": str(tmp_path), "JUPYTER_TOKEN": token, "PATH": f"{BIN}:/usr/bin:/bin"}
    server = subprocess.Popen([BIN / "jupyter-lab", *options], cwd=tmp_path, env=environment)
    try:
        url = f"http://127.0.0.1:{port}"
        patiently = tenacity.Retrying(
            stop=tenacity.stop_after_delay(90), wait=tenacity.wait_fixed(0.3)
        )
        patiently(httpx.get, f"{url}/api", trust_env=False)
        yield lambda name: f"{url}/lab/tree/{name}.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait()


def test_the_widgets_in_jupyterlab(browser, lab, tmp_path):
    page = browser.new_page(viewport={"width": 1300, "height": 2400})
    page.set_default_timeout(120_000)
    expect.set_options(timeout=120_000)
    shutil.copy(ROOT / "notebooks/drift.ipynb", tmp_path)
    page.goto(lab("drift"))
    page.get_by_text("| Idle").wait_for()
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    controls = page.locator(".widget-vbox").first

    def choose(name, value):
        box = controls.locator(".widget-dropdown", has=page.get_by_text(name, exact=True))
        box.locator("select").select_option(value)

    def chart():
        return controls.locator("img").get_attribute("src")

    expect(controls).to_contain_text("claude-terse against claude-review")
    first_chart = chart()
    choose("baseline", "bandit-1.7.8")
    choose("candidate", "bandit-1.9.4")
    expect(controls).to_contain_text("version 1.7.8 to 1.9.4")
    expect(controls).to_contain_text("Paired on 52 cases")
    assert chart() != first_chart
    choose("language", "go")
    expect(controls).to_contain_text("not measured")
    expect(controls.locator("img")).to_have_count(0)
    choose("language", "python")
    expect(controls).to_contain_text("Paired on 52 cases")
    choose("mode", "file")
    expect(controls).to_contain_text("mode:file")
    choose("case", "py-curve-plotter-b")
    expect(controls.locator("h2")).to_have_text("py-curve-plotter-b")
    expect(controls.locator(".hll").last).to_contain_text("eval")
    expect(controls.locator(".attempts tbody tr")).to_have_count(2)
    page.screenshot(path=tmp_path / "widgets.png")


@pytest.mark.parametrize("theme", ["Light", "Dark"])
def test_triage_in_jupyterlab_needs_one_small_screen_and_no_mouse(
    browser, lab, tmp_path, payload, theme
):
    project = Project(tmp_path / "project")
    project.source.write_text("".join(f"value_{n} = step_{n}(request)\n" for n in range(1, 701)))
    said = f"alpha says $5 or $6 {payload}\nIts second line. " + "The value is not checked. " * 8
    found = [
        {"title": "A query", "description": said, "cwe": 89}
        | {"locations": [{"file": "app/db.py", "line": n} for n in (line, line + 9)]}
        for line in range(3, 650, 20)
    ]
    shutil.rmtree(project.runs)
    project.runs.mkdir()
    (project.runs / "alpha.json").write_text(json.dumps({"findings": found}))
    book = nbformat.read(ROOT / "notebooks/triage.ipynb", 4)
    book.cells[1].source += f"""
suite, runs, judge = "{project.suite}", "{project.runs}", "first"
import os; open("kernel", "w").write(str(os.getpid()));"""
    nbformat.write(book, tmp_path / "triage.ipynb")
    expect.set_options(timeout=60_000)

    def start():
        page = browser.new_page(viewport={"width": 1366, "height": 650})
        page.set_default_timeout(120_000)
        page.goto(lab("triage") + "&reset")
        page.get_by_text("| Idle").wait_for()
        execute = "([name, options]) => jupyterapp.commands.execute(name, options)"
        page.evaluate(execute, ["apputils:change-theme", {"theme": f"JupyterLab {theme}"}])
        page.evaluate(execute, ["notebook:run-all-cells", {}])
        panel = page.locator(".triage")
        expect(panel.get_by_placeholder("Reason")).to_be_focused()
        return page, panel

    def enter(text, then):
        page.keyboard.type(text + "\n")
        expect(panel).to_contain_text(then)

    page, panel = start()
    expect(panel).to_contain_text(f"[tool] says $5 or $6 {payload}")
    expect(panel).not_to_contain_text("alpha")
    for number in range(1, 31):
        for part in (".triage-status", ".triage-code .hll", ".triage-said", ".hll >> nth=-1"):
            expect(panel.locator(part).first).to_be_in_viewport(ratio=0.9)
        enter(f"{'rfi'[number % 3]} xss {number}", f"Issue {number + 1} of 33")
    page.screenshot(path=tmp_path / "triage.png")
    assert page.evaluate("window.pwned") is None
    os.kill(int((tmp_path / "kernel").read_text()), signal.SIGKILL)
    page.close()
    assert project.counts() == [10, 10, 3]
    page, panel = start()
    expect(panel).to_contain_text("Issue 1 of 3. 30 decisions saved")
    panel.get_by_role("button", name="False").dblclick()
    expect(panel).to_contain_text("Issue 2 of 3")
    expect(panel.get_by_placeholder("Reason")).to_be_focused()
    enter("b", "Issue 1 of 3. 31 decisions saved")
    enter("b", "Decided: real, by first: xss 30")
    assert all(f'"reason":"xss {n}"' in project.decisions.read_text() for n in range(1, 31))
