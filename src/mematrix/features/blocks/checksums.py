"""The checksum that ends each entry of a block, by which we know our own words again. The hook loads this.

An entry's *seal* is that checksum, and its *essence* is its text without what a formatter may change.
Since each entry has its own, a block needs no record elsewhere: it is still understood in a teammate's clone,
after git has merged two versions of it, and after the memory behind an entry is gone.
"""

import re
import zlib
from collections.abc import Iterator, Sequence

from mematrix.language.text import escape_invisible, one_line, says_me
from mematrix.model.record import Record
from mematrix.project.ties import tied_name
from mematrix.render.lines import conditioned, titles

_SEAL_LENGTH = len("<!--01234567-->")
_MOST_STARTS = 200


def wording(record: Record) -> str:
    """All that a block says of a memory, before it is made safe as Markdown."""
    governing, context = titles(record.scope, record.topic, record.section)
    text = f"{record.key}: {record.text}" if record.key else record.text
    # Everyone reads the same block, so "me" needs a name.
    is_personal = record.author and says_me(f"{record.text} {record.reason}")
    parts = (
        conditioned(text, record.kind, governing, record.paths),
        f"— Why: {record.reason}" if record.reason else "",
        f"(under {context.replace(' › ', ' / ')})" if context else "",
        f"(said by {one_line(record.author)})" if is_personal else "",
        f"(see {', '.join(f'`{name}`' for name in map(tied_name, record.files))})" if record.files else "",
        f"(as of {record.at.date()})" if record.at and record.kind == "state" else "",
        f"(until {record.expires.date()})" if record.expires else "",
    )
    return escape_invisible(("\n" if "\n" in record.text + record.reason else " ").join(filter(None, parts)))


def _is_lead(word: str) -> bool:
    """Whether a line's first word is a bullet, a number or a quote's mark."""
    return word in ("-", "*", "+") or not word.strip(">") or (word[-1] in ".)" and word[:-1].isdigit())


def essence(line: str) -> str:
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
    return text.replace("`", "").replace("|", "").replace("_", "*") if text.strip("|-:=*_") else ""


def essence_of(text: str) -> str:
    return "".join(map(essence, text.split("\n")))


def _digest(text: str, digits: int) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"[:digits]


def seal(entry: str) -> str:
    """Six digits come from the essence, so they survive a formatter. Two more come from the exact text."""
    return f"<!--{_digest(essence_of(entry), 6)}{_digest(entry, 2)}-->"


def split_seal(line: str) -> tuple[str, str]:
    """A line's words, and the digits of the seal that ends it, if one does."""
    line = line.rstrip()
    tail = line[-_SEAL_LENGTH:]
    is_sealed = len(tail) == _SEAL_LENGTH and tail.startswith("<!--") and tail.endswith("-->") and tail[4:-3].isalnum()
    return (line[:-_SEAL_LENGTH], tail[4:-3]) if is_sealed else (line, "")


def sealed(lines: Sequence[str]) -> Iterator[tuple[range, str, str]]:
    """The entries that still match their seals: the lines, seal and essence of each."""
    starts: list[int] = []
    essences = [""] * len(lines)
    for number, line in enumerate(lines):
        if not line.strip():
            continue
        if not (starts and line.startswith(("  ", "\t"))):
            starts.append(number)
        words, digits = split_seal(line)
        text, end = essence(words), number
        for start in reversed(starts[-_MOST_STARTS:]) if digits else ():
            text, end = "".join(essences[start:end]) + text, start
            if _digest(text, 6) == digits[:6]:
                yield range(start, number + 1), digits, text
                starts.clear()
                break
        else:
            essences[number] = essence(line) if digits else text
