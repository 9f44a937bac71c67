"""Counting and paging in SQL, so that a large store is never loaded to be summed up."""

import json
from collections.abc import Collection, Iterator
from datetime import date, datetime

from mematrix.model.filters import Filter
from mematrix.model.place import ProjectLabel
from mematrix.store.index.conditions import ANY_OF, in_days, where
from mematrix.store.index.index import Index


class Counts:
    """The live records of one index that pass a filter, less those with the `excluded` ids."""

    def __init__(self, index: Index, wanted: Filter, excluded: Collection[str]) -> None:
        condition, values = where(wanted)
        self._index = index
        self._rows = f"FROM records WHERE {condition} AND id NOT {ANY_OF}"
        self._values = (*values, json.dumps(list(excluded)))

    def total(self) -> int:
        return int(self._index.rows(f"SELECT count(*) {self._rows}", self._values)[0][0])

    def census(self) -> list[tuple[str, str, str, int]]:
        """How many there are of each source, kind and scope."""
        scope = "substr(place, 1, instr(place || '/', '/') - 1)"
        return self._index.rows(f"SELECT source, kind, {scope}, count(*) {self._rows} GROUP BY 1, 2, 3", self._values)

    def by_project(self) -> dict[ProjectLabel, int]:
        """How many are tied to each project, by its label."""
        sql = f"SELECT project, count(*) {self._rows} AND project != '' GROUP BY 1"
        return {ProjectLabel(label): number for label, number in self._index.rows(sql, self._values)}

    def by_day(self) -> dict[date, int]:
        """How many each day of the timeline has."""
        sql = f"SELECT day, count(*) {self._rows} AND {in_days(None, None)} GROUP BY day"
        return {date.fromordinal(day): number for day, number in self._index.rows(sql, self._values)}

    def newest(self, limit: int) -> list[tuple[float, int]]:
        """When the latest were learned, and their numbers. Undated ones come last."""
        sql = f"SELECT coalesce(julianday(at), 0), n {self._rows} ORDER BY 1 DESC, n DESC LIMIT ?"
        return self._index.rows(sql, (*self._values, limit))

    def ages(self) -> Iterator[tuple[int, str, str, str, datetime | None, datetime | None]]:
        """Each one's number, id, former id and kind, and when it was learned and last confirmed."""
        moment = datetime.fromisoformat
        rows = self._index.rows(f"SELECT n, id, was, kind, at, seen {self._rows}", self._values)
        for number, memory_id, was, kind, at, seen in rows:
            yield number, memory_id, was, kind, at and moment(at), seen and moment(seen)
