"""Which sessions are listed, found and shown, and how much of them."""

import os
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from mematrix import Mematrix, NotFoundError, UsageError


def test_a_project_has_its_subfolders_and_worktrees_and_no_other_project(agents, repo, git, tmp_path, memory, ids):
    git(repo, "worktree", "add", tmp_path / "shop-fix")
    (other := tmp_path / "shop-admin").mkdir()
    git(other, "init")
    folders = {"deleted": repo / "gone/deep", "worktree": tmp_path / "shop-fix", "main": repo, "other": other}
    for name, folder in folders.items():
        agents.write("claude-code", name, "Fix the heron bug", folder=folder)

    assert ids() == ids("heron") == ["main", "worktree", "deleted"]
    assert ids(all_projects=True) == ids("heron", all_projects=True) == ["other", "main", "worktree", "deleted"]
    assert ids("heron") == ["main", "worktree", "deleted"]
    assert [past.id for past in Mematrix(cwd=tmp_path / "shop-fix").sessions().sessions] == ids()
    assert str(tmp_path / "shop-fix")[-40:] in memory.sessions(show="work").text
    with pytest.raises(NotFoundError, match="--all-projects"):
        memory.sessions(show="other")
    assert memory.sessions(show="other", all_projects=True).sessions[0].project == "shop-admin"


def test_a_workspace_in_a_subfolder_is_one_project_in_every_worktree(agents, repo, git, tmp_path):
    (repo / "api/.mematrix").mkdir(parents=True)
    Mematrix(cwd=repo / "api").workspace_init()
    git(repo, "add", ".")
    git(repo, "commit", "-m", "Add a workspace")
    git(repo, "worktree", "add", tmp_path / "fix")
    for name, folder in {"root": repo, "api": tmp_path / "fix/api", "windows": "C:\\work\\api", "odd": "/a\0b"}.items():
        agents.write("codex", name, "Hello", folder=folder)

    assert [past.id for past in Mematrix(cwd=repo / "api").sessions().sessions] == ["api"]


def test_the_list_goes_by_the_last_turn_and_can_be_narrowed(agents, memory, ids):
    resumed = agents.write("claude-code", "resumed", "One")
    old = agents.write("codex", "old", "Two")
    agents.time += timedelta(days=5)
    agents.write("gemini", "new", "Three")
    agents.append(resumed, agents.claude_row("user", "Four"))
    agents.write("copilot", "silent")
    os.utime(old)

    assert ids() == ["resumed", "new", "old"]
    assert ids(since="2026-03-04") == ["resumed", "new"]
    assert ids(agent="codex") == ids("2026-03-01", agent="codex") == ["old"]
    assert memory.sessions(limit=1).omitted == 2


def test_last_is_never_the_session_that_asks(agents, monkeypatch, memory, ids):
    agents.write("codex", "earlier", "One")
    agents.write("claude-code", "dead", "Two")
    agents.write("gemini", "other", "Three")
    agents.write("codex", "newest", "Continue")

    assert ids(show="last") == ["newest"]
    with monkeypatch.context() as shell:
        shell.setenv("CODEX_THREAD_ID", "newest")
        assert ids(show="last") == ["other"]
        assert "this session" in memory.sessions(limit=1).text
        assert ids("continue three")[-1] == "newest"
        shell.setenv("CODEX_THREAD_ID", "earlier")
        assert ids(show="last") == ["newest"]
    agents.write("gemini", "asking", "Continue")
    monkeypatch.setenv("GEMINI_CLI", "1")
    assert ids(show="last") == ["newest"]
    assert ids(show="last", agent="gemini") == ["other"]
    with pytest.raises(NotFoundError, match="no earlier session"):
        memory.sessions(show="last", agent="copilot")


@pytest.mark.parametrize("budget", [800, 1500, 3000, 9000, 40_000])
def test_a_long_session_is_shown_within_its_budget_with_what_matters_most(agents, memory, repo, budget):
    turns = ["GOAL: move login to JWT", ("ExitPlanMode", {"plan": "PLAN " + "step\n" * 900}), "ok"]
    for number in range(150):
        tools = ("Edit", {"file_path": str(repo / f"f{number}.py")}), ("Bash", {"command": f"make t{number}"})
        turns += f"第 {number} 步" + "请继续。" * 40, *tools, f"Answer {number}. " + "Detail. " * 200
    agents.write("claude-code", "s1", *turns, "LATEST: now the refresh route\n" + "x\n" * 5000, "STOPPED at the route")

    shown = memory.sessions(show="last", budget=budget)

    assert budget * 0.7 < len(shown.text.encode()) <= budget
    assert "LATEST" in shown.text
    assert shown.omitted == 304 - sum(excerpt.role in ("person", "agent") for excerpt in shown.sessions[0].excerpts)
    if budget >= 3000:
        assert all(words in shown.text for words in ("GOAL", "STOPPED", "PLAN", "> f149.py", "make t149", "left out)"))


def test_search_prefers_words_said_together_and_gives_the_passage(agents, memory, ids):
    filler = "Nothing to see in this sentence. " * 30
    agents.write("codex", "together", "Why?", f"{filler}We dropped Kafka because the checkout queue is tiny. {filler}")
    agents.write("gemini", "apart", "Install Kafka", "Done", "Style the checkout", "Done", "Drain the queue")
    agents.write("copilot", "chinese", "支付模块为什么超时？", "连接池太小，已经改用 PostgreSQL。")

    found = memory.sessions("why did we drop kafka for the checkout queue?").sessions

    assert [past.id for past in found] == ["together", "apart"]
    (excerpt,) = found[0].excerpts
    assert excerpt.text.startswith("… We dropped Kafka") and len(excerpt.text) < 260
    assert excerpt.role == "agent" and excerpt.at.startswith("2026-0")
    assert ids("支付超时") == ids("postgres") == ["chinese"]
    assert ids("kafak")[0] in ("together", "apart")
    assert ids("zebra") == ids('" OR * NEAR(') == ids("!!!") == []


def test_an_old_turn_with_several_common_words_is_found(agents, ids):
    agents.write("codex", "old", "The walrus met the heron")
    agents.write("codex", "new", *(f"{word} {number}" for number in range(450) for word in ("walrus", "heron")))

    assert ids("heron walrus") == ["old", "new"]


PASTES = [
    'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    go()\nKeyError: 3',
    "2026-03-01 10:00:01 start\n2026-03-01 10:00:02 retry\n\n2026-03-01 10:00:03 gave up",
    "TypeError: x is undefined\n    at run (a.js:1:2)\n    at main (b.js:3:4)",
    "```\nanything\nat all\n```",
    "<pasted_content id=1>\none\ntwo\n</pasted_content>",
    "npm ERR! code E404\nnpm ERR! not found\nnpm ERR! see the log",
    "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n-old line\n+new line\n same",
    "".join(f"Step {number}/12 : copying layer\n" for number in range(1, 12)).strip(),
    '{"items": [' + '{"id": 1}, ' * 40 + "]}",
]
TYPED = [
    "Rules:\n1. Never push to main\n2. Always run the tests\n3. Ask first\n   before deleting\n4. Be brief\n5. Use uv",
    "- 不要用 var\n- 注释用中文\n  - 测试也一样\n- 提交前跑 lint",
    "Always run this first:\n```\nmake check\n```",
    "a.py:12 rename this\nb.py:40: never use print\nc.py:3 why?",
    "no\nno\nno",
    "KeyError: 3 again. Stop using dict lookups there",
    "ERROR messages must name the file. " + "That is how our support team finds the cause of a report. " * 4 + "Thanks",
]


def test_said_has_the_persons_words_without_what_they_pasted(agents, said):
    turns = [f"It broke:\n{paste}\nNever use print for logging" for paste in PASTES] + TYPED + [PASTES[0], "/compact"]
    agents.write("codex", "s1", *(step for turn in turns for step in (turn, "ok")))

    kept = [f"It broke:\n[pasted: {paste.count(chr(10)) + 1} lines]\nNever use print for logging" for paste in PASTES]
    assert said()[::-1] == [text.replace(" 1 lines", " 1 line") for text in kept] + TYPED


def test_the_pages_of_said_hold_every_turn_once_newest_first(agents, memory, said):
    turns = [f"Turn {number} " + "很长的一句话" * (number % 9) for number in range(60)]
    for number in range(0, 60, 10):
        path = agents.write("claude-code", f"s{number}", *(x for turn in turns[number:][:10] for x in (turn, "ok")))
    path.with_name("fork.jsonl").write_bytes(path.read_bytes())

    heard, page = [], 1
    while (result := memory.sessions(said=True, page=page, budget=2000)).sessions:
        assert len(result.text.encode()) <= 2000
        assert (f"--page {page + 1}" in result.text) == bool(result.omitted)
        heard += [excerpt.text for past in result.sessions for excerpt in past.excerpts]
        page += 1

    assert heard == [turn.strip() for turn in reversed(turns)]
    assert said(limit=2, page=2) == heard[2:4]


@pytest.mark.parametrize(
    "options",
    [{"show": "last", "said": True}, {"page": 2}, {"limit": 0}, {"budget": 10}, {"agent": "nobody"}, {"since": "soon"}],
)
def test_wrong_options_are_refused_with_a_remedy(memory, options):
    with pytest.raises(UsageError) as raised:
        memory.sessions(**options)
    assert raised.value.remedy


def test_the_command_prints_text_or_json(agents, mematrix):
    assert "no past sessions. --all-projects looks beyond shop" in mematrix("sessions").stdout
    agents.write("codex", "ab1", "Fix the heron bug", "Fixed")
    agents.write("codex", "ab2", "Hello")

    found = mematrix.json("sessions", "heron")

    assert found["omitted"] == 0
    assert list(found["sessions"][0]) == ["id", "agent", "project", "branch", "started", "ended", "title", "excerpts"]
    assert (found["sessions"][0]["branch"], found["sessions"][0]["excerpts"][0]["text"]) == (
        "feat/x",
        "Fix the heron bug",
    )
    assert "ab1" in mematrix("sessions", "--show", "ab", code=1).stderr


def test_in_chinese_only_what_a_person_reads_changes(agents, mematrix, tmp_path):
    log = "".join(f"ERROR the heron {number} is lost\n" for number in range(9))
    agents.write("claude-code", "ab1", f"Fix the heron\n{log}", ("Bash", {"command": "make"}), "Fixed")

    def run(language):
        env = {"LANG": f"{language}.UTF-8", "XDG_CACHE_HOME": str(tmp_path / language)}
        env["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = env["XDG_CACHE_HOME"]
        said = [mematrix("sessions", *args, env=env).stdout for args in (["heron"], ["--said"], ["--show", "ab1"])]
        with closing(sqlite3.connect(next((tmp_path / language).rglob("index-sessions.sqlite")))) as cache:
            return *said, [cache.execute(f"SELECT * FROM {table}").fetchall() for table in ("sessions", "turns")]

    (found, *for_agents), (chinese, *same) = run("en_US"), run("zh_CN")

    assert same == for_agents and "[pasted: 9 lines]" in same[0]
    assert "查看某个会话" in chinese and chinese.splitlines()[:2] == found.splitlines()[:2]
