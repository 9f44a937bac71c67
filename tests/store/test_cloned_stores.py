"""What comes with a repository has no power over the user's other files, and stops no work."""

import os

import pytest

from mematrix import MematrixError
from mematrix.store.disk import git as git_facts

PRIVATE = "I am interviewing elsewhere on Friday"


def texts(memory):
    return sorted(one.text for one in memory.list().memories)


@pytest.fixture
def docs(project, git):
    """A folder with a tracked, an ignored and an untracked file, and a private repository inside an ignored folder."""
    folder = project / "docs"
    (folder / "mine").mkdir(parents=True)
    (project / ".gitignore").write_text("local.md\nmine/\n")
    (folder / "shared.md").write_text("- Shared\n")
    git(project, "add", ".")
    for name in ("local.md", "draft.md", "mine/diary.md"):
        (folder / name).write_text(f"- {PRIVATE}\n")
    git(folder / "mine", "init")
    git(folder / "mine", "add", ".")
    return folder


@pytest.mark.parametrize("target", ["local.md", "draft.md", "mine/diary.md", "mine", "../.git/HEAD"])
def test_a_link_to_what_git_does_not_track_is_neither_read_nor_written(project, docs, memory, target):
    link = project / ".mematrix" / ("extra" if target == "mine" else "extra.md")
    link.symlink_to(docs / target)
    before = (docs / target).is_file() and (docs / target).read_bytes()

    assert texts(memory) == []
    assert memory.warnings[0].startswith(f"{link}: it links to")
    if before:
        with pytest.raises(MematrixError, match="neither read nor written"):
            memory.workspace_add("Use ruff", to="project/extra")
        assert (docs / target).read_bytes() == before


@pytest.mark.parametrize(("link", "target"), [("extra.md", "shared.md"), ("extra", ".")])
def test_a_link_gives_the_files_that_git_tracks(project, docs, memory, link, target):
    (project / ".mematrix" / link).symlink_to(docs / target)

    assert texts(memory) == ["Shared"]


def test_a_store_whose_folder_is_a_link_works_but_gives_no_ignored_file(project, docs, memory):
    (project / ".mematrix").rename(docs / "memory")
    (project / ".mematrix").symlink_to(docs / "memory")
    (docs / "memory/local.md").write_text(f"- {PRIVATE}\n")

    memory.workspace_add("Use ruff", to="project/linting")

    assert texts(memory) == ["Use ruff"]


@pytest.mark.parametrize(
    "sentence", ["Date format: 2026-07-13", "Dates use the format 2026-07-13.", "Format: 24 hours"]
)
def test_a_sentence_in_the_readme_is_no_newer_format(project, memory, sentence):
    with (project / ".mematrix/README.md").open("a") as readme:
        readme.write(f"\n{sentence}\n")

    assert memory.workspace_add("Use ruff").outcome == "added"


def test_a_git_in_the_working_folder_is_not_run(repo, monkeypatch):
    impostor = repo / ("git.exe" if os.name == "nt" else "git")
    impostor.write_text("#!/bin/sh\necho impostor\n")
    impostor.chmod(0o755)
    monkeypatch.setenv("PATH", os.pathsep.join((".", "", os.environ["PATH"])))

    assert git_facts.run(str(repo), "branch", "--show-current") == "main\n"


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_git_that_fails_is_told_from_one_that_finds_nothing(repo, git, monkeypatch, is_packed):
    commit = git(repo, "rev-parse", "--short", "HEAD").strip()
    if is_packed:
        git(repo, "pack-refs", "--all")
    assert git_facts.run(str(repo), "grep", "--cached", "nothing") == ""

    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")

    assert git_facts.run(str(repo), "grep", "--cached", "nothing") is None
    assert git_facts.enclosing(str(repo)).commit == commit


def test_hits_count_for_someone_who_has_only_a_projects_memory(project, memory, store, git, clock):
    (project / ".mematrix/notes.md").write_text(
        "- The pool is small <!-- mem id=aaaaaaaa kind=note at=2026-01-01 -->\n"
    )
    git(project, "add", ".")
    git(project, "commit", "-m", "Notes")
    unread = memory.list().memories[0].confidence

    memory.recall("pool")

    assert memory.list().memories[0].confidence > unread
    assert (store.exists(), git(project, "status", "--porcelain")) == (False, "")


def test_no_hit_is_written_through_a_link(project, memory, tmp_path):
    memory.workspace_add("The pool is small")
    (project / ".mematrix/.usage").symlink_to(tmp_path / "elsewhere")

    assert memory.recall("pool").memories
    assert not os.listdir(tmp_path / "elsewhere")


def test_when_git_refuses_a_purge_still_warns_and_a_handoff_has_its_commit(project, memory, git, monkeypatch):
    saved = memory.workspace_add("Use ruff").memory
    git(project, "add", ".")
    git(project, "commit", "-m", "Memory")
    commit = git(project, "rev-parse", "--short", "HEAD").strip()
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")

    memory.forget(saved.id, purge=True)
    assert "may still have this text" in memory.warnings[0]

    assert f"main at {commit}" in memory.handoff("Fix the login").memory.text
