"""Each choice that a finding offers does what its label says, and its undo gives back what there was."""

import os
import subprocess
import sys
import time
from contextlib import closing

import pytest

from mematrix import Mematrix, MematrixError
from mematrix.features.caller import Caller
from mematrix.features.review.choices import choices_for, decide
from mematrix.features.review.finding import find

PORTS = ("The API port is 8080", "The API port is 8081")
OWNERS = ("Alice owns the billing module", "The billing module is now owned by Bob")
TWINS = ("Squash commits before merging", "Squash your commits before merging them")


@pytest.fixture
def caller(project, clock):
    with closing(Caller(now=clock)) as opened:
        yield opened


def concerns(caller):
    return find(caller, caller.view(), thorough=True).found


def held(memory):
    return sorted(
        (one.text, one.kind, f"{one.scope}/{one.topic}", one.project, one.reason) for one in memory.list().memories
    )


def teach(memory, clock, texts, *options):
    for text, given in zip(texts, options, strict=True):
        clock.advance(minutes=1)
        memory.remember(text, force=True, **given)


SHARED = {"kind": "fact", "to": "project/notes", "reason": "so it is"}
PRIVATE, NOTE = {"kind": "fact", "private": True}, {"to": "timeline"}


def test_every_choice_settles_its_finding_and_can_be_undone(project, memory, caller, clock):
    memory.remember("Invoices are rendered by wkhtmltopdf", kind="fact")
    memory.remember("Staging is down today")
    clock.advance(days=60)
    memory.remember("red", key="main")
    memory.handoff("Finish the export")
    clock.advance(days=44)
    (project / "app.py").write_text("def main(): ...")
    memory.remember("The entry point is main()", kind="convention", files="app.py")
    (project / "app.py").write_text("two")
    teach(memory, clock, (*PORTS, *OWNERS, *TWINS), SHARED, NOTE, SHARED, {}, SHARED, SHARED)
    memory.remember("Never log card numbers", **NOTE)
    memory.remember("In shop, amounts are int64", kind="rule", to="preferences")
    with open(project / ".mematrix" / "conventions.md", "a") as file:
        file.write("- Keep 3 backups\n- Keep 9 backups\n")
    before, keys = held(memory), [one.key for one in concerns(caller)]
    assert len(keys) == 11

    for key in keys:
        for choice in choices_for(caller.view(), next(one for one in concerns(caller) if one.key == key)):
            clock.advance(seconds=1)
            decision = decide(caller, next(one for one in concerns(caller) if one.key == key), choice.name)
            assert key not in [one.key for one in concerns(caller)], choice

            decision.undo(caller)

            assert held(memory) == before, choice
            assert sorted(one.key for one in concerns(caller)) == sorted(keys), choice


@pytest.mark.parametrize(
    ("texts", "options", "name", "left"),
    [
        (PORTS, (SHARED, SHARED), "replace", (PORTS[1], "fact", "project/notes")),
        (PORTS, (SHARED, SHARED), "forget", (PORTS[0], "fact", "project/notes")),
        (PORTS, (PRIVATE, NOTE), "replace", (PORTS[1], "fact", "global/notes")),
        (OWNERS, (SHARED, SHARED), "merge", ("; ".join(OWNERS), "fact", "project/notes")),
        (TWINS, (NOTE, PRIVATE), "merge", (TWINS[1], "fact", "global/notes")),
    ],
)
def test_what_is_left_of_a_pair(project, memory, caller, clock, texts, options, name, left):
    teach(memory, clock, texts, *options)

    decide(caller, concerns(caller)[0], name)

    assert [one[:3] for one in held(memory)] == [left]


def test_a_replaced_memory_and_its_reason_stay_in_the_history(project, memory, caller, clock):
    teach(memory, clock, PORTS, SHARED, {"to": "project/notes"})

    decide(caller, concerns(caller)[0], "replace")

    (event,) = memory.show(memory.list().memories[0].id).history
    assert (event.event, event.text, event.reason) == ("replaced", PORTS[0], "so it is")


@pytest.mark.parametrize("texts", [PORTS, OWNERS, TWINS])
@pytest.mark.parametrize("later", [PRIVATE, NOTE, {}], ids=["private", "note", "fact"])
def test_a_personal_memory_is_not_offered_in_place_of_the_teams(project, memory, caller, clock, texts, later):
    teach(memory, clock, texts, SHARED, later)
    concern = concerns(caller)[0]

    assert [one.name for one in choices_for(caller.view(), concern)] == ["keep", "forget"]
    assert "only you have the later one" in concern.problem
    with pytest.raises(MematrixError, match="not a choice"):
        decide(caller, concern, "replace")


def test_a_kept_note_stays_with_its_project_unless_it_is_about_the_user(project, memory, caller, clock):
    teach(memory, clock, ("Never log card numbers", "I prefer short answers"), NOTE, NOTE)

    for concern in concerns(caller):
        decide(caller, concern, "move")

    assert [one[1:4] for one in held(memory)] == [
        ("preference", "global/preferences", None),
        ("rule", "global/preferences", "shop"),
    ]


def test_a_memory_that_changed_after_it_was_shown_is_left_alone(project, memory, caller, clock):
    teach(memory, clock, PORTS, SHARED, SHARED)
    (concern,) = concerns(caller)
    memory.edit(concern.records[0].id, text="The admin port is 8080")

    with pytest.raises(MematrixError, match="changed by someone else"):
        decide(caller, concern, "replace")
    assert len(held(memory)) == 2


@pytest.mark.parametrize("change", [{"text": "Ask Mei"}, {"tags": "api"}, {"pin": True}, {"block": "make ship"}, None])
@pytest.mark.parametrize(
    ("texts", "options", "name"),
    [
        (PORTS, (PRIVATE, NOTE), "replace"),
        (OWNERS, (SHARED, SHARED), "merge"),
        (["Never log card numbers"], [NOTE], "move"),
    ],
)
def test_a_choice_is_not_undone_over_a_later_change(project, memory, caller, clock, texts, options, name, change):
    teach(memory, clock, texts, *options)
    decision = decide(caller, concerns(caller)[0], name)
    (result,) = memory.list().memories
    if change:
        memory.edit(result.id, **change)
    else:
        memory.forget(result.id)
    before = memory.list().memories

    with pytest.raises(MematrixError, match=r"Nothing was undone, because .* has been changed since"):
        decision.undo(caller)
    assert memory.list().memories == before


def test_a_forgotten_state_is_not_brought_back_over_its_next_value(project, memory, caller, clock):
    memory.remember("red", key="main")
    clock.advance(days=44)
    decision = decide(caller, concerns(caller)[0], "forget")
    memory.remember("green", key="main")

    with pytest.raises(MematrixError, match="Nothing was undone"):
        decision.undo(caller)
    assert [one[0] for one in held(memory)] == ["green"]


def test_choices_about_one_memory_are_undone_from_the_latest_back(project, memory, caller, clock):
    with open(project / ".mematrix" / "conventions.md", "a") as file:
        file.write("- Keep 3 backups\n- Keep 5 backups\n- Keep 9 backups\n")
    before = held(memory)
    decisions = [decide(caller, concerns(caller)[0], "replace") for _ in range(2)]

    for decision in reversed(decisions):
        decision.undo(caller)

    assert held(memory) == before


@pytest.mark.parametrize(("texts", "name"), [(PORTS, "replace"), (PORTS, "forget"), (OWNERS, "merge")])
def test_two_typed_lines_keep_their_order_when_a_choice_is_undone(project, memory, caller, texts, name):
    with open(project / ".mematrix" / "conventions.md", "a") as file:
        file.writelines(f"- {text}\n" for text in texts)

    for _ in range(2):
        decide(caller, concerns(caller)[0], name).undo(caller)
        assert tuple(one.text for one in concerns(caller)[0].records) == texts


class Terminal:
    """`mematrix review` on a pseudo-terminal."""

    def __init__(self):
        self.screen, self.side = os.openpty()
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), self.side)
        self.process = subprocess.Popen([sys.executable, "-m", "mematrix", "review"], **pipes)

    def shown(self):
        """What it has printed since the last key, once it waits for another or has ended."""
        import select
        import termios

        text, deadline = b"", time.monotonic() + 60
        while time.monotonic() < deadline:
            is_waiting = b"Quit" in text and not termios.tcgetattr(self.side)[3] & termios.ICANON
            is_over = is_waiting or self.process.poll() is not None
            if select.select([self.screen], [], [], 0.02)[0]:
                text += os.read(self.screen, 4096)
            elif is_over:
                return text.decode()
        raise TimeoutError(text)

    def press(self, key):
        os.write(self.screen, key.encode())
        return self.shown()

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.screen)
        os.close(self.side)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminals of this kind")
def test_a_review_is_walked_at_a_terminal(project):
    memory = Mematrix()
    for text in (*PORTS, *OWNERS, *TWINS):
        memory.remember(text, kind="fact")
    memory.remember("Never log card numbers", **NOTE)
    memory.remember("red", key="main", date="2020-01-01")

    with closing(Terminal()) as terminal:
        assert "1 of 5: Contradicting" in terminal.shown()
        assert "Forgot the later." in terminal.press("ｆ")  # as an input method sends it
        assert "1 of 5: Contradicting" in terminal.press("u")
        assert "2 of 5: Gone quiet" in terminal.press("r")
        assert OWNERS[1] in terminal.press("s")
        assert "[v] Move to global/preferences" in terminal.press("k")
        assert "5 of 5: Near duplicates" in terminal.press("v")
        assert "That was the last one." in terminal.press("m")
        assert "Settled 4; 1 finding left." in terminal.press("\x03")
        assert terminal.process.wait() == 0

    assert [one[0] for one in held(memory)] == sorted((PORTS[1], *OWNERS, TWINS[1], "Never log card numbers", "red"))
