"""Every change goes through here: take the locks, read afresh, write, and keep the synced blocks in step."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from mematrix.errors import StorageError
from mematrix.features.blocks import context
from mematrix.features.caller import Caller
from mematrix.i18n import tr
from mematrix.ledger.gate import Reach
from mematrix.ledger.history import lineage, successor
from mematrix.ledger.kept import unfinished_mark
from mematrix.ledger.lookup import find_all
from mematrix.ledger.tidying import tidy
from mematrix.ledger.view import View
from mematrix.ledger.writer import Writer
from mematrix.model.record import TOMBSTONES, Record
from mematrix.store.disk import lock
from mematrix.store.disk.layout import Store
from mematrix.store.disk.settings import Settings
from mematrix.store.index.terms import Terms


@contextmanager
def locked(caller: Caller, *stores: Store) -> Iterator[list[Store]]:
    """Hold these stores' locks, making the user's store if it is one of them. Yields the stores that are held."""
    with ExitStack() as stack:
        held = []
        # Always the user's first, so that two writers can't each wait for the other.
        for store in dict.fromkeys((caller.store, *stores)):
            if store in stores:
                store.check_format()
                store.make_folder()
                stack.enter_context(lock.locked(store.folder))
                held.append(store)
            elif os.access(store.folder, os.W_OK):
                # Any write tidies the user's archive, but a sandbox may allow only the project.
                with suppress(StorageError):
                    store.check_format()
                    stack.enter_context(lock.locked(store.folder))
                    held.append(store)
        if caller.store in stores and not os.path.lexists(caller.store.path("README.md")):
            caller.store.lay_out()
        yield held


@contextmanager
def writing(caller: Caller, *stores: Store, dry_run: bool = False, leave_blocks: bool = False) -> Iterator[Writer]:
    """Lock these stores and read them afresh. What the writer is told to do is written when the block ends."""
    if dry_run:
        yield Writer(caller.view(Reach.OWN | caller.trust), [], "")
        return
    mark = unfinished_mark(caller.store, caller.here)
    if is_unfinished := os.path.exists(mark):
        stores = (*stores, *filter(None, [caller.workspace]))
    with locked(caller, *stores) as held:
        caller.journal.doer = caller.source()
        writer = Writer(caller.view(Reach.OWN | caller.trust), held, caller.source())
        try:
            tidy(writer)
        except StorageError as error:
            caller.warn(error.problem)
        yield writer
        writer.commit()
        if writer.changed:
            writer.view.sources.check()
        if writer.changed and caller.store in held:
            writer.view.here.link(Terms(writer.view.queries.bases()).projects)
        for problem in writer.problems:
            caller.warn(problem)
        if caller.workspace in held and not leave_blocks and (is_unfinished or caller.workspace in writer.changed):
            refresh_blocks(caller, writer.view)
            with suppress(OSError):
                os.unlink(mark)
        if caller.store in writer.changed and not leave_blocks:
            refresh_blocks(caller, writer.view, personal=True)


def refresh_blocks(caller: Caller, view: View, *, personal: bool = False) -> None:
    """The change is saved by now, so nothing here may make it look failed."""
    try:
        if personal:
            has_blocks, settings = context.has_user_blocks(caller.store), Settings(caller.store)
        else:
            marked = (context.marked_files(root, caller.need_workspace()) for root in context.roots(caller.here))
            has_blocks, settings = any(marked), caller.settings
        if has_blocks and settings.is_on("sync.auto"):
            from mematrix.features.blocks.upkeep import update_blocks  # slow to import, and seldom needed

            update_blocks(caller, view, project=not personal, personal=personal)
    except Exception as error:
        cause = tr("The memory blocks were not refreshed ({error}).", error=error)
        caller.notice("blocks-not-refreshed", cause, tr("Run `mematrix sync`."))


def warn_of_source_lines(caller: Caller, view: View, gone: Iterable[Record]) -> None:
    """An agent that reads the file itself still finds there what has just been forgotten or replaced."""
    for record in gone:
        if record.origin and (line := view.sources.line_of(record)):
            cause = tr("this line still says what {id} said.", id=record.id)
            remedy = tr("Change or delete it there too, or agents that read the file will go on following it.")
            caller.notice("still-in-source", cause, remedy, view.sources.path_of(record), line)


def stores_involved(caller: Caller, view: View, records: list[Record]) -> set[Store]:
    """The user's store, and the project's too if these memories, their history or their successors are in it."""
    involved = [*records, *(earlier for record in records for earlier in lineage(view, record.id, through=TOMBSTONES))]
    involved += filter(None, (successor(view, record) for record in records))
    return {caller.store, *(view.index_for(record).store for record in involved)}


@contextmanager
def changing(caller: Caller, *ids: str, also: Iterable[Store] = ()) -> Iterator[tuple[Writer, list[Record]]]:
    """Lock the stores that hold these memories, and find each again under the lock."""
    view = caller.view()
    stores = {view.index_for(record).store for record in find_all(view, ids)}
    with writing(caller, *stores, *also) as writer:
        writer.sign_dependents(find_all(writer.view, ids))
        yield writer, find_all(writer.view, ids)
