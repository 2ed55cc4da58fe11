"""Releases, from a mock index."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import benchlib as bl
from benchlib.errors import InputError
from benchlib.model import Pin
from benchlib.suites import cache, releases

CODE = "".join(f"step_{n}()\n" for n in range(1, 41))
FIXED = CODE.replace("step_20()", "safe()")
SDIST, WHEEL = "shop-1.0.tar.gz", "shop-1.0-py3-none-any.whl"


@pytest.fixture
def pin(index, monkeypatch):
    """Publishes a release. pip is not asked, which would take most of each test's time."""
    settings = {"index-url": f"{index.url}/simple"}
    monkeypatch.setattr(releases, "_pip_setting", lambda name: settings.get(name, ""))
    return lambda file, files: Pin("pypi", "shop", "1.0", file, index.pypi(file, files))


def test_one_changed_place_needs_no_at_and_no_address_is_stored(run, index):
    index.pypi(WHEEL, {"shop/db.py": CODE})
    for version, code in (("1.0", CODE), ("1.1", FIXED)):
        files = {"db.py": code, "__init__.py": f"__version__ = '{version}'", "PKG-INFO": version}
        files = {f"shop-{version}/{name}": text for name, text in files.items()}
        index.pypi(f"shop-{version}.tar.gz", files, html=True)
    result = run("suite", "add", "s.json", "--pypi", "Shop", "1.0", "1.1", "--cwe", 89)
    assert "flawed at db.py:20, fixed at db.py:20" in result.out
    assert [x.pin.file for x in bl.load_suite("s.json").cases] == [SDIST, "shop-1.1.tar.gz"]
    assert not any(word in Path("s.json").read_text() for word in ("127.0.0.1", "secret"))
    assert all(index.logins)
    result = run("suite", "add", "s.json", "--pypi", "shop", "1.0", "9", "--cwe", 89)
    assert result.refused("shop 9", "no such release")


def test_several_places_are_listed_and_need_at(run, index):
    index.npm("1.0.0", {"package/db.js": CODE})
    index.npm("1.0.1", {"package/db.js": "first()\n" + FIXED})
    words = ("suite", "add", "s.json", "--npm", "@team/shop", "1.0.0", "1.0.1", "--cwe", 89)
    result = run(*words)
    assert result.refused("2 places", "--at")
    assert "db.js:20  step_20()" in result.out
    assert run(*words, "--at", "db.js:20").code == 0
    fixed = bl.load_suite("s.json").cases[1]
    assert (fixed.id, fixed.language) == ("team-shop-1.0.1-fixed", "javascript")
    assert fixed.labels[0].lines == ((21, 21),)


def refused(pin, store, cause):
    with pytest.raises(InputError, match=f"shop 1.0 cannot be fetched.*{cause}"):
        cache.fetch(pin)
    return not [path for path in store.glob("*/*") if path.suffix != ".lock"]


@pytest.mark.parametrize("file", [SDIST, WHEEL])
@pytest.mark.parametrize(
    "member",
    [{"a/../../out": "x"}, {"/out": "x"}, {"a/b": ("link", "../../out")}, {"b": ("link", "/out")}],
)
def test_what_leaves_its_folder_is_refused(pin, store, file, member):
    assert refused(pin(file, {"a/db.py": CODE, **member}), store, "leaves its folder")


@pytest.mark.parametrize("file", [SDIST, WHEEL])
@pytest.mark.parametrize(
    "limit",
    ["suites.releases.MAX_DOWNLOAD_BYTES", "files.MAX_UNPACKED_BYTES", "files.MAX_UNPACKED_FILES"],
)
def test_limits(pin, store, monkeypatch, file, limit):
    monkeypatch.setattr(f"benchlib.{limit}", 1)
    assert refused(pin(file, {"a.py": CODE, "b.py": CODE}), store, "limit")


def test_a_changed_or_cut_download_leaves_nothing(pin, index, store):
    pinned, path = pin(SDIST, {"a/db.py": CODE, "a/link": ("link", "db.py")}), f"/files/{SDIST}"
    whole, index.pages[path] = index.pages[path], index.archive(SDIST, {"a/db.py": FIXED})
    assert refused(pinned, store, "wrong hash")
    index.pages[path], index.cut = whole, {path}
    assert refused(pinned, store, "download failed")
    index.cut, index.logins = (), []
    with ThreadPoolExecutor(4) as pool:
        (folder,) = set(pool.map(cache.fetch, [pinned] * 4))
    assert [x.name for x in folder.iterdir()] == ["db.py"]
    assert len(index.logins) == 2  # the list and the archive, once


def test_with_no_setting_the_index_is_pips_default(index, monkeypatch):
    monkeypatch.delenv("PIP_INDEX_URL")
    (page,) = releases._pages("pypi", "My_Shop")
    assert page.startswith("https://")
    assert page.endswith("/simple/my-shop/")


def test_an_index_in_a_folder(pin, index, tmp_path, monkeypatch):
    pinned, folder = pin(WHEEL, {"shop/db.py": CODE}), tmp_path / "simple/shop"
    folder.mkdir(parents=True)
    (folder / WHEEL).write_bytes(index.pages[f"/files/{WHEEL}"])
    (folder / "index.html").write_text(f'<a href="{WHEEL}">{WHEEL}</a>')
    index.pages["/simple/shop/"] = f'<a href="{(folder / WHEEL).as_uri()}">{WHEEL}</a>'.encode()
    assert refused(pinned, tmp_path / "cache", "no such release")
    settings = {"index-url": folder.parent.as_uri()}
    monkeypatch.setattr(releases, "_pip_setting", lambda name: settings.get(name, ""))
    assert (cache.fetch(pinned) / "shop/db.py").read_text() == CODE
