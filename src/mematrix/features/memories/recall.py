"""Reading memory: the briefing, and search."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from mematrix.errors import UsageError
from mematrix.features.activity.use import count_use, keep_from_fading
from mematrix.features.caller import Caller
from mematrix.features.projects.all_projects import AllProjects, usual_reach
from mematrix.i18n import ENGLISH, listed, marked, plural, sentences, speaking, tr
from mematrix.language.dates import Span, When, parse_moment
from mematrix.language.periods import find_period
from mematrix.language.text import size
from mematrix.ledger.gate import Reach
from mematrix.ledger.view import View
from mematrix.model.filters import EVERYTHING, Filter, comma_separated
from mematrix.model.kinds import HANDOFF, parse_kind
from mematrix.model.limits import LABEL_BYTES, QUERY_BYTES, check_text
from mematrix.model.memory import Memory
from mematrix.model.place import SCOPES
from mematrix.render.fitting import fit, lay_out_results

if TYPE_CHECKING:
    from mematrix.search.find import Result

RESULTS = 10
_BRIEFED = 200  # A longer listing is not a briefing that an agent reads, and keeps nothing more from fading.
_WEAK_HITS = 3
_FIRST_STEPS = marked(
    "Nothing is remembered yet. To begin:\n"
    "  mematrix setup                     answer a few questions\n"
    '  mematrix remember "I prefer pnpm"  save one thing\n'
    "  mematrix import                    bring in CLAUDE.md and its like\n"
)


@dataclass(frozen=True, slots=True)
class Recalled:
    memories: tuple[Memory, ...]
    omitted: int
    text: str = field(default="", repr=False)  # the same memories as Markdown, within the budget
    elsewhere: int = field(default=0, repr=False)  # other projects' memories that were left out


def _days(when: When, now: datetime) -> Span:
    """A day, or a period such as "last week" or "2026-07"."""
    try:
        day = parse_moment(when, now).date()
    except UsageError:
        typed = str(when).strip().lower()
        if (found := find_period(typed, now.date())) and found[1:] == (0, len(typed)):
            return found[0]
        raise
    return day, day


def make_filter(
    caller: Caller,
    *,
    since: When | None = None,
    until: When | None = None,
    scope: str | None = None,
    kind: str | Iterable[str] | None = None,
    tags: str | Iterable[str] | None = None,
    source: str | None = None,
) -> Filter:
    first = _days(since, caller.now())[0] if since else None
    last = _days(until, caller.now())[1] if until else None
    if first and last and first > last:
        cause = tr("--since {first} is after --until {last}.", first=first, last=last)
        raise UsageError(cause, remedy=tr("Swap them."), code="dates-reversed")
    if scope and scope not in SCOPES:
        cause = tr("'{scope}' is not a scope.", scope=scope)
        raise UsageError(cause, remedy=tr("Choose one of: {names}.", names=listed(SCOPES)), code="unknown-scope")
    typed = (name.strip().lower() for name in comma_separated(kind))
    kinds = {HANDOFF if name in (HANDOFF, tr(HANDOFF)) else parse_kind(name) for name in typed}
    names = tuple(name.strip().lstrip("#") for name in comma_separated(tags))
    for label in (*names, source or ""):
        check_text(label, marked("Tag or source"), LABEL_BYTES)
    return Filter(first, last, scope or None, tuple(kinds), names[:64], source or None)


def check_positive(**options: int | None) -> None:
    for name, value in options.items():
        if value is not None and not 0 < value < 1 << 40:
            cause = tr("--{name} must be 1 or more, not {value}.", name=name, value=value)
            raise UsageError(cause, remedy=tr("Leave it out for the default."), code="out-of-range")


def search(view: View, query: str, wanted: Filter, limit: int, **options: Any) -> "list[Result]":
    from mematrix.search.find import find  # the briefing starts sooner without it

    check_text(query, marked("Query"), QUERY_BYTES, marked("Ask with a few words."))
    return find(view, query, wanted, limit, **options)


def _matching(caller: Caller, every: AllProjects, query: str, wanted: Filter, limit: int) -> list[Memory]:
    """The best matches for a query, in order."""
    results = search(every.view, query, wanted, limit, warn=caller.warn)
    if every.others and wanted.scope in (None, "project"):
        theirs = replace(wanted, scope="project")
        for view in every.others:
            results += search(view, query, theirs, limit, warn=caller.warn)
        results.sort(key=lambda result: -result.score)
    return [replace(every.present(result.record), match=result.match) for result in results[:limit]]


def recall(
    caller: Caller,
    /,
    query: str | None,
    *,
    all: bool,
    all_projects: bool,
    limit: int | None,
    budget: int | None,
    track: bool,
    **filters: Any,
) -> Recalled:
    wanted = make_filter(caller, **filters)
    check_positive(limit=limit, budget=budget)
    query, reach = query or "", usual_reach(caller)
    if query.strip().lower() in ("", "all"):
        from mematrix.features.briefing.opening import catch_up

        note = _if_room(catch_up(caller), budget)  # for an agent without hooks, this is how a session starts
        every, room = AllProjects(caller, reach, is_wanted=all_projects), budget and budget - size(note)
        briefing = _briefing(caller, every, wanted, every_day=all or bool(query.strip()), limit=limit, budget=room)
        if track:
            briefed = every.view.queries.live_with_ids(*(one.id for one in briefing.memories[:_BRIEFED]))
            keep_from_fading(caller, every.view, briefed)
        return replace(briefing, text=briefing.text + note)
    every = AllProjects(caller, reach | caller.trust, is_wanted=all_projects)
    found = _matching(caller, every, query, wanted, limit or RESULTS)
    elsewhere = _matches_elsewhere(every.view, query, wanted, limit or RESULTS)
    hint = _left_out(caller, elsewhere)
    if not found:
        advice = _with_offer(tr("No memory matches. Try other words, or `mematrix list`."))
        return _nothing(every.view, advice + hint, budget, elsewhere)
    is_weak = not any(memory.match == "strong" for memory in found)
    note = _with_offer(tr("No strong match, so these may be beside the point.")) if is_weak else ""
    note = _if_room(note + hint, budget)
    room = budget and budget - size(note)
    kept, text = fit(partial(lay_out_results, found), len(found), room, tr("Raise the budget to see them."))
    if track:
        # Search by meaning always has ten results to give, so a weak one far down says nothing about its use.
        count_use(caller, [one.id for at, one in enumerate(kept) if one.match == "strong" or at < _WEAK_HITS])
    return Recalled(tuple(kept), len(found) - len(kept), text + note, elsewhere)


def _matches_elsewhere(view: View, query: str, wanted: Filter, limit: int) -> int:
    """How many of other projects' memories would have been answers, had the view seen them."""
    from mematrix.search.candidates import unseen_projects

    if not unseen_projects(view):
        return 0
    results = search(view.reaching(view.reach | Reach.OTHER_PROJECTS), query, wanted, limit)
    return sum(not view.sees(one.record) for at, one in enumerate(results) if one.match == "strong" or at == 0)


def _left_out(caller: Caller, number: int) -> str:
    if not number:
        return ""
    flag = "--all-projects" if caller.is_person else "all_projects"
    return plural(
        number,
        "Left out: {n} memory of other projects, which `{flag}` includes.\n",
        "Left out: {n} memories of other projects, which `{flag}` includes.\n",
        flag=flag,
    )


def _if_room(note: str, budget: int | None) -> str:
    return note if budget is None or size(note) < budget / 3 else ""


def _with_offer(advice: str) -> str:
    from mematrix.search.model.files import is_on

    offer = "" if is_on() else tr("`mematrix semantic on` makes search go by meaning too.")
    return f"{sentences(advice, offer)}\n"


def _briefing(
    caller: Caller, every: AllProjects, wanted: Filter, *, every_day: bool, limit: int | None, budget: int | None
) -> Recalled:
    from mematrix.features.briefing import opening  # a query starts sooner without it

    view, undated = every.view, replace(wanted, since=None, until=None)
    has_window = not (every_day or wanted.since or wanted.until)
    own = opening.everything_in(view.reaching(Reach.OWN), wanted, has_window=has_window)
    ours = list(filter(view.reaching(view.reach | Reach.MASKED).sees, own))
    elsewhere = len(opening.contents(view, own).records) - len(opening.contents(view, ours).records)
    held = opening.contents(view, opening.without_secrets(caller, view, ours) + every.other_workspaces(undated))
    if not held.records and not held.other_branches:
        advice = tr("No memory passes these filters.\n")
        if has_window and undated == EVERYTHING:
            days = opening.BRIEFING_DAYS
            advice = tr("Nothing from the last {n} days. `mematrix recall all` goes further back.\n", n=days)
        return _nothing(view, opening.held_back_note(view) or _left_out(caller, elsewhere) or advice, budget, elsewhere)
    with speaking(ENGLISH):
        hint = _left_out(caller, elsewhere)
    note = _if_room(hint and f"\n{hint}", budget)
    present = every.present if every.is_wanted else None
    kept, text = opening.brief(view, held, budget and budget - size(note), limit, present)
    return Recalled(tuple(kept), len(held.records) - len(kept), text + note, elsewhere)


def _nothing(view: View, advice: str, budget: int | None, elsewhere: int) -> Recalled:
    text = advice if view.queries.has_any_live() else tr(_FIRST_STEPS)
    return Recalled((), 0, text if budget is None or size(text) <= budget else "", elsewhere)
