"""Clearing up after a merge. Each step is read back, and given up if any memory would be lost or changed by it."""

import os
from datetime import datetime

from mematrix.i18n import marked
from mematrix.store.disk import files
from mematrix.store.disk.encoding import Decoded
from mematrix.store.disk.layout import original_name
from mematrix.store.index.index import Index
from mematrix.store.markdown.blocks import iter_lines, split_lines
from mematrix.store.markdown.editing import FILLERS
from mematrix.store.markdown.header import read_header
from mematrix.store.write.merging import merged_text
from mematrix.store.write.splice import MarkdownFile


def _memories(file: MarkdownFile, text: str) -> set[tuple[object, ...]]:
    """What the text says. A hand-written block's id is left out, because it comes from the headings above it."""
    records = file.parse(Decoded(text, damaged_line=1)).records
    return {(one.signed and one.id, one.text, one.reason, type(one), one.signed and one.written) for one in records}


def drop_markers(index: Index, name: str, now: datetime) -> None:
    """Take git's conflict markers out of a file, keeping every side. Hold the lock."""
    file = MarkdownFile(index, name, now)
    decoded, data, status = file.read()
    markers, wanted = file.parse(decoded).markers, _memories(file, decoded.text)
    lines = list(iter_lines(decoded.text))
    for filler in FILLERS:
        for line in markers:
            lines[line - 1] = decoded.fit(filler)
        if _memories(file, text := "".join(lines)) == wanted:
            file.write(text, decoded, data, status)
            return
    cause = marked("the conflict cuts through a block, so it was left as is.")
    raise files.refusal(file.path, cause, marked("Resolve it in an editor."), markers[0], code="conflict-markers")


def fold(index: Index, name: str, now: datetime) -> None:
    """Put what only a conflict copy has into its original, then delete the copy. Hold the lock."""
    copy, original = MarkdownFile(index, name, now), MarkdownFile(index, original_name(name), now)
    other, theirs, their_status = copy.read()
    if os.path.lexists(original.path):
        decoded, data, status = original.read()
        wanted = _memories(original, decoded.text) | _memories(copy, other.text)
        is_doubtful = other.damaged_line or (other.notices(copy.path) and other.encoding != decoded.encoding)
        header, their_header = (read_header(split_lines(one.text)).text for one in (decoded, other))
        text = merged_text("", decoded, other.text)
        if is_doubtful or their_header not in ("", header) or _memories(original, text) != wanted:
            cause = marked("it could not be folded in without risk to its text, so it was left as is.")
            remedy = marked("Move what you want to keep into {name}, then delete the copy.")
            raise files.refusal(copy.path, cause, remedy, code="conflict-copy", name=os.path.basename(original.path))
        if text != decoded.text:
            original.write(text, decoded, data, status)
    else:
        files.replace(original.path, theirs, is_new=True)
    files.remove(copy.path, was=their_status)
