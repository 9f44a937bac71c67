"""Reading a Markdown file as memories."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time
from itertools import groupby

from mematrix.errors import Problem, StorageError
from mematrix.i18n import marked
from mematrix.language.headings import PATH_JOINT, kind_under, usual_kind
from mematrix.language.protocol import WHY
from mematrix.language.secrets import find_secret, secret_lines
from mematrix.model.kinds import HANDOFF, KINDS
from mematrix.model.limits import FILE_LINES, MEMORY_BYTES, NESTING, spell_size
from mematrix.model.place import OWN_STATE, SHARED_STATE, Place
from mematrix.model.record import EVENT_FIELDS, FIELDS, MANUAL, ArchiveEvent, Record, spell_id
from mematrix.store.disk.files import refusal
from mematrix.store.markdown import entries
from mematrix.store.markdown.blocks import Scanner, TooDeepError, count_lines, split_lines, starts_item
from mematrix.store.markdown.fences import opens
from mematrix.store.markdown.header import Header, read_header

_STATE_FILES = (OWN_STATE, SHARED_STATE)
_ARCHIVE_ONLY = {"place", *(field.name for field in EVENT_FIELDS[len(FIELDS) :])}
_LABEL = r"[*_]*(\w.{0,120}?)[*_]*[:：][*_]*"
_LONGEST_BLOCK = 10 * MEMORY_BYTES  # a memory at the limit with every character escaped, and its comment


@dataclass(eq=False, repr=False)
class Document:
    """What a file holds."""

    records: list[Record] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    header: Header = field(default_factory=Header)
    bare_headings: list[tuple[int, str]] = field(default_factory=list)  # the headings with nothing under them
    lines: int = 0
    lead: str = ""  # what must come before an appended item for it to stand on its own
    sections: dict[str, int] = field(default_factory=dict)  # the last line under each path of headings
    last_section: str = ""
    open_level: int = 0  # if the file ends under any headings, the level of the outermost
    has_typed_states: bool = False  # how those are read depends on the signed lines below them
    markers: list[int] = field(default_factory=list)  # the lines of git's conflict markers
    cut_short: dict[int, str] = field(default_factory=dict)  # where unclosed fences stop, and what would close each


def parse(text: str, path: str, place: Place, now: datetime, *, first_line: int = 1) -> Document:
    """Read `text`, which is the file at `path` from `first_line` on. `now` gives the zone for times that name none."""
    if len(text) > FILE_LINES and count_lines(text) > FILE_LINES:
        cause = marked("it is over the limit of {limit} lines, so it was not read.")
        raise refusal(path, cause, marked("Split it up."), limit=f"{FILE_LINES:,}")
    # Text that was pasted through a web page may have had its spaces made unbreakable, and the Japanese and
    # Korean code pages have no em dash.
    lines = split_lines(text.replace("<!--\xa0mem\xa0", f"{entries.OPENER} ").replace(" &#8212; Why: ", WHY))
    document = Document(header=read_header(lines), lines=len(lines))
    reader = _Reader(document, path, place, now, first_line)
    scanner = Scanner(lines)
    try:
        for level, start, end, words in scanner.blocks(document.header.end):
            if level:
                reader.heading(level, start, words)
            elif words:
                reader.follow_layout(lines[start], is_after_gap=not (start and lines[start - 1].strip()))
                reader.block(start, end, words)
            document.sections[reader.section] = end
    except TooDeepError as error:
        cause = marked("lists are nested over the limit of {limit} levels, so the file was not read.")
        raise refusal(path, cause, marked("Flatten the list."), error.args[0], limit=NESTING) from None
    if place in _STATE_FILES:
        document.has_typed_states = not all(record.signed for record in document.records)
        document.records = _with_typed_keys(document.records, reader.record_headings)
    document.records = _with_wider_secrets(document.records, reader.record_headings)
    document.last_section = reader.section
    document.open_level = min((level for level, _ in reader.headings), default=0)
    reader.heading(0, len(lines), "")
    if any(lines[line - 1][0] in "<>" for line in scanner.markers):  # a lone ======= is no conflict
        document.markers = scanner.markers
        cause, remedy = marked("git conflict markers; both sides were read."), marked("Run `mematrix doctor --fix`.")
        document.problems.append(Problem("conflict-markers", cause, remedy, path, scanner.markers[0]))
    if scanner.closer.endswith("-->"):
        reader.warn(marked("this comment hides the rest."), marked("Close it with -->."), scanner.unclosed_at)
    if (nul := text.find("\0")) >= 0:
        line = first_line + text.count("\n", 0, nul)
        cause = marked("NUL bytes, as a crash or PowerShell's >> leaves them.")
        reader.warn(cause, marked("Mend the line in an editor."), line)
    document.lead, document.cut_short = _lead(text, lines, scanner.closer), scanner.cut_short
    return document


def _with_typed_keys(records: list[Record], headings: list[str]) -> list[Record]:
    """Read a hand-typed `key: value` as that key's value, unless it would then hide one that may be later.

    `headings` has what each record stands under, which a signed one does not say itself.
    """
    pairs = {at: entries.split_key(record.text) for at, record in enumerate(records) if not record.signed}
    counts = Counter(pair[0].casefold() for pair in pairs.values() if pair)
    lowest = {(one.key.casefold(), one.project.name): one for one in records if one.key}
    nearest: dict[str, tuple[Record, str]] = {}
    for position, (record, heading) in enumerate(zip(records, headings, strict=True)):
        pair = pairs.get(position)
        if record.key:
            nearest[record.key.casefold()] = record, heading
        elif pair and record.kind == "state":
            key = pair[0].casefold()
            if key in nearest:
                above, its_heading = nearest[key]
                if above is lowest[key, above.project.name] and heading == its_heading:
                    records[position] = replace(record, key=pair[0], text=pair[1], project=above.project)
            elif counts[key] == 1 and (key, "") not in lowest:  # lines that start alike, as "TODO:" does, are no values
                records[position] = replace(record, key=pair[0], text=pair[1])
    return records


def _with_wider_secrets(records: list[Record], headings: list[str]) -> list[Record]:
    """Judge typed lines together and under their heading. Each line of a pasted key may be a record of its own."""
    judged: list[Record] = []
    under = zip(records, headings, strict=True)
    for (is_signed, section), group in groupby(under, lambda pair: (pair[0].signed, pair[1])):
        run, sorts = [record for record, _ in group], {}
        if not (is_signed or all(record.secret for record in run)):
            sorts = secret_lines("\n".join((f"# {section}", *(record.text for record in run))))
        if not sorts:
            judged += run
            continue
        last = 0
        for record in run:
            first, last = last + 1, last + 1 + record.text.count("\n")
            sort = next((sorts[line] for line in range(first, last + 1) if line in sorts), "")
            if sort and not record.secret:
                record = replace(record, secret=sort, withheld=True)
            judged.append(record)
    return judged


def is_in_list(line: str) -> bool:
    """Whether an item can follow this line with no blank one between."""
    return line.startswith(("- ", "* ", "+ ", "  "))


def _lead(text: str, lines: list[str], closer: str) -> str:
    lead = "\n" if text and not text.endswith(("\n", "\r")) else ""
    if closer:
        return f"{lead}{closer}\n\n"
    if lines and lines[-1].strip() and not is_in_list(lines[-1]):
        return f"{lead}\n"
    return lead


class _Reader:
    def __init__(self, document: Document, path: str, place: Place, now: datetime, first_line: int) -> None:
        self.document, self.path, self.place, self.now, self.first_line = document, path, place, now, first_line
        self.headings: list[tuple[int, str]] = []
        self.empty_heading: tuple[int, int, str] | None = None
        self.section = ""
        self.label = ""  # a line such as "Never:", which stands over the list, sample or bare lines after it
        self.is_label_unused = False
        self.has_list = False  # under the last heading, so far
        self.record_headings: list[str] = []
        self.file_kind = document.header.kind if document.header.kind in KINDS else usual_kind(place)
        self.heading_kind = self.remark_kind = self.kind = self.file_kind
        self.day = None
        if place.is_timeline:
            try:
                self.day = datetime.combine(date.fromisoformat(place.topic), time(), now.tzinfo)
            except ValueError:
                self.warn(marked("the name gives no sure date."), marked("Rename it like 2026-07-13.md."))

    def warn(self, cause: str, remedy: str, line: int = 0, **values: object) -> None:
        self.document.problems.append(Problem("unreadable", cause, remedy, self.path, line, **values))

    def heading(self, level: int, line: int, title: str) -> None:
        if self.empty_heading and level <= self.empty_heading[0]:
            self.document.bare_headings.append(self.empty_heading[1:])
        self.headings = [heading for heading in self.headings if heading[0] < level]
        title = " ".join(title[:MEMORY_BYTES].split())
        names_file = title.lower() == self.place.rpartition("/")[2].lower()
        self.empty_heading = None
        if title and not names_file:
            self.empty_heading = level, line + self.first_line, title
            self.headings.append((level, title[:200]))
        titles = [title for _, title in self.headings]
        self.section = PATH_JOINT.join(titles)
        self.heading_kind = kind_under(titles) or self.file_kind
        self.remark_kind = kind_under(titles, is_remark=True) or self.file_kind
        self.label, self.has_list = "", False

    def follow_layout(self, first_line: str, *, is_after_gap: bool) -> None:
        """Work out what the lines above say of the block that begins with this one."""
        is_item = starts_item(first_line)
        is_prose = not (is_item or opens(first_line))
        label = re.fullmatch(_LABEL, first_line.strip()) if is_prose else None
        if label and not find_secret(first_line):  # It is a memory too, and stands first under its own title.
            self.label = label[1]
        elif is_prose and is_after_gap and not self.is_label_unused:
            self.label = ""
        self.is_label_unused = bool(label)
        self.has_list |= is_item
        self.kind = self.remark_kind if self.has_list and is_prose else self.heading_kind

    def block(self, start: int, end: int, words: str) -> None:
        self.empty_heading = None
        line = start + self.first_line
        if len(words) > _LONGEST_BLOCK:
            self._too_long(line)
            return
        fields = self._signed(words) or self._hand_written(words)
        text = f"{fields['text']}\n{fields['reason']}"
        if not fields["text"] and "event" not in fields:
            return
        if len(text) > MEMORY_BYTES // 4 and len(text.encode()) > MEMORY_BYTES + 1:
            self._too_long(line)
            return
        fields.setdefault("place", self.place)
        if self.document.header.tags and "tags" not in fields:
            fields["tags"] = self.document.header.tags
        if self.day and "at" not in fields:
            fields["at"] = self.day
        make: Callable[..., Record] = ArchiveEvent if "event" in fields else Record
        record = make(**fields, path=self.path, line=line, end=end - 1 + self.first_line)
        if secret := find_secret(record.all_words):
            record = replace(record, secret=secret)
        elif record.withheld and not record.retouched:
            record = replace(record, secret=marked("a secret"))
        self.document.records.append(record)
        self.record_headings.append(self.section)

    def _too_long(self, line: int) -> None:
        cause = marked("this block is over the limit of {limit} for a memory, so it was not read.")
        self.warn(cause, marked("Split it up."), line, limit=spell_size(MEMORY_BYTES))

    def _signed(self, block: str) -> dict[str, object] | None:
        if not (span := entries.find_comment(block)):
            return None
        fields, stored_sum = entries.read_fields(block[span[0] : span[1]], self.now)
        if "id" not in fields:
            return None
        words = block[: span[0]].strip()
        if after := block[span[1] :].strip():
            words = f"{words} {after}"
        fields["text"], fields["reason"], fields["retouched"] = entries.read_words(words, stored_sum, fields)
        is_edited_state = fields["retouched"] and self.place in _STATE_FILES and "key" in fields
        is_renamed = is_edited_state and not words.startswith(f"{fields['key']}: ")
        if is_renamed and (pair := entries.split_key(str(fields["text"]))):
            fields["key"], fields["text"] = pair
        if self.place.is_shared:  # only a personal memory names a project, or is a handoff
            fields.pop("project", None)
            if fields.get("kind") == HANDOFF:
                fields |= {"kind": "note", "key": ""}
        # We always write the kind, and the headings that a memory belongs to. Without it, the comment was typed.
        if "kind" not in fields and "event" not in fields:
            fields.setdefault("section", self.section)
        fields.setdefault("kind", self.kind)
        fields.setdefault("source", MANUAL)
        if self.place.is_archive and "event" in fields:
            return fields
        if "event" in fields:  # a line that someone has pasted back from the archive is a memory again
            fields["up"] = fields.get("on")
        return {name: value for name, value in fields.items() if name not in _ARCHIVE_ONLY}

    def _hand_written(self, block: str) -> dict[str, object]:
        from hashlib import blake2b

        text, reason = entries.split_reason(block)
        # Line breaks are left out of the id, so that rewrapping a paragraph keeps it.
        identity = f"{self.place}\n{self.section}\n{' '.join(block.split())}"
        return {
            "id": spell_id(blake2b(identity.encode(), digest_size=8).digest()),
            "text": text,
            "reason": reason,
            "kind": self.kind,
            "source": MANUAL,
            "section": PATH_JOINT.join(filter(None, (self.section, self.label))),
            "signed": False,
        }


def render(record: Record, *, several_lines: bool) -> str:
    """A record as a list item: on real lines if that is wanted and reads back the same, else on one."""
    if several_lines and "\n" in record.text:
        item = entries.on_several_lines(record)
        try:
            found = parse(item + "- x\n", "", record.place, datetime.now(UTC)).records
        except StorageError:
            found = []
        if [(one.text, one.reason, one.signed) for one in found] == [
            (record.text, record.reason, True),
            ("x", "", False),
        ]:
            return item
    return entries.on_one_line(record)
