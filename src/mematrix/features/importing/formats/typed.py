"""Entries with a text and a type, as in Mythicator's `.agent-memory/memory.json`."""

from datetime import datetime

from mematrix.features.importing.formats.fields import Fields, moment_in, named_kind, text_in, texts_in
from mematrix.features.importing.formats.reading import Entry
from mematrix.features.importing.formats.standing import Standing

FORMAT = "entries"
TEXT_NAMES = ("text", "content", "memory", "value", "narrative", "body")
_PROJECT_NAMES = ("project_path", "projectPath", "cwd", "project", "project_name", "projectName", "repo")


def words_of(fields: Fields) -> str:
    return text_in(fields, *TEXT_NAMES)


def typed_entry(fields: Fields, standing: Standing, line: int, now: datetime) -> Entry:
    text = words_of(fields)
    is_personal = fields.get("scope") in ("personal", "global", "user")
    names = [name for name in _PROJECT_NAMES if isinstance(fields.get(name), str) and not is_personal]
    named = text_in(fields, "type", "kind", "category").strip()
    key, kind, tags = "", named_kind(named), texts_in(fields, "tags")
    if named.lower() in ("state", "") and (key := text_in(fields, "key")):
        kind = "state"
    if standing.until:
        text = f"{text} (expires: {standing.until})"
    if standing.fallen:
        # Without its key, an old value can't take the place of the current one.
        text, kind, key = f"{key and f'{key}: '}{text} (not in force: {standing.fallen})", "rejected", ""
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
        expires=standing.expires,
        tags=tags,
        line=line,
    )
