"""The merge driver, by which git merges a store's files by memory.

It is named only in a clone's own .git/config and .git/info/attributes. The store's tracked .gitattributes goes on
saying `merge=union`, for the clones that have no Mematrix.
"""

import os
import re
import shlex
from contextlib import suppress

from mematrix.errors import StorageError
from mematrix.store.disk import files, git
from mematrix.store.disk.layout import Store
from mematrix.store.disk.programs import own_command

# If our command fails or has gone, git merges as it would have without it.
_COMMAND = "{} merge-driver %O %A %B 2>/dev/null || git merge-file --union %A %O %B || exit 1"


def register(store: Store) -> None:
    """Have the repository that holds this store, if any, use the driver. A sandbox may forbid that, which is fine."""
    folder = os.path.realpath(store.folder)
    repository = git.enclosing(folder)
    if not (repository and os.access(repository.common, os.W_OK)):
        return
    config, attributes = (os.path.join(repository.common, name) for name in ("config", "info/attributes"))
    # Git runs a driver with sh, on Windows too, and reads % as the start of a placeholder.
    command = _COMMAND.format(shlex.join(word.replace(os.sep, "/") for word in own_command()).replace("%", "%%"))
    below = folder.removeprefix(repository.root).replace(os.sep, "/").strip("/")
    # A pattern can't hold a space, so ? stands for one.
    pattern = re.sub(r"\s", "?", re.sub(r"[*?[\\]", r"\\\g<0>", f"/{below}".rstrip("/")))
    line = os.fsencode(f"{pattern}/**/*.[mM][dD] merge=mematrix")
    with suppress(OSError, StorageError):
        if b"merge=union" not in files.read(store.path(".gitattributes"))[0]:
            return  # its owners have chosen another way to merge
        if os.fsencode(command) not in files.read(config)[0]:
            git.run(folder, "config", "--file", config, "merge.mematrix.driver", command)
        lines = []
        if os.path.exists(attributes):
            lines = files.read(attributes)[0].splitlines()
        # Git reports conflicts for a driver that is named but not defined. The user's own lines come last, and so win.
        if line not in lines and b'[merge "mematrix"]' in files.read(config)[0]:
            files.replace(attributes, b"\n".join((line, *lines, b"")))


def run(base: str, ours: str, theirs: str) -> None:
    """Merge three of git's temporary files into `ours`."""
    from mematrix.store.write.merging import merged

    files.replace(ours, merged(*(files.read(path)[0] for path in (base, ours, theirs))))
