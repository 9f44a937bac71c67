"""Keeping a memory true: `edit` and `refresh`. Neither changes who taught it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from mematrix.errors import MematrixError, Problem, UsageError
from mematrix.features.caller import Caller
from mematrix.features.memories import validate
from mematrix.features.memories.browse import present_any
from mematrix.features.memories.drafting import leaves_briefing
from mematrix.features.memories.moving import placed
from mematrix.features.memories.routing import parse_place
from mematrix.features.memories.validate import Given, Names, author_for, check_record
from mematrix.features.writing import changing, writing
from mematrix.i18n import listed, tr
from mematrix.language.dates import how_it_was_read
from mematrix.ledger.lookup import find
from mematrix.ledger.saving import inheriting
from mematrix.ledger.view import View
from mematrix.ledger.writer import Writer
from mematrix.model.filters import several
from mematrix.model.kinds import HANDOFF, kind_named, parse_kind
from mematrix.model.memory import Memory
from mematrix.model.record import Record, new_id
from mematrix.store.disk.encoding import decode
from mematrix.store.disk.files import read
from mematrix.store.markdown.blocks import split_lines
from mematrix.store.markdown.header import read_header


@dataclass(frozen=True, slots=True)
class Changed:
    outcome: str  # edited, moved, unchanged, merged or restored
    memory: Memory
    replaced: tuple[Memory, ...] = ()  # what went to the archive
    would_stop: tuple[str, ...] | None = None  # past commands that its patterns match, if any were given


@dataclass(frozen=True, slots=True)
class Affected:
    outcome: str  # refreshed, forgotten or purged
    memories: tuple[Memory, ...]


def changed(writer: Writer, outcome: str, record: Record, replaced: list[Record]) -> Changed:
    writer.commit()
    view = writer.view
    return Changed(outcome, present_any(view, writer.stored(record)), tuple(map(view.presenter.memory, replaced)))


@dataclass(eq=False, repr=False, kw_only=True)
class Changes(Given):
    """What an edit asks for."""

    text: str | None = None
    if_text: str | None = None
    if_as: Mapping[str, object] | None = None


def edit(caller: Caller, id: str, given: Changes) -> Changed:
    place, also = None, []
    if given.to:
        place = parse_place(given.to, has_workspace=caller.workspace is not None)
        also = [caller.store, caller.store_for(place)]
    elif given.private or given.everywhere:
        also = [caller.store]
    with changing(caller, id, also=also) as (writer, (old,)):
        _check_unchanged(old, given.if_as or {})
        if given.if_text is not None:
            _check_unchanged(old, {"text": given.if_text})
        new = _with_changes(caller, old, given)
        new = placed(caller, writer.view, old, new, place, private=given.private, everywhere=given.everywhere)
        if (new.kind, new.key) != (old.kind, old.key):
            validate.check_key(new)
        # Check for a secret only if the words change, or move into the project.
        is_reworded = new.all_words != old.all_words
        is_published = new.is_shared and not old.is_shared
        check_record(new, allow_secret=given.allow_secret or not (is_reworded or is_published))
        if old.tags and not new.tags:
            _check_tags_can_go(writer.view, new)
        if new == old:
            return changed(writer, "unchanged", old, [])
        if (new.text, new.reason) != (old.text, old.reason):
            new = _confirmed(writer, replace(new, author=author_for(caller, new.place)))
        _warn_of_surprises(caller, old, new, given)
        if (values := writer.view.rivals.values(new)) and old not in values:  # It takes over another memory's key.
            new = inheriting(new, values[-1], writer.view.presenter.ties)
            warn_of_guards(caller, new, values[-1:])
        outcome = "edited"
        if new.place != old.place:
            outcome, old = "moved", writer.sign(old)
        new = _rewritten(writer, old, new)
        return changed(writer, outcome, new, writer.take_key(new))


def _with_changes(caller: Caller, old: Record, given: Changes) -> Record:
    new = old
    if given.kind and (kind := parse_kind(given.kind)) != old.kind:
        new = replace(new, kind=kind, key="")
    elif given.key and not given.kind and old.kind != HANDOFF:
        new = replace(new, kind="state")
    new = replace(new, **validate.cleaned(caller, given))
    if given.text is not None:
        text = validate.clean_text(given.text)
        validate.check_still_rejected(old, text, given)
        new = replace(new, text=text, withheld=old.withheld and text == old.text)
    elif old.key and not new.key and old.kind != HANDOFF:
        new = replace(new, text=f"{old.key}: {old.text}")  # "8080" says nothing without "port"
    if given.files is not None:
        new = replace(new, files=validate.tie_files(caller, given.files, new))
    return new


def warn_of_guards(caller: Caller, new: Record, olds: Sequence[Record]) -> None:
    """New words may allow the command that the old ones stopped, and only their author can tell."""
    patterns = dict.fromkeys(pattern for old in olds for pattern in (*old.before, *old.block))
    remedy = tr("To change that, run `mematrix edit {id}` with --before or --block; '' clears one.", id=new.id)
    for pattern in patterns:
        if pattern in (*new.before, *new.block):
            cause = tr("{id} stops `{pattern}`, as the earlier wording did.", id=new.id, pattern=pattern)
            caller.notice("guard-kept", cause, remedy)
        else:
            cause = tr("{id} does not stop `{pattern}`. The earlier wording did.", id=new.id, pattern=pattern)
            caller.notice("guard-dropped", cause, remedy)


def _warn_of_surprises(caller: Caller, old: Record, new: Record, given: Changes) -> None:
    if given.text and new.text != old.text and given.before is None and given.block is None:
        warn_of_guards(caller, new, [old])
    if new.expires and (reading := how_it_was_read(given.expires, new.expires)):
        caller.notice("date-reading", reading)
    if leaves_briefing(new) and new.kind != old.kind and not kind_named(new.kind).own_place.is_timeline:
        cause = tr("It is still in the timeline, so it leaves the briefing after 30 days.")
        caller.notice("leaves-briefing", cause, tr("Move it with --to."))


def _check_unchanged(record: Record, expected: Mapping[str, object]) -> None:
    """Refuse an edit that was begun from other values than the memory has now."""
    current = {"text": record.text, "reason": record.reason, "kind": record.kind, "tags": record.tags}
    if unknown := expected.keys() - current.keys():
        cause = tr("An edit can't depend on '{name}'.", name=min(unknown))
        raise UsageError(cause, remedy=tr("Choose one of: {names}.", names=listed(current)), code="unknown-field")
    for name, value in expected.items():
        if current[name] != (several(cast(Names, value)) if name == "tags" else value or ""):
            cause = tr("{id} was changed by someone else meanwhile, so this edit was not saved.", id=record.id)
            remedy = tr("See `mematrix show {id}`, then edit it again.", id=record.id)
            raise MematrixError(cause, remedy=remedy, code="changed-meanwhile")


def _check_tags_can_go(view: View, record: Record) -> None:
    """A memory with no tags of its own takes those in its file's frontmatter."""
    store = view.index_for(record).store
    if store.place_of(store.name_of(record.path)) != record.place:
        return
    if tags := read_header(split_lines(decode(read(record.path)[0]).readable)).tags:
        cause = tr("its frontmatter gives every memory the tags {tags}, so nothing was changed.", tags=listed(tags))
        remedy = tr("Take them out of the frontmatter, give this memory other tags, or move it to another topic.")
        raise MematrixError.of(Problem("frontmatter-tags", cause, remedy, record.path))


def _confirmed(writer: Writer, record: Record) -> Record:
    """Its fading starts over, and its files are accepted as they are."""
    if writer.view.is_here(record):
        record = replace(record, files=writer.view.presenter.ties.renewed(record.files, record))
    return replace(record, seen=writer.now)


def move_to_workspace(caller: Caller, places: Mapping[str, str]) -> tuple[Changed, ...]:
    """Move personal memories into the workspace in one write. `places` gives each id its place, as `--to` would."""
    with writing(caller, caller.store, caller.need_workspace()) as writer:
        moves = []
        for old, to in zip(writer.sign_all([find(writer.view, one) for one in places]), places.values(), strict=True):
            place = parse_place(to, has_workspace=True)
            new = placed(caller, writer.view, old, old, place, private=False, everywhere=False)
            check_record(new, allow_secret=False)
            new = _rewritten(writer, old, new)
            moves.append((new, writer.take_key(new)))
        return tuple(changed(writer, "moved", new, replaced) for new, replaced in moves)


def _rewritten(writer: Writer, old: Record, new: Record) -> Record:
    """Put `new` in the place of `old`, which has a real id if it is to move. In the other store it gets a new one."""
    new = replace(new, id=old.id, was=old.was, signed=old.signed, up=writer.stamp_for(new, old))
    if old.is_shared == new.is_shared:
        return writer.revise(old, new)
    new = writer.add(replace(new, id=new_id(), was=old.id, replaces=old.id))
    writer.retire(old, "moved", new)
    return new


def refresh(caller: Caller, ids: tuple[str, ...]) -> Affected:
    with changing(caller, *ids) as (writer, records):
        # This does not count as a write, so that it can't undo an edit made on another machine a moment earlier.
        renewed = [writer.revise(old, _confirmed(writer, old), keep_history=False) for old in records]
        writer.commit()
        return Affected("refreshed", tuple(present_any(writer.view, writer.stored(record)) for record in renewed))
