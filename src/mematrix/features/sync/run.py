"""`sync`: copying memory into a marked block of the files that agents already read."""

import os
from collections.abc import Collection, Iterable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from difflib import unified_diff

from mematrix.errors import MematrixError, Problem, UsageError
from mematrix.features.blocks import context
from mematrix.features.blocks.block_reading import Typed
from mematrix.features.blocks.markers import lines_of
from mematrix.features.blocks.plan import Planner, Step
from mematrix.features.blocks.upkeep import Blocks
from mematrix.features.caller import Caller
from mematrix.features.memories.drafting import Draft, Options, draft
from mematrix.features.memories.remember import save
from mematrix.features.memories.validate import check_record
from mematrix.features.writing import locked
from mematrix.language.headings import kind_under
from mematrix.language.text import count
from mematrix.model.filters import LASTING
from mematrix.model.record import MANUAL
from mematrix.store.markdown.entries import split_reason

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
    named = [os.fspath(one) for one in ([targets] if isinstance(targets, str | os.PathLike) else targets or ())]
    if adopt and force:
        raise UsageError("--adopt keeps what was typed in a block, and --force discards it.", remedy="Choose one.")
    if check and adopt:
        raise UsageError("--check changes nothing, so it can't adopt.", remedy="Leave out one of the two.")
    if global_ and named:
        cause = "--global writes personal memory, which goes only to your agents' own files."
        raise UsageError(cause, remedy="Leave out --target.")
    if not all(name.strip() and name.isprintable() for name in named):
        raise UsageError("--target needs the name of a file.", remedy="Try: --target .github/copilot-instructions.md")
    run = Blocks(caller, is_personal=global_)
    wanted = [_target(caller, name) for name in named] or run.usual_targets()
    is_trial = check or dry_run

    def planner(adopted: Collection[Typed] = ()) -> Planner:
        planned = run.planner(caller.view(), wanted, [] if named else run.marked())
        return replace(planned, named=bool(named), remove=remove, force=force, adopted=adopted)

    def report(step: Step) -> SyncedFile:
        diff = _diff(step, run.root) if dry_run else None
        return SyncedFile(step.path, step.status, step.covered_by, str(step.problem) if step.problem else None, diff)

    adopted = _adopt(run, planner(), dry_run=dry_run) if adopt else []
    # With no store named, the user's is locked if it exists, and is not made if it doesn't.
    with nullcontext() if is_trial else locked(caller, *([] if global_ else [run.store])):
        steps = run.carry_out(planner(adopted), is_trial=is_trial)
        if not is_trial:
            run.update_roster(step.path for step in steps)
    run.warn_of(steps)
    if run.root and not remove:
        _warn_of_deleted_lines(caller, run.root, steps)
    return Synced(
        ok=not any(step.is_failure or (check and step.changes) for step in steps),
        files=tuple(map(report, steps)),
        memories=0 if remove else run.memories,
        omitted=0 if remove else run.omitted,
        adopted=tuple(one.text for one in adopted),
    )


def _warn_of_deleted_lines(caller: Caller, root: str, steps: list[Step]) -> None:
    """A line that was imported from a context file, and then deleted there, comes back in that file's block."""
    from mematrix.features.importing.outdated import left_their_source  # It loads every reader.

    names = {os.path.relpath(step.path, root).replace(os.sep, "/") for step in steps if step.changes}
    records = (one for one in caller.view().select(LASTING) if one.is_shared and one.origin in names)
    for path, gone in left_their_source(caller, records).items() if names else ():
        cause = f"memory still has {count(len(gone), 'line')} that this file had at import and has since lost."
        remedy = "Agents are still told what is in memory. `mematrix review` offers to forget it."
        caller.warn(Problem("left-source", cause, remedy, path))


def _target(caller: Caller, name: str) -> str:
    """The working folder has its links resolved, so a file's folder must too. The file may itself be a link."""
    path = context.below(caller.cwd, os.path.expanduser(name))
    folder, last = os.path.split(path)
    is_below = path.startswith(os.path.join(caller.here.root, ""))
    return path if is_below else os.path.join(os.path.realpath(folder), last)


def _adopt(run: Blocks, planner: Planner, *, dry_run: bool) -> list[Typed]:
    """Make memories of what was typed in the blocks, and give it. Of one file, all is adopted or nothing."""

    def drafted(typed: Typed) -> Draft:
        kind = typed.kind or kind_under(typed.titles)
        kind = "fact" if kind == "state" else kind  # a state needs a key
        place = "preferences" if kind in ("rule", "convention", "preference") else "global/notes"
        text, reason = split_reason(typed.text)
        to = place if run.is_personal else None
        given = Options(kind=kind, to=to, reason=reason, source=MANUAL, paths=typed.paths, shared=not run.is_personal)
        made = draft(run.caller, text, given)
        record = replace(made.record, section=typed.section)
        check_record(record, allow_secret=False)
        return replace(made, record=record)

    steps = [step for step in run.carry_out(planner, is_trial=True) if step.typed]
    drafts: dict[str, tuple[Typed, Draft]] = {}
    for step in steps:
        own = {}
        for typed in step.typed:
            try:
                own[typed.meaning] = typed, drafted(typed)
            except MematrixError as error:
                run.caller.warn(f"{step.path}:{typed.line}: {error.message} Change or delete it, then adopt again.")
                break
        else:
            drafts = own | drafts
    save(run.caller, [made for _, made in drafts.values()], dry_run=dry_run, relate=False)
    # Saving updates the blocks, which has just complained of the very lines that are being adopted.
    run.caller.problems = {text: one for text, one in run.caller.problems.items() if one.code != "typed-in-block"}
    return [typed for typed, _ in drafts.values()]


def _diff(step: Step, root: str | None) -> str | None:
    if not (step.changes and step.file):
        return None
    name = os.path.relpath(step.path, root).replace(os.sep, "/") if root else step.path
    old, new = ([line.rstrip("\r\n") for line in lines] for lines in (step.file.lines, lines_of(step.text or "")))
    names = name if step.file.status else "/dev/null", "/dev/null" if step.text is None else name
    text = "".join(f"{line}\n" for line in unified_diff(old, new, *names, lineterm=""))
    return text.encode(errors="replace").decode()
