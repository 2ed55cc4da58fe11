"""A case is the code that was asked for: no more, and no less."""

import base64
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import get_ident

import pytest

import benchlib as bl
from benchlib.suites import adding, cache, sources


def files_of(file):
    suite = bl.load_suite(file)
    return [sorted(sources.read(suite.root, case)) for case in suite.cases]


def test_a_folder_of_a_repository_is_all_that_is_added(run, repo, store):
    repo.commit({"apps/web/db.py": "sink(q)\n", "pay/keys.py": "old()\n"})
    repo.commit({"apps/web/db.py": "bind(q)\n", "pay/keys.py": "new()\n"})
    fix = ("--fix", "HEAD", "--cwe", 89)
    assert run("suite", "add", "s.json", "--git", "shop/apps/web", *fix).code == 0
    assert run("suite", "add", "s.json", "--git", "shop/pay").code == 0
    assert bl.load_suite("s.json").cases[0].labelled_files == {"db.py"}
    shutil.rmtree(store)
    shutil.rmtree(repo.folder / "apps")
    assert run("suite", "fetch", "--suite", "s.json").code == 0
    assert files_of("s.json") == [["db.py"], ["db.py"], ["keys.py"]]
    (repo.folder / "new").mkdir()
    assert run("suite", "add", "s.json", "--git", "shop/new").refused("no folder new")


@pytest.fixture
def request_made(repo):
    fork = repo.commit({"db.py": "bind(q)\n"})
    repo.git("checkout", "-qb", "work")
    head = repo.commit({"db.py": "sink(q)\n"})
    repo.git("checkout", "-q", "main")
    return fork, head


PULL = ("--base", "main", "--head", "work")


def test_a_merged_pull_request_is_its_own_changes(run, repo, request_made):
    repo.commit({"other.py": "other()\n"})
    repo.git("merge", "-q", "--no-ff", "-m", "Merge", "work")
    repo.commit({"db.py": "fixed(q)\n"})
    assert run("suite", "add", "s.json", "--git", "shop", *PULL).code == 0
    (case,) = bl.load_suite("s.json").cases
    assert (case.base.version, case.pin.version) == request_made


def test_a_pull_request_whose_start_is_unknown_is_refused(run, repo, request_made):
    repo.commit({"other.py": "other()\n"})
    repo.git("clone", "-q", "--depth=1", "--no-single-branch", repo.folder.as_uri(), "../cut")
    cut = ("--git", "cut", "--base", "main", "--head", "origin/work")
    assert run("suite", "add", "s.json", *cut).refused("--unshallow")
    repo.git("reset", "-q", "--hard", "work")
    repo.commit({"db.py": "fixed(q)\n"})
    assert run("suite", "add", "s.json", "--git", "shop", *PULL).refused("no merge commit")


def test_additions_at_once_are_all_kept_whatever_their_caches(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "home", lambda: tmp_path / str(get_ident()))

    def add(number):
        entry = {"case_id": f"c{number}", "file": f"c{number}", "language": "python"}
        return adding.append(tmp_path / "s.json", [entry])

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(add, range(24)))
    assert len(bl.load_suite(tmp_path / "s.json").cases) == 24


def test_releases_in_the_wrong_order_get_a_warning(run, index):
    index.pypi("shop-1.9-py3-none-any.whl", {"db.py": "sink(q)\n"})
    index.pypi("shop-1.10-py3-none-any.whl", {"db.py": "bind(q)\n"})
    for versions, is_wrong in ((("1.9", "1.10"), False), (("1.10", "1.9"), True)):
        result = run("suite", "add", f"{is_wrong}.json", "--pypi", "shop", *versions, "--cwe", 89)
        assert ("check their order" in result.err) == is_wrong


def test_a_sha256_repository_by_its_address(run, repo, store):
    shutil.rmtree(repo.folder / ".git")
    repo.git("init", "-q", "--object-format=sha256")
    repo.commit({"db.py": "sink(q)\n"})
    assert run("suite", "add", "s.json", "--git", repo.folder.as_uri()).code == 0
    shutil.rmtree(store)
    assert run("suite", "fetch", "--suite", "s.json").code == 0
    assert files_of(Path("s.json")) == [["db.py"]]


def test_an_index_that_is_busy_once_and_wants_a_login(run, index, monkeypatch, tmp_path):
    index.pypi("shop-1.0-py3-none-any.whl", {"db.py": "sink(q)\n"})
    index.pypi("shop-1.1-py3-none-any.whl", {"db.py": "bind(q)\n"})
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password stand-in\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("PIP_INDEX_URL", f"{index.url}/simple")
    words = ("suite", "add", "s.json", "--pypi", "shop", "1.0", "1.1", "--cwe", 89)
    index.faults = [401]
    assert run(*words).refused("check the login")
    index.faults = [503]
    assert run(*words).code == 0
    assert set(index.logins) == {f"Basic {base64.b64encode(b'me:stand-in').decode()}"}


@pytest.mark.parametrize("damage", ["delete", "edit", "delete, with no listing"])
def test_a_damaged_source_is_fetched_again(run, repo, store, damage):
    repo.commit({"db.py": "sink(q)\n", "web.py": "show()\n"})
    run("suite", "add", "s.json", "--git", "shop")
    (file,) = store.glob("sources/*/db.py")
    file.write_text("bind(q)\n") if damage == "edit" else file.unlink()
    if "listing" in damage:
        shutil.rmtree(store / "listings")
    assert run("suite", "fetch", "--suite", "s.json").code == 0
    assert file.read_text() == "sink(q)\n"
    file.unlink()
    shutil.rmtree(repo.folder)
    assert run("suite", "fetch", "--suite", "s.json").code == 1


def test_an_earlier_releases_cache_still_works_offline(run, repo, store):
    repo.commit({"db.py": "sink(q)\n"})
    run("suite", "add", "s.json", "--git", "shop")
    shutil.rmtree(store / "listings")
    shutil.rmtree(repo.folder)
    assert (run("suite", "fetch", "--suite", "s.json").code, files_of("s.json")) == (0, [["db.py"]])
