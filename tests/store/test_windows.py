"""What goes differently on Windows. All but the last two hold everywhere."""

import os
from pathlib import Path

import pytest

from mematrix import Mematrix, MematrixError
from mematrix.store.disk.folders import cache_folder

only_on_windows = pytest.mark.skipif(os.name != "nt", reason="only Windows has drives, and locks files that are open")


def test_folders_with_a_space_and_chinese_in_their_names_work(mematrix, tmp_path, git, monkeypatch):
    folder = tmp_path / "我的 项目"
    folder.mkdir()
    git(folder, "init")
    monkeypatch.chdir(folder)
    env = {"MEMATRIX_HOME": str(tmp_path / "张 三" / "记忆"), "XDG_CACHE_HOME": str(tmp_path / "缓 存")}
    env["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = env["XDG_CACHE_HOME"]

    mematrix("workspace", "init", env=env)
    mematrix("workspace", "add", "周五不发布", "--kind", "rule", env=env)
    mematrix("remember", "我用台北时区", "--to", "profile", env=env)
    mematrix("sync", env=env)

    assert mematrix.texts("recall", "时区", env=env) == ["我用台北时区"]
    assert "周五不发布" in (folder / "AGENTS.md").read_text("utf-8")
    assert mematrix.json("doctor", env=env)["ok"]


def test_a_purge_leaves_no_text_in_an_index_that_a_server_has_open(memory, mematrix):
    kept = memory.remember("Use tabs").memory
    gone = memory.remember("The zebra crossing plan").memory
    assert memory.recall("zebra").memories

    assert not mematrix("forget", "--purge", gone.id).stderr

    assert not [path for path in Path(cache_folder()).rglob("*") if path.is_file() and b"zebra" in path.read_bytes()]
    assert [one.id for one in memory.list().memories] == [kept.id]
    assert mematrix.texts("list") == ["Use tabs"]


@only_on_windows
def test_a_file_that_another_program_holds_open_is_named_and_left_whole(memory, store):
    memory.remember("One", to="profile")
    path = store / "global/profile.md"
    before = path.read_bytes()

    with path.open("rb"), pytest.raises(MematrixError, match=r"profile\.md: it is open in another program"):
        memory.remember("Two", to="profile")

    assert (path.read_bytes(), list(path.parent.glob(".*"))) == (before, [])
    assert memory.remember("Two", to="profile").outcome == "added"


@only_on_windows
def test_a_store_on_a_missing_drive_is_a_plain_error(monkeypatch):
    drive = next(f"{letter}:\\" for letter in "QRSTUVW" if not os.path.exists(f"{letter}:\\"))
    monkeypatch.setenv("MEMATRIX_HOME", f"{drive}notes\\memory")

    with pytest.raises(MematrixError, match="could not be written"):
        Mematrix().remember("One")
