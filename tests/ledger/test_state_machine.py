"""Random runs of commands and hand edits, compared with a model made of two dicts."""

import os
import shutil
import tempfile
from datetime import timedelta
from pathlib import Path

from conftest import Clock
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from mematrix import Mematrix, MematrixError

PLACES = st.sampled_from(["technical", "global/extra", "architecture", "timeline"])
SHAPES = st.sampled_from(["plain {}", "中文 {}", "two\nlines {}", "# {} <!-- mem id=x -->", "```\n{}\n```"])
PICK = st.integers(0, 100)


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(dir=os.getcwd()))
        (self.root / "shop").mkdir()
        self.clock = Clock()
        self.memory = Mematrix(home=self.root / "store", cwd=self.root / "shop", now=self.clock)
        self.memory.workspace_init()
        self.live = {}  # id: (text, source)
        self.forgotten = {}  # id: (text, source, when)
        self.last_merge = None
        self.written = 0

    def teardown(self):
        self.memory.close()
        shutil.rmtree(self.root)

    def fresh(self, shape):
        self.written += 1
        return shape.format(f"n{self.written}x")

    def one_of(self, pool, pick):
        self.last_merge = None
        return list(pool)[pick % len(pool)]

    @rule(shape=SHAPES, to=PLACES, source=st.sampled_from(["codex", "user"]))
    def remember(self, shape, to, source):
        text = self.fresh(shape)
        self.live[self.memory.remember(text, to=to, source=source).memory.id] = text, source

    @rule()
    def type_a_line(self):
        text = self.fresh("typed {}")
        with (self.root / "shop/.mematrix/architecture.md").open("a") as file:
            file.write(f"- {text}\n")
        self.live[self.memory.recall(text, track=False).memories[0].id] = text, "manual"

    @precondition(lambda self: self.live)
    @rule(pick=PICK, delete=st.booleans())
    def change_by_hand(self, pick, delete):
        old = self.memory.show(self.one_of(self.live, pick), track=False).memory
        if not old.text.startswith(("plain", "typed")) or "\n" in old.text or "<" in old.text:
            return
        lines = Path(old.path).read_text().split("\n")
        text = self.fresh("plain {}")
        lines[old.line - 1] = "" if delete else lines[old.line - 1].replace(old.text, text)
        Path(old.path).write_text("\n".join(lines))
        del self.live[old.id]
        if not delete:
            self.live[self.memory.recall(text, track=False).memories[0].id] = text, old.source

    @precondition(lambda self: self.live)
    @rule(pick=PICK, shape=SHAPES, to=st.none() | PLACES)
    def edit(self, pick, shape, to):
        old, text = self.one_of(self.live, pick), self.fresh(shape)
        new = self.memory.edit(old, text=text, to=to).memory
        self.live[new.id] = text, self.live.pop(old)[1]

    @precondition(lambda self: len(self.live) > 1)
    @rule(pick=PICK, other_pick=PICK)
    def merge(self, pick, other_pick):
        keep = self.one_of(self.live, pick)
        kept = self.live.pop(keep)
        other = self.one_of(self.live, other_pick)
        both = (self.memory.show(one, track=False).memory for one in (keep, other))
        if len({(one.is_shared, one.project) for one in both}) > 1:
            self.live[keep] = kept
            return
        folded = self.live.pop(other)
        result = self.memory.merge(keep, other)
        assert kept[0] in result.memory.text
        assert folded[0] in result.memory.text
        self.live[result.memory.id] = result.memory.text, kept[1]
        self.last_merge = {result.memory.id: kept, result.replaced[0].id: folded}

    @precondition(lambda self: self.last_merge)
    @rule()
    def undo_the_merge(self):
        self.memory.restore(list(self.last_merge)[1])
        self.live |= self.last_merge
        self.last_merge = None

    @precondition(lambda self: self.live)
    @rule(pick=PICK)
    def forget(self, pick):
        old = self.one_of(self.live, pick)
        self.forgotten[self.memory.forget(old).memories[0].id] = *self.live.pop(old), self.clock()

    @precondition(lambda self: self.forgotten)
    @rule(pick=PICK)
    def restore(self, pick):
        old = self.one_of(self.forgotten, pick)
        text, source, when = self.forgotten.pop(old)
        try:
            self.memory.restore(old)
        except MematrixError:
            assert self.clock() - when > timedelta(days=30)
        else:
            assert self.clock() - when < timedelta(days=30)
            self.live[old] = text, source

    @rule(days=st.sampled_from([8, 16, 32]))
    def wait(self, days):
        self.last_merge = None
        self.clock.advance(days=days)

    @invariant()
    def agrees_with_the_model(self):
        found = sorted((one.id, one.text, one.source) for one in self.memory.recall("all").memories)
        assert found == sorted((one, *rest) for one, rest in self.live.items())
        archived = {one.id for one in self.memory.list(archived=True).memories if one.archived.event == "forgotten"}
        assert archived == {one for one, (*_, when) in self.forgotten.items() if (self.clock() - when).days < 30}


TestLife = Life.TestCase
TestLife.settings = settings(max_examples=settings.default.max_examples // 3, stateful_step_count=25)
