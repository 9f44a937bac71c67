"""A memory as programs see it. The fields are those of the JSON output; times are ISO 8601 strings."""

from dataclasses import dataclass, field, fields, is_dataclass


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened to a memory, with the wording that it had until then."""

    event: str
    on: str | None
    by: str
    id: str
    text: str | None
    reason: str | None
    into: str | None  # the memory that took its place
    days_left: int | None  # for which `restore` can still undo it


@dataclass(frozen=True, slots=True)
class Memory:
    """One thing worth knowing, signed by whoever taught it."""

    id: str
    text: str
    reason: str | None
    kind: str
    key: str | None
    tags: tuple[str, ...]
    scope: str
    topic: str
    path: str
    line: int
    source: str
    created: str | None  # None for a hand-written line outside the timeline
    updated: str | None
    confidence: float
    stale: str | None
    project: str | None
    section: str | None
    expires: str | None
    files: tuple[str, ...]
    archived: Event | None
    pinned: bool = False
    paths: tuple[str, ...] = ()
    author: str | None = None
    match: str | None = None  # strong or weak, in the results of a query
    needed_for: str | None = None  # the tasks, questions and symptoms for which it will be needed
    before: tuple[str, ...] = ()  # patterns of commands that it stops once in a session
    block: tuple[str, ...] = ()  # and of those that it stops every time
    by_me: bool = field(default=False, repr=False, compare=False)  # the author is the person who is asking

    @property
    def is_shared(self) -> bool:
        """Whether it is in the project's workspace."""
        return self.scope == "project"

    @property
    def is_timeline(self) -> bool:
        return self.scope == "timeline"


def as_json(value: object) -> object:
    """A result as plain dicts and lists. A field declared with `repr=False` is for display and is left out."""
    if is_dataclass(value):
        return {one.name: as_json(getattr(value, one.name)) for one in fields(value) if one.repr}
    if isinstance(value, tuple | list):
        return [as_json(item) for item in value]
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    return value if value is None or isinstance(value, str | int | float) else str(value)
