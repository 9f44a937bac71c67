"""`doctor` names the file and line of what is wrong, and `--fix` loses no text."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mematrix import Mematrix
from mematrix.store.index import database

SECRET = "made-up-Value-123"
DAMAGED = "- 周五不发布新版本，周一再说\n- Two ".encode() + b"\xff\n"
COPY = "notes.sync-conflict-20260101-000000-ABC.md"


@pytest.fixture(autouse=True)
def no_agents(monkeypatch, tmp_path):
    """Only git is on PATH, so that no agent of this machine is found."""
    if os.name == "nt":
        monkeypatch.setenv("PATH", os.path.dirname(shutil.which("git")))
        return
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


@pytest.fixture
def notes(memory, store):
    memory.remember("First", to="global/notes")
    return store / "global" / "notes.md"


def found(memory, **options):
    return [(one.level, one.check, os.path.basename(one.path), one.line) for one in memory.doctor(**options).findings]


def recalled(memory):
    return sorted((one.text, one.id, one.kind, one.section) for one in memory.list().memories)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def fix(memory):
    """Mend all, which changes nothing that is recalled. Gives the checks that were mended."""
    before = recalled(memory)
    result = memory.doctor(fix=True)
    assert (result.ok, result.findings) == (True, ())
    assert (recalled(memory), memory.warnings) == (before, ())
    return {one.check for one in result.fixed}


def append(path, text):
    path.write_text(path.read_text(encoding="utf-8") + text, encoding="utf-8")


def last_line(path):
    return path.read_text(encoding="utf-8").splitlines(keepends=True)[-1]


def test_with_no_store_it_makes_none(mematrix, store):
    assert "no store yet" in mematrix("doctor", "--fix").stdout
    assert not store.exists()


def test_stores_that_have_been_used_in_every_way_are_sound(project, mematrix):
    memory = Mematrix()  # on the command's clock, by which nothing has gone quiet
    first, second = (memory.remember(text, kind="rule").memory.id for text in ("Use tabs", "Ask first"))
    memory.sync()
    memory.merge(first, second)
    memory.restore(second)
    memory.forget(memory.edit(first, to="profile").memory.id)
    for port in ("8080", "8081"):
        memory.remember(port, key="port")
    memory.handoff("Finish it")

    printed = mematrix("doctor")

    assert printed.stdout.endswith("2 memories in 5 files\n\nNo faults.\n")
    assert printed.stderr == ""


def test_a_fault_is_printed_with_its_line_and_changes_nothing_until_fix_is_given(mematrix, notes, store):
    append(notes, last_line(notes))
    before = snapshot(store)

    assert f"fault: {notes}:4: The id " in mematrix("doctor", code=1).stdout
    assert mematrix.json("doctor", code=1)["findings"][0]["check"] == "repeated-id"
    assert snapshot(store) == before
    assert f"fixed: {notes}:4: " in mematrix("doctor", "--fix").stdout
    assert notes.read_text().count("First") == 1


def test_the_words_of_a_repeated_id_go_to_its_history(memory, notes):
    old_line = last_line(notes)
    append(notes, old_line.replace("First", "Corrected"))
    assert found(memory) == [("fault", "repeated-id", "notes.md", 3)]

    assert fix(memory) == {"repeated-id"}

    assert [event.text for event in memory.show(recalled(memory)[0][1]).history] == ["First"]
    append(notes, old_line)  # as a later merge may
    assert recalled(memory)[0][0] == "Corrected"


def test_one_id_in_both_stores_is_a_fault_for_a_person_to_mend(project, memory, notes):
    append(project / ".mematrix" / "conventions.md", last_line(notes))

    assert found(memory, fix=True) == [("fault", "repeated-id", "conventions.md", 3)]


@pytest.mark.parametrize("purge", [False, True])
def test_a_line_that_a_merge_brought_back_goes_unless_its_words_are_new(memory, notes, purge):
    line = last_line(notes)
    memory.forget(recalled(memory)[0][1], purge=purge)
    append(notes, line + line.replace("First", "Typed since"))

    assert found(memory, fix=True) == [("notice", "returned-line", "notes.md", 3)]
    assert "First" not in notes.read_text() and "Typed since" in notes.read_text()


def test_a_value_that_lost_a_merge_goes_to_the_archive(memory, notes, tmp_path, clock):
    with Mematrix(tmp_path / "other", now=clock) as other:
        other.remember("8080", key="port", to="global/notes")
    clock.advance(seconds=1)
    memory.remember("8081", key="port", to="global/notes")
    append(notes, last_line(tmp_path / "other" / "global" / "notes.md"))

    assert fix(memory) == {"old-value"}
    assert [one.text for one in memory.list(archived=True).memories] == ["8080"]


def test_conflict_markers_go_and_both_sides_stay(memory, notes):
    append(notes, "<<<<<<< HEAD\n- Ours\n||||||| base\n=======\n- Theirs\n>>>>>>> other\n")
    assert found(memory) == [("fault", "conflict-markers", "notes.md", 4)]

    assert fix(memory) == {"conflict-markers"}
    assert notes.read_text().endswith("-->\n- Ours\n- Theirs\n")


def test_the_sides_of_a_conflict_are_not_run_together(memory, notes):
    append(notes, "<<<<<<< HEAD\nOurs,\n=======\ntheirs\n>>>>>>> other\n---\n")

    assert fix(memory) == {"conflict-markers"}


def test_markers_quoted_in_a_fence_are_no_fault(memory, notes):
    append(notes, "\n```\n<<<<<<< HEAD\n=======\n>>>>>>> other\n```\n")

    assert found(memory) == []


def test_a_conflict_copy_is_folded_in_under_its_headings(memory, notes):
    start = notes.read_text()
    notes.write_text(f"{start}\n## Rules\n\n- Both\n- Ours\n\n## Bugs\n\nA paragraph.\n")
    memory.remember("Signed", to="global/notes")
    copy = notes.with_name(COPY)
    copy.write_text(f"{start}- Top\n\n## Rules\n\n- Both\n- Theirs\n\n<!-- a remark -->\n\n## Style\n\n- Tabs")
    assert found(memory) == [("fault", "conflict-copy", COPY, 1)]

    assert fix(memory) == {"conflict-copy"}

    assert not copy.exists()
    assert notes.read_text().startswith(
        f"{start}- Top\n\n## Rules\n\n- Both\n- Ours\n- Theirs\n\n<!-- a remark -->\n\n## Style\n\n- Tabs\n\n## Bugs\n"
    )


def test_copies_of_a_topic_and_of_the_archive_keep_each_machines_edits_and_forgettings(
    memory, notes, store, tmp_path, clock
):
    edited, forgotten = (memory.remember(text, to="global/notes").memory.id for text in ("Edited", "Forgotten"))
    with Mematrix(shutil.copytree(store, tmp_path / "other"), now=clock) as other:
        memory.edit(edited, text="Earlier")
        clock.advance(seconds=1)
        other.edit(edited, text="Later")
        other.forget(forgotten)
    for name in ("global/notes", ".archive/2026-03"):
        shutil.copy(tmp_path / "other" / f"{name}.md", store / f"{name} (conflicted copy 2026-03-02).md")

    assert fix(memory) == {"conflict-copy", "returned-line"}

    assert [line.partition(" <!--")[0] for line in notes.read_text().splitlines()[2:]] == ["- First", "- Later"]
    assert {event.text for event in memory.show(edited).history} == {"Edited", "Earlier"}
    assert memory.restore(forgotten).memory.text == "Forgotten"


def test_a_conflict_copy_with_no_original_takes_its_name(memory, notes):
    content = notes.read_bytes()
    notes.rename(notes.with_name(COPY))

    assert fix(memory) == {"conflict-copy"}
    assert notes.read_bytes() == content


@pytest.mark.parametrize("content", [DAMAGED, b"---\ntitle: Theirs\n---\n- Theirs\n"])
def test_a_conflict_copy_that_would_lose_text_is_left_with_the_reason(memory, notes, store, content):
    notes.with_name(COPY).write_bytes(content)
    before = snapshot(store)

    result = memory.doctor(fix=True)

    assert (result.ok, result.fixed, snapshot(store)) == (False, (), before)
    assert any("then delete the copy" in one.remedy and not one.fixable for one in result.findings)


PIECES = ["- One", "- Two", "  - Inner", "", "", "## Rules", "## Bugs", "Bare line", "Wrapped,", "<!-- remark -->",
          "```", "> Quote", "---", "- Ours <!-- mem id=aaaaaaaa -->", "<<<<<<< a", "=======", ">>>>>>> b"]  # fmt: skip


@given(*[st.lists(st.sampled_from(PIECES), max_size=8)] * 2)
def test_whatever_two_copies_hold_no_line_is_lost(memory, notes, ours, theirs):
    notes.write_text("\n".join(ours))
    notes.with_name(COPY).write_text("\n".join(theirs))

    def texts():
        return {one.text.rstrip("`\n") for one in memory.list().memories}  # an open fence may get closed

    before = texts()
    memory.doctor(fix=True)

    assert texts() == before
    left = "".join(path.read_text() for path in notes.parents[1].rglob("*.md"))
    assert [line for line in {*ours, *theirs} - set(PIECES[-4:]) if line.strip() not in left] == []


def test_a_typed_secret_is_a_fault_and_is_never_echoed_or_deleted(memory, mematrix, notes):
    append(notes, f"- DB_PASSWORD={SECRET}\n")

    printed = mematrix("doctor", "--fix", code=1)

    assert f"fault: {notes}:4: This seems to hold a password" in printed.stdout
    assert SECRET not in printed.stdout + printed.stderr + mematrix("doctor", "--json", code=1).stdout
    typed = memory.forget(memory.list().memories[1].id).memories[0]
    assert found(memory) == [("fault", "secret", "2026-03.md", 3)]
    memory.forget(typed.id, purge=True)
    assert found(memory) == []


def test_a_secret_that_was_edited_away_is_still_found_in_the_archive(memory, notes):
    append(notes, f"- DB_PASSWORD={SECRET}\n")

    memory.edit(memory.list().memories[1].id, text="The password is in the vault")

    assert found(memory) == [("fault", "secret", "2026-03.md", 3)]


def test_a_secret_that_was_allowed_is_only_a_notice(memory, notes):
    memory.remember(f"DB_PASSWORD={SECRET}", to="global/notes", allow_secret=True)

    assert found(memory) == [("notice", "secret", "notes.md", 4)]


def test_files_that_cannot_be_read_are_faults_and_are_left_alone(memory, notes, store):
    (notes.parent / "bytes.md").write_bytes(DAMAGED)
    (notes.parent / "deep.md").write_text("".join(f"{'  ' * depth}- x\n" for depth in range(70)))
    (notes.parent / "link.md").symlink_to("gone")
    (store / "config.toml").write_text("\ntrack = False\n")
    (store / "stray.md").write_text("- Unread\n")
    before = snapshot(store)

    assert found(memory, fix=True) == [
        ("fault", "settings", "config.toml", 2),
        ("fault", "unreadable", "bytes.md", 2),
        ("fault", "unreadable", "deep.md", 65),
        ("fault", "unreadable", "link.md", None),
        ("notice", "unread", "stray.md", None),
    ]
    assert snapshot(store) == before


@pytest.mark.parametrize("obstacle", ["newer format", "read-only"])
def test_fix_writes_nothing_where_no_command_may(memory, notes, store, obstacle):
    append(notes, last_line(notes))
    (store / "README.md").write_text("Format 2") if obstacle == "newer format" else notes.chmod(0o444)
    before = snapshot(store)

    result = memory.doctor(fix=True)

    assert (result.ok, result.fixed, snapshot(store)) == (False, (), before)


def test_stale_memories_and_contradictions_are_notices(project, memory):
    (project / "app.py").write_text("def main(): ...")
    memory.remember("The entry point is main()", kind="convention", files="app.py")
    (project / "app.py").write_text("two")
    for port in (8080, 8081):
        memory.remember(f"The API port is {port}", to="architecture")

    assert [one[:3] for one in found(memory)] == [
        ("notice", "contradiction", "architecture.md"),
        ("notice", "stale", "conventions.md"),
    ]
    assert memory.doctor().ok


def test_missing_git_files_and_leftovers_are_mended(project, memory, store):
    (project / ".mematrix" / ".gitattributes").unlink()
    (project / ".mematrix" / ".conventions.md.mematrix-tmp").write_text("half")

    assert fix(memory) == {"layout", "leftover"}
    assert not store.exists()


def test_a_block_that_is_behind_is_refreshed_and_one_that_is_broken_is_left(project, memory):
    memory.workspace_add("Use tabs", kind="rule")
    memory.sync(targets="AGENTS.md")
    agents = project / "AGENTS.md"
    append(project / ".mematrix" / "conventions.md", "- Ask first\n")
    assert found(memory) == [("fault", "synced-block", "AGENTS.md", None)]

    assert fix(memory) == {"synced-block"}
    assert "Ask first" in agents.read_text()

    agents.write_text(broken := agents.read_text().replace(last_line(agents), ""))
    assert [one[:3] for one in found(memory, fix=True)] == [("fault", "synced-block", "AGENTS.md")]
    assert agents.read_text() == broken


def test_an_agent_that_is_not_wired_is_a_notice_and_one_that_is_broken_a_fault(memory, home):
    (home / ".claude").mkdir()
    assert [one[:2] for one in found(memory)] == [("notice", "agent")]
    memory.install("claude-code")
    assert found(memory) == []

    (home / ".claude" / "settings.json").write_text("{}")

    assert found(memory) == [("fault", "agent", "settings.json", None)]


@pytest.mark.parametrize("damage", ["UPDATE records SET text = 'Wrong'", "DELETE FROM records"])
def test_an_index_that_is_silently_wrong_is_rebuilt(memory, notes, store, damage):
    with closing(sqlite3.connect(database.path_for(str(store)), isolation_level=None)) as connection:
        connection.execute(damage)

    result = memory.doctor()

    assert (result.ok, [one.check for one in result.fixed]) == (True, ["index"])
    assert [one.text for one in memory.recall("first").memories] == ["First"]


def test_an_index_that_cannot_be_saved_is_a_notice(memory, notes, home, monkeypatch):
    (home / "file").write_text("")
    monkeypatch.setattr(database, "cache_folder", lambda: str(home / "file"))

    assert [one[:2] for one in found(memory)] == [("notice", "index")]


def test_a_known_project_whose_folder_has_gone_is_a_notice(tmp_path, git, memory):
    git(tmp_path, "init", "old")
    with Mematrix(cwd=tmp_path / "old") as there:
        there.remember("Use tabs", kind="rule")
    (tmp_path / "old").rename(tmp_path / "renamed")

    assert found(memory) == [("notice", "project-gone", "old", None)]


def test_many_findings_of_review_do_not_bury_the_rest(memory, mematrix):
    memory.remember_batch(
        [{"text": f"Value {number}", "key": f"key{number}"} for number in range(12)], date="2020-01-01"
    )

    printed = mematrix("doctor").stdout

    assert printed.count("has not been updated") == 10
    assert printed.endswith("`mematrix review` has 2 more findings.\n\nNo faults. 12 notices.\n")
