"""A few words for what left-out memories are about, so that an agent knows what it can ask for."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice, takewhile

from mematrix.language.headings import PATH_JOINT
from mematrix.language.text import one_line, size
from mematrix.language.words import NEGATIONS, STOP_WORDS
from mematrix.model.record import Record
from mematrix.render.lines import subject_tags
from mematrix.render.outline import heading_of

_LONGEST = 24
_NAME_ENOUGH = 8
_LOOKED_AT = 60
_NO_SUBJECT = STOP_WORDS | NEGATIONS | {"always", "don't", "must", "only", "use"}


def _is_capitalised_inside(word: str, text: str) -> bool:
    return word[0].isupper() and not text.startswith(word)


def _subject(record: Record) -> str:
    """Its key, tag or heading; or else a word that looks like a name; or else how it begins."""
    heading = heading_of(record).rpartition(PATH_JOINT)[2]
    for label in (record.key, *subject_tags(record.tags), heading):
        if 0 < len(label) <= _LONGEST:
            return label
    text = record.text[:160]
    words = [word.rstrip(".-/") for word in re.findall(r"[A-Za-z][A-Za-z0-9_./+#'-]*", text)]
    words = [word for word in words if 1 < len(word) <= _LONGEST and word.lower() not in _NO_SUBJECT]
    names = (word for word in words if "_" in word or not word[1:].islower() or _is_capitalised_inside(word, text))
    name = next(names, "")
    opens_in_chinese = text[:4].isalpha() and min(text[:4]) > "\u3000"
    if words and not name and not opens_in_chinese:
        name = words[0]
    if len(name) >= _NAME_ENOUGH:
        return name
    # A short name says little without the words that follow it.
    clause = re.split(r"[,;:.]\s|[，。；：（(`\n—]", text[text.find(name) :])[0].strip()
    if not clause.isascii():
        # A Latin name stands out by itself. Other words are cut at a particle, or else at a length.
        if len(name) > 3:
            return name
        return re.split(r"(?<=..)[的是要会在\d]", clause[: len(name) + 8])[0].strip() or name
    return " ".join(takewhile(lambda word: word.lower() not in _NO_SUBJECT, clause.split()[:3]))[:_LONGEST] or name


def subjects(records: Iterable[Record], room: float) -> str:
    """The commonest subjects first, as many as fit."""
    found, spellings = Counter[str](), dict[str, str]()
    for record in islice(records, _LOOKED_AT):
        subject = one_line(_subject(record))
        found[spellings.setdefault(subject.lower(), subject)] += 1
    names = []
    for name, _ in found.most_common():
        if name and (room := room - size(name) - 2) >= 0:
            names.append(name)
    return ", ".join(names)
