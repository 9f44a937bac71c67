"""Looking at the stores again and again from one long-lived process, and knowing cheaply when they have changed."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from glob import escape, glob

from mematrix.features.briefing.opening import handoff_key
from mematrix.features.caller import Caller
from mematrix.features.overview.summary import Overview
from mematrix.ledger.view import View
from mematrix.store.disk import dismissed, files


@dataclass(frozen=True, slots=True)
class Look:
    caller: Caller
    view: View
    overview: Overview
    version: str


class Watcher:
    """It may be shared between threads."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._turn = threading.RLock()
        self._kept: tuple[str, Overview] | None = None

    def close(self) -> None:
        with self._turn:
            self._caller.close()

    def version(self) -> str:
        """A value that changes whenever what is shown may have. It takes one stat for each file, and reads none."""
        with self._turn:
            caller = self._caller
            caller.begin()
            stores = filter(None, (caller.store, caller.workspace))
            marks = [(frozenset(store.scan().stamps.items()), dismissed.keys(store)) for store in stores]
            watched = [os.path.join(caller.here.root, name) for name in (self._kept[1].tied if self._kept else ())]
            watched += glob(os.path.join(escape(caller.store.path(".usage")), "*"))
            # Time alone makes memories fade and expire.
            minute = int(caller.now().timestamp() // 60)
            return format(
                hash((*marks, frozenset((path, _stamp(path)) for path in watched), handoff_key(caller.here), minute)),
                "x",
            )

    @contextmanager
    def look(self) -> Iterator[Look]:
        with self._turn:
            # Taken before reading, so that a write in between is noticed next time.
            version = self.version()
            try:
                view = self._caller.view()
                if not self._kept or self._kept[0] != version:
                    self._kept = version, Overview(self._caller, view)
                for problem in self._kept[1].problems:
                    self._caller.warn(problem)
                yield Look(self._caller, view, self._kept[1], version)
            finally:
                self._caller.release()


def _stamp(path: str) -> int | None:
    with suppress(OSError, ValueError):
        return files.stamp(os.stat(path))
    return None
