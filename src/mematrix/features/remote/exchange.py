"""One exchange with the remote: take what is new there, and then send what is new here.

A ref of ours marks the last commit whose changes the store's files hold. What it shares with the remote is the base of
each merge. It moves only after the files have, so an exchange may be killed at any step and run again.
"""

import os
import re
import time
from contextlib import suppress

from mematrix.errors import MematrixError, Problem, StorageError
from mematrix.features.caller import Caller
from mematrix.features.remote.mirror import Mirror, is_blob
from mematrix.features.writing import refresh_blocks, writing
from mematrix.i18n import ENGLISH, marked, speaking
from mematrix.language.secrets import find_secret
from mematrix.ledger.gate import Reach
from mematrix.store.disk import files, lock
from mematrix.store.disk.encoding import decode
from mematrix.store.disk.folders import MIRROR, REMOTE
from mematrix.store.disk.layout import FILE_NAME
from mematrix.store.disk.remote import State
from mematrix.store.markdown.blocks import TooDeepError, split_lines
from mematrix.store.markdown.document import parse
from mematrix.store.write.merging import merged

_TRIES = 5  # against other machines that push first
# The only names that travel: memory, and the marks that say which project it belongs to after a change of address.
MEMORY_FILE = re.compile(rf"(?:global|timeline|\.archive)(?:/{FILE_NAME})+\.[mM][dD]|\.projects/[\w~-]+")


def in_background(home: str) -> None:
    """The process that `start_exchange` starts. Its standard input is the file whose lock says that it is waiting."""
    caller = Caller(home, home)
    if not lock.try_to_take(0):  # Windows does not hand a lock over, so another process may have it by now
        return
    with suppress(MematrixError), lock.locked(caller.store.path(REMOTE)):
        lock.give_up(0)
        exchange(caller)


def exchange(caller: Caller) -> None:
    """Exchange once, and record how it went. Hold the REMOTE folder's lock."""
    state, one = State.of(caller.store), Exchange(caller)
    try:
        with speaking(ENGLISH):  # what goes wrong is stored, and may be shown to an agent
            one.run(state)
    except Exception as error:
        problem = Problem("remote", f"{type(error).__name__}: {error}")
        if isinstance(error, MematrixError):
            problem = error.problem
            error.message, error.remedy = problem.message, problem.remedy  # in the user's language again
        state.failure = problem.fields()
        state.failing_since = state.failing_since or time.time()
        state.failures += 1
        state.save(caller.store)
        raise
    State(state.url, worked=time.time(), held=state.held).save(caller.store)
    if one.has_taken:
        # What was forgotten elsewhere must leave the global blocks. Reading also clears the caches of what was purged.
        refresh_blocks(caller, caller.view(Reach.OWN), personal=True)


class Exchange:
    def __init__(self, caller: Caller) -> None:
        self.caller, self.store = caller, caller.store
        self.mirror = Mirror(self.store.path(MIRROR))
        self.has_taken = False

    @property
    def _ours(self) -> str:
        # `rm -r ~/.mematrix/*` spares our folder, and must not erase the other machines' memory. A store that is made
        # anew has another README, and so no base: its first merge only adds.
        with suppress(FileNotFoundError):
            return f"refs/mematrix/{os.stat(self.store.path('README.md')).st_mtime_ns}"
        return "refs/mematrix/none"

    def run(self, state: State) -> None:
        self.store.check_format()
        self.mirror.clear_locks()
        with suppress(StorageError):  # if this matters still, it comes up again below
            self._take(self.mirror.commit_at("HEAD"))  # what a killed exchange had begun to take
        head = self.mirror.fetch()
        for tries_left in reversed(range(_TRIES)):
            self._take(head)
            changes = self._changes(head)
            if self.has_taken and changes:
                self._settle()
                changes = self._changes(head)
            state.held = {name: line for name, data in changes.items() if (line := self._secret_line(name, data))}
            if not (sendable := {name: data for name, data in changes.items() if name not in state.held}):
                return
            self.mirror.commit(self._ours, head, sendable)
            try:
                self.mirror.push(self._ours)
                return
            except MematrixError:
                refused_at, head = head, self.mirror.fetch()
                if head == refused_at or not tries_left:
                    raise

    def unsent(self) -> list[str]:
        return sorted(self._changes(self.mirror.ancestor(self._ours, self.mirror.commit_at("HEAD"))))

    def _take(self, head: str) -> None:
        """Merge the remote's changes into the store's files."""
        with lock.locked(self.store.folder):
            if not os.path.lexists(self.store.path("README.md")):
                self.store.lay_out()
            if (base := self.mirror.ancestor(self._ours, head)) == head:
                return
            old, new = self.mirror.tree(base), self.mirror.tree(head)
            names = [name for name in {*old, *new} if old.get(name) != new.get(name) and new.get(name) != ""]
            names = sorted(filter(MEMORY_FILE.fullmatch, names))
            blobs = self.mirror.read({tree.get(name, "") for tree in (old, new) for name in names})
            for name in names:
                self._merge(name, blobs[old.get(name, "")], blobs[new.get(name, "")])
            self.mirror.point(self._ours, head)
        self.has_taken = True

    def _merge(self, name: str, base: bytes, theirs: bytes) -> None:
        path = self.store.path(name)
        ours, status = self._read(name)
        try:
            data = merged(base, ours, theirs)
        except TooDeepError:
            cause = marked("its lists are nested too deeply to merge.")
            raise files.refusal(path, cause, marked("Flatten the list.")) from None
        if data and data != ours:
            files.replace(path, data, was=status, is_new=not status)
        elif status and not data:
            files.remove(path, was=status)

    def _read(self, name: str) -> tuple[bytes, os.stat_result | None]:
        path = self.store.path(name)
        with suppress(FileNotFoundError):
            return files.read(path)
        # A link to a disk that is not mounted must not pass for a file that the user has deleted.
        folder = path
        while not os.path.lexists(folder):
            folder = os.path.dirname(folder)
        if not os.path.exists(folder):
            raise files.refusal(folder, marked("this link leads nowhere."), marked("Mend the link, or delete it."))
        return b"", None

    def _changes(self, commit: str) -> dict[str, bytes]:
        """The files that differ from this commit's, with no bytes for one that has been deleted."""
        tree = self.mirror.tree(commit)
        with lock.locked(self.store.folder):
            marks = (f".projects/{name}" for name in files.names_in(self.store.path(".projects")))
            names = filter(MEMORY_FILE.fullmatch, {*tree, *self.store.scan().stamps, *marks})
            contents = ((name, self._read(name)[0]) for name in sorted(names))
            return {name: data for name, data in contents if not is_blob(data, tree.get(name, ""))}

    def _secret_line(self, name: str, data: bytes) -> int:
        """The first line that seems to hold a secret, in a memory or in a heading or comment between them. Else 0."""
        text = decode(data).readable
        lines = dict(enumerate(split_lines(text), 1))
        for record in parse(text, self.store.path(name), self.store.place_of(name), self.caller.now()).records:
            if record.secret:
                return record.line
            for number in range(record.line, record.end + 1):
                lines.pop(number, None)
        if not find_secret("\n".join(lines.values())):
            return 0
        return next((number for number, line in lines.items() if find_secret(line)), min(lines))

    def _settle(self) -> None:
        """Both sides have changed, so some lines may have lost. Nobody should have to run `doctor --fix` for those."""
        from mematrix.features.doctor.diagnosis import settle  # slow to import, and seldom needed

        with writing(self.caller, self.store) as writer:
            settle(writer, writer.view.user)
