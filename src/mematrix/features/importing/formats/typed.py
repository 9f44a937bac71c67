"""Entries with a text and a type, as in Mythicator's `.agent-memory/memory.json`."""

import re
from datetime import datetime, time

from mematrix.errors import UsageError
from mematrix.features.importing.formats.fields import Fields, moment_in, named_kind, text_in, texts_in
from mematrix.features.importing.formats.reading import Entry
from mematrix.i18n import tr

FORMAT = "entries"
TEXT_NAMES = ("text", "content", "memory", "value", "narrative", "body")
_PROJECT_NAMES = ("project_path", "projectPath", "cwd", "project", "project_name", "projectName", "repo")
# Each is a status, and also a field's name once "is", "at" and "by" are taken off.
_DELETED = ("deleted", "softdeleted", "removed", "trashed", "forgotten", "tombstone", "tombstoned")
_FALLEN = (
    "superseded", "replaced", "deprecated", "rejected", "obsolete", "outdated", "archived", "invalid", "invalidated",
    "retracted", "revoked", "retired", "disabled", "inactive",
)  # fmt: skip
_HOLDS = ("active", "valid", "enabled", "current", "latest")
_ENDS = ("expires", "expiry", "expiration", "expire", "expired", "validuntil", "validto")
_OF_A_BATCH = ("private", "needed_for", "block")
_UNSET = ("", "0", "0.0", "false", "no", "none", "null", "never", "[]", "{}", "-1")


def typed_entry(fields: Fields, line: int, now: datetime) -> Entry | None:
    """None for one that was deleted or has expired."""
    if any(str(fields.get(name)).lower() not in _UNSET for name in _OF_A_BATCH):
        cause = tr("It has options of `remember`, which an import would drop.")
        remedy = tr("Put one object on each line, and save the file with `mematrix remember --batch FILE`.")
        raise UsageError(cause, remedy=remedy, code="batch-line")
    standing = _standing(fields)
    marks = {name for name, value in standing.items() if value.lower() not in _UNSET}
    marks |= {standing.get(name, "").lower() for name in ("status", "state")}
    end = next((standing[name] for name in _ENDS if name in marks and name in standing), "")
    expires = _moment(end, now)
    has_expired = expires <= now if expires else "expired" in marks
    if has_expired or marks & set(_DELETED):
        return None
    is_personal = fields.get("scope") in ("personal", "global", "user")
    names = [name for name in _PROJECT_NAMES if isinstance(fields.get(name), str) and not is_personal]
    named = text_in(fields, "type", "kind", "category").strip()
    text, key, kind, tags = text_in(fields, *TEXT_NAMES), "", named_kind(named), texts_in(fields, "tags")
    if named.lower() in ("state", "") and (key := text_in(fields, "key")):
        kind = "state"
    if end and not (expires or end.startswith("9999") or end.lower() == "true"):  # it is no date that we can read
        text = f"{text} (expires: {end[:60]})"
    fallen = [mark for mark in _FALLEN if mark in marks]
    fallen += (f"not {name}" for name in _HOLDS if standing.get(name, "").lower() in ("false", "0"))
    if fallen:
        # Without its key, an old value can't take the place of the current one.
        text, kind, key = f"{key and f'{key}: '}{text} (not in force: {fallen[0]})", "rejected", ""
    if named and not kind:  # a type that is no kind of ours is still worth searching for
        tags += (named,)
    return Entry(
        text=text,
        kind=kind,
        source=text_in(fields, "source", "agent", "author"),
        reason=text_in(fields, "reason", "why", "rationale"),
        key=key,
        project=text_in(fields, *names),
        section=text_in(fields, "title"),
        at=moment_in(fields, now, "created", "createdAt", "created_at", "timestamp", "date"),
        expires=expires,
        tags=tags,
        line=line,
    )


def _standing(fields: Fields) -> dict[str, str]:
    """An entry's fields and its metadata, under bare names: `is_deleted` and `deletedAt` are both "deleted"."""
    if isinstance(inner := fields.get("metadata"), dict):
        fields = {**inner, **fields}
    return {
        re.sub(r"^is|(?:at|(?<!ti)on|by|byid|date|time)$", "", re.sub(r"[\W_]", "", name.lower())): str(value).strip()
        for name, value in fields.items()
        if value is not None
    }


def _moment(text: str, now: datetime) -> datetime | None:
    """A bare day lasts to its end. A span such as `30d` is not read, since it does not say from when."""
    if not re.search(r"\d{4}", text):
        return None
    try:
        moment = moment_in({"end": text}, now, "end")
    except UsageError:
        return None
    if moment and moment.time() == time():
        return moment.replace(hour=23, minute=59, second=59)
    return moment
