"""What agents were given and what changed, from the hooks to `activity`, `doctor` and the dashboard."""

import json
import os
import shutil
import time
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from interfaces.test_dashboard import Tab, words

from mematrix import Mematrix
from mematrix.store.disk import journal
from mematrix.store.disk.folders import cache_folder, state_folder

LONG_AGO = datetime.now().astimezone() - timedelta(days=200)


@pytest.fixture
def hook(mematrix):
    def run(event, session="s1", agent="claude-code", **fields):
        fields = {"hook_event_name": event, "session_id": session, "cwd": os.getcwd(), **fields}
        return mematrix("hook", agent, stdin=json.dumps(fields)).stdout

    return run


def happened(**options):
    return [(one.event, one.by, one.memory.text) for one in reversed(Mematrix().activity(**options).events)]


def on_record():
    return "".join(path.read_text() for path in Path(state_folder()).glob("activity-*/*"))


def test_a_memory_is_followed_from_a_hook_to_the_command_and_the_page(mematrix, project, hook):
    rule = Mematrix().remember("Never force-push <main>", kind="rule", block=["git push -f"]).memory
    Mematrix().remember("Plan first", kind="rule", before=["terraform apply"])
    briefing = json.loads(hook("SessionStart"))["hookSpecificOutput"]["additionalContext"]
    hook("UserPromptSubmit", prompt="a private question")
    for command in ("terraform apply private.plan", "git push -f private"):
        hook("PreToolUse", tool_name="Bash", tool_input={"command": command})

    events = mematrix.json("activity", "--session", "s1")["events"]
    assert [(one["event"], one["moment"]) for one in events] == [
        ("blocked", "command"),
        ("held", "command"),
        *[("given", "start")] * 2,
    ]
    assert events[0]["memory"]["id"] == rule.id and events[-1]["bytes"] == len(briefing.encode())
    assert "Claude Code · shop · session s1" in mematrix("activity").stdout
    assert happened(agent="codex") == [] and "private" not in on_record()
    tab = Tab(None)
    assert "Blocked a command · 1 memory Never force-push <main>" in words(tab.get("/activity"))
    assert ", in Claude Code" in words(tab.get(f"/memory/{rule.id}"))


def test_each_command_is_one_change_with_its_doer(repo):
    codex, user = Mematrix(source="codex"), Mematrix()
    first = codex.remember("We deploy on Fridays").memory
    user.edit(first.id, text="We deploy on Mondays")
    second = codex.remember("We deploy daily", replaces=first.id).memory
    user.forget(second.id)
    user.restore(second.id)

    assert sorted(one[:2] for one in happened()) == [
        *[("added", "codex")] * 2,
        ("edited", "user"),
        ("forgotten", "user"),
        ("replaced", "codex"),
        ("restored", "user"),
    ]


def test_a_pull_names_who_removed_what_and_a_switch_of_branch_blames_nobody(project, git, tmp_path, monkeypatch):
    Mematrix().remember("Never deploy on Fridays", kind="rule")
    git(project, "add", "-A")
    git(project, "commit", "-m", "Rule")
    git(tmp_path, "clone", project, "mine")
    monkeypatch.chdir(mine := tmp_path / "mine")
    shutil.rmtree(state_folder())
    assert happened() == []

    (project / ".mematrix/conventions.md").write_text("# Conventions\n\n- Squash before merging\n")
    git(project, "commit", "-am", "Tidy", "--author", "Priya <p@example.com>")
    git(mine, "pull")
    pulled = {("removed", "Priya", "Never deploy on Fridays"), ("added", "Priya", "Squash before merging")}
    assert set(happened()) == pulled

    for target in ("HEAD~", "main"):
        git(mine, "checkout", target)
        Mematrix().recall()
    assert [one[:2] for one in happened()[2:]] == [("switched", None)] * 4


def test_a_line_is_shown_with_the_heading_that_reverses_it_even_once_it_is_gone(mematrix, project):
    Mematrix().recall()
    for text in ("## Never\n\n- force-push\n", "# Conventions\n"):
        (project / ".mematrix/conventions.md").write_text(text)
        Mematrix().recall()

    for shown in (mematrix("activity").stdout, words(Tab(None).get("/activity"))):
        assert "Removed · 1 memory" in shown and shown.count('Under "Never": force-push') == 2


def test_a_rebuilt_index_adds_nothing(repo, hook):
    Mematrix(now=lambda: LONG_AGO).remember("Fixed the login page", kind="note")
    Mematrix().remember("I prefer tabs")
    shutil.rmtree(cache_folder())
    hook("SessionStart")
    assert [one for one in happened() if one[0] != "given"] == [("added", "user", "I prefer tabs")]


def test_nothing_purged_secret_or_of_another_project_is_shown(project, hook, tmp_path, git, monkeypatch):
    memory, token = Mematrix(), f"ghp_{'a1B2c3' * 6}"
    gone = memory.remember("The merger is with Initech", kind="decision").memory
    secret = memory.remember(f"The token is {token}", kind="decision", allow_secret=True).memory
    memory.remember("The staging box is slow", private=True)
    hook("SessionStart")
    memory.forget(gone.id, secret.id)
    memory.forget(gone.id, purge=True)
    assert not any(text in on_record() + str(happened()) for text in ("Initech", token))

    git(tmp_path, "init", "other")
    monkeypatch.chdir(tmp_path / "other")
    assert happened() == []
    assert ("given", None, "The staging box is slow") in happened(all_projects=True)


def test_the_record_is_private_bounded_and_kept_for_30_days(memory, clock, monkeypatch):
    monkeypatch.setattr(journal, "_FILE_BYTES", 300)
    for number in range(12):
        memory.remember(f"I own {number} cats", force=True)
    assert 2 < len(events := memory.activity().events) < 8 and events[0].memory.text == "I own 11 cats"
    assert os.name == "nt" or not any(one.stat().st_mode & 0o077 for one in Path(state_folder()).glob("activity-*/*"))
    clock.advance(days=31)
    assert memory.activity().events == () and on_record() == ""


@pytest.mark.parametrize("track", [True, False])
def test_a_briefing_keeps_a_memory_from_fading_and_only_a_need_is_a_hit(project, hook, store, track):
    old = Mematrix(now=lambda: LONG_AGO)
    name = old.remember("My name is Lin", to="profile").memory
    pitfall = old.remember("The cache needs a restart", kind="bug", paths=["src/**"]).memory
    (store / "config.toml").write_text(f"track = {str(track).lower()}\n")
    Mematrix().install("claude-code")
    hook("SessionStart")
    hook("PostToolUse", tool_name="Read", tool_input={"file_path": str(project / "src/a.py")})

    found = [Mematrix().show(one.id, track=False).memory.confidence for one in (name, pitfall)]
    assert found == [0.8, 0.82] if track else max(found) < 0.5
    assert not Mematrix().review().findings


def test_a_memory_in_a_synced_block_is_not_fading(project, hook):
    chosen = Mematrix(now=lambda: LONG_AGO).remember("Chose Postgres for orders", kind="decision").memory
    assert [one.check for one in Mematrix().review().findings] == ["fading"]
    Mematrix().sync()
    assert not Mematrix().review().findings
    assert "Postgres" not in hook("SessionStart", agent="codex")
    assert Mematrix().show(chosen.id, track=False).memory.confidence == 0.8


@pytest.mark.parametrize("kind", ["bug", "decision"])
def test_what_was_taught_first_stays_in_a_full_briefing(project, hook, kind):
    lines = [{"text": f"Service {n} needs its queue {n} drained first", "kind": kind} for n in range(400)]
    Mematrix().remember_batch(lines)
    briefing = hook("SessionStart")
    assert "Service 0 " in briefing and "Service 399 " in briefing and "Service 200 " not in briefing

    assert "Service 200 " in hook("UserPromptSubmit", prompt="Does service 200 need its queue 200 drained first?")
    assert "Service 200 " in hook("SessionStart", session="s2")


def test_doctor_says_when_hooks_last_ran_and_notices_sessions_without_them(mematrix, repo, home, hook):
    Mematrix().install("claude-code")
    assert Mematrix().doctor().hooks["claude-code"] is None
    hook("SessionStart")
    started = datetime.now().astimezone().isoformat()
    row = {"type": "user", "message": {"content": "Hi"}, "cwd": str(repo), "sessionId": "s1", "timestamp": started}
    (folder := home / ".claude/projects/p").mkdir(parents=True)
    (folder / "s1.jsonl").write_text(f"{json.dumps(row)}\n")
    assert "hooks-silent" not in [one.check for one in Mematrix().doctor().findings]

    os.utime(next(Path(state_folder()).glob("activity-*/ran-*")), (time.time() - 40 * 86400,) * 2)
    printed = mematrix("doctor").stdout
    assert "Claude Code's hooks last ran on" in printed and "Claude Code has had 1 session since" in printed


def test_a_look_at_the_briefing_is_no_delivery(mematrix, project):
    Mematrix().remember("Never force-push", kind="rule")

    assert "force-push" in mematrix("hook", "opencode").stdout
    assert happened(agent="opencode") == []


def test_what_was_given_says_if_it_has_been_edited_since(mematrix, project, hook):
    rule = Mematrix().remember("Never deploy on Fridays", kind="rule").memory
    hook("SessionStart")
    Mematrix().edit(rule.id, text="Always deploy on Fridays")
    hook("SessionStart", session="s2")

    assert "Fridays (edited since)" in mematrix("activity", "--session", "s1").stdout
    assert "edited since" not in mematrix("activity", "--session", "s2").stdout
    assert "Fridays (edited since)" in words(Tab(None).get("/activity"))
