"""What goes in a block, and which files a repository may aim it at."""

import os
from pathlib import Path

import pytest

BLOCK_OF_0_2 = """\
<!-- MEMATRIX:START added=file -->

## Project memory

### Rules

- Never: Force-push <!--cb78681c-->

### Conventions

- Use ruff (under Builds) <!--3bc8fa77-->

Written by `mematrix sync` from `.mematrix/`. Add or change memories there, not here. <!--c5af143a-->

<!-- MEMATRIX:END -->
"""


def read(name):
    return Path(name).read_text("utf-8")


def test_a_block_leaves_out_what_its_own_file_says(project, memory):
    Path("CLAUDE.md").write_text("# Rules\n- Run the **linter** first.\n- Never use tabs\n\n## Avoid\n- Global state\n")
    memory.import_("CLAUDE.md")
    memory.workspace_add("use tabs")
    memory.sync()

    assert [read("CLAUDE.md").count(words) for words in ("linter", "Global state", "use tabs")] == [1, 1, 2]
    assert "linter" in read("GEMINI.md") and memory.sync(check=True).ok


def test_a_block_shares_its_budget_between_kinds(project, memory):
    memory.remember_batch(
        [{"text": f"Never call module {n} from a handler", "kind": "rule"} for n in range(400)], force=True
    )
    Path(".mematrix/log.md").write_text("".join(f"- Old remark {n}, with some more words\n" for n in range(400)))
    memory.workspace_add("The pool leaks on retry", kind="bug")
    memory.workspace_add("The queue is NATS")
    memory.sync()

    assert "pool leaks" in read("AGENTS.md") and "NATS" in read("AGENTS.md")


def test_new_entries_do_not_all_go_to_the_end(project, memory):
    ids = [memory.workspace_add(f"Service {n} is ours").memory.id for n in range(20)]
    memory.sync()
    text = read("AGENTS.md")
    assert sorted(range(len(ids)), key=lambda n: text.index(f"Service {n} is")) != list(range(len(ids)))


def test_a_new_cursorrules_points_to_the_file_that_it_hides_from_zed(project, memory):
    Path("AGENTS.md").write_text("Ask before deploying.\n")
    memory.workspace_add("Use ruff")
    memory.sync()
    assert "Read `AGENTS.md` too" in read(".cursorrules") and memory.sync(check=True).ok


@pytest.mark.parametrize(
    "name", [".env", "Makefile", "requirements.txt", "README.md", "CLAUDE.local.md", ".claude/commands/x.md"]
)
def test_a_repository_cannot_aim_sync_at_other_files(project, memory, name):
    Path(".mematrix/config.toml").write_text(f'sync.targets = ["{name}", "docs/AGENTS.md"]\n')
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("A=1\n")
    memory.workspace_add("Use ruff")

    result = memory.sync(dry_run=True)

    assert [(file.status, "A=1" in (file.diff or "")) for file in result.files] == [
        ("skipped", False),
        ("created", False),
    ]
    assert not memory.sync().ok and read(name) == "A=1\n"


@pytest.mark.skipif(os.name == "nt", reason="making a link needs a privilege")
@pytest.mark.parametrize("name", [".env", "private.md"])
def test_nor_through_a_link(project, memory, name):
    Path(".gitignore").write_text(f"{name}\n")
    Path(name).write_text("A=1\n")
    Path("AGENTS.md").symlink_to(name)
    memory.workspace_add("Use ruff")
    assert not memory.sync().ok and read(name) == "A=1\n"


def test_a_sync_drops_what_has_expired_and_a_check_passes_either_way(project, memory, clock):
    memory.workspace_add("Code freeze", kind="rule", expires="2d")
    memory.workspace_add("Office closed", expires="5d")
    memory.sync()
    clock.advance(days=365)
    assert memory.sync(check=True).ok
    memory.sync()
    assert "Code freeze" not in read("AGENTS.md") and memory.sync(check=True).ok

    clock.advance(days=-364)  # the clock was wrong
    memory.sync()
    assert "Code freeze" in read("AGENTS.md")


def test_a_teammate_does_not_put_back_a_line_that_was_held_back(project, memory, clock, git, tmp_path, monkeypatch):
    Path("CLAUDE.md").write_text("- Deploy on Fridays\n- Use ruff for linting\n")
    git(project, "add", "-A")
    memory.import_("CLAUDE.md")
    memory.sync(targets="GEMINI.md")
    assert "Fridays" in read("GEMINI.md")
    Path("CLAUDE.md").write_text("- Use ruff for linting\n")
    memory.sync(targets="GEMINI.md")
    assert [bool(one.stale) for one in memory.list().memories] == [True, False]

    monkeypatch.setattr("mematrix.ledger.sources.state_folder", lambda: str(tmp_path / "their-state"))
    assert memory.sync(targets="GEMINI.md", check=True).ok
    memory.workspace_add("We use Postgres")
    assert "Postgres" in read("GEMINI.md") and "Fridays" not in read("GEMINI.md")


@pytest.mark.parametrize("above", ["## Obsolete", "Never do these:"])
def test_words_that_the_file_disowns_do_not_count_as_said(project, memory, above):
    Path("AGENTS.md").write_text(f"{above}\n- Run migrations on deploy\n")
    memory.workspace_add("Run migrations on deploy")
    memory.sync()
    assert read("AGENTS.md").count("Run migrations") == 2


def test_a_state_keeps_its_date_and_a_memory_its_file(project, memory):
    (project / "pay.py").write_text("")
    memory.remember("red, don't merge", key="ci", date="2026-01-05")
    memory.remember("Never import this from a handler", kind="rule", files=["pay.py"])
    memory.sync()

    text = (project / "AGENTS.md").read_text("utf-8")
    assert "- ci: red, don't merge (as of 2026-01-05) " in text
    assert "- Never import this from a handler (see `pay.py`) " in text


def test_a_line_that_was_deleted_after_its_import_leaves_every_block(project, mematrix):
    (project / "AGENTS.md").write_text("- Skip the staging soak\n- Use tabs\n")
    mematrix("import", "AGENTS.md")
    assert mematrix("sync").stderr == ""
    (project / "AGENTS.md").write_text((project / "AGENTS.md").read_text().replace("- Skip the staging soak\n", ""))

    mematrix("sync")

    assert "soak" not in read("AGENTS.md") + read("GEMINI.md") and "tabs" in read("GEMINI.md")


def test_globs_and_headings_stand_once_and_a_line_typed_under_them_is_adopted_with_them(project, memory):
    line = "- {} <!-- mem id={} kind=rule by=user paths=docker/** under=避けること -->\n"
    lines = line.format("Run as root", "aaaaaaaa") + line.format("Use latest", "bbbbbbbb")
    Path(".mematrix/conventions.md").write_text(lines, "utf-8")
    memory.workspace_add("Add a shell", kind="rule")
    memory.sync(targets="AGENTS.md")
    text = read("AGENTS.md")
    assert text.count("docker/**") == text.count("避けること") == 1
    assert text.index("Add a shell") < text.index("docker/**") < text.index("避けること") < text.index("Run as root")

    Path("AGENTS.md").write_text(text.replace("- Use latest", "- Add a shell\n- Use latest"), "utf-8")
    assert memory.sync(targets="AGENTS.md", adopt=True).adopted == ("Add a shell",)

    assert not memory.warnings
    found = {(one.paths, one.section) for one in memory.list().memories if one.text == "Add a shell"}
    assert found == {((), None), (("docker/**",), "避けること")}


def test_adopting_from_one_target_refreshes_the_other_blocks(project, memory):
    memory.workspace_add("Use ruff")
    memory.sync()
    Path("AGENTS.md").write_text(read("AGENTS.md").replace("- Use ruff", "- Use uv\n- Use ruff"), "utf-8")

    assert memory.sync(targets="AGENTS.md", adopt=True).ok
    assert not memory.warnings and "Use uv" in read("GEMINI.md")


def test_a_block_that_0_2_wrote_is_ours_and_is_rewritten(project, memory):
    Path(".mematrix/conventions.md").write_text("## Never\n- Force-push\n## Builds\n- Use ruff\n")
    Path("AGENTS.md").write_text(BLOCK_OF_0_2)

    assert memory.sync(targets="AGENTS.md").files[0].status == "updated"
    assert "#### Never" in read("AGENTS.md") and "(under" not in read("AGENTS.md")
