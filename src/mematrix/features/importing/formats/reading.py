"""What every importer gives, and how it refuses a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from mematrix.errors import MematrixError
from mematrix.model.record import Record


@dataclass(slots=True)
class Reading:
    """One file's memories. Whatever the file does not say of them (id, kind, source, place) is empty.

    A record's `project` is a label in our own export, and elsewhere the name or folder of a project.
    """

    format: str
    records: list[Record] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # warnings about what was left out
    own_labels: set[str] = field(default_factory=set)  # in an export, the labels of the project that it was made in
    has_subject: bool = (
        False  # its lines are about what its headings name, so the same words elsewhere are no duplicate
    )
    is_about_project: bool = False  # it describes the repository that it lies in
    text: str = ""  # the file's text, if it has lines


class UnreadableError(MematrixError):
    """A file can't be imported. The problem has the cause and the line or row; the caller adds the path."""

    def __init__(self, cause: str, remedy: str, line: int = 0) -> None:
        super().__init__(cause, remedy=remedy, code="unimportable")
        self.problem.line = line


@contextmanager
def at_line(line: int, label: str = "") -> Iterator[None]:
    """Report any failure as a problem on this line, or row, of the file."""
    try:
        yield
    except MematrixError as error:
        raise UnreadableError(f"{label}{error.message}", error.remedy, line) from None
