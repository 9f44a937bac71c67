"""Every format is read back as what was said and done, whatever else its file holds."""

import json
import sqlite3
from contextlib import closing

import pytest

SHELL = {
    "claude-code": ("Bash", {"command": "pytest -x"}),
    "codex": ("exec_command", {"cmd": "pytest -x"}),
    "gemini": ("run_shell_command", {"command": "pytest -x"}),
    "opencode2": ("shell", {"command": "pytest -x"}),
}
EDIT = {
    "claude-code": ("Edit", {"file_path": "src/app.py"}),
    "codex": ("apply_patch", "*** Begin Patch\n*** Update File: src/app.py\n@@\n-a\n+b\n*** End Patch"),
    "gemini": ("replace", {"file_path": "src/app.py"}),
    "opencode": ("edit", {"filePath": "src/app.py"}),
}
STEPS = {
    "codex": ("update_plan", {"plan": [{"step": "Add a test", "status": "pending"}]}),
    "gemini": ("write_todos", {"todos": [{"description": "Add a test", "status": "pending"}]}),
    "copilot": ("update_todo", {"todos": "[pending] Add a test"}),
}


def excerpts(result):
    return [(excerpt.role, excerpt.text) for excerpt in result.sessions[0].excerpts]


def test_a_session_is_listed_searched_and_read_back(agents, memory, client, said, ids):
    tools = (
        STEPS.get(client, ("TodoWrite", {"todos": [{"content": "Add a test", "status": "pending"}]})),
        EDIT.get(client, ("edit", {"path": "src/app.py"})),
        SHELL.get(client, ("bash", {"command": "pytest -x"})),
    )
    agents.write(client, "s1", "Fix the heron bug", *tools, "Fixed it.", "以后都用制表符", "好的")
    agents.write(client, "helper", "SUBTASK heron", "done", subagent=True)

    (listed,) = memory.sessions().sessions
    assert (listed.id, listed.agent, listed.project) == ("s1", client.removesuffix("2"), "shop")
    assert listed.title == "Fix the heron bug"
    assert "2026-02-28" < listed.started < listed.ended < "2026-03-03"
    assert excerpts(memory.sessions(show="last")) == [
        ("person", "Fix the heron bug"),
        ("agent", "Fixed it."),
        ("person", "以后都用制表符"),
        ("agent", "好的"),
        ("steps", "[pending] Add a test"),
        ("edit", "src/app.py"),
        ("command", "pytest -x"),
    ]
    assert said() == ["以后都用制表符", "Fix the heron bug"]
    assert ids("herons") == ids("製表符") == ["s1"]
    assert ids("injected") == []
    assert memory.warnings == ()


def test_claude_code_gives_a_commands_arguments_and_what_was_typed_during_a_turn(agents, memory):
    path = agents.write("claude-code", "s1", "<command-name>/clear</command-name>\n<command-args></command-args>")
    queued = {"type": "queued_command", "prompt": "No, keep the old name", "commandMode": "prompt"}
    limit = agents.claude_row("assistant", [{"type": "text", "text": "You've hit your limit"}], isApiErrorMessage=True)
    agents.append(
        path,
        agents.claude_row("user", "<command-name>/fix</command-name>\n<command-args>the login</command-args>"),
        agents.claude_row("assistant", [{"type": "tool_use", "name": "ExitPlanMode", "input": {"plan": "1. Rename"}}]),
        {"attachment": queued, "type": "attachment", "timestamp": agents.now()},
        agents.claude_row("user", [{"type": "text", "text": "[Request interrupted by user]"}]),
        agents.claude_row("user", [{"type": "text", "text": one} for one in ("[Request interrupted by user]", "Stop")]),
        agents.claude_row("user", "Why is <system-reminder> in my log?<system-reminder>x</system-reminder>"),
        limit,
    )

    assert excerpts(memory.sessions(show="s1")) == [
        ("person", "the login"),
        ("person", "No, keep the old name"),
        ("person", "Stop"),
        ("person", "Why is <system-reminder> in my log?"),
        ("plan", "1. Rename"),
    ]


@pytest.mark.parametrize("padding", range(0, 600, 60))
def test_what_the_person_turned_down_is_marked_and_their_words_then_are_a_turn(agents, memory, said, padding):
    path = agents.write("claude-code", "one", "Make refunds safe", "I have a plan")
    no = "The user doesn't want to proceed with this tool use. The tool use was rejected."
    words = f"{no} To tell you how to proceed, the user said:\nkeep the table\n\nNote: The user's next message may…"
    for number, (name, arguments, result) in enumerate(
        [
            ("ExitPlanMode", {"plan": "Drop the refunds table"}, words),
            ("Bash", {"command": "make migrate"}, no),
            ("Bash", {"command": "pytest"}, "Exit code 1\nthe user said:\nINJECTED"),
        ]
    ):
        call = {"type": "tool_use", "id": f"call{number}", "name": name, "input": arguments}
        answer = {"type": "tool_result", "content": result, "is_error": True, "tool_use_id": call["id"]}
        late = {"slug": "x" * padding} | agents.claude_row("user", [answer])
        agents.append(path, agents.claude_row("assistant", [call]), late)

    shown = {one.role: one.text for one in memory.sessions(show="one").sessions[0].excerpts}

    assert shown["plan"] == "[refused by the person] Drop the refunds table"
    assert shown["command"] == "[refused by the person] make migrate\npytest"
    assert sorted(said()) == ["Make refunds safe", "keep the table"]


def test_sentences_about_log_levels_are_no_pasted_log(agents, said):
    rules = "ERROR handling must be explicit\nWARNING messages go to stderr\nDEBUG never in prod"
    agents.write("codex", "one", rules, "Noted")

    assert said() == [rules]


def test_a_files_name_is_not_found_by_its_ending_alone(agents, memory):
    agents.write("codex", "one", "Put it in compat.py", "Done")
    agents.write("codex", "two", "Fix order.py", "Done")

    assert [one.id for one in memory.sessions("compat.py").sessions] == ["one"]
    assert memory.sessions("legacy.py").sessions == ()


def test_tasks_made_one_at_a_time_are_a_list_of_steps(agents, memory):
    made = [("TaskCreate", {"subject": subject}) for subject in ("Rename", "Drop this", "Test")]
    changes = [("TaskUpdate", {"taskId": n, "status": status}) for n, status in (("1", "completed"), ("2", "deleted"))]
    agents.write("claude-code", "s1", "Go", *made, *changes, ("TaskUpdate", {"taskId": "1", "owner": "me"}))

    assert excerpts(memory.sessions(show="s1"))[1:] == [("steps", "[completed] Rename\n[pending] Test")]


def test_older_files_of_codex_and_gemini_are_read(agents, said):
    typed = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nUse tabs"
    agents.append(
        agents.write("codex", "old"),
        {"timestamp": agents.now(), "type": "event_msg", "payload": {"type": "user_message", "message": typed}},
    )
    messages = [{"id": "1", "timestamp": agents.now(), "type": "user", "content": "Use pnpm"}]
    document = {"sessionId": "older", "startTime": agents.now(), "lastUpdated": agents.now(), "messages": messages}
    agents.write("gemini", "new").with_name("session-1.json").write_text(json.dumps(document, indent=2))

    assert said() == ["Use pnpm", "Use tabs"]


def test_our_own_hooks_text_is_not_the_persons(agents, mematrix, memory, said):
    memory.remember("I prefer teal dashboards")
    briefing = mematrix("hook", "opencode", stdin="{}").stdout
    agents.write("opencode2", "s1", f'"Make it \\"faster\\" now"\n{briefing}')

    assert "teal" in briefing
    assert said() == ['Make it "faster" now']


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini", "copilot"])
def test_odd_rows_are_passed_over_and_a_torn_line_is_read_once_it_is_whole(agents, memory, client, said):
    path = agents.write(client, "s1", "First", "ok", "Second")
    lines = path.read_bytes().splitlines(keepends=True)
    last = max(number for number, line in enumerate(lines) if b"Second" in line)
    odd = [b"[1]\n", b"\xff\xfe\0\n", b"\n", b'{"type":"new-sort"}\n', b'{"a":' * 3000 + b"\n"]
    for sort in ("user", "assistant", "gemini", "user.message", "event_msg"):
        odd += [
            json.dumps({"type": sort, key: 5}).encode() + b"\n" for key in ("message", "content", "payload", "data")
        ]
    huge = b'{"output":"' + b"x" * (17 << 20) + b'"}\n'
    path.write_bytes(b"".join((*lines[:last], *odd, huge, lines[last][:30])))

    assert said() == ["First"]
    assert memory.sessions().sessions[0].title == "First"
    with path.open("ab") as file:
        file.write(lines[last][30:].rstrip())
    assert said() == ["Second", "First"]
    assert memory.warnings == ()


def test_half_an_emoji_and_a_wild_date_do_no_harm(agents, memory, said):
    path = agents.write("claude-code", "s1", "Cut \ud83d here")
    agents.append(path, agents.claude_row("user", "Later", timestamp="9999-12-31T23:59:59Z"))

    assert said() == ["Later", "Cut ? here"]
    assert "Cut ? here" in memory.sessions(show="last").text


def test_a_file_of_an_unknown_format_is_named_once_and_the_rest_work(agents, home, mematrix):
    good = agents.write("codex", "s1", "Fix the heron bug")
    unknown = [good.with_name("rollout-2.jsonl.zst"), agents.append(".claude/projects/a/b.jsonl", {"v": 9}, {"v": 9})]
    unknown[0].write_bytes(b"\x28\xb5\x2f\xfd\0\0")
    unknown.append(agents.append(agents.database, {"no": "database"}))
    unknown.append(good.with_name("rollout-3.jsonl"))
    unknown[-1].write_bytes(good.read_bytes().replace(b"\n", b"\r"))
    agents.append(".claude/projects/a/empty.jsonl")
    agents.append(".claude/projects/a/notes.jsonl", {"type": "summary", "summary": "A title"})

    for arguments in ((), ("heron",), ("--show", "last")):
        done = mematrix("sessions", *arguments)
        assert "Fix the heron bug" in done.stdout
        assert [done.stderr.count(str(path)) for path in unknown] == [1, 1, 1, 1]
        assert done.stderr.count("warning") == 4


def test_a_locked_database_is_passed_over(agents, memory, ids):
    agents.write("codex", "s1", "Hello")
    with closing(sqlite3.connect(agents.write("opencode", "s2", "Hello"), isolation_level=None)) as opencode:
        opencode.execute("BEGIN EXCLUSIVE")
        opencode.execute("DELETE FROM session")

        assert ids() == ids("hello") == ["s1"]
        assert "in use" in memory.warnings[0]
        opencode.execute("ROLLBACK")
    assert ids("hello") == ["s2", "s1"]


def test_transcripts_are_never_changed_and_nothing_appears_beside_them(agents, home, memory, ids):
    agents.write("claude-code", "s1", "Hello")
    with closing(sqlite3.connect(agents.write("opencode", "s2", "Hello"))) as opencode:
        opencode.execute("PRAGMA journal_mode = WAL")

    def state():
        files = [path for top in (".claude", ".local") for path in (home / top).rglob("*") if path.is_file()]
        return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in files}

    before = state()
    assert ids() == ids("hello") == ["s2", "s1"]
    assert state() == before
    assert not (home / ".mematrix").exists()


def test_a_database_that_opencode_has_open_is_read_with_its_latest_writes(agents, mematrix):
    with closing(sqlite3.connect(agents.write("opencode", "s1", "Hello"), isolation_level=None)) as opencode:
        opencode.execute("PRAGMA journal_mode = WAL")
        opencode.execute("UPDATE session SET id = id")
        agents.write("opencode2", "s2", "Still in the log")
        opencode.execute("BEGIN IMMEDIATE")

        assert [past["id"] for past in mematrix.json("sessions")["sessions"]] == ["s2", "s1"]


def test_the_agents_own_variables_move_their_transcripts(agents, home, monkeypatch, ids):
    agents.write("codex", "s1", "Hello")
    agents.write("opencode", "s2", "Hello")
    monkeypatch.setenv("CODEX_HOME", str((home / ".codex").rename(home / "codex [work]")))
    monkeypatch.setenv("XDG_DATA_HOME", str((home / ".local/share").rename(home / "data")))

    assert ids() == ["s2", "s1"]
