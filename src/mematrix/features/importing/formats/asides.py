"""What a Markdown file folds away or hides: `<details>` blocks, and Obsidian's `%%` comments."""

import re
from collections.abc import Iterable, Iterator

Line = tuple[int, str]  # with its number in the file

_FOLD = re.compile(r"(?i)(</?details\b[^<>]*>|<summary\b[^<>]*>.{0,1000}?</summary>)")
_OPENS_FOLD = re.compile(r"(?i) {0,3}</?(?:details|summary)\b")
_STYLE = re.compile(r"(?i)</?(?:summary|b|strong|i|em|u|code|kbd|h\d|span|a|font|p|br)\b[^<>]*>|\*\*")
# `%%time` is a command and `100%%` a format, so a comment's marks don't touch a word on their outer side.
_COMMENT = re.compile(r"(`[^`]*`)| ?(?<![A-Za-z0-9%])%%(?:(?!%%).)+%%(?![A-Za-z0-9%])")
_LONGEST_SUMMARY = 5  # lines


def without_comments(lines: Iterable[Line]) -> Iterator[Line]:
    """A comment that never closes hides nothing."""
    held: list[Line] = []
    for number, line in lines:
        if held and "%%" not in line:
            held.append((number, line))
            continue
        if held and not re.search(r"%%[A-Za-z]", line):
            held, line = [], line.partition("%%")[2].lstrip()
        yield from held
        held = []
        if "%%" in line:
            line = _COMMENT.sub(r"\1", line).rstrip()
            if re.match(r"\s*(?:[-*+] )?%%(?![a-z%{])", line) and line.count("%%") == 1:
                held = [(number, line)]
                continue
        yield number, line
    yield from held


def with_folds_apart(lines: Iterable[Line]) -> Iterator[Line]:
    """`<details>`, `</details>` and a plain `<summary>…</summary>` each on a line of its own."""
    held: list[Line] = []
    for number, line in lines:
        if not (held or ("<" in line and (_OPENS_FOLD.match(line) or line.endswith("</details>")))):
            yield number, line
            continue
        held.append((number, line))
        text = " ".join(one.strip() for _, one in held)
        if "<summary" not in text.lower() or "</summary>" in text.lower():
            is_in_list = len(held) == 1 and line.startswith("    ")
            pieces = [line] if is_in_list else filter(None, map(str.strip, _FOLD.split(text)))
            yield from ((held[0][0], _plain(piece)) for piece in pieces)
            held = []
        elif len(held) == _LONGEST_SUMMARY:
            yield from held
            held = []
    yield from held


def _plain(piece: str) -> str:
    if not _FOLD.fullmatch(piece):
        return piece
    if piece.lower().startswith("<summary"):
        return f"<summary>{_STYLE.sub('', piece).strip().lstrip('# ').replace('<', '&lt;') or 'Details'}</summary>"
    return "</details>" if piece[1] == "/" else "<details>"
