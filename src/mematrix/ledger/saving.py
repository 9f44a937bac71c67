"""Saving a checked memory: it joins its twin if it has one, and is added if not. `remember` and `import` share this."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from mematrix.i18n import marked
from mematrix.language.dedup import says_the_same
from mematrix.language.headings import PATH_JOINT, reverses
from mematrix.language.protocol import WHY
from mematrix.ledger.admission import spreads
from mematrix.ledger.twins import Twins
from mematrix.ledger.writer import Writer
from mematrix.model.fields import Merge
from mematrix.model.limits import MEMORY_BYTES, check_text
from mematrix.model.place import NO_PROJECT, Audience, ProjectLabel
from mematrix.model.record import FIELDS, Record
from mematrix.project.ties import Ties, joined


@dataclass(eq=False, repr=False, slots=True)
class Saved:
    outcome: str  # added, duplicate, merged or replaced
    record: Record
    replaced: Sequence[Record] = ()


def _clauses(stored: str, new: str) -> str:
    if not new or any(says_the_same(known, new) for known in (stored, *stored.split("; "))):
        return stored
    return "; ".join(filter(None, (stored, new)))


def _union(stored: tuple[str, ...], new: tuple[str, ...]) -> tuple[str, ...]:
    spellings = {item.casefold(): item for item in (*new, *stored)}
    return tuple(dict.fromkeys((*stored, *spellings.values())))


def _items(stored: tuple[str, ...], new: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*stored, *new)))


_COMBINE: dict[Merge, Callable[[Any, Any], Any]] = {
    Merge.CLAUSES: _clauses,
    Merge.UNION: _union,
    Merge.ITEMS: _items,
    Merge.TIES: joined,
    Merge.EITHER: operator.or_,
}


def combine(stored: Record, new: Record) -> Record:
    """`stored`, with whatever `new` has beside, such as a reason, tags or a pin."""
    combined = {
        field.name: _COMBINE[field.merge](getattr(stored, field.name), getattr(new, field.name))
        for field in FIELDS
        if field.merge in _COMBINE
    }
    return replace(stored, **combined)


def inheriting(new: Record, old: Record, ties: Ties) -> Record:
    """A memory that takes another's place, with that one's pin, tags, heading, files, paths, needs and guards."""
    new = replace(new, pinned=new.pinned or old.pinned)
    if old.place == new.place:
        # A new statement makes sense alone, and "Never" above it would turn it round.
        titles = (title for title in old.section.split(PATH_JOINT) if new.kind == "rejected" or not reverses(title))
        new = replace(new, section=new.section or PATH_JOINT.join(titles))
    if old.is_shared or not new.is_shared:  # a personal memory's words are not the team's to read
        new = replace(new, tags=_union(old.tags, new.tags), needed_for=_clauses(old.needed_for, new.needed_for))
        new = replace(new, before=_items(old.before, new.before), block=_items(old.block, new.block))
    if new.audience is Audience.EVERYWHERE:
        return new
    files = joined(joined(old.files, ties.renewed(old.files, new)), new.files)
    return replace(new, files=files, paths=new.paths or old.paths)


class Saving:
    def __init__(self, writer: Writer, twins: Twins) -> None:
        self.writer, self.view, self.twins = writer, writer.view, twins

    @cached_property
    def _label(self) -> ProjectLabel:
        return self.view.here.claimed().label()

    def join_twin(self, new: Record) -> Saved | None:
        """None if no memory says the same."""
        if new.key:
            # In a value such as a name or a version, every character counts.
            for value in self.view.rivals.values(new)[-1:]:
                if (value.text, value.expires) == (new.text, new.expires):
                    return self.join(value, new)
            return None
        if twin := self.twins.find(new):
            return self.join(twin, new)
        text, _, reason = new.text.partition(WHY)
        if reason and not new.reason and (twin := self.twins.find(split := replace(new, text=text, reason=reason))):
            return self.join(twin, split)
        return None

    def join(self, twin: Record, new: Record) -> Saved | None:
        """None if that would give the reason, tags or files of either to readers whom they are not for."""
        combined = combine(twin, new)
        if spreads(self.view, new, twin, combined):
            return None
        is_widened = (twin.audience, new.audience) == (Audience.PROJECT, Audience.EVERYWHERE)
        if is_widened and new.scope == twin.scope and not (twin.key or twin.files or twin.paths):
            if spreads(self.view, twin, new, combine(new, twin)):
                return None
            combined = replace(combined, project=NO_PROJECT, private=False)
        if combined == twin:
            return Saved("duplicate", twin)
        words = combined.text + combined.reason
        check_text(words, marked("Text with its reason"), MEMORY_BYTES, marked("Give a shorter reason."))
        # One that this same command added has no earlier wording on disk to keep.
        combined = self.writer.revise(twin, combined, keep_history=bool(twin.line))
        self.twins.change(twin, combined)
        self.writer.take_key(combined)
        return Saved("merged", combined)

    def add(self, new: Record, instead_of: Sequence[Record] = (), *, is_imported: bool = False) -> Saved:
        # An import keeps the label that another checkout gave it. A dry run holds no store.
        is_own = not is_imported or new.project.name == self.view.here.name
        if new.project and is_own and self.writer.held and self.view.is_here(new):
            new = replace(new, project=self._label)
        new = self.writer.add(new)
        replaced = self.writer.take_key(new)
        for old in instead_of:
            if all(other.id != old.id for other in replaced):
                self.writer.supersede(old, new)
                replaced.append(old)
        for record in replaced:
            self.twins.change(record, None)
        self.twins.add([] if is_imported else [new])
        return Saved("replaced" if replaced else "added", new, replaced)
