"""Several agents write at once."""

import json
import multiprocessing
import os
import random
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from mematrix import Mematrix, MematrixError
from mematrix.store.disk import lock

IS_LONG = os.environ.get("DURABILITY") == "long"
PLACES = ("profile", "timeline", "conventions")


@contextmanager
def over_mcp(env):
    """A function that calls a tool of a server of its own, and gives the reply."""
    command = [sys.executable, "-m", "mematrix", "mcp"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | env, encoding="utf-8", **pipes) as server:

        def ask(method, params):
            print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=server.stdin)
            server.stdin.flush()
            return json.loads(server.stdout.readline())["result"]

        def call(tool, **arguments):
            result = ask("tools/call", {"name": {"edit": "correct"}.get(tool, tool), "arguments": arguments})
            assert not result.get("isError") and "Warning" not in result["content"][0]["text"], result
            return result["content"][0]["text"]

        ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test"}})
        yield call


def over_cli(mematrix, env):
    def call(command, **arguments):
        first = arguments.pop("id" if "id" in arguments else "text")
        done = mematrix(command, first, *(f"--{name}={value}" for name, value in arguments.items()), env=env)
        assert done.stderr == ""
        return done.stdout

    return call


def work(call, name, steps, choices):
    """Remember, edit and forget at random. Gives the texts that should be left, by id."""
    chance, own = random.Random(name), {}
    for step in range(steps):
        action, text = chance.choice(choices) if own else "remember", f"Writer {name} step {step}"
        if action == "remember":
            own[re.search(r"\[(\w{8}) · ", call(action, text=text, to=chance.choice(PLACES)))[1]] = text
        elif action == "edit":
            call(action, id=(chosen := chance.choice(list(own))), text=text)
            own[chosen] = text
        else:
            call(action, id=(chosen := chance.choice(list(own))))
            del own[chosen]
    return own


@pytest.mark.parametrize(
    ("pairs", "steps", "choices"),
    [(2, 25, ["remember"]), (4, 125 if IS_LONG else 5, ["remember", "remember", "edit", "forget"])],
)
def test_servers_and_commands_at_once_lose_and_double_nothing(project, mematrix, tmp_path, pairs, steps, choices):
    with ExitStack() as stack, ThreadPoolExecutor(2 * pairs) as pool:
        # A sandboxed agent has a cache folder of its own, and must find the same lock.
        envs = [{"XDG_CACHE_HOME": str(tmp_path / f"cache{pair % 2}")} for pair in range(pairs)]
        calls = [call for env in envs for call in (stack.enter_context(over_mcp(env)), over_cli(mematrix, env))]
        jobs = [pool.submit(work, call, name, steps, choices) for name, call in enumerate(calls)]
        expected = sorted(pair for job in jobs for pair in job.result().items())

    for env in (*envs[:2], {}):
        assert sorted((one["id"], one["text"]) for one in mematrix.json("list", env=env)["memories"]) == expected
    live_files = (path for path in tmp_path.rglob("*.md") if ".archive" not in path.parts)
    assert sum(path.read_text(encoding="utf-8").count("<!-- mem id=") for path in live_files) == len(expected)


def at_once(action):
    """Run `action(library, number)` in eight processes that start together. Windows can't fork, and gets threads."""
    context = None if os.name == "nt" else multiprocessing.get_context("fork")
    start = (context or threading).Barrier(8)

    def run(number):
        with Mematrix() as memory:
            start.wait()
            action(memory, number)
            assert memory.warnings == ()

    if context is None:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(run, range(8)))
        return
    writers = [context.Process(target=run, args=(number,)) for number in range(8)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [0] * 8


@pytest.mark.parametrize("_turn", range(20 if IS_LONG else 1))
def test_eight_that_write_one_text_into_no_store_leave_one_entry(store, _turn):
    at_once(lambda memory, _: memory.remember("I prefer pnpm"))

    assert sum(path.read_text().count("I prefer pnpm <!--") for path in store.rglob("*.md")) == 1


@pytest.mark.parametrize("_turn", range(20 if IS_LONG else 1))
def test_eight_that_set_one_key_leave_one_value_and_seven_in_its_history(project, _turn):
    at_once(lambda memory, number: memory.remember(f"Port {number}", key="port"))

    with Mematrix() as memory:
        (value,) = memory.list().memories
        assert len({value.text, *(event.text for event in memory.show(value.id).history)}) == 8
    assert (project / ".mematrix" / "state.md").read_text().count("<!-- mem") == 1


def test_eight_that_edit_one_typed_line_leave_one_memory_with_every_wording(store):
    (store / "global").mkdir(parents=True)
    (store / "global" / "notes.md").write_text("- Typed\n")
    with Mematrix() as memory:
        typed = memory.list().memories[0].id

    at_once(lambda memory, number: memory.edit(typed, text=f"Wording {number}"))

    with Mematrix() as memory:
        (kept,) = memory.list().memories
        assert len({kept.text, *(event.text for event in memory.show(kept.id).history)}) == 9


def test_eight_that_make_one_workspace_agree_on_its_id(repo):
    at_once(lambda memory, number: (memory.workspace_init(), memory.workspace_add(f"Fact {number}")))

    assert (repo / ".mematrix" / "README.md").read_text().count("Project id") == 1
    assert len(Mematrix().list().memories) == 8


def test_readers_always_see_what_was_saved_before_they_asked(project):
    with Mematrix() as memory:
        moving = memory.remember("Kafka is ours", to="profile").memory.id

    def move_or_read(memory, number):
        for turn in range(200 if IS_LONG else 10):
            if number:
                assert [one.id for one in memory.recall("kafka").memories] == [moving]
            else:
                memory.edit(moving, to=("technical", "preferences", "profile")[turn % 3])

    at_once(move_or_read)


def test_threads_may_share_one_library_or_have_their_own(memory):
    def save(number):
        (memory if number % 2 else Mematrix()).remember(f"Fact {number}", to="profile")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(save, range(40)))

    assert len(memory.list().memories) == 40


def test_a_writer_that_never_lets_go_is_named_and_stops_no_reader(memory, store, monkeypatch):
    memory.remember("One")
    monkeypatch.setattr(lock, "PATIENCE", 0.05)

    with lock.locked(str(store)):
        assert len(memory.recall("one").memories) == 1
        with pytest.raises(MematrixError, match=r"\.lock: another writer has held"):
            memory.remember("Two")

    monkeypatch.setattr(lock, "PATIENCE", 60)
    assert memory.remember("Two").outcome == "added"


@pytest.mark.skipif(os.name == "nt", reason="an open file can't be deleted there")
def test_a_lock_file_that_is_deleted_under_a_waiting_writer_still_keeps_writers_apart(memory, store, monkeypatch):
    memory.remember("One")
    fcntl = pytest.importorskip("fcntl")
    waiting, flock = threading.Event(), fcntl.flock

    def noting_waits(descriptor, how):
        if not how & fcntl.LOCK_NB:
            waiting.set()
        flock(descriptor, how)

    monkeypatch.setattr(fcntl, "flock", noting_waits)

    with ThreadPoolExecutor(1) as pool, ExitStack() as second:
        with lock.locked(str(store)):
            saved = pool.submit(memory.remember, "Two")
            assert waiting.wait(60)
            waiting.clear()
            (store / ".lock").unlink()
            second.enter_context(lock.locked(str(store)))
        assert waiting.wait(60)  # it has queued again, for the new file
        second.close()
        assert saved.result().outcome == "added"
