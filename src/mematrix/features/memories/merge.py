"""`merge`, and archiving one stored memory in favour of another."""

from dataclasses import replace

from mematrix.errors import UsageError
from mematrix.features.caller import Caller
from mematrix.features.memories.correct import Changed, changed, warn_of_guards
from mematrix.features.memories.validate import author_for, check_record, clean_text
from mematrix.features.writing import changing, warn_of_source_lines
from mematrix.i18n import listed, tr
from mematrix.language.headings import is_reversed
from mematrix.ledger.merging import merged
from mematrix.ledger.saving import inheriting
from mematrix.model.record import Record


def supersede(caller: Caller, old_id: str, newer_id: str) -> Changed:
    """Archive a memory as replaced by one that is already there, which inherits from it. Restoring it leaves both."""
    with changing(caller, old_id, newer_id) as (writer, found):
        old, newer = writer.sign_all(_two(found))
        heir = inheriting(newer, old, writer.view.presenter.ties)
        heir = replace(heir, paths=newer.paths, section=newer.section)
        if heir != newer:
            heir = writer.revise(newer, heir)
        writer.take_key(old)
        writer.supersede(old, heir, is_new=False)
        warn_of_guards(caller, heir, [old])
        warn_of_source_lines(caller, writer.view, [old])
        return changed(writer, "replaced", heir, [old])


def _two(found: list[Record]) -> list[Record]:
    if len(found) < 2:
        cause = tr("Both ids name the same memory.")
        raise UsageError(cause, remedy=tr("Give the one to keep, then the one to fold in."), code="same-memory")
    return found


def _check_same_sense(kept: Record, folded: Record, text: str | None) -> None:
    """What is done must not end up under "Rejected" or "Never", nor what is ruled out beside it without its verdict."""
    negative = [one for one in (kept, folded) if is_reversed(one.section, one.kind)]
    if negative == [kept] or (negative == [folded] and text is None):
        cause = tr("Only {id} names what is ruled out, so joining them would turn one round.", id=negative[0].id)
        remedy = tr("Keep both, or name the other one first and give --text one statement that holds both.")
        raise UsageError(cause, remedy=remedy, code="opposite-sense")


def merge(caller: Caller, keep: str, other: str, *, text: str | None = None, allow_secret: bool = False) -> Changed:
    with changing(caller, keep, other) as (writer, found):
        kept, folded = _two(found)
        _check_same_sense(kept, folded, text)
        new = merged(kept, folded, text and clean_text(text))
        check_record(new, allow_secret=allow_secret or text is None)
        if (new.text, new.reason) != (kept.text, kept.reason):
            new = replace(new, author=author_for(caller, new.place))
        kept, folded = writer.sign_all(found)
        writer.take_key(folded)
        is_one_store = writer.view.index_for(kept) is writer.view.index_for(folded)
        up = writer.stamp_for(kept, kept, folded, *(writer.view.queries.events_of(folded.id) if is_one_store else ()))
        new = writer.fold(kept, replace(new, id=kept.id, was=kept.was, signed=True, up=up), folded)
        if new.paths and not (kept.paths and folded.paths):
            remedy = tr("`mematrix edit {id} --path ''` widens it.", id=new.id)
            caller.notice("narrowed", tr("It now applies only to {globs}.", globs=listed(new.paths)), remedy)
        return changed(writer, "merged", new, [folded])
