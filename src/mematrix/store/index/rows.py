"""A file's bytes as rows for the index. Loaded only when a file has really changed."""

from collections.abc import Iterator
from datetime import datetime

from mematrix.errors import Problem, StorageError
from mematrix.i18n import marked
from mematrix.language.protocol import SETUP_TAG
from mematrix.language.tokens import NEEDED_FOR, index_terms, label_term
from mematrix.model.record import Record
from mematrix.store.disk.encoding import Decoded
from mematrix.store.disk.layout import Store, day_of, is_conflict_copy
from mematrix.store.index.database import to_columns
from mematrix.store.index.positions import FIRST_ARCHIVED, FIRST_TOPIC
from mematrix.store.markdown.document import Document, parse


def read_file(store: Store, name: str, decoded: Decoded, now: datetime) -> tuple[Document, str]:
    """What a file holds, and its line end if items can be appended to it without reading it again."""
    path = store.path(name)
    try:
        document = parse(decoded.readable, path, store.place_of(name), now)
    except StorageError as error:
        return Document(problems=[error.problem]), ""
    document.problems += decoded.notices(path)
    if decoded.damaged_line:
        cause = marked("a byte is not valid {encoding}; the rest was read.")
        remedy = marked("Mend it in an editor and save the file as UTF-8.")
        line, encoding = decoded.damaged_line, decoded.encoding.upper()
        document.problems.append(Problem("unreadable", cause, remedy, path, line, encoding=encoding))
    if is_conflict_copy(name):
        cause = marked("it is a sync conflict copy; it was read too.")
        remedy = marked("Run `mematrix doctor --fix` to fold it in.")
        document.problems.append(Problem("conflict-copy", cause, remedy, path))
    is_unusual = document.lead or document.header.end or document.problems or document.bare_headings
    is_unusual = is_unusual or document.open_level or document.has_typed_states
    if is_unusual or decoded.encoding != "utf-8":
        return document, ""
    return document, decoded.newline


def read_addition(store: Store, name: str, addition: bytes, first_line: int, now: datetime) -> Document | None:
    """What was appended to a file, if it is signed items alone, which mean the same whatever stands before them."""
    try:
        document = parse(addition.decode(), store.path(name), store.place_of(name), now, first_line=first_line)
    except (UnicodeDecodeError, StorageError):
        return None
    if document.problems or document.lead or document.open_level:
        return None
    if not all(record.signed for record in document.records):
        return None
    return document


def columns(document: Document, name: str, first: int) -> Iterator[tuple[object, ...]]:
    """The rows of a document's records, numbered from `first`."""
    is_archive = first >= FIRST_ARCHIVED
    file_day = day_of(name) if first < FIRST_TOPIC else None
    asides = _asides(document)
    for position, record in enumerate(document.records):
        terms, size = ("", 0) if is_archive else _terms(record, asides.get(position, ""))
        day = file_day or record.day
        yield first + position, not is_archive, day and day.toordinal(), size, *to_columns(record, name), terms


def _asides(document: Document) -> dict[int, str]:
    """The header and any heading with nothing under it, each by the position of the memory that search gives for it."""
    asides = {0: document.header.text}
    position = 0
    for line, title in document.bare_headings:
        while position < len(document.records) - 1 and document.records[position].line < line:
            position += 1
        if len(asides.setdefault(position, "")) < 1 << 16:
            asides[position] += f" {title}"
    return asides


def _terms(record: Record, aside: str) -> tuple[str, int]:
    terms, size = index_terms(f"{record.text} {record.reason}")
    # The interview tags its answers "setup-<question>", which doesn't make them about setting up.
    tags = [tag.removeprefix(SETUP_TAG) for tag in record.tags] if record.scope == "global" else record.tags
    context = f"{record.section} {record.key} {' '.join(tags)} {aside}"
    if not context.isspace():
        terms = f"{terms} {index_terms(context)[0]}"
    terms = f" {terms} {label_term('by', record.source)} {label_term('kind', record.kind)} "
    if record.needed_for:
        terms += f"{NEEDED_FOR} {index_terms(record.needed_for)[0]} "
    return terms, size
