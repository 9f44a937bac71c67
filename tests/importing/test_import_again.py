"""Importing a source again: forgotten lines stay forgotten, and outdated memories are named."""

import shutil
from pathlib import Path

import pytest

from mematrix import Mematrix


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def texts(memories):
    return [one.text for one in memories]


@pytest.fixture(params=["project", "personal"])
def source(request, project, tmp_path, clock):
    path = write((project if request.param == "project" else tmp_path) / "CLAUDE.md", "- Use the proxy\n- Port 80\n")
    with Mematrix(now=clock) as memory:
        memory.import_(path)
    return path


@pytest.mark.parametrize("purge", [False, True])
def test_a_forgotten_line_stays_forgotten_after_its_words_are_gone(source, memory, clock, purge):
    memory.forget(memory.list().memories[0].id, purge=purge)
    clock.advance(days=60)
    memory.remember("Any write drops the words")
    write(source, "## Network\n- Use the proxy\n")

    (file,) = memory.import_(source).files

    assert (file.added, file.forgotten) == (0, 1)


def test_what_one_project_forgot_still_comes_into_another(project, memory, tmp_path, clock, store):
    memory.import_(write(project / "CLAUDE.md", "- Use the proxy\n"))
    memory.forget(memory.list().memories[0].id)

    with Mematrix(store, write(tmp_path / "blog/CLAUDE.md", "- Use the proxy\n").parent, clock) as other:
        other.workspace_init()
        assert other.import_("CLAUDE.md").added == 1


def test_an_export_says_that_it_brings_back_what_was_forgotten(memory, tmp_path):
    saved = memory.remember("I prefer tabs").memory
    backup = memory.export(output=tmp_path / "backup.jsonl").path
    memory.forget(saved.id)

    memory.import_(backup)

    assert "brings back 1 memory that you forgot" in memory.warnings[0]


def test_a_line_that_changed_or_left_is_named_with_the_way_to_drop_it(mematrix, source, memory):
    ids = " ".join(one.id for one in memory.list().memories)
    write(source, "- Port 8080\n")

    said = mematrix("import", source).stdout

    assert "- Use the proxy [" in said and "- Port 80 [" in said and said.endswith(f"mematrix forget {ids}\n")


def test_a_corrected_memory_is_not_outdated_and_its_line_does_not_return(source, memory):
    memory.edit(memory.list().memories[1].id, text="Port 443")
    write(source, "- Use the proxy.\n- Port 80\n")

    result = memory.import_(source)

    assert (result.added, result.outdated) == (0, ())


@pytest.mark.parametrize("line", ["Use the proxy", "Use the proxy.", "use the `proxy`"])
def test_a_memory_follows_its_line_to_another_heading(source, memory, line):
    before = memory.list().memories[0]
    write(source, f"- Port 80\n## Never\n- {line}\n")

    result = memory.import_(source)

    assert (result.added, result.merged, result.outdated) == (0, 1, ())
    assert [(one.id, one.section, one.kind) for one in memory.list().memories][1:] == [(before.id, "Never", "rule")]
    assert memory.import_(source).merged == 0


def test_of_two_lines_with_the_same_words_the_one_that_left_is_named(memory, tmp_path):
    memory.import_(path := write(tmp_path / "CLAUDE.md", "## Git\n- Force-push\n## Never\n- Force-push\n"))

    result = memory.import_(write(path, "## Never\n- Force-push.\n"))

    assert (result.added, [one.section for one in result.outdated]) == (0, ["Git"])


def test_a_note_that_left_its_folder_has_moved(memory, tmp_path):
    write(tmp_path / "vault/Alice.md", "- Likes tea\n")
    gone = write(tmp_path / "vault/Bob.md", "- Likes coffee\n")
    memory.import_(tmp_path / "vault")
    gone.unlink()

    assert texts(memory.import_(tmp_path / "vault").outdated) == []
    assert len(memory.recall().memories) == 2


def test_an_import_by_the_first_release_is_known_again(project, memory):
    write(
        project / ".mematrix/from-claude.md",
        "- Port 80 <!-- mem id=aaaaaaaa kind=fact by=import:CLAUDE.md at=2026-01-05T10:00:00+00:00 sum=e9de -->\n"
        "- Use tabs <!-- mem id=bbbbbbbb kind=fact by=import:CLAUDE.md at=2026-01-05T10:00:00+00:00 sum=99ed -->\n",
    )

    result = memory.import_(write(project / "CLAUDE.md", "- Port 8080\n## Go\n- Use tabs\n"))

    assert (result.added, result.merged, texts(result.outdated)) == (1, 1, [])
    assert [one.section for one in memory.list().memories if one.id == "bbbbbbbb"] == ["Go"]
    assert memory.import_("CLAUDE.md").duplicates == 2


def test_a_forgotten_line_does_not_return_through_a_second_file_that_has_it(project, memory):
    files = [write(project / name, "- Use the proxy\n") for name in ("CLAUDE.md", "AGENTS.md")]
    memory.import_(files)
    memory.forget(memory.list().memories[0].id)

    assert [file.forgotten for file in memory.import_(files).files] == [1, 1]


def test_a_large_import_finds_duplicates_across_its_writes(memory, tmp_path):
    lines = "".join(f"- Thing {number} {'x' * 60_000}\n" for number in range(36))

    result = memory.import_([write(tmp_path / "a/CLAUDE.md", lines), write(tmp_path / "b/AGENTS.md", lines[:60_011])])

    assert (result.added, result.duplicates) == (36, 1)


@pytest.fixture
def upgraded(home, store):
    """A store into which 0.2.0 imported `notes.md`. One memory was then forgotten, three purged and one edited."""
    shutil.copytree(Path(__file__).with_name("imported-by-0.2.0") / "store", store)
    shutil.copy(Path(__file__).with_name("imported-by-0.2.0") / "notes.md", home)
    with Mematrix() as memory:
        yield memory


def test_importing_again_after_the_upgrade_doubles_and_revives_nothing(upgraded, home):
    before = {(one.id, one.text) for one in upgraded.list().memories}

    result = upgraded.import_(home / "notes.md")

    assert (result.added, result.files[0].forgotten, result.outdated) == (0, 4, ())
    assert {(one.id, one.text) for one in upgraded.list().memories} == before
    assert not upgraded.list(kind="rejected").memories


def test_after_the_upgrade_only_a_line_that_has_been_seen_since_is_held_back(upgraded, home):
    text = (home / "notes.md").read_text("utf-8").replace("- Keep functions short\n", "")
    write(home / "notes.md", text)
    assert "Keep functions short" in upgraded.recall().text

    write(home / "notes.md", text.replace("- Global state\n", "").replace("Tag it", "Sign it"))

    assert "Held back: 2" in upgraded.recall().text
    assert upgraded.import_(home / "notes.md").added == 1
