"""Cutting an outline into statements, each of which means alone what it meant in its file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

from mematrix.features.importing.formats import titles
from mematrix.features.importing.formats.outline import Block, Section, as_label, joined
from mematrix.language.headings import suggested_kind
from mematrix.language.openings import is_standing_instruction
from mematrix.model.limits import MEMORY_BYTES
from mematrix.store.markdown.entries import split_reason

# The store's reader keeps this much of a heading.
LONGEST_TITLE = 200
# Sizes in bytes. Blocks that only read better together are joined up to the first, and those that must be together up
# to the second, which leaves a memory room for its labels.
COMFORTABLE = 1200
_LARGEST = MEMORY_BYTES * 3 // 4
_SHORT_LINE = 60
_MOST_FRAGMENTS = 30
_DEEPEST = 12
# A verb, a small word that comes with one, or the punctuation of a statement.
_CLAUSE = re.compile(
    r"(?i)^\W*(?:use|prefer|keep|write|run|add|make|follow|avoid|ask|check|test|be|no|only"
    r"|[a-z]+(?:ed|[^s]s) (?-i:[a-z])\w*)\b"
    r"|\b(?:i|we|is|are|was|has|have|the|an?|to|in|on|every|all|before|after|not)\b|[:：\n用是要不]|[.。]$"
)
_BOLD = re.compile(r"[^\w*]{0,3}(\*\*|__)([^*\n]+)\1[:：]?")
# A template's field with nothing after it, such as "Mood:".
_UNFILLED = re.compile(r"[*_]{0,2}(?:[A-Za-z]{1,20}(?: [A-Za-z]{1,20})?|[一-鿿]{1,4})[*_]{0,2}(?:::?|：)[*_]{0,2}")
_WHY = re.compile(r"\*\*(?:Why|Reason|Rationale|原因|为什么)(?:[:：]\*\*|\*\*[:：])\s*")
_GOES_ON = re.compile(
    r"\*\*How to apply|(?:This (?:is|means|keeps|ensures|makes|way)|That is|Otherwise|Instead|However|But|Except"
    r"|For example|Then)\b|否则|但是|这样|例如|然后"
)


@dataclass(slots=True)
class Statement:
    line: int
    text: str
    titles: tuple[str, ...]  # the headings and labels above it, outermost first
    reason: str = ""
    is_heading: bool = False


def statements(section: Section, above: tuple[str, ...] = ()) -> Iterator[Statement]:
    blocks: list[Block] = []
    within = above
    for part in _folded(section):
        if isinstance(part, Block):
            blocks.append(part)
            continue
        # A line such as "Never do the following:" may stand over subsections.
        label = _label(blocks[-1]) if blocks and part.parts and not _is_emphasis(blocks[-1]) else ""
        is_title = label and len(label) <= (LONGEST_TITLE if titles.governs(label) else _SHORT_LINE)
        yield from _Run(blocks[:-1] if is_title else blocks, above).statements()
        if blocks:
            within = (*above, label) if is_title else above
        blocks = []
        if len(part.title) > LONGEST_TITLE or not part.parts:
            yield Statement(part.line, part.title, within, is_heading=True)
        yield from statements(part, (*within, part.title[:LONGEST_TITLE]) if part.title else within)
    yield from _Run(blocks, above).statements()


def drop_unfilled(section: Section, *, is_any_heading: bool = False) -> None:
    """Take out the headings over nothing that say nothing themselves, or with `is_any_heading` all of them."""
    for child in section.sections:
        drop_unfilled(child, is_any_heading=is_any_heading)
    section.parts = [
        part
        for part in section.parts
        if isinstance(part, Block) or part.parts or (not is_any_heading and _says_something(part.title))
    ]
    while section.parts and isinstance(last := section.parts[-1], Block) and _UNFILLED.fullmatch(last.text):
        section.parts.pop()


def _says_something(title: str) -> bool:
    """Whether a heading over nothing is a statement, and not an unfilled part of a template such as "Next Steps"."""
    words = re.findall(r"[\w']+", title)
    if not words or (titles.opens_with_negation(title) and len(words) > 1):
        return bool(words)
    if not title.isascii() and len(words) == 1:
        return len(words[0]) > 4 or bool(re.search("[用不必]", title))
    is_name = len(words) <= 3 and all(word.isalpha() and word.istitle() for word in words)
    return not is_name or bool(re.match(r"\W*(?:Use|Prefer|Always|Keep|Only) ", title))


def _folded(section: Section) -> Iterator[Block | Section]:
    """Its parts, with labelled samples ("Bad") and numbered steps ("Step 2") that have headings turned into blocks."""
    is_procedure = titles.names_a_procedure(section.title)

    def is_a_step(part: Block | Section) -> bool:
        return isinstance(part, Section) and titles.names_a_step(part.title, is_in_procedure=is_procedure)

    for is_step, run in groupby(section.parts, is_a_step):
        parts = list(run)
        if is_step and len(parts) > 1 and _size(text := joined(list(Section("", 0, parts).blocks()))) <= _LARGEST:
            yield Block("sample", parts[0].line, text)
            continue
        for before, part in zip((None, *parts), parts, strict=False):
            if isinstance(part, Section) and part.parts and not part.sections and titles.labels_a_sample(part.title):
                blocks = list(Section("", 0, [part]).blocks())
                # Examples in words illustrate the paragraph before them. With none, they are a section like any other.
                is_sample = "xample" in part.title and isinstance(before, Block) and not titles.governs(part.title)
                is_sample = is_sample or any(block.sort == "sample" for block in blocks)
                if is_sample and _size(text := joined(blocks)) <= _LARGEST:
                    yield Block("sample", part.line, text)
                    continue
            yield part


def _size(text: str) -> int:
    return len(text.encode())


def _is_fragment(text: str) -> bool:
    """Whether it is a few words with no verb, such as "Vite (build tooling)"."""
    words = re.sub(r"\(.*?\)|`.*?`", "", text[:_SHORT_LINE])
    is_short = len(text) < _SHORT_LINE and len(words.split()) <= 5 and (words.isascii() or len(words) < 7)
    return is_short and not (_CLAUSE.search(words) or is_standing_instruction(words))


def _label(block: Block) -> str:
    """The title that a paragraph gives to what follows, if that is what it does."""
    text = block.text
    if block.sort == "item" and not (
        "\n" not in text and text.rstrip("*").endswith((":", "：")) and titles.governs(text)
    ):
        return ""
    if block.sort in ("step", "sample") or "```" in text:
        return ""
    if (bold := _BOLD.fullmatch(text)) and not bold[2].endswith((".", "!", "。", "！")):
        return text.replace(bold[1], "").rstrip(":： ")
    is_label = text.rstrip("*").endswith((":", "：")) or (
        len(text) < 30 and " " not in text[3:] and titles.governs(text)
    )
    is_label = is_label or (len(text) < 150 and titles.points_ahead(text) and titles.governs(text))
    is_label = is_label or (len(text) < 30 and titles.labels_a_sample(text))
    return " ".join(text.replace("**", "").split()).rstrip(":：.。 ") if is_label else ""


def _is_emphasis(block: Block) -> bool:
    """Whether a bold line is a statement of its own, such as "**All code must pass the linter**"."""
    words = block.text.rstrip("*_")
    if titles.forbids(words):
        return not (words.endswith((":", "：")) or titles.only_forbids(words) or titles.points_ahead(words))
    return not words.endswith((":", "：")) and len(words.split()) > 4


def pieces(blocks: Sequence[Block], most: int = _LARGEST) -> Iterator[Sequence[Block]]:
    """These blocks in as few groups as keep each within a size. A larger block is a group of its own."""
    start = size = 0
    for position, block in enumerate(blocks):
        needed = _size(block.markdown) + 2
        if size and size + needed > most:
            yield blocks[start:position]
            start, size = position, 0
        size += needed
    if blocks:
        yield blocks[start:]


class _Run:
    """The blocks between two headings."""

    def __init__(self, blocks: list[Block], above: tuple[str, ...]) -> None:
        self.blocks, self.above = blocks, above
        self.found: list[Statement] = []
        self.is_open = False  # the last statement is prose, which a sample after it illustrates

    def statements(self) -> list[Statement]:
        position = 0
        while position < len(self.blocks):
            position = self._take(position)
        return self.found

    def _take(self, position: int) -> int:
        """Make statements of the blocks that belong with this one, and give the position after them."""
        block, after = self.blocks[position], self.blocks[position + 1 : position + 2]
        label = _label(block) if after else ""
        if label and (end := self._labels_end(position)):
            self.found += _Run(self.blocks[position + 1 : end], (*self.above, label)).statements()
            self.is_open = False
        elif label and after[0].sort != "sample" and (end := self._list_end(position + 1, label)):
            self._list(block, label, self.blocks[position + 1 : end])
        elif block.sort == "step" and (end := self._steps_end(position, "")):
            self._whole(self.blocks[position:end], "".join(self.above[-1:]))
        elif not position and self.above and (end := self._fragments_end()):
            self._whole(self.blocks[:end], self.above[-1])
        else:
            end = position + 1
            # A label or a paragraph, and then the samples that it introduces.
            while end < len(self.blocks) and self._introduces(self.blocks[end - 1], self.blocks[end]):
                end += 1
            self._prose(self.blocks[position:end], label)
        return end

    def _introduces(self, block: Block, after: Block) -> bool:
        if after.sort == "sample":
            is_unlabelled = block.sort == "sample" and after.text.startswith(("```", "~~~"))
            return is_unlabelled or block.sort == "text" or block.text.rstrip("*").endswith((":", "："))
        return block.sort == after.sort == "text" and bool(_label(block)) and not _label(after)

    def _labels_end(self, start: int) -> int:
        """Where a label's reach ends, if it is over further labels or is a bold negation over paragraphs. Else 0."""
        blocks, label = self.blocks, _label(self.blocks[start])
        is_bold, inner = bool(_BOLD.fullmatch(blocks[start].text)), _label(blocks[start + 1])
        is_over_prose = is_bold and not inner and blocks[start + 1].sort == "text" and titles.only_forbids(label)
        is_over_labels = inner and blocks[start + 1].sort == "text" and not titles.labels_a_sample(inner)
        is_over_labels = is_over_labels and not _is_emphasis(blocks[start])
        if not (is_over_prose or is_over_labels) or len(label) > LONGEST_TITLE or len(self.above) > _DEEPEST:
            return 0
        looks_different = is_over_prose or is_bold != bool(_BOLD.fullmatch(blocks[start + 1].text))
        for end in range(start + 2, len(blocks)):
            block = blocks[end]
            if block.sort != "text":
                continue
            if not (own := _label(block)):
                is_past = not (is_over_prose or block.is_tight or _label(blocks[end - 1]))
            elif looks_different:
                is_past = is_bold == bool(_BOLD.fullmatch(block.text))
            else:
                is_past = titles.encourages(own) or any(_label(after) for after in blocks[end + 1 : end + 2])
            if is_past:
                return end
        return len(blocks)

    def _steps_end(self, start: int, label: str) -> int:
        """Where the procedure that starts here ends. 0 if this is only a list that happens to have numbers."""
        blocks, title = self.blocks, label or "".join(self.above[-1:])
        end, number = start + 1, blocks[start].number
        is_named = titles.names_a_procedure(title)
        for position in range(start + 1, len(blocks)):
            block = blocks[position]
            is_next = block.number > number or (block.number == number and position == end and (is_named or label))
            if block.sort == "step" and is_next:
                end, number = position + 1, block.number
            elif block.sort == "sample" and position == end:
                end += 1
            elif block.sort == "step" or position - end > 16:
                break
        is_long_list = not is_named and suggested_kind(title) and _size(joined(blocks[start:end])) > COMFORTABLE
        if is_long_list:
            for block in blocks[start:end]:
                block.sort = "item" if block.sort == "step" else block.sort
        return 0 if is_long_list or sum(block.sort == "step" for block in blocks[start:end]) < 2 else end

    def _fragments_end(self) -> int:
        """Where the opening list ends, if its items are only names or occasions that its title makes a sentence of."""
        items = list(takewhile(lambda block: block.sort == "item", self.blocks[: _MOST_FRAGMENTS + 1]))
        if not 2 < len(items) <= _MOST_FRAGMENTS or sum(_size(item.text) for item in items) > COMFORTABLE:
            return 0
        is_cut_off = titles.is_unfinished(self.above[-1])
        return len(items) if is_cut_off or all(_is_fragment(item.text) for item in items) else 0

    def _list_end(self, start: int, label: str) -> int:
        """Where the list that starts here ends, or 0 if none does. Bare lines close under a label are a list too."""
        blocks = self.blocks
        if blocks[start].sort == "step" and (end := self._steps_end(start, label)):
            return end
        end = start
        while end < len(blocks):
            block = blocks[end]
            is_bare = block.sort == "text" and block.is_tight and (end == start or blocks[end - 1].sort == "text")
            is_sample = block.sort == "sample" and end > start and blocks[end - 1].sort != "sample"
            if not (block.sort in ("item", "step") or is_bare or is_sample) or _label(block):
                break
            end += 1
        return end if end > start else 0

    def _list(self, lead: Block, label: str, items: list[Block]) -> None:
        is_long = len(label.split()) > 4 or (not label.isascii() and len(label) > 10)
        is_sentence = is_long and not _BOLD.fullmatch(lead.text)
        is_small = sum(_size(item.text) for item in items) <= COMFORTABLE
        is_procedure = sum(item.sort == "step" for item in items) > 1
        is_one_line = len(items) == 1 and items[0].sort == "text"
        if is_procedure or is_one_line or (is_sentence and is_small) or len(label) > LONGEST_TITLE:
            self._whole([Block("text", lead.line, lead.text), *items], "", label[:LONGEST_TITLE])
        else:
            self.found += _Run(items, (*self.above, label)).statements()
            self.is_open = False

    def _whole(self, blocks: Sequence[Block], title: str, label: str = "") -> None:
        """One statement, unless it would pass the limit for a memory. With a title, it opens with that."""
        for number, piece in enumerate(pieces(blocks)):
            opening = f"{title or label or 'Steps'} (continued)" if number else title
            is_full = _size(piece[0].markdown) > _LARGEST
            text = (
                piece[0].text
                if is_full
                else joined([*([Block("text", 0, as_label(opening))] if opening else []), *piece])
            )
            self.found.append(Statement(piece[0].line, text, self.above))
        self.is_open = True

    def _prose(self, blocks: list[Block], label: str) -> None:
        first, last = blocks[0], self.found[-1] if self.found else None
        text = joined([Block("text", first.line, first.text), *blocks[1:]]) if len(blocks) > 1 else first.text
        size = _size(text) + (_size(last.text + last.reason) if last else 0)
        is_sample = first.sort == "sample" or (bool(label) and titles.labels_a_sample(label))
        if last and first.sort == "text" and not last.reason and size <= _LARGEST and (why := _WHY.match(text)):
            last.reason = text[why.end() :]
        elif (
            last
            and self.is_open
            and size <= 3 * COMFORTABLE
            and (is_sample or (first.sort == "text" and _GOES_ON.match(text)))
        ):
            last.text += f"\n\n{text}"
        elif is_sample or len(blocks) > 1:
            shown = [Block("text", first.line, first.text), *blocks[1:]]
            title = "".join(self.above[-1:]) if is_sample else ""
            # A sample that has a label of its own needs its heading only if that states the rule.
            has_label = not first.text.startswith(("```", "~~~", "|")) and titles.labels_a_sample(
                text.partition("\n")[0]
            )
            self._whole(shown, "" if has_label and _is_fragment(title) else title, label[:LONGEST_TITLE])
        else:
            text, reason = split_reason(text)
            self.found.append(Statement(first.line, text, self.above, reason))
            self.is_open = first.sort == "text"
