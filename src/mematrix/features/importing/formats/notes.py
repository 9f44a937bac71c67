"""Markdown: context files, rule files, daily notes, and the notes of agents, vaults and memory banks."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time
from pathlib import PurePath

from mematrix.errors import StorageError
from mematrix.features.importing.formats import names
from mematrix.features.importing.formats.decisions import decision_entries
from mematrix.features.importing.formats.front import Front, read_front, scope_of
from mematrix.features.importing.formats.outline import Block, Section, read_outline
from mematrix.features.importing.formats.reading import LONGEST_TITLE, Entry, Reading, UnreadableError
from mematrix.features.importing.formats.units import Titles, Unit, drop_unfilled, units
from mematrix.i18n import tr
from mematrix.language.headings import PATH_JOINT, kind_of_heading, kind_under
from mematrix.model.limits import FILE_LINES
from mematrix.model.place import NOWHERE, TIMELINE, Place
from mematrix.model.record import ArchiveEvent
from mematrix.store.markdown.blocks import count_lines, split_lines
from mematrix.store.markdown.document import parse
from mematrix.store.markdown.entries import OPENER
from mematrix.store.markdown.markers import without_block

FORMAT = "markdown"
_PULLS_IN = re.compile(r"@(\S+\.md)", re.IGNORECASE)
_INDEX_LINE = re.compile(r"\[[^\]\n]*\]\(([^)/\n]+\.md)\)(?: [—–-] .*)?")
_JOURNALS = ("journal", "diary", "daily", "worklog", "日记", "日記", "日志", "工作日志")
# In Codex's memory: the line that names a task group's project, and the sections that only point to other files.
_APPLIES_TO = re.compile(r"(?m)^applies_to: cwd=(.+?)(?:;|,| and | plus |$)")
_INDEXES = ("rollout_summary_files", "keywords", "What's in Memory")


def read_notes(text: str, path: str, now: datetime, *, folder: str = "") -> Reading:
    """`folder` is the folder that is being imported, if the file was found in one."""
    reading, file = Reading(FORMAT, text=text), PurePath(path)
    if re.fullmatch(r"\s*[\w./-]+\.md\s*", text):
        reading.note("only-a-link", tr("it is only a link to {name}. Import that file instead.", name=text.strip()))
        return reading
    if folder and names.is_template(file, folder, text):
        reading.note("template", tr("it is a template, which is imported only if you name it."))
        return reading
    if count_lines(text) > FILE_LINES:
        raise UnreadableError(tr("It is over the limit of {n:,} lines.", n=FILE_LINES), tr("Split it up."))
    lines = [line.rstrip() for line in split_lines(without_block(text))]
    signed = _take_signed(lines, now)
    front = read_front(lines)
    outline = read_outline("\n" * front.end + "\n".join(lines[front.end :]))
    drop_unfilled(outline, is_any_heading=bool(signed))  # a signed line carries its own headings
    if not signed and (decision := decision_entries(outline, front, file, now)) is not None:
        reading.entries, reading.is_about_project = decision, True
        return reading
    note = _Note(file, front, now, folder)
    reading.has_subject = bool(note.day or note.period or (note.subject and (folder or not note.subject.islower())))
    reading.is_about_project = note.is_instructions
    if not note.day and re.fullmatch(r"\d\d?[-_.]\d\d?[-_.]\d{4}", file.stem):
        cause = tr("the day and the month in its name could be either way round, so it is not in the timeline.")
        reading.note("ambiguous-day", cause, tr("Daily notes named like 2026-07-13.md go there."))
    for entry in note.entries(outline):
        if pulled := _PULLS_IN.fullmatch(entry.text):
            cause = tr("this pulls in {name}, which is imported only if you name it.", name=pulled[1])
            reading.note("pulls-in", cause, line=entry.line)
        elif not (folder and file.name == "MEMORY.md" and _points_beside(entry.text, path)):
            reading.entries.append(entry)
    if signed:
        reading.entries = sorted([*reading.entries, *signed], key=lambda entry: entry.line)
    return reading


def _take_signed(lines: list[str], now: datetime) -> list[Entry]:
    """Blank the lines that come from another store, and give them with what their comments say."""
    if not any(OPENER in line for line in lines):
        return []
    records = []
    with suppress(StorageError):  # reading the outline refuses the file, and says why
        document = parse("".join(f"{line}\n" for line in lines), "", Place("import/"), now)
        records = [one for one in document.records if one.signed]
    for record in records:
        lines[record.line - 1 : record.end] = [""] * (record.end - record.line + 1)
    memories = (one for one in records if not isinstance(one, ArchiveEvent))
    return [Entry.of(replace(one, id="", place=NOWHERE, replaces="", was="")) for one in memories]


def _points_beside(text: str, path: str) -> bool:
    """Whether this is a line of an agent's index of its notes."""
    line = _INDEX_LINE.fullmatch(text)
    return bool(line and os.path.isfile(os.path.join(os.path.dirname(path), line[1])))


def _letters(text: str) -> str:
    return "".join(re.findall(r"[^\W_]", text.casefold()))


class _Note:
    """Gives a file's units the context that its name, header and headings gave them."""

    def __init__(self, path: PurePath, front: Front, now: datetime, folder: str) -> None:
        self.path, self.front, self.now = path, front, now
        self.is_instructions = names.is_instructions(path) or front.has_scope
        self.is_rules = names.is_rule_file(path) or front.has_scope
        self.kind = front.kind or kind_of_heading(re.sub("[_-]", " ", path.stem)) or ""
        self.paths: tuple[str, ...] = ()
        self.day: date | None = None
        self.period: date | None = None
        self.lead = name = ""  # `lead` is a heading over all of a file's rules: its condition, or else its description
        if self.is_rules:
            self.paths, condition = scope_of(front, path)
            self.lead = condition or front.fields.get("description", "")[:LONGEST_TITLE]
            self.kind = self.kind or "convention"
        if not self.is_instructions:
            self.day, name = names.day_of_note(path)
        if not (self.day or self.is_instructions):
            self.period = names.period_of_note(path)  # a weekly note keeps its name, which says how long it held
            name = names.subject_of(path, is_in_subfolder=bool(folder) and path.parent != PurePath(folder))
        self.subject = front.title or name[:LONGEST_TITLE]

    def entries(self, outline: Section) -> Iterator[Entry]:
        projects = {one.title[:LONGEST_TITLE]: project for one in outline.sections if (project := _project_of(one))}
        if projects or self.path.name == "memory_summary.md":
            _drop_indexes(outline)
        if self.front.facts and not self.is_rules:
            yield self._entry(Unit(2, "; ".join(self.front.facts), ()))
        elif self.front.title and not (self.is_rules or outline.parts or self._repeats_name(self.front.title)):
            yield self._entry(Unit(2, self.front.title, ()))
        for unit in units(outline):
            is_empty_page = unit.is_heading and not unit.titles and self._repeats_name(unit.text)
            if not is_empty_page:
                yield self._entry(unit, projects.get((*unit.titles, unit.text)[0], ""))

    def _repeats_name(self, title: str) -> bool:
        """Whether it only repeats the file's name or day."""
        if self.day and len(title) <= LONGEST_TITLE and names.day_in(title) == (self.day, ""):
            return True
        return title.lower() in (self.path.name.lower(), self.path.stem.lower())

    def _headings(self, titles: Titles) -> list[str]:
        """The whole path, under the note's subject. A title that is only the file's name or day says nothing."""
        kept = [title for title in titles if title.lower() != self.path.name.lower()]
        if self.subject and not (kept and _letters(self.subject) in _letters(kept[0])):
            kept.insert(0, self.subject)
        return [title for title in kept if not (self.day and names.day_in(title) == (self.day, ""))]

    def _entry(self, unit: Unit, project: str = "") -> Entry:
        section = PATH_JOINT.join(filter(None, (self.lead, *self._headings(unit.titles))))
        kind = kind_under(unit.titles, is_remark=unit.is_remark) or self.kind
        entry = Entry(unit.text, unit.line, section, kind, unit.reason)
        entry.project, entry.tags, entry.paths = project, self.front.tags, self.paths
        # A date that is still to come is a deadline, and not the day on which the lines were written.
        days = (day for day in map(names.day_within, reversed(unit.titles)) if day and day <= self.now.date())
        heading_day = next(days, None)
        if day := self.day or heading_day or self.period:
            entry.at = datetime.combine(day, time(), self.now.tzinfo)
        if self.day or self.period or (heading_day and self.path.stem.lower() in _JOURNALS):
            entry.kind, entry.place = "note", TIMELINE
        return entry


def _project_of(section: Section) -> str:
    """The folder that a task group of Codex's memory belongs to."""
    found = (_APPLIES_TO.search(part.text) for part in section.parts[:3] if isinstance(part, Block))
    return next((match[1].strip("` ") for match in found if match), "")


def _drop_indexes(section: Section) -> None:
    section.parts = [part for part in section.parts if isinstance(part, Block) or part.title not in _INDEXES]
    for child in section.sections:
        _drop_indexes(child)
