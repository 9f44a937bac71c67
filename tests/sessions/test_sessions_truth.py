"""Past sessions tell who said what, and what was run."""

import importlib
import json
import os
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from mematrix import Mematrix
from mematrix.features.caller import Caller
from mematrix.features.sessions.commands import past_commands


def test_past_commands_are_this_projects_newest_first_and_masked(agents, home):
    agents.write("codex", "old", "Go", ("exec_command", {"cmd": "make"}), ("exec_command", {"cmd": "make test"}))
    agents.write("claude-code", "new", "Go", ("Bash", {"command": "DB_PASSWORD=Xk29fjq8Zr7w ./migrate"}))
    agents.write("claude-code", "other", "Go", ("Bash", {"command": "ls"}), folder=home)

    assert list(past_commands(Caller())) == ["DB_PASSWORD=[secret] ./migrate", "make test", "make"]


def test_a_notice_is_left_out_with_the_lines_after_it(agents, said):
    agents.write("claude-code", "s1", "Review it", "ok", "<task-notification>done</task-notification>\nSee /tmp/k1")

    assert said() == ["Review it"]


def chain(agents, *rows):
    """Claude Code's rows, each given as its id, its parent's, its type and its content."""
    return agents.append(
        ".claude/projects/shop/s1.jsonl",
        *({"parentUuid": parent} | agents.claude_row(sort, content, uuid=name) for name, parent, sort, content in rows),
    )


def codex_row(agents, sort, **payload):
    return {"timestamp": agents.now(), "type": sort, "payload": payload}


def shown(memory, name="s1"):
    return [excerpt.text for excerpt in memory.sessions(show=name).sessions[0].excerpts]


def test_a_rewound_branch_goes_even_after_it_was_cached(agents, memory, said, ids):
    chain(agents, ("a", None, "user", "Add a cache"), ("b", "a", "assistant", "Where?"))
    assert said() == ["Add a cache"]
    chain(agents, ("c", "b", "user", "Use Memcached"), ("d", "c", "assistant", "Memcached it is"))
    assert ids("memcached") == ["s1"]
    chain(agents, ("e", "b", "system", "Resumed"), ("f", "e", "user", "Expiry first"), ("g", "f", "assistant", "Done"))

    assert ids("memcached") == []
    assert shown(memory) == ["Add a cache", "Where?", "Expiry first", "Done"]


def test_a_late_notice_and_a_missing_parent_undo_nothing(agents, said):
    notice = "<task-notification>done</task-notification>"
    chain(agents, ("a", None, "user", "One"), ("b", "a", "user", "Two"), ("c", "a", "user", notice))
    chain(agents, ("d", "c", "assistant", "Noted"), ("e", "d", "user", "Three"))
    chain(agents, ("f", "lost", "user", "Four"), ("g", "lost", "user", "Five"))

    assert said() == ["Five", "Four", "Three", "Two", "One"]


def test_codex_and_gemini_turns_that_were_taken_back_go(agents, said):
    codex = agents.write("codex", "s1", "Keep", "ok", "Drop one", "ok", "Drop two")
    gemini = agents.write("gemini", "s2", "Stay", "ok")
    agents.append(gemini, {"id": "x", "timestamp": agents.now(), "type": "user", "content": "Drop three"})
    assert len(said()) == 5
    agents.append(codex, codex_row(agents, "event_msg", type="thread_rolled_back", num_turns=2))
    agents.append(gemini, {"$rewindTo": "x"})

    assert said() == ["Stay", "Keep"]


def test_a_prompt_typed_mid_turn_counts_once_unless_it_was_taken_back(agents, memory):
    def queue(operation, **more):
        return {"type": "queue-operation", "operation": operation, "timestamp": agents.now(), **more}

    agents.append(
        agents.write("claude-code", "s1", "Build it"),
        *(queue("enqueue", content="Oops"), queue("popAll")),
        *(queue("enqueue", content=text) for text in ("No ledger", '{"task":1}', "Use tabs")),
        *(queue("remove") for _ in range(3)),
        {
            "type": "attachment",
            "attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": "No ledger"},
        },
    )

    assert shown(memory) == ["Build it", "No ledger", "Use tabs"]


def test_answers_to_an_agents_questions_are_the_persons(agents, said):
    questions = {"questions": [{"id": "queue", "question": "Which queue?"}]}
    result = [{"type": "tool_result", "content": "User has answered your questions: " + "x" * 200}]
    claude = agents.claude_row("user", result, toolUseResult={"answers": {"Which queue?": "NATS"}})
    agents.append(agents.write("claude-code", "s1"), claude)
    call = {"type": "function_call", "name": "request_user_input", "arguments": json.dumps(questions)}
    output = {"type": "function_call_output", "output": json.dumps({"answers": {"queue": {"answers": ["Kafka"]}}})}
    agents.append(
        agents.write("codex", "s2"),
        codex_row(agents, "response_item", **call, call_id="c1"),
        *(codex_row(agents, "response_item", **output, call_id=name) for name in ("another tool's", "c1")),
    )
    result = [{"functionResponse": {"response": {"output": '{"answers":{"0":"Redis"}}'}}}]
    call = {"id": "c", "name": "ask_user", "args": questions, "result": result}
    agents.append(agents.write("gemini", "s3"), {"timestamp": agents.now(), "type": "gemini", "toolCalls": [call]})
    with closing(sqlite3.connect(agents.write("opencode", "s4", ("question", questions)))) as database, database:
        database.execute("""UPDATE part SET data = json_set(data, '$.state.metadata', json('{"answers":[["SQS"]]}'))""")

    assert said() == [f"[asked] Which queue?\n{reply}" for reply in ("SQS", "Redis", "Kafka", "NATS")]


@pytest.mark.parametrize(("client", "folder"), [("codex", ".codex/prompts"), ("opencode", ".config/opencode/commands")])
def test_only_the_arguments_of_a_custom_command_were_said(agents, home, said, client, folder):
    (home / folder).mkdir(parents=True)
    rules = "Never change any file during this audit. Report as a table."
    (home / folder / "audit.md").write_text(f"---\ndescription: x\n---\nAudit $1 for $FOCUS.\n{rules}\n")
    (home / folder / "fix.md").write_text("Fix $ARGUMENTS")
    agents.write(client, "s1", f"Audit pay.py for races.\n{rules}", "ok", "Fix the first one")

    assert said() == ["Fix the first one", "pay.py races"]


def test_codex_gives_what_a_script_did_and_counts_a_plain_call_once(agents, memory, repo):
    def ran(name, command):
        item = {"type": "CommandExecution", "id": name, "command": ["/bin/bash", "-lc", command]}
        return codex_row(agents, "event_msg", type="item_completed", item=item)

    call = {"type": "function_call", "name": "exec_command", "call_id": "c1", "arguments": '{"cmd": "make"}'}
    change = {"type": "FileChange", "id": "e2", "changes": {str(repo / "app.py"): {"type": "update"}}}
    agents.append(
        agents.write("codex", "s1", "Go", ("exec", "await tools.exec_command({cmd: 'pytest'})")),
        *(codex_row(agents, "response_item", **call), ran("e1", "pytest"), ran("c1", "make")),
        codex_row(agents, "event_msg", type="item_completed", item=change),
    )

    assert shown(memory) == ["Go", "app.py", "make\npytest"]
    assert list(past_commands(Caller())) == ["pytest", "make"]


def test_a_codex_fork_starts_with_its_parents_turns_even_from_a_compressed_file(agents, memory, said, repo):
    zstd = importlib.import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    name = "0" * 36
    parent = agents.write("codex", name, "Shared start", "ok")
    base = {"thread_id": name, "end_byte_offset": parent.stat().st_size}
    agents.append(parent, codex_row(agents, "event_msg", type="user_message", message="Parent only"))
    parent.with_suffix(".jsonl.zst").write_bytes(zstd.compress(parent.read_bytes()))
    parent.unlink()
    agents.append(
        parent.with_name("rollout-fork.jsonl"),
        codex_row(agents, "session_meta", id="fork", cwd=str(repo), history_base=base),
        codex_row(agents, "event_msg", type="user_message", message="Fork only"),
    )

    assert shown(memory, "fork") == ["Shared start", "ok", "Fork only"]
    assert said() == ["Fork only", "Parent only", "Shared start"]


def test_cursors_sessions_belong_to_the_one_folder_that_their_slug_can_mean(agents, memory, repo, ids):
    def write(folder, name):
        slug = re.sub("[^A-Za-z0-9]+", "-", str(folder)).strip("-")
        prompt = "<timestamp>Monday</timestamp>\n<user_query>\nFix the heron\n</user_query>"
        edit = {"type": "tool_use", "name": "StrReplace", "input": {"path": str(repo / "app.py")}}
        agents.append(
            f".cursor/projects/{slug}/agent-transcripts/{name}/{name}.jsonl",
            {"role": "user", "message": {"content": [{"type": "text", "text": prompt}]}},
            {"role": "assistant", "message": {"content": [{"type": "text", "text": "Fixed"}, edit]}},
        )

    write(repo, "s1")
    write(repo.with_name("shop-web"), "unsure")
    for folder in (repo / "web", repo.with_name("shop-web")):
        folder.mkdir()

    assert shown(memory) == ["Fix the heron", "Fixed", "app.py"]
    assert ids("heron") == ["s1"]
    assert sorted(ids(all_projects=True)) == ["s1", "unsure"]


def test_opencodes_chosen_database_and_geminis_sandboxed_chats_are_found(agents, home, monkeypatch, ids):
    agents.write("gemini", "s1", "Hello")
    (home / ".cache").mkdir(exist_ok=True)
    (home / ".gemini").rename(home / ".cache/.gemini")
    monkeypatch.setenv("OPENCODE_DB", str(agents.write("opencode", "s2", "Hello").rename(home / "mine.db")))

    assert ids() == ["s2", "s1"]


def test_sessions_follow_a_project_that_moves_and_not_the_next_one_at_its_path(agents, home, memory, repo):
    def listed(folder, **options):
        return [(past.id, past.project) for past in Mematrix(cwd=folder).sessions(**options).sessions]

    memory.remember("The build uses Bazel", kind="fact")
    agents.write("codex", "old", "Speed it up", folder=repo / "src")
    os.chdir(home)  # Windows won't rename the working folder
    moved = repo.rename(repo.with_name("store"))
    Mematrix(cwd=moved).projects()
    assert listed(moved) == [("old", "store")]
    time.sleep(0.05)  # file times are coarse
    subprocess.run(["git", "init", "-q", repo], check=True)
    agents.time = datetime.now(UTC)
    agents.write("codex", "new", "Start afresh", folder=repo)

    assert listed(moved) == [("old", "store")]
    assert listed(repo) == [("new", "shop")]
    (home / ".mematrix/config.toml").write_text(f"[sessions]\nexclude = ['{moved}']\n")
    assert listed(repo, all_projects=True) == [("new", "shop")]
    Mematrix(cwd=repo).remember("The build uses Make", kind="fact")
    assert listed(repo.rename(repo.with_name("mall")), all_projects=True) == [("new", "mall")]


@pytest.mark.parametrize("question", ["What is the database password?", "数据库密码是什么？"])
def test_a_password_that_answers_a_question_is_masked(agents, said, cached, question):
    path = agents.write("codex", "s1", "Connect", question)
    assert said() == ["Connect"]
    agents.append(path, codex_row(agents, "event_msg", type="user_message", message="Xk29fjq8Zr7wAA1"))

    assert said() == ["[secret]", "Connect"]
    assert b"Xk29" not in cached()
