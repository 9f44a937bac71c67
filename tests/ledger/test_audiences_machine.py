"""Whatever commands are run, in two projects and a teammate's clone, marked words reach only their own readers."""

import json
import random
from contextlib import suppress

import pytest

from mematrix import Mematrix, MematrixError
from mematrix.features.caller import Caller
from mematrix.features.review.agenda import agenda
from mematrix.features.review.choices import decide
from mematrix.ledger.gate import Reach

SECRET = "Xk29fjq8Zr7w"
PERSONAL = {"shop": "shopmark", "blog": "blogmark"}  # for the user, in that project
EVERYWHERE = "usermark"
SUBJECTS = ["The API listens on port {}", "Keep {} backups", "Deploy on day {}"]


class World:
    def __init__(self, root, git, clock, seed):
        self.root, self.git, self.clock, self.chance = root, git, clock, random.Random(seed)
        self.memories = {}
        self.ids = {name: [] for name in PERSONAL}
        for name in PERSONAL:
            (root / name).mkdir()
            git(root / name, "init")
            self.memories[name] = Mematrix(cwd=root / name, now=clock)
            self.memories[name].workspace_init()
            self.memories[name].sync()

    def words(self, mark=""):
        return f"{self.chance.choice(SUBJECTS).format(self.chance.randint(2, 4))} {mark}".strip()

    def step(self, name):
        memory, chance, mark = self.memories[name], self.chance, PERSONAL[name]
        one, other = chance.choices(self.ids[name][-6:] or ["none"], k=2)
        anywhere = chance.choice([*self.ids["shop"], *self.ids["blog"], one])
        commands = [
            lambda: memory.workspace_add(self.words(), kind="rule"),
            lambda: memory.remember(self.words(mark), kind=chance.choice([None, "fact", "note"])),
            lambda: memory.remember(self.words(), kind="rule", private=True, reason=mark, tags=mark),
            lambda: memory.remember(self.words(), kind="rule", everywhere=True, reason=EVERYWHERE),
            lambda: memory.remember(self.words(mark), key="port", private=True),
            lambda: memory.remember(self.words(), key="port"),
            lambda: memory.remember(self.words(), replaces=[one, other]),
            lambda: memory.remember(self.words(mark), replaces=one, private=True),
            lambda: memory.merge(one, other),
            lambda: memory.merge(one, anywhere, text=self.words()),
            lambda: memory.edit(one, text=self.words()),
            lambda: memory.forget(one, purge=chance.random() < 0.3),
            lambda: memory.restore(one),
            lambda: memory.import_(self.exported(name)),
            lambda: self.review(name),
            lambda: self.edit_out_a_secret(name),
        ]
        self.clock.advance(minutes=1)
        with suppress(MematrixError):
            if saved := getattr(chance.choice(commands)(), "memory", None):
                self.ids[name].append(saved.id)

    def exported(self, name):
        path = self.root / "export.jsonl"
        path.unlink(missing_ok=True)
        next(memory for other, memory in self.memories.items() if other != name).export(output=path)
        return path

    def review(self, name):
        caller = Caller(cwd=self.root / name, now=self.clock)
        for item in agenda(caller, caller.view(Reach.OWN), thorough=True).items[:1]:
            decide(caller, item.concern, self.chance.choice(item.choices).name)

    def edit_out_a_secret(self, name):
        memory = self.memories[name]
        saved = memory.workspace_add(f"Use postgres://app:{SECRET}@db/shop", allow_secret=True).memory
        return memory.edit(saved.id, text=self.words())

    def check_files(self, name):
        files = (path for path in (self.root / name).rglob("*") if path.is_file() and ".git" not in path.parts)
        held = "".join(path.read_text(errors="replace") for path in files)
        assert [mark for mark in (*PERSONAL.values(), EVERYWHERE, SECRET) if mark in held] == []


def told(mematrix, folder, env):
    """What the hook, MCP, `recall` and `list` give in a folder."""
    calls = [{"name": "recall", "arguments": arguments} for arguments in ({}, {"query": "port backups deploy"})]
    requests = [{"jsonrpc": "2.0", "id": n, "method": "tools/call", "params": call} for n, call in enumerate(calls)]
    served = mematrix("mcp", stdin="".join(f"{json.dumps(one)}\n" for one in requests), cwd=folder, env=env).stdout
    assert served.count('"result"') == len(calls)
    with Mematrix(home=env.get("MEMATRIX_HOME"), cwd=folder) as memory:
        found = memory.recall("port backups deploy postgres"), memory.recall(), memory.list()
    return served + mematrix("hook", "opencode", cwd=folder, env=env).stdout + repr(found)


@pytest.mark.parametrize("seed", range(2))
def test_marked_words_reach_only_their_own_readers(tmp_path, git, clock, mematrix, seed):
    world = World(tmp_path, git, clock, seed)
    for _ in range(70):
        name = world.chance.choice(list(PERSONAL))
        world.step(name)
        world.check_files(name)
    for name, memory in world.memories.items():
        memory.remember(f"The last port {PERSONAL[name]}", kind="rule", private=True)
        memory.close()
    git(tmp_path / "shop", "add", "-A")
    git(tmp_path / "shop", "commit", "-m", "Memory")
    git(tmp_path, "clone", "shop", "clone")

    readers = {
        "shop": ({}, ["blogmark"]),
        "blog": ({}, ["shopmark"]),
        "clone": ({"MEMATRIX_HOME": str(tmp_path / "teammate")}, [*PERSONAL.values(), EVERYWHERE]),
    }
    for name, (env, forbidden) in readers.items():
        output = told(mematrix, tmp_path / name, env)
        assert [mark for mark in (*forbidden, SECRET) if mark in output] == []
        assert PERSONAL.get(name, "") in output
