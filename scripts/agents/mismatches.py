"""Checks of the places where a client was found to differ from what one would expect of it."""

import json
from functools import partial

import moments
import sessions
from clients import shell
from mock_model import ToolCall
from moments import FACT, PATH_RULE, PITFALL, PROMPT, RULE, expect, read_call, teach


def one_system_message(machine, client):
    """Strict backends refuse a second one. The request for a title may go to another provider."""
    machine.mematrix("remember", FACT)
    machine.mematrix("install", "opencode")
    messages = json.loads(machine.ask(client)[0])["messages"]
    system = [json.dumps(message) for message in messages if message["role"] == "system"]
    assert len(system) == 1 and FACT in system[0], f"there are {len(system)} system messages"
    assert machine.other_requests, "no title was asked for"
    expect("".join(machine.other_requests), "in the request for a title", {FACT: 0})


def codex_digest(machine):
    """Codex's current models run commands and patches from JavaScript."""
    patch = ToolCall("apply_patch", "*** Begin Patch\n*** Add File: egret.py\n+pass\n*** End Patch")
    command, *options = shell("codex", "git status")
    machine.ask("codex", [command, patch], *options)
    digest = machine.mematrix("sessions", "--show", "last")
    assert "git status" in digest and "egret.py" in digest, f"the digest is {digest}"


def unread_context(machine):
    """Claude Code can be told not to read AGENTS.md, or any context file."""
    machine.mematrix("workspace", "init")
    machine.mematrix("workspace", "add", RULE, "--kind", "rule")
    options = {"agents-md@builtin": {"options": {"instructionFiles": "claude-md"}}}
    machine.write(machine.home / ".claude/settings.json", json.dumps({"pluginConfigs": options}))
    machine.mematrix("install", "claude-code")
    machine.mematrix("sync", "--target", "AGENTS.md")
    expect(machine.ask("claude-code")[0], "with AGENTS.md switched off", {RULE: 1})
    machine.mematrix("sync", "--target", "CLAUDE.md")
    machine.env["CLAUDE_CODE_DISABLE_CLAUDE_MDS"] = "1"
    expect(machine.ask("claude-code")[0], "with every context file switched off", {RULE: 1})


def rewind(machine):
    """The user goes back to an earlier message, and sends the same prompt again."""
    teach(machine)
    machine.mematrix("install", "claude-code")
    machine.ask("claude-code")
    (transcript,) = machine.home.glob(".claude/projects/*/*.jsonl")
    answers = [row for row in map(json.loads, transcript.read_text().splitlines()) if row["type"] == "assistant"]
    read = read_call(machine, "claude-code")
    machine.ask("claude-code", read, prompt=PROMPT, resume=True)
    back = ("--resume", transcript.stem, "--resume-session-at", answers[-1]["uuid"])
    request = machine.ask("claude-code", read, *back, prompt=PROMPT)[-1]
    expect(request, "after the rewind", {PROMPT: 1, FACT: 1, PITFALL: 1, PATH_RULE: 1})
    said = [text for _, text in sessions.excerpts(machine, "--show", "last")]
    assert said.count(PROMPT) == 1, f"`sessions` has the turn that was undone: {said}"


def blocked_prompt(machine):
    """Another hook refuses a prompt, and the user sends it again."""
    teach(machine)
    refuse = {"hooks": [{"type": "command", "command": "if rm refuse-once 2>/dev/null; then exit 2; fi"}]}
    machine.write(machine.home / ".claude/settings.json", json.dumps({"hooks": {"UserPromptSubmit": [refuse]}}))
    machine.mematrix("install", "claude-code")
    machine.ask("claude-code")
    machine.write(machine.project / "refuse-once", "")
    assert not machine.ask("claude-code", prompt=PROMPT, resume=True, may_be_silent=True), "it was not refused"
    expect(machine.ask("claude-code", prompt=PROMPT, resume=True)[0], "at the second try", {PITFALL: 1})


def codex_subagent_compaction(machine):
    teach(machine)
    machine.mematrix("remember", RULE, "--kind", "rule", "--everywhere")
    machine.mematrix("install", "codex")
    # The parent waits, so the other calls are the subagent's. The first fills its context, which is then compacted.
    read, task = read_call(machine, "codex"), "Count the otters"
    calls = [
        moments.spawn_in_codex(task, "none"),
        ToolCall("wait_agent", {"timeout_ms": 120_000}, namespace="collaboration", only_with="Please delegate"),
        ToolCall(read.name, read.arguments, tokens=10**6, only_without="Please delegate"),
        ToolCall(read.name, read.arguments, only_with="Another language model", only_without="Please delegate"),
    ]
    requests = machine.ask("codex", calls, prompt="Please delegate")
    after = [one for one in requests if "Another language model" in one and "Please delegate" not in one]
    assert after, "the subagent was not compacted"
    expect(after[-1], "in the compacted subagent", {RULE: 1, PATH_RULE: 1})


def angle_brackets(machine, client):
    """The client escapes them, as docs/reference/agents.md says."""
    machine.mematrix("remember", "I prefer Result<T> to exceptions")
    machine.mematrix("install", client)
    request = machine.ask(client)[0]
    assert "Result&lt;T&gt;" in request, "the client no longer escapes them"


def fork(machine, client):
    teach(machine)
    machine.mematrix("install", client)
    machine.ask(client)
    machine.mematrix("remember", RULE, "--kind", "rule", "--everywhere")
    if client == "claude-code":
        request = machine.ask(client, None, "--fork-session", resume=True)[0]
    else:
        request = machine.ask(client, resume="fork")[0]
    # Claude Code doesn't say which session this is a copy of, so a briefing that has changed comes whole.
    expect(request, "in the fork", {FACT: 2 if client == "claude-code" else 1, RULE: 1})


def codex_fork_digest(machine):
    """A fork's own transcript begins at the fork."""
    machine.ask("codex", prompt=PROMPT)
    machine.ask("codex", prompt="Try another way", resume="fork")
    said = [text for role, text in sessions.excerpts(machine, "--show", "last") if role == "person"]
    assert said == [PROMPT, "Try another way"], f"the digest has {said}"


def codex_forked_subagent(machine):
    """By default a subagent inherits its parent's history. It may inherit only the end, so the rules come again."""
    machine.mematrix("remember", RULE, "--kind", "rule", "--everywhere")
    machine.mematrix("install", "codex")
    spawn = moments.spawn_in_codex("Count the otters", "all")
    own = [one for one in machine.ask("codex", spawn, pause=8) if "newly spawned child agent" in one]
    assert own, "no subagent asked the model"
    expect(own[0], "in the subagent", {RULE: 2})


def opencode_database(machine, client):
    machine.env["OPENCODE_DB"] = str(machine.folder / "moved.db")
    machine.ask(client, prompt=PROMPT)
    assert (machine.folder / "moved.db").exists(), "the variable no longer moves the database"
    assert ("person", PROMPT) in sessions.excerpts(machine, "--said"), "the session was not found"


def codex_server_variables(machine):
    """Codex strips a server's environment, and the list of projects must still be the user's own."""
    state = machine.folder / "state"
    machine.mematrix("install", "codex")
    machine.env["XDG_STATE_HOME"] = str(state)
    machine.ask("codex", ToolCall("mcp__mematrix__remember", {"text": RULE, "kind": "rule"}))
    assert machine.memories("push"), "nothing was saved"
    assert not (machine.home / ".local/state/mematrix").exists(), "the server kept a list of its own"


def failed_read(machine, client):
    """A line that exits with an error has an event of its own, and has still read the file."""
    teach(machine)
    machine.mematrix("install", client)
    request = machine.ask(client, *shell(client, "cat src/pay.py && ls missing"))[-1]
    expect(request, "after the failed line", {PATH_RULE: 1})


def each(name, check, *clients):
    return {f"{name}-{client}": partial(check, client=client) for client in clients}


CHECKS = {
    **each("system-message", one_system_message, "opencode", "opencode2"),
    "digest-codex": codex_digest,
    "unread-context-claude-code": unread_context,
    "rewind-claude-code": rewind,
    "blocked-prompt-claude-code": blocked_prompt,
    "compacted-subagent-codex": codex_subagent_compaction,
    **each("angle-brackets", angle_brackets, "gemini", "qwen"),
    **each("fork", fork, "claude-code", "codex"),
    "fork-digest-codex": codex_fork_digest,
    "forked-subagent-codex": codex_forked_subagent,
    **each("database", opencode_database, "opencode"),
    "server-variables-codex": codex_server_variables,
    **each("failed-read", failed_read, "claude-code", "qwen"),
}
