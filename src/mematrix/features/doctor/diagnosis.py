"""`doctor`: checking everything, and mending what can be mended without losing text."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from mematrix.errors import MematrixError
from mematrix.features.blocks.upkeep import update_blocks
from mematrix.features.caller import Caller
from mematrix.features.doctor import checks
from mematrix.features.doctor.checks import FAULT, Finding
from mematrix.features.doctor.hooks import last_runs
from mematrix.features.install.run import wiring
from mematrix.features.writing import locked, writing
from mematrix.ledger import counting
from mematrix.ledger.gate import Reach
from mematrix.ledger.writer import Writer
from mematrix.model.record import later_than, new_id
from mematrix.store.disk import files
from mematrix.store.index.index import Index
from mematrix.store.write import mending

_FILE_REPAIRS = {"conflict-markers": mending.drop_markers, "conflict-copy": mending.fold}


@dataclass(frozen=True, slots=True)
class CheckedStore:
    scope: str  # personal or project
    path: str
    files: int
    memories: int


@dataclass(frozen=True, slots=True)
class Diagnosis:
    ok: bool  # no fault is left, though there may be notices
    stores: tuple[CheckedStore, ...]  # those that exist
    findings: tuple[Finding, ...]  # the faults first
    fixed: tuple[Finding, ...]
    hooks: dict[str, str | None]  # when each agent's hooks last ran


def doctor(caller: Caller, *, fix: bool) -> Diagnosis:
    of_indexes = list(checks.indexes(caller))
    fixed = [finding for finding in of_indexes if finding.fixable]  # an index is rebuilt without being asked
    agents = wiring(caller)
    found = checks.everything(caller, agents)
    if fix and (fixable := [finding for finding in found if finding.fixable]):
        refusals = _mend(caller, fixable)
        found = [_with_refusal(finding, refusals) for finding in checks.everything(caller, agents)]
        # Lines move as others are removed, so a finding is recognised without its line number.
        left = {(one.check, one.path, one.id) for one in found}
        fixed += (one for one in fixable if (one.check, one.path, one.id) not in left)
    findings = [*(finding for finding in of_indexes if not finding.fixable), *found]
    findings.sort(key=lambda one: (one.level != FAULT, one.path, one.line or 0))
    view = caller.view(Reach.OWN)
    stores = []
    for index, counts in zip(view.indexes, counting.current(view).values(), strict=True):
        if index.store.exists():
            scope = "project" if index.store.project_root else "personal"
            stores.append(CheckedStore(scope, index.store.folder, len(index.listing.stamps), counts.total()))
    caller.problems.clear()  # the findings already report these warnings
    is_sound = all(one.level != FAULT for one in findings)
    return Diagnosis(is_sound, tuple(stores), tuple(findings), tuple(fixed), last_runs(caller, agents))


def _with_refusal(finding: Finding, refusals: dict[str, MematrixError]) -> Finding:
    """If `--fix` could not mend this finding, give the reason as its remedy."""
    error = refusals.get(finding.path)
    if error and finding.fixable:
        return replace(finding, remedy=str(error), fixable=False)
    return finding


def _mend(caller: Caller, findings: list[Finding]) -> dict[str, MematrixError]:
    """Mend these findings. Returns the error for each path that could not be mended."""
    refusals: dict[str, MematrixError] = {}

    @contextmanager
    def attempt(*paths: str) -> Iterator[None]:
        try:
            with files.saving(paths[0]):
                yield
        except MematrixError as error:
            for path in paths:
                refusals.setdefault(path, error)

    for index in caller.view().indexes:
        store = index.store
        own = [finding for finding in findings if finding.path.startswith(store.path(""))]
        if not own:
            continue
        with attempt(*(finding.path for finding in own)), locked(caller, store):
            # Remove conflict markers first, or a conflict copy would carry its markers into the original.
            for finding in sorted(own, key=lambda finding: finding.check == "conflict-copy"):
                with attempt(finding.path):
                    if finding.check == "layout":
                        store.lay_out(new_id())
                    elif mend := _FILE_REPAIRS.get(finding.check):
                        mend(index, store.name_of(finding.path), caller.now())
        with attempt(*(finding.path for finding in own)), writing(caller, store) as writer:
            settle(writer, index)
    if blocks := [finding.path for finding in findings if finding.check == "synced-block"]:
        with attempt(*blocks), locked(caller, *filter(None, [caller.workspace])):
            update_blocks(caller, caller.view(), project=caller.workspace is not None, personal=True)
    return refusals


def settle(writer: Writer, index: Index) -> None:
    """Take out the lines that lost a merge. Words that would be lost with them go to the archive."""
    for loser, winner in list(checks.outranked(writer.view, index)):
        writer.retire(loser, "replaced", winner)
    writer.commit()
    for winner, _ in checks.repeated(index):
        # Of lines with one id, one that was edited by hand counts first, and then the latest. Rewriting the line
        # removes the sign of that edit, so it gets a later time to stay ahead of copies on other machines.
        up = winner.up
        if winner.retouched:
            up = later_than(winner.up or winner.at or writer.now, winner)
        writer.revise(winner, replace(winner, up=up), keep_history=False)
    for record, can_go in checks.returned(writer.view, index):
        if can_go:
            writer.changes.remove(index, record)
