"""A block after its first sync: edits, formatters, merges, refreshes, purges, the user's own files and the hook."""

import os
import subprocess
import sys
from pathlib import Path

import mdformat
import pytest

from mematrix import Mematrix
from mematrix.features.blocks.upkeep import states
from mematrix.features.briefing.delivered import DeliveredLog
from mematrix.features.caller import Caller
from mematrix.hook.answer import answer
from mematrix.hook.event import Event

END = "<!-- MEMATRIX:END"


def read(name):
    return Path(name).read_text(encoding="utf-8")


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())


def change(name, old, new):
    assert old in read(name)
    write(name, read(name).replace(old, new))


def shared(memory):
    return {(one.kind, one.text) for one in memory.list(scope="project").memories}


@pytest.fixture
def shop(project, memory):
    memory.remember("Never deploy on Friday", kind="rule")
    memory.remember("Redis queues", kind="rejected", reason="they lost jobs")
    memory.sync()
    return memory


@pytest.fixture
def agents(home, monkeypatch, tmp_path):
    """Claude Code and OpenCode are installed, and no other agent is."""
    from mematrix.agents.registry import Agent

    monkeypatch.setattr(Agent, "is_present", lambda self, environ: self.folder(environ).is_dir())
    for name in (".claude", ".config/opencode"):
        (home / name).mkdir(parents=True)
    return home / ".claude/CLAUDE.md", home / ".config/opencode/AGENTS.md"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (END, f"Use pnpm\n{END}"),
        ("Friday", "Monday"),
        ("-->\n\n### Tried", "--> or Saturday\n\n### Tried"),
        ("### Rules", "### Rules for juniors"),
        (END, f"<!-- ask Lin -->\n{END}"),
        (END, f"```\nmake test\n{END}"),
    ],
)
def test_what_is_typed_in_a_block_stops_sync_until_it_is_discarded(shop, old, new):
    clean = read("AGENTS.md")
    change("AGENTS.md", old, new)
    typed = read("AGENTS.md")
    for options in ({}, {"check": True}, {"remove": True, "targets": "AGENTS.md"}):
        assert not shop.sync(**options).ok
        assert "AGENTS.md:" in shop.warnings[0] and "--adopt" in shop.warnings[0]
    assert read("AGENTS.md") == typed
    assert shop.sync(force=True).ok and read("AGENTS.md") == clean


def test_adopting_makes_memories_of_typed_lines(mematrix, shop):
    before = shared(shop)
    change("AGENTS.md", "### Rules\n", "### Rules\n- Ask before deleting — Why: no backups\n")
    change("AGENTS.md", "Friday", "Monday")
    change("AGENTS.md", END, f"- 用 pnpm\n<!-- ask Lin -->\n## Staging\nIt resets at night\n## Loose end\n{END}")
    change("CLAUDE.md", END, f"- 用 pnpm\n{END}")

    assert "Would adopt: 用 pnpm" in mematrix("sync", "--adopt", "--dry-run").stdout
    assert shared(shop) == before
    assert not mematrix("sync", "--adopt").stderr

    assert shared(shop) - before == {
        ("rule", "Ask before deleting"),
        ("rule", "Never deploy on Monday"),
        *(("fact", text) for text in ("用 pnpm", "<!-- ask Lin -->", "It resets at night", "Loose end")),
    }
    assert "Ask before deleting — Why: no backups" in read("GEMINI.md") and "#### Staging" in read("GEMINI.md")
    assert read("AGENTS.md") == read("CLAUDE.md") == read("GEMINI.md")


def test_a_typed_secret_is_neither_adopted_nor_lost(shop):
    change("AGENTS.md", END, f"- Use pnpm\n- DB_PASSWORD=made-up-Value-123\n{END}")
    result = shop.sync(adopt=True)
    assert not result.ok and not result.adopted
    assert "made-up" in read("AGENTS.md") and "made-up" not in "".join(shop.warnings) + read("CLAUDE.md")


def test_a_memory_deleted_by_hand_is_no_typed_line(shop):
    write(".mematrix/conventions.md", "# Conventions\n")
    assert not shop.sync(check=True).ok
    assert shop.sync().ok and "Friday" not in read("AGENTS.md")


def test_a_line_deleted_from_the_block_comes_back(shop):
    clean = read("AGENTS.md")
    write("AGENTS.md", "".join(line for line in clean.splitlines(True) if "Friday" not in line))
    assert shop.sync().ok and read("AGENTS.md") == clean


def test_an_edit_to_a_memorys_spacing_alone_reaches_the_block(shop):
    shop.edit(shop.workspace_add("Run make test").memory.id, text="Run `make test`")
    assert "Run `make test`" in read("AGENTS.md")


@pytest.mark.parametrize("wrap", ["keep", "no", 20, 72])
def test_a_formatters_reflow_is_no_edit(shop, wrap):
    for text in (
        "Keep *all* of __init__.py, a_b * c - d > 1. [x] &lt; & <b> in src/**/*.py, and install @acme/ui first",
        "周五不发布新版本，因为周末没有人值班。" * 4,
        "Steps:\n\n1. Build\n2. Ship\n   * slowly\n\n> Quoted for a good long while, so that it wraps\n\n---\n[a]: b",
        'Run:\n```js\nconst a = "x"\n```\n| a | b |\n|---|---|\n| 1 | 2 |',
        "Markers look like <!-- MEMATRIX:END --> and seals like <!--0123abcd-->",
    ):
        shop.workspace_add(text)
    formatted = mdformat.text(read("AGENTS.md"), options={"wrap": wrap})
    assert formatted != read("AGENTS.md")
    write("AGENTS.md", formatted)
    assert shop.sync(check=True).ok and shop.sync().ok, shop.warnings
    assert read("AGENTS.md") == formatted
    shop.workspace_add("We use Postgres")
    assert read("AGENTS.md") == read("GEMINI.md")


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("typed", ["", "- Typed on their side\n"])
def test_a_git_conflict_in_the_block_is_mended(shop, project, git, style, typed):
    def commit():
        git(project, "add", "-A")
        git(project, "commit", "-m", "Change")

    git(project, "config", "merge.conflictStyle", style)
    commit()
    git(project, "switch", "-c", "theirs")
    shop.remember("Their rule:\n```\nmake\n```", kind="rule")
    change("AGENTS.md", "- Their rule", f"{typed}- Their rule")
    commit()
    git(project, "switch", "main")
    shop.remember("Our rule:\n```\nmake\n```", kind="rule")
    commit()
    with pytest.raises(AssertionError, match="CONFLICT"):
        git(project, "merge", "theirs")

    assert shop.sync().ok == (not typed)
    assert shop.sync(adopt=True).adopted == (("Typed on their side",) if typed else ())
    text = read("AGENTS.md")
    assert "Their rule" in text and "Our rule" in text and "<<<<" not in text and "====" not in text


def test_a_conflict_that_crosses_a_marker_is_left_to_its_owner(shop):
    change("AGENTS.md", END, f"<<<<<<< HEAD\n{END}")
    write("AGENTS.md", read("AGENTS.md") + "ours\n=======\ntheirs\n>>>>>>> other\n")
    before = read("AGENTS.md")
    assert not shop.sync(force=True).ok and "Resolve the conflict" in shop.warnings[-1]
    assert read("AGENTS.md") == before


def test_each_change_refreshes_the_blocks_that_exist(shop):
    os.remove("GEMINI.md")
    added = shop.workspace_add("We use Postgres").memory
    assert "Postgres" in read("AGENTS.md")
    shop.edit(added.id, text="We use MariaDB")
    assert "MariaDB" in read("AGENTS.md") and "Postgres" not in read("AGENTS.md")
    shop.forget(added.id)
    assert "MariaDB" not in read("AGENTS.md")
    shop.restore(added.id)
    assert "MariaDB" in read("AGENTS.md")
    shop.edit(added.id, to="technical")
    assert "MariaDB" not in read("AGENTS.md") and not os.path.exists("GEMINI.md")


def test_a_change_from_a_linked_worktree_refreshes_the_main_ones_blocks_too(mematrix, shop, project, git, tmp_path):
    git(project, "worktree", "add", tmp_path / "branch")
    mematrix("sync", cwd=tmp_path / "branch")
    mematrix("workspace", "add", "We use Postgres", cwd=tmp_path / "branch")
    assert "Postgres" in read("AGENTS.md") and "Postgres" in read(tmp_path / "branch/AGENTS.md")


def test_a_setting_turns_refreshing_off(shop):
    write(".mematrix/config.toml", "[sync]\nauto = false\n")
    shop.workspace_add("We use Postgres")
    assert "Postgres" not in read("AGENTS.md")


def test_a_block_that_cannot_be_refreshed_does_not_fail_the_write(mematrix, shop):
    change("AGENTS.md", END, f"Use pnpm\n{END}")
    assert "AGENTS.md:" in mematrix("workspace", "add", "We use Postgres").stderr
    assert "Use pnpm" in read("AGENTS.md") and "Postgres" in read("CLAUDE.md")
    write(".mematrix/config.toml", "[sync")
    assert "config.toml" in mematrix("workspace", "add", "We use Kafka").stderr


def test_writers_at_once_leave_every_memory_in_the_block(shop):
    commands = [[sys.executable, "-m", "mematrix", "workspace", "add", f"Service {n} is ours"] for n in range(4)]
    running = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    assert [process.wait() for process in running] == [0] * 4
    assert read("AGENTS.md").count("is ours") == 4


def test_a_project_without_blocks_loads_no_sync_code(project):
    code = "import sys, mematrix; mematrix.Mematrix().workspace_add('x'); "
    code += "print('mematrix.features.blocks.upkeep' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_global_memory_goes_to_the_installed_agents_own_files(shop, agents, home):
    claude, opencode = agents
    write(claude, "mine\n")
    shop.remember("I prefer tabs")
    shop.remember("Fixed the login page today")
    shop.remember("client-a", key="customer", to="global/state")

    assert [file.status for file in shop.sync(global_=True).files] == ["updated", "created"]

    assert "tabs" in read(claude) and "tabs" not in read("CLAUDE.md")
    assert not any(word in read(claude) for word in ("Friday", "login", "client-a"))
    assert f"Read `{claude}` too" in read(opencode) and not (home / ".codex").exists()
    change(claude, END, f"Answer in Chinese\n{END}")
    shop.sync(global_=True, adopt=True)
    assert "Answer in Chinese" in [one.text for one in shop.list(scope="global").memories]
    shop.sync(global_=True, remove=True)
    assert read(claude) == "mine\n" and not opencode.exists()


def test_a_change_reaches_the_global_blocks_but_another_stores_does_not(shop, agents, tmp_path):
    moving = shop.remember("I am moving to Lisbon", to="profile").memory
    shop.sync(global_=True)
    shop.remember("I am moving to Porto", replaces=moving.id)
    with Mematrix(tmp_path / "scratch") as other:
        other.remember("I prefer tabs")
    assert [word in read(agents[0]) for word in ("Lisbon", "Porto", "tabs")] == [False, True, False]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_personal_files_are_the_owners_alone_and_a_projects_are_not(shop, agents, store, home):
    shop.remember("I prefer tabs")
    store.chmod(0o755)
    shop.sync(global_=True)
    shop.workspace_add("Use ruff", to="project/tools/lint")
    shop.sync()
    own = [store, agents[0], home / ".cache/mematrix", home / ".local/state/mematrix"]
    assert not [path for path in own if path.stat().st_mode & 0o077]
    assert all(os.stat(name).st_mode & 0o044 for name in ("AGENTS.md", ".mematrix/tools", ".mematrix/tools/lint.md"))


@pytest.mark.skipif(os.name == "nt", reason="making a link needs a privilege")
@pytest.mark.parametrize("name", ["dotfile.md", "CLAUDE.md"])
def test_personal_memory_does_not_follow_a_link_into_a_repository(shop, project, agents, name):
    write("dotfile.md", "mine\n")
    agents[0].symlink_to(project / name)
    secret = shop.remember("I prefer tabs").memory
    assert not shop.sync(global_=True).ok
    shop.forget(shop.remember("I prefer vim").memory.id, purge=True)
    assert secret.text not in read(name)
    shop.sync(global_=True, force=True)
    assert (secret.text in read(name)) == (name == "dotfile.md")


@pytest.mark.parametrize("is_forgotten_first", [False, True])
def test_a_purge_reaches_every_block_even_with_refreshing_off(shop, agents, is_forgotten_first):
    ids = [shop.workspace_add("Project Nightjar").memory.id, shop.remember("I use Nightjar", to="technical").memory.id]
    shop.sync(global_=True)
    write(".mematrix/config.toml", "[sync]\nauto = false\n")
    synced = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", ".cursorrules", *agents)
    assert all("Nightjar" in read(name) for name in synced)
    if is_forgotten_first:
        shop.forget(*ids)
    for one in ids:
        shop.forget(one, purge=True)
    assert not any("Nightjar" in read(name) for name in synced)


def test_a_purge_names_the_block_that_it_could_not_rewrite(shop):
    added = shop.workspace_add("Project Nightjar").memory
    change("AGENTS.md", END, f"Use pnpm\n{END}")
    shop.forget(added.id, purge=True)
    assert any("AGENTS.md: its memory block may still hold the text" in sentence for sentence in shop.warnings)
    assert "Use pnpm" in read("AGENTS.md") and "Nightjar" not in read("CLAUDE.md")


def test_states_tell_how_each_block_stands_and_write_nothing(shop):
    os.remove(".cursorrules")
    change("AGENTS.md", END, f"Use pnpm\n{END}")
    write("GEMINI.md", f"<!-- MEMATRIX:START -->\n{END} -->\n")
    found = {os.path.basename(file.path): file.status for file in states(Caller())}
    assert found == {"CLAUDE.md": "unchanged", "AGENTS.md": "skipped", "GEMINI.md": "updated"}
    assert "Friday" not in read("GEMINI.md")


def told(agent, cwd=None):
    return answer(agent, Event({"cwd": cwd and str(cwd)}), None, DeliveredLog(agent, "")).decode()


def test_the_hook_leaves_out_what_that_agents_block_holds(mematrix, shop, agents):
    shop.workspace_add("Install @acme/ui:\n```\nnpm i\n```", reason="it is ours")
    shop.remember("I prefer tabs")
    os.remove("GEMINI.md")
    write(".mematrix/notes.md", read(".mematrix/notes.md") + "- Typed after the last sync\n")

    text = mematrix("hook", "codex", stdin="{}").stdout
    assert "tabs" in text and "after the last sync" in text
    assert not any(word in text for word in ("Friday", "Redis", "acme"))
    assert "Friday" in told("gemini")
    shop.sync(global_=True)
    assert "tabs" not in told("claude-code") and "tabs" in told("codex")


def test_the_hook_repeats_what_the_agent_does_not_really_get(shop, project):
    change("GEMINI.md", "Never deploy", "Always deploy")
    assert "Friday" in told("gemini") and "Redis" not in told("gemini")

    write("AGENTS.md", "A line of thirty-two characters\n" * 1024 + read("AGENTS.md"))
    assert "Friday" in told("codex") and "Friday" not in told("opencode")

    write("CLAUDE.md", "@AGENTS.md\n")
    (project / "src").mkdir()
    assert "Friday" not in told("claude-code") and "Friday" in told("claude-code", project / "src")


def test_the_hook_still_says_that_a_synced_memory_is_stale(shop):
    write("db.py", "pool = 10")
    shop.workspace_add("The `pool` holds ten", files="db.py")
    assert "pool" not in told("codex")
    write("db.py", "two")
    assert "pool" in told("codex")


def test_a_global_block_that_has_come_into_git_only_loses_memories_until_it_is_forced(home, memory, git):
    (home / ".claude").mkdir()
    tabs = memory.remember("I prefer tabs").memory
    memory.remember("I prefer tea")
    memory.sync(global_=True)
    git(home / ".claude", "init")

    memory.remember("I live in Elm Street")
    memory.forget(tabs.id)

    block = (home / ".claude/CLAUDE.md").read_text()
    assert ("tea" in block, "tabs" in block, "Elm" in block) == (True, False, False)
    assert "--force" in memory.warnings[0]
    memory.sync(global_=True, force=True)
    memory.remember("I speak Hakka")
    assert all(word in (home / ".claude/CLAUDE.md").read_text() for word in ("Elm", "Hakka"))
