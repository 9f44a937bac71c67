"""Reading a block back: which of it we wrote, and which someone has typed. The hook loads this."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from mematrix.features.blocks.checksums import intact_entries, normalized, normalized_line, split_checksum
from mematrix.i18n import marked
from mematrix.language import protocol
from mematrix.language.headings import PATH_JOINT
from mematrix.store.markdown.markers import MarkerError

_KIND_LEVEL = 3
# Our lines that carry no checksum, each with the kind of what stands under it.
_FRAME = {normalized(heading): kind for kind, heading in protocol.BLOCK_HEADINGS.items()}
_FRAME |= {normalized(line): "" for line in (protocol.PROJECT_TITLE, protocol.USER_TITLE)}
_FRAME |= {normalized(line): "" for line in (protocol.PRETTIER_OFF, protocol.PRETTIER_ON)}

Numbered = list[tuple[int, str]]


@dataclass(eq=False, repr=False)
class Typed:
    """Something in a block that we did not write."""

    text: str
    line: int
    kind: str  # that of our heading above it
    titles: tuple[str, ...]  # the other headings above it, ours or typed

    @property
    def section(self) -> str:
        return PATH_JOINT.join(title for title in self.titles if not _globs_in(title))

    @property
    def paths(self) -> list[str]:
        return [glob for title in self.titles for glob in _globs_in(title)]

    @property
    def meaning(self) -> str:
        return meaning_of(self.titles, self.text)


@dataclass(eq=False, repr=False)
class BlockContents:
    typed: tuple[Typed, ...]
    meanings: frozenset[str]  # of the entries that are ours
    outline: tuple[str, ...] | None  # equal for two blocks that differ only in layout; None if it needs mending


def meaning_of(titles: Sequence[str], text: str) -> str:
    """What entries are compared by. The same words under another heading are another statement."""
    return _under(titles, normalized(text))


def _under(titles: Iterable[str], words: str) -> str:
    """A path of headings is the same on one line as on several."""
    return "\n".join((*(normalized(one) for title in titles for one in title.split(PATH_JOINT)), words))


def _globs_in(title: str) -> list[str]:
    return re.findall(r"`([^`]+)`", title) if title.startswith(protocol.FOR_FILES) else []


def read_body(lines: Sequence[str], first_line: int = 1, *, known: Collection[str] = ()) -> BlockContents:
    """Read the lines between the markers. Typed lines whose meaning is `known` are passed over. Raises MarkerError."""
    numbered = [(number, line.rstrip("\r\n")) for number, line in enumerate(lines, first_line)]
    sides = [_Side(side) for side in _sides(numbered)]
    typed = {(one.titles, one.text): one for side in sides for one in side.typed if one.meaning not in known}
    is_sound = len(sides) == 1 and not sides[0].typed
    return BlockContents(
        tuple(sorted(typed.values(), key=lambda one: one.line)),
        frozenset(meaning for side in sides for meaning in side.meanings),
        tuple(sides[0].outline) if is_sound else None,
    )


def _sides(lines: Numbered) -> list[Numbered]:
    """The block as each side of a git conflict has it; or just itself."""
    ours: Numbered = []
    theirs: Numbered = []
    into, opened_at, sides = [ours, theirs], 0, [ours]
    for number, line in lines:
        mark = line.partition(" ")[0]
        if mark == "<<<<<<<" and not opened_at:
            into, opened_at, sides = [ours], number, [ours, theirs]
        elif mark == "|||||||" and opened_at:
            into = []
        elif mark == "=======" and opened_at:
            into = [theirs]
        elif mark == ">>>>>>>" and opened_at:
            into, opened_at = [ours, theirs], 0
        elif mark in ("<<<<<<<", "|||||||", ">>>>>>>"):
            opened_at = number
            break
        else:
            for side in into:
                side.append((number, line))
    if opened_at:
        cause = marked("a git conflict reaches outside the memory block, so this file was left as is.")
        raise MarkerError(opened_at, cause, marked("Resolve the conflict, then sync again."))
    return sides


class _Side:
    """One version of a block, read from top to bottom."""

    def __init__(self, lines: Numbered) -> None:
        self.typed: list[Typed] = []
        self.meanings: list[str] = []
        self.outline: list[str] = []
        self._kind = ""
        self._headings: dict[int, str] = {}  # the open ones, by level
        entries = {entry[0].start: entry for entry in intact_entries([line for _, line in lines])}
        run: Numbered = []
        position = 0
        while position < len(lines):
            line = lines[position][1]
            entry = entries.get(position)
            frame = normalized_line(line).strip("#") if line.startswith(("#", "<")) else ""
            if not entry and frame not in _FRAME:
                run.append(lines[position])
                position += 1
                continue
            self._read_typed(run)
            run = []
            if entry:
                span, checksum, words = entry
                self._read_entry(line, words)
                self.outline.append(checksum)
                position = span.stop
            else:
                self._kind, self._headings = _FRAME[frame], {}
                self.outline.append(frame)
                position += 1
        self._read_typed(run)

    def _read_entry(self, first_line: str, words: str) -> None:
        if first_line.startswith("#"):
            marks, _, title = _unescaped(split_checksum(first_line)[0]).partition(" ")
            self._open(len(marks), title.strip())
            self.meanings.append(meaning_of(list(self._headings.values())[:-1], title))
            return
        if not first_line.lstrip().startswith(("-", "*", "+")):
            # Our closing note ends the last section: a line added at the very end is under no heading.
            self._kind, self._headings = "", {}
        self.meanings.append(_under(self._headings.values(), words))

    def _open(self, level: int, title: str) -> None:
        self._headings = {above: text for above, text in self._headings.items() if above < level} | {level: title}
        if level <= _KIND_LEVEL:
            self._kind = ""

    def _read_typed(self, run: Numbered) -> None:
        """Cut a run of typed lines into memories, as a memory file would be. A heading over nothing is one too."""
        if not any(line.strip() for _, line in run):
            return
        bare: dict[int, Typed] = {}  # by level, the headings that have had nothing under them yet
        for level, start, text in _blocks([_without_checksum(line) for _, line in run]):
            if level:
                self._open(level, _unescaped(text))
                self.typed += (bare.pop(deeper) for deeper in list(bare) if deeper >= level)
                bare[level] = Typed(_unescaped(text), run[start][0], self._kind, tuple(self._headings.values())[:-1])
            else:
                bare.clear()
                self.typed.append(Typed(_unescaped(text), run[start][0], self._kind, tuple(self._headings.values())))
        self.typed += bare.values()


def _blocks(lines: list[str]) -> Iterator[tuple[int, int, str]]:
    """The level (0 unless it is a heading), first line and text of each block, and of what the scanner passes over."""
    from mematrix.store.markdown.blocks import Scanner, TooDeepError  # Few blocks hold typed lines.

    try:
        found = list(Scanner(lines).blocks())
    except TooDeepError:
        found = []
    done = 0
    for level, start, end, text in (*found, (0, len(lines), len(lines), "")):
        if passed := [number for number in range(done, start) if normalized_line(lines[number])]:
            yield 0, passed[0], "\n".join(lines[passed[0] : passed[-1] + 1]).strip()
        if text:
            yield level, start, text
        done = end


def _unescaped(text: str) -> str:
    return text.replace("<\\!--", "<!--").replace("&#96;", "`")


def _without_checksum(line: str) -> str:
    """An edited entry's line less its checksum, wherever the edit has left that."""
    before, close, after = line.rpartition("-->")
    words, digits = split_checksum(before + close)
    if digits and not digits.strip("0123456789abcdef"):
        return words.rstrip() + after
    return line
