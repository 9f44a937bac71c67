"""What an agent is told at each moment of a session, and how much. `tell` is the hook's one way in.

To add a moment, give `_Session` a method, list it in `_MOMENTS`, and name the agents' events in `hook/event.py`.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from mematrix.agents.registry import Agent
from mematrix.features.activity.use import count_use, keep_from_fading
from mematrix.features.briefing import framing, reminders
from mematrix.features.briefing.delivered import DeliveredLog, short_hash
from mematrix.features.briefing.places import top_of
from mematrix.features.briefing.reminders import key_of
from mematrix.features.briefing.watch import Watch, names_in
from mematrix.features.caller import Caller
from mematrix.language.prompts import persons_words
from mematrix.language.text import size
from mematrix.ledger.view import View
from mematrix.model.kinds import kind_named
from mematrix.model.limits import AGENT_BYTES
from mematrix.model.memory import Memory
from mematrix.model.record import Record

PROMPT_BYTES = 1500
PROMPT_MEMORIES = 3
_MOST_WARNINGS = 5

Told = tuple[list[Record], str]  # some memories, and the text that gives them


@dataclass(eq=False, repr=False, kw_only=True)
class Occasion:
    """One event of an agent's session, in our own terms."""

    moment: str
    agent: Agent
    session: str  # its id, which a subagent shares with its parent
    home: str | None
    log: DeliveredLog
    watches: list[Watch]  # one for each project that it concerns, the session's own first
    size_as_sent: Callable[[str], int]  # the bytes that a text takes in the agent's output shape
    is_event_named: bool  # false when a person runs the hook, to see what it says
    start_cause: str  # why a session starts, such as resume, clear or compact
    prompt: str
    prompt_id: str  # It differs when the same words are sent again.
    command: str
    failure: str  # what the command printed, if it may have failed
    lacks_briefing: bool  # the agent says that its history no longer holds ours
    subagent_type: str
    is_subagent_named: bool  # if not, `log` is its parent's


def tell(occasion: Occasion, warn: Callable[[str], None]) -> str:
    """The text for the agent, or nothing. Before a command, it is the reason to stop that. It changes no memory."""
    _keep_track(occasion)
    if occasion.moment not in _MOMENTS:
        return ""
    text = ""
    for watch in occasion.watches:
        room = AGENT_BYTES
        if text:
            room -= occasion.size_as_sent(text)
        caller = Caller(occasion.home, watch.folder)
        try:
            # Every memory that is given, or that stops a command, passes through here.
            session = _Session(occasion, caller, watch, room)
            told = _MOMENTS[occasion.moment](session)
            session.record(told)
            for _, part in told:
                text = f"{text}\n\n{part}".strip()
        finally:
            caller.release()
            caller.close()
            for sentence in caller.warnings[:_MOST_WARNINGS]:
                warn(sentence)
        if text and occasion.moment == "command":
            break
    return text


def _keep_track(occasion: Occasion) -> None:
    """Note what the event says about the session: what it has lost, where it is, and which prompt it is at."""
    moment, log = occasion.moment, occasion.log
    if moment == "compact":
        # The agents that we don't hook here start the session again afterwards, but Codex doesn't start a subagent.
        log.reset(lost_briefing="compact" in occasion.agent.hook_events or occasion.is_subagent_named)
    is_cleared = moment == "start" and occasion.agent.has_forgotten(occasion.start_cause)
    if is_cleared or (occasion.lacks_briefing and log.briefing is not None):
        log.reset()
    if moment in ("start", "prompt") or not log.folders:
        log.note_folder(occasion.watches[0].folder)
    if moment == "prompt" and occasion.prompt:
        log.note("prompt", short_hash(occasion.prompt), short_hash(occasion.prompt_id))


class _Session:
    """A session as one project sees it. `room` is what the other projects have left of the answer."""

    def __init__(self, occasion: Occasion, caller: Caller, watch: Watch, room: int) -> None:
        self.occasion, self.agent, self.log = occasion, occasion.agent, occasion.log
        self.caller, self.watch, self.room = caller, watch, room
        self.is_own = watch is occasion.watches[0]
        self._is_start_unproven = self.agent.unproven_file_hook and not self.agent.briefs_at_prompt
        self._project = short_hash(top_of(watch.folder))
        self._event = "given"
        self._briefed: set[str] = set()  # ids that came in a briefing, and so were not brought for any need

    def record(self, told: list[Told]) -> None:
        """Note for `activity` and `doctor` what has happened, and count each memory's use."""
        occasion, caller = self.occasion, self.caller
        if not (occasion.is_event_named or occasion.session):
            return  # A person has run the hook, to see what it says.
        caller.journal.note_run(self.agent.name)
        moment = "failure" if occasion.failure else occasion.moment
        where = {"agent": self.agent.name, "session": occasion.session[:100], "root": caller.here.root}
        for records, text in told:
            if text:
                ids = [record.id for record in records]
                caller.journal.add(caller.now(), event=self._event, moment=moment, ids=ids, bytes=size(text), **where)
                count_use(caller, [one for one in ids if one not in self._briefed])

    def start(self) -> list[Told]:
        if not self.is_own:
            return self._visit()
        if self.agent.briefs_at_prompt and self.occasion.is_event_named and self._has_hook("prompt"):
            return []
        is_continued = self.occasion.start_cause in ("resume", "fork")
        if is_continued and self.agent.keeps_briefing and self.log.briefing is not None:
            self._catch_up(briefs=False)
            return [self._news()]
        briefing = self._briefing(self.room, rules_only=self.occasion.is_subagent_named)
        if self._is_start_unproven:
            # This text may not arrive. So it doesn't count as given, and the rules come again.
            self.log.reset(lost_briefing=True)
        return [briefing]

    def subagent(self) -> list[Told]:
        if not self.caller.settings.is_on("hook.subagents"):
            return []
        # A subagent that inherits its parent's history gets the rules again.
        # Other types may be started without the project's context files.
        reads_context = self.occasion.subagent_type in ("general-purpose", "default")
        if not (self.occasion.is_subagent_named and self.is_own):
            return [self._opening(self.room, rules_only=True, reads_context=reads_context)]
        return [self._briefing(self.room, rules_only=True, reads_context=reads_context)]

    def prompt(self) -> list[Told]:
        told, prompt = [], persons_words(self.occasion.prompt)
        if prompt and self.caller.settings.is_on("hook.prompts"):
            view = self.caller.view()
            if records := reminders.for_prompt(self.caller, view, prompt):
                is_held = self._held_in_context(view)
                records = [record for record in records if not is_held(record)]
                title = self._titled("notes that may bear on this request")
                told.append(self._reminder(title, view, records, PROMPT_BYTES, PROMPT_MEMORIES))
        if self.is_own and (self.log.lost_briefing or (self.agent.briefs_at_prompt and self.log.briefing is None)):
            return [self._briefing_again(), *told]
        return [*self._visit(), *told]

    def command(self) -> list[Told]:
        if not (self.watch.is_stale or self.watch.guards):
            return []
        view = self._watched_view()
        guards = self.watch.stopping(self.log.stopped)
        records = {key_of(record): record for record in reminders.with_keys(view, (key for key, _, _ in guards))}
        if records:
            self.log.note("stopped", *records)
        # If the stop could not be noted, a command that is to be stopped once would be stopped for ever.
        guards = [guard for guard in guards if guard[0] in records and (guard[2] or guard[0] in self.log.stopped)]
        if not guards:
            return []
        patterns: dict[str, str] = {}
        for key, pattern, _ in sorted(guards, key=lambda guard: not guard[2]):
            patterns.setdefault(key, pattern)
        stops = [(view.presenter.memory(records[key]), pattern) for key, pattern in patterns.items()]
        is_final = any(is_block for _, _, is_block in guards)
        self._event = "blocked" if is_final else "held"
        text = framing.as_denial(stops, is_final=is_final)
        return [([records[key] for key in patterns], text)]

    def after_tool(self) -> list[Told]:
        view, told = self._watched_view(), []
        if self.occasion.failure and self.caller.settings.is_on("hook.failures"):
            records = reminders.for_failure(view, self.occasion.command, self.occasion.failure)
            title = self._titled("notes that may explain this command's error")
            told.append(self._reminder(title, view, records, PROMPT_BYTES, PROMPT_MEMORIES, repeats_briefing=True))
        records = reminders.for_files(view, self.watch.candidates, names_in(self.caller.here.root, self.watch.files))
        title = self._titled("notes on the files that you have just used")
        if self.is_own and self.log.lost_briefing:
            told.append(self._reminder(title, view, records, PROMPT_BYTES))
            return [self._briefing_again(), *told]
        return [*told, self._reminder(title, view, records, self.room)]

    def _watched_view(self) -> View:
        """The stores. If the list of their paths and patterns is out of date, it is made again."""
        if not self.watch.is_stale:
            return self.caller.view()
        stores = [store.folder for store in (self.caller.store, self.caller.workspace) if store]
        state = self.watch.state(stores)  # first, so that an edit made while we read shows next time
        view = self.caller.view()
        ties, guards = [], []
        if self.caller.settings.is_on("hook.files"):
            ties = [(key_of(one), glob) for one in reminders.tied_to_files(view) for glob in reminders.globs(one)]
        if self.caller.settings.is_on("hook.commands"):
            guards = reminders.guards(view)
        self.watch.renew(stores, state, self.caller.here.root, ties, guards)
        return view

    def _titled(self, title: str) -> str:
        """Another project's notes say whose they are, since they hold only there."""
        if self.is_own:
            return title
        return f"{title}, for the project in {self.caller.here.root}"

    def _visit(self) -> list[Told]:
        """The briefing of a project that the session has come to since it was briefed."""
        if self.log.briefing is None or self._project in self.log.visited or self.room < 2 * PROMPT_BYTES:
            return []
        self.log.note("visited", self._project)
        records, text = self._opening(self.room, rules_only=self.occasion.is_subagent_named, is_visit=True)
        self.log.claim([key_of(record) for record in records])
        return [(records, text)]

    def _news(self) -> Told:
        """What a briefing would now say that the session has not had, the most needed first."""
        self.log.note("visited", self._project)
        records, _ = self._opening(self.room, rules_only=self.occasion.is_subagent_named)
        records.sort(key=lambda one: (not one.pinned, -kind_named(one.kind).weight))
        return self._reminder("more of the user's memory", self.caller.view(), records, self.room)

    def _briefing_again(self) -> Told:
        # An agent whose start is unproven has been given the whole briefing already, and may well still hold it.
        return self._briefing(self.room, rules_only=self.occasion.is_subagent_named or self._is_start_unproven)

    def _briefing(self, room: int, *, rules_only: bool = False, reads_context: bool = True) -> Told:
        self.log.note("visited", self._project)
        ending = "" if rules_only else self._catch_up(briefs=True)
        while True:
            records, text = self._opening(room, rules_only=rules_only, reads_context=reads_context, ending=ending)
            keys = [key_of(record) for record in records]
            self.log.note("briefing", *keys)
            # Copilot runs the first prompt's hook at the same time. If that one gave any of these, we choose again.
            if self.log.extras.keys().isdisjoint(keys):
                return records, text

    def _catch_up(self, *, briefs: bool) -> str:
        from mematrix.features.briefing.opening import catch_up

        return catch_up(self.caller, briefs=briefs)

    def _opening(
        self, most: int, *, rules_only: bool, reads_context: bool = True, is_visit: bool = False, ending: str = ""
    ) -> Told:
        from mematrix.features.briefing.opening import BRIEFING_DAYS, opening  # The file hook is quicker without it.

        if most < PROMPT_BYTES:
            return [], ""
        paths_come_later = (
            self.caller.settings.is_on("hook.files") and self._has_hook("file") and not self.agent.unproven_file_hook
        )
        view = self.caller.view(recent_days=BRIEFING_DAYS)
        had, framed = set(self.log.extras), framing.as_briefing
        if is_visit:
            had, framed = self.log.keys, partial(framing.as_visit, self.caller.here.root)
        is_held, in_context = self._held_in_context(view), list[Record]()

        def leave_out(record: Record) -> bool:
            if paths_come_later and record.paths and not record.pinned:
                return True
            if is_visit and not view.is_here(record):
                return True
            if reads_context and is_held(record):
                in_context.append(record)
                return True
            return key_of(record) in had

        # JSON's escapes take room too: a few in a hundred bytes as a rule, but up to as much again.
        room = most - self.occasion.size_as_sent(framed(f" {ending}"))
        budget = room * 97 // 100
        while True:
            records, body = opening(self.caller, view, budget, leave_out=leave_out, rules_only=rules_only)
            if (rules_only or is_visit) and not body:
                return records, ""
            text = framed(body + ending)
            excess = self.occasion.size_as_sent(text) - most
            if excess <= 0:
                self._briefed.update(record.id for record in records)
                keep_from_fading(self.caller, view, [*records, *in_context])
                return records, text
            budget = budget * room // (room + excess) - 100

    def _held_in_context(self, view: View) -> Callable[[Record], bool]:
        """Whether the agent has read a memory in its context files. They don't say when one is stale, so we do."""
        from mematrix.features.briefing.context_files import ContextFiles  # The file hook is quicker without it.

        # An agent reads the files of the project in which it was started, and no other's.
        has_started_here = self.is_own and self.log.folders[:1] in ([], [self.watch.folder])
        root = self.caller.here.root if self.caller.workspace and has_started_here else None
        files = ContextFiles(self.agent, root, self.caller.cwd, os.environ)
        return lambda record: files.holds(record) and not view.presenter.stale(record)

    def _reminder(
        self,
        title: str,
        view: View,
        records: Sequence[Record],
        room: int,
        most: int | None = None,
        *,
        repeats_briefing: bool = False,
    ) -> Told:
        """As many of these as fit whole, less those that the session has had."""
        room = min(room, self.room)
        items: dict[str, tuple[Memory, str]] = {}
        had = self.log.keys
        had_ids = {key.rpartition(":")[0] for key in had}
        by_key = {key_of(record): record for record in records}
        if repeats_briefing:  # An agent that has just run into a pitfall did not heed it there. It is told once more.
            by_key = {f"{key}+" if key in (self.log.briefing or ()) else key: one for key, one in by_key.items()}
        for key, record in by_key.items():
            if len(items) == most or len(record.text) >= room or key in had:
                continue
            # The agent still has the old words, so it is told which no longer hold.
            old = record.replaces if record.replaces in had_ids and not view.get(record.replaces) else ""
            memory = view.presenter.memory(record)
            items[key] = memory, framing.reminder_item(memory, old)
            if self.occasion.size_as_sent(framing.as_reminder(title, list(items.values()))) > room:
                del items[key]
        ours = set(items)
        if self.agent.keeps_text_of(self.occasion.moment):
            ours = self.log.claim(list(items))
        text = framing.as_reminder(title, [item for key, item in items.items() if key in ours])
        if text:
            self.room -= self.occasion.size_as_sent(text)
        return [record for key, record in by_key.items() if key in ours], text

    def _has_hook(self, moment: str) -> bool:
        return self.agent.runs_hook(moment, os.environ)


_MOMENTS = {
    "start": _Session.start,
    "subagent": _Session.subagent,
    "prompt": _Session.prompt,
    "command": _Session.command,
    "file": _Session.after_tool,
    "failure": _Session.after_tool,
}
