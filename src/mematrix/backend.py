"""The library as our own interfaces use it: `Mematrix`, and a few more calls that are promised to nobody else."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from mematrix.api import Mematrix
from mematrix.features.caller import user_language
from mematrix.ledger.gate import Reach
from mematrix.store.disk.encoding import decode, detect
from mematrix.store.disk.programs import locate

if TYPE_CHECKING:
    from mematrix.errors import Problem
    from mematrix.features.overview.snapshot import Snapshot
    from mematrix.features.overview.watcher import Watcher
    from mematrix.features.review.agenda import Agenda, Item
    from mematrix.features.review.choices import Decision

# The command line decodes its input, and finds the user's editor, as the library does its files and git.
__all__ = ["Backend", "decode", "detect", "locate", "user_language"]


class Backend(Mematrix):
    def language(self, given: str | None) -> str:
        """The language that `setup` speaks when it is given this `lang`."""
        from mematrix.features.setup.language import chosen_language

        return chosen_language(self._caller, given)

    @property
    def problems(self) -> tuple[Problem, ...]:
        """The last call's `warnings`, with their codes."""
        return tuple(self._caller.problems.values())

    def for_a_model(self) -> Self:
        """From now on it gives no secret, and no other project's memory unasked."""
        self._caller.is_person = False
        return self

    def exclusively(self) -> AbstractContextManager[object]:
        """Keep other threads out, so that `problems` are still those of this thread's call when it reads them."""
        return self._lock

    @property
    def is_in_project(self) -> bool:
        """Whether the last call found a repository or a workspace at the working folder."""
        return not self._caller.here.is_plain

    def needs_project(self, text: str, **options: Any) -> bool:
        """Whether `remember`, with these options, would save this for one project and not for all of them."""
        from mematrix.features.memories.drafting import Options, needs_project

        return self._run(needs_project, text, Options(**options))

    # `remember_batch`, giving each result as it comes, since a million of them would fill the memory.
    remember_each = Mematrix._remember_each

    def agenda(self) -> Agenda:
        """What `review` finds, with the choices that settle each finding."""
        from mematrix.features.review.agenda import agenda

        with self._call() as caller:
            return agenda(caller, caller.view(Reach.OWN), thorough=True)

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
