"""Making two memories one, and taking one of them out again."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

from mematrix.ledger.history import earlier_forms, tombstones
from mematrix.ledger.saving import combine
from mematrix.ledger.writer import Writer
from mematrix.model.fields import Merge
from mematrix.model.place import NO_PROJECT
from mematrix.model.record import FIELDS, ArchiveEvent, Record, later_than

_MERGED_FIELDS = tuple(field.name for field in FIELDS if field.merge is not Merge.KEPT)
AnyRecord = TypeVar("AnyRecord", bound=Record)


def merged(kept: Record, folded: Record, text: str | None = None) -> Record:
    """`kept` with what `folded` adds. It expires when the later of the two would have."""
    expires = max(kept.expires, folded.expires) if kept.expires and folded.expires else None
    new = replace(combine(kept, folded), text=_both(kept.text, folded.text) if text is None else text, expires=expires)
    if text is not None:
        new = replace(new, withheld=False)
    if new.text == kept.text and not kept.paths:
        return new
    # Words that were true of some files must not come to be said of all.
    return replace(new, paths=tuple(dict.fromkeys((*kept.paths, *folded.paths))))


def _both(first: str, second: str) -> str:
    if first.rstrip(".。") == second.rstrip(".。"):
        return first
    if "\n" in first + second:
        return f"{first}\n\n{second}"
    if first.endswith(("。", "！", "？")):
        return first + second
    if first.endswith((".", "!", "?")):
        return f"{first} {second}"
    return f"{first}; {second}"


def unmerge(writer: Writer, kept: Record, tombstone: ArchiveEvent) -> bool:
    """Make `kept` what it would be had this one merge never happened. Later merges and edits are applied again.

    Its history is rewritten to match, so that the other merges can be undone in any order, and so that personal words
    don't stay in a project's archive. Returns False if someone has reworded it since, and that wording stays.
    """
    view = writer.view
    forms = earlier_forms(view, kept)
    others = [one for one in tombstones(view, view.rivals.events_into(kept.id)) if one.event == "merged"]
    merges = {_step_of(one, forms): one for one in others}
    start = _step_of(tombstone, forms)
    if start is None:
        return False
    state: Record = forms[start]
    later = [*forms[start + 1 :], kept]
    if is_reworded := later[0].retouched:
        state = replace(state, text=later[0].text, reason=later[0].reason)
    elif later[0].text not in (state.text, _both(state.text, tombstone.text)):
        writer.set_aside(later[0], later_than(writer.now, kept))  # the wording that was given to the merge
    for step, (before, after) in enumerate(pairwise(later), start + 1):
        writer.rewrite_history(forms[step], with_fields(forms[step], state))
        if folded := merges.get(step):
            before, state = merged(before, folded), merged(state, folded)
        is_reworded |= before.text != after.text
        changed = (name for name in _MERGED_FIELDS if getattr(before, name) != getattr(after, name))
        state = with_fields(state, after, changed)
    own = replace(with_fields(kept, state), replaces="", up=later_than(writer.now, kept))
    if own.is_shared:
        own = replace(own, project=NO_PROJECT)
    writer.revise(kept, own, keep_history=False)
    return not is_reworded


def _step_of(tombstone: ArchiveEvent, forms: list[ArchiveEvent]) -> int | None:
    """Which earlier form is the one from just before this merge."""
    steps = [step for step, form in enumerate(forms) if form.replaces == tombstone.id]
    # Release 0.1.0 did not name the merge that ended an earlier form, so only the time can tell.
    steps = steps or [step for step, form in enumerate(forms) if form.on == tombstone.on]
    return max(steps, default=None)


def with_fields(record: AnyRecord, source: Record, names: Iterable[str] = _MERGED_FIELDS) -> AnyRecord:
    return replace(record, **{name: getattr(source, name) for name in names})
