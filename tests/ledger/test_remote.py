"""Machines share the personal store through a remote, which here is a bare repository in the test's own folder."""

import os
import random
import shutil
import time
from contextlib import suppress

import pytest

from mematrix import Mematrix, MematrixError
from mematrix.features.remote.mirror import Mirror
from mematrix.features.sessions.transcripts.speech import masked
from mematrix.store.disk import files, lock, programs, remote

SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def bare(tmp_path, git):
    git(tmp_path, "init", "--bare", "--initial-branch=trunk", "memory.git")
    return tmp_path / "memory.git"


@pytest.fixture
def machine(tmp_path, bare, clock, monkeypatch):
    """Makes a machine that exchanges only when it is told to."""
    monkeypatch.setattr(remote, "start_exchange", lambda store: None)
    monkeypatch.setattr(remote, "_WAIT_SECONDS", 0)

    def make(name, *texts):
        def now():
            clock.advance(seconds=1)
            return clock()

        memory = Mematrix(tmp_path / name, now=now)
        memory.notes = tmp_path / name / "global/notes.md"
        memory.ids = [say(memory, text) for text in texts]
        memory.remote(str(bare))
        return memory

    return make


def say(memory, text):
    return memory.remember(text, to="global/notes", force=True).memory.id


def texts(memory):
    return sorted(one.text for one in memory.list().memories)


def exchange(*machines):
    for memory in machines:
        memory.remote(now=True)


def until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_write_reaches_the_other_machines_next_session_with_no_git_typed(mematrix, bare, git, tmp_path, store):
    other = tmp_path / "other"
    assert "private" in mematrix("remote", bare).stdout
    Mematrix(other).remote(str(bare))

    mematrix("remember", "I prefer pnpm")
    until(lambda: "pnpm" in git(bare, "log", "-p"))
    remote.State(str(bare)).save(remote.Store(str(other)))  # as if its last exchange were long ago

    until(lambda: "pnpm" in mematrix("hook", "opencode", "--home", other).stdout)
    assert f"This machine is {remote.machine_name()}." in mematrix("hook", "opencode", "--home", other).stdout
    assert mematrix.json("remote", "--now")["unsent"] == []
    assert mematrix.json("remote", "--off")["url"] is None
    assert mematrix.texts("list") == ["I prefer pnpm"]


@pytest.mark.parametrize("is_run_there", [True, False])
def test_a_projects_repository_is_refused(repo, memory, bare, git, home, is_run_there):
    git(repo, "remote", "add", "upstream", bare)
    memory.remember("Prices are in cents")

    with pytest.raises(MematrixError, match="project's repository"):
        Mematrix(cwd=repo if is_run_there else home).remote(str(bare))
    assert (memory.remote().url, git(bare, "for-each-ref")) == (None, "")


def test_no_process_piles_up_behind_a_slow_exchange(memory, bare, store, monkeypatch):
    memory.remote(str(bare))
    started, own_command = [], programs.own_command
    monkeypatch.setattr(programs, "own_command", lambda: started.append(1) or own_command())

    with lock.locked(str(store / ".remote")):
        for number in range(5):
            say(memory, f"Note {number}")

    assert len(started) == 1 or os.name == "nt"
    until(lambda: not memory.remote().unsent)


def test_joining_merges_what_both_have_and_a_deleted_line_stays_gone(machine):
    a, b = machine("a", "One", "Two\nlines"), machine("b", "Three")
    exchange(a)
    assert texts(a) == texts(b) == ["One", "Three", "Two\nlines"]

    a.notes.write_text("".join(line for line in a.notes.read_text().splitlines(True) if "Three" not in line))
    say(b, "Four")
    assert b.remote().unsent == ("global/notes.md",)
    exchange(a, b, a)

    assert texts(a) == texts(b) == ["Four", "One", "Two\nlines"]


def test_two_edits_need_no_doctor_and_purged_words_leave_every_file(machine, tmp_path):
    a, b = machine("a", "Original", "Ask Dr Zanzi"), machine("b")
    edited, purged = a.ids
    a.edit(edited, text="Earlier")
    b.edit(edited, text="Later")
    b.edit(purged, text="Ask Dr Zanzi first")
    a.forget(purged, purge=True)
    assert any("remote" in warning and "history" in warning for warning in a.warnings)

    exchange(a, b, a)

    assert texts(a) == ["Later"]
    assert "Earlier" in [event.text for event in a.show(edited).history]
    assert [one for one in a.doctor().findings if one.check != "agent"] == []
    assert not [path for path in tmp_path.glob("[ab]/**/*.md") if "Zanzi" in path.read_text()]


def test_a_machine_that_missed_a_purge_does_not_send_the_words_to_a_new_remote(machine, tmp_path, git):
    a, b = machine("a", "Ask Dr Zanzi about it"), machine("b")
    a.forget(a.ids[0], purge=True)
    git(tmp_path, "init", "--bare", "new.git")

    for memory in (a, b):
        memory.remote(off=True)
        memory.remote(str(tmp_path / "new.git"))

    assert "Zanzi" not in git(tmp_path / "new.git", "log", "--all", "-p")


def test_a_purge_that_arrives_masks_the_words_in_this_machines_sessions(machine, home):
    a, b = machine("a", "Ask Dr Zanzi about it"), machine("b")
    a.forget(a.ids[0], purge=True)
    for path in home.rglob("purged-*"):  # The two machines share a home folder here.
        path.unlink()
    assert texts(b) == ["Ask Dr Zanzi about it"]

    exchange(a, b)

    assert masked("I said: Ask Dr Zanzi about it") == "I said: [purged]"


@pytest.mark.parametrize("typed", [f"- The token is {SECRET}\n", f"<!-- {SECRET} -->\n"])
def test_a_file_with_a_secret_is_held_back_and_named_once(machine, bare, git, typed):
    a = machine("a", "One")
    clean = a.notes.read_text()
    a.notes.write_text(clean + typed)
    a.remember("I prefer tabs")

    assert a.remote(now=True).held == ("global/notes.md",)
    assert "tabs" in git(bare, "log", "-p")
    assert SECRET not in git(bare, "log", "-p")
    assert [f"{a.notes}:4" in a.recall().text for _ in range(2)] == [True, False]
    assert "remote-held" in [one.check for one in a.doctor().findings]
    a.notes.write_text(f"{clean}- Mended\n")
    assert a.remote(now=True).unsent == ()


def test_trouble_that_lasts_is_said_once_and_the_next_chance_catches_up(machine, bare, git):
    a = machine("a")
    away = bare.rename(bare.with_name("away"))
    say(a, "Written offline")
    said = []
    for _ in range(4):
        with pytest.raises(MematrixError, match="Git said"):
            exchange(a)
        said.append("not being exchanged" in a.recall().text)

    assert said == [False, False, True, False]
    assert not a.doctor().ok
    away.rename(bare)
    exchange(a)
    assert a.doctor().ok
    assert "Written offline" in git(bare, "log", "-p")


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_only_memory_travels_and_the_rest_of_the_remote_is_kept(machine, bare, git, tmp_path):
    git(tmp_path, "clone", bare, "by-hand")
    (clone := tmp_path / "by-hand/global").mkdir()
    for name in ("notes.md", "run.sh", ".gitattributes", "../config.toml", "../README.md"):
        (clone / name).write_text("- Typed\n")
    (clone / "notes.md").chmod(0o755)
    (clone / "link.md").symlink_to("../config.toml")
    git(clone, "add", "-A", "..")
    git(clone, "commit", "-m", "By hand")
    git(clone, "push", "origin", "HEAD")
    before = set(git(bare, "ls-tree", "-r", "--name-only", "HEAD").split())

    a = machine("a")

    topics = {f"global/{name}.md" for name in ("preferences", "profile", "technical")}
    assert {f"global/{path.name}" for path in a.notes.parent.iterdir()} == {"global/notes.md", *topics}
    assert not os.access(a.notes, os.X_OK)
    assert not (tmp_path / "a/config.toml").exists()
    assert set(git(bare, "ls-tree", "-r", "--name-only", "HEAD").split()) == before | topics


@pytest.mark.parametrize("wiped", ["store", "remote"])
def test_wiping_one_side_does_not_wipe_the_other(machine, bare, git, tmp_path, wiped):
    a = machine("a", "Keep me")
    if wiped == "store":  # as `rm -r ~/.mematrix/*` does
        shutil.rmtree(a.notes.parent)
        (tmp_path / "a/README.md").unlink()
    else:
        git(bare, "update-ref", "-d", "refs/heads/trunk")
    say(a, "New")

    exchange(a)

    assert texts(a) == texts(machine("b")) == ["Keep me", "New"]


def test_a_store_that_is_kept_in_git_by_hand_is_left_alone(memory, store, bare, git):
    say(memory, "One")
    git(store, "init")
    git(store, "remote", "add", "origin", bare)
    git(store, "add", "-A")
    git(store, "commit", "-m", "By hand")
    assert "This machine" not in memory.recall().text
    assert git(bare, "for-each-ref") == ""

    memory.remote(str(bare))

    assert git(store, "status", "--porcelain") == ""
    assert git(store, "log", "--format=%s") == "By hand\n"


def test_what_was_saved_before_a_project_had_an_address_is_its_own_on_the_other_machine(repo, machine, git, tmp_path):
    a = machine("a")
    a.remember("Never use an ORM")
    git(repo, "remote", "add", "origin", "git@example.com:me/shop.git")
    a.remember("Use ruff")
    git(tmp_path, "clone", repo, "clone")
    git(tmp_path / "clone", "remote", "set-url", "origin", "git@example.com:me/shop.git")

    exchange(a)
    machine("b")

    assert any((tmp_path / "b/.projects").iterdir())
    assert texts(Mematrix(tmp_path / "b", tmp_path / "clone")) == ["Never use an ORM", "Use ruff"]


def test_an_address_that_does_not_answer_changes_nothing(machine, bare, tmp_path):
    a = machine("a")

    with pytest.raises(MematrixError, match="Git said"):
        a.remote(str(tmp_path / "typo.git"))

    assert a.remote(now=True).url == str(bare)


def test_a_machine_that_loses_a_race_merges_and_pushes_again(machine, monkeypatch):
    a, b = machine("a"), machine("b")
    say(a, "One"), say(b, "Two")
    push = Mirror.push

    def overtaken(mirror, ref):
        monkeypatch.setattr(Mirror, "push", push)
        exchange(b)
        push(mirror, ref)

    monkeypatch.setattr(Mirror, "push", overtaken)
    exchange(a, b)

    assert texts(a) == texts(b) == ["One", "Two"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("seed", range(30 if os.environ.get("DURABILITY") == "long" else 1))
def test_three_machines_that_go_offline_and_are_killed_end_with_the_same_memory(machine, bare, seed):
    chance, machines, expected = random.Random(seed), [machine(name) for name in "abc"], {}
    for step in range(60):
        memory, text = chance.choice(machines), chance.choice(["Note {}", "Run:\n```\nmake {}\n```"]).format(step)
        shown = {one.id for one in memory.list().memories}
        known = [one for one in expected if one in shown]
        action = chance.choice(["say", "say", "edit", "forget", "exchange", "exchange", "offline", "killed", "killed"])
        if action == "exchange":
            exchange(memory)
        elif action == "offline":
            away = bare.rename(bare.with_name("away"))
            with pytest.raises(MematrixError):
                exchange(memory)
            away.rename(bare)
        elif action == "killed":
            exchange_and_die(memory, after=chance.randrange(4, 24))
        elif action == "say" or not known:
            expected[say(memory, text)] = text
        elif action == "edit":
            memory.edit(chosen := chance.choice(known), text=text, to=chance.choice(["global/notes", "global/other"]))
            expected[chosen] = text
        else:
            memory.forget(chosen := chance.choice(known))
            expected[chosen] = None

    exchange(*machines, *machines)

    for memory in machines:
        assert {one.id: one.text for one in memory.list().memories} == {
            id: text for id, text in expected.items() if text
        }
        assert memory.notes.read_bytes() == machines[0].notes.read_bytes()
        assert memory.remote().unsent == ()


def exchange_and_die(memory, after):
    """In a child process, which dies after this many runs of git and writes of a file."""
    memory.close()
    if child := os.fork():
        os.waitpid(child, 0)
        return
    steps = iter(range(after))

    def mortal(function):
        def run(*args, **options):
            if next(steps, None) is None:
                os._exit(0)
            return function(*args, **options)

        return run

    Mirror._git, files.replace = mortal(Mirror._git), mortal(files.replace)
    with suppress(BaseException):
        exchange(memory)
    os._exit(0)


@pytest.mark.parametrize("purge", [False, True])
def test_what_another_machine_took_back_leaves_the_blocks_and_caches_as_it_arrives(machine, home, purge):
    (home / ".claude").mkdir()
    laptop, desk = machine("laptop", "I am moving to Lisbon", "I use uv"), machine("desk")
    desk.sync(global_=True)
    assert "Lisbon" in (home / ".claude/CLAUDE.md").read_text()
    laptop.forget(laptop.ids[0], purge=purge)

    exchange(laptop, desk)

    assert "Lisbon" not in (home / ".claude/CLAUDE.md").read_text()


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no colon in a name")
def test_a_topic_with_a_colon_in_its_name_travels_and_is_restored_from_an_export(machine, tmp_path):
    a = machine("a")
    a.notes.with_name("Meeting 10:30.md").write_text("- Ship on Friday\n")
    exchange(a)
    a.export(output=tmp_path / "all.jsonl")

    assert texts(machine("b")) == ["Ship on Friday"]
    assert Mematrix(tmp_path / "c").import_(tmp_path / "all.jsonl").added == 1
