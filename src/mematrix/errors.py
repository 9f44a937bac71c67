"""Errors that say what went wrong and what to do about it."""


class MematrixError(Exception):
    """A failure that the user can act on. Every skin shows the same message and remedy."""

    exit_code = 1

    def __init__(self, message: str, *, remedy: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.message} {self.remedy}".rstrip()


class UsageError(MematrixError):
    """The arguments are wrong, whatever the store holds."""

    exit_code = 2


class NotFoundError(MematrixError):
    """An id names no memory, or more than one."""


class SecretError(MematrixError):
    """The text holds a credential, so it was not saved."""


class StorageError(MematrixError):
    """A file could not be read or written; what it held is unchanged."""
