"""Importing other tools' stores: the MCP memory server's graph, typed JSON entries, and a SQLite board."""

import json
import sqlite3
from contextlib import closing

import pytest

GRAPH = [
    {"type": "entity", "name": "Lin", "entityType": "person", "observations": ["Speaks Spanish", "住在台北"]},
    {"type": "entity", "name": "Sam", "entityType": "person", "observations": ["Speaks Spanish"]},
    {"type": "entity", "name": "Acme", "entityType": "company", "observations": []},
    {"type": "relation", "from": "Lin", "to": "Acme", "relationType": "works at"},
]
LINES = "".join(f"{json.dumps(entry, ensure_ascii=False)}\n" for entry in GRAPH)
ENTRIES = [
    {"id": "1", "text": "Use Postgres", "type": "decision", "reason": "several writers", "tags": ["db"]},
    {"id": 2, "text": "Mongo", "type": "Rejected", "reason": None, "tags": "db, old"},
    {"id": "3", "text": "The cart loses items", "type": "bug"},
    {"id": "4", "text": "Ask Lin about tea", "type": "todo"},
]


def board(path, rows):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS facts (key PRIMARY KEY, value, source, kind, confidence, updated_at)")
        db.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?, ?, ?, 0.9, ?)", rows)
    return path


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("memory.jsonl", LINES.encode()),
        ("memory.json", LINES.rstrip().encode()),
        ("memory.jsonl", ("\n" + LINES.replace("\n", "\r\n\r\n")).encode("utf-16")),
        ("memory", LINES.encode("utf-8-sig")),
        ("memory.jsonl", f"// from the laptop\n```json\n{LINES}```\n".encode()),
        ("memory.json", json.dumps(GRAPH, indent=2).encode()),
        ("graph.json", json.dumps({"entities": GRAPH[:3], "relations": GRAPH[3:]}).encode()),
    ],
    ids=["lines", "old-name", "utf-16", "no-suffix", "pasted", "array", "read-graph"],
)
def test_the_memory_servers_graph(memory, tmp_path, name, data):
    (source := tmp_path / name).write_bytes(data)

    assert memory.import_(source).files[0].format == "mcp-memory"
    assert [(one.text, one.section) for one in memory.list().memories] == [
        ("Speaks Spanish", "Lin (person)"),
        ("住在台北", "Lin (person)"),
        ("Speaks Spanish", "Sam (person)"),
        ("Acme (company)", "Entities"),
        ("Lin works at Acme", "Relations"),
    ]
    assert memory.import_(source).added == 0


@pytest.mark.parametrize(
    "document",
    [
        ENTRIES,
        {"version": 1, "entries": ENTRIES},
        {"memories": {str(entry["id"]): entry for entry in ENTRIES}},
        {str(entry["id"]): entry for entry in ENTRIES},
        {"decisions": [ENTRIES[0]], "rejected": [ENTRIES[1]], "bugs": ["The cart loses items"], "todos": ENTRIES[3:]},
    ],
    ids=["list", "named", "named-by-id", "by-id", "by-type"],
)
def test_typed_entries_go_to_the_topics_of_their_kinds(project, memory, document):
    (project / ".agent-memory").mkdir()
    (project / ".agent-memory/memory.json").write_text(json.dumps(document))

    memory.import_(".agent-memory")

    assert [(one.topic, one.kind, one.text, one.reason, one.tags) for one in memory.list().memories] == [
        ("architecture", "decision", "Use Postgres", "several writers", ("db",)),
        ("architecture", "rejected", "Mongo", None, ("db", "old")),
        ("notes", "fact", "Ask Lin about tea", None, ("todo",)),
        ("troubleshooting", "bug", "The cart loses items", None, ()),
    ]
    assert memory.import_(".agent-memory").duplicates == 4


def test_a_new_reason_joins_the_stored_memory(project, memory):
    memory.remember("Use Postgres", kind="decision", source="codex")
    (project / "memory.json").write_text(json.dumps(ENTRIES[:1]))

    assert memory.import_("memory.json").merged == 1
    assert [(one.reason, one.source) for one in memory.list().memories] == [("several writers", "codex")]
    assert memory.import_("memory.json").merged == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LINES + '{"type": "entity", "name": "Cut\n' + LINES, ":5: This is not valid JSON"),
        (LINES + '{"type": "relation", "from": "Lin"}', ":5: A relation needs"),
        ('[{"text": "Fine"}, {"text": ["a"]}]', ':1: Entry 2: "text" is not text'),
        ('{"text": "Fine"}\n{"text": "x", "date": "03/04/2026"}', ":2: '03/04/2026' is ambiguous"),
        ('{"text": "Fine"}\n{"text": "\\ud800"}', ":2: Text: it is not valid Unicode"),
        ('{"text": "Fine", "reason": {"a": 1}}', ':1: "reason" is not text'),
        ('{"name": "shop", "version": "1.0"}', ':1: An entry has no "text"'),
        ("[1, 2]", ":1: This is JSON, but not a list of memories"),
        ("[" * 200_000, ":1: This JSON is nested too deep"),
        ('{"text": "x", "scope": "global", "topic": "../../out"}', ":1: The topic is not a name"),
        ('{"text": "x", "scope": "porject", "project_label": null}', ':1: "scope" is not a scope'),
    ],
    ids=range(11),
)
def test_nothing_of_a_bad_file_is_imported(memory, tmp_path, store, text, cause):
    (source := tmp_path / "memory.jsonl").write_text(text, "utf-8")

    assert f"{source}{cause}" in memory.import_(source).files[0].error
    assert not store.exists()


def test_a_board_keeps_its_keys_sources_and_dates(memory, tmp_path):
    source = board(
        tmp_path / "board.db",
        [
            ("db.port", 5432, "codex", "fact", "2026-01-05 10:00:00"),
            ("deploys", "Never on Fridays", None, "rule", 1767607200),
            ("release", "2.1", "gemini", "state", 1767607200000),
        ],
    )

    memory.import_(source)

    assert [(one.key, one.text, one.kind, one.source) for one in memory.list().memories] == [
        (None, "db.port: 5432", "fact", "codex"),
        (None, "deploys: Never on Fridays", "rule", "import:board.db"),
        ("release", "2.1", "state", "gemini"),
    ]
    assert {one.created for one in memory.list().memories} == {"2026-01-05T10:00:00.000+00:00"}
    assert memory.import_(source).duplicates == 3


@pytest.mark.parametrize(("when", "winner"), [("2026-03-01", "3.0"), ("2026-03-03", "2.1"), (None, "2.1")])
def test_the_later_value_of_a_state_wins(memory, clock, tmp_path, when, winner):
    memory.remember("3.0", key="release", everywhere=True)
    clock.advance(days=2)
    source = board(tmp_path / "board.db", [("release", "2.1", "gemini", "state", when)])

    memory.import_(source)
    assert [one.text for one in memory.list().memories] == [winner]

    memory.remember("4.0", key="release", everywhere=True)
    memory.import_(source)
    assert [one.text for one in memory.list().memories] == ["4.0"]


def test_two_values_of_one_key_in_a_file_leave_the_last(memory, tmp_path):
    (source := tmp_path / "a.jsonl").write_text('{"key": "v", "value": "1"}\n{"key": "v", "value": "2"}\n')

    memory.import_(source)

    assert memory.import_(source).added == 0
    assert [one.text for one in memory.list().memories] == ["2"]


def test_a_board_that_is_in_use_is_read_whole_and_left_untouched(memory, tmp_path):
    (folder := tmp_path / "live").mkdir()
    with closing(sqlite3.connect(board(folder / "board.db", []), isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("INSERT INTO facts (key, value) VALUES ('editor', 'Helix')")
        before = {path.name: path.stat().st_mtime_ns for path in folder.iterdir()}

        assert memory.import_(folder / "board.db").added == 1
        assert {path.name: path.stat().st_mtime_ns for path in folder.iterdir()} == before


def test_a_secret_in_a_board_is_refused_by_its_row(memory, tmp_path):
    rows = [("editor", "Helix", "", "fact", None), ("db_password", "made-up-Value-123", "", "state", None)]

    error = memory.import_(board(tmp_path / "board.db", rows)).files[0].error

    assert "board.db, row 2: This seems to hold a password" in error and "made-up" not in error


def test_a_database_that_is_no_board_is_refused(memory, tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE users (name)")
    (tmp_path / "torn.db").write_bytes((tmp_path / "other.db").read_bytes()[:300])

    other, torn = memory.import_([tmp_path / "other.db", tmp_path / "torn.db"]).files

    assert "no table `facts`" in other.error and "SQLite could not read it" in torn.error


def test_a_batch_is_not_imported_without_its_options(project, memory):
    (project / "lines.jsonl").write_text('{"text": "I am interviewing elsewhere", "private": true}\n')

    assert "remember --batch" in memory.import_("lines.jsonl").files[0].error and not memory.list().memories
