"""The `remote` command: joining a remote, leaving it, and saying how things stand."""

import os
import tempfile
from dataclasses import dataclass
from datetime import datetime

from mematrix.errors import MematrixError, UsageError
from mematrix.features.caller import Caller
from mematrix.features.remote.exchange import MEMORY_FILE, Exchange, exchange
from mematrix.features.remote.mirror import Mirror, without_password
from mematrix.features.writing import locked
from mematrix.i18n import tr
from mematrix.project import known
from mematrix.project.git_config import remotes
from mematrix.project.identity import address_ids
from mematrix.store.disk import files, git, lock
from mematrix.store.disk.folders import MIRROR, REMOTE, has_remote
from mematrix.store.disk.remote import State, machine_name


@dataclass(frozen=True, slots=True)
class Remote:
    url: str | None  # without any password; None if there is no remote
    machine: str
    worked: str | None = None  # when an exchange last did
    trouble: str | None = None  # why the last one failed, if it did
    unsent: tuple[str, ...] = ()  # files, named from the store's folder
    held: tuple[str, ...] = ()  # those of them that seem to hold a secret


def remote(caller: Caller, url: str | None, *, now: bool, off: bool) -> Remote:
    store = caller.store
    if off and (now or url is not None):
        cause = tr("--off goes with no address and no --now.")
        raise UsageError(cause, remedy=tr("Give it alone."), code="remote-usage")
    if url is not None:
        _join(caller, url.strip())
    if now and not has_remote(store.folder):
        remedy = tr("Join one with `mematrix remote URL`.")
        raise MematrixError(tr("There is no remote."), remedy=remedy, code="no-remote")
    if url or now:
        with lock.locked(store.path(REMOTE)):
            exchange(caller)
    if off and has_remote(store.folder):
        with lock.locked(store.path(REMOTE)), tempfile.TemporaryDirectory(dir=store.path(REMOTE)) as discarded:
            os.rename(store.path(MIRROR), os.path.join(discarded, "git"))
    if not has_remote(store.folder):
        return Remote(None, machine_name())
    state, worked = State.of(store), None
    if state.worked:
        worked = datetime.fromtimestamp(state.worked, caller.now().tzinfo).isoformat(timespec="seconds")
    for problem in state.problems(store, caller.now().timestamp()):
        if problem.code == "remote-held":
            caller.warn(problem)
    unsent = tuple(Exchange(caller).unsent())
    return Remote(state.url, machine_name(), worked, state.trouble or None, unsent, tuple(state.held))


def _is_a_projects(caller: Caller, url: str) -> bool:
    """Whether it is the folder or an address of this project, or of another that this machine knows."""
    roots = (caller.cwd, *(root for root, _, _ in known.noted(caller.store)))
    for repository in filter(None, map(git.enclosing, roots)):
        addresses = [repository.main_root, *(address for _, address in remotes(repository))]
        is_store = os.path.realpath(repository.root) == os.path.realpath(caller.store.folder)
        if not is_store and any(address_ids(repository, one) == address_ids(repository, url) for one in addresses):
            return True
    return False


def _join(caller: Caller, url: str) -> None:
    """Nothing changes unless the remote answers."""
    if not url:
        remedy = tr("Give a git repository's address.")
        raise UsageError(tr("The address is empty."), remedy=remedy, code="remote-usage")
    if os.path.exists(path := os.path.join(caller.cwd, os.path.expanduser(url))):
        url = os.path.abspath(path)
    store = caller.store
    with locked(caller, store):
        files.replace(store.path(f"{REMOTE}/.gitignore"), b"*\n")  # the store may be in the user's own repository
    with lock.locked(store.path(REMOTE)), tempfile.TemporaryDirectory(dir=store.path(REMOTE)) as scratch:
        new = Mirror(os.path.join(scratch, "git"))
        new.clone(url)
        if _is_a_projects(caller, url) and not any(map(MEMORY_FILE.fullmatch, new.tree(new.commit_at("HEAD")))):
            cause = tr("That is a project's repository, so its readers would get all your personal memory.")
            remedy = tr("Make a private repository for your memory, and give its address.")
            raise UsageError(cause, remedy=remedy, code="remote-is-project")
        State(without_password(url)).save(store)
        if has_remote(store.folder):
            Mirror(store.path(MIRROR)).follow(new)  # our copy knows what has been sent, if the repository is the same
        else:
            os.rename(new.folder, store.path(MIRROR))
