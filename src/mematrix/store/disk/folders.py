"""Where this machine keeps what does not belong in a store."""

import os

import platformdirs

from mematrix.store.disk.files import close_to_others

_NAME = "mematrix"
# Inside the personal store, so that they go when it does: how it stands with its remote, and our copy of that.
REMOTE = ".remote"
MIRROR = f"{REMOTE}/git"


def has_remote(store_folder: str) -> bool:
    return os.path.isdir(os.path.join(store_folder, MIRROR))


def _own(folder: str) -> str:
    close_to_others(folder)
    return folder


def cache_folder() -> str:
    """For what can be rebuilt, such as the index."""
    return _own(platformdirs.user_cache_dir(_NAME, appauthor=False))


def state_folder() -> str:
    """For what holds only on this machine and can't be rebuilt, such as where its projects are."""
    return _own(platformdirs.user_state_dir(_NAME, appauthor=False))


def data_folder() -> str:
    """For what was downloaded, such as the model."""
    return _own(platformdirs.user_data_dir(_NAME, appauthor=False))
