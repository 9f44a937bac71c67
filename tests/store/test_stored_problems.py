"""Hooks and commands share the index and the remote's state, whichever language each of them speaks."""

import pytest

from mematrix import Mematrix

CHINESE = {"LANG": "zh_CN.UTF-8"}


@pytest.mark.parametrize("indexing", [CHINESE, {}], ids=["indexed in Chinese", "indexed in English"])
def test_a_files_problem_is_told_in_each_readers_language(mematrix, store, indexing):
    (store / "global").mkdir(parents=True)
    (store / "global/notes.md").write_text(f"- I use pnpm\n- {'x' * 70_000}\n")
    mematrix("list", env=indexing)

    chinese = mematrix("list", env=CHINESE).stderr
    assert "这段内容超过了单条记忆 64 KiB 的上限" in chinese
    hook = mematrix("hook", "opencode", env=CHINESE)
    assert "pnpm" in hook.stdout and "上限" not in hook.stdout + hook.stderr
    with Mematrix() as memory:
        memory.list()
        assert "notes.md:2: this block is over the limit of 64 KiB" in memory.warnings[-1]


@pytest.mark.parametrize("failing", [CHINESE, {}], ids=["failed in Chinese", "failed in English"])
def test_the_remotes_trouble_is_told_in_each_readers_language(mematrix, git, tmp_path, failing):
    git(tmp_path, "init", "--bare", "memory.git")
    mematrix("remote", tmp_path / "memory.git")
    (tmp_path / "memory.git").rename(tmp_path / "away")
    for _ in range(3):
        failure = mematrix("remote", "--now", env=failing, code=1).stderr
    assert ("Git 报告" if failing else "Git said") in failure

    assert "上次同步失败。Git 报告" in mematrix("remote", env=CHINESE).stdout
    assert mematrix.json("remote", env=CHINESE)["trouble"].startswith('Git said: "fatal')
    briefing = mematrix("recall", env=CHINESE).stdout
    assert "Memory is not being exchanged" in briefing and "Git said" in briefing and "Nothing is lost" in briefing
