"""Checks of Cursor's hooks against the engine in its SDK. They show what the engine accepts, not what a model gets."""

import json
import shutil
from functools import partial
from pathlib import Path

import commands
import moments
from moments import FACT, PATH_RULE, PITFALL, PROMPT

HERE = Path(__file__).resolve().parent


def run_engine(machine, *steps):
    common = {"conversation_id": "c1", "generation_id": "g1", "model": "m"}
    events = json.dumps([(name, {**common, **fields}) for name, fields in steps])
    sdk = machine.scratch / "cursor/node_modules/@cursor/sdk"
    return json.loads(machine.run("node", HERE / "cursor_engine.mjs", sdk, stdin=events).splitlines()[-1])


def before_command(line):
    return "beforeShellExecution", {"command": line, "cwd": "", "sandbox": False}


def hooks(machine, route):
    moments.teach(machine)
    commands.teach(machine)
    if route == "plugin":
        machine.write(machine.home / ".profile", f'PATH="$PATH:{machine.scratch}/venv/bin"\n')  # It uses a login shell.
        (machine.home / ".cursor").mkdir()
        shutil.copy(HERE.parents[1] / "hooks/cursor.json", machine.home / ".cursor/hooks.json")
    else:
        # Cursor loads no hook from a file with no version. It also runs Claude Code's hooks, which must stay silent.
        machine.write(machine.home / ".cursor/hooks.json", '{"hooks": {}}')
        machine.mematrix("install", "cursor", "claude-code")
    read = {"tool_name": "Read", "tool_input": {"file_path": str(machine.project / "src/pay.py")}, "tool_output": ""}
    failed = {"tool_name": "Shell", "tool_input": {"command": commands.FAILING}, "failure_type": "error"}
    start, prompt, _, blocked, allowed, failure, as_claude_code = answers = run_engine(
        machine,
        ("sessionStart", {}),
        ("beforeSubmitPrompt", {"prompt": PROMPT, "attachments": []}),
        ("postToolUse", read),
        before_command("touch release.lock"),
        before_command("touch allowed.txt"),
        ("postToolUseFailure", {**failed, "error_message": commands.ERROR}),
        ("preToolUse", {"tool_name": "Shell", "tool_input": {"command": "touch allowed.txt"}}),
    )
    moments.expect(start["additional_context"], "at the start", {FACT: 1, PATH_RULE: 1})
    moments.expect(prompt["additional_context"], "at the prompt", {PITFALL: 1})
    assert blocked.get("permission") == "deny", f"the engine answered {answers}"
    moments.expect(blocked["user_message"], "at the blocked command", {commands.RULE: 1})
    assert not allowed and not as_claude_code, f"the engine answered {answers}"
    moments.expect(failure["additional_context"], "after the failure", {commands.FIX: 1})


def missing(machine):
    commands.install_and_lose(machine, "cursor")
    (answer,) = run_engine(machine, before_command("touch allowed.txt"))
    assert "permission" not in answer, f"the engine answered {answer}"


CHECKS = {
    "engine-cursor": partial(hooks, route="install"),
    "engine-cursor-plugin": partial(hooks, route="plugin"),
    "missing-cursor": missing,
}
