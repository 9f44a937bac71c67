"""A file's frontmatter, which we read and never write."""

import re
from dataclasses import dataclass

from mematrix.model.limits import MEMORY_BYTES
from mematrix.store.markdown.entries import OPENER


@dataclass(eq=False, repr=False)
class Header:
    end: int = 0  # the first line of the body
    text: str = ""
    kind: str = ""
    tags: tuple[str, ...] = ()


def read_header(lines: list[str]) -> Header:
    """The header, if the file opens with one that is laid out as a mapping. Anything else is body text."""
    if not lines or lines[0].rstrip() != "---":
        return Header()
    end = next((n for n in range(1, len(lines)) if lines[n].rstrip() in ("---", "...")), 0)
    if not end or not _is_mapping(lines[1:end]):
        return Header()
    text = "\n".join(lines[1:end])
    header = Header(end + 1, text[:MEMORY_BYTES])
    if not re.search(r"^(kind|tags)\s*:", text, re.MULTILINE):
        return header
    values = header_values(text)
    kind, tags = values.get("kind"), values.get("tags")
    if isinstance(kind, str):
        header.kind = kind.strip().lower()
    if isinstance(tags, str):
        tags = re.split(r"[,，\s]+", tags)
    if isinstance(tags, list):
        header.tags = tuple(name.lstrip("#") for name in tags[:64] if isinstance(name, str) and name.lstrip("#"))
    return header


def _is_mapping(lines: list[str]) -> bool:
    """Goes by layout, because many real headers (`globs: *.go`, `title: a: b`) are not valid YAML."""
    takes_list = seen_key = False
    for line in lines:
        if OPENER in line:
            return False
        if not line.strip() or line.startswith("#") or (seen_key and line[0] in " \t]}"):
            continue
        if key := re.match(r"""["']?\w[\w .-]{0,60}["']?:(?:\s+|$)""", line):
            seen_key, takes_list = True, key.end() == len(line)
        elif not (takes_list and line.startswith("-")):
            return False
    return seen_key


def header_values(text: str) -> dict[str, object]:
    """A header's values, as strings, lists and dicts. One that is broken loses only its broken keys."""
    if len(text) > MEMORY_BYTES:
        return {}
    if (values := _load(text)) is not None:
        return values
    values = {}
    for entry in re.split(r"\n(?=\w)", text)[:64]:
        values.update(_load(entry) or {})
    return values


def _load(text: str) -> dict[str, object] | None:
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    if text.count("[") + text.count("{") > 256:  # the scanner is quadratic in their depth
        return None
    try:
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
            return None
        values = YAMLHandler().load(text, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError):
        return None
    return values if isinstance(values, dict) else None
