"""How much the index reads, counted rather than timed."""

import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from mematrix.store.disk import files
from mematrix.store.disk.folders import cache_folder
from mematrix.store.disk.layout import Store
from mematrix.store.index import rows
from mematrix.store.index.index import Index


@pytest.fixture
def parsed(monkeypatch):
    """The names of the files that get parsed whole."""
    names = []
    real = rows.read_file
    monkeypatch.setattr(rows, "read_file", lambda store, name, *rest: names.append(name) or real(store, name, *rest))
    return names


def test_one_changed_file_is_the_only_one_read_again(memory, store, parsed):
    memory.remember_batch({"text": f"Note {n}", "date": f"{n}d"} for n in range(20))
    day = store / "timeline/2026-02-25.md"
    day.write_text(day.read_text().replace("Note", "Edited"))
    parsed.clear()

    assert [one.text for one in memory.recall("edited").memories] == ["Edited 5"]
    assert parsed == ["timeline/2026-02-25.md"]


def test_appending_to_a_large_topic_does_not_read_it(memory, store, clock, monkeypatch):
    memory.remember_batch(({"text": f"Fact {n}"} for n in range(3000)), to="global/large", force=True)
    path = store / "global/large.md"
    index = Index(Store(str(store)), clock)
    while index.refresh() or index.rows("SELECT 1 FROM files WHERE stamp = 0"):
        pass  # a file that has only just been written is compared once more
    index.close()
    read = []
    real = files.read
    monkeypatch.setattr(files, "read", lambda name, *rest: read.append(Path(name)) or real(name, *rest))

    saved = [memory.remember(text, to="global/large") for text in ("Zebra one", "Zebra two", "Fact 7")]

    assert [(one.outcome, one.memory.line) for one in saved] == [("added", 3003), ("added", 3004), ("duplicate", 10)]
    assert len(memory.recall("zebra").memories) == 2
    assert path not in read


def test_a_briefing_reads_only_the_old_days_that_it_needs(memory, store, clock, parsed):
    memory.remember_batch({"text": f"Note {n}", "date": f"{n}d"} for n in (0, 100, 200))
    memory.remember("Chose Postgres", kind="decision", date="300d", to="timeline")
    decided = next(path for path in (store / "timeline").iterdir() if "Postgres" in path.read_text("utf-8"))
    memory.close()
    shutil.rmtree(cache_folder())
    parsed.clear()
    index = Index(Store(str(store)), clock)

    def briefed():
        index.refresh(clock().date() - timedelta(30))
        return sorted(one.text for one in index.records("live"))

    assert briefed() == ["Chose Postgres", "Note 0"]
    assert len([name for name in parsed if name.startswith("timeline/")]) == 2
    decided.write_bytes(decided.read_bytes().replace(b"Postgres", b"MySQL"))
    assert briefed() == ["Chose MySQL", "Note 0"]
    decided.unlink()
    assert briefed() == ["Note 0"]
    index.close()
    assert len(memory.recall("note").memories) == 3


@pytest.mark.parametrize("typed", [[], ["Typed"]])
def test_a_long_addition_is_read_in_pieces_and_gives_the_same_memories(memory, store, typed):
    memory.remember("First", to="global/large")
    texts = [f"Fact {n} {'z' * 20000}" for n in range(120)]
    lines = [f"- {text} <!-- mem id=a{n} kind=fact -->\n" for n, text in enumerate(texts)]
    with (store / "global/large.md").open("a", newline="\n") as file:
        file.writelines([*lines, *(f"- {text}\n" for text in typed), "- Last <!-- mem id=b kind=fact -->\n"])

    found = memory.list().memories

    assert [(one.line, one.text) for one in found] == list(enumerate(["First", *texts, *typed, "Last"], 3))
    assert "index" not in {one.check for one in memory.doctor().findings}
