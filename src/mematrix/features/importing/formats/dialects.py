"""Turning the Markdown that people and their tools really write into CommonMark."""

import re

from mematrix.features.importing.formats.reading import UnreadableError
from mematrix.i18n import tr

# A tag that wraps part of a file becomes a heading that opens with this character. The character alone ends it.
WRAPPER = "\x01"

# Each pattern that is applied with `_VERBATIM` matches code first, so that code is left as it is.
_VERBATIM = r"(?ms)(?P<code>^[ \t*+-]*(?P<mark>`{3,}+|~{3,}+)[^`\n]*\n.*?(?:^[ \t]*(?P=mark)|\Z)|`[^`\n]+`)|"
_COMMENT = re.compile(
    _VERBATIM + r"^[ \t]*<!--.*?(?:-->|(?P<unclosed>\Z))| ?<!--[^<\n]*-->"
    # Obsidian's comments. `%%time` is a command and `100%%` a format, so the marks may not touch a word outside them.
    r"| ?(?<![\w%])%%[^%\n]+%%(?![\w%])|^%%(?![a-z%{])[^%]*%%(?![\w%])"
)
_TAG = re.compile(
    _VERBATIM + r"(?P<conflict>^(?:<{7}|>{7}) )"
    r"|^ {0,3}<details\b[^<>]*>\s*<summary\b[^<>]*>(?P<summary>.{0,1000}?)</summary>|(?P<fold_end></details>)$"
    r"|^<(?P<slash>/?)(?P<name>[^\W\d][\w:-]*)(?P<values>(?: [^<>\n]*)?)/?>$"
    r"|^// (?P<title>[^\n]+)\n(?=[^/\n])"
)
_LAYOUT_TAGS = ("div", "p", "center", "section", "br", "hr")
_SAMPLE_TAGS = "table thead tbody tr td th ul ol li pre code script style template html svg form a button".split()  # noqa: SIM905
# The properties and time logs that Logseq keeps for itself.
_BOOKKEEPING = re.compile(
    r"\s*(?:(?:collapsed|id|heading|background-color|filters|public|icon|now|later|todo|doing|done|\w+ed-at"
    r"|(?:logseq|card|query)[.-][\w.-]+):: |:LOGBOOK:$|CLOCK: \[|:END:$)"
)
_FENCE = re.compile(r"((?:\s*(?:[-*+]|\d{1,9}[.)]) ){0,8}\s*)(`{3,}(?=[^`]*$)|~{3,})(.*)")
# Numbers as they are typed in Chinese, with no space after them.
_TYPED_NUMBER = re.compile(r"^[（(]?(\d{1,3})(?:[、．）]|\.(?=[^\x00-\x7f]))\s*(?=\S)")


def prepared(text: str) -> tuple[list[str], list[str]]:
    """The lines that memories are cut from, and the same lines as the parser is to see them.

    The parser does not see inside fences, because people indent and nest those in ways that would end them early.
    """
    text = _COMMENT.sub(_without_comment, text.replace(WRAPPER, ""))
    closed = set(re.findall(r"(?m)^</([\w:-]+)>$", text))
    text = _TAG.sub(lambda match: _as_heading(match, closed), text)
    lines = text.split("\n")
    masked: list[str] = []
    while (number := len(masked)) < len(lines):
        line = lines[number]
        if opened := _FENCE.match(line):
            margin = " " * len(opened[1].expandtabs(4))
            end = _fence_end(lines, number + 1, opened)
            masked += (line, *[f"{margin}x"] * (end - number - 1), margin + opened[2])
            body = [one.expandtabs(4) for one in lines[number + 1 : end] if one]
            if not all(one.startswith(margin) for one in body):
                lines[number + 1 : end] = [(margin + one).rstrip() for one in lines[number + 1 : end]]
            continue
        if line == "§" or _BOOKKEEPING.match(line):
            line = ""
        # Text that was pasted through a web page may have unbreakable spaces around its bullets and heading marks.
        line = re.sub(r"^[\s\d#*+.)-]*\xa0", lambda marks: marks[0].replace("\xa0", " "), line)
        lines[number] = _TYPED_NUMBER.sub(r"\1. ", re.sub(r"^(\s*)• ", r"\1- ", line))
        masked.append(lines[number])
    return lines, masked[: len(lines)]


def _without_comment(match: re.Match[str]) -> str:
    if match["unclosed"] is not None:
        raise UnreadableError(tr("This comment hides the rest."), tr("Close it with -->."), _line_of(match))
    return match["code"] or "\n" * match[0].count("\n")


def _line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1


def _as_heading(match: re.Match[str], closed: set[str]) -> str:
    """`closed` has the names of the tags that are closed on a line of their own."""
    name = match["name"]
    if match["conflict"]:
        raise UnreadableError(tr("Git conflict markers."), tr("Resolve the conflict."), _line_of(match))
    if match["title"]:  # a .cursorrules file has comments for headings
        return f"###### {match['title']}\n"
    if match["summary"] is not None:
        title = " ".join(re.sub(r"</?\w[^<>]*>|\*\*", "", match["summary"]).split()).lstrip("# ")
        return f"# {WRAPPER}{title or 'Details'}\n"
    if match["fold_end"]:
        return f"\n# {WRAPPER}"
    if name in _LAYOUT_TAGS:
        return ""
    if name not in closed or name in _SAMPLE_TAGS:
        return match[0]
    if match["slash"]:
        return f"# {WRAPPER}"
    words = re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", name).capitalize()
    return " ".join((f"# {WRAPPER}{words}", *re.findall(r"""=\s*["']([^"']*)""", match["values"])))


def _fence_end(lines: list[str], start: int, opened: re.Match[str]) -> int:
    """The line that closes a fence. One that is never closed runs to the end of the file."""
    mark, column = opened[2], len(opened[1].expandtabs(4))
    # People nest fences in a sample of Markdown without lengthening the outer marks.
    may_nest = opened[3].strip() in ("markdown", "md", "mdc")
    depth = 1
    for end in range(start, len(lines)):
        words = lines[end].lstrip()
        if not words.startswith(mark) or len(lines[end].expandtabs(4)) - len(words) >= column + 4:
            continue
        if not words.strip(mark[0]):
            depth -= 1
        elif may_nest:
            depth += 1
        if not depth:
            return end
    return len(lines)
