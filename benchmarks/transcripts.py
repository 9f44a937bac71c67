"""Made-up transcripts, with the rows and the proportions of real ones. The same on every run."""

import json
import random
import sqlite3
import sysconfig
import uuid
from datetime import UTC, datetime
from pathlib import Path

import corpus

PROJECTS = 30
# Of every 20 sessions. Half of all sessions are in the first project.
AGENTS = ["claude-code"] * 10 + ["codex"] * 6 + ["gemini", "copilot", "copilot", "opencode"]
USAGE = {f"{sort}_{cache}_tokens": 1234 for sort in ("input", "output", "thinking") for cache in ("a", "b", "c", "d")}
TABLES = """
CREATE TABLE session (id PRIMARY KEY, parent_id, directory, time_created, time_updated);
CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
CREATE TABLE part (id PRIMARY KEY, message_id, data);
CREATE INDEX messages ON message (session_id, time_created, id);
CREATE INDEX parts ON part (message_id, id);
"""


def line(row):
    return json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n"


class Writer:
    def __init__(self, home: Path, work: Path):
        self.home, self.rng, self.clock = home, random.Random(17), datetime.now().timestamp() - 200 * 86400
        self.folders = [work / f"project{number}" for number in range(PROJECTS)]
        for folder in self.folders:
            (folder / ".git").mkdir(parents=True)
        # Python's own library gives tool results that look like code, and a real vocabulary for the answers.
        modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
        self.code = "".join(path.read_text("utf-8", "replace") for path in modules)
        self.words = self.code.split()
        self.rare = [corpus.rare_word(self.rng) for _ in range(20_000)]
        self.spoken = 0
        (home / ".local/share/opencode").mkdir(parents=True)
        self.database = sqlite3.connect(home / ".local/share/opencode/opencode.db")
        self.database.executescript(TABLES)

    def new_id(self):
        return str(uuid.UUID(int=self.rng.getrandbits(128)))

    def now(self):
        self.clock += 2
        return datetime.fromtimestamp(self.clock, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def output(self, size):
        start = self.rng.randrange(len(self.code) - size)
        return self.code[start : start + size]

    def speech(self, sentences):
        start = self.rng.randrange(len(self.words))
        made = [corpus.sentence(self.rng, self.rng.choice(self.rare)) for _ in range(sentences)]
        text = ". ".join((*made, " ".join(self.words[start : start + 8 * sentences])))
        self.spoken += len(text.encode())
        return text

    def steps(self):
        """A session as (role, text) pairs. Most are short, and a few are very long."""
        for _ in range(min(int(self.rng.lognormvariate(1.7, 1.1)) + 1, 250)):
            yield "user", self.speech(self.rng.randint(1, 2))
            for _ in range(self.rng.randint(1, 14)):
                if self.rng.random() < 0.3:
                    yield "assistant", self.speech(1)
                yield "tool", self.output(min(int(self.rng.lognormvariate(7.3, 1.3)), 200_000))
            yield "assistant", self.speech(self.rng.randint(1, 10))

    def arguments(self, folder):
        return {"file_path": f"{folder}/{self.rng.choice(self.rare)}.py", "new_string": self.output(400)}

    def claude_code(self, name, folder):
        ids = [None]

        def row(**fields):
            ids.append(self.new_id())
            start = {"parentUuid": ids[-2], "isSidechain": False}
            end = {"uuid": ids[-1], "timestamp": self.now(), "userType": "external", "cwd": str(folder)}
            return start | fields | end | {"sessionId": name, "version": "2.1.358", "gitBranch": "main"}

        yield {"type": "queue-operation", "operation": "enqueue", "timestamp": self.now(), "sessionId": name}
        yield row(attachment={"type": "hook_additional_context", "content": [self.output(9000)]}, type="attachment")
        yield {"type": "api-request-shape", "sessionId": name, "tools": self.output(39_000)}
        for role, text in self.steps():
            if role == "user":
                yield row(type="user", message={"role": "user", "content": text})
                continue
            call = {"type": "tool_use", "id": "t", "name": "Edit", "input": self.arguments(folder)}
            content = [call if role == "tool" else {"type": "text", "text": text}]
            yield row(message={"role": "assistant", "content": content, "usage": USAGE}, type="assistant")
            if role == "tool":
                result = {"role": "user", "content": [{"tool_use_id": "t", "type": "tool_result", "content": text}]}
                yield row(type="user", message=result, toolUseResult={"file": {"content": text}})
            yield {"type": "last-prompt", "lastPrompt": "go on", "leafUuid": self.new_id(), "sessionId": name}

    def codex(self, name, folder):
        def row(sort, **payload):
            return {"timestamp": self.now(), "type": sort, "payload": payload, "metadata": {"turn_id": name}}

        yield row("session_meta", id=name, cwd=str(folder), base_instructions={"text": self.output(22_000)})
        for role, text in self.steps():
            if role == "tool":
                arguments = json.dumps({"cmd": f"cat {self.rng.choice(self.rare)}.py"})
                yield row("response_item", type="function_call", name="exec_command", arguments=arguments)
                yield row("event_msg", type="item_completed", item={"type": "CommandExecution", "output": text})
                yield row("response_item", type="function_call_output", call_id="c", output=text)
            else:
                part, item = ("input_text", "UserMessage") if role == "user" else ("output_text", "AgentMessage")
                yield row("response_item", type="message", role=role, content=[{"type": part, "text": text}])
                yield row("event_msg", type="item_completed", item={"type": item, "content": [{"text": text}]})
            yield row("event_msg", type="token_count", info=USAGE)

    def gemini(self, name, folder):
        yield {"sessionId": name, "startTime": self.now(), "kind": "main"}
        for role, text in self.steps():
            row = {"id": self.new_id(), "timestamp": self.now(), "type": "user" if role == "user" else "gemini"}
            if role == "tool":
                call = {"name": "replace", "args": self.arguments(folder)}
                result = [{"functionResponse": {"response": {"output": text}}}]
                yield row | {"content": "", "toolCalls": [call]}
                yield row | {"content": "", "toolCalls": [call | {"result": result}]}
                yield row | {"id": self.new_id(), "type": "user", "content": result}
            else:
                yield row | {"content": [{"text": text}] if role == "user" else text}
            yield {"$set": {"lastUpdated": row["timestamp"]}}

    def copilot(self, name, folder):
        def row(sort, **data):
            return {"type": sort, "data": data, "id": self.new_id(), "timestamp": self.now()}

        yield row("session.start", sessionId=name, context={"cwd": str(folder), "branch": "main"})
        yield row("system.message", content=self.output(22_000))
        for role, text in self.steps():
            if role == "tool":
                yield row("tool.execution_start", toolName="edit", arguments=self.arguments(folder))
                yield row("tool.execution_complete", result={"content": text, "detailedContent": text})
            else:
                yield row(f"{role}.message", content=text)
            yield row("session.usage_record", usage=USAGE)

    def opencode(self, name, folder):
        """Writes to the database, and gives the bytes written."""
        started, size = self.clock * 1000, 0
        for role, text in self.steps():
            self.now()
            part = {"type": "text", "text": text}
            if role == "tool":
                part = {"type": "tool", "tool": "edit", "state": {"input": self.arguments(folder), "output": text}}
            key, message = self.new_id(), line({"role": "user" if role == "user" else "assistant", "tokens": USAGE})
            self.database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", (key, name, self.clock * 1000, message))
            self.database.execute("INSERT INTO part VALUES (?, ?, ?)", (key, key, data := line(part)))
            size += len(data) + len(message)
        row = (name, str(folder), started, self.clock * 1000)
        self.database.execute("INSERT INTO session VALUES (?, NULL, ?, ?, ?)", row)
        return size

    def session(self):
        """Write one, and give its size."""
        agent, name = self.rng.choice(AGENTS), self.new_id()
        folder = self.folders[0] if self.rng.random() < 0.5 else self.rng.choice(self.folders)
        self.clock += self.rng.randrange(12_000)
        if agent == "opencode":
            return self.opencode(name, folder)
        path = self.home.joinpath(
            {
                "claude-code": f".claude/projects/{folder.name}/{name}.jsonl",
                "codex": f".codex/sessions/{self.now()[:10].replace('-', '/')}/rollout-{name}.jsonl",
                "gemini": f".gemini/tmp/{folder.name}/chats/session-{name}.jsonl",
                "copilot": f".copilot/session-state/{name}/events.jsonl",
            }[agent]
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        if agent == "gemini":
            (path.parents[1] / ".project_root").write_text(str(folder))
        rows = getattr(self, agent.replace("-", "_"))(name, folder)
        return path.write_bytes("".join(map(line, rows)).encode())


def write(home: Path, work: Path, size: int) -> str:
    """Fill a home folder with about this many bytes of transcripts, and say what it now holds."""
    writer, sizes, total = Writer(home, work), [], 0
    while total < size:
        sizes.append(writer.session())
        total += sizes[-1]
    writer.database.commit()
    writer.database.close()
    return (
        f"{total / 1e6:,.0f} MB in {len(sizes):,} sessions, the largest {max(sizes) / 1e6:.0f} MB; "
        f"{writer.spoken / 1e6:.0f} MB of it is what the person and the agent said"
    )
