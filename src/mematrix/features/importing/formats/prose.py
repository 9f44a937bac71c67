"""Undoing hard wrapping, so that a sentence is one line however its file was laid out."""

import re
from itertools import pairwise

from mematrix.language.tokens import is_cjk

_STARTS_BLOCK = re.compile(r"(?:[-*+•]|\d{1,9}[.)])\s|[#>|<]|\*\*|[-=:]{2}|$")
# A line that is shorter than this ended because its writer meant it to.
_FULL_LINE = 55


def unwrapped(text: str) -> str:
    """Anything that may be code, a table or a deliberate break keeps its lines."""
    if "\n" not in text or text[0] in "|<{>" or "```" in text or "~~~" in text or "|\n" in text:
        return text
    lines = text.split("\n")
    pieces = [lines[0]]
    margin = 0
    for before, line in pairwise(lines):
        words = line.lstrip()
        indent = len(line) - len(words)
        is_full = len(before.encode()) >= _FULL_LINE and not before.endswith(("\\", ";", "{", "}"))
        if is_full and indent == margin and not _STARTS_BLOCK.match(words):
            is_tight = (is_cjk(before[-1]) or before[-1] in "，。、；：）") and is_cjk(words[0])
            pieces.append(words if is_tight else f" {words}")
            continue
        pieces.append(f"\n{line}")
        if item := re.match(r"\s*(?:[-*+•]|\d{1,9}[.)]) +", line):
            margin = item.end()
        elif words and indent < margin:
            margin = indent
    return "".join(pieces)
