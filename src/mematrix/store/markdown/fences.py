"""The lines that open and close fenced code. The hook loads this, so a pattern is compiled only when it is needed."""

import re

from mematrix.model.limits import NESTING

_FENCE = r"\s*(`{3,}(?=[^`]*$)|~{3,})"
_ITEM_FENCE = rf"(?: *(?:[-*+]|\d{{1,9}}[.)]) ){{0,{NESTING}}}{_FENCE}"


def opens(line: str, *, after_bullets: bool = False) -> re.Match[str] | None:
    """A match whose first group is the fence that this line opens, perhaps on the first line of a list item."""
    if "```" not in line and "~~~" not in line:
        return None
    return re.match(_ITEM_FENCE if after_bullets else _FENCE, line)


def closes(line: str, fence: str) -> bool:
    mark = line.strip()
    return mark.startswith(fence) and not mark.strip(fence[0])
