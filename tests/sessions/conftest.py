"""Small transcripts in each agent's format, with the rows that the real clients write around what is said."""

import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

TABLES = """
CREATE TABLE IF NOT EXISTS session (id, parent_id, directory, time_created, time_updated);
CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, data);
CREATE TABLE IF NOT EXISTS part (id, message_id, session_id, data);
CREATE TABLE IF NOT EXISTS session_v2 (id, parent_id, directory, time_created, time_updated);
CREATE TABLE IF NOT EXISTS session_message (session_id, type, seq, time_created, data);
"""


class Agents:
    """Each method writes a session. Its turns alternate, the person's first; a tuple among them is a tool call.

    Every format gets the word INJECTED wherever its client puts text that the person did not type.
    """

    def __init__(self, home):
        self.home, self.time = home, datetime(2026, 3, 1, 9, 0, tzinfo=UTC)
        self.database = home / ".local/share/opencode/opencode.db"

    def write(self, client, name, *turns, folder=None, subagent=False):
        method = getattr(self, f"_{client.replace('-', '_')}")
        steps, role = [], "user"
        for turn in turns:
            steps.append(("tool" if isinstance(turn, tuple) else role, turn))
            role = role if isinstance(turn, tuple) else {"user": "assistant", "assistant": "user"}[role]
        return method(name, str(folder or Path.cwd()), steps, subagent)

    def now(self):
        self.time += timedelta(seconds=10)
        return self.time.isoformat().replace("+00:00", "Z")

    def append(self, path, *rows):
        path = self.home / path
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.writelines(json.dumps(row, separators=(",", ":")).encode() + b"\n" for row in rows)
        return path

    def claude_row(self, sort, content, **more):
        message = {"role": sort, "content": content}
        return {"type": sort, "message": message, "timestamp": self.now(), "cwd": str(Path.cwd()), **more}

    def _claude_code(self, name, folder, steps, subagent):
        where = {"cwd": folder, "gitBranch": "feat/x", "sessionId": name, "isSidechain": subagent}
        hook = {"attachment": {"type": "hook_additional_context", "content": ["INJECTED"]}, "type": "attachment"}
        rows = [{"type": "queue-operation", "sessionId": name}, {**hook, "timestamp": self.now(), **where}]
        for role, turn in steps:
            if role == "tool":
                call = {"type": "tool_use", "name": turn[0], "input": turn[1]}
                result = {"type": "tool_result", "content": "INJECTED"}
                rows += self.claude_row("assistant", [call], **where), self.claude_row("user", [result], **where)
            else:
                rows.append(
                    self.claude_row(role, turn if role == "user" else [{"type": "text", "text": turn}], **where)
                )
        rows += (
            self.claude_row("user", "INJECTED", isMeta=True, **where),
            self.claude_row("user", "INJECTED", isCompactSummary=True, **where),
            self.claude_row("user", "<local-command-stdout>INJECTED</local-command-stdout>", **where),
            self.claude_row("user", "<task-notification>\nINJECTED\n</task-notification>", **where),
            {"type": "last-prompt", "lastPrompt": "INJECTED", "sessionId": name},
        )
        return self.append(f".claude/projects/{re.sub(r'[^a-zA-Z0-9]', '-', folder)[-30:]}/{name}.jsonl", *rows)

    def _codex(self, name, folder, steps, subagent):
        def row(sort, **payload):
            return {"timestamp": self.now(), "type": sort, "payload": payload}

        source = "subagent" if subagent else "user"
        rows = [row("session_meta", id=name, cwd=folder, thread_source=source, git={"branch": "feat/x"})]
        for role in ("developer", "user"):
            rows.append(row("response_item", type="message", role=role, content=[{"text": "INJECTED"}]))
        for role, turn in steps:
            if role == "tool" and isinstance(turn[1], str):
                rows.append(row("response_item", type="custom_tool_call", name=turn[0], input=turn[1]))
            elif role == "tool":
                rows.append(row("response_item", type="function_call", name=turn[0], arguments=json.dumps(turn[1])))
                rows.append(row("response_item", type="function_call_output", output="INJECTED"))
            else:
                item = {"type": "UserMessage" if role == "user" else "AgentMessage", "content": [{"text": turn}]}
                rows.append(row("response_item", type="message", role=role, content=[{"text": turn}]))
                rows.append(row("event_msg", type="item_completed", item=item))
        return self.append(f".codex/sessions/2026/03/01/rollout-2026-03-01T09-00-00-{name}.jsonl", *rows)

    def _gemini(self, name, folder, steps, subagent):
        def row(sort, content, **more):
            return {"id": (at := self.now()), "timestamp": at, "type": sort, "content": content, **more}

        rows = [{"sessionId": name, "startTime": self.now(), "kind": "subagent" if subagent else "main"}]
        rows.append(row("user", [{"text": "<session_context>\nINJECTED\n</session_context>"}]))
        for role, turn in steps:
            if role == "tool":
                rows.append(row("gemini", "", toolCalls=[{"name": turn[0], "args": turn[1]}]))
                rows.append(row("user", [{"functionResponse": {"response": {"output": "INJECTED"}}}]))
            elif role == "user":
                shown = [{"text": f"<hook_context>INJECTED</hook_context>\n\n{turn}"}]
                rows.append(row("user", [{"text": "INJECTED"}], displayContent=shown))
                rows.append({"$patch": {"removeIds": [rows[-1]["id"]]}})
            else:
                rows += (draft := row("gemini", turn[:2])), draft | {"content": turn}
        path = self.append(f".gemini/tmp/{Path(folder).name}/chats/session-{name}.jsonl", *rows)
        (path.parents[1] / ".project_root").write_text(folder, encoding="utf-8")
        return path

    def _copilot(self, name, folder, steps, subagent):
        def row(sort, **data):
            return {"type": sort, "data": data, "timestamp": self.now()} | ({"agentId": "a"} if subagent else {})

        rows = [row("session.start", sessionId=name, context={"cwd": folder, "branch": "feat/x"})]
        rows += row("system.message", content="INJECTED"), row("user.message", content="INJECTED", source="skill")
        for role, turn in steps:
            if role == "tool":
                rows.append(row("tool.execution_start", toolName=turn[0], arguments=turn[1]))
            else:
                rows.append(row(f"{role}.message", content=turn, transformedContent="INJECTED"))
        return self.append(f".copilot/session-state/{name}/events.jsonl", *rows)

    def _opencode(self, name, folder, steps, subagent, table="session"):
        self.database.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.database)) as database, database:
            database.executescript(TABLES)
            started = at = self.time.timestamp() * 1000
            for role, turn in steps:
                key, at = self.now(), self.time.timestamp() * 1000
                part = {"type": "text", "text": turn}
                if role == "tool":
                    role, state = "assistant", {"input": turn[1], "output": "INJECTED"}
                    part = {"type": "tool", "tool" if table == "session" else "name": turn[0], "state": state}
                if table == "session":
                    message = json.dumps({"role": role})
                    database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", (key, name, at, message))
                    for one in (part, {"type": "text", "text": "INJECTED", "synthetic": True}):
                        database.execute("INSERT INTO part VALUES (?, ?, ?, ?)", (key, key, name, json.dumps(one)))
                else:
                    data = json.dumps({"text": turn} if role == "user" else {"content": [part]})
                    database.execute("INSERT INTO session_message VALUES (?, ?, ?, ?, ?)", (name, role, at, at, data))
            database.execute(f"DELETE FROM {table} WHERE id = ?", (name,))
            row = (name, "parent" if subagent else None, folder, started, at)
            database.execute(f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?)", row)
        return self.database

    def _opencode2(self, *details):
        return self._opencode(*details, table="session_v2")


@pytest.fixture
def agents(home, repo):
    return Agents(home)


@pytest.fixture
def memory(repo, memory):
    return memory


@pytest.fixture(params=["claude-code", "codex", "gemini", "copilot", "opencode", "opencode2"])
def client(request):
    return request.param


@pytest.fixture
def ids(memory):
    """The ids that a call of `sessions` gives."""
    return lambda *query, **options: [past.id for past in memory.sessions(*query, **options).sessions]


@pytest.fixture
def said(memory):
    """The person's words, newest first."""
    return lambda **options: [
        excerpt.text for past in memory.sessions(said=True, **options).sessions for excerpt in past.excerpts
    ]


@pytest.fixture
def cached(home):
    """Every byte in the cache folder."""
    from mematrix.store.disk.folders import cache_folder

    return lambda: b"".join(path.read_bytes() for path in Path(cache_folder()).rglob("*") if path.is_file())
