"""Whether a context file already says a memory in its own words, so that a block or a hook need not repeat it."""

import re
from collections.abc import Iterator, Sequence

from mematrix.features.blocks.checksums import essence
from mematrix.language.headings import governs
from mematrix.model.record import Record

_MARKS = str.maketrans("", "", "*#.。:：")


def _plain(line: str) -> str:
    return essence(line).translate(_MARKS).casefold()


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+|[^\W_]", text.casefold()))


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether a heading or a lead-in such as "Never do these:" changes what it says."""
    above: dict[int, bool] = {}
    for line in text.splitlines():
        yield line, any(above.values())
        level = len(line) - len(line.lstrip("#")) or (7 if line.rstrip("* ").endswith((":", "：")) else 0)
        if level:
            above = {one: holds for one, holds in above.items() if one < level} | {level: governs(line.strip("#* "))}


class AlreadySaid:
    """`lines` are the file's, outside the block, and `name` is its path from the project's root."""

    def __init__(self, lines: Sequence[str], name: str) -> None:
        text = re.sub(r"(?s)<!--.*?-->", "", "".join(lines))  # some agents never see a comment
        self._name, self._words = name, _words(text)
        self._starts, self._ends = dict[str, list[int]](), set[int]()
        pieces, position = [], 0
        for line, is_governed in _lines(text):
            if piece := _plain(line):
                if not is_governed:
                    self._starts.setdefault(piece[0], []).append(position)
                self._ends.add(position := position + len(piece))
                pieces.append(piece)
        self._text = "".join(pieces)

    def _has_as_whole_lines(self, text: str) -> bool:
        """A part of a line won't do: "use tabs" is also in "never use tabs"."""
        wanted = "".join(map(_plain, text.splitlines()))
        starts = self._starts.get(wanted[:1], ()) if wanted in self._text else ()
        return any(self._text.startswith(wanted, start) and start + len(wanted) in self._ends for start in starts)

    def __call__(self, record: Record) -> bool:
        if not self._text:
            return False
        text = f"{record.key}: {record.text}" if record.key else record.text
        if record.origin == self._name or (not record.origin and record.source == f"import:{self._name}"):
            # An import joins a line to the headings that govern it, so only its words can be compared.
            is_edited = record.retouched or (record.up and record.up != record.at)
            if not is_edited and len(_words(f"{text} {record.reason}") - self._words) <= len(_words(text)) // 8:
                return True
        is_plain = record.kind != "rejected" and not (record.paths or record.expires)
        return is_plain and _words(record.reason) <= self._words and self._has_as_whole_lines(text)
