"""Cutting an outline into units: what its author wrote as one piece. This goes by layout, and changes no meaning."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from mematrix.features.importing.formats.outline import ITEM, SAMPLE, STEP, TEXT, Block, Section, joined
from mematrix.features.importing.formats.reading import LONGEST_TITLE
from mematrix.language.headings import kind_of_heading
from mematrix.language.text import size
from mematrix.model.limits import MEMORY_BYTES
from mematrix.store.markdown.entries import split_reason

# Sizes in bytes. Blocks that only read better together are joined up to the first, and those that must be together up
# to the second.
COMFORTABLE = 1200
_LARGEST = MEMORY_BYTES * 3 // 4
_LONGEST_ASIDE = 16  # blocks between two steps of one procedure
_BOLD = re.compile(r"[^\w*]{0,3}(\*\*|__)([^*\n]+)\1[:：]?")
_WHY = re.compile(r"\*\*(?:Why|Reason|Rationale|原因|为什么)(?:[:：]\*\*|\*\*[:：])\s*")
_HOW = "**How to apply"  # Claude Code's own notes have this paragraph after their **Why:**
_STEP_TITLE = re.compile(r"(?i)\W*(?:(?:step|步骤|步驟) ?\d|第[\d一二三四五六七八九十]+步)")
# The labels of the two sides of a comparison. They only keep the sides together, and say nothing of which is which.
_SIDE = re.compile(
    r"(?i)[*_ ]*(?:[❌✅🚫✔✓✗✘👍👎]|(?:good|bad|wrong|right|correct|incorrect|before|after"
    r"|do|don['’]t|avoid|prefer|instead|正确|错误|正確|錯誤|不?推荐|[正反]例|修改[前后])"
    r"(?: example|示例|写法|做法)?[*_ ]*(?:[:：(（]|$))"
)
_POINTS_ON = re.compile(r"(?i)\b(?:the following|as follows|below|these)\b|以下|下列|如下|下面")
# A template's field with nothing after it, such as "Mood:".
_UNFILLED = re.compile(r"[*_]{0,2}(?:[A-Za-z]{1,20}(?: [A-Za-z]{1,20})?|[一-鿿]{1,4})[*_]{0,2}(?:::?|：)[*_]{0,2}")

Titles = tuple[str, ...]


@dataclass(slots=True)
class Unit:
    line: int
    text: str
    titles: Titles  # the headings and labels above it, outermost first
    reason: str = ""
    is_heading: bool = False  # it is a heading with nothing under it
    is_remark: bool = False  # it is a paragraph that follows a list


def units(section: Section, above: Titles = ()) -> Iterator[Unit]:
    blocks: list[Block] = []
    within = above
    for part in _folded(section):
        if isinstance(part, Block):
            blocks.append(part)
            continue
        if blocks:
            within = above
            # A line such as "Never do the following:" stands over the subsections after it.
            if part.parts and _ends_open(blocks[-1]) and (label := _label(blocks[-1])):
                within = (*above, label)
                blocks.pop()
        yield from _cut(blocks, above)
        blocks = []
        if len(part.title) > LONGEST_TITLE or not part.parts:
            yield Unit(part.line, part.title, within, is_heading=True)
        yield from units(part, tuple(filter(None, (*within, part.title[:LONGEST_TITLE]))))
    yield from _cut(blocks, above)


def drop_unfilled(section: Section, *, is_any_heading: bool = False) -> None:
    """Take out a template's empty headings, such as "Next Steps", or with `is_any_heading` all empty headings."""
    for child in section.sections:
        drop_unfilled(child, is_any_heading=is_any_heading)
    section.parts = [
        part
        for part in section.parts
        if isinstance(part, Block) or part.parts or not (is_any_heading or _is_a_name(part.title))
    ]
    while section.parts and isinstance(last := section.parts[-1], Block) and _UNFILLED.fullmatch(last.text):
        section.parts.pop()


def _is_a_name(title: str) -> bool:
    words = re.findall(r"[\w']+", title)
    if len(words) == 1 and not title.isascii():
        return len(words[0]) <= 4
    return len(words) <= 3 and all(word.isalpha() and word.istitle() for word in words)


def pieces(blocks: Sequence[Block], most: int = _LARGEST) -> Iterator[Sequence[Block]]:
    """These blocks in as few groups as keep each within a size. A larger block is a group of its own."""
    start = used = 0
    for position, block in enumerate(blocks):
        needed = size(block.markdown) + 2
        if used and used + needed > most:
            yield blocks[start:position]
            start, used = position, 0
        used += needed
    if blocks:
        yield blocks[start:]


def _folded(section: Section) -> Iterator[Block | Section]:
    """Its parts, with a run of headings such as "Step 1" and "Step 2", or "Bad" and "Good", made into one block."""

    def series(part: Block | Section) -> re.Pattern[str] | None:
        if isinstance(part, Block):
            return None
        if _SIDE.match(part.title) and any(block.sort == SAMPLE for block in part.blocks()):
            return _SIDE
        if _STEP_TITLE.match(part.title):
            return _STEP_TITLE
        return None

    for pattern, run in groupby(section.parts, series):
        parts = list(run)
        if pattern and len(parts) > 1 and size(text := joined(list(Section("", 0, parts).blocks()))) <= _LARGEST:
            yield Block(SAMPLE, parts[0].line, text)
        else:
            yield from parts


def _ends_open(block: Block) -> bool:
    return block.is_lead or block.text.rstrip("*_").endswith((":", "："))


def _leads(block: Block, following: Block) -> bool:
    """Whether a list would lose its sense without the line before it, as after "The following are forbidden."."""
    if block.sort != TEXT or following.sort not in (ITEM, STEP):
        return False
    is_unfinished = not (block.is_tight or "\n" in block.text or re.search(r"[.!?。！？][\W_]{0,3}$", block.text))
    return is_unfinished or _is_bold(block) or bool(_POINTS_ON.search(block.text))


def _is_bold(block: Block) -> bool:
    return block.sort == TEXT and bool(_BOLD.fullmatch(block.text))


def _label(block: Block) -> str:
    """The title that a line gives to what follows: it ends in a colon, or is a few words in bold."""
    if block.sort not in (TEXT, ITEM) or "\n" in block.text or len(block.text) > LONGEST_TITLE:
        return ""
    words = block.text.replace("**", "").strip("_ ")
    is_title = _is_bold(block) and len(words.split()) <= 4 and not words.endswith((".", "!", "。", "！"))
    if not (is_title or _ends_open(block)):
        return ""
    return words.rstrip(":： ")


def _cut(blocks: list[Block], above: Titles) -> Iterator[Unit]:
    """The units of the blocks between two headings."""
    for block, following in pairwise(blocks):
        block.is_lead = _leads(block, following)
    first_item = next((at for at, block in enumerate(blocks) if block.sort in (ITEM, STEP)), len(blocks))
    start = 0
    while start < len(blocks):
        if end := _reach_of_label(blocks, start):
            yield from _cut(blocks[start + 1 : end], (*above, _label(blocks[start])))
        else:
            end = _unit_end(blocks, start, above)
            is_remark = start > first_item and blocks[start].sort == TEXT
            yield from (replace(unit, is_remark=is_remark) for unit in _as_units(blocks[start:end], above))
        start = end


def _reach_of_label(blocks: list[Block], start: int) -> int:
    """Where the blocks end for which this one serves as a heading. 0 if it is part of a unit itself."""
    first, label = blocks[start], _label(blocks[start])
    if not label or start + 1 == len(blocks) or _SIDE.match(first.text):
        return 0
    after = blocks[start + 1]
    if first.sort == TEXT and (end := _list_end(blocks, start + 1)):
        is_sentence = not _is_bold(first) and (len(label.split()) > 4 or (not label.isascii() and len(label) > 10))
        is_short = size(joined(blocks[start + 1 : end])) <= COMFORTABLE
        if not (is_sentence and is_short):
            return end
    if _is_bold(first) and after.sort == TEXT and not _is_bold(after):
        return next((end for end in range(start + 2, len(blocks)) if _is_bold(blocks[end])), len(blocks))
    return 0


def _list_end(blocks: list[Block], start: int) -> int:
    """Where the bullets that start here end, or 0 if none do. Bare lines close under a label are a list too."""
    end = start
    while end < len(blocks):
        block = blocks[end]
        is_bare = block.sort == TEXT and block.is_tight and not _label(block)
        if not (block.sort == ITEM or is_bare or (block.sort == SAMPLE and end > start)):
            break
        end += 1
    return end if end > start else 0


def _unit_end(blocks: list[Block], start: int, above: Titles) -> int:
    end = start + 1
    if blocks[start].sort == STEP:
        end = _steps_end(blocks, start)
        # The numbers of a long list under "Rules" are no order.
        if above and kind_of_heading(above[-1]) and size(joined(blocks[start:end])) > COMFORTABLE:
            for step in (one for one in blocks[start:end] if one.sort == STEP):
                step.sort = ITEM
            end = start + 1
    while end < len(blocks) and (further := _continued(blocks, start, end)):
        end = further
    return end


def _continued(blocks: list[Block], start: int, end: int) -> int:
    """Where the unit from `start` to `end` ends once it has taken in what follows. 0 if that is no part of it."""
    last, following = blocks[end - 1], blocks[end]
    is_side = bool(_SIDE.match(following.text))
    if following.sort == SAMPLE or (following.sort == TEXT and following.text.startswith(_HOW)):
        return end + 1
    if following.sort == TEXT and _WHY.match(following.text):
        return end + 1
    if _label(last) or _ends_open(last) or (last.sort == TEXT and _SIDE.fullmatch(last.text)):
        if following.sort == STEP:
            return _steps_end(blocks, end)
        if _label(following) and not is_side and last.sort == TEXT:
            return len(blocks)  # one label stands over another, and nothing shows how far the first one reaches
        return _list_end(blocks, end) or end + 1
    if not is_side:
        return 0
    if following.sort == last.sort == ITEM:
        # In a list, the two sides take turns. Three wrong ways and then three right ones are no pairs.
        before, first, second = (_side_of(blocks[max(at, 0)]) for at in (start - 1, start, end))
        is_pair = end == start + 1 and first not in ("", second) and (before != first or not start)
        return end + 1 if is_pair else 0
    sides = list(filter(None, map(_side_of, blocks[max(start, end - 64) : end])))
    states_the_rule = not sides and last.sort == following.sort == TEXT
    is_next_pair = len(set(sides)) > 1 and following.text.startswith(sides[0])
    if states_the_rule or (sides and not is_next_pair):
        return end + 1
    return 0


def _side_of(block: Block) -> str:
    side = _SIDE.match(block.text)
    return side[0] if side else ""


def _steps_end(blocks: list[Block], start: int) -> int:
    """Where the numbered list that starts here ends. It may go on after a sample or a remark."""
    end, number = start + 1, blocks[start].number
    for position in range(start + 1, len(blocks)):
        block = blocks[position]
        if block.sort == STEP and (block.number > number or position == end):
            end, number = position + 1, block.number
        elif block.sort == STEP or position - end > _LONGEST_ASIDE:
            break
    return end


def _as_units(blocks: list[Block], above: Titles) -> Iterator[Unit]:
    """One unit, unless it would pass the limit for a memory."""
    reason = ""
    if why := next((one for one in blocks[1:] if one.sort == TEXT and _WHY.match(one.text)), None):
        reason = _WHY.sub("", why.text, count=1)
        blocks = [one for one in blocks if one is not why or not reason]
    if len(blocks) == 1:
        text, own_reason = split_reason(blocks[0].text)
        yield Unit(blocks[0].line, text, above, "; ".join(filter(None, (own_reason, reason))))
        return
    if blocks[0].sort == ITEM:  # the memory is a list item itself, so its first line needs no bullet
        is_pair = bool(_SIDE.match(blocks[0].text))
        for block in blocks:
            if block is blocks[0] or (is_pair and block.sort == ITEM):
                block.sort, block.is_tight = TEXT, True
    titles = above
    for piece in pieces(blocks):
        yield Unit(piece[0].line, joined(piece), titles, reason)
        titles, reason = (*above, f"{_label(blocks[0])} (continued)".strip()), ""
