"""Problems and errors, which say what went wrong and what to do about it."""

from __future__ import annotations

from mematrix.i18n import sentences, tr

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self


class Problem:
    """Something that is wrong. Code decides by `code`, `path` and `line`; the sentences are only for people.

    A problem with a path is shown as `path:line: cause`, so its cause does not repeat the path, and "it" means the
    file: "notes.md: it is read-only."

    The sentences may be `marked` ones, with their `values`. They are translated when they are read, so a problem can
    be stored as its `fields` and shown later in any language. A value named `reason` is the system's word for an
    error, and is translated too.
    """

    # Not a dataclass, because a hook with nothing to say exits without importing that module.
    def __init__(
        self, code: str, cause: str, remedy: str = "", path: str = "", line: int = 0, **values: object
    ) -> None:
        self.code, self.path, self.line = code, path, line
        self._cause, self._remedy, self._values = cause, remedy, values

    def fields(self) -> dict[str, Any]:
        """The arguments that make it again."""
        place = {"path": self.path, "line": self.line}
        return {"code": self.code, "cause": self._cause, "remedy": self._remedy, **place, **self._values}

    def _worded(self, sentence: str) -> str:
        values = dict(self._values)
        if "reason" in values:
            values["reason"] = tr(str(values["reason"]))
        return tr(sentence, **values)

    @property
    def cause(self) -> str:
        return self._worded(self._cause)

    @property
    def remedy(self) -> str:
        return self._worded(self._remedy)

    @property
    def message(self) -> str:
        """The place and the cause."""
        if not self.path:
            return self.cause
        if self.line:
            return f"{self.path}:{self.line}: {self.cause}"
        return f"{self.path}: {self.cause}"

    def __str__(self) -> str:
        return sentences(self.message, self.remedy)


class MematrixError(Exception):
    """A failure that the user can act on. Every interface shows the same message and remedy."""

    exit_code = 1

    def __init__(self, message: str, *, remedy: str = "", code: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.remedy = remedy
        self.problem = Problem(code, message, remedy)

    @classmethod
    def of(cls, problem: Problem) -> Self:
        error = cls(problem.message, remedy=problem.remedy)
        error.problem = problem
        return error

    def __str__(self) -> str:
        return sentences(self.message, self.remedy)


class UsageError(MematrixError):
    """The arguments are wrong, whatever the store holds."""

    exit_code = 2


class NotFoundError(MematrixError):
    """An id names no memory, or more than one."""


class SecretError(MematrixError):
    """The text holds a credential, so it was not saved."""


class StorageError(MematrixError):
    """A file could not be read or written; what it held is unchanged."""
