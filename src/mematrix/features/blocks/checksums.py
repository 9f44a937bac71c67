"""The checksum that ends each entry of a block, by which we know our own words again. The hook loads this.

Since each entry has its own, a block needs no record elsewhere: it is still understood in a teammate's clone,
after git has merged two versions of it, and after the memory behind an entry is gone.
"""

import re
import zlib
from collections.abc import Iterator, Sequence

from mematrix.language.protocol import WHY
from mematrix.language.text import escape_invisible, one_line, says_me
from mematrix.model.record import Record
from mematrix.project.ties import tied_name
from mematrix.render.lines import with_verdict
from mematrix.render.outline import spell_globs

_COMMENT_LENGTH = len("<!--01234567-->")
_MOST_STARTS = 200


def wording(record: Record) -> str:
    """All that a block says of a memory under its headings, before it is made safe as Markdown."""
    text = f"{record.key}: {record.text}" if record.key else record.text
    parts = [with_verdict(text, record.kind)]
    if record.reason:
        parts.append(WHY.lstrip() + record.reason)
    # Everyone reads the same block, so "me" needs a name.
    if record.author and says_me(f"{record.text} {record.reason}"):
        parts.append(f"(said by {one_line(record.author)})")
    if record.files:
        parts.append(f"(see {spell_globs(map(tied_name, record.files))})")
    if record.at and record.kind == "state":
        parts.append(f"(as of {record.at.date()})")
    if record.expires:
        parts.append(f"(until {record.expires.date()})")
    gap = "\n" if "\n" in record.text + record.reason else " "
    return escape_invisible(gap.join(parts))


def _is_lead(word: str) -> bool:
    """Whether a line's first word is a bullet, a number or a quote's mark."""
    return word in ("-", "*", "+") or not word.strip(">") or (word[-1] in ".)" and word[:-1].isdigit())


def normalized_line(line: str) -> str:
    """What no formatter changes: a line less its spacing, bullets, escapes and rules."""
    words = line.split()
    first = next((position for position, word in enumerate(words) if not _is_lead(word)), len(words))
    text = "".join(words[first:]).replace("\\", "").replace("&#96;", "")
    if "&" in text and ";" in text:
        from html import unescape

        # Twice, because a formatter may have undone one round of escaping already.
        text = "".join(unescape(unescape(text)).split())
    if "---" in text:
        text = re.sub(r":?-{3,}:?", "", text)  # a formatter that knows no tables runs their rows together
    if not text.strip("|-:=*_"):
        return ""
    return text.replace("`", "").replace("|", "").replace("_", "*")


def normalized(text: str) -> str:
    return "".join(map(normalized_line, text.split("\n")))


def _digest(text: str, digits: int) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"[:digits]


def checksum_comment(entry: str) -> str:
    """Six digits come from the normalized text, so they survive a formatter. Two more come from the exact text."""
    return f"<!--{_digest(normalized(entry), 6)}{_digest(entry, 2)}-->"


def split_checksum(line: str) -> tuple[str, str]:
    """A line's words, and the digits of the checksum that ends it, if one does."""
    line = line.rstrip()
    tail = line[-_COMMENT_LENGTH:]
    if len(tail) == _COMMENT_LENGTH and tail.startswith("<!--") and tail.endswith("-->") and tail[4:-3].isalnum():
        return line[:-_COMMENT_LENGTH], tail[4:-3]
    return line, ""


def intact_entries(lines: Sequence[str]) -> Iterator[tuple[range, str, str]]:
    """The lines, checksum and normalized words of each intact entry. One may be wrapped, so each start is tried."""
    starts: list[int] = []
    earlier = [""] * len(lines)  # the normalized lines that have ended no entry
    for number, line in enumerate(lines):
        if not line.strip():
            continue
        if not (starts and line.startswith(("  ", "\t"))):
            starts.append(number)
        words, digits = split_checksum(line)
        if not digits:
            earlier[number] = normalized_line(line)
            continue
        text, end = normalized_line(words), number
        for start in reversed(starts[-_MOST_STARTS:]):
            text, end = "".join(earlier[start:end]) + text, start
            if _digest(text, 6) == digits[:6]:
                yield range(start, number + 1), digits, text
                starts.clear()
                break
        else:
            earlier[number] = normalized_line(line)
