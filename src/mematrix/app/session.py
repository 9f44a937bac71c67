"""Who is asking, where and when; and the way in to the stores for reading and for writing."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime

from mematrix.app.view import View
from mematrix.errors import MematrixError, StorageError, UsageError
from mematrix.store.index import Index, Progress
from mematrix.store.layout import FOLDER_NAME, Store
from mematrix.store.project import Project, find_project, plain_folder
from mematrix.store.settings import DEFAULTS, Value, read_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mematrix.app.writer import Writer

Folder = str | os.PathLike[str]
Clock = Callable[[], datetime]


def _absolute(path: Folder) -> str:
    return os.path.abspath(os.path.expanduser(path))


class Session:
    def __init__(
        self,
        home: Folder | None = None,
        cwd: Folder | None = None,
        now: Clock | None = None,
        *,
        source: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.store = Store(_absolute(home or os.environ.get("MEMATRIX_HOME") or f"~/{FOLDER_NAME}"))
        try:
            self.cwd = os.path.realpath(_absolute(cwd or "."))
        except (OSError, ValueError):
            self.cwd = ""
        if not os.path.isdir(self.cwd):
            raise UsageError(f"{cwd or 'The working folder'} is not a folder.", remedy="Use one that exists.")
        self.progress = progress
        self.warnings: list[str] = []
        self._clock = clock = _in_milliseconds(now)
        self._source = source
        self._new_index: Callable[[Store], Index] = lambda store: Index(store, clock, progress)
        self._indexes: dict[Store, Index] = {}
        self.project: Project | None = find_project(self.cwd, self.store.folder)

    def begin(self) -> None:
        """Start another command: the project may have changed since the last."""
        self.warnings.clear()
        self.project = find_project(self.cwd, self.store.folder)

    def release(self) -> None:
        for index in self._indexes.values():
            index.release()

    def close(self) -> None:
        for index in self._indexes.values():
            index.close()

    def now(self) -> datetime:
        return self._clock()

    def warn(self, sentence: str) -> None:
        if sentence not in self.warnings:
            self.warnings.append(sentence)

    @property
    def workspace(self) -> Store | None:
        return self.project.workspace if self.project else None

    @property
    def here(self) -> Project:
        """The project, or else the working folder standing in for one."""
        return self.project or plain_folder(self.cwd)

    def need_workspace(self) -> Store:
        if not self.workspace:
            raise MematrixError(
                f"There is no workspace at or above {self.cwd}.",
                remedy="Run `mematrix workspace init` in the project first.",
            )
        return self.workspace

    def store_for(self, place: str) -> Store:
        return self.need_workspace() if place.startswith("project/") else self.store

    def source(self, given: str | None = None) -> str:
        """Who is teaching."""
        from mematrix.hosts.agents import detect_source

        names = (given, os.environ.get("MEMATRIX_SOURCE"), self._source, detect_source(os.environ))
        return next((" ".join(name.split()) for name in names if name and name.strip()), "user")

    def setting(self, name: str) -> Value:
        """A setting. A project's file may set `sync.*` and turn tallies off, but not widen what the hook shows."""
        found = []
        for store in (self.store, None if name.startswith("hook.") else self.workspace):
            values, warnings = read_settings(store) if store else ({}, [])
            found += [values[name]] if name in values else []
            for warning in warnings:
                self.warn(warning)
        if name == "track":
            return all(found)
        return found[-1] if found else DEFAULTS[name]

    def is_on(self, name: str) -> bool:
        """A switch. Broken settings must not stop a recall, so they warn and count as off."""
        try:
            return bool(self.setting(name))
        except MematrixError as error:
            self.warn(str(error))
            return False

    def _index(self, store: Store) -> Index:
        if store not in self._indexes:
            self._indexes[store] = self._new_index(store)
        return self._indexes[store]

    def view(self, *, recent_days: int | None = None) -> View:
        """Both stores as they are now. With `recent_days`, older days may be missing or out of date."""
        project = self._index(self.workspace) if self.workspace else None
        view = View(self._index(self.store), project, self.here, self.now())
        view.refresh(recent_days)
        for index in view.indexes:
            for problem in (*index.problems(), *index.overshadowed()):
                self.warn(problem)
        return view

    @contextmanager
    def locked(self, *stores: Store) -> Iterator[list[Store]]:
        """Hold these stores' locks, making the user's store if it is one of them. Gives the stores that are held."""
        from mematrix.store.lock import locked

        with ExitStack() as stack:
            held = []
            # Always the user's first, so that two writers can't each wait for the other.
            for store in dict.fromkeys((self.store, *stores)):
                if store in stores:
                    store.check_format()
                    store.make_folder()
                    stack.enter_context(locked(store.folder))
                    held.append(store)
                elif os.access(store.folder, os.W_OK):
                    # Any write tidies the user's archive, but a sandbox may allow only the project.
                    with suppress(StorageError):
                        store.check_format()
                        stack.enter_context(locked(store.folder))
                        held.append(store)
            if self.store in stores and not os.path.lexists(self.store.path("README.md")):
                self.store.lay_out()
            yield held

    @contextmanager
    def writing(self, *stores: Store) -> Iterator["Writer"]:
        """Lock these stores and read them afresh. What the writer is told to do is written when the block ends."""
        from mematrix.app.writer import Writer

        with self.locked(*stores) as held:
            writer = Writer(self.view(), held, self.source())
            try:
                writer.tidy()
            except StorageError as error:
                self.warn(str(error))
            yield writer
            writer.commit()
            if self.workspace in writer.changed:
                self._refresh_blocks(writer.view)

    def _refresh_blocks(self, view: View) -> None:
        """Keep the synced blocks in step. The change is saved by now, so nothing here may make it look failed."""
        from mematrix.hosts import context

        try:
            has_blocks = any(context.marked_files(root, self.need_workspace()) for root in context.roots(self.here))
            if has_blocks and self.is_on("sync.auto"):
                from mematrix.app.sync import refresh

                refresh(self, view)
        except Exception as error:
            self.warn(f"The memory blocks were not refreshed ({error}). Run `mematrix sync`.")


def _in_milliseconds(clock: Clock | None) -> Clock:
    def now() -> datetime:
        moment = clock() if clock else datetime.now()
        moment = moment if moment.tzinfo else moment.astimezone()
        return moment.replace(microsecond=moment.microsecond // 1000 * 1000)

    return now
