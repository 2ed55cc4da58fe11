"""The docs against the code, and against each other."""

import re
from collections import Counter

import pytest
import typer

import benchlib as bl
from benchlib.cli.program import app
from tests.builders import ROOT
from tests.tools import api_docs

DOCS = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *DOCS]


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", read(page))


def section(page, heading):
    """The text from that heading to the next."""
    return prose(page).split(f"# {heading}\n")[1].split("\n#")[0]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    slugs = Counter(re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    assert [x.name for x in DOCS if f"](docs/{x.name})" not in read("README.md")] == []


def test_the_api_reference_is_current():
    assert read(api_docs.PAGE) == api_docs.page(), "run `make docs`"


def test_the_reference_and_help_have_every_public_name():
    public = set(bl.__all__) - {"live", "plot"}
    assert public - set(" ".join(api_docs.TASKS.values()).split()) == set()
    assert public - set(re.findall(r"\w+", bl.__doc__)) == set()


def test_every_command_is_listed():
    names = []
    for name, command in typer.main.get_group(app).commands.items():
        names += [f"{name} {each}" for each in getattr(command, "commands", ())] or [name]
    listed = section("docs/reference.md", "Commands")
    assert [x for x in names if not re.search(f"`{x}[ `]", listed)] == []


def test_every_package_is_listed():
    names = {x.stem for x in (ROOT / "benchlib").glob("[a-z]*") if x.suffix in ("", ".py")}
    assert {x for x in names if f"`{x}`" not in read("docs/architecture.md")} == set()


def test_troubleshooting_quotes_real_messages():
    code = "".join(map(read, (ROOT / "benchlib").rglob("*.py")))
    messages = re.findall(r"(?m)^\| `(.*?)`", section("docs/reference.md", "Messages"))
    assert messages
    assert [x for x in messages if x not in code] == []


def test_the_readme_shows_real_output(run, monkeypatch):
    monkeypatch.chdir(ROOT)
    command, shown = re.search(r"(?s)\$ benchlib (.*?)\n(.*?)```", read("README.md")).groups()
    assert run(*command.split()).out.startswith(shown)
