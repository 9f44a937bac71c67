"""One memory as a list item: its words, and the comment that signs it. docs/reference/format.md specifies both."""

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from mematrix.language.headings import PATH_JOINT, kind_under, says_rejected
from mematrix.language.protocol import REJECTED, WHY
from mematrix.model.fields import Sort
from mematrix.model.kinds import HANDOFF
from mematrix.model.place import NO_PROJECT, Place, ProjectLabel
from mematrix.model.record import EVENT_FIELDS, ArchiveEvent, Record

OPENER = "<!-- mem"

_PLACE_NAME = "from"  # where a memory stood. Only the archive says so, since elsewhere the file does.
_BY_NAME = {field.comment: field for field in EVENT_FIELDS if field.comment}

_NAMED = {"&amp;": "&", "&lt;": "<", "&mdash;": "—", "<br>": "\n"}
_ESCAPES = r"&#\d{1,7};|&amp;|&lt;|&mdash;|<br>"
_BLOCK_START = re.compile(r"\\|[#>]|<[A-Za-z/!?]|```|~~~|[-+*](?:\s|$)|\d{1,9}[.)](?:\s|$)|\[[^\]]*\]:")
_UNSAFE = re.compile(
    r"&(?=#\d|amp;|lt;|mdash;)|<(?=!--|br>)|—(?=\s+Why:)|^\s|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]"
)
_UNSAFE_VALUE = re.compile(r'[&<>"`]|(?<=-)-|[^\S ]|(?<= ) |[\x00-\x1f\x7f-\x9f]')


def checksum(text: str, reason: str) -> str:
    return f"{zlib.crc32(f'{text}{WHY}{reason}'.encode(errors='replace')) & 0xFFFF:04x}"


def _entity(match: re.Match[str]) -> str:
    return next((name for name, char in _NAMED.items() if char == match[0] != "\n"), f"&#{ord(match[0])};")


def _character(match: re.Match[str]) -> str:
    if match[0] in _NAMED:
        return _NAMED[match[0]]
    code = int(match[0][2:-1])
    if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        return match[0]
    return chr(code)


def _unescape(text: str) -> str:
    if "&" not in text and "<br>" not in text:
        return text
    return re.sub(_ESCAPES, _character, text)


def _value(value: str) -> str:
    return _UNSAFE_VALUE.sub(_entity, value)


def _where(project: ProjectLabel, paths: Sequence[str]) -> str:
    """Where a memory holds, for a reader who does not see the comment."""
    parts = []
    if name := " ".join(project.name.split()):
        parts.append(f"in {name}")
    if paths:
        parts.append("for " + ", ".join(f"`{glob}`" for glob in paths))
    return f"({', '.join(parts)})" if parts else ""


def _needs_verdict(record: Record) -> bool:
    """Whether a reader of the file could not otherwise tell that an approach was rejected."""
    if record.kind != "rejected" or says_rejected(record.text):
        return False
    return kind_under(record.section.split(PATH_JOINT)) != "rejected"


def _labelled(record: Record) -> tuple[str, str]:
    """The text as the file shows it, and which labels have been added to it.

    The checksum covers the labels, so the first release takes them for part of the text, which is still true.
    """
    text, shows = record.text, []
    if isinstance(record, ArchiveEvent) or not text:
        return text, ""
    gap = " "
    if "\n" in text and (_BLOCK_START.match(text) or text[0].isspace()):
        gap = "\n"  # a fence or a list has to start its line
    if _needs_verdict(record):
        text, gap = f"{REJECTED.strip()}{gap}{text}", " "
        shows.append("kind")
    if where := _where(NO_PROJECT if record.is_shared else record.project, record.paths):
        text = f"{where}{gap}{text}" if "\n" in text else f"{text} {where}"
        shows.append("where")
    return text, ",".join(shows)


def _unlabelled(text: str, fields: Mapping[str, Any], shows: str) -> str:
    """Take off the labels that the comment says were added. One that has been edited by hand stays, as text."""
    bare = text
    if "where" in shows and (where := _where(fields.get("project", NO_PROJECT), fields.get("paths", ()))):
        if bare.startswith((f"{where} ", f"{where}\n")) and ("\n" in bare or not bare.endswith(where)):
            bare = bare[len(where) + 1 :]
        elif bare.endswith((f" {where}", f"\n{where}")):
            bare = bare[: -len(where) - 1]
    if "kind" in shows and fields.get("kind") == "rejected" and bare.startswith((REJECTED, f"{REJECTED.strip()}\n")):
        bare = bare[len(REJECTED) :]
    return bare or text


def _spelled(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds")
    if isinstance(value, tuple):
        return ",".join(_value(item).replace(",", "&#44;") for item in value)
    if isinstance(value, str):
        return _value(value)
    return "yes"


def _comment(record: Record) -> str:
    values = {name: getattr(record, field.name, None) for name, field in _BY_NAME.items()}
    if isinstance(record, ArchiveEvent):
        values[_PLACE_NAME] = record.place
    spelled = {name: _spelled(value) for name, value in values.items() if value}
    fields = [f'{name}="{value}"' if " " in value else f"{name}={value}" for name, value in spelled.items()]
    if record.unknown:
        fields.append(record.unknown)
    text, shows = _labelled(record)
    if shows:
        fields.append(f"shows={shows}")
    if text:
        fields.append(f"sum={checksum(text, record.reason)}")
    return f"{OPENER} {' '.join(fields)} -->"


def _ending(record: Record) -> str:
    if not record.reason:
        return f" {_comment(record)}"
    reason = _UNSAFE.sub(_entity, record.reason).replace("\n", "<br>")
    return f"{WHY}{reason} {_comment(record)}"


def _words(record: Record) -> str:
    """A state shows its key, without which "half done" tells a reader nothing."""
    text = _labelled(record)[0]
    if record.key and text and record.kind != HANDOFF:
        text = f"{record.key}: {text}"
    return _UNSAFE.sub(_entity, text)


def on_one_line(record: Record) -> str:
    """The form that a merge by lines can never tear apart."""
    text = _words(record).replace("\n", "<br>")
    if not text:
        return f"-{_ending(record)}\n"
    if _BLOCK_START.match(text):
        text = f"\\{text}"
    return f"- {text}{_ending(record)}\n"


def on_several_lines(record: Record) -> str:
    """The form that reads best. Not every text survives it, so the caller reads it back."""
    first, *rest = _words(record).split("\n")
    # To Markdown, a reason straight after a list, quote or table is part of it, and a formatter would move it there.
    if record.reason and re.search(r"(?m)^ *(?:[-*+>]|\d+[.)]) |\|", record.text.rpartition("\n\n")[2]):
        rest.append("")
    return "\n".join((f"- {first}", *(line and f"  {line}" for line in rest), f" {_ending(record)}\n"))


def find_comment(block: str) -> tuple[int, int] | None:
    """Where our comment starts and ends in a line or a block. One in backticks or a fence is text."""
    start = block.rfind(OPENER)
    end = block.find("-->", start) + 3
    if start < 0 or end < 3 or not block[start + len(OPENER)].isspace() or "id=" not in block[start:end]:
        return None
    if after := block[end:]:
        is_fenced = "\n" in after and after.endswith(("```", "~~~"))
        if is_fenced or ("`" in after and block.count("`", 0, start) % 2):
            return None
    return start, end


def read_fields(comment: str, now: datetime) -> tuple[dict[str, object], str]:
    """The Record fields that a comment gives, and its checksum. What makes no sense is kept as unknown."""
    inside = comment[len(OPENER) : -3]
    fields: dict[str, object] = {}
    unknown = []
    stored_sum = ""
    for field in re.findall(r'(?:[^\s"]+|"[^"]*"|")+', inside) if '"' in inside else inside.split():
        name, _, value = field.partition("=")
        if value.startswith('"'):
            value = " ".join(value.strip('"').split())
        known = _BY_NAME.get(name)
        if name == "sum":
            stored_sum = value
        elif name == "shows":
            fields[name] = value
        elif name == _PLACE_NAME:
            fields["place"] = Place(_unescape(value))
        elif known is None or (read := _read_value(known.sort, value, now)) is None:
            unknown.append(field)
        elif read:
            fields[known.name] = read
    if "project" in fields:
        fields["project"] = ProjectLabel(fields["project"])
    if unknown:
        fields["unknown"] = " ".join(unknown)
    return fields, stored_sum


def _read_value(sort: Sort, value: str, now: datetime) -> object:
    """None if it makes no sense."""
    if sort is Sort.TIME:
        return _moment(value, now)
    if sort is Sort.LIST:
        return tuple(_unescape(item) for item in value.split(",") if item)
    if sort is Sort.SWITCH:
        return value.lower() not in ("no", "false", "0")
    return _unescape(value)


def _moment(value: str, now: datetime) -> datetime | None:
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        return None
    if not 1 < moment.year < 9990:
        return None
    return moment.replace(tzinfo=moment.tzinfo or now.tzinfo)


def split_reason(words: str) -> tuple[str, str]:
    """The text and the reason. A formatter may have wrapped the line anywhere."""
    if "Why:" not in words:
        return words, ""
    found = re.search(r"(?<=\s)—\s+Why:\s", words)
    if found and (text := words[: found.start()].rstrip()):
        return text, words[found.end() :].lstrip()
    return words, ""


def split_key(words: str) -> tuple[str, str] | None:
    """The key and the value, if the words have the form `key: value`."""
    found = re.fullmatch(r"(?s)(\w[\w./ -]{0,63}?)(?::[ \t]+|：[ \t]*)(\S.*)", words)
    return (found[1], found[2]) if found else None


def read_words(words: str, stored_sum: str, fields: dict[str, object]) -> tuple[str, str, bool]:
    """The text and reason of a signed item with these fields, and whether someone has changed them by hand."""
    key = "" if fields.get("kind") == HANDOFF else str(fields.get("key", ""))
    shows = str(fields.pop("shows", ""))
    for spelling in _spellings(words):
        text, reason = _text_and_reason(spelling, key)
        if checksum(text, reason) == stored_sum:
            return _unlabelled(text, fields, shows), reason, False
    text, reason = _text_and_reason(words, key)
    return _unlabelled(text, fields, shows), reason, True


def _text_and_reason(words: str, key: str) -> tuple[str, str]:
    text, reason = split_reason(words)
    if text.startswith("\\") and _BLOCK_START.match(text, 1):
        text = text[1:]
    text = _unescape(text)
    if key:
        text = text.removeprefix(f"{key}: ")
    return text, _unescape(reason)


def _spellings(words: str) -> Iterator[str]:
    """The words as they stand, then with a formatter's wrapping, backslashes and bold marks undone."""
    yield words
    for joint in (" ", ""):
        unwrapped = words.replace("\n", joint)
        yield unwrapped
        yield unwrapped.replace("**", "__")  # prettier takes __init__ for bold text
        yield re.sub(r"(?<!^)\\([!-/:-@\[-`{-~])", r"\1", unwrapped)
