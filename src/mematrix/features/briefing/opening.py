"""The briefing, for `recall` and for the start of an agent's session. The hook loads this, so it imports little."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache

from mematrix.features.briefing.layout import Briefing, is_handoff
from mematrix.features.caller import Caller
from mematrix.i18n import ENGLISH, listed, plural, sentences, speaking, tr
from mematrix.language.text import age, one_line, size
from mematrix.ledger.gate import Reach
from mematrix.ledger.view import View, in_file_order
from mematrix.model.filters import Filter
from mematrix.model.kinds import HANDOFF, kind_named
from mematrix.model.memory import Memory
from mematrix.model.record import Record
from mematrix.project.finding import Project
from mematrix.project.following import finished_branches
from mematrix.project.identity import path_id
from mematrix.render.fitting import Rendered, fit
from mematrix.render.shares import is_diary
from mematrix.render.subjects import subjects
from mematrix.store.disk.folders import has_remote
from mematrix.store.index.shortlist import shortlist

BRIEFING_DAYS = 30
_NAMED_HANDOFFS = 5
_MOST_RECALLED = 100
_HOW = "Search with `mematrix recall QUERY`, or run `mematrix recall` for all."


def handoff_key(here: Project) -> str:
    """One handoff is open for each branch, or else for each worktree. No branch name can hold a space."""
    repository = here.repository
    if repository and (branch := repository.branch):
        return branch
    if repository and repository.folder != repository.common:
        return f"worktree {path_id(repository.root)}"
    return "no branch"


def unfinished(here: Project, handoffs: list[Record]) -> list[Record]:
    """Without those whose branch was deleted or merged."""
    if not (handoffs and here.repository):
        return handoffs
    made_here = {one.key for one in handoffs if here.was_here(one.project)}
    finished = finished_branches(here.repository, {one.key for one in handoffs}, made_here)
    return [one for one in handoffs if one.key not in finished]


def other_branches(view: View, handoffs: list[Record]) -> str:
    newest = sorted(handoffs, key=lambda record: -record.written)
    names = [
        f"{one.key} ({one.source}, {age(view.now - (one.at or view.now))}, {one.id})"
        for one in newest[:_NAMED_HANDOFFS]
    ]
    if not names:
        return ""
    if len(newest) > len(names):
        names.append(tr("and {number} more", number=len(newest) - len(names)))
    advice = tr("`show ID` reads one, and `forget ID` closes it.")
    return one_line(sentences(tr("Handoffs open on other branches: {names}.", names=listed(names)), advice))


def catch_up(caller: Caller, *, briefs: bool = True) -> str:
    """Take what is new from the remote, if there is one. Returns what the briefing ends with in that case."""
    if not has_remote(caller.store.folder):
        return ""
    from mematrix.store.disk import remote

    remote.catch_up(caller.store)
    if not briefs:
        return ""
    with speaking(ENGLISH):
        return f"\n{remote.briefing_note(caller.store, caller.now().timestamp())}"


def held_back_note(view: View) -> str:
    if not (number := len(view.held_back())):
        return ""
    cause = plural(
        number,
        "Held back: {n} imported memory that the source file no longer says.",
        "Held back: {n} imported memories that the source file no longer says.",
    )
    return sentences(cause, tr("`mematrix review` lists what is held back, and `mematrix refresh ID` keeps one.\n"))


@dataclass(eq=False, repr=False)
class Contents:
    """What a briefing is made from."""

    records: list[Record]
    other_branches: list[Record]  # this project's handoffs there
    unread: int = 0  # further memories that belong in it, but were not loaded because they could not fit


def contents(view: View, records: list[Record], unread: int = 0) -> Contents:
    # Another project's state or handoff is not true of this one.
    records = [record for record in in_file_order(records) if not (record.key and view.is_elsewhere(record))]
    key = handoff_key(view.here) if any(map(is_handoff, records)) else ""
    away = unfinished(view.here, [record for record in records if is_handoff(record) and record.key != key])
    return Contents([one for one in records if not is_handoff(one) or one.key == key], away, unread)


def everything_in(view: View, wanted: Filter, *, has_window: bool) -> list[Record]:
    """All that `recall` briefs on. Dates narrow the timeline alone."""
    undated = replace(wanted, since=None, until=None)
    since = wanted.since
    if has_window:
        since = view.now.date() - timedelta(BRIEFING_DAYS)
    records = view.select(replace(undated, lasting=True)) + view.select(replace(undated, days=(since, wanted.until)))
    if has_window and since:
        records += view.select(replace(undated, days=(None, since - timedelta(1)), ageless=True))
    return records


def without_secrets(caller: Caller, view: View, records: list[Record]) -> list[Record]:
    """Of this project's records, those that the view sees. The user is told of the others, so as to mend them."""
    if secrets := [record for record in records if not view.sees(record)]:
        first = secrets[0]
        cause = plural(
            len(secrets),
            "{n} memory left out for holding what seems to be {sort}.",
            "{n} memories left out for holding what seems to be {sort}.",
            sort=tr(first.secret),
        )
        caller.notice("secret-left-out", cause, tr("Run `mematrix doctor`."), first.path, first.line)
    return list(filter(view.sees, records))


@speaking(ENGLISH)
def brief(
    view: View,
    held: Contents,
    budget: int | None,
    limit: int | None = None,
    present: Callable[[Record], Memory] | None = None,
) -> Rendered:
    """Give `present` if other projects' workspaces may be among the records."""

    def is_elsewhere(record: Record) -> bool:
        if record.project:
            return view.is_elsewhere(record)
        return bool(present) and record.is_shared and view.index_for(record) is not view.project

    briefing = Briefing(
        held.records, view.now, present or view.presenter.memory, is_elsewhere, lambda one: view.tallies.of(one)[0]
    )
    others = f"\n{other_branches(view, held.other_branches)}\n" if held.other_branches else ""
    if held_back := held_back_note(view):
        others += f"\n{held_back}"

    def lay_out(room: float) -> Rendered:
        note = others if size(others) <= room / 3 else ""
        kept, text = briefing.lay_out(room - size(note), limit)
        return kept, text + note

    def about(kept: list[Memory], room: float) -> str:
        ids = {memory.id for memory in kept}
        rest = [record for record in held.records if record.id not in ids and not is_elsewhere(record)]
        return subjects(
            sorted(rest, key=lambda record: (is_diary(record), not kind_named(record.kind).is_urgent)), room
        )

    return fit(
        lay_out, len(held.records) + held.unread, budget, _HOW, about, sum(len(one.text) for one in held.records)
    )


def opening(
    caller: Caller, view: View, budget: int, *, leave_out: Callable[[Record], bool], rules_only: bool = False
) -> tuple[list[Record], str]:
    """What an agent is told at the start of a session, and the records in it. It loads only what could fit."""
    since = view.now.date() - timedelta(BRIEFING_DAYS)
    numbers, total = shortlist(
        view.queries.bases(),
        since,
        cache(lambda label: view.here.owns(label) or view.here.is_inside(label)),
        rules_only=rules_only,
    )
    found, unread = list(view.reaching(Reach.MASKED).by_numbers(numbers).values()), total - len(numbers)
    if unread and not rules_only:
        recalled = view.queries.live_with_ids(*view.tallies.all.most_used(_MOST_RECALLED))
        ids = {record.id for record in found}
        wanted = (one for one in recalled if not (one.id in ids or is_diary(one)))
        more = [one for one in wanted if view.is_current(one) and one.kind != HANDOFF]
        found += more
        unread = max(unread - len(more), 0)
    held = contents(view, [record for record in without_secrets(caller, view, found) if not leave_out(record)], unread)
    if not (held.records or held.other_branches):
        return [], "" if rules_only else held_back_note(view)
    kept, text = brief(view, held, budget)
    ids = {memory.id for memory in kept}
    return [record for record in held.records if record.id in ids], text
