"""Which memories a failed command brings."""

import pytest

from mematrix import Mematrix
from mematrix.features.caller import Caller
from mematrix.search.failures import for_failure

QUOTED = "`too many open files` from the watcher: raise ulimit -n"
NAMED = "Uploads over 8 MB throw MultipartSizeException; send them in chunks"
CHINESE = "启动时报「许可证已经过期」，先同步系统时间"
STOCK = "`protoc: command not found`, or No such file or directory for its plugin: run make tools"
HOW_TO_RUN = "Run the checks with `cargo nextest run --workspace --profile quick`"


@pytest.fixture
def given(project, memory, clock):
    memory.remember_batch(({"text": text} for text in (QUOTED, NAMED, CHINESE, STOCK)), kind="bug", force=True)
    memory.remember(HOW_TO_RUN, kind="convention")
    caller = Caller(now=clock)
    yield lambda command, output: [record.text for record in for_failure(caller.view(), command, output)]
    caller.close()


@pytest.mark.parametrize(
    ("output", "fix"),
    [
        ("\x1b[31mError\x1b[0m: EMFILE: too many \x1b[1mopen\x1b[0m files, watch '/srv/web'", QUOTED),
        ("org.web.MultipartSizeException: 9102331 bytes of uploads\n\tat org.web.Parser.read(Parser.java:9)", NAMED),
        ("錯誤：許可證已經過期", CHINESE),
        ("sh: protoc: command not found", STOCK),
    ],
)
def test_a_quoted_message_or_a_long_name_brings_the_fix(given, output, fix):
    assert given("make serve", output) == [fix]


def test_an_ordinary_failure_brings_nothing(given):
    command = "cargo nextest run --workspace --profile quick"

    assert given("jq . a.json", "sh: jq: command not found") == []
    assert given("cat notes.txt", "cat: notes.txt: No such file or directory") == []
    assert given(command, f"> {command}\nerror: test run failed, 1 of 40") == []
    assert given("make", "error: syntax error in /home/me/too/many/open/files/watcher/main.c") == []


def test_the_message_is_found_in_a_huge_output(given):
    chatter = "".join(f"module {n} failed to cache, will rebuild\n" for n in range(9000))

    assert given("make", f"{chatter}fatal: too many open files\n{chatter}") == [QUOTED]
    assert given("make", "a/" * 200_000) == given("make", "İ error " * 50_000) == given("", "") == []


def test_another_projects_fix_stays_there(given, clock, tmp_path, git):
    git(tmp_path, "init", "blog")
    with Mematrix(cwd=tmp_path / "blog", now=clock) as blog:
        blog.remember("`unclosed shortcode tag` means a table is inside it", kind="bug")

    assert given("hugo", "Error: unclosed shortcode tag") == []


def test_an_error_that_only_needed_for_names_brings_the_fix(given, memory):
    fix = memory.remember("Kill the stray dev server with make stop", needed_for="EADDRINUSE", kind="bug").memory

    assert given("pnpm dev", "Error: listen EADDRINUSE: address already in use :::3000") == [fix.text]
