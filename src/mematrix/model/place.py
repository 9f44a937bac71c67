"""Where a memory is kept, which project it belongs to, and who may see it.

A place and a label are stored as text, in the files and in the index, so each is a string that knows its own parts.
"""

from collections.abc import Iterable
from datetime import date
from enum import IntEnum

SCOPES = ("global", "timeline", "project")


class Audience(IntEnum):
    """Who sees a memory. A lower value is a narrower audience."""

    PROJECT = 1  # the user, in one project
    EVERYWHERE = 2  # the user, in every project
    SHARED = 3  # everyone who has the repository


class Place(str):
    """A scope and a topic, such as `global/profile`, `project/notes` or `timeline/2026-07-13`. It names a file."""

    __slots__ = ()

    @staticmethod
    def of_day(day: date) -> "Place":
        return Place(f"timeline/{day}")

    @property
    def scope(self) -> str:
        return self.partition("/")[0]

    @property
    def topic(self) -> str:
        return self.partition("/")[2]

    @property
    def is_shared(self) -> bool:
        """Whether it is in a project's workspace, which is committed."""
        return self.scope == "project"

    @property
    def is_timeline(self) -> bool:
        return self.scope == "timeline"

    @property
    def is_archive(self) -> bool:
        return self.scope == "archive"


NOWHERE = Place("")
ARCHIVED = Place("archive/")
TIMELINE = Place("timeline")  # as `--to` names it, before the day is known
PROFILE = Place("global/profile")
TECHNICAL = Place("global/technical")
PREFERENCES = Place("global/preferences")
OWN_NOTES = Place("global/notes")
OWN_STATE = Place("global/state")
HANDOFFS = Place("global/handoffs")
ARCHITECTURE = Place("project/architecture")
CONVENTIONS = Place("project/conventions")
TROUBLESHOOTING = Place("project/troubleshooting")
SHARED_NOTES = Place("project/notes")
SHARED_STATE = Place("project/state")

# The topics that `--to` knows by one word.
NAMED_PLACES = {
    place.topic: place
    for place in (PROFILE, TECHNICAL, PREFERENCES, ARCHITECTURE, CONVENTIONS, TROUBLESHOOTING, SHARED_NOTES)
}
# The topics that Mematrix makes by itself. Their names say nothing that a memory's kind does not.
USUAL_TOPICS = (*NAMED_PLACES, OWN_STATE.topic, HANDOFFS.topic)


class ProjectLabel(str):
    """How a personal memory names its project: `name@id.id`. A label that was typed by hand may be a name alone."""

    __slots__ = ()

    @staticmethod
    def of(name: str, ids: Iterable[str]) -> "ProjectLabel":
        return ProjectLabel(f"{name}@{'.'.join(ids)}")

    @property
    def name(self) -> str:
        return self.rpartition("@")[0] or str(self)

    @property
    def ids(self) -> frozenset[str]:
        name, _, listed = self.rpartition("@")
        if not name:
            return frozenset()
        return frozenset(listed.split("."))


NO_PROJECT = ProjectLabel("")
