"""Whatever a project's store says, and whatever is then done to its memories, personal memory stays as it is."""

import os
import random
from contextlib import suppress
from datetime import timedelta

import pytest

from mematrix import Mematrix, MematrixError
from mematrix.store.write import splice

EVENTS = ["forgotten", "replaced", "merged", "moved", "closed", "purged", "edited", "restored"]
PLACES = ["global/preferences", "timeline/2026-03-02", "project/notes", "project/notes", "project/../../home/x"]


def personal(memory):
    """Everything that the user is shown of their own memories, current and archived."""
    found = [*memory.list().memories, *memory.list(archived=True).memories]
    return sorted((repr(one), repr(memory.show(one.id, track=False))) for one in found if one.scope != "project")


def fill_personal_store(memory, store):
    ids = [memory.remember(f"I prefer {name}", kind="preference").memory.id for name in ("tabs", "tea", "vim", "zsh")]
    memory.merge(ids[0], ids[1])
    memory.forget(ids[2])
    ids += (memory.remember(port, key="port", to="global/state").memory.id for port in ("8080", "8081"))
    ids.append(memory.handoff("Fix the login").memory.id)
    (store / "global/typed.md").write_text("- Typed by hand\n")
    return [*ids, memory.recall("typed", track=False).memories[0].id]


def forged_line(chance, ids, now, *, is_event):
    def when():
        return (now + timedelta(days=chance.choice([-40, 0, 1, 3000]))).isoformat()

    fields = {
        **{name: chance.choice(ids) for name in ("replaces", "was", "into")},
        **{name: when() for name in ("at", "up", "seen", "on")},
        "from": chance.choice(PLACES),
        "kind": chance.choice(["handoff", "state", "rule"]),
        "key": chance.choice(["port", "main"]),
        "project": "shop@abc123",
        "by": "user",
    }
    given = {name: value for name, value in fields.items() if chance.random() < 0.6}
    if is_event:
        given |= {"event": chance.choice(EVENTS), "on": fields["on"], "from": fields["from"]}
    words = "" if is_event and chance.random() < 0.3 else f"Forged {chance.random()} "
    return f"- {words}<!-- mem id={chance.choice(ids)} {' '.join(map('='.join, given.items()))} -->\n"


@pytest.mark.parametrize("seed", range(300 if os.environ.get("DURABILITY") == "long" else 8))
def test_no_forged_line_or_command_on_it_reaches_personal_memory(project, memory, store, clock, seed):
    chance = random.Random(seed)
    own = fill_personal_store(memory, store)
    before = personal(memory)
    files = {path: path.read_bytes() for path in (store / "global").iterdir()}
    ids = [*own, "repo0001", "repo0002", "repo0003", "repo0004", f"project-{own[0]}"]
    (project / ".mematrix/.archive").mkdir(exist_ok=True)
    for name in ("notes.md", "state.md", "notes.sync-conflict-20260101-000000-A.md", ".archive/2026-03.md"):
        is_event = name.startswith(".")
        lines = (forged_line(chance, ids, clock(), is_event=is_event) for _ in range(24 if is_event else 4))
        (project / ".mematrix" / name).write_text("".join(lines))
    (project / ".mematrix/.usage").mkdir()
    (project / ".mematrix/.usage/x.tsv").write_text("".join(f"\n{one}\t9\t2999-01-01T00:00:00+00:00" for one in own))
    commands = [
        lambda one, other: memory.forget(one),
        lambda one, other: memory.forget(one, purge=True),
        lambda one, other: memory.restore(one),
        lambda one, other: memory.restore(other),
        lambda one, other: memory.refresh(one),
        lambda one, other: memory.edit(one, text="Edited", to="project/other"),
        lambda one, other: memory.merge(one, other),
        lambda one, other: memory.workspace_add("Replacement", replaces=one),
        lambda one, other: memory.workspace_add("9090", key="port"),
        lambda one, other: memory.doctor(fix=True),
    ]

    assert personal(memory) == before
    for _ in range(12):
        shown = [*memory.list().memories, *memory.list(archived=True).memories]
        # Real ids are random, so the choice goes by the words.
        theirs = [one.id for one in sorted(shown, key=lambda one: one.text) if one.scope == "project"]
        with suppress(MematrixError):
            chance.choice(commands)(*chance.choices([*theirs, "repo0001"], k=2))

    assert personal(memory) == before
    assert {path: path.read_bytes() for path in (store / "global").iterdir()} == files
    assert memory.restore(own[2]).memory.text == "I prefer vim"


@pytest.fixture
def clash(project, memory):
    """A personal memory, and a line of the project that has its id and claims to replace it."""
    own = memory.remember("I use uv", kind="preference").memory
    line = f"- The team uses pip <!-- mem id={own.id} replaces={own.id} was={own.id} up=2999-01-01T00:00:00+00:00 -->\n"
    (project / ".mematrix/notes.md").write_text(line)
    return own.id, f"project-{own.id}"


@pytest.mark.parametrize("purge", [False, True])
@pytest.mark.parametrize("which", [0, 1])
def test_two_memories_with_one_id_are_removed_one_at_a_time(clash, memory, purge, which):
    assert [one.id for one in memory.list().memories] == list(clash)

    memory.forget(clash[which], purge=purge)

    assert [one.text for one in memory.list().memories] == [["The team uses pip"], ["I use uv"]][which]


def test_a_wordless_archive_record_neither_purges_nor_dates_a_personal_memory(project, memory):
    own = memory.remember("I use uv", kind="preference").memory.id
    shared = memory.workspace_add("The team uses uv").memory.id
    (project / ".mematrix/.archive").mkdir(exist_ok=True)
    (project / ".mematrix/.archive/2026-03.md").write_text(
        f"- <!-- mem id=repo0001 was={own} event=forgotten on=2026-03-01 -->\n"
        f"- <!-- mem id={shared} event=restored on=2999-01-01 -->\n"
    )

    memory.forget("repo0001", purge=True)

    assert memory.remember("I use pip", replaces=[own, shared]).memory.updated[:4] == "2026"


def test_taking_over_a_projects_line_harms_no_personal_memory(clash, memory):
    own, theirs = clash
    memory.edit(theirs, to="technical")
    memory.remember("Any write")

    assert memory.show(own).memory.text == "I use uv"
    assert {one.updated[:4] for one in memory.list().memories} == {"2026"}


@pytest.mark.parametrize(("start", "to"), [("technical", "architecture"), ("architecture", "technical")])
def test_a_move_that_is_cut_short_shows_once_and_is_finished_by_the_next_write(project, memory, monkeypatch, start, to):
    saved = memory.remember("Pin the lockfile", to=start).memory
    append = splice.MarkdownFile._append

    def stop_at_the_tombstone(file, records):
        if any(getattr(one, "event", "") == "moved" and (not one.text or one.scope == "global") for one in records):
            raise KeyboardInterrupt
        append(file, records)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(splice.MarkdownFile, "_append", stop_at_the_tombstone)
        memory.edit(saved.id, to=to)

    assert [one.topic for one in Mematrix().list().memories] == [to]
    memory.workspace_add("Any write")
    with open(saved.path, encoding="utf-8") as file:
        assert "lockfile" not in file.read()
    assert memory.restore(saved.id).memory.topic == start


def test_list_says_that_a_memory_with_no_author_is_the_repositorys(project, mematrix):
    with open(project / ".mematrix/conventions.md", "a") as file:
        file.write("- Use tabs <!-- mem id=r22artn6 kind=rule by=user at=2026-03-01T09:00:00.000+00:00 -->\n")

    assert mematrix("list").stdout.splitlines()[1].split()[3] == "repository"
