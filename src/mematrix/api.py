"""The library. Each method is one command, and loads only the code that it needs."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from mematrix.features.caller import Caller, Clock, Folder
from mematrix.ledger.gate import Reach
from mematrix.model.filters import arguments
from mematrix.store.index.index import Progress

if TYPE_CHECKING:
    from mematrix.features.activity.run import Activity
    from mematrix.features.doctor.diagnosis import Diagnosis
    from mematrix.features.importing.export import Exported
    from mematrix.features.importing.run import Imported
    from mematrix.features.install.run import Installed
    from mematrix.features.memories.batch import Line
    from mematrix.features.memories.browse import Shown
    from mematrix.features.memories.correct import Affected, Changed
    from mematrix.features.memories.handoff import Handoff
    from mematrix.features.memories.recall import Recalled
    from mematrix.features.memories.remember import Remembered
    from mematrix.features.memories.validate import Names, Paths
    from mematrix.features.memories.workspace import Workspace
    from mematrix.features.overview.stats import Stats
    from mematrix.features.projects.listing import Projects
    from mematrix.features.remote.run import Remote
    from mematrix.features.review.report import Review
    from mematrix.features.semantic import Semantic
    from mematrix.features.sessions.record import Sessions
    from mematrix.features.setup.interview import Setup
    from mematrix.features.sync.run import Synced, Targets
    from mematrix.language.dates import When

    Given = ParamSpec("Given")
    Result = TypeVar("Result")
    Saved = TypeVar("Saved", Remembered, Changed)


def _with_patterns_tried(caller: Caller, result: Saved, given: Mapping[str, object]) -> Saved:
    if not (given.get("before") or given.get("block")):
        return result
    from mematrix.features.patterns import would_stop

    return replace(result, would_stop=would_stop(caller, result.memory))


class Mematrix:
    """One person's memory, as seen from one folder. It may be shared between threads.

    `home` is the store (MEMATRIX_HOME, or ~/.mematrix), `cwd` decides the project, and `now` returns an aware datetime.
    `source` signs what is taught when neither the call nor MEMATRIX_SOURCE names anyone. `progress` is called with a
    label, the steps done and their total during long work. Failures raise `MematrixError`.
    """

    def __init__(
        self,
        home: Folder | None = None,
        cwd: Folder | None = None,
        now: Clock | None = None,
        *,
        source: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._caller = Caller(home, cwd, now, source=source, progress=progress)
        self._caller.is_person = True
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the index files. A later call opens them again."""
        with self._lock:
            self._caller.close()

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the last call noticed, such as a file that it could not read."""
        return tuple(self._caller.warnings)

    @contextmanager
    def _call(self) -> Iterator[Caller]:
        with self._lock:
            self._caller.begin()
            try:
                yield self._caller
            finally:
                self._caller.release()

    def _run(
        self, use_case: Callable[Concatenate[Caller, Given], Result], *args: Given.args, **options: Given.kwargs
    ) -> Result:
        with self._call() as caller:
            return use_case(caller, *args, **options)

    def setup(self, lang: str | None = None, *, status: bool = False) -> Setup:
        """Lay out the store, unless only the `status` is wanted, and say what the interview knows and asks next."""
        from mematrix.features.setup import interview

        return self._run(interview.status if status else interview.setup, lang)

    def setup_answer(self, question: str, answer: str, lang: str | None = None) -> Remembered | None:
        """Save the answer to the question with this id, under its label. An empty answer or "skip" saves nothing."""
        from mematrix.features.setup import interview

        return self._run(interview.answer, question, answer, lang)

    def remember(
        self,
        text: str,
        *,
        kind: str | None = None,
        to: str | None = None,
        key: str | None = None,
        reason: str | None = None,
        tags: Names = None,
        source: str | None = None,
        date: When | None = None,
        expires: When | None = None,
        replaces: Names = None,
        files: Paths = None,
        paths: Names = None,
        needed_for: str | None = None,
        before: Names = None,
        block: Names = None,
        private: bool = False,
        everywhere: bool = False,
        pin: bool = False,
        force: bool = False,
        dry_run: bool = False,
        allow_secret: bool = False,
    ) -> Remembered:
        """Save one memory, unless it provably says nothing new."""
        return self._remember(**arguments(locals()))

    def workspace_add(self, text: str, **options: Any) -> Remembered:
        """`remember`, with the same options, but always to the project."""
        return self._remember(text, shared=True, **options)

    def _remember(self, text: str, **options: Any) -> Remembered:
        from mematrix.features.memories.remember import remember

        with self._call() as caller:
            return _with_patterns_tried(caller, remember(caller, text, **options), options)

    def remember_batch(
        self, lines: Iterable[Line], *, dry_run: bool = False, **defaults: Any
    ) -> tuple[Remembered, ...]:
        """Save many: JSON lines or dicts with remember's options. If one is bad, none is saved."""
        return tuple(self._remember_each(lines, dry_run=dry_run, **defaults))

    def _remember_each(self, lines: str | Iterable[Line], *, dry_run: bool, **defaults: Any) -> Iterator[Remembered]:
        from mematrix.features.memories.batch import save_batch

        with self._call() as caller:
            yield from save_batch(caller, lines, dry_run=dry_run, **defaults)

    def recall(
        self,
        query: str | None = None,
        *,
        all: bool = False,
        since: When | None = None,
        until: When | None = None,
        scope: str | None = None,
        kind: Names = None,
        tags: Names = None,
        source: str | None = None,
        limit: int | None = None,
        budget: int | None = None,
        all_projects: bool = False,
        track: bool = True,
    ) -> Recalled:
        """The best matches for a query, or with none, the briefing."""
        given = arguments(locals())
        from mematrix.features.memories.recall import recall

        return self._run(recall, **given)

    def list(
        self,
        *,
        archived: bool = False,
        since: When | None = None,
        until: When | None = None,
        scope: str | None = None,
        kind: Names = None,
        tags: Names = None,
        source: str | None = None,
        limit: int | None = None,
        all_projects: bool = False,
    ) -> Recalled:
        """The memories that pass the filters: the topics, then the timeline from the newest back."""
        given = arguments(locals(), "archived")
        from mematrix.features.memories.browse import list_memories

        return self._run(list_memories, archived, **given)

    def show(self, id: str, *, track: bool = True) -> Shown:
        """One memory and its history. Any unique prefix of an id names it."""
        from mematrix.features.memories.browse import show

        return self._run(show, id, track=track)

    def edit(
        self,
        id: str,
        *,
        text: str | None = None,
        kind: str | None = None,
        to: str | None = None,
        key: str | None = None,
        reason: str | None = None,
        tags: Names = None,
        expires: When | None = None,
        files: Paths = None,
        paths: Names = None,
        needed_for: str | None = None,
        before: Names = None,
        block: Names = None,
        private: bool = False,
        everywhere: bool = False,
        pin: bool | None = None,
        if_text: str | None = None,
        if_as: Mapping[str, object] | None = None,
        allow_secret: bool = False,
    ) -> Changed:
        """Change or move a memory. An empty value clears a field.

        It refuses if the text is no longer `if_text`, or if the text, reason, kind or tags differ from `if_as`.
        """
        given = arguments(locals(), "id")
        from mematrix.features.memories.correct import Changes, edit

        with self._call() as caller:
            return _with_patterns_tried(caller, edit(caller, id, Changes(**given)), given)

    def merge(self, keep: str, other: str, *, text: str | None = None, allow_secret: bool = False) -> Changed:
        """Fold `other` into `keep`, with both wordings unless `text` is given."""
        from mematrix.features.memories.merge import merge

        return self._run(merge, keep, other, text=text, allow_secret=allow_secret)

    def refresh(self, *ids: str) -> Affected:
        """Say that memories are still true: their fading starts over, and their files are accepted as they are."""
        from mematrix.features.memories.correct import refresh

        return self._run(refresh, ids)

    def forget(self, *ids: str, purge: bool = False) -> Affected:
        """Archive memories for 30 days, or with `purge` erase them now."""
        from mematrix.features.memories.forget import erase, forget

        return self._run(erase if purge else forget, ids)

    def restore(self, id: str) -> Changed:
        """Bring an archived memory back, undoing the replacement, merge or move that put it there."""
        from mematrix.features.memories.restore import restore

        return self._run(restore, id)

    def handoff(
        self,
        text: str | None = None,
        *,
        done: Names = None,
        tried: Names = None,
        next: Names = None,
        close: bool = False,
        source: str | None = None,
        allow_secret: bool = False,
    ) -> Handoff:
        """Record unfinished work for the next agent. With no text, give the open handoff, or `close` it."""
        given = arguments(locals())
        from mematrix.features.memories.handoff import handoff

        return self._run(handoff, **given)

    def workspace(self) -> Workspace:
        """The current project, and what its workspace holds."""
        from mematrix.features.memories.workspace import status

        return self._run(status)

    def workspace_init(self, *, move_in: bool = False) -> Workspace:
        """Make the workspace at the repository's root, or add what it lacks. `move_in` moves the `movable` there."""
        from mematrix.features.memories.workspace import init

        return self._run(init, move_in=move_in)

    def activity(
        self,
        *,
        session: str | None = None,
        agent: str | None = None,
        since: When | None = None,
        all_projects: bool = False,
    ) -> Activity:
        """What agents were given or stopped from doing, and what changed in memory, in the last 30 days."""
        from mematrix.features.activity.run import activity

        return self._run(activity, session, agent, since, all_projects=all_projects)

    def projects(self) -> Projects:
        """The projects that this machine knows."""
        from mematrix.features.projects.listing import projects

        return self._run(projects)

    def import_(
        self, paths: Paths = None, *, to: str | None = None, dry_run: bool = False, allow_secret: bool = False
    ) -> Imported:
        """Bring in files and folders; one that fails has an `error` in the result. With none, list what is `found`."""
        from mematrix.features.importing.run import import_

        return self._run(import_, paths, to=to, dry_run=dry_run, allow_secret=allow_secret)

    def export(
        self, *, format: str | None = None, output: Folder | None = None, all_projects: bool = False
    ) -> Exported:
        """Every current memory as jsonl or sqlite: in the result's `data`, and in the file `output` if one is given."""
        from mematrix.features.importing.export import export

        return self._run(export, format, output, all_projects=all_projects)

    def install(self, agents: str | Iterable[str] = (), *, dry_run: bool = False) -> Installed:
        """Wire the skills, server and hook into these agents, or into all that are on this machine."""
        from mematrix.features.install.run import install

        return self._run(install, agents, dry_run=dry_run)

    def uninstall(self, agents: str | Iterable[str] = ()) -> Installed:
        """Take out what `install` put in."""
        from mematrix.features.install.run import uninstall

        return self._run(uninstall, agents)

    def sync(
        self,
        *,
        check: bool = False,
        dry_run: bool = False,
        adopt: bool = False,
        force: bool = False,
        remove: bool = False,
        global_: bool = False,
        targets: Targets = None,
    ) -> Synced:
        """Copy the project's memory, or with `global_` the user's, into a marked block of the agents' context files."""
        given = arguments(locals())
        from mematrix.features.sync.run import sync

        return self._run(sync, **given)

    def review(self, *, dismiss: str | Iterable[str] = ()) -> Review:
        """What needs a decision, the most harmful first. `dismiss` first settles the findings about these ids."""
        from mematrix.features.review.report import review

        return self._run(review, dismiss)

    def remote(self, url: str | None = None, *, now: bool = False, off: bool = False) -> Remote:
        """Join the personal store to a git remote, exchange with it `now`, or stop. Says how things then stand."""
        from mematrix.features.remote.run import remote

        return self._run(remote, url, now=now, off=off)

    def doctor(self, *, fix: bool = False) -> Diagnosis:
        """Check the stores, index, synced blocks and agents. `fix` mends what it can without losing text."""
        from mematrix.features.doctor.diagnosis import doctor

        return self._run(doctor, fix=fix)

    def semantic(self, action: str = "status", *, model: Folder | None = None) -> Semantic:
        """Switch search by meaning "on" or "off", or give its "status". "on" downloads the model, or copies `model`."""
        from mematrix.features.semantic import semantic

        return self._run(semantic, action, model)

    def sessions(
        self,
        query: str | None = None,
        *,
        show: str | None = None,
        said: bool = False,
        agent: str | None = None,
        since: When | None = None,
        all_projects: bool = False,
        limit: int | None = None,
        budget: int | None = None,
        page: int | None = None,
    ) -> Sessions:
        """List or search the agents' past sessions, `show` one by its id or "last", or give what the person `said`."""
        given = arguments(locals())
        from mematrix.features.sessions.run import sessions

        return self._run(sessions, **given)

    def stats(self) -> Stats:
        """Counts by source, kind and scope."""
        from mematrix.features.overview.stats import stats

        with self._call() as caller:
            return stats(caller.view(Reach.OWN))
