"""Where this machine keeps what does not belong in a store."""

import os
import sys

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
    return _folder("cache", linux="~/.cache", macos="~/Library/Caches")


def state_folder() -> str:
    """For what holds only on this machine and can't be rebuilt, such as where its projects are."""
    return _folder("state", linux="~/.local/state", macos="~/Library/Application Support")


def data_folder() -> str:
    """For what was downloaded, such as the model."""
    return _folder("data", linux="~/.local/share", macos="~/Library/Application Support")


def _folder(sort: str, *, linux: str, macos: str) -> str:
    """The folder that platformdirs gives. Importing that would be a quarter of a hook's time, so only Windows does."""
    if os.name == "nt":
        import platformdirs

        return str(getattr(platformdirs, f"user_{sort}_dir")(_NAME, appauthor=False))
    base = os.environ.get(f"XDG_{sort.upper()}_HOME", "")
    if not os.path.isabs(base):
        base = os.path.expanduser(macos if sys.platform == "darwin" else linux)
    return os.path.join(base, _NAME)
