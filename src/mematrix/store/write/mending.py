"""Clearing up after a merge. Each step is read back, and given up if any memory would be lost or changed by it."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from mematrix.store.disk import files
from mematrix.store.disk.encoding import Decoded
from mematrix.store.disk.layout import original_name
from mematrix.store.index.index import Index
from mematrix.store.markdown.blocks import Scanner, iter_lines, split_lines
from mematrix.store.markdown.editing import FILLERS
from mematrix.store.markdown.header import read_header
from mematrix.store.write.splice import MarkdownFile


def _memories(file: MarkdownFile, text: str) -> set[tuple[object, ...]]:
    """What the text says. A hand-written block's id is left out, because it comes from the headings above it."""
    records = file.parse(Decoded(text, damaged_line=1)).records
    return {(one.signed and one.id, one.text, one.reason, type(one), one.signed and one.written) for one in records}


def drop_markers(index: Index, name: str, now: datetime) -> None:
    """Take git's conflict markers out of a file, keeping every side. Hold the lock."""
    file = MarkdownFile(index, name, now)
    file.check()
    decoded, data, status = file.read()
    markers, wanted = file.parse(decoded).markers, _memories(file, decoded.text)
    lines = list(iter_lines(decoded.text))
    for filler in FILLERS:
        for line in markers:
            lines[line - 1] = decoded.fit(filler)
        if _memories(file, text := "".join(lines)) == wanted:
            file.write(text, decoded, data, status)
            return
    cause = "the conflict cuts through a block, so it was left as is."
    raise files.refusal(file.path, cause, "Resolve it in an editor.", markers[0], code="conflict-markers")


def fold(index: Index, name: str, now: datetime) -> None:
    """Put what only a conflict copy has into its original, then delete the copy. Hold the lock."""
    copy, original = MarkdownFile(index, name, now), MarkdownFile(index, original_name(name), now)
    copy.check()
    original.check()
    other, theirs, their_status = copy.read()
    if os.path.lexists(original.path):
        decoded, data, status = original.read()
        wanted = _memories(original, decoded.text) | _memories(copy, other.text)
        is_doubtful = other.damaged_line or (other.notices(copy.path) and other.encoding != decoded.encoding)
        text = _united(decoded, other.text)
        if is_doubtful or text is None or _memories(original, text) != wanted:
            cause = "it could not be folded in without risk to its text, so it was left as is."
            remedy = f"Move what you want to keep into {os.path.basename(original.path)}, then delete the copy."
            raise files.refusal(copy.path, cause, remedy, code="conflict-copy")
        if text != decoded.text:
            original.write(text, decoded, data, status)
    else:
        files.replace(original.path, theirs, is_new=True)
    files.remove(copy.path, was=their_status)


@dataclass(frozen=True, slots=True)
class _Piece:
    """A block, a heading, or a run of other lines, such as a comment."""

    key: tuple[str, str]  # the heading that a hand-written piece is under, and its text
    end: int
    is_heading: bool

    @property
    def is_item(self) -> bool:
        return self.key[1].startswith(("- ", "* ", "+ "))


def _pieces(lines: list[str], position: int) -> Iterator[_Piece]:
    heading = ""
    for level, start, end, _ in (*Scanner(lines).blocks(position), (0, len(lines), len(lines), "")):
        if between := "\n".join(lines[position:start]).strip():
            yield _Piece((heading, between), max(n for n in range(position, start) if lines[n].strip()) + 1, False)
        text, position = "\n".join(lines[start:end]).rstrip(), end
        if level:
            heading = text
            yield _Piece(("", text), end, True)
        elif text.endswith("-->"):  # a signed item is the same under any heading
            yield _Piece(("", text), end, False)
        elif text:
            yield _Piece((heading, text), end, False)


def _united(decoded: Decoded, other: str) -> str | None:
    """Our text, with each piece that it lacks put after the last piece that both have. None if the headers differ."""
    lines, their_lines = split_lines(decoded.text), split_lines(other)
    header, their_header = read_header(lines), read_header(their_lines)
    if their_header.end and their_lines[: their_header.end] != lines[: header.end]:
        return None
    ours, theirs = list(_pieces(lines, header.end)), list(_pieces(their_lines, their_header.end))
    positions, common = {piece.key: at for at, piece in enumerate(ours)}, {piece.key for piece in theirs}
    added: dict[int, list[_Piece]] = defaultdict(list)
    at = -1
    for piece in theirs:
        if piece.key in positions:
            at = positions[piece.key]
            continue
        # The original's own additions come first. A new heading goes after the section, so no item moves under it.
        while at + 1 < len(ours) and not ours[at + 1].is_heading and not added.get(at):
            if ours[at + 1].key in common and not piece.is_heading:
                break
            at += 1
        added[at].append(piece)
    parts = ["", *iter_lines(decoded.text)]
    for at, pieces in added.items():
        before, end, text = None, header.end, ""
        if at >= 0:
            before, end = ours[at], ours[at].end
        if parts[end] and not parts[end].endswith(("\n", "\r")):
            text += "\n"
        for piece in pieces:
            if before and not (before.is_item and piece.is_item):
                text += "\n"
            text += f"{piece.key[1]}\n"
            before = piece
        if end < len(lines) and lines[end].strip() and not (pieces[-1].is_item and ours[at + 1].is_item):
            text += "\n"
        parts[end] += text.replace("\n", decoded.newline)
    return "".join(parts)
