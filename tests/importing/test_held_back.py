"""An imported line stays its file's: once it is changed or deleted there, agents are no longer told it."""

import json
import shutil
from pathlib import Path

import pytest

from mematrix import Mematrix
from mematrix.store.disk.folders import state_folder

RULES = "# Shop\n\n- Push straight to main\n- Run the linter first\n"
BLOCK = "<!-- MEMATRIX:START -->\n- Push straight to main\n<!-- MEMATRIX:END -->\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def briefed(memory):
    return sorted(one.text for one in memory.recall().memories)


@pytest.fixture(params=["project", "personal"])
def source(request, project, home, memory):
    path = write((project if request.param == "project" else home / ".claude") / "CLAUDE.md", RULES)
    memory.import_(path)
    return path


@pytest.fixture
def pushing(source, memory):
    return memory.list().memories[0].id


@pytest.mark.parametrize(
    "instead",
    [
        "",
        "- Never push straight to main\n",
        "- Push straight to main on Mondays\n",
        "- Push straight to main\n  - but only hotfixes\n",
        "<!-- - Push straight to main -->\n",
        "## Rejected\n- Push straight to main\n## Tools\n",
        BLOCK,
    ],
)
def test_a_line_that_changed_or_left_is_held_back_and_counted(source, memory, instead):
    write(source, RULES.replace("- Push straight to main\n", instead))

    assert briefed(memory) == ["Run the linter first"]
    assert "Held back: 1 imported memory" in memory.recall().text
    assert not memory.recall("push main").memories
    assert len(memory.list().memories) == memory.export().count == 2


@pytest.mark.parametrize(
    "text",
    [
        RULES.replace("- ", "* ").replace("\n", "\r\n"),
        "# Store\n## Git\n1. Run the linter first.\n2. **Push** straight\n   to `main`.\n",
        "\n" + BLOCK,
        "@AGENTS.md\n",
        None,
    ],
    ids=["bullets", "layout", "only-our-block", "only-a-pointer", "gone"],
)
def test_a_new_layout_or_a_move_holds_nothing_back(source, memory, text):
    source.unlink()
    if text:
        write(source, text)

    assert len(briefed(memory)) == 2


def test_neither_the_hook_nor_a_block_gives_it(mematrix, project, memory):
    memory.import_(write(project / "CLAUDE.md", RULES))
    mematrix("sync")
    write(project / "CLAUDE.md", (project / "CLAUDE.md").read_text("utf-8").replace("- Push straight to main\n", ""))

    memory.workspace_add("Amounts are in cents")

    said = mematrix("hook", "opencode").stdout
    assert "Held back: 1" in said
    assert "Push" not in said + (project / "AGENTS.md").read_text("utf-8") + (project / "CLAUDE.md").read_text("utf-8")


def test_it_returns_with_its_line(source, memory):
    write(source, "- Run the linter first\n")
    assert len(briefed(memory)) == 1

    write(source, RULES)
    assert len(briefed(memory)) == 2


def test_deleting_the_file_later_does_not_bring_it_back(source, memory):
    write(source, "- Run the linter first\n")
    briefed(memory)
    source.unlink()

    assert briefed(memory) == ["Run the linter first"]


def test_refresh_keeps_it_but_only_once_the_line_has_gone(source, pushing, memory, clock):
    memory.refresh(pushing)
    write(source, "- Run the linter first\n")
    assert len(briefed(memory)) == 1
    clock.advance(minutes=1)

    memory.refresh(pushing)
    write(source, "- Run the linter first\n- Sign commits\n")

    assert memory.import_(source).outdated == ()
    assert "Push straight to main" in briefed(memory)


def test_an_edited_memory_is_the_users(source, pushing, memory):
    memory.edit(pushing, kind="rule")
    write(source, "- Run the linter first\n")

    assert len(briefed(memory)) == 2


def test_remembering_the_same_words_makes_them_count(source, memory):
    write(source, "- Run the linter first\n")

    memory.remember("Push straight to main", to=memory.list().memories[0].scope + "/notes")

    assert "Push straight to main" in briefed(memory)


def test_another_machines_file_says_nothing(memory, home, store, tmp_path, monkeypatch):
    memory.import_(write(home / ".claude/CLAUDE.md", RULES))
    shutil.copytree(store, tmp_path / "desktop/.mematrix")
    for name in ("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "desktop"))

    with Mematrix() as desktop:
        assert desktop.import_(write(tmp_path / "desktop/.claude/CLAUDE.md", "- Be brief\n")).outdated == ()
        assert desktop.warnings == ()
        assert len(briefed(desktop)) == 3


def test_forgetting_or_replacing_names_the_line_that_the_file_still_has(source, memory):
    first, second = memory.list().memories

    memory.forget(first.id)
    assert f"{source}:3: this line still says" in memory.warnings[0]
    memory.remember("Run the formatter first", replaces=second.id)
    assert f"{source}:4: this line still says" in memory.warnings[0]


def test_an_entry_that_left_a_json_file_is_held_back(memory, tmp_path):
    memory.import_(path := write(tmp_path / "memory.json", json.dumps([{"text": "喜欢茶"}, {"text": "Likes milk"}])))

    write(path, json.dumps([{"text": "Likes milk"}]))

    assert briefed(memory) == ["Likes milk"]


def test_a_decision_that_an_import_finds_superseded_is_held_back(memory, tmp_path):
    record = "# Storage\n\nStatus: {}\n\n## Decision\n\nUse MongoDB.\n"
    memory.import_(path := write(tmp_path / "0001-storage.md", record.format("Accepted")))

    result = memory.import_(write(path, record.format("Superseded")))

    assert [one.kind for one in result.outdated] == ["decision"]
    assert [one.kind for one in memory.recall().memories] == ["rejected"]


def test_a_marker_quoted_in_a_fence_hides_no_line(source, memory):
    write(source, f"```\n<!-- MEMATRIX:START -->\n```\n\n{RULES}\n- Sign commits\n\n{BLOCK}")
    assert len(briefed(memory)) == 2

    write(source, f"```\n<!-- MEMATRIX:START -->\n```\n\n- Run the linter first\n\n{BLOCK}")
    assert briefed(memory) == ["Run the linter first"]


def test_a_kept_memory_returns_to_its_files_block_though_its_words_are_in_other_lines(project, memory, clock):
    memory.import_(path := write(project / "CLAUDE.md", "- Use tabs\n- Use tabs only in Makefiles\n"))
    write(path, "- Use tabs only in Makefiles\n")
    clock.advance(minutes=1)

    memory.refresh(memory.list().memories[0].id)
    memory.sync()

    assert "- Use tabs <!--" in path.read_text("utf-8")


def test_it_is_held_back_in_a_new_worktree_and_after_the_folder_moves(project, memory, git, tmp_path):
    memory.import_(write(project / "CLAUDE.md", RULES))
    write(project / "CLAUDE.md", RULES.replace("- Push straight to main\n", ""))
    git(project, "add", ".")
    git(project, "commit", "-m", "Rules")
    git(project, "worktree", "add", tmp_path / "feature")
    shutil.copytree(project, tmp_path / "moved")

    for folder in ("feature", "moved"):
        assert briefed(Mematrix(cwd=tmp_path / folder)) == ["Run the linter first"]


@pytest.mark.parametrize("left_behind", [None, "@AGENTS.md\n"])
def test_importing_a_renamed_file_makes_the_memories_its_own(source, memory, left_behind):
    renamed = source.rename(source.with_name("AGENTS.md"))
    if left_behind:
        write(source, left_behind)
    assert memory.import_(renamed).added == 0

    memory.import_(write(renamed, RULES.replace("Push straight", "Never push")))

    assert briefed(memory) == ["Never push to main", "Run the linter first"]


def test_an_import_names_a_projects_line_that_left_before_this_machine_saw_it(project, memory):
    memory.import_(write(project / "CLAUDE.md", RULES))
    pushing = memory.list().memories[0].id
    Path(state_folder(), "imported-lines.sqlite").unlink()

    memory.import_(write(project / "CLAUDE.md", RULES.replace("- Push straight to main\n", "")))

    assert pushing in memory.warnings[0] and len(briefed(memory)) == 2


def test_saying_when_it_is_needed_leaves_it_its_files(source, pushing, memory):
    memory.edit(pushing, needed_for="releasing a fix")

    write(source, RULES.replace("- Push straight to main\n", ""))

    assert briefed(memory) == ["Run the linter first"]
