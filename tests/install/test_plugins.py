"""What the agents' own modules and plugins decide, with no client running."""

import json
import shutil
import subprocess
import sys

import pytest

from mematrix import Mematrix
from mematrix.hook.event import Event

NODE = shutil.which("node")
# Stands in for OpenClaw: for each turn, whether it was briefed and whether it may call our tools.
HOST = """
const { default: plugin } = await import(process.argv[1]);
const hooks = {}, config = { commands: { ownerAllowFrom: ["telegram:1"] } };
plugin.register({ config, on: (name, hook) => (hooks[name] = hook), registerAgentToolResultMiddleware() {} });
for (const turn of JSON.parse(process.argv[2])) {
  const ctx = { sessionKey: "agent:main:main", sessionId: "s", ...turn };
  const added = await hooks.before_prompt_build({ prompt: "" }, ctx);
  const refusal = await hooks.before_tool_call({ toolName: "mematrix__recall", params: {} }, ctx);
  console.log(JSON.stringify(added ?? "").includes("teal"), !refusal);
}
"""


@pytest.mark.skipif(not NODE, reason="It needs Node.")
def test_openclaw_has_the_memory_only_in_its_owners_turns(home):
    Mematrix().remember("I prefer teal dashboards")
    Mematrix().install(["openclaw"])
    turns = [
        {},
        {"channel": "telegram", "senderId": "2"},
        {"channel": "telegram", "senderId": "1"},
        {"channel": "discord", "senderId": "1"},
        {"channel": "telegram", "senderId": "1", "sessionKey": "agent:main:telegram:group:9"},
        {"sessionKey": "agent:main:subagent:7"},
        {"trigger": "heartbeat"},
    ]
    plugin = (home / ".openclaw/extensions/mematrix/index.mjs").as_uri()

    done = subprocess.run([NODE, "--input-type=module", "-e", HOST, plugin, json.dumps(turns)], capture_output=True)

    assert done.stdout.decode().splitlines() == ["true true", "false false", "true true", *["false false"] * 4]


def test_copilots_hooks_answer_vs_code_in_its_own_shape(mematrix, project):
    Mematrix().remember("Never force-push", kind="rule", block=["git push --force"])

    def answer(event, env=None, **fields):
        return json.loads(mematrix("hook", "copilot", "--event", event, stdin=json.dumps(fields), env=env or {}).stdout)

    assert set(answer("sessionStart")) == {"additionalContext"}
    start = answer("sessionStart", hook_event_name="SessionStart")["hookSpecificOutput"]
    assert start["hookEventName"] == "SessionStart" and "force-push" in start["additionalContext"]
    call = {"tool_name": "run_in_terminal", "tool_input": {"command": "git push --force"}}
    denial = answer("preToolUse", hook_event_name="PreToolUse", **call)
    assert denial["hookSpecificOutput"]["permissionDecision"] == "deny"
    in_plugin = {"COPILOT_PLUGIN_ROOT": "/plugin"}
    assert set(answer("sessionStart", in_plugin, hook_event_name="SessionStart")) == {"additionalContext"}


@pytest.mark.parametrize(
    ("agent", "target", "is_repeated"),
    [("claude-code", "AGENTS.md", True), ("cursor", "CLAUDE.md", True), ("cursor", "AGENTS.md", False)],
)
def test_a_file_that_only_some_settings_read_counts_as_unread(mematrix, project, agent, target, is_repeated):
    Mematrix().remember("Never deploy on Friday", kind="rule")
    Mematrix().sync(targets=[target])
    assert ("Friday" in mematrix("hook", agent, stdin="{}").stdout) == is_repeated


def test_claude_code_with_its_context_files_off_is_told_what_they_say(mematrix, project):
    Mematrix().remember("Never deploy on Friday", kind="rule")
    Mematrix().sync(targets=["CLAUDE.md"])
    assert "Friday" in mematrix("hook", "claude-code", stdin="{}", env={"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"}).stdout


def test_the_hook_loads_only_the_agent_that_it_answers(project):
    Mematrix().remember("Never deploy on Friday", kind="rule")
    code = "import sys, mematrix.hook as hook; hook.run(['qwen']); print(*sys.modules)"
    words = subprocess.run([sys.executable, "-c", code], input="{}", capture_output=True, text=True).stdout.split()
    assert {word for word in words if word.startswith("mematrix.agents.")} == {
        "mematrix.agents.registry",
        "mematrix.agents.qwen",
    }


def test_codebuddy_reports_a_failed_command_as_a_result_with_an_error():
    result = {"exitCode": 1, "is_error": True, "error": "Stdout: the keystore is locked\nExit Code: 1"}
    fields = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "make"}}
    assert "keystore" in Event({**fields, "tool_response": result}).failure()
