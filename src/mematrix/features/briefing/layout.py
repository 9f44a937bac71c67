"""Laying memories out as Markdown, within a budget."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

from mematrix.i18n import tr
from mematrix.language.text import age, escape_invisible, one_line, size
from mematrix.model.kinds import HANDOFF, KINDS, kind_named
from mematrix.model.memory import Memory
from mematrix.model.record import Record
from mematrix.render import lines
from mematrix.render.fitting import Rendered
from mematrix.render.outline import Order, Outline, Titles, subheadings
from mematrix.render.shares import is_diary, share_out

# The parts of a briefing in their order. Most are kinds, and the others have their titles here.
_PARTS = ("rule", "rejected", "user", "state", "bug", "decision", "convention", "fact", "diary", "elsewhere")
_TITLES = {name: kind.title for name, kind in KINDS.items()}
_TITLES |= {"user": "About the user", "diary": "Timeline", "elsewhere": "Another project"}
_HANDOFF_SHARE = 0.65
_LONGEST_NAME = 16


def handoff_title(record: Record, now: datetime) -> str:
    when = age(now - record.at) if record.at else tr("undated")
    return tr("Open handoff from {who}, {when}", who=one_line(record.source), when=when)


def is_handoff(record: Record) -> bool:
    """A handoff is personal. A repository's line that claims to be one is shown as any other of its facts."""
    return record.kind == HANDOFF and not record.is_shared


def _heading(titles: Titles) -> str:
    line = lines.heading_line(len(titles) + 1, titles[-1])
    return f"\n{line}\n" if len(titles) == 1 else f"{line}\n"


class _Sheet:
    """Whole memories under their headings and subheadings, within a number of bytes and of memories."""

    def __init__(self, room: float, limit: int | None) -> None:
        self.room, self.places_left = room, limit
        self._outline = Outline()
        self._items: dict[Order, tuple[Memory, str]] = {}

    def add(self, titles: Titles, order: Order, memory: Memory, text: str) -> int:
        """The bytes taken, or 0 if it does not fit."""
        needed = size(text) + 1 + sum(size(_heading(path)) for path in self._outline.unopened(titles))
        if needed > self.room or self.places_left == 0:
            return 0
        self.room -= needed
        if self.places_left:
            self.places_left -= 1
        self._outline.add(titles, order)
        self._items[order] = memory, text
        return needed

    def render(self) -> Rendered:
        memories: list[Memory] = []
        parts = []
        for titles, orders in self._outline.sections():
            entries = [self._items[order] for order in orders]
            memories += (memory for memory, _ in entries)
            parts += [_heading(titles), *(f"{text}\n" for _, text in entries)]
        return memories, "".join(parts).lstrip("\n")


class Briefing:
    """All that an agent should know at the start. `records` are in file order, and keep it under each heading."""

    def __init__(
        self,
        records: Sequence[Record],
        now: datetime,
        present: Callable[[Record], Memory],
        is_elsewhere: Callable[[Record], bool],
        hits: Callable[[Record], int],
    ) -> None:
        self._now, self._present, self._is_elsewhere, self._hits = now, present, is_elsewhere, hits
        self._handoffs = [record for record in records if is_handoff(record)]
        self._ours = [record for record in records if not (is_handoff(record) or is_elsewhere(record))]
        self._others = [record for record in records if not is_handoff(record) and is_elsewhere(record)]
        newest_first = sorted({record.topic for record in self._ours if is_diary(record)}, reverse=True)
        self._day_order = {day: position for position, day in enumerate(newest_first)}
        sources = Counter(lines.short_source(record.source) for record in self._ours)
        # The usual one is named outside any heading, so a repository must not be able to put a sentence there.
        names = (name for name in sources if name != "imported" and len(name) <= _LONGEST_NAME and " " not in name)
        self._usual_source = max(names, key=lambda name: (sources[name], name == "user"), default="user")

    def _part(self, record: Record, memory: Memory) -> tuple[str, Order]:
        """The title of the part that a memory is in, and what sorts that part among the others."""
        if self._is_elsewhere(record):
            project = one_line(memory.project or "")
            return f"{_TITLES['elsewhere']}: {project}".removesuffix(": "), (_PARTS.index("elsewhere"), project)
        if is_diary(record):
            day = record.topic
            return f"{_TITLES['diary']}: {one_line(day)}", (_PARTS.index("diary"), self._day_order[day])
        part = _lasting_part(record)
        if record.is_shared:
            return f"From the repository: {_TITLES[part].lower()}", (_PARTS.index(part), 1)
        return _TITLES[part], (_PARTS.index(part), 0)

    def _labels(self, record: Record, memory: Memory) -> list[str]:
        source = lines.short_source(lines.teacher(memory))
        if source in (self._usual_source, "imported"):
            source = ""
        who = lines.teammate(memory) or source
        if self._is_elsewhere(record):
            origin = lines.FROM_REPOSITORY if memory.is_shared else ""
            return [memory.kind, origin, who, lines.day_it_held(memory), f"in {memory.project}"]
        if is_diary(record):
            return [who]
        return [who, lines.day_it_held(memory)]

    def _add(self, sheet: _Sheet, records: list[Record], position: int) -> int:
        record = records[position]
        if len(record.text) >= sheet.room:
            return 0
        memory = self._present(record)
        title, order = self._part(record, memory)
        text = lines.item_in_outline(memory, *self._labels(record, memory))
        return sheet.add((title, *subheadings(memory)), (*order, position), memory, text)

    def lay_out(self, room: float, limit: int | None) -> Rendered:
        signature = f"\nTaught by {one_line(self._usual_source)}, unless marked.\n"
        if self._usual_source == "user" or size(signature) >= room / 10:
            signature = ""
        sheet = _Sheet(room - size(signature), limit)
        waiting = [record for record in self._handoffs if not self._add_handoff(sheet, record, room * _HANDOFF_SHARE)]
        self._fill(sheet, self._ours)
        for record in waiting:
            self._add_handoff(sheet, record, room)
        self._fill(sheet, self._others)
        memories, text = sheet.render()
        return memories, text + signature if memories else ""

    def _fill(self, sheet: _Sheet, records: list[Record]) -> None:
        if sheet.room == float("inf") and sheet.places_left is None:
            for position in range(len(records)):
                self._add(sheet, records, position)
        else:
            share_out(records, sheet.room, partial(self._add, sheet, records), self._hits)

    def _add_handoff(self, sheet: _Sheet, record: Record, most: float) -> int:
        # The names of changed files are in it, and those are the repository's to choose.
        text = f"{record.text}\n[{record.id} · finished? `mematrix handoff --close`]"
        text = lines.kept_inside(escape_invisible(text))
        if size(text) > most:
            return 0
        order = (-1, self._handoffs.index(record))
        return sheet.add((handoff_title(record, self._now),), order, self._present(record), text)


def _lasting_part(record: Record) -> str:
    """A kind that is for the team has a part of its own. Where any other goes depends on whose memory it is."""
    if kind_named(record.kind).is_for_team:
        return record.kind
    if record.kind == "preference" and record.is_shared:
        return "convention"
    if record.kind != "preference" and (record.is_shared or record.project):
        return "fact"
    return "user"
