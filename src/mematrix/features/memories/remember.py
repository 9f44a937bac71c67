"""Saving memories: one, or many under one lock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from mematrix.features.caller import Caller
from mematrix.features.memories.correct import warn_of_guards
from mematrix.features.memories.drafting import Draft, Options, draft, hint
from mematrix.features.memories.routing import following
from mematrix.features.memories.validate import Names, author_for, check_stands_alone, check_still_rejected
from mematrix.features.writing import warn_of_source_lines, writing
from mematrix.i18n import ENGLISH, LANGUAGES, speaking, tr
from mematrix.language.dedup import says_the_same
from mematrix.ledger.admission import reaches, readers
from mematrix.ledger.lookup import find_all
from mematrix.ledger.saving import Saved, Saving, inheriting
from mematrix.ledger.twins import Twins
from mematrix.ledger.writer import Writer
from mematrix.model.filters import several
from mematrix.model.kinds import HANDOFF, KINDS
from mematrix.model.memory import Memory
from mematrix.model.record import Record
from mematrix.render.lines import in_full, read_line, statement
from mematrix.search.related import Neighbourhood, twin_candidates
from mematrix.store.markdown.entries import on_one_line

_LONG_RUN = 200


@dataclass(frozen=True, slots=True)
class Remembered:
    outcome: str  # added, duplicate, merged or replaced
    memory: Memory
    related: tuple[Memory, ...]
    replaced: tuple[Memory, ...]  # what went to the archive
    hint: str | None
    would_stop: tuple[str, ...] | None = None  # past commands that its patterns match, if any were given


def remember(caller: Caller, text: str, *, replaces: Names = None, dry_run: bool = False, **options: Any) -> Remembered:
    given = Options(**options)
    if ids := several(replaces):
        old = find_all(caller.view(), ids)[0]
        check_still_rejected(old, text, given)
        check_stands_alone(old, text, given)
        given = _with_kind_of(old, given)
    return save(caller, [draft(caller, text, given)], replaces=ids, dry_run=dry_run)[0]


def _with_kind_of(old: Record, given: Options) -> Options:
    """A correction takes the old memory's kind and key, unless they are given."""
    key = given.key or old.key
    if given.kind not in (None, old.kind) or old.kind not in KINDS or (old.kind == "state") != bool(key):
        return given
    return replace(given, kind=old.kind, key=key)


def save(
    caller: Caller,
    drafts: Sequence[Draft],
    *,
    replaces: Sequence[str] = (),
    dry_run: bool = False,
    relate: bool = True,
    leave_blocks: bool = False,
) -> list[Remembered]:
    """Save drafts in order, each seeing those before it. `replaces` goes with a single draft."""
    if not drafts:
        return []
    stores = {caller.store_for(draft.record.place) for draft in drafts}
    if replaces:
        view = caller.view()
        stores.update(view.index_for(old).store for old in find_all(view, replaces))
    with writing(caller, *stores, dry_run=dry_run, leave_blocks=leave_blocks) as writer:
        writer.who = drafts[0].record.source
        return _Run(caller, writer, relate=relate, dry_run=dry_run).save(drafts, replaces)


class _Run:
    def __init__(self, caller: Caller, writer: Writer, *, relate: bool, dry_run: bool) -> None:
        self.caller, self.writer, self.view = caller, writer, writer.view
        self.relate, self.dry_run = relate, dry_run
        self.saving = Saving(writer, Twins(self.view, partial(twin_candidates, self.view)))
        self.nearby = Neighbourhood(self.view, caller.warn)
        self._only_appended = False  # so no stored memory has changed or moved
        self._presented: dict[str, Memory] = {}

    def save(self, drafts: Sequence[Draft], replaces: Sequence[str]) -> list[Remembered]:
        if replaces and not self.dry_run:
            self.writer.sign_dependents(find_all(self.view, replaces))
        olds = find_all(self.view, replaces) if replaces else []
        if not self.dry_run:
            olds = self.writer.sign_all(olds)
        steps: list[tuple[Saved, Sequence[Record]]] = []
        for done, one in enumerate(drafts, 1):
            saved = self._save(one, olds)
            # A forced batch is a bulk load, which asks for no comparing.
            is_compared = self.relate and not (one.given.force and len(drafts) > 1)
            steps.append((saved, self._related(saved) if is_compared else ()))
            if self.caller.progress and len(drafts) >= _LONG_RUN:
                self.caller.progress(tr("Saving"), done, len(drafts))
        self._only_appended = all(one.outcome in ("added", "duplicate") and not one.record.section for one, _ in steps)
        if not self.dry_run:
            self.writer.commit()
        warn_of_source_lines(self.caller, self.view, (old for saved, _ in steps for old in saved.replaced))
        return [self._result(one.given, *step) for one, step in zip(drafts, steps, strict=True)]

    def _result(self, given: Options, saved: Saved, related: Sequence[Record]) -> Remembered:
        is_new = saved.outcome in ("added", "replaced")
        return Remembered(
            saved.outcome,
            self._present(saved.record),
            tuple(map(self._present, related)),
            tuple(map(self.view.presenter.memory, saved.replaced)),
            hint(self.caller, saved.record, given) if is_new else None,
        )

    def _related(self, saved: Saved) -> list[Record]:
        for record in saved.replaced:
            self.nearby.drop(record)
        if saved.outcome in ("added", "replaced"):
            self.nearby.learn(saved.record)
        found = filter(None, map(self.saving.twins.as_it_is_now, self.nearby.related(saved.record)))
        return [record for record in found if record.id != saved.record.id]

    def _present(self, record: Record) -> Memory:
        if self.dry_run:
            return self.view.presenter.memory(record)
        if record.id not in self._presented:
            if not (record.line and self._only_appended):
                record = self.writer.stored(record)
            self._presented[record.id] = self.view.presenter.memory(record)
        return self._presented[record.id]

    def _save(self, draft: Draft, olds: list[Record]) -> Saved:
        given = draft.given
        new = self._for_its_audience(draft.record, given, olds)
        if not (olds or given.force):
            if pasted := self._pasted(new.text):
                names_none = not (given.kind or given.key or given.to or given.shared or given.private or new.expires)
                like = replace(new, text=pasted.text, place=pasted.place, project=pasted.project)
                if names_none and (joined := self.saving.join(pasted, like)):
                    return joined
                new = replace(new, text=pasted.text, reason=new.reason or pasted.reason)
            if joined := self.saving.join_twin(new):
                return joined
        if not (new.key or olds):
            return self.saving.add(new)
        olds = [old for old in olds if self._may_replace(new, old)]
        new = self._as_heir(new, given, [*olds, *self.view.rivals.values(new)[-1:]])
        # Its time is taken under the lock, so that of two writers the one that comes second wins.
        at = new.at if new.up or new.is_timeline else self.writer.now
        stamp = self.writer.stamp_for(new, *olds)
        new = replace(new, at=at, up=stamp if stamp != at else None, replaces=olds[0].id if olds else "")
        return self.saving.add(new, olds)

    def _may_replace(self, new: Record, old: Record) -> bool:
        if reaches(self.view, new, old):
            return True
        whose = {"old": readers(old), "new": readers(new)}
        cause = tr("{id} stays, because it is for {old}, and the new memory only for {new}.", id=old.id, **whose)
        self.caller.notice("not-replaced", cause, tr("If nobody needs it, run `mematrix forget {id}`.", id=old.id))
        return False

    def _as_heir(self, new: Record, given: Options, olds: list[Record]) -> Record:
        heir = new
        for old in olds:
            heir = inheriting(heir, old, self.view.presenter.ties)
        if several(given.before) or several(given.block):  # "" among them clears the old ones
            heir = replace(heir, before=new.before, block=new.block)
        warn_of_guards(self.caller, heir, olds)
        return heir

    def _for_its_audience(self, new: Record, given: Options, olds: list[Record]) -> Record:
        """A correction, or a key's next value, is for those who saw the last one, unless the command says otherwise."""
        earlier = olds
        if new.key and new.kind != HANDOFF and not olds:
            earlier = self.view.rivals.same_key(new) or self._forgotten_private_values(new)
        if not earlier or given.everywhere or given.private:
            return new
        followed = following(new, earlier)
        if given.names_audience:
            if olds and followed.project and not new.is_shared:  # naming a topic does not free it from its project
                return replace(new, project=followed.project, private=followed.private)
            return new
        if (new.files or new.paths) and not self.view.is_here(followed):
            followed = replace(followed, project=self.view.here.label())
        return replace(followed, author=author_for(self.caller, followed.place))

    def _forgotten_private_values(self, new: Record) -> list[Record]:
        """Forgetting a private key's value, and then giving the right one, must not share that."""
        if not new.is_shared:
            return []
        events = self.view.queries.personal().earlier_values(new.key)
        return [one for one in events if one.event == "forgotten" and one.private and self.view.is_here(one)]

    def _pasted(self, text: str) -> Record | None:
        """The memory whose line this is, copied from recall's output or from its file."""
        line = read_line(text)
        record = line and self.view.get(line[0])
        if not (line and record and self.view.is_current(record)):
            return None
        memory = self.view.presenter.memory(record)
        if line == read_line(on_one_line(record).strip()):
            return record
        for language in LANGUAGES if "：" in text else [ENGLISH]:  # Each Chinese label has that colon.
            with speaking(language):
                if any(says_the_same(line[1], words(memory, tr)) for words in (statement, in_full)):
                    return record
        return None
