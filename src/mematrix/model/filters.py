"""Which memories a command is asked about."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any


@dataclass(frozen=True, repr=False)
class Filter:
    since: date | None = None
    until: date | None = None
    scope: str | None = None
    kinds: tuple[str, ...] = ()  # any of them
    tags: tuple[str, ...] = ()  # all of them
    source: str | None = None
    pinned: bool = False
    with_paths: bool = False
    author: str | None = None
    project: str | None = None  # the name of the project that a personal memory is tied to
    ageless: bool = False  # only what stays in the briefing however old it is
    lasting: bool = False  # only what is in a topic, not in the timeline
    days: tuple[date | None, date | None] | None = None  # only the timeline's files from one day to another
    with_files: bool = False  # only what is tied to a file
    handoffs: bool = True


EVERYTHING = Filter()
LASTING = Filter(lasting=True)


def several(values: str | Iterable[str] | None) -> tuple[str, ...]:
    """An option that may be given once or many times."""
    return (values,) if isinstance(values, str) else tuple(values or ())


def comma_separated(values: str | Iterable[str] | None) -> list[str]:
    """As `several`, where one value may also list names, with English or Chinese commas."""
    return [name for given in several(values) for name in re.split("[,，、]", given)]


def arguments(names: dict[str, Any], *but: str) -> dict[str, Any]:
    """A function's own arguments, to pass on by name. Give it `locals()` before anything else is assigned."""
    return {name: value for name, value in names.items() if name not in ("self", *but)}
