"""A Markdown file as a tree: sections, under headings or wrapper tags, that hold blocks and further sections."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.token import Token

from mematrix.features.importing.formats.dialects import WRAPPER, prepared
from mematrix.features.importing.formats.reading import UnreadableError
from mematrix.i18n import tr
from mematrix.language.tokens import is_cjk
from mematrix.model.limits import MEMORY_BYTES, NESTING, spell_size
from mematrix.store.markdown.blocks import Scanner, TooDeepError

ITEM, STEP, SAMPLE, TEXT = "item", "step", "sample", "text"  # a step is a numbered item; a sample is code or a table

_DEEPEST = 2 * NESTING  # a list and its item are a level each
# Memories keep their Markdown, so nothing within a block is parsed. Link definitions are kept as text.
_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": _DEEPEST + 4})
_PARSER.enable("table").disable(["inline", "text_join", "reference"])
_SORTS = {"fence": SAMPLE, "code_block": SAMPLE, "table_open": SAMPLE, "paragraph_open": TEXT, "blockquote_open": TEXT}
_MARKER = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])(?:\s+|$)")
_STARTS_BLOCK = re.compile(r"(?:[-*+]|\d{1,9}[.)])\s|[#>|<]|\*\*|[-=:]{2}|$")
# No words, an empty checkbox, a line of a table of contents, a query that Obsidian runs, Logseq's pointer, or a
# template's placeholder.
_SCAFFOLDING = re.compile(
    r"[\s!-/:-@\[-`{-~…—–·•§─-▟]*$|(?:\[[ xX]\]|\[TOC\]|TODO|LATER)$|(?:[\s\d.*+-]*\[[^\]\n]*\]\(#[^)\n]*\))+$"
    r"|```(?:dataview|tasks|toc|query)|\(\([0-9a-f-]{36}\)\)$|(?:\{\{[^{}\n]*\}\}\s*|<%[^%]*%>\s*)+$"
)
_FULL_LINE = 55  # a line with fewer bytes ended because its writer meant it to
_WRAPPED = -1  # in place of a heading's level, so that no heading inside a wrapper ends it


@dataclass(slots=True)
class Block:
    sort: str
    line: int
    text: str
    number: int = 0  # a step's
    is_tight: bool = False  # no blank line stands before it
    is_lead: bool = False  # it introduces the list after it, with or without a colon

    @property
    def markdown(self) -> str:
        """The text with its bullet or number."""
        marker = {ITEM: "- ", STEP: f"{self.number}. "}.get(self.sort, "")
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
                yield Block(TEXT, part.line, as_label(part.title) if part.parts else part.title)
                yield from part.blocks()
            else:
                yield part


def as_label(title: str) -> str:
    return title if title.endswith((":", "：", ".", "。", "?", "？", "!", "！")) else f"{title}:"


def joined(blocks: Sequence[Block]) -> str:
    """Blocks as one piece of Markdown."""
    pieces = [block.markdown for block in blocks[:1]]
    for before, block in itertools.pairwise(blocks):
        is_listed = block.sort in (ITEM, STEP) and before.sort != SAMPLE
        is_next_line = block.is_tight and block.sort == before.sort == TEXT
        pieces += ("\n" if is_listed or is_next_line else "\n\n", block.markdown)
    return "".join(pieces)


def read_outline(text: str) -> Section:
    lines, masked = prepared(text)
    tokens = _PARSER.parse("\n".join(masked))
    above = [(_WRAPPED, Section("", 0))]
    for position, token in enumerate(tokens):
        if not token.map:
            continue
        if token.level > _DEEPEST:
            raise _too_deep(token.map[0] + 1)
        if token.type == "heading_open" and token.level == 0:
            _enter(above, int(token.tag[1]), tokens[position + 1].content, token.map[0] + 1)
        elif (token.type, token.level) == ("list_item_open", 1) or (token.type in _SORTS and token.level == 0):
            above[-1][1].parts += (block for block in _blocks(token, lines, *token.map) if _is_content(block))
    return above[0][1]


def _too_deep(line: int) -> UnreadableError:
    return UnreadableError(tr("It is nested over the limit of {n} levels.", n=NESTING), tr("Flatten it."), line)


def _enter(above: list[tuple[int, Section]], level: int, title: str, line: int) -> None:
    """Open a section. `above` has those that are open, each with its level."""
    if title == WRAPPER:
        while len(above) > 1 and above.pop()[0] != _WRAPPED:
            pass
        return
    if title.startswith(WRAPPER):
        level, title = _WRAPPED, title.removeprefix(WRAPPER)
    while above[-1][0] >= level > 0:
        above.pop()
    if len(above) > NESTING:
        raise _too_deep(line)
    section = Section(re.sub(r"^\*\*([^*]+)\*\*", r"\1", " ".join(title.split())).rstrip(":："), line)
    above[-1][1].parts.append(section)
    above.append((level, section))


def _blocks(token: Token, lines: list[str], start: int, end: int) -> Iterator[Block]:
    own = lines[start:end]
    if token.type == "list_item_open" and (marker := _MARKER.match(own[0])):
        length = _item_length(own)
        rest = [_outdented(line, len(marker[0].expandtabs(4))) for line in own[1:length]]
        text = _unwrapped("\n".join((own[0][marker.end() :], *rest)).strip())
        yield Block(STEP if token.info else ITEM, start + 1, text, int(token.info or 0))
        yield from _statements(own[length:], start + length)
    elif token.type == "paragraph_open":
        yield from _statements(own, start)
    else:
        indent = len(own[0]) - len(own[0].lstrip(" ")) if token.type != "code_block" else 0
        text = "\n".join(_outdented(line, indent) for line in own).rstrip()
        if token.type == "table_open":  # its padding would use up a briefing's room
            text = re.sub(r"(?:(?<! )( ) +|(?<!-)(---)-+)(?=:? ?\|)", r"\1\2", text)
        yield Block(_SORTS.get(token.type, TEXT), start + 1, text)


def _item_length(lines: list[str]) -> int:
    """CommonMark joins a line at the margin to the item above it. Its author may have begun anew there."""
    if any("```" in line or "~~~" in line for line in lines):
        return len(lines)
    for number, line in enumerate(lines[1:], 1):
        opens_sentence = line[:1].isupper() and len(lines[number - 1]) < _FULL_LINE
        # Bare marks, or a label for what follows: "**Never**" or "禁止：".
        if opens_sentence or re.fullmatch(r"[^\w\s]+|\*\*[^*]+\*\*[:：]?|\S{1,10}[：】]", line):
            return number
    return len(lines)


def _statements(lines: list[str], start: int) -> Iterator[Block]:
    """Rule files often have one statement a line, with no bullets. Those are told apart as in a store's own files."""
    try:
        for _, first, _, words in Scanner(lines).blocks():
            yield Block(TEXT, start + first + 1, _unwrapped(words), is_tight=first > 0)
    except TooDeepError:
        raise _too_deep(start + 1) from None


def _is_content(block: Block) -> bool:
    if len(block.text.encode(errors="replace")) > MEMORY_BYTES:
        cause = tr("This block is over the limit of {limit} for a memory.", limit=spell_size(MEMORY_BYTES))
        raise UnreadableError(cause, tr("Split it up."), block.line)
    return not _SCAFFOLDING.match(block.text)


def _outdented(line: str, columns: int) -> str:
    """A line less this much indentation. Tabs beyond that are kept."""
    position = 0
    while line[position : position + 1] in (" ", "\t") and len(line[:position].expandtabs(4)) < columns:
        position += 1
    return line[position:]


def _unwrapped(text: str) -> str:
    """Join the lines of a hard-wrapped sentence. Anything that may be code or a table keeps its lines."""
    if "\n" not in text or text[0] in "|<{>" or "```" in text or "~~~" in text or "|\n" in text:
        return text
    lines = text.split("\n")
    pieces = [lines[0]]
    margin = 0
    for before, line in itertools.pairwise(lines):
        words = line.lstrip()
        indent = len(line) - len(words)
        is_full = len(before.encode()) >= _FULL_LINE and not before.endswith(("\\", ";", "{", "}"))
        if is_full and indent == margin and not _STARTS_BLOCK.match(words):
            is_chinese = (is_cjk(before[-1]) or before[-1] in "，。、；：）") and is_cjk(words[0])
            pieces.append(words if is_chinese else f" {words}")
            continue
        pieces.append(f"\n{line}")
        if item := _MARKER.match(line):
            margin = item.end()
        elif words and indent < margin:
            margin = indent
    return "".join(pieces)
