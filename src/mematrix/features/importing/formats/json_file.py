"""JSON and JSON Lines: finding the entries, and the importer that each belongs to."""

import json
import re
from collections.abc import Iterator
from datetime import datetime

from mematrix.features.importing.formats import exported, graph, typed
from mematrix.features.importing.formats.fields import Fields, text_in
from mematrix.features.importing.formats.reading import Reading, UnreadableError, at_line
from mematrix.i18n import listed, marked, plural, tr
from mematrix.model.kinds import KINDS

_HOLDERS = ("entries", "memories", "memory", "items", "facts", "data", "entities", "relations", "observations")
# Records of past conversations, which some tools export beside their memories.
_LOGS = ("prompts", "user_prompts", "userPrompts", "messages", "sessions")
_MOST_NAMED = 20
_REMEDY = marked("Check that this file holds memories.")


def read_json(text: str, now: datetime) -> Reading:
    reading = Reading(exported.FORMAT, text=text)
    passed_over: list[str] = []
    gone = 0
    empty: list[tuple[int, int, Fields]] = []
    for line, value in _values(text):
        for number, entry in enumerate(_entries(value, passed_over), 1):
            if not isinstance(entry, dict):
                raise UnreadableError(tr("This is JSON, but not a list of memories."), tr(_REMEDY), line)
            place = 0 if entry is value else number
            with at_line(line, place):
                if graph.is_graph_entry(entry) and not exported.is_exported(entry):
                    reading.format, reading.has_subject = graph.FORMAT, True
                    reading.entries += graph.graph_entries(entry, line)
                elif not text_in(entry, *typed.TEXT_NAMES).strip():
                    empty.append((line, place, entry))
                elif exported.is_exported(entry):
                    exported.add_exported(reading, entry, line, now)
                else:
                    reading.format = typed.FORMAT
                    if read := typed.typed_entry(entry, line, now):
                        reading.entries.append(read)
                    else:
                        gone += 1
    for line, _, entry in empty:
        if not reading.entries and entry and not entry.keys() & set(typed.TEXT_NAMES):
            raise UnreadableError(tr('An entry has no "text".'), tr(_REMEDY), line)
    if empty:
        spots = [tr("line {line} (entry {n})", line=line, n=place or 1) for line, place, _ in empty[:_MOST_NAMED]]
        cause = plural(
            len(empty), "skipped {n} empty entry: {spots}.", "skipped {n} empty entries: {spots}.", spots=listed(spots)
        )
        reading.note("empty-entry", cause)
    if gone:
        cause = plural(gone, "left out {n} deleted or expired entry.", "left out {n} deleted or expired entries.")
        reading.note("gone-entries", cause)
    if passed_over:
        groups = listed(list(dict.fromkeys(passed_over))[:_MOST_NAMED])
        reading.note("not-memories", tr("left out these, which don't look like memories: {groups}.", groups=groups))
    return reading


def _values(text: str) -> Iterator[tuple[int, object]]:
    """Each top-level value and its first line, whether there is one to a line or they are laid out to be read."""
    decoder = json.JSONDecoder(strict=False)
    # Files that were joined with `cat` have a BOM in the middle, and one copied from a chat has a fence around it.
    opening = re.compile(r"(?P<aside>(?:```\w*\s*?$|//.*|#.*))|[^\s,\ufeff]", re.MULTILINE)
    line, counted, end = 1, 0, 0
    while found := opening.search(text, end):
        if found["aside"]:
            end = found.end()
            continue
        line += text.count("\n", counted, found.start())
        counted = found.start()
        try:
            value, end = decoder.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
            # The parser notices a cut-off line only on the next one, so for JSON Lines name the value's first line.
            if not text.startswith('"', counted + 1):
                line = error.lineno
            raise UnreadableError(tr("This is not valid JSON: {cause}.", cause=cause), tr("Mend it."), line) from None
        except (ValueError, RecursionError):
            cause = tr("This JSON is nested too deep, or has too long a number.")
            raise UnreadableError(cause, tr(_REMEDY), line) from None
        yield line, value


def _entries(value: object, passed_over: list[str], kind: str = "", depth: int = 0) -> Iterator[object]:
    """The entries, be they alone, in a list, under a name, keyed by id, or grouped by type or project."""
    if depth > 4:
        yield None
    elif isinstance(value, list):
        for entry in value:
            if isinstance(entry, str) and depth:
                entry = {"text": entry}
            yield _with_default(entry, "type", kind)
    elif not isinstance(value, dict) or _is_entry(value):
        yield value
    elif groups := [name for name in value if isinstance(value[name], list | dict) and _is_group(name, value[name])]:
        for name, group in value.items():
            if name == "projects" and name in groups and isinstance(group, dict):
                for project, own in group.items():
                    entries = _entries(own, passed_over, "", depth + 1)
                    yield from (_with_default(one, "project", project) for one in entries)
            elif name in groups:
                yield from _entries(group, passed_over, "" if name in _HOLDERS else name.removesuffix("s"), depth + 1)
            elif group and (isinstance(group, list | dict) or _is_sentence(group)):
                passed_over.append(f'"{name[:40]}"')
    elif all(isinstance(entry, dict) for entry in value.values()):
        yield from _entries(list(value.values()), passed_over, kind, depth + 1)
    else:
        yield value


def _with_default(entry: object, name: str, value: str) -> object:
    """An entry with what its group says of it."""
    if not (value and isinstance(entry, dict)):
        return entry
    return {name: value, **entry}


def _is_entry(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    return graph.is_graph_entry(value) or any(isinstance(value.get(name), str) for name in typed.TEXT_NAMES)


def _is_sentence(value: object) -> bool:
    return isinstance(value, str) and bool(re.search(r"[^\W\d] +\w|[^\x00-\x7f]{4}", value))


def _is_group(name: str, value: list[object] | dict[str, object]) -> bool:
    if name in _HOLDERS or name.removesuffix("s") in KINDS:
        return True
    if name in _LOGS:
        return False
    if isinstance(value, list):
        return any(map(_is_entry, value)) or (bool(value) and all(map(_is_sentence, value)))
    if name == "projects":
        return all(map(_holds_entries, value.values()))
    return bool(value) and all(map(_is_entry, value.values()))


def _holds_entries(value: object) -> bool:
    if isinstance(value, dict):
        return any(isinstance(group, list) and _is_group(name, group) for name, group in value.items())
    return isinstance(value, list)
