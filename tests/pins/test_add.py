"""`suite add` on git repositories and folders."""

import json
import shutil
from pathlib import Path

import pytest

import benchlib as bl
from benchlib.suites import cache, git

CODE = "".join(f"step_{n}()\n" for n in range(1, 41))
FIXED = CODE.replace("step_20()", "safe()")


def places(file="suite.json"):
    return [
        dict(((x.path, x.lines), *x.other_lines))
        for case in bl.load_suite(file).cases
        for x in case.labels
    ]


def add_fix(run, *more, file="suite.json", git="shop"):
    return run("suite", "add", file, "--git", git, "--fix", "HEAD", "--cwe", 89, *more)


@pytest.mark.parametrize(
    ("before", "after", "flawed", "fixed"),
    [
        (CODE, FIXED, (20, 20), (20, 20)),
        (CODE, CODE.replace("step_20", "a()\nb()\nstep_20"), (19, 20), (19, 22)),
        (CODE, CODE.replace("step_20()\nstep_21()\n", ""), (20, 21), (19, 20)),
        (CODE, "a()\nb()\n" + CODE, (1, 1), (1, 3)),
        (CODE, CODE + "a()\n", (40, 40), (40, 41)),
        (CODE, "import os\n# Why.\n__version__ = '1.1'\n" + FIXED, (20, 20), (23, 23)),
        (CODE.replace("\n", "\r\n"), FIXED.replace("\n", "\r\n"), (20, 20), (20, 20)),
        (CODE.replace("\n", "\r\n"), FIXED, (20, 20), (20, 20)),
        ("import xml\n" + CODE, "import defusedxml as xml\n" + CODE, (1, 1), (1, 1)),
    ],
    ids=range(9),
)
def test_the_places_of_a_fix(run, repo, before, after, flawed, fixed):
    name = "é dir/漢.py"
    others = ("tests/test_db.py", "db_test.go", "docs/conf.py", "CHANGES.rst")
    repo.commit({name: before} | dict.fromkeys(others, "a()\n"))
    repo.commit({name: after} | dict.fromkeys(others, "b()\n"))
    assert f"flawed at {name}:{flawed[0]}" in add_fix(run).out
    assert places() == [{name: (flawed,)}, {name: (fixed,)}]


def test_a_merge_that_renames_and_deletes(run, repo):
    repo.commit({"db.py": CODE, "debug.py": "shell()\n"})
    repo.git("checkout", "-qb", "fix")
    repo.commit({"db.py": None, "debug.py": None, "lib/store.py": "import a\n" + FIXED})
    repo.git("checkout", "-q", "main")
    repo.commit({"other.py": "other()\n"})
    repo.git("merge", "-q", "--no-edit", "fix")
    assert add_fix(run).code == 0
    assert places() == [
        {"db.py": ((20, 20),), "debug.py": ((1, 1),)},
        {"lib/store.py": ((21, 21),)},
    ]


def test_a_fix_that_only_deletes_a_file_validates(run, repo):
    repo.commit({"db.py": CODE, "debug.py": "shell()\n"})
    repo.commit({"debug.py": None})
    add_fix(run)
    assert run("validate", "suite.json").code == 0


@pytest.mark.parametrize("name", ["shop/test/client.py", "shop/spec/api.py", "dist/index.js"])
def test_a_fix_is_found_in_all_that_a_tool_is_shown(run, repo, name):
    packages = {"shop/__init__.py": "", "shop/test/__init__.py": "class Client: ...\n"}
    repo.commit(packages | {name: CODE})
    repo.commit({name: FIXED})
    assert f"flawed at {name}:20" in add_fix(run).out


def test_a_given_place_is_carried_through_indenting(run, repo):
    repo.commit({"db.py": CODE})
    repo.commit(
        {"db.py": "def main():\n" + FIXED.replace("s", "    s", 1).replace("\ns", "\n    s")}
    )
    assert add_fix(run, "--at", "db.py:20", "--at", "./db.py:30-31").code == 0
    assert places()[1] == {"db.py": ((21, 21), (31, 32))}


def test_a_pull_request_starts_where_it_forked(run, repo):
    fork = repo.commit({"db.py": FIXED})
    repo.git("checkout", "-qb", "work")
    head = repo.commit({"db.py": CODE})
    repo.git("checkout", "-q", "main")
    repo.commit({"other.py": "other()\n"})
    for file, name in (("a.json", "shop"), ("b.json", repo.folder.as_uri())):
        form = ("--base", "main", "--head", "work", "--cwe", "CWE-89", "--at", "db.py:20")
        assert run("suite", "add", file, "--git", name, *form).code == 0
        (case,) = bl.load_suite(file).cases
        assert (case.base.version, case.pin.version, case.exhaustive) == (fork, head, False)
        assert places(file) == [{"db.py": ((20, 20),)}]


@pytest.mark.parametrize("file", ["suite.json", "my/suite.yaml"])
def test_adding_keeps_the_file_and_survives_a_move(run, repo, store, tmp_path, monkeypatch, file):
    repo.commit({"db.py": CODE})
    assert run("suite", "add", file, "--git", "shop").code == 0
    if file.endswith("yaml"):
        Path(file).write_text("# Ours.\n" + Path(file).read_text())
    repo.commit({"db.py": FIXED})
    assert add_fix(run, file=file).code == 0
    text = Path(file).read_text()
    assert text.startswith("# Ours." if file.endswith("yaml") else "{")
    assert "already" in add_fix(run, "--id", "again", file=file).out
    assert add_fix(run, "--at", "db.py:3", file=file).refused("--id")
    assert Path(file).read_text() == text

    moved = tmp_path / "moved"
    moved.mkdir()
    for name in ("shop", Path(file).parts[0]):
        shutil.move(name, moved)
    shutil.rmtree(store)
    monkeypatch.chdir(moved / "shop")
    assert run("suite", "fetch", "--suite", moved / file).out.startswith("3 of 3")


def test_a_version_1_file_keeps_its_cases_and_keys(run, tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/db.py").write_text(CODE)
    old = {"case_id": "é", "file": "a.py", "is_vulnerable": False, "mine": 1}
    Path("s.json").write_text(json.dumps([old]))
    (before,) = bl.load_suite("s.json").cases
    assert run("suite", "add", "s.json", "--dir", "app").code == 0
    kept, added = bl.load_suite("s.json").cases
    assert (kept, json.loads(Path("s.json").read_text())["cases"][0]) == (before, old)
    assert (added.path, added.labels, added.exhaustive) == ("app", (), False)


@pytest.mark.parametrize(
    "text",
    [
        "{",
        '{"name": "a package"}',
        '[{"case_id": "a", "file": "a", "is_vulnerable": 1, "unit": "x"}]',
    ],
)
def test_a_file_that_would_suffer_is_left_alone(run, repo, text):
    repo.commit({"db.py": CODE})
    Path("s.json").write_text(text)
    assert run("suite", "add", "s.json", "--git", "shop").refused("s.json")
    assert Path("s.json").read_text() == text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--git shop --fix HEAD --cwe 89", "no parent"),
        ("--git shop --fix HEAD", "--cwe"),
        ("--git shop --fix HEAD --cwe sql", "not a CWE"),
        ("--git shop --rev nowhere", "no commit"),
        ("--git shop --rev=--all", "not a revision"),
        ("--git=--bare", "not a repository"),
        ("--git ext::true", "not a repository"),
        ("--git nowhere", "nowhere"),
        ("--git shop --base HEAD", "--head"),
        ("--git shop --dir shop", "one source"),
        ("--git shop --cwe 89", "--at"),
        ("--git shop --cwe 89 --at lib/db.py:3", "did you mean db.py"),
        ("--git shop --cwe 89 --at db.py:41", "ends at line 40"),
        ("--git shop --cwe 89 --at db.py", "PATH:LINE"),
        ("--dir .", "within"),
    ],
)
def test_bad_input_writes_nothing(run, repo, words, cause):
    repo.commit({"db.py": CODE})
    assert run("suite", "add", "s.json", *words.split()).refused(cause)
    assert not Path("s.json").exists()


def test_a_login_is_not_stored(run, repo, tmp_path):
    repo.commit({"db.py": CODE})
    url = "https://me:secret@git.invalid/shop.git"
    with (tmp_path / "gitconfig").open("a") as settings:
        settings.write(f'[url "{repo.folder.as_uri()}"]\ninsteadOf = {url}\n')
    assert run("suite", "add", "s.json", "--git", url).code == 0
    assert bl.load_suite("s.json").cases[0].pin.name == "https://git.invalid/shop.git"
    assert git.without_credentials("ssh://git:secret@host/a?token=1") == "ssh://git@host/a"


def test_a_commit_is_stored_as_it_is_and_nothing_runs(run, repo, store, tmp_path):
    repo.commit({"old.py": ""})
    (repo.folder / "link.py").symlink_to("db.py")
    commit = repo.commit({"db.py": CODE, ".gitattributes": "* export-ignore filter=x eol=crlf\n"})
    with (tmp_path / "gitconfig").open("a") as settings:
        settings.write('[filter "x"]\nsmudge = false\nclean = false\nrequired = true\n')
    assert (
        run("suite", "add", "s.json", "--git", repo.folder.as_uri(), "--rev", commit[:7]).code == 0
    )
    shutil.rmtree(store)
    folder = cache.fetch(bl.load_suite("s.json").cases[0].pin)
    assert sorted(x.name for x in folder.iterdir()) == [".gitattributes", "db.py", "old.py"]
    assert (folder / "db.py").read_bytes() == CODE.encode()


def test_a_suite_in_the_repository_is_kept_from_tools(run, repo):
    repo.commit({"db.py": CODE})
    run("suite", "add", "shop/bench/s.json", "--git", "shop")
    repo.commit({"db.py": FIXED})
    assert add_fix(run, file="shop/bench/s.json").code == 0
    assert bl.load_suite("shop/bench/s.json").cases[-1].exclude == ("/bench/s.json",)
