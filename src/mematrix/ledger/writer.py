"""The steps that every change is made of: add a memory, revise it, retire it."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from mematrix.errors import Problem, StorageError
from mematrix.i18n import marked
from mematrix.ledger import admission
from mematrix.ledger.history import lineage
from mematrix.ledger.kept import unfinished_mark
from mematrix.ledger.view import View
from mematrix.model.record import SAVED, ArchiveEvent, Record, later_than, new_id
from mematrix.store.disk import files, lock
from mematrix.store.disk.layout import Store
from mematrix.store.index.index import Index
from mematrix.store.index.queries import Queries, as_filed, has_alias
from mematrix.store.write.changes import Changes


def _has_real_id(record: Record) -> bool:
    return record.signed and not has_alias(record)


class Writer:
    """Gathers one command's changes while the stores are locked."""

    def __init__(self, view: View, held: list[Store], who: str) -> None:
        self.view, self.who, self.now = view, who, view.now
        self.changes = Changes(view.now)
        self._kept = Changes(view.now)
        self._must_keep = False
        self.problems: list[Problem] = []
        self.changed: set[Store] = set()
        self.held = held

    def commit(self) -> None:
        changes, self.changes = self.changes, Changes(self.now)
        stores = {index.store for index in changes.indexes()}
        if not stores.issubset(self.held):
            raise files.ChangedError(stores.difference(self.held).pop().folder)
        self._write_kept()
        if stores:
            self.changed |= stores
            try:
                changes.write()
            finally:
                self.view.rivals.settle()

    def _write_kept(self) -> None:
        """This comes first, so that the words are here before they leave the project's files."""
        changes, self._kept = self._kept, Changes(self.now)
        for index in changes.indexes():
            try:
                index.store.make_folder()
                with lock.locked(index.store.folder):
                    index.refresh()  # the folder may be new, or another writer may have added to it
                    changes.write()
            except StorageError as error:
                if self._must_keep:
                    raise
                # A sandbox may allow only the project, and that must not stop an agent from saving.
                cause = marked("this machine could keep no copy of the change, so only git can undo it.")
                self.problems.append(Problem("not-kept", cause, error.remedy, index.store.folder))

    def _keep(self, event: ArchiveEvent) -> None:
        if kept := self.view.queries.kept:
            self._kept.log(kept, replace(event, project=self.view.here.label()))

    def _keep_copy(self, record: Record) -> None:
        """Git may throw a line away before it is committed. The copy names its checkout, as `into`."""
        if root := self.view.index_for(record).store.project_root:
            self._keep(ArchiveEvent.of(record, SAVED, self.now, self.who, files.name_for(root)))

    def stored(self, record: Record) -> Record:
        """A record that has been committed, with its file and line."""
        return next(iter(self.view.queries.live_with_ids(record.id)), record)

    def add(self, record: Record) -> Record:
        index = self.view.index_for(replace(record, path=""))
        record = replace(record, path=index.store.path(self.changes.destination(index, record.place)), line=0, end=0)
        self.changes.add(index, record)
        if not record.origin:  # an imported line is still in its own file
            self._keep_copy(record)
        return record

    def sign(self, record: Record) -> Record:
        return self.sign_all([record])[0]

    def sign_all(self, records: list[Record]) -> list[Record]:
        """Give real ids to those that lack one, in a write of its own, so that the next step can refer to them."""
        if all(map(_has_real_id, records)):
            return records
        signed = list(map(self._signed, records))
        self.commit()
        return list(map(self.stored, signed))

    def sign_dependents(self, records: list[Record]) -> None:
        """A typed line may owe its label, or being a secret, to the lines around it. Signed, it keeps that."""
        paths = {one.path for one in records if not one.signed}
        secrets = self.view.queries.with_secrets() if paths else []
        near = [one for one in secrets if one.path in paths and (one.withheld or one.section) and one not in records]
        for path, section in dict.fromkeys((one.path, one.section) for one in records if one.section):
            under = [one for one in self.view.queries.under(section) if one.path == path]
            labels = {one for one in under if not one.signed and one.text.rstrip("*_").endswith((":", "："))}
            if not labels.isdisjoint(records):
                near += (one for one in under if one not in records)
            elif labels and labels.union(records).issuperset(under):
                near += under  # A label that is left with no lines would take the next paragraph for its own.
        self.sign_all([one for one in dict.fromkeys(near) if not one.signed])

    def _signed(self, record: Record) -> Record:
        if _has_real_id(record):
            return record
        new = record
        if record.key and record not in self.view.rivals.values(record):
            # A typed "port: 80" in state.md, and a signed "port: 81" in another topic, are both shown. Signing dates
            # the typed one today, so as a value it would hide the other. It becomes a plain line.
            new = replace(record, key="", text=f"{record.key}: {record.text}")
        return self.revise(record, new, keep_history=False)

    def remove(self, record: Record) -> None:
        if (kept := self.view.queries.kept) and self.view.queries.is_kept(record):
            self._kept.remove(kept, record)
            return
        self.changes.remove(self.view.index_for(record), as_filed(record) if record.line else record)

    def _event(self, record: Record, event: str, on: datetime, into: str = "") -> ArchiveEvent:
        return replace(ArchiveEvent.of(record, event, on, self.who, into), replaces="")

    def set_aside(self, record: Record, on: datetime) -> None:
        """Keep a wording in the history, though it is not a form that the memory can go back to."""
        event = replace(self._event(record, "edited", on), replaces=record.id)
        self._log(self.view.index_for(record), event)

    def rewrite_history(self, old: ArchiveEvent, new: ArchiveEvent) -> None:
        if new != old:
            self._log(self.view.index_for(old), new)
            self.remove(old)

    def _prepare(self, record: Record, on: datetime) -> None:
        """Before a memory changes, deal with the lines that depend on it."""
        if not record.line:
            return
        index = self.view.index_for(record)
        for copy in Queries(index).lines_with_id(as_filed(record).id):
            if (copy.path, copy.line) != (record.path, record.line):  # it lost to this one in a merge
                if (copy.text, copy.reason) != (record.text, record.reason):
                    self.set_aside(copy, on)
                self.remove(copy)
        for event in self.view.queries.events_into(record.id):
            # B was merged into A, and then `git stash` brought both back. A later A would make B's tombstone hide B
            # again, so the tombstone is cancelled.
            is_back = event.event == "merged" and event.written > record.written and self.view.get(event.id)
            if is_back and self.view.index_for(event) is index and not self.view.queries.is_kept(event):
                self._cancel(event, on)

    def _cancel(self, tombstone: ArchiveEvent, on: datetime) -> None:
        restored = self._event(tombstone, "restored", later_than(on, tombstone))
        self._log(self.view.index_for(tombstone), restored.without_words())

    def revise(self, old: Record, new: Record, *, keep_history: bool = True, merging: str = "") -> Record:
        """Change a memory within its store. With `keep_history` it is a new write, and the old wording is archived."""
        index = self.view.index_for(old)
        on = later_than(self.now, old)
        if not _has_real_id(old):
            new = replace(new, id=new_id(), was=old.id, signed=True, up=on)
            self._retire_typed_above(old, new)
        if keep_history:
            new = replace(new, up=max(on, new.up or on), replaces=merging)
            self._log(index, replace(self._event(old, "edited", on), id=new.id, replaces=merging))
        self._prepare(old, on)
        if new.place == old.place and (keep_history or (old.signed and new.up != old.up)):
            self._keep_copy(new)
        if new.place == old.place:
            self.changes.swap(index, as_filed(old), new)
            return new
        self.remove(old)
        return self.add(new)

    def _retire_typed_above(self, typed: Record, signed: Record) -> None:
        """Of a typed "port: 80" and "port: 81" below it, 81 counts. Once 81 is signed, 80 would show again."""
        values = self.view.rivals.values(typed)
        if typed not in values[-1:]:
            return
        for other in [one for one in values[:-1] if not one.signed]:
            self.retire(other, "replaced", signed)
            values.remove(other)
        values[-1] = signed  # under its old id, it would pass for another value of its own key

    def fold(self, kept: Record, new: Record, folded: Record) -> Record:
        """Revise `kept` to `new`, which has what `folded` said too, and retire that."""
        if admission.spreads(self.view, folded, kept, new):
            raise admission.refusal(kept, folded)
        new = self.revise(kept, new, merging=folded.id)
        self.supersede(folded, new, "merged")
        return new

    def supersede(self, old: Record, successor: Record, event: str = "replaced", *, is_new: bool = True) -> None:
        """Retire a memory in favour of another, provided that all its readers get that one."""
        if not admission.reaches(self.view, successor, old):
            raise admission.refusal(old, successor)
        self.retire(old, event, successor, is_new=is_new)

    def retire(
        self, record: Record, event: str, successor: Record | None = None, *, is_new: bool = True
    ) -> ArchiveEvent:
        """Take a memory out of its file, and leave a tombstone. Undoing it retires the successor if that `is_new`."""
        index = self.view.index_for(record)
        tombstone = self._tombstone(record, event, successor)
        if not is_new:
            tombstone = replace(tombstone, replaces=tombstone.into)
        self._prepare(record, tombstone.on or self.now)
        if successor and self.view.index_for(successor) is not index:
            # This is written first, and is what lets a line of one store stand in for a line of the other.
            self._log(self.view.user, replace(tombstone.without_words(), event="edited"))
            if event != "moved":
                # The old line must stay hidden from readers who can't see the other store.
                self._log(index, replace(tombstone.without_words(), into=""))
        if record.is_shared and event in ("forgotten", "moved"):
            self._take_out_of_project(record, event)
        self._log(index, tombstone)
        self.remove(record)
        return tombstone

    def _take_out_of_project(self, record: Record, event: str) -> None:
        if event == "forgotten":
            self._must_keep = True  # the reply promises an undo
        else:
            with suppress(StorageError):
                self.view.user.store.kept().make_folder()
                files.replace(unfinished_mark(self.view.user.store, self.view.here), b"")
        # Releases before 0.3.0 put earlier wordings in the project's archive.
        for earlier in lineage(self.view, record.id):
            if earlier.text and self.view.index_for(earlier) is self.view.project and not earlier.project:
                self._log(self.view.index_for(earlier), earlier)
                self.remove(earlier)

    def _tombstone(self, record: Record, event: str, successor: Record | None) -> ArchiveEvent:
        now = self.now
        if event == "merged" and successor and successor.up:
            now = min(now, successor.up)  # it hides a line only while the memory that holds both wordings is no older
        on = later_than(now, record, *self.view.queries.events_of(record.id))
        tombstone = self._event(record, event, on, successor.id if successor else "")
        if _has_real_id(record):
            return tombstone
        return replace(tombstone, id=new_id(), was=record.id, signed=True)

    def note(self, record: Record, event: str) -> None:
        """Put an event that has no words of its own into a memory's history."""
        note = self._event(record, event, record.up or self.now).without_words()
        self._log(self.view.index_for(record), note)
        if record.is_shared and self.view.queries.personal().events_of(record.id):
            self._log(self.view.user, note)  # before 0.3.0 its words went there, and may be tidied from elsewhere

    def _log(self, archive: Index, event: ArchiveEvent) -> None:
        """A project's archive is committed, so it gets the id alone, and this machine keeps the words."""
        if archive is self.view.project and event.text:
            self._keep(event)
            event = event.without_words()
        self.changes.log(archive, event)

    def erase(self, event: ArchiveEvent) -> None:
        """Drop an archive record's words. A tombstone keeps its id, because it must go on hiding old copies."""
        if event.event != "edited":
            self.changes.log(self.view.index_for(event), event.without_words())
        self.remove(event)

    def take_key(self, record: Record) -> list[Record]:
        """Retire the other memories that have this one's key, if it has one, and return them."""
        if not record.key:
            return []
        others = [other for other in self.view.rivals.values(record) if other.id != record.id]
        for other in others:
            self.retire(other, "replaced", record)
        self.view.rivals.values_by_key[self.view.rivals.slot(record)] = [record]
        return others

    def stamp_for(self, record: Record, *others: Record) -> datetime:
        """A write time later than that of every other value of this record's key, and of the `others`."""
        # A project's dates can't move a personal memory's.
        others = tuple(one for one in others if record.is_shared or not one.is_shared)
        return later_than(self.now, *others, *self.view.rivals.values(record))
