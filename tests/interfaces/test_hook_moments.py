"""The hook brings a memory at the moment of need, and once: with a prompt, a file, a subagent, a compaction."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from mematrix import Mematrix
from mematrix.agents.registry import AGENTS
from mematrix.features.briefing.delivered import DeliveredLog
from mematrix.hook import run
from mematrix.hook.answer import answer
from mematrix.hook.event import Event

PITFALL = "The heron pipeline hangs when two deploys run at once"
ASKED = "Why does the heron pipeline hang when deploys run?"


class Agent:
    """Sends events to the hook in this process, and returns what it prints."""

    def __init__(self, capfd, folder):
        self.capfd, self.input = capfd, folder / "event.json"

    def send(self, event, agent="claude-code", session="one", args=(), **fields):
        named = {"hook_event_name": event, "session_id": session} if event else {"sessionId": session}
        self.input.write_text(json.dumps({**named, "cwd": os.getcwd(), **fields}))
        before = os.dup(0)
        with self.input.open("rb") as file:
            os.dup2(file.fileno(), 0)
        try:
            assert run([agent, *args]) == 0
        finally:
            os.dup2(before, 0)
            os.close(before)
        out, err = self.capfd.readouterr()
        assert "goes on without" not in err, err
        return out

    def start(self, **fields):
        return self.send("SessionStart", **fields)

    def prompt(self, text=ASKED, event="UserPromptSubmit", **fields):
        return self.send(event, prompt=text, **fields)

    def run(self, line, **fields):
        return self.send("PreToolUse", tool_name="Bash", tool_input={"command": line}, **fields)

    def read(self, path, **fields):
        return self.send("PostToolUse", tool_name="Read", tool_input={"file_path": str(path)}, **fields)


@pytest.fixture
def agent(capfd, tmp_path):
    return Agent(capfd, tmp_path)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def settle():
    """The hook trusts no list of paths that was made just after an edit."""
    time.sleep(0.05)


@pytest.fixture
def shop(project, store):
    """A preference for the briefing, a fact that is too old for it, and a rule for the files under src/."""
    write("src/pay.py", "PRICE = 5\n")
    memory = Mematrix()
    memory.remember("I prefer teal dashboards")
    memory.remember("Amounts are whole cents", kind="rule", paths=["src/**"])
    write(store / "timeline/2020-01-05.md", f"- {PITFALL} <!-- mem id=h3r0nh3r kind=fact by=user -->\n")
    return memory


def test_every_event_that_install_wires_is_understood():
    for one in AGENTS.values():
        for moment, event in one.hook_events.items():
            name, _, matcher = event.partition(":")
            if moment != "failure" or event != one.hook_events.get("file"):
                assert Event({"hook_event_name": name, "trigger": matcher}).moment == moment


def test_a_prompt_brings_its_memory_once_until_a_compaction(agent, shop):
    assert PITFALL not in agent.start()
    assert agent.prompt("Rename this variable") == ""

    output = json.loads(agent.prompt())["hookSpecificOutput"]

    assert output["hookEventName"] == "UserPromptSubmit"
    assert PITFALL in output["additionalContext"] and "recorded notes" in output["additionalContext"]
    assert agent.prompt() == ""
    assert PITFALL in agent.prompt(session="two")
    assert "teal" in agent.start(source="compact")
    assert PITFALL in agent.prompt()


def test_a_corrected_memory_is_given_again(agent, shop):
    agent.prompt()
    shop.edit("h3r0nh3r", text=PITFALL.replace("two", "three"))
    assert "three deploys" in agent.prompt()


def test_a_prompt_repeats_neither_the_briefing_nor_a_block(agent, project):
    Mematrix().remember(PITFALL, kind="bug")
    assert PITFALL in agent.start()
    assert agent.prompt() == ""
    assert PITFALL in agent.prompt(session="two")

    Mematrix().sync(targets=["CLAUDE.md"])

    assert agent.prompt(session="three") == ""
    assert PITFALL in agent.prompt(agent="codex")


@pytest.mark.parametrize(("dashes", "expected"), [(0, 3), (130, 2), (500, 0)])
def test_a_prompt_gets_three_whole_memories_within_1500_bytes_at_most(agent, project, dashes, expected):
    for number in range(4):
        Mematrix().remember(f"{PITFALL} {'—' * dashes} (case {number})", kind="bug", force=True)

    output = agent.prompt()

    assert len(output.encode()) <= 1500
    assert output.count(PITFALL) == output.count("(case ") == expected


def test_a_pasted_log_is_searched_and_not_stored(agent, shop, home):
    assert PITFALL in agent.prompt("INFO zanzibar is fine\n" * 50_000 + ASKED)
    assert not any(b"zanzibar" in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_no_secret_and_no_other_projects_memory_is_given(agent, repo, tmp_path, git, store):
    (other := tmp_path / "blog").mkdir()
    git(other, "init")
    Mematrix(cwd=other).remember(PITFALL, kind="bug", paths=["src/**"])
    write(store / "global/ops.md", f"- {PITFALL}, with ghp_{'a1B2c3' * 6}\n")
    assert agent.prompt() == agent.read("src/a.py") == ""


def test_a_file_brings_its_memories_once(agent, shop, tmp_path):
    shop.remember("The price is net of tax", kind="bug", files=["src/pay.py"])
    assert agent.read("README.md") == agent.read(tmp_path / "src/pay.py") == ""

    output = agent.read(Path("src/pay.py").resolve())

    assert "whole cents" in output and "net of tax" in output and "from the repository" in output
    assert agent.read("src/pay.py") == agent.read("src/other.py") == ""
    assert "whole cents" in agent.read("src/other.py", agent_id="helper")


@pytest.mark.parametrize(
    ("arguments", "applies"),
    [
        ({"filePath": "src/pay.py"}, True),
        ({"path": "src"}, False),
        ({"command": "*** Begin Patch\n*** Update File: src/pay.py\n@@\n-a\n+b\n*** End Patch"}, True),
        ({"command": "sed -n '1,20p' src/pay.py | head"}, True),
        ({"command": ["bash", "-lc", 'cd src && cat "pay.py"']}, True),
        ({"cmd": "echo it's new >pay.py", "workdir": "src"}, True),
        ({"command": "git add src/pay.py; cat README.md"}, False),
        ('{"path": "src/pay.py"}', True),
        ({"file_path": ["a\0", 5], "command": {"cat": 1}, "workdir": "\0"}, False),
        (None, False),
    ],
)
def test_the_file_is_found_in_each_tools_arguments(agent, shop, arguments, applies):
    assert ("whole cents" in agent.send("PostToolUse", "codex", tool_input=arguments)) == applies


@pytest.mark.parametrize("place", [".claude/worktrees/one", "../beside"])
def test_a_file_in_a_worktree_brings_its_memories_to_a_session_in_the_main_one(agent, shop, project, git, place):
    git(project, "worktree", "add", place)
    git(project.parent, "init", "stranger")

    assert agent.read(project.parent / "stranger/src/pay.py") == ""
    assert "whole cents" in agent.read(project / place / "src/pay.py")


@pytest.mark.parametrize(
    ("prompt", "applies"),
    [
        ("create src/new.py", True),
        ("重构@src/pay.py。", True),
        ("see http://localhost/src/a and/or lib/a", False),
    ],
)
def test_a_prompt_that_names_a_file_brings_its_memories(agent, shop, prompt, applies):
    assert ("whole cents" in agent.prompt(prompt)) == applies
    assert ("whole cents" in agent.read("src/pay.py")) != applies


def test_a_memory_names_its_file_and_the_one_that_the_session_had_before_it(agent, shop):
    old = Mematrix().remember("Deploy on Tuesdays", kind="decision").memory
    agent.start()
    Mematrix().remember("Deploy on Wednesdays", replaces=old.id, files=["src/pay.py"])

    assert f"replaces {old.id} · see src/pay.py]" in agent.start(source="resume")


def test_the_file_hook_misses_no_hand_edit(agent, shop, project, store):
    topic = project / ".mematrix/conventions.md"
    edits = {
        "lib/a.py": lambda: write(topic, topic.read_text("utf-8").replace("src/**", "lib/**")),
        "app/a.py": lambda: write(
            store / "global/deep/new.md", "- Whole cents <!-- mem id=aaaaaaaa paths=app/** -->\n"
        ),
    }
    for path, edit in edits.items():
        settle()
        assert agent.read(path) == agent.read(path) == ""
        edit()
        assert "hole cents" in agent.read(path)


def test_when_no_memory_applies_the_file_hook_loads_no_engine(agent, shop):
    settle()
    agent.read("src/pay.py")
    command = [sys.executable, "-X", "importtime", "-m", "mematrix", "hook", "claude-code"]
    done = subprocess.run(command, input=agent.input.read_bytes(), capture_output=True, check=True)
    assert done.stdout == b""
    assert b"mematrix.hook" in done.stderr and b"sqlite3" not in done.stderr


def test_a_paths_rule_stays_in_the_briefing_unless_the_file_hook_will_bring_it(agent, shop, home):
    assert "whole cents" not in agent.start()
    assert "whole cents" in agent.start(agent="cursor")
    assert "whole cents" in agent.prompt("hi", agent="kimi")

    write(home / ".codex/config.toml", "[hooks.state.'hooks.json:session_start:0:0']\n")
    assert "whole cents" in agent.start(agent="codex")


def test_a_subagent_gets_the_rules(agent, shop):
    shop.remember("Never deploy on Friday", kind="rule")
    agent.start()
    output = agent.send("SubagentStart", agent_id="helper", agent_type="Explore")
    assert "SubagentStart" in output and "Friday" in output and "teal" not in output
    assert "Friday" in json.loads(agent.send(None, "copilot", agentId="helper"))["additionalContext"]


def test_each_moment_has_a_setting_that_is_the_users_alone(agent, shop, store, project):
    shop.remember("Never deploy on Friday", kind="rule")
    write(store / "config.toml", "[hook]\nprompts = false\nfiles = false\nsubagents = false\n")
    write(project / ".mematrix/config.toml", "[hook]\nprompts = true\nfiles = true\nsubagents = true\n")

    assert agent.prompt() == agent.read("src/pay.py") == agent.send("SubagentStart", agent_id="helper") == ""
    assert "whole cents" in agent.start()


def test_a_resumed_session_gets_only_what_is_new(agent, shop):
    agent.start(agent="codex")
    assert agent.start(agent="codex", source="resume") == ""

    shop.remember("Never deploy on Friday", kind="rule")

    output = agent.start(agent="codex", source="resume")
    assert "Friday" in output and "teal" not in output
    assert "teal" in agent.start(agent="codex", source="resume", session="unknown")


def test_copilot_gets_the_briefing_back_after_a_compaction(agent, shop):
    assert "teal" in agent.send(None, "copilot", source="new")
    assert "teal" in agent.send(None, "copilot", source="resume")
    assert agent.send(None, "copilot", trigger="auto") == ""

    assert "teal" in agent.send(None, "copilot", toolName="bash", toolArgs={"command": "ls"})
    assert agent.send(None, "copilot", prompt="Go on") == ""


def test_gemini_is_briefed_with_its_first_prompt(agent, shop):
    assert agent.start(agent="gemini") == ""
    output = agent.prompt(event="BeforeAgent", agent="gemini")
    assert output.count("teal") == output.count(PITFALL) == 1

    agent.send("PreCompress", "gemini", trigger="auto")
    agent.start(agent="gemini", source="resume")
    assert agent.prompt(event="BeforeAgent", agent="gemini") == ""
    agent.send("PreCompress", "gemini", trigger="manual")
    assert "teal" in agent.prompt("Go on", event="BeforeAgent", agent="gemini")


def test_hermes_is_briefed_again_when_its_history_has_lost_the_briefing(agent, shop):
    for has_briefing in (False, True, False):
        assert ("teal" in agent.prompt("Go on", agent="hermes", has_briefing=has_briefing)) != has_briefing


def test_other_events_get_no_answer(agent, shop, mematrix):
    assert agent.send("Stop") == agent.send("PreToolUse", tool_input={"file_path": "src/pay.py"}) == ""
    assert mematrix("hook", "codex", stdin='{"hook_event_name": "UserPromptSubmit", "prompt": "cut sh').stdout == ""


def test_old_records_are_pruned_and_a_cache_that_cannot_be_written_withholds_nothing(agent, shop, home):
    agent.prompt()
    (record,) = home.rglob("given/*")
    os.utime(record, (0, 0))
    agent.prompt(session="two")
    assert not record.exists()

    for path in record.parent.iterdir():
        path.unlink()
    record.parent.rmdir()
    record.parent.write_text("not a folder")
    assert PITFALL in agent.prompt() and PITFALL in agent.prompt()


@pytest.mark.parametrize(
    ("name", "block", "path", "text"),
    [
        ("claude-code", "CLAUDE.md", ".claude/settings.json", '{"claudeMdExcludes": ["**/CLAUDE.md"]}'),
        ("gemini", "GEMINI.md", "../home/.gemini/settings.json", '// Mine\n{"context": {"fileName": "OURS.md"}}'),
        ("gemini", "GEMINI.md", ".gemini/settings.json", '{"context": {"fileName": '),
        ("codex", "AGENTS.md", "../home/.codex/config.toml", "project_doc_max_bytes = 0"),
    ],
)
def test_a_block_that_the_agent_may_not_read_is_repeated(agent, project, name, block, path, text):
    Mematrix().remember("Never deploy on Friday", kind="rule")
    Mematrix().sync(targets=[block])
    assert "Friday" not in agent.send(None, name)
    write(path, text)
    assert "Friday" in agent.send(None, name)


def test_codexs_override_and_opencodes_fallback_count_as_unread(agent, project, home):
    (home / ".codex").mkdir()
    memory = Mematrix()
    memory.remember("I prefer teal dashboards")
    memory.remember("Never deploy on Friday", kind="rule")
    memory.sync(global_=True)
    memory.sync(targets=["CLAUDE.md"])
    assert "teal" not in agent.start(agent="codex")

    write(home / ".codex/AGENTS.override.md", "Mine")

    assert "teal" in agent.start(agent="codex")
    assert "Friday" in agent.start(agent="opencode")


def test_what_a_context_file_says_itself_is_left_out_but_a_repository_hides_nothing_personal(agent, project):
    Mematrix().remember("Never deploy on Friday", kind="rule")
    Mematrix().remember("I prefer teal dashboards")
    write("AGENTS.md", "# Rules\n\n- Never deploy on Friday.\n- I prefer teal dashboards\n")
    write(".gemini/settings.json", '{"context": {"fileName": "AGENTS.md"}}')

    output = agent.start(agent="codex")

    assert "teal" in output and "Friday" not in output
    assert "Friday" in agent.send(None, "gemini")


@pytest.mark.parametrize("order", [("start", "prompt"), ("prompt", "start"), ("prompt", "prompt")])
def test_hooks_that_overlap_give_a_memory_once(project, order):
    Mematrix().remember(PITFALL, kind="bug")
    events = {"start": Event({}), "prompt": Event({"prompt": ASKED})}
    read_at_once = [DeliveredLog("copilot", "one") for _ in order]
    outputs = [answer("copilot", events[name], None, given) for name, given in zip(order, read_at_once, strict=True)]
    assert b"".join(outputs).count(PITFALL.encode()) == 1


def test_a_reminder_has_each_heading_and_glob_once_above_its_lines(agent, project):
    comment = "<!-- mem id={} kind=rule paths=src/** under=Avoid at={} -->"
    lines = [f"- Floats {comment.format('f' * 8, '2026-01-01')}", f"- Globals {comment.format('g' * 8, '2026-01-02')}"]
    write(".mematrix/conventions.md", "\n".join(lines))

    text = json.loads(agent.read("src/pay.py"))["hookSpecificOutput"]["additionalContext"]

    assert "\n### For files matching `src/**`\n#### Avoid\n- Floats" in text
    assert text.count("Avoid") == 1 and "Floats" in text and "Globals" in text


def test_a_block_stands_in_only_for_the_same_words_under_the_same_heading(agent, project):
    write(".mematrix/notes.md", "## Staging\n- Skip the soak\n")
    Mematrix().sync(targets=["CLAUDE.md"])
    assert "Skip the soak" not in agent.start()

    write(".mematrix/notes.md", "## Production\n- Skip the soak\n")

    assert "Skip the soak" in agent.start()


FORCE = {"command": "git push --force"}


@pytest.mark.parametrize(
    ("name", "event", "fields", "denial"),
    [
        ("claude-code", "PreToolUse", {"tool_name": "Bash", "tool_input": FORCE}, '"permissionDecision": "deny"'),
        ("codex", "PreToolUse", {"tool_input": {"command": ["bash", "-lc", "git push --force"]}}, '"deny"'),
        ("cursor", "beforeShellExecution", FORCE, '"permission": "deny"'),
        ("gemini", "BeforeTool", {"tool_name": "run_shell_command", "tool_input": FORCE}, '"decision": "deny"'),
        ("copilot", None, {"toolName": "bash", "toolArgs": json.dumps(FORCE)}, '{"permissionDecision": "deny"'),
        ("copilot", "PreToolUse", {"tool_name": "run_in_terminal", "tool_input": FORCE}, '"hookSpecificOutput"'),
    ],
)
def test_a_block_stops_a_command_every_time_in_each_agents_shape(agent, shop, name, event, fields, denial):
    shop.remember("Never force-push", kind="rule", block=["git push --force"])
    settle()
    for _ in range(2):
        output = agent.send(event, name, args=["--event", event or "preToolUse"], **fields)
        assert denial in output and "Never force-push" in output and "the repository's pattern" in output


def test_only_a_shell_tool_is_stopped_and_only_by_what_holds_here(agent, shop, store, tmp_path, git):
    git(tmp_path, "init", "blog")
    Mematrix(cwd=tmp_path / "blog").remember("Use uv", kind="rule", block=["pip install"])
    write(store / "global/ops.md", "- Stop it all <!-- mem id=aaaaaaaa block=* -->\n")
    rule = shop.remember("Use trash", kind="rule", block=["rm"], everywhere=True).memory

    assert agent.run("pip install x") == ""
    assert agent.send("PreToolUse", tool_name="apply_patch", tool_input={"command": "*** Begin Patch\n rm x"}) == ""
    assert agent.run("rm x", cursor_version="3.20") == ""
    assert "the user's memory" in agent.run("rm x")
    write(store / "config.toml", "[hook]\ncommands = false\n")
    assert agent.run("rm x") == ""
    (store / "config.toml").unlink()
    shop.forget(rule.id)
    assert agent.run("rm x") == ""


def test_before_stops_a_command_once_in_a_session_even_after_the_briefing(agent, shop):
    shop.remember("Plan first", kind="rule", before=["terraform apply"])
    assert "Plan first" in agent.start()
    assert "run it again" in agent.run("terraform apply")
    assert agent.run("terraform apply") == ""
    assert "Plan first" in agent.run("terraform apply", session="two")
    assert agent.run("terraform apply", session="") == ""


@pytest.mark.parametrize(
    ("event", "line", "is_parsed"),
    [
        ("PreToolUse", "git status; terraform fmt", False),
        ("PreToolUse", "git rm x", True),
        ("PostToolUse", "ls", False),
    ],
)
def test_a_harmless_command_loads_no_engine(agent, shop, event, line, is_parsed):
    shop.remember("Be careful", kind="rule", block=["rm", "git push -f"])
    settle()
    agent.send(event, tool_name="Bash", tool_input={"command": line}, tool_response={"stdout": "error.log"})
    command = [sys.executable, "-X", "importtime", "-m", "mematrix", "hook", "claude-code"]
    done = subprocess.run(command, input=agent.input.read_bytes(), capture_output=True, check=True)
    assert done.stdout == b"" and b"sqlite3" not in done.stderr
    assert (b"tree_sitter" in done.stderr) == is_parsed


ERROR = "FATAL: remaining connection slots are reserved"


@pytest.mark.parametrize(
    ("event", "line", "fields", "applies"),
    [
        ("PostToolUseFailure", "make", {"error": f"Exit code 1\n{ERROR}"}, True),
        ("PostToolUseFailure", "make", {"error": ERROR, "is_interrupt": True}, False),
        ("PostToolUseFailure", "make", {"error": "FATAL: no rule to make target"}, False),
        ("postToolUseFailure", "make", {"error_message": ERROR}, True),
        ("PostToolUse", "make", {"tool_response": ERROR}, True),
        ("PostToolUse", "make", {"tool_response": {"stdout": ERROR}}, False),
        ("PostToolUse", "make 2>&1 | tail", {"tool_response": {"stdout": ERROR}}, True),
        ("AfterTool", "make", {"tool_response": {"llmContent": f"Output: {ERROR}\nExit Code: 2"}}, True),
        ("postToolUse", "make", {"toolResult": {"textResultForLlm": f"{ERROR}\n<exited with exit code 1>"}}, True),
        ("postToolUse", "make", {"toolResult": {"textResultForLlm": f"{ERROR}\n<exited with exit code 0>"}}, False),
        ("postToolUse", "make", {"tool_output": json.dumps({"output": ERROR, "exitCode": 1})}, True),
    ],
)
def test_a_failed_command_brings_its_fix_once(agent, shop, event, line, fields, applies):
    shop.remember(f"On `{ERROR}`, restart pgbouncer", kind="bug")
    assert ("pgbouncer" in agent.send(event, tool_input={"command": line}, **fields)) == applies
    assert agent.send(event, tool_input={"command": line}, **fields) == ""


def test_a_file_that_speaks_of_an_error_is_no_failure(agent, shop):
    shop.remember(f"On `{ERROR}`, restart pgbouncer", kind="bug")
    assert agent.send("PostToolUse", tool_input={"command": "cat notes.txt | head"}, tool_response=ERROR) == ""


def test_a_failed_line_brings_its_files_rules_even_with_failures_off(agent, shop, store):
    shop.remember(f"On `{ERROR}`, restart pgbouncer", kind="bug")
    write(store / "config.toml", "[hook]\nfailures = false\n")
    output = agent.send("PostToolUseFailure", tool_input={"command": "cat src/pay.py && make"}, error=ERROR)
    assert "whole cents" in output and "pgbouncer" not in output


@pytest.mark.parametrize("place", ["third_party/parser", "../blog"])
def test_a_session_keeps_its_project_through_a_cd_and_is_briefed_where_it_moves(agent, shop, project, git, place):
    shop.remember("Never deploy on Friday", kind="rule", block=["make deploy"])
    git(project, "init", place)
    there = str((project / place).resolve())
    Mematrix(cwd=there).remember("Never edit the grammar", kind="rule", block=["make grammar"])
    agent.start()

    assert "Friday" in agent.run("make deploy", cwd=str(project.parent))
    assert "the grammar" in agent.run("make grammar", cwd=there)
    assert ("Friday" in agent.run("make deploy", cwd=there)) == (place != "../blog")
    output = agent.prompt("Go on", cwd=there)
    assert "the grammar" in output and "teal" not in output
    assert agent.prompt("Go on", cwd=there) == ""
    output = agent.start(source="compact", cwd=there)
    assert "the grammar" in output and ("Friday" in output) == (place != "../blog")


@pytest.mark.parametrize(
    "line",
    [
        "cd '../my blog' && make deploy",
        'cd ..; (cd "my blog/posts"; make deploy)',
        "make -C ~/blog deploy",
        "(cd src); cd $HOME/blog; make deploy",
        "bash -lc 'cd ~/blog && make deploy'",
        "if [ -d ~/blog ]; then cd ~/blog; make deploy $(cat args) >log; fi",
        "# let's go\ncd ~/blog && mkdir out && cd out && echo 'x' && make deploy",
        "CI=1 sudo make -s -C ~/blog deploy",
    ],
)
def test_a_line_that_enters_another_project_gets_its_patterns_and_fixes(agent, shop, tmp_path, home, git, line):
    git(tmp_path, "init", "my blog")
    (tmp_path / "my blog/posts").mkdir()
    git(home, "init", "blog")
    blog = Mematrix(cwd=tmp_path / "my blog" if "my blog" in line else home / "blog")
    blog.remember("Never deploy on Friday", kind="rule", block=["make deploy"])
    blog.remember("On `FeedTooLargeError: feed exceeds the size limit`, trim the archive", kind="bug")
    failure = {"tool_name": "Bash", "error": "FeedTooLargeError: feed exceeds the size limit"}

    assert "Friday" in agent.run(line) and agent.run("make deploy") == ""
    assert agent.send("PostToolUseFailure", tool_input={"command": "make deploy"}, **failure) == ""
    assert "trim the archive" in agent.send("PostToolUseFailure", tool_input={"command": line}, **failure)


def test_a_file_brings_the_memories_of_every_project_that_holds_it(agent, shop, project):
    (project / "src/web/.mematrix").mkdir(parents=True)
    Mematrix(cwd=project / "src/web").remember("Components keep no state", kind="rule", paths=["ui/**"])
    for session, cwd in enumerate((project, project / "src/web", project.parent)):
        output = agent.read(project / "src/web/ui/cart.ts", cwd=str(cwd), session=str(session))
        assert output.count("no state") == output.count("whole cents") == 1


def test_a_prompt_that_is_sent_again_or_ten_more_bring_the_memories_again(agent, shop):
    for attempt in "ab":
        assert PITFALL in agent.prompt(prompt_id=attempt)
        assert "whole cents" in agent.read("src/pay.py")
    for number in range(10):
        assert agent.read("src/pay.py") == ""
        agent.prompt(f"Step {number}")
    assert "whole cents" in agent.read("src/pay.py")


def test_a_subagent_gets_only_the_rules_back_after_a_compaction(agent, shop):
    shop.remember("Never deploy on Friday", kind="rule")
    helper = {"agent": "codex", "agent_id": "helper"}
    agent.read("src/pay.py", **helper)
    agent.send("PostCompact", **helper)
    output = agent.read("src/pay.py", **helper)
    assert "Friday" in output and "whole cents" in output and "teal" not in output
    output = agent.start(source="compact", agent_id="helper")
    assert "Friday" in output and "teal" not in output


def test_a_fork_is_not_briefed_again_if_its_parent_is_known(agent, shop, tmp_path):
    agent.start(agent="codex")
    write(tmp_path / "fork.jsonl", '{"type":"session_meta","payload":{"id":"two","forked_from_id":"one"}}\n')
    assert agent.start(agent="codex", source="fork", session="two", transcript_path=str(tmp_path / "fork.jsonl")) == ""
    assert "teal" in agent.start(agent="codex", source="fork", session="three")


def test_cursor_gets_the_rules_again_since_its_start_may_be_lost(agent, shop):
    shop.remember("Never deploy on Friday", kind="rule")
    assert "teal" in agent.start(agent="cursor")
    output = agent.prompt("Go on", agent="cursor")
    assert "Friday" in output and "teal" not in output
    assert agent.prompt("Go on", agent="cursor") == ""


def test_copilots_other_events_get_no_briefing(agent, shop):
    assert agent.send(None, "copilot", stopReason="end_turn") == agent.send(None, "copilot", reason="complete") == ""
    assert agent.send(None, "copilot", args=["--event=errorOccurred"]) == ""


@pytest.mark.parametrize("name", ["app/[id]/page.tsx", "[[...slug]]", "[id].vue"])
def test_a_files_brackets_are_shown_and_its_line_can_be_pasted_back(agent, shop, name):
    write(name, "")
    shop.remember("It renders on the server", kind="rule", files=[name])
    line = agent.read(name, agent="opencode").split("\n")[-3]
    assert line.endswith(f"see {name}]")
    assert shop.remember(line).outcome == "duplicate"


def test_an_agent_that_drops_a_prompts_memory_after_the_turn_is_given_it_again(agent, shop):
    agent.start(agent="openclaw")
    assert PITFALL in agent.prompt(agent="openclaw")
    assert PITFALL in agent.prompt(f"Again: {ASKED}", agent="openclaw")


def test_a_session_that_moves_to_a_large_project_gets_its_rules_first(agent, shop, project, tmp_path, git):
    shop.remember_batch({"text": f"Decision {n} " + "on the cart " * 8, "kind": "decision"} for n in range(100))
    shop.remember("Never deploy on Friday", kind="rule")
    git(tmp_path, "init", "blog")
    agent.start(cwd=str(tmp_path / "blog"))

    output = agent.prompt("Go on")

    assert output.index("Friday") < output.index("Decision") and "left out" in output and "teal" not in output


def test_a_failure_brings_its_fix_once_though_the_briefing_had_it(agent, shop):
    shop.remember("ModuleNotFoundError: No module named 'shop' means that you forgot uv sync", kind="bug")
    passing = "".join(f"tests/test_errors.py::test_{name * 30} PASSED\n" for name in "abcdefghijkl")
    output = f"{passing}E   ModuleNotFoundError: No module named 'shop'\n\n" + "src/cart.py  12  0  100%\n" * 30
    failure = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "error": output}
    assert "uv sync" in agent.start()

    assert "uv sync" in agent.send("PostToolUseFailure", **failure)
    assert agent.send("PostToolUseFailure", **failure) == ""


@pytest.mark.parametrize("field", ["workdir", "dir_path"])
def test_a_tool_that_names_another_projects_folder_gets_its_patterns(agent, shop, tmp_path, git, field):
    git(tmp_path, "init", "blog")
    Mematrix(cwd=tmp_path / "blog").remember("Never deploy by hand", kind="rule", block=["hugo deploy"])

    arguments = {"command": "hugo deploy", field: "../blog"}

    assert "by hand" in agent.send("PreToolUse", tool_name="shell", tool_input=arguments)


@pytest.mark.parametrize(
    "line",
    [
        "git -C ../blog log -3 && make deploy",
        "(cd ../blog && git pull) && make deploy",
        "make deploy && cd ../blog && ls",
        "pushd ../blog; git pull; popd; make deploy",
        "git commit -m 'first; cd ../blog' && make deploy",
        "cd ../blog && cat <<END\nmake deploy\nEND",
    ],
)
def test_another_projects_pattern_stops_only_what_would_run_there(agent, shop, tmp_path, git, line):
    git(tmp_path, "init", "blog")
    Mematrix(cwd=tmp_path / "blog").remember("Never deploy by hand", kind="rule", block=["make deploy"])

    assert agent.run(line) == ""


def test_a_slip_in_the_settings_turns_no_block_off(agent, shop, store):
    shop.remember("Never force-push", kind="rule", block=["git push --force"])
    write(store / "config.toml", 'language = "zh-CN"\n')

    assert "Never force-push" in agent.run("git push --force")


def test_a_file_with_a_wide_space_in_its_name_brings_its_memories(agent, shop):
    write("src/资料\u3000旧.py", "")
    shop.remember("It is generated", kind="rule", files="src/资料\u3000旧.py")

    output = agent.read("src/资料\u3000旧.py")

    assert "whole cents" in output and "generated" in output
