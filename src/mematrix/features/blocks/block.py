"""Memories as the Markdown that stands between the markers. The same records always give the same text."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence

from mematrix.features.blocks.checksums import seal, wording
from mematrix.model.record import Record
from mematrix.render.shares import share_out
from mematrix.store.markdown.fences import closes, opens

# In the order in which they are shown. Any other kind goes with the facts.
HEADINGS = {
    "rule": "Rules",
    "rejected": "Tried and rejected",
    "decision": "Decisions",
    "convention": "Conventions",
    "preference": "Preferences",
    "bug": "Pitfalls",
    "state": "Current state",
    "fact": "Facts",
}
PROJECT_TITLE, USER_TITLE = "Project memory", "The user's memory"
# Prettier rewrites the code in a fence that names its language, which would look like someone's edit.
HANDS_OFF = ("<!-- prettier-ignore-start -->", "<!-- prettier-ignore-end -->")

_PROJECT_NOTE = "Written by `mematrix sync` from `.mematrix/`. Add or change memories there, not here."
_USER_NOTE = "Written by `mematrix sync --global`. Add memories with `mematrix remember`, not here."
# For what differs between files: the markers, and a pointer to another file.
_RESERVED = 190

_MISSES = 30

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
    before, after = match.string[: match.start()], match.string[match.end() :]
    return f"{' ' * before.endswith('`')}`{match[0]}`{' ' * after.startswith('`')}"


def _prose(line: str) -> str:
    if structure := _STRUCTURE.match(line):
        line = f"{structure[0]}\\{line[structure.end() :]}"
    return _INLINE.sub(_inline, line)


def _fence_end(lines: Sequence[str], start: int) -> int | None:
    if not (opened := opens(lines[start])) or "~" in opened[1]:
        return None
    return next((end + 1 for end in range(start + 1, len(lines)) if closes(lines[end], opened[1])), None)


def entry(record: Record) -> str:
    """A memory as a sealed list item, in which its words can be nothing but text."""
    lines = wording(record).replace("<!--", "<\\!--").split("\n")
    safe: list[str] = []
    while (start := len(safe)) < len(lines):
        end = _fence_end(lines, start)
        safe += lines[start:end] if end else [_prose(lines[start])]
    item = "\n".join((f"- {safe[0]}", *(f"  {line}" if line.strip() else "" for line in safe[1:])))
    gap = "\n  " if len(safe) > 1 else " "
    return f"{item}{gap}{seal(item)}\n"


def paragraph(text: str) -> str:
    return f"{text} {seal(text)}\n\n"


def _kind(record: Record) -> str:
    return record.kind if record.kind in HEADINGS else "fact"


def _ending(left_out: Counter[str], is_personal: bool) -> str:
    note = _USER_NOTE if is_personal else _PROJECT_NOTE
    if not left_out:
        return paragraph(note)
    counts = ", ".join(f"{HEADINGS[kind].lower()}: {left_out[kind]}" for kind in HEADINGS if left_out[kind])
    where = "Run `mematrix recall`" if is_personal else "Read `.mematrix/*.md`"
    return paragraph(f"{left_out.total()} more left out for lack of room ({counts}). {where} for all. {note}")


def _choose(records: Sequence[Record], room: int) -> dict[str, dict[int, str]]:
    """The entries that fit, by kind and position."""
    chosen: dict[str, dict[int, str]] = {}
    is_guarded = False

    def take(position: int) -> int:
        nonlocal room, is_guarded
        record = records[position]
        if len(record.text) >= room:
            return 0
        kind, text = _kind(record), entry(record)
        needed = size(text) + (0 if kind in chosen else size(f"### {HEADINGS[kind]}\n\n\n"))
        needed += size("\n\n".join((*HANDS_OFF, ""))) if "```" in text and not is_guarded else 0
        if needed > room:
            return 0
        chosen.setdefault(kind, {})[position] = text
        room, is_guarded = room - needed, is_guarded or "```" in text
        return needed

    share_out(records, room, take)
    return {kind: chosen[kind] for kind in HEADINGS if kind in chosen}


def _standing(record: Record, position: int) -> tuple[int, int]:
    """Where an entry goes among its kind. Two branches that both added at the end would always conflict.

    So each memory goes where a hash of its words puts it. Lines that were typed or imported together keep their order.
    """
    is_in_a_run = not record.signed or record.was or record.source.startswith("import:")
    return zlib.crc32(
        (f"{record.place} {record.section}" if is_in_a_run else record.text).encode(errors="replace")
    ), position


def render(records: Sequence[Record], budget: int, *, is_personal: bool = False) -> tuple[str, int]:
    """The block's body, and how many memories the budget left out. `records` are in file order."""
    title = f"## {USER_TITLE if is_personal else PROJECT_TITLE}\n\n"
    everything = Counter(map(_kind, records))
    for expected in (Counter[str](), everything):
        chosen = _choose(records, budget - _RESERVED - size(title + _ending(expected, is_personal)))
        if not (left_out := everything - Counter({kind: len(entries) for kind, entries in chosen.items()})):
            break
    sections = ""
    for kind, entries in chosen.items():
        order = sorted(entries, key=lambda position: _standing(records[position], position))
        sections += f"### {HEADINGS[kind]}\n\n{''.join(entries[position] for position in order)}\n"
    if "```" in sections:
        sections = f"{HANDS_OFF[0]}\n\n{sections}{HANDS_OFF[1]}\n\n"
    return title + sections + _ending(left_out, is_personal), left_out.total()
