"""Recognising, in a file that is imported again, what an earlier import took from it.

Most lines are known by their ids. But an id comes from a memory's words, and releases up to 0.2.0 put some headings
into the words and cut files at other places. What they stored is recognised here by its phrases.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, groupby, product

from mematrix.features.importing.formats.outline import as_label
from mematrix.language.dedup import meaning_of, says_the_same
from mematrix.language.headings import PATH_JOINT
from mematrix.ledger.source_text import plain
from mematrix.model.record import Record

_LOST_OPTIONS = re.compile(r"^(.*) — options not chosen: (.*)")  # how 0.2.0 worded a decision record's
_ADDED_WORDS = {"steps", "continued", "why", "reason", "rationale"}
_MOST_TITLES = 5
_MOST_BLOCKS = 30


def follow_lines(stored: Sequence[Record], lines: list[Record]) -> list[Record]:
    """Give each line the id and words of the stored memory that says the same, and return the memories left over.

    With its memory's id, a line whose punctuation or heading has changed takes that memory along.
    """
    stored_ids = {one.id for one in stored}
    as_they_stand = {(line.id, line.section) for line in lines}
    # A state is left out, because its next value replaces it.
    left = {one.id: one for one in stored if not one.key and (one.id, one.section) not in as_they_stand}
    waiting: dict[object, list[Record]] = defaultdict(list)
    for one in left.values():
        waiting[one.scope, meaning_of(one.text)].append(one)
    positions = {line.id: at for at, line in enumerate(lines) if line.id in left or line.id not in stored_ids}
    unmatched = {at for own_id, at in positions.items() if own_id and left}
    for may_have_moved, at in product((False, True), sorted(unmatched)):
        line = lines[at]
        alike = waiting.get((line.scope, meaning_of(line.text)), [])
        near = (one for one in alike if may_have_moved or one.section == line.section)
        if at not in unmatched or not (same := next((o for o in near if says_the_same(o.text, line.text)), None)):
            continue
        if (other := positions.get(same.id, at)) != at:  # two lines have the same words, and their order gave the ids
            lines[other], positions[line.id] = replace(lines[other], id=line.id), other
        lines[at] = replace(line, id=same.id, text=same.text)
        alike.remove(left.pop(same.id))
        unmatched.remove(at)
    ids = {line.id for line in lines}
    return [one for one in left.values() if one.id not in ids]


def _phrases(*texts: str) -> set[str]:
    text = "\n".join(_LOST_OPTIONS.sub(r"\2 (for: \1)", one) for one in texts)
    parts = (part for line in text.split("\n") for part in re.split(r"[:：›—()<>/;]|(?<=[^\W\d][.?!]) |[。？！]", line))
    return {plain(part).replace("_", "") for part in parts} - _ADDED_WORDS - {""}


class Recut:
    """Compares a file's lines with wordings that may have been cut from it at other places."""

    def __init__(self, lines: Sequence[Record]) -> None:
        self._lines = [(line.id, _phrases(line.text, line.reason), _phrases(line.section)) for line in lines]
        self._all = {phrase for _, own, titles in self._lines for phrase in (*own, *titles)}

    def is_intact(self, earlier: Record) -> bool:
        return _phrases(earlier.text) <= self._all

    def covered(self, earlier: Sequence[Record]) -> set[str]:
        """The ids of the lines that say nothing beyond these."""
        said = {phrase for one in earlier for phrase in _phrases(one.text, one.reason, one.section)}
        return {own_id for own_id, own, _ in self._lines if own and own <= said}

    def overlapping(self, earlier: Record) -> Iterator[str]:
        """The ids of the lines that hold this wording, or are a part of it."""
        said = _phrases(earlier.text)
        for own_id, own, titles in self._lines:
            if own & said and (said - titles <= own or own <= said | _phrases(earlier.reason, earlier.section)):
                yield own_id


def former_wordings(lines: Sequence[Record], id_of: Callable[[str], str], ids: Collection[str]) -> Iterator[Record]:
    """The memories with these ids that 0.2.0 made of these lines. A forgotten one may have left only its id."""
    # Its words are rebuilt by trial, so an unusual layout can defeat this, and the line is then imported again.
    for section, run in groupby(lines, lambda line: line.section):
        texts = [line.text for line in run]
        titles = re.sub(r"Only when relevant \(((?i:only|when|if) .*?|[仅当如].*?)\)", r"\1", section).split(PATH_JOINT)
        openings = set(_openings(titles[-_MOST_TITLES:]))
        for opening, body in product(openings, set(_bodies(texts, as_label(titles[-1])))):
            if (own_id := id_of(opening + body)) in ids:
                yield Record(own_id, opening + body)


def _openings(titles: list[str]) -> Iterator[str]:
    """Any of a line's headings may have stood before its words."""
    yield ""
    for number in range(1, len(titles) + 1):
        for chosen in combinations(titles, number):
            yield from (as_label(PATH_JOINT.join(chosen)) + gap for gap in (" ", "\n\n"))


def _bodies(texts: list[str], title: str) -> Iterator[str]:
    """The lines of one section, cut finer and coarser."""
    for end in range(2, min(len(texts), _MOST_BLOCKS) + 1):
        yield "\n- ".join((title, *(text.replace("\n", "\n  ") for text in texts[:end])))
    for at, text in enumerate(texts):
        yield from ("\n\n".join(texts[at:end]) for end in range(at + 1, at + 4))
        yield re.sub(r"^(.*) \(for: (.*)\)$", r"\2 — options not chosen: \1", text[:2000])
        if "\n" not in text:
            continue
        yield text.replace("\n", "\n  ")
        for item in re.split(r"\n+(?:[-*] |\d+\. |(?=\S))", re.sub(r"^\d+\. ", "", text)):
            yield re.sub(r"\n {2,3}", "\n", item)
        blocks = text.split("\n\n")
        edges = sorted({*range(min(len(blocks), _MOST_BLOCKS)), len(blocks)})
        for start, end in combinations(edges, 2):
            part = "\n\n".join(blocks[start:end])
            yield from (part, f"{title}\n{part}", f"{title}\n\n{part}")
