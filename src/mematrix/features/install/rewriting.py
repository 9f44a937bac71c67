"""What tomlkit and ruamel.yaml lose when they write a user's file again, and how it is put back."""

from collections import Counter
from difflib import SequenceMatcher

_MARK = "\ufeff"


def plain(text: str) -> str:
    """The text with no byte order mark, and with plain line ends."""
    return text.removeprefix(_MARK).replace("\r\n", "\n")


def like_original(original: str, rewritten: str) -> str:
    """`rewritten`, with the original's comment lines, byte order mark, line ends and white space at the end."""
    before = plain(original)
    text = _with_lost_comments(before.split("\n"), rewritten.split("\n"))
    if before.strip():
        text = text.rstrip() + before[len(before.rstrip()) :]
    if "\r\n" in original:
        text = text.replace("\n", "\r\n")
    if original.startswith(_MARK):
        return _MARK + text
    return text


def _with_lost_comments(before: list[str], after: list[str]) -> str:
    """Both libraries take a comment to belong to the entry above it, and delete it with that entry."""
    lost = Counter(line.strip() for line in before if line.lstrip().startswith("#")) - Counter(map(str.strip, after))
    lines: list[str] = []
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if change != "equal":
            lines += (line.strip() for line in before[old_start:old_end] if line.strip() in lost)
        lines += after[new_start:new_end]
    return "\n".join(lines)
