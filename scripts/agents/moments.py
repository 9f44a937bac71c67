"""Checks that a memory reaches the model at the right moment, and once: with a prompt, a file, a subagent."""

import json
from functools import partial

from clients import CLIENTS
from mock_model import ToolCall

FACT = "I prefer teal dashboards"
RULE = "Never push without asking"
PITFALL = "The heron pipeline hangs when two deploys run at once"
PATH_RULE = "Amounts are whole cents"
PROMPT = "Why does the heron pipeline hang on deploys?"


def teach(machine):
    """One memory for the briefing, one too old for it, and one for the files under src/."""
    machine.mematrix("workspace", "init")
    machine.write(machine.project / "src/pay.py", "PRICE = 5\n")
    machine.mematrix("remember", FACT)
    machine.mematrix("remember", PATH_RULE, "--kind", "rule", "--path", "src/**")
    old = f"- {PITFALL} <!-- mem id=h3r0nh3r kind=fact by=user at=2020-01-05T09:00:00.000+00:00 -->\n"
    machine.write(machine.home / ".mematrix/timeline/2020-01-05.md", old)
    assert PITFALL not in machine.mematrix("recall"), "the briefing holds it, so a prompt would prove nothing"


def expect(request, when, counts):
    found = {text: request.count(text) for text in counts}
    assert found == counts, f"{when}, the model has {found}"


def read_call(machine, client):
    path = str(machine.project / "src/pay.py")
    return {
        "claude-code": ToolCall("Read", {"file_path": path}),
        "codex": ToolCall("exec_command", {"cmd": "sed -n 1,20p src/pay.py"}),
        "gemini": ToolCall("read_file", {"file_path": "src/pay.py"}),
        "opencode": ToolCall("read", {"filePath": path}),
        "opencode2": ToolCall("read", {"path": path}),
        "copilot": ToolCall("view", {"path": path}),
        "qwen": ToolCall("read_file", {"file_path": path}),
        "kimi": ToolCall("Read", {"path": path}),
        "hermes": ToolCall("read_file", {"path": "src/pay.py"}),
        "pi": ToolCall("read", {"path": "src/pay.py"}),
        "codebuddy": ToolCall("Read", {"file_path": path}),
        "droid": ToolCall("Read", {"file_path": path}),
        "openclaw": ToolCall("read", {"path": "src/pay.py"}),
        "cline": ToolCall("read_files", {"files": [{"path": path}]}),
    }[client]


def expect_timely(machine, client):
    """A matching prompt and a read bring their memories, and the same again after resuming brings nothing more."""
    requests = machine.ask(client, read_call(machine, client), prompt=PROMPT)
    # Where a file hook's text is dropped, or may be, the briefing keeps the path's rule.
    is_briefed = client in ("kimi", "hermes")
    found = int(client != "droid")  # `droid exec` runs no prompt hook.
    expect(requests[0], "at the prompt", {FACT: 1, PITFALL: found, PATH_RULE: int(is_briefed)})
    expect(requests[-1], "after the read", {FACT: 1, PITFALL: found, PATH_RULE: 1, "PRICE = 5": 1})
    if client in ("cline", "droid"):
        return  # Cline resumes a session only on a terminal, and Droid only when it can reach its maker.
    requests = machine.ask(client, read_call(machine, client), prompt=f"Again: {PROMPT}", resume=True)
    if client == "codebuddy":
        # It resumes without the text of our prompt hook, and may run that hook before it says that it has resumed.
        expect(requests[-1], "after resuming", {FACT: 1, PROMPT: 2})
        later = machine.ask(client, prompt=f"Once more: {PROMPT}", resume=True)
        assert PITFALL in requests[-1] + later[-1], "the prompt's memory never came again"
        return
    expect(requests[-1], "after resuming", {FACT: 1, PITFALL: 1, PATH_RULE: 1, PROMPT: 2})


def timely(machine, client):
    teach(machine)
    machine.mematrix("install", client.removesuffix("2"))
    expect_timely(machine, client)


def spawn_in_codex(task, fork_turns):
    arguments = {"message": task, "task_name": "count", "fork_turns": fork_turns}
    return ToolCall("spawn_agent", arguments, namespace="collaboration")


def subagent(machine, client):
    teach(machine)
    machine.mematrix("remember", RULE, "--kind", "rule", "--everywhere")
    machine.mematrix("install", client)
    task = {"description": "Count", "prompt": "Count the otters"}
    call = {
        "claude-code": ToolCall("Agent", {**task, "subagent_type": "general-purpose", "run_in_background": False}),
        "codex": spawn_in_codex(task["prompt"], "none"),
        "copilot": ToolCall("task", {**task, "name": "count", "agent_type": "general-purpose", "mode": "sync"}),
    }[client]
    # Codex's subagent runs beside its parent, so the parent must not finish first.
    pause = 3 if client == "codex" else 0
    requests = machine.ask(client, call, prompt="Please delegate", pause=pause)
    own = [request for request in requests if "otters" in request and "Please delegate" not in request]
    assert own, "no subagent asked the model"
    expect(own[0], "in the subagent", {RULE: 1, FACT: 0})


def compaction(machine, client):
    teach(machine)
    machine.mematrix("install", client)
    machine.ask(client, read_call(machine, client), prompt=PROMPT)
    machine.ask(client, prompt="/compress" if client == "qwen" else "/compact", resume=True, may_be_silent=True)
    request = machine.ask(client, prompt=f"Again: {PROMPT}", resume=True)[0]
    assert "PRICE = 5" not in request or request.count(PROMPT) == 1, "the session was not compacted"
    # Copilot runs a resumed session's start and prompt hooks at once, and both may bring the briefing back.
    is_doubled = client == "copilot" and request.count(FACT) == 2
    expect(request, "after compaction", {FACT: 1 + is_doubled, PITFALL: 1})


def gemini_command(machine):
    teach(machine)
    machine.mematrix("install", "gemini")
    machine.write(machine.home / ".gemini/commands/greet.toml", 'prompt = "Say hello to {{args}} in Welsh"\n')
    request = machine.ask("gemini", prompt="/greet Lin")[0]
    expect(request, "with a command", {"Say hello to Lin in Welsh": 1, FACT: 1})


def opencode_config_dir(machine, client):
    machine.env["OPENCODE_CONFIG_DIR"] = str(machine.folder / "settings")
    (machine.home / ".config/opencode").rename(machine.folder / "settings")
    machine.mematrix("remember", FACT)
    machine.mematrix("install", "opencode")
    expect(machine.ask(client)[0], "with the folder moved", {FACT: 1})
    machine.mematrix("sync", "--global")
    expect(machine.ask(client)[0], "with a block there too", {FACT: 1})


def hidden_block(machine, client, target, files):
    """A block in a file that the client may not read: its memories still arrive."""
    machine.mematrix("workspace", "init")
    machine.mematrix("remember", FACT)
    machine.mematrix("workspace", "add", RULE, "--kind", "rule")
    machine.mematrix("install", client.removesuffix("2"))
    machine.mematrix("sync", "--global")
    machine.mematrix("sync", "--target", target)
    expect(machine.ask(client)[0], "with the blocks", {FACT: 1, RULE: 1})
    for name, text in files.items():
        path = machine.project / name
        # Where the file holds settings already, the new one goes in beside them.
        machine.write(path, path.read_text().replace("{", f"{text[:-1]},", 1) if path.exists() else text)
        # This version of Gemini reads GEMINI.md beside the file that it is set to. We don't count on that.
        times = 2 if client == "gemini" else 1
        expect(machine.ask(client)[0], f"with {name}", {FACT: times, RULE: times})
        path.unlink()


OTHER_NAME = json.dumps({"context": {"fileName": "CONTEXT.md"}})
HIDERS = {
    "claude-code": ("CLAUDE.md", {}),
    "codex": ("AGENTS.md", {"../home/.codex/AGENTS.override.md": "Mine\n"}),
    "gemini": ("GEMINI.md", {"../home/.gemini/settings.json": OTHER_NAME}),
    "opencode2": ("CLAUDE.md", {}),
    "qwen": ("AGENTS.md", {".qwen/settings.json": OTHER_NAME}),
    "kimi": ("AGENTS.md", {}),
}

CHECKS = {
    **{f"timely-{client}": partial(timely, client=client) for client in CLIENTS},
    **{f"subagent-{name}": partial(subagent, client=name) for name in ("claude-code", "codex", "copilot")},
    **{f"compaction-{name}": partial(compaction, client=name) for name in ("claude-code", "copilot", "qwen")},
    "command-gemini": gemini_command,
    **{f"moved-{client}": partial(opencode_config_dir, client=client) for client in ("opencode", "opencode2")},
    **{
        f"block-{name}": partial(hidden_block, client=name, target=how[0], files=how[1]) for name, how in HIDERS.items()
    },
}
