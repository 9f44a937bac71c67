"""Checks of `mematrix sessions` on the transcripts that the real clients write. check.py runs them."""

import json
import shlex
from functools import partial

from clients import shell
from mock_model import ToolCall

CLIENTS = ("claude-code", "codex", "gemini", "opencode", "opencode2", "copilot")
FACT = "I prefer teal dashboards"
PROMPT = 'Rename the "heron" module, 别动测试'


def sessions(machine, *arguments):
    return json.loads(machine.mematrix("sessions", *arguments, "--json"))["sessions"]


def excerpts(machine, *arguments):
    return [(one["role"], one["text"]) for past in sessions(machine, *arguments) for one in past["excerpts"]]


def sessions_command(machine, arguments):
    return f"{shlex.quote(str(machine.scratch / 'venv/bin/mematrix'))} sessions {arguments}"


def read_back(machine, client):
    """A session with hooks and a context file is read back without their text, and the next one is given it."""
    agent = client.removesuffix("2")
    for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md"):
        (machine.project / name).write_text("Indent with tabs.\n")
    machine.mematrix("remember", FACT)
    machine.mematrix("remember", "The heron module is imported by the billing job", "--kind", "bug")
    machine.mematrix("install", agent)
    request = machine.ask(client, *shell(client, "git status"), prompt=PROMPT)[0]
    assert FACT in request and "Indent with tabs" in request, "nothing was injected, so the check would prove nothing"

    listed = [(past["agent"], past["project"], past["title"]) for past in sessions(machine)]
    assert listed == [(agent, "shop", PROMPT)], f"the list is {listed}"
    for arguments in (["--said"], ["测试"]):
        assert (found := excerpts(machine, *arguments)) == [("person", PROMPT)], f"{arguments} gave {found}"
    shown = excerpts(machine, "--show", "last")
    assert shown == [("person", PROMPT), ("agent", "ok"), ("command", "git status")], f"it was read back as {shown}"

    machine.ask(client, *shell(client, sessions_command(machine, "--show last > last.txt")), prompt="Carry on")
    last = (machine.project / "last.txt").read_text()
    assert PROMPT in last and "Carry on" not in last, f"from inside the next session, the last one is {last}"


def codex_carries_on_from_claude_code(machine):
    """Claude Code leaves no handoff. Codex reads and searches its session from a sandbox that forbids the cache."""
    write = ToolCall("Write", {"file_path": str(machine.project / "egret.py"), "content": "pass\n"})
    machine.ask("claude-code", write, "--allowedTools", "Write", prompt=PROMPT)
    for arguments, wanted in (("--show last", ["别动测试", "> egret.py"]), ("heron", ["别动测试"])):
        request = machine.ask("codex", *shell("codex", sessions_command(machine, arguments)), prompt="Carry on")[-1]
        result = request.rpartition("custom_tool_call_output")[2]
        assert all(words in result for words in (*wanted, "claude-code")), f"Codex received {result[:1500]}"


CHECKS = {
    **{f"sessions-{client}": partial(read_back, client=client) for client in CLIENTS},
    "sessions-claude-code-to-codex": codex_carries_on_from_claude_code,
}
