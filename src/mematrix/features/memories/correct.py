"""Keeping a memory true: `edit`, `merge` and `refresh`. None of them changes who taught it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import cast

from mematrix.errors import MematrixError, Problem, UsageError
from mematrix.features.caller import Caller
from mematrix.features.memories.browse import present_any
from mematrix.features.memories.drafting import leaves_briefing
from mematrix.features.memories.moving import placed
from mematrix.features.memories.routing import parse_place
from mematrix.features.memories.validate import (
    Names,
    Paths,
    author_for,
    check_key,
    check_record,
    clean_label,
    clean_paths,
    clean_tags,
    clean_text,
    tie_files,
)
from mematrix.features.writing import changing, writing
from mematrix.language.dates import When, how_it_was_read, parse_moment
from mematrix.ledger.lookup import find
from mematrix.ledger.merging import merged
from mematrix.ledger.view import View
from mematrix.ledger.writer import Writer
from mematrix.model.filters import several
from mematrix.model.kinds import HANDOFF, parse_kind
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


@dataclass(frozen=True, slots=True)
class Affected:
    outcome: str  # refreshed, forgotten or purged
    memories: tuple[Memory, ...]


def changed(writer: Writer, outcome: str, record: Record, replaced: list[Record]) -> Changed:
    writer.commit()
    return Changed(
        outcome, present_any(writer.view, writer.stored(record)), tuple(map(writer.view.presenter.memory, replaced))
    )


def edit(
    caller: Caller,
    id: str,
    *,
    text: str | None = None,
    kind: str | None = None,
    to: str | None = None,
    key: str | None = None,
    reason: str | None = None,
    tags: Names = None,
    expires: When | None = None,
    files: Paths = None,
    paths: Names = None,
    private: bool = False,
    everywhere: bool = False,
    pin: bool | None = None,
    if_text: str | None = None,
    if_as: Mapping[str, object] | None = None,
    allow_secret: bool = False,
) -> Changed:
    """None leaves a field as it is, and an empty value clears it."""
    place = parse_place(to, has_workspace=caller.workspace is not None) if to else None
    also = [caller.store_for(place), caller.store] if place else [caller.store] if private or everywhere else []
    with changing(caller, id, also=also) as (writer, (old,)):
        _check_unchanged(old, {**(if_as or {}), **({} if if_text is None else {"text": if_text})})
        ends = None if expires in (None, "", "never") else parse_moment(expires or "", caller.now(), ahead=True)
        kind = parse_kind(kind) if kind else "state" if key and old.kind != HANDOFF else old.kind
        new = replace(
            old,
            text=old.text if text is None else clean_text(text),
            kind=kind,
            key=clean_label(key, "The key") if key is not None else old.key if kind == old.kind else "",
            reason=old.reason if reason is None else clean_text(reason, "The reason").strip(),
            tags=old.tags if tags is None else clean_tags(tags),
            expires=old.expires if expires is None else ends,
            files=old.files if files is None else tie_files(caller, files),
            paths=old.paths if paths is None else clean_paths(caller, paths),
            pinned=old.pinned if pin is None else pin,
        )
        new = placed(caller, writer.view, old, new, place, private=private, everywhere=everywhere)
        if (new.kind, new.key) != (old.kind, old.key):
            check_key(new)
        # Check for a secret only if the words change, or move into the project.
        is_reworded = new.all_words != old.all_words
        is_published = new.is_shared and not old.is_shared
        check_record(new, allow_secret=allow_secret or not (is_reworded or is_published))
        if old.tags and not new.tags:
            _check_tags_can_go(writer.view, new)
        if new == old:
            return changed(writer, "unchanged", old, [])
        if (new.text, new.reason) != (old.text, old.reason):
            new = _confirmed(writer, replace(new, author=author_for(caller, new.place)))
        new = _rewritten(writer, writer.sign(old) if new.place != old.place else old, new)
        replaced = writer.take_key(new)
        if ends and (reading := how_it_was_read(expires, ends)):
            caller.warn(reading)
        if leaves_briefing(new) and new.kind != old.kind and new.kind in ("rule", "convention", "fact", "preference"):
            cause = "It is still in the timeline, so it leaves the briefing after 30 days."
            caller.warn(Problem("leaves-briefing", cause, "Move it with --to."))
        return changed(writer, "edited" if new.place == old.place else "moved", new, replaced)


def _check_unchanged(record: Record, expected: Mapping[str, object]) -> None:
    """Refuse an edit that was begun from other values than the memory has now."""
    current = {"text": record.text, "reason": record.reason, "kind": record.kind, "tags": record.tags}
    if unknown := expected.keys() - current.keys():
        raise UsageError(f"An edit can't depend on '{min(unknown)}'.", remedy=f"Choose from {', '.join(current)}.")
    for name, value in expected.items():
        if current[name] != (several(cast(Names, value)) if name == "tags" else value or ""):
            raise MematrixError(
                f"{record.id} was changed by someone else meanwhile, so this edit was not saved.",
                remedy=f"See `mematrix show {record.id}`, then edit it again.",
                code="changed-meanwhile",
            )


def _check_tags_can_go(view: View, record: Record) -> None:
    """A memory with no tags of its own takes those in its file's frontmatter."""
    store = view.index_for(record).store
    if store.place_of(store.name_of(record.path)) != record.place:
        return
    if tags := read_header(split_lines(decode(read(record.path)[0]).readable)).tags:
        raise MematrixError(
            f"The frontmatter of {record.path} gives every memory there the tags {', '.join(tags)}, "
            "so nothing was changed.",
            remedy="Take them out of the frontmatter, give this memory other tags, or move it to another topic.",
            code="frontmatter-tags",
        )


def _confirmed(writer: Writer, record: Record) -> Record:
    """Its fading starts over, and its files are accepted as they are."""
    files = writer.view.presenter.ties.renewed(record.files) if writer.view.is_here(record) else record.files
    return replace(record, seen=writer.now, files=files)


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
    if (old.is_shared) == (new.is_shared):
        return writer.revise(old, new)
    new = writer.add(replace(new, id=new_id(), was=old.id, replaces=old.id))
    writer.retire(old, "moved", new)
    return new


def supersede(caller: Caller, old_id: str, newer_id: str) -> Changed:
    """Archive a memory as replaced by one that is already there. Restoring it leaves both."""
    with changing(caller, old_id, newer_id) as (writer, found):
        old, newer = writer.sign_all(_two(found))
        writer.take_key(old)
        writer.retire(old, "replaced", newer, is_new=False)
        return changed(writer, "replaced", newer, [old])


def _two(found: list[Record]) -> list[Record]:
    if len(found) < 2:
        raise UsageError("Both ids name the same memory.", remedy="Give the one to keep, then the one to fold in.")
    return found


def merge(caller: Caller, keep: str, other: str, *, text: str | None = None, allow_secret: bool = False) -> Changed:
    with changing(caller, keep, other) as (writer, found):
        kept, folded = _two(found)
        text = None if text is None else clean_text(text)
        is_published = kept.is_shared and not folded.is_shared
        new = _merged_in_reach(caller, writer.view, kept, folded, text)
        check_record(new, allow_secret=allow_secret or not (is_published or text is not None))
        if is_published and text is None:
            caller.warn(f"{folded.id} was personal, and its words are now the project's. `restore` it to undo that.")
        if (new.text, new.reason) != (kept.text, kept.reason):
            new = replace(new, author=author_for(caller, new.place))
        kept, folded = writer.sign_all(found)
        writer.take_key(folded)
        is_one_store = writer.view.index_for(kept) is writer.view.index_for(folded)
        up = writer.stamp_for(kept, kept, folded, *(writer.view.queries.events_of(folded.id) if is_one_store else ()))
        new = writer.revise(kept, replace(new, id=kept.id, was=kept.was, signed=True, up=up), merging=folded.id)
        writer.retire(folded, "merged", new)
        return changed(writer, "merged", new, [folded])


def _merged_in_reach(caller: Caller, view: View, kept: Record, folded: Record, text: str | None) -> Record:
    """The two as one, holding nowhere that one of them did not."""
    names = [view.here.name if one.is_shared else one.project.name for one in (kept, folded)]
    if all(names) and not view.share_a_project(kept, folded):
        raise MematrixError(
            f"{kept.id} belongs to {names[0]} and {folded.id} to {names[1]}, so they were not merged.",
            remedy="If one holds everywhere, widen it with `mematrix edit ID --everywhere`, and forget the other.",
            code="two-projects",
        )
    new = merged(kept, replace(folded, project=view.here.label()) if folded.is_shared else folded, text)
    if new.project and new.scope == "global" and not all(names):
        caller.warn(f"It now holds only in {new.project.name}. `mematrix edit {new.id} --everywhere` widens it.")
    if new.paths and not (kept.paths and folded.paths):
        caller.warn(f"It now applies only to {', '.join(new.paths)}. `mematrix edit {new.id} --path ''` widens it.")
    return new


def refresh(caller: Caller, ids: tuple[str, ...]) -> Affected:
    with changing(caller, *ids) as (writer, records):
        # This does not count as a write, so that it can't undo an edit made on another machine a moment earlier.
        renewed = [writer.revise(old, _confirmed(writer, old), keep_history=False) for old in records]
        writer.commit()
        return Affected("refreshed", tuple(present_any(writer.view, writer.stored(record)) for record in renewed))
