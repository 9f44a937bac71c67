"""Small pieces of wording, and making any text safe to show."""

import json
import os
import re
from datetime import timedelta

from mematrix.i18n import plural, tr

# What can drive a terminal, start a line, turn the writing direction round, or take no room on a screen.
_UNSEEN = (
    "\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2028-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_PRINTABLE_BUT_UNSEEN = frozenset("\u034f\u115f\u1160\u17b4\u17b5\u3164\uffa0").union(
    map(chr, (*range(0x180B, 0x1810), *range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)))
)
_JOINERS = ("\u200c", "\u200d", "\ufe0f\u200d")
# The only flags that are spelled with tag characters: England's, Scotland's and Wales's.
_FLAGS = {"".join(chr(0xE0000 + ord(char)) for char in f"gb{name}\x7f") for name in ("eng", "sct", "wls")}


def _is_part_of_writing(run: str, before: str, after: str) -> bool:
    """Whether these invisible characters shape the ones beside them, as in an emoji or a Persian word."""
    if run in _JOINERS:
        return (
            before > "\u0590"
            and (run != "\u200d" or after > "\u0590" or before < "\u2000")
            and not "\u2e80" <= before <= "\u9fff"
        )
    if run in ("\ufe0e", "\ufe0f"):
        return after == "\u20e3" or before in ("©", "®") or "\u2000" < before < "\u3300" or before > "\U0001f000"
    is_mongolian = len(run) == 1 and "\u180b" <= run <= "\u180f" and "\u1820" <= before <= "\u18aa"
    return is_mongolian or (run in _FLAGS and before == "\U0001f3f4")


def _spelled_out(match: re.Match[str]) -> str:
    start, end = match.span()
    if _is_part_of_writing(match[0], match.string[max(start - 1, 0) : start], match.string[end : end + 1]):
        return match[0]
    return "".join(f"\\x{code:02x}" if code < 256 else ascii(chr(code))[1:-1] for code in map(ord, match[0]))


def escape_invisible(text: str) -> str:
    """Text with nothing hidden in it: what a reader could not see is spelled out, as \\u202e."""
    # Few texts need the pattern, which is slow to compile.
    if text.replace("\n", "").isprintable() and (text.isascii() or _PRINTABLE_BUT_UNSEEN.isdisjoint(text)):
        return text
    return re.sub(f"[{_UNSEEN}]+", _spelled_out, text)


def one_line(text: str) -> str:
    """A name or a heading, which must not be able to start a line of its own."""
    return escape_invisible(" ".join(text.split()))


def says_me(text: str) -> bool:
    """Whether what it means depends on who said it."""
    return bool(re.search(r"\b(?:I|[Mm][ey])\b|我(?!们)", text))


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def json_line(value: object) -> str:
    """JSON leaves U+2028, where some readers split lines, and U+009B, which can drive a terminal. This escapes them."""
    text = json.dumps(value, ensure_ascii=False)
    if not text.isprintable():
        text = "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)
    return f"{text}\n"


def short_path(path: str, here: str | None) -> str:
    """A path from the folder `here`, or else from the home folder, if it is inside one of them."""
    for folder, sign in ((here, ""), (os.path.expanduser("~"), f"~{os.sep}")):
        if folder and folder != os.sep and path.startswith(start := os.path.join(folder, "")):
            return sign + path.removeprefix(start)
    return path


def count(number: int, singular: str, many: str = "") -> str:
    """Always in English, for what agents are told."""
    return f"{number:,} {singular if number == 1 else many or singular + 's'}"


def to_minute(iso: str) -> str:
    return iso[:16].replace("T", " ")


def age(span: timedelta) -> str:
    minutes = int(span.total_seconds() // 60)
    if span.days > 0:
        return plural(span.days, "{n} day ago", "{n} days ago")
    if minutes >= 60:
        return plural(minutes // 60, "{n} hour ago", "{n} hours ago")
    if minutes > 0:
        return plural(minutes, "{n} minute ago", "{n} minutes ago")
    return tr("just now")
