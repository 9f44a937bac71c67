"""The index is only a cache: whatever state it is in, commands give the right answer with no help."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mematrix import Mematrix, MematrixError
from mematrix.store.index import database


def overwrite(path, start, data):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(data)


def run_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(statement)


def block_folder(path):
    shutil.rmtree(path.parent)
    path.parent.write_text("not a folder")


DAMAGE = {
    "missing": lambda path: shutil.rmtree(path.parent),
    "empty": lambda path: path.write_bytes(b""),
    "garbage": lambda path: path.write_bytes(b"garbage" * 1000),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "zeroed inside": lambda path: overwrite(path, 4096, bytes(path.stat().st_size - 4096)),
    "with a garbage log": lambda path: Path(f"{path}-wal").write_bytes(b"garbage" * 1000),
    "of another version": lambda path: run_sql(path, "PRAGMA user_version = 7"),
    "without a table": lambda path: run_sql(path, "DROP TABLE search"),
    "without its rows": lambda path: run_sql(path, "DELETE FROM files"),
    "with a broken search table": lambda path: run_sql(path, "UPDATE search_data SET block = x'ffffffffff'"),
    "with a number for a time": lambda path: run_sql(path, "UPDATE records SET at = 5"),
    "with a word for a size": lambda path: run_sql(path, "UPDATE files SET size = 'x', stamp = 0"),
    "read-only": lambda path: (path.chmod(0o444), path.parent.chmod(0o555)),
    "a folder": lambda path: (path.unlink(), path.mkdir()),
    "in no folder": block_folder,
}


@pytest.mark.parametrize("first", ["recall", "remember"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_needs_no_help(store, damage, first):
    with Mematrix() as memory:
        kept = memory.remember("Kafka is ours", to="profile").memory
    DAMAGE[damage](Path(database.path_for(str(store))))

    with Mematrix() as memory:
        if first == "recall":
            assert [one.id for one in memory.recall("kafka").memories] == [kept.id]
        assert memory.remember("Kafka is ours", to="profile").outcome == "duplicate"
        added = memory.remember("Kafka has three brokers").memory
        memory.forget(kept.id)
        assert [one.id for one in memory.recall("kafka").memories] == [added.id]


@pytest.mark.skipif(os.name == "nt", reason="an open file can't be deleted there")
@pytest.mark.parametrize("damage", ["missing", "garbage", "zeroed inside"])
def test_an_index_that_is_damaged_under_a_running_server_needs_no_help(memory, store, damage):
    memory.remember("Kafka is ours", to="profile")
    run_sql(path := Path(database.path_for(str(store))), "PRAGMA wal_checkpoint(TRUNCATE)")
    DAMAGE[damage](path)

    memory.remember("Kafka has three brokers")

    assert len(memory.recall("kafka").memories) == len(Mematrix().list().memories) == 2


def test_an_index_that_another_process_holds_is_passed_by(memory, store, monkeypatch):
    memory.remember("Kafka is ours", to="profile")
    memory.close()
    monkeypatch.setattr("mematrix.store.index.index._PATIENCE", 0.01)

    with closing(sqlite3.connect(database.path_for(str(store)), isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        memory.remember("Kafka has three brokers")

        assert len(memory.recall("kafka").memories) == 2


def test_an_index_from_an_earlier_day_is_caught_up(store, mematrix):
    with Mematrix() as memory:
        gone = memory.remember("Gone").memory
    path = Path(database.path_for(str(store)))
    earlier = path.read_bytes()
    with Mematrix() as memory:
        memory.forget(gone.id)
        memory.remember("Kept")
    path.write_bytes(earlier)

    assert mematrix.texts("list") == ["Kept"]


@pytest.mark.parametrize(("has_search", "code"), [(False, "no-fts5"), (True, "not-indexed")])
def test_fts5_is_blamed_only_when_sqlite_lacks_it(memory, monkeypatch, has_search, code):
    def fail(*_):
        raise sqlite3.OperationalError("it failed")

    monkeypatch.setattr(database, "open_memory", fail)
    if not has_search:
        monkeypatch.setattr(database, "has_search", lambda: False)

    with pytest.raises(MematrixError) as raised:
        memory.recall("tabs")

    assert raised.value.problem.code == code
