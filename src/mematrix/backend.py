"""The library as our own interfaces use it: `Mematrix`, and a few more calls that are promised to nobody else."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from mematrix.api import Mematrix

if TYPE_CHECKING:
    from mematrix.errors import Problem
    from mematrix.features.overview.snapshot import Snapshot
    from mematrix.features.overview.watcher import Watcher
    from mematrix.features.review.agenda import Agenda, Item
    from mematrix.features.review.choices import Decision


class Backend(Mematrix):
    @property
    def problems(self) -> tuple[Problem, ...]:
        """The last call's `warnings`, with their codes."""
        return tuple(self._caller.problems.values())

    def exclusively(self) -> AbstractContextManager[object]:
        """Keep other threads out, so that `problems` are still those of this thread's call when it reads them."""
        return self._turn

    def agenda(self) -> Agenda:
        """What `review` finds, with the choices that settle each finding."""
        from mematrix.features.review.agenda import agenda

        with self._call() as caller:
            return agenda(caller, caller.view(), thorough=True)

    def decide(self, item: Item, choice: str) -> Decision:
        from mematrix.features.review.choices import decide

        return self._run(decide, item.concern, choice)

    def undo(self, decision: Decision) -> None:
        self._run(decision.undo)

    def version(self) -> str:
        """A value that changes whenever a `snapshot` may show something else."""
        return self._run(self._watcher.version)

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        """Both stores as they are now, for one page of the dashboard."""
        with self._call() as caller:
            yield self._watcher.snapshot(caller)

    @cached_property
    def _watcher(self) -> Watcher:
        from mematrix.features.overview.watcher import Watcher

        return Watcher()
