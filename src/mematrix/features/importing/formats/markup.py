"""Preparing a Markdown file's lines for the store's scanner: fences are set aside, and tools' markup is taken out."""

import re
from collections.abc import Iterator, Sequence

from mematrix.features.importing.formats.asides import with_folds_apart, without_comments

_FENCE = re.compile(r"((?:\s*(?:[-*+]|\d{1,9}[.)]) ){0,8}\s*)(`{3,}(?=[^`]*$)|~{3,})(.*)")
_SET_ASIDE = re.compile(r"(?m)^([^\n`~]*+)(.*)\0(\d+)\n.*")
_TAG = re.compile(r"""\s*<(/?)([^\W\d][\w:-]*)((?:\s+[\w:-]+=(?:"[^"]*"|'[^']*'|[\w-]+))*)\s*/?>""")
_TAGGED_LINE = re.compile(r"(\s*)<([\w-]+)>([^<]+)</\2>")
_LAYOUT_TAGS = ("div", "p", "center", "section", "br", "hr")
_SAMPLE_TAGS = ("table", "ul", "ol", "pre", "code", "script", "style", "template", "html", "svg", "form", "a", "button")
# A separator between entries, and the properties and time logs that Logseq keeps for itself.
_BOOKKEEPING = re.compile(
    r"§$|(?:collapsed|id|heading|background-color|now|later|todo|doing|done|\w+ed-at"
    r"|(?:logseq|card|query)[.-][\w.-]+):: |:LOGBOOK:$|CLOCK: \[|:END:$"
)


class Markup:
    """`lines` are the lines that are left, and `numbers` their line numbers in the file."""

    def __init__(self, lines: Sequence[str], start: int) -> None:
        self.lines: list[str] = []
        self.numbers: list[int] = []
        self.tags: dict[int, str] = {}  # by position in `lines`: the title of a wrapper that opens, or "" as it closes
        self._fences: list[str] = []
        self._open: list[tuple[str, int, str]] = []
        self._unclosed: set[str] = set()
        for number, line in with_folds_apart(without_comments(self._with_fences_aside(lines, start))):
            if "<" in line:
                line = self._untagged(line)
            elif _BOOKKEEPING.match(words := line.lstrip()):
                line = "" if words == "§" else "\0"
            if line != "\0":
                self.lines.append(line)
                self.numbers.append(number)

    def restored(self, text: str) -> str:
        """A block's text with its fences' contents back in place."""

        def fence(match: re.Match[str]) -> str:
            margin = " " * len(match[1].expandtabs(4))
            body = (line and margin + line for line in self._fences[int(match[3])].split("\n"))
            return "\n".join((match[1] + match[2], *body))

        return _SET_ASIDE.sub(fence, text) if "\0" in text else text

    def _with_fences_aside(self, lines: Sequence[str], number: int) -> Iterator[tuple[int, str]]:
        """A fence is cut down to its two marks, so that no blank line or indentation inside can split it."""
        while number < len(lines):
            line = lines[number]
            number += 1
            opened = _FENCE.match(line) if "```" in line or "~~~" in line else None
            if not (opened and (end := self._fence_end(lines, number, opened))):
                yield number, line
                continue
            column = len(opened[1].expandtabs(4))
            body = [_outdented(one, column) for one in lines[number : end - 1]]
            self._fences.append("\n".join((*body, lines[end - 1].strip())))
            yield number, f"{line}\0{len(self._fences) - 1}"
            yield end, " " * column + opened[2]
            number = end

    def _fence_end(self, lines: Sequence[str], start: int, opened: re.Match[str]) -> int:
        mark, column, depth = opened[2], len(opened[1].expandtabs(4)), 1
        # People nest fences in a sample of Markdown without lengthening the outer marks.
        may_nest = opened[3].strip() in ("markdown", "md", "mdc") and "nested" not in self._unclosed
        for end in range(start, len(lines)) if mark not in self._unclosed and len(self._unclosed) < 8 else ():
            words = lines[end].lstrip()
            if words.startswith(mark) and len(lines[end].expandtabs(4)) - len(words) < column + 4:
                depth += may_nest if words.strip(mark[0]) else -1
                if not depth:
                    return end + 1
        # Remembering what found no end keeps the time linear.
        self._unclosed.add("nested" if may_nest else mark)
        return self._fence_end(lines, start, opened) if may_nest else 0

    def _untagged(self, line: str) -> str:
        if line[0].isspace() and not self._open:
            return line  # part of a list item or a sample
        if (pair := _TAGGED_LINE.fullmatch(line)) and pair[2] not in (*_SAMPLE_TAGS, "td", "th", "li"):
            if pair[2] == "summary":
                title = pair[3].strip().replace("&lt;", "<")
                if self._open and self._open[-1][::2] == ("details", ""):
                    self._open[-1] = ("details", len(self.lines), title)
                return f"**{title}**"
            return pair[1] + (pair[3] if pair[2] in _LAYOUT_TAGS else f"{_title(pair[2])}: {pair[3].strip()}")
        if not (tag := _TAG.fullmatch(line)) or tag[2] in (*_SAMPLE_TAGS, "tr", "td", "th", "li", "thead", "tbody"):
            return line
        if tag[2] in _LAYOUT_TAGS:
            return ""
        if tag[2] == "details" and not tag[1]:
            self._open += [("details", 0, "")] if len(self._open) < 16 else []  # its summary makes it a wrapper
            return ""
        if not tag[1]:
            if not line.endswith("/>") and len(self._open) < 16:
                values = re.findall(r"""=\s*(?:"([^"]*)"|'([^']*)'|([\w-]+))""", tag[3])
                self._open.append((tag[2], len(self.lines), " ".join((_title(tag[2]), *map("".join, values)))))
            return line  # until its closing tag shows that it is a wrapper
        while any(name == tag[2] for name, _, _ in self._open):
            name, position, title = self._open.pop()
            if name == tag[2] and not title:
                break
            if name == tag[2]:
                self.lines[position] = "***"
                self.tags |= {position: title, len(self.lines): ""}
                return "***"
        return ""


def _title(tag: str) -> str:
    return re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", tag).strip().capitalize() or tag


def _outdented(line: str, column: int) -> str:
    """A line of a fence, less the fence's own indentation. Tabs beyond that belong to the sample."""
    position = width = 0
    while width < column and line[position : position + 1] in (" ", "\t"):
        width += 1 if line[position] == " " else 4 - width % 4
        position += 1
    return line[position:]
