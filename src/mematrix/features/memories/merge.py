"""`merge`, and archiving one stored memory in favour of another."""

from dataclasses import replace

from mematrix.errors import MematrixError, UsageError
from mematrix.features.caller import Caller
from mematrix.features.memories.correct import Changed, changed
from mematrix.features.memories.validate import (
    author_for,
    check_record,
    clean_text,
)
from mematrix.features.writing import changing, warn_of_source_lines
from mematrix.ledger.merging import merged
from mematrix.ledger.view import View
from mematrix.model.record import Record


def supersede(caller: Caller, old_id: str, newer_id: str) -> Changed:
    """Archive a memory as replaced by one that is already there. Restoring it leaves both."""
    with changing(caller, old_id, newer_id) as (writer, found):
        old, newer = writer.sign_all(_two(found))
        writer.take_key(old)
        writer.retire(old, "replaced", newer, is_new=False)
        warn_of_source_lines(caller, writer.view, [old])
        return changed(writer, "replaced", newer, [old])


def _two(found: list[Record]) -> list[Record]:
    if len(found) < 2:
        raise UsageError(
            "Both ids name the same memory.",
            remedy="Give the one to keep, then the one to fold in.",
            code="same-memory",
        )
    return found


def merge(caller: Caller, keep: str, other: str, *, text: str | None = None, allow_secret: bool = False) -> Changed:
    with changing(caller, keep, other) as (writer, found):
        kept, folded = _two(found)
        text = None if text is None else clean_text(text)
        is_published = kept.is_shared and not folded.is_shared
        new = _merged_in_reach(caller, writer.view, kept, folded, text)
        check_record(new, allow_secret=allow_secret or not (is_published or text is not None))
        if is_published and text is None:
            cause = f"{folded.id} was personal, and its words are now the project's."
            caller.notice("now-shared", cause, "`restore` it to undo that.")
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
        remedy = f"`mematrix edit {new.id} --everywhere` widens it."
        caller.notice("narrowed", f"It now holds only in {new.project.name}.", remedy)
    if new.paths and not (kept.paths and folded.paths):
        remedy = f"`mematrix edit {new.id} --path ''` widens it."
        caller.notice("narrowed", f"It now applies only to {', '.join(new.paths)}.", remedy)
    return new
