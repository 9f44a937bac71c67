"""Knowing cheaply when the stores have changed, for a process that reads them again and again."""

import os
from contextlib import suppress
from glob import escape, glob

from mematrix.features.briefing.opening import handoff_key
from mematrix.features.caller import Caller
from mematrix.features.overview.snapshot import Snapshot
from mematrix.features.overview.summary import Overview
from mematrix.ledger.gate import Reach
from mematrix.store.disk import dismissed, files


class Watcher:
    """Keeps the last overview for as long as nothing changes."""

    def __init__(self) -> None:
        self._overview: Overview | None = None
        self._overview_version = ""

    def version(self, caller: Caller) -> str:
        """A value that changes whenever what is shown may have. It takes one stat for each file, and reads none."""
        stores = filter(None, (caller.store, caller.workspace))
        contents = [(frozenset(store.scan().stamps.items()), dismissed.keys(store)) for store in stores]
        watched = glob(os.path.join(escape(caller.store.path(".usage")), "*"))
        watched += glob(os.path.join(escape(caller.journal.folder), "*.jsonl"))
        if self._overview:
            watched += (os.path.join(caller.here.root, name) for name in self._overview.tied_files)
        stamps = frozenset((path, _stamp(path)) for path in watched)
        # Time alone makes memories fade and expire.
        minute = int(caller.now().timestamp() // 60)
        return format(hash((*contents, stamps, handoff_key(caller.here), minute)), "x")

    def snapshot(self, caller: Caller) -> Snapshot:
        # The version is taken before reading, so that a write in between is noticed next time.
        version = self.version(caller)
        view = caller.view(Reach.OWN)
        if not self._overview or self._overview_version != version:
            self._overview, self._overview_version = Overview(caller, view), version
        for problem in self._overview.problems:
            caller.warn(problem)
        return Snapshot(caller, view, self._overview, version)


def _stamp(path: str) -> int | None:
    with suppress(OSError, ValueError):
        return files.stamp(os.stat(path))
    return None
