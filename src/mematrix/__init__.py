"""One memory for all your AI coding agents. The names in `__all__` are the public API; the modules are not."""

from mematrix.version import __version__ as __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mematrix.api import Mematrix
    from mematrix.errors import MematrixError, NotFoundError, SecretError, StorageError, UsageError
    from mematrix.model.memory import Memory

__all__ = ["Mematrix", "MematrixError", "Memory", "NotFoundError", "SecretError", "StorageError", "UsageError"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that the hook and the MCP server start without them.
    if name in __all__:
        module = {"Mematrix": "mematrix.api", "Memory": "mematrix.model.memory"}.get(name, "mematrix.errors")
        return getattr(__import__(module, fromlist=[name]), name)
    raise AttributeError(f"module 'mematrix' has no attribute {name!r}")
