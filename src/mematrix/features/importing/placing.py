"""Turning a file into checked records, each with its place, its project and its signature."""

from dataclasses import dataclass, field, replace

from mematrix.features.caller import Caller
from mematrix.features.importing.formats import exported, typed
from mematrix.features.importing.formats.reading import Reading, UnreadableError, at_line
from mematrix.features.importing.formats.sources import read_source
from mematrix.features.importing.identity import line_ids, origin_of, store_mark
from mematrix.features.importing.targets import Target, Targets, slug
from mematrix.features.memories.validate import check_record, clean_label, clean_tags, clean_text
from mematrix.language.headings import usual_kind
from mematrix.language.secrets import find_secret
from mematrix.language.text import count
from mematrix.model.kinds import HANDOFF, kind_named
from mematrix.model.limits import KIB, check_text
from mematrix.model.place import NO_PROJECT, TIMELINE, Place, ProjectLabel
from mematrix.model.record import Record
from mematrix.store.markdown.blocks import iter_lines
from mematrix.store.markdown.document import PATH_JOINT


@dataclass(slots=True)
class Source:
    """A file that is ready to be saved."""

    path: str
    format: str
    target: Target
    records: list[Record] = field(default_factory=list)
    keeps_ids: bool = False  # it is our own export; otherwise its records' ids come from their words
    is_cloned: bool = False  # it came with a repository
    has_subject: bool = False


class Placing:
    def __init__(self, caller: Caller, place: str | None, *, allow_secret: bool) -> None:
        self.caller, self.place, self.allow_secret = caller, place, allow_secret
        self.targets = Targets(caller)
        self.now = caller.now()
        self._labels: dict[str, str] = {}

    def read(self, path: str, given: str) -> Source:
        """For a file that was named as `given`, or found in that folder. Raises if any of it can't be imported."""
        self.targets.check(path, given)
        reading = read_source(path, self.now, folder=given if path != given else "")
        is_export = reading.format == exported.FORMAT
        target = self.targets.target(path, given, is_about_project=reading.is_about_project)
        is_cloned = self.targets.is_cloned(path, is_export=is_export and path == given)
        source = Source(path, reading.format, target, reading.records, is_export and not (is_cloned or self.place))
        source.is_cloned, source.has_subject = is_cloned, reading.has_subject
        self._labels = {} if is_cloned else self._adopted_labels(reading)
        origins = [origin_of(self.caller, path, is_shared=is_shared) for is_shared in (False, True)]
        records = source.records
        for position, record in enumerate(records):
            with at_line(record.line):
                record = self._placed(_without_authority(record, target) if is_cloned else record, source)
                context = f"{record.section}{record.project}{record.kind}{record.files}{record.paths}{record.origin}"
                check_text(context + record.author, "Its context", 16 * KIB)
                check_record(record, allow_secret=True)
            if not self.allow_secret and find_secret(record.all_words):
                raise _secret_error(record, reading.text)
            records[position] = record
        if target.is_tracked and not self.place:
            self._leave_out_foreign(source)
        if not self.caller.workspace and any(record.is_shared for record in records):
            remedy = "Run `mematrix workspace init` in the project, or choose a personal topic with --to global/NAME."
            raise UnreadableError("It belongs to a project, and there is no workspace here.", remedy)
        self._identify(source, origins)
        is_guessed = not self.place and not source.keeps_ids and records
        for note in (*reading.notes, *([target.note] if target.note and is_guessed else [])):
            self.caller.warn(note)
        if is_export and is_cloned and records:
            self.caller.warn(
                f"{path} came with a repository, so it is signed as an import and changes no personal memory. "
                "If it is your own export, copy it out of the repository and import the copy."
            )
        return source

    def _leave_out_foreign(self, source: Source) -> None:
        """A repository's file adds nothing unasked to what the user keeps for other projects."""
        if foreign := sum(record.scope == "global" for record in source.records):
            source.records[:] = [record for record in source.records if record.scope != "global"]
            self.caller.warn(
                f"{source.path}: left out {count(foreign, 'entry', 'entries')} of other projects, because git tracks "
                "this file. To keep them as personal memory, add --to global/NAME."
            )

    def _identify(self, source: Source, origins: list[str]) -> None:
        records = source.records
        for is_shared, origin in enumerate(origins):
            own = [
                position
                for position, record in enumerate(records)
                if (record.is_shared) == is_shared and not (source.keeps_ids and record.id)
            ]
            mark = store_mark(self.caller, is_shared=bool(is_shared)) if own else ""
            ids = line_ids(mark, origin or origins[0], (records[position].text for position in own))
            for position, own_id in zip(own, ids, strict=True):
                record = records[position]
                records[position] = replace(record, id="" if record.key else own_id, origin=origin)

    def _adopted_labels(self, reading: Reading) -> dict[str, str]:
        """The project that takes in an export's workspace also gets its states, handoffs and timeline entries."""
        if not (project := self.caller.project) or not reading.own_labels:
            return {}
        takes_over = not self.place and any(one.is_shared and not one.project for one in reading.records)
        ids = project.label().rpartition("@")[2]
        strangers = (label for label in reading.own_labels if "@" in label and not project.owns(ProjectLabel(label)))
        return {label: f"{label}.{ids}" for label in strangers if takes_over or label.startswith(f"{project.name}@")}

    def _owner(self, record: Record, source: Source) -> str:
        """The label of the project that a record itself names."""
        if not record.project or record.id or "@" in record.project:
            return self._labels.get(record.project, record.project)
        if record.project not in self._labels:
            self._labels[record.project] = self.targets.owners.label_for(record.project)
        return self._labels[record.project]

    def _placed(self, record: Record, source: Source) -> Record:
        target, text = source.target, clean_text(record.text)
        is_daily = record.place == TIMELINE
        kind = record.kind or (usual_kind(self.place) if self.place else "fact")
        kind = "fact" if kind == "state" and not (record.key or record.id) else kind
        place, owner = self.place or record.place, self._owner(record, source)
        if not place and record.key:
            place = f"{target.scope}/state"
        elif not place and target.scope == "project" and source.format == typed.FORMAT:
            place = kind_named(kind).shared_place
        place = place or f"{target.scope}/{target.topic}"
        if Place(place).is_shared and owner and not self.caller.here.owns(ProjectLabel(owner)):
            # Another project's memory never enters this workspace.
            place = f"global/from-{slug(owner.rpartition('@')[0] or owner) or 'project'}/{place.partition('/')[2]}"
        # An explicit --to frees a project's file from its project, but not what an agent kept for that project alone.
        if not source.keeps_ids and (target.is_native or not self.place):
            owner = owner or target.project
        if place == TIMELINE:
            place = f"{TIMELINE}/{(record.at or self.now).date()}"
            owner = owner or (self.caller.project.label() if self.place and self.caller.project else "")
        if source.is_cloned and record.key and place != "project/state":
            text, kind, record = f"{record.key}: {text}", "fact", replace(record, key="")
            place = place.replace("global/state", f"global/{target.topic}")
        section = " ".join(record.section.split())
        if is_daily and not place.startswith(TIMELINE):
            section = PATH_JOINT.join(filter(None, (str(record.day), section)))
        paths = record.paths
        if target.folder:
            paths = tuple(_under(target.folder, glob) for glob in paths) or (f"{target.folder}/**",)
        return replace(
            record,
            text=text,
            kind=kind,
            source=clean_label(record.source, "The source") if record.source else target.source,
            place=Place(place),
            reason=record.reason and clean_text(record.reason, "The reason").strip(),
            key=record.key and clean_label(record.key, "The key"),
            section=record.section if section == record.section else section,
            project=NO_PROJECT if Place(place).is_shared else ProjectLabel(owner),
            tags=record.tags and clean_tags(record.tags),
            paths=paths,
            path="",
            signed=True,
        )


def _under(folder: str, glob: str) -> str:
    """A glob of a rule that lies in a folder, from the project's root."""
    sign, glob = "!" * glob.startswith("!"), glob.lstrip("!")
    if glob.startswith(f"{folder}/"):
        return sign + glob
    return f"{sign}{folder}/{'' if '/' in glob.rstrip('/') else '**/'}{glob.lstrip('/')}"


def _without_authority(record: Record, target: Target) -> Record:
    """Only what a record says. A repository is not the user, so it can't choose its signature or a personal topic."""
    is_handoff = record.kind == HANDOFF
    is_personal = record.scope in ("global", "timeline") and record.place != TIMELINE
    # A row that calls itself personal is shared only if its file is already.
    place = f"{'project' if target.is_tracked else 'global'}/{target.topic}" if is_personal else record.place
    if record.is_shared and target.scope != "project":
        place = ""
    return Record(
        id="",
        text=record.text,
        kind="note" if is_handoff else record.kind,
        source="",
        place=Place(place),
        reason=record.reason,
        key="" if is_handoff else record.key,
        project=NO_PROJECT if is_personal else record.project,
        section=record.section,
        at=record.at,
        expires=record.expires,
        tags=record.tags,
        paths=record.paths,
        line=record.line,
    )


def _secret_error(record: Record, text: str) -> UnreadableError:
    """Names the type of secret and its line, which may be inside a long block or in a heading above it."""
    own = find_secret(replace(record, section="").all_words)
    sort = own or find_secret(record.all_words)
    lines = [number for number, line in enumerate(iter_lines(text), 1) if find_secret(line)]
    line = next((number for number in lines if number >= record.line or not own), lines[0] if lines else record.line)
    return UnreadableError(
        f"This seems to hold {sort}.", "Take it out or, if it is no secret, add --allow-secret.", line
    )
