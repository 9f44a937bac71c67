"""Reading the fields of a JSON object or a table's row, under whichever names and types they come."""

import re
from collections.abc import Mapping
from datetime import datetime

from mematrix.errors import UsageError
from mematrix.i18n import tr
from mematrix.language.dates import parse_moment
from mematrix.language.headings import kind_of_heading
from mematrix.model.kinds import KINDS

Fields = Mapping[str, object]
# Other tools' names for a kind. A state needs a key, so no name alone makes one.
_KIND_NAMES = {name: name for name in KINDS} | {"feedback": "preference", "pattern": "convention", "bugfix": "bug"}
_KIND_NAMES |= dict.fromkeys(("user", "project", "reference", "state"), "fact")


def named_kind(name: str) -> str:
    """The kind that a type or category names, or ""."""
    name = re.sub("[_-]", " ", name).strip().lower()
    return _KIND_NAMES.get(name) or kind_of_heading(name) or kind_of_heading(f"{name}s") or ""


def text_in(fields: Fields, *names: str) -> str:
    """The first of these fields that has a value."""
    name = next((name for name in names if fields.get(name) not in (None, "")), "")
    if not name:
        return ""
    if not isinstance(value := fields[name], str | int | float):
        raise UsageError(tr('"{name}" is not text.', name=name), remedy=tr("Make it a string."), code="not-text")
    return str(value).lower() if isinstance(value, bool) else str(value)


def texts_in(fields: Fields, *names: str) -> tuple[str, ...]:
    name, value = next(((name, fields[name]) for name in names if fields.get(name) not in (None, "")), ("", None))
    values = value if isinstance(value, list) else [value]
    return tuple(text_in({name: one}, name) for one in values if one is not None)


def moment_in(fields: Fields, now: datetime, *names: str) -> datetime | None:
    """A date as people type it, or seconds or milliseconds since 1970. A bare day begins at midnight."""
    if not (text := text_in(fields, *names).strip()):
        return None
    if re.fullmatch(r"\d{9,13}(?:\.\d{1,9})?", text):
        seconds = float(text) / (1000 if float(text) > 1e11 else 1)
        return parse_moment(datetime.fromtimestamp(seconds, now.tzinfo), now)
    return parse_moment(text, now.replace(hour=0, minute=0, second=0, microsecond=0))
