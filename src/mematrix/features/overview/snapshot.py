"""Both stores at one moment, as the dashboard's pages read them. Nothing here changes a memory or counts as a hit."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from mematrix.errors import NotFoundError, Problem
from mematrix.features.activity.run import Happening, activity, last_arrival
from mematrix.features.activity.wording import Step, sections
from mematrix.features.caller import Caller
from mematrix.features.memories.recall import make_filter, search
from mematrix.features.overview.detail import Detail, detail, similar_lines
from mematrix.features.overview.matches import Matcher
from mematrix.features.overview.summary import Overview, presented
from mematrix.language.tokens import fold
from mematrix.ledger.counting import Page, newest, page_of
from mematrix.ledger.lookup import find_to_show
from mematrix.ledger.view import View
from mematrix.model.filters import Filter, several
from mematrix.model.memory import Memory

_MOST_MATCHES = 200
_SHORTEST_ID = 6  # a shorter word may begin an id by chance


@dataclass(frozen=True, slots=True)
class Browsed:
    page: Page[Memory]
    weak: frozenset[str] = frozenset()  # the ids of the weak matches, on every page
    matcher: Matcher | None = None
    is_cut: bool = False  # there may be more matches than are listed


NOTHING = Browsed(page_of([], 1))
findings_page = partial(page_of, size=10)


class Snapshot:
    def __init__(self, caller: Caller, view: View, overview: Overview, version: str) -> None:
        self._caller, self._view = caller, view
        self.overview, self.version = overview, version
        self.now, self.project, self.store_folder = view.now, caller.project, caller.store.folder

    @property
    def problems(self) -> list[Problem]:
        return list(self._caller.problems.values())

    def browse(self, query: str, filters: Mapping[str, str], number: int) -> Browsed:
        """A page of the best matches, or with no query, of the latest memories. An empty filter lets all through."""
        view, wanted = self._view, self._filter(filters)
        if not query:
            return Browsed(presented(view, newest(view, wanted, number)))
        found = search(view, query, wanted, _MOST_MATCHES, warn=self._caller.warn)
        typed = fold(query).strip("[]").lower()
        if len(typed) >= _SHORTEST_ID and any(lines or events for lines, events in view.queries.named_by(typed)):
            with suppress(NotFoundError):
                return Browsed(presented(view, page_of([find_to_show(view, typed)], 1)))
        return Browsed(
            presented(view, page_of([one.record for one in found], number)),
            weak=frozenset(one.record.id for one in found if one.match == "weak"),
            matcher=Matcher(query, view.now.date()),
            is_cut=len(found) >= _MOST_MATCHES,
        )

    def _filter(self, given: Mapping[str, str]) -> Filter:
        options = {name: given[name] or None for name in ("since", "until", "scope", "source")}
        return replace(
            make_filter(self._caller, tags=given["tag"] or None, **options),
            kinds=several(given["kind"] or None),  # unchecked, since a file may give a memory any kind
            pinned=bool(given["pinned"]),
            with_paths=bool(given["paths"]),
            author=given["author"] or None,
            project=given["project"] or None,
        )

    def archive(self, number: int) -> Page[Memory]:
        return presented(self._view, page_of(self.overview.archive, number))

    def activity(self, number: int, *, all_projects: bool) -> tuple[Page[tuple[str, list[Step]]], int]:
        """A page of sections, and how much of other projects was left out."""
        found = activity(self._caller, None, None, None, all_projects=all_projects)
        return page_of(sections(found), number), found.elsewhere

    def arrival(self, detail: Detail) -> Happening | None:
        return last_arrival(self._caller, {detail.memory.id, detail.former_id})

    def detail(self, memory_id: str) -> Detail:
        return detail(self._view, memory_id)

    def follow(self, memory_id: str, place: str, text: str, similar_ids: Collection[str]) -> Detail | None:
        """What became of a memory that was shown earlier, even if it was archived, moved, or reworded in its file."""
        with suppress(NotFoundError):
            return self.detail(memory_id)
        # A reworded line reads like the old one, and is not among those that already did.
        for record in similar_lines(self._view, place, text):
            if similar_ids and record.id not in similar_ids and record.was not in similar_ids:
                return self.detail(record.id)
        return None
