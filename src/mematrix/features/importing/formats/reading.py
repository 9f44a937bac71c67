"""What every reader gives, and how it refuses a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from datetime import datetime

from mematrix.errors import MematrixError, Problem
from mematrix.i18n import tr
from mematrix.model.place import NOWHERE, Place
from mematrix.model.record import Record

LONGEST_TITLE = 200  # the store keeps this much of a heading


@dataclass(slots=True)
class Entry:
    """A draft of a memory: what a file says of it, before it is given a place, a signature and an id."""

    text: str
    line: int
    section: str = ""
    kind: str = ""
    reason: str = ""
    key: str = ""
    source: str = ""
    project: str = ""  # a label in our own export; elsewhere, a project's name or folder
    place: Place = NOWHERE  # only an export or a daily note knows it
    at: datetime | None = None
    expires: datetime | None = None
    tags: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    original: Record | None = None  # the whole memory, if it comes from another Mematrix store

    @staticmethod
    def of(record: Record) -> "Entry":
        shared = {one.name: getattr(record, one.name) for one in fields(Entry) if one.name != "original"}
        return Entry(**shared, original=record)


@dataclass(slots=True)
class Reading:
    """One file's entries."""

    format: str
    entries: list[Entry] = field(default_factory=list)
    notes: list[Problem] = field(default_factory=list)  # warnings about what was left out
    own_labels: set[str] = field(default_factory=set)  # in an export, the labels of the project that it was made in
    has_subject: bool = False  # it is about someone or some day, so the same words elsewhere are no duplicate
    is_about_project: bool = False  # it describes the repository that it lies in
    text: str = ""  # the file's text, if it has lines

    def note(self, code: str, cause: str, remedy: str = "", line: int = 0) -> None:
        """Whoever shows it adds the path."""
        self.notes.append(Problem(code, cause, remedy, line=line))


class UnreadableError(MematrixError):
    """A file can't be imported. The problem has the cause and the line or row; the caller adds the path."""

    def __init__(self, cause: str, remedy: str, line: int = 0) -> None:
        super().__init__(cause, remedy=remedy, code="unimportable")
        self.problem.line = line


@contextmanager
def at_line(line: int, entry: int = 0) -> Iterator[None]:
    """Report any failure as a problem on this line, or row, of the file. `entry` counts within a list."""
    try:
        yield
    except MematrixError as error:
        cause = error.message
        if entry:
            cause = tr("Entry {number}: {cause}", number=entry, cause=cause)
        raise UnreadableError(cause, error.remedy, line) from None
