"""Switching search by meaning on and off, and saying how it stands."""

import os
from contextlib import suppress
from dataclasses import dataclass

from mematrix.errors import MematrixError, Problem, StorageError, UsageError
from mematrix.features.caller import Caller, Folder
from mematrix.features.projects.all_projects import AllProjects
from mematrix.i18n import listed, os_reason, tr
from mematrix.search.meaning import BACKGROUND_SHARE, Meaning
from mematrix.search.model import files
from mematrix.store.disk.folders import data_folder

ACTIONS = ("status", "on", "off", "embed")
DOWNLOAD_MB = files.DOWNLOAD_MB
is_on = files.is_on


@dataclass(frozen=True, slots=True)
class Semantic:
    on: bool
    model: str
    folder: str | None  # where this machine keeps the model, if it has it
    embedded: int  # memories of the user's store and this project's that have a vector
    waiting: int  # and those that don't yet
    problem: str | None


def semantic(caller: Caller, action: str = "status", model: Folder | None = None) -> Semantic:
    if action not in ACTIONS:
        remedy = tr("Choose one of: {names}.", names=listed(ACTIONS))
        cause = tr("'{action}' is not something that `semantic` does.", action=action)
        raise UsageError(cause, remedy=remedy, code="unknown-action")
    if model is not None and action != "on":
        remedy = tr("Run `mematrix semantic on --model FOLDER`.")
        raise UsageError(tr("--model goes only with `on`."), remedy=remedy, code="conflicting-options")
    try:
        if action == "on":
            _turn_on(caller, model)
        elif action == "embed":
            Meaning(caller.view(), caller.warn).embed_all(caller.progress, BACKGROUND_SHARE)
        elif action == "off":
            with suppress(FileNotFoundError):
                os.unlink(files.switch_path())
    except OSError as error:
        cause = tr("Could not write {path}: {reason}.", path=error.filename or data_folder(), reason=os_reason(error))
        remedy = tr("Check its permissions, and that the disk has 300 MB free. Then run this again.")
        raise StorageError(cause, remedy=remedy, code="unwritable") from error
    return _status(caller)


def _turn_on(caller: Caller, model: Folder | None) -> None:
    from mematrix.search.model.install import install

    source = None
    if model is not None:
        source = os.path.join(caller.cwd, os.path.expanduser(model))
    install(files.model_folder(), source, show_progress=caller.progress is not None)
    # On before the long part, so that after an interruption searches use what was embedded, and add to it.
    with open(files.switch_path(), "w", encoding="utf-8") as switch:
        switch.write("Search by meaning is on while this file exists.\n")
    problems: list[Problem] = []
    projects = AllProjects(caller)
    for view in (projects.view, *projects.others):
        Meaning(view, problems.append).embed_all(caller.progress)
        if problems:
            raise MematrixError.of(problems[0])


def _status(caller: Caller) -> Semantic:
    problems: list[Problem] = []
    embedded = total = 0
    if is_on():
        embedded, total = Meaning(caller.view(), problems.append).progress() or (0, 0)
    folder = files.model_folder() if os.path.exists(os.path.join(files.model_folder(), files.WEIGHTS)) else None
    return Semantic(is_on(), files.NAME, folder, embedded, total - embedded, str(problems[0]) if problems else None)
