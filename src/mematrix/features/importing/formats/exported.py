"""Our own export: the fields that it gives each memory, and reading them back."""

import re
from dataclasses import replace
from datetime import datetime
from typing import Any

from mematrix.features.importing.formats.fields import Fields, moment_in, text_in, texts_in
from mematrix.features.importing.formats.reading import Entry, Reading, UnreadableError
from mematrix.i18n import listed, tr
from mematrix.model.fields import Field, Sort
from mematrix.model.place import SCOPES, Place
from mematrix.model.record import FIELDS, Record, new_id
from mematrix.store.disk.layout import FILE_NAME, is_conflict_copy

FORMAT = "export"
STORED = tuple(field for field in FIELDS if field.export)
# An export also has these fields of the JSON output, for other programs to read.
SHOWN = ("scope", "topic", "updated", "confidence", "project", "files")
NAMES = (*(field.export for field in STORED), *SHOWN, "in_project")
LISTS = ("files", *(field.export for field in STORED if field.sort is Sort.LIST))
# The output of `list --json` can be imported too. It has these in place of the stored fields.
_SHOWN_AS = {"written": "updated", "project_label": "project", "ties": "files"}


def is_exported(fields: Fields) -> bool:
    return "project_label" in fields or (fields.get("scope") in SCOPES and "topic" in fields and "text" in fields)


def add_exported(reading: Reading, fields: Fields, line: int, now: datetime) -> None:
    values = {field.name: _value(fields, field, now) for field in STORED}
    record = Record(**values, place=_place(text_in(fields, "scope"), text_in(fields, "topic")), line=line)
    if not re.fullmatch(r"[0-9A-Za-z_]{1,64}", record.id):
        record = replace(record, id=new_id())
    if record.up == record.at:
        record = replace(record, up=None)
    reading.entries.append(Entry.of(record))
    if fields.get("in_project") and record.project:
        reading.own_labels.add(record.project)


def _value(fields: Fields, field: Field, now: datetime) -> Any:
    name = field.export
    if name not in fields:
        name = _SHOWN_AS.get(name, name)
    match field.sort:
        case Sort.TIME:
            return moment_in(fields, now, name)
        case Sort.LIST:
            return texts_in(fields, name)
        case Sort.SWITCH:
            return fields.get(name) in (True, 1)
    return text_in(fields, name)


def _place(scope: str, topic: str) -> Place:
    """Any topic that a person could have made by hand, as long as its file is in the store and would be read."""
    if scope not in SCOPES:
        raise UnreadableError(tr('"scope" is not a scope.'), tr("Choose one of: {choices}.", choices=listed(SCOPES)))
    names = topic.split("/")
    is_safe = all(re.fullmatch(FILE_NAME, name) and len(name) < 250 for name in names)
    is_read = (scope, topic.lower()) != ("project", "readme") and not is_conflict_copy(f"{topic}.md")
    if not (topic.isprintable() and is_safe and is_read and len(names) < 32):
        raise UnreadableError(tr("The topic is not a name for a file in a store."), tr("Rename it."))
    return Place(f"{scope}/{topic}")
