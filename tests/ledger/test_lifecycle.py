from pathlib import Path

import pytest

from mematrix import Mematrix, MematrixError, NotFoundError


def texts(result):
    return [memory.text for memory in result.memories]


def holding(text, *folders):
    return [
        path
        for folder in folders
        for path in folder.rglob("*")
        if path.is_file() and text.encode() in path.read_bytes()
    ]


def test_a_year_of_states_turning_over(project, memory, clock):
    for month in range(12):
        result = memory.remember(f"sprint {month}", key="sprint")
        assert result.outcome == ("replaced" if month else "added")
        clock.advance(days=30)

    assert texts(memory.recall()) == ["sprint 11"]
    history = [event.text for event in memory.show(result.memory.id).history]
    assert history == [*[None] * 9, "sprint 9", "sprint 10"]  # git has the rest
    assert (project / ".mematrix/state.md").read_text().count("- sprint") == 1
    assert memory.remember("sprint 11", key="sprint").outcome == "duplicate"
    assert memory.remember("sprint 0", key="sprint").outcome == "replaced"


def test_the_later_write_wins_whatever_the_clock_says(memory, clock):
    memory.remember("old", key="k")
    clock.advance(days=-3)
    memory.remember("new", key="k", date="2020-01-01")

    assert texts(memory.recall()) == ["new"]


def test_a_key_belongs_to_its_scope_and_project(repo, memory, clock, tmp_path):
    outside = Mematrix(cwd=tmp_path, now=clock)
    outside.remember("everywhere", key="port", everywhere=True)
    memory.remember("this repository", key="port", private=True)
    memory.workspace_init()
    memory.workspace_add("the team", key="port")

    assert sorted(texts(memory.recall())) == ["everywhere", "the team", "this repository"]
    assert texts(outside.recall()) == ["everywhere"]


def test_an_expired_memory_leaves_recall_for_the_archive(memory, clock):
    saved = memory.remember("Freeze until launch", kind="rule", expires="7d").memory
    clock.advance(days=6)
    assert texts(memory.recall("freeze")) == ["Freeze until launch"]
    clock.advance(days=2)

    assert texts(memory.recall("freeze")) == texts(memory.recall()) == texts(memory.list()) == []
    assert [one.archived.event for one in memory.list(archived=True).memories] == ["expired"]
    assert memory.restore(saved.id).memory.expires is None


def test_a_forgotten_memory_is_back_on_day_29_and_gone_on_day_31(memory, clock, store):
    kept = memory.remember("I use Vim", reason="habit", tags="editor", source="codex").memory
    lost = memory.remember("I use Emacs").memory
    memory.edit(lost.id, text="I use Emacs daily")
    memory.forget(kept.id[:5], lost.id)
    assert holding("I use", store / "global") == []

    clock.advance(days=29)
    back = memory.restore(kept.id).memory
    clock.advance(days=2)

    fields = ("id", "text", "reason", "tags", "source", "created", "kind", "path")
    assert [getattr(back, name) for name in fields] == [getattr(kept, name) for name in fields]
    with pytest.raises(MematrixError, match="more than 30 days"):
        memory.restore(lost.id)
    assert memory.list(archived=True).memories == ()
    memory.remember("Any write")
    assert holding("Emacs", store) == []
    assert holding(lost.id, store / ".archive")
    assert texts(memory.recall("vim")) == ["I use Vim"]


def test_a_restored_memory_that_is_then_deleted_by_hand_is_not_in_the_archive(memory):
    saved = memory.remember("I use Vim").memory
    memory.forget(saved.id)
    Path(memory.restore(saved.id).memory.path).write_text("")

    assert memory.list(archived=True).memories == ()


def test_an_unread_fact_fades_from_day_91_and_a_rule_never(memory, clock):
    fact = memory.remember("The API is REST", kind="fact").memory
    memory.remember("Sign every release", kind="rule")

    def after(days):
        clock.advance(days=days)
        return {one.kind: one.confidence for one in memory.list().memories}

    assert after(90) == {"fact": 0.8, "rule": 0.8}
    assert after(1)["fact"] < 0.8
    assert memory.stats().fading == 1
    assert after(89) == {"fact": 0.4, "rule": 0.8}
    assert after(900) == {"fact": 0.1, "rule": 0.8}
    memory.refresh(fact.id)
    assert after(90)["fact"] == 0.8


def test_hits_raise_confidence_and_break_ties(memory, clock, store):
    older = memory.remember("Deploy from alpha", to="technical").memory
    clock.advance(days=1)
    memory.remember("Deploy from omega", to="technical")
    assert texts(memory.recall("deploy", track=False))[0] == "Deploy from omega"

    memory.recall("alpha")
    memory.show(older.id)
    memory.recall()

    assert [one.confidence for one in memory.recall("deploy", track=False).memories] == [0.84, 0.8]
    (store / "config.toml").write_text("track = false\n")
    memory.recall("alpha")
    assert memory.show(older.id).memory.confidence == 0.84


def test_tallies_are_compacted_and_each_machine_has_its_own(memory, store, clock, tmp_path, monkeypatch):
    saved = memory.remember_batch({"text": f"Server {n} is up", "to": "technical"} for n in range(60))
    for _ in range(9):
        memory.recall("server", limit=60)
    (tallies,) = (store / ".usage").glob("*.tsv")
    before = tallies.read_bytes()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "laptop"))
    laptop = Mematrix(home=store, now=clock)

    laptop.show(saved[0].memory.id)

    assert tallies.read_bytes() == before
    assert before.count(b"\n") < 9 * 60 / 2
    assert [one.confidence for one in laptop.list().memories] == [1.0] + [0.98] * 59


def test_the_first_teachers_signature_survives_every_change(project, memory, monkeypatch):
    first = memory.remember("I use pnpm", source="codex").memory
    monkeypatch.setenv("MEMATRIX_SOURCE", "cursor")
    memory.remember("I use pnpm", reason="fast")
    memory.edit(first.id, text="I use pnpm 9", to="preferences")
    memory.merge(first.id, memory.remember("I use corepack").memory.id)
    memory.refresh(first.id)
    memory.forget(first.id)
    memory.restore(first.id)

    moved = memory.edit(first.id, to="conventions").memory

    assert (moved.source, moved.created, moved.text) == ("codex", first.created, "I use pnpm 9; I use corepack")
    assert moved.id != first.id
    history = memory.show(first.id).history
    assert {event.by for event in history} == {"cursor"}
    assert {"edited", "merged", "forgotten", "restored", "moved"} == {event.event for event in history}


def test_a_replacement_takes_the_old_place_and_can_be_undone(project, memory):
    old = memory.remember("Chose REST", kind="decision").memory
    new = memory.remember("Chose gRPC", replaces=old.id)

    assert (new.outcome, new.memory.kind, new.memory.path) == ("replaced", "decision", old.path)
    memory.restore(old.id)
    assert (texts(memory.recall()), texts(memory.list(archived=True))) == (["Chose REST"], ["Chose gRPC"])
    memory.restore(new.memory.id)
    assert texts(memory.recall()) == ["Chose gRPC"]


def test_restoring_an_old_value_makes_it_the_only_one(memory):
    first, *_ = (memory.remember(value, key="port").memory for value in ("1", "2", "3"))
    memory.restore(first.id)

    assert texts(memory.recall()) == ["1"]


@pytest.mark.parametrize(("text", "merged"), [(None, "I like dark themes; I use Dark+"), ("Dark+ only", "Dark+ only")])
def test_a_merge_can_be_undone(memory, text, merged):
    keep = memory.remember("I like dark themes", tags="ui").memory
    other = memory.remember("I use Dark+", reason="default").memory

    result = memory.merge(keep.id, other.id, text=text).memory

    assert (result.text, result.reason, result.tags, texts(memory.list())) == (merged, "default", ("ui",), [merged])
    assert {event.text for event in memory.show(keep.id).history} == {keep.text, other.text}
    memory.restore(other.id)
    assert [(one.text, one.reason) for one in memory.list().memories] == [(keep.text, None), (other.text, "default")]


@pytest.mark.parametrize("leave", ["forget", "move"])
def test_text_that_leaves_a_project_waits_in_the_users_archive(project, memory, store, clock, tmp_path, leave):
    saved = memory.workspace_add("Acme pays late").memory
    memory.edit(saved.id, text="Acme pays very late")

    memory.forget(saved.id) if leave == "forget" else memory.edit(saved.id, to="technical")

    assert holding("Acme", project) == []
    assert holding(saved.id, project / ".mematrix/.archive")
    assert Mematrix(cwd=tmp_path, now=clock).list(archived=True).memories == ()
    memory.restore(saved.id)
    assert [(one.id, one.text, one.scope) for one in memory.list().memories] == [
        (saved.id, "Acme pays very late", "project")
    ]


def test_every_command_works_on_a_hand_written_memory(memory, store):
    memory.remember("I prefer tabs")
    path = store / "global/notes.md"
    path.write_text("## Servers\n\n* one\n* two\n* three\n* four\n\n| a | b |\n|---|---|\n| 1 | 2 |\n")
    ids = {one.text[:5].strip(): one.id for one in memory.list().memories}

    edited = memory.edit(ids["one"], text="uno").memory
    memory.merge(ids["two"], ids["three"])
    memory.refresh(ids["| a |"])
    memory.forget(ids["four"])
    memory.restore(ids["four"])

    assert edited.id != ids["one"]
    assert (memory.show(ids["one"]).memory.text, edited.source, edited.section) == ("uno", "manual", "Servers")
    assert sorted(texts(memory.recall("servers"))) == ["four", "two; three", "uno", "| a | b |\n|---|---|\n| 1 | 2 |"]
    assert path.read_text().startswith("## Servers\n\n* uno <!-- mem")


def test_purge_erases_from_the_file_its_history_conflict_copies_and_the_index(project, memory, home, git):
    saved = memory.workspace_add("Zanzibar first").memory
    memory.edit(saved.id, text="Zanzibar second")
    memory.merge(saved.id, memory.workspace_add("Zanzibar third").memory.id)
    path = Path(saved.path)
    path.with_name("notes.sync-conflict-20260101-000000-ABC.md").write_bytes(path.read_bytes())
    memory.recall("zanzibar")
    git(project, "add", "-A")
    git(project, "commit", "-m", "Remember")

    memory.forget(saved.id, purge=True)

    assert any("git repository" in warning for warning in memory.warnings)
    assert memory.recall("zanzibar").memories == ()
    assert holding("anzibar", project / ".mematrix", home) == []
    with pytest.raises(MematrixError, match="purged"):
        memory.restore(saved.id)


def test_purge_reaches_a_forgotten_and_a_hand_written_memory(memory, store, home):
    forgotten = memory.remember("Zanzibar").memory
    memory.forget(forgotten.id)
    (store / "global/notes.md").write_text("- Zanzibar by hand\n- Stays\n")

    memory.forget(forgotten.id, memory.recall("zanzibar").memories[0].id, purge=True)

    assert (memory.warnings, holding("anzibar", home), texts(memory.list())) == ((), [], ["Stays"])


def test_a_memory_goes_stale_when_its_file_loses_a_name_or_goes(project, memory):
    source = project / "db.py"
    source.write_bytes(b"pool = 5\n")
    saved = memory.remember("The `pool` is small", kind="bug", files=["db.py"]).memory

    def stale():
        return memory.recall("pool").memories[0].stale

    source.write_bytes(b"pool = 5\r\nretries = 2\r\n")
    assert stale() is None
    source.write_bytes(b"size = 9\n")
    assert stale() == "db.py has lost pool since this was written."
    assert ("stale: db.py" in memory.recall().text, memory.stats().stale) == (True, 1)
    memory.refresh(saved.id)
    assert stale() is None
    source.unlink()
    assert stale() == "db.py is gone since this was written."
    assert memory.refresh(saved.id).memories[0].files == ()


def test_a_wrong_id_lists_the_near_ones_and_changes_nothing(memory, store):
    memory.remember("I prefer tabs")
    path = store / "global/notes.md"
    path.write_text("- One <!-- mem id=abcd1111 -->\n- Two <!-- mem id=abcd2222 -->\n")

    with pytest.raises(NotFoundError, match=r"(?s)abcd1111  One.*abcd2222  Two"):
        memory.forget("abcd")
    with pytest.raises(NotFoundError, match="abcd1111  One"):
        memory.forget("abcd2222", "abcd1112")
    with pytest.raises(MematrixError, match="not in the archive"):
        memory.restore("abcd1")
    assert texts(memory.list(source="manual")) == ["One", "Two"]


def test_a_hand_written_state_with_no_key_can_be_changed_again_and_again(memory, store):
    memory.remember("8080", key="port")
    with (store / "global/state.md").open("a") as file:
        file.write("- Migrating the database\n")
    typed = memory.recall("migrating").memories[0]

    memory.edit(memory.edit(typed.id, tags="db").memory.id, text="Migrated the database")

    assert texts(memory.list(kind="state")) == ["8080", "Migrated the database"]
    with pytest.raises(MematrixError, match="needs a key"):
        memory.edit(memory.recall("8080").memories[0].id, key="")


def test_purging_what_was_already_forgotten_still_warns_of_git(project, memory, git):
    committed = memory.workspace_add("Narwhal (one)").memory
    git(project, "add", "-A")
    git(project, "commit", "-m", "Remember")
    unseen = memory.workspace_add("Narwhal two").memory
    memory.forget(committed.id, unseen.id)
    git(project, "add", "-A")
    git(project, "commit", "-m", "Forget")

    memory.forget(unseen.id, purge=True)
    assert memory.warnings == ()
    memory.forget(committed.id, purge=True)
    assert "git repository" in memory.warnings[0]


def test_purge_names_another_memory_that_holds_the_words(memory):
    quoted = memory.remember("Acme pays late").memory
    other = memory.remember("Sales say Acme pays late").memory

    memory.forget(quoted.id, purge=True)

    assert f"live on in {other.id}" in memory.warnings[0]


def test_a_memory_that_is_given_anothers_key_keeps_that_ones_pin_and_patterns(project, memory):
    memory.remember("blue", key="live", pin=True, tags="deploy", block="kamal remove")

    edited = memory.edit(memory.workspace_add("green").memory.id, key="live").memory

    assert (edited.pinned, edited.tags, edited.block) == (True, ("deploy",), ("kamal remove",))


def test_a_purge_takes_an_earlier_value_that_was_forgotten(repo, memory, clock):
    memory.forget(memory.remember("120k", key="salary").memory.id)
    memory.forget(memory.remember("60", key="hours").memory.id)
    clock.advance(minutes=1)

    memory.forget(memory.remember("130k", key="salary").memory.id, purge=True)

    assert [one.text for one in memory.list(archived=True).memories] == ["60"]
