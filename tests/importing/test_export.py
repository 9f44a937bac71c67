"""Exporting, and importing an export."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mematrix import Mematrix, UsageError

FORMATS = pytest.mark.parametrize("format", ["jsonl", "sqlite"])


def contents(memory):
    return [replace(one, path="", line=0) for one in memory.list().memories]


@pytest.fixture
def full(project, memory, clock, store):
    """Memories of every sort."""
    (project / "app.py").write_text("print()\n")
    edited = memory.remember("I prefer tabs", source="codex").memory
    refreshed = memory.remember("缓存用 Redis 🚀", kind="decision", reason="快", tags=["db"], files="app.py").memory
    memory.remember("Run:\n```sh\nmake <!-- x -->\n```", to="project/how/to", date="2025-12-01")
    memory.remember("Fixed the cart", date="yesterday", expires="30d", needed_for="结账", before="a b", block="c d")
    for _ in range(2):
        memory.remember("Said twice", force=True)
    memory.remember("2.1", key="release")
    memory.remember("mine", key="release", to="global/state")
    memory.handoff("Finish the cart", next=["tests"])
    memory.forget(memory.remember("Forgotten").memory.id)
    (store / "global/c++ notes.md").write_text("# Build\n\n- Typed by hand\n")
    clock.advance(days=1)
    memory.edit(edited.id, text="I prefer spaces")
    memory.refresh(refreshed.id)
    clock.advance(days=1)
    return memory


@pytest.fixture
def empty(tmp_path, clock, git):
    """Another home, and a new workspace in a clone of the project, if there is one."""
    (folder := tmp_path / "second").mkdir()
    for project in tmp_path.glob("shop"):
        git(tmp_path, "clone", project, folder)
    (folder / "app.py").write_text("print()\n")
    with Mematrix(tmp_path / "other-home", folder, clock) as other:
        other.workspace_init()
        yield other


@FORMATS
def test_export_then_import_gives_the_same_memories(full, empty, tmp_path, format):
    full.export(format=format, output=tmp_path / "backup")

    assert empty.import_(tmp_path / "backup").added == 10
    assert contents(empty) == contents(full)
    assert empty.import_(tmp_path / "backup").duplicates == 10
    assert full.import_(tmp_path / "backup").duplicates == 10


def test_the_new_workspace_owns_the_states_that_were_made_in_the_old(full, empty, tmp_path):
    empty.import_(full.export(output=tmp_path / "backup.jsonl").path)

    assert empty.remember("later", key="release", to="global/state").outcome == "replaced"


def test_personal_memories_stay_personal_when_the_export_lies_in_a_project(full, empty, tmp_path):
    empty.import_(full.export(output=tmp_path / "second/backup.jsonl").path)

    assert [one.text for one in empty.list(scope="project").memories] == [
        one.text for one in full.list(scope="project").memories
    ]


@pytest.mark.parametrize("is_labelled", [True, False], ids=["0.3.0", "0.2.0"])
def test_an_export_enters_another_projects_workspace_only_with_to(project, memory, tmp_path, is_labelled):
    memory.workspace_add("The fraud threshold is 900")
    row = json.loads(Path(memory.export(output=tmp_path / "backup.jsonl").path).read_text())
    (tmp_path / "backup.jsonl").write_text(json.dumps(row if is_labelled else row | {"project_label": None}))

    with Mematrix(cwd=tmp_path / "elsewhere") as other:
        other.workspace_init()
        assert other.import_(tmp_path / "backup.jsonl").added == 1
        assert not other.list(scope="project").memories
        other.import_(tmp_path / "backup.jsonl", to="project/notes")
        assert [one.text for one in other.list(scope="project").memories] == ["The fraud threshold is 900"]


def test_of_two_wordings_of_one_memory_the_later_wins(full, empty, clock, tmp_path):
    old = full.export(output=tmp_path / "old.jsonl").path
    empty.import_(old)
    full.edit(full.recall("spaces", track=False).memories[0].id, text="I prefer two spaces")
    full.remember("2.2", key="release")
    new = full.export(output=tmp_path / "new.jsonl").path
    clock.advance(days=1)

    empty.import_([old, new])
    empty.import_([new, old])

    assert [one.text for one in contents(empty)] == [one.text for one in contents(full)]


def test_an_export_brings_back_what_was_forgotten_once(memory, tmp_path):
    saved = memory.remember("I prefer tabs").memory
    backup = memory.export(output=tmp_path / "backup.jsonl").path
    memory.forget(saved.id)

    assert [memory.import_(backup).added for _ in range(2)] == [1, 0]
    assert [(one.text, one.created) for one in memory.list().memories] == [(saved.text, saved.created)]


def test_json_lines_go_to_stdout(mematrix):
    mematrix("remember", "我用 pnpm", "--source", "codex")

    (line,) = map(json.loads, mematrix("export").stdout.splitlines())

    assert (line["text"], line["scope"], line["source"]) == ("我用 pnpm", "global", "codex")


def test_the_sqlite_file_is_a_board_that_can_be_edited(mematrix, empty, tmp_path):
    mematrix("remember", "Never push to main", "--kind", "rule", "--source", "codex", "--everywhere")
    mematrix("remember", "2.1", "--key", "release", "--everywhere")

    assert mematrix.json("export", "-o", tmp_path / "memory.db")["count"] == 2

    with closing(sqlite3.connect(tmp_path / "memory.db")) as db, db:
        cursor = db.execute("SELECT * FROM facts ORDER BY kind")
        assert [one[0] for one in cursor.description] == ["key", "value", "source", "kind", "confidence", "updated_at"]
        rule, state = cursor
        assert rule[1:5] == ("Never push to main", "codex", "rule", 0.8) and state[:2] == ("release", "2.1")
        db.execute("UPDATE facts SET value = '2.2' WHERE key = 'release'")
        db.execute("INSERT INTO facts (key, value) VALUES ('editor', 'Helix')")
    empty.import_(tmp_path / "memory.db")
    assert {one.text for one in contents(empty)} == {"Never push to main", "2.2", "editor: Helix"}


def test_an_export_never_overwrites_memory(project, memory, store):
    for output in (store / "backup.jsonl", project / ".mematrix/notes.md", project / "CLAUDE.md", project):
        with pytest.raises(UsageError):
            memory.export(output=output)


@FORMATS
def test_exporting_nothing_makes_no_store(memory, store, tmp_path, format):
    backup = memory.export(format=format, output=tmp_path / "backup").path

    assert memory.import_(backup).files[0].error is None
    assert not store.exists()


@FORMATS
@given(text=st.text(min_size=1).filter(lambda text: text.replace("\ufeff", "").strip()), reason=st.text())
def test_any_text_comes_through(tmp_path_factory, format, text, reason):
    folder = tmp_path_factory.mktemp("case")
    with Mematrix(folder / "one") as one, Mematrix(folder / "two") as two:
        one.remember(text, reason=reason, allow_secret=True)

        two.import_(one.export(format=format, output=folder / "backup").path, allow_secret=True)

        assert contents(two) == contents(one)


def test_an_export_gives_nothing_private_to_another_project_of_the_same_name(project, memory, tmp_path, git):
    git(project, "remote", "add", "origin", "https://example.com/ours/shop.git")
    memory.remember("The fraud threshold is 900", private=True)
    backup = memory.export(output=tmp_path / "backup.jsonl").path
    (namesake := tmp_path / "client" / project.name).mkdir(parents=True)
    git(namesake, "init")
    git(namesake, "remote", "add", "origin", "https://example.com/theirs/shop.git")

    with Mematrix(tmp_path / "other-home", namesake) as other:
        assert other.import_(backup).added == 1
        assert not other.recall().memories


def test_importing_an_export_in_another_project_leaves_the_first_ones_ids_alone(project, memory, tmp_path, git):
    rule = memory.remember("Never deploy on Fridays", kind="rule").memory
    memory.export(output=tmp_path / "shop.jsonl")
    git(tmp_path, "init", "blog")
    blog = Mematrix(cwd=tmp_path / "blog")
    blog.workspace_init()

    assert [blog.import_(tmp_path / "shop.jsonl").added for _ in range(2)] == [1, 0]
    assert memory.show(rule.id).memory.is_shared
