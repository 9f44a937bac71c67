"""Two machines share a store through real git, or through a tool that leaves conflict copies."""

import os
import random
import shutil
from datetime import timedelta

import pytest

from mematrix import Mematrix

IS_LONG = os.environ.get("DURABILITY") == "long"
SHARED_FENCE = "Build it:\n\n```sh\nmake {}\n```\n\nThen wait."


class Machine:
    """A clone with a home of its own. The clone is a project, or else it is the personal store."""

    def __init__(self, root, clock, git, *, is_personal):
        self.root, self.git, self.clock = root, git, clock
        self.lag = timedelta()
        self.has_driver = False  # it merges as a clone without Mematrix does; test_merging.py has the driver
        self.place = "global/notes" if is_personal else "project/notes"
        self.notes = root / ("global/notes.md" if is_personal else ".mematrix/notes.md")
        home = root if is_personal else root.with_name(f"{root.name}-home")
        self.memory = Mematrix(home, None if is_personal else root, self.now)

    def now(self):
        self.clock.advance(seconds=1)
        return self.clock() - self.lag

    def say(self, text, **options):
        return self.memory.remember(text, to=self.place, force=True, **options).memory.id

    def type(self, old, new):
        self.notes.write_text(self.notes.read_text("utf-8").replace(old, new), "utf-8", newline="\n")

    def commit(self):
        if not self.has_driver:
            (self.root / ".git/info/attributes").unlink(missing_ok=True)
        self.git(self.root, "add", "-A")
        self.git(self.root, "commit", "--allow-empty", "-m", "Work")

    def seen(self):
        return sorted((one.text, one.id, one.reason or "", one.kind, one.tags) for one in self.memory.list().memories)

    def wordings(self, memory_id):
        shown = self.memory.show(memory_id, track=False)
        return {shown.memory.text, *(event.text for event in shown.history)}


@pytest.fixture(params=["project", "personal store"])
def machines(request, tmp_path, clock, git):
    is_personal = request.param != "project"
    (tmp_path / "a").mkdir()
    git(tmp_path / "a", "init")
    first = Machine(tmp_path / "a", clock, git, is_personal=is_personal)
    first.memory.setup() if is_personal else first.memory.workspace_init()
    first.commit()
    git(tmp_path, "clone", "a", "b")
    return first, Machine(tmp_path / "b", clock, git, is_personal=is_personal)


def meet(first, second, how="--no-rebase", warning=None):
    """Merge both ways, which fails on any conflict. Gives the texts, which are the same on both."""
    first.commit(), second.commit()
    first.git(first.root, "pull", how, "--no-edit", second.root, "main")
    second.git(second.root, "pull", "--no-rebase", "--no-edit", first.root, "main")
    assert first.seen() == second.seen()
    for machine in (first, second):
        assert len(machine.memory.warnings) == (1 if warning else 0)
        assert all(warning in sentence for sentence in machine.memory.warnings)
    assert first.git(first.root, "status", "--porcelain") == ""
    return [text for text, *_ in first.seen()]


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
@pytest.mark.parametrize("purge", [False, True])
def test_what_one_forgets_stays_forgotten_when_the_other_appends(machines, how, purge):
    a, b = machines
    last = a.say("Last")
    meet(a, b)

    a.memory.forget(last, purge=purge)
    b.say("Appended")

    assert meet(a, b, how) == ["Appended"]
    assert "Last" in a.notes.read_text()  # the merge did bring the line back


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_edits_the_later_is_live_and_the_other_is_in_its_history(machines, order):
    a, b = machines[::order]
    shared = a.say("Original")
    meet(*machines)

    a.memory.edit(shared, text="Zealous, but earlier")
    b.memory.edit(shared, text="Later")

    assert meet(*machines) == ["Later"]
    assert a.wordings(shared) == {"Original", "Zealous, but earlier", "Later"}
    a.memory.edit(shared, text="Last")
    assert a.wordings(shared) == {"Original", "Zealous, but earlier", "Later", "Last"}


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_values_for_a_key_the_later_wins_on_both(machines, order):
    a, b = machines[::order]
    a.say("8080", key="port")
    meet(*machines)

    a.say("8082", key="port")
    later = b.say("8081", key="port")

    assert meet(*machines) == ["8081"]
    assert "8082" in a.wordings(later)
    a.memory.forget(later)
    assert meet(*machines) == []


def test_a_machine_whose_clock_is_behind_still_changes_what_it_has_seen(machines):
    a, b = machines
    edited, forgotten, _ = a.say("One"), a.say("Two"), a.say("8080", key="port")
    meet(a, b)
    b.lag = timedelta(days=2)

    b.memory.edit(edited, text="Edited")
    b.memory.forget(forgotten)
    b.say("8081", key="port")
    a.say("Appended")

    assert meet(a, b) == ["8081", "Appended", "Edited"]


def test_memories_of_several_lines_that_have_lines_in_common_both_stay_whole(machines):
    for machine, target in zip(machines, ("one", "two"), strict=True):
        machine.say(SHARED_FENCE.format(target), reason="it works")

    assert meet(*machines) == [SHARED_FENCE.format("one"), SHARED_FENCE.format("two")]


@pytest.mark.parametrize("change", [{"reason": "Later"}, {"tags": ["later"]}, {"kind": "rule"}])
def test_two_changes_to_a_typed_block_of_several_lines_leave_it_whole(machines, change):
    a, b = machines
    a.notes.write_text("- Build it:\n  ```\n  make\n  ```\n")
    signed = a.memory.refresh(a.seen()[0][1]).memories[0]
    assert a.notes.read_text().startswith("- Build it:\n  ```\n")
    meet(a, b)

    a.memory.edit(signed.id, reason="Earlier", tags=["earlier"])
    later = b.memory.edit(signed.id, **change).memory

    meet(a, b)
    assert a.seen() == [(signed.text, signed.id, later.reason or "", later.kind, later.tags)]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("typed", ["A correction", "Z correction"])
def test_a_hand_edit_wins_over_the_line_that_a_merge_brings_back(machines, order, typed):
    a, b = machines[::order]
    a.say("Original")
    meet(*machines)

    a.type("Original", typed)
    b.say("Appended")

    assert meet(*machines, warning="has the same id") == sorted([typed, "Appended"])


def test_a_file_that_both_make_is_read_whole(machines):
    for machine in machines:
        machine.memory.remember(
            f"From {machine.root.name}", to="timeline" if "global" in machine.place else "project/x"
        )

    assert meet(*machines) == ["From a", "From b"]


def test_a_restore_on_one_beats_the_forgetting_that_both_saw(machines):
    a, b = machines
    shared = a.say("Back")
    a.memory.forget(shared)
    meet(a, b)

    a.memory.restore(shared)
    b.memory.forget(b.say("Other"))

    assert meet(a, b) == ["Back"]


def test_an_edit_that_meets_a_later_forgetting_can_still_be_found(machines):
    a, b = machines
    shared = a.say("Original")
    meet(a, b)

    b.memory.edit(shared, text="Edited")
    a.memory.forget(shared)

    assert meet(a, b) == []
    assert "Edited" in b.notes.read_text()


def test_no_index_lock_or_tally_travels(machines):
    a, b = machines
    a.say("Kafka is ours")
    a.memory.recall("kafka")
    meet(a, b)

    names = {os.path.basename(name) for name in a.git(a.root, "ls-files").split()}
    assert {name for name in names if not name.endswith(".md")} == {".gitattributes", ".gitignore"}
    assert not list(a.root.rglob("*.sqlite*"))


def test_two_clones_that_each_make_a_workspace_merge(repo, tmp_path, git, clock):
    git(tmp_path, "clone", repo, "other")
    pair = [Machine(root, clock, git, is_personal=False) for root in (repo, tmp_path / "other")]
    for machine in pair:
        machine.memory.workspace_init()
        machine.say(f"From {machine.root.name}")

    assert meet(*pair) == ["From other", "From shop"]


@pytest.mark.parametrize("seed", range(60 if IS_LONG else 2))
def test_any_work_on_two_clones_merges_to_the_latest_word_on_each_memory(machines, seed):
    chance = random.Random(seed)
    for machine in machines:
        machine.has_driver = seed % 2 == 1
    expected, port = {}, []
    for turn in range(4):
        known = {machine: set(expected) for machine in machines}
        for step in range(8):
            machine = chance.choice(machines)
            text = chance.choice(["{}", SHARED_FENCE]).format(f"{turn}.{step}")
            action = chance.choice(["say", "say", "edit", "move", "forget", "set"]) if known[machine] else "say"
            # Ids are random, so the choice goes by the order in which they were made.
            own = [one for one in order if one in known[machine]] if (order := list(expected)) else []
            if action == "set":
                machine.say(text, key="port")
                port = [text]
            elif action == "say" or not own:
                expected[new := machine.say(text)] = text
                known[machine].add(new)
            elif action == "forget":
                machine.memory.forget(chosen := chance.choice(own))
                known[machine].remove(chosen)
                expected[chosen] = None
            else:
                to = f"{machine.place}{chance.randrange(2)}" if action == "move" else None
                machine.memory.edit(chosen := chance.choice(own), text=text, to=to)
                expected[chosen] = text
        expected = {one: text for one, text in expected.items() if text}
        assert meet(*machines, chance.choice(["--no-rebase", "--rebase"])) == sorted([*expected.values(), *port])


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_both_sides_of_conflict_markers_are_read_with_a_warning(machines, style):
    a, b = machines
    a.git(a.root, "rm", "-q", "*.gitattributes")
    shared = a.say("Original")
    meet(a, b)
    a.memory.edit(shared, text="Edited")
    a.say("Ours")
    b.say("Theirs")
    b.type("\n- Theirs", "\nTyped\n- Theirs")
    a.commit(), b.commit()

    with pytest.raises(AssertionError, match="CONFLICT"):
        a.git(a.root, "-c", f"merge.conflictStyle={style}", "pull", "--no-rebase", b.root, "main")

    assert [text for text, *_ in a.seen()] == ["Edited", "Ours", "Theirs", "Typed"]
    assert f"{a.notes}:3: git conflict markers" in a.memory.warnings[0]


@pytest.mark.parametrize(
    "suffix",
    [
        ".sync-conflict-20260101-000000-ABC",
        " (conflicted copy 2026-01-01)",
        " (Lin's conflicted copy 2026-01-01 (1))",
        " (conflicted copy 2026-01-01 120000)",
        " (林的冲突副本 2026-01-01)",
        "_conflict-20260101-120000",
    ],
)
@pytest.mark.parametrize("name", ["global/notes", "timeline/2026-03-02"])
def test_what_is_new_in_a_conflict_copy_shows_once_with_a_warning(memory, store, name, suffix):
    to, original, copy = name.removesuffix("/2026-03-02"), store / f"{name}.md", store / f"{name}{suffix}.md"
    ids = [memory.remember(text, to=to).memory.id for text in ("Both", "Forgotten", "Before")]
    original.write_text(f"{original.read_text()}- Typed\n")
    common = original.read_text()
    memory.remember("Theirs", to=to)
    theirs = original.read_text()
    original.write_text(common)
    memory.remember("Ours", to=to)
    memory.forget(ids[1])
    memory.edit(ids[2], text="Edited")

    copy.write_text(theirs)

    found = memory.list().memories
    assert sorted(one.text for one in found) == ["Both", "Edited", "Ours", "Theirs", "Typed"]
    assert {f"{one.scope}/{one.topic}" for one in found} == {name}
    assert memory.warnings[0].startswith(f"{copy}: it is a sync conflict copy")


def test_a_topic_that_only_mentions_conflicts_is_no_copy(memory, store):
    memory.setup()
    (store / "global" / "git (conflict rules).md").write_text("- Rebase first\n")

    assert [one.topic for one in memory.list().memories] == ["git (conflict rules)"]
    assert memory.warnings == ()


def test_a_copy_of_the_folder_is_a_whole_backup(memory, store, tmp_path, clock):
    forgotten = memory.remember("Forgotten").memory
    memory.forget(forgotten.id)
    memory.remember("Kept")

    with Mematrix(shutil.copytree(store, tmp_path / "backup"), now=clock) as backup:
        backup.restore(forgotten.id)

        assert sorted(one.text for one in backup.list().memories) == ["Forgotten", "Kept"]
