"""Imported memories whose lines have changed in their source, or left it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from mematrix.errors import MematrixError
from mematrix.features.caller import Caller
from mematrix.features.importing.formats.sources import read_source
from mematrix.features.importing.identity import line_ids, source_of, store_mark
from mematrix.features.memories.validate import clean_text
from mematrix.language.dedup import meaning_of, says_the_same
from mematrix.model.record import Record


def follow_lines(stored: Sequence[Record], lines: list[Record], known_ids: Collection[str]) -> list[Record]:
    """Give each new line the id and words of a stored memory that says the same, and return the memories left over.

    A line whose punctuation changed has a new id, as has one that the first release imported. With its memory's id, it
    takes that memory along to wherever it stands now.
    """
    waiting: dict[object, list[Record]] = defaultdict(list)
    # A state is left out, because its next value replaces it.
    left = {one.id: one for one in stored if not one.key}
    for one in left.values():
        waiting[one.scope, meaning_of(one.text)].append(one)
    new = [position for position, line in enumerate(lines) if left and line.id and line.id not in known_ids]
    for may_have_moved in (False, True):
        for position in new:
            line = lines[position]
            alike = waiting.get((line.scope, meaning_of(line.text)), [])
            near = (one for one in alike if may_have_moved or one.section == line.section)
            if line.id not in known_ids and (same := next((o for o in near if says_the_same(o.text, line.text)), None)):
                lines[position] = replace(line, id=same.id, text=same.text)
                alike.remove(left.pop(same.id))
    return list(left.values())


def _not_among(stored: Sequence[Record], texts: Sequence[str]) -> list[Record]:
    """Of the memories whose ids no line of a file has, those that its other lines don't say either."""
    meanings = set(map(meaning_of, texts)) if stored else set()
    # A state is left out, because its next value replaces it.
    return [record for record in stored if not record.key and meaning_of(record.text) not in meanings]


def left_their_source(caller: Caller, records: Iterable[Record]) -> dict[str, list[Record]]:
    """Of these memories, the outdated ones, by the path of their source. One that is gone or unreadable gives none."""
    groups: dict[tuple[str, str, bool], list[Record]] = defaultdict(list)
    for record in records:
        if record.origin and (path := source_of(caller, record)):
            groups[path, record.origin, record.is_shared].append(record)
    found: dict[str, list[Record]] = {}
    for (path, origin, is_shared), stored in groups.items():
        try:
            texts = [clean_text(record.text) for record in read_source(path, caller.now()).records]
        except MematrixError:
            continue
        lines = dict(zip(line_ids(store_mark(caller, is_shared=is_shared), origin, texts), texts, strict=True))
        unmatched = [one for one in stored if lines.pop(one.id, None) is None and lines.pop(one.was, None) is None]
        if outdated := _not_among(unmatched, list(lines.values())):
            found.setdefault(path, []).extend(outdated)
    return found
