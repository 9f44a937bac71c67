"""One session cut down to a budget, for an agent that has to carry on with it."""

import os
from collections.abc import Callable, Collection, Iterable
from functools import cache
from itertools import islice

from mematrix.features.sessions.record import Excerpt, entry
from mematrix.features.sessions.transcripts.formats.tools import task_list
from mematrix.features.sessions.transcripts.model import SPEECH, SessionEvent
from mematrix.features.sessions.transcripts.speech import masked, shortened, without_pastes
from mematrix.language.text import count, size

_LAST_ANSWERS = 3
_LINE_BYTES = 200
_GAP_BYTES = 36  # kept for a line that says how many turns were left out
_SMALLEST = 80


class Digest:
    """`excerpts` are the turns in their order and then the rest; `parts` are the same as text."""

    def __init__(self, events: list[SessionEvent], folder: str, room: int, spell_time: Callable[[float], str]) -> None:
        self._events, self._folder, self._spell_time = events + task_list(events), folder, spell_time
        self._room = self._whole = room - _GAP_BYTES
        self._turns = [event for event in events if event.role in SPEECH]
        self._kept: dict[SessionEvent, Excerpt] = {}
        self._without_pastes = cache(without_pastes)  # a long paste is slow to go through
        self._choose()
        self.excerpts: list[Excerpt] = []
        self.parts: list[str] = []
        self.omitted = sum(turn not in self._kept for turn in self._turns)
        self._lay_out()

    def _of(self, role: str) -> list[SessionEvent]:
        """Newest first."""
        return [event for event in reversed(self._events) if event.role == role]

    def _choose(self) -> None:
        """The most needed comes first. Each takes at most its share, so that one long turn can't crowd out the rest."""
        asked, answers = self._of("person"), self._of("agent")
        for events, share in (
            (asked[:1], 0.2),
            (asked[-1:], 0.15),
            (answers[:1], 0.15),
            (self._of("steps")[:1], 0.1),
            (self._of("plan")[:1], 0.2),
        ):
            self._keep(events, share)
        edited = self._paths("edit")
        self._keep_list("edit", edited, 0.08)
        self._keep_list("command", list(dict.fromkeys(event.text for event in self._of("command"))), 0.08)
        self._keep(asked[:6], 0.06)
        self._keep(answers[:_LAST_ANSWERS], 0.06)
        self._keep(asked, 0.06)
        self._keep_list("read", [path for path in self._paths("read") if path not in edited], 0.05)
        # With room to spare, give what was shortened more of it, and then add earlier answers.
        for event in list(self._kept):
            if event.role in (*SPEECH, "plan", "steps"):
                self._keep([event], 0.4, again=True)
        self._keep(answers, 0.06)

    def _keep(self, events: Iterable[SessionEvent], share: float, *, again: bool = False) -> None:
        """Keep them in order until one doesn't fit."""
        most = max(int(self._whole * share), _SMALLEST)
        for event in events:
            if event in self._kept and not again:
                continue
            text = event.masked()
            if event.role == "person" and size(text) > most and size(own := self._without_pastes(text)) > _SMALLEST:
                text = own
            if not self._add(event, shortened(text, most)):
                return

    def _add(self, event: SessionEvent, text: str) -> bool:
        excerpt = Excerpt(event.role, self._spell_time(event.at), text)
        earlier = self._kept.get(event)
        cost = size(entry(excerpt)) + (-size(entry(earlier)) if earlier else _GAP_BYTES)
        if cost > self._room:
            return False
        self._room -= cost
        self._kept[event] = excerpt
        return True

    def _paths(self, role: str) -> dict[str, None]:
        inside = os.path.join(self._folder, "")
        return dict.fromkeys(event.text.replace(inside, "", 1) for event in self._of(role))

    def _keep_list(self, role: str, newest_first: Collection[str], share: float) -> None:
        room = min(max(self._whole * share, _LINE_BYTES), self._room - 2 * _SMALLEST)
        lines = []
        for text in newest_first:
            line = shortened(" ".join(masked(text).split()), _LINE_BYTES)
            room -= size(line) + 3
            if room < 0:
                break
            lines.append(line)
        if not lines:
            return
        if left_out := len(newest_first) - len(lines):
            lines.append(f"[… {left_out:,} earlier]")
        self._add(self._of(role)[0], "\n".join(reversed(lines)))

    def _lay_out(self) -> None:
        skipped = 0
        rest = (event for role in ("plan", "steps", "edit", "read", "command") for event in islice(self._of(role), 1))
        for event in (*self._turns, None, *rest):
            if event and event not in self._kept:
                skipped += event.role in SPEECH
                continue
            if skipped:
                self.parts.append(f"({count(skipped, 'turn')} left out)\n")
                skipped = 0
            if event:
                self.excerpts.append(self._kept[event])
                self.parts.append(entry(self._kept[event]))
