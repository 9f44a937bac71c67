"""The memory blocks of one store: what goes in them, and keeping those that exist up to date."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from mematrix.agents.registry import SYNC_FILES
from mematrix.errors import MematrixError, StorageError
from mematrix.features.blocks import block, context
from mematrix.features.blocks.block_reading import meaning_of, read_body
from mematrix.features.blocks.checksums import wording
from mematrix.features.blocks.context_file import ContextFile
from mematrix.features.blocks.plan import Planner, Step, failed
from mematrix.features.blocks.said import AlreadySaid
from mematrix.features.caller import Caller
from mematrix.i18n import tr
from mematrix.ledger.gate import Reach
from mematrix.ledger.view import View, in_file_order
from mematrix.model.filters import LASTING
from mematrix.model.kinds import HANDOFF
from mematrix.model.record import Record
from mematrix.render.outline import subheadings
from mematrix.store.disk import files
from mematrix.store.disk.settings import Settings
from mematrix.store.index.index import Index


def _records(view: View, index: Index) -> list[Record]:
    """What goes in a store's block, until it expires. The other store has no say."""
    alone = View(index, None, view.here, view.now)
    alone.rivals.settle()
    records = [one for one in alone.queries.live(LASTING) if alone.is_effective(one) and not view.is_held_back(one)]
    # A personal memory that names a project is true of that project alone.
    records = [one for one in records if one.is_shared or not one.project]
    return in_file_order([one for one in records if one.kind != HANDOFF and not one.is_timeline])


def _lacking(file: ContextFile, doubted: list[Record]) -> set[str]:
    """Those of these memories that the block does not have."""
    if not (doubted and file.block):
        return set()
    entries = read_body(file.block[1:-1]).meanings
    return {record.id for record in doubted if meaning_of(subheadings(record), wording(record)) not in entries}


class Blocks:
    """One store's memory, and the files that it goes to."""

    def __init__(self, caller: Caller, *, is_personal: bool, root: str | None = None) -> None:
        self.caller, self.is_personal = caller, is_personal
        self.store = caller.store
        self.root: str | None = None
        if not is_personal:
            self.store, self.root = caller.need_workspace(), root or caller.here.root
        # Only the store's own: one teammate's settings must not shape a file that all of them commit.
        self.settings = Settings(self.store, warn=caller.warn)
        self.memories = self.omitted = 0

    def marked(self) -> list[str]:
        if self.root:
            return context.marked_files(self.root, self.store)
        return list(filter(context.has_marker, context.user_files(os.environ)))

    def usual_targets(self) -> list[str]:
        if not self.root:
            return [path for path, agent in context.user_files(os.environ).items() if agent.is_present(os.environ)]
        return [context.below(self.root, name) for name in self.settings.names("sync.targets") or SYNC_FILES]

    def planner(
        self, view: View, wanted: Sequence[str], marked: Sequence[str], *, is_check: bool = False, force: bool = False
    ) -> Planner:
        records = _records(view, view.user if self.is_personal or not view.project else view.project)
        sees = view.reaching(Reach.HERE).sees
        for record in records:
            if not sees(record):
                cause = tr("this seems to hold {secret}, so it was kept out of the block.", secret=tr(record.secret))
                remedy = tr("Erase it with `mematrix forget --purge {id}`.", id=record.id)
                self.caller.notice("secret-left-out", cause, remedy, record.path, record.line)
        records = list(filter(sees, records))
        budget = self.settings.number("sync.budget")
        bodies: dict[tuple[str, ...], tuple[str, int]] = {}

        never_seen = view.sources.never_seen(records)
        expiries = {record.expires for record in records if record.expires and record.has_expired(view.now)}

        def dropped(file: ContextFile) -> set[str]:
            """What may stay in a block but must not be added to it."""
            if self.is_personal and not force and context.unasked_repository(file.path):
                return _lacking(file, records)
            return _lacking(file, never_seen)  # A teammate's machine may have held these imported lines back.

        def render(file: ContextFile, moment: datetime, left_out: set[str]) -> tuple[str, int, int]:
            """The block at that moment, how many memories it holds, and how many it omits."""
            said = AlreadySaid(file.outside, context.name_of(file.path, self.root))
            fresh = [one for one in records if not (one.has_expired(moment) or one.id in left_out or said(one))]
            if (ids := tuple(record.id for record in fresh)) not in bodies:
                bodies[ids] = block.render(fresh, budget, is_personal=self.is_personal)
            text, omitted = bodies[ids]
            return text, len(fresh) - omitted, omitted

        def body(file: ContextFile) -> str:
            text, held, omitted = render(file, view.now, dropped(file))
            self.memories, self.omitted = max((self.memories, self.omitted), (held, omitted))
            return text

        def earlier(file: ContextFile) -> Iterator[str]:
            """Time alone must not fail a check, so it accepts the block as it was just before each expiry."""
            moments = [view.now]
            if is_check:
                moments += (one - timedelta.resolution for one in sorted(expiries, reverse=True))
            # A doubted line may be missing only for lack of room, and then it counts among those omitted.
            for ids in (dropped(file), set()):
                yield from (render(file, moment, ids)[0] for moment in moments)

        self.memories = self.omitted = 0
        return Planner(
            body=body, earlier=earlier, root=self.root, wanted=dict.fromkeys(wanted), marked=marked, force=force
        )

    def carry_out(self, planner: Planner, *, is_trial: bool) -> list[Step]:
        """Each file is written before the next is planned."""
        steps = filter(None, map(planner.plan, planner.paths))
        return list(steps if is_trial else map(self._write, steps))

    def warn_of(self, steps: Iterable[Step]) -> None:
        for step in steps:
            for problem in filter(None, (step.problem, *step.cautions)):
                self.caller.warn(problem)

    def _write(self, step: Step) -> Step:
        if not (step.changes and step.file):
            return step
        try:
            step.file.write(step.data, is_shared=not self.is_personal)
        except StorageError as error:
            return failed(step.path, error.problem)
        folder = os.path.dirname(step.path)
        with suppress(OSError):
            while step.data is None and self.root and folder != self.root:
                os.rmdir(folder)  # the folders that came with the file, if they are empty now
                folder = os.path.dirname(folder)
        return step

    def update_roster(self, paths: Iterable[str]) -> None:
        """Note the blocks that only `--target` knows of, so that a later change or purge reaches them."""
        if not (root := self.root):
            return
        known, listed = set(context.known_places(root, self.store)), context.roster(self.store)
        fresh = [path for path in paths if path not in known and context.is_marked(path, root)]
        # Another worktree may share this workspace, and have a file that this one lacks.
        roots = context.roots(self.caller.here)
        names = {name for name in listed if any(context.is_marked(context.below(one, name), one) for one in roots)}
        names |= {context.name_of(path, root) for path in fresh}
        roster = self.store.path(context.ROSTER)
        if names == set(listed):
            return
        if not self.store.allows(roster):
            raise self.store.outside_error(roster)
        if names:
            files.replace(roster, os.fsencode("".join(f"{name}\n" for name in sorted(names))))
        else:
            os.unlink(roster)


def _existing(caller: Caller, *, project: bool, personal: bool) -> list[tuple[Blocks, list[str]]]:
    """Each set of blocks that exists, with its files."""
    sets = [Blocks(caller, is_personal=False, root=root) for root in context.roots(caller.here) if project]
    if personal:
        sets.append(Blocks(caller, is_personal=True))
    return [(blocks, marked) for blocks in sets if (marked := blocks.marked())]


def states(caller: Caller) -> list[Step]:
    """What a sync would do to every file that has a block, the project's and the user's. It writes nothing."""
    sets = _existing(caller, project=True, personal=True)
    return [
        step for one, marked in sets for step in one.carry_out(one.planner(caller.view(), [], marked), is_trial=True)
    ]


def update_blocks(caller: Caller, view: View, *, project: bool = True, personal: bool = False) -> list[str]:
    """Update the blocks that exist, and name the files that could not be. Hold the lock. A failure only warns."""
    behind: list[str] = []
    for blocks, marked in _existing(caller, project=project, personal=personal):
        try:
            steps = blocks.carry_out(blocks.planner(view, [], marked), is_trial=False)
            behind += (step.path for step in steps if step.problem)
            blocks.warn_of(step for step in steps if step.problem or step.changes)
        except (MematrixError, OSError) as error:
            caller.notice("blocks-not-refreshed", tr("The memory blocks were not refreshed."), str(error))
            behind += marked
    return behind
