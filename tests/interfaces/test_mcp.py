"""The MCP server's tools, driven by the official SDK's client."""

import json
import os
import re
import sys
from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from mematrix import Mematrix


class Connection:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def __call__(self, tool, *, fails=False, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert result.is_error == fails, result.content
        return result.content[0].text

    def save(self, text, **arguments):
        return re.search(r"\[(\w+) · ", self("remember", text=text, **arguments))[1]


@pytest.fixture
def connect():
    """Starts a server, as a client of this name would."""
    with start_blocking_portal() as portal, ExitStack() as stack:

        def start(name="claude-code", cwd=None, **env):
            server = StdioServerParameters(
                command=sys.executable, args=["-m", "mematrix", "mcp"], env={**os.environ, **env}, cwd=cwd
            )
            client = Client(server, client_info=Implementation(name=name, version="1"), read_timeout_seconds=120)
            return Connection(portal, stack.enter_context(portal.wrap_async_context_manager(client)))

        yield start


def signed(mematrix):
    return {memory["text"]: memory["source"] for memory in mematrix.json("list")["memories"]}


def test_the_tool_list_is_small_and_honest(connect, store):
    server = connect()
    tools = server.portal.call(server.client.list_tools).tools
    listed = json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])

    assert len(tools) <= 8
    assert len(listed.encode()) < 7000
    assert {tool.name for tool in tools if tool.annotations.read_only_hint} == {"recall", "show"}
    assert {tool.name for tool in tools if tool.annotations.destructive_hint} == {"correct", "merge", "forget"}
    assert all(tool.annotations.open_world_hint is False for tool in tools)
    assert all("project" in tool.input_schema["properties"] for tool in tools)
    assert "Nothing is remembered yet" in server("recall")
    assert not store.exists()


def test_a_memory_can_be_saved_corrected_merged_forgotten_and_restored(connect, mematrix):
    server = connect()
    first = server.save("The API port is 8080", kind="fact", reason="the proxy expects it", tags=["api"])
    assert first in server("remember", text="The API port is 8081", kind="fact", dry_run=True)
    assert "Already known" in server("remember", text="The API port is 8080", kind="fact")

    server("correct", id=first, text="The API port is 8081")
    assert "8080" in server("show", id=first)
    assert "Still true" in server("correct", id=first)
    server("merge", keep=first, other=server.save("It speaks TLS", kind="fact"), text="The API is TLS on 8081")
    assert mematrix.texts("list") == ["The API is TLS on 8081"]

    server("forget", id=first)
    assert "8081" not in server("recall", query="API")
    server("restore", id=first)
    assert "The API is TLS on 8081" in server("recall", query="API", kind="fact", tags=["api"], limit=5.0)


def test_a_handoff_passes_from_one_client_to_another(connect, repo):
    connect("codex-mcp-client")("handoff", text="Fix the login test", tried=["a longer timeout"], next=["mock time"])
    server = connect()

    assert server("recall").startswith("## Open handoff from codex")
    assert "mock time" in server("handoff")
    server("handoff", close=True)
    assert "No handoff is open" in server("handoff")


@pytest.mark.parametrize(
    ("client", "env", "source"),
    [
        ("gemini-cli-mcp-client", {"CLAUDECODE": "1"}, "gemini"),
        ("Zed", {}, "Zed"),
        ("codex-mcp-client", {"MEMATRIX_SOURCE": "ci"}, "ci"),
    ],
)
def test_memories_are_signed_with_the_clients_name(connect, mematrix, client, env, source):
    connect(client, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0", **env).save("缓存用 Redis 🚀")
    assert signed(mematrix) == {"缓存用 Redis 🚀": source}


def test_hand_edits_and_other_writers_are_seen_at_once(connect, mematrix, store):
    server = connect()
    server.save("I prefer teal")
    file = store / "global/preferences.md"
    times = file.stat()
    file.write_bytes(file.read_bytes().replace(b"teal", b"pink"))
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert "I prefer pink" in server("recall", query="pink")

    mematrix("remember", "I use Kafka")
    assert "I use Kafka" in server("recall", query="kafka")


def test_replies_keep_to_the_budget(connect, store):
    Mematrix().remember_batch([{"text": f"第{n}条记忆，" + "内容很长" * 20, "force": True} for n in range(100)])
    (store / "global/broken.md").write_bytes(b"- caf\xc3\xa9 ok\n- bad \xff\n")
    server = connect()

    briefing = server("recall")
    assert 7000 < len(briefing.encode()) <= 9000
    assert "left out" in briefing
    assert "broken.md" in briefing
    assert len(server("recall", query="记忆", budget=1000).encode()) <= 1000
    assert len(server("recall", budget=20000).encode()) > 9000

    long = "很长的一条 " * 3000
    saved = server.save(long.strip())
    assert len(server("show", id=saved).encode()) <= 9000
    assert long.strip() in server("show", id=saved, budget=100_000)


def test_a_project_memory_goes_to_the_named_project_or_nowhere(connect, project, tmp_path):
    unrelated = tmp_path / "elsewhere"
    server = connect(cwd=unrelated)

    assert "`project`" in server("remember", text="Chose Postgres", to="architecture", fails=True)
    assert "not a folder" in server("remember", text="Chose Postgres", project=str(tmp_path / "typo"), fails=True)
    server.save("Chose Postgres", kind="decision", project=str(project))

    assert "Chose Postgres" in (project / ".mematrix/architecture.md").read_text()
    assert list(unrelated.iterdir()) == []
    assert "Chose Postgres" not in server("recall")
    assert "Chose Postgres" in server("recall", project=str(project))
    assert "is no repository" in server("remember", text="Chose Vite", kind="decision")


def test_a_plugins_own_folder_is_never_taken_for_the_project(connect, mematrix, project):
    Mematrix().workspace_add("The plugin's own rule", kind="rule")
    server = connect("copilot-cli", COPILOT_PLUGIN_ROOT=str(project))

    assert "which project" in server("remember", text="Never deploy on Friday", kind="rule", fails=True)
    server("remember", text="Never deploy on Friday", to="conventions", fails=True)
    server("handoff", text="Fix the login test", fails=True)
    server.save("I prefer tabs")

    assert "own rule" not in server("recall")
    assert signed(mematrix).keys() == {"The plugin's own rule", "I prefer tabs"}


def test_cursors_open_folder_is_the_project(connect, project, home):
    connect("cursor-vscode", home, WORKSPACE_FOLDER_PATHS=str(project)).save("Never deploy on Friday", kind="rule")
    assert "Friday" in (project / ".mematrix/conventions.md").read_text()

    connect("cursor-vscode", home)("remember", text="Never force-push", kind="rule", fails=True)


@pytest.mark.parametrize("client", ["claude-ai", "cursor-vscode"])
def test_with_no_project_to_tell_nothing_of_a_projects_is_saved_for_all(connect, repo, home, client):
    server = connect(client, home)

    for arguments in (
        {},
        {"kind": "fact"},
        {"kind": "note"},
        {"key": "port"},
        {"to": "timeline"},
        {"to": "global/state", "key": "port"},
        {"to": "technical", "private": True},
    ):
        assert "which project" in server("remember", text="The API is on 8080", fails=True, **arguments)
    assert "which project" in server("remember", text="I prefer tabs here", fails=True)
    old = server.save("The API is on 8080", project=str(repo))
    server.save("The API is on 8081", replaces=old)
    server.save("I prefer tabs")
    server.save("Answer briefly", everywhere=True)

    projects = {one.text: one.project for one in Mematrix().list().memories}
    assert projects == {"The API is on 8081": repo.name, "I prefer tabs": None, "Answer briefly": None}


def test_one_memory_can_replace_several(connect, repo, mematrix):
    server = connect()
    server.save("Ports come from .env", replaces=[server.save("The API is on 8080"), server.save("Redis uses 6379")])
    assert mematrix.texts("list") == ["Ports come from .env"]


def test_bad_arguments_are_errors_for_the_model_to_read(connect, mematrix):
    server = connect()
    kept = server.save("I prefer tabs", reason=None, kind="")
    secret = "DB_PASSWORD=made-up-Value-123"

    assert "made-up" not in server("remember", text=secret, fails=True)
    assert "no argument" in server("remember", text=secret, allow_secret=True, fails=True)
    assert "no argument" in server("forget", id=kept, purge=True, fails=True)
    assert "needs `text`" in server("remember", fails=True)
    assert "a string" in server("remember", text=5, fails=True)
    assert "whole number" in server("recall", limit=True, fails=True)
    assert "not a kind" in server("remember", text="x", kind="wish", fails=True)
    assert "64 KiB" in server("remember", text="x" * 70_000, fails=True)
    assert "zzzz" in server("forget", id="zzzz", fails=True)
    assert mematrix.texts("list") == ["I prefer tabs"]


def test_with_a_read_only_store_recall_works_and_remember_names_the_ways_out(connect, store):
    server = connect()
    server.save("I prefer tabs")
    (store / "global/preferences.md").chmod(0o444)

    assert "I prefer tabs" in server("recall", query="tabs")
    assert "--add-dir" in server("remember", text="I prefer teal", fails=True)
