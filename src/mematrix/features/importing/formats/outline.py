"""A Markdown file as a tree: sections, under headings or wrapper tags, that hold blocks and further sections."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mematrix.features.importing.formats.markup import Markup
from mematrix.features.importing.formats.prose import unwrapped
from mematrix.features.importing.formats.reading import UnreadableError
from mematrix.model.limits import MEMORY_BYTES, NESTING, spell_size
from mematrix.store.markdown.blocks import Scanner, TooDeepError

_MARKER = re.compile(r"\s*(?:[-*+•]|(\d{1,9})[.)])(?:\s|$)")
# Numbers as they are typed in Chinese, with no space after them.
_TYPED_NUMBER = re.compile(r"[（(]?(\d{1,3})(?:[、．）)]|\.(?=[^\x00-\x7f]))\s*")
# No words, an empty checkbox, a line of a table of contents, a query that Obsidian runs, Logseq's pointer, or a
# template's placeholder.
_SCAFFOLDING = re.compile(
    r"[\s!-/:-@\[-`{-~…—–·•§─-▟]*$|(?:\[[ xX]\]|\[TOC\]|TODO|LATER)$|(?:[\s\d.*+-]*\[[^\]\n]*\]\(#[^)\n]*\))+$"
    r"|```(?:dataview|tasks|toc|query)|\(\([0-9a-f-]{36}\)\)$|(?:\{\{[^{}\n]*\}\}\s*|<%[^%]*%>\s*)+$"
)
_WRAPPER = -1  # in place of a heading's level


@dataclass(slots=True)
class Block:
    sort: str  # item, step (a numbered item), sample (a fence or table) or text
    line: int
    text: str
    number: int = 0  # a step's
    is_tight: bool = False  # no blank line stands before it

    @property
    def markdown(self) -> str:
        """The text with its bullet or number."""
        marker = {"item": "- ", "step": f"{self.number}. "}.get(self.sort, "")
        return marker + re.sub(r"\n(?=.)", "\n" + " " * len(marker), self.text)


@dataclass(slots=True)
class Section:
    title: str
    line: int
    parts: list["Block | Section"] = field(default_factory=list)

    @property
    def sections(self) -> list["Section"]:
        return [part for part in self.parts if isinstance(part, Section)]

    def blocks(self) -> Iterator[Block]:
        """All that it holds, in order. The title of a section within it becomes a label."""
        for part in self.parts:
            if isinstance(part, Section):
                yield Block("text", part.line, as_label(part.title) if part.parts else part.title)
                yield from part.blocks()
            else:
                yield part


def as_label(title: str) -> str:
    return title if title.endswith((":", "：", ".", "。", "?", "？", "!", "！")) else f"{title}:"


def joined(blocks: Sequence[Block]) -> str:
    """Blocks as one piece of Markdown."""
    pieces: list[str] = []
    for position, block in enumerate(blocks):
        before = blocks[position - 1]
        is_close = block.sort in ("item", "step") and before.sort != "sample"
        is_close = is_close or (block.is_tight and block.sort == before.sort == "text")
        pieces += ("" if not position else "\n" if is_close else "\n\n", block.markdown)
    return "".join(pieces)


def read_outline(lines: Sequence[str], start: int) -> Section:
    markup = Markup(lines, start)
    scanner = Scanner(markup.lines)
    tags = sorted(markup.tags.items(), reverse=True)
    above = [(_WRAPPER, Section("", 0))]
    last_end = -1

    def enter(level: int, title: str, position: int) -> None:
        title = re.sub(r"^\*\*([^*]+)\*\*", r"\1", " ".join(title.split())).rstrip(":：")
        section = Section(title, markup.numbers[position])
        above[-1][1].parts.append(section)
        above.append((level, section))

    try:
        for sort, first, end, words in scanner.blocks():
            while tags and tags[-1][0] <= first:
                position, title = tags.pop()
                if title:
                    enter(_WRAPPER, title, position)
                while not title and len(above) > 1 and above.pop()[0] != _WRAPPER:
                    pass
            if isinstance(sort, int):
                while above[-1][0] >= sort:
                    above.pop()
                enter(sort, words, first)
            elif block := _block(markup, first, words, is_tight=first == last_end):
                above[-1][1].parts.append(block)
            last_end = end
    except TooDeepError as error:
        cause = f"Lists are nested over the limit of {NESTING} levels."
        raise UnreadableError(cause, "Flatten the list.", markup.numbers[error.args[0] - 1]) from None
    if any(markup.lines[line - 1][0] in "<>" for line in scanner.markers):
        raise UnreadableError("Git conflict markers.", "Resolve the conflict.", markup.numbers[scanner.markers[0] - 1])
    if scanner.closer.endswith("-->"):
        line = markup.numbers[scanner.unclosed_at - 1]
        raise UnreadableError("This comment hides the rest.", "Close it with -->.", line)
    return above[0][1]


def _block(markup: Markup, position: int, words: str, *, is_tight: bool) -> Block | None:
    line, text = markup.numbers[position], markup.restored(unwrapped(words)).replace("\0", "")
    if len(text) > MEMORY_BYTES // 4 and len(text.encode()) > MEMORY_BYTES:
        cause = f"This block is over the limit of {spell_size(MEMORY_BYTES)} for a memory."
        raise UnreadableError(cause, "Split it up.", line)
    if _SCAFFOLDING.match(text):
        return None
    if text.startswith("|"):  # a table's padding would use up a briefing's room
        text = re.sub(r"(?:(?<! )( ) +|(?<!-)(---)-+)(?=:? ?\|)", r"\1\2", text)
    if marker := _MARKER.match(markup.lines[position]):
        return Block("step" if marker[1] else "item", line, text, int(marker[1] or 0), is_tight)
    if (typed := _TYPED_NUMBER.match(text)) and typed.end() < len(text):
        return Block("step", line, text[typed.end() :], int(typed[1]), is_tight)
    return Block("sample" if text.startswith(("```", "~~~", "|")) else "text", line, text, 0, is_tight)
