"""Where this machine keeps what does not belong in a store."""

import os
import stat

import platformdirs

_NAME = "mematrix"
OTHERS = stat.S_IRWXG | stat.S_IRWXO  # the bits of a mode that let other accounts in
# Inside the personal store, so that they go when it does: how it stands with its remote, and our copy of that.
REMOTE = ".remote"
MIRROR = f"{REMOTE}/git"


def has_remote(store_folder: str) -> bool:
    return os.path.isdir(os.path.join(store_folder, MIRROR))


def closed_to_others(folder: str) -> str:
    """Make a folder its owner's alone, and so all that is in it. One that is meant for everyone, like /tmp, is left."""
    try:
        mode = os.stat(folder).st_mode
        if mode & OTHERS and not mode & stat.S_ISVTX and os.name != "nt":
            os.chmod(folder, stat.S_IMODE(mode) & ~OTHERS)
    except OSError:
        pass  # It may not exist yet, and some file systems have no modes.
    return folder


def cache_folder() -> str:
    """For what can be rebuilt, such as the index."""
    return closed_to_others(platformdirs.user_cache_dir(_NAME, appauthor=False))


def state_folder() -> str:
    """For what holds only on this machine and can't be rebuilt, such as where its projects are."""
    return closed_to_others(platformdirs.user_state_dir(_NAME, appauthor=False))


def data_folder() -> str:
    """For what was downloaded, such as the model."""
    return closed_to_others(platformdirs.user_data_dir(_NAME, appauthor=False))
