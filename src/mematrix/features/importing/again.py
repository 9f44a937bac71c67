"""Importing a file again: which of its lines are known already, and which memories it no longer says."""

from functools import partial

from mematrix.features.caller import Caller
from mematrix.features.importing.earlier import Recut, follow_lines, former_wordings
from mematrix.features.importing.known import Known
from mematrix.features.importing.placing import Source
from mematrix.i18n import listed, tr
from mematrix.ledger.gate import Reach
from mematrix.ledger.view import View, in_file_order
from mematrix.model.memory import Memory
from mematrix.model.place import Place
from mematrix.model.record import Record


class EarlierImports:
    def __init__(self, caller: Caller, to: Place | None) -> None:
        self.caller, self._to = caller, to
        self.origins: set[tuple[bool, str]] = set()  # of the files that were compared
        self.left: set[str] = set()  # the ids of the memories that those files no longer say
        self._view = caller.view(Reach.OWN)
        self.known = Known(self._view)

    def compare(self, source: Source) -> None:
        """Compare a file with what has been imported from it before."""
        if source.keeps_ids:
            return
        known, lines = self.known, source.records
        stores = {line.is_shared for line in lines} or {False, True}
        named = [
            (is_shared, origin) for is_shared, origin in source.origin.names.items() if origin and is_shared in stores
        ]
        self.origins.update(named)
        ids = [one for key in named for one in known.by_origin.pop(key, ())]
        # Imports by the first release, and those that `--to` shared from outside the project, name no origin.
        topic = self._to or f"{source.target.scope}/{source.target.topic}"
        ids += known.by_topic.pop((topic, source.target.source), ())
        left = follow_lines(in_file_order(self._view.queries.live_with_ids(*ids)), lines)
        self.left.update(one.id for one in left)
        if not (new := {line.id for line in lines if line.id and line.id not in known.events}.difference(ids)):
            return
        is_shared = lines[0].is_shared
        line_ids = {line.id for line in lines}
        earlier = [one for one in left if not self._view.is_held_back(one) and one.is_shared == is_shared]
        earlier += (one for key in named for one in known.archived.get(key, ()) if one.id not in line_ids)
        if wordless := known.wordless.union(one.id for one in left if one.retouched) - line_ids:
            earlier += former_wordings(lines, partial(source.origin.id_of, is_shared), wordless)
        if earlier:
            self._settle(source, earlier, new)

    def _settle(self, source: Source, earlier: list[Record], new: set[str]) -> None:
        """Skip the new lines that only say again, cut at other places, what is stored or has been forgotten."""
        recut = Recut(source.records)
        intact = list(filter(recut.is_intact, earlier))
        source.settled = dict.fromkeys(recut.covered(intact) & new, "duplicate")
        for one in intact:
            if self.known.is_forgotten(one.id) and not self._view.get(one.id):
                source.settled |= dict.fromkeys(new.intersection(recut.overlapping(one)), "forgotten")
        # An earlier memory still stands for its words, unless a line that is about to be added has them all.
        added = new - source.settled.keys()
        self.left.difference_update(one.id for one in intact if not added or added.isdisjoint(recut.overlapping(one)))

    def outdated(self, *, dry_run: bool) -> tuple[Memory, ...]:
        """Note which lines the files have, and give the memories of these files that are held back."""
        if not self.origins:
            return ()
        view = self.caller.view(Reach.OWN)
        if not dry_run:
            view.sources.note_import(self.origins, lambda one: one.id not in self.left)
        self._name_unwatched(view)
        own = (one for one in view.held_back() if (one.is_shared, one.origin) in self.origins)
        return tuple(map(view.presenter.memory, own))

    def _name_unwatched(self, view: View) -> None:
        """A line that this machine never saw in its file is not held back, so only the user can say if it is over."""
        # A personal memory may have come from another machine's file of the same name.
        left = (one for one in view.queries.live_with_ids(*self.left) if one.is_shared and view.is_current(one))
        ids = [one.id for one in left if not (one.seen or one.retouched or self.known.events.get(one.id))]
        if not ids:
            return
        cause = tr("Agents still get {ids}, which an earlier import found and this one did not.", ids=listed(ids))
        remedy = tr("`mematrix forget ID` drops one, and `mematrix refresh ID` keeps it.")
        self.caller.notice("left-source", cause, remedy)
