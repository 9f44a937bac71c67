"""What an agent is told at each moment of a session, and how much. `tell` is the hook's one way in.

To add a moment, give `_Session` a method, list it in `_MOMENTS`, and name the agents' events in `hook/event.py`.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mematrix.agents.registry import Agent
from mematrix.features.briefing import framing, reminders
from mematrix.features.briefing.delivered import DeliveredLog
from mematrix.features.briefing.reminders import key_of
from mematrix.features.briefing.watch import Watch, names_in
from mematrix.features.caller import Caller
from mematrix.ledger.view import View
from mematrix.model.limits import AGENT_BYTES
from mematrix.model.memory import Memory
from mematrix.model.record import Record

PROMPT_BYTES = 1500
PROMPT_MEMORIES = 3
_MOST_WARNINGS = 5


@dataclass(eq=False, repr=False, kw_only=True)
class Occasion:
    """One event of an agent's session, in our own terms."""

    moment: str
    agent: Agent
    home: str | None
    folder: str | None
    log: DeliveredLog
    watch: Watch
    size_as_sent: Callable[[str], int]  # the bytes that a text takes in the agent's output shape
    is_event_named: bool  # false when a person runs the hook, to see what it says
    start_cause: str  # why a session starts, such as resume, clear or compact
    prompt: str
    lacks_briefing: bool  # the agent says that its history no longer holds ours
    subagent_type: str
    is_subagent_named: bool  # if not, `log` is its parent's


def tell(occasion: Occasion, warn: Callable[[str], None]) -> str:
    """The text for the agent, or nothing. It changes no memory."""
    if occasion.moment == "compact":
        # The agents that we don't hook here start the session again afterwards.
        occasion.log.reset(lost_briefing="compact" in occasion.agent.hook_events)
    if occasion.moment not in _MOMENTS:
        return ""
    caller = Caller(occasion.home, occasion.folder)
    try:
        return _MOMENTS[occasion.moment](_Session(occasion, caller))
    finally:
        caller.release()
        caller.close()
        for sentence in caller.warnings[:_MOST_WARNINGS]:
            warn(sentence)


class _Session:
    def __init__(self, occasion: Occasion, caller: Caller) -> None:
        self.occasion, self.agent, self.log, self.caller = occasion, occasion.agent, occasion.log, caller

    def start(self) -> str:
        cause = self.occasion.start_cause
        if cause in ("compact", "clear"):
            self.log.reset()
        if self.agent.briefs_at_prompt and self.occasion.is_event_named and self._has_hook("prompt"):
            return ""
        if cause == "resume" and self.agent.keeps_briefing and self.log.briefing is not None:
            records, _ = self._opening(AGENT_BYTES)
            return self._reminder("more of the user's memory", self.caller.view(), records, AGENT_BYTES)
        return self._briefing(AGENT_BYTES)

    def subagent(self) -> str:
        if not self.caller.settings.is_on("hook.subagents"):
            return ""
        # Other types may be started without the project's context files.
        reads_context = self.occasion.subagent_type in ("general-purpose", "default")
        if not self.occasion.is_subagent_named:
            return self._opening(AGENT_BYTES, rules_only=True, reads_context=reads_context)[1]
        return self._briefing(AGENT_BYTES, rules_only=True, reads_context=reads_context)

    def prompt(self) -> str:
        if self.occasion.lacks_briefing and self.log.briefing:
            self.log.reset()
        text, prompt = "", framing.without_our_notes(self.occasion.prompt)
        if prompt.strip() and self.caller.settings.is_on("hook.prompts"):
            view = self.caller.view()
            records = reminders.for_prompt(self.caller, view, self.agent, prompt)
            text = self._reminder("notes that may bear on this request", view, records, PROMPT_BYTES, PROMPT_MEMORIES)
        if self.log.lost_briefing or (self.agent.briefs_at_prompt and self.log.briefing is None):
            return self._after_briefing(text)
        return text

    def file(self) -> str:
        watch = self.occasion.watch
        view = self._renew(watch) if watch.candidates is None else self.caller.view()
        records = reminders.for_files(view, watch.candidates or (), names_in(self.caller.here.root, watch.files))
        title = "notes on the files that you have just used"
        if self.log.lost_briefing:
            return self._after_briefing(self._reminder(title, view, records, PROMPT_BYTES))
        return self._reminder(title, view, records, AGENT_BYTES)

    def _renew(self, watch: Watch) -> View:
        """Read the stores, and note from them which paths have memories."""
        stores = [store.folder for store in (self.caller.store, self.caller.workspace) if store]
        state = watch.state(stores)  # first, so that an edit made while we read shows next time
        view = self.caller.view()
        ties = []
        if self.caller.settings.is_on("hook.files"):
            ties = [(key_of(one), glob) for one in reminders.tied_to_files(view) for glob in reminders.globs(one)]
        watch.renew(stores, state, self.caller.here.root, ties)
        return view

    def _after_briefing(self, reminder: str) -> str:
        if not reminder:
            return self._briefing(AGENT_BYTES)
        briefing = self._briefing(AGENT_BYTES - self.occasion.size_as_sent(reminder))
        return f"{briefing}\n\n{reminder}".lstrip()

    def _briefing(self, room: int, *, rules_only: bool = False, reads_context: bool = True) -> str:
        while True:
            records, text = self._opening(room, rules_only=rules_only, reads_context=reads_context)
            keys = [key_of(record) for record in records]
            self.log.note_briefing(keys)
            # Copilot runs the first prompt's hook at the same time. If that one gave any of these, we choose again.
            if self.log.extras.keys().isdisjoint(keys):
                return text

    def _opening(self, most: int, *, rules_only: bool = False, reads_context: bool = True) -> tuple[list[Record], str]:
        from mematrix.features.briefing.opening import BRIEFING_DAYS, opening  # The file hook is quicker without it.

        paths_come_later = (
            self.caller.settings.is_on("hook.files") and self._has_hook("file") and not self.agent.unproven_file_hook
        )
        view, had = self.caller.view(recent_days=BRIEFING_DAYS), self.log.extras
        is_held = reminders.held_in_context(self.caller, view, self.agent)

        def leave_out(record: Record) -> bool:
            if paths_come_later and record.paths and not record.pinned:
                return True
            return key_of(record) in had or (reads_context and is_held(record))

        # JSON's escapes take room too: a few in a hundred bytes as a rule, but up to as much again.
        room = most - self.occasion.size_as_sent(framing.as_briefing(""))
        budget = room * 97 // 100
        while True:
            records, body = opening(self.caller, view, budget, leave_out=leave_out, rules_only=rules_only)
            if not body:
                return records, ""
            text = framing.as_briefing(body)
            excess = self.occasion.size_as_sent(text) - most
            if excess <= 0:
                return records, text
            budget = budget * room // (room + excess) - 100

    def _reminder(self, title: str, view: View, records: Sequence[Record], room: int, most: int | None = None) -> str:
        """As many of these as fit whole, less those that the session has had."""
        items: dict[str, tuple[Memory, str]] = {}
        had = self.log.keys
        had_ids = {key.rpartition(":")[0] for key in had}
        for record in records:
            key = key_of(record)
            if len(items) == most or len(record.text) >= room or key in had:
                continue
            # The agent still has the old words, so it is told which no longer hold.
            old = record.replaces if record.replaces in had_ids and not view.get(record.replaces) else ""
            memory = view.presenter.memory(record)
            items[key] = memory, framing.reminder_item(memory, old)
            if self.occasion.size_as_sent(framing.as_reminder(title, list(items.values()))) > room:
                del items[key]
        ours = self.log.claim(list(items))
        return framing.as_reminder(title, [item for key, item in items.items() if key in ours])

    def _has_hook(self, moment: str) -> bool:
        return self.agent.runs_hook(moment, os.environ)


_MOMENTS = {"start": _Session.start, "subagent": _Session.subagent, "prompt": _Session.prompt, "file": _Session.file}
