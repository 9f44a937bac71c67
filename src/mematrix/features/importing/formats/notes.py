"""Markdown: context files, rule files, daily notes, and the notes of agents, vaults and memory banks."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time
from pathlib import PurePath

from mematrix.errors import StorageError
from mematrix.features.blocks.markers import without_block
from mematrix.features.importing.formats import names, titles
from mematrix.features.importing.formats.decisions import decision_records
from mematrix.features.importing.formats.front import Front, read_front, scope_of
from mematrix.features.importing.formats.kinds import inferred_kind
from mematrix.features.importing.formats.outline import Block, Section, as_label, read_outline
from mematrix.features.importing.formats.reading import Reading, UnreadableError
from mematrix.features.importing.formats.statements import LONGEST_TITLE, Statement, drop_unfilled, statements
from mematrix.language.headings import reverses, suggested_kind
from mematrix.model.limits import FILE_LINES
from mematrix.model.place import NOWHERE, TIMELINE, Place, ProjectLabel
from mematrix.model.record import ArchiveEvent, Record
from mematrix.store.markdown.blocks import count_lines, split_lines
from mematrix.store.markdown.document import PATH_JOINT, parse
from mematrix.store.markdown.entries import OPENER

FORMAT = "markdown"
_PULLS_IN = re.compile(r"@(\S+\.md)", re.IGNORECASE)
_INDEX_LINE = re.compile(r"\[[^\]\n]*\]\(([^)/\n]+\.md)\)(?: [—–-] .*)?")
_LONG_PATH = 100
# In Codex's memory: the line that names a task group's project, and the sections that only point to other files.
_APPLIES_TO = re.compile(r"(?m)^applies_to: cwd=(.+?)(?:;|,| and | plus |$)")
_INDEXES = ("rollout_summary_files", "keywords", "What's in Memory")


def read_notes(text: str, path: str, now: datetime, *, folder: str = "") -> Reading:
    """`folder` is the folder that is being imported, if the file was found in one."""
    reading = Reading(FORMAT, text=text)
    if re.fullmatch(r"\s*[\w./-]+\.md\s*", text):
        reading.notes.append(f"{path} is only a link to {text.strip()}. Import that file instead.")
        return reading
    if folder and names.is_template(PurePath(path), folder, text):
        reading.notes.append(f"{path} is a template, which is imported only if you name it.")
        return reading
    if count_lines(text) > FILE_LINES:
        raise UnreadableError(f"It is over the limit of {FILE_LINES:,} lines.", "Split it up.")
    lines = [line.rstrip() for line in split_lines(without_block(text))]
    signed = _take_signed(lines, now) if OPENER in text else []
    front = read_front(lines)
    outline = read_outline(lines, front.end)
    del lines
    drop_unfilled(outline, is_any_heading=bool(signed))  # a signed line carries its own headings
    file = PurePath(path)
    if not signed and (decision := decision_records(outline, front, file, now)) is not None:
        reading.records, reading.is_about_project = decision, True
        return reading
    note = _Note(file, front, now, folder)
    reading.has_subject = bool(note.day or note.period or (note.subject and (folder or not note.subject.islower())))
    reading.is_about_project = note.is_instructions
    if not note.day and re.fullmatch(r"\d\d?[-_.]\d\d?[-_.]\d{4}", file.stem):
        cause = "the day and the month in its name could be either way round, so it is not in the timeline."
        reading.notes.append(f"{path}: {cause} Daily notes named like 2026-07-13.md go there.")
    for record in note.records(outline):
        if pulled := _PULLS_IN.fullmatch(record.text):
            reading.notes.append(f"{path}:{record.line} pulls in {pulled[1]}, which is imported only if you name it.")
        elif not (folder and file.name == "MEMORY.md" and _points_beside(record.text, path)):
            reading.records.append(record)
    if signed:
        reading.records = sorted([*reading.records, *signed], key=lambda record: record.line)
    return reading


def _take_signed(lines: list[str], now: datetime) -> list[Record]:
    """Blank the lines that come from another store, and give them with what their comments say."""
    records = []
    with suppress(StorageError):  # reading the outline refuses the file, and says why
        records = [
            one
            for one in parse("".join(f"{line}\n" for line in lines), "", Place("import/"), now).records
            if one.signed
        ]
    for record in records:
        lines[record.line - 1 : record.end] = [""] * (record.end - record.line + 1)
    return [
        replace(one, id="", place=NOWHERE, replaces="", was="") for one in records if not isinstance(one, ArchiveEvent)
    ]


def _points_beside(text: str, path: str) -> bool:
    """Whether this is a line of an agent's index of its notes."""
    line = _INDEX_LINE.fullmatch(text)
    return bool(line and os.path.isfile(os.path.join(os.path.dirname(path), line[1])))


def _letters(text: str) -> str:
    return "".join(re.findall(r"[^\W_]", text.casefold()))


class _Note:
    """Gives a file's statements the context that its name, header and headings gave them."""

    def __init__(self, path: PurePath, front: Front, now: datetime, folder: str) -> None:
        self.path, self.front, self.now = path, front, now
        self.is_instructions = names.is_instructions(path) or front.has_scope
        self.is_rules = names.is_rule_file(path) or front.has_scope
        self.paths, self.condition = scope_of(front, path) if self.is_rules else ((), "")
        self.day, name = (None, "") if self.is_instructions else names.day_of_note(path)
        self.period = None  # a weekly note keeps its name, which says how long its words held
        if not (self.day or self.is_instructions):
            self.period = names.period_of_note(path)
            name = names.subject_of(path, is_in_subfolder=bool(folder) and path.parent != PurePath(folder))
        self.subject = front.title or name[:LONGEST_TITLE]
        self.is_journal = bool(re.search(r"(?i)journal|diary|daily|worklog|日记|日志", path.stem))
        self.kind = front.kind or ("convention" if self.is_rules else suggested_kind(path.name.replace("_", " ")) or "")
        self._sections: dict[tuple[str, ...], tuple[list[str], list[str], str, date | None]] = {}
        self._shown: set[tuple[str, ...]] = set()

    def records(self, outline: Section) -> Iterator[Record]:
        front = self.front
        projects = {
            section.title[:LONGEST_TITLE]: project for section in outline.sections if (project := _project_of(section))
        }
        if projects or self.path.name == "memory_summary.md":
            _drop_indexes(outline)
        if self.is_rules:
            about = front.fields.get("description", "")
            # A description is no rule. Unless it is the condition, it is the heading of the first rules.
            lead = (about[:LONGEST_TITLE],) if about and about.rstrip(".。") not in self.condition else ()
        else:
            lead = ()
            title = front.title if not outline.parts and not self._is_needless(front.title) else ""
            if about := "; ".join(front.facts) or title:
                yield self._record(Statement(2, about, ()), "")
        first = None
        for statement in statements(outline):
            if statement.is_heading and not statement.titles and self._is_needless(statement.text):
                continue  # the title of an empty page
            first = statement.titles if first is None else first
            project = projects.get(statement.titles[0] if statement.titles else statement.text, "")
            yield self._record(statement, project, lead if statement.titles == first else ())

    def _is_needless(self, title: str) -> bool:
        """Whether it only repeats the file's name or day."""
        if len(title) > LONGEST_TITLE:
            return False
        is_day = self.day and names.day_in(title) == (self.day, "")
        return bool(is_day) or title.lower() in (self.path.name.lower(), self.path.stem.lower())

    def _context(self, above: tuple[str, ...]) -> tuple[list[str], list[str], str, date | None]:
        """For these titles: those that are headings, those that go into the words, the kind, and the day."""
        if above not in self._sections:
            day = next(filter(None, (names.day_in(title)[0] for title in reversed(above))), None)
            kept = [title for title in above if title.lower() != self.path.name.lower()]
            if self.subject and not (kept and _letters(self.subject) in _letters(kept[0])):
                kept.insert(0, self.subject)
            if self.day:
                kept = [rest if one == self.day else title for title in kept for one, rest in [names.day_in(title)]]
            kept = list(filter(None, kept))
            governing = [
                title for title in kept if titles.governs(title) and (title in above or self.front.title != title)
            ]
            kinds = ("rule" if titles.forbids(title) else suggested_kind(title) for title in reversed(above))
            self._sections[above] = kept, governing, next(filter(None, kinds), self.kind), day
        return self._sections[above]

    def _record(self, statement: Statement, project: str, lead: tuple[str, ...] = ()) -> Record:
        headings, governing, kind, day = self._context(statement.titles)
        text = statement.text
        # A reversing heading directly above a memory is shown with it everywhere, so it need not be in the words.
        if governing and governing == headings[-1:] and reverses(governing[0]):
            governing = []
        if governing:
            # Under "Never do these", a line that opens with "Don't" needs no second negation.
            if titles.opens_with_negation(text):
                governing = [title for title in governing if not titles.only_forbids(title)]
            headings = [title for title in headings if title not in governing] or headings
            governing = [title for title in governing if not text.startswith(as_label(title))]
        kind = inferred_kind(text, kind)
        if labels := " › ".join(filter(None, (self.condition, *governing))):
            is_block = text.startswith(("```", "~~~", "|", "1. ", "- ", ">"))
            text = as_label(labels) + ("\n\n" if is_block else " ") + text
        is_daily = self.day or self.period or (day and self.is_journal)
        day = self.day or day or self.period
        return Record(
            id="",
            text=text,
            kind="note" if is_daily else kind,
            source="",
            place=TIMELINE if is_daily else NOWHERE,
            reason=statement.reason,
            project=ProjectLabel(project),
            section=self._section((*lead, *headings)),
            at=datetime.combine(day, time(), self.now.tzinfo) if day else None,
            tags=self.front.tags,
            paths=self.paths,
            line=statement.line,
        )

    def _section(self, headings: tuple[str, ...]) -> str:
        """A long path of headings loses those in the middle that earlier memories stand directly under."""
        self._shown.add(headings)
        if sum(map(len, headings)) > _LONG_PATH:
            middle = range(1, len(headings) - 2)
            headings = tuple(
                one for n, one in enumerate(headings) if n not in middle or headings[: n + 1] not in self._shown
            )
        return PATH_JOINT.join(headings)


def _project_of(section: Section) -> str:
    """The folder that a task group of Codex's memory belongs to."""
    found = (_APPLIES_TO.search(part.text) for part in section.parts[:3] if isinstance(part, Block))
    return next((match[1].strip("` ") for match in found if match), "")


def _drop_indexes(section: Section) -> None:
    section.parts = [part for part in section.parts if isinstance(part, Block) or part.title not in _INDEXES]
    for part in section.parts[:3]:
        if isinstance(part, Block):  # the folder has become the memories' project
            part.text = re.sub(r"(?m)^applies_to: cwd=[^;\n]*; reuse_rule=(?=.)", "Reuse: ", part.text)
    for child in section.sections:
        _drop_indexes(child)
