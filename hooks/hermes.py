"""Gives Hermes Agent the Mematrix briefing, and the memories that bear on a prompt, a file or a command.

It is a plugin because Hermes drops the text of a shell hook that runs after a tool.
"""

import json
import os
import subprocess

COMMAND = ["mematrix", "hook", "hermes"]
BRIEFING = "# Mematrix: the user's memory"


def _run(**event):
    """A missing or failing command gives no text, and the session goes on."""
    event["cwd"] = os.path.abspath(os.path.expanduser(os.environ.get("TERMINAL_CWD") or "."))
    try:
        done = subprocess.run(COMMAND, input=json.dumps(event, default=str).encode(), capture_output=True, timeout=10)
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace").strip()


def _on_prompt(session_id="", user_message="", conversation_history=(), **_):
    # Hermes has no event for compaction, so we look at whether the briefing is still there.
    has_briefing = any(BRIEFING in str(message.get("api_content")) for message in conversation_history)
    if not isinstance(user_message, str):
        return None  # Hermes adds no text to a prompt with pictures.
    text = _run(
        hook_event_name="UserPromptSubmit", session_id=session_id, prompt=user_message, has_briefing=has_briefing
    )
    return {"context": text} if text else None


def _on_tool_call(session_id="", tool_name="", args=None, **_):
    if tool_name != "terminal":
        return None
    answer = _run(hook_event_name="PreToolUse", session_id=session_id, tool_name="Bash", tool_input=args)
    try:
        return {"action": "block", "message": json.loads(answer)["hookSpecificOutput"]["permissionDecisionReason"]}
    except (ValueError, LookupError, TypeError):
        return None


def _failure(tool_name, result):
    """The output of a command that failed."""
    try:
        outcome = json.loads(result)
        return outcome["output"] if tool_name == "terminal" and outcome["exit_code"] else None
    except (ValueError, LookupError, TypeError):
        return None


def _on_tool_result(session_id="", tool_name="", args=None, result=None, **_):
    if not isinstance(result, str):
        return None
    error = _failure(tool_name, result)
    event = "PostToolUseFailure" if error else "PostToolUse"
    text = _run(hook_event_name=event, session_id=session_id, tool_name=tool_name, tool_input=args, error=error)
    return f"{result}\n\n{text}" if text else None


def register(ctx):
    ctx.register_hook("pre_llm_call", _on_prompt)
    ctx.register_hook("pre_tool_call", _on_tool_call)
    ctx.register_hook("transform_tool_result", _on_tool_result)
