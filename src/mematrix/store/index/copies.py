"""Telling a signed line that someone copied and reworded from one that they edited.

Both leave two lines with the same comment: an edit does when a merge brings the old line back. An edited line hides
the old one. A copy is a memory of its own, which the index gives another id and treats as hand-written.
"""

from collections.abc import Iterator, Mapping
from hashlib import blake2b

from mematrix.language.tokens import index_terms
from mematrix.model.record import Record, spell_id


def own_id(copy: Record) -> str:
    return spell_id(blake2b(f"{copy.id}\n{copy.place}\n{copy.text}".encode(), digest_size=8).digest())


def among(lines: Mapping[int, Record]) -> Iterator[int]:
    """The numbers of the copies among lines that have one id."""
    originals: dict[int, Record] = {}  # by the time of writing, which a copy shares
    for number, line in sorted(lines.items(), key=lambda pair: (pair[1].retouched, pair[1].path, pair[1].line)):
        original = originals.setdefault(line.written, line)
        if line.retouched and line.text != original.text and not _may_be_edit(line, original):
            yield number


def _may_be_edit(line: Record, original: Record) -> bool:
    """An edit stays in its topic, and keeps its key or else half of its words. One word is too few to tell by."""
    if line.key or original.key:
        return line.key == original.key
    (terms, size), (other_terms, other_size) = index_terms(line.text), index_terms(original.text)
    words, others = set(terms.split()), set(other_terms.split())
    is_alike = min(size, other_size) < 2 or 2 * len(words & others) >= min(len(words), len(others))
    return line.place == original.place and is_alike
