"""Telling what a person said from what they pasted, and making it safe to keep."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice

from mematrix.language.secrets import mask_secrets
from mematrix.language.text import count
from mematrix.store.disk.purged import without_purged

_PASTE = r"""(?msx)
      ^[ \t]*(```|~~~)[^`\n]*\n.*?(?:^[ \t]*\1|\Z)
    | <pasted_content\b.*?(?:</pasted_content[^>]*>|\Z)
    | ^(?:diff\ --git|---\ a/|@@\ -\d)[^\n]*(?:\n(?:[-+@\\\ ]|index\ |diff\ --git|new\ file)[^\n]*)+
    | ^(?:\{"|\[[{"\d])[^\n]{200,}[}\]]$                                                       # JSON on one line
"""
_PRINTED_LINE = r"""(?x)\s*(?:
      \[?(?:\d{4}[-/]\d\d[-/]\d\d[ T]|[A-Z][a-z]{2}\ +\d+\ )?\d\d:\d\d:\d\d | \d+\.\d+\.\d+\.\d+\ -      # logs
    | \W{0,3}(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|FAIL|FAILED|PASS|PASSED)\b | npm\ (?:ERR|WARN|error|warn)
    | Traceback\ \( | File\ " | at\ \S+(?:\ \(|[:(]) | Caused\ by | E\ {2} | goroutine\ \d             # stack traces
    | [\w.]*(?:Error|Exception|Warning)[:\[] | (?:error|warning|fatal|panic|hint)(?:\[\w+\])?:
    | [!-~]+\.\w+(?::\d+:\d|:\d+:\ (?:error|warning|note|in\ )|::|\(\d)                             # compilers
    | [=_^~-]{5} | \$\  | [\w.-]+\ +\|\  | [│┌└├╭╰✓✗✕●]                                               # terminals
    | [{}\]] | "[^"]+":\  | .*(?:[{}]|\);)\s*$                                                      # data, code
)"""
_WORDS_ALONE = r"(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL) [a-z][a-z ,']*\.?"  # may be a sentence about logs
_INDENTED_LINE = r"(?:\t|  )\s*+(?![-*•] |\d+[.)、])\S"
# A command or a short error belongs to the sentence around it.
_SHORT_PASTE = 200
_SHORTEST_LOG = 3
_TITLE_CHARACTERS = 100
_LEAD_CHARACTERS = 200
_SHORTEST_TEMPLATE = 40  # a person may well type the words of a shorter one


def without_pastes(text: str) -> str:
    """A person's turn with a note in place of each log, stack trace or block of code. In doubt, the lines stay."""
    # Pastes are told by their shape, so pasted prose and oddly shaped logs stay too.
    if "\n" not in text and len(text) <= _SHORT_PASTE:
        return text
    text = re.sub(_PASTE, _note_unless_short, text)
    pieces = []
    for may_be_printed, group in groupby(_judged(text.split("\n")), key=lambda pair: pair[0] is not False):
        judged = list(group)
        piece = "\n".join(line for _, line in judged)
        is_log = may_be_printed and any(is_printed for is_printed, _ in judged)
        pieces.append(_note(piece) if is_log and piece.strip().count("\n") + 1 >= _SHORTEST_LOG else piece)
    return "\n".join(pieces).strip()


def _judged(lines: list[str]) -> Iterator[tuple[bool | None, str]]:
    """Each line, with whether a program printed it. None is for one that is printed only if its neighbours are."""
    shapes = ["", *(re.sub(r"\d+", "0", line) for line in lines), ""]
    for number, line in enumerate(lines):
        is_repeated = len(line) > 15 and shapes[number + 1] in (shapes[number], shapes[number + 2])
        if not line.strip() or (re.fullmatch(_WORDS_ALONE, line) and not is_repeated):
            yield None, line
        elif re.match(_PRINTED_LINE, line[:300]) or is_repeated:
            yield True, line
        elif re.match(_INDENTED_LINE, line):
            yield None, line
        else:
            yield False, line


def _note_unless_short(found: re.Match[str]) -> str:
    paste = found[0]
    if paste.count("\n") <= 2 and len(paste) <= _SHORT_PASTE and not paste.startswith("<"):
        return paste
    return _note(paste)


def _note(paste: str) -> str:
    lines = paste.strip().count("\n") + 1
    return f"[pasted: {count(lines, 'line')}]"


def has_own_words(text: str) -> bool:
    """Whether anything is left of a turn but notes of pastes, or the bare name of a command."""
    return bool(re.sub(r"\[pasted: [\d,]+ lines?\]|\A[/$][\w:-]+\Z", "", text).strip())


def title_of(turns: Iterable[str]) -> str:
    """The start of the first thing that the person said, given their masked turns. Empty if they said nothing."""
    title = ""
    for turn in islice(turns, 3):
        text = " ".join(without_pastes(shortened(turn, 20_000)).split())
        if has_own_words(text):
            title = text
            break
        title = title or text
    return title if len(title) <= _TITLE_CHARACTERS else f"{title[: _TITLE_CHARACTERS - 1]}…"


def masked(text: str, follows: str = "") -> str:
    """Without secrets or purged words, and without the half characters that JSON allows and UTF-8 doesn't.

    It is judged with the end of the turn that it `follows`, since a bare password may answer a question.
    """
    text = without_purged(text.encode(errors="replace").decode())
    if follows and len(text) < _LEAD_CHARACTERS:
        question = mask_secrets(follows[-_LEAD_CHARACTERS:].rpartition("\n")[2])
        lead = re.sub(r"(?:是什么|是多少)?[?？.。]$", ":", question) + "\n"  # it labels its answer, as "password:" does
        if (both := mask_secrets(lead + text)).startswith(lead):
            text = both.removeprefix(lead)
    return mask_secrets(text)


def without_template(text: str, templates: Iterable[str]) -> str:
    """Only the arguments, if the text is one of these custom commands filled in."""
    for template in templates:
        body = re.sub(r"(?s)\A---\n.*?\n---\n", "", template)
        fixed = [piece.strip() for piece in re.split(r"\$(?:\d|[A-Z][A-Z\d_]*)", body)]
        if len("".join(fixed)) < _SHORTEST_TEMPLATE or not text.startswith(fixed[0]):
            continue
        if found := re.fullmatch("".join(f"(?>(.*?){re.escape(piece)})" for piece in fixed) + "(.*)", text, re.DOTALL):
            return " ".join(dict.fromkeys(filter(None, map(str.strip, found.groups()))))
    return text


def shortened(text: str, size: int) -> str:
    """At most about `size` bytes. The end stays too, because a question often follows a long paste."""
    data = text.encode()
    if len(data) <= size:
        return text
    start, end = data[: size * 2 // 3].decode(errors="ignore"), data[-(size // 3 or 1) :].decode(errors="ignore")
    return f"{start} [… {len(text) - len(start) - len(end):,} characters left out …] {end}"
