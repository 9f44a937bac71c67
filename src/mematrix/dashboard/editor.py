"""The form that edits a memory: what it showed, what was typed into it, and what has changed behind it."""

import json
from dataclasses import dataclass
from typing import Any

from flask import abort, request

from mematrix.errors import MematrixError, NotFoundError, SecretError
from mematrix.features.caller import Caller
from mematrix.features.memories import correct
from mematrix.features.memories.drafting import Options, draft
from mematrix.features.memories.remember import Remembered, save
from mematrix.features.overview.retyped import lookalikes, retyped
from mematrix.ledger.lookup import find, find_to_show
from mematrix.ledger.view import View
from mematrix.model.kinds import KINDS
from mematrix.model.record import Record
from mematrix.render.lines import conditioned, titles

FIELDS = {"text": "Text", "reason": "Why", "kind": "Kind", "tags": "Tags", "paths": "Applies to"}
# A field that someone else changed: its label, its value now, and what was typed over its old value, if anything.
Clash = tuple[str, str, str | None]


def _fields_of(record: Record) -> dict[str, str]:
    values = record.text, record.reason, record.kind, ", ".join(record.tags), ", ".join(record.paths)
    return dict(zip(FIELDS, values, strict=True))


def as_shown(view: View, record: Record) -> dict[str, str]:
    """The form's fields, and what it takes to save them should the memory be gone by then."""
    alike = [] if record.signed else lookalikes(view, record.place, record.text)
    return _fields_of(record) | {
        "place": record.place,
        "key": record.key,
        "conditions": "\n".join(titles("timeline", "", record.section)[0]),
        "owner": "other" if view.is_elsewhere(record) else "here" if record.project else "",
        "alike": " ".join(one.id for one in alike),
    }


@dataclass(frozen=True, slots=True)
class Refused:
    """An edit that was not saved."""

    error: MematrixError | None  # None if the page only asked to see the draft again
    typed: dict[str, str]  # the fields that were touched
    clashes: list[Clash]

    @property
    def is_secret(self) -> bool:
        return isinstance(self.error, SecretError)


class Form:
    """The form in this request."""

    def __init__(self) -> None:
        self.id = request.form["id"]
        self.shown = _posted_as_shown()
        sent = {name: request.form[name].replace("\r\n", "\n") for name in FIELDS if name in request.form}
        self.values = dict.fromkeys(FIELDS, "") | self.shown | sent
        self.typed = {name: value for name, value in sent.items() if name in self.shown and value != self.shown[name]}
        self._allow_secret = "allow_secret" in request.form

    def save(self, caller: Caller) -> correct.Changed:
        """Save the fields that were touched, unless the memory is no longer as it was shown."""
        record = find(caller.view(), self.id)
        if self._clashes(record):
            raise MematrixError(f"{record.id} was changed by someone else meanwhile.", code="changed-meanwhile")
        fields: dict[str, Any] = {name: self.typed.get(name) for name in FIELDS}
        # The library compares these again under its lock.
        if_as = {"text": record.text, "reason": record.reason, "kind": record.kind, "tags": record.tags}
        return correct.edit(caller, self.id, correct.Changes(**fields, if_as=if_as, allow_secret=self._allow_secret))

    @property
    def can_be_new(self) -> bool:
        """A new memory can't be made for another project, and a handoff is more than its text."""
        return self.shown.get("owner") != "other" and self.values["kind"] in KINDS

    def save_as_new(self, caller: Caller) -> Remembered:
        if not self.can_be_new:
            abort(400)
        values, place = self.values, self.shown.get("place", "")
        day = place.removeprefix("timeline/") if place.startswith("timeline/") else None
        options = Options(
            kind=values["kind"],
            to="timeline" if day else place,
            date=day,
            key=values.get("key") if values["kind"] == "state" else None,
            reason=values["reason"],
            tags=values["tags"],
            paths=values["paths"],
            private=values.get("owner") == "here" and place.startswith("global/"),
            allow_secret=self._allow_secret,
        )
        # The new memory is under no heading, so it has to say the "Never" that the old one stood under.
        text = conditioned(values["text"], "", values.get("conditions", "").splitlines(), ())
        return save(caller, [draft(caller, text, options)])[0]

    def subject(self, view: View) -> Record | None:
        """The memory that is being edited, even if it has been archived, moved, or reworded in its file."""
        try:
            return find_to_show(view, self.id)
        except NotFoundError:
            alike = self.shown.get("alike")
            return retyped(view, self.shown.get("place", ""), self.shown["text"], alike.split()) if alike else None

    def refusal(self, error: MematrixError | None, record: Record | None) -> Refused:
        return Refused(error, self.typed, self._clashes(record) if record else [])

    def _clashes(self, record: Record) -> list[Clash]:
        now = _fields_of(record)
        differing = (name for name in FIELDS if self.shown.get(name, now[name]) != now[name])
        return [(FIELDS[name], now[name], self.typed.get(name)) for name in differing]


def _posted_as_shown() -> dict[str, str]:
    """It travels as JSON, since a form changes line ends."""
    try:
        shown = json.loads(request.form["shown"])
    except ValueError:
        abort(400)
    if not (isinstance(shown, dict) and "text" in shown and all(isinstance(one, str) for one in shown.values())):
        abort(400)
    return shown
