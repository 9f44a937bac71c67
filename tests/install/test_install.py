"""`install` wires each agent and keeps the user's settings; `uninstall` takes out exactly what it put in."""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import hypothesis
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from mematrix import Mematrix
from mematrix.agents.registry import AGENTS, SYNC_FILES, PluginAgent, detect_source
from mematrix.features.install import installer
from mematrix.features.install.jsonc import JsonText
from mematrix.features.install.launch import Launch, own_command
from mematrix.features.install.settings_parts import hook_entries

ROOT = Path(__file__).parents[2]
SKILLS = sorted(path.parent.name for path in ROOT.glob("skills/*/SKILL.md"))
CODEX_HOOKS = ".codex/hooks.json"
USERS_FILES = {
    ".claude.json": '{\n  "numStartups": 3,\n  "mcpServers": {\n  },\n  "name": "林"\n}',
    ".claude/settings.json": '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "date"}]}]}}\n',
    ".claude/skills/mine/SKILL.md": "Mine\n",
    ".codex/config.toml": '# Mine\r\nmodel = "x" # why\r\n\r\n[mcp_servers.other]\r\ncommand = "other"\r\n# The end',
    ".codex/hooks.json": "",
    ".cursor/hooks.json": "{}",
    ".cursor/mcp.json": '\ufeff{\r\n\t"mcpServers": null\r\n}\r\n',
    ".config/opencode/opencode.jsonc": '// Mine\n{\n  "mcp": {\n    "other": {}, // why\n  },\n}\n',
    ".gemini/settings.json": '{\n    /* Mine */\n    "hooks": {"SessionStart": []}\n}\n',
    ".copilot/mcp-config.json": '{"mcpServers":{}}',
    ".kimi-code/config.toml": '[[hooks]]\nevent = "Stop"\ncommand = "date"\n\n# Mine\n[models.m]\nprovider = "p"\n',
    ".factory/hooks.json": '{"PreToolUse": [{"matcher": "Edit", "hooks": [{"type": "command", "command": "date"}]}]}',
    ".codebuddy/mcp.json": '{"mcpServers": {"other": {}}}',
    ".openclaw/openclaw.json": '// Mine\n{"plugins": {"entries": {"other": {},},},}\n',
    ".hermes/config.yaml": "# Mine\nplugins:\n    enabled: [mine]  # why\nmcp_servers:\n\n# The end\n",
}


@pytest.fixture(autouse=True)
def no_agents_on_path(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def snapshot(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def settings(path):
    return JsonText(path.read_text(encoding="utf-8"), trailing_commas=True).value


def wiring(agent, launch=None):
    return installer.check(AGENTS[agent], launch or Launch(own_command()))


def test_install_finds_the_agents_that_are_here(mematrix, home, tmp_path):
    (home / ".codex").mkdir()
    write(tmp_path / "bin", {"gemini": "#!/bin/sh\n", "gemini.cmd": ""})
    (tmp_path / "bin/gemini").chmod(0o755)

    done = mematrix("install")

    assert sorted(path.name for path in home.iterdir()) == [".codex", ".gemini"]
    assert sorted(path.name for path in (home / ".codex/skills").iterdir()) == [f"mematrix-{name}" for name in SKILLS]
    assert "config.toml" in done.stdout
    assert "approve the Mematrix hook" in done.stdout
    assert "hooks" not in tomllib.loads((home / ".codex/config.toml").read_text())


def test_install_says_so_when_there_is_no_agent(mematrix, home):
    assert "mematrix install claude-code" in mematrix("install", code=1).stderr
    assert "claude-code, codex" in mematrix("install", "codex", "emacs", code=2).stderr
    assert snapshot(home) == {}


def test_the_wired_commands_work_with_no_path_and_a_moved_store(mematrix, home, tmp_path):
    moved = {"MEMATRIX_HOME": str(tmp_path / "Lin's 记忆")}
    mematrix("remember", "I prefer tabs", env=moved)
    mematrix("install", *AGENTS, env=moved)

    def run(command, stdin, env=None):
        env = {**os.environ, **(env or {})}
        shell = isinstance(command, str)
        return subprocess.run(command, shell=shell, input=stdin, env=env, capture_output=True, encoding="utf-8").stdout

    for name in (".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"):
        assert "I prefer tabs" in run(settings(home / name)["hooks"]["SessionStart"][0]["hooks"][0]["command"], "{}")
    assert "I prefer tabs" in run(settings(home / ".cursor/hooks.json")["hooks"]["sessionStart"][0]["command"], "{}")
    copilot = settings(home / ".copilot/hooks/mematrix.json")["hooks"]["sessionStart"][0]
    assert "I prefer tabs" in run(copilot.get("bash") or copilot["powershell"], "{}")

    call = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "recall"}})
    names = (".claude.json", ".cursor/mcp.json", ".gemini/settings.json", ".copilot/mcp-config.json")
    servers = [settings(home / name)["mcpServers"]["mematrix"] for name in names]
    servers.append(tomllib.loads((home / ".codex/config.toml").read_text("utf-8"))["mcp_servers"]["mematrix"])
    for server in servers:
        assert "I prefer tabs" in run([server["command"], *server["args"]], call, server["env"])
    opencode = settings(home / ".config/opencode/opencode.json")["mcp"]["mematrix"]
    assert "I prefer tabs" in run(opencode["command"], call, opencode["environment"])
    assert moved["MEMATRIX_HOME"] in (home / ".claude/skills/mematrix-recall/SKILL.md").read_text("utf-8")


@pytest.mark.parametrize("files", [{}, USERS_FILES], ids=["no files", "the user's files"])
@pytest.mark.parametrize("empty", [[], [".codex", ".gemini/skills", ".config"]], ids=["", "empty folders"])
def test_install_is_repeatable_and_uninstall_restores_every_byte(mematrix, home, files, empty):
    for name in empty:
        (home / name).mkdir(parents=True)
    write(home, files)
    before = snapshot(home)

    planned = mematrix.json("install", *AGENTS, "--dry-run")
    assert snapshot(home) == before
    assert mematrix.json("install", *AGENTS)["agents"] == planned["agents"]
    assert all(len(report["changes"]) == 3 - (report["agent"] == "pi") for report in planned["agents"])
    installed = snapshot(home)
    assert all(report["changes"] == [] for report in mematrix.json("install")["agents"])
    assert snapshot(home) == installed

    mematrix("uninstall")
    after = snapshot(home)
    # ruamel.yaml may change the white space in a file.
    hermes = str(Path(".hermes/config.yaml"))
    assert after.pop(hermes, b"").split() == before.pop(hermes, b"").split()
    assert after == before


def test_install_writes_the_same_bytes_in_every_language(mematrix, home):
    mematrix("install", *AGENTS, env={"LC_ALL": "zh_CN.UTF-8"})
    written = snapshot(home)
    mematrix("uninstall")
    mematrix("install", *AGENTS)
    assert snapshot(home) == written


def test_what_the_user_adds_later_survives_an_update_and_uninstall(home, tmp_path):
    Mematrix().install(["codex", "gemini"])
    config, gemini = home / ".codex/config.toml", home / ".gemini/settings.json"
    config.write_text(config.read_text() + 'tool_timeout_sec = 9\n\n# Mine\n[profiles.quick]\nmodel = "x"\n')
    document = JsonText(gemini.read_text())
    document.put(("mcpServers", "mematrix", "trust"), True)
    document.put(("hooks", "SessionStart", 0, "hooks", 1), {"command": "date"})
    gemini.write_text(document.text)

    reports = Mematrix(home=tmp_path / "moved").install(["codex", "gemini"]).agents

    assert {change.action for report in reports for change in report.changes} == {"updated"}
    server = tomllib.loads(config.read_text())["mcp_servers"]["mematrix"]
    assert (server["tool_timeout_sec"], server["env"]) == (9, {"MEMATRIX_HOME": str(tmp_path / "moved")})
    assert settings(gemini)["mcpServers"]["mematrix"]["trust"] is True

    Mematrix().uninstall()
    assert config.read_text().strip() == '# Mine\n[profiles.quick]\nmodel = "x"'
    assert settings(gemini) == {"hooks": {"SessionStart": [{"hooks": [{"command": "date"}]}]}}


def test_the_users_own_wiring_and_edited_skills_are_kept(mematrix, home):
    hook = {"hooks": [{"type": "command", "command": "uvx mematrix hook gemini"}]}
    own = {
        "mcpServers": {"mematrix": {"command": "uvx", "args": ["mematrix", "mcp"]}},
        "hooks": {"SessionStart": [hook]},
    }
    write(home, {".gemini/settings.json": json.dumps(own)})
    assert "MCP server: kept your own version" in mematrix("install").stdout
    skill = home / ".gemini/skills/mematrix-recall/SKILL.md"
    edited = skill.read_text("utf-8").replace("# Recall", "# Recall, my way")
    skill.write_text(edited, "utf-8")

    mematrix("install")
    assert "skills: kept your own version" in mematrix("uninstall").stdout

    assert settings(home / ".gemini/settings.json") == own
    assert list((home / ".gemini/skills").iterdir()) == [skill.parent]
    assert skill.read_text("utf-8") == edited


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (".claude/settings.json", '{\n"a": 1,\n}', "settings.json:2: not valid JSON"),
        (".claude.json", "[]", "the top level is not an object"),
        (".claude/settings.json", '{"hooks": {"SessionStart": {}}}', '"hooks.SessionStart" is not a list'),
        (".claude.json", "{}".encode("utf-16"), "not UTF-8"),
        (".codex/config.toml", "model = ", "not valid TOML"),
        (".codex/config.toml", "mcp_servers = 3", "not a table"),
    ],
)
def test_a_config_that_cannot_be_parsed_stops_only_its_agent(mematrix, home, name, text, cause):
    agent = "codex" if "codex" in name else "claude-code"
    write(home, {name: text})
    before = snapshot(home)

    assert cause in mematrix("install", agent, "gemini", code=1).stderr

    assert {path: data for path, data in snapshot(home).items() if not path.startswith(".gemini")} == before
    assert wiring("gemini") is None
    assert (wiring(agent).code, wiring(agent).path) == ("broken", str(home / name))


def test_links_and_modes_are_kept_and_read_only_is_refused(mematrix, home, tmp_path):
    write(tmp_path, {"dotfiles/gemini.json": '{"theme": "dark"}'})
    target, link = tmp_path / "dotfiles/gemini.json", home / ".gemini/settings.json"
    link.parent.mkdir()
    link.symlink_to(target)
    target.chmod(0o444)
    assert "read-only" in mematrix("install", code=1).stderr
    assert list(link.parent.iterdir()) == [link]

    target.chmod(0o664)
    mematrix("install")

    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o664
    assert "mematrix" in settings(target)["mcpServers"]


@pytest.mark.parametrize(
    ("agent", "variable", "file"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codex", "CODEX_HOME", "config.toml"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/opencode.json"),
        ("copilot", "COPILOT_HOME", "mcp-config.json"),
        ("opencode", "OPENCODE_CONFIG_DIR", "plugins/mematrix.js"),
        ("qwen", "QWEN_HOME", "settings.json"),
        ("kimi", "KIMI_CODE_HOME", "config.toml"),
        ("hermes", "HERMES_HOME", "config.yaml"),
        ("pi", "PI_CODING_AGENT_DIR", "extensions/mematrix.js"),
        ("codebuddy", "CODEBUDDY_CONFIG_DIR", ".mcp.json"),
        ("droid", "FACTORY_HOME_OVERRIDE", ".factory/mcp.json"),
        ("openclaw", "OPENCLAW_STATE_DIR", "openclaw.json"),
        ("cline", "CLINE_DIR", "plugins/mematrix.js"),
    ],
)
def test_an_agents_folder_can_be_moved(home, tmp_path, monkeypatch, agent, variable, file):
    (tmp_path / "moved").mkdir()
    monkeypatch.setenv(variable, str(tmp_path / "moved"))

    Mematrix().install([agent])
    assert "mematrix" in (tmp_path / "moved" / file).read_text()
    assert snapshot(home) == {}

    Mematrix().uninstall()
    assert snapshot(tmp_path / "moved") == {}


@pytest.mark.parametrize(
    ("agent", "plugin"),
    [
        ("claude-code", {".claude/settings.json": '{"enabledPlugins": {"mematrix@mematrix": true}}'}),
        ("codex", {".codex/config.toml": '[plugins."mematrix@mematrix"]\nenabled = true\n'}),
        ("cursor", {".cursor/plugins/local/mematrix/README.md": ""}),
        ("gemini", {".gemini/extensions/mematrix/gemini-extension.json": "{}"}),
        ("copilot", {".copilot/config.json": '// Managed\n{"installedPlugins": [{"name": "mematrix"}]}'}),
    ],
)
def test_an_installed_plugin_is_not_doubled(home, tmp_path, agent, plugin):
    Mematrix().install([agent])
    write(home, plugin)
    assert "doubles" in wiring(agent).cause

    (report,) = Mematrix().install([agent]).agents

    write(tmp_path / "plugin alone", plugin)
    assert snapshot(home) == snapshot(tmp_path / "plugin alone")
    assert "plugin already" in report.notes[0]
    assert "not on PATH" in report.todo[-1]


@pytest.mark.parametrize("agent", ["hermes", "openclaw"])
def test_an_agent_that_others_chat_with_is_connected_only_by_name(home, tmp_path, agent):
    AGENTS[agent].folder(os.environ).mkdir(parents=True)
    before = snapshot(home)
    assert f"mematrix install {agent}" in Mematrix().install().agents[0].notes[0]
    assert snapshot(home) == before

    Mematrix().install([agent])
    assert Mematrix(home=tmp_path / "moved").install().agents[0].changes, "once connected, it is kept up to date"


def test_droids_hooks_go_in_the_file_that_it_reads(home):
    write(home, {".factory/settings.json": USERS_FILES[".claude/settings.json"]})
    Mematrix().install()
    assert len(settings(home / ".factory/settings.json")["hooks"]["SessionStart"]) == 2
    assert not (home / ".factory/hooks.json").exists()

    write(home, {".factory/hooks.json": "{}"})
    Mematrix().install()
    assert settings(home / ".factory/hooks.json")["PreToolUse"][0]["matcher"] == "Execute"


def test_a_disabled_plugin_does_not_count(home):
    write(home, {".claude/settings.json": '{"enabledPlugins": {"mematrix@mematrix": false}}'})
    assert len(Mematrix().install().agents[0].changes) == 3


@pytest.mark.parametrize("agent", AGENTS)
def test_the_wiring_check_sees_a_command_that_is_gone_and_install_mends_it(home, tmp_path, agent):
    assert wiring(agent).code == "not-wired"
    installer.apply(AGENTS[agent], Launch((str(tmp_path / "old venv/mematrix"),)))
    assert "old venv" in wiring(agent).cause

    Mematrix().install([agent])

    assert not any(data and b"old venv" in data for data in snapshot(home).values())
    if agent == "codex":
        assert wiring(agent).cause == "The hook has not been approved."
        with (home / ".codex/config.toml").open("a") as config:
            config.write(f"\n[hooks.state.'{home / '.codex/hooks.json'}:session_start:0:0']\ntrusted_hash = 'x'\n")
        assert wiring(agent).cause == "Some hooks have not been approved."
        with (home / ".codex/config.toml").open("a") as config:
            for event in ("user_prompt_submit", "post_tool_use", "subagent_start", "post_compact", "pre_tool_use"):
                config.write(f"[hooks.state.{json.dumps(f'{home / CODEX_HOOKS}:{event}:0:0')}]\n")
    assert wiring(agent) is None
    assert "uses the store" in wiring(agent, Launch(own_command(), "/elsewhere")).cause


def test_approving_another_hook_in_codex_is_not_approving_ours(home):
    approval = f"[hooks.state.'{home / '.codex/hooks.json'}:session_start:0:0']\ntrusted_hash = 'x'\n"
    write(home, {".codex/config.toml": approval, ".codex/hooks.json": USERS_FILES[".claude/settings.json"]})

    assert "approve the Mematrix hook" in Mematrix().install().agents[0].todo[0]
    assert wiring("codex").cause == "The hook has not been approved."


def test_a_frozen_binary_wires_in_its_own_path(home, monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", "/opt/my tools/mm")
    Mematrix().install(["cursor"])
    Mematrix().install(["cursor"])

    (hook,) = settings(home / ".cursor/hooks.json")["hooks"]["sessionStart"]
    assert shlex.split(hook["command"].removeprefix("& ")) == ["/opt/my tools/mm", "hook", "cursor"]


def test_with_no_script_the_module_is_run_and_a_project_cannot_shadow_it(tmp_path, monkeypatch):
    write(tmp_path / "elsewhere", {"mematrix.py": "print('shadowed')"})
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda *_: False)
        command = own_command()

    assert command[0] == sys.executable
    assert "shadowed" not in subprocess.run([*command, "--help"], capture_output=True, text=True, check=True).stdout


TOML_LINES = ["", "# note", "  ", 'x = """\n[mcp_servers.mematrix]\n"""', "[a]", '[mcp_servers.b]\ncommand = "b"']


@given(st.lists(st.sampled_from(TOML_LINES), unique=True), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_any_codex_config_comes_back_byte_for_byte(home, lines, newline, ends_line):
    text = ("\n".join(lines) + "\n" * ends_line).replace("\n", newline)
    write(home, {".codex/config.toml": text})

    Mematrix().install()
    assert tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["mematrix"]["args"][-1] == "mcp"
    Mematrix().uninstall()

    assert (home / ".codex/config.toml").read_bytes() == text.encode()


@pytest.mark.parametrize("text", ['mcp_servers = { b = { command = "b" } } # why\n', 'mcp_servers.b.command = "b"\n'])
def test_rarer_toml_layouts_keep_their_settings(home, text):
    write(home, {".codex/config.toml": text})
    config = home / ".codex/config.toml"

    Mematrix().install()
    assert set(tomllib.loads(config.read_text())["mcp_servers"]) == {"b", "mematrix"}
    Mematrix().uninstall()

    assert config.read_text().replace(" ", "") == text.replace(" ", "")


def test_the_inner_agent_signs_when_one_starts_another():
    assert detect_source({"CLAUDECODE": "1"}) == "claude-code"
    assert detect_source({"CLAUDECODE": "1", "CODEX_THREAD_ID": "t"}) == "codex"
    assert detect_source({"CLAUDE_PROJECT_DIR": "/shop", "CODEX_HOME": "/codex"}) is None


def test_the_files_that_sync_writes_are_the_agents_own():
    assert set(SYNC_FILES) == {agent.sync_file for agent in AGENTS.values()} - {""}


def test_one_context_file_can_hide_another():
    both = {"AGENTS.md", "CLAUDE.md"}
    assert AGENTS["claude-code"].reads(both) == ("CLAUDE.md",)
    assert AGENTS["claude-code"].reads({"AGENTS.md"}) == AGENTS["opencode"].reads(both) == ("AGENTS.md",)
    assert AGENTS["codex"].reads({"CLAUDE.md"}) == ()


def test_a_rerun_upgrades_wiring_that_has_only_the_start_hook(home):
    Mematrix().install(["claude-code"])
    path = home / ".claude/settings.json"
    current = settings(path)
    path.write_text(json.dumps({"hooks": {"SessionStart": current["hooks"]["SessionStart"]}}))
    path.chmod(0o444)
    assert wiring("claude-code").code == "behind"
    path.chmod(0o644)
    assert "adds the new hooks" in wiring("claude-code").remedy

    (change,) = Mematrix().install().agents[0].changes

    assert (change.action, change.part) == ("updated", "hook")
    assert settings(path) == current
    assert {"PreToolUse", "PostToolUseFailure"} < set(current["hooks"])


def test_a_rerun_passes_codexs_server_the_variables_that_are_new(home):
    program, *args = own_command()
    launch = f"command = {json.dumps(program)}\nargs = {json.dumps([*args, 'mcp'])}"
    entry = f'[mcp_servers.mematrix]\n{launch}\nenv_vars = ["MINE", "MEMATRIX_HOME"]\n'
    write(home, {".codex/config.toml": entry})
    Mematrix().install()

    names = tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["mematrix"]["env_vars"]
    manifest = settings(ROOT / ".codex-plugin/plugin.json")["mcpServers"]["mematrix"]["env_vars"]
    assert names == ["MINE", *manifest]
    assert {"XDG_DATA_HOME", "XDG_STATE_HOME"} < set(names)


def test_cursors_hooks_are_written_so_that_it_loads_them(home):
    write(home, {".cursor/hooks.json": '{"hooks": {"stop": [{"command": "date"}]}}'})
    Mematrix().install()
    loaded = settings(home / ".cursor/hooks.json")
    assert loaded.pop("version") == 1

    write(home, {".cursor/hooks.json": json.dumps(loaded)})
    assert wiring("cursor").code == "behind"
    write(home, {".cursor/hooks.json": '{"version": 1, "hooks": {},}'})
    assert "not valid JSON" in wiring("cursor").cause


@pytest.mark.skipif(os.name == "nt", reason="The lines are for sh.")
@pytest.mark.parametrize("name", [name for name, agent in AGENTS.items() if not isinstance(agent, PluginAgent)])
def test_a_missing_or_broken_program_stops_no_command(tmp_path, name):
    # Cursor's line can't force its exit code, and there only 2 denies, which no crash of Python gives.
    crash, harmless = (1, (1, 127)) if name == "cursor" else (2, (0,))
    write(tmp_path, {"broken/mematrix": f"#!/bin/sh\nexit {crash}\n"})
    (tmp_path / "broken/mematrix").chmod(0o755)
    event = AGENTS[name].hook_events["command"].partition(":")[0]
    for folder in ("broken", "missing"):
        entry = hook_entries(AGENTS[name], Launch((str(tmp_path / folder / "mematrix"),)))[event]
        (handler,) = entry.get("hooks", [entry])
        done = subprocess.run(handler.get("bash") or handler["command"], shell=True, capture_output=True)
        assert done.returncode in harmless and not done.stdout


@pytest.mark.parametrize(("name", "file"), [("claude-code", "claude"), ("gemini", "hooks"), ("cursor", "cursor")])
def test_the_plugins_have_the_hooks_that_install_writes(name, file):
    wired = json.dumps(hook_entries(AGENTS[name], Launch(("mematrix",))))
    if name != "cursor":
        wired = wired.replace(f"hook {name}", "hook auto")
    shipped = settings(ROOT / f"hooks/{file}.json")["hooks"]
    assert all(shipped[event] == [entry] for event, entry in json.loads(wired).items())


@pytest.mark.skipif(os.name == "nt", reason="Links need a privilege there.")
def test_the_link_on_path_is_written_and_not_its_target(tmp_path):
    (target,), link = own_command(), tmp_path / "bin/mematrix"
    write(tmp_path, {"bin/mematrix": "#!/bin/sh\n"})
    link.chmod(0o755)
    assert own_command() == (target,), "another Mematrix on PATH is not this one"
    link.unlink()
    link.symlink_to(target)
    assert own_command() == (str(link),)


def test_codex_is_asked_to_approve_the_hooks_that_are_new(home):
    write(home, {".codex/config.toml": f"[hooks.state.'{home / '.codex/hooks.json'}:session_start:0:0']\n"})
    assert "approve the Mematrix hooks" in Mematrix().install().agents[0].todo[0]


@pytest.mark.parametrize("text", ["", "hooks = []\n", 'hooks = [{ event = "Stop", command = "date" }]\n'])
def test_kimis_hooks_follow_a_moved_store_in_any_layout(home, tmp_path, text):
    write(home, {".kimi-code/config.toml": text})
    config = home / ".kimi-code/config.toml"
    Mematrix().install()
    Mematrix(home=tmp_path / "moved").install()

    ours = [hook for hook in tomllib.loads(config.read_text("utf-8"))["hooks"] if hook["command"] != "date"]
    assert [(hook["event"], "moved" in hook["command"]) for hook in ours] == [
        ("UserPromptSubmit", True),
        ("PostCompact", True),
        ("PreToolUse", True),
    ]
    Mematrix().uninstall()
    assert tomllib.loads(config.read_text()) == tomllib.loads(text)


YAML_PARTS = st.tuples(
    st.sampled_from(["", "# note", "---", "name: 林", "soul: |\n  mcp_servers:\n\n  two"]),
    st.sampled_from(
        ["", "plugins:", "plugins: {}", "plugins:\n  enabled: []  # why", "plugins:\n  enabled:\n  - a\n  x: 1"]
    ),
    st.sampled_from(["", "mcp_servers: null", "mcp_servers: {b: {}}", "mcp_servers:\n    b:\n        args: [x] # why"]),
    st.sampled_from(["", "# The end", "z:\n  - 1"]),
)


@hypothesis.settings(max_examples=15)
@given(YAML_PARTS, st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_any_hermes_config_keeps_its_settings_comments_and_line_ends(
    home, monkeypatch, tmp_path, parts, newline, ends_line
):
    monkeypatch.setenv("HERMES_HOME", str(home))
    text = ("\n".join(parts) + "\n" * ends_line).replace("\n", newline)
    write(home, {"config.yaml": text})

    for store in (None, tmp_path / "moved"):
        assert Mematrix(home=store).install(["hermes"]).agents[0].error is None
    config = yaml.safe_load((home / "config.yaml").read_bytes())
    assert config["plugins"]["enabled"][-1] == "mematrix"
    assert config["mcp_servers"]["mematrix"]["env"] == {"MEMATRIX_SOURCE": "hermes", "MEMATRIX_HOME": str(store)}
    Mematrix().uninstall(["hermes"])

    after = (home / "config.yaml").read_bytes().decode()
    assert yaml.safe_load(after) == yaml.safe_load(text)
    assert re.findall("#.*?(?=\r|\n|$)", after) == re.findall("#.*?(?=\r|\n|$)", text)
    assert not {"\r", "\n"} & set(after.replace(newline, ""))


def test_a_comment_that_follows_our_hermes_entry_outlives_it(home, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(home / ".hermes"))
    Mematrix().install(["hermes"])
    config = home / ".hermes/config.yaml"
    mine = "# Voice\nvoice:\n  mode: off\n  say: 'no'\n  umask: 0755\n"
    config.write_text(config.read_text() + mine)

    Mematrix().uninstall(["hermes"])

    assert config.read_text() == mine


@pytest.mark.parametrize("text", ["a: [", "a: &x {b: {}}\nmcp_servers: *x\n", "plugins: 3", "- 1"])
def test_a_hermes_config_that_cannot_be_edited_is_left_alone(home, monkeypatch, text):
    monkeypatch.setenv("HERMES_HOME", str(home))
    write(home, {"config.yaml": text})
    assert "left as they are" in Mematrix().install(["hermes"]).agents[0].error
    assert snapshot(home) == {"config.yaml": text.encode()}


def test_on_windows_a_quoted_path_is_called_with_an_ampersand_in_powershell(home, monkeypatch):
    monkeypatch.setattr("mematrix.features.install.launch.os", SimpleNamespace(name="nt", path=os.path))
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", "C:/My Tools/mematrix.exe")
    Mematrix().install(["codex", "claude-code"])

    for name, shell in ((CODEX_HOOKS, None), (".claude/settings.json", "powershell")):
        (handler,) = settings(home / name)["hooks"]["PostToolUse"][0]["hooks"]
        assert handler["command"].startswith('& "C:/My Tools')
        assert handler.get("shell") == shell
