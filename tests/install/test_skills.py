"""The skills and manifests are valid, in step with the package, and name only commands that exist."""

import json
import re
import shlex
import tomllib
from pathlib import Path

import pytest
import skills_ref

from mematrix import Mematrix, __version__
from mematrix.cli.main import build
from mematrix.mcp.catalog import TOOLS
from mematrix.model.kinds import KINDS

ROOT = Path(__file__).resolve().parents[2]
SKILLS = ["forget", "handoff", "import", "learn", "recall", "remember", "review", "setup", "workspace"]
MANIFESTS = [f".{host}-plugin/plugin.json" for host in ("claude", "codex", "cursor")] + ["gemini-extension.json"]


def skill_text(name):
    return (ROOT / "skills" / name / "SKILL.md").read_text(encoding="utf-8")


def commands_in(text):
    """The words after `mematrix` of each command in a code span or block."""
    lines = re.findall(r"(?:^ *|`)mematrix ([^`\n]+)", text.replace("\\\n", " "), re.MULTILINE)
    return [shlex.split(line) for line in lines]


def options_of(command):
    return {name for parameter in command.params for name in parameter.opts}


def test_every_skill_and_its_installed_copy_is_valid(home):
    Mematrix().install(["codex"])

    assert sorted(path.name for path in (ROOT / "skills").iterdir()) == SKILLS
    for name in SKILLS:
        assert skills_ref.validate(ROOT / "skills" / name) == []
        assert skills_ref.validate(home / ".codex/skills" / f"mematrix-{name}") == []


@pytest.mark.parametrize("name", SKILLS)
def test_every_command_and_flag_that_a_skill_names_exists(name):
    text, known = skill_text(name), set()
    for words in commands_in(text):
        command = build()
        while words and getattr(command, "commands", None):
            command = command.commands[words.pop(0)]
        assert {word for word in words if word.startswith("--")} <= options_of(command)
        known |= options_of(command)

    assert known
    assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text)) <= known
    assert set(re.findall(r"--kind (\w+)", text)) <= set(KINDS)


@pytest.mark.parametrize("name", SKILLS)
def test_every_tool_that_a_skill_names_exists(name):
    (sentence,) = re.findall(r"MCP tools? (.*)", skill_text(name))
    schemas = [tool["inputSchema"]["properties"] for tool in TOOLS.values()]
    places = {"architecture", "conventions", "troubleshooting"}

    assert set(re.findall(r"`(\w+)`", sentence)) <= {*TOOLS, *places, *(key for schema in schemas for key in schema)}


@pytest.mark.parametrize("name", SKILLS)
def test_the_examples_in_a_skill_run(mematrix, project, name):
    first = mematrix.json("remember", "I use yarn")["memory"]["id"]
    blocks = "\n".join(re.findall(r"```sh\n(.*?)```", skill_text(name), re.DOTALL))

    for words in commands_in(blocks):
        assert mematrix(*(first if word == "ID" else word for word in words)).stdout


@pytest.mark.parametrize("name", MANIFESTS)
def test_a_manifest_is_in_step_with_the_package(name):
    manifest = json.loads((ROOT / name).read_text())
    package = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]

    assert (manifest["name"], manifest["version"]) == (package["name"], __version__)
    server = manifest["mcpServers"]["mematrix"]
    assert [server["command"], *server["args"]] == ["mematrix", "mcp"]
    assert all((ROOT / manifest[key]).exists() for key in ("skills", "hooks") if key in manifest)


def test_the_plugins_hook_commands_give_the_briefing(mematrix):
    mematrix("remember", "I prefer tabs")
    hooks = [path.read_text() for path in (ROOT / "hooks").glob("*.json")]
    commands = [command for text in hooks for command in re.findall(r'"command": "mematrix ([^"]+)"', text)]

    assert {command.partition(" --event")[0] for command in commands} == {"hook auto", "hook cursor"}
    for command in ("hook auto", "hook cursor"):
        assert "I prefer tabs" in mematrix(*command.split(), stdin="{}").stdout
