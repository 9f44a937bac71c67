"""What can be done about a concern, and taking it back. The terminal and the dashboard offer the same choices."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from mematrix.errors import MematrixError, NotFoundError, UsageError
from mematrix.features.caller import Caller
from mematrix.features.memories import correct, forget, merge, restore
from mematrix.features.review.concerns import Concern, fingerprint, store_of
from mematrix.features.review.pairs import has_one_sense, is_note
from mematrix.features.writing import changing
from mematrix.i18n import listed, marked, tr
from mematrix.language.text import one_line
from mematrix.ledger.admission import reaches
from mematrix.ledger.gate import Reach
from mematrix.ledger.lookup import find, find_any
from mematrix.ledger.merging import with_fields
from mematrix.ledger.view import View
from mematrix.model.kinds import HANDOFF
from mematrix.model.record import ArchiveEvent, Record, later_than
from mematrix.store.disk import dismissed

Undo = Callable[[Caller], object]
_CONFIRMABLE = ("quiet", "stale", "passing", "fading", "left-source")


@dataclass(frozen=True, slots=True)
class Choice:
    name: str  # keep, dismiss, replace, merge, move, restore or forget
    label: str  # for a button or a prompt
    done: str  # what to say afterwards


@dataclass(frozen=True, slots=True)
class Decision:
    """A choice that was carried out."""

    summary: str
    steps_back: tuple[Undo, ...]
    left: tuple[tuple[Record, object], ...] = ()  # each memory that it was about, and the state that it left it in

    def undo(self, caller: Caller) -> None:
        """Undo all of it, or nothing if that would discard a later change."""
        view = caller.view(Reach.OWN)
        for record, state in self.left:
            if _state(view, record) != state:
                words = one_line(view.presenter.memory(record).text)[:80]
                raise MematrixError(
                    tr("Nothing was undone, because “{words}” has been changed since that choice.", words=words),
                    remedy=tr("Whatever the choice put in the archive can be restored from there."),
                    code="changed-since",
                )
        for step in reversed(self.steps_back):
            step(caller)


def _state(view: View, record: Record) -> object:
    """What has become of a memory, and of its key. Undoing a later choice brings this back, if not the same ids."""
    with suppress(NotFoundError):
        now = find_any(view, record.id)
        values = [one.text for one in view.rivals.values(now)[-1:]]
        if isinstance(now, ArchiveEvent):
            return now.event, values
        return fingerprint(now), with_fields(record, now), now.seen, values
    return None


def choices_for(view: View, concern: Concern) -> list[Choice]:
    if len(concern.records) == 2:
        return _pair_choices(view, concern.check, *concern.records)
    leave = Choice("keep", tr("Leave it"), tr("Left as it is."))
    if concern.check == "lost":
        return [leave, Choice("restore", tr("Bring it back"), tr("Brought back."))]
    choices = [leave]
    if concern.check in _CONFIRMABLE:
        choices = [Choice("keep", tr("Still true"), tr("Confirmed."))]
        choices.append(Choice("dismiss", tr("Don't ask again"), leave.done))
    record = concern.records[0]
    if concern.moved:
        choices.append(_move_choice(record, concern.moved))
    if record.kind == HANDOFF:
        return [*choices, Choice("forget", tr("Close it"), tr("Closed."))]
    return [*choices, Choice("forget", tr("Forget"), tr("Forgotten."))]


def _move_choice(record: Record, moved: Record) -> Choice:
    say = partial(tr, place=moved.place, project=moved.project.name)
    if moved.place.is_timeline:
        return Choice("move", tr("Retire to the timeline"), tr("Retired. Search still finds it."))
    if moved.place == record.place:
        return Choice("move", say(marked("Tie it to {project}")), say(marked("Tied to {project}.")))
    if moved.project:
        label, done = marked("Move to {place}, for {project}"), marked("Moved to {place}, for {project}.")
        return Choice("move", say(label), say(done))
    return Choice("move", say(marked("Move to {place}")), say(marked("Moved to {place}.")))


def _pair_choices(view: View, check: str, earlier: Record, later: Record) -> list[Choice]:
    """None of them shares a memory, or takes one from readers who get nothing in its place."""
    choices = [Choice("keep", tr("Keep both"), tr("Kept both."))]
    can_replace = reaches(view, later, earlier)
    can_merge = can_replace and reaches(view, earlier, later) and has_one_sense(earlier, later)
    if check != "duplicate" and (can_replace or _takes_its_place(earlier, later)):
        choices.append(_replace_choice(earlier, later))
    if check == "duplicate" and can_merge:
        choices.append(Choice("merge", tr("Merge, in the longer wording"), tr("Merged.")))
    elif check == "duplicate" and can_replace:
        choices.append(Choice("replace", tr("Forget the earlier"), tr("Forgot the earlier.")))
    elif check == "superseded" and can_merge and not (earlier.key or later.key):
        choices.append(Choice("merge", tr("Merge, with both wordings"), tr("Merged.")))
    return [*choices, Choice("forget", tr("Forget the later"), tr("Forgot the later."))]


def _replace_choice(earlier: Record, later: Record) -> Choice:
    place = earlier.place
    if _takes_its_place(earlier, later) and not place.is_timeline:
        label = tr("Replace the earlier with the later, in {place}", place=place)
        return Choice("replace", label, tr("Replaced, in {place}.", place=place))
    return Choice("replace", tr("Replace the earlier with the later"), tr("Replaced."))


def _takes_its_place(earlier: Record, later: Record) -> bool:
    """Whether the later memory must move to the earlier one's place in order to replace it.

    A note must, or both would be out of the briefing in a month. It stays with its own readers.
    """
    is_lasting_and_own = not (earlier.key or earlier.is_shared or is_note(earlier))
    return is_lasting_and_own and is_note(later) and later.audience is earlier.audience


def decide(caller: Caller, concern: Concern, name: str) -> Decision:
    """Carry out the choice with this name. If it can't be done in full, nothing is changed."""
    view = caller.view(Reach.OWN)
    choices = {one.name: one for one in choices_for(view, concern)}
    if name not in choices:
        remedy = tr("Choose one of: {names}.", names=listed(choices))
        raise UsageError(tr("'{name}' is not a choice here.", name=name), remedy=remedy, code="unknown-choice")
    for record in concern.records:
        now = view.get(record.id)
        if concern.check != "lost" and (not now or fingerprint(now) != fingerprint(record)):
            cause = tr("{id} was changed by someone else meanwhile, so it was left alone.", id=record.id)
            raise MematrixError(cause, remedy=tr("See `mematrix show {id}`.", id=record.id), code="changed-meanwhile")
    steps: list[Undo] = []
    try:
        steps.extend(_carry_out(caller, concern, name))
    except MematrixError:
        Decision("", tuple(steps)).undo(caller)
        raise
    view = caller.view(Reach.OWN)
    return Decision(choices[name].done, tuple(steps), tuple((one, _state(view, one)) for one in concern.records))


def _carry_out(caller: Caller, concern: Concern, name: str) -> Iterator[Undo]:
    """Takes each step, and then yields its undo."""
    first, last = concern.records[0], concern.records[-1]
    if name in ("merge", "replace"):
        yield _keeping_order(first, last)
    if name == "keep" and concern.check in _CONFIRMABLE:
        yield _confirm(caller, first)
    elif name in ("keep", "dismiss"):
        store = store_of(caller.view(), concern.records)
        dismissed.add(store, concern.key)
        yield lambda _: dismissed.remove(store, concern.key)
    elif name == "move" and concern.moved:
        yield _putting_back(_move(caller, first, concern.moved), first)
    elif name == "merge":
        # The one that stays is the one that lasts longer and reaches further.
        kept, folded = sorted(concern.records, key=lambda one: (is_note(one), bool(one.project), one.kind != "rule"))
        text = max(last.text, first.text, key=len) if concern.check == "duplicate" else None
        yield _restoring(merge.merge(caller, kept.id, folded.id, text=text).replaced[0].id)
    elif name == "replace":
        yield from _replace(caller, first, last, may_move=concern.check != "duplicate")
    elif name == "restore":
        yield from _bring_back(caller, first)
    else:
        yield _restoring(forget.forget(caller, (last.id,)).memories[0].id)
        if last.key and not first.signed and first.kind == "state":
            yield _unkeying(first)


def _restoring(memory_id: str) -> Undo:
    return lambda caller: restore.restore(caller, memory_id)


def _keeping_order(earlier: Record, later: Record) -> Undo:
    """Of two undated memories, the last written counts as the later. Bringing the earlier back must not swap them."""

    def undo(caller: Caller) -> None:
        with changing(caller, earlier.id, later.id) as (writer, (one, other)):
            if one.written != earlier.written and one.written >= other.written:
                writer.revise(other, replace(other, up=later_than(writer.now, one)), keep_history=False)

    return undo


def _unkeying(typed: Record) -> Undo:
    """Once "release: v2" is forgotten, a typed "release: v1" is that key's value, and restoring v2 would replace it.

    So this undo first makes the typed one a line with no key again.
    """

    def undo(caller: Caller) -> None:
        if (found := caller.view().get(typed.id)) and found.key:
            with changing(caller, typed.id) as (writer, (now,)):
                plain = replace(now, key="", text=f"{now.key}: {now.text}", project=typed.project)
                writer.revise(now, plain, keep_history=False)

    return undo


def _confirm(caller: Caller, record: Record) -> Undo:
    confirmed = correct.refresh(caller, (record.id,)).memories[0].id

    def undo(caller: Caller) -> None:
        with changing(caller, confirmed) as (writer, (now,)):
            writer.revise(now, replace(now, seen=record.seen, files=record.files), keep_history=False)

    return undo


def _move(caller: Caller, record: Record, like: Record) -> str:
    """Give a personal memory the kind, place and project of another personal one. Returns its id."""
    with changing(caller, record.id) as (writer, (old,)):
        here = writer.view.here
        project, place = like.project, like.place
        if project and here.owns(project):
            project = here.claimed().label()
        if place.is_timeline and old.is_timeline:
            place = old.place  # In the timeline a memory stays in its own day.
        old = writer.sign(old)
        return writer.revise(old, replace(old, kind=like.kind, place=place, project=project)).id


def _replace(caller: Caller, earlier: Record, later: Record, *, may_move: bool) -> Iterator[Undo]:
    if may_move and _takes_its_place(earlier, later):
        moved = _move(caller, later, earlier)
        yield _putting_back(moved, later)
        later = find(caller.view(), moved)
    result = merge.supersede(caller, earlier.id, later.id)
    yield _putting_back(result.memory.id, later)
    yield _restoring(result.replaced[0].id)


def _putting_back(memory_id: str, was: Record) -> Undo:
    def undo(caller: Caller) -> None:
        with changing(caller, memory_id) as (writer, (now,)):
            if (back := replace(with_fields(now, was), kind=was.kind, place=was.place)) != now:
                writer.revise(now, back)

    return undo


def _bring_back(caller: Caller, copy: Record) -> Iterator[Undo]:
    earlier = caller.view().get(copy.id) or caller.view().get(copy.was)
    result = restore.restore(caller, copy.id)
    if earlier and earlier.is_shared:
        yield _putting_back(result.memory.id, earlier)
    elif result.replaced:
        yield _restoring(result.replaced[0].id)
    else:
        yield lambda caller: forget.forget(caller, (result.memory.id,))
