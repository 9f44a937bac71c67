"""Reading and writing whole files, so that a crash at any moment leaves either the old bytes or the new."""

import errno
import os
import stat
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from mematrix.errors import Problem, StorageError
from mematrix.i18n import marked
from mematrix.model.limits import FILE_BYTES, KIB, spell_size
from mematrix.store.disk.folders import OTHERS

Where = str | os.PathLike[str]

TEMP_SUFFIX = ".mematrix-tmp"
JOURNAL_SUFFIX = ".mematrix-append"
# Up to this size an append rewrites the file. Past it, copying the file would cost more than keeping a journal.
LARGE_FILE = 256 * KIB
_BINARY = getattr(os, "O_BINARY", 0)


class ChangedError(StorageError):
    def __init__(self, path: Where) -> None:
        cause = marked("another program changed it just now, so it was left as is.")
        problem = Problem("changed", cause, marked("Run the command again."), os.fspath(path))
        super().__init__(problem.message, remedy=problem.remedy, code=problem.code)
        self.problem = problem


def refusal(
    path: Where, cause: str, remedy: str, line: int = 0, *, code: str = "unreadable", **values: object
) -> StorageError:
    """The error for a file that can't be read or changed."""
    return StorageError.of(Problem(code, cause, remedy, os.fspath(path), line, **values))


def read_error(path: Where, error: OSError, remedy: str = marked("Check that you may read it.")) -> StorageError:
    return refusal(path, marked("it could not be read ({reason})."), remedy, reason=error.strerror)


def stamp(status: os.stat_result) -> int:
    """A number that changes whenever the file does."""
    if os.name == "nt":
        # There st_ctime is the time of creation to `stat` and of change to `fstat`, and a listing gives no inode.
        return hash((status.st_size, status.st_mtime_ns))
    # The change time catches an edit that keeps the size and resets the mtime.
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def name_for(text: str) -> str:
    """Eight digits that stand for a path, or any text, in a file's name."""
    return f"{zlib.crc32(os.fsencode(text)):08x}"


def _beside(path: str, suffix: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}{suffix}")


def write_error(path: Where, error: OSError) -> StorageError:
    cause, code = marked("it could not be written ({reason})."), "unreadable"
    remedy = marked("Check the path and the disk, then try again.")
    if error.errno == errno.EBUSY:
        cause, code = marked("it is open in another program, so nothing was saved to it."), "in-use"
        remedy = marked("Close it there and try again.")
    elif error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
        cause, code = marked("it is read-only here, so nothing was saved to it."), "read-only"
        remedy = marked(
            "In an agent's sandbox, use Mematrix's MCP tools, which run outside it, or allow this folder "
            "(Codex: --add-dir, or writable_roots in config.toml), or run the command in your own terminal. "
            "Otherwise check the permissions."
        )
    elif error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        remedy = marked("Free some space and try again.")
    return refusal(path, cause, remedy, code=code, reason=error.strerror or str(error))


@contextmanager
def saving(path: Where) -> Iterator[None]:
    """Turns the system's errors into ones that say what to do."""
    try:
        yield
    except OSError as error:
        raise write_error(path, error) from None


def read(path: Where, limit: int = FILE_BYTES) -> tuple[bytes, os.stat_result]:
    """A file's bytes without any half-finished append, and its status at the time. Raises FileNotFoundError."""
    try:
        # Without O_NONBLOCK, opening a named pipe would wait for ever.
        with open(os.open(path, os.O_RDONLY | _BINARY | getattr(os, "O_NONBLOCK", 0)), "rb") as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise refusal(path, marked("it is not a regular file."), marked("Remove or rename it."))
            if status.st_size > limit:
                cause = marked("it is over the limit of {limit}, so it was not read.")
                raise refusal(path, cause, marked("Split it up."), limit=spell_size(limit))
            data = file.read(status.st_size)
            if len(data) > LARGE_FILE:
                data = _without_torn_append(os.path.realpath(path), data)
                if os.fstat(file.fileno()).st_size > status.st_size and not data.endswith(b"\n"):
                    return read(path, limit)  # an append was under way and has finished since
            return data, status
    except FileNotFoundError:
        raise
    except OSError as error:
        raise read_error(path, error) from None


def contents(path: Where) -> bytes:
    """The bytes of a file that we can do without. One that can't be read has none."""
    try:
        return read(path)[0]
    except (OSError, ValueError, StorageError):
        return b""


def names_in(folder: str) -> list[str]:
    """The same for what a folder holds."""
    with suppress(OSError):
        return os.listdir(folder)
    return []


def _without_torn_append(path: str, data: bytes) -> bytes:
    journal = _beside(path, JOURNAL_SUFFIX)
    try:
        if not stat.S_ISREG(os.lstat(journal).st_mode):
            return data
        with open(journal, "rb") as file:
            size, _, addition = file.read(FILE_BYTES).partition(b"\n")
        kept = int(size)
    except (OSError, ValueError):
        return data
    # After a power cut, a file may have its new length and zeros where the bytes should be.
    tail = data[kept:].rstrip(b"\0")
    return data[:kept] if kept > 0 and len(tail) < len(addition) and addition.startswith(tail) else data


def _write_all(descriptor: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        view = view[os.write(descriptor, view) :]
    os.fsync(descriptor)


def _is_a_projects(path: Where) -> bool:
    """Whether it is in a `.git` or `.mematrix` folder that is open to other accounts, as the user's store never is."""
    folder, name = os.path.split(os.path.abspath(path))
    if name not in (".git", ".mematrix"):
        return bool(name) and _is_a_projects(folder)
    return os.path.exists(path) and bool(os.stat(path).st_mode & OTHERS)


def _create(path: str, data: bytes, like: os.stat_result | None, mode: int = 0o600) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)  # a leftover, or a link that must not be written through
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, 0o600 if like else mode)
    try:
        if like and os.name != "nt":
            with suppress(OSError):
                os.fchown(descriptor, like.st_uid, like.st_gid)
            with suppress(OSError):  # some file systems have no modes
                os.fchmod(descriptor, stat.S_IMODE(like.st_mode))
        _write_all(descriptor, data)
    finally:
        os.close(descriptor)


def _sync_folder(folder: str) -> None:
    if os.name == "nt":
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some file systems can't
            raise
    finally:
        os.close(descriptor)


def make_folder(folder: Where, mode: int = 0o700) -> None:
    """Make a folder and its parents, durably. Outside a project's own folders they are the owner's alone."""
    if not os.path.isdir(folder):
        parent = os.path.dirname(os.path.abspath(folder))
        if os.path.basename(os.path.abspath(folder)):  # a missing drive is its own parent
            make_folder(parent, mode)
        os.makedirs(folder, 0o777 if _is_a_projects(folder) else mode, exist_ok=True)
        _sync_folder(parent)


def _writable_status(path: str) -> os.stat_result | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    # Check the mode too: renaming over a read-only file succeeds, and root may write anything.
    if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "read-only")
    return status


def check_writable(path: Where) -> None:
    with saving(path):
        _writable_status(os.fspath(path))


def _when_free(action: Callable[[], object]) -> None:
    """Windows won't replace or delete a file while a reader or a virus scanner has it open, so wait up to 2 seconds."""
    if os.name != "nt":
        action()
        return
    for _ in range(100):
        with suppress(PermissionError):
            action()
            return
        time.sleep(0.02)
    raise OSError(errno.EBUSY, "in use")


def replace(
    path: Where, data: bytes, *, was: os.stat_result | None = None, is_new: bool = False, is_shared: bool = False
) -> None:
    """Swap in new bytes, keeping links and mode. Refused if the file is not as it `was`, or `is_new` yet exists.

    A new file is its owner's alone, unless it `is_shared` or is in a project's workspace or git folder.
    """
    target = os.path.realpath(path)
    temp = _beside(target, TEMP_SUFFIX)

    def swap() -> None:
        current = _writable_status(target)
        if (is_new and current) or (was and (not current or stamp(current) != stamp(was))):
            raise ChangedError(path)
        os.replace(temp, target)

    try:
        mode = 0o777 if is_shared or _is_a_projects(path) else 0o700
        make_folder(os.path.dirname(target), mode)
        _create(temp, data, _writable_status(target), mode & 0o666)
        _when_free(swap)
        _sync_folder(os.path.dirname(target))
    except OSError as error:
        raise write_error(path, error) from None
    finally:
        with suppress(OSError):
            os.unlink(temp)


def remove(path: Where, *, was: os.stat_result) -> None:
    """Delete a file that is still as it `was`."""
    with saving(path):
        if stamp(os.stat(path)) != stamp(was):
            raise ChangedError(path)
        _when_free(lambda: os.unlink(path))


def append(path: Where, addition: bytes, was: os.stat_result) -> None:
    """Add bytes in place to a large file that is still as it `was`. A journal lets readers skip a torn end."""
    target = os.path.realpath(path)
    journal = _beside(target, JOURNAL_SUFFIX)
    try:
        _create(journal, b"%d\n%s" % (was.st_size, addition), _writable_status(target))
        _sync_folder(os.path.dirname(target))
        descriptor = os.open(target, os.O_WRONLY | os.O_APPEND | _BINARY)
        try:
            if stamp(os.fstat(descriptor)) != stamp(was):
                raise ChangedError(path)
            _write_all(descriptor, addition)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise write_error(path, error) from None
    finally:
        with suppress(OSError, StorageError):
            clear_leftover(journal, is_torn=os.path.getsize(target) < was.st_size + len(addition))


def clear_leftover(leftover: str, *, is_torn: bool = True) -> None:
    """Remove a temp file or journal, first cutting off the half entry that a journal describes. Hold the lock."""
    folder, name = os.path.split(leftover)
    target = os.path.join(folder, name[1:].removesuffix(JOURNAL_SUFFIX))
    if is_torn and name.endswith(JOURNAL_SUFFIX) and os.path.isfile(target) and not os.path.islink(target):
        data, status = read(target)
        if len(data) < status.st_size:
            os.truncate(target, len(data))
    os.unlink(leftover)
