"""What a Markdown file's name and folder say about it."""

import os
import re
from contextlib import suppress
from datetime import date
from functools import lru_cache
from pathlib import PurePath

from mematrix.language.dates import calendar_day

CONTEXT_FILES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md")
RULE_FILES = (".cursorrules", ".windsurfrules", ".clinerules")
RULE_FOLDERS = (".claude/rules", ".cursor/rules", ".windsurf/rules", ".kiro/steering", ".github/instructions")
_INSTRUCTIONS = re.compile(r"(?:claude|agents?|gemini|copilot-instructions|global_rules)(?:\..*)?")
# These names say nothing of what a note is about.
_GENERIC = re.compile(r"(?:notes?|memory|memories|readme|index|rules|untitled|user|笔记|memory_summary|[a-z])[ \d]*")
_DATED = re.compile(r"(\d{4}[-_. 年]\d\d?[-_. 月]\d\d?日?|\d{8})(?!\d)[-_ ]*(.*)")
_DAY = re.compile(
    r"(?<!\d)(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?日?"
    r"|(?:[A-Z][a-z]{2,8} \d\d?(?:\w\w)?,?|\d\d? [A-Z][a-z]{2,8}) \d{4})(?!\d)"
)
_PERIOD = re.compile(
    r"(?i)((?:19[89]|2[01]\d)\d)(?:[-_. 年]{0,2}(?:(?:w|week[-_ ]?)(\d\d?)|第? ?(\d\d?) ?[周週]|q([1-4]))"
    r"|[-_.](\d\d)$|年(\d\d?)月)(?![\da-z])"
)
_TEMPLATES = re.compile(r"(?i)[\W\d_]*(?:templates?|templater|模[板版])")
_WEEKDAY = re.compile(r"(?i)(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|(?:星期|周|週).|[\d_-]*")


def is_rule_file(path: PurePath) -> bool:
    folders = f"{path.parent.as_posix()}/"
    is_in_rules = path.parent.name == "rules" or any(f"/{name}/" in folders for name in (*RULE_FOLDERS, *RULE_FILES))
    return is_in_rules or path.name.lower().endswith((".mdc", "rules", ".instructions.md"))


def is_instructions(path: PurePath) -> bool:
    """Whether an agent is given this file, as opposed to a note about something."""
    return is_rule_file(path) or bool(_INSTRUCTIONS.fullmatch(path.name.lower()))


def governed_folder(below: PurePath) -> str:
    """The folder that a context or rule file holds for, given its path from the project's root. "" is all of it."""
    folders = below.parts[:-1]
    hidden = next((n for n, name in enumerate(folders) if name.startswith(".")), None)
    if hidden is None and not (_INSTRUCTIONS.fullmatch(below.name.lower()) or below.name in RULE_FILES):
        return ""
    if not is_instructions(PurePath("/", below)):
        return ""
    return "/".join(folders[:hidden])


def subject_of(path: PurePath, *, is_in_subfolder: bool) -> str:
    """What a note's name says that it is about, as `people/Bob.md` and `people/Bob/index.md` do."""
    stem = re.sub(r"(?i)\.(?:md|markdown|mdx|txt|text)\b.*", "", path.name)
    if not _GENERIC.fullmatch(stem.lower()):
        return stem.replace("___", "/")  # Logseq's spelling of a slash
    if is_in_subfolder and not _GENERIC.fullmatch(path.parent.name.lower()):
        return path.parent.name
    return ""


def day_in(text: str) -> tuple[date | None, str]:
    """The day that a name or a heading opens with, and its other words."""
    text = text.strip("[]* ")
    opening, rest = text, ""
    if dated := _DATED.match(text):
        opening, rest = dated[1], dated[2].strip(" —–-:：,()（）]")
    if _WEEKDAY.fullmatch(rest):
        rest = ""
    with suppress(ValueError):
        if len(text) < 200 and 1970 < (day := calendar_day(opening)).year < 2200:
            return day, rest
    return None, text


@lru_cache(maxsize=256)
def day_within(title: str) -> date | None:
    """The day that a heading holds anywhere, as "Release 2.1 (2026-07-13)" does."""
    return day_in(title)[0] or next((day for found in _DAY.findall(title) if (day := day_in(found)[0])), None)


def period_of_note(path: PurePath) -> date | None:
    """The first day of the week, month or quarter that a note is named for."""
    if not (named := _PERIOD.match(path.stem)):
        return None
    year, week = int(named[1]), named[2] or named[3]
    with suppress(ValueError):
        if week:
            return date.fromisocalendar(year, int(week), 1)
        if quarter := named[4]:
            return date(year, int(quarter) * 3 - 2, 1)
        return date(year, int(named[5] or named[6]), 1)
    return None


def is_template(path: PurePath, folder: str, text: str) -> bool:
    """Whether a note of this folder is only a form for others. Outside a vault, it must have a placeholder too."""
    if is_instructions(path) or not any(map(_TEMPLATES.fullmatch, path.relative_to(folder).parts[:-1])):
        return False
    is_vault = os.path.isdir(os.path.join(folder, ".obsidian"))
    return is_vault or re.search(r"\{\{ ?(?:date|time|title)|<%", text, re.IGNORECASE) is not None


def day_of_note(path: PurePath) -> tuple[date | None, str]:
    """A daily note's day, from its name or from folders such as 2024/03/05.md, and the rest of its name."""
    day, rest = day_in(path.stem)
    if not day and re.fullmatch(r"[\d-]{1,5}", path.stem):
        numbers = re.findall(r"\d+", "/".join((*path.parts[-3:-1], path.stem)))[-3:]
        if numbers and len(numbers[0]) == 4:
            return day_in("-".join(numbers))[0], ""
    return day, rest
