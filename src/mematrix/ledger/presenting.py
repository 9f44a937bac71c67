"""A stored record as the `Memory` that programs and people are shown."""

from datetime import datetime
from functools import cached_property

from mematrix.ledger.gate import Reach, masked
from mematrix.ledger.tallies import Tallies
from mematrix.model.confidence import confidence
from mematrix.model.fields import Sort
from mematrix.model.memory import Event, Memory
from mematrix.model.record import FIELDS, Record
from mematrix.project.finding import Project
from mematrix.project.git_config import user_name
from mematrix.project.ties import Ties, tied_name

# A stored field is shown under its own name, if `Memory` has a field of that name.
_SHOWN_FIELDS = [field for field in FIELDS if field.name in Memory.__dataclass_fields__]


def iso(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="milliseconds") if moment else None


class Presenter:
    def __init__(self, here: Project, tallies: Tallies, now: datetime, reach: Reach) -> None:
        self._here, self._tallies, self._now, self._reach = here, tallies, now, reach
        self.ties = Ties(here.root)

    @cached_property
    def me(self) -> str:
        return user_name(self._here.repository)

    def confidence(self, record: Record) -> float:
        return confidence(record, self._tallies.of(record), self._now)

    def stale(self, record: Record) -> str | None:
        """Which of its files is gone, or has lost a name that it mentions. Another project's are not checked."""
        if not (record.files and self._here.has(record)):
            return None
        return self.ties.why_stale(record)

    def followed(self, record: Record) -> Record:
        """With its files and paths under the names that git has since given them."""
        if not ((record.files or record.paths) and self._here.has(record)):
            return record
        return self.ties.followed(record)

    def memory(self, record: Record, archived: Event | None = None) -> Memory:
        record = masked(self._reach, self.followed(record))
        shown = {field.name: getattr(record, field.name) for field in _SHOWN_FIELDS}
        for field in _SHOWN_FIELDS:
            if field.sort is Sort.TIME:
                shown[field.name] = iso(shown[field.name])
            elif field.sort is Sort.TEXT and field.name not in ("text", "kind", "source"):
                shown[field.name] = shown[field.name] or None
        shown["project"] = record.project.name or None
        shown["files"] = tuple(map(tied_name, record.files))
        return Memory(
            **shown,
            scope=record.scope,
            topic=record.topic,
            path=record.path,
            line=record.line,
            created=iso(record.at),
            updated=iso(max(filter(None, (record.up or record.at, record.seen)), default=None)),
            confidence=self.confidence(record),
            stale=self.stale(record),
            archived=archived,
            by_me=bool(record.author) and record.author == self.me,
        )
