"""`restore` gives back exactly what there was, and going back in time hides nothing."""

import shutil
from itertools import permutations

import pytest

from mematrix import Mematrix, MematrixError
from mematrix.features.caller import Caller
from mematrix.features.memories.merge import supersede

FIELDS = ("id", "text", "reason", "kind", "tags", "scope", "topic", "project", "expires", "source", "created")


def state(memory):
    return sorted(tuple(getattr(one, name) for name in FIELDS) for one in memory.list().memories)


def texts(memory):
    return sorted(one.text for one in memory.list().memories)


def words_in(folder):
    return "".join(path.read_text(encoding="utf-8") for path in folder.rglob("*.md"))


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("wordings", [(None, None, None), ("One", None, "Three")])
def test_merges_into_one_memory_are_undone_in_any_order(memory, order, wordings):
    keep = memory.remember("Alpha", to="technical", tags="a", expires="9d").memory
    others = [
        memory.remember("Beta.", to="technical", tags="b,shared", reason="second", expires="20d").memory,
        memory.remember("Gamma", to="preferences", tags="shared").memory,
        memory.remember("Delta", to="technical", reason="fourth").memory,
    ]
    before = state(memory)
    for other, text in zip(others, wordings, strict=True):
        memory.merge(keep.id, other.id, text=text)

    for position in order:
        memory.restore(others[position].id)

    assert state(memory) == before


def test_undoing_the_first_merge_keeps_the_second_and_the_edits_since(memory):
    keep, first, second = (memory.remember(text, to="technical").memory.id for text in ("Alpha", "Beta", "Gamma"))
    memory.merge(keep, first)
    memory.edit(keep, tags="edited")
    memory.merge(keep, second)

    memory.restore(first)
    assert (texts(memory), memory.show(keep).memory.tags) == (["Alpha; Gamma", "Beta"], ("edited",))
    memory.edit(keep, text="Reworded")
    memory.restore(second)
    assert "keeps that wording" in memory.warnings[0]
    assert texts(memory) == ["Beta", "Gamma", "Reworded"]


def test_the_wording_given_to_an_undone_merge_stays_in_the_history(memory):
    keep, other = (memory.remember(text).memory.id for text in ("Alpha", "Beta"))
    memory.merge(keep, other, text="Both")
    memory.restore(other)

    assert "Both" in [event.text for event in memory.show(keep).history]


@pytest.mark.parametrize("start", ["timeline", "technical", "architecture"])
@pytest.mark.parametrize("to", ["preferences", "conventions"])
def test_a_move_is_undone(project, memory, start, to):
    saved = memory.remember("Pin the lockfile", to=start, tags="ci").memory
    before = state(memory)

    memory.edit(saved.id, to=to, kind="rule")
    memory.restore(saved.id)

    assert state(memory) == before


def test_restoring_a_forgotten_memory_twice_does_not_undo_an_earlier_move(memory):
    saved = memory.edit(memory.remember("Pin the lockfile").memory.id, to="technical").memory
    memory.forget(saved.id)
    memory.restore(saved.id)

    with pytest.raises(MematrixError, match="nothing to restore"):
        memory.restore(saved.id)


@pytest.mark.parametrize("place", ["technical", "architecture"])
def test_undoing_a_replacement_by_an_existing_memory_leaves_both(project, memory, clock, place):
    old = memory.remember("Port 8080", to="technical", private=True).memory
    newer = memory.remember("Port 9090", to=place).memory
    before = state(memory)

    supersede(Caller(now=clock), old.id, newer.id)
    assert texts(memory) == ["Port 9090"]
    memory.restore(old.id)

    assert state(memory) == before


def test_purging_a_memory_spares_one_that_was_merged_in_and_taken_out_again(memory):
    keep, other = (memory.remember(text).memory.id for text in ("Alpha", "Beta"))
    memory.merge(keep, other)
    memory.restore(other)
    memory.forget(other)

    memory.forget(keep, purge=True)

    assert memory.restore(other).memory.text == "Beta"


@pytest.mark.parametrize("jump", [31, 365])
@pytest.mark.parametrize("to", ["technical", "conventions"])
def test_a_clock_that_jumps_ends_no_undo(project, memory, clock, jump, to):
    forgotten = memory.remember("I use Vim", to=to).memory
    memory.forget(forgotten.id)

    for days in (jump, 1, 2):
        clock.advance(days=days)
        memory.remember(f"Written {days} days on")
    clock.advance(days=-jump - 3)

    assert memory.restore(forgotten.id).memory.text == "I use Vim"


@pytest.mark.parametrize("gaps", [[29, 2], [31, 8], [365, 8], [200, 200, 8]])
def test_forgotten_words_are_dropped_once_the_clock_is_borne_out(memory, clock, store, gaps):
    memory.forget(memory.remember("I use Vim").memory.id)

    for days in gaps:
        clock.advance(days=days)
        memory.remember("A write", force=True)

    assert "Vim" not in words_in(store)


def test_rewording_confirms_a_memory_and_other_edits_do_not(project, memory, clock):
    (project / "db.py").write_text("pool = 5")
    saved = memory.remember("The `pool` holds five", kind="fact", files="db.py").memory
    (project / "db.py").write_text("size = 9")
    clock.advance(days=180)

    tagged = memory.edit(saved.id, tags="db").memory
    reworded = memory.edit(saved.id, text="The pool holds nine").memory

    assert (bool(tagged.stale), tagged.confidence) == (True, 0.4)
    assert (reworded.stale, reworded.confidence) == (None, 0.8)


def test_an_undated_line_does_not_fade_after_a_refresh_or_an_edit(memory, store, clock):
    (store / "global").mkdir(parents=True)
    (store / "global/notes.md").write_text("- One\n- Two\n")
    one, two = memory.list().memories
    memory.refresh(one.id)
    memory.edit(two.id, text="Second")
    clock.advance(days=400)

    assert ([one.confidence for one in memory.list().memories], memory.stats().fading) == ([0.8, 0.8], 0)


@pytest.mark.parametrize("change", [{"text": "Beta"}, {"reason": "new"}, {"kind": "rule"}, {"tags": ""}])
def test_an_edit_can_refuse_what_changed_meanwhile(memory, clock, change):
    saved = memory.remember("Alpha", kind="fact", tags="a,b").memory
    seen = {name: getattr(saved, name) for name in ("text", "reason", "kind", "tags")}
    assert memory.edit(saved.id, expires="9d", if_as=seen).outcome == "edited"
    memory.edit(saved.id, **change)

    with pytest.raises(MematrixError) as refusal:
        memory.edit(saved.id, text="Mine", if_as=seen)

    assert refusal.value.problem.code == "changed-meanwhile"
    assert "Mine" not in texts(memory)


def test_tags_from_frontmatter_say_why_they_cannot_be_cleared(memory, store):
    (store / "global").mkdir(parents=True)
    (store / "global/notes.md").write_text("---\ntags: [infra]\n---\n- One\n")
    (typed,) = memory.list().memories

    with pytest.raises(MematrixError, match=r"md: its frontmatter .* the tags infra"):
        memory.edit(typed.id, tags="")

    assert memory.edit(typed.id, tags="", to="technical").memory.tags == ()


@pytest.fixture
def go_back(store, tmp_path):
    """Call it once to back up the store, and again to copy the backup over it."""
    backup = tmp_path / "backup"
    return lambda: shutil.copytree(*((backup, store) if backup.exists() else (store, backup)), dirs_exist_ok=True)


def test_a_backup_copied_over_the_store_shows_what_it_holds(memory, go_back, store, tmp_path, clock):
    keep, merged, replaced, restored = (memory.remember(text, kind="rule").memory.id for text in "ABCD")
    memory.remember("3000", key="web")
    before = state(memory)
    go_back()
    memory.merge(keep, merged)
    memory.remember("F", replaces=memory.remember("E", replaces=replaced).memory.id)
    memory.forget(restored)
    memory.restore(restored)
    for port in ("4000", "5000"):
        memory.remember(port, key="web")

    go_back()

    assert state(memory) == before
    assert state(Mematrix(shutil.copytree(store, tmp_path / "unindexed"), now=clock)) == before
    memory.doctor(fix=True)
    memory.edit(keep, text="A, edited")
    assert texts(memory) == ["3000", "A, edited", "B", "C", "D"]


@pytest.mark.parametrize("purge", [False, True])
def test_a_backup_does_not_bring_back_what_was_replaced_and_then_forgotten(memory, go_back, purge):
    memory.remember("3000", key="web")
    go_back()
    memory.forget(memory.remember("4000", key="web").memory.id, purge=purge)

    go_back()

    assert texts(memory) == []


def test_git_stash_and_its_pop_each_show_their_value(project, memory, git):
    memory.remember("8080", key="port")
    git(project, "add", "-A")
    git(project, "commit", "-m", "Port")
    memory.remember("9090", key="port")

    git(project, "stash")
    memory.doctor(fix=True)
    assert texts(memory) == ["8080"]
    git(project, "stash", "pop")
    assert texts(memory) == ["9090"]


def test_purge_warns_when_git_refuses_the_repository(project, memory, git, monkeypatch):
    saved = memory.workspace_add("Narwhal").memory.id
    git(project, "add", "-A")
    git(project, "commit", "-m", "Narwhal")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")

    memory.forget(saved, purge=True)

    assert "may still have this text" in memory.warnings[0]
