"""Where a query's words stand in a text, so that a result can show why it matched."""

from collections.abc import Iterator
from datetime import date

from mematrix.language.tokens import fold, identifier_parts, split_scripts, stem, words
from mematrix.search.query import Query

Stretch = tuple[int, int]  # from one position in a text to another


class Matcher:
    """It knows the stems, synonyms and scripts that search does, but not the typos that search forgives."""

    def __init__(self, query: str, today: date) -> None:
        concepts = Query(query, today).concepts
        self._phrases = {phrase for one in concepts for _, phrases in one.wordings for phrase in phrases}

    def find(self, text: str) -> list[Stretch]:
        """The stretches that match, in order. Those that touch are joined."""
        terms = list(_terms(text))
        present = {term for term, _ in terms}
        wanted = {term for phrase in self._phrases if present.issuperset(phrase) for term in phrase}
        found: list[Stretch] = []
        for start, end in sorted(stretch for term, stretch in terms if term in wanted):
            if found and start <= found[-1][1]:
                start, end = found[-1][0], max(end, found.pop()[1])
            found.append((start, end))
        return found


def _terms(text: str) -> Iterator[tuple[str, Stretch]]:
    """Each search term of a text, and where it stands."""
    at = 0
    for number, piece in enumerate(split_scripts(text)):
        is_cjk = number % 2
        if is_cjk:
            for length in (1, 2):
                for start in range(at, at + len(piece) - length + 1):
                    yield fold(text[start : start + length]), (start, start + length)
        else:
            end = at
            for word in words(piece):
                start = text.index(word, end)
                end = start + len(word)
                yield stem(fold(word)), (start, end)
                for part in identifier_parts(word):
                    yield stem(part), (start + word.index(part), start + word.index(part) + len(part))
        at += len(piece)
