"""A file's frontmatter: its title, and where and when its rules apply."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from mematrix.features.importing.formats.kinds import named_kind
from mematrix.features.importing.formats.statements import LONGEST_TITLE
from mematrix.model.kinds import KINDS
from mematrix.model.paths import split_globs
from mematrix.store.markdown.header import read_header

_GLOBS = ("globs", "paths", "applyto", "filematchpattern")
_SCOPE = (*_GLOBS, "alwaysapply", "trigger", "inclusion")
_EVERYWHERE = ("*", "**", "**/*", "**/**", "*.*", "**/*.*")
# What a tool keeps for itself, and what is read into a memory's own fields.
_BOOKKEEPING = re.compile(
    r"type|kind|tags?|metadata|permalink|slug|layout|parent|nav.?order|sidebar.*|css.?class(?:es)?|u?u?id|publish|public"
    r"|draft|has.children|icon|banner|filters|weight|template|date|(?:date.?)?(?:created|modified|updated)(?:.?at)?|origin.?session.?id"
)
_PROPERTY = re.compile(r"([\w-]+)::(?: |$)(.*)")


@dataclass(slots=True)
class Front:
    end: int = 0  # the first line of the body
    title: str = ""
    kind: str = ""
    tags: tuple[str, ...] = ()
    fields: dict[str, str] = field(default_factory=dict)  # by lower-case name
    facts: list[str] = field(default_factory=list)  # the fields that say something of the note's subject

    @property
    def has_scope(self) -> bool:
        return any(name in self.fields for name in _SCOPE)


def read_front(lines: list[str]) -> Front:
    """Goes by layout, because many real headers are not valid YAML. An editor may have put a second header on top."""
    front = Front()
    for _ in range(3):
        start = next((n for n in range(front.end, len(lines)) if lines[n]), front.end)
        rest = lines[start:] if lines[start : start + 1] == ["---"] else []
        if rest[:2] == ["---", "---"]:
            front.end = start + 2
            continue
        header = read_header(rest)
        entries = re.split(r"\n(?=[\w\"'])", "\n".join(rest[1 : header.end - 1])) if header.end else []
        if not entries or (
            start and not any(_split(entry)[0].lower() in (*_SCOPE, "description") for entry in entries)
        ):
            break
        front.end, front.tags = start + header.end, front.tags or header.tags
        front.kind = header.kind if header.kind in KINDS else front.kind
        front.facts += (line.lstrip("# ") for line in rest[1 : header.end - 1] if re.match(r"\s*#+ *\w", line))
        for entry in entries:
            _add(front, *_split(entry))
    while front.end < len(lines) and (found := _PROPERTY.fullmatch(lines[front.end])):  # Logseq's page properties
        _add(front, found[1], found[2])
        if found[1] == "tags":
            front.tags = tuple(filter(None, (tag.strip("#[] ") for tag in found[2].split(",")[:64])))
        front.end += 1
    nested = re.search(r"\btype: [\"']?(\w+)", front.fields.get("metadata", ""))
    named = nested[1] if nested else front.fields.get("type", "note")
    # Basic Memory calls every file a note.
    front.kind = front.kind or (named_kind(named) if named != "note" else "")
    return front


def _split(entry: str) -> tuple[str, str]:
    name, _, value = " ".join(
        line.strip() for line in entry.split("\n") if not line.lstrip().startswith("#")
    ).partition(":")
    value = re.sub(r"^[|>][+-]? ", "", value.strip())
    is_quoted = value[:1] in ("'", '"') and value.count(value[0]) == 2 and value.endswith(value[0])
    return name.strip(" \"'"), value[1:-1] if is_quoted else "" if value in ("[]", "null") else value


def _add(front: Front, name: str, value: str) -> None:
    key = name.lower()
    # Of two headers, the agent goes by the first. Its empty fields are only the editor's defaults.
    front.fields[key] = front.fields.get(key) or value
    if key in ("title", "name") and not front.title and len(value) <= LONGEST_TITLE:
        front.title = value
    elif value and key not in _SCOPE and not _BOOKKEEPING.fullmatch(key):
        front.facts.append(value if key == "description" else f"{name}: {value}")
    elif not (value or re.fullmatch(r"[^\W\d]+(?:-[^\W\d]+)*", name)):  # no field's name, so a line of text
        front.facts.append(name)


def scope_of(front: Front, path: PurePath) -> tuple[tuple[str, ...], str]:
    """The globs of the files that a rule file applies to, and the condition under which an agent is given it."""
    fields = front.fields
    mode = re.sub(r"\s#.*", "", fields.get("trigger") or fields.get("inclusion") or "").lower()
    always = fields.get("alwaysapply", "").lower()
    globs = _globs(next(filter(None, map(fields.get, _GLOBS)), ""))
    if mode.startswith("always") or (always.startswith("true") and not mode):
        return (), ""
    paths = () if any(glob in _EVERYWHERE for glob in globs) else globs
    # With no globs, Cursor and Copilot leave a rule out until the agent or the user asks for it.
    is_optional = bool(always) or (bool(fields) and path.name.lower().endswith((".mdc", ".instructions.md")))
    if mode not in ("manual", "model_decision", "auto", "agent_requested") and (globs or not is_optional):
        return paths, ""
    if mode != "manual" and (description := fields.get("description", "").rstrip(".。")):
        is_condition = re.match(r"(?i)only |when |if |仅|当|如果", description)
        return paths, description if is_condition else f"Only when relevant ({description})"
    return paths, f'Only when asked for the rule "{path.name.partition(".")[0]}"'


def _globs(value: str) -> tuple[str, ...]:
    """From a YAML list in either layout, or a list with commas."""
    value = re.sub(r"\s#\s.*", "", value)
    value = value[1:-1] if re.fullmatch(r"\[.*\]", value) else value
    parts: Sequence[str] = re.split(r"(?:^| )- ", value)
    globs = (glob.strip("\"' ").removeprefix("./") for part in parts for glob in split_globs(part))
    return tuple(dict.fromkeys(filter(None, globs)))
