"""Where a memory is kept after an edit, and who sees it then."""

from dataclasses import replace

from mematrix.errors import UsageError
from mematrix.features.caller import Caller
from mematrix.features.memories.validate import check_audience, need_project
from mematrix.i18n import tr
from mematrix.ledger.view import View
from mematrix.model.kinds import kind_named
from mematrix.model.place import NO_PROJECT, Audience, Place
from mematrix.model.record import Record


def placed(
    caller: Caller, view: View, old: Record, new: Record, to: Place | None, *, private: bool, everywhere: bool
) -> Record:
    """`new` with its place, its project and its author. `to` is the place that was asked for, if any."""
    check_audience(to, private=private, everywhere=everywhere, has_files=False)
    if everywhere and (new.files or new.paths):
        cause = tr("{id} names files of one project, so it can't hold in all.", id=old.id)
        raise UsageError(cause, remedy=tr('Clear them too, with --file "" --path "".'), code="files-everywhere")
    if private:
        need_project(caller, "--private")
    if view.is_elsewhere(old) and not private and new.files not in (old.files, ()):
        cause = tr("{id} belongs to {project}.", id=old.id, project=old.project.name)
        raise UsageError(cause, remedy=tr("Name its files from that project."), code="other-project")
    place = to or old.place
    if (private or everywhere) and place.is_shared:
        place = kind_named(new.kind).own_place
    if place.is_timeline and old.is_timeline:
        place = old.place
    elif place.is_timeline:
        place = Place.of_day(old.day or view.now.date())
    if place.is_shared:
        return _shared(caller, view, old, replace(new, place=place))
    stays_private = old.private and not (old.is_shared or everywhere)
    new = replace(new, place=place, author="", private=private or stays_private)
    if everywhere:
        return replace(new, project=NO_PROJECT)
    if _audience(old, new) is Audience.EVERYWHERE:
        if old.project:
            remedy = tr("`mematrix edit {id} --private` keeps it to one again.", id=old.id)
            caller.notice("widened", tr("It now holds in every project."), remedy)
        return replace(new, project=NO_PROJECT)
    if old.audience is Audience.PROJECT and (view.is_here(old) or not private):
        return new
    return replace(new, project=caller.project.claimed().label() if caller.project else NO_PROJECT)


def _shared(caller: Caller, view: View, old: Record, new: Record) -> Record:
    if view.is_elsewhere(old):
        names = {"project": old.project.name, "here": view.here.name}
        caller.notice("changed-project", tr("This was said in {project}, and is now a memory of {here}.", **names))
    author = old.author if old.is_shared else caller.author
    return replace(new, project=NO_PROJECT, private=False, author=author)


def _audience(old: Record, new: Record) -> Audience:
    """Of a personal memory, when the edit does not say --everywhere."""
    if new.private or new.files or new.paths:
        return Audience.PROJECT
    if new.place == old.place:
        return old.audience
    if new.is_timeline:
        return Audience.PROJECT
    if new.key and old.audience is not Audience.EVERYWHERE:
        return Audience.PROJECT
    return Audience.EVERYWHERE  # as with `remember --to`, a personal topic holds in every project
