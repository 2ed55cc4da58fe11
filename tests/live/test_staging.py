import pytest

from benchlib.errors import InputError
from benchlib.files import programs
from benchlib.layers.live import targets
from benchlib.suites.stubs import load_stub
from benchlib.workspace import folder


def test_a_stub_past_the_limit_is_refused_before_it_is_copied(tmp_path, monkeypatch):
    stub = load_stub(folder("stubs") / "flask")
    monkeypatch.setattr("benchlib.files.MAX_GROUP_BYTES", 100)
    with pytest.raises(InputError, match="stub flask: larger than the limit"):
        targets.stage(stub, False, tmp_path)
    assert not (tmp_path / "app").exists()


def test_only_the_end_of_a_huge_log_is_read(tmp_path):
    with (tmp_path / "log").open("wb") as file:
        file.seek(1 << 40)
        file.write(b"\nthe cause\n")
    assert programs.cause_in_log(tmp_path / "log") == "the cause"
