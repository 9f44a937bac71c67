"""Turning a file into checked records, each with its place, its project and its signature."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cache

from mematrix.features.caller import Caller
from mematrix.features.importing.formats import exported, typed
from mematrix.features.importing.formats.reading import Entry, UnreadableError, at_line
from mematrix.features.importing.formats.sources import read_source
from mematrix.features.importing.identity import Origin
from mematrix.features.importing.targets import Target, Targets, slug
from mematrix.features.memories.validate import check_record, clean_label, clean_tags, clean_text
from mematrix.i18n import marked, plural, tr
from mematrix.language.headings import PATH_JOINT, usual_kind
from mematrix.language.secrets import find_secret
from mematrix.model.kinds import HANDOFF, kind_named
from mematrix.model.limits import KIB, check_text
from mematrix.model.place import NO_PROJECT, NOWHERE, SHARED_STATE, TIMELINE, Place, ProjectLabel
from mematrix.model.record import Record
from mematrix.store.markdown.blocks import iter_lines


@dataclass(slots=True)
class Source:
    """A file that is ready to be saved."""

    path: str
    format: str
    target: Target
    origin: Origin
    records: list[Record] = field(default_factory=list)
    keeps_ids: bool = False  # it is our own export; otherwise its records' ids come from their words
    is_cloned: bool = False  # it came with a repository
    has_subject: bool = False
    exported_from: set[str] = field(default_factory=set)  # the labels of the project in which an export was made
    settled: dict[str, str] = field(default_factory=dict)  # the outcomes of lines that are known in another cut, by id


class Placing:
    def __init__(self, caller: Caller, place: Place | None, *, allow_secret: bool) -> None:
        self.caller, self.place, self.allow_secret = caller, place, allow_secret
        self.targets = Targets(caller)
        self.now = caller.now()
        self._label_for = cache(self.targets.owners.label_for)

    def read(self, path: str, given: str) -> Source:
        """For a file that was named as `given`, or found in that folder. Raises if any of it can't be imported."""
        self.targets.check(path, given)
        reading = read_source(path, self.now, folder=given if path != given else "")
        is_export = reading.format == exported.FORMAT
        target = self.targets.target(path, given, is_about_project=reading.is_about_project)
        is_cloned = self.targets.is_cloned(path, is_export=is_export and path == given)
        keeps_ids = is_export and not (is_cloned or self.place)
        source = Source(path, reading.format, target, Origin(self.caller, path), [], keeps_ids, is_cloned)
        source.has_subject, source.exported_from = reading.has_subject, reading.own_labels
        if is_cloned:
            reading.entries = [_without_authority(entry, target) for entry in reading.entries]
        records = source.records
        for entry in reading.entries:
            with at_line(entry.line):
                record = self._placed(entry, source)
                context = f"{record.section}{record.project}{record.kind}{record.files}{record.paths}{record.origin}"
                check_text(context + record.author, marked("Context"), 16 * KIB)
                check_record(record, allow_secret=True)
            if not self.allow_secret and find_secret(record.all_words):
                raise _secret_error(record, reading.text)
            records.append(record)
        if target.is_tracked and not self.place:
            self._leave_out_foreign(source)
        if not self.caller.workspace and any(record.is_shared for record in records):
            remedy = tr("Run `mematrix workspace init` in the project, or keep it personal with --to global/NAME.")
            raise UnreadableError(tr("It belongs to a project, and there is no workspace here."), remedy)
        _identify(source)
        for note in reading.notes:
            self.caller.notice(note.code, note.cause, note.remedy, path, note.line)
        if target.note and records and not (self.place or source.keeps_ids):
            self.caller.notice("kept-personal", target.note, tr("--to project/NAME shares it."))
        if is_export and is_cloned and records:
            cause = tr("it came with a repository, so it is signed as an import and changes no personal memory.")
            remedy = tr("If it is your own export, copy it out of the repository and import the copy.")
            self.caller.notice("cloned-export", cause, remedy, path)
        return source

    def _leave_out_foreign(self, source: Source) -> None:
        """A repository's file adds nothing unasked to what the user keeps for other projects."""
        if foreign := sum(record.scope == "global" for record in source.records):
            source.records[:] = [record for record in source.records if record.scope != "global"]
            cause = plural(
                foreign,
                "left out {n} entry of other projects, because git tracks this file.",
                "left out {n} entries of other projects, because git tracks this file.",
            )
            remedy = tr("To keep them as personal memory, add --to global/NAME.")
            self.caller.notice("other-projects", cause, remedy, source.path)

    def _owner(self, entry: Entry, source: Source) -> ProjectLabel:
        """The project that an entry names itself."""
        if not entry.project or source.format == exported.FORMAT or "@" in entry.project:
            return ProjectLabel(entry.project)
        return ProjectLabel(self._label_for(entry.project))

    def _may_enter(self, entry: Entry, source: Source) -> bool:
        """Whether an entry that is bound for the workspace is this project's, or --to hands it over."""
        is_workspace_row = source.format == exported.FORMAT and entry.place.is_shared
        if is_workspace_row and self.place and entry.project in ("", *source.exported_from):
            return True
        if entry.project:
            return self.caller.here.owns(self._owner(entry, source))
        if is_workspace_row and not source.is_cloned:
            # Before 0.3.0 an export named its project only on personal memories.
            return any(self.caller.here.owns(ProjectLabel(label)) for label in source.exported_from)
        return True

    def _place(self, entry: Entry, source: Source, kind: str) -> Place:
        target = source.target
        if named := self.place or entry.place:
            return named
        if entry.key:
            return Place(f"{target.scope}/state")
        if target.scope == "project" and source.format == typed.FORMAT:
            return kind_named(kind).shared_place
        return Place(f"{target.scope}/{target.topic}")

    def _placed(self, entry: Entry, source: Source) -> Record:
        target, original = source.target, entry.original or Record()
        text, key, section = clean_text(entry.text), entry.key, " ".join(entry.section.split())
        kind = entry.kind or usual_kind(self.place or "")
        if kind == "state" and not (key or original.id):
            kind = "fact"
        place, owner = self._place(entry, source, kind), self._owner(entry, source)
        if place.is_shared and not self._may_enter(entry, source):
            place = Place(f"global/from-{slug(owner.name) or 'export'}/{place.topic}")
            owner = owner or self.caller.here.label()
            if original.id:  # The line in the other workspace keeps its id.
                original = replace(original, id=source.origin.id_of(False, original.id))
            cause = tr("memories that are not known to be this project's were kept in your own store.")
            remedy = tr("`mematrix edit ID --to project/NAME` shares one.")
            if self.place or not target.is_tracked:  # else they are left out, with a notice of its own
                self.caller.notice("kept-personal", cause, remedy, source.path)
        # An explicit --to frees a project's file from its project, but not what an agent kept for that project alone.
        if not source.keeps_ids and (target.is_native or not self.place):
            owner = owner or ProjectLabel(target.project)
        if place == TIMELINE:
            place = Place.of_day((entry.at or self.now).date())
            if self.place and self.caller.project:
                owner = owner or self.caller.project.label()
        if source.is_cloned and key and place != SHARED_STATE:  # a repository may not replace a personal value
            text, kind, key = f"{key}: {text}", "fact", ""
            place = Place(place.replace("global/state", f"global/{target.topic}"))
        if entry.place == TIMELINE and entry.at and not place.is_timeline:
            section = PATH_JOINT.join(filter(None, (str(entry.at.date()), section)))
        paths = entry.paths
        if target.folder:
            paths = tuple(_under(target.folder, glob) for glob in paths) or (f"{target.folder}/**",)
        return replace(
            original,
            text=text,
            kind=kind,
            source=clean_label(entry.source, marked("Source")) or target.source,
            place=place,
            reason=clean_text(entry.reason, marked("Reason")).strip(),
            key=clean_label(key, marked("Key")),
            section=section,
            project=NO_PROJECT if place.is_shared else owner,
            at=entry.at,
            expires=entry.expires,
            tags=clean_tags(entry.tags),
            paths=paths,
            line=entry.line,
            path="",
            signed=True,
        )


def _identify(source: Source) -> None:
    """Give each line its origin, and the id that comes from its words. A state is known by its key instead."""
    seen: Counter[tuple[bool, str]] = Counter()
    for position, record in enumerate(source.records):
        if source.keeps_ids and record.id:
            continue
        seen[line := (record.is_shared, record.text)] += 1
        own_id = "" if record.key else source.origin.id_of(*line, seen[line])
        source.records[position] = replace(record, id=own_id, origin=source.origin.names[record.is_shared])


def _under(folder: str, glob: str) -> str:
    """A glob of a rule that lies in a folder, from the project's root."""
    if glob.startswith("!"):
        return "!" + _under(folder, glob.lstrip("!"))
    if glob.startswith(f"{folder}/"):
        return glob
    if "/" in glob.rstrip("/"):
        return f"{folder}/{glob.lstrip('/')}"
    return f"{folder}/**/{glob}"


def _without_authority(entry: Entry, target: Target) -> Entry:
    """Only what an entry says. A repository is not the user, so it can't choose its signature or a personal topic."""
    entry = replace(entry, source="", original=None)
    if entry.kind == HANDOFF:
        entry.kind, entry.key = "note", ""
    if entry.place.is_shared and target.scope != "project":
        entry.place = NOWHERE
    elif entry.place.scope in ("global", "timeline") and entry.place != TIMELINE:
        # A row that calls itself personal is shared only if its file is already.
        scope = "project" if target.is_tracked else "global"
        entry.place, entry.project = Place(f"{scope}/{target.topic}"), ""
    return entry


def _secret_error(record: Record, text: str) -> UnreadableError:
    """Names the type of secret and its line, which may be inside a long block or in a heading above it."""
    own = find_secret(replace(record, section="").all_words)
    sort = own or find_secret(record.all_words) or ""
    lines = [number for number, line in enumerate(iter_lines(text), 1) if find_secret(line)]
    later = [number for number in lines if number >= record.line or not own]
    line = (later or lines or [record.line])[0]
    cause = tr("This seems to hold {secret}.", secret=tr(sort))
    return UnreadableError(cause, tr("Take it out or, if it is no secret, add --allow-secret."), line)
