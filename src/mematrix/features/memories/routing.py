"""Which kind a new memory is, who will see it, and which file it goes to. See docs/reference/rules.md.

A guess never reverses, expires or shares a memory.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mematrix.errors import MematrixError, UsageError
from mematrix.i18n import listed, tr
from mematrix.language import openings
from mematrix.language.headings import usual_kind
from mematrix.model.kinds import kind_named
from mematrix.model.place import NAMED_PLACES, NO_PROJECT, TIMELINE, Audience, Place
from mematrix.model.record import Record

_RESERVED_NAMES = r"readme|con|prn|aux|nul|com\d|lpt\d|.*sync-conflict.*|.*conflicted copy.*"


@dataclass(eq=False, repr=False)
class Route:
    kind: str
    place: Place
    audience: Audience


def parse_place(to: str, *, has_workspace: bool) -> Place:
    """What `--to` names: `timeline`, `global/NAME` or `project/NAME`."""
    if to.strip().lower() == TIMELINE:
        return TIMELINE
    place = NAMED_PLACES.get(to.strip().lower()) or Place(to.strip().removesuffix(".md"))
    if place.scope not in ("global", "project") or not all(map(_is_file_name, place.topic.split("/"))):
        cause = tr("'{place}' is not a place for a memory.", place=to)
        names = listed((*NAMED_PLACES, TIMELINE, "global/NAME", "project/NAME"))
        remedy = tr("Choose one of: {names}. A NAME has letters, digits, - and _.", names=names)
        raise UsageError(cause, remedy=remedy, code="unknown-place")
    if place.is_shared and not has_workspace:
        cause = tr("'{place}' belongs to a project, and there is no workspace here.", place=to)
        remedy = tr("Run `mematrix workspace init` in the project, or choose a personal topic with --to.")
        raise MematrixError(cause, remedy=remedy, code="no-workspace")
    return place


def _is_file_name(name: str) -> bool:
    return bool(re.fullmatch(r"\w(?:[\w .-]{0,60}\w)?", name)) and not re.fullmatch(_RESERVED_NAMES, name.lower())


def to_place(kind: str | None, place: Place) -> Route:
    """The route of a memory whose place was named."""
    kind = kind or usual_kind(place)
    if place.is_shared:
        return Route(kind, place, Audience.SHARED)
    if place.is_timeline or kind == "state":
        return Route(kind, place, Audience.PROJECT)
    return Route(kind, place, Audience.EVERYWHERE)


def to_workspace(kind: str | None) -> Route:
    return Route(kind or "fact", kind_named(kind or "fact").shared_place, Audience.SHARED)


def by_kind(text: str, kind: str | None, *, project_name: str, may_share: bool, is_dated: bool = False) -> Route:
    """The route of a memory for which nobody named a place."""
    topic = openings.about_user(text) if kind in (None, "fact") else None
    if topic or kind == "preference":
        place = topic or kind_named("preference").own_place
        audience = Audience.PROJECT if openings.says_here(text, project_name) else Audience.EVERYWHERE
        return Route(kind or usual_kind(place), place, audience)
    if kind and may_share and kind_named(kind).is_for_team:
        return to_workspace(kind)
    kind = kind or _kind_of(text, is_dated=is_dated)
    return Route(kind, kind_named(kind).own_place, Audience.PROJECT)


def _kind_of(text: str, *, is_dated: bool) -> str:
    if openings.is_standing_instruction(text):
        return "rule"
    if is_dated or openings.is_plain_report(text):
        return "note"
    return "fact"


def following(new: Record, earlier: Sequence[Record]) -> Record:
    """A correction or a key's next value, for the same audience as what it follows; of several, the narrowest."""
    old = min(earlier, key=lambda one: one.audience)
    kind = kind_named(new.kind)
    place = old.place
    if old.kind != new.kind:
        place = kind.shared_place if old.is_shared else kind.own_place
    if place.is_timeline and new.day:
        place = Place.of_day(new.day)
    if old.is_shared:
        return replace(new, place=place, project=NO_PROJECT)
    return replace(new, place=place, project=old.project, private=old.private)
