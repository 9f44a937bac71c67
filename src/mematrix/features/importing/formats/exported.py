"""Our own export: the fields that it gives each memory, and reading them back."""

import re
from datetime import datetime

from mematrix.errors import UsageError
from mematrix.features.importing.formats.fields import Fields, moment_in, text_in, texts_in
from mematrix.features.importing.formats.reading import Reading
from mematrix.model.place import SCOPES, Place, ProjectLabel
from mematrix.model.record import Record, new_id
from mematrix.store.disk.layout import is_conflict_copy

FORMAT = "export"
# Those of the JSON output that hold on any machine, then the bookkeeping that a faithful copy needs.
FIELDS = (
    "id", "text", "reason", "kind", "key", "tags", "scope", "topic", "source", "created", "updated", "confidence",
    "project", "section", "expires", "files", "written", "refreshed", "project_label", "in_project", "ties",
    "pinned", "paths", "author", "origin", "private",
)  # fmt: skip
LISTS = ("tags", "files", "ties", "paths")


def is_exported(fields: Fields) -> bool:
    return "project_label" in fields or (fields.get("scope") in SCOPES and "topic" in fields and "text" in fields)


def add_exported(reading: Reading, fields: Fields, line: int, now: datetime) -> None:
    memory_id = text_in(fields, "id")
    at = moment_in(fields, now, "created")
    written = moment_in(fields, now, "written" if "written" in fields else "updated")
    record = Record(
        id=memory_id if re.fullmatch(r"[0-9A-Za-z_]{1,64}", memory_id) else new_id(),
        text=text_in(fields, "text"),
        kind=text_in(fields, "kind"),
        source=text_in(fields, "source"),
        place=_place(text_in(fields, "scope"), text_in(fields, "topic")),
        reason=text_in(fields, "reason"),
        key=text_in(fields, "key"),
        project=ProjectLabel(text_in(fields, "project_label", "project")),
        section=text_in(fields, "section"),
        at=at,
        up=written if written != at else None,
        seen=moment_in(fields, now, "refreshed"),
        expires=moment_in(fields, now, "expires"),
        tags=texts_in(fields, "tags"),
        files=texts_in(fields, "ties", "files"),
        pinned=fields.get("pinned") in (True, 1),
        private=fields.get("private") in (True, 1),
        paths=texts_in(fields, "paths"),
        author=text_in(fields, "author"),
        origin=text_in(fields, "origin"),
        line=line,
    )
    reading.records.append(record)
    if fields.get("in_project") and record.project:
        reading.own_labels.add(record.project)


def _place(scope: str, topic: str) -> Place:
    """Any topic that a person could have made by hand, as long as its file is in the store and would be read."""
    if scope not in SCOPES:
        raise UsageError('"scope" is not a scope.', remedy=f"Choose one of: {', '.join(SCOPES)}.")
    names = topic.split("/")
    is_safe = all(re.fullmatch(r"[^.#~\\:][^\\:]*", name) and len(name) < 250 for name in names)
    is_read = (scope, topic.lower()) != ("project", "readme") and not is_conflict_copy(f"{topic}.md")
    if not (topic.isprintable() and is_safe and is_read and len(names) < 32):
        raise UsageError("The topic is not a name for a file in a store.", remedy="Rename it.")
    return Place(f"{scope}/{topic}")
