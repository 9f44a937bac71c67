"""Memories as the Markdown that stands between the markers. The same records always give the same text."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence

from mematrix.features.blocks.checksums import checksum_comment, wording
from mematrix.language.protocol import BLOCK_HEADINGS, PRETTIER_OFF, PRETTIER_ON, PROJECT_TITLE, USER_TITLE
from mematrix.model.record import Record
from mematrix.render.outline import Order, Outline, Titles, subheadings
from mematrix.render.shares import share_out
from mematrix.store.markdown.fences import closes, opens

_PROJECT_NOTE = "Written by `mematrix sync` from `.mematrix/`. Add or change memories there, not here."
_USER_NOTE = "Written by `mematrix sync --global`. Add memories with `mematrix remember`, not here."
# For what differs between files: the markers, and a pointer to another file.
_RESERVED = 190

# What would start a heading, a rule, raw HTML, a link's definition or a fence of tildes.
_STRUCTURE = re.compile(
    r"(?:[\s>]|(?:[-*+]|\d{1,9}[.)])\s)*+(?=#+(?:\s|$)|<[A-Za-z/?!]|~~~|\[[^\]]*\]:|[-=*_][-=*_\s]*$)"
)
_INLINE = re.compile(
    r"(?P<mention>(?<![A-Za-z0-9/\\])\\*@[^\s`，。；：！？、）]*[^\s`，。；：！？、）.,;:!?)\]'\"*\\])"
    r"|\\\\|(?P<code>(?P<ticks>`++).+?(?<!`)(?P=ticks)(?!`))|(?P<stray>\\`|`+)"
)


def size(text: str) -> int:
    """The most bytes that these lines can take, which is in a checkout with CRLF."""
    return len(text.encode(errors="replace")) + text.count("\n")


def _inline(match: re.Match[str]) -> str:
    if match["stray"]:
        # Gemini CLI pairs backticks across a whole file, so a stray one would unquote the next memory's @word.
        return "&#96;" * match[0].count("`")
    if not match["mention"]:
        return match[0]
    # Agents read a bare @word as a file to import. Backticks that touch would run together.
    quoted = f"`{match[0]}`"
    if match.string.endswith("`", 0, match.start()):
        quoted = f" {quoted}"
    if match.string.startswith("`", match.end()):
        quoted = f"{quoted} "
    return quoted


def _prose(line: str) -> str:
    if structure := _STRUCTURE.match(line):
        line = f"{structure[0]}\\{line[structure.end() :]}"
    return _INLINE.sub(_inline, line)


def _fence_end(lines: Sequence[str], start: int) -> int | None:
    if not (opened := opens(lines[start])) or "~" in opened[1]:
        return None
    return next((end + 1 for end in range(start + 1, len(lines)) if closes(lines[end], opened[1])), None)


def entry(record: Record) -> str:
    """A memory as a list item with its checksum, in which its words can be nothing but text."""
    lines = wording(record).replace("<!--", "<\\!--").split("\n")
    safe: list[str] = []
    while (start := len(safe)) < len(lines):
        if end := _fence_end(lines, start):
            safe += lines[start:end]
        else:
            safe.append(_prose(lines[start]))
    item = "\n".join((f"- {safe[0]}", *(f"  {line}" if line.strip() else "" for line in safe[1:])))
    gap = "\n  " if len(safe) > 1 else " "
    return f"{item}{gap}{checksum_comment(item)}\n"


def paragraph(text: str) -> str:
    return f"{text} {checksum_comment(text)}\n\n"


def _heading(titles: Titles) -> str:
    """A kind's heading is known by its words. Those under it are anyone's words, so they have checksums."""
    if len(titles) == 1:
        return f"### {titles[0]}\n\n"
    title = _INLINE.sub(_inline, titles[-1].replace("<!--", "<\\!--"))
    return paragraph(f"{'#' * (len(titles) + 2)} {title}")


def _kind(record: Record) -> str:
    return record.kind if record.kind in BLOCK_HEADINGS else "fact"


def _frame(left_out: Counter[str], is_personal: bool) -> tuple[str, str]:
    """The block's title and its closing note."""
    title, note, where = PROJECT_TITLE, _PROJECT_NOTE, "Read `.mematrix/*.md`"
    if is_personal:
        title, note, where = USER_TITLE, _USER_NOTE, "Run `mematrix recall`"
    if left_out:
        kinds = [kind for kind in BLOCK_HEADINGS if left_out[kind]]
        counts = ", ".join(f"{BLOCK_HEADINGS[kind].lower()}: {left_out[kind]}" for kind in kinds)
        note = f"{left_out.total()} more left out for lack of room ({counts}). {where} for all. {note}"
    return f"## {title}\n\n", paragraph(note)


def _guarded(sections: str) -> str:
    return f"{PRETTIER_OFF}\n\n{sections}{PRETTIER_ON}\n\n"


def _hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def _order(record: Record, position: int) -> tuple[int, ...]:
    """Where an entry goes among its kind. Two branches that both added at the end would always conflict.

    So each memory goes where a hash of its words puts it. Lines that were typed or imported together keep their order.
    """
    kind = list(BLOCK_HEADINGS).index(_kind(record))
    if not record.signed or record.was or record.source.startswith("import:"):
        return kind, _hash(record.place), 0, position
    return kind, _hash("".join(subheadings(record)) or record.text), _hash(record.text), position


def _sections(records: Sequence[Record], room: int) -> tuple[str, Counter[str]]:
    """The sections of the entries that fit, and how many of each kind don't."""
    outline = Outline()
    entries: dict[Order, str] = {}
    left_out = Counter(map(_kind, records))
    is_guarded = False

    def take(position: int) -> int:
        nonlocal room, is_guarded
        record = records[position]
        if len(record.text) >= room:
            return 0
        titles, text = (BLOCK_HEADINGS[_kind(record)], *subheadings(record)), entry(record)
        added = text + "".join(f"{_heading(path)}\n" for path in outline.unopened(titles))
        has_fence = "```" in added
        if has_fence and not is_guarded:
            added = _guarded(added)
        if size(added) > room:
            return 0
        order = _order(record, position)
        outline.add(titles, order)
        entries[order] = text
        left_out[_kind(record)] -= 1
        room -= size(added)
        is_guarded |= has_fence
        return size(added)

    share_out(records, room, take)
    sections = ""
    for titles, orders in outline.sections():
        sections += _heading(titles)
        if orders:
            sections += "".join(entries[order] for order in orders) + "\n"
    if is_guarded:
        sections = _guarded(sections)
    return sections, +left_out


def render(records: Sequence[Record], budget: int, *, is_personal: bool = False) -> tuple[str, int]:
    """The block's body, and how many memories the budget left out. `records` are in file order."""
    room = budget - _RESERVED
    sections, left_out = _sections(records, room - size("".join(_frame(Counter(), is_personal))))
    if left_out:  # The note that says so needs room too.
        sections, left_out = _sections(records, room - size("".join(_frame(Counter(map(_kind, records)), is_personal))))
    title, note = _frame(left_out, is_personal)
    return title + sections + note, left_out.total()
