"""Laying memories out as Markdown, within a budget."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime

from mematrix.language.text import age, escape_invisible, one_line, size
from mematrix.model.kinds import HANDOFF
from mematrix.model.memory import Memory
from mematrix.model.record import Record
from mematrix.render import lines
from mematrix.render.fitting import Rendered
from mematrix.render.shares import is_diary, share_out

# The headings in the order in which they are shown. Any other kind goes with the facts.
_HEADINGS = {
    HANDOFF: "",
    "rule": "Rules",
    "rejected": "Tried and rejected",
    "user": "About the user",
    "state": "Current state",
    "bug": "Pitfalls",
    "decision": "Decisions",
    "convention": "Conventions",
    "fact": "Facts",
    "diary": "Timeline",
    "elsewhere": "Another project",
}
_ORDER = list(_HEADINGS)
_HANDOFF_SHARE = 0.65
_LONGEST_NAME = 16


def handoff_heading(record: Record, now: datetime) -> str:
    return f"## Open handoff from {one_line(record.source)}, {age(now - record.at) if record.at else 'undated'}"


def is_handoff(record: Record) -> bool:
    """A handoff is personal. A repository's line that claims to be one is shown as any other of its facts."""
    return record.kind == HANDOFF and not record.is_shared


class _Sheet:
    """Whole memories under their headings and subheadings, within a number of bytes and of memories."""

    def __init__(self, room: float, limit: int | None) -> None:
        self.room, self.places_left = room, limit
        self._sections: dict[tuple[int, str], dict[str, list[tuple[int, Memory, str]]]] = {}

    def add(self, heading: tuple[int, str], subheading: str, position: int, memory: Memory, text: str) -> int:
        """The bytes taken, or 0 if it does not fit."""
        needed = size(text) + 1 + (0 if heading in self._sections else size(heading[1]) + 2)
        needed += size(f"### {subheading}\n") if subheading and subheading not in self._sections.get(heading, ()) else 0
        if needed > self.room or self.places_left == 0:
            return 0
        self.room -= needed
        self.places_left = self.places_left and self.places_left - 1
        self._sections.setdefault(heading, {}).setdefault(subheading, []).append((position, memory, text))
        return needed

    def render(self) -> Rendered:
        # The timeline's days go from the newest back, and the user's own heading comes before the repository's.
        order = sorted(self._sections, key=lambda key: key[1], reverse=True)
        order.sort(key=lambda key: (key[0], "" if _ORDER[key[0] // 2] == "diary" else key[1]))
        memories: list[Memory] = []
        parts = []
        for heading in order:
            texts = [heading[1]]
            for subheading, entries in sorted(
                self._sections[heading].items(), key=lambda x: (x[0] != "", min(x[1])[0])
            ):
                entries.sort(key=lambda entry: entry[0])
                memories += (memory for _, memory, _ in entries)
                texts += [f"### {subheading}"] * bool(subheading) + [text for _, _, text in entries]
            parts.append("\n".join(texts) + "\n")
        return memories, "\n".join(parts)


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
        sources = Counter(lines.short_source(record.source) for record in self._ours)
        # The usual one is named outside any heading, so a repository must not be able to put a sentence there.
        names = (name for name in sources if name != "imported" and len(name) <= _LONGEST_NAME and " " not in name)
        self._usual_source = max(names, key=lambda name: (sources[name], name == "user"), default="user")

    def _heading(self, record: Record, memory: Memory) -> tuple[int, str]:
        is_shared, detail = record.is_shared, ""
        if self._is_elsewhere(record):
            group, detail = "elsewhere", memory.project or ""
        elif is_diary(record):
            group, detail = "diary", record.topic
        elif record.kind in ("rule", "rejected", "state", "bug", "decision", "convention"):
            group = record.kind
        elif is_shared or (record.project and record.kind != "preference"):
            group = "convention" if record.kind == "preference" else "fact"
        else:
            group = "user"
        title = f"{_HEADINGS[group]}: {one_line(detail)}" if detail else _HEADINGS[group]
        if is_shared and group != "elsewhere":
            return 2 * _ORDER.index(group) + 1, f"## From the repository: {title.lower()}"
        return 2 * _ORDER.index(group), f"## {title}"

    def _add(self, sheet: _Sheet, position: int, record: Record) -> int:
        if len(record.text) >= sheet.room:
            return 0
        memory = self._present(record)
        source = lines.short_source(lines.teacher(memory))
        date = memory.created[:10] if memory.created and lines.is_passing(memory) else ""
        labels = [lines.teammate(memory) or (source if source not in (self._usual_source, "imported") else "")]
        if self._is_elsewhere(record):
            labels = [
                memory.kind,
                lines.FROM_REPOSITORY * (memory.is_shared),
                *labels,
                date,
                f"in {memory.project}",
            ]
        elif not is_diary(record):
            labels.append(date)
        subheading = lines.titles(record.scope, record.topic, record.section)[1]
        return sheet.add(self._heading(record, memory), subheading, position, memory, lines.item(memory, *labels))

    def lay_out(self, room: float, limit: int | None) -> Rendered:
        signature = f"\nTaught by {one_line(self._usual_source)}, unless marked.\n" * (self._usual_source != "user")
        signature = signature if size(signature) < room / 10 else ""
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
            for position, record in enumerate(records):
                self._add(sheet, position, record)
        else:
            share_out(records, sheet.room, lambda at: self._add(sheet, at, records[at]), self._hits)

    def _add_handoff(self, sheet: _Sheet, record: Record, most: float) -> int:
        # The names of changed files are in it, and those are the repository's to choose.
        text = lines.kept_inside(
            escape_invisible(f"{record.text}\n[{record.id} · finished? `mematrix handoff --close`]")
        )
        heading = (0, handoff_heading(record, self._now))
        return sheet.add(heading, "", 0, self._present(record), text) if size(text) <= most else 0
