"""Reading a block back: which of it we wrote, and which someone has typed."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from mematrix.features.blocks.block import HANDS_OFF, HEADINGS, PROJECT_TITLE, USER_TITLE
from mematrix.features.blocks.checksums import essence, essence_of, sealed, split_seal
from mematrix.features.blocks.markers import MarkerError
from mematrix.store.markdown.blocks import Scanner, TooDeepError

# Our lines that carry no seal, each with the kind of what stands under it.
_FRAME = {essence(heading): kind for kind, heading in HEADINGS.items()}
_FRAME |= {essence(line): "" for line in (PROJECT_TITLE, USER_TITLE, *HANDS_OFF)}

Numbered = list[tuple[int, str]]


@dataclass(frozen=True, slots=True)
class Typed:
    """Something in a block that we did not write."""

    text: str
    line: int
    kind: str = ""  # that of our heading above it
    section: str = ""  # a heading typed above it


@dataclass(frozen=True, slots=True)
class BlockContents:
    typed: tuple[Typed, ...]
    essences: frozenset[str]  # of the entries that are ours
    outline: tuple[str, ...] | None  # equal for two blocks that differ only in layout; None if it needs mending


def read_body(lines: Sequence[str], first_line: int = 1, *, known: Collection[str] = ()) -> BlockContents:
    """Read the lines between the markers. Typed lines whose essence is `known` are passed over. Raises MarkerError."""
    sides = _sides([(number, line.rstrip("\r\n")) for number, line in enumerate(lines, first_line)])
    readings = [_read_side(side) for side in sides]
    typed = {one.text: one for reading in readings for one in reading.typed if essence_of(one.text) not in known}
    return BlockContents(
        tuple(sorted(typed.values(), key=lambda one: one.line)),
        frozenset().union(*(reading.essences for reading in readings)),
        readings[0].outline if len(readings) == 1 and not readings[0].typed else None,
    )


def _sides(lines: Numbered) -> list[Numbered]:
    """The block as each side of a git conflict has it; or just itself."""
    ours: Numbered = []
    theirs: Numbered = []
    into, opened_at, has_conflict = [ours, theirs], 0, False
    for number, line in lines:
        mark = line[:7] if line[7:8] in ("", " ") else ""
        if mark == "<<<<<<<" and not opened_at:
            into, opened_at, has_conflict = [ours], number, True
        elif mark in ("|||||||", "=======") and opened_at:
            into = [theirs] if mark == "=======" else []
        elif mark == ">>>>>>>" and opened_at:
            into, opened_at = [ours, theirs], 0
        elif mark in ("<<<<<<<", "|||||||", ">>>>>>>"):
            opened_at = number
            break
        else:
            for side in into:
                side.append((number, line))
    if opened_at:
        raise MarkerError(opened_at, "a git conflict reaches outside the memory block", "Resolve the conflict")
    return [ours, theirs] if has_conflict else [ours]


def _read_side(lines: Numbered) -> BlockContents:
    entries = {span.start: (span, digits, words) for span, digits, words in sealed([line for _, line in lines])}
    typed: list[Typed] = []
    outline: list[str] = []
    run: Numbered = []
    kind, position = "", 0
    while position < len(lines):
        line = lines[position][1]
        frame = essence(line).strip("#") if line[:1] in "#<" else ""
        if position not in entries and frame not in _FRAME:
            run.append(lines[position])
            position += 1
            continue
        typed += _pieces(run, kind)
        run = []
        if position in entries:
            span, digits, _ = entries[position]
            outline.append(digits)
            # Our closing note ends the last section: a line added at the very end is of no particular kind.
            kind, position = kind if line.lstrip()[0] in "-*+" else "", span.stop
        else:
            outline.append(frame)
            kind, position = _FRAME[frame], position + 1
    typed += _pieces(run, kind)
    return BlockContents(tuple(typed), frozenset(words for _, _, words in entries.values()), tuple(outline))


def _blocks(lines: list[str]) -> Iterator[tuple[bool, int, str]]:
    """Whether it is a heading, the first line and the text of each block, with what the scanner passes over too."""
    try:
        found = list(Scanner(lines).blocks())
    except TooDeepError:
        found = []
    done = 0
    for sort, start, end, text in (*found, ("block", len(lines), len(lines), "")):
        passed = [number for number in range(done, start) if essence(lines[number])]
        if passed:
            yield False, passed[0], "\n".join(lines[passed[0] : passed[-1] + 1]).strip()
        if text:
            yield isinstance(sort, int), start, text
        done = end


def _pieces(run: Numbered, kind: str) -> list[Typed]:
    """A run of typed lines, cut into memories as a memory file would be."""
    if not any(line.strip() for _, line in run):
        return []
    pieces: list[Typed] = []
    heading = None
    for is_heading, start, text in _blocks([_unsealed(line) for _, line in run]):
        piece = Typed(text.replace("<\\!--", "<!--").replace("&#96;", "`"), run[start][0], kind)
        if is_heading:
            heading = piece
        elif heading:
            if pieces[-1] is heading:
                pieces.pop()  # a heading with text under it becomes that text's section
            piece = replace(piece, kind="", section=heading.text)
        pieces.append(piece)
    return pieces


def _unsealed(line: str) -> str:
    """An edited entry's line less its seal, wherever the edit has left that."""
    before, close, after = line.rpartition("-->")
    words, digits = split_seal(before + close)
    return words.rstrip() + after if digits and not digits.strip("0123456789abcdef") else line
