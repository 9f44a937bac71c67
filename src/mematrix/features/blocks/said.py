"""Whether a context file already says a memory in its own words, so that a block or a hook need not repeat it."""

import re
from collections.abc import Iterator, Sequence

from mematrix.features.blocks.checksums import normalized_line
from mematrix.language.headings import PATH_JOINT, kind_of_heading, only_names
from mematrix.model.record import MANUAL, Record
from mematrix.render.outline import Titles, heading_of
from mematrix.store.markdown.markers import outside_fences

_MARKS = str.maketrans("", "", "*#.。:：")
_LEAD_IN_LEVEL = 7  # below every heading


def _plain(line: str) -> str:
    return normalized_line(line).translate(_MARKS).casefold()


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+|[^\W_]", text.casefold()))


def _lines(text: str) -> Iterator[tuple[str, Titles]]:
    """Each line, with the headings and the lead-in such as "Never do these:" that it stands under."""
    above: dict[int, str] = {}
    for line in text.splitlines():
        level = len(line) - len(line.lstrip("#"))
        if not level and line.rstrip("* ").endswith((":", "：")):
            level = _LEAD_IN_LEVEL
        if level:
            above = {one: title for one, title in above.items() if one < level}
        yield line, tuple(above.values())
        if level:
            above[level] = line.strip("#* ")


def _own_title(lines: Sequence[str]) -> str:
    """The one top heading of a context file names the file. It sets no condition on what the agent reads there."""
    titles = [line[2:].strip() for line in outside_fences(lines) if line.startswith("# ")]
    if len(titles) != 1 or kind_of_heading(titles[0]):
        return ""
    return _plain(titles[0])


class AlreadySaid:
    """`lines` are the file's, outside the block, and `name` is its path from the project's root."""

    def __init__(self, lines: Sequence[str], name: str) -> None:
        text = re.sub(r"(?s)<!--.*?-->", "", "".join(lines))  # some agents never see a comment
        self._name, self._words = name, _words(text)
        self._title = _own_title(lines)
        self._starts: dict[str, list[tuple[int, Titles]]] = {}  # the lines, by their first letter
        self._ends: set[int] = set()
        pieces, position = [], 0
        for line, titles in _lines(text):
            if piece := _plain(line):
                self._starts.setdefault(piece[0], []).append((position, titles))
                position += len(piece)
                self._ends.add(position)
                pieces.append(piece)
        self._text = "".join(pieces)

    def _has_as_whole_lines(self, text: str, record: Record) -> bool:
        """A part of a line won't do, as "use tabs" is in "never use tabs". Nor will one under other headings."""
        wanted = "".join(map(_plain, text.splitlines()))
        if wanted not in self._text:
            return False
        heading = heading_of(record, with_topic=record.source == MANUAL)
        headings = {self._title, *map(_plain, filter(None, heading.split(PATH_JOINT)))}
        return any(
            headings == {self._title, *(_plain(title) for title in titles if not only_names(title, record.kind))}
            for start, titles in self._starts.get(wanted[:1], ())
            if self._text.startswith(wanted, start) and start + len(wanted) in self._ends
        )

    def __call__(self, record: Record) -> bool:
        if not self._text:
            return False
        text = f"{record.key}: {record.text}" if record.key else record.text
        if record.origin == self._name or (not record.origin and record.source == f"import:{self._name}"):
            # An import may have joined a line to its label, so only its words can be compared.
            # One that the user has changed, or has kept with `refresh`, may no longer be the file's line.
            is_users = record.retouched or record.seen or (record.up and record.up != record.at)
            if not is_users and len(_words(f"{text} {record.reason}") - self._words) <= len(_words(text)) // 8:
                return True
        is_plain = record.kind != "rejected" and not (record.paths or record.expires)
        return is_plain and _words(record.reason) <= self._words and self._has_as_whole_lines(text, record)
