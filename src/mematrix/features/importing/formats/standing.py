"""Whether a JSON entry still holds, under whichever names its tool says that it was deleted, replaced or expired."""

import re
from dataclasses import dataclass
from datetime import datetime, time

from mematrix.errors import UsageError
from mematrix.features.importing.formats.fields import Fields, moment_in

# Each is a status, and also a field's name once "is", "at" and "by" are taken off.
_DELETED = ("deleted", "softdeleted", "removed", "trashed", "forgotten", "tombstone", "tombstoned")
_FALLEN = (
    "superseded", "replaced", "deprecated", "rejected", "obsolete", "outdated", "archived", "invalid", "invalidated",
    "retracted", "revoked", "retired", "disabled", "inactive",
)  # fmt: skip
_HOLDS = ("active", "valid", "enabled", "current", "latest")
_ENDS = ("expires", "expiry", "expiration", "expire", "expired", "validuntil", "validto")
_UNSET = ("", "0", "0.0", "false", "no", "none", "null", "never", "[]", "{}", "-1")


@dataclass(frozen=True, slots=True)
class Standing:
    gone: str = ""  # "deleted" or "expired"
    fallen: str = ""  # why it is no longer in force
    expires: datetime | None = None
    until: str = ""  # an end that is no date we can read


def standing_of(entry: Fields, now: datetime) -> Standing:
    if isinstance(inner := entry.get("metadata"), dict):
        entry = {**inner, **entry}
    fields = {
        re.sub(r"^is|(?:at|(?<!ti)on|by|byid|date|time)$", "", re.sub(r"[\W_]", "", name.lower())): value
        for name, value in entry.items()
        if value is not None
    }
    said = {name: str(value).strip() for name, value in fields.items() if str(value).strip().lower() not in _UNSET}
    marks = {*said, *(said.get(name, "").lower() for name in ("status", "state"))}
    if marks & set(_DELETED):
        return Standing(gone="deleted")
    end = next((said[name] for name in _ENDS if name in said), "")
    expires = _moment(end, now)
    if (expires and expires <= now) or (not expires and "expired" in marks):
        return Standing(gone="expired")
    fallen = next((mark for mark in _FALLEN if mark in marks), "")
    denied = (f"not {name}" for name in _HOLDS if str(fields.get(name)).lower() in ("false", "0"))
    if expires or end.startswith("9999") or end.lower() == "true":
        end = ""
    return Standing("", fallen or next(denied, ""), expires, end[:60])


def _moment(text: str, now: datetime) -> datetime | None:
    """A bare day lasts to its end. A span such as `30d` is not read, since it does not say from when."""
    if not re.search(r"\d{4}", text):
        return None
    try:
        moment = moment_in({"end": text}, now, "end")
    except UsageError:
        return None
    if moment and moment.time() == time():
        return moment.replace(hour=23, minute=59, second=59)
    return moment
