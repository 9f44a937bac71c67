"""Who is asking, where and when, and the stores as they see them."""

import os
from collections.abc import Callable
from datetime import datetime
from functools import cached_property, partial

from mematrix.errors import MematrixError, Problem, UsageError
from mematrix.i18n import tr
from mematrix.ledger.gate import Reach
from mematrix.ledger.view import View
from mematrix.model.place import Place
from mematrix.project import known
from mematrix.project.finding import Project, find_project, plain_folder
from mematrix.project.git_config import user_name
from mematrix.store.disk import purged
from mematrix.store.disk.journal import Journal
from mematrix.store.disk.layout import FOLDER_NAME, Store
from mematrix.store.disk.settings import Settings
from mematrix.store.index.index import Index, Progress

Folder = str | os.PathLike[str]
Clock = Callable[[], datetime]


def _absolute(path: Folder) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _user_store(home: Folder | None = None) -> Store:
    return Store(_absolute(home or os.environ.get("MEMATRIX_HOME") or f"~/{FOLDER_NAME}"))


def user_language() -> str:
    return Settings(_user_store()).language()


class Caller:
    def __init__(
        self,
        home: Folder | None = None,
        cwd: Folder | None = None,
        now: Clock | None = None,
        *,
        source: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.store = _user_store(home)
        try:
            self.cwd = os.path.realpath(_absolute(cwd or "."))
        except (OSError, ValueError):
            self.cwd = ""
        if not os.path.isdir(self.cwd):
            cause = tr("{folder} is not a folder.", folder=cwd) if cwd else tr("The working folder has gone.")
            raise UsageError(cause, remedy=tr("Use one that exists."), code="no-folder")
        self.progress = progress
        self.journal = Journal(self.store.folder)
        self.is_person = False  # true of the command line and the library, and never of a hook or MCP
        self.problems: dict[str, Problem] = {}  # by their wording, so that each is told once
        self._clock = now or datetime.now
        self._source = source
        self._indexes: dict[Store, Index] = {}
        self.project: Project | None = find_project(self.cwd, self.store.folder)

    def begin(self) -> None:
        """Start another command: the project may have changed since the last."""
        self.problems.clear()
        vars(self).pop("author", None)
        self.project = find_project(self.cwd, self.store.folder)

    def release(self) -> None:
        for index in self._indexes.values():
            index.release()

    def close(self) -> None:
        for index in self._indexes.values():
            index.close()

    def now(self) -> datetime:
        return _now(self._clock)

    def warn(self, problem: Problem) -> None:
        self.problems.setdefault(str(problem), problem)

    def notice(self, code: str, cause: str, remedy: str = "", path: str = "", line: int = 0) -> None:
        self.warn(Problem(code, cause, remedy, path, line))

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(map(str, self.problems.values())))  # one may have been met in two languages

    @property
    def workspace(self) -> Store | None:
        return self.project.workspace if self.project else None

    @property
    def here(self) -> Project:
        """The project, or else the working folder standing in for one."""
        return self.project or plain_folder(self.cwd)

    def need_workspace(self) -> Store:
        if not self.workspace:
            remedy = tr("Run `mematrix workspace init` in the project first.")
            cause = tr("There is no workspace at or above {folder}.", folder=self.cwd)
            raise MematrixError(cause, remedy=remedy, code="no-workspace")
        return self.workspace

    def store_for(self, place: Place) -> Store:
        return self.need_workspace() if place.is_shared else self.store

    @cached_property
    def author(self) -> str:
        """The name to put on what is saved to the project, if any."""
        return user_name(self.here.repository) if self.settings.is_on("author") else ""

    def source(self, given: str | None = None) -> str:
        """Who is teaching."""
        from mematrix.agents.registry import detect_source  # a recall starts sooner without it

        names = (given, os.environ.get("MEMATRIX_SOURCE"), self._source, detect_source(os.environ))
        return next((" ".join(name.split()) for name in names if name and name.strip()), "user")

    @property
    def settings(self) -> Settings:
        return Settings(self.store, self.workspace, warn=self.warn)

    @property
    def trust(self) -> Reach:
        """The secrets that a search, a list or a reply may show."""
        return Reach.ALLOWED_SECRETS if self.is_person else Reach.HERE

    def view(
        self, reach: Reach = Reach.HERE, *, recent_days: int | None = None, project: Project | None = None
    ) -> View:
        """Both stores as they are now, from here or from another `project`.

        With `recent_days`, the notes of older days may be missing or out of date.
        """
        here = project or self.here
        kept = None if recent_days else self.store.kept()  # the hook shows no history
        for store in filter(None, (self.store, here.workspace, kept)):
            if store not in self._indexes:
                journal = None if store is kept else self.journal
                self._indexes[store] = Index(store, partial(_now, self._clock), self.progress, journal)
        if here.workspace:
            known.note(self.store, here)
        workspace = self._indexes[here.workspace] if here.workspace else None
        view = View(self._indexes[self.store], workspace, here, self.now(), self._indexes[kept] if kept else None)
        view.catch_up(recent_days)
        if kept:
            self._follow_purges(view)
        for index in view.indexes:
            for problem in index.problems():
                self.warn(problem)
        return view.reaching(reach)

    def _follow_purges(self, view: View) -> None:
        """Git or a sync tool may have brought the tombstone of a memory that was purged on another machine."""
        if (ids := view.queries.purged_ids()) and (arrived := ids - purged.cleared_ids()):
            from mematrix.features import purges  # slow to import, and seldom needed

            for problem in purges.clear(view, arrived, []):
                self.warn(problem)
            view.catch_up()


def _now(clock: Clock) -> datetime:
    moment = moment if (moment := clock()).tzinfo else moment.astimezone()
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000)
