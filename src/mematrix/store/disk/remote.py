"""How a personal store stands with its git remote, and starting an exchange with it in the background."""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from mematrix.errors import Problem, StorageError
from mematrix.i18n import ENGLISH, marked, sentences, speaking, tr
from mematrix.language.text import escape_invisible
from mematrix.store.disk import files
from mematrix.store.disk.folders import REMOTE
from mematrix.store.disk.layout import Store
from mematrix.store.disk.programs import start_detached
from mematrix.store.disk.usage import host_name

_FRESH_SECONDS = 10
_WAIT_SECONDS = 1.8
_MOST_TOLD = 3  # problems in one briefing
# Trouble has lasted once this many exchanges in a row have failed, or the first of them is this old.
_LASTING_FAILURES, _LASTING_SECONDS = 3, 3600


@dataclass(eq=False, repr=False)
class State:
    """Only the holder of the lock in the REMOTE folder saves it."""

    url: str = ""  # without any password
    worked: float = 0  # when an exchange last did
    failures: int = 0  # since then
    failing_since: float = 0
    failure: dict[str, Any] = field(default_factory=dict)  # the fields of the last one's problem, if it failed
    held: dict[str, int] = field(default_factory=dict)  # the files that are not sent, each with its secret's line

    @staticmethod
    def of(store: Store) -> "State":
        try:
            return State(**json.loads(files.contents(store.path(f"{REMOTE}/state.json"))))
        except (ValueError, TypeError):
            return State()

    def save(self, store: Store) -> None:
        files.replace(store.path(f"{REMOTE}/state.json"), json.dumps(vars(self)).encode())

    @property
    def trouble(self) -> str:
        """Why the last exchange failed, if it did."""
        return Problem(**self.failure).message if self.failure else ""

    def problems(self, store: Store, now: float) -> list[Problem]:
        """The files that are held back, and trouble that has lasted."""
        found = []
        if self.failures >= _LASTING_FAILURES or (self.failures and now - self.failing_since > _LASTING_SECONDS):
            cause = sentences(tr("Memory is not being exchanged with {url}.", url=self.url), self.trouble)
            found.append(Problem("remote", cause, marked("Nothing is lost. `mematrix remote --now` tries again.")))
        for name, line in self.held.items():
            cause = marked("this line seems to hold a secret, so the file is not sent to the remote.")
            remedy = marked("Take the secret out. `mematrix forget --purge ID` erases it, from the archive too.")
            found.append(Problem("remote-held", cause, remedy, store.path(name), line))
        return found


def machine_name() -> str:
    return host_name().partition(".")[0]


def start_exchange(store: Store) -> None:
    """Start a process that exchanges once, unless one is already waiting for its turn. So at most two exist."""
    # The process gives up this lock when its turn comes.
    start_detached(["exchange", store.folder], store.path(f"{REMOTE}/waiting"), store.folder, store.folder)


def catch_up(store: Store) -> None:
    """Take what is new at a session's start. An exchange that is slow goes on without us."""
    before = State.of(store)
    if 0 <= time.time() - before.worked < _FRESH_SECONDS or not os.access(store.path(REMOTE), os.W_OK):
        return
    deadline = time.monotonic() + _WAIT_SECONDS
    start_exchange(store)
    while time.monotonic() < deadline and vars(State.of(store)) == vars(before):
        time.sleep(0.02)


@speaking(ENGLISH)
def briefing_note(store: Store, now: float) -> str:
    """This machine's name, and whatever is wrong if no briefing has said so yet."""
    state, path = State.of(store), store.path(f"{REMOTE}/told")
    lines = [f"This machine is {machine_name()}. A memory that names another machine is true only there."]
    problems = {f"{one.path or state.failing_since}": one for one in state.problems(store, now)[:_MOST_TOLD]}
    told = os.fsdecode(files.contents(path)).splitlines()
    lines += (f"For the user to mend: {problem}" for key, problem in problems.items() if key not in told)
    if told != list(problems):
        with suppress(StorageError):
            files.replace(path, os.fsencode("\n".join(problems)))
    return "".join(f"{escape_invisible(line)}\n" for line in lines)
