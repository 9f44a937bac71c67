"""The one lock that every writer of a store holds. The system frees it when its holder dies.

Writers queue in the kernel. filelock is not used because it polls, so one writer can lose its turn again and again.
"""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from mematrix.i18n import marked
from mematrix.store.disk.files import refusal, write_error

PATIENCE = 120.0

if sys.platform == "win32":
    import msvcrt
    import time

    def try_to_take(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError:
            return False
        return True

    def give_up(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)

    def _wait(descriptor: int) -> bool:
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            time.sleep(0.005)
            if try_to_take(descriptor):
                return True
        return False

else:
    import fcntl

    def try_to_take(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def give_up(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)

    def _wait(descriptor: int) -> bool:
        """Queue in the kernel, on a thread so that we can give up. A duplicate descriptor shares the lock."""
        import threading

        taken = threading.Event()
        duplicate = os.dup(descriptor)

        def take() -> None:
            try:
                fcntl.flock(duplicate, fcntl.LOCK_EX)
                taken.set()
            finally:
                os.close(duplicate)

        waiter = threading.Thread(target=take, daemon=True)
        waiter.start()
        waiter.join(PATIENCE)
        return taken.is_set()


def _take(path: str) -> int:
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o666)
        try:
            if not (try_to_take(descriptor) or _wait(descriptor)):
                cause = marked("another writer has held this lock for over {seconds} seconds, so nothing was saved.")
                remedy = marked("Let the other mematrix command finish, or end it, then try again.")
                raise refusal(path, cause, remedy, code="locked", seconds=round(PATIENCE))
            # `git clean` may have removed the file while we waited, and then others lock a new one.
            if os.path.exists(path) and os.path.samestat(os.fstat(descriptor), os.stat(path)):
                return descriptor
        except BaseException:
            os.close(descriptor)
            raise
        os.close(descriptor)


@contextmanager
def locked(folder: str) -> Iterator[None]:
    try:
        descriptor = _take(os.path.join(folder, ".lock"))
    except OSError as error:
        if error.errno == errno.ENOLCK:
            cause = marked("its file system has no locks, so two writers could lose a memory. Nothing was saved.")
            remedy = marked("On NFS, start the lock service or mount with `local_lock=flock`. Or use a local disk.")
            raise refusal(folder, cause, remedy, code="no-locks") from None
        raise write_error(folder, error) from None
    try:
        yield
    finally:
        os.close(descriptor)
