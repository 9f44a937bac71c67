"""Turning a text and its options into a checked memory with a place, before any file is touched."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace

from mematrix.errors import UsageError
from mematrix.features.caller import Caller
from mematrix.features.memories import routing, validate
from mematrix.features.memories.routing import Route
from mematrix.features.memories.validate import Given, author_for
from mematrix.i18n import marked, sentences, tr
from mematrix.language.dates import When, how_it_was_read, parse_moment
from mematrix.model.kinds import AGELESS, kind_named, parse_kind
from mematrix.model.place import SHARED_NOTES, Audience, Place
from mematrix.model.record import Record, new_id
from mematrix.project.finding import is_home_folder


@dataclass(eq=False, repr=False, kw_only=True)
class Options(Given):
    """What can be said of a new memory beside its text."""

    source: str | None = None
    date: When | None = None
    force: bool = False
    shared: bool = False  # this is `workspace add`

    @property
    def names_audience(self) -> bool:
        return bool(self.to or self.private or self.everywhere or self.shared)


@dataclass(eq=False, repr=False)
class Draft:
    """A new memory that has been checked and given its place."""

    record: Record
    given: Options


def draft(caller: Caller, text: str, given: Options) -> Draft:
    now, text, fields = caller.now(), validate.clean_text(text), validate.cleaned(caller, given)
    has_files = bool(given.files or fields.get("paths"))
    route = _route(caller, text, given, has_key=bool(fields.get("key")), has_files=has_files)
    source, at = validate.clean_label(caller.source(given.source), marked("Source")), now
    if given.date and (at := parse_moment(given.date, now)) != now:
        fields["up"] = now
    if route.place.is_timeline:
        route.place = Place.of_day(at.date())
    if caller.project and route.audience is Audience.PROJECT:
        fields["project"] = caller.project.label()
    fields |= {"author": author_for(caller, route.place), "private": given.private}
    record = Record(new_id(), text, route.kind, source, route.place, at=at, **fields)
    record = replace(record, files=validate.tie_files(caller, given.files, record))
    validate.check_key(record)
    validate.check_record(record, allow_secret=given.allow_secret)
    return Draft(record, given)


def needs_project(caller: Caller, text: str, given: Options) -> bool:
    """Whether this memory would be one project's, and not for every project."""
    route = _route(caller, text, given, has_key=bool(given.key), has_files=bool(given.files or given.paths))
    return route.audience is not Audience.EVERYWHERE


def _route(caller: Caller, text: str, given: Options, *, has_key: bool, has_files: bool) -> Route:
    kind = "state" if has_key else None
    if given.kind:
        kind = parse_kind(given.kind)
    place = routing.parse_place(given.to, has_workspace=caller.workspace is not None) if given.to else None
    if given.shared and caller.need_workspace() and place and not place.is_shared:
        cause = tr("`workspace add` writes to the project, and '{place}' is personal.", place=given.to)
        raise UsageError(cause, remedy=tr("Use `mematrix remember` for that."), code="two-audiences")
    named = SHARED_NOTES if given.shared else place
    validate.check_audience(named, private=given.private, everywhere=given.everywhere, has_files=has_files)
    if place:
        route = routing.to_place(kind, place)
    elif given.shared:
        route = routing.to_workspace(kind)
    else:
        may_share = caller.workspace is not None and not given.names_audience
        name = caller.project.name if caller.project else ""
        route = routing.by_kind(text, kind, project_name=name, may_share=may_share, is_dated=bool(given.date))
    if given.everywhere:
        return replace(route, audience=Audience.EVERYWHERE)
    if (given.private or has_files) and route.audience is Audience.EVERYWHERE:
        return replace(route, audience=Audience.PROJECT)
    return route


def leaves_briefing(record: Record) -> bool:
    return record.is_timeline and not (record.kind in AGELESS or record.pinned or record.expires)


def hint(caller: Caller, saved: Record, given: Options) -> str | None:
    """What the user may not expect about how a memory was saved. That teammates will read it is always said."""
    surprise, audience = _surprise(caller, saved, given), _audience_hint(caller, saved, given)
    if saved.is_shared:
        return sentences(surprise, audience) or None
    return surprise or audience


def _surprise(caller: Caller, saved: Record, given: Options) -> str | None:
    now = caller.now()
    if saved.has_expired(now):
        return tr("Its expiry has already passed, so only `mematrix list --archived` shows it.")
    if saved.expires and (reading := how_it_was_read(given.expires, saved.expires)):
        return reading
    if saved.at and saved.at.date() > now.date():
        advice = tr("For something that stops being true then, use --expires.")
        return sentences(tr("--date {day} is in the future.", day=saved.at.date()), advice)
    if glob := _unmatched(caller, saved.paths):
        return sentences(
            tr("No file matches '{glob}': a path starts at the project's root, which has no such folder.", glob=glob),
            tr("If that is a mistake, run `mematrix edit {id} --path GLOB`.", id=saved.id),
        )
    if leaves_briefing(saved):
        return tr(
            "A timeline note leaves the briefing in 30 days, though search still finds it. To keep it there, run "
            "`mematrix edit {id} --pin`, or save such things with --kind rule, fact or decision.",
            id=saved.id,
        )
    return None


def _unmatched(caller: Caller, globs: Iterable[str]) -> str | None:
    """A glob whose first folder the project lacks, so that its memory would never reach an agent."""
    for glob in globs:
        folder, _, rest = glob.lstrip("/").partition("/")
        if rest and set("*?[{!").isdisjoint(folder) and not os.path.isdir(os.path.join(caller.here.root, folder)):
            return glob
    return None


def _audience_hint(caller: Caller, saved: Record, given: Options) -> str | None:
    """Who will be told it, where nobody has said."""
    if not caller.project and not saved.project:
        is_meant = given.everywhere or given.to or is_home_folder(caller.cwd) or saved.kind == "preference"
        if is_meant and not given.private:
            return None
        return tr("This folder is in no project, so every project will see it.")
    if given.names_audience:
        return None
    if saved.is_shared:
        advice = tr("`mematrix edit {id} --private` keeps it to you.", id=saved.id)
        return sentences(tr("Teammates will read this once it is committed."), advice)
    if saved.key or not saved.project:
        return None
    parts = [tr("Only you will see this, and only in {project}.", project=saved.project.name)]
    if not (saved.files or saved.paths):
        parts.append(tr("`mematrix edit {id} --everywhere` makes it hold in every project.", id=saved.id))
    command = f"mematrix edit {saved.id} --to {routing.to_workspace(saved.kind).place.topic}"
    if not caller.workspace:
        # `init` offers to move only the kinds that would have gone to a workspace by themselves.
        command = "mematrix workspace init" + ("" if kind_named(saved.kind).is_for_team else f"; {command}")
    return sentences(*parts, tr("To share it with the team, run `{command}`.", command=command))
