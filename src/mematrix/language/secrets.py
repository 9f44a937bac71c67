"""Finds credentials in a text, to name their sort or to mask them. The patterns are in data/secrets.txt.

Every memory passes through here, so a pattern is tried only where one of its markers, a plain substring, occurs.
Ordinary text has no marker and compiles no pattern.
"""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache

from mematrix.data import DATA_FOLDER
from mematrix.i18n import marked

MASK = "[secret]"

_Span = tuple[str, int, int]  # the sort of credential, and where it starts and ends
_Row = tuple[str, str, bool]  # the first column, the pattern, and whether the marker must start a word

_NEARBY = 48  # how many characters around a name may belong to it
_LINES_BELOW = 4096  # how many characters under a heading or a label are judged by it
_RARE = "_A-/码碼密钥鑰登k"
_TOKEN_CHARACTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"


def find_secret(text: str) -> str | None:
    """The sort of the credential that the text holds, such as "an AWS access key", or None if it holds none.

    The sort is in English, since the index stores it. Show it to a person as `tr(sort)`.
    """
    for sort, _, _ in _spans(text):
        return sort
    return None


def secret_lines(text: str) -> dict[int, str]:
    """The sort of credential on each line that holds a part of one. The first line is number 0."""
    found: dict[int, str] = {}
    line = position = 0
    for sort, start, end in sorted(_spans(text), key=lambda span: span[1]):
        line, position = line + text.count("\n", position, start), start
        found |= dict.fromkeys(range(line, line + text.count("\n", start, end) + 1), sort)
    return found


def mask_secrets(text: str) -> str:
    """The text with each credential replaced by `[secret]`. Mask a text before cutting it, or half a key may stay."""
    pieces: list[str] = []
    done = 0
    for start, end in sorted(span[1:] for span in _spans(text)):
        if start >= done:
            pieces += (text[done:start], MASK)
        if end > done:
            # Patterns read only as much of a long credential as they need to recognise it.
            rest = re.compile(r"(?a)(?:\.{0,1}[\w+/=~-]+)*+").match(text, end)
            done = rest.end() if rest else end
    return "".join(pieces) + text[done:]


class _Markers:
    """Substrings to look for, grouped by a rare character in them, so that one test rules out a whole group."""

    def __init__(self, markers: Iterable[str]) -> None:
        groups: dict[str, list[str]] = {}
        for marker in markers:
            groups.setdefault(next((rare for rare in _RARE if rare in marker), ""), []).append(marker)
        self._groups = tuple(groups.items())
        self._ascii_groups = tuple(
            (rare, kept) for rare, group in self._groups if (kept := [each for each in group if each.isascii()])
        )

    def found_in(self, text: str) -> list[str]:
        groups = self._ascii_groups if text.isascii() else self._groups
        return [marker for rare, group in groups if rare in text for marker in group if marker in text]


class _Rules:
    """The data file: for each section of rows, the rows by marker; and the named patterns."""

    def __init__(self) -> None:
        self.rows: dict[str, dict[str, list[_Row]]] = {}
        self.patterns: dict[str, str] = {}
        with open(os.path.join(DATA_FOLDER, "secrets.txt"), encoding="utf-8") as file:
            lines = file.read().replace("\n    ", "").replace("\n  |", "|").splitlines()
        section = ""
        for line in lines:
            if line.startswith("["):
                section = line.strip("[]")
            elif line and not line.startswith("#"):
                self._add(section, line)
        self.shapes = _Markers(self.rows["shapes"])
        self.words = _Markers({word: 0 for name, rows in self.rows.items() if name != "shapes" for word in rows})

    def _add(self, section: str, line: str) -> None:
        if section == "patterns":
            name, _, pattern = line.partition(" =")
            self.patterns[name] = pattern.strip()
            return
        what, markers, pattern = f"{line} ".split(" | ", 2)
        for written in markers.split(", "):
            marker = written.lstrip("*").strip('"')
            starts_word = not written.startswith("*") and marker[0] in _TOKEN_CHARACTERS[:52]
            self.rows.setdefault(section, {}).setdefault(marker, []).append((what, pattern.strip(), starts_word))


_rules = cache(_Rules)


def named_sorts() -> list[str]:
    """The sorts that the data file names, for the catalogue of translations."""
    sections = (rows for section, rows in _rules().rows.items() if section != "names")
    return sorted({row[0] for by_marker in sections for rows in by_marker.values() for row in rows})


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(_rules().patterns[name], re.ASCII | re.VERBOSE)


def _spans(text: str) -> Iterator[_Span]:
    rules = _rules()
    if shapes := rules.shapes.found_in(text):
        yield from _shapes(text, shapes)
        if "PRIVATE KEY" in shapes:
            yield from (("a private key", *tail.span()) for tail in _pattern("key tail").finditer(text))
    # "İ" is the only character whose lower case is longer, which would shift every position after it.
    lowered = text.replace("İ", "I").lower()
    if not (words := rules.words.found_in(lowered)):
        return
    for sort, _, found in _matches("places", words, text, lowered):
        if _is_literal(found[1]):
            yield sort, *found.span(1)
    for sort, _, found in _matches("headers", words, text, lowered):
        if _is_literal(found[1]) and _looks_generated(found[1]):
            yield sort, *found.span(1)
    for role, start, found in _matches("names", words, text, lowered, re.IGNORECASE):
        yield from _after_name(role, text, start, found.end())
        if role in ("password", "key", "token"):
            yield from _titled(role, text, start, found.end())
    for _, start, found in _matches("logins", words, text, lowered):
        yield from _pairs(text, start, found.end())


def _matches(
    section: str, markers: list[str], text: str, searched: str, flags: int = 0
) -> Iterator[tuple[str, int, re.Match[str]]]:
    """For each row of the section whose pattern follows a marker: its first column, the marker's start, the match."""
    rows = _rules().rows[section]
    for marker in markers:
        for what, pattern, starts_word in rows.get(marker, ()):
            start, compiled = -1, None
            while (start := searched.find(marker, start + 1)) >= 0:
                if starts_word and (previous := text[start - 1 : start]).isalnum() and previous.isascii():
                    continue
                compiled = compiled or re.compile(pattern, re.ASCII | flags)
                if pattern.endswith("$"):
                    found = compiled.search(text, max(0, start - 3 * _NEARBY), start)
                else:
                    found = compiled.match(text, start + len(marker))
                if found:
                    yield what, start, found


def _shapes(text: str, markers: list[str]) -> Iterator[_Span]:
    for sort, start, found in _matches("shapes", markers, text, text):
        if sort == "a private key" and (body := _pattern("key body").match(text, found.end())):
            yield sort, start, body.end()
        elif not _pattern("sample").search(text, start, found.end()):
            # A marker can be in the middle of its credential, as in a JSON Web Token.
            before = text[max(0, start - 1024) : start]
            yield sort, start - len(before) + len(before.rstrip(_TOKEN_CHARACTERS)), found.end()


_SORT_BY_ROLE = {"token": marked("a token"), "key": marked("a secret key"), "vague": marked("a secret key")}


def _after_name(role: str, text: str, start: int, end: int) -> Iterator[_Span]:
    """The credentials given for the name that is at `start:end`."""
    if link := _pattern("link").match(text, end):
        given = _Assignment(text, start, link)
        if _is_literal(given.written) and given.is_credential(role):
            yield _SORT_BY_ROLE.get(role, "a password"), given.start, given.start + len(given.value)
    if role != "password":
        return
    first = _pattern("value first").search(text, max(0, start - 2 * _NEARBY), start)
    if first and _looks_like_password(first["value"]) and _pattern("name ends").match(text, end):
        yield "a password", *first.span("value")
    yield from _pairs(text, start, end)
    for word in _pattern("word").finditer(text, end, _clause_end(text, end)):
        if _pattern("elaborate").match(value := word[0].rstrip(".")) and _looks_like_password(value):
            yield "a password", word.start(), word.start() + len(value)


def _titled(role: str, text: str, start: int, end: int) -> Iterator[_Span]:
    """The credentials under a title that ends with the name at `start:end`."""
    for value, position in (*_under_title(text, start, end), *_in_column(text, end)):
        is_key = re.search(r"[A-Za-z0-9]{12}", value) and _looks_generated(value)
        if _looks_like_password(value) and (is_key or role == "password") and not _pattern("slug").fullmatch(value):
            yield _SORT_BY_ROLE.get(role, "a password"), position, position + len(value)


def _in_column(text: str, end: int) -> Iterator[tuple[str, int]]:
    """The values in a table's column, and where each starts."""
    if head := _pattern("column head").match(text, end):
        # Counted from the right, since a heading's words may stand before the first row.
        cell = r"""\|[ `"'*]{0,32}([^\s|`"']{4,256}?)[ `"'*]{0,128}(?:\|[^|\n]{0,256}){%d}\r?$"""
        cells = re.compile(cell % head["rest"].count("|"), re.MULTILINE)
        yield from ((found[1], found.start(1)) for found in cells.finditer(text, *head.span("rows")))


def _under_title(text: str, start: int, end: int) -> Iterator[tuple[str, int]]:
    """The values under a heading or a label, and where each starts. A label's end at a sentence."""
    if not (title := _pattern("title end").match(text, end)):
        return
    is_heading = text.startswith("#", text.rfind("\n", 0, start) + 1)
    if not (is_heading or title["label"] is not None):
        return
    position = title.end()
    for line in text[position : position + _LINES_BELOW].split("\n"):
        if lone := _pattern("lone value").match(line):
            yield lone["value"], position + lone.start("value")
        elif line.startswith("#") or (not is_heading and " " in line.strip()):
            return
        position += len(line) + 1


def _pairs(text: str, start: int, end: int) -> Iterator[_Span]:
    """The passwords written as `user / password` on the line of the word that is at `start:end`."""
    left = max(0, start - _NEARBY)
    left = max(left, text.rfind("\n", left, start))
    for pair in _pattern("pair").finditer(text, left, _clause_end(text, end)):
        value = pair["value"].rstrip(".)")
        # Unlike a path, a branch or an image's tag, a password has a symbol or ends in a run of digits.
        is_typical = _pattern("elaborate").match(value) or re.fullmatch(r"[A-Za-z]{0,16}\d{3,12}", value)
        if is_typical and _looks_like_password(value):
            yield "a password", pair.start("value"), pair.start("value") + len(value)


def _clause_end(text: str, start: int) -> int:
    """Where the sentence ends, or else the word that is `_NEARBY` characters on."""
    limit = text.find(" ", start + _NEARBY, start + 2 * _NEARBY)
    if limit < 0:
        limit = start + 2 * _NEARBY
    end = _pattern("clause end").search(text, start, limit)
    return end.start() if end else limit


class _Assignment:
    """A name and the value that follows it, as in `password: x`, "the key is x" or "密码改成了 x"."""

    def __init__(self, text: str, name_start: int, link: re.Match[str]) -> None:
        self.link = link
        self.is_quoted = bool(link["quoted"])
        self.start = link.start("quoted" if self.is_quoted else "bare")
        # An unquoted value ends where the next parameter of a query, a call or a connection string begins.
        self.written: str = link["quoted"] or re.split(r"[,;&]\w{1,32}=|</", link["bare"])[0]
        self.value = self.written if self.is_quoted else self.written.rstrip(".,;:?)]}")
        self.before = text[max(0, name_start - _NEARBY) : name_start]
        self.after = text[self.start + len(self.value) : self.start + len(self.value) + 8]
        self.name = text[name_start : link.start()]
        sign = link["sign"] or ""
        self.is_assigned = sign == "=" or bool(self.is_quoted and sign)
        self.is_variable = self.is_assigned and sign.strip() == "=" and self.name.isupper()
        self.is_flag = link["gap"] is not None and re.search(r"--[a-z-]{0,24}$", self.before) is not None
        # Only a space or a vague word joins the two, as in "password step2".
        self.is_loose = (link["gap"] is not None or bool(link["uses"])) and not self.is_flag and not self.is_quoted

    def is_credential(self, role: str) -> bool:
        if self.link["to"] and not _pattern("changed").search(self.before):
            return False
        if _pattern("measured").match(self.after) or (self.is_variable and _pattern("switch").search(self.before)):
            return False
        match role:
            case "password":
                return self._is_password()
            case "short":
                if self.link["gap"] and self.name.lower() == "pass" and not _pattern("user").search(self.before):
                    return False
                return (
                    _looks_like_password(self.value)
                    and not self.value.isdigit()
                    and not _pattern("slug").fullmatch(self.value)
                )
            case "code":
                return re.fullmatch(r"(?a)\d{4,12}|[a-z]{16}|(?=.*\d)\w{4,6}(?:-\w{4,6}){1,5}", self.value) is not None
            case "vague":
                is_long = re.fullmatch(r"(?a)(?:[a-z]{2,8}[-_]){0,2}[A-Za-z0-9][\w+/=.~-]{19,}", self.value)
                return bool(is_long) and _is_jumbled(self.value) and not _pattern("other key").search(self.before)
        return self._is_key(role)

    def _is_password(self) -> bool:
        value = self.value
        if self.is_variable:
            return True
        if " " in value or (value.count("-") >= 2 and value.islower() and not _has_digit(value)):
            # Several words are a passphrase, or else the label of a form.
            is_phrase = self.name.lower() == "passphrase" or (self.is_assigned and " " not in value)
            return is_phrase and "pass" not in value.lower()
        if value.isalpha() and value.islower() and not self.is_quoted:
            return self._is_plain_word_given()
        if self.is_assigned:
            is_argument = not self.is_quoted and value.isidentifier() and not _has_digit(value) and "(" in self.before
            return not is_argument and not re.search(r"(?:[_-]pass|[_-]pwd?|[_-]password|Password|[_-]hash)$", value)
        if self.is_loose and self.name.isascii():
            # English puts all sorts of words after "password". Chinese leaves out "is" before the password itself.
            return (
                _looks_like_password(value)
                and not _pattern("slug").fullmatch(value)
                and not re.fullmatch(r"\D+\d", value)
            )
        return _looks_like_password(value) or (value.isdigit() and not self.is_loose and self.after[:1] in "\r\n，。")

    def _is_plain_word_given(self) -> bool:
        """A word in lower case counts only where no sentence could have put it."""
        if self.is_assigned:
            return "(" not in self.before
        is_yaml = self.link["sign"] == ": " and re.search(r"(?:^|\n) *[a-z_.]*$", self.before) is not None
        # In a Chinese sentence, an English word is not the predicate that it is in "the password is wrong".
        is_chinese = not self.link[0].isascii() and not self.is_loose
        is_last = self.after[:1] in ("", "\r", "\n", "，", "。")
        is_word = len(self.value) >= 8 and not self.value.endswith(("ed", "ing"))
        return (self.is_flag or is_yaml or is_chinese) and is_last and is_word

    def _is_key(self, role: str) -> bool:
        value = self.value
        if len(value) < 8 or " " in value or value.isdigit():
            return False
        if self.is_variable:
            return True
        if not self.is_quoted and (value.endswith(("Key", "Token", "Secret")) or _pattern("slug").fullmatch(value)):
            return False  # a type, a variable or a resource, such as Ed25519PrivateKey or tls-cert-2024
        if self.is_loose and re.fullmatch(r"[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f-]{36}", value):
            return False  # a commit or an id that happens to follow the word
        if role == "key" and self.is_assigned and _has_digit(_without_jargon(value)):
            return True
        if role == "key" and _pattern("elaborate").match(value):
            return True
        return len(value) >= 12 and _looks_generated(value)


def _is_literal(value: str) -> bool:
    """Whether this is a value itself, and not a placeholder or code that fetches one."""
    word = value.rstrip(".,;:!?)]}`")
    if len(word) < 4 or not value.isascii() or _pattern("not a value").fullmatch(word):
        return False
    return not _pattern("placeholder").search(value) and not _pattern("placeholder").search(word)


def _looks_like_password(value: str) -> bool:
    """Whether a word in a sentence looks like a password: digits alone, or letters with digits or symbols."""
    if len(value) < 6 or not _is_literal(value) or _pattern("reference").fullmatch(value):
        return False
    rest = _without_jargon(value)
    return rest.isdigit() or (rest.lower() != rest.upper() and re.search(r"[\d@#$%^&*]|!.", rest) is not None)


def _looks_generated(value: str) -> bool:
    rest = _without_jargon(value)
    if _has_digit(rest) and rest not in (rest.lower(), rest.upper()):
        return True
    runs = re.findall(r"[A-Za-z0-9]{8,}", rest)
    return _is_jumbled(rest) or any(
        len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", run)) >= (1 if len(run) >= 16 else 2) for run in runs
    )


def _is_jumbled(value: str) -> bool:
    """Whether letters, capitals and digits alternate all through a long value. In a name they do so once a word."""
    changes = re.findall(r"[a-z](?=[A-Z])|[A-Za-z](?=\d)|\d(?=[A-Za-z])", value)
    return len(value) >= 20 and 4 * len(changes) >= len(value)


def _without_jargon(value: str) -> str:
    return _pattern("jargon").sub("", value)


def _has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))
