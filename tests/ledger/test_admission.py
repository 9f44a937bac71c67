"""Nothing personal enters a tracked file unasked, nobody loses a memory, and what was saved can be had back."""

import shutil
from pathlib import Path

import pytest

from mematrix import Mematrix, MematrixError
from mematrix.features import writing
from mematrix.features.caller import Caller
from mematrix.features.memories.merge import supersede
from mematrix.store.disk.purged import without_purged


def holding(word, *folders):
    paths = (path for folder in folders for path in Path(folder).rglob("*"))
    return [path for path in paths if path.is_file() and word.encode() in path.read_bytes()]


def texts(memory):
    return sorted(one.text for one in memory.list().memories)


def lost(memory):
    return [one.memories[0].text for one in memory.review().findings if one.check == "lost"]


@pytest.fixture
def commit(project, git):
    def run():
        git(project, "add", "-A")
        git(project, "commit", "-m", "Memory")

    run()
    return run


@pytest.mark.parametrize("how", ["edit", "replace", "merge", "forget"])
def test_earlier_words_are_kept_on_this_machine_alone(project, memory, store, how):
    old, other = (memory.workspace_add(text).memory.id for text in ("Zanzibar", "Other"))
    {
        "edit": lambda: memory.edit(old, text="New"),
        "replace": lambda: memory.workspace_add("New", replaces=old),
        "merge": lambda: memory.merge(other, old, text="New"),
        "forget": lambda: memory.forget(old),
    }[how]()

    assert holding("Zanzibar", project, store) == []
    assert "Zanzibar" in [event.text for event in memory.show(old).history]
    if how != "edit":
        memory.restore(old)
        assert texts(memory) == ["Other", "Zanzibar"]


@pytest.mark.parametrize("options", [{"private": True}, {"everywhere": True}])
def test_a_personal_memory_and_a_shared_one_are_not_merged(project, memory, options):
    ids = memory.workspace_add("Alpha").memory.id, memory.remember("Zanzibar", **options).memory.id

    for pair in (ids, ids[::-1]):
        with pytest.raises(MematrixError, match="nothing was changed"):
            memory.merge(*pair)

    assert texts(memory) == ["Alpha", "Zanzibar"]


def test_a_private_reason_joins_no_memory_that_others_read(project, memory, tmp_path):
    memory.remember("Answer briefly", kind="rule", everywhere=True)
    shared = memory.workspace_add("Reviews take two days", kind="rule").memory
    line = Path(shared.path).read_text().splitlines()[-1]

    memory.remember("Answer briefly", kind="rule", private=True, reason="Zanzibar")
    memory.remember(line, private=True, reason="Zanzibar")

    assert holding("Zanzibar", project) == []
    assert [one.reason for one in Mematrix(cwd=tmp_path / "elsewhere").list().memories] == [None]


def test_a_replacement_leaves_what_its_readers_would_lose(project, memory):
    ids = memory.workspace_add("Alpha").memory.id, memory.remember("Beta", private=True).memory.id

    result = memory.remember("Zanzibar", replaces=ids)

    assert ([one.text for one in result.replaced], holding("Zanzibar", project)) == (["Beta"], [])
    assert f"{ids[0]} stays" in memory.warnings[0]


def test_a_correction_keeps_its_guard_and_says_so(project, memory):
    old = memory.workspace_add("Never force", block="git push -f", needed_for="pushing").memory

    new = memory.remember("Force only your own branch", replaces=old.id).memory
    assert (new.block, new.needed_for) == (("git push -f",), "pushing")
    assert "stops `git push -f`" in memory.warnings[0]

    softer = memory.remember("Ask first", replaces=new.id, before="git push -f").memory
    assert (softer.before, softer.block) == (("git push -f",), ())


def test_a_stored_successor_inherits_too(project, memory, clock):
    old = memory.workspace_add("Port 8080", pin=True, tags="net").memory

    heir = supersede(Caller(now=clock), old.id, memory.workspace_add("Port 9090").memory.id).memory

    assert (heir.pinned, heir.tags) == (True, ("net",))


def test_a_state_that_becomes_a_fact_keeps_its_key_in_the_words(memory):
    state = memory.remember("8080", key="port").memory

    assert memory.edit(state.id, kind="fact").memory.text == "port: 8080"


@pytest.mark.parametrize("how", ["add", "edit", "replace"])
def test_what_git_threw_away_is_offered_and_restored(project, memory, git, commit, clock, how):
    old = memory.workspace_add("Old", kind="rule").memory.id
    commit()
    clock.advance(minutes=1)
    saved = {
        "add": lambda: memory.workspace_add("Lesson", kind="rule"),
        "edit": lambda: memory.edit(old, text="Lesson"),
        "replace": lambda: memory.remember("Lesson", replaces=old),
    }[how]().memory
    before = texts(memory)

    git(project, "checkout", ".")
    memory.remember("Any write", to="timeline", expires="1min")
    clock.advance(days=1)

    assert (texts(memory), lost(memory)) == (["Old"], ["Lesson"])
    memory.restore(saved.id)
    assert (texts(memory), lost(memory)) == (before, [])


def test_what_went_with_the_whole_workspace_is_offered(repo, memory, git):
    memory.workspace_init()
    saved = memory.workspace_add("Lesson", kind="rule").memory
    git(repo, "clean", "-fdx")

    assert lost(memory) == ["Lesson"]
    with pytest.raises(MematrixError, match="no workspace"):
        memory.restore(saved.id)
    memory.workspace_init()
    assert memory.restore(saved.id).memory.text == "Lesson"


def test_a_private_key_stays_private_after_its_value_is_forgotten(project, memory):
    memory.forget(memory.remember("band 5", key="salary", private=True).memory.id)

    assert memory.remember("band 6", key="Salary").memory.scope == "global"
    assert memory.workspace_add("ask HR", key="salary").memory.scope == "project"


def test_another_branch_or_checkout_or_a_committed_deletion_is_no_loss(project, memory, git, commit, clock, tmp_path):
    git(project, "checkout", "-b", "feature")
    saved = memory.workspace_add("Lesson", kind="rule").memory
    git(project, "worktree", "add", tmp_path / "second", "-b", "second")
    assert lost(Mematrix(cwd=tmp_path / "second", now=clock)) == []
    commit()
    Path(saved.path).write_text("")
    commit()
    assert lost(memory) == []

    git(project, "checkout", "main")

    assert lost(memory) == []


def test_kept_words_go_after_30_days(project, memory, clock, home):
    memory.forget(memory.workspace_add("Zanzibar").memory.id)

    for _ in range(2):
        assert holding("Zanzibar", home / ".local") or not (home / ".local").exists()
        clock.advance(days=16)
        memory.workspace_add("A write", force=True)

    assert [path for path in holding("Zanzibar", home) if path.suffix == ".md"] == []


def test_the_next_write_of_any_sort_finishes_a_move_out_of_the_project(project, memory, monkeypatch):
    saved = memory.workspace_add("Zanzibar", kind="rule").memory
    memory.sync()

    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writing, "refresh_blocks", die)
        memory.edit(saved.id, private=True)
    memory.remember("A note", kind="note")

    assert holding("Zanzibar", project) == []


def test_a_purge_takes_earlier_values_and_kept_copies(project, memory, home):
    for to in ("project/state", "global/state"):
        values = [memory.remember(f"Zanzibar offers {n}", key="deal", to=to).memory for n in range(3)]
        memory.forget(values[-1].id, purge=True)

    assert holding("Zanzibar", project, home) == []
    assert without_purged("So ZANZIBAR offers 1. Fine") == "So [purged]. Fine"


def test_a_purge_clears_another_machine_when_it_arrives(project, home, tmp_path, monkeypatch):
    saved = Mematrix().workspace_add("Zanzibar is for sale").memory
    other = tmp_path / "other"
    shutil.copytree(project, other / "shop")
    with monkeypatch.context() as patch:
        for name in ("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
            patch.setenv(name, str(other))
        Mematrix(cwd=other / "shop").forget(saved.id, purge=True)
    shutil.copytree(other / "shop/.mematrix", project / ".mematrix", dirs_exist_ok=True)
    assert holding("Zanzibar", home)

    assert texts(Mematrix()) == []

    assert holding("Zanzibar", home) == []
