"""What a change has to say, kept for the page that comes after it."""

import secrets
from dataclasses import dataclass, replace
from typing import Any

from mematrix.errors import Problem
from mematrix.features.review.choices import Decision
from mematrix.model.memory import Memory

_KEPT = 500


@dataclass(frozen=True, slots=True)
class Notice:
    problems: tuple[Problem, ...] = ()
    archived: tuple[Memory, ...] = ()  # what the change put in the archive
    would_stop: tuple[str, ...] | None = None  # past commands that its patterns match, if any were typed
    decision: Decision | None = None  # until it is undone
    is_offered: bool = True  # false once it could not be undone, so that Take back goes on to the one before
    about: str = ""  # the words of the memory that was decided on


class Notices:
    """The latest notices, each under a token. Pages and buttons use it only while they hold the library's lock."""

    def __init__(self) -> None:
        self._kept: dict[str, Notice] = {}

    def add(self, notice: Notice) -> str:
        self._kept[token := secrets.token_hex(8)] = notice
        if len(self._kept) > _KEPT:
            del self._kept[next(iter(self._kept))]
        return token

    def get(self, token: str) -> Notice:
        return self._kept.get(token, Notice())

    def last_decision(self) -> str | None:
        """The token of the latest decision that can still be undone."""
        return next((token for token, one in reversed(self._kept.items()) if one.decision and one.is_offered), None)

    def change(self, token: str, **fields: Any) -> None:
        self._kept[token] = replace(self.get(token), **fields)
