"""What search asks of the indexes: which records hold which terms, and where those records stand."""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from mematrix.language.dates import Span
from mematrix.language.tokens import NEEDED_FOR
from mematrix.model.filters import EVERYTHING, Filter
from mematrix.store.index.conditions import ANY_OF, Clause, where
from mematrix.store.index.index import Index
from mematrix.store.index.positions import FIRST_ARCHIVED, FIRST_TOPIC, PROJECT, day_range

# A record matches a list of phrases if it has every term of any one of them.
Phrases = Sequence[Sequence[str]]

TIMELINE = range(FIRST_TOPIC)
TOPICS = range(FIRST_TOPIC, FIRST_ARCHIVED)


def days(period: Span) -> range:
    """The numbers of the timeline's entries in a period."""
    return day_range(*period)


def by_store(bases: Sequence[tuple[Index, int]], numbers: Iterable[int]) -> list[tuple[Index, int, list[int]]]:
    """Each index that has some of these records, with its base and its own numbers for them."""
    numbers = list(numbers)
    parts = ((index, base, [n - base for n in numbers if n & PROJECT == base]) for index, base in bases)
    return [part for part in parts if part[2]]


def expression(parts: Iterable[Phrases]) -> str:
    """A match of every part, in FTS5's syntax. No term holds a quote."""
    alternatives = (" OR ".join('("' + '" AND "'.join(phrase) + '")' for phrase in part) for part in parts)
    return " AND ".join(f"({one})" for one in alternatives)


class Terms:
    """Several stores' indexes as one. Each comes with the base that is added to its record numbers.

    Records that fail the filter, or carry the label of a project in `without`, are counted but never listed.
    """

    def __init__(
        self, bases: Sequence[tuple[Index, int]], wanted: Filter = EVERYTHING, without: Collection[str] = ()
    ) -> None:
        self._bases = bases
        self._condition, self._values = where(wanted)
        if without:
            self._condition += f" AND project NOT {ANY_OF}"
            self._values += (json.dumps(list(without)),)
        self.is_narrowed = bool(without) or wanted != EVERYTHING

    def size(self) -> int:
        """How many records can be searched, give or take repeated ones."""
        sql = "SELECT total(count) FROM files WHERE name NOT LIKE '.%'"
        return sum(int(index.rows(sql)[0][0]) for index, _ in self._bases)

    def count(self, phrases: Phrases) -> int:
        sql, values = "SELECT count(*) FROM search WHERE search MATCH ?", (expression([phrases]),)
        return sum(index.rows(sql, values)[0][0] for index, _ in self._bases)

    def projects(self) -> set[str]:
        """The labels of the projects that personal memories belong to."""
        return {label for (label,) in self._bases[0][0].rows("SELECT DISTINCT project FROM records") if label}

    def starting_with(self, prefix: str) -> list[str]:
        """The indexed terms that have a prefix, in order."""
        sql = "SELECT term FROM search_terms WHERE term >= ? AND term < ?"
        return sorted({term for index, _ in self._bases for (term,) in index.rows(sql, (prefix, f"{prefix}~"))})

    def matching(self, *parts: Phrases, limit: int | None = None, among: range | None = None) -> list[int]:
        """The records that match every part. A limit, which is for each store, keeps the topics and the newest days."""
        return self._matching(parts, limit, among, (self._condition, self._values) if self.is_narrowed else None)

    def short_matching(
        self, phrases: Phrases, words: int, limit: int, among: range, *, or_with_reason: bool = False
    ) -> list[int]:
        """The matches of at most so many words. A reason counts toward the length, hence `or_with_reason`."""
        condition = "(size <= ? OR reason != '')" if or_with_reason else "size <= ?"
        return self._matching([phrases], limit, among, (condition, (words,)))

    def _matching(
        self, parts: Iterable[Phrases], limit: int | None, among: range | None, clause: Clause | None
    ) -> list[int]:
        condition, values = clause or ("1", ())
        if among:
            condition += f" AND search.rowid BETWEEN {among.start} AND {among.stop - 1}"
        join = "CROSS JOIN records ON n = search.rowid" if clause else ""
        newest = f"ORDER BY search.rowid DESC LIMIT {limit}" if limit else ""  # FTS5 is slower going backwards
        select = f"SELECT search.rowid AS n FROM search {join} WHERE search MATCH ? AND {condition} {newest}"
        return self._numbers(select, (expression(parts), *values))

    def containing(self, text: str) -> list[int]:
        """The records in whose text these characters stand, topics and the newest days first."""
        select = f"SELECT n FROM records WHERE {self._condition} AND instr(text, ?)"
        return sorted(self._numbers(select, (*self._values, text)), reverse=True)

    def passing(self, numbers: Iterable[int] | None = None) -> list[int]:
        """The records that may be listed, of all or of these."""
        if numbers is None:
            return self._numbers(f"SELECT n FROM records WHERE {self._condition}", self._values)
        return [row[0] for row in self._columns("1", (self._condition, self._values), numbers)]

    def with_text(self, text: str) -> list[int]:
        return self._numbers("SELECT n FROM records WHERE live AND text = ?", (text,))

    def _numbers(self, select: str, values: Sequence[object]) -> list[int]:
        # One string is several times quicker to fetch than a row for each number.
        found = (index.rows(f"SELECT json_group_array(n + {b}) FROM ({select})", values) for index, b in self._bases)
        return [number for rows in found for number in json.loads(rows[0][0])]

    def details(self, numbers: Iterable[int]) -> list[tuple[int, str, int]]:
        """Of each live record: its number, its terms with spaces between, and its length in words."""
        return self._columns("terms, size", ("live", ()), numbers)

    def of_statements(self, numbers: Iterable[int]) -> dict[int, set[str]]:
        """The terms of each live record, without those that only its `needed_for` has."""
        return {n: set(terms.partition(f" {NEEDED_FOR} ")[0].split()) for n, terms, _ in self.details(numbers)}

    def _columns(self, columns: str, clause: Clause, numbers: Iterable[int]) -> list[Any]:
        condition, values = clause
        sql = f"SELECT n + ?, {columns} FROM records WHERE {condition} AND n {ANY_OF}"
        parts = by_store(self._bases, numbers)
        return [row for index, base, own in parts for row in index.rows(sql, (base, *values, json.dumps(own)))]
