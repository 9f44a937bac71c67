"""`export`: every current memory as JSON Lines, or as one SQLite file."""

import json
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

from mematrix.errors import UsageError
from mematrix.features.caller import Caller, Folder
from mematrix.features.importing.formats.exported import LISTS, NAMES, SHOWN, STORED
from mematrix.features.projects.all_projects import AllProjects
from mematrix.i18n import tr
from mematrix.language.text import json_line
from mematrix.ledger.gate import Reach
from mematrix.ledger.presenting import iso
from mematrix.model.fields import Sort
from mematrix.model.filters import EVERYTHING
from mematrix.model.limits import IMPORT_BYTES, spell_size
from mematrix.model.record import Record
from mematrix.store.disk import files
from mematrix.store.disk.layout import is_inside

_DETAILS = tuple(name for name in NAMES if name not in ("text", "source", "confidence"))
_SCHEMA = f"""
CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT, source TEXT, kind TEXT, confidence REAL, updated_at TEXT);
CREATE TABLE details (fact TEXT PRIMARY KEY REFERENCES facts (key), {", ".join(map(json.dumps, _DETAILS))});
"""

_Row = dict[str, object]


@dataclass(frozen=True, slots=True)
class Exported:
    format: str
    path: str | None
    count: int
    data: bytes = field(default=b"", repr=False)


def export(caller: Caller, format: str | None, output: Folder | None, *, all_projects: bool) -> Exported:
    """With no `format`, the output's name decides."""
    path = _checked_path(caller, output) if output else None
    if not format and path and path.lower().endswith((".db", ".sqlite", ".sqlite3")):
        format = "sqlite"
    if (format := (format or "jsonl").lower()) not in ("jsonl", "sqlite"):
        cause = tr("'{format}' is not a format.", format=format)
        raise UsageError(cause, remedy=tr("Choose jsonl or sqlite."), code="unknown-format")
    every = AllProjects(caller, Reach.WHOLE, is_wanted=all_projects)
    records = every.view.select(with_held_back=True) + every.other_workspaces(EVERYTHING, with_held_back=True)
    rows = [_row(every, record) for record in records]
    data = _database(rows) if format == "sqlite" else b"".join(json_line(row).encode() for row in rows)
    for record in (record for record in records if record.secret):
        cause = tr("this seems to hold {secret}, and is in the export.", secret=tr(record.secret))
        caller.notice("secret", cause, path=record.path, line=record.line)
    if len(data) > IMPORT_BYTES:
        cause = tr("The export is over the limit of {limit} for one import.", limit=spell_size(IMPORT_BYTES))
        caller.notice("too-large", cause)
    if path:
        files.replace(path, data)
        is_in_repository = caller.project and caller.project.repository and is_inside(path, caller.project.root)
        if is_in_repository and any(not record.is_shared for record in records):
            cause = tr("{path} is in a repository and holds personal memory. Take care not to commit it.", path=path)
            caller.notice("export-in-repository", cause)
    return Exported(format, path, len(rows), data)


def _checked_path(caller: Caller, output: Folder) -> str:
    path = os.path.abspath(os.path.join(caller.cwd, os.path.expanduser(output)))
    is_stored = any(is_inside(path, store.folder) for store in (caller.store, caller.workspace) if store)
    if os.path.exists(path) and not os.path.isfile(path):
        cause = tr("{path} is not a regular file.", path=path)
    elif is_stored or path.lower().endswith((".md", ".mdc")):
        cause = tr("An export at {path} could overwrite memory.", path=path)
    elif os.path.exists(f"{path}-wal"):
        cause = tr("{path} is a database that another program has open.", path=path)
    else:
        return path
    raise UsageError(cause, remedy=tr("Give -o a new .jsonl or .sqlite file outside the stores."), code="bad-output")


def _row(every: AllProjects, record: Record) -> _Row:
    memory, view = every.present(record), every.view_of(record)
    row: _Row = {}
    for stored in STORED:
        value = getattr(record, stored.name)
        if stored.sort is Sort.TIME:
            value = iso(value)
        elif stored.sort is Sort.TEXT:
            value = value or None
        row[stored.export] = value
    if record.is_shared:
        row["project_label"] = view.here.label()
    row |= {name: getattr(memory, name) for name in SHOWN}
    return row | {"in_project": view is every.view and view.is_here(record)}


def _database(rows: Sequence[_Row]) -> bytes:
    """`facts` is the memory board's table, with its three kinds. `details` has what that has no column for."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(_SCHEMA)
        taken = set()
        for row in rows:
            key, kind = row["id"], "fact"
            if row["kind"] == "rule":
                kind = "rule"
            elif row["key"]:
                kind = "state"
            if row["kind"] == "state":
                key = row["key"] or key
            while key in taken:  # two projects may each have a value for one key
                key = f"{key}#{row['id']}"
            taken.add(key)
            fact = key, row["text"], row["source"], kind, row["confidence"], row["updated"]
            db.execute("INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?)", fact)
            cells = row | {name: json.dumps(row[name], ensure_ascii=False) for name in LISTS}
            details = (cells[name] for name in _DETAILS)
            db.execute(f"INSERT INTO details VALUES (?{', ?' * len(_DETAILS)})", (key, *details))
        db.commit()
        return db.serialize()
