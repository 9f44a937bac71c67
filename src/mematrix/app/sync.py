"""`sync`: copying memory into a marked block of the files that agents already read."""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace

from mematrix.app.session import Session
from mematrix.app.view import View
from mematrix.core.record import HANDOFF, MANUAL, Record
from mematrix.errors import MematrixError, StorageError, UsageError
from mematrix.hosts import block, context
from mematrix.hosts.block_reading import Typed
from mematrix.hosts.markers import lines_of
from mematrix.hosts.sync_plan import Planner, Step, failed
from mematrix.store import files
from mematrix.store.index import Index
from mematrix.store.settings import DEFAULTS, Value, read_settings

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


def _records(view: View, index: Index) -> list[Record]:
    """What one store's files hold, whoever asks and whenever: no clock, and nothing of the other store."""
    alone = View(index, None, view.here, view.now)
    alone.settle()
    records = [one for one in alone.records("live AND place NOT GLOB 'timeline/*'") if alone.counts(one)]
    # The store's own last write tells the time. Dates as written are the same in every time zone.
    today = max((moment.date() for one in records if (moment := one.up or one.at)), default=None)
    records = [one for one in records if not (one.expires and today and one.expires.date() < today)]
    # A personal memory that names a project is true of that project alone.
    records = [one for one in records if one.kind != HANDOFF and (one.scope == "project" or not one.project)]
    return sorted(records, key=lambda one: (one.place, one.path, one.line))


class _Run:
    """One store's memory, and the files that it goes to."""

    def __init__(self, session: Session, *, is_personal: bool, root: str | None = None) -> None:
        self.session, self.is_personal = session, is_personal
        self.store = session.store if is_personal else session.need_workspace()
        self.root = None if is_personal else root or session.here.root
        self.memories = self.omitted = 0

    def setting(self, name: str) -> Value:
        """This store's own: one teammate's settings must not shape a file that all of them commit."""
        values, warnings = read_settings(self.store)
        for warning in warnings:
            self.session.warn(warning)
        return values.get(name, DEFAULTS[name])

    def marked(self) -> list[str]:
        if self.root:
            return context.marked_files(self.root, self.store)
        return list(filter(context.has_marker, context.user_files(os.environ)))

    def usual_targets(self) -> list[str]:
        if not self.root:
            return [path for path, agent in context.user_files(os.environ).items() if agent.is_present(os.environ)]
        names = self.setting("sync.targets")
        return [context.below(self.root, name) for name in (isinstance(names, list) and names) or context.USUAL]

    def planner(self, view: View, wanted: Sequence[str], marked: Sequence[str]) -> Planner:
        records = _records(view, view.user if self.is_personal or not view.project else view.project)
        for record in records:
            if record.secret:
                self.session.warn(
                    f"{record.path}:{record.line}: this seems to hold {record.secret}, so it was kept out of the "
                    f"memory block. Erase it with `mematrix forget --purge {record.id}`."
                )
        records = [record for record in records if not record.secret]
        budget = self.setting("sync.budget")
        assert isinstance(budget, int)
        body, self.omitted = block.render(records, budget, is_personal=self.is_personal)
        self.memories = len(records) - self.omitted
        return Planner(body=body, root=self.root, environ=os.environ, wanted=wanted, marked=marked)

    def carry_out(self, planner: Planner, *, is_trial: bool) -> list[Step]:
        steps = (planner.plan(path) if is_trial else self._write(planner, path) for path in planner.paths)
        return list(filter(None, steps))

    def _write(self, planner: Planner, path: str) -> Step | None:
        step = planner.plan(path)
        if not (step and step.changes and step.file):
            return step
        try:
            step.file.write(step.data)
        except StorageError as error:
            return failed(path, error)
        folder = os.path.dirname(path)
        with suppress(OSError):
            while step.data is None and self.root and folder != self.root:
                os.rmdir(folder)  # the folders that came with the file, if nothing else has moved in
                folder = os.path.dirname(folder)
        return step

    def update_roster(self, paths: Iterable[str]) -> None:
        """Note the blocks that only `--target` knows of, so that a later change or purge reaches them."""
        if not (root := self.root):
            return
        known, listed = context.known_places(root, self.store), context.roster(self.store)
        fresh = [path for path in paths if path not in known and context.is_marked(path, root)]
        # Another worktree may share this workspace, and have a file that this one lacks.
        roots = context.roots(self.session.here)
        names = {name for name in listed if any(context.is_marked(context.below(one, name), one) for one in roots)}
        names |= {os.path.relpath(path, root).replace(os.sep, "/") for path in fresh}
        roster = self.store.path(context.ROSTER)
        if names == set(listed):
            return
        if not self.store.allows(roster):
            raise self.store.outside_error(roster)
        if names:
            files.replace(roster, os.fsencode("".join(f"{name}\n" for name in sorted(names))))
        else:
            os.unlink(roster)


def sync(
    session: Session,
    *,
    check: bool = False,
    dry_run: bool = False,
    adopt: bool = False,
    force: bool = False,
    remove: bool = False,
    is_personal: bool = False,
    targets: Targets = None,
) -> Synced:
    named = [os.fspath(one) for one in ([targets] if isinstance(targets, str | os.PathLike) else targets or ())]
    _check_options(check=check, adopt=adopt, force=force, is_personal=is_personal, named=named)
    run = _Run(session, is_personal=is_personal)
    wanted = [_target(session, name) for name in named] or run.usual_targets()
    is_trial = check or dry_run

    def planner(adopted: Collection[Typed] = ()) -> Planner:
        planned = run.planner(session.view(), wanted, [] if named else run.marked())
        return replace(planned, remove=remove, force=force, adopted=adopted)

    adopted = _adopt(run, planner(), dry_run=dry_run) if adopt else []
    # With no store named, the user's is locked if it exists, and is not made if it doesn't.
    with nullcontext() if is_trial else session.locked(*([] if is_personal else [run.store])):
        plan = planner(adopted)
        steps = run.carry_out(plan, is_trial=is_trial)
        if not is_trial:
            run.update_roster(step.path for step in steps)
    for step in steps:
        for sentence in [step.problem] if step.problem else plan.cautions(step):
            session.warn(sentence)
    return Synced(
        ok=not any(step.is_failure or (check and step.changes) for step in steps),
        files=tuple(_report(step, _diff(step, run.root) if dry_run else None) for step in steps),
        memories=0 if remove else run.memories,
        omitted=0 if remove else run.omitted,
        adopted=tuple(one.text for one in adopted),
    )


def _check_options(*, check: bool, adopt: bool, force: bool, is_personal: bool, named: Sequence[str]) -> None:
    if adopt and force:
        raise UsageError("--adopt keeps what was typed in a block, and --force discards it.", remedy="Choose one.")
    if check and adopt:
        raise UsageError("--check changes nothing, so it can't adopt.", remedy="Leave out one of the two.")
    if is_personal and named:
        raise UsageError(
            "--global writes personal memory, which goes only to your agents' own files.", remedy="Leave out --target."
        )
    if not all(name.strip() and name.isprintable() for name in named):
        raise UsageError("--target needs the name of a file.", remedy="Try: --target .github/copilot-instructions.md")


def _target(session: Session, name: str) -> str:
    """The working folder has its links resolved, so a file's folder must too. The file may itself be a link."""
    path = context.below(session.cwd, os.path.expanduser(name))
    folder, last = os.path.split(path)
    is_below = path.startswith(os.path.join(session.here.root, ""))
    return path if is_below else os.path.join(os.path.realpath(folder), last)


def _adopt(run: _Run, planner: Planner, *, dry_run: bool) -> list[Typed]:
    """Make memories of what was typed in the blocks, and give it. Of one file, all is adopted or nothing."""
    from mematrix.app.drafts import Draft, check_record, draft
    from mematrix.app.remember import save
    from mematrix.core.kinds import suggested_kind
    from mematrix.store.entries import split_reason

    def drafted(typed: Typed) -> Draft:
        kind = typed.kind or suggested_kind(typed.section)
        kind = "fact" if kind == "state" else kind  # a state needs a key
        place = "preferences" if kind in ("rule", "convention", "preference") else "global/notes"
        text, reason = split_reason(typed.text)
        to = place if run.is_personal else None
        made = draft(run.session, text, kind=kind, to=to, reason=reason, source=MANUAL, shared=not run.is_personal)
        record = replace(made.record, section=typed.section[:200])
        check_record(record, allow_secret=False)
        return replace(made, record=record)

    steps = [step for step in run.carry_out(planner, is_trial=True) if step.typed]
    drafts: dict[tuple[str, str], tuple[Typed, Draft]] = {}
    for step in steps:
        own = {}
        for typed in step.typed:
            try:
                own[typed.text, typed.section] = typed, drafted(typed)
            except MematrixError as error:
                run.session.warn(f"{step.path}:{typed.line}: {error.message} Change or delete it, then adopt again.")
                break
        else:
            drafts = own | drafts
    warnings, earlier = run.session.warnings, len(run.session.warnings)
    save(run.session, [made for _, made in drafts.values()], dry_run=dry_run, relate=False)
    # Saving sets off a refresh, which has just complained of the very lines that are being adopted.
    places = tuple(f"{step.path}:" for step in steps)
    warnings[earlier:] = [sentence for sentence in warnings[earlier:] if not sentence.startswith(places)]
    return [typed for typed, _ in drafts.values()]


def _report(step: Step, diff: str | None = None) -> SyncedFile:
    return SyncedFile(step.path, step.status, step.covered_by, step.problem, diff)


def _diff(step: Step, root: str | None) -> str | None:
    from difflib import unified_diff

    if not (step.changes and step.file):
        return None
    name = os.path.relpath(step.path, root).replace(os.sep, "/") if root else step.path
    old, new = ([line.rstrip("\r\n") for line in lines] for lines in (step.file.lines, lines_of(step.text or "")))
    names = name if step.file.status else "/dev/null", "/dev/null" if step.text is None else name
    text = "".join(f"{line}\n" for line in unified_diff(old, new, *names, lineterm=""))
    return text.encode(errors="replace").decode()


def _runs(session: Session, *, project: bool, personal: bool) -> list[tuple[_Run, list[str]]]:
    """The runs that have blocks to look after, each with its files."""
    runs = [_Run(session, is_personal=False, root=root) for root in context.roots(session.here)] if project else []
    runs += [_Run(session, is_personal=True)] if personal else []
    return [(run, marked) for run in runs if (marked := run.marked())]


def states(session: Session) -> tuple[SyncedFile, ...]:
    """Every file that has a block, the project's and the user's. It writes nothing.

    The status is `unchanged`, `updated` if it is out of date, or `skipped` with the problem.
    """
    found = []
    for run, marked in _runs(session, project=True, personal=True):
        planner = run.planner(session.view(), [], marked)
        for step in run.carry_out(planner, is_trial=True):
            found.append(_report(step))
            for sentence in planner.cautions(step):
                session.warn(sentence)
    return tuple(found)


def refresh(session: Session, view: View, *, project: bool = True, personal: bool = False) -> list[str]:
    """Bring the blocks that exist up to date, and name the files that stay behind. Hold the lock. It only warns."""
    behind = []
    for run, marked in _runs(session, project=project, personal=personal):
        try:
            planner = run.planner(view, [], marked)
            for step in run.carry_out(planner, is_trial=False):
                behind += [step.path] if step.problem else []
                for sentence in [step.problem] if step.problem else planner.cautions(step) if step.changes else ():
                    session.warn(sentence)
        except (MematrixError, OSError) as error:
            session.warn(f"The memory blocks were not refreshed. {error}")
            behind += marked
    return behind
