"""What a change has to say, kept for the page that comes after it."""

import secrets
from dataclasses import dataclass

from mematrix.errors import Problem
from mematrix.features.review.choices import Decision
from mematrix.model.memory import Memory

_KEPT = 500


@dataclass(slots=True)
class Notice:
    problems: tuple[Problem, ...] = ()
    archived: tuple[Memory, ...] = ()  # what the change put in the archive
    would_stop: tuple[str, ...] | None = None  # past commands that its patterns match, if any were typed
    decision: Decision | None = None  # until it is undone
    is_offered: bool = True  # false once it could not be undone, so that Take back goes on to the one before
    about: str = ""  # the words of the memory that was decided on


class Notices(dict[str, Notice]):
    """The latest notices, each under a token. Pages and buttons use it only while they hold the library's lock."""

    def __missing__(self, token: str) -> Notice:
        return Notice()

    def add(self, notice: Notice) -> str:
        self[token := secrets.token_hex(8)] = notice
        if len(self) > _KEPT:
            del self[next(iter(self))]
        return token

    def last_decision(self) -> str | None:
        """The token of the latest decision that can still be undone."""
        return next((token for token, one in reversed(self.items()) if one.decision and one.is_offered), None)
