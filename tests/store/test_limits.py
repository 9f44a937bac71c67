"""Past a limit comes a refusal that names it, and below it the work fits in memory. Commands run in 1 GB."""

import os
import subprocess
import sys

import pytest

from mematrix import MematrixError
from mematrix.model.limits import FILE_BYTES, FILE_LINES, IMPORT_BYTES, MEMORY_BYTES, MIB, NESTING, QUERY_BYTES
from mematrix.store.write import splice

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on address space")

IS_LONG = os.environ.get("DURABILITY") == "long"


def capped(*args, code=0, stdin=subprocess.DEVNULL):
    import resource

    done = subprocess.run(
        [sys.executable, "-m", "mematrix", *map(str, args)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
        stdin=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=1200,
    )
    assert (done.returncode, "Error" in done.stderr) == (code, False), done.stderr
    return done


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return path


@pytest.fixture
def topics(store):
    (store / "global").mkdir(parents=True)
    (store / "global" / "small.md").write_text("- Kafka is ours\n")
    return store / "global"


@pytest.mark.parametrize("unit", ["x", "缓", "x\n", "\x01", "<!--", "`", "- "])
def test_a_memory_at_the_limit_comes_back_and_one_past_it_is_refused(memory, unit):
    text = unit * ((MEMORY_BYTES - 1) // len(unit.encode()))
    text += "x" * (MEMORY_BYTES - len(text.encode()))

    assert memory.show(memory.remember(text).memory.id).memory.text == text
    with pytest.raises(MematrixError, match="64 KiB"):
        memory.remember(f"{text}x")


def test_a_query_at_the_limit_works_and_one_past_it_is_refused(memory, topics):
    query = " ".join(["kafka", *(f"w{number}" for number in range(1000))])[:QUERY_BYTES]

    memory.recall(query)
    with pytest.raises(MematrixError, match="4 KiB"):
        memory.recall(f"{query}x")


@pytest.mark.parametrize(
    ("args", "limit"),
    [(("remember", "-"), "64 KiB"), (("handoff", "-"), "64 KiB"), (("remember", "--batch", "-"), "256 MiB")],
)
def test_an_endless_input_is_refused(args, limit):
    with open("/dev/zero", "rb") as endless:
        assert limit in capped(*args, code=2, stdin=endless).stderr


def test_an_import_past_the_limit_is_refused(tmp_path):
    assert "256 MiB" in capped("import", sparse(tmp_path / "huge.jsonl", 8 * IMPORT_BYTES), code=1).stderr


def test_files_past_a_limit_are_named_and_the_rest_work(topics):
    sparse(topics / "huge.md", 64 * FILE_BYTES)
    sparse(topics / "large.md", FILE_BYTES + 1)
    (topics / "lines.md").write_text("- a\n" * (FILE_BYTES // 4))
    (topics / "deep.md").write_text("".join(f"{'  ' * depth}- x\n" for depth in range(NESTING + 1)))
    (topics / "flat.md").write_text("- " * 100_000 + "x")
    (topics / "block.md").write_text(f"- {'x' * (MEMORY_BYTES + 1)}\n- Kafka has brokers\n")

    done = capped("recall", "kafka")

    assert "Kafka is ours" in done.stdout and "Kafka has brokers" in done.stdout
    limits = {"huge": "32 MiB", "large": "32 MiB", "lines": "1,000,000", "deep": "64", "flat": "64", "block": "64 KiB"}
    for name, limit in limits.items():
        assert any(f"{name}.md" in line and f"limit of {limit}" in line for line in done.stderr.splitlines()), name
    assert "32 MiB" in capped("remember", "More", "--to", "global/large", code=1).stderr


def test_lists_nested_to_the_limit_are_read(memory, topics):
    (topics / "deep.md").write_text("".join(f"{'  ' * depth}- level{depth}\n" for depth in range(NESTING)))

    assert len(memory.recall(f"level{NESTING - 1}").memories) == 1


@pytest.mark.parametrize(("limit", "value"), [("FILE_BYTES", 300), ("FILE_LINES", 3)])
def test_no_write_takes_a_file_past_a_limit(memory, topics, monkeypatch, limit, value):
    monkeypatch.setattr(splice, limit, value)
    saved = memory.remember("One", to="global/small").memory
    before = (topics / "small.md").read_bytes()

    with pytest.raises(MematrixError, match="would pass the limit"):
        memory.remember("Two\n" * 50, to="global/small")
    with pytest.raises(MematrixError, match="would pass the limit"):
        memory.edit(saved.id, text="Two\n" * 50)

    assert (topics / "small.md").read_bytes() == before


# What a careless reader would take quadratic time or memory over: a start, a part that repeats, and an end.
SHAPES = {
    "one line": ("", "a ", ""),
    "backticks": ("", "`", "x`"),
    "open fences": ("", "```a\n- a <!-- mem id=a -->\n" + " " * 200 + "\n", ""),
    "open comments": ("", "<!-- mem ", ""),
    "quotes in our comment": ("- a <!-- mem id=a ", 'a""', " -->"),
    "a long item": ("- a\n", "  - b" + " " * 40 + "\n", ""),
    "a long header": ("---\ntags: x\n", "a: " + "[" * 40 + "\n", "---\n- a"),
    "a long heading": ("# a", " #", "x"),
    "nearly a rule": ("", "-", "x"),
    "nearly a reason": ("", "- " + " —" * 15000 + "Why:\n", ""),
    "nearly a secret": ("", "- " + "password=" * 7000 + "\n", ""),
    "one item over and over": ("", "- The same item again and again..\n" if IS_LONG else f"- {'a ' * 200}\n", ""),
}


@pytest.mark.parametrize(
    "shapes", [[name] for name in SHAPES] if IS_LONG else [list(SHAPES)], ids=lambda names: names[0]
)
def test_awkward_files_below_the_limits_are_read(topics, shapes):
    for name in shapes:
        start, part, end = SHAPES[name]
        times = ((FILE_BYTES if IS_LONG else MIB // 8) - 100) // len(part.encode())
        assert times * part.count("\n") < FILE_LINES
        (topics / f"{name}.md").write_text(start + part * times + end, encoding="utf-8")

    assert "Kafka is ours" in capped("recall", "kafka").stdout


@pytest.mark.skipif(not IS_LONG, reason="scripts/test-durability.sh runs it")
def test_a_file_near_the_limit_is_searched_and_changed(topics):
    line = "- Note {0} about the cache <!-- mem id=n{0:07} kind=fact by=user at=2026-03-02T09:00:00.000+00:00 -->\n"
    (topics / "large.md").write_text("".join(map(line.format, range((FILE_BYTES - MIB) // len(line.format(999_999))))))

    assert "Note 123456 about" in capped("recall", "note 123456").stdout
    capped("remember", "Kafka has brokers", "--to", "global/large")
    capped("forget", "n0123456")
    assert "Note 123456 about" not in capped("recall", "note 123456").stdout
