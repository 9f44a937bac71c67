"""What the memory commands print for a Chinese user, and what stays in English."""

import pytest
from rich.cells import cell_len

CHINESE = {"LANG": "zh_CN.UTF-8"}


@pytest.mark.parametrize("locale", ["zh_CN.UTF-8", "zh_TW.UTF-8"])
def test_a_line_that_was_printed_in_chinese_is_recognised_when_pasted_back(repo, mematrix, locale):
    options = ("--kind", "rejected", "--reason", "锁冲突", "--path", "*.py")
    reply = mematrix("remember", "用 SQLite 做队列", *options, env={"LANG": locale}).stdout

    again = mematrix.json("remember", "-", stdin=reply.splitlines()[1])

    assert (again["outcome"], again["memory"]["text"]) == ("duplicate", "用 SQLite 做队列")


def test_the_briefing_is_the_same_in_every_language(repo, memory, mematrix):
    memory.handoff("修复登录", next="mock the clock")
    memory.remember("用 SQLite 做队列", kind="rejected", reason="锁冲突", expires="2999-01-01")
    memory.remember_batch({"text": f"Service {number} has its own queue", "force": True} for number in range(30))

    briefing = mematrix("recall", "--budget", 900, env=CHINESE).stdout

    assert briefing == mematrix("recall", "--budget", 900).stdout
    assert all(words in briefing for words in ("Open handoff from", "days ago", "— Why: ", "left out"))


def test_the_values_that_show_prints_line_up(repo, memory, mematrix):
    saved = memory.remember("部署前先备份", needed_for="回滚", tags="运维").memory

    lines = mematrix("show", saved.id, env=CHINESE).stdout.splitlines()

    starts = [
        cell_len(line.removesuffix(value)) for line in lines for value in (saved.id, "回滚", "运维") if value in line
    ]
    assert starts == [12, 12, 12]


@pytest.mark.parametrize("name", ["决定", "決定"])
def test_a_kind_may_be_named_in_either_script_whatever_the_language(memory, name):
    assert memory.remember("用 Postgres", kind=name).memory.kind == "decision"
