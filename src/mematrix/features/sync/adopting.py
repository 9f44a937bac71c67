"""`sync --adopt`: making memories of what someone has typed inside a block."""

from dataclasses import replace

from mematrix.errors import MematrixError
from mematrix.features.blocks.block_reading import Typed
from mematrix.features.blocks.plan import Planner
from mematrix.features.blocks.upkeep import Blocks
from mematrix.features.memories.drafting import Draft, Options, draft
from mematrix.features.memories.remember import save
from mematrix.features.memories.validate import check_record
from mematrix.i18n import tr
from mematrix.language.headings import kind_under
from mematrix.model.kinds import kind_named
from mematrix.model.place import OWN_NOTES
from mematrix.model.record import MANUAL
from mematrix.store.markdown.entries import split_reason


def adopt_typed(blocks: Blocks, planner: Planner, *, dry_run: bool) -> list[Typed]:
    """Save what was typed in the blocks, and return it. Of one file, all is adopted or nothing."""
    drafts: dict[str, tuple[Typed, Draft]] = {}
    for step in blocks.carry_out(planner, is_trial=True):
        own = {}
        for typed in step.typed:
            try:
                own[typed.meaning] = typed, _drafted(blocks, typed)
            except MematrixError as error:
                remedy = tr("Change or delete it, then adopt again.")
                blocks.caller.notice("not-adopted", error.message, remedy, step.path, typed.line)
                break
        else:
            drafts = own | drafts
    # The blocks still hold the typed lines, so a refresh would refuse them. The sync that follows rewrites them.
    save(blocks.caller, [made for _, made in drafts.values()], dry_run=dry_run, relate=False, leave_blocks=True)
    return [typed for typed, _ in drafts.values()]


def _drafted(blocks: Blocks, typed: Typed) -> Draft:
    kind = typed.kind or kind_under(typed.titles) or "fact"
    if kind == "state":  # a state needs a key
        kind = "fact"
    text, reason = split_reason(typed.text)
    given = Options(kind=kind, reason=reason, source=MANUAL, paths=typed.paths, shared=not blocks.is_personal)
    if blocks.is_personal:
        place = kind_named(kind).own_place
        given = replace(given, to=OWN_NOTES if place.is_timeline else place)  # a block never shows the timeline
    made = draft(blocks.caller, text, given)
    record = replace(made.record, section=typed.section)
    check_record(record, allow_secret=False)
    return replace(made, record=record)
