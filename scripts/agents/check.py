"""The checks that scripts/test-agents.sh runs, each in a new home folder."""

import json
import shlex
import shutil
import sys
import time
import traceback
from functools import partial
from pathlib import Path

import commands
import cursor
import mismatches
import moments
import sessions
from clients import CLIENTS, SETTINGS, Machine, shell
from mock_model import ToolCall

ROOT = Path(__file__).resolve().parents[2]
SKILLS = sorted(path.parent.name for path in ROOT.glob("skills/*/SKILL.md"))
FACT = "I prefer teal dashboards, 缓存用 Redis"
LESSON = "Deploys go through the heron pipeline"


def remember_call(client, *, plugin=False, **arguments):
    """The `remember` tool, as each client names it to the model."""
    arguments = {"text": LESSON, "kind": "rule", **arguments}
    server = "plugin_mematrix_mematrix" if plugin else "mematrix"
    return {
        "claude-code": ToolCall(f"mcp__{server}__remember", arguments),
        "codex": ToolCall("mcp__mematrix__remember", arguments),
        "gemini": ToolCall("mcp_mematrix_remember", arguments),
        "opencode": ToolCall("mematrix_remember", arguments),
        "opencode2": ToolCall("execute", {"code": f"return tools.mematrix.remember({json.dumps(arguments)})"}, times=4),
        "copilot": ToolCall("mematrix-remember", arguments),
        "qwen": ToolCall("tool_call", {"name": "mcp__mematrix__remember", "arguments": arguments}),
        "kimi": ToolCall("mcp__mematrix__remember", arguments),
        "hermes": ToolCall("mcp__mematrix__remember", arguments),
        "codebuddy": ToolCall("DeferExecuteTool", {"toolName": "mcp__mematrix__remember", "params": arguments}),
        "droid": ToolCall("mematrix___remember", arguments),
        "openclaw": ToolCall("tool_call", {"id": "mematrix__remember", "args": arguments}),
        "cline": ToolCall("mematrix__remember", arguments),
    }[client]


def ask_allowing(machine, client, call):
    """A session in which the user has allowed the call. The other clients don't ask."""
    flag = {"claude-code": "--allowedTools", "gemini": "--allowed-tools"}.get(client)
    if client == "qwen":
        return machine.ask(client, call, "--allowed-tools", call.arguments["name"])
    if client == "codebuddy":
        search = ToolCall("ToolSearch", {"tool_names": [call.arguments["toolName"]]})
        return machine.ask(client, [search, call], "--allowedTools", call.name, call.arguments["toolName"])
    if client == "droid":
        return machine.ask(client, [ToolCall("ToolSearch", {"query": f"select:{call.name}"}), call], "--auto", "high")
    return machine.ask(client, call, *([flag, call.name] if flag else []))


def expect_briefing_and_skills(request, name_of):
    assert request.count(FACT) == 1, f"the fact is in the first request {request.count(FACT)} times"
    missing = [skill for skill in SKILLS if name_of(skill) not in request]
    assert not missing, f"skills not listed: {missing}"


def expect_lesson(machine, source, **env):
    saved = [(memory["text"], memory["source"]) for memory in machine.memories("heron", **env)]
    assert saved == [(LESSON, source)], f"the store holds {saved}"


def installed(machine, client):
    """After `install`, with the store moved and `mematrix` off PATH: briefing, skills and a real MCP call."""
    agent, store = client.removesuffix("2"), {"MEMATRIX_HOME": str(machine.folder / "my store")}
    machine.mematrix("remember", FACT, **store)
    machine.mematrix("install", agent, **store)
    if client == "pi":  # It has no MCP client, so it does as the skill says.
        program = machine.scratch / "venv/bin/mematrix"
        line = ["env", f"MEMATRIX_HOME={store['MEMATRIX_HOME']}", str(program), "remember", LESSON]
        (call,) = shell(client, shlex.join(line))
    else:
        call = remember_call(client)
    expect_briefing_and_skills(ask_allowing(machine, client, call)[0], "mematrix-{}".format)
    expect_lesson(machine, agent, **store)

    machine.mematrix("uninstall", agent)
    after = machine.ask(client)[0]
    assert FACT not in after and "mematrix-recall" not in after, "uninstall left something behind"
    for path, text in SETTINGS.items():
        assert (machine.home / path).read_text().startswith(text), f"{path} is not as it was"


def taught_in_claude_code_known_in_codex(machine):
    machine.mematrix("install", "claude-code", "codex")
    ask_allowing(machine, "claude-code", remember_call("claude-code"))
    expect_lesson(machine, "claude-code")
    assert LESSON in machine.ask("codex")[0], "Codex was not told"


def plugin(machine, client):
    """The repository as a plugin, after which `install` adds no second copy."""
    source = machine.folder / "mematrix"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__"))
    machine.put_mematrix_on_path()
    machine.mematrix("remember", FACT)
    machine.mematrix("workspace", "init")
    if client == "gemini":
        machine.run("gemini", "extensions", "install", source, "--consent", stdin="y\n")
    else:
        program = machine.program(client)
        machine.run(program, "plugin", "marketplace", "add", source)
        machine.run(program, "plugin", "add" if client == "codex" else "install", "mematrix@mematrix")
    assert "plugin already" in machine.mematrix("install", client)

    # Copilot starts a plugin's server in the plugin's folder, so there the call must name the project.
    where = {"project": str(machine.project)} if client == "copilot" else {}
    request = ask_allowing(machine, client, remember_call(client, plugin=True, **where))[0]
    prefixed = client in ("claude-code", "codex")
    expect_briefing_and_skills(request, "mematrix:{}".format if prefixed else "{}</name>".format)
    expect_lesson(machine, client)
    assert LESSON in (machine.project / ".mematrix/conventions.md").read_text()

    for store in (machine.home / ".mematrix", machine.project / ".mematrix"):
        shutil.rmtree(store)
    moments.teach(machine)
    moments.expect_timely(machine, client)
    commands.teach(machine)
    commands.expect_guarded(machine, client)


def openclaw_group(machine):
    """A group's conversation gets no briefing, and can't use the tools."""
    machine.mematrix("remember", FACT)
    machine.mematrix("install", "openclaw")
    recall = ToolCall("tool_call", {"id": "mematrix__recall", "args": {}})
    request = machine.ask("openclaw", recall, "--session-key", "agent:main:telegram:group:9")[-1]
    assert "teal" not in request, "the group was given the memory"
    assert "only its owner" in request, "the call was not refused"


def codex_sandbox(machine):
    """In Codex's sandbox the store is read-only: recall works, and remember names the ways out."""
    machine.mematrix("remember", FACT)
    program = shlex.quote(str(machine.scratch / "venv/bin/mematrix"))
    call = ToolCall("exec_command", {"cmd": f"{program} recall teal; {program} remember 'I prefer tabs'"})
    result = machine.ask("codex", call, "--sandbox", "workspace-write")[-1].rpartition("custom_tool_call_output")[2]
    assert FACT in result and "--add-dir" in result and "MCP" in result, f"the shell printed {result[:1500]}"
    assert not machine.memories("tabs")


CHECKS = {
    **{f"install-{client}": partial(installed, client=client) for client in CLIENTS},
    "claude-code-to-codex": taught_in_claude_code_known_in_codex,
    **{f"plugin-{client}": partial(plugin, client=client) for client in ("claude-code", "codex", "gemini", "copilot")},
    "group-openclaw": openclaw_group,
    "sandbox-codex": codex_sandbox,
    **moments.CHECKS,
    **commands.CHECKS,
    **cursor.CHECKS,
    **mismatches.CHECKS,
    **sessions.CHECKS,
}


def main(scratch, *words):
    chosen = {name: check for name, check in CHECKS.items() if not words or any(word in name for word in words)}
    if not chosen:
        sys.exit(f"No check has such a name. The checks are: {', '.join(CHECKS)}.")
    failures = 0
    for name, check in chosen.items():
        began = time.monotonic()
        try:
            check(Machine(Path(scratch), name))
            print(f"ok    {name} ({time.monotonic() - began:.0f} s)", flush=True)
        except Exception:
            failures += 1
            print(f"FAIL  {name}\n{traceback.format_exc(limit=-2)}", flush=True)
    print(f"{len(chosen) - failures} of {len(chosen)} checks passed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
