"""A file's frontmatter: its title, and where and when its rules apply."""

import re
from dataclasses import dataclass, field
from pathlib import PurePath

from mematrix.features.importing.formats.fields import named_kind
from mematrix.features.importing.formats.reading import LONGEST_TITLE
from mematrix.model.kinds import KINDS
from mematrix.model.paths import split_globs
from mematrix.store.markdown.header import header_values, read_header

_GLOBS = ("globs", "paths", "applyto", "filematchpattern")
_SCOPE = (*_GLOBS, "alwaysapply", "trigger", "inclusion")
_EVERYWHERE = ("*", "**", "**/*", "**/**", "*.*", "**/*.*")
# What a tool keeps for itself, and what is read into a memory's own fields.
_BOOKKEEPING = re.compile(
    r"type|kind|tags?|metadata|permalink|slug|layout|parent|nav.?order|sidebar.*|css.?class(?:es)?|u?u?id|publish|public"
    r"|draft|has.children|icon|banner|filters|weight|template|date|(?:date.?)?(?:created|modified|updated)(?:.?at)?"
    r"|origin.?session.?id"
)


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

    def add(self, name: str, value: str) -> None:
        key = name.lower()
        # Of two headers, the agent goes by the first. Its empty fields are only the editor's defaults.
        self.fields[key] = self.fields.get(key) or value
        if key in ("title", "name") and not self.title and len(value) <= LONGEST_TITLE:
            self.title = value
        elif key == "description" and value:
            self.facts.append(value)
        elif value and key not in _SCOPE and not _BOOKKEEPING.fullmatch(key):
            self.facts.append(f"{name}: {value}")
        elif not (value or re.fullmatch(r"[^\W\d]+(?:-[^\W\d]+)*", name)):  # no field's name, so a line of text
            self.facts.append(name)


def read_front(lines: list[str]) -> Front:
    front = Front()
    for _ in range(3):  # an editor may have put a header of its own above the author's
        start = next((n for n in range(front.end, len(lines)) if lines[n]), front.end)
        header = read_header(lines[start:])
        fields = [_field(entry) for entry in re.split(r"\n(?=[\w\"'])", header.text) if entry.strip()]
        if not fields or (start and not any(name.lower() in (*_SCOPE, "description") for name, _ in fields)):
            break
        front.end, front.tags = start + header.end, front.tags or header.tags
        if header.kind in KINDS:
            front.kind = header.kind
        front.facts += re.findall(r"(?m)^\s*#+ *(\w.*)", header.text)
        for name, value in fields:
            front.add(name, value)
    named = front.fields.get("type", "")
    if nested := re.search(r"\btype: (\w+)", front.fields.get("metadata", "")):
        named = nested[1]
    if named != "note":  # Basic Memory calls every file a note
        front.kind = front.kind or named_kind(named)
    return front


def _field(entry: str) -> tuple[str, str]:
    """One field's name and value. Many real ones, such as `globs: *.go`, are not YAML, and are taken as written."""
    for name, value in header_values(entry).items():
        if not (isinstance(value, str) and " #" in entry and name.lower() not in _SCOPE):  # "Fix #12" is no comment
            return name, _flattened(value)
    lines = (line.strip() for line in entry.split("\n") if not line.lstrip().startswith("#"))
    name, _, written = " ".join(lines).partition(":")
    return name.strip(" \"'"), written.strip()


def _flattened(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}: {_flattened(inner)}" for name, inner in value.items())
    if isinstance(value, list):
        return ", ".join(map(_flattened, value))
    if value == "null":
        return ""
    return " ".join(str(value).split())


def scope_of(front: Front, path: PurePath) -> tuple[tuple[str, ...], str]:
    """The globs of the files that a rule file applies to, and the condition under which an agent is given it."""
    fields = front.fields
    mode = (fields.get("trigger") or fields.get("inclusion") or "").lower()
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
        return paths, f"Only when relevant ({description})"
    return paths, f'Only when asked for the rule "{path.name.partition(".")[0]}"'


def _globs(value: str) -> tuple[str, ...]:
    """From a list with commas, or one that was meant as YAML."""
    value = re.sub(r"^\[(.*)\]$", r"\1", re.sub(r"\s#\s.*", "", value))
    parts = re.split(r"(?:^| )- ", value)
    globs = (glob.strip("\"' ").removeprefix("./") for part in parts for glob in split_globs(part))
    return tuple(dict.fromkeys(filter(None, globs)))
