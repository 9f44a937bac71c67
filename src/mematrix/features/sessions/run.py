"""The four ways to look at past sessions: a list, a search, one session, and the person's own words."""

import os
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from itertools import groupby, islice

from mematrix.agents.registry import AGENTS
from mematrix.errors import NotFoundError, UsageError
from mematrix.features.caller import Caller
from mematrix.features.memories.recall import check_positive, make_filter
from mematrix.features.sessions.record import Excerpt, PastSession, Sessions, entry, framed, heading, one_line, quoted
from mematrix.features.sessions.scope import Scope, asking
from mematrix.features.sessions.transcripts.cache import Cache, tidy, with_cache
from mematrix.features.sessions.transcripts.model import SessionEvent, Transcript
from mematrix.features.sessions.transcripts.sources import Sources, settled
from mematrix.features.sessions.transcripts.speech import has_own_words, masked, shortened, title_of, without_pastes
from mematrix.i18n import listed, marked, plural, sentences, tr
from mematrix.language.dates import When
from mematrix.language.text import count, size
from mematrix.model.limits import AGENT_BYTES, QUERY_BYTES, check_text
from mematrix.render.lines import Say

LISTED = 20
FOUND = 10
_SMALLEST_BUDGET = 800
_ADVICE_BYTES = 160  # kept for the line after the frame
_SAID_BYTES = 1500
_FILES_NAMED = 5
_PERIOD_BOOST = 2


def sessions(
    caller: Caller,
    query: str | None = None,
    *,
    show: str | None = None,
    said: bool = False,
    agent: str | None = None,
    since: When | None = None,
    all_projects: bool = False,
    limit: int | None = None,
    budget: int | None = None,
    page: int | None = None,
) -> Sessions:
    check_positive(limit=limit, budget=budget, page=page)
    check_text(query := (query or "").strip(), marked("Query"), QUERY_BYTES, marked("Ask with a few words."))
    if bool(query) + (show is not None) + said > 1:
        cause = tr("A query, --show and --said don't go together.")
        raise UsageError(cause, remedy=tr("Give one of them."), code="conflicting-options")
    if page and not said:
        remedy = tr("For more sessions, raise --limit.")
        raise UsageError(tr("--page goes with --said."), remedy=remedy, code="conflicting-options")
    if budget and budget < _SMALLEST_BUDGET:
        cause = tr("--budget {budget} leaves no room for a session.", budget=budget)
        raise UsageError(cause, remedy=tr("Give {n} or more.", n=_SMALLEST_BUDGET), code="budget-too-small")
    readable = [name for name, known in AGENTS.items() if known.transcripts]
    if agent and agent not in readable:
        cause = tr("Mematrix can't read the sessions of '{agent}'.", agent=agent)
        raise UsageError(cause, remedy=tr("Choose one of: {choices}.", choices=listed(readable)), code="unknown-agent")
    first_day = make_filter(caller, since=since).since
    scope = Scope(caller, all_projects=all_projects)
    sources = Sources(os.environ)
    request = _Request(caller, sources, scope, agent, first_day)
    try:
        if query:
            return with_cache(sources, lambda cache: request.search(cache, query, limit or FOUND, budget))
        if said:
            return with_cache(sources, lambda cache: request.said(cache, page or 1, limit, budget or AGENT_BYTES))
        tidy(sources, scope.is_allowed)
        if show is not None:
            return request.show(show.strip(), budget or AGENT_BYTES)
        return request.listing(request.described(), limit or LISTED, budget)
    finally:
        _warn_of(caller, sources.unreadable)


def _warn_of(caller: Caller, unreadable: dict[str, str]) -> None:
    for path in sorted(unreadable)[:_FILES_NAMED]:
        caller.notice("transcript-unreadable", unreadable[path], tr("It was passed over."), path)
    if (more := len(unreadable) - _FILES_NAMED) > 0:
        cause = plural(more, "{n} more transcript could not be read.", "{n} more transcripts could not be read.")
        caller.notice("transcripts-unreadable", cause)


def _title_of(events: Iterable[SessionEvent]) -> str:
    return title_of(event.masked() for event in events if event.role == "person")


class _Request:
    def __init__(self, caller: Caller, sources: Sources, scope: Scope, agent: str | None, since: date | None) -> None:
        self._caller, self._sources, self._scope, self._agent = caller, sources, scope, agent
        self._has_filter = bool(agent or since)
        # With no zone given, the system uses the offset that held at each time, across changes of daylight saving.
        now = caller.now()
        self._zone = None if now.utcoffset() == now.astimezone().utcoffset() else now.tzinfo
        self._since = datetime.combine(since, time(), self._zone).timestamp() if since else 0
        self._asking: set[str] = set()

    def described(self) -> list[Transcript]:
        """The sessions asked about, newest first, from the two ends of their files alone."""
        return self._filtered(self._sources.described(self._scope.admits))

    def _from_cache(self, cache: Cache) -> dict[int, Transcript]:
        found = [one for one in cache.describe(self._scope.is_allowed) if self._scope.admits(one)]
        return cache.choose(self._filtered(found), self._caller.progress)

    def _filtered(self, found: list[Transcript]) -> list[Transcript]:
        found.sort(key=lambda one: (one.ended, one.key), reverse=True)
        self._asking = asking(self._caller, self._scope, found)
        # An agent may keep a session in two files, such as before and after a change of format.
        newest = {(one.agent, one.id): one for one in reversed(found)}
        return [
            one
            for one in found
            if newest[one.agent, one.id] is one and one.ended >= self._since and self._agent in (None, "", one.agent)
        ]

    def _time(self, at: float) -> str:
        return datetime.fromtimestamp(at, self._zone).astimezone(self._zone).isoformat(timespec="seconds")

    def _present(self, transcript: Transcript, title: str, excerpts: tuple[Excerpt, ...] = ()) -> PastSession:
        project = self._scope.project_name(transcript)
        name, project, branch = (masked(text)[:100] for text in (transcript.id, project, transcript.branch))
        started, ended = self._time(transcript.started), self._time(transcript.ended)
        return PastSession(name, transcript.agent, project or None, branch or None, started, ended, title, excerpts)

    def _nothing(self, what: str) -> str:
        if not self._scope.all_projects and not self._scope.is_allowed(self._caller.cwd):
            settings = self._caller.store.path("config.toml")
            return tr("This project's sessions are excluded by `sessions.exclude` in {settings}.", settings=settings)
        if self._has_filter:
            what = sentences(what, tr("There may be more without --agent and --since."))
        if self._scope.all_projects:
            return what
        return sentences(what, tr("--all-projects looks beyond {project}.", project=one_line(self._scope.here.name)))

    def _none(self, what: str) -> Sessions:
        return Sessions((), 0, text=f"{self._nothing(what)}\n")

    def _laid_out(self, past: PastSession, say: Say = str) -> str:
        turns = "".join(entry(excerpt, say) for excerpt in past.excerpts)
        return heading(past, self._asking, say) + (turns or quoted(past.title))

    def _fitted(self, found: list[PastSession], more: int, budget: int | None) -> Sessions:
        """As many whole sessions as fit."""
        parts = [self._laid_out(one, tr) for one in found]
        while budget and parts and size(framed(parts)) + _ADVICE_BYTES > budget:
            parts.pop()
        omitted = more + len(found) - len(parts)
        advice = tr("Read one with `mematrix sessions --show ID`.")
        if omitted:
            option = "--budget" if len(parts) < len(found) else "--limit"
            left_out = tr("About {n} more left out; raise {option} for them.", n=omitted, option=option)
            advice = sentences(left_out, advice)
        return Sessions(tuple(found[: len(parts)]), omitted, text=framed(parts, advice))

    def listing(self, transcripts: list[Transcript], limit: int, budget: int | None) -> Sessions:
        waiting = iter(transcripts)
        titled = (self._present(one, title) for one in waiting if (title := _title_of(self._sources.events(one))))
        if not (found := list(islice(titled, limit))):
            return self._none(tr("There are no past sessions."))
        return self._fitted(found, len(list(waiting)), budget)

    def search(self, cache: Cache, text: str, limit: int, budget: int | None) -> Sessions:
        from mematrix.features.sessions.transcripts.matching import Search
        from mematrix.search.query import Query

        query = Query(text, self._caller.now().date())
        chosen = self._from_cache(cache)

        def is_in_period(one: Transcript) -> bool:
            if not query.period:
                return False
            first, last = (date.fromisoformat(self._time(at)[:10]) for at in (one.started, one.ended))
            return first <= query.period[1] and last >= query.period[0]

        def rank(number: int, score: float) -> tuple[bool, float, float]:
            # The asking session always matches, since the question was put in it.
            one = chosen[number]
            if is_in_period(one):
                score *= _PERIOD_BOOST
            return one.id in self._asking, -score, -one.ended

        if query.period and not query.concepts:  # "yesterday"
            newest_first = sorted(filter(is_in_period, chosen.values()), key=lambda one: -one.ended)
            return self.listing(newest_first, limit, budget)
        search = Search(cache, query, [number for number, one in chosen.items() if one.id in self._asking])
        shortlist = sorted(search.scores, key=lambda number: rank(number, search.scores[number]))[: 2 * limit]
        looks = {number: search.closer_look(number, self._since) for number in shortlist}
        ranked = sorted((number for number in looks if looks[number][1]), key=lambda n: rank(n, looks[n][0]))
        found = []
        for number in ranked[:limit]:
            turns = looks[number][1]
            excerpts = tuple(Excerpt(turn.role, self._time(turn.at), search.excerpt(turn.text)) for turn in turns)
            found.append(self._present(chosen[number], cache.title(number), excerpts))
        if not found:
            return self._none(tr("No past session matches."))
        more = len(search.scores) - len(shortlist) + len(ranked) - len(found)
        return self._fitted(found, more, budget)

    def show(self, given: str, budget: int) -> Sessions:
        from mematrix.features.sessions.digest import Digest

        transcript = self._last() if given.lower() == "last" else self._named(given)
        events = settled(self._sources.events(transcript, with_tools=True))
        past = self._present(transcript, _title_of(events))
        top = heading(past, self._asking)
        if transcript.folder and os.path.normpath(transcript.folder) != self._caller.cwd:
            top += f"It ran in:\n{quoted(shortened(masked(transcript.folder), 200))}"
        digest = Digest(events, transcript.folder, budget - size(framed([top])) - 60, self._time)
        past = self._present(transcript, past.title, tuple(digest.excerpts))
        advice = "Raise --budget to see more of it." if digest.omitted else ""
        return Sessions((past,), digest.omitted, text=framed([top, *digest.parts], advice))

    def _last(self) -> Transcript:
        for transcript in self.described():
            roles = (event.role for event in self._sources.events(transcript))
            if transcript.id not in self._asking and "person" in roles:
                return transcript
        raise NotFoundError(self._nothing(tr("There is no earlier session.")), code="unknown-session")

    def _named(self, given: str) -> Transcript:
        found = [one for one in self.described() if given and one.id.startswith(given)]
        found = [one for one in found if one.id == given] or found
        if len(found) > 1:
            ids = listed(one.id for one in found[:3])
            cause = tr("'{given}' begins {n} sessions' ids, such as {ids}.", given=given, n=len(found), ids=ids)
            raise NotFoundError(cause, remedy=tr("Give more of it."), code="ambiguous-session")
        if not found:
            missing = self._nothing(tr("There is no session '{id}'.", id=given[:60]))
            raise NotFoundError(missing, remedy=tr("`mematrix sessions` lists their ids."), code="unknown-session")
        return found[0]

    def said(self, cache: Cache, page: int, limit: int | None, budget: int) -> Sessions:
        chosen = self._from_cache(cache)
        total, turns = cache.said(self._since)
        room = budget - size(framed([])) - _ADVICE_BYTES
        shown: list[tuple[int, Excerpt]] = []
        at_page, used, omitted = 1, 0, 0
        for before, number, excerpt in self._own_words(turns, min(_SAID_BYTES, room // 4)):
            top = size(heading(self._present(chosen[number], ""), self._asking))
            cost = size(entry(excerpt)) + (0 if shown and shown[-1][0] == number else top)
            if shown and (used + cost > room or len(shown) == limit):
                if at_page == page:
                    omitted = total - before
                    break
                at_page, shown, used, cost = at_page + 1, [], 0, size(entry(excerpt)) + top
            shown.append((number, excerpt))
            used += cost
        if not shown:
            return self._none(tr("Nothing was said in past sessions."))
        if at_page < page:
            return Sessions((), 0, text=tr("There is no page {n}: the last is {last}.", n=page, last=at_page) + "\n")
        found = tuple(
            self._present(chosen[number], cache.title(number), tuple(excerpt for _, excerpt in group))
            for number, group in groupby(shown, key=lambda pair: pair[0])
        )
        advice = f"Page {page}, the last."
        if omitted:
            advice = f"Page {page}. For up to {count(omitted, 'earlier turn')}, run it again with --page {page + 1}."
        parts = [self._laid_out(one) for one in found]
        return Sessions(found, omitted, text=framed(parts, advice))

    def _own_words(self, turns: Iterator[tuple[int, SessionEvent]], most: int) -> Iterator[tuple[int, int, Excerpt]]:
        """Each turn that has words of the person's, after how many turns came before it and its session's number."""
        seen = set()
        for before, (number, turn) in enumerate(turns):
            text = without_pastes(turn.text)
            # A forked session repeats its parent's turns, which must not count as said twice.
            if has_own_words(text) and (turn.at, text) not in seen:
                seen.add((turn.at, text))
                yield before, number, Excerpt("person", self._time(turn.at), shortened(text, most))
