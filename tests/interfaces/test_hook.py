"""The session-start hook gives each agent the briefing in its own shape, and never gets in its way."""

import json
import os
import subprocess
import sys

import pytest

from mematrix import Mematrix
from mematrix.agents.registry import AGENTS

NESTED = ("hookSpecificOutput", "additionalContext")
SHAPES = {
    "claude-code": NESTED,
    "codex": NESTED,
    "gemini": NESTED,
    "cursor": ("additional_context",),
    "copilot": ("additionalContext",),
    "opencode": (),
    "qwen": NESTED,
    "kimi": (),
    "hermes": (),
    "pi": (),
    "codebuddy": NESTED,
    "droid": NESTED,
    "openclaw": (),
    "cline": (),
}


def text_for(agent, output):
    value = json.loads(output) if SHAPES[agent] else output
    if SHAPES[agent] == NESTED:
        assert value["hookSpecificOutput"].pop("hookEventName") == "SessionStart"
    for key in SHAPES[agent]:
        assert list(value) == [key]
        value = value[key]
    return value


@pytest.mark.parametrize("agent", AGENTS)
def test_each_agent_gets_the_named_projects_briefing_in_its_own_shape(mematrix, project, tmp_path, agent):
    Mematrix().remember("缓存用 Redis 🚀", to="technical")
    Mematrix().remember("Never deploy on Friday", kind="rule")
    event = {"workspace_roots": [str(project)]} if agent == "cursor" else {"cwd": str(project)}

    done = mematrix("hook", agent, stdin=json.dumps(event), cwd=tmp_path / "elsewhere", env={"LC_ALL": "C"})

    frame, *sections = text_for(agent, done.stdout).split("\n## ")
    assert "recorded notes" in frame
    notes = [(section.split("\n")[0], line) for section in sections for line in section.split("\n- ")[1:]]
    assert {line.split(" [")[0]: "from the repository" in f"{heading}{line}".lower() for heading, line in notes} == {
        "缓存用 Redis 🚀": False,
        "Never deploy on Friday": True,
    }


@pytest.mark.parametrize(
    ("agent", "event", "env"),
    [
        ("claude-code", {"transcript_path": "t"}, {"CLAUDE_PLUGIN_ROOT": "p", "COPILOT_CLI": "1"}),
        ("codex", {"transcript_path": "t"}, {"CLAUDE_PLUGIN_ROOT": "p", "PLUGIN_ROOT": "p"}),
        ("copilot", {}, {"CLAUDE_PLUGIN_ROOT": "p", "PLUGIN_ROOT": "p", "COPILOT_PLUGIN_ROOT": "p"}),
        ("cursor", {"workspace_roots": []}, {"CLAUDE_PLUGIN_ROOT": "p"}),
    ],
)
def test_the_plugins_hook_works_out_which_agent_runs_it(mematrix, agent, event, env):
    Mematrix().remember("I prefer tabs")
    assert "I prefer tabs" in text_for(agent, mematrix("hook", "auto", stdin=json.dumps(event), env=env).stdout)


@pytest.mark.parametrize("filler", ["内容很长" * 10, '"\\' * 40], ids=["Chinese", "escapes"])
def test_the_whole_output_is_within_9000_bytes(mematrix, filler):
    Mematrix().remember_batch([{"text": f"{n} {filler}", "to": "technical", "force": True} for n in range(200)])

    output = mematrix("hook", "codex", stdin="{}").stdout

    assert 7000 < len(output.encode()) <= 9000
    assert "left out" in text_for("codex", output)


def test_the_hook_only_reads(mematrix, repo, store, git):
    assert "offer to save" in mematrix("hook", "codex", stdin="{}").stdout
    assert not store.exists()

    Mematrix().remember("I prefer tabs")
    before = {path: path.stat().st_mtime_ns for path in store.rglob("*")}
    assert "I prefer tabs" in mematrix("hook", "codex", stdin="{}").stdout
    assert {path: path.stat().st_mtime_ns for path in store.rglob("*")} == before
    assert git(repo, "status", "--porcelain") == ""


@pytest.mark.parametrize("stdin", ["", "{oops", "[]", '{"cwd": 5}', '{"cwd": "/no/such"}', '{"cwd": "a\\u0000"}'])
def test_odd_input_still_gives_the_users_memory(mematrix, stdin):
    Mematrix().remember("I prefer tabs")
    assert "I prefer tabs" in text_for("gemini", mematrix("hook", "gemini", stdin=stdin).stdout)


def test_a_folder_that_is_gone_does_not_borrow_the_hooks_own_project(mematrix, project):
    Mematrix().remember("Never deploy on Friday", kind="rule")
    assert "Friday" not in mematrix("hook", "codex", stdin='{"cwd": "/no/such"}').stdout


def test_a_broken_store_does_not_fail_the_start(mematrix, store):
    store.write_text("not a folder")
    done = mematrix("hook", "claude-code", stdin="{}")
    assert "\\n- " not in done.stdout
    assert str(store) in done.stderr


@pytest.mark.skipif(os.name == "nt", reason="Windows can't wait on a pipe with a timeout")
def test_an_input_that_never_closes_is_not_waited_for():
    Mematrix().remember("I prefer tabs")
    command = [sys.executable, "-m", "mematrix", "hook", "opencode"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
        assert hook.wait(timeout=60) == 0
        assert b"I prefer tabs" in hook.stdout.read()


def test_an_unknown_agent_is_wrong_usage(mematrix):
    assert "claude-code, codex" in mematrix("hook", "emacs", code=2).stderr


@pytest.mark.parametrize("args", [["emacs"], [], ["codex", "--new-option", "x"], ["codex", "--home"]])
def test_called_by_an_agent_the_hook_exits_0_whatever_its_arguments(mematrix, args):
    Mematrix().remember("I prefer tabs")
    done = mematrix("hook", *args, stdin='{"hook_event_name": "SessionStart"}')
    assert "mematrix hook AGENT" in done.stderr
    assert ("I prefer tabs" in done.stdout) == ("codex" in args)
