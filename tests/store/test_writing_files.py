"""A write changes what it means to change, and nothing else."""

import os
import stat
import sys
from datetime import datetime, timedelta, timezone

import pytest

from mematrix import Mematrix, MematrixError
from mematrix.store.disk import files

posix = pytest.mark.skipif(os.name == "nt", reason="needs links, modes and TZ")


@pytest.fixture
def notes(store):
    (store / "global").mkdir(parents=True)
    return store / "global" / "notes.md"


def texts(memory):
    return [one.text for one in memory.list().memories]


def id_of(memory, text):
    return next(one.id for one in memory.list().memories if one.text == text)


def test_every_other_byte_stays_as_it_was(memory, notes):
    before = b"Notes\n=====\n\n| a | b |  \n|---|---|\n| 1 | 2 |\n\n\nSome *prose*,\nwrapped.\t\n\n*   One\r\n"
    after = b"*   Three\n\n\n<!-- mine -->\n1) Four\n"
    notes.write_bytes(before + b"*   Two\n" + after)

    memory.remember("Five", to="global/notes")
    memory.forget(id_of(memory, "Two"))

    kept, _, added = notes.read_bytes().partition(b"\n- Five <!-- mem ")
    assert kept == before + after
    assert added.count(b"\n") == 1


@pytest.mark.parametrize(
    "ending",
    ["- Last", "Last", "# Last", "> Last", "| Last |", "```sh\nLast", "~~~~\n```\nLast\n", "<!-- Last",
     "---\nkey: Last\n", "- Last\n  ```\n  code", "<details>\n<summary>Last", "- Last <!-- mem id=",
     "```\n- a\n  ```\nLast\n"],
)  # fmt: skip
@pytest.mark.parametrize("text", ["Kafka is ours", "Kafka is ours:\n```\nmake\n```"])
def test_a_new_memory_stands_alone_however_the_file_ends(memory, notes, ending, text):
    notes.write_bytes(ending.encode())

    saved = memory.remember(text, to="global/notes").memory

    assert notes.read_bytes().startswith(ending.encode())
    assert [(one.id, one.text) for one in memory.recall("Kafka").memories] == [(saved.id, text)]


def test_a_fence_left_open_by_hand_swallows_no_memory_of_ours(memory, notes):
    ours = ["Build:\n```\nmake\n```", "Plain", "Test:\n```\nmake test\n```"]
    for text in ours[:2]:
        memory.remember(text, to="global/notes")
    notes.write_text(f"```\nnever closed\n{notes.read_text()}")

    memory.remember(ours[2], to="global/notes")

    assert texts(memory)[1:] == ours


@posix
def test_a_link_and_a_mode_are_kept(memory, notes, tmp_path):
    real = tmp_path / "dotfiles.md"
    real.write_text("- One\n")
    real.chmod(0o664)
    notes.symlink_to(real)

    memory.edit(memory.remember("Two", to="global/notes").memory.id, text="Three")
    memory.forget(id_of(memory, "One"))

    assert notes.is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == 0o664
    assert real.read_text().startswith("- Three <!-- mem ")


@posix
def test_a_linked_folder_is_read_as_well_as_written(memory, notes, tmp_path):
    (tmp_path / "vault").mkdir()
    (tmp_path / "vault" / "loop").symlink_to(tmp_path / "vault")
    (notes.parent / "work").symlink_to(tmp_path / "vault")

    memory.remember("Kafka is ours", to="global/work/tools")

    assert texts(memory) == ["Kafka is ours"]


def test_a_read_only_file_is_a_clear_error_and_nothing_else_changes(memory, notes, store):
    saved = memory.remember("One", to="global/notes").memory
    notes.chmod(0o444)
    before = {path: path.read_bytes() for path in store.rglob("*.md")}

    for change in (
        lambda: memory.remember("Two", to="global/notes"),
        lambda: memory.edit(saved.id, text="Two"),
        lambda: memory.edit(saved.id, to="profile"),
        lambda: memory.forget(saved.id),
    ):
        with pytest.raises(MematrixError, match=r"notes\.md: it is read-only"):
            change()

    assert {path: path.read_bytes() for path in store.rglob("*.md")} == before


@pytest.mark.parametrize("first", ["command", "hand"])
@pytest.mark.parametrize("second", ["command", "hand"])
def test_what_was_forgotten_can_be_said_again(memory, notes, first, second):
    def say(way):
        if way == "command":
            memory.remember("Use tabs", to="global/notes")
        else:
            with notes.open("a") as file:
                file.write("- Use tabs\n")
        return id_of(memory, "Use tabs")

    forgotten = memory.forget(say(first)).memories[0].id
    assert texts(memory) == []

    assert say(second) != forgotten
    assert texts(memory) == ["Use tabs"]


def test_the_timeline_goes_by_the_local_day(store):
    taipei = datetime(2026, 3, 2, 1, 0, tzinfo=timezone(timedelta(hours=8)))
    with Mematrix(now=lambda: taipei) as memory:
        memory.remember("Shipped it")

    assert "at=2026-03-02T01:00:00.000+08:00" in (store / "timeline" / "2026-03-02.md").read_text()


@posix
@pytest.mark.parametrize(("zone", "offset"), [("EAST-14", "+14:00"), ("WEST+12", "-12:00")])
def test_the_local_day_comes_from_the_environment(mematrix, zone, offset):
    saved = mematrix.json("remember", "Shipped it", env={"TZ": zone})["memory"]

    assert saved["created"].endswith(offset)
    assert saved["path"].endswith(f"{saved['created'][:10]}.md")


@pytest.mark.parametrize("query", [None, "Postgres"])
@pytest.mark.parametrize(
    "options",
    [{}, {"kind": "decision", "reason": "many writers", "tags": ["db"]}, {"key": "database"}, {"to": "conventions"}],
)
@pytest.mark.parametrize("text", ["Chose Postgres [v16]", "Postgres:\n- one\n- two"])
def test_a_line_pasted_from_recall_is_a_duplicate(project, memory, text, options, query):
    saved = memory.remember(text, **options).memory
    printed = memory.recall(query).text
    pasted = printed[printed.index("- ") : printed.index("]\n", printed.index(saved.id)) + 1]

    again = memory.remember(pasted)

    assert (again.outcome, again.memory.id) == ("duplicate", saved.id)


@pytest.mark.parametrize(
    ("first", "second"),
    [("port is 8080", "port is 8081"), ("Use pnpm here", "Use npm here"), ("周五要发布", "周五不要发布")],
)
def test_a_near_twin_is_saved_and_the_first_is_shown_beside_it(memory, first, second):
    memory.remember(first)

    result = memory.remember(second)

    assert (result.outcome, [one.text for one in result.related]) == ("added", [first])


@pytest.mark.parametrize("change", ["remember", "forget"])
def test_what_an_editor_saves_in_the_middle_of_our_write_survives(memory, notes, monkeypatch, change):
    saved = memory.remember("Ours", to="global/notes").memory
    read = files.read

    def read_then_be_overtaken(path, *args):
        found = read(path, *args)
        if str(path) == str(notes) and sys._getframe(1).f_globals["__name__"].endswith("splice"):
            monkeypatch.setattr(files, "read", read)
            notes.write_text(f"{notes.read_text()}- Typed\n")
        return found

    monkeypatch.setattr(files, "read", read_then_be_overtaken)
    memory.remember("More", to="global/notes") if change == "remember" else memory.forget(saved.id)

    assert texts(memory) == (["Ours", "Typed", "More"] if change == "remember" else ["Typed"])


@pytest.fixture
def editor(tmp_path):
    """$EDITOR for a person who types "Edited" while another process runs this Python code."""

    def meanwhile(code):
        script = tmp_path / "editor.py"
        script.write_text(
            f"import sys, mematrix\nm = mematrix.Mematrix()\n{code}\nopen(sys.argv[1], 'w').write('Edited')"
        )
        return {"EDITOR": f"{sys.executable} {script}", "TMPDIR": str(tmp_path)}

    return meanwhile


def test_a_memory_saved_while_another_is_in_the_editor_survives(mematrix, memory, editor):
    saved = memory.remember("First", to="profile").memory

    mematrix("edit", saved.id, env=editor("m.remember('Second', to='profile')"))

    assert texts(memory) == ["Edited", "Second"]


def test_an_edit_that_was_overtaken_is_refused_and_its_text_kept(mematrix, memory, editor, tmp_path):
    saved = memory.remember("First", to="profile").memory

    refused = mematrix("edit", saved.id, env=editor(f"m.edit('{saved.id}', text='Theirs')"), code=1)

    (kept,) = tmp_path.glob("mematrix-*.md")
    assert (texts(memory), kept.read_text()) == (["Theirs"], "Edited")
    assert str(kept) in refused.stderr


def test_a_store_of_a_newer_format_is_read_and_not_written(memory, store):
    memory.remember("One", to="profile")
    readme = store / "README.md"
    readme.write_text(readme.read_text().replace("format 1", "format 2"))

    with pytest.raises(MematrixError, match="format 2"):
        memory.remember("Two")
    assert texts(memory) == ["One"]


def test_a_field_of_another_version_is_kept(memory, notes):
    notes.write_text('- One <!-- mem id=aaaaaaaa kind=fact by=user mood="very good" starred -->\n')

    memory.edit("aaaaaaaa", text="Two")

    assert 'mood="very good" starred' in notes.read_text()
