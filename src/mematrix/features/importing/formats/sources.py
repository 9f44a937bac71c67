"""The files that a path stands for, and the importer that reads each."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NoReturn

from mematrix.features.importing.formats.board import is_database, read_board
from mematrix.features.importing.formats.json_file import read_json
from mematrix.features.importing.formats.names import RULE_FILES
from mematrix.features.importing.formats.notes import read_notes
from mematrix.features.importing.formats.reading import Reading, UnreadableError
from mematrix.i18n import os_reason, tr
from mematrix.model.limits import FILE_BYTES, IMPORT_BYTES, spell_size
from mematrix.store.disk.encoding import decode
from mematrix.store.disk.layout import FOLDER_NAME
from mematrix.store.markdown.markers import seems_marked

_MARKDOWN = ("md", "mdc", "markdown", "mdx")
_JSON = ("json", "jsonl", "ndjson")
_STORES = ("memory.json", "memory.jsonl")
# Of hidden folders, only those in which tools keep memory are entered.
_HIDDEN = (".agent-memory", ".claude", ".clinerules", ".cursor", ".github", ".kiro", ".serena", ".windsurf")
NOT_NOTES = ("node_modules", "__MACOSX", "__pycache__", "site-packages")


def files_in(folder: str) -> Iterator[str]:
    """The files that may hold memory, in a steady order. Links to folders are not followed."""
    for parent, folders, names in os.walk(folder, onerror=_refuse):
        folders[:] = sorted(one for one in folders if one in _HIDDEN or not (one[0] == "." or one in NOT_NOTES))
        if os.path.basename(parent) == "logseq":  # its backups are old copies of the pages
            folders[:] = [one for one in folders if one not in ("bak", "version-files")]
        for name in sorted(names):
            is_note = name[0] not in ".#~" and name.lower().rpartition(".")[2] in _MARKDOWN and "." in name
            is_manual = name == "README.md" and os.path.basename(parent) == FOLDER_NAME
            if (is_note and not is_manual) or name.lower() in (*RULE_FILES, *_STORES):
                yield os.path.join(parent, name)


def _refuse(error: OSError) -> NoReturn:
    cause = tr("{path} can't be read: {reason}.", path=os.path.basename(error.filename or ""), reason=os_reason(error))
    raise UnreadableError(cause, tr("Check the path.")) from None


def read_source(path: str, now: datetime, *, folder: str = "") -> Reading:
    """Everything in one file, or `UnreadableError`."""
    try:
        size = os.path.getsize(path)
        if not os.path.isfile(path):
            raise UnreadableError(tr("This is not a regular file."), tr("Save its text to a file first."))
        with open(path, "rb") as file:
            is_board = is_database(path)
            is_json = not is_board and _is_json(os.path.basename(path), file.peek(4096))
            if size > (limit := IMPORT_BYTES if is_board or is_json else FILE_BYTES):
                cause = tr("It is over the limit of {limit}.", limit=spell_size(limit))
                raise UnreadableError(cause, tr("Split it up."))
            if is_board:
                return read_board(path, now)
            text = _text(file.read(size))
    except OSError as error:
        _refuse(error)
    return read_json(text, now) if is_json else read_notes(text, path, now, folder=folder)


def has_only_our_block(path: str, now: datetime) -> bool:
    """Whether `sync` wrote all that this file says. One that can't be read is left for the import to explain."""
    with suppress(OSError, UnreadableError), open(path, "rb") as file:
        return seems_marked(file.read(4096)) and not read_source(path, now).entries
    return False


def _is_json(name: str, head: bytes) -> bool:
    """Any suffix counts, so that `CLAUDE.md.bak` and `memory.jsonl.txt` are still read as Markdown and JSON."""
    stem, *suffixes = name.lower().lstrip(".").split(".")
    if known := [suffix for suffix in suffixes if suffix in (*_MARKDOWN, *_JSON)]:
        return known[-1] in _JSON
    if stem.endswith("rules"):
        return False
    if "".join(decode(head).text.split()).startswith(('{"', "[{")):
        return True
    if suffixes and suffixes[-1] not in ("txt", "text"):
        remedy = tr("If it holds notes, give it a name in .md.")
        raise UnreadableError(tr("This is not Markdown, JSON or SQLite."), remedy)
    return False


def _text(data: bytes) -> str:
    decoded = decode(data)
    if "\0" in decoded.text:
        remedy = tr("Give Markdown, JSON or a SQLite memory board. If PowerShell's >> wrote to it, retype those lines.")
        raise UnreadableError(tr("This is not a text file."), remedy)
    if decoded.damaged_line:
        cause = tr("A byte is not valid {encoding}.", encoding=decoded.encoding.upper())
        raise UnreadableError(cause, tr("Mend it in an editor and save the file as UTF-8."), decoded.damaged_line)
    return decoded.text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff")
