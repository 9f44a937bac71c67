"""Finding our block in a context file. The hook loads this, so keep its imports light."""

from collections.abc import Iterator, Sequence
from io import StringIO
from itertools import pairwise

from mematrix.i18n import marked
from mematrix.language.protocol import END, SIGN, START
from mematrix.store.markdown.fences import closes, opens

_ONE_PAIR = marked("Leave one start marker and one end marker after it, or none, then sync again.")


class MarkerError(Exception):
    """The markers don't make one block. Its cause and remedy are `marked` sentences."""

    def __init__(self, line: int, cause: str, remedy: str = _ONE_PAIR) -> None:
        super().__init__(cause)
        self.line, self.cause, self.remedy = line, cause, remedy


def lines_of(text: str) -> list[str]:
    """Lines with their ends. A form feed or U+2028 is text."""
    return StringIO(text, newline="").readlines()


def _marker(line: str) -> str:
    """START or END if the whole line is that marker. Four spaces before it would make it code."""
    if SIGN not in line:
        return ""
    bare = line.removeprefix("\ufeff").rstrip()
    mark = bare.lstrip(" ")
    if len(bare) - len(mark) > 3 or mark.find("-->") != len(mark) - 3:
        return ""
    return next((one for one in (START, END) if mark.startswith(one) and not mark[len(one)].isalnum()), "")


class _Fences:
    """Steps over fenced code. A fence that never closes hides nothing, or sync would miss the block and add another."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self.closer = ""  # the line that would close the first fence that is left open
        self._never_closed: dict[tuple[str, int], int] = {}  # so that many open fences still take linear time

    def after(self, number: int) -> int:
        """The next line that is outside whatever this one opens."""
        if not (opened := opens(self.lines[number].removeprefix("\ufeff").expandtabs(4), after_bullets=True)):
            return number + 1
        width, fence = opened.start(1), opened[1]
        is_nested = width > 3 or opened[0].strip() != fence
        if is_nested or len(fence) < self._never_closed.get((fence[0], width), len(fence) + 1):
            for end in range(number + 1, len(self.lines)):
                line = self.lines[end].expandtabs(4)
                if is_nested and not line[0].isspace():
                    return end
                if closes(line, fence) and line.index(fence) <= width + 3:
                    return end + 1
            if is_nested:
                return len(self.lines)
            self._never_closed[fence[0], width] = len(fence)
        self.closer = self.closer or opened[0]
        return number + 1

    def markers(self) -> Iterator[tuple[int, str]]:
        number, is_inside = 0, False
        while number < len(self.lines):
            if marker := _marker(self.lines[number]):
                is_inside = marker == START
                yield number, marker
            # A fence that someone leaves open in the block must not swallow its end.
            number = number + 1 if is_inside else self.after(number)


def find_block(lines: Sequence[str]) -> tuple[int, int] | None:
    """The positions of the two marker lines, or None if there are none. Raises MarkerError."""
    found = list(_Fences(lines).markers())
    if not found:
        return None
    (start, first), *rest = found
    if first == END:
        raise MarkerError(
            start + 1, marked("the end marker has no start marker before it, so this file was left as is.")
        )
    if not rest or rest[0][1] == START:
        raise MarkerError(start + 1, marked("the memory block never ends, so this file was left as is."))
    if len(rest) > 1:
        extra, marker = rest[1]
        if marker == START:
            raise MarkerError(extra + 1, marked("a second memory block starts here, so this file was left as is."))
        raise MarkerError(extra + 1, marked("this is a second end marker, so this file was left as is."))
    return start, rest[0][0]


def open_fence(lines: Sequence[str]) -> str:
    """The line that would close a fence that these lines leave open, or else nothing."""
    fences = _Fences(lines)
    for _ in fences.markers():
        pass
    return fences.closer


def outside_fences(lines: Sequence[str]) -> Iterator[str]:
    fences, number = _Fences(lines), 0
    while number < len(lines):
        after = fences.after(number)
        if after == number + 1:
            yield lines[number]
        number = after


def seems_marked(data: bytes) -> bool:
    # The sign is ASCII, so in any encoding it is the same bytes, with zeros between them in UTF-16 and UTF-32.
    return SIGN.encode() in data.replace(b"\0", b"")


def without_block(text: str) -> str:
    """The text with every line of our block blanked, so that the others keep their numbers.

    A line that points to another context file is part of the block. Of a marker that has no partner, only its own line
    goes: what follows it may be anyone's.
    """
    if SIGN not in text:
        return text
    lines = lines_of(text)
    markers = list(_Fences(lines).markers())
    blanked = {number for number, _ in markers}
    for (start, first), (end, second) in pairwise(markers):
        if (first, second) == (START, END):
            blanked.update(range(start, end))
    for number in sorted(blanked):
        lines[number] = lines[number][len(lines[number].rstrip("\r\n")) :]
        # After a lone CR, a bare LF would join it and make one line end of two.
        if lines[number] == "\n" and number and lines[number - 1].endswith("\r"):
            lines[number] = " \n"
    return "".join(lines)
