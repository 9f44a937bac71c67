"""`activity`: the journal's lines, with the memories that they name as this reader may see them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from typing import Any

from mematrix.features.activity.commits import Commit, recent_commits
from mematrix.features.caller import Caller
from mematrix.features.projects.all_projects import AllProjects, usual_reach
from mematrix.language.dates import When, parse_moment
from mematrix.language.secrets import mask_secrets
from mematrix.ledger.gate import Reach
from mematrix.ledger.history import as_event, is_gone
from mematrix.ledger.view import View
from mematrix.model.memory import Memory
from mematrix.model.place import Place
from mematrix.model.record import ArchiveEvent, Record
from mematrix.project import known
from mematrix.project.finding import find_project


@dataclass(frozen=True, slots=True)
class Happening:
    at: str
    event: str  # given, held or blocked; or a change, such as added, edited, forgotten, removed or switched
    agent: str | None
    session: str | None
    moment: str | None
    by: str | None  # who made a change, if that is known
    memory: Memory | None = None  # as it reads now. Its text is empty if the words are gone.
    via: str | None = None  # "git" or "file", for a change that no command made on this machine
    project: str | None = None
    bytes: int | None = None  # of all that the agent was told at once
    more: int | None = None  # further memories of the same change, which are not listed
    edited_since: bool = False  # so it may not have read the same then


@dataclass(frozen=True, slots=True)
class Activity:
    events: tuple[Happening, ...]  # the newest first
    elsewhere: int = field(default=0, repr=False)  # lines of other projects that were left out


def activity(
    caller: Caller, session: str | None, agent: str | None, since: When | None, *, all_projects: bool
) -> Activity:
    first_day = str(parse_moment(since, caller.now()).date()) if since else ""
    # Looking at the stores comes first, since that is when a pull is noticed.
    view = AllProjects(caller, Reach.MASKED | usual_reach(caller), is_wanted=all_projects).view
    entries = list(caller.journal.entries(view.now))
    reader = _Reader(caller, view, entries)
    events: list[Happening] = []
    elsewhere = 0
    for position, entry in enumerate(entries):
        if agent and entry.get("agent") != agent.lower():
            continue
        if session and not entry.get("session", "").startswith(session):
            continue
        if Reach.OTHER_PROJECTS in view.reach or reader.is_here(entry.get("root", "")):
            events += reader.happenings(entry, position)
        else:
            elsewhere += 1
    return Activity(tuple(one for one in reversed(events) if one.at >= first_day), elsewhere)


def last_arrival(caller: Caller, ids: set[str]) -> Happening | None:
    """When a hook last gave the memory with one of these ids to an agent."""
    entries = (one for one in caller.journal.entries(caller.now()) if "agent" in one)
    found = [one for one in entries if not ids.isdisjoint(one["ids"])]
    return _happening(found[-1]) if found else None


def _happening(entry: dict[str, Any]) -> Happening:
    names = ("agent", "session", "moment", "by", "via", "bytes", "more")
    details: dict[str, Any] = {name: entry.get(name) or None for name in names}
    at = datetime.fromisoformat(entry["at"]).isoformat(timespec="milliseconds")
    return Happening(at, entry["event"], **details, project=os.path.basename(entry.get("root", "")) or None)


class _Reader:
    def __init__(self, caller: Caller, view: View, entries: list[dict[str, Any]]) -> None:
        self._caller, self._here = caller, view
        self._view, self._record = cache(self._view_at), cache(self._find)
        self._commits, self._memory = cache(recent_commits), cache(_presented)
        self.is_here = cache(self._is_here)
        self._told: set[tuple[str, str, Commit | None]] = set()
        self._words = {
            memory_id: Record(memory_id, **{**one, "place": Place(one["place"])})
            for entry in entries
            for memory_id, one in entry.get("words", {}).items()
        }
        edits = ((position, entry) for position, entry in enumerate(entries) if entry["event"] == "edited")
        self._last_edits = {memory_id: position for position, entry in edits for memory_id in entry["ids"]}

    def _is_here(self, root: str) -> bool:
        """The user's own store has no root, and a project's other worktrees have roots of their own."""
        here = self._here.here
        if root in ("", here.root):
            return True
        project = find_project(root, self._caller.store.folder) if os.path.isdir(root) else None
        return here.owns(project.label() if project else known.label_at(self._caller.store.folder, root))

    def _view_at(self, root: str) -> View:
        if os.path.isdir(root) and (project := find_project(root, self._caller.store.folder)):
            return self._caller.view(self._here.reach, project=project)
        return self._here

    def _find(self, view: View, memory_id: str) -> Record:
        for lines, events in view.queries.named_by(memory_id):
            if found := lines or [one for one in events if not is_gone(view, one)]:
                return max(found, key=lambda one: one.written)
        return self._words.get(memory_id) or Record(memory_id)

    def happenings(self, entry: dict[str, Any], position: int) -> Iterator[Happening]:
        view, common = self._view(entry.get("root", "")), _happening(entry)
        if common.agent and not entry["ids"]:
            yield common
        # A project's line may use a personal memory's id, and must not pass for that memory.
        taken = view.queries.personal_ids(*entry["ids"]) if common.project and not common.agent else ()
        for memory_id in entry["ids"]:
            record = self._record(view, f"project-{memory_id}" if memory_id in taken else memory_id)
            if view.sees(record):
                memory, is_edited = self._memory(view, record), self._last_edits.get(memory_id, 0) > position
                yield replace(self._attributed(view, common, record), memory=memory, edited_since=is_edited)

    def _attributed(self, view: View, change: Happening, record: Record) -> Happening:
        """What git brought is its commit's author's doing, the first time. Anything else came with a checkout."""
        if change.via != "git" or not view.project or (commits := self._commits(view.project.store)) is None:
            self._told.add((record.id, change.event, None))
            # Any teammate's agent signs as "user" or by its own name, which would be taken for the reader's.
            is_unsure = change.via and change.project
            return replace(change, by=None if is_unsure else mask_secrets(change.by or "") or None)
        was_done_here = (record.id, change.event, None) in self._told
        for commit in commits:
            key = record.id, change.event, commit
            is_known = key in self._told or (was_done_here and commit.author == view.presenter.me)
            if not is_known and commit.made(change.event, record):
                self._told.add(key)
                return replace(change, by=commit.author)
        return replace(change, event="switched", by=None)


def _presented(view: View, record: Record) -> Memory:
    return view.presenter.memory(record, as_event(view, record) if isinstance(record, ArchiveEvent) else None)
