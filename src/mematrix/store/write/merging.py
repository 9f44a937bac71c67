"""Merging two versions of a memory file, given the version that both came from.

What either side deleted is gone, what either added is there, and nothing conflicts. If both sides changed the same
part of a memory, it keeps both its lines, and docs/reference/format.md says which of them counts.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from difflib import SequenceMatcher
from itertools import pairwise

from mematrix.store.disk.encoding import Decoded, decode
from mematrix.store.markdown.blocks import Scanner, iter_lines, split_lines
from mematrix.store.markdown.entries import find_comment
from mematrix.store.markdown.header import read_header

_REFRESHED_FIELDS = r' (?:seen|files)=(?:"[^"]*"|\S+)'
# These say nothing of a memory's words or readers, so one side's value can go with the other's wording.
_SEPARATE_FIELDS = r' (up|seen|files|tags|pinned|expires|needed_for|before|block)=("[^"]*"|\S+)'


@dataclass(frozen=True, slots=True)
class _Piece:
    """A block, a heading, or a run of other lines, such as a comment."""

    key: str  # its text, without line ends, its sort of bullet, or what `refresh` changes
    text: str  # as it stands in its file
    gap: str = ""  # the blank lines before it
    heading: str = ""  # the one that it stands under
    level: int = 0  # above 0 if it is a heading
    is_signed: bool = False

    @property
    def identity(self) -> tuple[str, str]:
        """A signed line says the same under any heading, and a typed one does not."""
        return "" if self.is_signed else self.heading, self.key


def merged(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    if ours == base:
        return theirs
    if theirs in (base, ours):
        return ours
    own, other = decode(ours), decode(theirs)
    text = merged_text(decode(base).text, own, other.text)
    for version in (own, other):  # one side's code page may lack a character that the other has added
        with suppress(UnicodeEncodeError):
            return version.encode(text)
    return Decoded(text).encode(text)


def merged_text(base_text: str, own: Decoded, their_text: str) -> str:
    base, ours, theirs = (list(_pieces(text, own.newline)) for text in (base_text, own.text, their_text))
    _join_changes(base, ours, theirs)
    old, our_keys, their_keys = ({piece.key: piece for piece in side} for side in (base, ours, theirs))
    deleted = old.keys() - (our_keys.keys() & their_keys.keys())
    # A line that both sides added, or that one has moved, must not come out twice.
    allowed = Counter(piece.identity for piece in ours) | Counter(piece.identity for piece in theirs)
    pieces = []
    for piece in _woven(base, ours, theirs):
        if not piece.level and (piece.key in deleted or allowed.get(piece.identity) == 0):
            continue
        allowed[piece.identity] -= 1
        if piece.key in old and piece.text == old[piece.key].text:
            piece = their_keys.get(piece.key, piece)  # they may have refreshed it
        pieces.append(piece)
    gaps = _gaps(theirs) | _gaps(ours) | dict(_gaps(theirs).items() - _gaps(base).items())
    parts = [piece.text for piece in pieces[:1]]
    for before, piece in pairwise(pieces):
        is_one_list = all(re.match(r"(?:[-*+]|\d+[.)]) ", one.key) for one in (before, piece))
        parts += gaps.get((before.key, piece.key), "" if is_one_list else own.newline), piece.text
    return "".join(parts)


def _join_changes(base: list[_Piece], ours: list[_Piece], theirs: list[_Piece]) -> None:
    """Where one side reworded a memory and the other, say, pinned it, give both sides one line with both changes."""
    old, our_places, their_places = (
        {found[0]: at for at, piece in enumerate(side) if (found := re.search(r"<!-- mem id=\w+", piece.key))}
        for side in (base, ours, theirs)
    )
    for memory in old.keys() & our_places.keys() & their_places.keys():
        own, other = our_places[memory], their_places[memory]
        forms = base[old[memory]], ours[own], theirs[other]
        if len({form.key for form in forms}) == 3 and all(form.is_signed for form in forms):
            with suppress(ValueError, TypeError):  # a time that has been mistyped
                if text := _joined(*(_parts(form.text) for form in forms)):
                    ours[own] = replace(ours[own], key=text.rstrip(), text=text)
                    theirs[other] = replace(theirs[other], key=text.rstrip(), text=text)


def _parts(text: str) -> dict[str, str]:
    """A signed block's separate fields by name, and all the rest of it under no name."""
    start, end = find_comment(text) or (0, 0)
    rest = text[:start] + re.sub(_SEPARATE_FIELDS, "", text[start:end]) + text[end:]
    return dict(re.findall(_SEPARATE_FIELDS, text[start:end])) | {"": rest}


def _joined(old: dict[str, str], ours: dict[str, str], theirs: dict[str, str]) -> str:
    """The block with each side's changes, or nothing if both changed one part."""
    parts = {}
    for name in ours | theirs:
        changes = {ours.get(name, ""), theirs.get(name, "")} - {old.get(name, "")}
        if name in ("up", "seen"):
            changes = {max(filter(None, (ours.get(name), theirs.get(name))), key=datetime.fromisoformat)}
        if len(changes) > 1:
            return ""
        parts[name] = changes.pop() if changes else old[name]
    start, found, end = parts.pop("").rpartition(" sum=")
    fields = "".join(f" {name}={value}" for name, value in parts.items() if value)
    return found and start + fields + found + end


def _gaps(pieces: list[_Piece]) -> dict[tuple[str, str], str]:
    return {(before.key, piece.key): piece.gap for before, piece in pairwise(pieces)}


def _pieces(text: str, newline: str) -> Iterator[_Piece]:
    lines, raw = split_lines(text), [line.rstrip("\r\n") + newline for line in iter_lines(text)]
    header_end = read_header(lines).end
    blocks = [(0, 0, header_end, ""), *Scanner(lines).blocks(header_end), (0, len(lines), len(lines), "")]
    heading, scanned, taken = "", 0, 0
    for block_level, block_start, block_end, _ in blocks:
        for level, start, end in ((0, scanned, block_start), (block_level, block_start, block_end)):
            if not (filled := [number for number in range(start, end) if lines[number].strip()]):
                continue
            first, after = filled[0], filled[-1] + 1
            key = re.sub(r"^[*+] ", "- ", "\n".join(lines[first:after]).rstrip())
            if comment := find_comment(key):
                key = key[: comment[0]] + re.sub(_REFRESHED_FIELDS, "", key[comment[0] :])
            if level:
                heading = key
            yield _Piece(key, "".join(raw[first:after]), "".join(raw[taken:first]), heading, level, bool(comment))
            taken = after
        scanned = block_end


def _changes(base: list[_Piece], side: list[_Piece]) -> tuple[dict[int, _Piece], dict[int, list[_Piece]]]:
    """By position in the base: the pieces that this side still has, and those that it added in front of each."""
    kept: dict[int, _Piece] = {}
    added: dict[int, list[_Piece]] = defaultdict(list)
    matcher = SequenceMatcher(None, [piece.key for piece in base], [piece.key for piece in side])
    for change, start, _, first, last in matcher.get_opcodes():
        if change == "equal":
            kept.update(enumerate(side[first:last], start))
        else:
            added[start] = side[first:last]
    return kept, added


def _woven(base: list[_Piece], ours: list[_Piece], theirs: list[_Piece]) -> Iterator[_Piece]:
    (we_kept, we_added), (they_kept, they_added) = _changes(base, ours), _changes(base, theirs)
    lost_heading = None
    for at in range(len(base) + 1):
        pieces = list(_together(we_added[at], they_added[at]))
        if at in we_kept and at in they_kept:
            pieces.append(we_kept[at])
        elif at < len(base) and at not in we_kept and at not in they_kept and len(pieces) == 2:
            pieces = _as_one_block(base[at], pieces)
        for piece in pieces:
            # One side deleted "## Never" while the other typed a line under it. That line needs its heading.
            if lost_heading and not (piece.level or piece.is_signed) and piece is not we_kept.get(at):
                if piece.heading == lost_heading.key:
                    yield lost_heading
                    lost_heading = None
            elif piece.level:
                lost_heading = None
            yield piece
        if at < len(base) and base[at].level and not any(piece.level for piece in pieces):
            lost_heading = base[at]


def _as_one_block(old: _Piece, forms: list[_Piece]) -> list[_Piece]:
    """Where the two sides changed different lines of a typed block, such as a table, one block with both changes."""
    base, ours, theirs = ([_Piece(line, line) for line in iter_lines(one.text)] for one in (old, *forms))
    is_one_block = set(base) <= {*ours, *theirs} and set(base) & set(ours) & set(theirs)
    if not is_one_block or any(one.is_signed for one in forms):
        return forms
    text = "".join(line.text for line in _woven(base, ours, theirs))
    return [_Piece(text, text, heading=old.heading)]


def _together(ours: Sequence[_Piece], theirs: Sequence[_Piece]) -> Iterator[_Piece]:
    """What both sides added in one place, in an order that puts no line under the other side's new heading."""
    our_keys, their_keys = ([(piece.heading, piece.key) for piece in side] for side in (ours, theirs))
    for change, start, end, first, last in SequenceMatcher(None, our_keys, their_keys).get_opcodes():
        runs = [ours[start:end]]
        if change != "equal":
            runs.append(theirs[first:last])
        sections = []
        for run in runs:
            cut = next((at for at, piece in enumerate(run) if piece.level), len(run))
            yield from run[:cut]
            sections.append(run[cut:])
        # A new "###" must not end up inside the other side's new "##".
        for section in sorted(filter(None, reversed(sections)), key=lambda section: -section[0].level):
            yield from section
