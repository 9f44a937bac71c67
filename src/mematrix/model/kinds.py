"""The kinds of memory. All that follows from a memory's kind is in this one table."""

from dataclasses import dataclass

from mematrix.errors import UsageError
from mematrix.i18n import LANGUAGES, listed, marked, speaking, tr
from mematrix.model.place import (
    ARCHITECTURE,
    CONVENTIONS,
    OWN_NOTES,
    OWN_STATE,
    PREFERENCES,
    SHARED_NOTES,
    SHARED_STATE,
    TIMELINE,
    TROUBLESHOOTING,
    Place,
)


@dataclass(eq=False, repr=False)
class Kind:
    name: str  # a person is shown `tr(name)`
    title: str  # the heading of its memories in a briefing or a block
    shared_place: Place  # where it goes in a workspace
    own_place: Place  # where it goes in the user's store
    weight: float  # its share of a budget that is too small for everything
    is_for_team: bool = False  # naming this kind shares a memory, if the project has a workspace
    is_urgent: bool = False  # it goes first when a file's memories don't all fit


_TABLE = (
    Kind(marked("rule"), "Rules", CONVENTIONS, PREFERENCES, 16, is_for_team=True, is_urgent=True),
    Kind(marked("convention"), "Conventions", CONVENTIONS, PREFERENCES, 2.5, is_for_team=True, is_urgent=True),
    Kind(marked("decision"), "Decisions", ARCHITECTURE, TIMELINE, 4, is_for_team=True, is_urgent=True),
    Kind(marked("rejected"), "Tried and rejected", ARCHITECTURE, TIMELINE, 3, is_for_team=True, is_urgent=True),
    Kind(marked("bug"), "Pitfalls", TROUBLESHOOTING, TIMELINE, 8, is_for_team=True, is_urgent=True),
    Kind(marked("state"), "Current state", SHARED_STATE, OWN_STATE, 2, is_for_team=True),
    Kind(marked("fact"), "Facts", SHARED_NOTES, OWN_NOTES, 2),
    Kind(marked("preference"), "Preferences", SHARED_NOTES, PREFERENCES, 3.5),
    Kind(marked("note"), "Notes", SHARED_NOTES, TIMELINE, 1.5),
)
KINDS = {kind.name: kind for kind in _TABLE}
# Only the `handoff` command makes this kind, so it is not among those that can be chosen.
HANDOFF = marked("handoff")
# With no workspace these are kept in the timeline, but they stay in the briefing however old they are.
AGELESS = tuple(kind.name for kind in _TABLE if kind.is_for_team and kind.own_place.is_timeline)


def kind_named(name: str) -> Kind:
    """A line that was edited by hand may name any kind. One that we don't know is treated as a fact."""
    return KINDS.get(name, KINDS["fact"])


def parse_kind(given: str) -> str:
    """The kind with this name. A person may also type its name in Chinese."""
    name = given.strip().lower()
    for language in () if name.isascii() else LANGUAGES:
        with speaking(language):
            name = {tr(kind): kind for kind in KINDS}.get(name, name)
    if name not in KINDS:
        remedy = tr("Choose one of: {names}.", names=listed(KINDS))
        raise UsageError(tr("'{name}' is not a kind.", name=given), remedy=remedy, code="unknown-kind")
    return name
