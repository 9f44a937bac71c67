"""A memory as it is stored, and the archive's record of something that happened to one."""

import os
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from mematrix.model.fields import Merge, Sort, declare, declared
from mematrix.model.place import NO_PROJECT, NOWHERE, Audience, Place, ProjectLabel

MANUAL = "manual"  # the source of a line that was typed into a file
# Archive events that hide older copies of their id. The others (edited, restored) are history alone.
TOMBSTONES = ("forgotten", "replaced", "merged", "moved", "closed", "purged")
SAVED = "saved"  # the event of a copy that this machine keeps of what it writes to a workspace
UNDO_WINDOW = timedelta(days=30)

_ID_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"
TEXT, TIME, LIST, SWITCH = Sort


@dataclass(frozen=True, slots=True)
class Record:
    """One Markdown block that is a memory. docs/reference/format.md explains each field."""

    id: str = declare(TEXT, comment="id", export="id")
    text: str = declare(TEXT, export="text", merge=Merge.DECIDED, has_words=True)
    kind: str = declare(TEXT, comment="kind", export="kind")
    source: str = declare(TEXT, comment="by", export="source", has_words=True)
    place: Place = declare(TEXT, empty=NOWHERE)
    reason: str = declare(TEXT, export="reason", merge=Merge.CLAUSES, has_words=True)
    author: str = declare(TEXT, comment="author", export="author", merge=Merge.DECIDED)
    at: datetime | None = declare(TIME, comment="at", export="created")
    up: datetime | None = declare(TIME, comment="up", export="written")
    seen: datetime | None = declare(TIME, comment="seen", export="refreshed")
    key: str = declare(TEXT, comment="key", export="key")
    tags: tuple[str, ...] = declare(LIST, comment="tags", export="tags", merge=Merge.UNION, has_words=True)
    project: ProjectLabel = declare(
        TEXT, comment="project", export="project_label", merge=Merge.DECIDED, empty=NO_PROJECT
    )
    section: str = declare(TEXT, comment="under", export="section", has_words=True)
    files: tuple[str, ...] = declare(LIST, comment="files", export="ties", merge=Merge.TIES)
    paths: tuple[str, ...] = declare(LIST, comment="paths", export="paths", merge=Merge.DECIDED, has_words=True)
    needed_for: str = declare(TEXT, comment="needed_for", export="needed_for", merge=Merge.CLAUSES, has_words=True)
    before: tuple[str, ...] = declare(LIST, comment="before", export="before", merge=Merge.ITEMS, has_words=True)
    block: tuple[str, ...] = declare(LIST, comment="block", export="block", merge=Merge.ITEMS, has_words=True)
    pinned: bool = declare(SWITCH, comment="pinned", export="pinned", merge=Merge.EITHER)
    private: bool = declare(SWITCH, comment="private", export="private", merge=Merge.DECIDED)
    # It was typed, and the lines around it showed it to be a secret.
    withheld: bool = declare(SWITCH, comment="withheld", export="withheld", merge=Merge.EITHER)
    origin: str = declare(TEXT, comment="origin", export="origin")
    expires: datetime | None = declare(TIME, comment="expires", export="expires", merge=Merge.DECIDED)
    replaces: str = declare(TEXT, comment="replaces")
    was: str = declare(TEXT, comment="was")
    unknown: str = declare(TEXT)  # the comment's fields from other versions, as they stand
    # The rest is found by reading, and never written.
    path: str = ""
    line: int = 0
    end: int = 0
    signed: bool = True  # it carries our comment, so its id is real
    retouched: bool = False  # its words no longer match their checksum
    secret: str = ""  # the sort of credential that it holds

    @property
    def scope(self) -> str:
        return self.place.scope

    @property
    def topic(self) -> str:
        return self.place.topic

    @property
    def is_shared(self) -> bool:
        return self.place.is_shared

    @property
    def is_timeline(self) -> bool:
        return self.place.is_timeline

    @property
    def audience(self) -> Audience:
        if self.place.is_shared:
            return Audience.SHARED
        if self.project:
            return Audience.PROJECT
        return Audience.EVERYWHERE

    @property
    def written(self) -> int:
        """The last write in milliseconds. Of two copies of a memory, the later one counts."""
        return milliseconds(self.up or self.at)

    @property
    def day(self) -> date | None:
        return self.at.date() if self.at else None

    @property
    def all_words(self) -> str:
        """Every field that a secret could be typed into."""
        words: list[str] = []
        for field in WORDED_FIELDS:
            value = getattr(self, field.name)
            words += value if field.sort is LIST else [value]
        if self.key:
            words.append(f"{self.key}={self.text}")  # with `db_password` as its key, the text is an assignment
        if self.section:
            words.append(f"# {self.section}\n{self.text}")  # and under "Passwords", a lone value is one
        return "\n".join(words)

    def has_expired(self, now: datetime) -> bool:
        return self.expires is not None and self.expires <= now


@dataclass(frozen=True, slots=True)
class ArchiveEvent(Record):
    """Something that happened to a memory, with the memory as it was until then."""

    event: str = declare(TEXT, comment="event")
    on: datetime | None = declare(TIME, comment="on")
    who: str = declare(TEXT, comment="who")
    into: str = declare(TEXT, comment="into")  # the memory that took its place

    @staticmethod
    def of(record: Record, event: str, on: datetime | None, who: str, into: str = "") -> "ArchiveEvent":
        return ArchiveEvent(**_memory_fields(record), event=event, on=on, who=who, into=into)

    @property
    def written(self) -> int:
        return milliseconds(self.on or self.up or self.at)

    def memory(self) -> Record:
        return Record(**_memory_fields(self))

    def without_words(self) -> "ArchiveEvent":
        """The event with nothing of the memory but its id."""
        return ArchiveEvent(self.id, was=self.was, event=self.event, on=self.on, who=self.who, into=self.into)


FIELDS = declared(Record)
EVENT_FIELDS = declared(ArchiveEvent)  # a memory's fields, then the event's own
WORDED_FIELDS = [field for field in FIELDS if field.has_words]


def _memory_fields(record: Record) -> dict[str, Any]:
    return {name: getattr(record, name) for name in Record.__dataclass_fields__}


def milliseconds(moment: datetime | None) -> int:
    return round(moment.timestamp() * 1000) if moment else 0


def later_than(now: datetime, *records: Record) -> datetime:
    """A write time that beats these records even if this machine's clock is behind the one that wrote them."""
    lag = max((record.written for record in records), default=0) + 1 - milliseconds(now)
    return now + timedelta(milliseconds=max(lag, 0))


def spell_id(data: bytes) -> str:
    return "".join(_ID_LETTERS[byte % 32] for byte in data)


def new_id() -> str:
    return spell_id(os.urandom(8))
