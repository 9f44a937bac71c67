"""`sync`: copying memory into a marked block of the files that agents already read."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from difflib import unified_diff

from mematrix.errors import UsageError
from mematrix.features.blocks import context
from mematrix.features.blocks.block_reading import Typed
from mematrix.features.blocks.context_file import ContextFile
from mematrix.features.blocks.plan import Planner, Step
from mematrix.features.blocks.upkeep import Blocks
from mematrix.features.caller import Caller
from mematrix.features.sync.adopting import adopt_typed
from mematrix.features.writing import locked, refresh_blocks, writing
from mematrix.i18n import tr
from mematrix.ledger.view import View
from mematrix.model.record import Record
from mematrix.store.markdown.markers import lines_of

Targets = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None


@dataclass(frozen=True, slots=True)
class SyncedFile:
    path: str
    status: str  # created, updated, unchanged, removed, covered or skipped; on a trial, what it would be
    covered_by: str | None  # the file through which its agent gets the block
    problem: str | None  # why it was skipped, with the remedy
    diff: str | None  # on a dry run


@dataclass(frozen=True, slots=True)
class Synced:
    ok: bool  # false if a file could not be synced, or if a check found one out of date
    files: tuple[SyncedFile, ...]
    memories: int  # in the block
    omitted: int  # for lack of room
    adopted: tuple[str, ...]  # what was typed in a block and is a memory now


def sync(
    caller: Caller,
    *,
    check: bool,
    dry_run: bool,
    adopt: bool,
    force: bool,
    remove: bool,
    global_: bool,
    targets: Targets,
) -> Synced:
    if isinstance(targets, str | os.PathLike):
        targets = [targets]
    named = [os.fspath(one) for one in targets or ()]
    _check_options(named, check=check, adopt=adopt, force=force, global_=global_)
    blocks = Blocks(caller, is_personal=global_)
    wanted = [_target(caller, name) for name in named] or blocks.usual_targets()

    def planner(adopted: Collection[Typed] = ()) -> Planner:
        planned = blocks.planner(caller.view(), wanted, [] if named else blocks.marked(), is_check=check, force=force)
        return replace(planned, named=bool(named), remove=remove, adopted=adopted)

    adopted: list[Typed] = []
    if adopt:
        adopted = adopt_typed(blocks, planner(), dry_run=dry_run)
    if check or dry_run:
        steps = blocks.carry_out(planner(adopted), is_trial=True)
    else:
        if not (global_ or remove) and _renamed(caller.view()):
            with writing(caller, blocks.store, leave_blocks=not named) as writer:
                for old, new in _renamed(writer.view):
                    writer.revise(old, new)
        # With no store named, the user's is locked if it exists, and is not made if it doesn't.
        with locked(caller) if global_ else locked(caller, blocks.store):
            steps = blocks.carry_out(planner(adopted), is_trial=False)
            blocks.update_roster(step.path for step in steps)
            if global_:
                context.note_source(caller.store)
                for path in filter(context.unasked_repository, (step.path for step in steps if force and not remove)):
                    context.allow_in_git(path)
            elif adopted:
                refresh_blocks(caller, caller.view())  # those that --target did not name
    blocks.warn_of(steps)
    if remove:
        blocks.memories = blocks.omitted = 0
    return Synced(
        ok=not any(step.is_failure or (check and step.changes) for step in steps),
        files=tuple(_report(step, blocks.root, with_diff=dry_run) for step in steps),
        memories=blocks.memories,
        omitted=blocks.omitted,
        adopted=tuple(one.text for one in adopted),
    )


def _renamed(view: View) -> list[tuple[Record, Record]]:
    """The shared memories whose files git has moved, each with its form under the new names.

    These are saved, and not just shown, since a block must come out the same in a clone that lacks the history.
    """
    tied = (one for one in view.queries.tied_to_files() if one.is_shared and one.signed and view.is_current(one))
    # A worktree may borrow the workspace of the main one, in which the files have not moved.
    own = (one for one in tied if view.index_for(one).store.project_root == view.here.root)
    return [(one, new) for one in own if (new := view.presenter.followed(one)) != one]


def _check_options(targets: list[str], *, check: bool, adopt: bool, force: bool, global_: bool) -> None:
    if adopt and force:
        cause = tr("--adopt keeps what was typed in a block, and --force discards it.")
        raise UsageError(cause, remedy=tr("Choose one."), code="adopt-with-force")
    if check and adopt:
        cause = tr("--check changes nothing, so it can't adopt.")
        raise UsageError(cause, remedy=tr("Leave out one of the two."), code="adopt-with-check")
    if global_ and targets:
        cause = tr("--global writes personal memory, which goes only to your agents' own files.")
        raise UsageError(cause, remedy=tr("Leave out --target."), code="global-with-target")
    if not all(name.strip() and name.isprintable() for name in targets):
        remedy = tr("Try: --target .github/copilot-instructions.md")
        raise UsageError(tr("--target needs the name of a file."), remedy=remedy, code="bad-target")


def _target(caller: Caller, name: str) -> str:
    """The working folder has its links resolved, so a file's folder must too. The file may itself be a link."""
    path = context.below(caller.cwd, os.path.expanduser(name))
    folder, last = os.path.split(path)
    if path.startswith(os.path.join(caller.here.root, "")):
        return path
    return os.path.join(os.path.realpath(folder), last)


def _report(step: Step, root: str | None, *, with_diff: bool) -> SyncedFile:
    problem = diff = None
    if step.problem:
        problem = str(step.problem)
    if with_diff and step.changes and step.file:
        diff = _diff(step.file, step.text, root)
    return SyncedFile(step.path, step.status, step.covered_by, problem, diff)


def _diff(file: ContextFile, text: str | None, root: str | None) -> str:
    old_name = new_name = file.path
    if root:
        old_name = new_name = context.name_of(file.path, root)
    if not file.status:
        old_name = "/dev/null"
    if text is None:
        new_name = "/dev/null"
    old, new = ([line.rstrip("\r\n") for line in lines] for lines in map(lines_of, (file.decoded.text, text or "")))
    diff = "".join(f"{line}\n" for line in unified_diff(old, new, old_name, new_name, lineterm=""))
    return diff.encode(errors="replace").decode()
