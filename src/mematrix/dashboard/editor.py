"""The form that edits a memory: what it showed, what was typed into it, and what has changed behind it."""

import json
import os
from dataclasses import dataclass
from typing import Any

from flask import abort, request

from mematrix.api import Mematrix
from mematrix.errors import MematrixError
from mematrix.features.memories.correct import Changed
from mematrix.features.overview.detail import Detail
from mematrix.features.overview.snapshot import Snapshot
from mematrix.model.kinds import KINDS
from mematrix.model.memory import Memory
from mematrix.model.place import Place
from mematrix.render.lines import own_heading, under

FIELDS = ("text", "reason", "kind", "tags", "paths", "needed_for", "before", "block")
_SEPARATORS = {"tags": ", ", "paths": ", ", "before": "\n", "block": "\n"}
# A field that someone else changed: its name, its old value, its value now, and what was typed, if anything.
Clash = tuple[str, str, str, str | None]


def _fields_of(memory: Memory) -> dict[str, str]:
    values = {name: getattr(memory, name) or "" for name in FIELDS}
    return values | {name: separator.join(values[name]) for name, separator in _SEPARATORS.items()}


def _as_options(fields: dict[str, str]) -> dict[str, Any]:
    """The fields as the library takes them. It splits tags and paths itself, but a command may hold a comma."""
    return fields | {name: fields[name].split("\n") for name in ("before", "block") if name in fields}


def as_shown(detail: Detail) -> dict[str, str]:
    """The form's fields, and what it takes to save them should the memory be gone by then."""
    memory = detail.memory
    owner = ""
    if detail.is_elsewhere:
        owner = "other"
    elif memory.project:
        owner = "here"
    return _fields_of(memory) | {
        "place": f"{memory.scope}/{memory.topic}",
        "key": memory.key or "",
        "heading": own_heading(memory),
        "owner": owner,
        "pinned": str(memory.pinned),
        "expires": memory.expires or "",
        "files": "\n".join(detail.tied_paths),
        "similar_ids": " ".join(detail.similar_ids),
    }


@dataclass(frozen=True, slots=True)
class Refused:
    """An edit that was not saved."""

    error: MematrixError | None  # None if the page only asked to see the draft again
    typed: dict[str, str]  # the fields that were touched
    clashes: list[Clash]


class Form:
    """The form in this request."""

    def __init__(self) -> None:
        self.id = request.form["id"]
        self.shown = _posted_as_shown()
        sent = {name: request.form[name].replace("\r\n", "\n") for name in FIELDS if name in request.form}
        self.values = dict.fromkeys(FIELDS, "") | self.shown | sent
        self.typed = {name: value for name, value in sent.items() if name in self.shown and value != self.shown[name]}
        self._allow_secret = "allow_secret" in request.form

    def save(self, library: Mematrix) -> Changed:
        """Save the fields that were touched, unless the memory is no longer as it was shown."""
        current = library.show(self.id, track=False).memory
        if self.clashes(current):
            raise MematrixError("", code="changed-meanwhile")  # The page has its own words for this code.
        # The library compares these again under its lock.
        if_as = {"text": current.text, "reason": current.reason, "kind": current.kind, "tags": current.tags}
        return library.edit(self.id, **_as_options(self.typed), if_as=if_as, allow_secret=self._allow_secret)

    @property
    def can_be_new(self) -> bool:
        """A new memory can't be made for another project, and a handoff is more than its text."""
        return self.shown.get("owner") != "other" and self.values["kind"] in KINDS

    def save_as_new(self, library: Mematrix) -> Changed:
        if not self.can_be_new:
            abort(400)
        values, place = self.values, Place(self.shown.get("place", ""))
        to, day = str(place), None
        if place.is_timeline:
            to, day = place.scope, place.topic
        # The new memory is under no heading, so it has to say the "Never" that the old one stood under.
        fields = {name: values[name] for name in FIELDS} | {"text": under(values.get("heading", ""), values["text"])}
        is_personal, is_tied = not place.is_shared, bool(values.get("owner") or values["paths"])
        result = library.remember(
            **_as_options(fields),
            to=to,
            date=day,
            key=values.get("key") if values["kind"] == "state" else None,
            pin=values.get("pinned") == "True",
            expires=values.get("expires"),
            files=list(filter(os.path.isfile, values.get("files", "").split("\n"))),
            private=is_tied and place.scope == "global",
            everywhere=is_personal and not is_tied,
            allow_secret=self._allow_secret,
        )
        return Changed(result.outcome, result.memory, result.replaced, result.would_stop)

    def subject(self, snapshot: Snapshot) -> Detail | None:
        """The memory that is being edited, as it is now."""
        similar_ids = self.shown.get("similar_ids", "").split()
        return snapshot.follow(self.id, self.shown.get("place", ""), self.shown["text"], similar_ids)

    def clashes(self, memory: Memory) -> list[Clash]:
        now = _fields_of(memory)
        differing = (name for name in FIELDS if self.shown.get(name, now[name]) != now[name])
        return [(name, self.shown[name], now[name], self.typed.get(name)) for name in differing]


def _posted_as_shown() -> dict[str, str]:
    """What `as_shown` gave. It is posted as JSON, because a browser changes the line ends in a form's fields."""
    try:
        shown = json.loads(request.form["shown"])
    except ValueError:
        abort(400)
    if not (isinstance(shown, dict) and "text" in shown and all(isinstance(one, str) for one in shown.values())):
        abort(400)
    return shown
