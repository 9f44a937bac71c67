"""Finding the top-level blocks of a Markdown file, by line.

This follows CommonMark where a file is well formed (a property test compares it with markdown-it-py) and departs
from it so that nothing is swallowed: our comment always ends its item, an unclosed fence or comment stops at the next
signed item, bare lines that are no paragraph are one block each, `//` starts a heading, and git's conflict markers
are stepped over.
"""

import re
from collections.abc import Iterator

from mematrix.model.limits import NESTING
from mematrix.store.markdown.entries import OPENER, find_comment
from mematrix.store.markdown.fences import closes, opens

_MARKER = re.compile(r"( *)([-*+•]|\d{1,9}[.)])(?: {1,4}(?! )|[ \t\u3000\xa0]|$)")
_RULE = re.compile(r" {0,3}(?:-[- \t]{2,}|\*[* \t]{2,}|_[_ \t]{2,})$")
_CONFLICT = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
_SENTENCE_ENDS = (".", "!", "?", "。", "！", "？")
_WRAP_WIDTH = 60
# After this many unclosed fences a closer is sought only up to the next signed item, which keeps the time linear.
_MOST_MISSES = 8

# A heading's level (0 for any other block), the first line, the line after the last, and the text.
Block = tuple[int, int, int, str]


class TooDeepError(Exception):
    """Lists are nested past the limit. The argument is the line's number."""


def split_lines(text: str) -> list[str]:
    """Lines without their ends. Unlike `splitlines`, a form feed or U+2028 is text."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if not lines[-1]:
        lines.pop()
    # Joining two files leaves the second one's byte order mark inside.
    return [line.removeprefix("\ufeff") for line in lines]


def count_lines(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def iter_lines(text: str) -> Iterator[str]:
    """Lines with their ends, one at a time."""
    return (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))


def starts_item(line: str) -> bool:
    return bool(_MARKER.match(_widen_tabs(line)))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _widen_tabs(line: str) -> str:
    if "\t" not in line:
        return line
    rest = line.lstrip(" \t")
    return line[: len(line) - len(rest)].expandtabs(4) + rest


def _dedent(line: str, width: int) -> str:
    """Take off an item's indentation, and leave what the text has beyond it."""
    if line.startswith("\t"):
        line = "    " + line[1:]
    return line[min(width, _indent(line)) :]


def _is_rule(line: str) -> bool:
    return bool(_RULE.match(line)) and len(line.replace(" ", "").replace("\t", "")) > 2


def _heading_level(line: str) -> int:
    stripped = line.lstrip(" ")
    level = len(stripped) - len(stripped.lstrip("#"))
    if level > 6 or _indent(line) > 3 or stripped[level : level + 1].strip():
        return 0
    return level


def _is_signed_item(line: str) -> bool:
    return OPENER in line and bool(_MARKER.match(line)) and find_comment(line) is not None


def _is_wrapped(before: str, after: str, opening: str) -> bool:
    """Whether the line `after` goes on with the sentence in `before`."""
    before, after = before.rstrip(), after.lstrip()
    if before.endswith((",", "，", "、")):
        return True
    is_long = len(before) >= _WRAP_WIDTH
    return not before.endswith(_SENTENCE_ENDS) and after[:1].islower() and (is_long or opening[:1].isupper())


def _fills_line(line: str) -> bool:
    """Whether it stops in mid-sentence at a width that people wrap at."""
    is_wide = len(line) <= 2 * _WRAP_WIDTH and len(line.encode(errors="replace")) >= _WRAP_WIDTH
    return is_wide and not line.endswith(_SENTENCE_ENDS)


class Scanner:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.closer = ""  # the line that would close what the file leaves open
        self.unclosed_at = 0  # the line that opens it
        self.cut_short: dict[int, str] = {}  # the signed items that end an unclosed block, each with its closer
        self.markers: list[int] = []  # the lines of git's conflict markers
        self._has_conflict = any(line.startswith("<<<<<<< ") for line in lines)
        self._misses = 0

    def blocks(self, start: int = 0) -> Iterator[Block]:
        lines = self.lines
        while start < len(lines):
            line = lines[start]
            end = start + 1
            if line.startswith("- ") and line.endswith(" -->") and find_comment(line):
                yield 0, start, end, line[2:]
            elif not line.strip() or _is_rule(line):
                pass
            elif self._is_conflict(line):
                self.markers.append(end)
            elif level := _heading_level(line):
                yield level, start, end, re.sub(r"(?<=\s)#+$", "", line.strip()[level:]).strip()
            elif marker := _MARKER.match(_widen_tabs(line)):
                end, text = self._item(start, marker)
                yield 0, start, end, text
            elif line.lstrip().startswith("<!--") and not line.partition("-->")[2].strip():
                end = self._enclosed(start, "-->")
            elif line.startswith("// "):
                end = self._run(start, "// ")
                is_heading = end < len(lines) and lines[end].strip()
                yield 6 if is_heading else 0, start, end, "\n".join(line[3:] for line in lines[start:end])
            else:
                for block in self._verbatim(start):
                    end = block[2]
                    yield block
            start = end

    def _verbatim(self, start: int) -> Iterator[Block]:
        line = self.lines[start]
        if fence := opens(line):
            end = self._enclosed(start, fence[1])
        elif (mark := line.lstrip()[0]) in ">|":
            end = self._run(start, mark)
        else:
            yield from self._paragraphs(start)
            return
        yield self._joined(start, end)

    def _joined(self, start: int, end: int) -> Block:
        width = _indent(_widen_tabs(self.lines[start]))
        lines = self.lines[start:end]
        if width:
            lines = [_dedent(line, width) for line in lines]
        return 0, start, end, "\n".join(lines).strip()

    def _is_conflict(self, line: str) -> bool:
        return self._has_conflict and line.startswith(_CONFLICT) and line[7:8] in ("", " ")

    def _run(self, start: int, prefix: str) -> int:
        end = start + 1
        while end < len(self.lines) and self.lines[end].lstrip().startswith(prefix):
            end += 1
        return end

    def _enclosed(self, start: int, closer: str) -> int:
        """The end of the fence or comment that opens here."""
        lines, is_comment = self.lines, closer == "-->"
        if is_comment and closer in lines[start]:
            return start + 1
        margin = _indent(_widen_tabs(lines[start]))
        item = signed = 0  # the first lines of the list item that we are in, and of the first signed one
        for end in range(start + 1, len(lines)):
            line = _widen_tabs(lines[end])
            depth = _indent(line) - margin
            if depth < 2 and line.strip():
                item = end if _MARKER.match(line) else 0
            if not signed and OPENER in line and find_comment(line):
                signed = end if _MARKER.match(line) else item or end
            if signed and (is_comment or self._misses >= _MOST_MISSES):
                break
            is_outside_items = depth < 4 and not item  # a fence inside a list item is that item's own
            if is_comment and closer in line:
                return end + 1
            if not is_comment and is_outside_items and closes(line, closer):
                return end + 1
            if signed and is_outside_items and line.lstrip().startswith(closer):
                break  # the next fence opens
        self._misses += not is_comment
        closer = " " * margin + closer
        if signed:
            self.cut_short[signed + 1] = closer
        else:
            self.closer, self.unclosed_at = closer, start + 1
        return signed or len(lines)

    def _interrupts(self, line: str) -> bool:
        """Whether this line starts a new block even with no blank line before it."""
        return bool(
            _MARKER.match(line)
            or opens(line)
            or _heading_level(line)
            or line.lstrip().startswith((">", "// "))
            or (line.lstrip().startswith("<!--") and not line.lstrip().startswith(OPENER))
            or _is_rule(line)
            or self._is_conflict(line)
        )

    def _item(self, start: int, marker: re.Match[str]) -> tuple[int, str]:
        lines = self.lines
        first = marker.string[marker.end() :]
        inside, width = len(marker[1]) + 2, marker.end()
        body = [first]
        fence, fence_margin = "", 0
        if opened := opens(first, after_bullets=True):
            fence, fence_margin = opened[1], width + opened.start(1)
        is_signed = find_comment(first) is not None
        depths = self._descend([], marker.string, start)
        end = start + 1
        for number in range(start + 1, len(lines)):
            line = lines[number]
            if is_signed:
                break
            if not line.strip():
                continue
            if _indent(_widen_tabs(line)) < inside:
                is_lazy = line.lstrip().startswith(OPENER) or (
                    number == end and (OPENER in line or _is_wrapped(body[-1], line, first))
                )
                if fence or not is_lazy or self._interrupts(line):
                    break
            if fence:
                if closes(line, fence) and _indent(line) < fence_margin + 4:
                    fence = ""
            elif _is_signed_item(_widen_tabs(line)):
                break
            elif opened := opens(line, after_bullets=True):
                fence, fence_margin = opened[1], opened.start(1)
            else:
                depths = self._descend(depths, _widen_tabs(line), number)
                is_signed = "-->" in line and find_comment("\n".join((*body[-3:], line))) is not None
            body += (_dedent(line, width) for line in lines[end : number + 1])
            end = number + 1
        return end, "\n".join(body).strip()

    @staticmethod
    def _descend(depths: list[int], line: str, number: int) -> list[int]:
        """The columns of the lists that are open after this line."""
        position = 0
        while marker := _MARKER.match(line, position):
            depths = [*(column for column in depths if column < marker.start(2)), marker.start(2)]
            position = marker.end()
            if len(depths) > NESTING:
                raise TooDeepError(number + 1)
        return depths

    def _paragraphs(self, start: int) -> Iterator[Block]:
        lines = self.lines
        margin = _indent(lines[start])
        starts = [start]
        end = start + 1
        while end < len(lines) and (line := lines[end]).strip() and not find_comment(lines[end - 1]):
            is_underline = (len(line) > 2 and line.strip().strip("=") == "") or line.strip().strip("-") == ""
            if is_underline and end == start + 1 and len(line.strip()) > 1 and not self._is_conflict(line):
                yield 1 if "=" in line else 2, start, end + 1, lines[start].strip()
                return
            is_nested = _indent(_widen_tabs(line)) >= margin + 2 and not _is_signed_item(line)
            if not is_nested and (self._interrupts(line) or (line.startswith("|") and "|" not in lines[start])):
                break
            if not is_nested and not line.lstrip().startswith(OPENER):
                starts.append(end)
            end += 1
        starts = self._statements(starts, end)
        yield from map(self._joined, starts, (*starts[1:], end))

    def _statements(self, starts: list[int], end: int) -> list[int]:
        """Which of these lines start a memory. A table, markup or wrapped prose is one memory."""
        lines = self.lines
        opening = lines[starts[0]].lstrip()
        if opening.startswith("<") or (len(starts) > 1 and not lines[starts[1]].strip("|-: ")):
            return starts[:1]
        ends_sentence = lines[end - 1].rstrip().endswith((*_SENTENCE_ENDS, ":", "：", "-->"))
        apart = [
            n
            for n in starts[1:]
            if not (_is_wrapped(lines[n - 1], lines[n], opening) or (ends_sentence and _fills_line(lines[n - 1])))
        ]
        # In prose, few lines happen to end a sentence. In a list of rules, nearly all do.
        if len(apart) * 2 < len(starts):
            return starts[:1]
        return [starts[0], *apart]
