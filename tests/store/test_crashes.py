"""Whatever goes wrong, and whenever, all that was acknowledged is still there and the next command works."""

import errno
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
import traceback
from itertools import count
from pathlib import Path

import pytest

from mematrix import Mematrix, MematrixError
from mematrix.store.disk import files

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs fork and signals")

IS_LONG = os.environ.get("DURABILITY") == "long"
# Every other step is an fsync, at which a fault leaves the same files as at the next one.
STRIDE = 1 if IS_LONG else 2
SMALL_DISK = os.environ.get("DURABILITY_SMALL_DISK")
ACKNOWLEDGED, REFUSED, DIED, UNTOUCHED, BROKE = range(10, 15)
PADDING = "<!-- " + "padding " * (files.LARGE_FILE // 8) + "-->\n\n"


def in_child(work):
    """Start `work` in a forked process, whose exit code is what it returns."""
    if child := os.fork():
        return child
    try:
        os._exit(work())
    except BaseException:
        traceback.print_exc()
        os._exit(BROKE)


def exit_code(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def state():
    with Mematrix() as memory:
        found = sorted((one.text, one.reason or "", one.kind, one.scope, one.tags) for one in memory.list().memories)
        assert memory.warnings == ()
        return found


def leftovers(folder):
    return [path for path in folder.rglob(".*") if path.name.endswith((files.TEMP_SUFFIX, files.JOURNAL_SUFFIX))]


def with_fault(command, step, fault):
    """Run a command whose write, rename or fsync number `step` goes wrong. A write gets half way first."""
    calls = count()

    def failing(name):
        real = getattr(os, name)

        def call(*args):
            number = next(calls)
            if number == step or (number > step and fault == "full disk" and name == "write"):
                if name == "write":
                    real(args[0], args[1][: len(args[1]) // 2])
                if fault == "death":
                    os._exit(DIED)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return real(*args)

        return call

    def work():
        for name in ("write", "fsync", "replace", "truncate"):
            setattr(os, name, failing(name))
        try:
            command(Mematrix())
        except MematrixError as error:
            assert "No space left" in error.message
            return REFUSED
        return ACKNOWLEDGED if next(calls) > step else UNTOUCHED

    return exit_code(in_child(work))


@pytest.fixture
def ids(project, store):
    """Stores with something of every sort in them; and the memories' ids, by their first words."""
    with Mematrix() as memory:
        for text, options in {
            "Personal": {"to": "profile"},
            "Another": {"to": "profile"},
            "Shared": {"kind": "rule"},
            "Value": {"key": "port"},
            "Gone": {"to": "profile"},
            "Withdrawn": {"kind": "rule"},
            "Older": {"key": "branch"},
            "Newer": {"key": "branch"},
            "Folded": {"to": "technical"},
            "Whole": {"to": "technical"},
        }.items():
            memory.remember(text, **options)
        memory.handoff("Unfinished")
        (store / "global" / "notes.md").write_text("- Typed\n- Bystander\n")
        found = {one.text.split()[0]: one.id for one in (*memory.list().memories, *memory.list(archived=True).memories)}
        memory.forget(found["Gone"], found["Withdrawn"])
        memory.merge(found["Whole"], found["Folded"])
    (project / "RULES.md").write_text("# Rules\n\n- Imported\n")
    return found


COMMANDS = {
    "remember": lambda m, ids: m.remember("New", to="profile"),
    "remember in a new file": lambda m, ids: m.remember("New", to="global/deep/topic"),
    "remember in a large file": lambda m, ids: m.remember("New\nlines", to="global/large"),
    "remember a reason": lambda m, ids: m.remember("Personal", reason="because", to="profile"),
    "remember in place of another": lambda m, ids: m.remember("New", replaces=ids["Typed"]),
    "set a state": lambda m, ids: m.remember("New", key="port"),
    "remember with a synced block": lambda m, ids: m.workspace_add("New"),
    "batch": lambda m, ids: m.remember_batch([{"text": "New", "to": "profile"}, {"text": "Too", "kind": "bug"}]),
    "import": lambda m, ids: m.import_("RULES.md"),
    "edit": lambda m, ids: m.edit(ids["Personal"], text="New"),
    "edit a typed line": lambda m, ids: m.edit(ids["Typed"], text="New"),
    "move": lambda m, ids: m.edit(ids["Typed"], to="timeline"),
    "move to the project": lambda m, ids: m.edit(ids["Personal"], to="conventions"),
    "move from the project": lambda m, ids: m.edit(ids["Shared"], to="profile"),
    "merge": lambda m, ids: m.merge(ids["Personal"], ids["Typed"]),
    "edit in the project": lambda m, ids: m.edit(ids["Shared"], text="New"),
    "refresh": lambda m, ids: m.refresh(ids["Typed"]),
    "forget": lambda m, ids: m.forget(ids["Typed"]),
    "forget from the project": lambda m, ids: m.forget(ids["Shared"]),
    "purge": lambda m, ids: m.forget(ids["Newer"], purge=True),
    "restore": lambda m, ids: m.restore(ids["Gone"]),
    "restore to the project": lambda m, ids: m.restore(ids["Withdrawn"]),
    "restore a state": lambda m, ids: m.restore(ids["Older"]),
    "undo a merge": lambda m, ids: m.restore(ids["Folded"]),
    "handoff": lambda m, ids: m.handoff("New"),
    "close a handoff": lambda m, ids: m.handoff(close=True),
}
# These change two memories, and may stop between them.
IN_TWO_STEPS = ("batch", "undo a merge")
# An error leaves the files that a death would, and differs in how it is handled, so a few commands cover it quickly.
WITH_ERRORS = ("remember in a large file", "remember with a synced block", "import", "move from the project", "purge")
FAULTS = [
    (name, fault)
    for name in COMMANDS
    for fault in ("death", "full disk", "one error")
    if IS_LONG or fault == "death" or (fault == "full disk" and name in WITH_ERRORS)
]


@pytest.mark.parametrize(("name", "fault"), FAULTS)
def test_a_fault_at_any_step_leaves_the_old_state_or_the_new(ids, tmp_path, tmp_path_factory, store, name, fault):
    if "large" in name:
        (store / "global" / "large.md").write_text(f"{PADDING}- Long\n")
        time.sleep(0.05)  # a file that has only just changed is read again, not appended to unread
    if "synced" in name:
        Mematrix().sync(targets="AGENTS.md")
    agents = (tmp_path / "shop" / "AGENTS.md").read_bytes() if "synced" in name else None
    folders = [store, tmp_path / "shop" / ".mematrix"]
    saved = [shutil.copytree(folder, tmp_path_factory.mktemp("saved") / "store") for folder in folders]

    def command(memory):
        return COMMANDS[name](memory, ids)

    def start_again():
        for folder, copy in zip(folders, saved, strict=True):
            shutil.rmtree(folder)
            shutil.copytree(copy, folder)
        for done in tmp_path.rglob("purged-ids"):  # or a purge that is cut short would pass for finished
            done.unlink()
        if agents:
            (tmp_path / "shop" / "AGENTS.md").write_bytes(agents)
        time.sleep(0.05 if "large" in name else 0)
        return state()

    before = state()
    assert with_fault(command, 1000, fault) == UNTOUCHED
    after = state()
    for step in count(0, STRIDE):
        assert start_again() == before
        if (outcome := with_fault(command, step, fault)) == UNTOUCHED:
            break
        found = state()
        assert outcome in (ACKNOWLEDGED, REFUSED, DIED)
        if name in IN_TWO_STEPS and outcome != ACKNOWLEDGED:
            assert set(before) & set(after) <= set(found) <= set(before) | set(after)
        else:
            assert found in ([after] if outcome == ACKNOWLEDGED else [before, after]), f"step {step}"
        with Mematrix() as memory:
            if found == before:
                command(memory)
                found = after
            memory.remember("Afterwards", kind="bug")
            assert [one for one in state() if one[0] != "Afterwards"] == found, f"step {step}"
            if name.startswith("forget"):
                memory.restore(memory.list(archived=True).memories[0].id)
                assert set(before) <= set(state())
        assert leftovers(tmp_path) == []
    assert step >= 4


@pytest.mark.parametrize("fault", ["death", "full disk"])
@pytest.mark.parametrize("command", [Mematrix.workspace_init, Mematrix.setup, lambda m: m.remember("First")])
def test_a_store_whose_making_was_cut_short_is_finished_by_the_next_try(repo, store, tmp_path, command, fault):
    def made():
        return sorted(path for folder in (store, repo / ".mematrix") for path in folder.rglob("*"))

    assert with_fault(command, 1000, fault) == UNTOUCHED
    whole = made()
    for step in count(0) if IS_LONG else count(1, 3):
        for folder in (store, repo / ".mematrix"):
            shutil.rmtree(folder, ignore_errors=True)
        if (outcome := with_fault(command, step, fault)) == UNTOUCHED:
            break
        assert outcome != BROKE
        command(Mematrix())
        assert made() == whole, f"step {step}"


@pytest.mark.parametrize("fault", ["death", "full disk"])
@pytest.mark.parametrize("name", ["sync", "sync --remove", "doctor --fix", "install", "uninstall", "export"])
def test_a_fault_in_a_command_that_changes_other_files_costs_no_text(project, home, store, tmp_path, name, fault):
    with Mematrix() as memory:
        memory.workspace_add("Shared", kind="rule")
        memory.remember("Personal", to="profile")
    agents, settings, exported = project / "AGENTS.md", home / ".claude" / "settings.json", project / "all.jsonl"
    settings.parent.mkdir()
    profile = store / "global" / "profile.md"
    files_before = {
        agents: "# Mine\n",
        settings: '{"theme": "Mine"}',
        exported: "Mine",
        profile: profile.read_text() + "<<<<<<< ours\n- Ours\n=======\n>>>>>>> theirs\n",
        profile.with_name("profile (conflicted copy).md"): profile.read_text().replace("Personal", "Mine")
        + "- Theirs\n",
    }
    command = {
        "sync": lambda m: m.sync(targets="AGENTS.md"),
        "sync --remove": lambda m: (m.sync(targets="AGENTS.md"), m.sync(remove=True)),
        "doctor --fix": lambda m: m.doctor(fix=True),
        "install": lambda m: m.install("claude-code"),
        "uninstall": lambda m: (m.install("claude-code"), m.uninstall("claude-code")),
        "export": lambda m: m.export(output=exported),
    }[name]

    for step in count(0, STRIDE if IS_LONG or "install" not in name else 7):
        shutil.rmtree(home / ".claude" / "skills", ignore_errors=True)
        shutil.rmtree(store / ".archive", ignore_errors=True)
        for path, text in files_before.items():
            path.write_text(text)
        if (outcome := with_fault(command, step, fault)) == UNTOUCHED:
            break
        assert outcome != BROKE
        assert sorted(one.text for one in Mematrix().list().memories) == ["Mine", "Ours", "Shared", "Theirs"]
        assert any("Personal <!--" in path.read_text() for path in store.rglob("*.md"))
        assert agents.read_text().startswith("# Mine\n")
        assert json.loads(settings.read_text())["theme"] == "Mine"
        assert exported.read_text() == "Mine" or "Shared" in exported.read_text()
        command(Mematrix())
        assert leftovers(tmp_path) == [], f"step {step}"
    assert step >= 4


@pytest.mark.parametrize("name", ["remember in a new file", "move from the project", "forget"])
def test_bytes_reach_the_disk_before_their_rename_and_the_rename_before_the_next_step(ids, monkeypatch, name):
    steps = []
    fsync, replace = os.fsync, os.replace

    def renaming(source, target):
        assert steps[-1] == os.stat(source).st_ino
        steps.append(Path(target).parent)
        replace(source, target)

    monkeypatch.setattr(os, "fsync", lambda descriptor: (steps.append(os.fstat(descriptor).st_ino), fsync(descriptor)))
    monkeypatch.setattr(os, "replace", renaming)
    COMMANDS[name](Mematrix(), ids)

    renames = [at for at, step in enumerate(steps) if isinstance(step, Path)]
    assert renames
    assert [steps[at + 1] for at in renames] == [steps[at].stat().st_ino for at in renames]


@pytest.mark.parametrize("tail", [b"- Half an ent", b"\0" * 40, b"- Half\0\0\0"])
def test_an_append_that_a_power_cut_tore_is_not_read_and_is_cut_off(memory, store, tail):
    memory.remember("Kept", to="global/large")
    path = store / "global" / "large.md"
    whole = PADDING.encode() + path.read_bytes()
    path.write_bytes(whole + tail)
    (path.parent / f".large.md{files.JOURNAL_SUFFIX}").write_bytes(b"%d\n- Half an entry%s\n" % (len(whole), b"." * 25))

    assert [one[0] for one in state()] == ["Kept"]
    memory.remember("Next", to="profile")
    assert path.read_bytes() == whole


@pytest.mark.parametrize("is_large", [False, True])
def test_writers_that_are_killed_at_random_moments_lose_nothing_acknowledged(project, store, tmp_path, is_large):
    Mematrix().remember("First", to="global/log")
    (store / "global" / "log.md").write_text(PADDING * is_large)
    journal, chance = tmp_path / "acknowledged", random.Random(is_large)

    def write(name):
        log = os.open(journal, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        memory = Mematrix()
        for number in count():
            text = f"{name}x{number}"
            os.write(log, f"{text} asked\n".encode())
            saved = memory.remember(text, to=("global/log", "project/log")[number % 2]).memory
            os.write(log, f"{text} saved\n".encode())
            if number % 3 == 1:
                memory.edit(saved.id, to=("project/log", "global/log")[number % 2], reason="moved")
                os.write(log, f"{text} moved\n".encode())
            elif number % 3 == 2:
                os.write(log, f"{text} doomed\n".encode())
                memory.forget(saved.id)
                os.write(log, f"{text} forgotten\n".encode())

    for turn in range(250 if IS_LONG else 8):
        writers = [in_child(lambda name=f"{name}{turn}": write(name)) for name in "ab"]
        for writer in writers:
            time.sleep(chance.uniform(0.02, 0.2))
            os.kill(writer, signal.SIGKILL)
        assert [exit_code(writer) for writer in writers] == [-signal.SIGKILL] * 2

    found = state()
    reasons = {text: reason for text, reason, *_ in found}
    last = dict(line.split() for line in journal.read_text().splitlines())
    assert len(reasons) == len(found)
    assert {text for text, step in last.items() if step in ("saved", "moved")} <= reasons.keys() <= last.keys()
    assert all(reasons[text] == "moved" for text, step in last.items() if step == "moved")
    assert not any(text in reasons for text, step in last.items() if step == "forgotten")
    assert Mematrix().workspace_add("Afterwards").outcome == "added"
    assert leftovers(tmp_path) == []


def test_a_write_that_the_system_cuts_short_is_a_clear_error(memory, store):
    import resource

    memory.remember("Kept", to="profile")
    before = (store / "global" / "profile.md").read_bytes()

    refused = subprocess.run(
        [sys.executable, "-B", "-m", "mematrix", "remember", "Lost " * 100, "--to", "profile"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 50,) * 2),
        capture_output=True,
        text=True,
    )

    assert (refused.returncode, refused.stdout) == (1, "")
    assert "profile.md" in refused.stderr and "Free some space" in refused.stderr
    assert (store / "global" / "profile.md").read_bytes() == before
    assert leftovers(store) == []


@pytest.mark.skipif(not SMALL_DISK, reason="scripts/test-durability.sh mounts a small disk")
@pytest.mark.parametrize("room", [0, 4096, 40_000, 200_000])
def test_on_a_disk_that_is_really_full(mematrix, room):
    home = Path(SMALL_DISK, "home")
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    env, saved = {"HOME": str(home)}, ["First"]
    mematrix("remember", "First", env=env)
    (home / "filler").write_bytes(b"x" * (shutil.disk_usage(home).free - room))

    for number in range(100):
        text = f"Entry{number} {'word ' * 4000}end"
        command = [sys.executable, "-m", "mematrix", "remember", text]
        done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
        if done.returncode:
            break
        saved.append(text)

    assert (done.returncode, "Free some space" in done.stderr) == (1, True), done.stderr
    assert sorted(mematrix.texts("list", env=env)) == sorted(saved)
    assert mematrix.texts("recall", "first", env=env) == ["First"]
    (home / "filler").unlink()
    mematrix("remember", "Afterwards", env=env)
    assert leftovers(home) == []
